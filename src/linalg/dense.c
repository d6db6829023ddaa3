#include "linalg/dense.h"

#include "base/lanes.h"
#include "base/number.h"

#include <float.h>
#include <math.h>

enum { ROWS_AT_ONCE = 4 };

typedef double four_lanes __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double))));

/* The smallest matrices are the commonest, and their loops cost more than their arithmetic. */
#define UNROLLED(function, n, ...)                                                                 \
    ((n) == 2   ? function(2, __VA_ARGS__)                                                         \
     : (n) == 3 ? function(3, __VA_ARGS__)                                                         \
     : (n) == 4 ? function(4, __VA_ARGS__)                                                         \
                : function(n, __VA_ARGS__))

/* Of one lane. */
static bool is_symmetric(size_t n, const double *matrix, double tolerance, size_t lanes)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) {
            const double gap = fabs(matrix[(i * n + j) * lanes] - matrix[(j * n + i) * lanes]);
            if (gap > 0 && gap > tolerance * sqrt(fabs(matrix[(i * n + i) * lanes])) *
                                     sqrt(fabs(matrix[(j * n + j) * lanes])))
                return false;
        }
    return true;
}

bool gm_is_symmetric(size_t n, const double *matrix, double tolerance)
{
    return is_symmetric(n, matrix, tolerance, 1);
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

/* The products of `count` rows, `n` apart, with the first `length` values of `x`. The even terms
 * and the odd ones have a sum each, so that one lane can take two at a time. */
GM_INLINE void dot_rows(const double *rows, size_t n, size_t count, const double *x, size_t length,
                        double sums[][GM_MAX_LANES], size_t lanes)
{
    gm_pair pairs[ROWS_AT_ONCE][2] = {0};
    four_lanes fours[ROWS_AT_ONCE][2] = {0};
    for (size_t k = 0; k + 1 < length; k += 2) {
#pragma GCC unroll 8
        for (size_t at = 0; at < 2 * count; at++) {
            const size_t r = at / 2, half = at % 2;
            const double *a = rows + (r * n + k + half) * lanes, *b = x + (k + half) * lanes;
            if (lanes == 4)
                fours[r][half] += *(const four_lanes *)a * *(const four_lanes *)b;
            else if (half < lanes)
                pairs[r][half] += *(const gm_pair *)a * *(const gm_pair *)b;
        }
    }
#pragma GCC unroll 4
    for (size_t r = 0; r < count; r++) {
        GM_EACH_LANE sums[r][l] = lanes == 4   ? (fours[r][0] + fours[r][1])[l]
                                  : lanes == 2 ? (pairs[r][0] + pairs[r][1])[l]
                                               : pairs[r][0][0] + pairs[r][0][1];
        if (length % 2)
            GM_EACH_LANE sums[r][l] +=
                rows[(r * n + length - 1) * lanes + l] * x[(length - 1) * lanes + l];
    }
}

GM_INLINE void fill_column(size_t n, const double *restrict matrix, double *restrict factor,
                           size_t i, size_t count, size_t j, const double *inverse, size_t lanes)
{
    double sums[ROWS_AT_ONCE][GM_MAX_LANES];
    dot_rows(factor + i * n * lanes, n, count, factor + j * n * lanes, j, sums, lanes);
#pragma GCC unroll 4
    for (size_t r = 0; r < count; r++) {
        const size_t at = ((i + r) * n + j) * lanes;
        GM_EACH_LANE factor[at + l] = (matrix[at + l] - sums[r][l]) * inverse[l];
        GM_EACH_LANE factor[(j * n + i + r) * lanes + l] = 0;
    }
}

/* Whether every lane is finite and symmetric to the last bit, as most are. */
GM_INLINE bool is_plainly_sound(size_t n, const double *matrix, size_t lanes)
{
    double gaps[GM_MAX_LANES] = {0};
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            GM_EACH_LANE gaps[l] +=
                fabs(matrix[(i * n + j) * lanes + l] - matrix[(j * n + i) * lanes + l]);
    bool is_sound = true;
    GM_EACH_LANE is_sound &= gaps[l] == 0;
    return is_sound;
}

/* Of one lane. */
static const char *find_flaw(size_t n, const double *matrix, size_t lanes)
{
    for (size_t i = 0; i < n * n; i++)
        if (!isfinite(matrix[i * lanes]))
            return gm_not_finite;
    return is_symmetric(n, matrix, GM_MOST_ASYMMETRY, lanes) ? NULL : gm_asymmetric;
}

GM_INLINE void factor_definite(size_t n, const double *matrix, double *factor, const char **faults,
                               size_t lanes)
{
    const bool is_sound = is_plainly_sound(n, matrix, lanes);
    GM_EACH_LANE faults[l] = is_sound ? NULL : find_flaw(n, matrix + l, lanes);
#pragma GCC unroll 4
    for (size_t j = 0; j < n; j++) {
        const double *diagonal = matrix + (j * n + j) * lanes;
        double taken[1][GM_MAX_LANES], pivot[GM_MAX_LANES], root[GM_MAX_LANES],
            inverse[GM_MAX_LANES];
        dot_rows(factor + j * n * lanes, n, 1, factor + j * n * lanes, j, taken, lanes);
        GM_EACH_LANE pivot[l] = diagonal[l] - taken[0][l];
        GM_EACH_LANE root[l] = sqrt(pivot[l]);
        GM_EACH_LANE inverse[l] = root[l] * (1 / pivot[l]);
        GM_EACH_LANE factor[(j * n + j) * lanes + l] = root[l];
        GM_EACH_LANE if (!(pivot[l] > gm_pivot_rounding(j) * fabs(diagonal[l])) && !faults[l])
            faults[l] = gm_indefinite;
        if (lanes == 1 && faults[0])
            return;
        size_t i = j + 1;
        for (; i + ROWS_AT_ONCE <= n; i += ROWS_AT_ONCE)
            fill_column(n, matrix, factor, i, ROWS_AT_ONCE, j, inverse, lanes);
#pragma GCC unroll 4
        for (; i < n; i++)
            fill_column(n, matrix, factor, i, 1, j, inverse, lanes);
    }
}

/* Each reciprocal is ready before the value that it scales, so no division waits for another. */
GM_INLINE void divide_lower(size_t n, const double *restrict factor, double *restrict x,
                            size_t lanes)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++) {
        double known[GM_MAX_LANES] = {0};
        for (size_t k = 0; k < i; k++)
            GM_EACH_LANE known[l] += factor[(i * n + k) * lanes + l] * x[k * lanes + l];
        GM_EACH_LANE x[i * lanes + l] =
            (x[i * lanes + l] - known[l]) * (1 / factor[(i * n + i) * lanes + l]);
    }
}

