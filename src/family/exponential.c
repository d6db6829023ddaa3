/* exponential(rate). It has no memory, so a truncated draw is the lower end plus a draw from 0. */
#include "family/links.h"
#include "family/mass_form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <math.h>

static double draw(struct gm_stream *stream, const double *params)
{
    return gm_draw_unit_exponential(stream) / params[0];
}

static double draw_within(struct gm_stream *stream, const double *params, struct gm_range range)
{
    const double rate = params[0], width = range.hi - range.lo, u = gm_stream_uniform(stream);
    /* So short a range is flat, and its product with the rate might underflow. */
    return range.lo +
           (rate * width < GM_TINY_HAZARD ? u * width : -log1p(u * expm1(-rate * width)) / rate);
}

static double log_density(const double *params, double x)
{
    return log(params[0]) - params[0] * x;
}

static struct gm_tails tails(const double *params, double x)
{
    const double hazard = params[0] * x;
    return hazard < GM_TINY_HAZARD ? gm_tails_from_lower(log(params[0]) + log(x))
                                   : gm_tails_from_upper(-hazard);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    return gm_gamma_family.far((double[]){1, params[0]}, leap);
}

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    return gm_binary(use->ir, gm_rate_op(use, 0), gm_exponential_noise(use),
                     gm_checked_param(use, 0));
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_positive rate = gm_positive_param(use, 0);
    const struct gm_expr *terms =
        gm_only_if(ir, gm_is_between(ir, 0, x, INFINITY), gm_mul(ir, gm_negate(ir, rate.value), x));
    return (struct gm_density){.log_density = gm_add(ir, rate.log, terms)};
}

static struct gm_density tail_form(const struct gm_use *use, const struct gm_expr *x, bool is_upper)
{
    struct gm_ir *ir = use->ir;
    const struct gm_positive rate = gm_positive_param(use, 0);
    x = gm_clamp(ir, x, 0, INFINITY);
    const struct gm_expr *log_hazard = gm_add(ir, rate.log, gm_log_of(ir, x));
    return gm_tail_by_hazard(ir, gm_mul(ir, gm_converted_param(use, 0), x), log_hazard, is_upper);
}

static const struct gm_expr *mass_form(const struct gm_use *use)
{
    return gm_mass_by_tails(use, tail_form);
}

const struct gm_family gm_exponential_family = {
    .name = "exponential",
    .spellings = {{{"rate", GM_POSITIVE, .must_be_named = true}},
                  {{"mean", GM_POSITIVE, GM_AS_RECIPROCAL, .must_be_named = true}}},
    .hints = {{" dexp rexp ", "write exponential(rate = r)"}},
    .is_positive = true,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .draw_within = draw_within,
    .draw_form = draw_form,
    .density_form = density_form,
    .mass_form = mass_form,
};
