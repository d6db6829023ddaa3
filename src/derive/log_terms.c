#include "derive/log_terms.h"

#include "ir/conditions.h"
#include "ir/rewrite.h"
#include "optimise/evaluate.h"
#include "optimise/guards.h"

#include <math.h>

/* An expression may share its parts, so splitting it stops after this many of them. */
enum { MOST_VISITS = 1 << 12 };

/* The log of the least mass that a conditional must put within the bounds of its target. */
static const double WHOLE_MASS = -1e-6;

struct splitting {
    struct gm_ir *ir;
    struct gm_set variables;
    struct gm_log_terms terms;
    const struct gm_expr *own; /* the sum of the terms that read nothing of the block, or NULL */
    int visits;
};

/* What stands round an expression, from the inside out. */
struct context {
    bool is_logged;
    const struct gm_expr *scale; /* NULL for 1 */
    const struct gm_expr *side;  /* for log odds, 1 or -1 for the outcome; else NULL */
    bool is_forgiven;            /* NaN counts as -inf */
    const struct gm_expr *condition, *guard;
    struct gm_loop inner;
};

static bool reads_block(const struct splitting *self, const struct gm_expr *e)
{
    return gm_sets_meet(e->variables, self->variables);
}

static void add_term(struct splitting *self, struct context at, const struct gm_expr *value)
{
    struct gm_ir *ir = self->ir;
    value = gm_select(ir, at.condition, value, gm_real(ir, 0));
    /* Where it may be NaN, it must not hide the -inf of another term. */
    if (!reads_block(self, value) && at.inner.count == 0 && !value->may_fail) {
        value = gm_select(ir, at.guard, value, gm_real(ir, 0));
        self->own = self->own ? gm_add(ir, self->own, value) : value;
    } else {
        GM_PUSH(ir->arena, &self->terms.list, (struct gm_log_term){value, at.guard, at.inner});
    }
}

static void add_leaf(struct splitting *self, struct context at, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    if (at.is_logged)
        e = e->op == GM_EXP ? e->args[0] : gm_unary(ir, GM_LOG, e);
    if (at.scale)
        e = gm_mul(ir, at.scale, e);
    /* Log odds count against the less likely outcome, so that infinite ones rule it out. */
    if (at.side)
        e = gm_binary(ir, GM_MIN, gm_mul(ir, at.side, e), gm_real(ir, 0));
    if (at.is_forgiven)
        e = gm_else(ir, e, gm_real(ir, -INFINITY));
    const struct gm_index *candidate = self->terms.candidate;
    if (!gm_equals(e, 0) && (gm_uses_index(e, candidate) || gm_uses_index(at.condition, candidate)))
        add_term(self, at, e);
}

static struct context scaled(struct gm_ir *ir, struct context at, const struct gm_expr *scale)
{
    at.scale = at.scale ? gm_mul(ir, at.scale, scale) : scale;
    return at;
}

static struct context where(const struct splitting *self, struct context at,
                            const struct gm_expr *condition, bool truth)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *holds = truth ? condition : gm_not(ir, condition);
    const bool is_of_value = gm_uses_index(condition, self->terms.candidate);
    if (!is_of_value && gm_is_listable(ir, condition)) {
        at.guard = gm_and(ir, at.guard, holds);
        return at;
    }
    if (!is_of_value)
        at.guard = gm_guard_if(ir, at.guard, condition, truth);
    at.condition = gm_and(ir, at.condition, holds);
    return at;
}

static void split(struct splitting *self, struct context at, const struct gm_expr *e);

static void rule_out_unless(struct splitting *self, struct context at,
                            const struct gm_expr *condition)
{
    struct gm_ir *ir = self->ir;
    const struct gm_exprs conditions = gm_conditions_of(ir, condition);
    at.is_logged = false;
    for (size_t i = 0; i < conditions.count; i++)
        add_leaf(self, at,
                 gm_select(ir, conditions.items[i], gm_real(ir, 0), gm_real(ir, -INFINITY)));
}

