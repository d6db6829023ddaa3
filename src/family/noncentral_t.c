/* noncentral_t(df, ncp): (Z + ncp) / W, for a standard normal Z and df W^2 a chi-square. The
 * density and the tails are integrals over log W, measured from the W that is likeliest given the
 * value. */
#include "family/form.h"
#include "family/quadrature.h"
#include "family/samplers.h"
#include "family/special.h"

#include <math.h>

enum { DF, NCP };

static double draw(struct gm_stream *stream, const double *params)
{
    return gm_draw_t_spread(stream, params[DF]) * (gm_stream_normal(stream) + params[NCP]);
}

/* The likeliest W and Z at the value t. */
struct peak {
    long double df, t, w, z;
    long double excess; /* w^2 - 1 */
    long double bend;   /* (df + t^2) w^2 */
    double side;        /* of a tail: 1 for the upper, and -1 for the lower */
};

static struct peak peak_at(const double *params, long double t)
{
    const long double df = params[DF], pull = t * params[NCP], weight = df + t * t;
    const long double root = sqrtl(pull * pull + 4 * weight * (df + 1)) + fabsl(pull);
    const long double w = pull > 0 ? root / (2 * weight) : 2 * (df + 1) / root, tw = t * w;
    struct peak peak = {
        df, t, w, tw - params[NCP], w * w - 1, weight * w * w, t > params[NCP] ? 1 : -1};
    /* At the peak df * excess + t w z = 1, which gives whichever of the two has cancelled. */
    if (tw * tw > fmaxl(df, 1))
        peak.z = (1 - df * peak.excess) / tw;
    else if (df > 1)
        peak.excess = (1 - tw * peak.z) / df;
    return peak;
}

/* The log density of log W and Z at the peak. */
static double log_joint(const struct peak *at)
{
    const double half = gm_half((double)at->df);
    const struct gm_leap from_one = {1, at->w * at->w, at->excess};
    return (double)(gm_leap_gamma(from_one, half, half) - at->z * at->z / 2) +
           gm_log_gamma_term(half, 1, half) + M_LN2 - GM_LOG_SQRT_2PI;
}

/* What adding v to log W adds to its own log density. */
static long double rise_of_w(const struct peak *at, double v)
{
    return -gm_exp_excess(at->df * at->w * at->w / 2, 2 * v) - at->df * at->excess * v;
}

/* The same for the joint density of log W and the value. */
static double density_curve(const void *data, double v)
{
    const struct peak *at = data;
    const long double growth = expm1(v);
    return (double)(-gm_exp_excess(at->df + 1, v) - at->bend / 2 * growth * growth);
}

/* The same with the normal's tail for its density. Mills's ratio keeps the digits of a small one.
 */
static double tail_curve(const void *data, double v)
{
    const struct peak *at = data;
    const long double z = at->side * (at->z + at->t * at->w * expm1(v));
    if (z > 0)
        return density_curve(at, v) - v + gm_log_mills_ratio(z);
    return (double)(rise_of_w(at, v) + at->z * at->z / 2) + GM_LOG_SQRT_2PI +
           log1p(-erfc((double)-z * M_SQRT1_2) / 2);
}

/* Over v from `lo` up. Past `far_above`, W has no mass left for any df. */
static double log_integral(double (*curve)(const void *, double), const struct peak *at, double lo)
{
    const double step = (double)(4 / sqrtl(at->df + 1 + at->bend)), far_above = 700;
    return gm_log_add_exp(
        gm_log_falling_integral((struct gm_curve){curve, at}, 0, lo, step),
        gm_log_falling_integral((struct gm_curve){curve, at}, 0, far_above, step));
}

/* The logs of the density and of a tail, each less log_joint(). */
static double log_density_factor(const struct peak *at)
{
    return (double)logl(at->w) + log_integral(density_curve, at, -INFINITY);
}

static double log_tail_factor(const struct peak *at)
{
    /* Near W = 0 the normal's tail is level, and what is left is a power. */
    const double end = -45 - (double)logl(1 + at->bend + fabsl(at->t * at->w * at->z));
    return gm_log_add_exp(log_integral(tail_curve, at, end),
                          tail_curve(at, end) - (double)logl(at->df));
}

/* The central density times a power series in y, whose even and odd terms each have a ratio. */
static double log_density_by_series(const double *params, double x, long double y)
{
    const long double df = params[DF];
    const double odd_ratio = 2 / M_2_SQRTPI * exp(-gm_lbeta((params[DF] + 1) / 2, 0.5));
    long double even = 1, odd = y * odd_ratio, sum = 0;
    for (int j = 1; even > 1e-19 * fabsl(sum); j += 2) {
        sum += even + odd;
        even *= y * y * (df + j) / (2 * j * (j + 1));
        odd *= y * y * (df + j + 1) / (2 * (j + 1) * (j + 2));
    }
    return gm_student_t_family.log_density((double[]){params[DF], 0, 1}, x) -
           params[NCP] / 2 * params[NCP] + log((double)sum);
}

