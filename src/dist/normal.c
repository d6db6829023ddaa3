/* normal(mean, sd) and lognormal(meanlog, sd). */
#include "dist/special.h"
#include "dist/ziggurat.h"

#include <math.h>

/* A draw in a tail is measured from the bound, since the mean may be too far off to resolve it. */
static double normal_draw_within(struct gm_stream *stream, const double *params,
                                 struct gm_range range)
{
    const double mean = params[0], sd = params[1], width = (range.hi - range.lo) / sd;
    if (range.lo >= mean)
        return range.lo +
               sd * gm_draw_normal_excess(stream, fmin((range.lo - mean) / sd, 1e308), width);
    if (range.hi <= mean)
        return range.hi -
               sd * gm_draw_normal_excess(stream, fmin((mean - range.hi) / sd, 1e308), width);
    return mean +
           sd * gm_draw_unit_normal_within(stream, (range.lo - mean) / sd, (range.hi - mean) / sd);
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
