/* The draws of a finite model, as linear maps of vectors over its joint states. */
#ifndef GM_EXACT_TRANSITION_MATRIX_H
#define GM_EXACT_TRANSITION_MATRIX_H

#include "exact/problem.h"

enum { GM_MAX_STATE_BITS = 20 };

/* The joint states are numbered with the first of the problem's cells fastest. */
struct gm_space {
    const struct gm_problem *problem;
    struct gm_arena *arena;
    size_t size;
    const size_t *stride; /* for each cell, then `size` */
    double *gathered;     /* room for a vector */
    double probabilities; /* how many have been worked out */
};

/* Sets the cells of the problem's machine, or gives the state that they are in. */
void gm_space_enter(const struct gm_space *space, size_t state);
size_t gm_space_present(const struct gm_space *space);

struct gm_kernel;
struct gm_transitions GM_LIST(const struct gm_kernel *);

/* Appends the kernels of `step` to `points`, a list for each point of its loop. `derived` is the
 * log density of its derived updates, or NULL. False, having reported why, if they are too large.
 */
bool gm_kernels_of(struct gm_space *space, const struct gm_step *step,
                   const struct gm_expr *derived, struct gm_transitions *points);

/* A state from which a draw is invalid, or can leave the bounds of its target. */
struct gm_dead_end {
    const struct gm_update *update; /* NULL if there is none */
    size_t state;
};

/* Replaces `vector` by what it is after the draw. What stands at a dead end is lost, and the first
 * such is noted in `*dead_end`. */
void gm_kernel_apply(const struct gm_space *space, const struct gm_kernel *kernel, double *vector,
                     struct gm_dead_end *dead_end);

#endif
