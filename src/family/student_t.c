/* student_t(df, location, scale), and cauchy(location, scale), which has one degree of freedom. */
#include "family/links.h"
#include "family/mass_form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

double gm_draw_t_spread(struct gm_stream *stream, double df)
{
    const double half = gm_half(df);
    return exp((log(half) - gm_draw_log_gamma(stream, half)) / 2);
}

static double student_t_draw(struct gm_stream *stream, const double *params)
{
    const double spread = gm_draw_t_spread(stream, params[0]);
    return params[1] + params[2] * spread * gm_stream_normal(stream);
}

/* t^2 / df. It is a long double so that it cannot overflow. */
static long double square_of(const double *params, long double x)
{
    const long double t = (x - params[1]) / params[2];
    return t * t / params[0];
}

static double log1p_of(long double x)
{
    return x < DBL_MAX ? log1p((double)x) : (double)logl(x);
}

/* From here up, df changes nothing that a double can show, until t^2 comes near it. */
static const double normal_df = 1e30;

/* The log of the density at the location, for a scale of 1. */
static double log_peak(double df)
{
    return df > normal_df ? -GM_LOG_SQRT_2PI : -gm_lbeta(gm_half(df), 0.5) - log(df) / 2;
}

static double student_t_log_density(const double *params, double x)
{
    const double df = params[0];
    const long double square = square_of(params, x);
    const long double reach = square < DBL_EPSILON ? square : log1p_of(square);
    return log_peak(df) - log(params[2]) - (double)((df + 1) / 2 * reach);
}

static double log_outer_tail(const double *params, double x)
{
    const double df = params[0];
    const long double square = square_of(params, x), near = 1 / (1 + square);
    if (df > normal_df && square < DBL_EPSILON)
        return gm_normal_tails((double)sqrtl(square * df)).upper;
    if (square > 1e200)
        return student_t_log_density(params, x) +
               (double)logl(fabsl((long double)x - params[1]) / df);
    return gm_beta_tails(gm_half(df), 0.5, (double)near, (double)(square * near)).lower - M_LN2;
}

static struct gm_tails student_t_tails(const double *params, double x)
{
    const double outer = log_outer_tail(params, x);
    return x < params[1] ? gm_tails_from_lower(outer) : gm_tails_from_upper(outer);
}

static struct gm_far student_t_far(const double *params, struct gm_leap leap)
{
    const long double df = params[0], scale = params[2], start = leap.from - params[1];
    const long double growth =
        leap.by * (2 * start + leap.by) / (df * scale * scale + start * start);
    const long double square = square_of(params, leap.to), near = 1 / (1 + square);
    return (struct gm_far){(double)(-(df + 1) / 2 * log1pl(growth)),
                           (double)logl(fabsl(leap.to - params[1]) / 2) +
                               gm_beta_tail_factor(params[0] / 2, 0.5, near, square * near)};
}

static const struct gm_expr *student_t_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *half = gm_mul(use->ir, gm_checked_param(use, 0), gm_real(use->ir, 0.5));
    const struct gm_expr *spread =
        gm_unary(ir, GM_SQRT, gm_div(ir, half, gm_gamma_noise(use, half)));
    return gm_draw_or_call(use, gm_is_safe_shape(ir, half),
                           gm_located(ir, use->law->params[1],
                                      gm_mul(ir, gm_checked_param(use, 2), spread),
                                      gm_normal_noise(use)));
}

/* `log_peak` is for a scale of 1, and the scale is the parameter after `location`. */
static struct gm_density t_like(const struct gm_use *use, int location, const struct gm_expr *df,
                                const struct gm_expr *log_peak, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_positive scale = gm_positive_param(use, location + 1);
    const struct gm_expr *width = gm_mul(ir, scale.value, gm_unary(ir, GM_SQRT, df));
    /* An infinite location is left to the scalar code, with the squares that overflow. */
    const struct gm_expr *t = gm_div(ir, gm_sub(ir, x, use->law->params[location]), width);
    const struct gm_expr *square = gm_mul(ir, t, t);
    const struct gm_expr *power = gm_mul(ir, gm_plus(ir, df, 1), gm_real(ir, -0.5));
    /* A sum of logs is quick only under a factor that cannot fail. The peak fails in its stead. */
    power = power->may_fail ? gm_else(ir, power, gm_real(ir, -1)) : power;
    return (struct gm_density){
        gm_located(ir, gm_sub(ir, log_peak, scale.log), power, gm_unary(ir, GM_LOG1P, square)),
        gm_binary(ir, GM_LE, square, gm_real(ir, DBL_MAX))};
}

