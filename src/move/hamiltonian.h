/* A Hamiltonian step (Neal 2011): it moves some reals of a joint together, given all else.
 *
 * To the rest of the program it is an ordinary step of one point. Its draw is a routine, which runs
 * plans of its own on the chain's machine, and keeps all its tuning in a hidden variable. */
#ifndef GM_MOVE_HAMILTONIAN_H
#define GM_MOVE_HAMILTONIAN_H

#include "model/model.h"
#include "optimise/plan.h"

/* The elements of one variable that a step moves. */
struct gm_moved {
    const struct gm_array *variable;
    const bool *is_moved; /* by element */
    size_t count;         /* of those; not 0 */
};

/* Why there is no such step. */
struct gm_obstacle {
    const struct gm_array *variable; /* the member to blame, or NULL */
    struct gm_span span;
    const char *why; /* a clause: "z is an int" */
};

enum gm_trajectory_fate { GM_NO_TRAJECTORY, GM_DIVERGED, GM_TURNED_DOWN, GM_TAKEN };

struct gm_hamiltonian {
    struct gm_step step;
    const char *description; /* "Hamiltonian: 12 reals, dense metric" */
    struct gm_set reads;     /* the variables that its density reads, members included */
    struct gm_set summed;
    const struct gm_array *fate; /* a scalar: the gm_trajectory_fate of the last move */
    double gradient_cost;        /* in the units of a plan's cost */
    /* What its routine runs, in order, to find the density at the members' values. They store only
     * in hidden variables. A wrong gradient would only slow the step, so that is not among them. */
    const struct gm_plan *plans[2];
    size_t dimension;
    const struct gm_array *leaps; /* a let: about how many a tuned move takes */
};

/* The unobserved elements of the variables in `summed`, which are ints, are summed out. The step
 * lives in the model's arena. NULL, having filled in `obstacle`, if there is none. */
const struct gm_hamiltonian *gm_hamiltonian_new(const struct gm_model *model,
                                                const struct gm_moved *members, size_t count,
                                                struct gm_set summed, struct gm_obstacle *obstacle);

/* Whether a step can take the unobserved elements of these variables. If not, `obstacle` is set. */
bool gm_hamiltonian_takes(const struct gm_model *model, struct gm_set variables,
                          struct gm_obstacle *obstacle);

/* mirrors.c: the variables whose sign a parameter in the joint does not see. */
struct gm_set gm_mirrored_variables(const struct gm_model *model);

#endif
