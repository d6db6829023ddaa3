/* Estimates and diagnostics, as R's posterior package defines them, but free of scale. */
#ifndef GM_STATS_SUMMARY_H
#define GM_STATS_SUMMARY_H

#include "stats/draws.h"

#include <math.h>

enum { GM_HISTOGRAM_BINS = 12 };

/* What is undefined is NaN. */
struct gm_element_summary {
    double mean, sd, mcse, ess_bulk, ess_tail, rhat;
    double *quantiles; /* one for each of the summary's percents */
    double least, greatest;
    bool is_whole;    /* every kept draw is a whole number */
    bool is_constant; /* there are several draws, and all are equal */
    bool is_stuck;    /* it is not constant, yet some chain never moves */
    size_t bins;      /* of the histogram; 0 if it has none */
    uint32_t histogram[GM_HISTOGRAM_BINS];
};

static inline bool gm_is_plottable(const struct gm_element_summary *estimate)
{
    return !estimate->is_constant && isfinite(estimate->least) && isfinite(estimate->greatest);
}

/* Each is from 0 to 100. */
struct gm_percents {
    const double *items;
    size_t count;
};

/* An element's true value, the kept draws below that, and 1 if the outer quantiles enclose it. */
struct gm_truth {
    double value, rank, covered; /* NaN where unknown */
};

struct gm_summary {
    const struct gm_element *elements;
    struct gm_element_summary *estimates;
    size_t count;
    struct gm_percents percents;
    struct gm_extent drawn; /* the draws that it rests on; none, if a run was stopped early */
    size_t stride;          /* above 1 if all but the mean and sd come from a thinned part */
    const struct gm_truth *truths; /* by element, or NULL */
};

/* The result lives in `arena` and points to the elements and the percents, but not into `draws`.
 * It is the same for any number of threads. Chains of one draw are pooled as independent draws:
 * they have an mcse, but no ESS or R-hat. */
const struct gm_summary *gm_summarise(const struct gm_draws *draws, struct gm_percents percents,
                                      size_t threads, struct gm_arena *arena);

/* Of the bulk and the tail ESS, or the one that is defined. */
double gm_lesser_ess(const struct gm_element_summary *estimate);

/* The largest R-hat and the least bulk or tail ESS of any element; NaN if none has one. */
double gm_worst_rhat(const struct gm_summary *summary);
double gm_least_ess(const struct gm_summary *summary);

#endif
