/* pareto(shape, min). */
#include "family/links.h"
#include "family/mass_form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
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
    return total < GM_TINY_HAZARD ? gm_tails_from_lower((double)logl(total))
                                  : gm_tails_from_upper((double)-total);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    return (struct gm_far){(double)(-(params[0] + 1.0L) * gm_leap_log(leap)),
                           (double)logl(leap.to / params[0])};
}

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *shape = gm_checked_param(use, 0);
    const struct gm_expr *factor =
        gm_unary(ir, GM_EXP, gm_div(ir, gm_exponential_noise(use), shape));
    return gm_draw_or_call(use, gm_is_safe_shape(ir, shape),
                           gm_clamp(ir, gm_mul(ir, gm_checked_param(use, 1), factor), 0, DBL_MAX));
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_positive shape = gm_positive_param(use, 0);
    const struct gm_expr *min = gm_checked_param(use, 1), *log_x = gm_log_of(ir, x);
    const struct gm_expr *hazard = gm_mul(ir, shape.value, gm_sub(ir, log_x, gm_log_of(ir, min)));
    /* The shape is tested too, so that an invalid one fails outside the support as well. */
    const struct gm_expr *is_inside =
        gm_both(ir, gm_is_between(ir, 0, shape.value, DBL_MAX), gm_binary(ir, GM_LE, min, x));
    return (struct gm_density){
        .log_density = gm_only_if(ir, is_inside, gm_sub(ir, gm_sub(ir, shape.log, log_x), hazard))};
}

static struct gm_density tail_form(const struct gm_use *use, const struct gm_expr *x, bool is_upper)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *min = gm_checked_param(use, 1);
    const struct gm_expr *growth = gm_div(ir, gm_clamp(ir, gm_sub(ir, x, min), 0, INFINITY), min);
    const struct gm_expr *reach = gm_unary(ir, GM_LOG1P, growth);
    const struct gm_positive shape = gm_positive_param(use, 0);
    struct gm_density tail = gm_tail_by_hazard(
        ir, gm_mul(ir, shape.value, reach), gm_add(ir, shape.log, gm_log_of(ir, reach)), is_upper);
    tail.holds = gm_binary(ir, GM_LE, growth, gm_real(ir, DBL_MAX));
    return tail;
}

static const struct gm_expr *mass_form(const struct gm_use *use)
{
    return gm_mass_by_tails(use, tail_form);
}

const struct gm_family gm_pareto_family = {
    .name = "pareto",
    .spellings = {{{"shape", .domain = GM_POSITIVE}, {"min", GM_POSITIVE, .must_be_named = true}}},
    .hints = {{" dpar ", "write pareto(shape, min = c)"}},
    .support = support,
    .draw = draw,
    .draw_form = draw_form,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .density_form = density_form,
    .mass_form = mass_form,
};
