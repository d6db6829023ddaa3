#include "model/value.h"

#include "model/fault.h"
#include "optimise/evaluate.h"

#include <math.h>

const struct gm_expr *gm_pin_down(struct gm_lowering *l, const struct gm_expr *e)
{
    if (e->op == GM_CONSTANT || !gm_is_fixed(e) || e->indices.count)
        return e;
    const double value = gm_evaluate(l->ir, e);
    if (isnan(value))
        return e;
    return e->is_int ? gm_int(l->ir, value) : gm_real(l->ir, value);
}

/* A constant, plus multiples of expressions that have no place, so that equal ones are one. */
struct linear_form {
    struct gm_rewriter placeless;
    double constant;
    struct gm_exprs terms;
    struct GM_LIST(double) factors;
};

static void add_multiple(struct gm_lowering *l, struct linear_form *form, const struct gm_expr *e,
                         double factor)
{
    e = gm_pin_down(l, e);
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
        e = gm_rewrite(&form->placeless, e);
        for (size_t i = 0; i < form->terms.count; i++)
            if (form->terms.items[i] == e) {
                form->factors.items[i] += factor;
                return;
            }
        GM_PUSH(l->arena, &form->terms, e);
        GM_PUSH(l->arena, &form->factors, factor);
    }
}

/* Whether `b - a` is always one number. */
static bool has_constant_gap(struct gm_lowering *l, const struct gm_expr *a,
                             const struct gm_expr *b, double *gap)
{
    struct linear_form form = {
        .placeless = {.ir = l->ir, .rule = gm_rewrite_args, .drops_places = true}};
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
        struct gm_machine *machine = gm_machine_new(l->ir, 1, 1);
        const struct gm_cause cause = gm_find_cause(machine, e, loop, i);
        gm_machine_free(machine);
        gm_report_cause(l->diag, span, "", &cause);
        return NULL;
    }
    return values;
}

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
    if (!has_constant_gap(l, first, last, &gap) && gap != INFINITY) {
        const struct gm_index *index =
            gm_index_new(ir, name, fmax(first->lo, limits.lo), fmin(last->hi, limits.hi));
        *axis = (struct gm_axis){.index = index, .first = first, .last = last};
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
    if (from->first && to->first && has_constant_gap(l, to->first, from->first, &gap))
        shift = gm_int(ir, gap);
    e = gm_substitute_index(ir, e, from->index, gm_add(ir, gm_index_value(ir, to->index), shift));
    if (!from->first && !to->first)
        return gm_index_count(from->index) == gm_index_count(to->index) ? e : NULL;
    if (has_constant_gap(l, gm_add(ir, last_of(l, to), shift), last_of(l, from), &gap))
        return gap == 0 ? e : NULL;
    return gm_require(ir, gm_binary(ir, GM_EQ, gm_axis_length(l, from), gm_axis_length(l, to)), e,
                      "these slices differ in length");
}

const struct gm_expr *gm_axis_reduce(struct gm_lowering *l, enum gm_op op,
                                     const struct gm_axis *axis, const struct gm_expr *term)
{
    struct gm_ir *ir = l->ir;
    const struct gm_index *index = axis->index;
    const struct gm_expr *first = first_of(l, axis), *last = last_of(l, axis);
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

bool gm_shape_add(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                  struct gm_axis axis)
{
    if (shape->rank == GM_MAX_RANK)
        return gm_refuse(l, span, NULL, "an array has at most %d dimensions", GM_MAX_RANK);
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

struct gm_shape gm_shape_of(struct gm_lowering *l, const struct gm_symbol *symbol)
{
    struct gm_shape shape = {.rank = symbol->array->rank};
    for (int d = 0; d < shape.rank; d++) {
        shape.axis[d] = gm_axis_new(l, symbol->array->extent[d]);
        shape.axis[d].size = symbol->sizes[d];
    }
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
            return gm_refuse(l, span,
                             "sizes depend on data alone; the ends of a slice may vary only "
                             "inside a reduction, as in sum(y[1:k])",
                             "the length of this array varies");
    const struct gm_loop loop = gm_shape_loop(shape);
    return gm_loop_size(&loop) <= GM_MAX_ELEMENTS ||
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
    for (int d = 0; body && d < value->shape.rank; d++)
        if (value->shape.axis[d].index != shape->axis[d].index)
            body = gm_axis_move(l, body, &value->shape.axis[d], &shape->axis[d]);
    return body;
}

struct gm_value gm_value_from_one(struct gm_lowering *l, struct gm_span span, struct gm_value value)
{
    if (!value.body || !gm_shape_is_storable(l, span, &value.shape))
        return GM_FAILED;
    struct gm_shape shape = value.shape;
    for (int d = 0; d < shape.rank; d++)
        if (shape.axis[d].index->first != 1)
            shape.axis[d] = gm_axis_new(l, gm_shape_length(&shape, d));
    return (struct gm_value){gm_value_over(l, &value, &shape), value.is_int, shape};
}

const struct gm_expr *gm_value_row(struct gm_lowering *l, const struct gm_value *value)
{
    const struct gm_loop loop = gm_shape_loop(&value->shape);
    return loop.count ? gm_table(l->ir, &loop, value->body) : value->body;
}

struct gm_value gm_value_of_row(struct gm_lowering *l, const struct gm_expr *row,
                                struct gm_shape shape)
{
    const struct gm_loop loop = gm_shape_loop(&shape);
    return (struct gm_value){gm_pick(l->ir, row, gm_loop_position(l->ir, &loop)), row->is_int,
                             shape};
}
