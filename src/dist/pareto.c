/* pareto(shape, min). */
#include "dist/special.h"

#include <math.h>

static struct gm_range support(const double *params)
{
    return (struct gm_range){params[1], INFINITY};
}

static double draw(struct gm_stream *stream, const double *params)
{
    /* In two halves, since the whole factor may overflow where the draw does not. */
    const double half = exp(gm_draw_unit_exponential(stream) / params[0] / 2);
    return params[1] * half * half;
}

static double log_upper_tail(const double *params, double x)
{
    const double excess = (x - params[1]) / params[1];
    return -params[0] * (isinf(excess) ? log(x) - log(params[1]) : log1p(excess));
}

static double log_density(const double *params, double x)
{
    return log(params[0]) - log(x) + log_upper_tail(params, x);
}

static struct gm_tails tails(const double *params, double x)
{
    return gm_tails_from_upper(log_upper_tail(params, x));
}

const struct gm_family gm_pareto_family = {
    .support = support, .draw = draw, .log_density = log_density, .tails = tails};
