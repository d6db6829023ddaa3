/* Draws from the families that samplers spend their time in, as expressions over the vector
 * primitives, which the optimiser hoists and fuses.
 *
 * Each operation may be a dispatch on a serial chain, so there are as few as will do. A location
 * that is not finite makes a draw that is not, which no store takes, so it has no check here. */
#include "family/law_parts.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

static const struct gm_expr *uniform(const struct gm_use *use)
{
    return gm_noise(use->ir, GM_UNIFORM, use->loop, NULL);
}

static const struct gm_expr *log_uniform(const struct gm_use *use)
{
    return gm_unary(use->ir, GM_LOG, uniform(use));
}

static const struct gm_expr *normal(const struct gm_use *use)
{
    return gm_noise(use->ir, GM_NORMAL, use->loop, NULL);
}

static const struct gm_expr *scaled(struct gm_ir *ir, const struct gm_expr *location,
                                    const struct gm_expr *scale, const struct gm_expr *noise)
{
    return gm_add(ir, location, gm_mul(ir, noise, scale));
}

static const struct gm_expr *positive_exp(struct gm_ir *ir, const struct gm_expr *log_value)
{
    return gm_clamp(ir, gm_unary(ir, GM_EXP, log_value), DBL_MIN, DBL_MAX);
}

static const struct gm_expr *draw_point(const struct gm_use *use)
{
    const struct gm_expr *value = use->law->params[0];
    if (!gm_is_bounded(use->ends))
        return value;
    return gm_require(use->ir, gm_ends_have(use->ir, use->ends, value), value,
                      "the point lies outside the bounds of within");
}

static const struct gm_expr *draw_uniform(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *lo = use->law->params[0], *hi = use->law->params[1];
    const struct gm_expr *width = gm_within(ir, gm_sub(ir, hi, lo), DBL_TRUE_MIN, INFINITY);
    return scaled(ir, lo, width, uniform(use));
}

/* Up to this many values, 52 bits make each equally likely to one part in a million. */
static const double few_values = 0x1p32;

/* From 1 to `sides`. */
static const struct gm_expr *die(const struct gm_use *use, const struct gm_expr *sides)
{
    return gm_unary(use->ir, GM_CEIL, gm_mul(use->ir, uniform(use), sides));
}

static const struct gm_expr *draw_int_uniform(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *lo = use->law->params[0], *hi = use->law->params[1];
    if (!(hi->hi - lo->lo < few_values))
        return NULL;
    const struct gm_expr *before = gm_sub(ir, lo, gm_int(ir, 1));
    return gm_add(ir, before, die(use, gm_within(ir, gm_sub(ir, hi, before), 1, INFINITY)));
}

static const struct gm_expr *draw_dice_sum(const struct gm_use *use)
{
    const struct gm_expr *n = use->law->params[0], *sides = gm_checked_param(use, 1);
    if (n->op != GM_CONSTANT || !(n->value >= 1 && n->value <= 16) || sides->hi > few_values)
        return NULL;
    const struct gm_expr *sum = die(use, sides);
    for (int thrown = 1; thrown < (int)n->value; thrown++)
        sum = gm_add(use->ir, sum, die(use, sides));
    return sum;
}

static const struct gm_expr *draw_bernoulli(const struct gm_use *use)
{
    return gm_binary(use->ir, GM_LT, uniform(use), gm_checked_param(use, 0));
}

static const struct gm_expr *draw_bernoulli_logit(const struct gm_use *use)
{
    return gm_binary(use->ir, GM_LT, uniform(use),
                     gm_unary(use->ir, GM_INV_LOGIT, use->law->params[0]));
}

