/* Code for the usual case, with a detour for the rest. A family's form is full of checks and
 * branches that are there for extreme parameters, and each would cost a pass over every strip. */
#include "family/form.h"
#include "ir/conditions.h"
#include "ir/rewrite.h"
#include "ir/stand_by.h"
#include "vm/premises.h"

#include <float.h>
#include <math.h>

enum {
    DEEPEST_SEARCH = 4,
    COSTLY_BRANCH = 12,
    FEWEST_TERMS = 32,
    MOST_WRITTEN_OUT = 4,
    DEEPEST_TERM = 64
};

/* One branch of a select */

struct branch {
    struct gm_compiler *compiler;
    struct gm_scope *scope;
    const struct gm_expr *select;
    int number;
};

/* Whether only the detour needs it. A condition is shared with the gate of its call, and is cheap.
 */
static bool is_in_detour(const struct branch *self, const struct gm_expr *e)
{
    const bool is_condition =
        e->is_int && e->lo >= 0 && e->hi <= 1 && !e->has_draw && gm_is_element_op(e->op);
    return (gm_is_element_op(e->op) || gm_stands_by_in(e, self->select, self->number)) &&
           (gm_uses_of(self->compiler, e) <= 1 || is_condition) &&
           gm_can_fuse(self->compiler, self->scope, e);
}

static int cost_in_detour(const struct branch *self, const struct gm_expr *e, int depth)
{
    if (!depth || !gm_is_element_op(e->op) || !is_in_detour(self, e) ||
        !gm_strip_scope(self->scope, e))
        return 0;
    int cost = gm_element_ops[e->op].cost;
    for (int i = 0; i < e->arg_count; i++)
        cost += cost_in_detour(self, e->args[i], depth - 1);
    return cost;
}

/* Emits the parts that the detour may not be the one to work out, such as noise. */
static void emit_outside(const struct branch *self, const struct gm_expr *e, int depth)
{
    if (!depth || !is_in_detour(self, e)) {
        gm_emit(self->compiler, self->scope, e);
        return;
    }
    for (int i = gm_is_draw(e); i < e->arg_count; i++)
        emit_outside(self, e->args[i], depth - 1);
}

bool gm_emit_by_usual_branch(struct gm_compiler *compiler, struct gm_scope *scope,
                             const struct gm_expr *select, struct gm_location *value)
{
    struct gm_machine *machine = compiler->machine;
    const struct gm_expr *condition = select->args[0];
    const struct gm_scope *strip = gm_strip_scope(scope, select);
    const int rare = gm_rare_branch(select);
    const struct branch self = {compiler, scope, select, rare ? rare : 2};
    const struct gm_expr *other = select->args[self.number];
    /* A condition that is the same for a whole strip need not be rare to be worth a test. */
    const bool is_worthwhile =
        is_in_detour(&self, other) &&
        (rare || (!gm_strip_scope(scope, condition) &&
                  cost_in_detour(&self, other, DEEPEST_SEARCH) >= COSTLY_BRANCH));
    const bool is_seldom_sum = other->op == GM_SUM && gm_is_seldom_run(other->loop->index[0]) &&
                               !other->has_draw && gm_can_fuse(compiler, scope, other);
    if (!compiler->is_repeated || (!is_worthwhile && !is_seldom_sum))
        return false;

    struct gm_premises premises = {0};
    gm_premise_condition(compiler->ir, &premises, condition, self.number == 2);
    emit_outside(&self, condition, 2 * DEEPEST_SEARCH);
    if (!is_seldom_sum)
        emit_outside(&self, other, 2 * DEEPEST_SEARCH);
    gm_emit_compared(compiler, scope, &premises);
    const size_t *entries = strip ? strip->entries : NULL;
    *value = gm_emit_own(compiler, scope, select->args[3 - self.number], entries);

    struct gm_scope *detour = gm_detour_new(machine, scope);
    struct gm_location in[] = {gm_emit(compiler, detour, condition), *value, *value};
    in[self.number] = gm_emit(compiler, detour, other);
    gm_emit_kernel(compiler, detour, &machine->kernels->elements[GM_SELECT], entries, *value,
                   GM_COUNT(in), in);
    gm_emit_tests(compiler, detour, &premises, *value, gm_new_scalar(machine));
    return true;
}

/* The term of a sum */

struct simplifier {
    struct gm_rewriter rewriter;
    const struct gm_index *index;
    struct gm_premises premises;
};

static const struct gm_expr *in_range(struct simplifier *self, const struct gm_expr *x, double lo,
                                      double hi)
{
    x = gm_rewrite(&self->rewriter, x);
    gm_premise_range(self->rewriter.ir, &self->premises, x, lo, hi);
    return x;
}

