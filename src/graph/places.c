#include "graph/places.h"

struct gm_read_list gm_reads_at(const struct gm_reads *reads, const struct gm_array *variable,
                                size_t point)
{
    if (reads->is_dense)
        return (struct gm_read_list){variable, NULL, variable->size};
    const size_t start = reads->start[point], count = reads->start[point + 1] - start;
    return (struct gm_read_list){variable, count ? reads->element + start : NULL, count};
}

struct gm_place gm_place_at_point(struct gm_ir *ir, const struct gm_place *place,
                                  const struct gm_loop *loop, size_t point)
{
    struct gm_place result = *place;
    for (int d = 0; d < place->array->rank; d++)
        result.index[d] = gm_at_point(ir, place->index[d], loop, point);
    return result;
}

const struct gm_expr *gm_row_over(struct gm_ir *ir, const struct gm_loop *loop,
                                  const struct gm_expr *e)
{
    return loop->count ? gm_table(ir, loop, e) : e;
}

const struct gm_expr *gm_place_value(struct gm_ir *ir, const struct gm_place *place)
{
    return gm_row_over(ir, &place->slice, gm_place_load(ir, place));
}

const struct gm_array *gm_candidate_for(struct gm_ir *ir, const struct gm_place *place,
                                        const struct gm_expr **value)
{
    const struct gm_array *like = place->array;
    const size_t width = gm_loop_size(&place->slice);
    struct gm_array *candidate = gm_array_new(ir, GM_VARIABLE, like->name, like->is_int, 1, &width);
    candidate->lo = like->lo;
    candidate->hi = like->hi;
    const struct gm_expr *position = gm_loop_position(ir, &place->slice);
    *value = gm_row_over(ir, &place->slice, gm_load(ir, candidate, &position));
    return candidate;
}
