/* laplace(location, scale). */
#include "family/special.h"

#include <math.h>

static double draw(struct gm_stream *stream, const double *params)
{
    const double u = gm_stream_uniform(stream);
    return params[0] + params[1] * log(u / gm_stream_uniform(stream));
}

static double log_outer_tail(const double *params, double x)
{
    return (double)(-fabsl((long double)x - params[0]) / params[1]) - M_LN2;
}

static double log_density(const double *params, double x)
{
    return log_outer_tail(params, x) - log(params[1]);
}

static struct gm_tails tails(const double *params, double x)
{
    const double outer = log_outer_tail(params, x);
    return x < params[0] ? gm_tails_from_lower(outer) : gm_tails_from_upper(outer);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    return (struct gm_far){(double)(-fabsl(leap.by) / params[1]), log(params[1])};
}

const struct gm_family gm_laplace_family = {
    .support = gm_whole_line, .draw = draw, .log_density = log_density, .tails = tails, .far = far};
