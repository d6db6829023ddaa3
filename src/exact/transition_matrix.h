/* The draws of a finite model, as transition matrices over its joint states. Those are numbered in
 * mixed radix: each element of the problem is a digit, and the first runs fastest. */
#ifndef GM_EXACT_TRANSITION_MATRIX_H
#define GM_EXACT_TRANSITION_MATRIX_H

#include "derive/derive.h"
#include "exact/problem.h"

enum { GM_MAX_STATE_BITS = GM_MOST_EXACT_INTS };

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

struct gm_transition_matrix;
struct gm_transition_matrices GM_LIST(const struct gm_transition_matrix *);
struct gm_point_matrices GM_LIST(struct gm_transition_matrices);

/* Appends to `points` a list for each point of `step`: the matrices of its draws, in order.
 * `derived` is the log density of its derived updates, or NULL. False, having reported why, if they
 * are too large. */
bool gm_add_matrices(struct gm_state_space *space, const struct gm_step *step,
                     const struct gm_expr *derived, struct gm_point_matrices *points);

/* A state from which a draw is invalid, or can leave the bounds of its target. */
struct gm_dead_end {
    const struct gm_update *update; /* NULL if there is none */
    size_t state;
};

/* Replaces `vector` by what it is after the draw. The mass at a dead end is lost, and the first
 * such state is noted in `*dead_end`. */
void gm_apply_matrix(const struct gm_state_space *space, const struct gm_transition_matrix *matrix,
                     double *vector, struct gm_dead_end *dead_end);

#endif
