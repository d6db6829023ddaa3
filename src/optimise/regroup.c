/* The regroup pass; see passes.h. */
#include "optimise/passes.h"

#include <math.h>
#include <stdlib.h>

static bool moves_less(const struct gm_expr *part, const struct gm_expr *whole)
{
    return part->indices.count < whole->indices.count || part->op == GM_CONSTANT;
}

static const struct gm_expr *factor_out(struct gm_ir *ir, const struct gm_expr *sum)
{
    const struct gm_expr *term = sum->args[0];
    for (int side = 0; term->op == GM_MUL && side < 2; side++) {
        const struct gm_expr *factor = term->args[side], *rest = term->args[!side];
        if (!gm_uses_loop(factor, sum->loop) && !rest->is_int)
            return gm_mul(ir, gm_reduce(ir, GM_SUM, sum->loop->index[0], rest), factor);
    }
    return sum;
}

static bool is_power_of_two(const struct gm_expr *e)
{
    int exponent;
    return e->op == GM_CONSTANT && frexp(e->value, &exponent) == 0.5 && abs(exponent) < 1000;
}

/* Data is divided by as written, since a whole number must come out whole. */
static bool is_better_inverted(const struct gm_loop_context *context,
                               const struct gm_expr *quotient)
{
    const struct gm_expr *divisor = quotient->args[1];
    const bool is_invariant =
        !divisor->indices.count || !gm_sets_meet(divisor->variables, context->writes);
    return is_power_of_two(divisor) ||
           (!gm_is_fixed(divisor) && moves_less(divisor, quotient) && is_invariant);
}

static const struct gm_expr *gather_factors(struct gm_ir *ir, const struct gm_expr *product)
{
    for (int side = 0; side < 2; side++) {
        const struct gm_expr *inner = product->args[side], *outer = product->args[!side];
        for (int k = 0; inner->op == GM_MUL && !inner->is_int && !inner->exactness && k < 2; k++)
            if (moves_less(outer, inner) && moves_less(inner->args[k], inner) &&
                moves_less(gm_mul(ir, inner->args[k], outer), inner))
                return gm_mul(ir, inner->args[!k], gm_mul(ir, inner->args[k], outer));
    }
    return product;
}

const struct gm_expr *gm_regroup_rule(struct gm_rewriter *pass, const struct gm_expr *e)
{
    struct gm_ir *ir = pass->ir;
    if (gm_is_fixed(e))
        return e;
    e = gm_rewrite_args(pass, e);
    if (e->exactness || e->is_whole)
        return e;
    if (e->op == GM_SUM && !e->is_int && e->args[2]->op == GM_CONSTANT)
        return factor_out(ir, e);
    if (e->op == GM_DIV && is_better_inverted(((struct gm_pass *)pass)->context, e))
        e = gm_mul(ir, e->args[0], gm_div(ir, gm_real(ir, 1), e->args[1]));
    return e->op == GM_MUL ? gather_factors(ir, e) : e;
}
