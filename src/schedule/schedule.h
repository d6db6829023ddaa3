/* A sweep: which conditional, written or derived, draws what, and in which order. */
#ifndef GM_SCHEDULE_SCHEDULE_H
#define GM_SCHEDULE_SCHEDULE_H

#include "graph/graph.h"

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
    /* NULL unless the step has derived updates, which are those with no `law`. At each point of the
     * step's loop, the normalised log density with which they draw the values that their targets
     * now hold. They read no element that they draw or integrate out, so for finite ones this is
     * the step's transition probability. Gaussian ones are affine in their GM_NORMAL noise; a large
     * one that integrates elements out has no density here. */
    const struct gm_expr *log_density;

    const struct gm_hamiltonian *hamiltonian; /* if it is such a step, which has no density */
};

struct gm_schedule {
    const char *name;         /* the schedule's name, or its steps if it has none */
    const char *text;         /* its steps: "collapse(b), a, c" */
    const char *reason;       /* why `auto` has these steps; else NULL */
    struct gm_steps settling; /* these follow the starts */
    struct gm_steps steps;
    struct GM_LIST(struct gm_step_origin) origins; /* one for each step */
    /* So many last steps only draw ints that all the others leave out, and so serve only monitors.
     */
    size_t redraws;
    struct gm_set never_drawn;         /* variables with an element that no step draws */
    const bool *const *is_never_drawn; /* by array id, then element, for those variables alone */
    /* If set, a sweep is as many picks as the steps have points, each of one point of one step. */
    bool is_random_scan;
};

/* The result lives in the model's arena. NULL, having reported why, if the schedule is refused. */
const struct gm_schedule *gm_schedule_build(const struct gm_model *model,
                                            const struct gm_schedule_request *request,
                                            struct gm_diag *diag);

/* The same, on a graph whose lists others share. */
const struct gm_schedule *gm_schedule_in(struct gm_graph *graph,
                                         const struct gm_schedule_request *request,
                                         struct gm_diag *diag);

/* Whether the request is for the schedule that gmrun chooses. gm_schedule_build() then gives one of
 * exact blocks and single draws, which needs no trial. */
bool gm_asks_for_auto(const struct gm_model *model, const struct gm_schedule_request *request);

/* What a run monitors: `asked`, which is from --monitor and may be NULL; else the file's monitors;
 * else every `var` and prediction. One that reads a never-drawn element is dropped, with a warning
 * if the file names it. False, having reported why, if it is among `asked`, or if none is left. */
bool gm_schedule_monitors(const struct gm_model *model, const struct gm_schedule *schedule,
                          const struct gm_monitors *asked, struct gm_diag *diag,
                          struct gm_monitors *monitors);

/* Some elements, jointly, given all else. */
struct gm_joint_draw {
    struct gm_steps steps;             /* run in order, they draw the elements */
    const struct gm_expr *log_density; /* normalised, at the values that the elements hold */
};

/* Derives a joint draw from the full conditionals, for the elements of `places`, whose indices
 * depend on their slices and data alone. NULL if they are neither finite nor Gaussian. */
const struct gm_joint_draw *gm_derive_joint(const struct gm_model *model,
                                            const struct gm_places *places);

#endif
