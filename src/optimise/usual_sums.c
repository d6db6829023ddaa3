/* Takes out of a sum the checks and branches that a family's log density has for extreme
 * parameters, and tests them once for all the terms. What is left may have sufficient statistics.
 */
#include "ir/conditions.h"
#include "ir/stand_by.h"
#include "optimise/groups.h"
#include "optimise/sums.h"

#include <math.h>

enum { LONG_SUM = 256 };

struct usual {
    struct gm_rewriter rewriter;
    const struct gm_sum *sum;
    bool is_of_group; /* an index outside picks the terms that count */
    struct gm_exprs conditions;
};

static bool is_steady(const struct gm_sum *sum, const struct gm_expr *e)
{
    return gm_is_steady(e, sum->term->is_random);
}

static bool has_outer_index(struct gm_ir *ir, const struct gm_sum *sum, const struct gm_expr *e)
{
    struct gm_loop outer;
    return !gm_free_loop(ir, e, &sum->loop, &outer) || outer.count;
}

/* A condition that implies this one and can be tested for the whole sum, or NULL. A group's own
 * condition would be tested at the terms of all the other groups too. */
static const struct gm_expr *testable(const struct usual *self, const struct gm_expr *condition)
{
    const struct gm_sum *sum = self->sum;
    if (!gm_uses_loop(condition, &sum->loop) ||
        (is_steady(sum, condition) &&
         !(self->is_of_group && has_outer_index(self->rewriter.ir, sum, condition))))
        return condition;
    return gm_is_or(condition) ? testable(self, condition->args[0]) : NULL;
}

static const struct gm_expr *usual_form(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct usual *self = (struct usual *)rewriter;
    struct gm_ir *ir = rewriter->ir;
    /* Under an `else` a failure may be usual. */
    if (!gm_is_element_op(e->op) || e->op == GM_ELSE || e->is_int || is_steady(self->sum, e) ||
        !gm_uses_loop(e, &self->sum->loop))
        return e;
    if (e->op != GM_SELECT)
        return gm_rewrite_args(rewriter, e);
    /* An impossible value is rare too, in a sum that is worked out again and again. */
    const int branch = gm_equals(e->args[2], -INFINITY) ? 1 : gm_usual_branch(e);
    if (!branch)
        return gm_rewrite_args(rewriter, e);
    const struct gm_exprs conditions =
        gm_conditions_of(ir, branch == 1 ? e->args[0] : gm_not(ir, e->args[0]));
    for (size_t i = 0; i < conditions.count; i++)
        if (!testable(self, conditions.items[i]))
            return e;
    for (size_t i = 0; i < conditions.count; i++)
        GM_PUSH(ir->arena, &self->conditions, testable(self, conditions.items[i]));
    return gm_rewrite(rewriter, e->args[branch]);
}

/* 0 at points whose terms are 0 for every value of the indices outside. */
static const struct gm_expr *counted_points(struct gm_ir *ir, const struct gm_sum *sum)
{
    const struct gm_exprs guards = gm_guarded_of(ir, GM_SUM, sum->term).conditions;
    const struct gm_expr *is_counted = gm_int(ir, 1);
    for (size_t i = 0; i < guards.count; i++)
        if (is_steady(sum, guards.items[i]) && !has_outer_index(ir, sum, guards.items[i]))
            is_counted = gm_and(ir, is_counted, guards.items[i]);
    return is_counted;
}

/* 1 or 0: each condition holds at every point that counts. */
static const struct gm_expr *all_hold(struct gm_ir *ir, const struct gm_sum *sum,
                                      const struct gm_exprs *conditions)
{
    const struct gm_expr *one = gm_int(ir, 1), *zero = gm_int(ir, 0), *once = one, *at_each = one;
    for (size_t i = 0; i < conditions->count; i++) {
        const struct gm_expr **all =
            gm_uses_loop(conditions->items[i], &sum->loop) ? &at_each : &once;
        *all = gm_and(ir, *all, conditions->items[i]);
    }
    if (!gm_equals(at_each, 1)) {
        at_each = gm_select(ir, counted_points(ir, sum), at_each, one);
        at_each = gm_precompute(ir, gm_reduce_over(ir, GM_LEAST, &sum->loop, at_each));
    }
    return gm_else(ir, gm_and(ir, gm_binary(ir, GM_LT, zero, at_each), once), zero);
}

/* The sum where `is_usual` is 0. Elsewhere it is anything, and takes no time. */
static const struct gm_expr *unusual_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                         const struct gm_sum *sum, const struct gm_expr *is_usual)
{
    const struct gm_expr *whole = gm_sum_of_fewer_terms(ir, context, sum);
    whole = whole ? whole : gm_reduce_over(ir, GM_SUM, &sum->loop, sum->term);
    if (whole->op != GM_SUM)
        return whole;
    const struct gm_index *old = whole->loop->index[0], *index = gm_index_seldom_run(ir, old);
    return gm_reduce_between(
        ir, GM_SUM, index, whole->args[1],
        gm_select(ir, is_usual, gm_int(ir, index->first - 1), whole->args[2]),
        gm_substitute_index(ir, whole->args[0], old, gm_index_value(ir, index)));
}

/* A sum that is skipped unless some other lane needs it must leave the random streams alone. */
static bool draws_for_each_term(struct gm_ir *ir, const struct gm_loop *loop,
                                const struct gm_expr *e, struct gm_map *seen)
{
    if (!e->has_draw || !gm_uses_loop(e, loop) || !gm_map_visit(ir->arena, seen, e))
        return false;
    bool draws = gm_is_draw(e);
    for (int i = 0; !draws && i < e->arg_count; i++)
        draws = draws_for_each_term(ir, loop, e->args[i], seen);
    return draws;
}

const struct gm_expr *gm_usual_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                   const struct gm_sum *sum)
{
    if (!context->is_repeated || sum->exactness ||
        draws_for_each_term(ir, &sum->loop, sum->term, &(struct gm_map){0}))
        return NULL;
    struct usual self = {{.ir = ir, .rule = usual_form}, .sum = sum};
    const struct gm_exprs guards = gm_guarded_of(ir, GM_SUM, sum->term).conditions;
    for (size_t i = 0; i < guards.count; i++)
        self.is_of_group |= has_outer_index(ir, sum, guards.items[i]);
    struct gm_sum usual = *sum;
    usual.term = gm_rewrite(&self.rewriter, sum->term);
    if (!self.conditions.count)
        return NULL;
    const struct gm_expr *quick = gm_sum_by_statistics(ir, context, &usual);
    /* Without statistics it pays only where a long sum is worked out for several candidates. */
    if (!quick && sum->term->is_random && !gm_is_guarded(sum->term) &&
        gm_loop_size(&sum->loop) >= LONG_SUM)
        quick = gm_best_sum(ir, context, &usual);
    const struct gm_expr *is_usual = quick ? all_hold(ir, sum, &self.conditions) : NULL;
    if (!is_usual || gm_equals(is_usual, 0))
        return NULL;
    return gm_select(ir, is_usual, quick, unusual_sum(ir, context, sum, is_usual));
}