/* Whether it may well be infinite, as the log of a chance of 0 is. */
static bool has_log(const struct gm_expr *e, const struct gm_index *index, int depth)
{
    if (!gm_uses_index(e, index))
        return false;
    bool has =
        !depth || e->op == GM_LOG || e->op == GM_LOG1P || e->op == GM_SELECT || e->op == GM_PICK;
    for (int i = 0; gm_is_element_op(e->op) && i < e->arg_count; i++)
        has = has || has_log(e->args[i], index, depth - 1);
    return has;
}

static bool asks_for_finite(const struct gm_premise *premise)
{
    return !premise->b && premise->lo <= fmax(premise->a->lo, -DBL_MAX) &&
           premise->hi >= fmin(premise->a->hi, DBL_MAX);
}

static const struct gm_expr *usual_select(struct simplifier *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *condition = e->args[0], *then = e->args[1], *otherwise = e->args[2];
    const int usual = gm_usual_branch(e);
    struct gm_premises own = {0};
    gm_premise_condition(ir, &own, condition, usual != 2);
    if (!gm_is_fixed(condition) && (usual || (own.count == 1 && asks_for_finite(own.items)))) {
        for (size_t i = 0; i < own.count; i++) {
            const struct gm_premise premise = own.items[i];
            if (premise.b)
                GM_PUSH(ir->arena, &self->premises, premise);
            else
                in_range(self, premise.a, premise.lo, premise.hi);
        }
        return gm_rewrite(&self->rewriter, usual == 2 ? otherwise : then);
    }
    /* A count of 0 times anything finite is 0 anyway. */
    for (int side = 0; gm_equals(otherwise, 0) && then->op == GM_MUL && side < 2; side++)
        if (then->args[side] == condition &&
            !has_log(then->args[!side], self->index, DEEPEST_SEARCH)) {
            return gm_mul(ir, condition, in_range(self, then->args[!side], -DBL_MAX, DBL_MAX));
        }
    return e;
}

/* The log of a sum of exponentials needs no shift unless they overflow, or all come near underflow.
 */
static const struct gm_expr *unshifted(struct simplifier *self, const struct gm_expr *sum)
{
    struct gm_ir *ir = self->rewriter.ir;
    const double far_from_underflow = 1e-280;
    const struct gm_expr *term = gm_unary(ir, GM_EXP, sum->args[0]->args[0]->args[0]);
    const struct gm_expr *total = gm_sum_written_out(ir, sum, term, MOST_WRITTEN_OUT);
    if (!total)
        total = gm_remake(ir, sum, (const struct gm_expr *[]){term, sum->args[1], sum->args[2]});
    return gm_log_of(ir, in_range(self, total, far_from_underflow, DBL_MAX));
}

/* It stops at GM_ELSE and at ints: under those a failure may be usual, and must stay. */
static const struct gm_expr *usual_form(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct simplifier *self = (struct simplifier *)rewriter;
    const struct gm_expr *const *args = e->args;
    if (!gm_is_element_op(e->op) || e->op == GM_ELSE || e->is_int || gm_is_fixed(e) ||
        !gm_uses_index(e, self->index))
        return e;
    if (e->op == GM_SELECT)
        return usual_select(self, e);
    if (e->op == GM_WITHIN && args[1]->op == GM_CONSTANT && args[2]->op == GM_CONSTANT)
        return in_range(self, args[0], args[1]->value, args[2]->value);
    if (e->op == GM_MIN && gm_equals(args[1], DBL_MAX))
        return in_range(self, args[0], -INFINITY, DBL_MAX);
    if (gm_log_sum_shift(e))
        return unshifted(self, args[1]->args[0]);
    const struct gm_expr *usual = gm_rewrite_args(rewriter, e);
    /* Only a log1p() that is known to be positive joins a product of them. */
    return e->op == GM_LOG1P && e->lo >= 0 && usual->lo < 0 ? e : usual;
}

/* Whether `e` is infinite or NaN whenever its part `x` is. */
static bool is_spoilt_by(const struct gm_expr *e, const struct gm_expr *x, int depth)
{
    const bool passes_on = gm_is_add_or_sub(e->op) || e->op == GM_MUL || e->op == GM_DIV ||
                           e->op == GM_ABS || e->op == GM_SQRT || e->op == GM_LOG ||
                           e->op == GM_LOG1P;
    bool is_spoilt = e == x;
    for (int i = 0; passes_on && depth && i < (e->op == GM_DIV ? 1 : e->arg_count); i++)
        is_spoilt = is_spoilt || is_spoilt_by(e->args[i], x, depth - 1);
    return is_spoilt;
}

