#include "ir/conditions.h"

#include "ir/map.h"

#include <math.h>

static bool is_truth(const struct gm_expr *e)
{
    return e->op == GM_EQ || e->op == GM_NE || e->op == GM_LT || e->op == GM_LE ||
           (gm_is_guarded(e) && is_truth(e->args[1]));
}

/* Whether a real has a floor that cannot fail, and that is worth comparing in its place. */
static bool has_int_form(const struct gm_expr *e)
{
    return !e->is_int && e->indices.count && gm_is_fixed(e) && fmax(-e->lo, e->hi) < GM_MAX_INT;
}

/* An equation of ints is what picks out a group, so other ways to write one become that. */
static const struct gm_expr *as_int_equation(struct gm_ir *ir, const struct gm_expr *e)
{
    if (e->op != GM_EQ)
        return e;
    const struct gm_expr *a = e->args[0], *b = e->args[1];
    if (gm_equals(b, 0) && a->op == GM_NE)
        return gm_binary(ir, GM_EQ, a->args[0], a->args[1]);
    if (gm_equals(b, 0) && gm_is_or(a))
        return gm_and(ir, gm_not(ir, a->args[0]), gm_not(ir, a->args[2]));
    if (!has_int_form(a) && has_int_form(b))
        return as_int_equation(ir, gm_binary(ir, GM_EQ, b, a));
    if (!has_int_form(a) || !b->is_whole || !b->indices.count)
        return e;
    const struct gm_expr *whole = gm_unary(ir, GM_FLOOR, a),
                         *equation = gm_binary(ir, GM_EQ, whole, b);
    return a->is_whole ? equation : gm_and(ir, equation, gm_binary(ir, GM_LE, a, whole));
}

static void add_condition(struct gm_ir *ir, struct gm_exprs *conditions, struct gm_map *seen,
                          const struct gm_expr *e)
{
    if (gm_equals(e, 1) || !gm_map_visit(ir->arena, seen, e))
        return;
    if (as_int_equation(ir, e) != e) {
        add_condition(ir, conditions, seen, as_int_equation(ir, e));
    } else if (gm_is_guarded(e) ||
               (e->op == GM_MUL && is_truth(e->args[0]) && is_truth(e->args[1]))) {
        add_condition(ir, conditions, seen, e->args[0]);
        add_condition(ir, conditions, seen, e->args[1]);
    } else {
        GM_PUSH(ir->arena, conditions, e);
    }
}

struct gm_exprs gm_conditions_of(struct gm_ir *ir, const struct gm_expr *condition)
{
    struct gm_exprs conditions = {0};
    add_condition(ir, &conditions, &(struct gm_map){0}, condition);
    return conditions;
}

struct gm_guarded gm_guarded_of(struct gm_ir *ir, enum gm_op reduction, const struct gm_expr *term)
{
    struct gm_guarded guarded = {.value = term, .identity = gm_reduction_identity(ir, reduction)};
    struct gm_map seen = {0};
    for (;;) {
        const struct gm_expr *e = guarded.value;
        const int side = e->op == GM_MUL && !is_truth(e->args[0]);
        const int guarded_side = e->op == GM_MUL && !gm_is_guarded(e->args[0]);
        if (e->op == GM_SELECT && gm_equals(e->args[2], guarded.identity->value)) {
            add_condition(ir, &guarded.conditions, &seen, e->args[0]);
            guarded.value = e->args[1];
            continue;
        }
        if (e->op == GM_SELECT && gm_equals(e->args[1], guarded.identity->value) &&
            e->args[0]->op == GM_NE) {
            add_condition(ir, &guarded.conditions, &seen, gm_not(ir, e->args[0]));
            guarded.value = e->args[2];
            continue;
        }
        /* In a sum, a factor of 1 or 0 is a condition too. */
        if (reduction != GM_SUM)
            return guarded;
        if (e->op == GM_MUL && is_truth(e->args[side]) && !e->args[!side]->may_fail) {
            add_condition(ir, &guarded.conditions, &seen, e->args[side]);
            guarded.value = e->args[!side];
        } else if (e->op == GM_MUL && gm_is_guarded(e->args[guarded_side]) &&
                   !e->args[!guarded_side]->may_fail) {
            add_condition(ir, &guarded.conditions, &seen, e->args[guarded_side]->args[0]);
            guarded.value = gm_mul(ir, e->args[guarded_side]->args[1], e->args[!guarded_side]);
        } else if (is_truth(e)) {
            add_condition(ir, &guarded.conditions, &seen, e);
            guarded.value = gm_int(ir, 1);
        } else {
            return guarded;
        }
    }
}

const struct gm_expr *gm_guarded_term(struct gm_ir *ir, const struct gm_guarded *guarded)
{
    const struct gm_expr *term = guarded->value;
    for (size_t i = guarded->conditions.count; i-- > 0;)
        if (guarded->conditions.items[i])
            term = gm_select(ir, guarded->conditions.items[i], term, guarded->identity);
    return term;
}
