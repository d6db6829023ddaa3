/* Conditions, and terms that count only where conditions hold, taken apart and put together. */
#ifndef GM_IR_CONDITIONS_H
#define GM_IR_CONDITIONS_H

#include "ir/expr.h"

/* Whether it is 0 unless a condition holds, as an `and` is. */
static inline bool gm_is_guarded(const struct gm_expr *e)
{
    return e->op == GM_SELECT && gm_equals(e->args[2], 0);
}

static inline bool gm_is_or(const struct gm_expr *e)
{
    return e->op == GM_SELECT && gm_equals(e->args[1], 1);
}

/* A *gate* is NaN unless a condition holds. A call that takes one is skipped there. */
static inline bool gm_is_gate(const struct gm_expr *e)
{
    return e->op == GM_SELECT && e->args[2]->op == GM_CONSTANT && e->args[2]->may_fail;
}

/* The conditions that `condition` is the `and` of. */
struct gm_exprs gm_conditions_of(struct gm_ir *ir, const struct gm_expr *condition);

/* A term of a reduction, which counts only if all of some conditions hold. Each guards those after
 * it. */
struct gm_guarded {
    struct gm_exprs conditions;
    const struct gm_expr *value, *identity;
};

struct gm_guarded gm_guarded_of(struct gm_ir *ir, enum gm_op reduction, const struct gm_expr *term);
/* A condition that has been set to NULL is left out. */
const struct gm_expr *gm_guarded_term(struct gm_ir *ir, const struct gm_guarded *guarded);

#endif
