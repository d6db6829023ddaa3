/* The log densities of the families of vectors and matrices that have only scalar code. */
#include "gradient/smooth.h"

#include "family/form.h"
#include "family/law.h"
#include "family/special.h"
#include "ir/matrix_calls.h"
#include "ir/rewrite.h"

#include <math.h>

enum { LARGEST_INVERTED = 8 };

/* Such a family's last parameter is a matrix. */
struct density {
    struct gm_ir *ir;
    size_t n;
    const struct gm_expr *const *params;
    const struct gm_expr *matrix, *value;
};

static const struct gm_index *new_index(const struct density *self)
{
    return gm_index_new(self->ir, "i", 1, (double)self->n);
}

static const struct gm_expr *at(const struct density *self, const struct gm_expr *row,
                                struct gm_loop loop)
{
    const struct gm_expr *index[GM_MAX_LOOP];
    gm_loop_indices(self->ir, &loop, index);
    return row->op == GM_ROW && row->loop->count == loop.count
               ? gm_substitute(self->ir, row->args[0], row->loop, index)
               : gm_pick(self->ir, row, gm_loop_position(self->ir, &loop));
}

static const struct gm_expr *scaled(const struct density *self, double factor,
                                    const struct gm_expr *e)
{
    return gm_mul(self->ir, e, gm_real(self->ir, factor));
}

static const struct gm_expr *dot(const struct density *self, const struct gm_expr *a,
                                 const struct gm_expr *b, int rank)
{
    const struct gm_loop loop = {rank, {new_index(self), new_index(self)}};
    return gm_reduce_over(self->ir, GM_SUM, &loop,
                          gm_mul(self->ir, at(self, a, loop), at(self, b, loop)));
}

/* x' M x, or the same with the inverse of M. */
static const struct gm_expr *square(const struct density *self, const struct gm_expr *x,
                                    bool is_inverse)
{
    struct gm_ir *ir = self->ir;
    if (is_inverse && self->n > LARGEST_INVERTED &&
        x->indices.count == self->matrix->indices.count && !gm_is_fixed(self->matrix))
        return dot(self, x, gm_solve(ir, self->matrix, self->n, x), 1);
    const struct gm_expr *matrix =
        is_inverse ? gm_inverse(ir, self->matrix, self->n) : self->matrix;
    const struct gm_index *i = new_index(self), *j = new_index(self);
    const struct gm_expr *product = gm_reduce(
        ir, GM_SUM, j,
        gm_mul(ir, at(self, matrix, (struct gm_loop){2, {i, j}}), at(self, x, gm_loop_of(j))));
    return gm_reduce(ir, GM_SUM, i, gm_mul(ir, at(self, x, gm_loop_of(i)), product));
}

static const struct gm_expr *square_about(const struct density *self, const struct gm_expr *mean,
                                          bool is_inverse)
{
    const struct gm_loop loop = gm_loop_of(new_index(self));
    const struct gm_expr *gap = gm_sub(self->ir, at(self, self->value, loop), at(self, mean, loop));
    return square(self, gm_row(self->ir, &loop, gap), is_inverse);
}

static const struct gm_expr *log_det(const struct density *self, const struct gm_expr *matrix)
{
    return gm_log_det(self->ir, matrix, self->n);
}

static const struct gm_expr *normal(const struct density *self, const struct gm_expr *squares,
                                    bool is_covariance)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *twice =
        gm_binary(ir, is_covariance ? GM_ADD : GM_SUB, squares, log_det(self, self->matrix));
    return gm_plus(ir, scaled(self, -0.5, twice), -(double)self->n * GM_LOG_SQRT_2PI);
}

static const struct gm_expr *by_information(const struct density *self)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *squares =
        gm_add(ir, square(self, self->value, false), square(self, self->params[0], true));
    return normal(self,
                  gm_add(ir, squares, scaled(self, -2, dot(self, self->value, self->params[0], 1))),
                  false);
}

static const struct gm_expr *student(const struct density *self, bool is_scale)
{
    struct gm_ir *ir = self->ir;
    const double half_n = (double)self->n / 2;
    const struct gm_expr *df = self->params[0], *half = scaled(self, 0.5, df);
    const struct gm_expr *power = gm_plus(ir, half, half_n);
    const struct gm_expr *terms[] = {
        gm_lgamma_of(ir, power), scaled(self, -1, gm_lgamma_of(ir, half)),
        scaled(self, -half_n, gm_log_of(ir, scaled(self, M_PI, df))),
        scaled(self, is_scale ? -0.5 : 0.5, log_det(self, self->matrix))};
    const struct gm_expr *ratio = gm_div(ir, square_about(self, self->params[1], is_scale), df);
    const struct gm_expr *sum = scaled(self, -1, gm_mul(ir, power, gm_unary(ir, GM_LOG1P, ratio)));
    for (size_t i = 0; i < GM_COUNT(terms); i++)
        sum = gm_add(ir, sum, terms[i]);
    return sum;
}

/* A Wishart has its value on top and its scale below, and an inverse one the other way round. */
static const struct gm_expr *wishart(const struct density *self, const struct gm_expr *top,
                                     const struct gm_expr *bottom)
{
    struct gm_ir *ir = self->ir;
    const double n = (double)self->n;
    const struct gm_expr *df = self->params[0];
    const struct gm_index *i = new_index(self);
    const struct gm_expr *shape =
        scaled(self, 0.5, gm_plus(ir, gm_sub(ir, df, gm_index_value(ir, i)), 1));
    const struct gm_expr *ratio =
        gm_plus(ir, gm_sub(ir, log_det(self, top), log_det(self, bottom)), -n * M_LN2);
    const struct gm_expr *twice =
        gm_sub(ir, gm_mul(ir, df, ratio),
               gm_add(ir, scaled(self, n + 1, log_det(self, self->value)),
                      dot(self, top, gm_inverse(ir, bottom, self->n), 2)));
    return gm_plus(
        ir, gm_sub(ir, scaled(self, 0.5, twice), gm_reduce(ir, GM_SUM, i, gm_lgamma_of(ir, shape))),
        -n * (n - 1) / 4 * log(M_PI));
}

const struct gm_expr *gm_density_formula(struct gm_ir *ir, const struct gm_expr *call)
{
    struct density self = {ir, .params = call->args};
    const struct gm_family *family = gm_family_called(call, &self.n);
    if (!family || gm_matrix_job_of(call->args[call->arg_count - 2], &self.matrix) != GM_FACTORS)
        return NULL;
    self.value = call->args[call->arg_count - 1];
    if (family == &gm_mvnormal_cov_family || family == &gm_mvnormal_prec_family) {
        const bool is_covariance = family == &gm_mvnormal_cov_family;
        return normal(&self, square_about(&self, self.params[0], is_covariance), is_covariance);
    }
    if (family == &gm_mvnormal_info_family)
        return by_information(&self);
    if (family == &gm_mv_student_t_scale_family || family == &gm_mv_student_t_prec_family)
        return student(&self, family == &gm_mv_student_t_scale_family);
    if (family == &gm_wishart_family)
        return wishart(&self, self.value, self.matrix);
    return family == &gm_inv_wishart_family ? wishart(&self, self.matrix, self.value) : NULL;
}
