#include "stats/series.h"

#include "base/number.h"
#include "stats/lags.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* Lags are summed directly while that is likely to be cheaper than a Fourier transform: up to
 * MOST_DIRECT_LAGS, unless correlations take longer than SLOW_DECAY lags to fall by a factor e. */
enum { MOST_DIRECT_LAGS = 512, LEAST_DIRECT_LAGS = 32, SLOW_DECAY = 128 };

/* A transform covers at least so many times the lags of such a fall, and of the lags known. */
enum { LEAST_WINDOW = 1 << 10, DECAYS_IN_A_WINDOW = 16, WINDOW_GROWTH = 16 };

struct gm_series {
    const struct gm_ranking *ranking;
    struct gm_pieces pieces;
    double within, pooled; /* the paper's W and var+ */
    double squares;        /* the sum of products at lag 0 */
    /* The sums at the lags from `first` up to `known`: in `direct`, or from `transform`. */
    const double *sums;
    size_t first, known;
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

/* Where a series has its numbers from. The kind is a constant wherever the rest is inlined. */
struct source {
    enum { BY_PLACE, BELOW, DRAWS } kind;
    const uint32_t *places;
    const double *values;
    uint32_t limit;
    double scale, shift;
};

GM_INLINE double number_at(struct source source, size_t i)
{
    return source.kind == BY_PLACE ? source.values[source.places[i]]
           : source.kind == BELOW  ? (const double[]){0, 1}[source.places[i] < source.limit]
                                   : source.values[i] * source.scale - source.shift;
}

/* Fills one piece, less its mean, and returns the mean. Adds its sum of squares to `squares`.
 * Measuring from the first number makes a constant piece exactly 0. */
GM_INLINE double centre_piece(double *piece, size_t length, struct source source, size_t start,
                              double *squares)
{
    const double first = number_at(source, start);
    const size_t whole = length - length % 4;
    gm_pair low = {0}, high = {0};
    for (size_t i = 0, at = start; i < whole; i += 4, at += 4) {
        const gm_pair a = (gm_pair){number_at(source, at), number_at(source, at + 1)} - first;
        const gm_pair b = (gm_pair){number_at(source, at + 2), number_at(source, at + 3)} - first;
        memcpy(piece + i, &a, sizeof a);
        memcpy(piece + i + 2, &b, sizeof b);
        low += a;
        high += b;
    }
    double sum = low[0] + low[1] + high[0] + high[1];
    for (size_t i = whole; i < length; i++)
        sum += piece[i] = number_at(source, start + i) - first;
    const double offset = sum / (double)length;
    *squares += gm_centre(piece, length, offset);
    return first + offset;
}

GM_INLINE void take(struct gm_series *series, struct source source)
{
    const struct gm_kept kept = series->ranking->kept;
    const struct gm_pieces pieces = series->pieces;
    double squares = 0, mean = 0, between = 0;
    for (size_t piece = 0; piece < pieces.count; piece++) {
        const size_t start = piece / 2 * kept.pitch + piece % 2 * (kept.length - pieces.length);
        const double own = centre_piece(pieces.values + piece * pieces.length, pieces.length,
                                        source, start, &squares);
        const double step = own - mean;
        mean += step / (double)(piece + 1);
        between += step * (own - mean);
    }
    const double count = (double)pieces.count, length = (double)pieces.length;
    series->within = squares / (count * (length - 1));
    series->pooled = squares / (count * length) + between / (count - 1);
    series->sums = series->direct;
    series->squares = squares;
    series->first = series->known = 0;
}

void gm_series_take(struct gm_series *series, const double *by_place)
{
    take(series, (struct source){BY_PLACE, series->ranking->places, .values = by_place});
}

void gm_series_take_below(struct gm_series *series, size_t limit)
{
    take(series, (struct source){BELOW, series->ranking->places, .limit = (uint32_t)limit});
}

void gm_series_take_draws(struct gm_series *series, const double *draws, double median,
                          double scale)
{
    take(series, (struct source){DRAWS, .values = draws, .scale = scale, .shift = median * scale});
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

/* How many lags to transform next, or 0 while they are better summed directly. */
static size_t next_window(const struct gm_series *series)
{
    const size_t known = series->known, length = series->pieces.length;
    if (known < LEAST_DIRECT_LAGS || length <= MOST_DIRECT_LAGS)
        return 0;
    const double last = correlation_of(series, series->sums[known - 1 - series->first]);
    const double decay = last < 1 ? (double)known / -log(fmax(last, DBL_MIN)) : INFINITY;
    if (known < MOST_DIRECT_LAGS && decay <= SLOW_DECAY)
        return 0;
    const double wanted = fmax(DECAYS_IN_A_WINDOW * decay, WINDOW_GROWTH * (double)known);
    size_t window = LEAST_WINDOW;
    while (window < GM_LARGEST_WINDOW && (double)window < wanted)
        window = MIN(2 * window, GM_LARGEST_WINDOW);
    /* A piece taken whole needs one transform, where each of its windows would need two. */
    return length <= MIN(WINDOW_GROWTH * window, GM_LARGEST_WINDOW) ? length : window;
}

/* `lag` is no less than at the last call. */
static double sum_at(struct gm_series *series, size_t lag)
{
    while (lag >= series->known) {
        const size_t window = next_window(series);
        if (window) {
            series->first = window > series->known ? 0 : series->known;
            series->known = series->first + window;
            series->transform = gm_transform_for(series->transform, window);
            series->sums = gm_many_lags(series->transform, series->pieces, series->first);
        } else {
            gm_some_lags(series->pieces, series->known, series->direct + series->known);
            series->known += GM_LAGS_AT_ONCE;
        }
    }
    return series->sums[lag - series->first];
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
    return sum_at(series, lag) / series->squares;
}
