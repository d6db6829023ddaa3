/* From steps as a model means them to steps as they are best run. */
#ifndef GM_OPTIMISE_PLAN_H
#define GM_OPTIMISE_PLAN_H

#include "vm/compile.h"

enum gm_plan_mode {
    GM_PLAN_SWEEP,  /* the steps run in order, again and again, and nothing else writes variables */
    GM_PLAN_POINTS, /* the same, but one point of any step at a time */
    GM_PLAN_ONCE,   /* the steps run in order, and anything may happen between runs */
};

struct gm_planned_step {
    struct gm_tasks tasks;   /* under GM_PLAN_POINTS, their code is for gm_run_at() */
    double cost;             /* roughly the additions for one chain; the same on any CPU */
    const char *description; /* how it runs: "2 colours, in strips" */
};

/* It lives in the ir's arena, and may be compiled for any number of machines. */
struct gm_plan {
    enum gm_plan_mode mode;
    const struct gm_steps *source;
    struct GM_LIST(struct gm_planned_step) steps; /* one for each of `source` */
    double cost;                                  /* of them all */
    struct gm_tasks all;                          /* the tasks of all the steps, in order */
    /* These sum the running tallies afresh, which are the only state that a plan adds. Run them
     * after anything else has set the variables. */
    struct gm_tasks refresh;
    struct gm_set state; /* what the steps write: targets, and the tuning of moves */
    bool may_drift;      /* without a refresh, some tally could come to differ from its sum */
    bool has_real_tally; /* whose running value holds the rounding of earlier terms */
};

const struct gm_plan *gm_plan_new(struct gm_ir *ir, const struct gm_steps *steps,
                                  enum gm_plan_mode mode);

#endif
