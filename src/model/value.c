#include "model/value.h"
#include "model/lengths.h"
#include "model/ragged.h"

#include <math.h>

struct gm_axis gm_axis_new(struct gm_lowering *l, size_t length)
{
    return (struct gm_axis){.index = gm_index_new(l->ir, "i", 1, (double)length)};
}

bool gm_axis_between(struct gm_lowering *l, const struct gm_node *range, const char *name,
                     const struct gm_expr *const ends[2], struct gm_range limits,
                     struct gm_axis *axis, const struct gm_expr **at)
{
    struct gm_ir *ir = l->ir;
    const struct gm_expr *first = ends[0], *last = ends[1];
    double gap = 0;
    ir->here = range->span;
    const bool varies = !gm_has_constant_gap(l, first, last, &gap) && gap != INFINITY;
    if (varies && !gm_has_assumed_gap(l, range, ends, &gap)) {
        const struct gm_index *index =
            gm_index_new(ir, name, fmax(first->lo, limits.lo), fmin(last->hi, limits.hi));
        *axis = (struct gm_axis){
            .index = index, .first = first, .last = last, .range = gm_range_key(range)};
        *at = gm_index_value(ir, index);
        return true;
    }
    if (gap >= (double)GM_MAX_ELEMENTS)
        return gm_refuse(l, range->span, NULL, "this range has %.0f values, and the limit is %zu",
                         gap + 1, GM_MAX_ELEMENTS);
    const double start = first->op == GM_CONSTANT ? first->value : 1;
    *axis = (struct gm_axis){.index = gm_index_new(ir, name, start, start + fmax(gap, -1))};
    *at = gm_add(ir, gm_index_value(ir, axis->index), gm_sub(ir, first, gm_int(ir, start)));
    if (gm_equals(first, 1) && range->parts.count)
        axis->size = gm_bare_datum(l, range->parts.items[1]);
    return true;
}

static const struct gm_expr *first_of(struct gm_lowering *l, const struct gm_axis *axis)
{
    return axis->first ? axis->first : gm_int(l->ir, axis->index->first);
}

static const struct gm_expr *last_of(struct gm_lowering *l, const struct gm_axis *axis)
{
    return axis->last ? axis->last : gm_int(l->ir, axis->index->last);
}

const struct gm_expr *gm_axis_length(struct gm_lowering *l, const struct gm_axis *axis)
{
    struct gm_ir *ir = l->ir;
    const struct gm_expr *gap = gm_sub(ir, last_of(l, axis), first_of(l, axis));
    return gm_binary(ir, GM_MAX, gm_add(ir, gap, gm_int(ir, 1)), gm_int(ir, 0));
}

bool gm_axis_may_be_empty(const struct gm_axis *axis)
{
    return axis->first || gm_index_count(axis->index) == 0;
}

const struct gm_expr *gm_axis_move(struct gm_lowering *l, const struct gm_expr *e,
                                   const struct gm_axis *from, const struct gm_axis *to)
{
    struct gm_ir *ir = l->ir;
    const struct gm_expr *shift = gm_sub(ir, first_of(l, from), first_of(l, to));
    double gap = 0;
    if (from->first && to->first && gm_has_constant_gap(l, to->first, from->first, &gap))
        shift = gm_int(ir, gap);
    e = gm_substitute_index(ir, e, from->index, gm_add(ir, gm_index_value(ir, to->index), shift));
    if (!from->first && !to->first)
        return gm_index_count(from->index) == gm_index_count(to->index) ? e : NULL;
    if (gm_has_constant_gap(l, gm_add(ir, last_of(l, to), shift), last_of(l, from), &gap))
        return gap == 0 ? e : NULL;
    return gm_require(ir, gm_binary(ir, GM_EQ, gm_axis_length(l, from), gm_axis_length(l, to)), e,
                      "these slices differ in length");
}

void gm_axis_renew(struct gm_ir *ir, struct gm_axis *axis, const struct gm_index *fresh,
                   const struct gm_loop *old, const struct gm_expr *const *values)
{
    axis->index = fresh;
    if (axis->first) {
        axis->first = gm_substitute(ir, axis->first, old, values);
        axis->last = gm_substitute(ir, axis->last, old, values);
    }
}

