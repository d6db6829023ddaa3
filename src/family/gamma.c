/* gamma(shape, rate), inv_gamma(shape, scale), chi_square(df) and root_inv_gamma(shape, scale). */
#include "family/counts_form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Marsaglia and Tsang (2000), for a shape of 1 or more. */
static double draw_large_shape(struct gm_stream *stream, double shape)
{
    const double d = shape - 1.0 / 3, c = 1 / (3 * sqrt(d));
    for (const double *edges = gm_ziggurat_edges();;) {
        const double z = gm_ziggurat_normal(stream, edges), w = c * z;
        if (w <= -1)
            continue;
        const double u = gm_stream_uniform(stream), square = z * z;
        /* Their test, with the terms that cancel for a large shape taken out. */
        if (u < 1 - 0.0331 * square * square ||
            log(u) < d * (3 * (log1p(w) - w) + w * w * (1.5 - w)))
            return d * (1 + w) * (1 + w) * (1 + w);
    }
}

/* For a shape under 1, a draw is one of shape + 1 times a uniform to the power 1 / shape. */
double gm_draw_unit_gamma(struct gm_stream *stream, double shape)
{
    if (!(shape > 0 && shape < INFINITY))
        return NAN;
    if (shape >= 1)
        return draw_large_shape(stream, shape);
    const double larger = draw_large_shape(stream, shape + 1);
    return larger * exp(-gm_draw_unit_exponential(stream) / shape);
}

double gm_draw_log_gamma(struct gm_stream *stream, double shape)
{
    if (shape >= 1)
        return log(draw_large_shape(stream, shape));
    const double larger = draw_large_shape(stream, shape + 1);
    return log(larger) - gm_draw_unit_exponential(stream) / shape;
}

static double gamma_draw(struct gm_stream *stream, const double *params)
{
    const double shape = params[0], rate = params[1];
    return shape >= 1 ? draw_large_shape(stream, shape) / rate
                      : exp(gm_draw_log_gamma(stream, shape) - log(rate));
}

static double gamma_log_density(const double *params, double x)
{
    const double shape = params[0], rate = params[1];
    if (x == 0)
        return shape == 1 ? log(rate) : copysign(INFINITY, 1 - shape);
    return gm_log_gamma_term(shape, x, rate) - log(x);
}

static struct gm_tails gamma_tails(const double *params, double x)
{
    return gm_gamma_tails(params[0], x, params[1]);
}

static struct gm_far gamma_far(const double *params, struct gm_leap leap)
{
    const double shape = params[0], rate = params[1];
    return (struct gm_far){(double)gm_leap_gamma(leap, shape - 1.0L, rate * leap.from),
                           (double)logl(leap.to) + gm_gamma_tail_factor(shape, rate * leap.to)};
}

/* Whether the shape is known only at run time, and may be 1 or more, so is likely not tiny. */
static bool may_be_ordinary(const struct gm_expr *shape)
{
    return shape->hi >= 1 && !gm_is_fixed(shape);
}

/* `op` is GM_DIV if `spread` is a rate, and GM_MUL if it is a scale. */
static const struct gm_expr *gamma_by(const struct gm_use *use, const struct gm_expr *shape,
                                      enum gm_op op, const struct gm_expr *spread)
{
    struct gm_ir *ir = use->ir;
    /* An underflow does no harm if the scale cannot lift the draw back among the normal doubles. */
    if (shape->lo >= GM_SAFE_SHAPE || (op == GM_DIV ? 1 / spread->lo : spread->hi) <= 1e8)
        return gm_off_zero(ir, shape, gm_binary(ir, op, gm_gamma_noise(use, shape), spread));
    if (may_be_ordinary(shape))
        return gm_draw_or_call(
            use, gm_is_safe_shape(ir, shape),
            gm_off_zero(ir, shape, gm_binary(ir, op, gm_gamma_noise(use, shape), spread)));
    return gm_positive_exp(ir, gm_binary(ir, op == GM_DIV ? GM_SUB : GM_ADD,
                                         gm_log_gamma_noise(use, shape), gm_log_of(ir, spread)));
}

static const struct gm_expr *gamma_draw_form(const struct gm_use *use)
{
    return gamma_by(use, gm_checked_param(use, 0), gm_rate_op(use, 1), gm_checked_param(use, 1));
}

/* Which power of the value is a gamma variate. */
enum power { ITSELF = 1, INVERSE = -1, INVERSE_SQUARE = -2 };

