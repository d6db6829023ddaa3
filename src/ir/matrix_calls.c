#include "ir/matrix_calls.h"

#include "linalg/dense.h"

#include <float.h>
#include <math.h>
#include <string.h>

struct matrix_routine {
    struct gm_routine routine;
    size_t n;
};

static size_t rows_of(const struct gm_routine *self)
{
    return ((const struct matrix_routine *)self)->n;
}

static const struct gm_expr *call(struct gm_ir *ir, struct gm_routine routine, size_t n, int count,
                                  const struct gm_expr *const *args)
{
    /* Equal calls are one expression only if they have one routine. */
    for (size_t i = 0; i < ir->matrix_routines.count; i++) {
        const struct gm_routine *known = ir->matrix_routines.items[i];
        if (known->run == routine.run && known->result_size == routine.result_size &&
            rows_of(known) == n)
            return gm_call(ir, known, count, args);
    }
    struct matrix_routine *self = GM_NEW(ir->arena, struct matrix_routine, 1);
    *self = (struct matrix_routine){routine, n};
    self->routine.cost = 100 + (double)n * (double)routine.result_size;
    GM_PUSH(ir->arena, &ir->matrix_routines, &self->routine);
    return gm_call(ir, &self->routine, count, args);
}

static const char *run_cholesky(const struct gm_routine *self, const struct gm_call *call)
{
    return gm_dense_in_lanes(GM_FACTOR_DEFINITE, rows_of(self), call->args[0], call->result,
                             call->lanes);
}

const struct gm_expr *gm_cholesky(struct gm_ir *ir, const struct gm_expr *matrix, size_t n)
{
    const struct gm_routine routine = {
        .name = "cholesky", .result_size = n * n, .takes_lanes = true, .run = run_cholesky};
    return call(ir, routine, n, 1, &matrix);
}

static const char *divide(enum gm_dense_job job, const struct gm_routine *self,
                          const struct gm_call *call)
{
    memcpy(call->result, call->args[1], self->result_size * call->lanes * sizeof *call->result);
    return gm_dense_in_lanes(job, rows_of(self), call->args[0], call->result, call->lanes);
}

static const char *run_over_lower(const struct gm_routine *self, const struct gm_call *call)
{
    return divide(GM_DIVIDE_LOWER, self, call);
}

static const char *run_over_upper(const struct gm_routine *self, const struct gm_call *call)
{
    return divide(GM_DIVIDE_UPPER, self, call);
}

const struct gm_expr *gm_over_factor(struct gm_ir *ir, const struct gm_expr *factor,
                                     bool is_transposed, const struct gm_expr *right)
{
    const struct gm_routine routine = {.name = "solve",
                                       .result_size = right->size,
                                       .takes_lanes = true,
                                       .run = is_transposed ? run_over_upper : run_over_lower};
    return call(ir, routine, right->size, 2, (const struct gm_expr *[]){factor, right});
}

/* An LU factorisation is a row: the two triangles, then the order of the rows, then the sign of the
 * determinant, which is 0 for a singular matrix. */
static size_t sign_position(size_t n)
{
    return n * n + n;
}

/* The pivot's sign, or 0 if it is no more than the rounding of the terms that made it. */
static int pivot_sign(size_t n, const double *lu, size_t k)
{
    const double pivot = lu[k * n + k];
    double terms = 0;
    for (size_t j = 0; j < k; j++)
        terms += fabs(lu[k * n + j] * lu[j * n + k]);
    if (!(fabs(pivot) > (double)n * DBL_EPSILON * terms))
        return 0;
    return pivot > 0 ? 1 : -1;
}

static const char *run_lu(const struct gm_routine *self, const struct gm_call *call)
{
    const size_t n = rows_of(self);
    double *lu = call->result;
    for (size_t i = 0; i < n * n; i++) {
        lu[i] = call->args[0][i];
        if (!isfinite(lu[i]))
            return gm_not_finite;
    }
    int sign = gm_factor_lu(n, lu, lu + n * n);
    for (size_t k = 0; k < n; k++)
        sign *= pivot_sign(n, lu, k);
    lu[sign_position(n)] = sign;
    return NULL;
}

