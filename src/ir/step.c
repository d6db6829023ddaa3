#include "ir/step.h"

struct gm_place gm_place_whole(struct gm_ir *ir, const struct gm_array *array)
{
    struct gm_place place = {.array = array, .slice = gm_loop_over(ir, array)};
    gm_loop_indices(ir, &place.slice, place.index);
    return place;
}

const struct gm_expr *gm_place_element(struct gm_ir *ir, const struct gm_place *place)
{
    const struct gm_expr *element = gm_int(ir, 0);
    for (int d = 0; d < place->array->rank; d++)
        element = gm_append_digit(ir, element, place->index[d], 1, place->array->extent[d]);
    return element;
}

const struct gm_expr *gm_place_load(struct gm_ir *ir, const struct gm_place *place)
{
    return gm_load(ir, place->array, place->index);
}
