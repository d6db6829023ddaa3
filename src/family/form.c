#include "family/form.h"

#include "family/law_parts.h"
#include "family/special.h"
#include "ir/matrix_calls.h"

#include <float.h>
#include <math.h>

struct gm_ends gm_ends_of(struct gm_ir *ir, const struct gm_expr *lo, const struct gm_expr *hi)
{
    return (struct gm_ends){lo ? lo : gm_real(ir, -INFINITY), hi ? hi : gm_real(ir, INFINITY)};
}

bool gm_is_bounded(struct gm_ends ends)
{
    return !gm_equals(ends.lo, -INFINITY) || !gm_equals(ends.hi, INFINITY);
}

static const struct gm_expr *larger(struct gm_ir *ir, const struct gm_expr *a,
                                    const struct gm_expr *b)
{
    if (a->lo >= b->hi && !b->may_fail)
        return a;
    return b->lo >= a->hi && !a->may_fail ? b : gm_binary(ir, GM_MAX, a, b);
}

static const struct gm_expr *smaller(struct gm_ir *ir, const struct gm_expr *a,
                                     const struct gm_expr *b)
{
    if (a->hi <= b->lo && !b->may_fail)
        return a;
    return b->hi <= a->lo && !a->may_fail ? b : gm_binary(ir, GM_MIN, a, b);
}

struct gm_ends gm_ends_meet(struct gm_ir *ir, struct gm_ends a, struct gm_ends b)
{
    return (struct gm_ends){larger(ir, a.lo, b.lo), smaller(ir, a.hi, b.hi)};
}

struct gm_ends gm_ends_scaled(struct gm_ir *ir, const struct gm_expr *lo, const struct gm_expr *hi,
                              const struct gm_expr *scale)
{
    const struct gm_expr *flips = gm_binary(ir, GM_LT, scale, gm_int(ir, 0));
    return (struct gm_ends){gm_select(ir, flips, hi, lo), gm_select(ir, flips, lo, hi)};
}

const struct gm_expr *gm_ends_have(struct gm_ir *ir, struct gm_ends ends, const struct gm_expr *x)
{
    return gm_both(ir, gm_binary(ir, GM_LE, ends.lo, x), gm_binary(ir, GM_LE, x, ends.hi));
}

const struct gm_expr *gm_ends_clamp(struct gm_ir *ir, struct gm_ends ends, const struct gm_expr *x)
{
    return smaller(ir, larger(ir, x, ends.lo), ends.hi);
}

const struct gm_expr *gm_clamp(struct gm_ir *ir, const struct gm_expr *x, double lo, double hi)
{
    return gm_ends_clamp(ir, (struct gm_ends){gm_real(ir, lo), gm_real(ir, hi)}, x);
}

const struct gm_expr *gm_both(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b)
{
    return gm_equals(b, 1) ? a : gm_and(ir, a, b);
}

const struct gm_expr *gm_only_if(struct gm_ir *ir, const struct gm_expr *condition,
                                 const struct gm_expr *log_weight)
{
    return gm_select(ir, condition, log_weight, gm_real(ir, -INFINITY));
}

const struct gm_expr *gm_if_taken(const struct gm_use *use, const struct gm_expr *e)
{
    /* A gradient drops a branch that is NaN (gradient/smooth.h), but keeps 0 / 0. */
    if (use->is_needed)
        return gm_mul(use->ir, e, gm_div(use->ir, use->taken, use->taken));
    return gm_select(use->ir, use->taken, e, gm_real(use->ir, NAN));
}

struct gm_use gm_use_if(const struct gm_use *use, const struct gm_expr *condition)
{
    struct gm_use narrower = *use;
    narrower.taken = gm_and(use->ir, use->taken, condition);
    return narrower;
}

struct gm_use gm_use_unless(const struct gm_use *use, const struct gm_expr *condition)
{
    return gm_use_if(use, condition->op == GM_LE
                              ? gm_binary(use->ir, GM_LT, condition->args[1], condition->args[0])
                              : gm_not(use->ir, condition));
}

const struct gm_expr *gm_checked_param(const struct gm_use *use, int param)
{
    const struct gm_param *wanted = &use->law->spelling.params[param];
    const struct gm_expr *written = use->law->params[param];
    const struct gm_range range = gm_domains[wanted->domain].range;
    const struct gm_span outer = gm_enter_span(use->ir, use->law->param_spans[param]);
    const struct gm_expr *checked =
        gm_within(use->ir, wanted->rank ? written->args[0] : written, range.lo, range.hi);
    use->ir->here = outer;
    return checked;
}

