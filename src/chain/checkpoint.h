/* A file from which a run continues: the draws so far, and each chain's state between two epochs.
 * A kill at any moment leaves it valid. docs/command.md gives the format. */
#ifndef GM_CHAIN_CHECKPOINT_H
#define GM_CHAIN_CHECKPOINT_H

#include "base/diag.h"
#include "chain/listener.h"

enum { GM_CHECKPOINT_FORMAT = 2 };

/* How often a run saves its states, and how long what was added may stay uncommitted. */
enum { GM_SAVE_MICROSECONDS = 2000000 };

/* Something that a continued run must have in common with the saved one: "seed", "1". */
struct gm_fact {
    const char *name, *value;
    bool is_shown; /* if the values differ, the message gives them; only for a short one */
};

/* Describes the states, and the build that drew them; see manifest.h. */
struct gm_manifest {
    const char *text; /* NULL for what was saved in format 1 */
    size_t state_size;
};

struct gm_checkpoint_request {
    const char *path;
    const struct gm_fact *facts;
    size_t fact_count;
    size_t chains, columns;
    struct gm_manifest manifest; /* of what will be added */
    size_t epoch_length;         /* for a new file */
};

struct gm_checkpoint;

/* Opens the file and tests all of it, or makes it if there is none. NULL, having reported why, if
 * it is damaged, in use, or of another run; it is then left as it was. */
struct gm_checkpoint *gm_checkpoint_open(const struct gm_checkpoint_request *request,
                                         struct gm_diag *diag);

/* One with no name, in the folder that `path` names, which goes with the process. */
struct gm_checkpoint *gm_checkpoint_scratch(const struct gm_checkpoint_request *request,
                                            struct gm_diag *diag);
/* Between two runs of the chains: as if it were closed and opened again. False on failure. */
bool gm_checkpoint_renew(struct gm_checkpoint *checkpoint);
/* Commits what was added, and frees. False, having reported why, if any call on it has failed. */
bool gm_checkpoint_close(struct gm_checkpoint *checkpoint, struct gm_diag *diag);

size_t gm_checkpoint_epoch_length(const struct gm_checkpoint *checkpoint);

/* A manifest unlike the request's under which the file has draws or states, or NULL. */
const struct gm_manifest *gm_checkpoint_other_manifest(const struct gm_checkpoint *checkpoint);

/* What the file had of a chain when it was opened. The draws may reach beyond the state. */
struct gm_saved_mark {
    size_t sweep; /* of the state; 0 if there is none */
    size_t draws;
    const struct gm_manifest *other; /* of the state; NULL if it is the request's */
};

struct gm_saved_mark gm_checkpoint_mark(const struct gm_checkpoint *checkpoint, size_t chain);

/* Hands over the first `draws` of each chain, as far as they are saved. Call it before any draw is
 * added. False if the listener stopped it, or on failure. */
bool gm_checkpoint_replay(struct gm_checkpoint *checkpoint, size_t draws,
                          struct gm_listener *listener);

/* These serve any thread, and are false on failure. `states` holds those of `count` chains from
 * `first` on, each as long as its manifest says. Add a chain's draws in order, and before a state
 * that follows them. */
bool gm_checkpoint_read_states(struct gm_checkpoint *checkpoint, size_t first, size_t count,
                               double *states);
bool gm_checkpoint_add_states(struct gm_checkpoint *checkpoint, size_t first, size_t count,
                              size_t sweep, const double *states);
bool gm_checkpoint_add_draws(struct gm_checkpoint *checkpoint, size_t chain, size_t count,
                             const double *values);

#endif