static struct gm_density student_t_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *df = gm_checked_param(use, 0), *half = gm_real(ir, 0.5);
    const struct gm_expr *area = gm_located(ir, gm_binary(ir, GM_LBETA, gm_mul(ir, df, half), half),
                                            half, gm_log_of(ir, df));
    return t_like(use, 1, df, gm_negate(ir, area), x);
}

const struct gm_family gm_student_t_family = {
    .name = "student_t",
    .spellings = {{{"df", .domain = GM_POSITIVE},
                   {"location", .domain = GM_FINITE},
                   {"scale", .domain = GM_POSITIVE}}},
    .hints =
        {{" dt rt ",
          "write student_t(df, location, scale); for a precision tau the scale is 1 / sqrt(tau)"}},
    .draw = student_t_draw,
    .log_density = student_t_log_density,
    .tails = student_t_tails,
    .far = student_t_far,
    .draw_form = student_t_draw_form,
    .density_form = student_t_density_form,
};

static double cauchy_draw(struct gm_stream *stream, const double *params)
{
    return params[0] + params[1] * tan(M_PI * (gm_stream_uniform(stream) - 0.5));
}

static double cauchy_log_density(const double *params, double x)
{
    return -log(params[1]) - log(M_PI) -
           log1p_of(square_of((double[]){1, params[0], params[1]}, x));
}

static struct gm_tails cauchy_tails(const double *params, double x)
{
    const long double slope = params[1] / fabsl((long double)x - params[0]);
    const double outer =
        slope < 1e-20 ? (double)logl(slope / M_PI) : log(atan((double)slope) / M_PI);
    return x < params[0] ? gm_tails_from_lower(outer) : gm_tails_from_upper(outer);
}

static const struct gm_expr *cauchy_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *angle =
        gm_mul(ir, gm_plus(ir, gm_uniform_noise(use), -0.5), gm_real(ir, M_PI));
    return gm_clamp(ir,
                    gm_located(ir, gm_checked_param(use, 0), gm_checked_param(use, 1),
                               gm_unary(ir, GM_TAN, angle)),
                    -DBL_MAX, DBL_MAX);
}

static struct gm_density cauchy_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    return t_like(use, 0, gm_real(use->ir, 1), gm_real(use->ir, -log(M_PI)), x);
}

static struct gm_density cauchy_tail_form(const struct gm_use *use, const struct gm_expr *x,
                                          bool is_upper)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *gap = gm_signed_gap(use, x, is_upper);
    const struct gm_expr *slope = gm_div(ir, gm_checked_param(use, 1), gm_unary(ir, GM_ABS, gap));
    const struct gm_expr *outer = gm_mul(ir, gm_unary(ir, GM_ATAN, slope), gm_real(ir, M_1_PI));
    return (struct gm_density){gm_select(ir, gm_binary(ir, GM_LT, gap, gm_real(ir, 0)),
                                         gm_log_of(ir, outer), gm_log1m_of(ir, outer)),
                               gm_binary(ir, GM_LT, gm_real(ir, 1e-300), slope)};
}

static const struct gm_expr *cauchy_mass_form(const struct gm_use *use)
{
    return gm_mass_by_tails(use, cauchy_tail_form);
}

const struct gm_family gm_cauchy_family = {
    .name = "cauchy",
    .spellings = {{{"location", .domain = GM_FINITE}, {"scale", .domain = GM_POSITIVE}}},
    .hints = {{" dcauchy rcauchy ", "write cauchy(location, scale)"}},
    .draw = cauchy_draw,
    .draw_form = cauchy_draw_form,
    .log_density = cauchy_log_density,
    .tails = cauchy_tails,
    .density_form = cauchy_density_form,
    .mass_form = cauchy_mass_form,
};
