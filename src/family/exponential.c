/* exponential(rate), and geometric(p), which is the floor of one. Neither has a memory, so a
 * truncated draw is the lower end plus a draw from the start of the support. */
#include "family/special.h"

#include <math.h>

double gm_draw_unit_exponential(struct gm_stream *stream)
{
    return -log(gm_stream_uniform(stream));
}

static double draw_below(struct gm_stream *stream, double rate, double limit)
{
    const double u = gm_stream_uniform(stream);
    /* So short a range is flat, and its product with the rate might underflow. */
    return rate * limit < 1e-20 ? u * limit : -log1p(u * expm1(-rate * limit)) / rate;
}

static double exponential_draw(struct gm_stream *stream, const double *params)
{
    return gm_draw_unit_exponential(stream) / params[0];
}

static double exponential_draw_within(struct gm_stream *stream, const double *params,
                                      struct gm_range range)
{
    return range.lo + draw_below(stream, params[0], range.hi - range.lo);
}

static double exponential_log_density(const double *params, double x)
{
    return log(params[0]) - params[0] * x;
}

static struct gm_tails exponential_tails(const double *params, double x)
{
    const double hazard = params[0] * x;
    return hazard < 1e-20 ? gm_tails_from_lower(log(params[0]) + log(x))
                          : gm_tails_from_upper(-hazard);
}

static struct gm_far exponential_far(const double *params, struct gm_leap leap)
{
    return gm_gamma_family.far((double[]){1, params[0]}, leap);
}

const struct gm_family gm_exponential_family = {.support = gm_half_line,
                                                .is_open = true,
                                                .draw = exponential_draw,
                                                .log_density = exponential_log_density,
                                                .tails = exponential_tails,
                                                .far = exponential_far,
                                                .draw_within = exponential_draw_within};

static struct gm_range geometric_support(const double *params)
{
    return (struct gm_range){0, params[0] == 1 ? 0 : INFINITY};
}

static double geometric_rate(const double *params)
{
    return -log1p(-params[0]);
}

static double geometric_draw(struct gm_stream *stream, const double *params)
{
    return floor(gm_draw_unit_exponential(stream) / geometric_rate(params));
}

static double geometric_draw_within(struct gm_stream *stream, const double *params,
                                    struct gm_range range)
{
    return range.lo + floor(draw_below(stream, geometric_rate(params), range.hi - range.lo + 1));
}

static double geometric_log_density(const double *params, double x)
{
    return log(params[0]) - x * geometric_rate(params);
}

static struct gm_tails geometric_tails(const double *params, double x)
{
    return gm_tails_from_upper(-(x + 1) * geometric_rate(params));
}

const struct gm_family gm_geometric_family = {.support = geometric_support,
                                              .draw = geometric_draw,
                                              .log_density = geometric_log_density,
                                              .tails = geometric_tails,
                                              .draw_within = geometric_draw_within};
