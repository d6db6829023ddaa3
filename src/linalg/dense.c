#include "linalg/dense.h"

#include "base/number.h"

#include <float.h>
#include <math.h>

enum { ROWS_AT_ONCE = 4 };

/* The smallest matrices are the commonest, and their loops cost more than their arithmetic. */
#define UNROLLED(function, n, ...)                                                                 \
    ((n) == 2   ? function(2, __VA_ARGS__)                                                         \
     : (n) == 3 ? function(3, __VA_ARGS__)                                                         \
     : (n) == 4 ? function(4, __VA_ARGS__)                                                         \
                : function(n, __VA_ARGS__))

GM_INLINE bool is_symmetric(size_t n, const double *matrix, double tolerance)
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

bool gm_is_symmetric(size_t n, const double *matrix, double tolerance)
{
    return is_symmetric(n, matrix, tolerance);
}

void gm_mirror_lower(size_t n, double *matrix)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            matrix[j * n + i] = matrix[i * n + j];
}

const char gm_not_finite[] = "the matrix has an element that is not finite";
const char gm_asymmetric[] = "the matrix is not symmetric";
const char gm_indefinite[] = "the matrix is not positive definite";

/* The loops below are several times as fast as GSL's on its own CBLAS, at every size. */

/* The products of `count` rows, `n` apart, with the first `length` values of `x`. */
GM_INLINE void dot_rows(const double *rows, size_t n, size_t count, const double *x, size_t length,
                        double *sums)
{
    gm_pair partial[ROWS_AT_ONCE] = {0};
    for (size_t k = 0; k + 1 < length; k += 2) {
#pragma GCC unroll 4
        for (size_t r = 0; r < count; r++)
            partial[r] += *(const gm_pair *)(rows + r * n + k) * *(const gm_pair *)(x + k);
    }
#pragma GCC unroll 4
    for (size_t r = 0; r < count; r++)
        sums[r] = partial[r][0] + partial[r][1] +
                  (length % 2 ? rows[r * n + length - 1] * x[length - 1] : 0);
}

GM_INLINE void fill_column(size_t n, const double *matrix, double *factor, size_t i, size_t count,
                           size_t j, double inverse)
{
    double sums[ROWS_AT_ONCE];
    dot_rows(factor + i * n, n, count, factor + j * n, j, sums);
#pragma GCC unroll 4
    for (size_t r = 0; r < count; r++) {
        factor[(i + r) * n + j] = (matrix[(i + r) * n + j] - sums[r]) * inverse;
        factor[j * n + i + r] = 0;
    }
}

GM_INLINE bool is_finite(size_t count, const double *values)
{
    bool is_finite = true;
    for (size_t i = 0; i < count; i++)
        is_finite &= fabs(values[i]) <= DBL_MAX;
    return is_finite;
}

/* A pivot that is only rounding does not count as positive. */
GM_INLINE const char *factor_definite(size_t n, const double *matrix, double *factor)
{
    if (!is_finite(n * n, matrix))
        return gm_not_finite;
    if (!is_symmetric(n, matrix, GM_MOST_ASYMMETRY))
        return gm_asymmetric;
#pragma GCC unroll 4
    for (size_t j = 0; j < n; j++) {
        double taken;
        dot_rows(factor + j * n, n, 1, factor + j * n, j, &taken);
        const double pivot = matrix[j * n + j] - taken;
        if (!(pivot > (double)(j + 1) * DBL_EPSILON * fabs(matrix[j * n + j])))
            return gm_indefinite;
        const double root = factor[j * n + j] = sqrt(pivot), inverse = root * (1 / pivot);
        size_t i = j + 1;
        for (; i + ROWS_AT_ONCE <= n; i += ROWS_AT_ONCE)
            fill_column(n, matrix, factor, i, ROWS_AT_ONCE, j, inverse);
#pragma GCC unroll 4
        for (; i < n; i++)
            fill_column(n, matrix, factor, i, 1, j, inverse);
    }
    return NULL;
}

/* Each reciprocal is ready before the value that it scales, so no division waits for another. */
GM_INLINE void divide_lower(size_t n, const double *factor, double *x)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++) {
        double known = 0;
        for (size_t k = 0; k < i; k++)
            known += factor[i * n + k] * x[k];
        x[i] = (x[i] - known) * (1 / factor[i * n + i]);
    }
}

