#include "family/matrix_params.h"

#include "family/law_parts.h"
#include "ir/matrix_calls.h"
#include "ir/sameness.h"
#include "linalg/dense.h"

#include <float.h>

/* An element of an array, as `scale`, which is the same for all, times `core`. */
struct multiple {
    const struct gm_expr *scale, *core;
};

static struct multiple multiple_of(struct gm_ir *ir, const struct gm_expr *e,
                                   const struct gm_loop *elements)
{
    struct multiple parts = {gm_real(ir, 1), e};
    for (int lets_left = 16;;) {
        e = parts.core;
        const int side = e->op == GM_MUL && !gm_uses_loop(e->args[0], elements) ? 0 : 1;
        if (e->op == GM_LOAD && e->array->kind == GM_LET && !gm_is_fixed(e) && lets_left-- > 0)
            parts.core = gm_expand(ir, e);
        else if ((e->op == GM_MUL || e->op == GM_DIV) && !gm_uses_loop(e->args[side], elements))
            parts =
                (struct multiple){gm_binary(ir, e->op, parts.scale, e->args[side]), e->args[!side]};
        else
            return parts;
    }
}

/* The matrix on which a call does that job, if `e` is the call's result at each point of `elements`
 * in turn; else NULL. */
static const struct gm_expr *matrix_behind(struct gm_ir *ir, const struct gm_expr *e,
                                           const struct gm_loop *elements, enum gm_matrix_job job)
{
    const struct gm_expr *matrix = NULL;
    return e->op == GM_PICK && gm_matrix_job_of(e->args[0], &matrix) == job &&
                   matrix->op == GM_ROW && e->args[0]->size == gm_loop_size(elements) &&
                   !gm_uses_loop(e->args[0], elements) &&
                   gm_are_alike(e->args[1], gm_loop_position(ir, elements))
               ? matrix
               : NULL;
}

const struct gm_expr *gm_written_inverse(struct gm_ir *ir, const struct gm_expr *matrix)
{
    const struct multiple parts = multiple_of(ir, matrix->args[0], matrix->loop);
    const struct gm_expr *inverted = matrix_behind(ir, parts.core, matrix->loop, GM_INVERTS);
    if (!inverted || inverted->loop->count != 2 || gm_uses_loop(parts.scale, inverted->loop))
        return NULL;
    const struct gm_expr *scale = gm_require(
        ir, gm_is_positive(ir, gm_unary(ir, GM_ABS, parts.scale)), parts.scale, gm_indefinite);
    return gm_row(ir, inverted->loop, gm_div(ir, inverted->args[0], scale));
}

/* A vector as `scale` times the solution x of `matrix` x = `right`, which is an element at `at`. */
struct solution {
    const struct gm_expr *scale, *matrix, *right;
    struct gm_loop at;
};

static struct solution solution_of(struct gm_ir *ir, const struct gm_expr *vector)
{
    const struct multiple whole = multiple_of(ir, vector->args[0], vector->loop);
    const struct gm_expr *e = whole.core, *matrix = matrix_behind(ir, e, vector->loop, GM_SOLVES);
    const struct gm_expr *right = matrix ? e->args[0]->args[1] : NULL;
    if (right && right->op == GM_ROW && right->loop->count == 1)
        return (struct solution){whole.scale, matrix, right->args[0], *right->loop};
    if (e->op != GM_SUM || e->args[0]->op != GM_MUL || !gm_equals(e->args[1], 1) ||
        !gm_equals(e->args[2], (double)vector->size))
        return (struct solution){0};
    const struct gm_loop both = gm_loop_join(vector->loop, e->loop);
    for (int side = 0; side < 2; side++) {
        const struct multiple factor = multiple_of(ir, e->args[0]->args[side], &both);
        right = e->args[0]->args[!side];
        matrix = matrix_behind(ir, factor.core, &both, GM_INVERTS);
        if (matrix && !gm_uses_loop(right, vector->loop))
            return (struct solution){gm_mul(ir, whole.scale, factor.scale), matrix, right,
                                     *e->loop};
    }
    return (struct solution){0};
}

const struct gm_expr *gm_written_right_side(struct gm_ir *ir, const struct gm_expr *matrix,
                                            const struct gm_expr *vector)
{
    const struct solution x = solution_of(ir, vector);
    /* With a fixed matrix, the solution costs no more than the draw. */
    if (!x.matrix || gm_is_fixed(x.matrix))
        return NULL;
    const struct multiple wanted = multiple_of(ir, matrix->args[0], matrix->loop);
    const struct multiple found = multiple_of(ir, x.matrix->args[0], x.matrix->loop);
    const struct gm_expr *scale = gm_mul(ir, x.scale, gm_div(ir, wanted.scale, found.scale));
    return !gm_uses_loop(scale, &x.at) && gm_are_alike(gm_row(ir, matrix->loop, wanted.core),
                                                       gm_row(ir, x.matrix->loop, found.core))
               ? gm_row(ir, &x.at, gm_mul(ir, scale, x.right))
               : NULL;
}

const struct gm_expr *gm_factor_param(const struct gm_use *use, int param)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *matrix = use->law->params[param];
    const struct multiple parts = multiple_of(ir, matrix->args[0], matrix->loop);
    const struct gm_expr *core = gm_row(ir, matrix->loop, parts.core);
    const bool changes_less =
        core->indices.count < matrix->indices.count || (gm_is_fixed(core) && !gm_is_fixed(matrix));
    if (!changes_less || !matrix->size)
        return gm_converted_param(use, param);
    const struct gm_span outer = gm_enter_span(ir, use->law->param_spans[param]);
    /* A negative scale times a negative definite matrix is a valid parameter. */
    const struct gm_expr *sign = gm_select(
        ir, gm_binary(ir, GM_LT, gm_at_point(ir, parts.core, matrix->loop, 0), gm_int(ir, 0)),
        gm_real(ir, -1), gm_real(ir, 1));
    const struct gm_expr *scale = gm_mul(ir, sign, parts.scale);
    const struct gm_expr *root =
        gm_unary(ir, GM_SQRT, gm_require(ir, gm_is_positive(ir, scale), scale, gm_indefinite));
    const struct gm_expr *factor = gm_cholesky(
        ir, gm_row(ir, matrix->loop, gm_mul(ir, sign, parts.core)), use->law->dimension);
    const struct gm_loop elements = gm_loop_of(gm_index_new(ir, "i", 1, (double)matrix->size));
    factor = gm_row(ir, &elements,
                    gm_mul(ir, root, gm_pick(ir, factor, gm_loop_position(ir, &elements))));
    ir->here = outer;
    return factor;
}
