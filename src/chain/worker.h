/* One machine that takes groups of chains through their epochs. Private to this folder. */
#ifndef GM_CHAIN_WORKER_H
#define GM_CHAIN_WORKER_H

#include "chain/chains.h"

/* What all the workers of a run share. */
struct gm_assignment {
    const struct gm_sweep_plan *plan;
    const struct gm_recording *recording;
    const struct gm_sampling *sampling;
    size_t epoch_length;
};

/* Neighbouring chains that go in step, one to a lane, as they stand between two epochs. */
struct gm_group {
    size_t first, count; /* the first counts from 0 */
    size_t sweep;        /* how many are done */
    size_t known;   /* the draws that the outlet has had of every one; these come back as junk */
    double *states; /* each chain's, one after another; not read if `sweep` is 0 */
};

/* The next draws of a chain, of which the first has the number `first`, from 0. */
struct gm_draw_batch {
    size_t chain, first, count;
    const double *values;
};

/* Takes a worker's draws, and says whether to go on. It is the first member of a larger struct. */
struct gm_outlet {
    bool (*take)(struct gm_outlet *self, struct gm_draw_batch batch);
};

struct gm_worker;

/* On the main thread. It lives in `arena`, and draws on `machine`. `outlet` may be NULL. */
struct gm_worker *gm_worker_new(const struct gm_assignment *job, struct gm_machine *machine,
                                size_t lanes, struct gm_outlet *outlet, struct gm_arena *arena);

/* A worker's thread calls these around all its work. In between, it can be seized only while it
 * draws, and so never with a lock held or a group half changed. */
void gm_worker_enter(struct gm_worker *worker);
void gm_worker_leave(struct gm_worker *worker);

/* From another thread: waits until the worker is drawing or idle, and hands over the draws that it
 * holds of `group`. Its thread never again calls the outlet or changes the group, and never ends.
 */
void gm_worker_seize(struct gm_worker *worker, const struct gm_group *group);

/* A fault, or NULL, and the sweep, from 1, in which it happened. A start is sweep 0. */
struct gm_mishap {
    const struct gm_fault *fault;
    size_t sweep;
};

/* Whether a group from a file has all the draws before its sweep, and values that its variables can
 * take. Compiled code relies on their bounds. */
bool gm_group_is_sound(const struct gm_assignment *job, const struct gm_group *group);

/* Puts the group's states in the machine. */
void gm_worker_load(struct gm_worker *worker, const struct gm_group *group);

/* Runs the loaded group's next epoch, but not beyond sweep `last`, and hands over the draws. If
 * nothing stops it, and there are sweeps to come before `last`, the group is brought up to date. */
struct gm_mishap gm_worker_run_epoch(struct gm_worker *worker, struct gm_group *group, size_t last);

#endif
