/* A Gaussian sweep as the affine map x -> A x + c + B z of the state x and standard normals z. */
#ifndef GM_EXACT_AFFINE_SWEEP_H
#define GM_EXACT_AFFINE_SWEEP_H

#include "exact/problem.h"

#include <gsl/gsl_matrix.h>

enum { GM_MAX_GAUSSIAN_CELLS = 1024 };

/* The matrices live in the arena that they were made in. */
struct gm_affine {
    gsl_matrix slope; /* a column for each of the problem's cells */
    double *constant;
    gsl_matrix noise; /* a column for each normal */
};

struct gm_gaussian_sweep {
    struct gm_affine sweep, monitors; /* the monitors have no noise */
    /* For a random scan: the slope of one pick, averaged over the picks, and their number. */
    gsl_matrix pick;
    size_t picks;
};

gsl_matrix gm_zero_matrix(struct gm_arena *arena, size_t rows, size_t columns);

/* False, having reported why, if a draw or a monitor is not affine. */
bool gm_gaussian_sweep_of(const struct gm_problem *problem, struct gm_arena *arena,
                          struct gm_gaussian_sweep *result);

#endif
