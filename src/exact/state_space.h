/* The joint states of a finite model, numbered in mixed radix: each element of the problem is a
 * digit, and the first runs fastest. */
#ifndef GM_EXACT_STATE_SPACE_H
#define GM_EXACT_STATE_SPACE_H

#include "exact/problem.h"

enum { GM_MAX_STATE_BITS = 20 };

struct gm_state_space {
    const struct gm_problem *problem;
    size_t size;
    const size_t *stride; /* for each element, then `size` */
    double *scratch;      /* room for a vector over the states */
    double probabilities; /* how many the transition matrices hold so far */
};

/* False, having reported why, if an element has no bounds, or the states are too many. */
bool gm_space_measure(const struct gm_problem *problem, struct gm_state_space *space);

/* Puts the problem's machine in a state, or gives the one that it is in. */
void gm_space_enter(const struct gm_state_space *space, size_t state);
size_t gm_space_present(const struct gm_state_space *space);

/* How many values the element at this position has. */
static inline size_t gm_radix(const struct gm_state_space *space, size_t position)
{
    return space->stride[position + 1] / space->stride[position];
}

/* A set of elements, by position. Those with one value, and SIZE_MAX, are never added. */
struct gm_digits {
    size_t count, position[GM_MAX_STATE_BITS];
};

bool gm_has_digit(const struct gm_digits *digits, size_t position);
void gm_add_digit(const struct gm_state_space *space, struct gm_digits *digits, size_t position);
size_t gm_combinations(const struct gm_state_space *space, const struct gm_digits *digits);

/* Sets the elements to their combination `number`, and gives what they add to a state's number. */
size_t gm_set_digits(const struct gm_state_space *space, const struct gm_digits *digits,
                     size_t number);

#endif
