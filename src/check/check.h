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

struct gm_probe_count {
    const char *kind; /* "pairs" */
    size_t passed, skipped;
};

/* What a thorough check tested. It lives in the model's arena. */
struct gm_check_summary {
    const struct gm_model *model;
    size_t rounds, kinds;
    const struct gm_probe_count *counts; /* for each kind of probe */
    bool has_narrow;                     /* some conditional forbids what the joint allows */
    struct gm_texts untested;            /* a line for each conditional that passed no probe */
    struct gm_texts gaps;                /* a line for each other thing that could not be tested */
};

/* A thorough check that passes fills in `*summary`. A quick one, for which that may be NULL, notes
 * on `diag` each conditional whose every probe was skipped. */
enum gm_verdict gm_check(const struct gm_sweep_plan *plan, const struct gm_check_request *request,
                         struct gm_check_summary *summary, struct gm_diag *diag);

#endif
