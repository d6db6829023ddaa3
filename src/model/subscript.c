/* Subscripts, which pick elements and slices, and the ranges and generators that make indices. */
#include "model/expression.h"

#include <math.h>

static const char from_one[] = "indices start at 1";

bool gm_lower_ends(struct gm_lowering *l, const struct gm_node *range,
                   const struct gm_expr *ends[2])
{
    ends[0] = gm_lower_int(l, range->parts.items[0], "the end of a range");
    ends[1] = ends[0] ? gm_lower_int(l, range->parts.items[1], "the end of a range") : NULL;
    return ends[1] != NULL;
}

bool gm_lower_in_clause(struct gm_lowering *l, const struct gm_node *clause, struct gm_axis *axis)
{
    const struct gm_node *range = clause->parts.items[0];
    const struct gm_expr *ends[2], *at = NULL;
    return gm_lower_ends(l, range, ends) &&
           gm_axis_between(l, range, clause->name, ends, (struct gm_range){-INFINITY, INFINITY},
                           axis, &at) &&
           gm_bind(l, clause, at);
}

bool gm_lower_generator(struct gm_lowering *l, const struct gm_node *generator,
                        struct gm_shape *array, struct gm_generator *terms)
{
    const struct gm_context outer = l->context;
    for (size_t i = 1; i < generator->parts.count; i++) {
        const struct gm_node *part = generator->parts.items[i];
        struct gm_axis axis;
        if (part->kind == GM_NODE_IN) {
            if (!gm_lower_in_clause(l, part, &axis) ||
                (array && !gm_shape_add(l, part->span, array, axis)))
                return false;
            terms->axis[terms->count++] = axis;
            l->context.guards += gm_axis_may_be_empty(&axis);
            continue;
        }
        if (array)
            return gm_refuse(l, part->span, "write [if c then a else 0 for i in 1:N]",
                             "an array's generator takes no `if`: its size would vary");
        terms->condition = gm_lower_scalar(l, part, "a condition");
        if (!terms->condition)
            return false;
        l->context.guards++;
    }
    terms->term = gm_lower(l, generator->parts.items[0]);
    l->context.locals.count = outer.locals.count;
    l->context.guards = outer.guards;
    return terms->term.body != NULL;
}

bool gm_count_subscripts(struct gm_lowering *l, const struct gm_node *node,
                         const struct gm_shape *whole)
{
    const size_t count = gm_subscript_count(node);
    const bool wants_row = count == 1 && whole->rank == 2;
    const char *name = gm_quote(l, node->parts.items[0]);
    if (whole->rank == 0)
        return gm_refuse(l, node->span, NULL, "%s is a scalar, so it takes no index", name);
    return count == (size_t)whole->rank ||
           gm_refuse(l, node->span,
                     wants_row ? gm_format(l->arena, "for a row write %s[i, :]", name) : NULL,
                     "%s is %s, so it takes %d %s, not %zu", name, gm_shape_text(l, whole),
                     whole->rank, whole->rank == 1 ? "index" : "indices", count);
}

static bool select_range(struct gm_lowering *l, const struct gm_node *node, int dimension,
                         const struct gm_shape *whole, struct gm_selection *selection)
{
    const struct gm_node *range = gm_subscript(node, (size_t)dimension);
    const double extent = (double)gm_shape_length(whole, dimension);
    const struct gm_expr *ends[2] = {gm_int(l->ir, 1), gm_int(l->ir, extent)};
    struct gm_axis axis;
    if ((range->parts.count && !gm_lower_ends(l, range, ends)) ||
        !gm_axis_between(l, range, "i", ends, (struct gm_range){1, extent}, &axis,
                         &selection->index[dimension]))
        return false;
    if (!range->parts.count)
        axis.size = whole->axis[dimension].size;
    const bool leaves = ends[0]->hi < 1 || ends[1]->lo > extent;
    if (leaves && !l->context.guards && !gm_axis_may_be_empty(&axis))
        return gm_refuse(l, range->span, ends[0]->hi < 1 ? from_one : NULL,
                         "the slice %s of %s reaches outside 1:%.0f", gm_quote(l, range),
                         gm_quote(l, node->parts.items[0]), extent);
    return gm_shape_add(l, node->span, &selection->shape, axis);
}

