/* Subscripts, which pick elements and slices, and the ranges and generators that make indices. */
#include "model/expression.h"
#include "model/lengths.h"
#include "model/levels.h"
#include "model/ragged.h"

#include <math.h>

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
           gm_bind(l, clause, at, axis->size);
}

struct gm_points gm_generator_points(struct gm_ir *ir, const struct gm_generator *terms)
{
    struct gm_points points = gm_one_point(ir);
    for (int d = 0; d < terms->count; d++)
        gm_points_add(&points, terms->axis[d].index, terms->axis[d].first, terms->axis[d].last);
    return points;
}

struct term_attempt {
    struct gm_attempt attempt;
    const struct gm_node *node;

    struct gm_value value;
};

static bool try_term(struct gm_attempt *attempt, struct gm_lowering *l)
{
    struct term_attempt *self = (struct term_attempt *)attempt;
    struct gm_value value = gm_lower(l, self->node);
    const struct gm_expr *holds = l->context.holds;
    /* What the other lengths gave must outlast an attempt that only asks for one more length. */
    if (!value.body)
        return false;
    if (self->value.body) {
        const struct gm_expr *others = gm_value_over(l, &self->value, &value.shape);
        if (!others)
            return gm_refuse(l, self->node->span, NULL, "the length of this array varies");
        value.body = gm_select(l->ir, holds, value.body, others);
    }

    self->value = value;
    return true;
}

/* Lowers the term of a generator. If it needs constant lengths, it gets a branch for each length
 * that occurs (lengths.h). */
static struct gm_value lower_term(struct gm_lowering *l, const struct gm_node *node,
                                  const struct gm_generator *terms)
{
    struct gm_ir *ir = l->ir;
    const struct gm_expr *outer = l->context.holds;
    struct gm_points points = gm_generator_points(ir, terms);
    if (terms->condition && gm_is_fixed(terms->condition))
        points.keep = terms->condition;
    if (gm_is_fixed(gm_points_condition(ir, &points)))
        gm_hold(l, gm_points_condition(ir, &points));
    struct term_attempt self = {{try_term}, .node = node};
    const bool is_right = gm_for_each_length(l, &self.attempt);
    l->context.holds = outer;
    return is_right ? self.value.body ? self.value : gm_scalar(gm_real(ir, 0)) : GM_FAILED;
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
    terms->term = lower_term(l, generator->parts.items[0], terms);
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

const struct gm_expr *gm_row_end(struct gm_lowering *l, const struct gm_shape *whole, int dimension,
                                 const struct gm_selection *selection)
{
    const struct gm_axis *axis = &whole->axis[dimension];
    struct gm_loop outer = gm_shape_loop(whole);
    outer.count = dimension;
    return axis->last ? gm_fold_data(l, gm_substitute(l->ir, axis->last, &outer, selection->index))
                      : gm_int(l->ir, axis->index->last);
}

static bool select_range(struct gm_lowering *l, const struct gm_node *node, int dimension,
                         const struct gm_shape *whole, struct gm_selection *selection)
{
    const struct gm_node *range = gm_subscript(node, (size_t)dimension);
    const double extent = (double)gm_shape_length(whole, dimension);
    const struct gm_expr *ends[2] = {gm_int(l->ir, 1), gm_row_end(l, whole, dimension, selection)};
    struct gm_axis axis;
    const struct gm_node keyed =
        range->parts.count ? *range : gm_implied_range(range->span, node, dimension);
    if ((range->parts.count && !gm_lower_ends(l, range, ends)) ||
        !gm_axis_between(l, &keyed, "i", ends, (struct gm_range){1, extent}, &axis,
                         &selection->index[dimension]))
        return false;
    if (!range->parts.count)
        axis.size = whole->axis[dimension].size;

    const bool leaves = ends[0]->hi < 1 || ends[1]->lo > extent;
    if (leaves && !l->context.guards && !gm_axis_may_be_empty(&axis))
        return gm_refuse(l, range->span, ends[0]->hi < 1 ? GM_FROM_ONE : NULL,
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
        return gm_refuse(l, subscript->span, e->value < 1 ? GM_FROM_ONE : NULL,
                         "the index of %s is %.0f, outside 1:%zu", name, e->value, extent);
    return true;
}

bool gm_select_along(struct gm_lowering *l, const struct gm_node *node, int dimension,
                     const struct gm_shape *whole, struct gm_selection *selection)
{
    const struct gm_node *subscript = gm_subscript(node, (size_t)dimension);
    if (subscript->kind == GM_NODE_RANGE)
        return select_range(l, node, dimension, whole, selection);
    const struct gm_symbol *size = whole->axis[dimension].size;
    const struct gm_value index = subscript->kind == GM_NODE_TEXT
                                      ? gm_lower_level(l, subscript, size ? size->levels : NULL)
                                      : gm_lower(l, subscript);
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

/* Whether the value is a load that has each of the value's indices bare, over a whole extent. The
 * load then checks them itself. */
static bool is_plain_load(const struct gm_value *value)
{
    const struct gm_expr *load = value->body;
    for (int d = 0; d < value->shape.rank; d++) {
        const struct gm_axis *axis = &value->shape.axis[d];
        bool is_bare = false;
        for (int k = 0; load->op == GM_LOAD && !axis->first && k < load->arg_count; k++)
            is_bare |= load->args[k]->op == GM_INDEX && load->args[k]->index == axis->index &&
                       gm_index_count(axis->index) == load->array->extent[k];
        if (!is_bare)
            return false;
    }
    return true;
}

struct gm_value gm_lower_indexed(struct gm_lowering *l, const struct gm_node *node)
{
    struct gm_ir *ir = l->ir;
    const struct gm_node *base = node->parts.items[0];
    const struct gm_value whole = gm_value_shifted(l, gm_lower(l, base));
    struct gm_selection selection = {0};
    if (!whole.body || !select_all(l, node, &whole.shape, &selection))
        return GM_FAILED;
    ir->here = node->span;
    if (base->kind == GM_NODE_NAME && !gm_local_named(l, base->name)) {
        const struct gm_place place =
            gm_place_in(ir, gm_symbol_named(l, base->name)->array, selection.index);
        return (struct gm_value){gm_place_load(ir, &place), whole.is_int, selection.shape};
    }
    const struct gm_loop loop = gm_shape_loop(&whole.shape);
    if (is_plain_load(&whole)) {
        const struct gm_expr *args[GM_MAX_RANK];
        for (int k = 0; k < whole.body->arg_count; k++)
            args[k] = gm_substitute(ir, whole.body->args[k], &loop, selection.index);
        return (struct gm_value){gm_remake(ir, whole.body, args), whole.is_int, selection.shape};
    }
    for (int d = 0; d < loop.count; d++)
        selection.index[d] = gm_within(ir, selection.index[d], 1, loop.index[d]->last);
    const struct gm_expr *body = gm_substitute(ir, whole.body, &loop, selection.index);
    for (int d = 0; d < loop.count; d++)
        body = gm_require(ir,
                          whole.shape.axis[d].last
                              ? gm_binary(ir, GM_LE, selection.index[d],
                                          gm_row_end(l, &whole.shape, d, &selection))
                              : selection.index[d],
                          body, "an index lies outside this array");
    return (struct gm_value){body, whole.is_int, selection.shape};
}
