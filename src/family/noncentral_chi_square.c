/* noncentral_chi_square(df, ncp): twice a gamma, whose shape is df / 2 plus a Poisson count of mean
 * ncp / 2. */
#include "family/form.h"
#include "family/quadrature.h"
#include "family/samplers.h"
#include "family/special.h"

#include <math.h>

enum { SHAPE, MEAN };

static void halve(double *params)
{
    params[SHAPE] = gm_half(params[SHAPE]);
    params[MEAN] /= 2;
}

static double draw(struct gm_stream *stream, const double *params)
{
    /* One degree of freedom can hold all of the noncentrality, and a normal is quick to draw. */
    if (params[SHAPE] > 0.5 || params[MEAN] > 1e15) {
        const double z = gm_stream_normal(stream) + sqrt(2 * params[MEAN]);
        return z * z +
               (params[SHAPE] > 0.5 ? 2 * gm_draw_unit_gamma(stream, params[SHAPE] - 0.5) : 0);
    }
    return 2 * gm_draw_unit_gamma(stream, params[SHAPE] + gm_draw_poisson(stream, params[MEAN]));
}

/* At t = x / 2, the mixture's terms are in proportion to those of another at its own mean, whose
 * Poisson has the mean m = mean * s. All that is large in the log density is a function of s. */
struct tilt {
    const double *params;
    long double t, s;
    double rest; /* the log of the other mixture */
};

static double log_other_mixture(double a, long double m)
{
    const double mean = (double)m, total = mean + a;
    if (m > 1e14)
        return (double)(logl(m + a) - logl(2 * m + a) / 2) - GM_LOG_SQRT_2PI;
    if (m <= 200) {
        long double sum = 1, term = 1;
        for (int j = 0; term > 1e-18 * sum; j++) {
            term *= m * (m + a) / ((j + 1) * ((long double)a + j));
            sum += term;
        }
        return (double)(logl(sum) - m) + gm_log_gamma_term(a, 1, total);
    }
    /* The terms make so smooth a bell that a few at even steps give their sum. */
    const double stride = floor(sqrt(mean / (1 + mean / total)) / 1.5);
    double sum = 0;
    for (int k = -18; k <= 18; k++) {
        const double j = floor(mean) + k * stride;
        sum += exp(gm_log_poisson(j, 1, mean) + gm_log_gamma_term(a + j, 1, total));
    }
    return log(sum * stride);
}

static struct tilt tilt_at(const double *params, long double t)
{
    const long double a = params[SHAPE], s = 2 * t / (a + sqrtl(a * a + 4 * t * params[MEAN]));
    return (struct tilt){params, t, s, log_other_mixture(params[SHAPE], params[MEAN] * s)};
}

/* The log density of log x. */
static double log_height(const struct tilt *at)
{
    const long double gap = at->s - 1, a = at->params[SHAPE];
    return (double)(gm_leap_gamma((struct gm_leap){1, at->s, gap}, a, a) -
                    at->params[MEAN] * gap * gap) +
           at->rest;
}

/* What a leap of t adds to that. */
static double rise_of(const struct tilt *from, long double to, long double by)
{
    const struct tilt end = tilt_at(from->params, to);
    const long double a = from->params[SHAPE], mean = from->params[MEAN];
    const struct gm_leap of_s = {from->s, end.s, by / (mean * (from->s + end.s) + a)};
    return (double)(gm_leap_gamma(of_s, a, a * from->s) -
                    mean * of_s.by * (2 * (from->s - 1) + of_s.by)) +
           (end.rest - from->rest);
}

static double rise_by_log(const void *data, double v)
{
    const struct tilt *from = data;
    return rise_of(from, from->t * expl(v), from->t * expm1l(v));
}

/* The log of the tail on the side away from the mean, over the height. */
static double log_tail_factor(const struct tilt *at)
{
    const long double a = at->params[SHAPE], mean = at->params[MEAN], m = mean * at->s;
    const long double slope = fabsl((m + a) * (at->s - 1)), bend = at->t + m + 1;
    if (slope > 1e12 && slope * slope > 1e13 * bend)
        return (double)-logl(slope);
    const struct gm_curve curve = {rise_by_log, at};
    const double step = (double)(1 / (slope + sqrtl(bend)));
    if (at->s > 1)
        return gm_log_falling_integral(curve, 0, (double)logl(1000 * (1 + 1 / at->t)), step);
    /* Near 0 only the first term is left, whose tail is a power. */
    const double end = (double)fminl(logl(1e-20 * a / (a + mean) / at->t), 0);
    return gm_log_add_exp(gm_log_falling_integral(curve, 0, end, step),
                          rise_by_log(at, end) - log(at->params[SHAPE]));
}