static bool is_valid_index(struct gm_lowering *l, const struct gm_node *node, int dimension,
                           size_t extent, const struct gm_value *index)
{
    const struct gm_node *subscript = gm_subscript(node, (size_t)dimension);
    const char *name = gm_quote(l, node->parts.items[0]);
    const struct gm_expr *e = index->body;
    if (!index->is_int)
        return gm_refuse(l, subscript->span, gm_int_help(subscript),
                         "an index must be an int, but %s is a real", gm_quote(l, subscript));
    if (subscript->kind == GM_NODE_NEGATE && e->hi < 1)
        return gm_refuse(l, subscript->span,
                         gm_format(l->arena,
                                   "write sum(%s[k] for k in 1:%zu if k != j), or use a tally; "
                                   "after a | write the bare name",
                                   name, extent),
                         "a negative index neither leaves an element out nor counts from the end");
    const bool is_zero = subscript->kind == GM_NODE_INT && subscript->number == 0;
    const bool is_outside = e->op == GM_CONSTANT && (e->value < 1 || e->value > (double)extent);
    if (is_zero || (is_outside && !l->context.guards))
        return gm_refuse(l, subscript->span, e->value < 1 ? from_one : NULL,
                         "the index of %s is %.0f, outside 1:%zu", name, e->value, extent);
    return true;
}

bool gm_select_along(struct gm_lowering *l, const struct gm_node *node, int dimension,
                     const struct gm_shape *whole, struct gm_selection *selection)
{
    const struct gm_node *subscript = gm_subscript(node, (size_t)dimension);
    if (subscript->kind == GM_NODE_RANGE)
        return select_range(l, node, dimension, whole, selection);
    const struct gm_value index = gm_lower(l, subscript);
    if (!index.body ||
        !is_valid_index(l, node, dimension, gm_shape_length(whole, dimension), &index))
        return false;
    selection->index[dimension] = index.body;
    return gm_shape_extend(l, node->span, &selection->shape, &index.shape);
}

static bool select_all(struct gm_lowering *l, const struct gm_node *node,
                       const struct gm_shape *whole, struct gm_selection *selection)
{
    if (!gm_count_subscripts(l, node, whole))
        return false;
    int gathers = 0;
    for (int d = 0; d < whole->rank; d++) {
        const int rank = selection->shape.rank;
        if (!gm_select_along(l, node, d, whole, selection))
            return false;
        gathers +=
            selection->shape.rank > rank && gm_subscript(node, (size_t)d)->kind != GM_NODE_RANGE;
    }
    return gathers < 2 ||
           gm_refuse(l, node->span,
                     "for pairs write [X[g[i], h[i]] for i in 1:N], and for all combinations "
                     "X[g, :][:, h]",
                     "only one index may be an array");
}

struct gm_value gm_lower_indexed(struct gm_lowering *l, const struct gm_node *node)
{
    struct gm_ir *ir = l->ir;
    const struct gm_node *base = node->parts.items[0];
    const struct gm_value whole = gm_value_from_one(l, base->span, gm_lower(l, base));
    struct gm_selection selection = {0};
    if (!whole.body || !select_all(l, node, &whole.shape, &selection))
        return GM_FAILED;
    ir->here = node->span;
    if (base->kind == GM_NODE_NAME)
        return (struct gm_value){
            gm_load(ir, gm_symbol_named(l, base->name)->array, selection.index), whole.is_int,
            selection.shape};

    const struct gm_loop loop = gm_shape_loop(&whole.shape);
    for (int d = 0; d < loop.count; d++)
        selection.index[d] = gm_within(ir, selection.index[d], 1, loop.index[d]->last);
    const struct gm_expr *body = gm_substitute(ir, whole.body, &loop, selection.index);
    for (int d = 0; d < loop.count; d++)
        body = gm_require(ir, selection.index[d], body, "an index lies outside this array");
    return (struct gm_value){body, whole.is_int, selection.shape};
}
