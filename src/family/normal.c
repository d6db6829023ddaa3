/* normal(mean, sd) and lognormal(meanlog, sd). */
#include "family/links.h"
#include "family/mass_form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* A draw in a tail is measured from the bound, since the mean may be too far off to resolve it. */
static double normal_draw_within(struct gm_stream *stream, const double *params,
                                 struct gm_range range)
{
    const double mean = params[0], sd = params[1], width = (range.hi - range.lo) / sd;
    const double distance = fmax(range.lo - mean, mean - range.hi) / sd;
    if (width < 1e-290 || distance > 1e290)
        return NAN;
    if (range.lo >= mean)
        return range.lo + sd * gm_draw_normal_excess(stream, distance, width);
    if (range.hi <= mean)
        return range.hi - sd * gm_draw_normal_excess(stream, distance, width);
    return mean +
           sd * gm_draw_unit_normal_within(stream, (range.lo - mean) / sd, (range.hi - mean) / sd);
}

static double normal_draw(struct gm_stream *stream, const double *params)
{
    return params[0] + params[1] * gm_stream_normal(stream);
}

static long double score(const double *params, long double x)
{
    return (x - params[0]) / params[1];
}

static double log_density_of_score(const double *params, long double z)
{
    return (double)(-z * z / 2) - log(params[1]) - GM_LOG_SQRT_2PI;
}

static double normal_log_density(const double *params, double x)
{
    return log_density_of_score(params, score(params, x));
}

static struct gm_tails normal_tails(const double *params, double x)
{
    return gm_normal_tails((double)score(params, x));
}

static struct gm_far normal_far(const double *params, struct gm_leap leap)
{
    const long double z = score(params, leap.from), by = leap.by / params[1];
    return (struct gm_far){(double)(-by * (z + by / 2)),
                           log(params[1]) + gm_log_mills_ratio(fabsl(z + by))};
}

/* GSL's is Wichura's (1988) rational function, which is good to the last digit in both tails. */
static double normal_quantile(const double *params, double p, bool is_upper)
{
    return params[0] + params[1] * (is_upper ? -1 : 1) * gsl_cdf_ugaussian_Pinv(p);
}

static const struct gm_expr *standardised(struct gm_ir *ir, const struct gm_expr *end,
                                          const struct gm_expr *mean, const struct gm_expr *per_sd)
{
    return end->op == GM_CONSTANT && isinf(end->value) ? end
                                                       : gm_mul(ir, gm_sub(ir, end, mean), per_sd);
}

/* A standard draw d sds out has a spread of 1 / d, which doubles near d resolve to 2^-52 d^2. So
 * the scalar code takes over where that, or the width of the range, would have under 26 bits. */
static const struct gm_expr *normal_within_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_ends ends = use->ends;
    const struct gm_expr *mean = use->law->params[0], *sd = gm_converted_param(use, 1);
    const struct gm_expr *per_sd = gm_div(ir, gm_real(ir, 1), sd);
    const struct gm_expr *standard[] = {standardised(ir, ends.lo, mean, per_sd),
                                        standardised(ir, ends.hi, mean, per_sd)};
    const struct gm_expr *z = gm_noise(ir, GM_NORMAL_WITHIN, use->loop, standard);

    const struct gm_expr *distance =
        gm_ends_clamp(ir, gm_ends_of(ir, standard[0], NULL), gm_negate(ir, standard[1]));
    const struct gm_expr *limit = gm_real(ir, 0x1p13);
    if (!gm_equals(ends.lo, -INFINITY) && !gm_equals(ends.hi, INFINITY)) {
        const struct gm_expr *width = gm_mul(ir, gm_sub(ir, ends.hi, ends.lo), per_sd);
        /* The shift also hands over a width that is about to underflow. */
        limit = gm_binary(ir, GM_MIN, limit,
                          gm_located(ir, gm_real(ir, -1e-280), gm_real(ir, 0x1p26), width));
    }
    const struct gm_expr *is_far = gm_binary(ir, GM_LE, limit, distance);
    const struct gm_use far = gm_use_if(use, is_far);
    return gm_select(ir, is_far, gm_call_draw(&far),
                     gm_ends_clamp(ir, ends, gm_located(ir, mean, sd, z)));
}

static const struct gm_expr *normal_draw_form(const struct gm_use *use)
{
    if (gm_is_bounded(use->ends))
        return normal_within_draw_form(use);
    return gm_located(use->ir, use->law->params[0], gm_converted_param(use, 1),
                      gm_normal_noise(use));
}

/* For a variance or a precision that differs from point to point. It takes no root, and its log is
 * a plain term, which a sum takes as the log of a product. */
static const struct gm_expr *log_density_by_square(const struct gm_use *use,
                                                   const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const bool is_var = use->law->spelling.params[1].conversion == GM_AS_SQRT;
    const struct gm_expr *spread = gm_checked_param(use, 1), *gap = gm_signed_gap(use, x, false);
    const struct gm_expr *square =
        gm_mul(ir, gm_binary(ir, is_var ? GM_DIV : GM_MUL, gap, spread), gap);
    return gm_located(ir, gm_real(ir, -GM_LOG_SQRT_2PI), gm_real(ir, -0.5),
                      gm_binary(ir, is_var ? GM_ADD : GM_SUB, square, gm_log_of(ir, spread)));
}

