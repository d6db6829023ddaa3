/* weibull(shape, scale). */
#include "dist/special.h"

#include <math.h>

static double draw(struct gm_stream *stream, const double *params)
{
    return exp(log(params[1]) + log(gm_draw_unit_exponential(stream)) / params[0]);
}

static double log_hazard(const double *params, double x)
{
    return params[0] * (log(x) - log(params[1]));
}

static double log_density(const double *params, double x)
{
    const double shape = params[0];
    if (x == 0)
        return shape == 1 ? -log(params[1]) : copysign(INFINITY, 1 - shape);
    const double power = log_hazard(params, x);
    return log(shape) - log(x) + power - exp(power);
}

static struct gm_tails tails(const double *params, double x)
{
    return gm_tails_from_upper(-exp(log_hazard(params, x)));
}

const struct gm_family gm_weibull_family = {.support = gm_half_line,
                                            .is_open = true,
                                            .draw = draw,
                                            .log_density = log_density,
                                            .tails = tails};
