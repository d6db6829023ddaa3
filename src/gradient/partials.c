#include "gradient/partials.h"

#include "family/form.h"
#include "family/special.h"

#include <math.h>

static struct gm_partial plain(const struct gm_expr *value)
{
    return (struct gm_partial){.value = value};
}

static struct gm_partial with_pole(const struct gm_expr *value)
{
    return (struct gm_partial){value, .has_pole = true};
}

static struct gm_partial where(struct gm_ir *ir, const struct gm_expr *condition)
{
    return (struct gm_partial){gm_real(ir, 1), .condition = condition};
}

static const struct gm_expr *inverse(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_div(ir, gm_real(ir, 1), x);
}

static const struct gm_expr *one_less(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_sub(ir, gm_real(ir, 1), x);
}

static const struct gm_expr *digamma(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_unary(ir, GM_DIGAMMA, x);
}

static const struct gm_expr *with_argument(struct gm_ir *ir, const struct gm_expr *e, int argument,
                                           const struct gm_expr *value)
{
    const struct gm_expr **args =
        GM_COPY(ir->arena, const struct gm_expr *, e->args, (size_t)e->arg_count);
    args[argument] = value;
    return gm_remake(ir, e, args);
}

/* Scalar code has no formula to work from. A central difference keeps about eight digits. */
static struct gm_partial by_difference(struct gm_ir *ir, const struct gm_expr *e, int argument)
{
    const struct gm_expr *x = e->args[argument];
    const struct gm_expr *step =
        gm_mul(ir, gm_plus(ir, gm_unary(ir, GM_ABS, x), 1e-3), gm_real(ir, 4e-6));
    const struct gm_expr *rise = gm_sub(ir, with_argument(ir, e, argument, gm_add(ir, x, step)),
                                        with_argument(ir, e, argument, gm_sub(ir, x, step)));
    return with_pole(gm_div(ir, rise, gm_add(ir, step, step)));
}

static struct gm_partial of_unary(struct gm_ir *ir, const struct gm_expr *e)
{
    const struct gm_expr *x = e->args[0], *square = gm_mul(ir, x, x);
    switch (e->op) {
    case GM_ABS:
        return plain(gm_select(ir, gm_binary(ir, GM_LT, x, gm_real(ir, 0)), gm_real(ir, -1),
                               gm_real(ir, 1)));
    case GM_SQRT:
        return with_pole(gm_div(ir, gm_real(ir, 0.5), e));
    case GM_EXP:
        return plain(e);
    case GM_LOG:
        return with_pole(inverse(ir, x));
    case GM_LOG1P:
        return with_pole(inverse(ir, gm_plus(ir, x, 1)));
    case GM_EXPM1:
        return plain(gm_unary(ir, GM_EXP, x));
    case GM_SIN:
        return plain(gm_unary(ir, GM_COS, x));
    case GM_COS:
        return plain(gm_negate(ir, gm_unary(ir, GM_SIN, x)));
    case GM_TAN:
        return plain(gm_plus(ir, gm_mul(ir, e, e), 1));
    case GM_TANH:
        return plain(one_less(ir, gm_mul(ir, e, e)));
    case GM_ASIN:
    case GM_ACOS:
        return with_pole(gm_div(ir, gm_real(ir, e->op == GM_ASIN ? 1 : -1),
                                gm_unary(ir, GM_SQRT, one_less(ir, square))));
    case GM_ATAN:
        return plain(inverse(ir, gm_plus(ir, square, 1)));
    case GM_SINH:
        return plain(gm_unary(ir, GM_COSH, x));
    case GM_COSH:
        return plain(gm_unary(ir, GM_SINH, x));
    case GM_ASINH:
    case GM_ACOSH:
        return with_pole(
            inverse(ir, gm_unary(ir, GM_SQRT, gm_plus(ir, square, e->op == GM_ASINH ? 1 : -1))));
    case GM_ATANH:
        return with_pole(inverse(ir, one_less(ir, square)));
    case GM_LGAMMA:
        return with_pole(digamma(ir, x));
    case GM_LOGIT:
        return with_pole(inverse(ir, gm_mul(ir, x, one_less(ir, x))));
    case GM_INV_LOGIT:
        return plain(gm_mul(ir, e, one_less(ir, e)));
    case GM_LOG1P_EXP:
        return plain(gm_unary(ir, GM_INV_LOGIT, x));
    case GM_LOG_PHI:
        return with_pole(gm_unary(
            ir, GM_EXP,
            gm_sub(ir, gm_located(ir, gm_real(ir, -GM_LOG_SQRT_2PI), gm_real(ir, -0.5), square),
                   e)));
    default:
        return by_difference(ir, e, 0);
    }
}

