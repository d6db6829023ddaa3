/* laplace(location, scale). */
#include "family/links.h"
#include "family/mass_form.h"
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

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *first = gm_uniform_noise(use);
    return gm_located(ir, use->law->params[0], gm_checked_param(use, 1),
                      gm_unary(ir, GM_LOG, gm_div(ir, first, gm_uniform_noise(use))));
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_positive scale = gm_positive_param(use, 1);
    const struct gm_expr *distance = gm_unary(ir, GM_ABS, gm_signed_gap(use, x, false));
    return (struct gm_density){.log_density = gm_sub(ir, gm_sub(ir, gm_real(ir, -M_LN2), scale.log),
                                                     gm_div(ir, distance, scale.value))};
}

static struct gm_density tail_form(const struct gm_use *use, const struct gm_expr *x, bool is_upper)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *t = gm_div(ir, gm_signed_gap(use, x, is_upper), gm_checked_param(use, 1));
    const struct gm_expr *outer = gm_sub(ir, gm_real(ir, -M_LN2), gm_unary(ir, GM_ABS, t));
    return (struct gm_density){.log_density =
                                   gm_select(ir, gm_binary(ir, GM_LT, t, gm_real(ir, 0)), outer,
                                             gm_log1m_of(ir, gm_unary(ir, GM_EXP, outer)))};
}

static const struct gm_expr *mass_form(const struct gm_use *use)
{
    return gm_mass_by_tails(use, tail_form);
}

const struct gm_family gm_laplace_family = {
    .name = "laplace",
    .spellings = {{{"location", .domain = GM_FINITE}, {"scale", .domain = GM_POSITIVE}}},
    .hints = {{" ddexp double_exponential ",
               "write laplace(location, scale), where scale is 1 / rate"}},
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .draw_form = draw_form,
    .density_form = density_form,
    .mass_form = mass_form,
};
