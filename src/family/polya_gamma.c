/* polya_gamma(b, z) (Polson, Scott and Windle 2013), drawn as the sum of its jumps.
 *
 * Jumps of size x come at the rate b exp(-(π² + z²) x / 2) (1 + h(x)) / sqrt(8 π x³), where h is a
 * theta function, and is positive. Those from the 1 add up to an inverse Gaussian. Those from a
 * term c x^p exp(-d x) that fits under h are a Poisson number of gammas, whose sum is one gamma.
 * The few that the terms leave are drawn one by one, by thinning those of a hat c x². */
#include "family/polya_gamma.h"

#include "family/form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <gsl/gsl_pow_int.h>
#include <math.h>

#define LEAST_RATE (M_PI * M_PI / 2)

/* weight * x^power * exp(-decay * x) */
struct term {
    double weight;
    int power;
    double decay;
};

struct fit {
    struct term hat;
    int count;
    struct term terms[7];
};

/* By linear programming, for the lowest hat. At z = 0, that gives 0.23 b jumps and 0.007 b. */
static const struct fit coarse_fit = {{14.53, 2, 0}, 1, {{LEAST_RATE, 1, 0.25}}};
static const struct fit close_fit = {{0.421, 2, 0},
                                     7,
                                     {{LEAST_RATE, 1, 0.488},
                                      {14.164, 2, 13.2},
                                      {270.83, 3, 17.8},
                                      {61012, 5, 23.2},
                                      {38.966, 10, 5.04},
                                      {70804, 10, 11.6},
                                      {50849000, 10, 23.9}}};

/* Each of the two series is exact in doubles on its side. */
static double excess(double x)
{
    if (x < 0.16) {
        const double q = exp(-0.5 / x), cube = q * q * q, rise = expm1(LEAST_RATE * x);
        return rise - 2 * (1 + rise) * (q - q * cube + cube * cube * cube);
    }
    const double q = exp(-8 * LEAST_RATE * x), cube = q * q * q;
    return sqrt(8 * M_PI * x) * (1 + q + cube + cube * cube) - 1;
}

double gm_polya_gamma_jump_chance(bool is_close, double size)
{
    const struct fit *fit = is_close ? &close_fit : &coarse_fit;
    double left = excess(size);
    for (const struct term *term = fit->terms; term < fit->terms + fit->count; term++)
        left -= term->weight * gsl_pow_int(size, term->power) * exp(-term->decay * size);
    return left / (fit->hat.weight * size * size);
}

/* A term's jumps are gammas of shape power - 1/2. Their mean number is this, times b, over their
 * rate to that power. */
static double frequency_of(const struct term *term)
{
    double frequency = term->weight / sqrt(8);
    for (int k = 1; k < term->power; k++)
        frequency *= k - 0.5;
    return frequency;
}

static double mean_count(const struct term *term, double b, double rate)
{
    rate += term->decay;
    return b * frequency_of(term) / (gsl_pow_int(rate, term->power - 1) * sqrt(rate));
}

static double sum_thinned(struct gm_stream *stream, bool is_close, double count, double rate)
{
    double sum = 0;
    for (int i = 0; i < (int)count; i++) {
        const double size = gm_draw_unit_gamma(stream, 1.5) / rate;
        sum += gm_stream_uniform(stream) < gm_polya_gamma_jump_chance(is_close, size) ? size : 0;
    }
    return sum;
}

static double draw_jumps(struct gm_stream *stream, double b, double z, double rate)
{
    enum { MOST_UNDER_COARSE_HAT = 12 };
    const bool is_close = mean_count(&coarse_fit.hat, b, rate) > MOST_UNDER_COARSE_HAT;
    const struct fit *fit = is_close ? &close_fit : &coarse_fit;
    double sum = b * gm_draw_inv_gaussian(stream, fmin(2 * hypot(M_PI, z), DBL_MAX), b / 4);
    for (const struct term *term = fit->terms; term < fit->terms + fit->count; term++) {
        const double count = gm_draw_poisson(stream, mean_count(term, b, rate));
        if (count > 0)
            sum += gm_draw_unit_gamma(stream, count * (term->power - 0.5)) / (rate + term->decay);
    }
    return sum + sum_thinned(stream, is_close,
                             gm_draw_poisson(stream, mean_count(&fit->hat, b, rate)), rate);
}