const struct gm_expr *gm_axis_reduce(struct gm_lowering *l, enum gm_op op,
                                     const struct gm_axis *axis, const struct gm_expr *term)
{
    struct gm_ir *ir = l->ir;
    const struct gm_index *index = axis->index;
    const struct gm_expr *first = first_of(l, axis), *last = last_of(l, axis);
    if (gm_index_count(index) > GM_MAX_ELEMENTS)
        last = gm_require(
            ir, gm_binary(ir, GM_LT, gm_sub(ir, last, first), gm_int(ir, (double)GM_MAX_ELEMENTS)),
            last,
            gm_format(l->arena, "a range here has more values than the limit of %zu",
                      GM_MAX_ELEMENTS));
    if (first->lo >= index->first && last->hi <= index->last)
        return gm_reduce_between(ir, op, index, first, last, term);

    /* The index keeps within the array that it slices, which the ends may leave. */
    const struct gm_expr *fits =
        gm_or(ir, gm_binary(ir, GM_LT, last, first),
              gm_and(ir, gm_lies_in(ir, first, index), gm_lies_in(ir, last, index)));
    first = gm_binary(ir, GM_MAX, first, gm_int(ir, index->first));
    last = gm_binary(ir, GM_MIN, last, gm_int(ir, index->last));
    return gm_require(ir, fits, gm_reduce_between(ir, op, index, first, last, term),
                      "a slice here reaches outside its array");
}

bool gm_refuse_rank(struct gm_lowering *l, struct gm_span span)
{
    return gm_refuse(l, span, NULL, "an array has at most %d dimensions", GM_MAX_RANK);
}

bool gm_shape_add(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                  struct gm_axis axis)
{
    if (shape->rank == GM_MAX_RANK)
        return gm_refuse_rank(l, span);
    shape->axis[shape->rank++] = axis;
    return true;
}

bool gm_shape_extend(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                     const struct gm_shape *more)
{
    for (int d = 0; d < more->rank; d++)
        if (!gm_shape_add(l, span, shape, more->axis[d]))
            return false;
    return true;
}

struct gm_shape gm_shape_new(struct gm_lowering *l, int rank, const size_t *extents)
{
    struct gm_shape shape = {.rank = rank};
    for (int d = 0; d < rank; d++)
        shape.axis[d] = gm_axis_new(l, extents[d]);
    return shape;
}

struct gm_shape gm_shape_renewed(struct gm_lowering *l, const struct gm_shape *shape,
                                 const struct gm_expr **e)
{
    const struct gm_loop old = gm_shape_loop(shape), fresh = gm_loop_copy(l->ir, &old);
    const struct gm_expr *values[GM_MAX_LOOP];
    gm_loop_indices(l->ir, &fresh, values);
    struct gm_shape renewed = *shape;
    for (int d = 0; d < shape->rank; d++)
        gm_axis_renew(l->ir, &renewed.axis[d], fresh.index[d], &old, values);
    if (e)
        *e = gm_substitute(l->ir, *e, &old, values);
    return renewed;
}

bool gm_shape_varies(const struct gm_shape *shape)
{
    for (int d = 0; d < shape->rank; d++)
        if (shape->axis[d].first)
            return true;
    return false;
}

bool gm_has_unequal_rows(const struct gm_shape *shape)
{
    const struct gm_axis *row = &shape->axis[1];
    return shape->rank == 2 && row->first &&
           (gm_uses_index(row->first, shape->axis[0].index) ||
            gm_uses_index(row->last, shape->axis[0].index));
}

struct gm_shape gm_shape_of(struct gm_lowering *l, const struct gm_symbol *symbol)
{
    if (symbol->ragged)
        return gm_shape_renewed(l, symbol->ragged, NULL);
    struct gm_shape shape = gm_shape_new(l, symbol->array->rank, symbol->array->extent);
    for (int d = 0; d < shape.rank; d++)
        shape.axis[d].size = symbol->sizes[d];
    return shape;
}

struct gm_loop gm_shape_loop(const struct gm_shape *shape)
{
    struct gm_loop loop = {.count = shape->rank};
    for (int d = 0; d < shape->rank; d++)
        loop.index[d] = shape->axis[d].index;
    return loop;
}

size_t gm_shape_length(const struct gm_shape *shape, int dimension)
{
    return gm_index_count(shape->axis[dimension].index);
}

size_t gm_shape_size(const struct gm_shape *shape)
{
    const struct gm_loop loop = gm_shape_loop(shape);
    return gm_loop_size(&loop);
}

struct gm_array *gm_shape_array(struct gm_lowering *l, const struct gm_shape *shape,
                                enum gm_array_kind kind, const char *name, bool is_int)
{
    size_t extent[GM_MAX_RANK];
    for (int d = 0; d < shape->rank; d++)
        extent[d] = gm_shape_length(shape, d);
    return gm_array_new(l->ir, kind, name, is_int, shape->rank, extent);
}

const struct gm_expr *gm_shape_load(struct gm_lowering *l, const struct gm_shape *shape,
                                    const struct gm_array *array)
{
    const struct gm_loop loop = gm_shape_loop(shape);
    if (!array->ragged || shape->rank == 1)
        return gm_load_at(l->ir, array, &loop);
    const struct gm_expr *index[GM_MAX_LOOP];
    gm_loop_indices(l->ir, &loop, index);
    const struct gm_place place = gm_place_in(l->ir, array, index);
    return gm_place_load(l->ir, &place);
}

