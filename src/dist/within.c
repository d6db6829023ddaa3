/* The mass of a range, and draws from it, for any scalar family. Both work on the log of the tail
 * that the range lies in, so they hold far beyond where its mass underflows. */
#include "base/number.h"
#include "dist/special.h"

#include <float.h>
#include <math.h>

/* A range as the difference of two tails on one side. */
struct slab {
    const struct gm_family *family;
    const double *params;
    struct gm_range range;
    bool is_int, is_upper;
    double outer, inner; /* the logs of the tail with the range, and without it */
};

static struct gm_tails tails_at(const struct slab *slab, double x)
{
    const struct gm_range support = slab->family->support(slab->params);
    if (x >= support.hi)
        return (struct gm_tails){0, -INFINITY};
    if (slab->is_int ? x < support.lo : x <= support.lo)
        return (struct gm_tails){-INFINITY, 0};
    return slab->family->tails(slab->params, x);
}

static struct slab slab_of(const struct gm_dist *dist, const double *params, struct gm_range range)
{
    struct slab slab = {
        .family = dist->family, .params = params, .range = range, .is_int = dist->is_int};
    const struct gm_tails from = tails_at(&slab, range.lo - dist->is_int);
    const struct gm_tails to = tails_at(&slab, range.hi);
    slab.is_upper = from.upper < to.lower;
    slab.outer = slab.is_upper ? from.upper : to.lower;
    slab.inner = slab.is_upper ? to.upper : from.lower;
    return slab;
}

static double log_density_at(const struct slab *slab, double x)
{
    return slab->family->log_density(slab->params, x);
}

/* Whether the two tails would cancel, and the density is all but level across the range. */
static bool is_thin(const struct slab *slab)
{
    if (slab->outer - slab->inner >= 1e-6)
        return false;
    const double lo = slab->range.lo, hi = slab->range.hi, middle = lo / 2 + hi / 2;
    const double level = log_density_at(slab, slab->is_int ? floor(middle) : middle);
    return fabs(log_density_at(slab, lo) - level) + fabs(log_density_at(slab, hi) - level) < 0.01;
}

static double width_of(const struct slab *slab)
{
    return slab->range.hi - slab->range.lo + slab->is_int;
}

static double log_mass_of(const struct slab *slab)
{
    if (slab->outer == -INFINITY)
        return -INFINITY;
    if (!is_thin(slab))
        return slab->outer + gm_log1m_exp(slab->inner - slab->outer);
    const double ends =
        gm_log_add_exp(log_density_at(slab, slab->range.lo), log_density_at(slab, slab->range.hi));
    return ends + log(width_of(slab)) - M_LN2;
}

double gm_family_log_mass(const struct gm_dist *dist, const double *params, struct gm_range range)
{
    const struct slab slab = slab_of(dist, params, range);
    return log_mass_of(&slab);
}

static double draw_thin(const struct slab *slab, struct gm_stream *stream)
{
    const double top =
        fmax(log_density_at(slab, slab->range.lo), log_density_at(slab, slab->range.hi));
    for (;;) {
        const double offset = gm_stream_uniform(stream) * width_of(slab);
        const double x = slab->range.lo + (slab->is_int ? floor(offset) : offset);
        if (!(top - log_density_at(slab, x) > gm_draw_unit_exponential(stream)))
            return x;
    }
}

static double tail_at(const struct slab *slab, double x)
{
    const struct gm_tails tails = tails_at(slab, x);
    return slab->is_upper ? tails.upper : tails.lower;
}

/* Rises with x, and passes 0 where the tail is `target`. */
static double miss_of(const struct slab *slab, double tail, double target)
{
    return slab->is_upper ? target - tail : tail - target;
}

/* Strides out from the end that holds the mass, then bisects. */
static double invert_int(const struct slab *slab, double target)
{
    double below = slab->range.lo - 1, above = fmin(slab->range.hi, GM_MAX_INT), stride = 1;
    while (above - below > 1) {
        const double step = fmin(stride, floor((above - below) / 2));
        const double x = slab->is_upper ? below + step : above - step;
        *(miss_of(slab, tail_at(slab, x), target) < 0 ? &below : &above) = x;
        stride *= 2;
    }
    return above == GM_MAX_INT && above < slab->range.hi ? INFINITY : above;
}

/* The double with as many others between it and `lo` as between it and `hi`. */
static double middle_double(double lo, double hi)
{
    if (lo < 0 && hi > 0)
        return 0;
    const uint64_t sum =
        (union gm_bits){.value = fabs(lo)}.bits + (union gm_bits){.value = fabs(hi)}.bits;
    return copysign((union gm_bits){.bits = sum / 2}.value, lo + hi);
}

/* Newton's method, with a bisection wherever it does not halve the miss. */
static double invert_real(const struct slab *slab, double target)
{
    double below = fmax(slab->range.lo, -DBL_MAX), above = fmin(slab->range.hi, DBL_MAX);
    /* A tail that ends at 0 is near a power of x, so the steps are taken in log x. */
    const bool is_power = !slab->is_upper && below >= 0;
    double x = slab->is_upper ? below : above, last_miss = INFINITY;
    const double tolerance =
        1e-10 * fmin(slab->outer - slab->inner, 1) + 2 * DBL_EPSILON * fabs(target);
    for (;;) {
        const double tail = tail_at(slab, x), miss = miss_of(slab, tail, target);
        *(miss < 0 ? &below : &above) = x;
        const double step = -miss * exp(tail - log_density_at(slab, x));
        double next = is_power ? x * exp(step / x) : x + step;
        const bool is_inside = below < next && next < above;
        if (isnan(miss))
            return NAN;
        if (fabs(miss) <= tolerance)
            return is_inside ? next : x;
        if (!is_inside || fabs(miss) > last_miss / 2)
            next = middle_double(below, above);
        if (next == below || next == above)
            return above;
        x = next;
        last_miss = fabs(miss);
    }
}

double gm_family_draw_within(const struct gm_dist *dist, struct gm_stream *stream,
                             const double *params, struct gm_range range)
{
    const struct gm_family *family = dist->family;
    if (family->draw_within)
        return family->draw_within(stream, params, range);
    /* A plain draw that falls in the range is a right one, and costs far less than an inversion. */
    for (int tries = family->tails ? 6 : 100000; tries > 0; tries--) {
        const double x = family->draw(stream, params);
        if (gm_range_has(range, x))
            return x;
    }
    if (!family->tails)
        return NAN;
    const struct slab slab = slab_of(dist, params, range);
    const double least = dist->is_int || family->has_far_tails ? -INFINITY : log(DBL_MIN);
    if (!(log_mass_of(&slab) > least))
        return NAN;
    if (is_thin(&slab))
        return draw_thin(&slab, stream);
    const double target =
        slab.outer + log1p(gm_stream_uniform(stream) * expm1(slab.inner - slab.outer));
    return dist->is_int ? invert_int(&slab, target) : invert_real(&slab, target);
}
