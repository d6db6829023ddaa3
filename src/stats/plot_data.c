#include "stats/plot_data.h"

#include "stats/series.h"

#include <glib.h>
#include <math.h>

static void share_ranks(const struct gm_ranking *ranking, size_t chain, double *shares)
{
    const struct gm_kept kept = ranking->kept;
    const double bins_for_a_rank = GM_PORTRAIT_RANK_BINS / (double)ranking->total;
    const double weight = GM_PORTRAIT_RANK_BINS / (double)kept.length;
    for (size_t i = 0; i < kept.length; i++) {
        const uint32_t *below = ranking->below + ranking->places[chain * kept.pitch + i];
        const double from = below[0] * bins_for_a_rank, to = below[1] * bins_for_a_rank;
        for (int bin = (int)from; bin < GM_PORTRAIT_RANK_BINS && bin < to; bin++)
            shares[bin] += weight * (MIN(to, bin + 1) - MAX(from, bin)) / (to - from);
    }
}

static void autocorrelate(const struct gm_ranking *ranking, const double *draws,
                          struct gm_portrait *portrait)
{
    struct gm_series *series = gm_series_new(ranking);
    gm_series_take_draws(series, draws, gm_quantile(ranking, 0.5), gm_unit_scale(ranking));
    if (!isnan(gm_series_autocorrelation(series, 0)))
        portrait->lags = MIN(ranking->kept.length / 2, GM_PORTRAIT_LAGS);
    for (size_t lag = 0; lag < portrait->lags; lag++)
        portrait->autocorrelations[lag] = gm_series_autocorrelation(series, lag);
    gm_series_free(series);
}

bool gm_portray(struct gm_ranking *ranking, const double *draws, struct gm_portrait *portrait)
{
    if (!gm_rank(ranking, draws) || isinf(ranking->values[0]) ||
        isinf(ranking->values[ranking->count - 1]))
        return false;
    *portrait = (struct gm_portrait){.is_whole = ranking->is_whole,
                                     .chains = MIN(ranking->kept.drawn.chains, GM_PORTRAIT_CHAINS)};
    portrait->bins = gm_histogram(ranking, portrait->counts, GM_PORTRAIT_BINS);
    for (size_t chain = 0; chain < portrait->chains; chain++)
        share_ranks(ranking, chain, portrait->rank_shares[chain]);
    if (ranking->kept.length >= 4)
        autocorrelate(ranking, draws, portrait);
    return true;
}
