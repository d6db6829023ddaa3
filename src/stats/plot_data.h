/* The numbers behind the plots of one element. */
#ifndef GM_STATS_PLOT_DATA_H
#define GM_STATS_PLOT_DATA_H

#include "stats/ranking.h"

enum { GM_PLOT_BINS = 48, GM_PLOT_CHAINS = 8, GM_PLOT_RANK_BINS = 20, GM_PLOT_LAGS = 41 };

struct gm_plot_data {
    struct gm_bins bins;
    uint32_t counts[GM_PLOT_BINS];
    bool is_whole;
    /* How often the draws of the first chains fall in each part of the ranking of all draws, as a
     * multiple of an even share. Ties are spread over the ranks that they share. */
    size_t chains;
    double rank_shares[GM_PLOT_CHAINS][GM_PLOT_RANK_BINS];
    size_t lags; /* 0 if the chains are too short, or never move */
    double autocorrelations[GM_PLOT_LAGS];
};

/* `ranking` is working space, and `draws` is from gm_draws_of(). Returns false if one of them is
 * not finite. */
bool gm_plot_data_of(struct gm_ranking *ranking, const double *draws, struct gm_plot_data *data);

#endif
