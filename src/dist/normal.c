/* normal(mean, sd) and lognormal(meanlog, sd). */
#include "dist/special.h"
#include "dist/ziggurat.h"

#include <math.h>

/* Whether to accept, with probability exp(-cost). Most draws are settled without the exp. */
static bool accepts(struct gm_stream *stream, double cost)
{
    const double u = gm_stream_uniform(stream);
    return u <= 1 - cost || u <= exp(-cost);
}

/* How far above `lo` >= 0 a standard normal lies, given that it is no more than `width` above.
 * The proposals are Robert's (1995), and the half normal. */
static double draw_excess(struct gm_stream *stream, double lo, double width)
{
    if (width * (lo + 1) < 1.5) {
        for (;;) {
            const double excess = width * gm_stream_uniform(stream);
            if (accepts(stream, excess * (lo + excess / 2)))
                return excess;
        }
    }
    if (lo < 0.7) {
        for (const double *edges = gm_ziggurat_edges();;) {
            const double excess = fabs(gm_ziggurat_normal(stream, edges)) - lo;
            if (excess >= 0 && excess <= width)
                return excess;
        }
    }
    /* The best rate is lo + mean. For a huge `lo` its square would overflow. */
    const double mean = lo < 1e9 ? 2 / (lo + sqrt(lo * lo + 4)) : 1 / lo;
    for (;;) {
        const double excess = -log(gm_stream_uniform(stream)) * mean;
        if (excess <= width && accepts(stream, (excess - mean) * (excess - mean) / 2))
            return excess;
    }
}

/* A standard normal between lo < 0 and hi > 0. */
static double draw_central(struct gm_stream *stream, double lo, double hi)
{
    if (hi - lo < 2) {
        for (;;) {
            const double z = lo + (hi - lo) * gm_stream_uniform(stream);
            if (accepts(stream, z * z / 2))
                return z;
        }
    }
    for (const double *edges = gm_ziggurat_edges();;) {
        const double z = gm_ziggurat_normal(stream, edges);
        if (lo <= z && z <= hi)
            return z;
    }
}

double gm_draw_unit_normal_within(struct gm_stream *stream, double lo, double hi)
{
    const double width = hi - lo;
    if (!(width >= 0))
        return NAN;
    if (lo < 0 && hi > 0)
        return draw_central(stream, lo, hi);
    /* Selected, not branched on: in a probit model the side is as good as random. */
    const double near = lo > -hi ? lo : -hi;
    const double z = copysign(near + draw_excess(stream, near, width), lo + hi);
    return gm_range_clamp((struct gm_range){lo, hi}, z);
}

/* A draw in a tail is measured from the bound, since the mean may be too far off to resolve it. */
static double normal_draw_within(struct gm_stream *stream, const double *params,
                                 struct gm_range range)
{
    const double mean = params[0], sd = params[1], width = (range.hi - range.lo) / sd;
    if (range.lo >= mean)
        return range.lo + sd * draw_excess(stream, fmin((range.lo - mean) / sd, 1e308), width);
    if (range.hi <= mean)
        return range.hi - sd * draw_excess(stream, fmin((mean - range.hi) / sd, 1e308), width);
    return mean + sd * draw_central(stream, (range.lo - mean) / sd, (range.hi - mean) / sd);
}

static double normal_draw(struct gm_stream *stream, const double *params)
{
    return params[0] + params[1] * gm_stream_normal(stream);
}

static double normal_log_density(const double *params, double x)
{
    const double z = (x - params[0]) / params[1];
    return -z * z / 2 - log(params[1]) - GM_LOG_SQRT_2PI;
}

static struct gm_tails normal_tails(const double *params, double x)
{
    return gm_normal_tails((x - params[0]) / params[1]);
}

const struct gm_family gm_normal_family = {.support = gm_whole_line,
                                           .draw = normal_draw,
                                           .log_density = normal_log_density,
                                           .tails = normal_tails,
                                           .draw_within = normal_draw_within};

static double lognormal_draw(struct gm_stream *stream, const double *params)
{
    return exp(normal_draw(stream, params));
}

static double lognormal_log_density(const double *params, double x)
{
    return x == 0 ? -INFINITY : normal_log_density(params, log(x)) - log(x);
}

static struct gm_tails lognormal_tails(const double *params, double x)
{
    return normal_tails(params, log(x));
}

const struct gm_family gm_lognormal_family = {.support = gm_half_line,
                                              .is_open = true,
                                              .draw = lognormal_draw,
                                              .log_density = lognormal_log_density,
                                              .tails = lognormal_tails};