static double log_density(const double *params, double x)
{
    /* The series is far quicker, where it is short and its signs do not make it cancel. */
    const long double y = sqrtl(2 / (params[DF] + (long double)x * x)) * x * params[NCP];
    if (y * y * (params[DF] + 1) < (y < 0 ? 4 : 200))
        return log_density_by_series(params, x, y);
    const struct peak at = peak_at(params, x);
    return log_joint(&at) + log_density_factor(&at);
}

static struct gm_tails tails(const double *params, double x)
{
    struct peak at = peak_at(params, x);
    const double joint = log_joint(&at);
    double tail = joint == -INFINITY ? joint : joint + log_tail_factor(&at);
    /* A tiny df may put nearly all the mass beyond x, and then the complement would lose digits. */
    if (tail > -0.01) {
        at.side = -at.side;
        tail = joint + log_tail_factor(&at);
    }
    return at.side > 0 ? gm_tails_from_upper(tail) : gm_tails_from_lower(tail);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    const struct peak from = peak_at(params, leap.from), to = peak_at(params, leap.to);
    /* How far the peak moves, from the difference of the two quadratics that w solves. */
    const long double dw = -leap.by * from.w * (from.z + to.t * from.w) /
                           ((to.df + to.t * to.t) * from.w + (to.df + 1) / to.w);
    const long double dz = leap.by * to.w + from.t * dw;
    const double v = (double)gm_leap_log((struct gm_leap){from.w, to.w, dw});
    const double factor = log_density_factor(&to);
    return (struct gm_far){(double)(rise_of_w(&from, v) - dz * (from.z + dz / 2)) +
                               (factor - log_density_factor(&from)),
                           log_tail_factor(&to) - factor};
}

/* The series of log_density_by_series(), where 32 of its even and of its odd terms are enough. */
static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    enum { TERMS = 32 };
    struct gm_ir *ir = use->ir;
    const struct gm_expr *df = gm_checked_param(use, DF), *ncp = gm_checked_param(use, NCP),
                         *half = gm_real(ir, 0.5);
    const struct gm_law law = {.spelling = gm_plain_spelling(&gm_student_t_family),
                               .params = {df, gm_real(ir, 0), gm_real(ir, 1)}};
    struct gm_use of_central = *use;
    of_central.law = &law;
    const struct gm_expr *central = gm_student_t_family.density_form(&of_central, x).log_density;

    const struct gm_expr *y = gm_div(
        ir, gm_mul(ir, x, ncp), gm_unary(ir, GM_SQRT, gm_mul(ir, gm_located(ir, df, x, x), half)));
    const struct gm_expr *z = gm_mul(ir, gm_mul(ir, y, y), gm_real(ir, 0.25)),
                         *a = gm_mul(ir, gm_plus(ir, df, 1), half);
    const struct gm_expr *odd_ratio = gm_unary(
        ir, GM_EXP, gm_sub(ir, gm_lgamma_of(ir, gm_plus(ir, a, 0.5)), gm_lgamma_of(ir, a)));
    const struct gm_expr *series =
        gm_located(ir, gm_hypergeometric_series(ir, a, half, z, TERMS), gm_mul(ir, y, odd_ratio),
                   gm_hypergeometric_series(ir, gm_plus(ir, a, 0.5), gm_real(ir, 1.5), z, TERMS));
    const struct gm_expr *reach = gm_mul(ir, y, gm_unary(ir, GM_SQRT, gm_plus(ir, df, 1)));
    const struct gm_expr *is_tame =
        gm_both(ir, gm_is_between(ir, 1e-10, df, 1e3), gm_is_between(ir, -1e100, x, 1e100));
    const struct gm_density form = {
        gm_add(ir, gm_sub(ir, central, gm_mul(ir, gm_mul(ir, ncp, half), ncp)),
               gm_log_of(ir, series)),
        gm_both(ir, is_tame, gm_is_between(ir, -2, reach, 4.5))};
    return gm_series_or_call(use, form, x);
}

const struct gm_family gm_noncentral_t_family = {
    .name = "noncentral_t",
    .spellings = {{{"df", .domain = GM_POSITIVE}, {"ncp", .domain = GM_FINITE}}},
    .hints = {{" dnt ", "for dnt(mu, tau, k) write noncentral_t(k, mu * sqrt(tau)) / sqrt(tau)"}},
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .density_form = density_form,
};
