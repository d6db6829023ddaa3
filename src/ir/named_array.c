#include "ir/expr.h"

#include <float.h>
#include <math.h>

struct gm_array *gm_array_new(struct gm_ir *ir, enum gm_array_kind kind, const char *name,
                              bool is_int, int rank, const size_t *extent)
{
    const double largest = is_int ? GM_MAX_INT : DBL_MAX;
    struct gm_array *array = GM_NEW(ir->arena, struct gm_array, 1);
    *array = (struct gm_array){.id = (uint32_t)ir->arrays.count,
                               .kind = kind,
                               .name = name,
                               .span = ir->here,
                               .rank = rank,
                               .size = 1,
                               .is_int = is_int,
                               .lo = -largest,
                               .hi = largest};
    for (int d = 0; d < rank; d++) {
        array->extent[d] = extent[d];
        array->size = gm_size_times(array->size, extent[d]);
    }
    GM_PUSH(ir->arena, &ir->arrays, array);
    return array;
}

const struct gm_array *gm_let_like(struct gm_ir *ir, const struct gm_array *like,
                                   const struct gm_expr *body)
{
    struct gm_array *let = GM_COPY(ir->arena, struct gm_array, like, 1);
    let->id = (uint32_t)ir->arrays.count;
    let->body = body;
    GM_PUSH(ir->arena, &ir->arrays, let);
    return let;
}

struct gm_array *gm_let_over(struct gm_ir *ir, const char *name, const struct gm_loop *loop,
                             const struct gm_expr *body)
{
    size_t extent[GM_MAX_RANK];
    for (int d = 0; d < loop->count; d++)
        extent[d] = gm_index_count(loop->index[d]);
    struct gm_array *let = gm_array_new(ir, GM_LET, name, false, loop->count, extent);
    let->loop = *loop;
    let->body = body;
    let->has_nan = true;
    return let;
}

size_t gm_index_along(const struct gm_array *array, size_t element, int dimension)
{
    for (int d = array->rank - 1; d > dimension; d--)
        element /= array->extent[d];
    return element % array->extent[dimension];
}

void gm_array_set_values(struct gm_array *array, const double *values)
{
    double lo = INFINITY, hi = -INFINITY;
    bool has_nan = false, is_whole = true;
    for (size_t i = 0; i < array->size; i++) {
        lo = values[i] < lo ? values[i] : lo;
        hi = values[i] > hi ? values[i] : hi;
        has_nan |= isnan(values[i]) != 0;
        is_whole = is_whole && (array->is_int || !(values[i] > floor(values[i])));
    }
    array->values = values;
    array->is_whole = is_whole;
    array->has_nan = has_nan;
    array->lo = lo <= hi ? lo : 0;
    array->hi = lo <= hi ? hi : 0;
}

const struct gm_array *gm_array_of_values(struct gm_ir *ir, const double *values, size_t count,
                                          bool is_int)
{
    struct gm_array *array = gm_array_new(ir, GM_DATA, "table", is_int, 1, &count);
    gm_array_set_values(array, values);
    return array;
}

/* The row, from 0, that holds an entry. */
static size_t row_of(const struct gm_array *before, size_t entry)
{
    size_t row = 0, beyond = before->size - 1;
    while (beyond - row > 1) {
        const size_t middle = row + (beyond - row) / 2;
        *(before->values[middle] <= (double)entry ? &row : &beyond) = middle;
    }
    return row;
}

int gm_element_indices(const struct gm_array *array, size_t element, size_t indices[GM_MAX_RANK])
{
    const struct gm_ragged *ragged = array->ragged;
    const int rank = ragged ? ragged->rank : array->rank;
    for (int d = rank - 1; d >= 0; d--) {
        const struct gm_array *before = ragged ? ragged->before[d] : NULL;
        const size_t extent = (ragged ? ragged->extent : array->extent)[d];
        const size_t row = before ? row_of(before, element) : element / extent;
        indices[d] = 1 + element - (before ? (size_t)before->values[row] : row * extent);
        element = row;
    }
    return rank;
}

const char *gm_element_name(struct gm_arena *arena, const struct gm_array *array, size_t element)
{
    char text[GM_MAX_RANK * 24] = "";
    size_t length = 0, indices[GM_MAX_RANK];
    const int rank = gm_element_indices(array, element, indices);
    for (int d = 0; d < rank; d++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%c%zu", d ? ',' : '[',
                                   indices[d]);
    return rank ? gm_format(arena, "%s%s]", array->name, text) : array->name;
}

size_t gm_row_length(const struct gm_ragged *ragged, int d, size_t row)
{
    const struct gm_array *before = ragged->before[d];
    return before ? (size_t)(before->values[row + 1] - before->values[row]) : ragged->extent[d];
}
