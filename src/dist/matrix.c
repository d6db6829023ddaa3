#include "dist/matrix.h"

#include <float.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

bool gm_is_symmetric(size_t n, const double *matrix, double tolerance)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) {
            const double gap = fabs(matrix[i * n + j] - matrix[j * n + i]);
            if (gap > 0 &&
                gap > tolerance * sqrt(fabs(matrix[i * n + i])) * sqrt(fabs(matrix[j * n + j])))
                return false;
        }
    return true;
}

void gm_mirror_lower(size_t n, double *matrix)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            matrix[j * n + i] = matrix[i * n + j];
}

const char gm_not_finite[] = "the matrix has an element that is not finite";
static const char not_definite[] = "the matrix is not positive definite";

/* GSL checks neither symmetry nor NaN, and takes a pivot that is only rounding for a positive one.
 */
const char *gm_factor_definite(size_t n, const double *matrix, double *factor)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            if (!isfinite(matrix[i * n + j]))
                return gm_not_finite;
            factor[i * n + j] = matrix[i * n + j];
        }
    if (!gm_is_symmetric(n, matrix, 1e-8))
        return "the matrix is not symmetric";
    gsl_matrix_view view = gsl_matrix_view_array(factor, n, n);
    if (n > 0 && gsl_linalg_cholesky_decomp1(&view.matrix) != GSL_SUCCESS)
        return not_definite;
    for (size_t i = 0; i < n; i++) {
        const double root = factor[i * n + i];
        if (!(root * root > (double)(i + 1) * DBL_EPSILON * matrix[i * n + i]))
            return not_definite;
        for (size_t j = i + 1; j < n; j++)
            factor[i * n + j] = 0;
    }
    return NULL;
}

double gm_factor_log_det(size_t n, const double *factor)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += log(fabs(factor[i * n + i]));
    return sum;
}
