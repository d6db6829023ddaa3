/* What the two exact solvers are given. */
#ifndef GM_EXACT_PROBLEM_H
#define GM_EXACT_PROBLEM_H

#include "exact/exact.h"
#include "graph/places.h"
#include "optimise/evaluate.h"

struct gm_problem {
    const struct gm_model *model;
    const struct gm_schedule *schedule;
    const struct gm_exact_request *request;
    struct gm_ir *ir;
    struct gm_diag *diag;
    struct gm_arena *scratch;   /* freed once the problem is solved */
    struct gm_machine *machine; /* of one lane, with the starts */

    struct gm_steps steps;   /* the schedule's, then the predictions that the monitors read */
    struct gm_set variables; /* that `steps` draw */
    struct gm_state_elements elements; /* that `steps` draw: the chain's state */
    size_t **positions; /* by array id, then element: 1 + its position in `elements`, or 0 */
    const struct gm_expr *monitors; /* a row of all the monitored elements */
};

/* The position of an element in `elements`, or SIZE_MAX if it is never drawn. */
static inline size_t gm_element_position(const struct gm_problem *problem,
                                         const struct gm_array *array, size_t element)
{
    return gm_set_has(problem->variables, array->id) ? problem->positions[array->id][element] - 1
                                                     : SIZE_MAX;
}

/* Each fills in `exact`, whose elements have their names. False, having reported why. */
bool gm_solve_finite(const struct gm_problem *problem, struct gm_exact *exact);
bool gm_solve_gaussian(const struct gm_problem *problem, struct gm_exact *exact);

#endif
