/* The elements of a chain's state, and expressions for what a place holds. */
#ifndef GM_GRAPH_PLACES_H
#define GM_GRAPH_PLACES_H

#include "family/law.h"
#include "ir/mover.h"
#include "optimise/evaluate.h"
#include "optimise/reads.h"

struct gm_state_element {
    const struct gm_array *array;
    size_t number; /* from 0 */
};

struct gm_state_elements GM_LIST(struct gm_state_element);

/* One point's list from a gm_lists, in the order that it has there. NULL stands for all. */
struct gm_read_list {
    const struct gm_array *variable;
    const uint32_t *elements;
    size_t count;
};

static inline struct gm_state_element gm_read_at(struct gm_read_list list, size_t i)
{
    return (struct gm_state_element){list.variable, list.elements ? list.elements[i] : i};
}

/* One point's part of `reads`, which are of `variable`. */
struct gm_read_list gm_reads_at(const struct gm_lists *reads, const struct gm_array *variable,
                                size_t point);

/* `place` at one point of `loop`. */
struct gm_place gm_place_at_point(struct gm_ir *ir, const struct gm_place *place,
                                  const struct gm_loop *loop, size_t point);

/* What `place` holds: a scalar, or a row for a slice. */
const struct gm_expr *gm_place_value(struct gm_ir *ir, const struct gm_place *place);

/* A new variable that can hold one value for `place`, and that value as gm_place_value() has it. */
const struct gm_array *gm_candidate_for(struct gm_ir *ir, const struct gm_place *place,
                                        const struct gm_expr **value);

/* The most pairs, entries or draws that a schedule lists for one purpose. */
enum { GM_MOST_LISTED = 1 << 25 };

/* gm_place_numbers(), as ints. */
const uint32_t *gm_place_elements(struct gm_ir *ir, const struct gm_place *place,
                                  const struct gm_loop *loop);

/* A loop of one new index from 1 to `count`, or of none if `count` is 1. */
struct gm_loop gm_loop_counting(struct gm_ir *ir, size_t count);

#endif
