/* sum, prod, min, max, mean, sd and log_sum_exp, of an array or a generator. */
#include "model/expression.h"
#include "model/levels.h"
#include "model/points.h"

#include <math.h>
#include <string.h>

/* A reduction over all the rows of a ragged array becomes one over a single index. */
static void flatten_rows(struct gm_lowering *l, const struct gm_node *call,
                         struct gm_generator *terms)
{
    const struct gm_points points = gm_generator_points(l->ir, terms);
    const struct gm_expr *is_point = gm_points_condition(l->ir, &points);
    struct gm_loop outer;
    if (terms->count < 2 || !gm_is_fixed(is_point) ||
        !gm_free_loop(l->ir, is_point, &points.loop, &outer) || outer.count)
        return;
    struct gm_mover flat;
    if (!gm_flatten(l->ir, &points, call->span, &(struct gm_diag){0}, &flat) || !flat.from.count ||
        !gm_loop_size(&flat.over))
        return;
    terms->term.body = gm_move_expr(&flat, terms->term.body);
    terms->condition = gm_move_expr(&flat, terms->condition);
    terms->count = 1;
    terms->axis[0] = (struct gm_axis){.index = flat.over.index[0]};
}

/* The terms of a generator, or the elements of an array. */

static bool lower_terms(struct gm_lowering *l, const struct gm_node *call,
                        struct gm_generator *terms)
{
    const size_t first_mention = l->context.mentions.count;
    const struct gm_node *argument = call->parts.items[0];
    *terms = (struct gm_generator){.condition = gm_int(l->ir, 1)};
    if (argument->kind == GM_NODE_GENERATOR) {
        if (!gm_lower_generator(l, argument, NULL, terms))
            return false;
        for (int d = 0; d < terms->term.shape.rank; d++)
            if (terms->term.shape.axis[d].first)
                return gm_shape_is_storable(l, argument->parts.items[0]->span, &terms->term.shape);
        if (terms->term.shape.rank && strcmp(call->name, "sum") != 0)
            return gm_refuse(l, argument->parts.items[0]->span, "only a sum takes arrays as terms",
                             "each term of %s must be a scalar, but this is %s", call->name,
                             gm_shape_text(l, &terms->term.shape));
    } else {
        terms->term = gm_lower(l, argument);
        if (!terms->term.body)
            return false;
        if (terms->term.shape.rank == 0)
            return gm_refuse(l, argument->span,
                             gm_format(l->arena, "write %s(x), or %s(x[i] for i in 1:N)",
                                       call->name, call->name),
                             "%s needs an array or a generator, but this is a scalar", call->name);
        terms->count = terms->term.shape.rank;
        memcpy(terms->axis, terms->term.shape.axis, sizeof terms->term.shape.axis);
        terms->term.shape.rank = 0;
    }
    l->ir->here = call->span;
    bool is_ragged = false;
    for (size_t i = first_mention; i < l->context.mentions.count; i++)
        is_ragged |= l->context.mentions.items[i].symbol->ragged != NULL;
    const bool is_extreme = !strcmp(call->name, "min") || !strcmp(call->name, "max");
    if (is_ragged)
        flatten_rows(l, call, terms);
    return is_extreme || gm_has_scale(l, argument, terms->term.body, "used as a number");
}

static const struct gm_expr *reduce(struct gm_lowering *l, enum gm_op op,
                                    const struct gm_generator *terms, const struct gm_expr *term)
{
    term = gm_select(l->ir, terms->condition, term, gm_reduction_identity(l->ir, op));
    for (int d = terms->count - 1; d >= 0; d--)
        term = gm_axis_reduce(l, op, &terms->axis[d], term);
    return term;
}

/* The same terms over new indices, for a reduction that stands inside one over the old. */
static struct gm_generator renew(struct gm_lowering *l, const struct gm_generator *old)
{
    struct gm_ir *ir = l->ir;
    struct gm_loop loop = {.count = old->count};
    for (int d = 0; d < old->count; d++)
        loop.index[d] = old->axis[d].index;
    const struct gm_loop fresh = gm_loop_copy(ir, &loop);
    const struct gm_expr *values[GM_MAX_LOOP];
    gm_loop_indices(ir, &fresh, values);

    struct gm_generator terms = *old;
    terms.term.body = gm_substitute(ir, old->term.body, &loop, values);
    terms.condition = gm_substitute(ir, old->condition, &loop, values);
    for (int d = 0; d < old->count; d++)
        gm_axis_renew(ir, &terms.axis[d], fresh.index[d], &loop, values);
    return terms;
}

static const struct gm_expr *count_of(struct gm_lowering *l, const struct gm_generator *terms)
{
    const struct gm_expr *count = gm_int(l->ir, 1);
    for (int d = 0; d < terms->count; d++) {
        if (!gm_equals(terms->condition, 1) || (d > 0 && terms->axis[d].first))
            return reduce(l, GM_SUM, terms, gm_int(l->ir, 1));
        count = gm_mul(l->ir, count, gm_axis_length(l, &terms->axis[d]));
    }
    return count;
}

static const struct gm_expr *mean_of(struct gm_lowering *l, const struct gm_generator *terms)
{
    const struct gm_expr *count = count_of(l, terms);
    return gm_require(l->ir, count,
                      gm_div(l->ir, reduce(l, GM_SUM, terms, terms->term.body), count),
                      "this is the mean of nothing");
}

