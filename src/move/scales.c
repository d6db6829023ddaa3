#include "move/scales.h"

#include "ir/matrix_calls.h"
#include "ir/rewrite.h"

#include <float.h>
#include <math.h>

/* A start on an end has no coordinate, and is taken to lie this far inside. */
static const double nearest_start = 1e-9;

static const struct gm_expr *log_gap(struct gm_ir *ir, const struct gm_expr *gap)
{
    return gm_log_of(ir, gm_select(ir, gm_binary(ir, GM_LT, gm_real(ir, 0), gap), gap,
                                   gm_real(ir, nearest_start)));
}

static const struct gm_expr *shifted(struct gm_ir *ir, const struct gm_expr *end,
                                     const struct gm_expr *by)
{
    return gm_equals(end, 0) ? by : gm_add(ir, end, by);
}

static const struct gm_expr *is_finite(struct gm_ir *ir, const struct gm_expr *end)
{
    return gm_binary(ir, GM_LE, gm_unary(ir, GM_ABS, end), gm_real(ir, DBL_MAX));
}

/* Nearer to 0, 1 or infinity, a value has a true log (see family/true_logs.h), which a move could
 * neither read nor keep. So no move begins or ends there. */
static const struct gm_expr *is_clear_of(struct gm_ir *ir, struct gm_ends ends,
                                         const struct gm_expr *value)
{
    const struct gm_expr *top =
        gm_select(ir, gm_binary(ir, GM_EQ, ends.hi, gm_real(ir, 1)), gm_real(ir, 1 - GM_NEAR_ONE),
                  gm_clamp(ir, ends.hi, -INFINITY, 1 / GM_NEAR_ZERO));
    return gm_both(ir, gm_binary(ir, GM_LT, gm_plus(ir, ends.lo, GM_NEAR_ZERO), value),
                   gm_binary(ir, GM_LT, value, top));
}

static struct gm_scale either(struct gm_ir *ir, const struct gm_expr *condition, struct gm_scale a,
                              struct gm_scale b)
{
    return (struct gm_scale){gm_select(ir, condition, a.value, b.value),
                             gm_select(ir, condition, a.log_jacobian, b.log_jacobian),
                             gm_select(ir, condition, a.coordinate, b.coordinate)};
}

struct gm_scale gm_bounded_scale(struct gm_ir *ir, struct gm_ends ends,
                                 const struct gm_expr *coordinate, const struct gm_expr *value)
{
    const struct gm_scale line = {coordinate, gm_real(ir, 0), value};
    if (!gm_is_bounded(ends))
        return line;
    const struct gm_expr *gap = gm_unary(ir, GM_EXP, coordinate);
    const struct gm_expr *width = gm_sub(ir, ends.hi, ends.lo);
    const struct gm_scale above = {shifted(ir, ends.lo, gap), coordinate,
                                   log_gap(ir, gm_sub(ir, value, ends.lo))};
    const struct gm_scale below = {gm_sub(ir, ends.hi, gap), coordinate,
                                   log_gap(ir, gm_sub(ir, ends.hi, value))};
    const struct gm_scale between = {
        shifted(ir, ends.lo, gm_mul(ir, gm_unary(ir, GM_INV_LOGIT, coordinate), width)),
        gm_located(ir, gm_add(ir, gm_log_of(ir, width), coordinate), gm_real(ir, -2),
                   gm_unary(ir, GM_LOG1P_EXP, coordinate)),
        gm_sub(ir, above.coordinate, below.coordinate)};
    const struct gm_expr *has_hi = is_finite(ir, ends.hi);
    struct gm_scale scale = either(ir, is_finite(ir, ends.lo), either(ir, has_hi, between, above),
                                   either(ir, has_hi, below, line));
    scale.log_jacobian = gm_only_if(ir, is_clear_of(ir, ends, scale.value), scale.log_jacobian);
    return scale;
}

