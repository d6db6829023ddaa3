/* How two elements depend on each other, judged by a few hundred of their draws. */
#ifndef GM_STATS_PAIRS_H
#define GM_STATS_PAIRS_H

#include "stats/summary.h"

/* Spearman's; NaN if it is undefined. */
double gm_rank_correlation(const struct gm_draws *draws, size_t first, size_t second);
/* The first element that varies, and the first after it such that neither is a function of the
 * other; failing that, the second that varies. False if there are no two. */
bool gm_find_free_pair(const struct gm_draws *draws, const struct gm_summary *summary,
                       size_t pair[2]);

#endif
