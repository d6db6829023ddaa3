#include "stats/series.h"

#include "stats/lags.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* Lags are summed directly while that is likely to be cheaper than a Fourier transform: up to
 * MOST_DIRECT_LAGS, unless correlations take longer than SLOW_DECAY lags to fall by a factor e. */
enum { MOST_DIRECT_LAGS = 512, LEAST_DIRECT_LAGS = 32, SLOW_DECAY = 128 };

struct gm_series {
    const struct gm_ranking *ranking;
    struct gm_pieces pieces;
    double within, pooled; /* the paper's W and var+ */
    /* The sums of products at the first `known` lags: in `direct`, or from `transform`. */
    const double *sums;
    size_t known;
    double direct[MOST_DIRECT_LAGS];
    struct gm_transform *transform;
};

struct gm_series *gm_series_new(const struct gm_ranking *ranking)
{
    struct gm_series *series = g_new0(struct gm_series, 1);
    series->ranking = ranking;
    series->pieces = (struct gm_pieces){ranking->scratch[0], 2 * ranking->kept.drawn.chains,
                                        ranking->kept.length / 2};
    return series;
}

void gm_series_free(struct gm_series *series)
{
    if (series)
        gm_transform_free(series->transform);
    g_free(series);
}

typedef double pair __attribute__((vector_size(2 * sizeof(double))));

/* Fills one piece, less its mean, and returns the mean. Adds its sum of squares to `squares`.
 * Measuring from the first number makes a constant piece exactly 0. */
static double centre_piece(double *piece, size_t length, const uint32_t *places,
                           const double *by_place, double *squares)
{
    const double first = by_place[places[0]];
    const size_t whole = length - length % 4;
    pair low = {0}, high = {0};
    for (size_t i = 0; i < whole; i += 4) {
        const pair a = (pair){by_place[places[i]], by_place[places[i + 1]]} - first;
        const pair b = (pair){by_place[places[i + 2]], by_place[places[i + 3]]} - first;
        memcpy(piece + i, &a, sizeof a);
        memcpy(piece + i + 2, &b, sizeof b);
        low += a;
        high += b;
    }
    double sum = low[0] + low[1] + high[0] + high[1];
    for (size_t i = whole; i < length; i++)
        sum += piece[i] = by_place[places[i]] - first;
    const double offset = sum / (double)length;
    *squares += gm_centre(piece, length, offset);
    return first + offset;
}

void gm_series_take(struct gm_series *series, const double *by_place)
{
    const struct gm_kept kept = series->ranking->kept;
    const struct gm_pieces pieces = series->pieces;
    double squares = 0, mean = 0, between = 0;
    for (size_t piece = 0; piece < pieces.count; piece++) {
        const size_t start = piece / 2 * kept.pitch + piece % 2 * (kept.length - pieces.length);
        const double own = centre_piece(pieces.values + piece * pieces.length, pieces.length,
                                        series->ranking->places + start, by_place, &squares);
        const double step = own - mean;
        mean += step / (double)(piece + 1);
        between += step * (own - mean);
    }
    const double count = (double)pieces.count, length = (double)pieces.length;
    series->within = squares / (count * (length - 1));
    series->pooled = squares / (count * length) + between / (count - 1);
    series->sums = series->direct;
    series->known = 0;
}

double gm_series_rhat(const struct gm_series *series)
{
    return sqrt(series->pooled / series->within);
}

static double correlation_of(const struct gm_series *series, double sum)
{
    const double covariance = sum / (double)(series->pieces.count * series->pieces.length);
    return 1 - (series->within - covariance) / series->pooled;
}

static bool is_time_to_transform(const struct gm_series *series)
{
    const size_t known = series->known;
    if (known < LEAST_DIRECT_LAGS || series->pieces.length <= MOST_DIRECT_LAGS)
        return false;
    return known == MOST_DIRECT_LAGS ||
           correlation_of(series, series->sums[known - 1]) > exp(-(double)known / SLOW_DECAY);
}

static double sum_at(struct gm_series *series, size_t lag)
{
    while (lag >= series->known) {
        if (is_time_to_transform(series)) {
            if (!series->transform)
                series->transform = gm_transform_new(series->pieces.length);
            series->sums = gm_all_lags(series->transform, series->pieces);
            series->known = series->pieces.length;
        } else {
            gm_some_lags(series->pieces, series->known, series->direct + series->known);
            series->known += GM_LAGS_AT_ONCE;
        }
    }
    return series->sums[lag];
}

static double correlation(struct gm_series *series, size_t lag)
{
    return lag ? correlation_of(series, sum_at(series, lag)) : 1;
}

/* Geyer's (1992) initial monotone sequence, with the ending and the cap that posterior gives it. */
double gm_series_ess(struct gm_series *series)
{
    const size_t length = series->pieces.length;
    if (length < 3 || !(series->pooled > 0))
        return NAN;
    double time = -1, least_pair = INFINITY;
    for (size_t lag = 0;; lag += 2) {
        const double even = correlation(series, lag), both = even + correlation(series, lag + 1);
        if (!(both > 0) || lag + 5 >= length) {
            time = lag == 0 ? 2 : time + (even > 0 || both >= 0 ? even : 0);
            break;
        }
        least_pair = MIN(least_pair, both);
        time += 2 * least_pair;
    }
    const double total = (double)(series->pieces.count * length);
    return total / fmax(time, 1 / log10(total));
}

double gm_series_autocorrelation(struct gm_series *series, size_t lag)
{
    const double sum = sum_at(series, lag);
    return sum / series->sums[0];
}
