/* Linear algebra. Only the factorisations stay calls; the rest become sums and indices. */
#include "ir/matrix_calls.h"
#include "model/expression.h"

#include <string.h>

/* What an operand may be: bit r allows rank r. A higher bit asks for equal extents. */
enum operand { VECTOR = 1 << 1, MATRIX = 1 << 2, SQUARE = MATRIX | 1 << 8 };

static const char row_help[] = "a vector is transposed only in transpose(a) @ A @ b and a @ "
                               "transpose(b); elsewhere leave transpose out, as in v @ A";

static struct gm_value as_operand(struct gm_lowering *l, const struct gm_node *call, size_t number,
                                  unsigned wanted, struct gm_value value)
{
    const struct gm_node *node = call->parts.items[number];
    if (wanted != VECTOR)
        value = gm_value_from_one(l, node->span, value);
    if (!value.body)
        return GM_FAILED;
    const struct gm_shape *shape = &value.shape;
    l->ir->here = call->span;
    if (wanted >> shape->rank & 1 &&
        (wanted != SQUARE || gm_shape_length(shape, 0) == gm_shape_length(shape, 1)))
        return value;

    const char *kind = wanted == SQUARE ? "a square matrix" : "a matrix";
    if (wanted & VECTOR)
        kind = wanted == VECTOR ? "a vector" : "a vector or a matrix";
    const char *help = NULL;
    if (!strcmp(call->name, "transpose") && shape->rank == 1)
        help = row_help;
    if (!strcmp(call->name, "diag"))
        help = shape->rank ? "for the diagonal of a matrix write [A[i, i] for i in 1:N]"
                           : "for the identity matrix write identity(n)";
    return GM_REFUSE(l, node->span, help, "%s needs %s here, but this is %s", call->name, kind,
                     gm_shape_text(l, shape));
}

static struct gm_value operand(struct gm_lowering *l, const struct gm_node *call, size_t number,
                               unsigned wanted)
{
    return as_operand(l, call, number, wanted, gm_lower_number(l, call->parts.items[number]));
}

struct gm_value gm_matrix_product(struct gm_lowering *l, struct gm_span span, struct gm_value a,
                                  struct gm_value b)
{
    if (!a.body || !b.body)
        return GM_FAILED;
    if (gm_has_unequal_rows(&a.shape) || gm_has_unequal_rows(&b.shape))
        return GM_REFUSE(l, span, "take one row at a time, as in y[j, :]",
                         "@ takes vectors and matrices, but the rows here differ in length");
    const bool fits = a.shape.rank && a.shape.rank <= 2 && b.shape.rank && b.shape.rank <= 2;
    const struct gm_axis *inner = &a.shape.axis[fits ? a.shape.rank - 1 : 0];
    l->ir->here = span;
    const struct gm_expr *right = fits ? gm_axis_move(l, b.body, &b.shape.axis[0], inner) : NULL;
    if (!right)
        return GM_REFUSE(l, span,
                         fits ? "the last size on the left must be the first on the right"
                              : "@ takes vectors and matrices; to scale an array write *",
                         "%s cannot be multiplied by %s", gm_shape_text(l, &a.shape),
                         gm_shape_text(l, &b.shape));
    struct gm_value product = {.body =
                                   gm_axis_reduce(l, GM_SUM, inner, gm_mul(l->ir, a.body, right)),
                               .is_int = a.is_int && b.is_int};
    if (a.shape.rank == 2)
        product.shape.axis[product.shape.rank++] = a.shape.axis[0];
    if (b.shape.rank == 2)
        product.shape.axis[product.shape.rank++] = b.shape.axis[1];
    return product;
}

static bool operands(struct gm_lowering *l, const struct gm_node *call, unsigned first,
                     unsigned second, struct gm_value pair[2])
{
    pair[0] = operand(l, call, 0, first);
    pair[1] = pair[0].body ? operand(l, call, 1, second) : GM_FAILED;
    return pair[1].body != NULL;
}

static struct gm_value lower_dot(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_value v[2];
    return operands(l, call, VECTOR, VECTOR, v) ? gm_matrix_product(l, call->span, v[0], v[1])
                                                : GM_FAILED;
}

struct gm_value gm_outer_product(struct gm_lowering *l, struct gm_value a, struct gm_value b)
{
    return (struct gm_value){gm_mul(l->ir, a.body, b.body),
                             a.is_int && b.is_int,
                             {2, {a.shape.axis[0], b.shape.axis[0]}}};
}

static struct gm_value lower_outer(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_value v[2];
    return operands(l, call, VECTOR, VECTOR, v) ? gm_outer_product(l, v[0], v[1]) : GM_FAILED;
}

