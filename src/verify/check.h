/* Holds a model's conditionals against each other and against its joint block. */
#ifndef GM_VERIFY_CHECK_H
#define GM_VERIFY_CHECK_H

#include "optimise/plan.h"
#include "schedule/schedule.h"

struct gm_check_request {
    uint64_t seed;    /* the run's; the check derives a stream of its own from it */
    bool is_thorough; /* --check */
    double sweeps;    /* of one chain of the run, which set the budget of the quick check */
    /* Optional: the first chain's starts, if they are not the model's. */
    const struct gm_steps *starts;
    /* Optional: the schedule's steps as GM_PLAN_SWEEP, if the run has planned them already. */
    const struct gm_plan *sweep;
};

enum gm_verdict {
    GM_CHECK_PASSED,
    GM_CHECK_FAILED, /* `diag` has been told why */
    /* The check's own chain met a fault at run time. The quick check says nothing, so go on with
     * the run, which explains its own faults; a thorough one has told `diag`. */
    GM_CHECK_STOPPED,
};

/* A thorough check that passes lists on `out` what it tested, and what it could not, and why. */
enum gm_verdict gm_check(const struct gm_model *model, const struct gm_schedule *schedule,
                         const struct gm_check_request *request, FILE *out, struct gm_diag *diag);

#endif