static struct gm_partial of_binary(struct gm_ir *ir, const struct gm_expr *e, int argument)
{
    const struct gm_expr *a = e->args[0], *b = e->args[1];
    const struct gm_expr *own = e->args[argument], *other = e->args[!argument];
    const struct gm_expr *sign = gm_real(ir, argument ? -1 : 1);
    switch (e->op) {
    case GM_ADD:
        return plain(gm_real(ir, 1));
    case GM_SUB:
        return plain(sign);
    case GM_MUL:
        return plain(other);
    case GM_DIV:
        if (argument)
            return with_pole(gm_negate(ir, gm_mul(ir, e, inverse(ir, b))));
        return (struct gm_partial){inverse(ir, b), .has_pole = b->indices.count > 0};
    case GM_MOD:
        return plain(argument ? gm_div(ir, gm_sub(ir, e, a), b) : sign);
    case GM_POW:
        return with_pole(argument ? gm_mul(ir, e, gm_log_of(ir, a))
                                  : gm_mul(ir, b, gm_binary(ir, GM_POW, a, gm_plus(ir, b, -1))));
    case GM_MIN:
    case GM_MAX: {
        const enum gm_op wins = argument ? GM_LT : GM_LE;
        return where(ir, e->op == GM_MIN ? gm_binary(ir, wins, own, other)
                                         : gm_binary(ir, wins, other, own));
    }
    case GM_ATAN2:
        return with_pole(
            gm_div(ir, gm_mul(ir, other, sign), gm_add(ir, gm_mul(ir, a, a), gm_mul(ir, b, b))));
    case GM_LBETA:
        return with_pole(gm_sub(ir, digamma(ir, own), digamma(ir, gm_add(ir, a, b))));
    case GM_LCHOOSE:
        return with_pole(gm_mul(ir,
                                gm_sub(ir, digamma(ir, gm_plus(ir, own, 1)),
                                       digamma(ir, gm_plus(ir, gm_sub(ir, a, b), 1))),
                                sign));
    case GM_ELSE:
        return where(ir, gm_binary(ir, GM_EQ, gm_unary(ir, GM_FAILS, a), gm_int(ir, argument)));
    default:
        return by_difference(ir, e, argument);
    }
}

/* The product of the other terms, which may not be found by dividing by one that is 0. */
static struct gm_partial of_product(struct gm_ir *ir, const struct gm_expr *e)
{
    const struct gm_expr *is_zero = gm_binary(ir, GM_EQ, e->args[0], gm_real(ir, 0));
    const struct gm_expr *factor = gm_select(ir, is_zero, gm_real(ir, 1), e->args[0]);
    const struct gm_expr *zeros =
        gm_reduce_between(ir, GM_SUM, e->loop->index[0], e->args[1], e->args[2], is_zero);
    return (struct gm_partial){gm_div(ir, with_argument(ir, e, 0, factor), factor),
                               .condition = gm_binary(ir, GM_EQ, zeros, is_zero)};
}

/* Terms that tie share the derivative. */
static struct gm_partial of_extreme(struct gm_ir *ir, const struct gm_expr *e)
{
    const struct gm_expr *wins = gm_binary(ir, GM_EQ, e->args[0], e);
    const struct gm_expr *ties =
        gm_reduce_between(ir, GM_SUM, e->loop->index[0], e->args[1], e->args[2], wins);
    return (struct gm_partial){inverse(ir, ties), .condition = wins};
}

struct gm_partial gm_partial_of(struct gm_ir *ir, const struct gm_expr *e, int argument)
{
    switch (e->op) {
    case GM_SUM:
        return plain(gm_real(ir, 1));
    case GM_PRODUCT:
        return of_product(ir, e);
    case GM_LEAST:
    case GM_GREATEST:
        return of_extreme(ir, e);
    case GM_SELECT:
        if (argument == 0)
            return plain(NULL);
        return where(ir,
                     argument == 1 ? e->args[0] : gm_binary(ir, GM_EQ, e->args[0], gm_int(ir, 0)));
    case GM_APPLY:
        return by_difference(ir, e, argument);
    default:
        return e->arg_count == 1 ? of_unary(ir, e) : of_binary(ir, e, argument);
    }
}