GM_INLINE void divide_upper(size_t n, const double *factor, double *x)
{
#pragma GCC unroll 4
    for (size_t done = 0; done < n; done++) {
        const size_t i = n - 1 - done;
        const double known = x[i] *= 1 / factor[i * n + i];
        for (size_t k = i; k-- > 0;)
            x[k] -= factor[i * n + k] * known;
    }
}

const char *gm_factor_definite(size_t n, const double *matrix, double *factor)
{
    return UNROLLED(factor_definite, n, matrix, factor);
}

void gm_divide_lower(size_t n, const double *factor, double *x)
{
    UNROLLED(divide_lower, n, factor, x);
}

void gm_divide_upper(size_t n, const double *factor, double *x)
{
    UNROLLED(divide_upper, n, factor, x);
}

GM_INLINE int factor_lu(size_t n, double *lu, double *order)
{
    int sign = 1;
    for (size_t i = 0; i < n; i++)
        order[i] = (double)i;
#pragma GCC unroll 4
    for (size_t k = 0; k < n; k++) {
        double *top = lu + k * n;
        size_t best = k;
        for (size_t i = k + 1; i < n; i++)
            best = fabs(lu[i * n + k]) > fabs(lu[best * n + k]) ? i : best;
        for (size_t j = 0; best != k && j <= n; j++) {
            double *a = j < n ? top + j : order + k, *b = j < n ? lu + best * n + j : order + best;
            const double kept = *a;
            *a = *b;
            *b = kept;
        }
        sign = best == k ? sign : -sign;
        for (double *row = top + n; top[k] != 0 && row < lu + n * n; row += n) {
            const double weight = row[k] /= top[k];
            size_t j = k + 1;
            for (; j + 1 < n; j += 2)
                *(gm_pair *)(row + j) -= weight * *(const gm_pair *)(top + j);
            if (j < n)
                row[j] -= weight * top[j];
        }
    }
    return sign;
}

int gm_factor_lu(size_t n, double *lu, double *order)
{
    return UNROLLED(factor_lu, n, lu, order);
}

/* Takes `weights[k]` times row k of `x` from `row`, for k from `first` up to `end`. */
GM_INLINE void subtract_rows(double *row, const double *x, size_t columns, const double *weights,
                             size_t first, size_t end)
{
    enum { PAIRS = 4 };
    size_t j = 0;
    for (; j + 2 * (size_t)PAIRS <= columns; j += 2 * (size_t)PAIRS) {
        gm_pair sums[PAIRS] = {0};
        for (size_t k = first; k < end; k++) {
#pragma GCC unroll 4
            for (size_t p = 0; p < PAIRS; p++)
                sums[p] += weights[k] * *(const gm_pair *)(x + k * columns + j + 2 * p);
        }
#pragma GCC unroll 4
        for (size_t p = 0; p < PAIRS; p++)
            *(gm_pair *)(row + j + 2 * p) -= sums[p];
    }
    for (; j + 2 <= columns; j += 2) {
        gm_pair sum = {0};
        for (size_t k = first; k < end; k++)
            sum += weights[k] * *(const gm_pair *)(x + k * columns + j);
        *(gm_pair *)(row + j) -= sum;
    }
    if (j < columns) {
        double sum = 0;
        for (size_t k = first; k < end; k++)
            sum += weights[k] * x[k * columns + j];
        row[j] -= sum;
    }
}

GM_INLINE void divide_by_lu(size_t n, const double *lu, size_t columns, double *x)
{
#pragma GCC unroll 4
    for (size_t i = 1; i < n; i++)
        subtract_rows(x + i * columns, x, columns, lu + i * n, 0, i);
#pragma GCC unroll 4
    for (size_t done = 0; done < n; done++) {
        const size_t i = n - 1 - done;
        subtract_rows(x + i * columns, x, columns, lu + i * n, i + 1, n);
        for (size_t j = 0; j < columns; j++)
            x[i * columns + j] /= lu[i * n + i];
    }
}

GM_INLINE void divide_square_by_lu(size_t n, const double *lu, double *x)
{
    divide_by_lu(n, lu, n, x);
}

void gm_divide_by_lu(size_t n, const double *lu, size_t columns, double *x)
{
    if (columns == n && n <= ROWS_AT_ONCE)
        UNROLLED(divide_square_by_lu, n, lu, x);
    else
        divide_by_lu(n, lu, columns, x);
}

double gm_factor_log_det(size_t n, const double *factor)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += log(fabs(factor[i * n + i]));
    return sum;
}