static const struct gm_expr *draw_categorical(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const bool is_log = use->law->dist->family == &gm_categorical_log_family;
    const struct gm_expr *table = use->law->params[0];
    const struct gm_index *k = table->loop->index[0];
    const struct gm_expr *weight = gm_select(ir, gm_ends_have(ir, use->ends, gm_index_value(ir, k)),
                                             table->args[0], gm_real(ir, is_log ? -INFINITY : 0));
    return gm_choose(ir, is_log ? GM_CHOOSE_LOG : GM_CHOOSE, use->loop, k, weight);
}

static const struct gm_expr *standardised(struct gm_ir *ir, const struct gm_expr *end,
                                          const struct gm_expr *mean, const struct gm_expr *per_sd)
{
    return end->op == GM_CONSTANT && isinf(end->value) ? end
                                                       : gm_mul(ir, gm_sub(ir, end, mean), per_sd);
}

/* A standard draw d sds out has a spread of 1 / d, which doubles near d resolve to 2^-52 d^2. So
 * the general route takes over where that, or the width of the range, would have under 26 bits. */
static const struct gm_expr *draw_normal_within(const struct gm_use *use)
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
                          scaled(ir, gm_real(ir, -1e-280), gm_real(ir, 0x1p26), width));
    }
    const struct gm_expr *is_far = gm_binary(ir, GM_LE, limit, distance);
    const struct gm_use far = gm_use_if(use, is_far);
    return gm_select(ir, is_far, gm_call_draw(&far),
                     gm_ends_clamp(ir, ends, scaled(ir, mean, sd, z)));
}

static const struct gm_expr *draw_normal(const struct gm_use *use)
{
    if (gm_is_bounded(use->ends))
        return draw_normal_within(use);
    return scaled(use->ir, use->law->params[0], gm_converted_param(use, 1), normal(use));
}

static const struct gm_expr *draw_lognormal(const struct gm_use *use)
{
    return positive_exp(use->ir, scaled(use->ir, gm_checked_param(use, 0),
                                        gm_converted_param(use, 1), normal(use)));
}

/* From this shape up, a gamma is under 1e-300 with a probability of 1e-30. */
static const double safe_shape = 0.1;

static const struct gm_expr *unit_gamma(const struct gm_use *use, const struct gm_expr *shape)
{
    return gm_noise(use->ir, GM_GAMMA, use->loop, &shape);
}

static const struct gm_expr *log_gamma(const struct gm_use *use, const struct gm_expr *shape)
{
    struct gm_ir *ir = use->ir;
    if (shape->lo >= safe_shape)
        return gm_unary(ir, GM_LOG, unit_gamma(use, shape));
    const struct gm_expr *larger = unit_gamma(use, gm_add(ir, shape, gm_real(ir, 1)));
    return gm_add(ir, gm_unary(ir, GM_LOG, larger), gm_div(ir, log_uniform(use), shape));
}

/* Keeps the quotient of a gamma off 0. From a shape of 1 up, no double can divide it down to 0. */
static const struct gm_expr *off_zero(struct gm_ir *ir, const struct gm_expr *shape,
                                      const struct gm_expr *quotient)
{
    return shape->lo >= 1 ? quotient : gm_clamp(ir, quotient, DBL_MIN, INFINITY);
}

/* Whether the shape is left to the run, and is then most likely not tiny. */
static bool is_open(const struct gm_expr *shape)
{
    return shape->hi >= 1 && !gm_is_fixed(shape);
}

/* `usual`, but the general route where the shape turns out tiny. */
static const struct gm_expr *unless_tiny(const struct gm_use *use, const struct gm_expr *shape,
                                         const struct gm_expr *usual)
{
    const struct gm_expr *is_tiny = gm_binary(use->ir, GM_LT, shape, gm_real(use->ir, safe_shape));
    const struct gm_use tiny = gm_use_if(use, is_tiny);
    return gm_select(use->ir, is_tiny, gm_call_draw(&tiny), usual);
}

