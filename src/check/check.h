/* Holds a model's conditionals against each other and against its joint block. */
#ifndef GM_CHECK_CHECK_H
#define GM_CHECK_CHECK_H

#include "chain/sweeper.h"

struct gm_check_request {
    uint64_t seed;    /* the run's; the check derives a stream of its own from it */
    bool is_thorough; /* --check */
    double sweeps;    /* of one chain of the run, which set the budget of the quick check */
};

enum gm_verdict {
    GM_CHECK_PASSED,
    GM_CHECK_FAILED, /* `diag` has been told why */
    /* The check's own chain met a fault at run time. The quick check says nothing, so go on with
     * the run, which explains its own faults; a thorough one has told `diag`. */
    GM_CHECK_STOPPED,
};

/* A thorough check that passes lists on `out` what it tested, and what it could not, and why.
 * A quick one notes on `diag` each conditional whose every probe was skipped. */
enum gm_verdict gm_check(const struct gm_sweep_plan *plan, const struct gm_check_request *request,
                         FILE *out, struct gm_diag *diag);

#endif
