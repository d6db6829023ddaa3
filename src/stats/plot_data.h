/* The numbers behind the plots of one element. */
#ifndef GM_STATS_PLOT_DATA_H
#define GM_STATS_PLOT_DATA_H

#include "stats/ranking.h"

enum {
    GM_PORTRAIT_BINS = 48,
    GM_PORTRAIT_CHAINS = 8,
    GM_PORTRAIT_RANK_BINS = 20,
    GM_PORTRAIT_LAGS = 41
};

struct gm_portrait {
    struct gm_bins bins;
    uint32_t counts[GM_PORTRAIT_BINS];
    bool is_whole;
    /* How often the draws of the first chains fall in each part of the ranking of all draws, as a
     * multiple of an even share. Ties are spread over the ranks that they share. */
    size_t chains;
    double rank_shares[GM_PORTRAIT_CHAINS][GM_PORTRAIT_RANK_BINS];
    size_t lags; /* 0 if the chains are too short, or never move */
    double autocorrelations[GM_PORTRAIT_LAGS];
};

/* `ranking` is working space, and `draws` is from gm_draws_of(). Returns false if one of them is
 * not finite. */
bool gm_portray(struct gm_ranking *ranking, const double *draws, struct gm_portrait *portrait);

#endif