/* `op` is GM_DIV if `spread` is a rate, and GM_MUL if it is a scale. */
static const struct gm_expr *gamma_by(const struct gm_use *use, const struct gm_expr *shape,
                                      enum gm_op op, const struct gm_expr *spread)
{
    struct gm_ir *ir = use->ir;
    /* An underflow does no harm if the scale cannot lift the draw back among the normal doubles. */
    if (shape->lo >= safe_shape || (op == GM_DIV ? 1 / spread->lo : spread->hi) <= 1e8)
        return off_zero(ir, shape, gm_binary(ir, op, unit_gamma(use, shape), spread));
    if (is_open(shape))
        return unless_tiny(use, shape,
                           off_zero(ir, shape, gm_binary(ir, op, unit_gamma(use, shape), spread)));
    return positive_exp(ir, gm_binary(ir, op == GM_DIV ? GM_SUB : GM_ADD, log_gamma(use, shape),
                                      gm_unary(ir, GM_LOG, spread)));
}

static enum gm_op rate_op(const struct gm_use *use, int param)
{
    return use->law->dist->params[param].conversion == GM_AS_RECIPROCAL ? GM_MUL : GM_DIV;
}

static const struct gm_expr *draw_gamma(const struct gm_use *use)
{
    return gamma_by(use, gm_checked_param(use, 0), rate_op(use, 1), gm_checked_param(use, 1));
}

static const struct gm_expr *half_df(const struct gm_use *use)
{
    return gm_mul(use->ir, gm_checked_param(use, 0), gm_real(use->ir, 0.5));
}

static const struct gm_expr *draw_chi_square(const struct gm_use *use)
{
    return gamma_by(use, half_df(use), GM_MUL, gm_real(use->ir, 2));
}

static const struct gm_expr *draw_inv_gamma(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *shape = gm_checked_param(use, 0), *scale = gm_checked_param(use, 1);
    if (shape->lo >= safe_shape)
        return gm_div(ir, scale, unit_gamma(use, shape));
    if (is_open(shape))
        return unless_tiny(use, shape, gm_div(ir, scale, unit_gamma(use, shape)));
    return positive_exp(ir, gm_sub(ir, gm_unary(ir, GM_LOG, scale), log_gamma(use, shape)));
}

static const struct gm_expr *draw_exponential(const struct gm_use *use)
{
    return gm_binary(use->ir, rate_op(use, 0), gm_negate(use->ir, log_uniform(use)),
                     gm_checked_param(use, 0));
}

static const struct gm_expr *draw_beta(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *a = gm_checked_param(use, 0), *b = gm_checked_param(use, 1), *share;
    if (a->lo >= safe_shape && b->lo >= safe_shape) {
        const struct gm_expr *first = unit_gamma(use, a);
        share = gm_div(ir, first, gm_add(ir, first, unit_gamma(use, b)));
    } else {
        const struct gm_expr *first = log_gamma(use, a);
        share = gm_unary(ir, GM_INV_LOGIT, gm_sub(ir, first, log_gamma(use, b)));
    }
    return gm_clamp(ir, off_zero(ir, a, share), -INFINITY, GM_BELOW_ONE);
}

static const struct gm_expr *draw_dirichlet(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_loop *elements = use->law->params[0]->loop;
    const struct gm_expr *alpha = gm_checked_param(use, 0);
    /* Some gammas may underflow, as long as their sum is too large to lift them back. */
    const size_t n = use->law->dimension;
    if (n < 2 || (alpha->lo < safe_shape && alpha->lo * (double)n < 1))
        return NULL;
    const struct gm_loop each = gm_loop_join(use->loop, elements);
    const struct gm_expr *gammas = gm_table(ir, elements, gm_noise(ir, GM_GAMMA, &each, &alpha));
    const struct gm_loop terms = gm_loop_copy(ir, elements), shares = gm_loop_copy(ir, elements);
    const struct gm_expr *total =
        gm_reduce(ir, GM_SUM, terms.index[0], gm_pick(ir, gammas, gm_loop_position(ir, &terms)));
    const struct gm_expr *share = gm_mul(ir, gm_pick(ir, gammas, gm_loop_position(ir, &shares)),
                                         gm_div(ir, gm_real(ir, 1), total));
    return gm_table(ir, &shares, gm_clamp(ir, off_zero(ir, alpha, share), -INFINITY, GM_BELOW_ONE));
}

