/* gen_gamma(shape, rate, power): (rate x)^power is a gamma of that shape and of rate 1. */
#include "family/links.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

enum { SHAPE, RATE, POWER };

static double draw(struct gm_stream *stream, const double *params)
{
    const double growth = gm_draw_log_gamma(stream, params[SHAPE]) / params[POWER];
    return (double)(expl(growth) / params[RATE]);
}

/* The log of the gamma's value. */
static long double log_unit(const double *params, long double x)
{
    return params[POWER] * logl(params[RATE] * x);
}

/* Below this log the gamma's value would underflow, and its tail is a power. */
static const double least_log = -700;

static double unit_of(long double log_value)
{
    return (double)expl(fmaxl(log_value, least_log));
}

static double beyond(const double *params, long double log_value)
{
    return (double)(params[SHAPE] * fminl(log_value - least_log, 0));
}

static double log_density(const double *params, double x)
{
    const double exponent = params[SHAPE] * params[POWER];
    if (x == 0 && exponent == 1)
        return log(params[POWER]) + log(params[RATE]) - gm_lgamma(params[SHAPE]);
    if (x == 0)
        return copysign(INFINITY, 1 - exponent);
    const long double w = log_unit(params, x);
    return gm_log_gamma_term(params[SHAPE], unit_of(w), 1) + beyond(params, w) +
           log(params[POWER]) - log(x);
}

static struct gm_tails tails(const double *params, double x)
{
    const long double w = log_unit(params, x);
    const struct gm_tails near = gm_gamma_tails(params[SHAPE], unit_of(w), 1);
    return w < least_log ? gm_tails_from_lower(near.lower + beyond(params, w)) : near;
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    const long double start = log_unit(params, leap.from), growth = gm_leap_log(leap);
    const long double rise = params[POWER] * growth, end = start + rise;
    const long double factor =
        end > 1000 ? fmaxl(-end, -DBL_MAX) : gm_gamma_tail_factor(params[SHAPE], expl(end));
    return (struct gm_far){(double)(params[SHAPE] * rise - expl(start) * expm1l(rise) - growth),
                           (double)(logl(leap.to / params[POWER]) + factor)};
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *shape = gm_checked_param(use, SHAPE), *log_x = gm_log_of(ir, x);
    const struct gm_positive power = gm_positive_param(use, POWER);
    const struct gm_expr *w =
        gm_mul(ir, power.value, gm_add(ir, log_x, gm_positive_param(use, RATE).log));
    const struct gm_expr *terms = gm_sub(ir, gm_mul(ir, shape, w), gm_unary(ir, GM_EXP, w));
    const struct gm_expr *constant = gm_sub(ir, power.log, gm_lgamma_of(ir, shape));
    return (struct gm_density){gm_add(ir, gm_sub(ir, constant, log_x), terms),
                               gm_both(ir, gm_is_positive(ir, x), gm_is_modest(ir, shape))};
}

const struct gm_family gm_gen_gamma_family = {
    .name = "gen_gamma",
    .spellings = {{{"shape", .domain = GM_POSITIVE},
                   {"rate", .domain = GM_POSITIVE},
                   {"power", .domain = GM_POSITIVE}}},
    .hints = {{" dgen.gamma dggamma ", "write gen_gamma(shape, rate, power)"}},
    .is_positive = true,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .density_form = density_form,
};
