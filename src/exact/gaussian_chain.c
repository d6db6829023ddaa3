/* The exact answer for a Gaussian model, whose sweep is a linear autoregression. Squaring its slope
 * again and again gives both the rate and the moments (Smith 1968). */
#include "exact/affine_sweep.h"

#include <gsl/gsl_blas.h>
#include <math.h>
#include <string.h>

enum { MOST_SQUARINGS = 48, TILE = 4 };

static double largest_entry(const gsl_matrix *a)
{
    double least = 0, greatest = 0;
    gsl_matrix_minmax(a, &least, &greatest);
    return fmax(-least, greatest);
}

/* Entries too small to matter go, as their products would be subnormal, which is slow. */
static void drop_tiny(gsl_matrix *a)
{
    const double least = 1e-80 * largest_entry(a);
    for (size_t i = 0; i < a->size1 * a->size2; i++)
        a->data[i] = fabs(a->data[i]) < least ? 0 : a->data[i];
}

typedef double pair __attribute__((vector_size(16), aligned(8)));

/* Four rows and four columns of a product of n by n matrices, summed in registers. */
static void multiply_tile(const double *rows, const double *columns, size_t n, double *product)
{
    pair sum[TILE][2] = {0};
    for (size_t k = 0; k < n; k++) {
        const pair *right = (const pair *)&columns[k * TILE];
#pragma GCC unroll 4
        for (size_t i = 0; i < TILE; i++) {
            sum[i][0] += rows[i * n + k] * right[0];
            sum[i][1] += rows[i * n + k] * right[1];
        }
    }
    for (size_t i = 0; i < TILE; i++)
        memcpy(&product[i * n], sum[i], sizeof sum[i]);
}

/* Of matrices from padded_copy(). Nearly all the time goes here, and GSL's own BLAS is many times
 * slower. */
static void multiply(const gsl_matrix *a, const gsl_matrix *b, gsl_matrix *product)
{
    const size_t n = a->size1;
    double columns[GM_MAX_GAUSSIAN_CELLS * TILE];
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
    const size_t n = (a->size1 + TILE - 1) / TILE * TILE;
    gsl_matrix copy = gm_zero_matrix(arena, n, n);
    gsl_matrix_view corner = gsl_matrix_submatrix(&copy, 0, 0, a->size1, a->size2);
    gsl_matrix_memcpy(&corner.matrix, a);
    drop_tiny(&copy);
    return copy;
}

/* From how fast the powers grow (Gelfand's formula), which unlike the eigenvalues of a computed
 * Schur form is exactly 0 for a matrix with a zero power. */
static double spectral_radius(struct gm_arena *arena, const gsl_matrix *a)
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

/* Each turn doubles the number of sweeps that `mean` and `covariance` sum over. */
static void sum_sweeps(struct gm_arena *arena, const struct gm_affine *sweep, gsl_matrix *mean,
                       gsl_matrix *covariance)
{
    const size_t n = sweep->slope.size1;
    gsl_matrix last = gm_zero_matrix(arena, n, 1);
    for (size_t i = 0; i < n; i++)
        mean->data[i] = sweep->constant[i];
    if (sweep->noise.size2)
        gsl_blas_dgemm(CblasNoTrans, CblasTrans, 1, &sweep->noise, &sweep->noise, 0, covariance);
    gsl_matrix power = padded_copy(arena, &sweep->slope), sum = padded_copy(arena, covariance);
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

static void summarise(struct gm_arena *arena, const struct gm_gaussian_sweep *map,
                      struct gm_exact *exact)
{
    const gsl_matrix *slope = &map->monitors.slope;
    const size_t n = slope->size2;
    gsl_matrix mean = gm_zero_matrix(arena, n, 1), covariance = gm_zero_matrix(arena, n, n);
    gsl_matrix with_state = gm_zero_matrix(arena, slope->size1, n);
    sum_sweeps(arena, &map->sweep, &mean, &covariance);
    gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, slope, &covariance, 0, &with_state);
    for (size_t e = 0; e < exact->elements.count; e++) {
        const double *row = gsl_matrix_const_ptr(slope, e, 0);
        const double variance = cblas_ddot((int)n, row, 1, gsl_matrix_ptr(&with_state, e, 0), 1);
        exact->elements.items[e].mean =
            map->monitors.constant[e] + cblas_ddot((int)n, row, 1, mean.data, 1);
        exact->elements.items[e].sd = sqrt(fmax(variance, 0));
    }
}

/* Full conditionals have one stationary distribution in any order, and transitions need not. */
static bool order_is_free(const struct gm_problem *problem, size_t picks)
{
    const struct gm_model *model = problem->model;
    for (size_t c = 0; picks > 1 && c < model->conditionals.count; c++) {
        if (model->conditionals.items[c].is_transition) {
            gm_error(problem->diag, model->conditionals.items[c].span,
                     "under a random scan this transition is not Gaussian, so --exact cannot "
                     "solve it");
            return false;
        }
    }
    return true;
}

static bool solve(const struct gm_problem *problem, struct gm_arena *arena, struct gm_exact *exact)
{
    struct gm_gaussian_sweep map = {0};
    if (!gm_gaussian_sweep_of(problem, arena, &map) || !order_is_free(problem, map.picks))
        return false;
    exact->rate = spectral_radius(arena, &map.sweep.slope);
    if (!(exact->rate < 1 - 1e-11)) {
        gm_error(problem->diag, problem->schedule->origins.items->span,
                 "the chain has no stationary distribution: the spectral radius of its sweep is "
                 "%.6g, and must be below 1",
                 exact->rate);
        gm_help(problem->diag, "the joint distribution is improper, or a transition is explosive");
        return false;
    }
    if (map.picks)
        exact->rate = pow(spectral_radius(arena, &map.pick), (double)map.picks);
    summarise(arena, &map, exact);
    return true;
}

bool gm_solve_gaussian(const struct gm_problem *problem, struct gm_exact *exact)
{
    struct gm_arena *arena = gm_arena_new();
    const bool is_solved = solve(problem, arena, exact);
    gm_arena_free(arena);
    return is_solved;
}
