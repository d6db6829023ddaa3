/* Truncated normals. A probit model draws one for each observation, with a bound that is as good as
 * random, so the usual case has one path, which nearly always accepts. */
#include "family/family.h"
#include "family/samplers.h"

#include <math.h>
#include <pthread.h>

/* Whether to accept, with probability exp(-cost). Most draws are settled without the exp. */
static bool accepts(struct gm_stream *stream, double cost)
{
    const double u = gm_stream_uniform(stream);
    return u <= 1 - cost || u <= exp(-cost);
}

/* The proposals are Robert's (1995). */
double gm_draw_normal_excess(struct gm_stream *stream, double lo, double width)
{
    if (width * (lo + 1) < 1.5) {
        const double peak = lo < 0 ? lo * lo / 2 : 0;
        for (;;) {
            const double excess = width * gm_stream_uniform(stream);
            if (accepts(stream, peak + excess * (lo + excess / 2)))
                return excess;
        }
    }
    /* The best rate is lo + mean. For a huge `lo` its square would overflow. */
    const double mean = lo < 1e9 ? 2 / (lo + sqrt(lo * lo + 4)) : 1 / lo;
    for (;;) {
        const double excess = gm_draw_unit_exponential(stream) * mean;
        if (excess <= width && accepts(stream, (excess - mean) * (excess - mean) / 2))
            return excess;
    }
}

/* As in Chopin (2011), upright bars of one area cover exp(-z^2 / 2), so a draw picks evenly among
 * those that meet its range. The first and the last bar are exponentials over the two tails. */
enum { BARS = 1024, REACH = 4, BINS_PER_UNIT = 256, BINS = 2 * REACH * BINS_PER_UNIT };

/* About the least for which the last bar covers its tail. */
static const double bar_area = 0.00246;

static double edge[BARS + 1];        /* bar s lies between edge[s] and edge[s + 1] */
static double squeeze[BARS];         /* the share of its height that is all under the curve */
static uint16_t first_bar[BINS + 1]; /* the bar at the left end of each bin of a grid */

static double curve(double z)
{
    return exp(-z * z / 2);
}

static void build_bars(void)
{
    double height = 1;
    for (int s = BARS / 2; s < BARS - 1; s++) {
        edge[s + 1] = edge[s] + bar_area / height;
        edge[BARS - 1 - s] = -edge[s + 1];
        const double next = curve(edge[s + 1]);
        squeeze[s] = squeeze[BARS - 1 - s] = next / height;
        height = next;
    }
    edge[BARS] = REACH;
    edge[0] = -edge[BARS];
    /* Each bin is taken a little wide, against rounding in the look-up. */
    for (int bin = 1, s = 0; bin <= BINS; bin++) {
        while (edge[s + 1] < (bin - 1e-9) / BINS_PER_UNIT - REACH)
            s++;
        first_bar[bin] = (uint16_t)s;
    }
}

/* The bar of `z`, or one a little before it. */
static int bar_from(double z)
{
    /* Against constants, GCC would make these two branches, which no predictor can learn. */
    const double above = z > edge[0] ? z : edge[0];
    const double inside = above < edge[BARS] ? above : edge[BARS];
    return first_bar[(int)((inside + REACH) * BINS_PER_UNIT)];
}

/* Finishes a proposal `z` that was not under the squeeze. NaN if it is rejected. */
static double mend(struct gm_stream *stream, int s, double height, double z)
{
    if (s > 0 && s < BARS - 1)
        return height * bar_area <= curve(z) * (edge[s + 1] - edge[s]) ? z : NAN;
    const double start = edge[BARS - 1], excess = gm_draw_unit_exponential(stream) / start;
    return height * bar_area <= curve(start) / start * curve(excess) ? copysign(start + excess, z)
                                                                     : NAN;
}

/* Where the bars do not serve: in a far tail, or in a very narrow range. */
static double draw_from_bound(struct gm_stream *stream, double lo, double hi)
{
    const double near = fmax(lo, -hi), z = near + gm_draw_normal_excess(stream, near, hi - lo);
    return gm_range_clamp((struct gm_range){lo, hi}, near == lo ? z : -z);
}

double gm_draw_unit_normal_within(struct gm_stream *stream, double lo, double hi)
{
    static pthread_once_t built = PTHREAD_ONCE_INIT;
    pthread_once(&built, build_bars);
    if (!(hi - lo >= 0))
        return NAN;
    const int first = bar_from(lo), count = BARS - bar_from(-hi) - first;
    if (count < 8)
        return draw_from_bound(stream, lo, hi);
    for (;;) {
        const double place = gm_stream_uniform(stream) * count;
        const int s = first + (int)place;
        const double height = place - (int)place;
        double z = edge[s] + (edge[s + 1] - edge[s]) * gm_stream_uniform(stream);
        if (height >= squeeze[s])
            z = mend(stream, s, height, z);
        if (lo <= z && z <= hi)
            return z;
    }
}