const struct gm_expr *gm_converted_param(const struct gm_use *use, int param)
{
    struct gm_ir *ir = use->ir;
    const struct gm_param *wanted = &use->law->spelling.params[param];
    const enum gm_conversion how = wanted->conversion;
    const struct gm_expr *written = use->law->params[param];
    const struct gm_span outer = gm_enter_span(ir, use->law->param_spans[param]);
    const struct gm_expr *e = how == GM_AS_CHOLESKY ? gm_cholesky(ir, written, use->law->dimension)
                                                    : gm_checked_param(use, param);
    if (how == GM_AS_SQRT || how == GM_AS_INVERSE_SQRT)
        e = gm_unary(ir, GM_SQRT, e);
    if (how == GM_AS_RECIPROCAL || how == GM_AS_INVERSE_SQRT)
        e = gm_div(ir, gm_real(ir, 1), e);
    if (how == GM_AS_IS && wanted->rank)
        e = gm_remake(ir, written, &e);
    ir->here = outer;
    return e;
}

enum gm_op gm_rate_op(const struct gm_use *use, int param)
{
    return use->law->spelling.params[param].conversion == GM_AS_RECIPROCAL ? GM_MUL : GM_DIV;
}

const struct gm_expr *gm_uniform_noise(const struct gm_use *use)
{
    return gm_noise(use->ir, GM_UNIFORM, use->loop, NULL);
}

const struct gm_expr *gm_normal_noise(const struct gm_use *use)
{
    return gm_noise(use->ir, GM_NORMAL, use->loop, NULL);
}

const struct gm_expr *gm_exponential_noise(const struct gm_use *use)
{
    return gm_negate(use->ir, gm_log_of(use->ir, gm_uniform_noise(use)));
}

const struct gm_expr *gm_gamma_noise(const struct gm_use *use, const struct gm_expr *shape)
{
    return gm_noise(use->ir, GM_GAMMA, use->loop, &shape);
}

const struct gm_expr *gm_log_gamma_noise(const struct gm_use *use, const struct gm_expr *shape)
{
    struct gm_ir *ir = use->ir;
    if (shape->lo >= GM_SAFE_SHAPE)
        return gm_log_of(ir, gm_gamma_noise(use, shape));
    const struct gm_expr *larger = gm_gamma_noise(use, gm_plus(ir, shape, 1));
    return gm_add(ir, gm_log_of(ir, larger),
                  gm_div(ir, gm_log_of(ir, gm_uniform_noise(use)), shape));
}

const struct gm_expr *gm_die_noise(const struct gm_use *use, const struct gm_expr *sides)
{
    return gm_unary(use->ir, GM_CEIL, gm_mul(use->ir, gm_uniform_noise(use), sides));
}

const struct gm_expr *gm_draw_or_call(const struct gm_use *use, const struct gm_expr *holds,
                                      const struct gm_expr *usual)
{
    if (gm_equals(holds, 1))
        return usual;
    const struct gm_use elsewhere = gm_use_unless(use, holds);
    return gm_select(use->ir, holds, usual, gm_call_draw(&elsewhere));
}

const struct gm_expr *gm_is_safe_shape(struct gm_ir *ir, const struct gm_expr *shape)
{
    return shape->lo >= GM_SAFE_SHAPE ? gm_int(ir, 1)
                                      : gm_binary(ir, GM_LE, gm_real(ir, GM_SAFE_SHAPE), shape);
}

const struct gm_expr *gm_is_between(struct gm_ir *ir, double lo, const struct gm_expr *x, double hi)
{
    /* One comparison is enough to pass a failure on. */
    if (x->lo >= lo)
        return gm_binary(ir, GM_LE, x, gm_real(ir, hi));
    return gm_ends_have(ir, (struct gm_ends){gm_real(ir, lo), gm_real(ir, hi)}, x);
}

const struct gm_expr *gm_is_positive(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_is_between(ir, DBL_TRUE_MIN, x, DBL_MAX);
}

const struct gm_expr *gm_is_fraction(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_is_between(ir, DBL_TRUE_MIN, x, GM_BELOW_ONE);
}

