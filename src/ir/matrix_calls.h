/* Dense linear algebra, as calls. A matrix is a row of n * n values, first index slowest. */
#ifndef GM_IR_MATRIX_CALLS_H
#define GM_IR_MATRIX_CALLS_H

#include "ir/expr.h"

/* The lower factor, with zeros above it. The matrix may be asymmetric by rounding only. */
const struct gm_expr *gm_cholesky(struct gm_ir *ir, const struct gm_expr *matrix, size_t n);
/* The solution of L x = right, or of L' x = right, for such a factor. */
const struct gm_expr *gm_over_factor(struct gm_ir *ir, const struct gm_expr *factor,
                                     bool is_transposed, const struct gm_expr *right);
/* `right` has n rows and any number of columns. The factorisation is a call of its own, so that it
 * is hoisted out of loops that do not change the matrix. */
const struct gm_expr *gm_solve(struct gm_ir *ir, const struct gm_expr *matrix, size_t n,
                               const struct gm_expr *right);
const struct gm_expr *gm_inverse(struct gm_ir *ir, const struct gm_expr *matrix, size_t n);
/* A scalar. */
const struct gm_expr *gm_log_det(struct gm_ir *ir, const struct gm_expr *matrix, size_t n);

enum gm_matrix_job { GM_NO_MATRIX_JOB, GM_FACTORS, GM_SOLVES, GM_INVERTS, GM_TAKES_LOG_DET };

/* Which of the calls above `row` is, and if any, of what `*matrix`. A solve's right side is its
 * last argument. */
enum gm_matrix_job gm_matrix_job_of(const struct gm_expr *row, const struct gm_expr **matrix);

#endif
