/* The starts and sweeps of a schedule, on one machine. */
#ifndef GM_CHAIN_SWEEPER_H
#define GM_CHAIN_SWEEPER_H

#include "optimise/plan.h"
#include "schedule/schedule.h"

/* What is planned once, for any number of machines. It lives in the model's arena. */
struct gm_sweep_plan {
    const struct gm_model *model;
    const struct gm_schedule *schedule;
    const struct gm_plan *starts, *sweep;
    struct gm_set state;               /* the variables that a chain carries from sweep to sweep */
    const struct gm_array **variables; /* the same, as arrays */
    size_t state_size;                 /* their elements */
    struct gm_set started;             /* those of them that the starts set */
    double cost;           /* roughly the additions of one chain's sweep, without its redraws */
    struct gm_set redrawn; /* by those */
};

const struct gm_sweep_plan *gm_sweep_plan_new(const struct gm_model *model,
                                              const struct gm_schedule *schedule);

/* The same in two parts, so that a plan whose `cost` rules it out need not get the rest. The second
 * does nothing to a whole plan. */
struct gm_sweep_plan *gm_sweep_plan_begin(const struct gm_model *model,
                                          const struct gm_schedule *schedule);
const struct gm_sweep_plan *gm_sweep_plan_finish(struct gm_sweep_plan *plan);

/* A state is the elements of the plan's variables, one variable after another. */
void gm_state_write(const struct gm_sweep_plan *plan, struct gm_machine *machine, size_t lane,
                    const double *state);
void gm_state_read(const struct gm_sweep_plan *plan, struct gm_machine *machine, size_t lane,
                   double *state);

/* Whether the variable's elements can take these values. Compiled code relies on its bounds. */
bool gm_can_hold(const struct gm_array *variable, const double *values);
#define GM_UNSOUND_STATE "the checkpoint is damaged: no chain can be in its state"

/* Make it on the main thread; it then runs on the machine's thread, and lasts as long as the
 * machine. A random scan needs a machine of one lane. Lane 0 has the first chain's starts, until
 * gm_model_prepare_start() gives it another's. */
struct gm_sweeper;
struct gm_sweeper *gm_sweeper_new(const struct gm_sweep_plan *plan, struct gm_machine *machine);

/* From now on the schedule's redraws are left out, as may be if nothing reads them. */
void gm_sweeper_skip_redraws(struct gm_sweeper *sweeper);

/* Starts the random streams anew, the random scan's too, from one key for each lane. */
void gm_sweeper_seed(struct gm_sweeper *sweeper, const uint64_t *keys);

/* The rest give NULL, or a fault for gm_explain_fault(), which lasts until the next call. */

/* Gives the model's variables their starts, and sums the tallies. Seed first. */
const struct gm_fault *gm_sweeper_start(struct gm_sweeper *sweeper);
/* Sums the tallies afresh. Call it after anything else has set the variables. */
const struct gm_fault *gm_sweeper_refresh(struct gm_sweeper *sweeper);
/* Only the last sweep has the redraws. The fault's `repeat` is the number of sweeps that were
 * finished. */
const struct gm_fault *gm_sweeper_sweep(struct gm_sweeper *sweeper, size_t sweeps);

#endif
