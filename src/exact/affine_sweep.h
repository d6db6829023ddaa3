/* A Gaussian sweep as the affine map x -> A x + c + B z of the state x and standard normals z. */
#ifndef GM_EXACT_AFFINE_SWEEP_H
#define GM_EXACT_AFFINE_SWEEP_H

#include "exact/problem.h"
#include "linalg/powers.h"

/* The matrices live in the problem's `scratch`. */
struct gm_affine {
    gsl_matrix slope; /* a column for each of the problem's elements */
    double *constant;
    gsl_matrix noise; /* a column for each normal */
};

struct gm_gaussian_sweep {
    struct gm_affine sweep, monitors; /* the monitors have no noise */
    /* A random scan picks one point of one step at a time: the mean slope of a pick, and their
     * number. */
    gsl_matrix pick;
    size_t picks;
};

/* False, having reported why, if a draw or a monitor is not affine. */
bool gm_gaussian_sweep_of(const struct gm_problem *problem, struct gm_gaussian_sweep *result);

#endif
