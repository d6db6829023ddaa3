/* From steps as a model means them to steps as they are best run. */
#ifndef GM_OPTIMISE_PLAN_H
#define GM_OPTIMISE_PLAN_H

#include "vm/compile.h"

enum gm_plan_mode {
    GM_PLAN_SWEEP,  /* the steps run in order, again and again, and nothing else writes variables */
    GM_PLAN_POINTS, /* the same, but one point of any step at a time */
    GM_PLAN_ONCE,   /* the steps run in order, and anything may happen between runs */
};

/* It lives in the ir's arena, points at `steps`, and may be compiled for any number of machines. */
struct gm_plan;
const struct gm_plan *gm_plan_new(struct gm_ir *ir, const struct gm_steps *steps,
                                  enum gm_plan_mode mode);

/* Roughly the additions that one chain needs for all of step number `step`; the same on any CPU. */
double gm_plan_step_cost(const struct gm_plan *plan, size_t step);
double gm_plan_cost(const struct gm_plan *plan);
/* How the step runs, in a few words: "2 colours, in strips". */
const char *gm_plan_describe(const struct gm_plan *plan, size_t step);

/* The steps that it was made from, and the tasks that one of them has become. */
const struct gm_steps *gm_plan_steps(const struct gm_plan *plan);
const struct gm_tasks *gm_plan_tasks(const struct gm_plan *plan, size_t step);
/* Whether it keeps a real tally running, whose value then holds the rounding of earlier terms. */
bool gm_plan_has_real_tally(const struct gm_plan *plan);

/* Code lives as long as its machine. */
struct gm_code *gm_plan_compile(const struct gm_plan *plan, struct gm_machine *machine,
                                enum gm_noise_source source);
/* One step of a GM_PLAN_POINTS plan, for gm_run_at(). */
struct gm_code *gm_plan_compile_step(const struct gm_plan *plan, size_t step,
                                     struct gm_machine *machine);
/* Sums the running tallies afresh. Run it after anything else has set the variables, and now and
 * then against rounding. Tallies are the only state that a plan adds, and this restores them. */
struct gm_code *gm_plan_compile_tallies(const struct gm_plan *plan, struct gm_machine *machine);

/* The variables that the steps write: targets and the widths of slice steps. */
struct gm_set gm_plan_state(const struct gm_plan *plan);

#endif
