/* Leave-one-out cross-validation by Pareto-smoothed importance sampling, and WAIC, as R's loo
 * package has them with r_eff = 1. Vehtari, Gelman and Gabry (2017), Statistics and Computing 27,
 * 1413-1432. */
#ifndef GM_STATS_LOO_H
#define GM_STATS_LOO_H

#include "stats/draws.h"

enum gm_criterion {
    GM_ELPD_LOO,
    GM_P_LOO,
    GM_LOOIC,
    GM_ELPD_WAIC,
    GM_P_WAIC,
    GM_WAIC,
    GM_CRITERIA
};
const char *gm_criterion_name(enum gm_criterion criterion);

/* A sum over the observations, and its standard error. */
struct gm_total {
    double sum, se;
};
struct gm_total gm_total_of(const double *values, size_t count);

struct gm_loo {
    const struct gm_element *points;
    size_t count;
    double *pointwise[GM_CRITERIA];
    struct gm_total totals[GM_CRITERIA];
    double *pareto_k; /* NaN where the largest ratios are equal; inf where no fit can be made */
    double k_limit;
    size_t unreliable, worst; /* how many points are above the limit; the one with the highest k */
};

/* Of S draws of a point's log likelihood, it keeps a few sums and the 3 sqrt(S) lowest. */
struct gm_loo_sums;
/* The layout's elements are the points. NULL, having reported why, if they are too many. */
struct gm_loo_sums *gm_loo_sums_new(const struct gm_layout *layout, struct gm_arena *arena,
                                    struct gm_diag *diag);
/* Each draw of the block starts `pitch` after the one before. Chains may be added at once. */
void gm_loo_add(struct gm_loo_sums *sums, struct gm_block block, size_t pitch);
/* Call it once. NULL, having warned, if the draws give no estimate. */
const struct gm_loo *gm_loo_of(struct gm_loo_sums *sums, struct gm_arena *arena,
                               struct gm_diag *diag);
/* Warns of high Pareto k. `loo` may be NULL. */
void gm_loo_warn(const struct gm_loo *loo, struct gm_diag *diag);

#endif
