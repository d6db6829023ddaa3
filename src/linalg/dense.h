/* Dense matrices of n * n doubles, row after row: the Cholesky factor, and triangular solves. */
#ifndef GM_LINALG_DENSE_H
#define GM_LINALG_DENSE_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>

/* Why a matrix has no factorisation. */
extern const char gm_not_finite[], gm_asymmetric[], gm_indefinite[];

/* How far from symmetric a matrix that is to be factored may be, as for gm_is_symmetric(). */
#define GM_MOST_ASYMMETRY 1e-8

/* Up to this share of its diagonal element, the pivot of a row is only rounding, and not positive.
 */
static inline double gm_pivot_rounding(size_t row)
{
    return (double)(row + 1) * DBL_EPSILON;
}

/* Whether mirrored elements differ by at most `tolerance` times the geometric mean of their
 * diagonal elements. */
bool gm_is_symmetric(size_t n, const double *matrix, double tolerance);

/* Copies the lower triangle onto the upper. */
void gm_mirror_lower(size_t n, double *matrix);

/* Writes the lower Cholesky factor, with zeros above it. Gives NULL, or why there is none. */
const char *gm_factor_definite(size_t n, const double *matrix, double *factor);

/* `x` becomes the solution of L y = x, or of L' y = x, for a lower factor L. */
void gm_divide_lower(size_t n, const double *factor, double *x);
void gm_divide_upper(size_t n, const double *factor, double *x);

/* One of the three above, with the same digits, for 1, 2 or 4 matrices: value i of lane l is at
 * `i * lanes + l`. Only a lone one says why it has no factor; among several it becomes NaN. */
enum gm_dense_job { GM_FACTOR_DEFINITE, GM_DIVIDE_LOWER, GM_DIVIDE_UPPER };
const char *gm_dense_in_lanes(enum gm_dense_job job, size_t n, const double *matrix, double *result,
                              size_t lanes);

/* `lu` becomes its LU factorisation with partial pivoting, and `order` the rows that its rows were,
 * from 0. Gives the sign of that permutation. */
int gm_factor_lu(size_t n, double *lu, double *order);

/* `x`, of n rows, becomes the solution of L U y = x. L, below the diagonal of `lu`, has ones on its
 * own. */
void gm_divide_by_lu(size_t n, const double *lu, size_t columns, double *x);

/* The log of the absolute determinant of a triangular matrix. */
double gm_factor_log_det(size_t n, const double *factor);

#endif
