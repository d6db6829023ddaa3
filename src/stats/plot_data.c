#include "stats/plot_data.h"

#include "stats/series.h"

#include <glib.h>
#include <math.h>

static void share_ranks(const struct gm_ranking *ranking, size_t chain, double *shares)
{
    const struct gm_kept kept = ranking->kept;
    const double bins_for_a_rank = GM_PLOT_RANK_BINS / (double)ranking->total;
    const double weight = GM_PLOT_RANK_BINS / (double)kept.length;
    for (size_t i = 0; i < kept.length; i++) {
        const uint32_t *below = ranking->below + ranking->places[chain * kept.pitch + i];
        const double from = below[0] * bins_for_a_rank, to = below[1] * bins_for_a_rank;
        for (int bin = (int)from; bin < GM_PLOT_RANK_BINS && bin < to; bin++)
            shares[bin] += weight * (MIN(to, bin + 1) - MAX(from, bin)) / (to - from);
    }
}

static void autocorrelate(const struct gm_ranking *ranking, const double *draws,
                          struct gm_plot_data *data)
{
    struct gm_series *series = gm_series_new(ranking);
    gm_series_take_draws(series, draws, gm_quantile(ranking, 0.5), gm_unit_scale(ranking));
    if (!isnan(gm_series_autocorrelation(series, 0)))
        data->lags = MIN(ranking->kept.length / 2, GM_PLOT_LAGS);
    for (size_t lag = 0; lag < data->lags; lag++)
        data->autocorrelations[lag] = gm_series_autocorrelation(series, lag);
    gm_series_free(series);
}

bool gm_plot_data_of(struct gm_ranking *ranking, const double *draws, struct gm_plot_data *data)
{
    if (!gm_rank(ranking, draws) || isinf(ranking->values[0]) ||
        isinf(ranking->values[ranking->count - 1]))
        return false;
    *data = (struct gm_plot_data){.is_whole = ranking->is_whole,
                                  .chains = MIN(ranking->kept.drawn.chains, GM_PLOT_CHAINS)};
    data->bins = gm_histogram(ranking, data->counts, GM_PLOT_BINS);
    for (size_t chain = 0; chain < data->chains; chain++)
        share_ranks(ranking, chain, data->rank_shares[chain]);
    if (ranking->kept.length >= 4)
        autocorrelate(ranking, draws, data);
    return true;
}