struct gm_scale gm_effect_scale(struct gm_ir *ir, const struct gm_own_lines *own,
                                struct gm_evidence evidence, const struct gm_expr *coordinate,
                                const struct gm_expr *value)
{
    const struct gm_expr *precision = gm_add(ir, own->precision, evidence.precision);
    const struct gm_expr *sd = gm_div(ir, gm_real(ir, 1), gm_unary(ir, GM_SQRT, precision));
    const struct gm_expr *pull = gm_equals(own->mean, 0)
                                     ? evidence.pull
                                     : gm_located(ir, evidence.pull, own->mean, own->precision);
    const struct gm_expr *centre = gm_mul(ir, pull, sd);
    return (struct gm_scale){gm_mul(ir, gm_add(ir, centre, coordinate), sd),
                             gm_mul(ir, gm_log_of(ir, precision), gm_real(ir, -0.5)),
                             gm_sub(ir, gm_div(ir, value, sd), centre)};
}

bool gm_has_coordinate(enum gm_tie tie, const struct gm_array *variable, size_t element)
{
    if (tie == GM_UNTIED)
        return true;
    const size_t n = variable->extent[variable->rank - 1];
    return tie == GM_SIMPLEX ? element % n < n - 1 : element % n <= element / n % n;
}

/* The coordinates are the logs of the ratios to the last element. */
static struct gm_scale simplex_scale(struct gm_ir *ir, const struct gm_index *k,
                                     const struct gm_expr *coordinate, const struct gm_expr *value)
{
    const struct gm_index *other = gm_index_copy(ir, k);
    const struct gm_expr *weight = gm_unary(ir, GM_EXP, coordinate);
    const struct gm_expr *share =
        gm_div(ir, weight,
               gm_reduce(ir, GM_SUM, other,
                         gm_substitute_index(ir, weight, k, gm_index_value(ir, other))));
    const struct gm_expr *log_value = log_gap(ir, value);
    return (struct gm_scale){
        share,
        gm_only_if(ir, is_clear_of(ir, (struct gm_ends){gm_real(ir, 0), gm_real(ir, 1)}, share),
                   gm_log_of(ir, share)),
        gm_sub(ir, log_value, gm_substitute_index(ir, log_value, k, gm_int(ir, k->last)))};
}

/* The coordinates are the Cholesky factor, with the logs of its diagonal. */
static struct gm_scale definite_scale(struct gm_ir *ir, const struct gm_loop *matrix,
                                      const struct gm_expr *coordinate, const struct gm_expr *value)
{
    const size_t n = gm_index_count(matrix->index[0]);
    const struct gm_index *inner = gm_index_copy(ir, matrix->index[0]);
    const struct gm_expr *i = gm_index_value(ir, matrix->index[0]),
                         *j = gm_index_value(ir, matrix->index[1]), *k = gm_index_value(ir, inner);
    const struct gm_expr *is_diagonal = gm_binary(ir, GM_EQ, i, j);
    const struct gm_expr *root =
        gm_select(ir, is_diagonal, gm_unary(ir, GM_EXP, coordinate), coordinate);
    const struct gm_expr *term =
        gm_mul(ir, gm_substitute(ir, root, matrix, (const struct gm_expr *[]){i, k}),
               gm_substitute(ir, root, matrix, (const struct gm_expr *[]){j, k}));
    const struct gm_loop fresh = gm_loop_copy(ir, matrix);
    const struct gm_expr *factor =
        gm_pick(ir, gm_cholesky(ir, gm_rename_bound(ir, gm_row(ir, matrix, value), &fresh), n),
                gm_loop_position(ir, matrix));
    const struct gm_expr *power = gm_mul(ir, is_diagonal, gm_sub(ir, gm_int(ir, (double)n + 2), i));
    /* A start that has no factor is taken to be the identity. */
    return (struct gm_scale){
        gm_reduce(ir, GM_SUM, inner, term), gm_mul(ir, power, coordinate),
        gm_else(ir, gm_select(ir, is_diagonal, gm_log_of(ir, factor), factor), gm_real(ir, 0))};
}

struct gm_scale gm_tied_scale(struct gm_ir *ir, enum gm_tie tie, const struct gm_loop *loop,
                              const struct gm_expr *coordinate, const struct gm_expr *value)
{
    const struct gm_index *last = loop->index[loop->count - 1];
    return tie == GM_SIMPLEX
               ? simplex_scale(ir, last, coordinate, value)
               : definite_scale(ir, &(struct gm_loop){2, {loop->index[loop->count - 2], last}},
                                coordinate, value);
}
