#include "model/target.h"

#include "model/lengths.h"
#include "optimise/evaluate.h"

#include <glib.h>
#include <math.h>

static bool is_new_index(struct gm_lowering *l, const struct gm_node *subscript)
{
    return subscript->kind == GM_NODE_IN ||
           (subscript->kind == GM_NODE_NAME && !gm_is_known(l, subscript->name));
}

const struct gm_index *gm_add_index(struct gm_lowering *l, const struct gm_node *subscript,
                                    const struct gm_expr *end, double extent,
                                    struct gm_points *points)
{
    struct gm_ir *ir = l->ir;
    const struct gm_expr *ends[2] = {gm_int(ir, 1), end};
    const struct gm_node *range = gm_clause_range(subscript);
    if (range && !gm_lower_ends(l, range, ends))
        return NULL;
    for (int i = 0; range && i < 2; i++) {
        ends[i] = gm_fold_data(l, gm_as_observed(l, ends[i]));
        if (!gm_is_data(l, range, ends[i], "this range"))
            return NULL;
    }
    ir->here = subscript->span;
    g_assert(ends[1]); /* a bare name is given its end */
    const bool is_empty = ends[0]->lo > ends[1]->hi;
    const double least = isinf(extent) ? -INFINITY : 0;
    const struct gm_expr *first = ends[0]->hi <= extent + 1
                                      ? ends[0]
                                      : gm_binary(ir, GM_MIN, ends[0], gm_int(ir, extent + 1));
    const struct gm_expr *last =
        ends[1]->lo >= least ? ends[1] : gm_binary(ir, GM_MAX, ends[1], gm_int(ir, least));
    const struct gm_index *index =
        gm_index_new(ir, subscript->name, is_empty ? 1 : fmax(first->lo, least),
                     is_empty ? 0 : fmin(last->hi, extent + 1));
    const struct gm_expr *at = gm_index_value(ir, index);
    if (!gm_bind(l, subscript, at, gm_bare_datum(l, gm_extent_node(subscript))))
        return NULL;
    const bool varies = ends[0]->op != GM_CONSTANT || ends[1]->op != GM_CONSTANT;
    if (varies && (first != ends[0] || last != ends[1]))
        points->keep = gm_and(ir, points->keep, gm_binary(ir, GM_LE, ends[0], ends[1]));

    gm_points_add(points, index, varies ? first : NULL, varies ? last : NULL);
    if (varies)
        gm_hold(l,
                gm_and(ir, gm_binary(ir, GM_LE, ends[0], at), gm_binary(ir, GM_LE, at, ends[1])));
    l->context.guards += is_empty;
    return index;
}

bool gm_lower_loops(struct gm_lowering *l, const struct gm_statement *statement,
                    struct gm_points *points)
{
    *points = gm_one_point(l->ir);
    for (size_t i = 0; i < statement->loops.count; i++) {
        const struct gm_node *node = statement->loops.items[i];
        if (points->loop.count == GM_MAX_RANK && node->kind == GM_NODE_IN)
            return gm_refuse(l, node->span, NULL, "a `for` has at most %d indices", GM_MAX_RANK);
        if (node->kind == GM_NODE_IN) {
            if (!gm_add_index(l, node, NULL, INFINITY, points))
                return false;
            continue;
        }
        const struct gm_expr *condition =
            gm_as_observed(l, gm_lower_scalar(l, node, "a condition"));
        if (!condition || !gm_is_data(l, node, condition, "the condition of a `for`"))
            return false;
        points->keep = gm_and(l->ir, points->keep, condition);
        gm_hold(l, condition);
        l->context.guards++;
    }
    return true;
}

void gm_keep_lengths(struct gm_lowering *l, struct gm_points *points)
{
    if (l->context.lengths.count && l->context.holds)
        points->keep = gm_and(l->ir, l->context.holds, points->keep);
}

static bool lies_inside(struct gm_lowering *l, const struct gm_node *reference,
                        struct gm_points points, const struct gm_target *target)
{
    const struct gm_place *place = &target->place;
    gm_keep_lengths(l, &points);
    gm_add_axes(&points, &target->shape);
    struct gm_mover flat = {0};
    for (int d = 0; d < place->array->rank; d++) {
        const struct gm_span span =
            place->array->ragged ? reference->span : gm_subscript(reference, (size_t)d)->span;
        const size_t extent = place->array->extent[d];
        const struct gm_expr *e = place->index[d];
        if (!e->may_fail && e->lo >= 1 && e->hi <= (double)extent)
            continue;
        if (!flat.rewriter.ir && !gm_flatten(l->ir, &points, reference->span, l->diag, &flat))
            return false;
        const double *values = gm_values_over(l, span, &flat.over, gm_move_expr(&flat, e));
        if (!values)
            return false;
        for (size_t i = 0, count = gm_loop_size(&flat.over); i < count; i++)
            if (values[i] < 1 || values[i] > (double)extent)
                return gm_refuse(l, span, values[i] < 1 ? GM_FROM_ONE : NULL,
                                 "this index of %s reaches %.0f, outside 1:%zu", place->array->name,
                                 values[i], extent);
    }
    return true;
}