static const struct gm_expr *draw_student_t(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *half = half_df(use);
    if (half->lo < safe_shape)
        return NULL;
    const struct gm_expr *spread = gm_unary(ir, GM_SQRT, gm_div(ir, half, unit_gamma(use, half)));
    return scaled(ir, use->law->params[1], gm_mul(ir, gm_checked_param(use, 2), spread),
                  normal(use));
}

static const struct gm_expr *draw_laplace(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *first = uniform(use);
    return scaled(ir, use->law->params[0], gm_checked_param(use, 1),
                  gm_unary(ir, GM_LOG, gm_div(ir, first, uniform(use))));
}

/* As gm_draw_inv_gaussian(). The two roots are mean / ratio and mean * ratio. */
static const struct gm_expr *draw_inv_gaussian(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *mean = gm_checked_param(use, 0), *z = normal(use), *one = gm_real(ir, 1);
    const struct gm_expr *factor = gm_div(ir, gm_real(ir, 0.5), gm_checked_param(use, 1));
    const struct gm_expr *w = gm_mul(ir, gm_mul(ir, z, z), gm_mul(ir, mean, factor));
    const struct gm_expr *ratio = scaled(ir, gm_add(ir, w, one), gm_unary(ir, GM_SQRT, w),
                                         gm_unary(ir, GM_SQRT, gm_add(ir, w, gm_real(ir, 2))));
    const struct gm_expr *is_smaller =
        gm_binary(ir, GM_LE, gm_mul(ir, uniform(use), gm_add(ir, ratio, one)), ratio);
    return gm_clamp(ir, gm_select(ir, is_smaller, gm_div(ir, mean, ratio), gm_mul(ir, mean, ratio)),
                    DBL_MIN, INFINITY);
}

static const struct {
    const struct gm_family *family;
    const struct gm_expr *(*draw)(const struct gm_use *use); /* NULL where it does not serve */
    bool truncates;
} forms[] = {
    {&gm_point_family, draw_point, true},
    {&gm_uniform_family, draw_uniform, false},
    {&gm_int_uniform_family, draw_int_uniform, false},
    {&gm_dice_sum_family, draw_dice_sum, false},
    {&gm_bernoulli_family, draw_bernoulli, false},
    {&gm_bernoulli_logit_family, draw_bernoulli_logit, false},
    {&gm_categorical_family, draw_categorical, true},
    {&gm_categorical_log_family, draw_categorical, true},
    {&gm_normal_family, draw_normal, true},
    {&gm_lognormal_family, draw_lognormal, false},
    {&gm_gamma_family, draw_gamma, false},
    {&gm_chi_square_family, draw_chi_square, false},
    {&gm_inv_gamma_family, draw_inv_gamma, false},
    {&gm_exponential_family, draw_exponential, false},
    {&gm_beta_family, draw_beta, false},
    {&gm_dirichlet_family, draw_dirichlet, false},
    {&gm_student_t_family, draw_student_t, false},
    {&gm_laplace_family, draw_laplace, false},
    {&gm_inv_gaussian_family, draw_inv_gaussian, false},
};

const struct gm_expr *gm_family_draw_expr(const struct gm_use *use)
{
    const struct gm_expr *draw = NULL;
    for (size_t i = 0; i < GM_COUNT(forms); i++)
        if (forms[i].family == use->law->dist->family &&
            (forms[i].truncates || !gm_is_bounded(use->ends)))
            draw = forms[i].draw(use);
    return draw ? draw : gm_call_draw(use);
}
