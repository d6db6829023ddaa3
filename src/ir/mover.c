#include "ir/mover.h"

#include <glib.h>

/* Finds how much the numbers rise with each index. False unless they are affine in the indices. */
static bool find_slopes(const struct gm_loop *over, const uint32_t *numbers, size_t stride,
                        int64_t *slope)
{
    size_t span = 1; /* the points that the later indices cover */
    for (int d = over->count - 1; d >= 0; d--) {
        const size_t count = gm_index_count(over->index[d]);
        slope[d] = count > 1 ? (int64_t)numbers[span * stride] - numbers[0] : 0;
        for (size_t p = span; p < span * count; p++)
            if (numbers[p * stride] != numbers[(p - span) * stride] + slope[d])
                return false;
        span *= count;
    }
    return true;
}

const struct gm_expr *gm_numbered(struct gm_ir *ir, const struct gm_loop *over,
                                  const uint32_t *numbers, size_t stride, double offset)
{
    int64_t slope[GM_MAX_LOOP];
    if (find_slopes(over, numbers, stride, slope)) {
        const struct gm_expr *sum = gm_int(ir, 0);
        for (int d = 0; d < over->count; d++) {
            sum = gm_add(
                ir, sum,
                gm_mul(ir, gm_index_value(ir, over->index[d]), gm_int(ir, (double)slope[d])));
            offset -= (double)slope[d] * over->index[d]->first;
        }
        return gm_add(ir, sum, gm_int(ir, offset + numbers[0]));
    }
    const size_t count = gm_loop_size(over);
    double *values = gm_arena_doubles(ir->arena, count);
    for (size_t p = 0; p < count; p++)
        values[p] = offset + numbers[p * stride];
    const struct gm_expr *position = gm_loop_position(ir, over);
    return gm_load(ir, gm_array_of_values(ir, values, count, true), &position);
}

/* The value of index `d` of `from`, at each point of `over`. */
static const struct gm_expr *moved_index(const struct gm_mover *mover, int d)
{
    size_t span = 1;
    for (int later = d + 1; later < mover->from.count; later++)
        span *= gm_index_count(mover->from.index[later]);
    const struct gm_index *index = mover->from.index[d];
    const size_t count = gm_loop_size(&mover->over), extent = gm_index_count(index);
    g_autofree uint32_t *steps = g_new0(uint32_t, count);
    for (size_t p = 0; p < count; p++)
        steps[p] = (uint32_t)(mover->points[p * mover->stride] / span % extent);
    return gm_numbered(mover->rewriter.ir, &mover->over, steps, 1, index->first);
}

static const struct gm_expr *move_whole(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_mover *mover = (struct gm_mover *)rewriter;
    struct gm_loop used = {0};
    const struct gm_expr *values[GM_MAX_LOOP];
    for (int d = 0; d < mover->from.count; d++) {
        if (!gm_uses_index(e, mover->from.index[d]))
            continue;
        if (!mover->values[d])
            mover->values[d] = moved_index(mover, d);
        if (mover->values[d]->op == GM_INDEX && mover->values[d]->index == mover->from.index[d])
            continue;
        values[used.count] = mover->values[d];
        used.index[used.count++] = mover->from.index[d];
    }
    return used.count ? gm_substitute(rewriter->ir, e, &used, values) : e;
}

struct gm_mover gm_mover_of(struct gm_ir *ir, const struct gm_loop *from,
                            const struct gm_loop *over, const uint32_t *points, size_t stride)
{
    return (struct gm_mover){.rewriter = {.ir = ir, .rule = move_whole},
                             .from = *from,
                             .over = *over,
                             .points = points,
                             .stride = stride};
}

const struct gm_expr *gm_move_expr(struct gm_mover *mover, const struct gm_expr *e)
{
    return mover->rewriter.rule(&mover->rewriter, e);
}

struct gm_place gm_move_place(struct gm_mover *mover, struct gm_place place)
{
    for (int d = 0; d < place.array->rank; d++)
        place.index[d] = gm_move_expr(mover, place.index[d]);
    return place;
}

struct gm_places gm_move_places(struct gm_mover *mover, const struct gm_places *places)
{
    struct gm_places moved = {0};
    for (size_t i = 0; i < places->count; i++)
        GM_PUSH(mover->rewriter.ir->arena, &moved, gm_move_place(mover, places->items[i]));
    return moved;
}

struct gm_place gm_place_of_elements(struct gm_ir *ir, const struct gm_array *array,
                                     const struct gm_loop *over, const uint32_t *elements,
                                     size_t stride)
{
    struct gm_place place = gm_place_whole(ir, array);
    struct gm_mover mover = gm_mover_of(ir, &place.slice, over, elements, stride);
    place.slice = (struct gm_loop){0};
    return gm_move_place(&mover, place);
}
