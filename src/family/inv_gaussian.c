/* inv_gaussian(mean, shape). */
#include "family/links.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

/* Michael, Schucany and Haas (1976), with the smaller root in a form that does not cancel. */
double gm_draw_inv_gaussian(struct gm_stream *stream, double inverse_mean, double shape)
{
    const double z = gm_stream_normal(stream), w = z * z / (2 * shape);
    const double inverse_root = inverse_mean + w + sqrt(w) * sqrt(w + 2 * inverse_mean);
    return gm_stream_uniform(stream) * (inverse_root + inverse_mean) <= inverse_root
               ? 1 / inverse_root
               : inverse_root / inverse_mean / inverse_mean;
}

static double draw(struct gm_stream *stream, const double *params)
{
    return gm_draw_inv_gaussian(stream, 1 / params[0], params[1]);
}

/* (x + shift) sqrt(shape / x) / mean. */
static long double score(const double *params, long double x, double shift)
{
    return (x + shift) / params[0] * sqrtl(params[1] / x);
}

static double log_density(const double *params, double x)
{
    if (x == 0)
        return -INFINITY;
    const long double z = score(params, x, -params[0]);
    return log(params[1]) / 2 - 1.5 * log(x) - (double)(z * z / 2) - GM_LOG_SQRT_2PI;
}

/* With scores a and b, the lower tail is Φ(a) + exp(2 shape / mean) Φ(-b). So a tail is φ(a) times
 * the sum or the difference of two of Mills's ratios, of which this is the log. It is of the lower
 * tail where a <= -1. */
static double log_tail_factor(const double *params, long double x)
{
    const long double a = score(params, x, -params[0]);
    return a > -1 ? gm_log_mills_drop(a, 2 * sqrtl(params[1] / x))
                  : gm_log_add_exp(gm_log_mills_ratio(-a),
                                   gm_log_mills_ratio(score(params, x, params[0])));
}

static struct gm_tails tails(const double *params, double x)
{
    const long double a = score(params, x, -params[0]);
    const double outer = log_tail_factor(params, x) - (double)(a * a / 2) - GM_LOG_SQRT_2PI;
    return a > -1 ? gm_tails_from_upper(outer) : gm_tails_from_lower(outer);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    return (struct gm_far){
        (double)(gm_leap_inv_gaussian(leap, params[0], params[1]) - 1.5 * gm_leap_log(leap)),
        log_tail_factor(params, leap.to) + (double)logl(leap.to * sqrtl(leap.to / params[1]))};
}

/* As gm_draw_inv_gaussian(). The two roots are mean / ratio and mean * ratio. */
const struct gm_expr *gm_inv_gaussian_form(const struct gm_use *use, const struct gm_expr *mean,
                                           const struct gm_expr *shape)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *z = gm_normal_noise(use), *one = gm_real(ir, 1);
    const struct gm_expr *factor = gm_div(ir, gm_real(ir, 0.5), shape);
    const struct gm_expr *w = gm_mul(ir, gm_mul(ir, z, z), gm_mul(ir, mean, factor));
    const struct gm_expr *ratio = gm_located(ir, gm_add(ir, w, one), gm_unary(ir, GM_SQRT, w),
                                             gm_unary(ir, GM_SQRT, gm_add(ir, w, gm_real(ir, 2))));
    const struct gm_expr *is_smaller =
        gm_binary(ir, GM_LE, gm_mul(ir, gm_uniform_noise(use), gm_add(ir, ratio, one)), ratio);
    return gm_clamp(ir, gm_select(ir, is_smaller, gm_div(ir, mean, ratio), gm_mul(ir, mean, ratio)),
                    DBL_MIN, INFINITY);
}

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    return gm_inv_gaussian_form(use, gm_checked_param(use, 0), gm_checked_param(use, 1));
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_positive shape = gm_positive_param(use, 1);
    const struct gm_expr *mean = gm_checked_param(use, 0), *half = gm_real(ir, 0.5);
    const struct gm_expr *gap = gm_div(ir, gm_sub(ir, x, mean), mean);
    const struct gm_expr *square = gm_mul(ir, gap, gm_div(ir, gap, x));
    const struct gm_expr *constant = gm_located(ir, gm_real(ir, -GM_LOG_SQRT_2PI), half, shape.log);
    const struct gm_expr *level = gm_located(ir, constant, gm_real(ir, -1.5), gm_log_of(ir, x));
    return (struct gm_density){gm_sub(ir, level, gm_mul(ir, square, gm_mul(ir, shape.value, half))),
                               gm_is_positive(ir, x)};
}

const struct gm_family gm_inv_gaussian_family = {
    .name = "inv_gaussian",
    .spellings = {{{"mean", .domain = GM_POSITIVE}, {"shape", .domain = GM_POSITIVE}}},
    .is_positive = true,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .draw_form = draw_form,
    .density_form = density_form,
};