/* A form like a Poisson's, which holds for any shape. */
static const struct gm_expr *gamma_by_deviance(struct gm_ir *ir, const struct gm_expr *shape,
                                               const struct gm_expr *log_rate,
                                               const struct gm_expr *log_x, enum power power)
{
    const struct gm_expr *size = gm_clamp(ir, shape, 1, INFINITY);
    const struct gm_expr *gap =
        gm_binary(ir, power == ITSELF ? GM_ADD : GM_SUB, gm_sub(ir, log_rate, gm_log_of(ir, size)),
                  gm_mul(ir, log_x, gm_real(ir, abs(power))));
    /* A factor of the whole difference costs a sum nothing. */
    const struct gm_expr *fall =
        gm_sub(ir, gm_mul(ir, gm_div(ir, shape, size), gap), gm_unary(ir, GM_EXPM1, gap));
    const struct gm_expr *peak = gm_add(ir, gm_poisson_peak(ir, shape), gm_sub(ir, shape, size));
    return gm_add(ir, gm_add(ir, gm_mul(ir, size, fall), gm_plus(ir, peak, log(abs(power)))),
                  gm_sub(ir, gm_log_of(ir, shape), log_x));
}

/* Its terms cancel unless the shape is modest. Those of the value stand apart if the rate's are the
 * same for each value, so that these are hoisted; else the order is that which fuses best. */
static const struct gm_expr *gamma_by_terms(struct gm_ir *ir, const struct gm_expr *shape,
                                            struct gm_positive rate, const struct gm_expr *x,
                                            enum power power)
{
    const struct gm_expr *variate =
        power == INVERSE_SQUARE
            ? gm_mul(ir, rate.value, gm_div(ir, gm_real(ir, 1), gm_mul(ir, x, x)))
            : gm_binary(ir, power == ITSELF ? GM_MUL : GM_DIV, rate.value, x);
    const struct gm_expr *of_rate = gm_mul(ir, shape, rate.log);
    const struct gm_expr *of_x =
        gm_mul(ir, gm_plus(ir, gm_mul(ir, shape, gm_real(ir, power)), -1), gm_log_of(ir, x));
    const struct gm_expr *of_shape =
        gm_sub(ir, gm_real(ir, log(abs(power))), gm_lgamma_of(ir, shape));
    return rate.is_linked && rate.log->indices.count
               ? gm_add(ir, gm_add(ir, of_x, gm_sub(ir, of_rate, variate)), of_shape)
               : gm_add(ir, gm_add(ir, of_rate, of_shape), gm_sub(ir, of_x, variate));
}

static struct gm_density gamma_like(const struct gm_use *use, const struct gm_expr *shape,
                                    struct gm_positive rate, const struct gm_expr *x,
                                    enum power power)
{
    struct gm_ir *ir = use->ir;
    /* The log fails for an invalid rate. A second check would hide the sum's statistics. */
    if (rate.is_linked && rate.value->op == GM_WITHIN)
        rate.value = rate.value->args[0];
    struct gm_density plain = {gamma_by_terms(ir, shape, rate, x, power),
                               gm_both(ir, gm_is_modest(ir, shape),
                                       power == INVERSE_SQUARE ? gm_is_between(ir, 1e-150, x, 1e150)
                                                               : gm_is_positive(ir, x))};
    if (!rate.is_linked)
        return plain;
    /* With an ordinary value and factors, a rate that overflows has a density of 0 anyway. */
    const struct gm_expr *is_safe = rate.has_tame_factors ? rate.has_tame_factors : gm_int(ir, 1);
    if (!gm_stays_ordinary(x))
        is_safe = gm_both(ir, gm_is_between(ir, DBL_MIN, rate.value, DBL_MAX), is_safe);
    if (gm_stays_modest(shape) && gm_equals(is_safe, 1))
        return plain;
    /* A rate with a link takes an exp() at each value anyway, which can go to the deviance. The
     * plain form is quicker only if it can be chosen once for all values. */
    const struct gm_expr *deviance =
        gamma_by_deviance(ir, shape, rate.log, gm_log_of(ir, x), power);
    if (rate.log->indices.count && (shape->indices.count || is_safe->indices.count))
        return (struct gm_density){deviance, gm_is_positive(ir, x)};
    plain.holds = gm_both(ir, is_safe, plain.holds);
    return gm_form_or_spare(use, plain, deviance, x);
}

static struct gm_density gamma_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    return gamma_like(use, gm_checked_param(use, 0), gm_positive_param(use, 1), x, ITSELF);
}

