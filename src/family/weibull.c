/* weibull(shape, scale). */
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

static double draw(struct gm_stream *stream, const double *params)
{
    const double growth = log(gm_draw_unit_exponential(stream)) / params[0];
    return fabs(growth) < 1e-3 ? params[1] + params[1] * expm1(growth)
                               : exp(log(params[1]) + growth);
}

static double log_hazard(const double *params, double x)
{
    return params[0] * gm_log_quotient(x, params[1]);
}

static double log_density(const double *params, double x)
{
    const double shape = params[0];
    if (x == 0)
        return shape == 1 ? -log(params[1]) : copysign(INFINITY, 1 - shape);
    const double power = log_hazard(params, x);
    return power == INFINITY ? -INFINITY : log(shape) - log(x) + power - exp(power);
}

static struct gm_tails tails(const double *params, double x)
{
    const double power = log_hazard(params, x);
    return power < -50 ? gm_tails_from_lower(power) : gm_tails_from_upper(-exp(power));
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    const double shape = params[0], start = log_hazard(params, (double)leap.from);
    const long double growth = gm_leap_log(leap), rise = shape * growth;
    /* In the lower tail the hazard is nothing, and the tail is a power. */
    const long double log_mills = logl(leap.to / shape) - (start > 0 ? start + rise : 0);
    return (struct gm_far){(double)(rise - growth - expl(start) * expm1l(rise)),
                           (double)fmaxl(log_mills, -DBL_MAX)};
}

const struct gm_family gm_weibull_family = {
    .name = "weibull",
    .spellings = {{{"shape", .domain = GM_POSITIVE},
                   {"scale", GM_POSITIVE, .must_be_named = true}}},
    .hints = {{" dweib ", "for dweib(v, lambda) write weibull(v, scale = lambda^(-1 / v))"},
              {" dweibull rweibull ", "write weibull(shape, scale = s)"}},
    .is_positive = true,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
};