static double draw(struct gm_stream *stream, const double *params)
{
    enum { MOST_THINNED = 200 };
    const double b = params[0], z = fabs(params[1]), rate = LEAST_RATE + z * z / 2;
    /* So large a b has the shape of a normal, but for a skewness of under 1e-6. */
    if (b > GM_LARGEST_LEAP_B) {
        const long double mean = gm_polya_gamma_unit_mean(z);
        const double smaller = draw(stream, (const double[]){GM_LARGEST_LEAP_B, z});
        return (double)(b * mean +
                        (smaller - GM_LARGEST_LEAP_B * mean) * sqrt(b / GM_LARGEST_LEAP_B));
    }
    if (mean_count(&close_fit.hat, b, rate) > MOST_THINNED)
        return (double)gm_polya_gamma_leap(stream, params, (struct gm_range){0, INFINITY}, INFINITY)
            .to;
    return draw_jumps(stream, b, z, rate);
}

/* Its arguments are the count, which is NaN to skip the call, and the rate. */
static double apply_thinned(const struct gm_function *self, const struct gm_lane *lane,
                            const double *args)
{
    (void)self;
    return sum_thinned(lane->stream, false, args[0], args[1]);
}

static const struct gm_expr *count_form(const struct gm_use *use, const struct term *term,
                                        const struct gm_expr *b_over_power)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *args[] = {gm_mul(ir, b_over_power, gm_real(ir, frequency_of(term))),
                                    gm_real(ir, 0)};
    return gm_noise(ir, GM_COUNT_UP, use->loop, args);
}

/* A gamma of shape count / 2. Shapes under 1 are slow, so an odd half is half a normal's square. */
static const struct gm_expr *half_gamma_form(const struct gm_use *use, const struct gm_expr *count)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *shape = gm_mul(ir, count, gm_real(ir, 0.5)),
                         *whole = gm_unary(ir, GM_FLOOR, shape);
    const struct gm_expr *normal = gm_normal_noise(use),
                         *gamma = gm_gamma_noise(use, gm_clamp(ir, whole, 1, INFINITY));
    return gm_located(ir, gm_select(ir, whole, gamma, gm_real(ir, 0)), gm_sub(ir, shape, whole),
                      gm_mul(ir, normal, normal));
}

/* As draw_jumps(), with the coarse fit. Where a count is large it fails, and the scalar code
 * serves. */
static const struct gm_expr *draw_form(const struct gm_use *use)
{
    static const struct gm_function thinned = {
        .name = "draw", .is_random = true, .apply = apply_thinned};
    struct gm_ir *ir = use->ir;
    const struct gm_expr *b = gm_within(ir, use->law->params[0], 1e-50, 1e50);
    const struct gm_expr *z = gm_within(ir, use->law->params[1], -1e50, 1e50);
    const struct gm_expr *rate =
        gm_located(ir, gm_real(ir, LEAST_RATE), gm_real(ir, 0.5), gm_mul(ir, z, z));
    const struct gm_expr *over_root = gm_div(ir, b, gm_unary(ir, GM_SQRT, rate));
    const struct gm_expr *small =
        gm_inv_gaussian_form(use, gm_mul(ir, over_root, gm_real(ir, 1 / sqrt(8))),
                             gm_mul(ir, gm_mul(ir, b, b), gm_real(ir, 0.25)));
    const struct gm_expr *faster = gm_plus(ir, rate, coarse_fit.terms[0].decay);
    const struct gm_expr *count =
        count_form(use, coarse_fit.terms, gm_div(ir, b, gm_unary(ir, GM_SQRT, faster)));
    const struct gm_expr *sum = gm_add(ir, small, gm_div(ir, half_gamma_form(use, count), faster));
    const struct gm_expr *tries = count_form(use, &coarse_fit.hat, gm_div(ir, over_root, rate));
    const struct gm_expr *args[] = {gm_ticket(ir, use->loop),
                                    gm_if_taken(use, gm_within(ir, tries, 1, GM_LARGEST_COUNTED)),
                                    rate};
    const struct gm_expr *rest =
        gm_else(ir, gm_apply(ir, &thinned, GM_COUNT(args), args), gm_real(ir, 0));
    const struct gm_expr *fails = gm_unary(ir, GM_FAILS, gm_add(ir, sum, tries));
    const struct gm_use elsewhere = gm_use_if(use, fails);
    return gm_select(ir, fails, gm_call_draw(&elsewhere), gm_add(ir, sum, rest));
}

/* Without the term in x and b alone, which has no closed form. */
static double log_density(const double *params, double x)
{
    const double z = fabs(params[1]);
    return params[0] * (z / 2 + log1p(exp(-z)) - M_LN2) - z * z * x / 2;
}

const struct gm_family gm_polya_gamma_family = {
    .name = "polya_gamma",
    .spellings = {{{"b", .domain = GM_POSITIVE}, {"z", .domain = GM_FINITE}}},
    .is_positive = true,
    .draw = draw,
    .log_density = log_density,
    .draw_leap = gm_polya_gamma_leap,
    .draw_form = draw_form,
};
