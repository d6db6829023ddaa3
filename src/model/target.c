#include "model/target.h"

#include "optimise/evaluate.h"

#include <math.h>

struct gm_points gm_one_point(struct gm_lowering *l)
{
    return (struct gm_points){.keep = gm_int(l->ir, 1)};
}

static bool is_new_index(struct gm_lowering *l, const struct gm_node *subscript)
{
    return subscript->kind == GM_NODE_IN ||
           (subscript->kind == GM_NODE_NAME && !gm_is_known(l, subscript->name));
}

/* The index may pass the array by one at either end, so that the check of the indices finds a range
 * that leaves it. */
static const struct gm_index *add_index(struct gm_lowering *l, const struct gm_node *subscript,
                                        double extent, struct gm_points *points)
{
    struct gm_ir *ir = l->ir;
    const struct gm_expr *ends[2] = {gm_int(ir, 1), gm_int(ir, extent)};
    if (subscript->kind == GM_NODE_IN) {
        const struct gm_node *range = subscript->parts.items[0];
        if (!gm_lower_ends(l, range, ends) || !gm_is_data(l, range, ends[0], "this range") ||
            !gm_is_data(l, range, ends[1], "this range"))
            return NULL;
    }
    ir->here = subscript->span;
    const struct gm_expr *first = gm_binary(ir, GM_MIN, ends[0], gm_int(ir, extent + 1));
    const struct gm_expr *last = gm_binary(ir, GM_MAX, ends[1], gm_int(ir, 0));
    const bool is_empty = ends[0]->lo > ends[1]->hi;
    const struct gm_index *index =
        gm_index_new(ir, subscript->name, is_empty ? 1 : fmax(first->lo, 0),
                     is_empty ? 0 : fmin(last->hi, extent + 1));
    const struct gm_expr *at = gm_index_value(ir, index);
    if (!gm_bind(l, subscript, at))
        return NULL;
    if (ends[0]->op != GM_CONSTANT || ends[1]->op != GM_CONSTANT) {
        const struct gm_expr *is_between =
            gm_and(ir, gm_binary(ir, GM_LE, first, at), gm_binary(ir, GM_LE, at, last));
        points->keep = gm_and(ir, points->keep,
                              gm_and(ir, gm_binary(ir, GM_LE, ends[0], ends[1]), is_between));
    }
    points->loop.index[points->loop.count++] = index;
    l->context.guards += is_empty;
    return index;
}

static bool lies_inside(struct gm_lowering *l, const struct gm_node *reference,
                        const struct gm_points *points, const struct gm_place *place)
{
    const struct gm_loop loop = gm_loop_join(&points->loop, &place->slice);
    const size_t count = gm_loop_size(&loop);
    if (count > GM_MAX_ELEMENTS)
        return gm_refuse(l, reference->span, NULL, "this names more than %zu elements",
                         GM_MAX_ELEMENTS);
    for (int d = 0; d < place->array->rank; d++) {
        const struct gm_span span = gm_subscript(reference, (size_t)d)->span;
        const size_t extent = place->array->extent[d];
        const struct gm_expr *e = gm_select(l->ir, points->keep, place->index[d], gm_int(l->ir, 1));
        if (!e->may_fail && e->lo >= 1 && e->hi <= (double)extent)
            continue;
        const double *values = gm_values_over(l, span, &loop, e);
        if (!values)
            return false;
        for (size_t i = 0; i < count; i++)
            if (values[i] < 1 || values[i] > (double)extent)
                return gm_refuse(l, span, values[i] < 1 ? "indices start at 1" : NULL,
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
                add_index(l, subscript, (double)gm_shape_length(whole, d), points);
            if (!index)
                return false;
            selection->index[d] = gm_index_value(l->ir, index);
        } else if (gm_select_along(l, reference, d, whole, selection) &&
                   gm_is_data(l, subscript, selection->index[d], "this index")) {
            selection->index[d] = gm_fold_data(l, selection->index[d]);
        } else {
            return false;
        }
    }
    for (int d = 0; d < selection->shape.rank; d++)
        if (selection->shape.axis[d].first)
            return gm_refuse(l, reference->span, "give the range an index, as in x[i, j in 1:i]",
                             "the length of this slice varies");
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

    *target = (struct gm_target){symbol,
                                 {.array = symbol->array, .slice = gm_shape_loop(&selection.shape)},
                                 selection.shape};
    for (int d = 0; d < whole.rank; d++)
        target->place.index[d] =
            reference == name ? gm_index_value(l->ir, whole.axis[d].index) : selection.index[d];
    l->ir->here = reference->span;
    return reference == name || lies_inside(l, reference, points, &target->place);
}

