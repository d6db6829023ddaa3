/* From expressions to code.
 *
 * What is compiled has no let, tally or GM_REQUIRE, and each reduction starts at its index's first
 * value and masks the terms past its last. Each expression is worked out once, in the outermost
 * loop where it can be. */
#ifndef GM_VM_COMPILE_H
#define GM_VM_COMPILE_H

#include "vm/machine.h"

/* A *task* is a loop of *actions*, each a store. The optimiser makes one or more of each step. */
struct gm_action {
    struct gm_place target;
    const struct gm_expr *value;
    /* If set, the value is added unchecked. The target's indices may then depend on variables, and
     * where they lie outside it nothing happens. */
    bool adds;
    /* Optional. Where this is 0 the action changes nothing, so it is skipped if that holds in all
     * lanes. Actions in a row that have the same are skipped together, up to one that may change
     * it. */
    const struct gm_expr *only_if;
    bool is_rare;                   /* it is nearly always skipped */
    const struct gm_update *origin; /* if set, the value is checked */
};

struct gm_actions GM_LIST(struct gm_action);

enum gm_task_kind {
    GM_TASK_IN_ORDER,
    GM_TASK_INDEPENDENT, /* no point reads what another writes */
    GM_TASK_PINNED,      /* it runs at the one point that gm_run_at() gives */
};

struct gm_task {
    enum gm_task_kind kind;
    struct gm_loop loop;
    struct gm_actions actions;
    const struct gm_step *origin;
    const uint32_t *points; /* the origin's for each of the loop's, or NULL if they are equal */
};

struct gm_tasks GM_LIST(struct gm_task);

/* Code lives as long as its machine. */
struct gm_code *gm_compile(struct gm_machine *machine, const struct gm_tasks *tasks,
                           enum gm_noise_source source);

/* Code for gm_run_at() that works out a scalar or a row at a point of `at`. It may build a row
 * in `room`, which comes from gm_arena_doubles() or is NULL. */
struct gm_code *gm_compile_value(struct gm_machine *machine, const struct gm_loop *at,
                                 const struct gm_expr *e, double *room);
/* What such code found when it last ran on a machine of one lane. */
const double *gm_code_result(const struct gm_code *code);

/* Whether the task would run a strip of its points at a time. */
bool gm_task_runs_in_strips(struct gm_ir *ir, const struct gm_task *task);

#endif
