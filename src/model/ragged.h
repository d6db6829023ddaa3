/* Ragged data and variables, whose rows differ in length. Each is stored as one vector. */
#ifndef GM_MODEL_RAGGED_H
#define GM_MODEL_RAGGED_H

#include "model/points.h"
#include "model/value.h"

/* The layout of a shape whose lengths vary with earlier indices, or NULL if they turn out to be
 * constant; the shape is then made so. False, having reported why, if a length is wrong. */
bool gm_lay_out_rows(struct gm_lowering *l, struct gm_span span, struct gm_shape *shape,
                     const struct gm_ragged **ragged);
/* How many rows dimension `d` has; for the rank, how many elements there are. */
size_t gm_row_count(const struct gm_ragged *ragged, int d);

/* The shape's axes as points. */
void gm_add_axes(struct gm_points *points, const struct gm_shape *shape);

/* The place of an element of `array`, given an index for each dimension as a model writes them. */
struct gm_place gm_place_in(struct gm_ir *ir, const struct gm_array *array,
                            const struct gm_expr *const *index);
/* Whether it is the index of such a place in a ragged array, which fails outside the rows. */
bool gm_is_ragged_position(const struct gm_expr *e);

/* NaN, which a message explains as a read of an element that `like` does not have. */
const struct gm_expr *gm_absent_element(struct gm_ir *ir, const struct gm_array *like,
                                        const struct gm_expr *const *index);

#endif