GM_INLINE void divide_upper(size_t n, const double *restrict factor, double *restrict x,
                            size_t lanes)
{
#pragma GCC unroll 4
    for (size_t done = 0; done < n; done++) {
        const size_t i = n - 1 - done;
        double known[GM_MAX_LANES];
        GM_EACH_LANE known[l] = x[i * lanes + l] *= 1 / factor[(i * n + i) * lanes + l];
        for (size_t k = i; k-- > 0;)
            GM_EACH_LANE x[k * lanes + l] -= factor[(i * n + k) * lanes + l] * known[l];
    }
}

GM_INLINE void do_job(enum gm_dense_job job, size_t n, const double *matrix, double *result,
                      const char **faults, size_t lanes)
{
    if (job == GM_FACTOR_DEFINITE)
        factor_definite(n, matrix, result, faults, lanes);
    else if (job == GM_DIVIDE_LOWER)
        divide_lower(n, matrix, result, lanes);
    else
        divide_upper(n, matrix, result, lanes);
}

static GM_FOR_FOUR_LANES void do_job_in_four(enum gm_dense_job job, size_t n, const double *matrix,
                                             double *result, const char **faults)
{
    do_job(job, n, matrix, result, faults, 4);
}

const char *gm_factor_definite(size_t n, const double *matrix, double *factor)
{
    const char *fault;
    UNROLLED(factor_definite, n, matrix, factor, &fault, 1);
    return fault;
}

void gm_divide_lower(size_t n, const double *factor, double *x)
{
    UNROLLED(divide_lower, n, factor, x, 1);
}

void gm_divide_upper(size_t n, const double *factor, double *x)
{
    UNROLLED(divide_upper, n, factor, x, 1);
}

const char *gm_dense_in_lanes(enum gm_dense_job job, size_t n, const double *matrix, double *result,
                              size_t lanes)
{
    const char *faults[GM_MAX_LANES] = {0};
    if (lanes == 4)
        do_job_in_four(job, n, matrix, result, faults);
    else if (lanes == 2)
        do_job(job, n, matrix, result, faults, 2);
    else if (job == GM_FACTOR_DEFINITE)
        return gm_factor_definite(n, matrix, result);
    else
        (job == GM_DIVIDE_LOWER ? gm_divide_lower : gm_divide_upper)(n, matrix, result);
    for (size_t l = 0; l < lanes; l++)
        for (size_t i = 0; faults[l] && i < n * n; i++)
            result[i * lanes + l] = NAN;
    return NULL;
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
