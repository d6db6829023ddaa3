/* Sets of ids, indices, loops and arrays: what expressions refer to. */
#include "ir/expr.h"

#include <assert.h>
#include <float.h>
#include <math.h>

bool gm_set_has(struct gm_set set, uint32_t id)
{
    uint32_t from = 0, to = set.count;
    while (from < to) {
        const uint32_t middle = from + (to - from) / 2;
        if (set.id[middle] < id)
            from = middle + 1;
        else
            to = middle;
    }
    return from < set.count && set.id[from] == id;
}

static uint32_t count_shared(struct gm_set a, struct gm_set b)
{
    if (a.count > b.count)
        return count_shared(b, a);
    uint32_t shared = 0;
    for (uint32_t i = 0; i < a.count; i++)
        shared += gm_set_has(b, a.id[i]);
    return shared;
}

bool gm_sets_meet(struct gm_set a, struct gm_set b)
{
    return count_shared(a, b) > 0;
}

struct gm_set gm_set_union(struct gm_arena *arena, struct gm_set a, struct gm_set b)
{
    const uint32_t count = a.count + b.count - count_shared(a, b);
    if (count == a.count || count == b.count)
        return count == a.count ? a : b;
    uint32_t *id = GM_NEW(arena, uint32_t, count);
    for (uint32_t i = 0, j = 0, k = 0; k < count; k++) {
        id[k] = j == b.count || (i < a.count && a.id[i] < b.id[j]) ? a.id[i] : b.id[j];
        i += i < a.count && a.id[i] == id[k];
        j += j < b.count && b.id[j] == id[k];
    }
    return (struct gm_set){count, id};
}

struct gm_set gm_set_of(struct gm_arena *arena, uint32_t id)
{
    return (struct gm_set){1, GM_COPY(arena, uint32_t, &id, 1)};
}

static const struct gm_index *add_index(struct gm_ir *ir, struct gm_index index)
{
    index.id = (uint32_t)ir->indices.count;
    struct gm_index *added = GM_COPY(ir->arena, struct gm_index, &index, 1);
    GM_PUSH(ir->arena, &ir->indices, added);
    return added;
}

const struct gm_index *gm_index_new(struct gm_ir *ir, const char *name, double first, double last)
{
    return add_index(ir, (struct gm_index){.name = name,
                                           .first = fmax(first, -GM_MAX_INT),
                                           .last = fmin(last, GM_MAX_INT)});
}

const struct gm_index *gm_index_partly_run(struct gm_ir *ir, double most, double usual)
{
    return add_index(ir, (struct gm_index){.name = "member",
                                           .first = 1,
                                           .last = most,
                                           .usual_count = fmin(ceil(usual), most)});
}

const struct gm_index *gm_index_copy(struct gm_ir *ir, const struct gm_index *like)
{
    return add_index(ir, *like);
}

const struct gm_index *gm_candidate_new(struct gm_ir *ir, const char *name)
{
    return add_index(
        ir, (struct gm_index){.name = name, .first = -DBL_MAX, .last = DBL_MAX, .is_real = true});
}

size_t gm_index_count(const struct gm_index *index)
{
    return index->last < index->first ? 0 : (size_t)fmin(index->last - index->first + 1, 0x1p62);
}

struct gm_loop gm_loop_of(const struct gm_index *index)
{
    return (struct gm_loop){1, {index}};
}

struct gm_loop gm_loop_join(const struct gm_loop *outer, const struct gm_loop *inner)
{
    assert(outer->count + inner->count <= GM_MAX_LOOP);
    struct gm_loop loop = *outer;
    for (int d = 0; d < inner->count; d++)
        loop.index[loop.count++] = inner->index[d];
    return loop;
}

struct gm_loop gm_loop_over(struct gm_ir *ir, const struct gm_array *array)
{
    struct gm_loop loop = {.count = array->rank};
    for (int d = 0; d < array->rank; d++)
        loop.index[d] = gm_index_new(ir, "i", 1, (double)array->extent[d]);
    return loop;
}

struct gm_loop gm_loop_copy(struct gm_ir *ir, const struct gm_loop *loop)
{
    struct gm_loop copy = *loop;
    for (int d = 0; d < loop->count; d++)
        copy.index[d] = add_index(ir, *loop->index[d]);
    return copy;
}

bool gm_loop_has(const struct gm_loop *loop, const struct gm_index *index)
{
    for (int d = 0; d < loop->count; d++)
        if (loop->index[d] == index)
            return true;
    return false;
}

static size_t times(size_t a, size_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a;
}

size_t gm_loop_size(const struct gm_loop *loop)
{
    size_t size = 1;
    for (int d = 0; d < loop->count; d++)
        size = times(size, gm_index_count(loop->index[d]));
    return size;
}

void gm_loop_values(const struct gm_loop *loop, size_t point, double *values)
{
    for (int d = loop->count - 1; d >= 0; d--) {
        const size_t count = gm_index_count(loop->index[d]);
        values[d] = loop->index[d]->first + (count ? (double)(point % count) : 0);
        point = count ? point / count : 0;
    }
}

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
        array->size = times(array->size, extent[d]);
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

const char *gm_element_name(struct gm_arena *arena, const struct gm_array *array, size_t element)
{
    char text[GM_MAX_RANK * 24] = "";
    size_t length = 0, stride = array->size;
    for (int d = 0; d < array->rank; d++) {
        stride /= array->extent[d];
        length += (size_t)snprintf(text + length, sizeof text - length, "%c%zu", d ? ',' : '[',
                                   element / stride % array->extent[d] + 1);
    }
    return array->rank ? gm_format(arena, "%s%s]", array->name, text) : array->name;
}