/* A premise that only asks for a finite part need not be tested at each term, if the sum would show
 * its failure. */
static struct gm_premises with_finite_sum(struct gm_ir *ir, const struct gm_premises *premises,
                                          const struct gm_expr *term)
{
    struct gm_premises left = {0};
    for (size_t i = 0; i < premises->count; i++) {
        const struct gm_premise *premise = &premises->items[i];
        if (!asks_for_finite(premise) || !is_spoilt_by(term, premise->a, 2 * DEEPEST_SEARCH))
            GM_PUSH(ir->arena, &left, *premise);
    }
    if (left.count < premises->count)
        GM_PUSH(ir->arena, &left, (struct gm_premise){GM_IN_RANGE, NULL, NULL, -DBL_MAX, DBL_MAX});
    return left;
}

static bool is_bound(const struct gm_scope *scope, const struct gm_expr *e)
{
    uint32_t bound = 0;
    for (; scope; scope = scope->parent)
        bound += scope->index && gm_uses_index(e, scope->index);
    return bound >= e->indices.count;
}

/* Both sums must find the same draws, so those come first. False if one is made for each term. */
static bool emit_draws(struct gm_compiler *compiler, const struct gm_nest_body *body,
                       const struct gm_expr *e, struct gm_map *seen)
{
    if (!e->has_draw || !gm_map_visit(compiler->ir->arena, seen, e))
        return true;
    if (!gm_uses_index(e, body->strip->index) && is_bound(body->scope, e)) {
        gm_emit(compiler, body->scope, e);
        return true;
    }
    bool is_done = !gm_is_draw(e);
    for (int i = 0; is_done && i < e->arg_count; i++)
        is_done = emit_draws(compiler, body, e->args[i], seen);
    return is_done;
}

static void fold_usual_term(struct gm_compiler *compiler, const struct gm_nest_body *body,
                            const struct gm_expr *term, const struct gm_premises *premises)
{
    /* The detour's uses must not keep parts from being fused. */
    GHashTable *uses = compiler->uses;
    compiler->uses = g_hash_table_new(NULL, NULL);
    gm_count_uses(compiler, term);
    for (size_t i = 0; i < premises->count; i++) {
        if (premises->items[i].a)
            gm_count_uses(compiler, premises->items[i].a);
        if (premises->items[i].b)
            gm_count_uses(compiler, premises->items[i].b);
    }
    gm_emit_fold(compiler, body, GM_SUM, term);
    gm_emit_compared(compiler, body->scope, premises);
    g_hash_table_destroy(compiler->uses);
    compiler->uses = uses;
}

/* The two sums may round differently, so a lane takes the detour's only for a doubt of its own. */
bool gm_emit_usual_sum(struct gm_compiler *compiler, const struct gm_nest_body *body,
                       const struct gm_expr *term)
{
    struct gm_machine *machine = compiler->machine;
    struct gm_ir *ir = compiler->ir;
    const struct gm_forms *kernels = machine->kernels->elements;
    struct simplifier self = {{.ir = ir, .rule = usual_form}, .index = body->strip->index};
    if (!compiler->is_repeated || term->depth > DEEPEST_TERM ||
        gm_index_count(self.index) < FEWEST_TERMS)
        return false;
    const struct gm_expr *term_left = gm_rewrite(&self.rewriter, term);
    if (!self.premises.count || !emit_draws(compiler, body, term, &(struct gm_map){0}))
        return false;

    const struct gm_premises premises = with_finite_sum(ir, &self.premises, term_left);
    const struct gm_expr *zero = gm_real(ir, 0);
    struct gm_nest_body usual = *body, full = *body;
    usual.into = gm_emit_own(compiler, body->scope, zero, NULL);
    fold_usual_term(compiler, &usual, term_left, &premises);

    full.scope = gm_detour_new(machine, body->scope);
    full.scope->is_apart = true;
    full.into = gm_emit_own(compiler, full.scope, zero, NULL);
    gm_emit_fold(compiler, &full, GM_SUM, term);
    const struct gm_location sums[] = {gm_new_scalar(machine), full.into, usual.into, body->into};
    gm_emit_kernel(compiler, full.scope, &kernels[GM_SELECT], NULL, usual.into, 3, sums);
    gm_emit_tests(compiler, full.scope, &premises, usual.into, sums[0]);
    gm_emit_kernel(compiler, body->scope, &kernels[GM_ADD], NULL, body->into, 2, sums + 2);
    return true;
}
