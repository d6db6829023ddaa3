/* The Cholesky factorisation of a sparse or banded precision matrix, as Q = L D L', and the normal
 * distribution with precision Q and mean solve(Q, h). All vectors are in the pattern's order. */
#ifndef GM_LINALG_SPARSE_CHOLESKY_H
#define GM_LINALG_SPARSE_CHOLESKY_H

#include "base/lanes.h"
#include "base/number.h"
#include "linalg/dense.h"
#include "linalg/pattern.h"

/* Q counts as symmetric if each (Q[r, s] - Q[s, r])^2 is at most this times Q[r, r] Q[s, s]. */
#define GM_SQUARED_ASYMMETRY (GM_MOST_ASYMMETRY * GM_MOST_ASYMMETRY)
/* In doubles, a pivot counts as positive if it is over this share of its diagonal entry. */
#define GM_LEAST_PIVOT 1e-10

/* The routines in doubles take 1, 2 or 4 matrices at once: value i of lane l is at `i * lanes + l`.
 * A factor is 1 / sqrt(D) for each column, and then the entry of L in each place. */

/* Where a vector of values holds the entries of Q, from 0: Q[j, j] at `diagonal[j]`, and the entry
 * in place p of the pattern at `lower[p]`, with its mirror image at `upper[p]`. */
struct gm_sources {
    const uint32_t *diagonal, *lower, *upper;
};

/* It keeps the pattern and the sources, apart from `sources.upper`. */
struct gm_sparse;
const struct gm_sparse *gm_sparse_new(struct gm_arena *arena, const struct gm_pattern *pattern,
                                      struct gm_sources sources);

enum gm_sparse_fault { GM_FACTORISED, GM_NOT_SYMMETRIC, GM_NOT_DEFINITE };

/* Sets `faults[l]` for each lane that fails, and leaves the others. `work` has room for two
 * vectors, unless the pattern is tridiagonal. */
void gm_sparse_factorise(const struct gm_sparse *matrix, const double *values, double *factor,
                         double *work, enum gm_sparse_fault *faults, size_t lanes);
/* Makes a draw `x` from standard normal `noise`. */
void gm_sparse_draw(const struct gm_pattern *pattern, const double *factor, const double *h,
                    const double *noise, double *x, size_t lanes);
/* The normalised log density at `x`. `work` has room for one vector. */
void gm_sparse_log_density(const struct gm_pattern *pattern, const double *factor, const double *h,
                           const double *x, double *work, double *result, size_t lanes);

/* In about 32 digits, and slowly. This is Q's diagonal and its places, and then becomes D and L. */
struct gm_quad_matrix {
    gm_quad *diagonal, *lower;
};

/* Gives the least share that a pivot has of its diagonal entry, or NaN if one is not positive. */
double gm_quad_factorise(const struct gm_pattern *pattern, struct gm_quad_matrix q);
/* `x` holds h, and becomes the draw. */
void gm_quad_draw(const struct gm_pattern *pattern, struct gm_quad_matrix factor,
                  const double *noise, gm_quad *x);

#endif
