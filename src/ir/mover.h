/* Moves expressions from a loop to one that runs through a list of its points. */
#ifndef GM_IR_MOVER_H
#define GM_IR_MOVER_H

#include "ir/rewrite.h"

/* `offset + numbers[p * stride]` at point p of `over`: a sum of its indices where that gives the
 * same, else a load from a new table. */
const struct gm_expr *gm_numbered(struct gm_ir *ir, const struct gm_loop *over,
                                  const uint32_t *numbers, size_t stride, double offset);

/* At point p of `over`, the result has the value that the original has at point
 * `points[p * stride]` of `from`. */
struct gm_mover {
    struct gm_rewriter rewriter;
    struct gm_loop from, over;
    const uint32_t *points;
    size_t stride;
    const struct gm_expr *values[GM_MAX_LOOP]; /* of `from`, each made when first needed */
};

struct gm_mover gm_mover_of(struct gm_ir *ir, const struct gm_loop *from,
                            const struct gm_loop *over, const uint32_t *points, size_t stride);
const struct gm_expr *gm_move_expr(struct gm_mover *mover, const struct gm_expr *e);
struct gm_place gm_move_place(struct gm_mover *mover, struct gm_place place);
struct gm_places gm_move_places(struct gm_mover *mover, const struct gm_places *places);

/* Element `elements[p * stride]` of `array`, at point p of `over`. */
struct gm_place gm_place_of_elements(struct gm_ir *ir, const struct gm_array *array,
                                     const struct gm_loop *over, const uint32_t *elements,
                                     size_t stride);

#endif
