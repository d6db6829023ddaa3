#include "ir/exactness.h"

#include "ir/rewrite.h"

struct marking {
    struct gm_rewriter rewriter;
    enum gm_exactness exactness;
};

/* An int is always exact, and a draw must stay the one expression that it is. */
static bool needs_mark(const struct gm_expr *e, enum gm_exactness exactness)
{
    if (e->exactness >= exactness || e->is_int || gm_is_draw(e))
        return false;
    if (e->op == GM_EXP || e->op == GM_INV_LOGIT)
        return exactness == GM_EXACT;
    return e->op == GM_LOAD ? e->array->body != NULL : e->arg_count > 0;
}

static const struct gm_expr *mark(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const enum gm_exactness exactness = ((const struct marking *)rewriter)->exactness;
    if (needs_mark(e, exactness))
        e = gm_rewrite_args(rewriter, e);
    if (!needs_mark(e, exactness))
        return e;
    struct gm_expr marked = *e;
    marked.exactness = exactness;
    return gm_remake(rewriter->ir, &marked, marked.args);
}

const struct gm_expr *gm_exact(struct gm_ir *ir, const struct gm_expr *e,
                               enum gm_exactness exactness)
{
    if (!needs_mark(e, exactness))
        return e;
    struct marking marking = {{.ir = ir, .rule = mark}, exactness};
    return gm_rewrite(&marking.rewriter, e);
}

const struct gm_expr *gm_exact_at_zero(struct gm_ir *ir, const struct gm_expr *e)
{
    return e->may_cancel ? gm_exact(ir, e, GM_EXACT_OUTSIDE_EXP) : e;
}

static bool may_be_minus_zero(const struct gm_expr *e, int depth)
{
    if (e->lo > 0 || e->hi < 0 || gm_is_draw(e) || e->op == GM_CONSTANT || e->op == GM_INDEX)
        return false;
    if (depth == 0 || e->op == GM_PRODUCT ||
        (e->op == GM_MUL && (e->args[0]->lo < 0 || e->args[1]->lo < 0)))
        return true;
    if (e->op == GM_LOAD)
        return e->array->body && may_be_minus_zero(e->array->body, depth - 1);
    if (gm_is_add_or_sub(e->op))
        return may_be_minus_zero(e->args[0], depth - 1) &&
               (e->op == GM_SUB || may_be_minus_zero(e->args[1], depth - 1));
    const bool passes_on =
        !gm_is_element_op(e->op) || gm_element_ops[e->op].type == GM_RESULT_LIKE_ARGUMENTS;
    bool may = false;
    for (int i = e->op == GM_SELECT; passes_on && !may && i < e->arg_count; i++)
        may = may_be_minus_zero(e->args[i], depth - 1);
    return may;
}

const struct gm_expr *gm_without_minus_zero(struct gm_ir *ir, const struct gm_expr *e)
{
    enum { DEEPEST = 12 };
    return e->is_int && may_be_minus_zero(e, DEEPEST) ? gm_add(ir, e, gm_real(ir, 0)) : e;
}

static const struct gm_expr *argument(struct gm_ir *ir, enum gm_op op, int number,
                                      const struct gm_expr *e)
{
    switch (op) {
    case GM_EQ:
    case GM_NE:
    case GM_LT:
    case GM_LE:
    case GM_MOD:
    case GM_FLOOR:
    case GM_CEIL:
    case GM_ROUND:
    case GM_LCHOOSE:
        return gm_exact(ir, e, GM_EXACT);
    case GM_LOG1P:
    case GM_LOGIT:
        return e->lo >= 0 && (op == GM_LOG1P || e->hi <= 1) ? e
                                                            : gm_exact(ir, e, GM_EXACT_OUTSIDE_EXP);
    case GM_ASIN:
    case GM_ACOS:
    case GM_ACOSH:
    case GM_ATANH:
        return gm_exact(ir, e, GM_EXACT_OUTSIDE_EXP);
    case GM_ATAN2:
        return gm_exact_at_zero(ir, gm_without_minus_zero(ir, e));
    case GM_DIV:
        return number == 1 ? gm_without_minus_zero(ir, e) : e;
    case GM_POW:
        /* A negative base has only whole powers. */
        return number == 0 ? gm_exact_at_zero(ir, gm_without_minus_zero(ir, e))
                           : gm_exact(ir, e, GM_EXACT_OUTSIDE_EXP);
    case GM_SQRT:
    case GM_LOG:
    case GM_LBETA:
    case GM_LGAMMA:
    case GM_DIGAMMA:
        return gm_exact_at_zero(ir, e);
    default:
        return e;
    }
}

static bool jumps(enum gm_op op)
{
    return op == GM_EQ || op == GM_NE || op == GM_LT || op == GM_LE || op == GM_MOD ||
           op == GM_FLOOR || op == GM_CEIL || op == GM_ROUND;
}

static bool is_moving_real(const struct gm_expr *e)
{
    return e && !e->is_int && !gm_is_fixed(e);
}

bool gm_is_written_jump(const struct gm_ir *ir, const struct gm_expr *e)
{
    for (size_t i = 0; jumps(e->op) && i < ir->jumps.count; i++) {
        const struct gm_span span = ir->jumps.items[i];
        if (span.source == e->span.source && span.begin == e->span.begin && span.end == e->span.end)
            return true;
    }
    return false;
}

const struct gm_expr *gm_written_op(struct gm_ir *ir, enum gm_op op, const struct gm_expr *a,
                                    const struct gm_expr *b)
{
    if (jumps(op) && ir->here.source && (is_moving_real(a) || is_moving_real(b)))
        GM_PUSH(ir->arena, &ir->jumps, ir->here);
    if (!b)
        return gm_unary(ir, op, argument(ir, op, 0, a));
    if (op == GM_POW && b->is_whole && b->lo >= 0)
        return gm_binary(ir, op, a, b);
    return gm_binary(ir, op, argument(ir, op, 0, a), argument(ir, op, 1, b));
}
