/* What can be worked out from the data while the model is built. */
#include "model/fault.h"
#include "model/value.h"
#include "optimise/evaluate.h"

#include <math.h>

const struct gm_expr *gm_fold_data(struct gm_lowering *l, const struct gm_expr *e)
{
    if (e->op == GM_CONSTANT || !gm_is_fixed(e) || e->indices.count)
        return e;
    const double value = gm_evaluate(l->ir, e);
    if (isnan(value))
        return e;
    return e->is_int ? gm_int(l->ir, value) : gm_real(l->ir, value);
}

/* A constant plus multiples of terms. The terms lose their spans, so that equal ones written in two
 * places compare equal. */
struct linear_form {
    struct gm_rewriter spanless;
    double constant;
    struct gm_exprs terms;
    struct GM_LIST(double) factors;
};

static void add_multiple(struct gm_lowering *l, struct linear_form *form, const struct gm_expr *e,
                         double factor)
{
    e = gm_fold_data(l, e);
    if (e->op == GM_CONSTANT) {
        form->constant += factor * e->value;
    } else if (e->op == GM_WITHIN) {
        add_multiple(l, form, e->args[0], factor);
    } else if (e->op == GM_ADD || e->op == GM_SUB) {
        add_multiple(l, form, e->args[0], factor);
        add_multiple(l, form, e->args[1], e->op == GM_ADD ? factor : -factor);
    } else if (e->op == GM_MUL && e->args[1]->op == GM_CONSTANT) {
        add_multiple(l, form, e->args[0], factor * e->args[1]->value);
    } else {
        e = gm_rewrite(&form->spanless, e);
        for (size_t i = 0; i < form->terms.count; i++)
            if (form->terms.items[i] == e) {
                form->factors.items[i] += factor;
                return;
            }
        GM_PUSH(l->arena, &form->terms, e);
        GM_PUSH(l->arena, &form->factors, factor);
    }
}

bool gm_has_constant_gap(struct gm_lowering *l, const struct gm_expr *a, const struct gm_expr *b,
                         double *gap)
{
    struct linear_form form = {
        .spanless = {.ir = l->ir, .rule = gm_rewrite_args, .drops_spans = true}};
    add_multiple(l, &form, b, 1);
    add_multiple(l, &form, a, -1);
    for (size_t i = 0; i < form.factors.count; i++)
        if (form.factors.items[i] != 0)
            return false;
    *gap = form.constant;
    return isfinite(*gap);
}

/* The values, if `e` is all of a datum in its own order. */
static const double *stored_values(const struct gm_loop *loop, const struct gm_expr *e)
{
    if (e->op != GM_LOAD || e->array->kind != GM_DATA || e->array->rank != loop->count)
        return NULL;
    for (int d = 0; d < loop->count; d++)
        if (e->args[d]->op != GM_INDEX || e->args[d]->index != loop->index[d] ||
            loop->index[d]->first != 1 || loop->index[d]->last != (double)e->array->extent[d])
            return NULL;
    return e->array->values;
}

const double *gm_values_over(struct gm_lowering *l, struct gm_span span, const struct gm_loop *loop,
                             const struct gm_expr *e)
{
    const size_t count = gm_loop_size(loop);
    const double *values = stored_values(loop, e);
    if (e->op == GM_CONSTANT || count == 0) {
        double *filled = gm_arena_doubles(l->arena, count);
        for (size_t i = 0; i < count; i++)
            filled[i] = e->value;
        values = filled;
    } else if (!values) {
        values = gm_evaluate_over(l->ir, loop, e);
    }
    for (size_t i = 0; i < count; i++) {
        if (!isnan(values[i]) || (l->context.allows_missing && gm_is_missing(values[i])))
            continue;
        gm_explain_nan(l->ir, e, loop, i, span, l->diag);
        return NULL;
    }
    return values;
}