static bool select_subscripts(struct gm_lowering *l, const struct gm_node *reference,
                              const struct gm_shape *whole, struct gm_points *points,
                              struct gm_selection *selection)
{
    if (!gm_count_subscripts(l, reference, whole))
        return false;
    if (points->loop.count + 2 * GM_MAX_RANK > GM_MAX_LOOP)
        return gm_refuse(l, reference->span, NULL, "a step has at most %d indices", GM_MAX_RANK);
    for (int d = 0; d < whole->rank; d++) {
        const struct gm_node *subscript = gm_subscript(reference, (size_t)d);
        if (is_new_index(l, subscript)) {
            const struct gm_index *index =
                gm_add_index(l, subscript, gm_row_end(l, whole, d, selection),
                             (double)gm_shape_length(whole, d), points);
            if (!index)
                return false;
            selection->index[d] = gm_index_value(l->ir, index);
            if (subscript->kind == GM_NODE_NAME)
                l->context.locals.items[l->context.locals.count - 1].size = whole->axis[d].size;
        } else if (gm_select_along(l, reference, d, whole, selection) &&
                   gm_is_data(l, subscript, selection->index[d], "this index")) {
            selection->index[d] = gm_fold_data(l, selection->index[d]);
        } else {
            return false;
        }
    }
    for (int d = 0; d < selection->shape.rank; d++)
        if (selection->shape.axis[d].first &&
            !gm_is_data(l, reference, gm_axis_length(l, &selection->shape.axis[d]),
                        "the length of this slice"))
            return false;
    return true;
}

bool gm_lower_target(struct gm_lowering *l, const struct gm_node *reference,
                     struct gm_points *points, struct gm_target *target)
{
    const struct gm_node *name = gm_reference_name(reference);
    if (gm_local_named(l, name->name))
        return gm_refuse(l, name->span, NULL, "%s is an index, not a variable", name->name);
    struct gm_symbol *symbol = gm_resolve(l, name);
    if (!symbol)
        return false;
    const struct gm_shape whole = gm_shape_of(l, symbol);
    struct gm_selection selection = {0};
    if (reference == name)
        selection.shape = whole;
    else if (!select_subscripts(l, reference, &whole, points, &selection))
        return false;
    l->ir->here = reference->span;
    *target = (struct gm_target){symbol, .shape = selection.shape};
    for (int d = 0; d < whole.rank; d++)
        target->index[d] =
            reference == name ? gm_index_value(l->ir, whole.axis[d].index) : selection.index[d];
    target->place = gm_place_in(l->ir, symbol->stored, target->index);
    target->place.slice = gm_shape_loop(&selection.shape);
    if (reference != name && !lies_inside(l, reference, *points, target))
        return false;
    /* The position is now known to be in range. Its own range check is dropped, since that would
     * hide that the slice's elements stand side by side. */
    const struct gm_expr **position = target->place.index;
    if (symbol->stored->ragged && selection.shape.rank && !gm_shape_varies(&selection.shape) &&
        gm_is_ragged_position(*position))
        *position = (*position)->args[1];
    return true;
}

bool gm_lower_place(struct gm_lowering *l, const struct gm_node *reference,
                    const struct gm_points *points, struct gm_target *target)
{
    const struct gm_context outer = l->context;
    struct gm_points inner = *points;
    if (!gm_lower_target(l, reference, &inner, target))
        return false;
    l->context.locals.count = outer.locals.count;
    l->context.guards = outer.guards;
    struct gm_loop added = {0};
    for (int d = points->loop.count; d < inner.loop.count; d++) {
        if (inner.first[d])
            return gm_refuse(l, reference->span, "write a slice, as in x[i, 1:i]",
                             "a range here cannot depend on another index");
        added.index[added.count++] = inner.loop.index[d];
    }
    target->place.slice = gm_loop_join(&added, &target->place.slice);
    return true;
}

bool gm_has_plain_slice(struct gm_lowering *l, const struct gm_node *reference,
                        struct gm_target *target)
{
    struct gm_place *place = &target->place;
    if (place->array->ragged && place->slice.count && reference->kind == GM_NODE_NAME) {
        *place = gm_place_whole(l->ir, place->array);
        return true;
    }
    if (place->slice.count && !gm_shape_is_storable(l, reference->span, &target->shape))
        return false;
    for (int s = 0; s < place->slice.count; s++) {
        const struct gm_index *index = place->slice.index[s];
        int plain = 0, used = 0;
        for (int d = 0; d < place->array->rank; d++) {
            used += gm_uses_index(place->index[d], index);
            plain += gm_solve_for(l->ir, place->index[d], index, gm_int(l->ir, 0)) &&
                     (s == 0 || !gm_uses_index(place->index[d], place->slice.index[s - 1]));
        }
        if ((plain != 1 || used != 1) && gm_index_count(index) > 1)
            return gm_refuse(l, reference->span, "write a colon, or a range",
                             "the elements named here must form one slice");
    }
    return true;
}

void gm_unslice(struct gm_points *points, struct gm_target *target)
{
    gm_add_axes(points, &target->shape);
    target->place.slice = (struct gm_loop){0};
}

bool gm_keep_elements(struct gm_lowering *l, const struct gm_node *reference,
                      const struct gm_array *given, const struct gm_place *place, bool are_missing,
                      struct gm_points *points)
{
    struct gm_ir *ir = l->ir;
    if (!given->has_nan) {
        points->keep = are_missing ? gm_int(ir, 0) : points->keep;
        return true;
    }
    ir->here = reference->span;
    const struct gm_expr *missing = gm_unary(ir, GM_IS_NA, gm_load(ir, given, place->index));
    missing = gm_reduce_over(ir, GM_SUM, &place->slice, missing);
    if (place->slice.count) {
        const double *counts = gm_evaluate_over(
            ir, &points->loop,
            gm_select(ir, gm_points_condition(ir, points), missing, gm_int(ir, 0)));
        for (size_t i = 0; i < gm_loop_size(&points->loop); i++)
            if (counts[i] > 0 && counts[i] < (double)gm_loop_size(&place->slice))
                return gm_refuse(l, reference->span, "write a scalar distribution for each cell",
                                 "only some of these cells are missing, so they cannot be taken "
                                 "together");
    }
    points->keep = gm_and(ir, points->keep, are_missing ? missing : gm_not(ir, missing));
    return true;
}
