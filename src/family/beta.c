/* beta(a, b): a gamma over its sum with another, taken as logs in case both underflow. */
#include "family/form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <math.h>

static struct gm_range support(const double *params)
{
    (void)params;
    return (struct gm_range){0, 1};
}

static double draw(struct gm_stream *stream, const double *params)
{
    const double log_a = gm_draw_log_gamma(stream, params[0]);
    const double log_odds = log_a - gm_draw_log_gamma(stream, params[1]);
    const double odds = exp(-fabs(log_odds)), smaller = odds / (1 + odds);
    return log_odds < 0 ? smaller : 1 - smaller;
}

static double log_density(const double *params, double x)
{
    if (x == 0 || x == 1) {
        const double near = params[x == 1], far = params[x == 0];
        return near == 1 ? log(far) : copysign(INFINITY, 1 - near);
    }
    return gm_log_beta_term(params[0], params[1], x, 1 - x) - log(x) - log1p(-x);
}

static struct gm_tails tails(const double *params, double x)
{
    return gm_beta_tails(params[0], params[1], x, 1 - x);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    const long double a = params[0] - 1.0L, b = params[1] - 1.0L, rest = 1 - leap.from;
    const struct gm_leap back = {rest, fmaxl(rest - leap.by, 0), -leap.by};
    /* The terms in `t` are equal and opposite, and take out what would cancel. */
    const long double t = fmaxl(fminl(a / leap.from, b / rest), 0);
    return (struct gm_far){
        (double)(gm_leap_gamma(leap, a, t * leap.from) + gm_leap_gamma(back, b, t * rest)),
        (double)logl(leap.to * back.to) +
            gm_beta_tail_factor(params[0], params[1], leap.to, back.to)};
}

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *a = gm_checked_param(use, 0), *b = gm_checked_param(use, 1), *share;
    if (a->lo >= GM_SAFE_SHAPE && b->lo >= GM_SAFE_SHAPE) {
        const struct gm_expr *first = gm_gamma_noise(use, a);
        share = gm_div(ir, first, gm_add(ir, first, gm_gamma_noise(use, b)));
    } else {
        const struct gm_expr *first = gm_log_gamma_noise(use, a);
        share = gm_unary(ir, GM_INV_LOGIT, gm_sub(ir, first, gm_log_gamma_noise(use, b)));
    }
    return gm_clamp(ir, gm_off_zero(ir, a, share), -INFINITY, GM_BELOW_ONE);
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *a = gm_checked_param(use, 0), *b = gm_checked_param(use, 1);
    const struct gm_expr *total = gm_add(ir, a, b);
    const struct gm_expr *constant = gm_beta_constant(ir, a, b, total);
    const struct gm_expr *terms = gm_add(ir, gm_mul(ir, gm_plus(ir, a, -1), gm_log_of(ir, x)),
                                         gm_mul(ir, gm_plus(ir, b, -1), gm_log1m_of(ir, x)));
    /* At an edge, only this form can be given the true log. */
    const struct gm_expr *serves =
        gm_or(ir, gm_is_modest(ir, total),
              gm_not(ir, gm_is_between(ir, GM_NEAR_ZERO, x, 1 - GM_NEAR_ONE)));
    return (struct gm_density){gm_add(ir, constant, terms),
                               gm_both(ir, serves, gm_is_fraction(ir, x))};
}

const struct gm_family gm_beta_family = {
    .name = "beta",
    .spellings = {{{"a", .domain = GM_POSITIVE}, {"b", .domain = GM_POSITIVE}}},
    .hints = {{" dbeta rbeta ", "write beta(a, b)"}},
    .support = support,
    .is_positive = true,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .draw_form = draw_form,
    .density_form = density_form,
    .powers = {[GM_AT_ZERO] = {.factor = 1, .param = 0, .other = 1},
               [GM_AT_ONE] = {.factor = 1, .param = 1, .other = 0}},
};
