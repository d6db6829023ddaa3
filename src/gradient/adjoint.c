#include "gradient/adjoint.h"

#include <math.h>

static const struct gm_expr *product(struct gm_ir *ir, const struct gm_expr *a,
                                     const struct gm_expr *b)
{
    return gm_equals(a, 1) ? b : gm_mul(ir, a, b);
}

struct gm_adjoint gm_adjoint_times(struct gm_ir *ir, struct gm_adjoint a,
                                   const struct gm_expr *factor)
{
    a.may_be_spoilt |= a.is_wild && (factor->op != GM_CONSTANT || !isnormal(factor->value));
    for (int side = 0; factor->indices.count && factor->op == GM_MUL && side < 2; side++)
        if (factor->args[side]->op == GM_CONSTANT)
            return gm_adjoint_times(ir, gm_adjoint_times(ir, a, factor->args[side]),
                                    factor->args[!side]);
    if (!factor->indices.count)
        a.outer = product(ir, a.outer, factor);
    else if (factor->op == GM_DIV && gm_equals(factor->args[0], 1))
        a.inner = gm_div(ir, a.inner, factor->args[1]);
    else
        a.inner = product(ir, a.inner, factor);
    return a;
}

const struct gm_expr *gm_unspoilt(struct gm_ir *ir, struct gm_adjoint a, const struct gm_expr *e)
{
    return a.may_be_spoilt ? gm_else(ir, e, gm_real(ir, 0)) : e;
}

const struct gm_expr *gm_adjoint_value(struct gm_ir *ir, struct gm_adjoint a)
{
    return a.outer ? gm_unspoilt(ir, a, product(ir, a.inner, a.outer)) : gm_real(ir, 0);
}

struct gm_adjoint gm_adjoint_where(struct gm_ir *ir, struct gm_adjoint a,
                                   const struct gm_expr *condition)
{
    if (gm_equals(condition, 1))
        return a;
    a.inner = gm_select(ir, gm_else(ir, condition, gm_int(ir, 0)), a.inner, gm_real(ir, 0));
    a.may_be_spoilt |= a.outer->op != GM_CONSTANT;
    a.is_wild = true;
    return a;
}

struct gm_adjoint gm_adjoint_summed(struct gm_ir *ir, struct gm_adjoint a,
                                    const struct gm_loop *loop)
{
    if (loop->count)
        a.inner = gm_unspoilt(ir, a, a.inner);
    for (int d = loop->count - 1; d >= 0; d--)
        if (gm_uses_index(a.inner, loop->index[d]))
            a.inner = gm_reduce(ir, GM_SUM, loop->index[d], a.inner);
        else
            a.outer = gm_mul(ir, a.outer, gm_real(ir, (double)gm_index_count(loop->index[d])));
    if (!a.inner->indices.count) {
        a.outer = product(ir, a.inner, a.outer);
        a.inner = gm_real(ir, 1);
    }
    return a;
}

void gm_accumulate(struct gm_ir *ir, struct gm_adjoint *total, struct gm_adjoint a)
{
    const struct gm_adjoint old = *total;
    if (!old.outer) {
        *total = a;
        return;
    }
    struct gm_adjoint sum = {gm_real(ir, 1), .is_wild = old.is_wild || a.is_wild};
    const bool is_sound = !old.may_be_spoilt && !a.may_be_spoilt;
    if (is_sound && old.inner == a.inner)
        sum = (struct gm_adjoint){gm_add(ir, old.outer, a.outer), a.inner, sum.is_wild, false};
    else if (is_sound && old.outer == a.outer)
        sum = (struct gm_adjoint){a.outer, gm_add(ir, old.inner, a.inner), sum.is_wild, false};
    else if (is_sound && gm_equals(a.outer, -1))
        sum.inner = gm_sub(ir, gm_adjoint_value(ir, old), a.inner);
    else if (is_sound && gm_equals(old.outer, -1))
        sum.inner = gm_sub(ir, gm_adjoint_value(ir, a), old.inner);
    else
        sum.inner = gm_add(ir, gm_adjoint_value(ir, old), gm_adjoint_value(ir, a));
    *total = gm_adjoint_summed(ir, sum, &(struct gm_loop){0});
}
