/* What the outputs say about where their numbers came from. */
#ifndef GM_DRAWS_PROVENANCE_H
#define GM_DRAWS_PROVENANCE_H

#include "stats/summary.h"

/* One --set. The value is as it was typed. */
struct gm_run_setting {
    const char *name, *value;
};

/* The texts that a column's numbers 1, 2, ... stand for. */
struct gm_run_levels {
    const char *name;
    const char *const *texts;
    size_t count;
};

struct gm_run {
    const char *model;    /* the file's name; for saved draws, the first of theirs */
    const char *schedule; /* NULL for saved draws, which have no seed, burn-in or thinning either */
    uint64_t seed;
    size_t first_chain; /* from 1 */
    size_t chains, draws, burnin, thin;
    const struct gm_run_setting *settings;
    size_t setting_count;
    const struct gm_run_levels *levels;
    size_t levels_count;
    double seconds;
    bool is_partial; /* it was interrupted */
};

/* How one schedule did under --compare. */
struct gm_trial {
    const char *schedule;
    const char *refusal; /* why it did not run, in one line; NULL if it did */
    double seconds;
    const struct gm_summary *summary;
};

#endif
