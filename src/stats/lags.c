#include "stats/lags.h"

#include "base/number.h"

#include <glib.h>
#include <gsl/gsl_fft_real.h>
#include <stdint.h>
#include <string.h>

enum { LANES = 4, STEP = 4 * LANES };

typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

GM_INLINE double centre(double *values, size_t count, double mean)
{
    lanes squares[2] = {{0}};
    size_t i = 0;
    for (; i + 2 * (size_t)LANES <= count; i += 2 * (size_t)LANES) {
        lanes *next = (lanes *)(values + i);
        const lanes low = next[0] - mean, high = next[1] - mean;
        next[0] = low;
        next[1] = high;
        squares[0] += low * low;
        squares[1] += high * high;
    }
    const lanes both = squares[0] + squares[1];
    double sum = both[0] + both[1] + both[2] + both[3];
    for (; i < count; i++) {
        values[i] -= mean;
        sum += values[i] * values[i];
    }
    return sum;
}

/* Adds the products of `early` with `late`, which has `count` numbers, at eight offsets. */
GM_INLINE void add_products(const double *early, const double *late, size_t count, double *sums)
{
    lanes totals[GM_LAGS_AT_ONCE] = {{0}};
    size_t i = 0;
    for (; i + STEP + GM_LAGS_AT_ONCE <= count; i += STEP) {
        const lanes *a = (const lanes *)(early + i);
#pragma GCC unroll 8
        for (size_t lag = 0; lag < GM_LAGS_AT_ONCE; lag++) {
            const lanes *b = (const lanes *)(late + i + lag);
            totals[lag] += (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]);
        }
    }
#pragma GCC unroll 8
    for (size_t lag = 0; lag < GM_LAGS_AT_ONCE; lag++) {
        double sum = totals[lag][0] + totals[lag][1] + totals[lag][2] + totals[lag][3];
        for (size_t rest = i; rest + lag < count; rest++)
            sum += early[rest] * late[rest + lag];
        sums[lag] += sum;
    }
}

#ifdef __x86_64__
#define WIDE __attribute__((target("avx2")))
#define HAS_WIDE __builtin_cpu_supports("avx2")
#else
#define WIDE
#define HAS_WIDE 0
#endif

WIDE static double centre_wide(double *values, size_t count, double mean)
{
    return centre(values, count, mean);
}

WIDE static void add_products_wide(const double *early, const double *late, size_t count,
                                   double *sums)
{
    add_products(early, late, count, sums);
}

double gm_centre(double *values, size_t count, double mean)
{
    return HAS_WIDE ? centre_wide(values, count, mean) : centre(values, count, mean);
}

void gm_some_lags(struct gm_pieces pieces, size_t first, double sums[GM_LAGS_AT_ONCE])
{
    memset(sums, 0, GM_LAGS_AT_ONCE * sizeof *sums);
    for (size_t piece = 0; piece < pieces.count && first < pieces.length; piece++) {
        const double *values = pieces.values + piece * pieces.length;
        if (HAS_WIDE)
            add_products_wide(values, values + first, pieces.length - first, sums);
        else
            add_products(values, values + first, pieces.length - first, sums);
    }
}

struct gm_transform {
    size_t window, size;
    double *early, *late, *sums;
    gsl_fft_real_wavetable *waves;
    gsl_fft_real_workspace *workspace;
};

/* The least even size from `least` up that has only the factors that GSL is quick with. */
static size_t smooth_size(size_t least)
{
    size_t best = SIZE_MAX;
    for (size_t fives = 2; fives / 5 < least; fives *= 5) {
        for (size_t threes = fives; threes / 3 < least; threes *= 3) {
            size_t size = threes;
            while (size < least)
                size *= 2;
            best = MIN(best, size);
        }
    }
    return best;
}

struct gm_transform *gm_transform_for(struct gm_transform *old, size_t window)
{
    if (old && old->window == window)
        return old;
    gm_transform_free(old);
    /* Twice the window, so that no product wraps around. */
    const size_t size = smooth_size(2 * window);
    struct gm_transform *transform = g_new(struct gm_transform, 1);
    *transform = (struct gm_transform){.window = window,
                                       .size = size,
                                       .early = g_new(double, size),
                                       .late = g_new(double, size),
                                       .sums = g_new(double, size),
                                       .waves = gsl_fft_real_wavetable_alloc(size),
                                       .workspace = gsl_fft_real_workspace_alloc(size)};
    if (!transform->waves || !transform->workspace)
        g_error("out of memory");
    return transform;
}

void gm_transform_free(struct gm_transform *transform)
{
    if (!transform)
        return;
    g_free(transform->early);
    g_free(transform->late);
    g_free(transform->sums);
    gsl_fft_real_wavetable_free(transform->waves);
    gsl_fft_real_workspace_free(transform->workspace);
    g_free(transform);
}

/* GSL leaves the real part of frequency k > 0 at 2k - 1, and the imaginary part after it. */
static const double *spectrum_of(const struct gm_transform *transform, const double *values,
                                 size_t count, double *room)
{
    memcpy(room, values, count * sizeof *room);
    memset(room + count, 0, (transform->size - count) * sizeof *room);
    gsl_fft_real_transform(room, 1, transform->size, transform->waves, transform->workspace);
    return room;
}

/* Adds the real plus the imaginary part of conj(a) b at every frequency. That is Hartley's form of
 * a spectrum, which the forward transform inverts. */
static void add_cross_spectrum(const double *a, const double *b, size_t size, double *sums)
{
    sums[0] += a[0] * b[0];
    for (size_t k = 1; k < size / 2; k++) {
        const double real = a[2 * k - 1] * b[2 * k - 1] + a[2 * k] * b[2 * k];
        const double imaginary = a[2 * k - 1] * b[2 * k] - a[2 * k] * b[2 * k - 1];
        sums[k] += real + imaginary;
        sums[size - k] += real - imaginary;
    }
    sums[size / 2] += a[size - 1] * b[size - 1];
}

/* A piece is cut into windows, and each is correlated with the two that start `first` later. */
const double *gm_many_lags(struct gm_transform *transform, struct gm_pieces pieces, size_t first)
{
    const size_t window = transform->window, size = transform->size;
    double *sums = memset(transform->sums, 0, size * sizeof *sums);
    for (size_t piece = 0; piece < pieces.count; piece++) {
        for (size_t start = 0; start + first < pieces.length; start += window) {
            const double *values = pieces.values + piece * pieces.length + start;
            const size_t left = pieces.length - start - first;
            const double *early =
                spectrum_of(transform, values, MIN(left, window), transform->early);
            const double *late = first == 0 && left <= window
                                     ? early
                                     : spectrum_of(transform, values + first, MIN(left, 2 * window),
                                                   transform->late);
            add_cross_spectrum(early, late, size, sums);
        }
    }
    const double *inverse = spectrum_of(transform, sums, size, transform->early);
    for (size_t lag = 0; lag < window; lag++)
        sums[lag] = (lag ? inverse[2 * lag - 1] + inverse[2 * lag] : inverse[0]) / (double)size;
    return sums;
}
