#include "family/unrolled.h"

#include "family/law_parts.h"
#include "linalg/dense.h"

/* A row that is the same at every point is better worked out whole. */
static const struct gm_expr *element_of(struct gm_ir *ir, const struct gm_expr *row, size_t point)
{
    return row->indices.count ? gm_at_point(ir, row->args[0], row->loop, point)
                              : gm_pick(ir, row, gm_int(ir, (double)point + 1));
}

struct gm_short_vector gm_unrolled(struct gm_ir *ir, const struct gm_expr *row)
{
    struct gm_short_vector x = {.n = row->size};
    for (size_t i = 0; i < x.n; i++)
        x.at[i] = element_of(ir, row, i);
    return x;
}

const struct gm_expr *gm_rolled(struct gm_ir *ir, struct gm_short_vector x)
{
    return gm_join(ir, (int)x.n, x.at);
}

/* A sum, difference or product, with NULL for 0. */
static const struct gm_expr *combined(struct gm_ir *ir, enum gm_op op, const struct gm_expr *a,
                                      const struct gm_expr *b)
{
    if (a && b)
        return gm_binary(ir, op, a, b);
    if (op == GM_MUL)
        return NULL;
    if (!b)
        return a;
    return op == GM_SUB ? gm_negate(ir, b) : b;
}

struct gm_short_vector gm_short_sum(struct gm_ir *ir, struct gm_short_vector x,
                                    struct gm_short_vector y)
{
    for (size_t i = 0; i < x.n; i++)
        x.at[i] = combined(ir, GM_ADD, x.at[i], y.at[i]);
    return x;
}

const struct gm_expr *gm_short_dot(struct gm_ir *ir, const struct gm_short_vector *x,
                                   const struct gm_short_vector *y, size_t count)
{
    const struct gm_expr *sum = NULL;
    for (size_t k = 0; k < count; k++)
        sum = combined(ir, GM_ADD, sum, combined(ir, GM_MUL, x->at[k], y->at[k]));
    return sum;
}

/* The divisions by one pivot share its reciprocal. */
static const struct gm_expr *over_pivot(struct gm_ir *ir, const struct gm_triangle *factor,
                                        size_t i, const struct gm_expr *x)
{
    return combined(ir, GM_MUL, x, gm_div(ir, gm_real(ir, 1), factor->rows[i].at[i]));
}

/* Element (i, j), which fails unless it is near enough to (j, i). */
static const struct gm_expr *if_symmetric(struct gm_ir *ir, const struct gm_expr *matrix, size_t n,
                                          size_t i, size_t j)
{
    const struct gm_expr *below = element_of(ir, matrix, i * n + j);
    const struct gm_expr *gap = gm_sub(ir, below, element_of(ir, matrix, j * n + i));
    const struct gm_expr *size =
        gm_mul(ir, gap, gm_div(ir, gap, element_of(ir, matrix, j * n + j)));
    const struct gm_expr *most = gm_mul(ir, gm_unary(ir, GM_ABS, element_of(ir, matrix, i * n + i)),
                                        gm_real(ir, GM_MOST_ASYMMETRY * GM_MOST_ASYMMETRY));
    return gm_require(ir, gm_binary(ir, GM_LE, size, most), below, gm_asymmetric);
}

struct gm_triangle gm_unrolled_factor(const struct gm_use *use, int param,
                                      const struct gm_expr *matrix)
{
    struct gm_ir *ir = use->ir;
    const size_t n = use->law->dimension;
    const struct gm_span outer = gm_enter_span(ir, use->law->param_spans[param]);
    struct gm_triangle factor = {.n = n};
    for (size_t i = 0; i < n; i++) {
        struct gm_short_vector *row = &factor.rows[i];
        row->n = n;
        for (size_t j = 0; j < i; j++)
            row->at[j] = over_pivot(ir, &factor, j,
                                    combined(ir, GM_SUB, if_symmetric(ir, matrix, n, i, j),
                                             gm_short_dot(ir, row, &factor.rows[j], j)));
        const struct gm_expr *diagonal = element_of(ir, matrix, i * n + i);
        const struct gm_expr *pivot = combined(ir, GM_SUB, diagonal, gm_short_dot(ir, row, row, i));
        const struct gm_expr *rounding = gm_mul(ir, diagonal, gm_real(ir, gm_pivot_rounding(i)));
        row->at[i] =
            gm_unary(ir, GM_SQRT,
                     gm_require(ir, gm_binary(ir, GM_LT, rounding, pivot), pivot, gm_indefinite));
    }
    ir->here = outer;
    return factor;
}

struct gm_short_vector gm_times_lower(struct gm_ir *ir, const struct gm_triangle *factor,
                                      struct gm_short_vector x)
{
    for (size_t i = x.n; i-- > 0;)
        x.at[i] = gm_short_dot(ir, &factor->rows[i], &x, i + 1);
    return x;
}

struct gm_short_vector gm_over_lower(struct gm_ir *ir, const struct gm_triangle *factor,
                                     struct gm_short_vector x)
{
    for (size_t i = 0; i < x.n; i++)
        x.at[i] =
            over_pivot(ir, factor, i,
                       combined(ir, GM_SUB, x.at[i], gm_short_dot(ir, &factor->rows[i], &x, i)));
    return x;
}

struct gm_short_vector gm_over_upper(struct gm_ir *ir, const struct gm_triangle *factor,
                                     struct gm_short_vector x)
{
    for (size_t i = x.n; i-- > 0;) {
        x.at[i] = over_pivot(ir, factor, i, x.at[i]);
        for (size_t k = 0; k < i; k++)
            x.at[k] =
                combined(ir, GM_SUB, x.at[k], combined(ir, GM_MUL, factor->rows[i].at[k], x.at[i]));
    }
    return x;
}