/* What sd divides its terms by: 1, or the largest if their squares would overflow or underflow. */
static const struct gm_expr *unit_of(struct gm_lowering *l, const struct gm_generator *terms)
{
    struct gm_ir *ir = l->ir;
    const struct gm_generator inner = renew(l, terms);
    const struct gm_expr *top =
        gm_binary(ir, GM_MAX, reduce(l, GM_GREATEST, &inner, gm_unary(ir, GM_ABS, inner.term.body)),
                  gm_real(ir, 1e-300));
    const struct gm_expr *is_usual = gm_and(ir, gm_binary(ir, GM_LT, gm_real(ir, 1e-120), top),
                                            gm_binary(ir, GM_LT, top, gm_real(ir, 1e120)));
    return gm_select(ir, is_usual, gm_real(ir, 1), top);
}

/* Two passes, so that a large mean costs no accuracy. */
static const struct gm_expr *sd_of(struct gm_lowering *l, const struct gm_generator *terms)
{
    struct gm_ir *ir = l->ir;
    const struct gm_generator inner = renew(l, terms);
    const struct gm_expr *freedom = gm_sub(ir, count_of(l, terms), gm_int(ir, 1));
    const struct gm_expr *unit = unit_of(l, terms);
    const struct gm_expr *deviation =
        gm_div(ir, gm_sub(ir, terms->term.body, mean_of(l, &inner)), unit);
    const struct gm_expr *squares = reduce(l, GM_SUM, terms, gm_mul(ir, deviation, deviation));
    return gm_require(ir, gm_binary(ir, GM_LT, gm_int(ir, 0), freedom),
                      gm_mul(ir, unit, gm_unary(ir, GM_SQRT, gm_div(ir, squares, freedom))),
                      "sd needs at least two values");
}

static const struct gm_expr *log_sum_exp_of(struct gm_lowering *l, const struct gm_generator *terms)
{
    struct gm_ir *ir = l->ir;
    const struct gm_generator inner = renew(l, terms);
    const struct gm_expr *top = reduce(l, GM_GREATEST, &inner, inner.term.body);
    const struct gm_expr *is_finite =
        gm_binary(ir, GM_LT, gm_unary(ir, GM_ABS, top), gm_real(ir, INFINITY));
    const struct gm_expr *shift = gm_select(ir, is_finite, top, gm_real(ir, 0));
    const struct gm_expr *scaled = gm_unary(ir, GM_EXP, gm_sub(ir, terms->term.body, shift));
    return gm_add(ir, shift, gm_unary(ir, GM_LOG, reduce(l, GM_SUM, terms, scaled)));
}

static struct gm_value lower_plain(struct gm_lowering *l, const struct gm_node *call, enum gm_op op)
{
    struct gm_generator terms;
    if (!lower_terms(l, call, &terms))
        return GM_FAILED;
    return (struct gm_value){reduce(l, op, &terms, terms.term.body), terms.term.is_int,
                             terms.term.shape};
}

static struct gm_value lower_extreme(struct gm_lowering *l, const struct gm_node *call)
{
    const bool is_least = !strcmp(call->name, "min");
    if (call->parts.count == 1)
        return lower_plain(l, call, is_least ? GM_LEAST : GM_GREATEST);
    const struct gm_value a = gm_lower(l, call->parts.items[0]);
    const struct gm_value b = a.body ? gm_lower(l, call->parts.items[1]) : a;
    return gm_combine(l, call->span, is_least ? GM_MIN : GM_MAX, a, b);
}

static struct gm_value lower_total(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_plain(l, call, strcmp(call->name, "sum") ? GM_PRODUCT : GM_SUM);
}

static struct gm_value lower_statistic(
    struct gm_lowering *l, const struct gm_node *call,
    const struct gm_expr *(*statistic)(struct gm_lowering *, const struct gm_generator *))
{
    struct gm_generator terms;
    return lower_terms(l, call, &terms) ? (struct gm_value){.body = statistic(l, &terms)}
                                        : GM_FAILED;
}

static struct gm_value lower_mean(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_statistic(l, call, mean_of);
}

static struct gm_value lower_sd(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_statistic(l, call, sd_of);
}

static struct gm_value lower_log_sum_exp(struct gm_lowering *l, const struct gm_node *call)
{
    return lower_statistic(l, call, log_sum_exp_of);
}

const struct gm_builtin gm_reductions[] = {
    {"sum", "sum(x), or sum(x[i] for i in 1:N)", 1, 1, lower_total},
    {"prod", "prod(x), or prod(x[i] for i in 1:N)", 1, 1, lower_total},
    {"min", "min(a, b), min(x), or min([a, b, c])", 1, 2, lower_extreme},
    {"max", "max(a, b), max(x), or max([a, b, c])", 1, 2, lower_extreme},
    {"mean", "mean(x), or mean(x[i] for i in 1:N)", 1, 1, lower_mean},
    {"sd", "sd(x), or sd(x[i] for i in 1:N)", 1, 1, lower_sd},
    {"log_sum_exp", "log_sum_exp(x), or log_sum_exp([a, b])", 1, 1, lower_log_sum_exp},
    {0},
};
