#include "ir/expr.h"

#include <assert.h>
#include <float.h>
#include <math.h>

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

const struct gm_index *gm_index_seldom_run(struct gm_ir *ir, const struct gm_index *like)
{
    struct gm_index index = *like;
    index.usual_count = GM_SELDOM;
    return add_index(ir, index);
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

const struct gm_index *gm_candidate_within(struct gm_ir *ir, const char *name, double reach)
{
    return add_index(
        ir, (struct gm_index){.name = name, .first = -reach, .last = reach, .is_real = true});
}

const struct gm_index *gm_candidate_new(struct gm_ir *ir, const char *name)
{
    return gm_candidate_within(ir, name, DBL_MAX);
}

size_t gm_index_count(const struct gm_index *index)
{
    const double count = index->is_real ? INFINITY : index->last - index->first + 1;
    return index->last < index->first ? 0 : (size_t)fmin(count, 0x1p62);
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

bool gm_loops_equal(const struct gm_loop *a, const struct gm_loop *b)
{
    for (int d = 0; a->count == b->count && d < a->count; d++)
        if (a->index[d] != b->index[d])
            return false;
    return a->count == b->count;
}

size_t gm_loop_size(const struct gm_loop *loop)
{
    size_t size = 1;
    for (int d = 0; d < loop->count; d++)
        size = gm_size_times(size, gm_index_count(loop->index[d]));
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

bool gm_uses_loop(const struct gm_expr *e, const struct gm_loop *loop)
{
    for (int d = 0; d < loop->count; d++)
        if (gm_uses_index(e, loop->index[d]))
            return true;
    return false;
}

static bool add_free(const struct gm_ir *ir, const struct gm_expr *e, const struct gm_loop *bound,
                     struct gm_loop *loop)
{
    for (uint32_t i = 0; i < e->indices.count; i++) {
        const struct gm_index *index = ir->indices.items[e->indices.id[i]];
        if (gm_loop_has(bound, index))
            continue;
        if (loop->count == GM_MAX_LOOP)
            return false;
        loop->index[loop->count++] = index;
    }
    return true;
}

bool gm_free_loop(const struct gm_ir *ir, const struct gm_expr *e, const struct gm_loop *bound,
                  struct gm_loop *loop)
{
    *loop = (struct gm_loop){0};
    return add_free(ir, e, bound ? bound : &(struct gm_loop){0}, loop);
}

bool gm_loop_cover(const struct gm_ir *ir, struct gm_loop *loop, const struct gm_expr *e)
{
    return add_free(ir, e, loop, loop);
}

void gm_loop_indices(struct gm_ir *ir, const struct gm_loop *loop, const struct gm_expr **values)
{
    for (int d = 0; d < loop->count; d++)
        values[d] = gm_index_value(ir, loop->index[d]);
}

const struct gm_expr *gm_loop_position(struct gm_ir *ir, const struct gm_loop *loop)
{
    const struct gm_expr *point = gm_int(ir, 0);
    for (int d = 0; d < loop->count; d++) {
        const struct gm_index *index = loop->index[d];
        point = gm_append_digit(ir, point, gm_index_value(ir, index), index->first,
                                gm_index_count(index));
    }
    return gm_add(ir, point, gm_int(ir, 1));
}