static struct gm_value transposed(struct gm_lowering *l, const struct gm_node *call,
                                  struct gm_value a)
{
    a = as_operand(l, call, 0, MATRIX, a);
    a.shape = (struct gm_shape){a.shape.rank, {a.shape.axis[1], a.shape.axis[0]}};
    return a;
}

static struct gm_value lower_transpose(struct gm_lowering *l, const struct gm_node *call)
{
    return transposed(l, call, gm_lower(l, call->parts.items[0]));
}

struct gm_value gm_lower_factor(struct gm_lowering *l, const struct gm_node *node, bool *is_row)
{
    *is_row = false;
    if (node->kind != GM_NODE_CALL || strcmp(node->name, "transpose") != 0 ||
        node->parts.count != 1 || node->function)
        return gm_lower_number(l, node);
    const struct gm_value value = gm_lower(l, node->parts.items[0]);
    *is_row = value.body && value.shape.rank == 1;
    return *is_row ? value : transposed(l, node, value);
}

struct gm_value gm_refuse_row(struct gm_lowering *l, const struct gm_node *call)
{
    return GM_REFUSE(l, call->span, row_help, "this transposed vector does not meet a vector");
}

static struct gm_value diagonal(struct gm_lowering *l, const struct gm_node *call,
                                struct gm_value v)
{
    struct gm_ir *ir = l->ir;
    v = gm_value_from_one(l, call->span, v);
    if (!v.body)
        return GM_FAILED;
    ir->here = call->span;
    const struct gm_axis row = v.shape.axis[0];
    struct gm_axis column = gm_axis_new(l, gm_index_count(row.index));
    column.size = row.size;
    const struct gm_expr *is_diagonal =
        gm_binary(ir, GM_EQ, gm_index_value(ir, row.index), gm_index_value(ir, column.index));
    return (struct gm_value){
        gm_select(ir, is_diagonal, v.body, gm_int(ir, 0)), v.is_int, {2, {row, column}}};
}

static struct gm_value lower_diag(struct gm_lowering *l, const struct gm_node *call)
{
    return diagonal(l, call, operand(l, call, 0, VECTOR));
}

static struct gm_value lower_identity(struct gm_lowering *l, const struct gm_node *call)
{
    size_t size = 0;
    if (!gm_lower_size(l, call->parts.items[0], &size))
        return GM_FAILED;
    return diagonal(l, call,
                    (struct gm_value){gm_int(l->ir, 1), true, {1, {gm_axis_new(l, size)}}});
}

static struct gm_value lower_kronecker(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_ir *ir = l->ir;
    struct gm_value m[2];
    if (!operands(l, call, MATRIX, MATRIX, m))
        return GM_FAILED;
    struct gm_shape shape = {.rank = 2};
    for (int d = 0; d < 2; d++) {
        const size_t block = gm_shape_length(&m[1].shape, d);
        shape.axis[d] = gm_axis_new(l, gm_shape_length(&m[0].shape, d) * block);
        const struct gm_expr *at = gm_index_value(ir, shape.axis[d].index);
        const struct gm_expr *outer = gm_block_of(ir, at, block),
                             *inner = gm_place_in_block(ir, at, block);
        m[0].body = gm_substitute_index(ir, m[0].body, m[0].shape.axis[d].index, outer);
        m[1].body = gm_substitute_index(ir, m[1].body, m[1].shape.axis[d].index, inner);
    }
    if (!gm_shape_is_storable(l, call->span, &shape))
        return GM_FAILED;
    return (struct gm_value){gm_mul(ir, m[0].body, m[1].body), m[0].is_int && m[1].is_int, shape};
}

/* Part number `which`, from 1, by a binary search of `parts[from]` up to `parts[to]`. */
static const struct gm_expr *choose(struct gm_ir *ir, const struct gm_expr *which,
                                    const struct gm_expr *const *parts, size_t from, size_t to)
{
    if (to - from == 1)
        return parts[from];
    const size_t middle = from + (to - from) / 2;
    return gm_select(ir, gm_binary(ir, GM_LE, which, gm_int(ir, (double)middle)),
                     choose(ir, which, parts, from, middle), choose(ir, which, parts, middle, to));
}

