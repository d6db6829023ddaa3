/* Functions that put the elements of arrays in another order or another shape. */
#include "model/expression.h"

#include <math.h>

#include "ir/exactness.h"
#include "ir/order_calls.h"
#include "model/levels.h"

const struct gm_expr *gm_block_of(struct gm_ir *ir, const struct gm_expr *position, size_t size)
{
    /* Taking 0.5 off keeps the quotient away from whole numbers, so no rounding changes its
     * ceiling. */
    return gm_unary(ir, GM_CEIL,
                    gm_div(ir, gm_sub(ir, position, gm_real(ir, 0.5)), gm_int(ir, (double)size)));
}

const struct gm_expr *gm_place_in_block(struct gm_ir *ir, const struct gm_expr *position,
                                        size_t size)
{
    const struct gm_expr *one = gm_int(ir, 1);
    return gm_add(ir, gm_binary(ir, GM_MOD, gm_sub(ir, position, one), gm_int(ir, (double)size)),
                  one);
}

static struct gm_value vector_argument(struct gm_lowering *l, const struct gm_node *call)
{
    const struct gm_node *node = call->parts.items[0];
    const struct gm_value value = gm_lower_number(l, node);
    l->ir->here = call->span;
    if (!value.body || value.shape.rank == 1)
        return value;
    return GM_REFUSE(l, node->span, value.shape.rank ? "for all its elements write vec(A)" : NULL,
                     "%s needs a vector, but this is %s", call->name,
                     gm_shape_text(l, &value.shape));
}

static struct gm_value lower_ordered(struct gm_lowering *l, const struct gm_node *call,
                                     enum gm_ordering ordering)
{
    const struct gm_value v = gm_value_from_one(l, call->span, vector_argument(l, call));
    if (!v.body)
        return GM_FAILED;
    /* A tie must stay a tie. */
    const struct gm_expr *row = gm_value_row(l, &v);
    row = gm_ordered(l->ir, ordering == GM_SORTED ? row : gm_exact(l->ir, row, GM_EXACT), ordering);
    struct gm_value result = gm_value_of_row(l, row, gm_shape_renewed(l, &v.shape, NULL));
    result.is_int = v.is_int || ordering != GM_SORTED;
    if (ordering != GM_RANKS)
        result.shape.axis[0].size = NULL;
    return result;
}

static struct gm_value lower_sort(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_ordered(l, call, GM_SORTED);
}

static struct gm_value lower_rank(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_ordered(l, call, GM_RANKS);
}

static struct gm_value lower_order(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_ordered(l, call, GM_POSITIONS);
}

static struct gm_value lower_median(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_ir *ir = l->ir;
    const struct gm_node *node = call->parts.items[0];
    const struct gm_value v = gm_value_from_one(l, node->span, gm_lower_number(l, node));
    if (!v.body)
        return GM_FAILED;
    if (!v.shape.rank)
        return GM_REFUSE(l, node->span, "write median(x), or median([a, b, c])",
                         "median needs an array, but this is a scalar");
    ir->here = call->span;
    const size_t count = gm_shape_size(&v.shape);
    if (!count)
        return gm_scalar(
            gm_require(ir, gm_int(ir, 0), gm_real(ir, 0), "this is the median of nothing"));
    const struct gm_expr *sorted = gm_ordered(ir, gm_value_row(l, &v), GM_SORTED),
                         *half = gm_real(ir, 0.5);
    const size_t below = (count + 1) / 2, above = count / 2 + 1;
    const struct gm_expr *lower = gm_pick(ir, sorted, gm_int(ir, (double)below));
    const struct gm_expr *upper = gm_pick(ir, sorted, gm_int(ir, (double)above));
    return (struct gm_value){
        .body =
            below == above ? lower : gm_add(ir, gm_mul(ir, lower, half), gm_mul(ir, upper, half))};
}

