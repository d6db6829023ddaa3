/* Converts between expressions of a loop's indices and lists that have a number for each point. */
#ifndef GM_GRAPH_POINTS_H
#define GM_GRAPH_POINTS_H

#include "family/law.h"

/* The most pairs, entries or draws that a schedule lists for one purpose. */
enum { GM_MOST_LISTED = 1 << 25 };

struct gm_numbers GM_LIST(uint32_t);

/* Gives an empty list room for `wanted` items. Room that is never written takes no memory, whereas
 * a list that grows leaves its earlier copies in the arena. */
#define GM_RESERVE(arena, list, wanted)                                                            \
    do {                                                                                           \
        if ((list)->count == 0 && (list)->capacity < (wanted)) {                                   \
            (list)->capacity = (wanted);                                                           \
            (list)->items = GM_NEW((arena), __typeof__(*(list)->items), (list)->capacity);         \
        }                                                                                          \
    } while (0)

/* gm_place_numbers(), as ints. */
const uint32_t *gm_place_elements(struct gm_ir *ir, const struct gm_place *place,
                                  const struct gm_loop *loop);

/* A loop of one new index from 1 to `count`, or of none if `count` is 1. */
struct gm_loop gm_loop_counting(struct gm_ir *ir, size_t count);

/* `offset + numbers[p * stride]` at point p of `over`: a sum of its indices where that gives the
 * same, else a load from a new table. */
const struct gm_expr *gm_numbered(struct gm_ir *ir, const struct gm_loop *over,
                                  const uint32_t *numbers, size_t stride, double offset);

/* Moves expressions from one loop to another: at point p of `over`, the result has the value that
 * the original has at point `points[p * stride]` of `from`. */
struct gm_mover {
    struct gm_rewriter rewriter;
    struct gm_loop from, over;
    const uint32_t *points;
    size_t stride;
    const struct gm_expr *values[GM_MAX_LOOP]; /* of `from`, each made when first needed */
};

struct gm_mover gm_mover_of(struct gm_ir *ir, const struct gm_loop *from,
                            const struct gm_loop *over, const uint32_t *points, size_t stride);
const struct gm_expr *gm_move(struct gm_mover *mover, const struct gm_expr *e);
struct gm_place gm_move_place(struct gm_mover *mover, struct gm_place place);
struct gm_places gm_move_places(struct gm_mover *mover, const struct gm_places *places);

/* Element `elements[p * stride]` of `array`, at point p of `over`. */
struct gm_place gm_place_of_elements(struct gm_ir *ir, const struct gm_array *array,
                                     const struct gm_loop *over, const uint32_t *elements,
                                     size_t stride);

#endif