static bool split_choice(struct splitting *self, struct context at, const struct gm_expr *e)
{
    const struct gm_expr *condition = e->args[0];
    const double nothing = at.is_logged ? 0 : -INFINITY;
    for (int kept = 1; kept <= 2 && !at.scale && !at.side; kept++) {
        /* A condition on data is better as a guard. */
        if (!gm_equals(e->args[3 - kept], nothing) ||
            (gm_is_fixed(condition) && !gm_uses_index(condition, self->terms.candidate)))
            continue;
        rule_out_unless(self, at, kept == 1 ? condition : gm_not(self->ir, condition));
        split(self, at, e->args[kept]);
        return true;
    }
    if (reads_block(self, condition))
        return false;
    split(self, where(self, at, condition, true), e->args[1]);
    split(self, where(self, at, condition, false), e->args[2]);
    return true;
}

/* An element of a list such as [a, b]. */
static bool split_pick(struct splitting *self, struct context at, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *row = e->args[0], *position = e->args[1];
    if (row->op != GM_JOIN || row->size != (size_t)row->arg_count || reads_block(self, position) ||
        position->lo < 1 || position->hi > (double)row->size)
        return false;
    for (int i = 0; i < row->arg_count; i++) {
        const struct gm_expr *part = row->args[i];
        split(self, where(self, at, gm_binary(ir, GM_EQ, position, gm_int(ir, i + 1)), true),
              gm_is_row(part) ? gm_pick(ir, part, gm_int(ir, 1)) : part);
    }
    return true;
}

static bool split_reduction(struct splitting *self, struct context at, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    for (int end = 1; end <= 2; end++)
        if (!gm_is_listable(ir, e->args[end]) || gm_uses_index(e->args[end], self->terms.candidate))
            return false;
    if (at.inner.count >= GM_MAX_RANK)
        return false;
    const struct gm_loop fresh = gm_loop_copy(ir, e->loop);
    const struct gm_expr *renamed = gm_rename_bound(ir, e, &fresh);
    if (renamed->op != e->op)
        return false;
    at.inner = gm_loop_join(&at.inner, &fresh);
    at.guard = gm_guard_between(ir, at.guard, renamed);
    split(self, at, renamed->args[0]);
    return true;
}

/* Factors that are negative give NaN, and so an error, though their product might be valid. */
static bool split_product(struct splitting *self, struct context at, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    switch (e->op) {
    case GM_MUL:
    case GM_DIV:
        if (e->args[0]->hi < 0 || e->args[1]->hi < 0)
            return false;
        split(self, at, e->args[0]);
        split(self, e->op == GM_DIV ? scaled(ir, at, gm_real(ir, -1)) : at, e->args[1]);
        return true;
    case GM_EXP:
        at.is_logged = false;
        split(self, at, e->args[0]);
        return true;
    case GM_PRODUCT:
        return split_reduction(self, at, e);
    default:
        return false;
    }
}

static bool split_sum(struct splitting *self, struct context at, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *const *args = e->args;
    switch (e->op) {
    case GM_ADD:
    case GM_SUB:
        split(self, at, args[0]);
        split(self, e->op == GM_SUB ? scaled(ir, at, gm_real(ir, -1)) : at, args[1]);
        return true;
    case GM_MUL:
    case GM_DIV: {
        const int read = reads_block(self, args[1]);
        if (reads_block(self, args[!read]) || (read && e->op == GM_DIV))
            return false;
        split(self,
              scaled(ir, at, e->op == GM_MUL ? args[!read] : gm_div(ir, gm_real(ir, 1), args[1])),
              args[read]);
        return true;
    }
    case GM_LOG:
        /* There the NaN of a negative factor would pass in silence. */
        if (at.is_forgiven)
            return false;
        at.is_logged = true;
        split(self, at, args[0]);
        return true;
    case GM_ELSE:
        if (!gm_equals(args[1], -INFINITY) || at.scale || at.side)
            return false;
        at.is_forgiven = true;
        split(self, at, args[0]);
        return true;
    case GM_SUM:
        return split_reduction(self, at, e);
    default:
        return false;
    }
}

