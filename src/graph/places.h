/* Places as lists of elements, and laws as the checks and the exact solver read them. */
#ifndef GM_GRAPH_PLACES_H
#define GM_GRAPH_PLACES_H

#include "family/law.h"

struct gm_state_element {
    const struct gm_array *array;
    size_t number;
};

struct gm_state_elements GM_LIST(struct gm_state_element);

/* The numbers of the elements at `place`, for each point of `loop` in turn. */
const double *gm_place_numbers(struct gm_ir *ir, const struct gm_place *place,
                               const struct gm_loop *loop);

/* `place` at one point of `loop`. */
struct gm_place gm_place_at_point(struct gm_ir *ir, const struct gm_place *place,
                                  const struct gm_loop *loop, size_t point);

/* `e` at each point of `loop`: a row, or `e` itself if the loop has no index. */
const struct gm_expr *gm_row_over(struct gm_ir *ir, const struct gm_loop *loop,
                                  const struct gm_expr *e);

/* What `place` holds: a scalar, or a row for a slice. */
const struct gm_expr *gm_place_value(struct gm_ir *ir, const struct gm_place *place);

/* A new variable that can hold one value for `place`, and that value as gm_place_value() has it. */
const struct gm_array *gm_candidate_for(struct gm_ir *ir, const struct gm_place *place,
                                        const struct gm_expr **value);

/* `law` with gm_leave_out() applied to each of its expressions. */
const struct gm_law *gm_law_leave_out(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_places *places);

#endif