const struct gm_expr *gm_is_modest(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_is_between(ir, 0, x, GM_MODEST);
}

const struct gm_expr *gm_plus(struct gm_ir *ir, const struct gm_expr *x, double constant)
{
    return gm_add(ir, x, gm_real(ir, constant));
}

const struct gm_expr *gm_log_of(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_unary(ir, GM_LOG, x);
}

const struct gm_expr *gm_log1m_of(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_unary(ir, GM_LOG1P, gm_negate(ir, x));
}

const struct gm_expr *gm_lgamma_of(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_unary(ir, GM_LGAMMA, x);
}

const struct gm_expr *gm_log_factorial(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_lgamma_of(ir, gm_plus(ir, x, 1));
}

const struct gm_expr *gm_beta_constant(struct gm_ir *ir, const struct gm_expr *a,
                                       const struct gm_expr *b, const struct gm_expr *total)
{
    return gm_sub(ir, gm_lgamma_of(ir, total),
                  gm_add(ir, gm_lgamma_of(ir, a), gm_lgamma_of(ir, b)));
}

const struct gm_expr *gm_unnegated(const struct gm_expr *e)
{
    return e->op == GM_MUL && gm_equals(e->args[1], -1) ? e->args[0] : NULL;
}

const struct gm_expr *gm_hypergeometric_series(struct gm_ir *ir, const struct gm_expr *a,
                                               const struct gm_expr *b, const struct gm_expr *z,
                                               int terms)
{
    const struct gm_expr *one = gm_real(ir, 1), *sum = one;
    for (int j = terms - 2; j >= 0; j--) {
        const struct gm_expr *ratio = gm_div(ir, a ? gm_plus(ir, a, j) : one,
                                             gm_mul(ir, gm_plus(ir, b, j), gm_real(ir, j + 1)));
        sum = gm_located(ir, one, gm_mul(ir, z, ratio), sum);
    }
    return sum;
}

const struct gm_expr *gm_log_sum_exp(struct gm_ir *ir, const struct gm_index *index,
                                     const struct gm_expr *first, const struct gm_expr *last,
                                     const struct gm_expr *term)
{
    const struct gm_loop again = gm_loop_of(gm_index_copy(ir, index));
    const struct gm_expr *top = gm_reduce_between(ir, GM_GREATEST, index, first, last, term);
    top = gm_clamp(ir, gm_rename_bound(ir, top, &again), -DBL_MAX, DBL_MAX);
    term = gm_unary(ir, GM_EXP, gm_sub(ir, term, top));
    return gm_add(ir, top, gm_log_of(ir, gm_reduce_between(ir, GM_SUM, index, first, last, term)));
}

const struct gm_expr *gm_log_sum_shift(const struct gm_expr *e)
{
    static const enum gm_op path[] = {GM_LOG, GM_SUM, GM_EXP};
    const struct gm_expr *part = e->op == GM_ADD ? e->args[1] : NULL;
    for (size_t i = 0; part && i < GM_COUNT(path); i++)
        part = part->op == path[i] ? part->args[0] : NULL;
    return part && part->op == GM_SUB && part->args[1] == e->args[0] ? e->args[0] : NULL;
}

const struct gm_expr *gm_located(struct gm_ir *ir, const struct gm_expr *location,
                                 const struct gm_expr *scale, const struct gm_expr *noise)
{
    return gm_add(ir, location, gm_mul(ir, noise, scale));
}

const struct gm_expr *gm_positive_exp(struct gm_ir *ir, const struct gm_expr *log_value)
{
    return gm_clamp(ir, gm_unary(ir, GM_EXP, log_value), DBL_MIN, DBL_MAX);
}

const struct gm_expr *gm_off_zero(struct gm_ir *ir, const struct gm_expr *shape,
                                  const struct gm_expr *quotient)
{
    return shape->lo >= 1 ? quotient : gm_clamp(ir, quotient, DBL_MIN, INFINITY);
}

const struct gm_expr *gm_moved(struct gm_ir *ir, struct gm_affine_map move, const struct gm_expr *x)
{
    const struct gm_expr *scaled = gm_equals(move.scale, 1) ? x : gm_mul(ir, x, move.scale);
    return gm_equals(move.shift, 0) ? scaled : gm_add(ir, move.shift, scaled);
}
