/* A model from a text, ready to be checked or solved, with its messages kept. */
#ifndef GM_TESTS_TRIAL_H
#define GM_TESTS_TRIAL_H

#include "check/check.h"
#include "exact/exact.h"

struct trial {
    struct gm_arena *arena;
    struct gm_diag diag;
    char *said; /* the messages and the listing so far, after each call below */
    size_t said_length;
    const struct gm_model *model;       /* NULL if the text is refused */
    const struct gm_schedule *schedule; /* NULL if that is, or its schedule */
    const struct gm_sweep_plan *plan;
};

/* `path` names the model, and is where `load` starts from. `request` may be NULL. */
struct trial *trial_new(const char *path, const char *text,
                        const struct gm_schedule_request *request);
void trial_free(struct trial *trial);

/* The quick check is that of a run of the default length. */
enum { DEFAULT_SWEEPS = 11000 };
enum gm_verdict trial_check(struct trial *trial, uint64_t seed, bool is_thorough);

/* `monitors` is as for --monitor. */
const struct gm_exact *trial_solve(struct trial *trial, const char *monitors, bool wants_table);

#endif