/* The optimiser makes one pass of such sums. */
static struct gm_value lower_cumsum(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_ir *ir = l->ir;
    struct gm_value v = gm_value_shifted(l, vector_argument(l, call));
    if (!v.body)
        return GM_FAILED;
    const struct gm_index *term = v.shape.axis[0].index;
    v.shape = gm_shape_renewed(l, &v.shape, NULL);
    v.body = gm_reduce_between(ir, GM_SUM, term, gm_int(ir, 1),
                               gm_index_value(ir, v.shape.axis[0].index), v.body);
    return v;
}

static struct gm_value lower_concat(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_exprs rows = {0};
    bool is_int = true;
    size_t length = 0;
    for (size_t i = 0; i < call->parts.count; i++) {
        const struct gm_node *node = call->parts.items[i];
        const struct gm_value part = gm_value_from_one(l, node->span, gm_lower(l, node));
        if (!part.body)
            return GM_FAILED;
        if (part.shape.rank > 1)
            return GM_REFUSE(l, node->span, "for all its elements write vec(A)",
                             "concat takes scalars and vectors, but this is %s",
                             gm_shape_text(l, &part.shape));
        is_int &= part.is_int;
        length += gm_shape_size(&part.shape);
        if (gm_shape_size(&part.shape))
            GM_PUSH(l->arena, &rows, gm_value_row(l, &part));
    }
    const struct gm_shape shape = gm_shape_new(l, 1, &length);
    if (!gm_shape_is_storable(l, call->span, &shape))
        return GM_FAILED;
    l->ir->here = call->span;
    return (struct gm_value){
        length ? gm_value_of_row(l, gm_join(l->ir, (int)rows.count, rows.items), shape).body
               : gm_int(l->ir, 0),
        is_int, shape};
}

/* The element of `value` that stands at `position` when its first index runs fastest. */
static const struct gm_expr *in_column_order(struct gm_lowering *l, const struct gm_value *value,
                                             const struct gm_expr *position)
{
    const struct gm_loop loop = gm_shape_loop(&value->shape);
    const struct gm_expr *index[GM_MAX_RANK];
    for (int d = 0; d < loop.count; d++) {
        const size_t length = MAX(gm_shape_length(&value->shape, d), 1);
        index[d] = d + 1 < loop.count ? gm_place_in_block(l->ir, position, length) : position;
        position = gm_block_of(l->ir, position, length);
    }
    return gm_substitute(l->ir, value->body, &loop, index);
}

static struct gm_value lower_vec(struct gm_lowering *l, const struct gm_node *call)
{
    const struct gm_node *node = call->parts.items[0];
    const struct gm_value a = gm_value_from_one(l, node->span, gm_lower(l, node));
    if (!a.body)
        return GM_FAILED;
    l->ir->here = call->span;
    const struct gm_shape shape = gm_shape_new(l, 1, &(size_t){gm_shape_size(&a.shape)});
    return (struct gm_value){in_column_order(l, &a, gm_index_value(l->ir, shape.axis[0].index)),
                             a.is_int, shape};
}

static struct gm_value lower_reshape(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_ir *ir = l->ir;
    const struct gm_node *node = call->parts.items[0];
    const struct gm_value v = gm_value_from_one(l, node->span, gm_lower(l, node));
    const int rank = (int)call->parts.count - 1;
    size_t extents[GM_MAX_RANK] = {0};
    for (int d = 0; d < rank; d++)
        if (!v.body || !gm_lower_size(l, call->parts.items[d + 1], &extents[d]))
            return GM_FAILED;
    const struct gm_shape shape = gm_shape_new(l, rank, extents);
    if (gm_shape_size(&shape) != gm_shape_size(&v.shape))
        return GM_REFUSE(l, call->span, "the sizes must multiply to the number of elements",
                         "%s cannot be made into %s", gm_shape_text(l, &v.shape),
                         gm_shape_text(l, &shape));
    ir->here = call->span;
    struct gm_loop reversed = {0};
    for (int d = rank - 1; d >= 0; d--)
        reversed.index[reversed.count++] = shape.axis[d].index;
    return (struct gm_value){in_column_order(l, &v, gm_loop_position(ir, &reversed)), v.is_int,
                             shape};
}

