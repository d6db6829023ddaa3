#include "graph/places.h"

struct gm_read_list gm_reads_at(const struct gm_lists *reads, const struct gm_array *variable,
                                size_t point)
{
    if (reads->is_dense)
        return (struct gm_read_list){variable, NULL, variable->size};
    const size_t start = reads->start[point], count = reads->start[point + 1] - start;
    return (struct gm_read_list){variable, count ? reads->item + start : NULL, count};
}

struct gm_place gm_place_at_point(struct gm_ir *ir, const struct gm_place *place,
                                  const struct gm_loop *loop, size_t point)
{
    struct gm_place result = *place;
    for (int d = 0; d < place->array->rank; d++)
        result.index[d] = gm_at_point(ir, place->index[d], loop, point);
    return result;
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

const uint32_t *gm_place_elements(struct gm_ir *ir, const struct gm_place *place,
                                  const struct gm_loop *loop)
{
    const size_t count = gm_loop_size(loop) * gm_loop_size(&place->slice);
    const double *numbers = gm_place_numbers(ir, place, loop);
    uint32_t *elements = GM_NEW(ir->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = (uint32_t)numbers[i];
    return elements;
}

struct gm_loop gm_loop_counting(struct gm_ir *ir, size_t count)
{
    return count == 1 ? (struct gm_loop){0} : gm_loop_of(gm_index_new(ir, "k", 1, (double)count));
}
