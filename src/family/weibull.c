/* weibull(shape, scale). */
#include "family/links.h"
#include "family/mass_form.h"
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

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *shape = gm_checked_param(use, 0);
    const struct gm_expr *factor =
        gm_unary(ir, GM_EXP, gm_div(ir, gm_log_of(ir, gm_exponential_noise(use)), shape));
    return gm_draw_or_call(
        use, gm_is_safe_shape(ir, shape),
        gm_clamp(ir, gm_mul(ir, gm_checked_param(use, 1), factor), DBL_MIN, DBL_MAX));
}

static const struct gm_expr *log_hazard_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    return gm_mul(ir, gm_positive_param(use, 0).value,
                  gm_sub(ir, gm_log_of(ir, x), gm_positive_param(use, 1).log));
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *power = log_hazard_form(use, x);
    const struct gm_expr *constant = gm_sub(ir, gm_positive_param(use, 0).log, gm_log_of(ir, x));
    return (struct gm_density){gm_add(ir, constant, gm_sub(ir, power, gm_unary(ir, GM_EXP, power))),
                               gm_is_positive(ir, x)};
}

static struct gm_density tail_form(const struct gm_use *use, const struct gm_expr *x, bool is_upper)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *power = log_hazard_form(use, gm_clamp(ir, x, 0, INFINITY));
    return gm_tail_by_hazard(ir, gm_unary(ir, GM_EXP, power), power, is_upper);
}

static const struct gm_expr *mass_form(const struct gm_use *use)
{
    return gm_mass_by_tails(use, tail_form);
}

const struct gm_family gm_weibull_family = {
    .name = "weibull",
    .spellings = {{{"shape", .domain = GM_POSITIVE},
                   {"scale", GM_POSITIVE, .must_be_named = true}}},
    .hints = {{" dweib ", "for dweib(v, lambda) write weibull(v, scale = lambda^(-1 / v))"},
              {" dweibull rweibull ", "write weibull(shape, scale = s)"}},
    .is_positive = true,
    .draw = draw,
    .draw_form = draw_form,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .density_form = density_form,
    .mass_form = mass_form,
};
