/* normal(mean, sd) and lognormal(meanlog, sd). */
#include "family/special.h"
#include "family/ziggurat.h"

#include <math.h>

/* A draw in a tail is measured from the bound, since the mean may be too far off to resolve it. */
static double normal_draw_within(struct gm_stream *stream, const double *params,
                                 struct gm_range range)
{
    const double mean = params[0], sd = params[1], width = (range.hi - range.lo) / sd;
    const double distance = fmax(range.lo - mean, mean - range.hi) / sd;
    if (width < 1e-290 || distance > 1e290)
        return NAN;
    if (range.lo >= mean)
        return range.lo + sd * gm_draw_normal_excess(stream, distance, width);
    if (range.hi <= mean)
        return range.hi - sd * gm_draw_normal_excess(stream, distance, width);
    return mean +
           sd * gm_draw_unit_normal_within(stream, (range.lo - mean) / sd, (range.hi - mean) / sd);
}

static double normal_draw(struct gm_stream *stream, const double *params)
{
    return params[0] + params[1] * gm_stream_normal(stream);
}

static long double score(const double *params, long double x)
{
    return (x - params[0]) / params[1];
}

static double log_density_of_score(const double *params, long double z)
{
    return (double)(-z * z / 2) - log(params[1]) - GM_LOG_SQRT_2PI;
}

static double normal_log_density(const double *params, double x)
{
    return log_density_of_score(params, score(params, x));
}

static struct gm_tails normal_tails(const double *params, double x)
{
    return gm_normal_tails((double)score(params, x));
}

static struct gm_far normal_far(const double *params, struct gm_leap leap)
{
    const long double z = score(params, leap.from), by = leap.by / params[1];
    return (struct gm_far){(double)(-by * (z + by / 2)),
                           log(params[1]) + gm_log_mills_ratio(fabsl(z + by))};
}

const struct gm_family gm_normal_family = {.support = gm_whole_line,
                                           .draw = normal_draw,
                                           .log_density = normal_log_density,
                                           .tails = normal_tails,
                                           .far = normal_far,
                                           .draw_within = normal_draw_within};

static double lognormal_draw(struct gm_stream *stream, const double *params)
{
    return exp(normal_draw(stream, params));
}

static double lognormal_log_density(const double *params, double x)
{
    return x == 0 ? -INFINITY : log_density_of_score(params, score(params, logl(x))) - log(x);
}

static struct gm_tails lognormal_tails(const double *params, double x)
{
    return gm_normal_tails((double)score(params, logl(x)));
}

static struct gm_far lognormal_far(const double *params, struct gm_leap leap)
{
    const long double start = logl(leap.from), growth = gm_leap_log(leap);
    const struct gm_far far = normal_far(params, (struct gm_leap){start, start + growth, growth});
    return (struct gm_far){(double)(far.log_ratio - growth),
                           (double)(far.log_mills + start + growth)};
}

const struct gm_family gm_lognormal_family = {.support = gm_half_line,
                                              .is_open = true,
                                              .draw = lognormal_draw,
                                              .log_density = lognormal_log_density,
                                              .tails = lognormal_tails,
                                              .far = lognormal_far};
