#include "model/ragged.h"

#include "optimise/evaluate.h"

#include <math.h>

size_t gm_row_count(const struct gm_ragged *ragged, int d)
{
    if (d == 0)
        return 1;
    const struct gm_array *before = ragged->before[d - 1];
    return before ? (size_t)before->values[before->size - 1]
                  : gm_size_times(gm_row_count(ragged, d - 1), ragged->extent[d - 1]);
}

void gm_add_axes(struct gm_points *points, const struct gm_shape *shape)
{
    for (int d = 0; d < shape->rank; d++)
        gm_points_add(points, shape->axis[d].index, shape->axis[d].first, shape->axis[d].last);
}

static bool lay_out_dimension(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                              int d, struct gm_ragged *ragged)
{
    struct gm_ir *ir = l->ir;
    struct gm_points rows = gm_one_point(ir);
    struct gm_shape outer = *shape;
    struct gm_mover flat;
    outer.rank = d;
    gm_add_axes(&rows, &outer);
    if (!gm_flatten(ir, &rows, span, l->diag, &flat))
        return false;
    const size_t count = gm_loop_size(&flat.over);
    const double *lengths = gm_values_over(
        l, span, &flat.over, count ? gm_move_expr(&flat, shape->axis[d].last) : gm_int(ir, 0));
    if (!lengths)
        return false;
    double *before = gm_arena_doubles(l->arena, count + 1), longest = 0;
    for (size_t row = 0; row < count; row++) {
        before[row + 1] = before[row] + lengths[row];
        longest = fmax(longest, lengths[row]);
        if (lengths[row] < 0)
            return gm_refuse(l, span, NULL, "the length of row %zu is %.0f, which is below 0",
                             row + 1, lengths[row]);
        if (before[row + 1] > (double)GM_MAX_ELEMENTS)
            return gm_refuse(l, span, NULL, "this is too large: an array has at most %zu elements",
                             GM_MAX_ELEMENTS);
    }
    ragged->extent[d] = (size_t)longest;
    struct gm_axis *axis = &shape->axis[d];
    const struct gm_index *old = axis->index;
    axis->index = gm_index_new(ir, old->name, 1, longest);
    if (before[count] == longest * (double)count)
        axis->first = axis->last = NULL;
    else
        ragged->before[d] = gm_array_of_values(ir, before, count + 1, true);
    const struct gm_expr *at = gm_index_value(ir, axis->index);
    for (size_t i = 0; i < l->context.locals.count; i++)
        if (l->context.locals.items[i].value == gm_index_value(ir, old))
            l->context.locals.items[i].value = at;
    while (++axis < shape->axis + shape->rank)
        axis->last = axis->last ? gm_substitute_index(ir, axis->last, old, at) : NULL;
    return true;
}

bool gm_lay_out_rows(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                     const struct gm_ragged **ragged)
{
    struct gm_ragged layout = {.rank = shape->rank};
    for (int d = 0; d < shape->rank; d++) {
        layout.extent[d] = gm_shape_length(shape, d);
        if (shape->axis[d].first && !lay_out_dimension(l, span, shape, d, &layout))
            return false;
    }
    *ragged = gm_shape_varies(shape) ? GM_COPY(l->arena, struct gm_ragged, &layout, 1) : NULL;
    return true;
}

const struct gm_expr *gm_absent_element(struct gm_ir *ir, const struct gm_array *like,
                                        const struct gm_expr *const *index)
{
    const struct gm_ragged *ragged = like->ragged;
    struct gm_array *name =
        gm_array_new(ir, GM_DATA, like->name, true, ragged ? ragged->rank : like->rank,
                     ragged ? ragged->extent : like->extent);
    name->ragged = ragged;
    name->lo = name->hi = ragged ? 1 : fmin(fmax(0, ceil(like->lo)), GM_MAX_INT);
    name->has_nan = true;
    return gm_require(ir, gm_int(ir, 0), gm_load(ir, name, index), gm_undefined);
}

bool gm_is_ragged_position(const struct gm_expr *e)
{
    return e->op == GM_SELECT && e->args[2]->op == GM_REQUIRE &&
           e->args[2]->message == gm_undefined && e->args[2]->args[1]->array->ragged;
}

struct gm_place gm_place_in(struct gm_ir *ir, const struct gm_array *array,
                            const struct gm_expr *const *index)
{
    const struct gm_ragged *ragged = array->ragged;
    struct gm_place place = {.array = array};
    for (int d = 0; !ragged && d < array->rank; d++)
        place.index[d] = index[d];
    if (!ragged)
        return place;
    const struct gm_expr *one = gm_int(ir, 1), *row = one, *is_inside = one;
    for (int d = 0; d < ragged->rank; d++) {
        const struct gm_expr *length = gm_int(ir, (double)ragged->extent[d]);
        const struct gm_expr *skipped = gm_mul(ir, gm_sub(ir, row, one), length);
        if (ragged->before[d]) {
            const struct gm_expr *next = gm_add(ir, row, one);
            skipped = gm_load(ir, ragged->before[d], &row);
            length = gm_sub(ir, gm_load(ir, ragged->before[d], &next), skipped);
        }
        is_inside = gm_and(ir, is_inside,
                           gm_and(ir, gm_binary(ir, GM_LE, one, index[d]),
                                  gm_binary(ir, GM_LE, index[d], length)));
        row = gm_add(ir, skipped, index[d]);
    }
    place.index[0] = gm_select(ir, is_inside, row, gm_absent_element(ir, array, index));
    return place;
}
