/* f(df1, df2). The odds df1 x / df2 are those of a beta(df1 / 2, df2 / 2). */
#include "family/links.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

/* A larger shape changes nothing that a double can show. */
static void as_shapes(double *params)
{
    for (int i = 0; i < 2; i++)
        params[i] = fmin(gm_half(params[i]), 1e200);
}

static double draw(struct gm_stream *stream, const double *params)
{
    const double first = gm_draw_log_gamma(stream, params[0]) - log(params[0]);
    return exp(first - (gm_draw_log_gamma(stream, params[1]) - log(params[1])));
}

static long double odds_of(const double *params, long double x)
{
    return x * params[0] / params[1];
}

/* The beta's value and its complement. Where one would underflow the tail is a power, so they stop
 * short, and `beyond` is what the rest of the way adds to the logs. */
struct shares {
    double y, rest, beyond;
};

static struct shares shares_of(const double *params, double x)
{
    const long double odds = odds_of(params, x), kept = fminl(fmaxl(odds, 1e-290), 1e290);
    const long double power = odds < 1 ? params[0] : -params[1];
    return (struct shares){(double)(kept / (1 + kept)), (double)(1 / (1 + kept)),
                           odds == kept ? 0 : (double)(power * logl(odds / kept))};
}

static double log_density(const double *params, double x)
{
    if (x == 0)
        return params[0] == 1 ? 0 : copysign(INFINITY, 1 - params[0]);
    const struct shares at = shares_of(params, x);
    return gm_log_beta_term(params[0], params[1], at.y, at.rest) + at.beyond - log(x);
}

static struct gm_tails tails(const double *params, double x)
{
    const struct shares at = shares_of(params, x);
    const struct gm_tails near = gm_beta_tails(params[0], params[1], at.y, at.rest);
    if (at.beyond == 0)
        return near;
    return at.y < at.rest ? gm_tails_from_lower(near.lower + at.beyond)
                          : gm_tails_from_upper(near.upper + at.beyond);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    const long double from = odds_of(params, leap.from), to = odds_of(params, leap.to);
    const long double by = odds_of(params, leap.by);
    const struct gm_leap of_odds = {1 + from, 1 + to, by};
    const struct gm_leap of_inverse = {1 + 1 / from, 1 + 1 / to, -by / from / to};
    return (struct gm_far){(double)(-params[0] * gm_leap_log(of_inverse) -
                                    params[1] * gm_leap_log(of_odds) - gm_leap_log(leap)),
                           (double)logl(leap.to) + gm_beta_tail_factor(params[0], params[1],
                                                                       to / (1 + to),
                                                                       1 / (1 + to))};
}

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *means[2], *holds = gm_int(ir, 1);
    for (int i = 0; i < 2; i++) {
        const struct gm_expr *half = gm_mul(ir, gm_checked_param(use, i), gm_real(ir, 0.5));
        means[i] = gm_div(ir, gm_gamma_noise(use, half), half);
        holds = gm_both(ir, holds, gm_is_safe_shape(ir, half));
    }
    return gm_draw_or_call(use, holds,
                           gm_clamp(ir, gm_div(ir, means[0], means[1]), DBL_MIN, DBL_MAX));
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *a = gm_mul(ir, gm_checked_param(use, 0), gm_real(ir, 0.5));
    const struct gm_expr *b = gm_mul(ir, gm_checked_param(use, 1), gm_real(ir, 0.5));
    const struct gm_expr *log_x = gm_log_of(ir, x);
    const struct gm_expr *log_odds =
        gm_add(ir, log_x, gm_sub(ir, gm_positive_param(use, 0).log, gm_positive_param(use, 1).log));
    const struct gm_expr *terms =
        gm_sub(ir, gm_mul(ir, a, log_odds),
               gm_mul(ir, gm_add(ir, a, b), gm_unary(ir, GM_LOG1P_EXP, log_odds)));
    /* At each point, three lgammas are far quicker than lbeta, but both shapes must be modest. */
    const struct gm_expr *total = gm_add(ir, a, b);
    const bool varies = total->indices.count && !gm_is_fixed(total);
    const struct gm_expr *log_beta =
        varies ? gm_sub(ir, gm_add(ir, gm_lgamma_of(ir, a), gm_lgamma_of(ir, b)),
                        gm_lgamma_of(ir, total))
               : gm_binary(ir, GM_LBETA, a, b);
    return (struct gm_density){
        gm_sub(ir, gm_sub(ir, terms, log_x), log_beta),
        gm_both(ir, gm_is_positive(ir, x), gm_is_modest(ir, varies ? total : a))};
}

const struct gm_family gm_f_family = {
    .name = "f",
    .spellings = {{{"df1", .domain = GM_POSITIVE}, {"df2", .domain = GM_POSITIVE}}},
    .hints = {{" df rf ", "write f(df1, df2)"}},
    .expand = as_shapes,
    .is_positive = true,
    .draw = draw,
    .draw_form = draw_form,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .density_form = density_form,
};
