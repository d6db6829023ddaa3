#include "vm/premises.h"

#include <float.h>
#include <math.h>

void gm_premise_range(struct gm_ir *ir, struct gm_premises *premises, const struct gm_expr *x,
                      double lo, double hi)
{
    /* A sum of logs need not take them one by one, so their tests must not. */
    if (x->op == GM_LOG && lo < log(DBL_TRUE_MIN) && hi > log(DBL_MAX)) {
        gm_premise_range(ir, premises, x->args[0], DBL_TRUE_MIN, DBL_MAX);
        return;
    }
    for (size_t i = 0; i < premises->count; i++) {
        struct gm_premise *premise = &premises->items[i];
        if (premise->a == x && !premise->b) {
            premise->lo = fmax(premise->lo, lo);
            premise->hi = fmin(premise->hi, hi);
            return;
        }
    }
    GM_PUSH(ir->arena, premises, (struct gm_premise){GM_IN_RANGE, x, NULL, lo, hi});
}

static bool is_finite_constant(const struct gm_expr *e)
{
    return e->op == GM_CONSTANT && isfinite(e->value);
}

static void add_order(struct gm_ir *ir, struct gm_premises *premises, const struct gm_expr *a,
                      const struct gm_expr *b, bool is_strict)
{
    if (is_finite_constant(a))
        gm_premise_range(ir, premises, b, is_strict ? nextafter(a->value, INFINITY) : a->value,
                         INFINITY);
    else if (is_finite_constant(b))
        gm_premise_range(ir, premises, a, -INFINITY,
                         is_strict ? nextafter(b->value, -INFINITY) : b->value);
    else
        GM_PUSH(ir->arena, premises,
                (struct gm_premise){is_strict ? GM_BELOW : GM_NOT_ABOVE, a, b, 0, 0});
}

void gm_premise_condition(struct gm_ir *ir, struct gm_premises *premises,
                          const struct gm_expr *condition, bool truth)
{
    const struct gm_expr *const *args = condition->args;
    /* A fixed condition is read from a table, so it is not taken apart. */
    const enum gm_op op = gm_is_fixed(condition) ? GM_LOAD : condition->op;
    if (op == GM_LT || op == GM_LE) {
        add_order(ir, premises, args[!truth], args[truth], (op == GM_LT) == truth);
    } else if ((op == GM_EQ || op == GM_NE) && gm_equals(args[1], 0) && args[0]->lo >= 0) {
        gm_premise_condition(ir, premises, args[0], (op == GM_NE) == truth);
    } else if (op == GM_SELECT && gm_equals(args[1 + truth], !truth)) {
        /* An `and` that holds, or an `or` that does not. */
        gm_premise_condition(ir, premises, args[0], truth);
        gm_premise_condition(ir, premises, args[2 - truth], truth);
    } else if (op == GM_ELSE || (op == GM_SELECT && truth && gm_equals(args[1], 1))) {
        gm_premise_condition(ir, premises, args[0], truth);
    } else if (op == GM_FAILS && !truth) {
        gm_premise_range(ir, premises, args[0], -INFINITY, INFINITY);
    } else if (truth) {
        gm_premise_range(ir, premises, condition, DBL_TRUE_MIN, INFINITY);
    } else {
        gm_premise_range(ir, premises, condition, 0, 0);
    }
}

void gm_emit_compared(struct gm_compiler *compiler, struct gm_scope *scope,
                      const struct gm_premises *premises)
{
    for (size_t i = 0; i < premises->count; i++) {
        if (premises->items[i].a)
            gm_emit(compiler, scope, premises->items[i].a);
        if (premises->items[i].b)
            gm_emit(compiler, scope, premises->items[i].b);
    }
}

struct gm_scope *gm_detour_new(struct gm_machine *machine, struct gm_scope *parent)
{
    struct gm_scope *detour = gm_scope_new(machine, parent, GM_SERIAL, NULL);
    detour->is_detour = true;
    return detour;
}

void gm_emit_tests(struct gm_compiler *compiler, struct gm_scope *detour,
                   const struct gm_premises *premises, struct gm_location result,
                   struct gm_location doubted)
{
    struct gm_machine *machine = compiler->machine;
    struct gm_scope *scope = detour->parent;
    unsigned *doubts = (unsigned *)gm_machine_vector(machine);
    for (size_t i = 0; i < premises->count; i++) {
        const struct gm_premise *premise = &premises->items[i];
        const struct gm_expr *const compared[] = {premise->a, premise->b};
        struct gm_location in[] = {result, result, result};
        const struct gm_scope *strip = NULL;
        for (size_t k = 0; k < GM_COUNT(compared) && compared[k]; k++) {
            in[1] = in[k] = gm_emit(compiler, scope, compared[k]);
            strip = in[k].at.step ? gm_strip_scope(scope, compared[k]) : strip;
        }
        struct gm_draft *draft =
            gm_emit_kernel(compiler, scope, &machine->kernels->tests[premise->comparison],
                           strip ? strip->entries : NULL, result, GM_COUNT(in), in);
        struct gm_test *test = GM_NEW(machine->arena, struct gm_test, 1);
        *test = (struct gm_test){.doubts = doubts, .doubted = doubted.at.base};
        draft->instr.test = test;
        draft->instr.lo = premise->lo;
        draft->instr.hi = premise->hi;
        draft->holding = strip ? GM_HOLDS_NOTHING : draft->holding;
        draft->may_overwrite_inputs = draft->may_write_anywhere = false;
        if (i + 1 == premises->count) {
            detour->block = &test->detour;
            GM_PUSH(machine->arena, &draft->bodies, detour);
        }
    }
}