static const struct gm_expr *factorise(struct gm_ir *ir, const struct gm_expr *matrix, size_t n)
{
    const struct gm_routine routine = {
        .name = "LU factorisation", .result_size = sign_position(n) + 1, .run = run_lu};
    return call(ir, routine, n, 1, &matrix);
}

/* A NULL `right` is the identity. */
static const char *solve(size_t n, const double *lu, size_t columns, const double *right, double *x)
{
    if (fabs(lu[sign_position(n)]) != 1)
        return "the matrix is singular";
    if (columns == 0)
        return NULL;
    for (size_t i = 0; i < n; i++) {
        const size_t from = (size_t)lu[n * n + i];
        for (size_t j = 0; j < columns; j++)
            x[i * columns + j] = right ? right[from * columns + j] : from == j;
    }
    gm_divide_by_lu(n, lu, columns, x);
    return NULL;
}

static const char *run_solve(const struct gm_routine *self, const struct gm_call *call)
{
    const size_t n = rows_of(self);
    return solve(n, call->args[0], n ? self->result_size / n : 0, call->args[1], call->result);
}

const struct gm_expr *gm_solve(struct gm_ir *ir, const struct gm_expr *matrix, size_t n,
                               const struct gm_expr *right)
{
    const struct gm_routine routine = {
        .name = "solve", .result_size = right->size, .run = run_solve};
    return call(ir, routine, n, 2, (const struct gm_expr *[]){factorise(ir, matrix, n), right});
}

static const char *run_inverse(const struct gm_routine *self, const struct gm_call *call)
{
    const size_t n = rows_of(self);
    const char *fault = solve(n, call->args[0], n, NULL, call->result);
    /* Or the inverse of an ill-conditioned covariance would be refused as a precision. */
    if (!fault && gm_is_symmetric(n, call->args[1], 64 * DBL_EPSILON))
        gm_mirror_lower(n, call->result);
    return fault;
}

const struct gm_expr *gm_inverse(struct gm_ir *ir, const struct gm_expr *matrix, size_t n)
{
    const struct gm_routine routine = {.name = "inverse", .result_size = n * n, .run = run_inverse};
    return call(ir, routine, n, 2, (const struct gm_expr *[]){factorise(ir, matrix, n), matrix});
}

static const char *run_log_det(const struct gm_routine *self, const struct gm_call *call)
{
    const size_t n = rows_of(self);
    const double *lu = call->args[0], sign = lu[sign_position(n)];
    call->result[0] = sign == 0 ? -INFINITY : gm_factor_log_det(n, lu);
    return sign >= 0 ? NULL : "the determinant is negative, so it has no log";
}

const struct gm_expr *gm_log_det(struct gm_ir *ir, const struct gm_expr *matrix, size_t n)
{
    const struct gm_routine routine = {.name = "log_det", .result_size = 1, .run = run_log_det};
    const struct gm_expr *lu = factorise(ir, matrix, n);
    return gm_pick(ir, call(ir, routine, n, 1, &lu), gm_int(ir, 1));
}

enum gm_matrix_job gm_matrix_job_of(const struct gm_expr *row, const struct gm_expr **matrix)
{
    const struct gm_routine *routine = row->op == GM_CALL ? row->routine : NULL;
    const enum gm_matrix_job job = !routine                       ? GM_NO_MATRIX_JOB
                                   : routine->run == run_cholesky ? GM_FACTORS
                                   : routine->run == run_solve    ? GM_SOLVES
                                   : routine->run == run_inverse  ? GM_INVERTS
                                   : routine->run == run_log_det  ? GM_TAKES_LOG_DET
                                                                  : GM_NO_MATRIX_JOB;
    if (job != GM_NO_MATRIX_JOB)
        *matrix = job == GM_FACTORS ? row->args[0] : row->args[0]->args[0];
    return job;
}