static bool split_parts(struct splitting *self, struct context at, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    if (e->op == GM_SELECT)
        return split_choice(self, at, e);
    if (e->op == GM_PICK)
        return split_pick(self, at, e);
    /* The check that an int is below 2^53. */
    if (e->op == GM_WITHIN && e->args[1]->hi <= -GM_MAX_INT && e->args[2]->lo >= GM_MAX_INT) {
        split(self, at, e->args[0]);
        return true;
    }
    if (e->op == GM_REQUIRE && e->message != gm_undefined) {
        add_leaf(self, at, gm_require(ir, e->args[0], gm_real(ir, at.is_logged), e->message));
        split(self, at, e->args[1]);
        return true;
    }
    return at.is_logged ? split_product(self, at, e) : split_sum(self, at, e);
}

/* Whether its loads of the block's variables are only one, which does not run over a sum's index.
 */
static bool reads_one_element(const struct splitting *self, const struct gm_expr *e)
{
    const struct gm_exprs loads = gm_loads_of(self->ir, e, self->variables);
    if (loads.count != 1)
        return false;
    const struct gm_set indices = loads.items[0]->indices;
    for (uint32_t i = 0; i < indices.count; i++)
        if (!gm_set_has(e->indices, indices.id[i]))
            return false;
    return true;
}

static void split(struct splitting *self, struct context at, const struct gm_expr *e)
{
    const struct gm_index *candidate = self->terms.candidate;
    if (!at.side && !gm_uses_index(e, candidate) && !gm_uses_index(at.condition, candidate) &&
        !(at.scale && gm_uses_index(at.scale, candidate)))
        return;
    /* Parts that are split have more in common from one element to the next, and to its neighbour's
     * conditional. But x * log(0) + ... may be valid only as a whole. */
    const bool stays_whole = e->op != GM_SELECT && at.scale && reads_one_element(self, e);
    if (!reads_block(self, e) || stays_whole || ++self->visits > MOST_VISITS ||
        !split_parts(self, at, e))
        add_leaf(self, at, e);
}

static const struct gm_expr *log_odds_of(const struct gm_law *law)
{
    if (law->kind != GM_LAW_FAMILY)
        return NULL;
    if (law->spelling.family == &gm_bernoulli_logit_family)
        return law->params[0];
    const bool is_linked =
        law->spelling.family == &gm_bernoulli_family && law->params[0]->op == GM_INV_LOGIT;
    return is_linked ? law->params[0]->args[0] : NULL;
}

/* A bernoulli by its log odds, perhaps moved, as a spin is. */
static bool split_log_odds(struct splitting *self, struct context at, const struct gm_law *law,
                           const struct gm_expr *x)
{
    struct gm_ir *ir = self->ir;
    for (; law->kind == GM_LAW_AFFINE; law = law->inner) {
        x = law->shift ? gm_sub(ir, x, law->shift) : x;
        x = law->scale ? gm_div(ir, x, law->scale) : x;
    }
    const struct gm_expr *log_odds = log_odds_of(law);
    if (!log_odds || reads_block(self, x))
        return false;
    const struct gm_expr *is_one = gm_binary(ir, GM_EQ, x, gm_int(ir, 1));
    rule_out_unless(self, at, gm_or(ir, is_one, gm_binary(ir, GM_EQ, x, gm_int(ir, 0))));
    at.side = gm_select(ir, is_one, gm_real(ir, 1), gm_real(ir, -1));
    split(self, at, log_odds);
    return true;
}

