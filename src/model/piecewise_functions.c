/* Functions that are made of cases: int, trunc, ifelse and interpolate. */
#include "ir/exactness.h"
#include "model/expression.h"

#include <float.h>

/* As far from a whole number as a few roundings can take one. */
#define WHOLE_WITHIN (16 * DBL_EPSILON)

static struct gm_value lower_int(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_ir *ir = l->ir;
    const struct gm_value x = gm_lower_number(l, call->parts.items[0]);
    if (!x.body || x.is_int)
        return x;
    ir->here = call->span;
    const struct gm_expr *nearest = gm_unary(ir, GM_ROUND, x.body);
    const struct gm_expr *size =
        gm_binary(ir, GM_MAX, gm_unary(ir, GM_ABS, nearest), gm_int(ir, 1));
    const struct gm_expr *is_whole =
        gm_binary(ir, GM_LE, gm_unary(ir, GM_ABS, gm_sub(ir, x.body, nearest)),
                  gm_mul(ir, size, gm_real(ir, WHOLE_WITHIN)));
    return (struct gm_value){gm_require(ir, is_whole, nearest, "this is not a whole number"), true,
                             x.shape};
}

static struct gm_value lower_trunc(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_ir *ir = l->ir;
    const struct gm_value x = gm_lower_number(l, call->parts.items[0]);
    if (!x.body || x.is_int)
        return x;
    ir->here = call->span;
    return (struct gm_value){gm_select(ir, gm_written_op(ir, GM_LT, x.body, gm_int(ir, 0)),
                                       gm_written_op(ir, GM_CEIL, x.body, NULL),
                                       gm_written_op(ir, GM_FLOOR, x.body, NULL)),
                             true, x.shape};
}

static struct gm_value lower_ifelse(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_value parts[3];
    struct gm_shape shape = {0};
    for (int i = 0; i < 3; i++) {
        l->context.guards += i > 0;
        parts[i] = gm_lower(l, call->parts.items[i]);
        l->context.guards -= i > 0;
        if (!parts[i].body)
            return GM_FAILED;
        l->ir->here = call->span;
        shape = shape.rank ? shape : parts[i].shape;
        parts[i].body = gm_value_over(l, &parts[i], &shape);
        if (!parts[i].body)
            return GM_REFUSE(l, call->span, "arrays must have one shape, unless one is a scalar",
                             "ifelse is given %s and %s", gm_shape_text(l, &shape),
                             gm_shape_text(l, &parts[i].shape));
    }
    return (struct gm_value){gm_select(l->ir, parts[0].body, parts[1].body, parts[2].body),
                             parts[1].is_int && parts[2].is_int, shape};
}

static const struct gm_expr *element_at(struct gm_ir *ir, const struct gm_value *vector,
                                        const struct gm_expr *position)
{
    return gm_substitute_index(ir, vector->body, vector->shape.axis[0].index, position);
}

/* The line through the two knots around x; beyond the last knot it is level. */
static struct gm_value lower_interpolate(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_ir *ir = l->ir;
    const struct gm_expr *x = gm_lower_scalar(l, call->parts.items[0], "the point to look up");
    struct gm_value knots[2];
    for (int i = 0; i < 2; i++) {
        const struct gm_node *node = call->parts.items[i + 1];
        knots[i] = x ? gm_value_from_one(l, node->span, gm_lower_number(l, node)) : GM_FAILED;
        if (!knots[i].body)
            return GM_FAILED;
        if (knots[i].shape.rank != 1 || gm_shape_size(&knots[i].shape) < 2 ||
            gm_shape_size(&knots[i].shape) != gm_shape_size(&knots[0].shape))
            return GM_REFUSE(l, node->span, "give two vectors of one length, which is at least 2",
                             "these knots are %s", gm_shape_text(l, &knots[i].shape));
    }
    ir->here = call->span;
    const size_t count = gm_shape_size(&knots[0].shape);
    const struct gm_expr *one = gm_int(ir, 1);
    const struct gm_axis gap = gm_axis_new(l, count - 1);
    const struct gm_expr *k = gm_index_value(ir, gap.index);
    const struct gm_expr *rises =
        gm_axis_reduce(l, GM_LEAST, &gap,
                       gm_binary(ir, GM_LT, element_at(ir, &knots[0], k),
                                 element_at(ir, &knots[0], gm_add(ir, k, one))));
    const struct gm_expr *passed =
        gm_axis_reduce(l, GM_SUM, &gap, gm_binary(ir, GM_LE, element_at(ir, &knots[0], k), x));
    const struct gm_expr *left = gm_binary(ir, GM_MAX, passed, one), *right = gm_add(ir, left, one);
    const struct gm_expr *from = element_at(ir, &knots[0], left),
                         *low = element_at(ir, &knots[1], left);
    const struct gm_expr *share =
        gm_div(ir, gm_sub(ir, x, from), gm_sub(ir, element_at(ir, &knots[0], right), from));
    share = gm_binary(ir, GM_MIN, gm_binary(ir, GM_MAX, share, gm_real(ir, 0)), gm_real(ir, 1));
    const struct gm_expr *line =
        gm_add(ir, low, gm_mul(ir, share, gm_sub(ir, element_at(ir, &knots[1], right), low)));
    return (struct gm_value){.body = gm_require(ir, rises, line, "the knots here do not rise")};
}

const struct gm_builtin gm_piecewise_functions[] = {
    {"int", "int(x)", 1, 1, lower_int},
    {"trunc", "trunc(x)", 1, 1, lower_trunc},
    {"ifelse", "ifelse(condition, a, b)", 3, 3, lower_ifelse},
    {"interpolate", "interpolate(x, knots, values)", 3, 3, lower_interpolate},
    {0},
};
