/* What the high powers of a square matrix say, found by squaring it again and again. */
#ifndef GM_LINALG_POWERS_H
#define GM_LINALG_POWERS_H

#include "base/arena.h"

#include <gsl/gsl_matrix.h>

/* The most rows that such a matrix may have. */
enum { GM_MAX_POWER_SIZE = 1024 };

gsl_matrix gm_zero_matrix(struct gm_arena *arena, size_t rows, size_t columns);

/* The largest modulus of an eigenvalue. */
double gm_spectral_radius(struct gm_arena *arena, const gsl_matrix *a);

/* For x' = slope x + e, with a spectral radius below 1: turns the mean (a column) and the
 * covariance of e into the stationary ones of x. */
void gm_sum_autoregression(struct gm_arena *arena, const gsl_matrix *slope, gsl_matrix *mean,
                           gsl_matrix *covariance);

#endif