/* The law of numerator / X, for a gamma X. Its scale is `op` of the numerator and `spread`. */
static struct gm_law inverted(struct gm_ir *ir, struct gm_law law, const struct gm_expr *numerator,
                              enum gm_op op, const struct gm_expr *spread)
{
    law.spelling = gm_plain_spelling(&gm_inv_gamma_family);
    law.span = law.param_spans[1] = ir->here;
    numerator = gm_require(ir, gm_binary(ir, GM_LT, gm_int(ir, 0), numerator), numerator,
                           "the numerator of an inverse gamma must be positive");
    law.params[1] = gm_binary(ir, op, numerator, spread);
    return law;
}

static struct gm_law gamma_reciprocal(struct gm_ir *ir, struct gm_law law,
                                      const struct gm_expr *numerator)
{
    const bool is_rate = law.spelling.params[1].conversion == GM_AS_IS;
    return inverted(ir, law, numerator, is_rate ? GM_MUL : GM_DIV, law.params[1]);
}

const struct gm_family gm_gamma_family = {
    .name = "gamma",
    .spellings = {{{"shape", .domain = GM_POSITIVE}, {"rate", GM_POSITIVE, .must_be_named = true}},
                  {{"shape", .domain = GM_POSITIVE},
                   {"scale", GM_POSITIVE, GM_AS_RECIPROCAL, .must_be_named = true}}},
    .hints = {{" dgamma rgamma ", "write gamma(shape, rate = r)"}},
    .as_function = "for the gamma function write exp(lgamma(x))",
    .is_positive = true,
    .draw = gamma_draw,
    .log_density = gamma_log_density,
    .tails = gamma_tails,
    .far = gamma_far,
    .draw_form = gamma_draw_form,
    .density_form = gamma_density_form,
    .reciprocal = gamma_reciprocal,
    .powers = {[GM_AT_ZERO] = {.factor = 1, .param = 0, .other = 1}},
};

static double inv_gamma_draw(struct gm_stream *stream, const double *params)
{
    return 1 / gamma_draw(stream, params);
}

/* scale / x is taken as 1 / (x lift) times scale lift, which stay finite where 1 / x would not. */
static double lift_of(double x)
{
    return x < 0x1p-1000 ? 0x1p60 : 1;
}

static double inv_gamma_log_density(const double *params, double x)
{
    const double lift = lift_of(x);
    return x == 0 ? -INFINITY
                  : gm_log_gamma_term(params[0], 1 / (x * lift), params[1] * lift) - log(x);
}

static struct gm_tails inv_gamma_tails(const double *params, double x)
{
    const double lift = lift_of(x);
    return gm_tails_swapped(gm_gamma_tails(params[0], 1 / (x * lift), params[1] * lift));
}

static struct gm_far inv_gamma_far(const double *params, struct gm_leap leap)
{
    const double shape = params[0], scale = params[1];
    /* The reciprocal grows by the factor of the leap back. */
    const struct gm_leap back = {leap.to, leap.from, -leap.by};
    return (struct gm_far){(double)gm_leap_gamma(back, shape + 1.0L, scale / leap.from),
                           (double)logl(leap.to) + gm_gamma_tail_factor(shape, scale / leap.to)};
}

static const struct gm_expr *inv_gamma_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *shape = gm_checked_param(use, 0), *scale = gm_checked_param(use, 1);
    if (shape->lo >= GM_SAFE_SHAPE)
        return gm_div(ir, scale, gm_gamma_noise(use, shape));
    if (may_be_ordinary(shape))
        return gm_draw_or_call(use, gm_is_safe_shape(ir, shape),
                               gm_div(ir, scale, gm_gamma_noise(use, shape)));
    return gm_positive_exp(ir, gm_sub(ir, gm_log_of(ir, scale), gm_log_gamma_noise(use, shape)));
}

static struct gm_density inv_gamma_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    return gamma_like(use, gm_checked_param(use, 0), gm_positive_param(use, 1), x, INVERSE);
}

const struct gm_family gm_inv_gamma_family = {
    .name = "inv_gamma",
    .spellings = {{{"shape", .domain = GM_POSITIVE},
                   {"scale", GM_POSITIVE, .must_be_named = true}}},
    .hints = {{" dinvgamma rinvgamma invgamma inverse_gamma IG ",
               "write inv_gamma(shape, scale = s)"}},
    .is_positive = true,
    .draw = inv_gamma_draw,
    .log_density = inv_gamma_log_density,
    .tails = inv_gamma_tails,
    .far = inv_gamma_far,
    .draw_form = inv_gamma_draw_form,
    .density_form = inv_gamma_density_form,
    .powers = {[GM_AT_INFINITY] = {.factor = 1, .param = 0, .other = 1}},
};

