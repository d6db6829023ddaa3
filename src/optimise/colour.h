/* Which points of a step may be drawn at once. */
#ifndef GM_OPTIMISE_COLOUR_H
#define GM_OPTIMISE_COLOUR_H

#include "ir/step.h"

/* No point reads what another of its colour writes. Colour c has `point[start[c]]` up to
 * `point[start[c + 1]]`, but with one colour both are NULL. */
struct gm_colouring {
    size_t colours; /* 0 if the step is better run one point at a time */
    const size_t *start;
    const uint32_t *point;
};

/* The step's updates must have no `left_out`, and it writes the variables `writes`. */
struct gm_colouring gm_colour(struct gm_ir *ir, const struct gm_step *step, struct gm_set writes);

#endif
