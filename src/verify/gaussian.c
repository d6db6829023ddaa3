/* The exact answer for a Gaussian model, whose sweep is a linear autoregression. Squaring its slope
 * again and again gives both the rate and the moments (Smith 1968). */
#include "verify/affine.h"

#include <gsl/gsl_blas.h>
#include <math.h>

enum { MOST_SQUARINGS = 48 };

static double largest_entry(const gsl_matrix *a)
{
    double least = 0, greatest = 0;
    gsl_matrix_minmax(a, &least, &greatest);
    return fmax(-least, greatest);
}

/* `scratch` has the shape of `a`. Entries too small to matter go, as subnormal ones are slow. */
static void square(gsl_matrix *a, gsl_matrix *scratch)
{
    gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, a, a, 0, scratch);
    const double least = fmax(1e-100 * largest_entry(scratch), 1e-300);
    for (size_t i = 0; i < a->size1 * a->size2; i++)
        a->data[i] = fabs(scratch->data[i]) < least ? 0 : scratch->data[i];
}

static gsl_matrix copy_of(struct gm_arena *arena, const gsl_matrix *a)
{
    gsl_matrix copy = gm_zero_matrix(arena, a->size1, a->size2);
    gsl_matrix_memcpy(&copy, a);
    return copy;
}

/* From how fast the powers grow (Gelfand's formula), which unlike the eigenvalues of a computed
 * Schur form is exactly 0 for a matrix with a zero power. */
static double spectral_radius(struct gm_arena *arena, const gsl_matrix *a)
{
    gsl_matrix power = copy_of(arena, a), scratch = copy_of(arena, a);
    double log_size = 0, log_radius = INFINITY; /* the m-th power is exp(log_size) * `power` */
    for (int squarings = 0, settled = 0; squarings <= MOST_SQUARINGS && settled < 2; squarings++) {
        const double largest = largest_entry(&power), m = ldexp(1, squarings);
        if (largest == 0)
            return 0;
        /* The growth from the power m / 2 to the power m. */
        const double estimate = (log_size / 2 + log(largest)) / (m / 2);
        const bool is_steady = m > 2 * (double)a->size1 && fabs(estimate - log_radius) < 1e-11;
        settled = is_steady ? settled + 1 : 0;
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
    gsl_matrix power = copy_of(arena, &sweep->slope), transposed = copy_of(arena, &power);
    gsl_matrix scratch = copy_of(arena, &power), last = gm_zero_matrix(arena, n, 1);
    for (size_t i = 0; i < n; i++)
        mean->data[i] = sweep->constant[i];
    if (sweep->noise.size2)
        gsl_blas_dgemm(CblasNoTrans, CblasTrans, 1, &sweep->noise, &sweep->noise, 0, covariance);
    for (int turn = 0; turn < MOST_SQUARINGS && largest_entry(&power) > 1e-60; turn++) {
        gsl_matrix_memcpy(&last, mean);
        gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, &power, &last, 1, mean);
        gsl_matrix_transpose_memcpy(&transposed, &power);
        gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, &power, covariance, 0, &scratch);
        gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, &scratch, &transposed, 1, covariance);
        square(&power, &scratch);
    }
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
