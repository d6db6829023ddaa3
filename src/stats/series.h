/* R-hat and the effective sample size of one function of the draws, over split chains.
 * Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021), Bayesian Analysis 16, 667-718. */
#ifndef GM_STATS_SERIES_H
#define GM_STATS_SERIES_H

#include "stats/ranking.h"

struct gm_series;

/* The chains have at least four draws. The series keeps its numbers in the ranking's scratch[0]. */
struct gm_series *gm_series_new(const struct gm_ranking *ranking);
void gm_series_free(struct gm_series *series);

/* Each chooses the function of the draws anew. For a draw whose place in the ranking is p, it is
 * by_place[p]; or whether p < limit; or (draw - median) * scale, where `draws` is what was ranked.
 * The last two read memory in order, which on long chains is far faster. */
void gm_series_take(struct gm_series *series, const double *by_place);
void gm_series_take_below(struct gm_series *series, size_t limit);
void gm_series_take_draws(struct gm_series *series, const double *draws, double median,
                          double scale);

/* Each is NaN if the series is constant. */
double gm_series_rhat(const struct gm_series *series);
double gm_series_ess(struct gm_series *series);

/* Within the half chains, which are longer than `lag`; ask for the lags in order. NaN if none of
 * them moves. */
double gm_series_autocorrelation(struct gm_series *series, size_t lag);

#endif