static double log_density(const double *params, double x)
{
    if (x == 0)
        return params[SHAPE] == 1 ? -params[MEAN] - M_LN2 : copysign(INFINITY, 1 - params[SHAPE]);
    const struct tilt at = tilt_at(params, x / 2.0L);
    return log_height(&at) - log(x);
}

/* Both mixtures of tails. A gamma's upper tail grows by `gain` as its shape does by 1, and its
 * lower tail is the sum of all the later gains, so nothing is ever subtracted. */
static struct gm_tails mixed_tails(const double *params, double x, long double gain)
{
    const long double a = params[SHAPE], mean = params[MEAN], t = x / 2.0L;
    long double weight = expl(-mean), weights = weight, lower = 0, upper = 0;
    long double tail = expl(gm_gamma_tails(params[SHAPE], x, 0.5).upper);
    for (int j = 1; j <= mean + 1 || gain > 1e-19 * lower || weight > 1e-19 * upper; j++) {
        lower += gain * weights;
        upper += weight * tail;
        tail += gain;
        gain *= t / (a + j);
        weight *= mean / j;
        weights += weight;
    }
    return lower < upper ? gm_tails_from_lower((double)logl(lower))
                         : gm_tails_from_upper((double)logl(upper));
}

static struct gm_tails tails(const double *params, double x)
{
    /* Within these limits the series is short, and a long double holds its terms. */
    const double log_gain = gm_log_gamma_term(params[SHAPE], x, 0.5) - log(params[SHAPE]);
    if (x < 2000 && params[MEAN] < 1000 && log_gain > -8000)
        return mixed_tails(params, x, expl(log_gain));
    const struct tilt at = tilt_at(params, x / 2.0L);
    const double outer = log_height(&at) + log_tail_factor(&at);
    return at.s > 1 ? gm_tails_from_upper(outer) : gm_tails_from_lower(outer);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    const struct tilt from = tilt_at(params, leap.from / 2), to = tilt_at(params, leap.to / 2);
    return (struct gm_far){rise_of(&from, to.t, leap.by / 2) - (double)gm_leap_log(leap),
                           (double)logl(leap.to) + log_tail_factor(&to)};
}

/* The central density times a series, which is short if its largest term is among the first 20. */
static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    enum { LAST_PEAK = 20, TERMS = 66 };
    struct gm_ir *ir = use->ir;
    const struct gm_density central = gm_chi_square_family.density_form(use, x);
    const struct gm_expr *half = gm_real(ir, 0.5);
    const struct gm_expr *shape = gm_mul(ir, gm_checked_param(use, SHAPE), half),
                         *mean = gm_mul(ir, gm_checked_param(use, MEAN), half);
    const struct gm_expr *z = gm_mul(ir, mean, gm_mul(ir, x, half));
    const struct gm_expr *series = gm_hypergeometric_series(ir, NULL, shape, z, TERMS);
    const struct gm_expr *is_short = gm_both(
        ir,
        gm_binary(ir, GM_LE, z, gm_mul(ir, gm_plus(ir, shape, LAST_PEAK), gm_real(ir, LAST_PEAK))),
        gm_binary(ir, GM_LE, gm_real(ir, 1e-100), shape));
    const struct gm_density form = {
        gm_add(ir, gm_sub(ir, central.log_density, mean), gm_log_of(ir, series)),
        gm_both(ir, central.holds, is_short)};
    return gm_series_or_call(use, form, x);
}

const struct gm_family gm_noncentral_chi_square_family = {
    .name = "noncentral_chi_square",
    .spellings = {{{"df", .domain = GM_POSITIVE}, {"ncp", .domain = GM_NON_NEGATIVE}}},
    .hints = {{" dnchisqr dnchisq ", "write noncentral_chi_square(df, ncp)"}},
    .expand = halve,
    .is_positive = true,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .density_form = density_form,
};