bool gm_is_rectangular(struct gm_lowering *l, const struct gm_node *reference,
                       const struct gm_points *points)
{
    return gm_equals(points->keep, 1) ||
           gm_refuse(l, reference->span, NULL, "a range here cannot depend on another index");
}

bool gm_lower_place(struct gm_lowering *l, const struct gm_node *reference,
                    const struct gm_points *points, struct gm_target *target)
{
    const struct gm_context outer = l->context;
    struct gm_points inner = *points;
    if (!gm_lower_target(l, reference, &inner, target) ||
        (inner.keep != points->keep && !gm_is_rectangular(l, reference, &inner)))
        return false;
    l->context.locals.count = outer.locals.count;
    l->context.guards = outer.guards;
    struct gm_loop added = {0};
    for (int d = points->loop.count; d < inner.loop.count; d++)
        added.index[added.count++] = inner.loop.index[d];
    target->place.slice = gm_loop_join(&added, &target->place.slice);
    return true;
}

bool gm_has_plain_slice(struct gm_lowering *l, const struct gm_node *reference,
                        const struct gm_place *place)
{
    for (int s = 0; s < place->slice.count; s++) {
        int bare = 0, used = 0;
        for (int d = 0; d < place->array->rank; d++) {
            used += gm_uses_index(place->index[d], place->slice.index[s]);
            bare += place->index[d] == gm_index_value(l->ir, place->slice.index[s]);
        }
        if (bare != 1 || used != 1)
            return gm_refuse(l, reference->span, "write a colon, or a range with constant ends",
                             "the elements named here must form one fixed slice");
    }
    return true;
}

void gm_unslice(struct gm_points *points, struct gm_place *place)
{
    points->loop = gm_loop_join(&points->loop, &place->slice);
    place->slice = (struct gm_loop){0};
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
            ir, &points->loop, gm_select(ir, points->keep, missing, gm_int(ir, 0)));
        for (size_t i = 0; i < gm_loop_size(&points->loop); i++)
            if (counts[i] > 0 && counts[i] < (double)gm_loop_size(&place->slice))
                return gm_refuse(l, reference->span, "write a scalar distribution for each cell",
                                 "only some of these cells are missing, so they cannot be taken "
                                 "together");
    }
    points->keep = gm_and(ir, points->keep, are_missing ? missing : gm_not(ir, missing));
    return true;
}

struct gm_mover gm_flatten(struct gm_lowering *l, const struct gm_points *points)
{
    const size_t all = gm_equals(points->keep, 1) ? 0 : gm_loop_size(&points->loop);
    const double *keep = all ? gm_evaluate_over(l->ir, &points->loop, points->keep) : NULL;
    struct GM_LIST(uint32_t) kept = {0};
    for (uint32_t point = 0; point < all; point++)
        if (keep[point] == 1)
            GM_PUSH(l->arena, &kept, point);
    if (kept.count == all)
        return gm_mover_of(l->ir, &(struct gm_loop){0}, &points->loop, NULL, 1);
    const struct gm_loop over = gm_loop_of(gm_index_new(l->ir, "i", 1, (double)kept.count));
    return gm_mover_of(l->ir, &points->loop, &over, kept.items, 1);
}
