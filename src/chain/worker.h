/* One machine that takes groups of chains through their epochs. Private to this folder. */
#ifndef GM_CHAIN_WORKER_H
#define GM_CHAIN_WORKER_H

#include "chain/chains.h"

struct gm_chain_run;

/* What all the workers of a run share. */
struct gm_chain_job {
    const struct gm_sweep_plan *plan;
    const struct gm_recording *recording;
    const struct gm_sampling *sampling;
    size_t epoch_length;
    /* Takes a block, whose first draw is its chain's number `first`, from 0, and says whether to go
     * on. It may be NULL. */
    bool (*take)(struct gm_chain_run *run, struct gm_block block, size_t first);
    struct gm_chain_run *run;
};

/* Neighbouring chains that go in step, one to a lane, as they stand between two epochs. */
struct gm_group {
    size_t first, count; /* the first counts from 0 */
    size_t sweep;        /* how many are done */
    size_t known;   /* the draws that a checkpoint has of them all; their lets are not worked out */
    double *states; /* each chain's, one after another; not read if `sweep` is 0 */
};

struct gm_worker;

/* Call it on the main thread. The worker lives in `arena`, and draws on `machine`. */
struct gm_worker *gm_worker_new(const struct gm_chain_job *job, struct gm_machine *machine,
                                size_t lanes, struct gm_arena *arena);

/* When the process is ending, another thread saves a worker's draws without waiting for its sweep.
 * So the worker's own thread holds this lock for all its work, and gm_worker_run_epoch() lets go of
 * it only while it sweeps: never with a mutex held, or a group half changed. */
void gm_worker_lock(struct gm_worker *worker);
void gm_worker_unlock(struct gm_worker *worker);

/* From that other thread: takes the lock for good, and hands over the draws that the worker holds
 * of `group`. The worker's thread then blocks at its next gm_worker_lock(). */
void gm_worker_take_over(struct gm_worker *worker, const struct gm_group *group);

/* A fault, or NULL, and the sweep, from 1, in which it happened. A start is sweep 0. */
struct gm_sweep_fault {
    const struct gm_fault *fault;
    size_t sweep;
};

/* Whether a group from a file has all the draws before its sweep, and values that its variables can
 * take. Compiled code relies on their bounds. */
bool gm_group_is_sound(const struct gm_chain_job *job, const struct gm_group *group);

/* Puts the group's states in the machine. */
void gm_worker_load(struct gm_worker *worker, const struct gm_group *group);

/* Runs the loaded group's next epoch, but not beyond sweep `last`, and hands over the draws. If
 * nothing stops it, and there are sweeps to come before `last`, the group is brought up to date. */
struct gm_sweep_fault gm_worker_run_epoch(struct gm_worker *worker, struct gm_group *group,
                                          size_t last);

#endif
