/* pareto(shape, min). */
#include "family/samplers.h"
#include "family/special.h"

#include <math.h>

static struct gm_range support(const double *params)
{
    return (struct gm_range){params[1], INFINITY};
}

static double draw(struct gm_stream *stream, const double *params)
{
    const double growth = gm_draw_unit_exponential(stream) / params[0];
    if (growth < 1e-3)
        return params[1] + params[1] * expm1(growth);
    /* In two halves, since the whole factor may overflow where the draw does not. */
    const double half = exp(growth / 2);
    return params[1] * half * half;
}

static long double hazard(const double *params, double x)
{
    return (long double)params[0] * gm_log_quotient(x, params[1]);
}

static double log_density(const double *params, double x)
{
    return log(params[0]) - log(x) - (double)hazard(params, x);
}

static struct gm_tails tails(const double *params, double x)
{
    const long double total = hazard(params, x);
    return total < 1e-20 ? gm_tails_from_lower((double)logl(total))
                         : gm_tails_from_upper((double)-total);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    return (struct gm_far){(double)(-(params[0] + 1.0L) * gm_leap_log(leap)),
                           (double)logl(leap.to / params[0])};
}

const struct gm_family gm_pareto_family = {
    .name = "pareto",
    .spellings = {{{"shape", .domain = GM_POSITIVE}, {"min", GM_POSITIVE, .must_be_named = true}}},
    .hints = {{" dpar ", "write pareto(shape, min = c)"}},
    .support = support,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
};
