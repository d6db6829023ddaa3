/* The draws of a finite model, as transition matrices over its joint states. */
#ifndef GM_EXACT_TRANSITION_MATRIX_H
#define GM_EXACT_TRANSITION_MATRIX_H

#include "exact/state_space.h"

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
