/* A sweep: which conditional, written or derived, draws what, and in which order. */
#ifndef GM_SCHEDULE_SCHEDULE_H
#define GM_SCHEDULE_SCHEDULE_H

#include "model/model.h"

struct gm_texts GM_LIST(const char *);

/* What the command line asks for. Zeroed, it asks for the file's default. */
struct gm_schedule_request {
    const char *schedule; /* a name, or steps */
    struct gm_texts blocks, collapses;
    bool is_random_scan;
};

/* Where a step comes from. */
struct gm_step_origin {
    struct gm_span span;
    const char *draws;  /* "level[2:T - 1]", "block(a, b)" */
    const char *source; /* "written, line 12", "derived: Gaussian, banded" */
};

struct gm_schedule {
    const char *name; /* the schedule's name, or its steps if it has none */
    const char *text; /* its steps: "collapse(b), a, c" */
    struct gm_steps steps;
    struct GM_LIST(struct gm_step_origin) origins; /* one for each step */
    struct gm_set never_drawn;                     /* variables */
    /* If set, a sweep is as many picks as the steps have points, each of one point of one step. */
    bool is_random_scan;
};

/* The result lives in the model's arena. NULL, having reported why, if the schedule is refused. */
const struct gm_schedule *gm_schedule_build(const struct gm_model *model,
                                            const struct gm_schedule_request *request,
                                            struct gm_diag *diag);

#endif