static bool has_weights(const struct gm_law *law)
{
    if (law->inner)
        return has_weights(law->inner) && (!law->other || has_weights(law->other));
    return law->kind == GM_LAW_DENSITY || law->spelling.family == &gm_categorical_family ||
           law->spelling.family == &gm_categorical_log_family;
}

static void split_law(struct splitting *self, struct context at, const struct gm_law *law)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *x = gm_index_value(ir, self->terms.candidate);
    if (law->kind == GM_LAW_CHOICE && !reads_block(self, law->condition)) {
        split_law(self, where(self, at, law->condition, true), law->inner);
        split_law(self, where(self, at, law->condition, false), law->other);
    } else if (!split_log_odds(self, at, law, x)) {
        /* Only a weight's own form is taken apart: that of a probability checks its parameters. */
        const struct gm_expr *weight = gm_law_log_weight(ir, law, x);
        if (has_weights(law))
            split(self, at, weight);
        else
            add_term(self, at, weight);
    }
}

struct expansion {
    struct gm_rewriter rewriter;
    struct gm_set variables;
    const struct gm_conditional *conditional;
};

/* A density asks at each load of its array whether that is the target. Where the answer never
 * changes, the question would only make a term seem to hold the value, or to vary from point to
 * point. */
static const struct gm_expr *expand(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct expansion *self = (const struct expansion *)rewriter;
    struct gm_ir *ir = rewriter->ir;
    if (!gm_sets_meet(e->variables, self->variables))
        return e;
    e = gm_rewrite_args(rewriter, gm_expand_reading(ir, e, self->variables));
    const struct gm_loop *loop = &self->conditional->loop;
    struct gm_loop others;
    if (e->op != GM_SELECT || e->args[2]->op != GM_LOAD ||
        e->args[2]->array != self->conditional->target.array || !gm_is_listable(ir, e->args[0]) ||
        !gm_free_loop(ir, e->args[0], loop, &others) || others.count)
        return e;
    const double misses = gm_evaluate(ir, gm_reduce_over(ir, GM_SUM, loop, gm_not(ir, e->args[0])));
    return misses == 0 ? e->args[1] : misses == (double)gm_loop_size(loop) ? e->args[2] : e;
}

static void check_bounds(struct splitting *self, struct context at, const struct gm_law *law)
{
    struct gm_ir *ir = self->ir;
    const struct gm_index *candidate = self->terms.candidate;
    if (!gm_law_is_normalised(law))
        return;
    const struct gm_expr *draw = gm_law_draw(ir, law, &(struct gm_loop){0}, NULL);
    if (draw->lo >= candidate->first && draw->hi <= candidate->last)
        return;
    const struct gm_expr *mass =
        gm_law_log_mass(ir, law, gm_int(ir, candidate->first), gm_int(ir, candidate->last));
    add_term(self, at,
             gm_select(ir, gm_binary(ir, GM_LE, gm_real(ir, WHOLE_MASS), mass), gm_real(ir, 0),
                       gm_real(ir, NAN)));
}

struct gm_log_terms gm_log_terms_of(struct gm_ir *ir, const struct gm_conditional *conditional,
                                    struct gm_set variables)
{
    const struct gm_array *array = conditional->target.array;
    struct expansion expansion = {{.ir = ir, .rule = expand}, variables, conditional};
    const struct gm_law *law = gm_law_rewrite(
        &expansion.rewriter, gm_law_leave_out(ir, conditional->law, &conditional->left_out));
    struct splitting self = {ir, variables,
                             .terms = {.candidate = gm_index_new(ir, "k", array->lo, array->hi),
                                       .has_weights = has_weights(law)}};
    const struct context whole = {.condition = gm_int(ir, 1), .guard = gm_int(ir, 1)};
    split_law(&self, whole, law);
    check_bounds(&self, whole, law);
    if (self.own)
        GM_PUSH(ir->arena, &self.terms.list, (struct gm_log_term){self.own, .guard = whole.guard});
    return self.terms;
}