static struct gm_value lower_columns(struct gm_lowering *l, const struct gm_node *call)
{
    const size_t count = call->parts.count;
    const struct gm_expr **parts = GM_NEW(l->arena, const struct gm_expr *, count);
    struct gm_value matrix = {.is_int = true};
    for (size_t i = 0; i < count; i++) {
        const struct gm_node *node = call->parts.items[i];
        const struct gm_value column = gm_lower_number(l, node);
        if (!column.body)
            return GM_FAILED;
        if (matrix.shape.rank == 0 && column.shape.rank == 1)
            matrix.shape = column.shape;
        parts[i] = gm_value_over(l, &column, &matrix.shape);
        if (!parts[i])
            return GM_REFUSE(l, node->span, "each column is a scalar, or a vector of one length",
                             "this column is %s", gm_shape_text(l, &column.shape));
        matrix.is_int &= column.is_int;
    }
    if (matrix.shape.rank == 0)
        return GM_REFUSE(l, call->span, NULL, "at least one column must be a vector");
    l->ir->here = call->span;
    matrix.shape.axis[matrix.shape.rank++] = gm_axis_new(l, count);
    matrix.body = choose(l->ir, gm_index_value(l->ir, matrix.shape.axis[1].index), parts, 0, count);
    return matrix;
}

/* The result of a factorisation as an array. It needs new indices, since the call binds those of
 * `shape`. */
static struct gm_value result_like(struct gm_lowering *l, const struct gm_expr *row,
                                   struct gm_shape shape)
{
    for (int d = 0; d < shape.rank; d++)
        shape.axis[d].index = gm_axis_new(l, gm_shape_length(&shape, d)).index;
    struct gm_value result = gm_value_of_row(l, row, shape);
    result.is_int = false;
    return result;
}

static bool has_elements(struct gm_lowering *l, const struct gm_node *call,
                         const struct gm_value *value)
{
    return gm_shape_size(&value->shape) ||
           gm_refuse(l, call->span, NULL, "%s cannot take an empty array", call->name);
}

static struct gm_value lower_solve(struct gm_lowering *l, const struct gm_node *call)
{
    struct gm_value m[2];
    if (!operands(l, call, SQUARE, VECTOR | MATRIX, m) || !has_elements(l, call, &m[1]))
        return GM_FAILED;
    const size_t n = gm_shape_length(&m[0].shape, 0);
    if (gm_shape_length(&m[1].shape, 0) != n)
        return GM_REFUSE(l, call->span, "the right side has as many rows as the matrix",
                         "solve is given %s and %s", gm_shape_text(l, &m[0].shape),
                         gm_shape_text(l, &m[1].shape));
    return result_like(l, gm_solve(l->ir, gm_value_row(l, &m[0]), n, gm_value_row(l, &m[1])),
                       m[1].shape);
}

static struct gm_value
lower_factored(struct gm_lowering *l, const struct gm_node *call,
               const struct gm_expr *(*function)(struct gm_ir *, const struct gm_expr *, size_t))
{
    const struct gm_value a = operand(l, call, 0, SQUARE);
    if (!a.body || !has_elements(l, call, &a))
        return GM_FAILED;
    const struct gm_expr *result =
        function(l->ir, gm_value_row(l, &a), gm_shape_length(&a.shape, 0));
    return gm_is_row(result) ? result_like(l, result, a.shape) : (struct gm_value){.body = result};
}

static struct gm_value lower_inverse(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_factored(l, call, gm_inverse);
}

static struct gm_value lower_cholesky(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_factored(l, call, gm_cholesky);
}

static struct gm_value lower_log_det(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_factored(l, call, gm_log_det);
}

static struct gm_value lower_trace(struct gm_lowering *l, const struct gm_node *call)
{
    const struct gm_value a = operand(l, call, 0, SQUARE);
    if (!a.body)
        return GM_FAILED;
    const struct gm_expr *diagonal = gm_axis_move(l, a.body, &a.shape.axis[1], &a.shape.axis[0]);
    return (struct gm_value){gm_axis_reduce(l, GM_SUM, &a.shape.axis[0], diagonal),
                             .is_int = a.is_int};
}

const struct gm_builtin gm_matrix_functions[] = {
    {"dot", "dot(a, b)", 2, 2, lower_dot},
    {"outer", "outer(a, b)", 2, 2, lower_outer},
    {"transpose", "transpose(A)", 1, 1, lower_transpose},
    {"diag", "diag(v)", 1, 1, lower_diag},
    {"identity", "identity(n)", 1, 1, lower_identity},
    {"kronecker", "kronecker(A, B)", 2, 2, lower_kronecker},
    {"columns", "columns(1, x1, x2)", 1, SIZE_MAX, lower_columns},
    {"solve", "solve(A, b), or inverse(A)", 2, 2, lower_solve},
    {"inverse", "inverse(A)", 1, 1, lower_inverse},
    {"cholesky", "cholesky(A)", 1, 1, lower_cholesky},
    {"trace", "trace(A)", 1, 1, lower_trace},
    {"log_det", "log_det(A)", 1, 1, lower_log_det},
    {0},
};
