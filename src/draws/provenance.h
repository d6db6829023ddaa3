/* What the outputs say about where their numbers came from. */
#ifndef GM_DRAWS_PROVENANCE_H
#define GM_DRAWS_PROVENANCE_H

#include "model/model.h"
#include "schedule/rates.h"
#include "stats/loo.h"
#include "stats/summary.h"

/* One --set. The value is as it was typed. */
struct gm_set_value {
    const char *name, *value;
};

/* The sums of a step's rate over the kept draws. */
struct gm_observed_rate {
    const struct gm_rate *rate;
    double count, tries;
    size_t line; /* of the step in the model; 0 if it comes from an option */
};

struct gm_observed_rates GM_LIST(struct gm_observed_rate);

struct gm_provenance {
    const char *model;    /* the file's name; for saved draws, the first of theirs */
    const char *schedule; /* NULL for saved draws, which have no seed, burn-in or thinning either */
    uint64_t seed;
    size_t first_chain; /* from 1 */
    size_t chains, draws, burnin, thin;
    const struct gm_set_value *settings;
    size_t setting_count;
    const struct gm_levels *const *levels;
    size_t levels_count;
    struct gm_observed_rates rates;
    const struct gm_loo *loo; /* or NULL */
    const char *advice;       /* on slow mixing, or NULL */
    double seconds;
    bool is_partial; /* it was interrupted */
};

#endif