const char *gm_shape_text(struct gm_lowering *l, const struct gm_shape *shape)
{
    if (shape->rank == 0)
        return "a scalar";
    const char *lengths = "";
    for (int d = 0; d < shape->rank; d++) {
        const struct gm_axis *axis = &shape->axis[d];
        lengths = gm_format(l->arena, "%s%s%s", lengths, d ? " by " : "",
                            axis->first ? "varying length"
                                        : gm_format(l->arena, "%zu", gm_shape_length(shape, d)));
    }
    const char *kind = shape->rank == 2 ? "a matrix" : "an array";
    return gm_format(l->arena, "%s of %s", shape->rank == 1 ? "a vector" : kind, lengths);
}

bool gm_shape_is_storable(struct gm_lowering *l, struct gm_span span, const struct gm_shape *shape)
{
    for (int d = 0; d < shape->rank; d++)
        if (shape->axis[d].first)
            return !gm_wants_length(l, &shape->axis[d]) &&
                   gm_refuse(l, span,
                             gm_is_fixed(gm_axis_length(l, &shape->axis[d]))
                                 ? "take one row at a time, as in y[j, :]"
                                 : "sizes depend on data alone; the ends of a slice may vary only "
                                   "inside a reduction, as in sum(y[1:k])",
                             "the length of this array varies");
    return gm_shape_size(shape) <= GM_MAX_ELEMENTS ||
           gm_refuse(l, span, NULL, "%s is too large: an array has at most %zu elements",
                     gm_shape_text(l, shape), GM_MAX_ELEMENTS);
}

struct gm_value gm_scalar(const struct gm_expr *body)
{
    return (struct gm_value){.body = body, .is_int = body->is_int};
}

const struct gm_expr *gm_value_over(struct gm_lowering *l, const struct gm_value *value,
                                    const struct gm_shape *shape)
{
    const struct gm_expr *body = value->body;
    if (value->shape.rank && value->shape.rank != shape->rank)
        return NULL;
    struct gm_shape from = value->shape;
    for (int d = 0; body && d < from.rank; d++) {
        if (from.axis[d].index == shape->axis[d].index)
            continue;
        body = gm_axis_move(l, body, &from.axis[d], &shape->axis[d]);
        for (struct gm_axis *later = from.axis + d + 1; body && later < from.axis + from.rank;
             later++)
            if (later->first) {
                later->first = gm_axis_move(l, later->first, &from.axis[d], &shape->axis[d]);
                later->last = gm_axis_move(l, later->last, &from.axis[d], &shape->axis[d]);
            }
    }
    return body;
}

struct gm_value gm_value_shifted(struct gm_lowering *l, struct gm_value value)
{
    struct gm_ir *ir = l->ir;
    for (int d = 0; value.body && d < value.shape.rank; d++) {
        const struct gm_axis old = value.shape.axis[d];
        if (gm_equals(first_of(l, &old), 1))
            continue;
        const struct gm_expr *length = gm_axis_length(l, &old);
        struct gm_axis *axis = &value.shape.axis[d];
        *axis = gm_axis_new(l, (size_t)fmin(length->hi, (double)gm_index_count(old.index)));
        if (old.first)
            *axis = (struct gm_axis){axis->index, gm_int(ir, 1), length, .range = old.range};
        const struct gm_expr *at = gm_add(ir, gm_index_value(ir, axis->index),
                                          gm_sub(ir, first_of(l, &old), gm_int(ir, 1)));
        value.body = gm_substitute_index(ir, value.body, old.index, at);
        while (++axis < value.shape.axis + value.shape.rank)
            if (axis->first) {
                axis->first = gm_substitute_index(ir, axis->first, old.index, at);
                axis->last = gm_substitute_index(ir, axis->last, old.index, at);
            }
    }
    return value;
}

struct gm_value gm_value_from_one(struct gm_lowering *l, struct gm_span span, struct gm_value value)
{
    return value.body && gm_shape_is_storable(l, span, &value.shape) ? gm_value_shifted(l, value)
                                                                     : GM_FAILED;
}

const struct gm_expr *gm_value_row(struct gm_lowering *l, const struct gm_value *value)
{
    const struct gm_loop loop = gm_shape_loop(&value->shape);
    return gm_row_over(l->ir, &loop, value->body);
}

struct gm_value gm_value_of_row(struct gm_lowering *l, const struct gm_expr *row,
                                struct gm_shape shape)
{
    const struct gm_loop loop = gm_shape_loop(&shape);
    return (struct gm_value){gm_pick(l->ir, row, gm_loop_position(l->ir, &loop)), row->is_int,
                             shape};
}