static struct gm_density normal_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_positive sd = gm_positive_param(use, 1);
    if (use->law->spelling.params[1].conversion != GM_AS_IS && !sd.is_linked &&
        sd.value->indices.count && !gm_is_fixed(sd.value))
        return (struct gm_density){.log_density = log_density_by_square(use, x)};
    const struct gm_expr *z =
        gm_mul(ir, gm_signed_gap(use, x, false), gm_div(ir, gm_real(ir, M_SQRT1_2), sd.value));
    const struct gm_expr *peak = gm_sub(ir, gm_real(ir, -GM_LOG_SQRT_2PI), sd.log);
    return (struct gm_density){.log_density = gm_sub(ir, peak, gm_mul(ir, z, z))};
}

static struct gm_density normal_tail_form(const struct gm_use *use, const struct gm_expr *x,
                                          bool is_upper)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *z =
        gm_div(ir, gm_signed_gap(use, x, is_upper), gm_converted_param(use, 1));
    return (struct gm_density){.log_density = gm_unary(ir, GM_LOG_PHI, z)};
}

static const struct gm_expr *normal_mass_form(const struct gm_use *use)
{
    return gm_mass_by_tails(use, normal_tail_form);
}

static void normal_moved(const struct gm_use *use, struct gm_affine_map move,
                         const struct gm_expr **params)
{
    struct gm_ir *ir = use->ir;
    params[0] = gm_moved(ir, move, use->law->params[0]);
    params[1] = gm_mul(ir, gm_converted_param(use, 1), gm_unary(ir, GM_ABS, move.scale));
}

const struct gm_family gm_normal_family = {
    .name = "normal",
    .spellings = {{{"mean", .domain = GM_FINITE}, {"sd", GM_POSITIVE, .must_be_named = true}},
                  {{"mean", .domain = GM_FINITE},
                   {"var", GM_POSITIVE, GM_AS_SQRT, .must_be_named = true}},
                  {{"mean", .domain = GM_FINITE},
                   {"prec", GM_POSITIVE, GM_AS_INVERSE_SQRT, .must_be_named = true}}},
    .hints = {{" dnorm ", "write normal(mean, prec = tau) for the dnorm of BUGS and JAGS, or "
                          "pdf(x, normal(mean, sd = s)) for that of R"},
              {" rnorm N Normal norm gaussian ",
               "write normal(mean, sd = s), or with var = or prec ="}},
    .draw = normal_draw,
    .log_density = normal_log_density,
    .tails = normal_tails,
    .far = normal_far,
    .quantile = normal_quantile,
    .draw_within = normal_draw_within,
    .draw_form = normal_draw_form,
    .density_form = normal_density_form,
    .mass_form = normal_mass_form,
    .moved = normal_moved,
};

static double lognormal_draw(struct gm_stream *stream, const double *params)
{
    return exp(normal_draw(stream, params));
}

static double lognormal_log_density(const double *params, double x)
{
    return x == 0 ? -INFINITY : log_density_of_score(params, score(params, logl(x))) - log(x);
}

static struct gm_tails lognormal_tails(const double *params, double x)
{
    return gm_normal_tails((double)score(params, logl(x)));
}

static struct gm_far lognormal_far(const double *params, struct gm_leap leap)
{
    const long double start = logl(leap.from), growth = gm_leap_log(leap);
    const struct gm_far far = normal_far(params, (struct gm_leap){start, start + growth, growth});
    return (struct gm_far){(double)(far.log_ratio - growth),
                           (double)(far.log_mills + start + growth)};
}

static double lognormal_quantile(const double *params, double p, bool is_upper)
{
    return exp(normal_quantile(params, p, is_upper));
}

static const struct gm_expr *lognormal_draw_form(const struct gm_use *use)
{
    return gm_positive_exp(use->ir, gm_located(use->ir, gm_checked_param(use, 0),
                                               gm_converted_param(use, 1), gm_normal_noise(use)));
}

static struct gm_density lognormal_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *log_x = gm_log_of(ir, x);
    return (struct gm_density){gm_sub(ir, normal_density_form(use, log_x).log_density, log_x),
                               gm_is_positive(ir, x)};
}

static struct gm_density lognormal_tail_form(const struct gm_use *use, const struct gm_expr *x,
                                             bool is_upper)
{
    return normal_tail_form(use, gm_log_of(use->ir, gm_clamp(use->ir, x, 0, INFINITY)), is_upper);
}

static const struct gm_expr *lognormal_mass_form(const struct gm_use *use)
{
    return gm_mass_by_tails(use, lognormal_tail_form);
}

const struct gm_family gm_lognormal_family = {
    .name = "lognormal",
    .spellings = {{{"meanlog", .domain = GM_FINITE}, {"sd", GM_POSITIVE, .must_be_named = true}},
                  {{"meanlog", .domain = GM_FINITE},
                   {"var", GM_POSITIVE, GM_AS_SQRT, .must_be_named = true}},
                  {{"meanlog", .domain = GM_FINITE},
                   {"prec", GM_POSITIVE, GM_AS_INVERSE_SQRT, .must_be_named = true}}},
    .hints = {{" dlnorm rlnorm ", "write lognormal(meanlog, prec = tau), or with sd = or var ="}},
    .is_positive = true,
    .draw = lognormal_draw,
    .log_density = lognormal_log_density,
    .tails = lognormal_tails,
    .far = lognormal_far,
    .quantile = lognormal_quantile,
    .draw_form = lognormal_draw_form,
    .density_form = lognormal_density_form,
    .mass_form = lognormal_mass_form,
};
