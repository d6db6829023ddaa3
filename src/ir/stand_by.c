#include "ir/stand_by.h"

#include "ir/conditions.h"

enum { DEEPEST_SEARCH = 4 };

bool gm_stands_by(const struct gm_expr *call)
{
    const struct gm_expr *gate = call->args[gm_is_draw(call)];
    if (gm_is_gate(gate))
        return !gm_is_fixed(gate->args[0]);
    return gate->op == GM_WITHIN || (gate->op == GM_APPLY && gm_stands_by(gate));
}

/* Whether `gate` is false wherever `condition` does not have that truth. */
static bool implies(const struct gm_expr *gate, const struct gm_expr *condition, bool truth)
{
    const struct gm_expr *const *args = gate->args;
    if (gate == condition)
        return truth;
    if (gm_is_guarded(gate))
        return implies(args[1], condition, truth) || implies(args[0], condition, truth);
    if ((gate->op == GM_EQ || gate->op == GM_NE) && gm_equals(args[1], 0))
        return args[0] == condition && (gate->op == GM_NE) == truth;
    return !truth && gate->op == GM_LT && condition->op == GM_LE && args[0] == condition->args[1] &&
           args[1] == condition->args[0];
}

bool gm_stands_by_in(const struct gm_expr *e, const struct gm_expr *select, int branch)
{
    if (e->op != GM_APPLY || !gm_stands_by(e))
        return false;
    const struct gm_expr *gate = e->args[gm_is_draw(e)];
    return gate->op == GM_SELECT && implies(gate->args[0], select->args[0], branch == 1);
}

static bool has_stand_by(const struct gm_expr *e, const struct gm_expr *select, int branch,
                         int depth)
{
    bool has = gm_stands_by_in(e, select, branch);
    for (int i = 0; depth && gm_is_element_op(e->op) && e->op != GM_SELECT && i < e->arg_count; i++)
        has = has || has_stand_by(e->args[i], select, branch, depth - 1);
    return has;
}

int gm_rare_branch(const struct gm_expr *select)
{
    for (int branch = 2; branch > 0; branch--)
        if (has_stand_by(select->args[branch], select, branch, DEEPEST_SEARCH))
            return branch;
    return 0;
}

int gm_usual_branch(const struct gm_expr *select)
{
    const int rare = gm_rare_branch(select);
    if (rare)
        return rare == 1 ? 2 : 1;
    return gm_is_gate(select) ? 1 : 0;
}
