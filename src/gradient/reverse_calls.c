/* Reverse mode through the matrix routines (Giles 2008). */
#include "gradient/reverse.h"

#include "ir/matrix_calls.h"
#include "linalg/dense.h"

#include <math.h>

/* A row of values, with `columns` to each of its own rows. */
struct matrix {
    const struct gm_expr *row;
    size_t rows, columns;
    bool is_transposed;
};

static struct matrix transposed(struct matrix m)
{
    return (struct matrix){m.row, m.columns, m.rows, !m.is_transposed};
}

static const struct gm_expr *entry(struct gm_ir *ir, struct matrix m, const struct gm_index *i,
                                   const struct gm_index *j)
{
    const struct gm_loop at = {2, {m.is_transposed ? j : i, m.is_transposed ? i : j}};
    return gm_pick(ir, m.row, gm_loop_position(ir, &at));
}

static const struct gm_index *up_to(struct gm_ir *ir, size_t count)
{
    return gm_index_new(ir, "i", 1, (double)count);
}

static struct matrix product(struct gm_ir *ir, double factor, struct matrix a, struct matrix b)
{
    const struct gm_index *i = up_to(ir, a.rows), *j = up_to(ir, b.columns), *k = up_to(ir, b.rows);
    const struct gm_expr *sum =
        gm_reduce(ir, GM_SUM, k, gm_mul(ir, entry(ir, a, i, k), entry(ir, b, k, j)));
    return (struct matrix){
        gm_row(ir, &(struct gm_loop){2, {i, j}}, gm_mul(ir, sum, gm_real(ir, factor))), a.rows,
        b.columns, false};
}

void gm_pass_on_row(struct gm_reverse_pass *self, const struct gm_expr *e,
                    const struct gm_expr *part, const struct gm_expr *adjoints)
{
    struct gm_ir *ir = self->ir;
    if (!gm_part_of(self, part))
        return;
    struct gm_adjoint a = gm_adjoint_of(
        ir, gm_pick(ir, adjoints, gm_loop_position(ir, &gm_part_of(self, part)->loop)));
    a.is_wild = a.may_be_spoilt = true;
    gm_pass_on(self, e, part, a);
}

static struct matrix inverse_of(struct gm_reverse_pass *self, const struct gm_expr *matrix,
                                size_t n)
{
    if (!gm_map_get(&self->inverses, matrix))
        gm_map_put(self->ir->arena, &self->inverses, matrix, gm_inverse(self->ir, matrix, n));
    return (struct matrix){gm_map_get(&self->inverses, matrix), n, n, false};
}

static void transpose(size_t n, double *matrix)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) {
            const double lower = matrix[i * n + j];
            matrix[i * n + j] = matrix[j * n + i];
            matrix[j * n + i] = lower;
        }
}

/* From a factor L and its adjoint A, L'^-1 P L^-1 / 2, where P is the lower triangle of L' A,
 * mirrored (Murray 2016). */
static const char *run_reverse_cholesky(const struct gm_routine *routine,
                                        const struct gm_call *call)
{
    const size_t n = (size_t)sqrt((double)routine->result_size);
    const double *factor = call->args[0], *adjoint = call->args[1];
    double *result = call->result;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++)
            result[i * n + j] = 0;
        for (size_t k = i; k < n; k++)
            for (size_t j = 0; j <= i; j++)
                result[i * n + j] += factor[k * n + i] / 2 * adjoint[k * n + j];
    }
    gm_mirror_lower(n, result);
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < n; i++)
            gm_divide_upper(n, factor, result + i * n);
        transpose(n, result);
    }
    return NULL;
}

static const struct gm_expr *reverse_cholesky(struct gm_ir *ir, const struct gm_expr *factor,
                                              struct matrix adjoint)
{
    const struct gm_routine routine = {.name = "the derivative of a Cholesky factor",
                                       .result_size = factor->size,
                                       .cost = 3 * (double)(factor->size * adjoint.rows),
                                       .run = run_reverse_cholesky};
    return gm_call(ir, GM_COPY(ir->arena, struct gm_routine, &routine, 1), 2,
                   (const struct gm_expr *[]){factor, adjoint.row});
}

void gm_through_call(struct gm_reverse_pass *self, const struct gm_reverse_part *call)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *e = call->e, *matrix, *result;
    const enum gm_matrix_job job = gm_matrix_job_of(e, &matrix);
    if (job == GM_NO_MATRIX_JOB) {
        self->failure = e->routine->name;
        return;
    }
    const size_t n = (size_t)sqrt((double)matrix->size);
    const struct matrix own = {e, n, e->size / MAX(n, 1), false};
    struct matrix adjoint = own;
    adjoint.row = gm_row(ir, &call->loop, gm_adjoint_value(ir, call->adjoint));
    if (job == GM_FACTORS) {
        result = reverse_cholesky(ir, e, adjoint);
    } else if (job == GM_TAKES_LOG_DET) {
        const struct gm_loop at = {2, {up_to(ir, n), up_to(ir, n)}};
        result = gm_row(ir, &at,
                        gm_mul(ir, entry(ir, inverse_of(self, matrix, n), at.index[1], at.index[0]),
                               gm_pick(ir, adjoint.row, gm_int(ir, 1))));
    } else {
        if (job == GM_INVERTS)
            gm_map_put(ir->arena, &self->inverses, matrix, e);
        const struct matrix right =
            product(ir, 1, transposed(inverse_of(self, matrix, n)), adjoint);
        if (job == GM_SOLVES)
            gm_pass_on_row(self, e, e->args[1], right.row);
        result = product(ir, -1, right, transposed(own)).row;
    }
    gm_pass_on_row(self, e, matrix, result);
}
