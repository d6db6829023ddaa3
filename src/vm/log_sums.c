/* Takes the logs out of a sum's term, since a sum of many logs is far quicker as the log of a
 * product. */
#include "ir/bounds.h"
#include "vm/compiler.h"

#include <math.h>

enum { FEWEST_TERMS = 2 * GM_PARTIAL_SUMS, DEEPEST = 12 };

/* The way from the term to a part of it: the part counts `factor` times, where `condition` holds.
 */
struct way {
    const struct gm_expr *factor, *condition;
    int depth;
};

static bool is_finite(const struct gm_expr *e)
{
    return !e->may_fail && gm_has_finite_bounds(e);
}

static bool emit_logs(struct gm_compiler *compiler, const struct gm_nest_body *body,
                      const struct gm_expr *e, struct way way)
{
    struct gm_ir *ir = compiler->ir;
    const bool is_log1p = e->op == GM_LOG1P && e->args[0]->lo >= 0;
    if ((e->op != GM_LOG && e->op != GM_LOG1P_EXP && !is_log1p) ||
        !gm_strip_scope(body->scope, e->args[0]))
        return false;
    const enum gm_fold fold = is_log1p          ? GM_FOLD_LOG1P
                              : e->op == GM_LOG ? GM_FOLD_LOG
                                                : GM_FOLD_LOG1P_EXP;
    const double none = is_log1p ? 0 : e->op == GM_LOG ? 1 : -INFINITY;
    const struct gm_expr *argument = gm_select(ir, way.condition, e->args[0], gm_real(ir, none));
    const struct gm_location in[] = {gm_emit_wide(compiler, body->scope, argument),
                                     gm_emit(compiler, body->scope, way.factor)};
    if (!in[0].at.step || in[1].at.step)
        return false;
    gm_emit_kernel(compiler, body->scope, &compiler->machine->kernels->reduce->fold[fold],
                   body->strip->entries, body->into, 2, in);
    return true;
}

/* `e` without the logs that it has emitted. */
static const struct gm_expr *take_logs(struct gm_compiler *compiler,
                                       const struct gm_nest_body *body, const struct gm_expr *e,
                                       struct way way)
{
    struct gm_ir *ir = compiler->ir;
    if (!gm_is_element_op(e->op) || e->exactness || e->is_int || way.depth++ > DEEPEST ||
        gm_uses_of(compiler, e) > 1 || !gm_can_fuse(compiler, body->scope, e))
        return e;
    if (emit_logs(compiler, body, e, way))
        return gm_real(ir, 0);
    const struct gm_expr *args[3] = {0};
    bool has_changed = false;
    for (int i = 0; i < e->arg_count; i++) {
        struct way inner = way;
        const struct gm_expr *other = e->arg_count == 2 ? e->args[!i] : NULL;
        /* An infinite factor would make NaN of the 0 that a log leaves behind. */
        const bool is_scaled =
            other &&
            (e->op == GM_MUL ||
             (e->op == GM_DIV && i == 0 && other->op == GM_CONSTANT && isnormal(other->value))) &&
            !gm_strip_scope(body->scope, other) && is_finite(other);
        if (is_scaled)
            inner.factor = gm_binary(ir, e->op, way.factor, other);
        else if (e->op == GM_SUB && i == 1)
            inner.factor = gm_negate(ir, way.factor);
        else if (e->op == GM_SELECT && i == 1)
            inner.condition = gm_and(ir, way.condition, e->args[0]);
        const bool is_passed =
            is_scaled || gm_is_add_or_sub(e->op) || (e->op == GM_SELECT && i == 1);
        args[i] = is_passed && is_finite(inner.factor)
                      ? take_logs(compiler, body, e->args[i], inner)
                      : e->args[i];
        has_changed |= args[i] != e->args[i];
    }
    return has_changed ? gm_remake(ir, e, args) : e;
}

const struct gm_expr *gm_emit_log_sums(struct gm_compiler *compiler,
                                       const struct gm_nest_body *body, const struct gm_expr *term)
{
    struct gm_ir *ir = compiler->ir;
    if (gm_index_count(body->strip->index) < FEWEST_TERMS || !compiler->is_repeated)
        return term;
    return take_logs(compiler, body, term, (struct way){gm_real(ir, 1), gm_int(ir, 1), 0});
}
