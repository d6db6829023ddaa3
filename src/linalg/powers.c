#include "linalg/powers.h"

#include "base/number.h"

#include <gsl/gsl_blas.h>
#include <math.h>
#include <string.h>

enum { MOST_SQUARINGS = 48, TILE = 4 };

gsl_matrix gm_zero_matrix(struct gm_arena *arena, size_t rows, size_t columns)
{
    return (gsl_matrix){rows, columns, columns, .data = GM_NEW(arena, double, rows *columns)};
}

static double largest_entry(const gsl_matrix *a)
{
    double least = 0, greatest = 0;
    gsl_matrix_minmax(a, &least, &greatest);
    return fmax(-least, greatest);
}

/* Zeroes entries too small to matter, as their products would be subnormal, which is slow. */
static void drop_tiny(gsl_matrix *a)
{
    const double least = 1e-80 * largest_entry(a);
    for (size_t i = 0; i < a->size1 * a->size2; i++)
        a->data[i] = fabs(a->data[i]) < least ? 0 : a->data[i];
}

/* Four rows and four columns of a product of n by n matrices, summed in registers. */
static void multiply_tile(const double *rows, const double *columns, size_t n, double *product)
{
    gm_pair sum[TILE][2] = {0};
    for (size_t k = 0; k < n; k++) {
        const gm_pair *right = (const gm_pair *)&columns[k * TILE];
#pragma GCC unroll 4
        for (size_t i = 0; i < TILE; i++) {
            sum[i][0] += rows[i * n + k] * right[0];
            sum[i][1] += rows[i * n + k] * right[1];
        }
    }
    for (size_t i = 0; i < TILE; i++)
        memcpy(&product[i * n], sum[i], sizeof sum[i]);
}

/* The matrices come from padded_copy(). Nearly all the time goes here, and GSL's own BLAS is many
 * times slower. */
static void multiply(const gsl_matrix *a, const gsl_matrix *b, gsl_matrix *product)
{
    const size_t n = a->size1;
    double columns[GM_MAX_POWER_SIZE * TILE];
    for (size_t j = 0; j < n; j += TILE) {
        for (size_t k = 0; k < n; k++)
            memcpy(&columns[k * TILE], &b->data[k * n + j], TILE * sizeof *columns);
        for (size_t i = 0; i < n; i += TILE)
            multiply_tile(&a->data[i * n], columns, n, &product->data[i * n + j]);
    }
    drop_tiny(product);
}

/* `scratch` has the shape of `a`. */
static void square(gsl_matrix *a, gsl_matrix *scratch)
{
    multiply(a, a, scratch);
    gsl_matrix_memcpy(a, scratch);
}

/* A square matrix, with zeros up to a whole number of tiles. */
static gsl_matrix padded_copy(struct gm_arena *arena, const gsl_matrix *a)
{
    const size_t n = gm_divide_up(a->size1, TILE) * TILE;
    gsl_matrix copy = gm_zero_matrix(arena, n, n);
    gsl_matrix_view corner = gsl_matrix_submatrix(&copy, 0, 0, a->size1, a->size2);
    gsl_matrix_memcpy(&corner.matrix, a);
    drop_tiny(&copy);
    return copy;
}

/* From how fast the powers grow (Gelfand's formula), which unlike the eigenvalues of a computed
 * Schur form is exactly 0 for a matrix with a zero power. */
double gm_spectral_radius(struct gm_arena *arena, const gsl_matrix *a)
{
    gsl_matrix power = padded_copy(arena, a), scratch = padded_copy(arena, a);
    double log_size = 0, log_radius = INFINITY; /* the m-th power is exp(log_size) * `power` */
    bool is_settled = false;
    for (int squarings = 0; squarings <= MOST_SQUARINGS && !is_settled; squarings++) {
        const double largest = largest_entry(&power), m = ldexp(1, squarings);
        if (largest == 0)
            return 0;
        /* The growth from the power m / 2 to the power m. */
        const double estimate = (log_size / 2 + log(largest)) / (m / 2);
        is_settled =
            m > 2 * (double)a->size1 && fabs(estimate - log_radius) < 1e-8 * fabs(estimate) + 1e-13;
        log_radius = estimate;
        log_size = 2 * (log_size + log(largest));
        gsl_matrix_scale(&power, 1 / largest);
        square(&power, &scratch);
    }
    /* Less than this is what rounding leaves of a slope that is 0. */
    return exp(log_radius) < 1e-7 ? 0 : exp(log_radius);
}

/* Each turn doubles the number of steps that `mean` and `covariance` sum over (Smith 1968). */
void gm_sum_autoregression(struct gm_arena *arena, const gsl_matrix *slope, gsl_matrix *mean,
                           gsl_matrix *covariance)
{
    const size_t n = slope->size1;
    gsl_matrix last = gm_zero_matrix(arena, n, 1);
    gsl_matrix power = padded_copy(arena, slope), sum = padded_copy(arena, covariance);
    gsl_matrix half = padded_copy(arena, &power), whole = padded_copy(arena, &power);
    const gsl_matrix_view unpadded = gsl_matrix_submatrix(&power, 0, 0, n, n);
    for (int turn = 0; turn < MOST_SQUARINGS && largest_entry(&power) > 1e-40; turn++) {
        gsl_matrix_memcpy(&last, mean);
        gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, &unpadded.matrix, &last, 1, mean);
        /* The sum is symmetric, so this is power * sum * transpose(power). */
        multiply(&power, &sum, &half);
        gsl_matrix_transpose(&half);
        multiply(&power, &half, &whole);
        gsl_matrix_add(&sum, &whole);
        square(&power, &whole);
    }
    const gsl_matrix_view result = gsl_matrix_submatrix(&sum, 0, 0, n, n);
    gsl_matrix_memcpy(covariance, &result.matrix);
}
