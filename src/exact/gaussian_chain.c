/* The exact answer for a Gaussian model, whose sweep is a linear autoregression. */
#include "exact/affine_sweep.h"

#include <gsl/gsl_blas.h>
#include <math.h>

static void summarise(struct gm_arena *arena, const struct gm_gaussian_sweep *map,
                      struct gm_exact *exact)
{
    const gsl_matrix *slope = &map->monitors.slope;
    const size_t n = slope->size2;
    gsl_matrix mean = {n, 1, 1, .data = GM_COPY(arena, double, map->sweep.constant, n)};
    gsl_matrix covariance = gm_zero_matrix(arena, n, n);
    gsl_matrix with_state = gm_zero_matrix(arena, slope->size1, n);
    const gsl_matrix *noise = &map->sweep.noise;
    if (noise->size2)
        gsl_blas_dgemm(CblasNoTrans, CblasTrans, 1, noise, noise, 0, &covariance);
    gm_sum_autoregression(arena, &map->sweep.slope, &mean, &covariance);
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

bool gm_solve_gaussian(const struct gm_problem *problem, struct gm_exact *exact)
{
    struct gm_arena *arena = problem->scratch;
    struct gm_gaussian_sweep map = {0};
    if (!gm_gaussian_sweep_of(problem, &map) || !order_is_free(problem, map.picks))
        return false;
    exact->rate = gm_spectral_radius(arena, &map.sweep.slope);
    if (!(exact->rate < 1 - 1e-11)) {
        gm_error(problem->diag, problem->schedule->origins.items->span,
                 "the chain has no stationary distribution: the spectral radius of its sweep is "
                 "%.6g, and must be below 1",
                 exact->rate);
        gm_help(problem->diag, "the joint distribution is improper, or a transition is explosive");
        return false;
    }
    if (map.picks)
        exact->rate = pow(gm_spectral_radius(arena, &map.pick), (double)map.picks);
    summarise(arena, &map, exact);
    return true;
}
