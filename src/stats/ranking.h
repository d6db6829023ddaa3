/* One element's draws, as a sorted list of values and each draw's place in it. Every diagnostic
 * looks at some function of the draws, which is then worked out once for each distinct value. */
#ifndef GM_STATS_RANKING_H
#define GM_STATS_RANKING_H

#include "stats/draws.h"

struct gm_ranking {
    struct gm_kept kept;
    size_t total;     /* the number of draws */
    size_t count;     /* of values. Whole numbers between the draws may be among them. */
    double *values;   /* increasing */
    uint32_t *below;  /* how many draws are below each value; below[count] is `total` */
    uint32_t *places; /* into `values`; laid out as gm_draws_of() is */
    bool is_whole;
    /* Room for `total` doubles each, which gm_rank() overwrites and others may use in between. */
    void *scratch[2];
};

/* The memory that a ranking takes, for each draw. */
enum { GM_RANKING_BYTES = 3 * sizeof(double) + 2 * sizeof(uint32_t) };

/* Room to rank any element of a store that holds at least one draw. */
struct gm_ranking *gm_ranking_new(struct gm_kept kept, struct gm_arena *arena);

/* `draws` is from gm_draws_of(). Returns false if one of them is NaN. */
bool gm_rank(struct gm_ranking *ranking, const double *draws);

/* R's type 7. */
double gm_quantile(const struct gm_ranking *ranking, double probability);

/* A power of two that brings the values, which are finite, near 1, so that no square overflows. */
double gm_unit_scale(const struct gm_ranking *ranking);

/* How many of the values are at most `limit`. */
size_t gm_values_up_to(const struct gm_ranking *ranking, double limit);

/* Bin b holds the draws above start + b * width, up to the start of the next. */
struct gm_bins {
    size_t count;
    double start, width;
};

/* Fills at most `most` counts. Whole numbers get bins of a whole width, centred on them. Far tails
 * are left out, and there are no bins if the range is not finite. */
struct gm_bins gm_histogram(const struct gm_ranking *ranking, uint32_t *counts, size_t most);

#endif
