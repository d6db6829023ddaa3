#include "reference.h"

#include "fixture.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <math.h>

struct halves {
    double *values;
    size_t count, length;
};

static struct halves split(const double *values, size_t chains, size_t draws)
{
    const size_t length = draws / 2;
    const struct halves halves = {GM_NEW(arena, double, chains *draws), 2 * chains, length};
    for (size_t chain = 0; chain < chains; chain++) {
        for (size_t i = 0; i < length; i++) {
            halves.values[2 * chain * length + i] = values[chain * draws + i];
            halves.values[(2 * chain + 1) * length + i] = values[(chain + 1) * draws - length + i];
        }
    }
    return halves;
}

static struct halves normalised(struct halves halves)
{
    const size_t total = halves.count * halves.length;
    size_t *order = GM_NEW(arena, size_t, total);
    double *scores = GM_NEW(arena, double, total);
    gsl_sort_index(order, halves.values, 1, total);
    for (size_t first = 0, end = 0; first < total; first = end) {
        while (end < total && halves.values[order[end]] == halves.values[order[first]])
            end++;
        const double rank = (double)(first + 1 + end) / 2;
        for (size_t i = first; i < end; i++)
            scores[order[i]] = gsl_cdf_ugaussian_Pinv((rank - 0.375) / ((double)total + 0.25));
    }
    return (struct halves){scores, halves.count, halves.length};
}

struct spread {
    double *means;
    double within, pooled;
};

static struct spread spread_of(struct halves halves)
{
    struct spread spread = {GM_NEW(arena, double, halves.count), 0, 0};
    const double length = (double)halves.length;
    for (size_t half = 0; half < halves.count; half++) {
        const double *values = halves.values + half * halves.length;
        spread.means[half] = gsl_stats_mean(values, 1, halves.length);
        spread.within += gsl_stats_variance(values, 1, halves.length) / (double)halves.count;
    }
    spread.pooled =
        spread.within * (length - 1) / length + gsl_stats_variance(spread.means, 1, halves.count);
    return spread;
}

static double rhat(struct halves halves)
{
    const struct spread spread = spread_of(halves);
    return sqrt(spread.pooled / spread.within);
}

static double correlation(struct halves halves, struct spread spread, size_t lag)
{
    double sum = 0;
    for (size_t half = 0; half < halves.count; half++) {
        const double *values = halves.values + half * halves.length;
        for (size_t i = lag; i < halves.length; i++)
            sum += (values[i] - spread.means[half]) * (values[i - lag] - spread.means[half]);
    }
    const double covariance = sum / (double)(halves.count * halves.length);
    return lag ? 1 - (spread.within - covariance) / spread.pooled : 1;
}

static double ess(struct halves halves)
{
    const struct spread spread = spread_of(halves);
    if (halves.length < 3 || spread.pooled == 0)
        return NAN;
    size_t lag = 0;
    double sum = 0, least = INFINITY, pair = 1 + correlation(halves, spread, 1);
    while (pair > 0 && lag + 5 < halves.length) {
        least = fmin(least, pair);
        sum += least;
        lag += 2;
        pair = correlation(halves, spread, lag) + correlation(halves, spread, lag + 1);
    }
    const double even = correlation(halves, spread, lag);
    const double time = lag ? -1 + 2 * sum + (pair >= 0 ? even : fmax(even, 0)) : 2;
    const double total = (double)(halves.count * halves.length);
    return fmin(total / fmax(time, 0), total * log10(total));
}

static double quantile(const double *sorted, size_t total, double probability)
{
    const double position = 1 + (double)(total - 1) * probability;
    const double low = sorted[(size_t)position - 1], high = sorted[(size_t)ceil(position) - 1];
    const double weight = position - floor(position);
    return low == high ? low : (1 - weight) * low + weight * high;
}

struct gm_element_summary reference_estimate(const double *values, size_t chains, size_t draws)
{
    const size_t total = chains * draws;
    double *sorted = GM_COPY(arena, double, values, total), *quantiles = GM_NEW(arena, double, 3);
    double *folded = GM_NEW(arena, double, 3 * total), *low = folded + total, *high = low + total;
    gsl_sort(sorted, 1, total);
    quantiles[0] = quantile(sorted, total, 0.05);
    quantiles[1] = quantile(sorted, total, 0.5);
    quantiles[2] = quantile(sorted, total, 0.95);
    for (size_t i = 0; i < total; i++) {
        folded[i] = fabs(values[i] - quantiles[1]);
        low[i] = values[i] <= quantiles[0];
        high[i] = values[i] <= quantiles[2];
    }
    const struct halves scores = normalised(split(values, chains, draws));
    const double rhats[] = {rhat(scores), rhat(normalised(split(folded, chains, draws)))};
    const double tails[] = {ess(split(low, chains, draws)), ess(split(high, chains, draws))};
    const double sd = gsl_stats_sd(values, 1, total);
    return (struct gm_element_summary){.mean = gsl_stats_mean(values, 1, total),
                                       .sd = sd,
                                       .mcse = sd / sqrt(ess(split(values, chains, draws))),
                                       .ess_bulk = ess(scores),
                                       .ess_tail = gsl_stats_min(tails, 1, 2),
                                       .rhat = gsl_stats_max(rhats, 1, 2),
                                       .quantiles = quantiles};
}