/* Which element of a vector stands at each position, if each is repeated so many times. */
static const struct gm_expr *repeated_positions(struct gm_lowering *l, const struct gm_node *node,
                                                const struct gm_value *times, size_t length,
                                                struct gm_shape *shape)
{
    const struct gm_loop loop = gm_shape_loop(&times->shape);
    const double *counts = gm_values_over(l, node->span, &loop, times->body);
    double total = 0;
    for (size_t i = 0; counts && i < gm_loop_size(&loop); i++)
        total += counts[i] < 0 ? INFINITY : counts[i] * (double)(loop.count ? 1 : length);
    if (!counts || total > (double)GM_MAX_ELEMENTS)
        return counts ? GM_REFUSE_NULL(l, node->span, NULL,
                                       "rep takes counts from 0, and gives at most %zu elements",
                                       GM_MAX_ELEMENTS)
                      : NULL;
    *shape = gm_shape_new(l, 1, &(size_t){(size_t)total});
    if (!loop.count)
        return gm_place_in_block(l->ir, gm_index_value(l->ir, shape->axis[0].index),
                                 MAX(length, 1));
    double *positions = gm_arena_doubles(l->arena, (size_t)total), *next = positions;
    for (size_t i = 0; i < length; i++)
        for (size_t k = 0; k < (size_t)counts[i]; k++)
            *next++ = (double)i + 1;
    struct gm_array *table = gm_shape_array(l, shape, GM_DATA, "rep", true);
    gm_array_set_values(table, positions);
    return gm_shape_load(l, shape, table);
}

static struct gm_value lower_rep(struct gm_lowering *l, const struct gm_node *call)
{
    const struct gm_node *node = call->parts.items[1];
    struct gm_value v = gm_value_from_one(l, call->span, gm_lower(l, call->parts.items[0]));
    const struct gm_value times = v.body ? gm_value_from_one(l, node->span, gm_lower(l, node)) : v;
    if (!times.body || !gm_is_data(l, node, times.body, "the count of rep"))
        return GM_FAILED;
    const size_t length = gm_shape_size(&v.shape);
    /* The counts may use their own index, but none from around the call. */
    const uint32_t own_indices =
        times.shape.rank && gm_uses_index(times.body, times.shape.axis[0].index);
    if (v.shape.rank > 1 || !times.is_int || times.shape.rank > 1 ||
        (times.shape.rank && gm_shape_size(&times.shape) != length) ||
        times.body->indices.count > own_indices)
        return GM_REFUSE(l, call->span, "for a length that varies, write [x for k in 1:n[i]]",
                         "rep takes a scalar or a vector, and a fixed int or one for each element");
    l->ir->here = call->span;
    struct gm_shape shape;
    const struct gm_expr *position = repeated_positions(l, node, &times, length, &shape);
    if (position && v.shape.rank)
        v.body = gm_substitute_index(l->ir, v.body, v.shape.axis[0].index, position);
    return position ? (struct gm_value){v.body, v.is_int, shape} : GM_FAILED;
}

const struct gm_builtin gm_array_functions[] = {
    {"rep", "rep(v, times)", 2, 2, lower_rep},
    {"sort", "sort(v)", 1, 1, lower_sort},
    {"rank", "rank(v)", 1, 1, lower_rank},
    {"order", "order(v)", 1, 1, lower_order},
    {"median", "median(x), or median([a, b, c])", 1, 1, lower_median},
    {"cumsum", "cumsum(v)", 1, 1, lower_cumsum},
    {"concat", "concat(u, v, 0)", 1, SIZE_MAX, lower_concat},
    {"vec", "vec(A)", 1, 1, lower_vec},
    {"reshape", "reshape(v, rows, columns)", 2, 1 + GM_MAX_RANK, lower_reshape},
    {0},
};