static void chi_square_as_gamma(double *params)
{
    params[0] /= 2;
    params[1] = 0.5;
}

static struct gm_law chi_square_reciprocal(struct gm_ir *ir, struct gm_law law,
                                           const struct gm_expr *numerator)
{
    law.params[0] = gm_div(ir, law.params[0], gm_real(ir, 2));
    return inverted(ir, law, numerator, GM_DIV, gm_real(ir, 2));
}

static const struct gm_expr *chi_square_draw_form(const struct gm_use *use)
{
    return gamma_by(use, gm_mul(use->ir, gm_checked_param(use, 0), gm_real(use->ir, 0.5)), GM_MUL,
                    gm_real(use->ir, 2));
}

static struct gm_density chi_square_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    const struct gm_expr *half = gm_real(use->ir, 0.5);
    const struct gm_positive rate = {half, gm_log_of(use->ir, half), .is_linked = false};
    return gamma_like(use, gm_mul(use->ir, gm_checked_param(use, 0), half), rate, x, ITSELF);
}

const struct gm_family gm_chi_square_family = {
    .name = "chi_square",
    .spellings = {{{"df", .domain = GM_POSITIVE}}},
    .hints = {{" scaled_inv_chi_square inv_chi_square ", "write df * s2 / chi_square(df)"},
              {" dchisqr dchisq rchisq chisq ", "write chi_square(df)"}},
    .expand = chi_square_as_gamma,
    .is_positive = true,
    .draw = gamma_draw,
    .log_density = gamma_log_density,
    .tails = gamma_tails,
    .far = gamma_far,
    .draw_form = chi_square_draw_form,
    .density_form = chi_square_density_form,
    .reciprocal = chi_square_reciprocal,
    .powers = {[GM_AT_ZERO] = {.factor = 0.5}},
};

/* The square root of an inv_gamma: an sd whose variance is conjugate. */

static double root_draw(struct gm_stream *stream, const double *params)
{
    return exp((log(params[1]) - gm_draw_log_gamma(stream, params[0])) / 2);
}

/* The root of the scale goes with x, so that no square overflows. */
static double root_log_density(const double *params, double x)
{
    const double ratio = sqrt(params[1]) / x;
    return x == 0 || isinf(ratio) ? -INFINITY
                                  : gm_log_gamma_term(params[0], ratio, ratio) - log(x) + M_LN2;
}

static struct gm_tails root_tails(const double *params, double x)
{
    const double ratio = fmin(sqrt(params[1]) / x, DBL_MAX);
    return gm_tails_swapped(gm_gamma_tails(params[0], ratio, ratio));
}

static struct gm_far root_far(const double *params, struct gm_leap leap)
{
    const struct gm_far square =
        inv_gamma_far(params, (struct gm_leap){leap.from * leap.from, leap.to * leap.to,
                                               leap.by * (leap.from + leap.to)});
    return (struct gm_far){square.log_ratio + (double)gm_leap_log(leap),
                           square.log_mills - (double)logl(2 * leap.to)};
}

static const struct gm_expr *root_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *shape = gm_checked_param(use, 0), *scale = gm_checked_param(use, 1);
    if (shape->lo < GM_SAFE_SHAPE && !may_be_ordinary(shape))
        return gm_call_draw(use);
    const struct gm_expr *usual =
        gm_div(ir, gm_unary(ir, GM_SQRT, scale), gm_unary(ir, GM_SQRT, gm_gamma_noise(use, shape)));
    return gm_draw_or_call(use, gm_is_safe_shape(ir, shape), usual);
}

static struct gm_density root_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    return gamma_like(use, gm_checked_param(use, 0), gm_positive_param(use, 1), x, INVERSE_SQUARE);
}

const struct gm_family gm_root_inv_gamma_family = {
    .name = "root_inv_gamma",
    .spellings = {{{"shape", .domain = GM_POSITIVE},
                   {"scale", GM_POSITIVE, .must_be_named = true}}},
    .is_positive = true,
    .draw = root_draw,
    .log_density = root_log_density,
    .tails = root_tails,
    .far = root_far,
    .draw_form = root_draw_form,
    .density_form = root_density_form,
};
