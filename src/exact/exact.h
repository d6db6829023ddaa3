/* The stationary distribution of a sweep, solved for and not sampled. */
#ifndef GM_EXACT_EXACT_H
#define GM_EXACT_EXACT_H

#include "schedule/schedule.h"

struct gm_exact_request {
    const struct gm_monitors *monitors; /* those of the run, or the scalars of --table */
    bool wants_table;
};

struct gm_exact_moments {
    const char *name; /* "theta[2,1]" */
    double mean, sd;
};

/* One row of --table. */
struct gm_exact_row {
    const double *values; /* one for each monitored element */
    double probability;
};

struct gm_exact {
    /* Each element of each monitor, in order. */
    struct GM_LIST(struct gm_exact_moments) elements;
    /* If asked for: the combinations that occur, in rising order, the first element slowest. */
    struct GM_LIST(struct gm_exact_row) table;
    double rate; /* the factor by which a sweep shrinks the distance from stationarity */
};

/* The result lives in the model's arena. NULL, having reported why, if the model is neither finite
 * nor Gaussian, or too large. Warns if the chain cannot reach every state. */
const struct gm_exact *gm_exact_solve(const struct gm_model *model,
                                      const struct gm_schedule *schedule,
                                      const struct gm_exact_request *request, struct gm_diag *diag);

#endif
