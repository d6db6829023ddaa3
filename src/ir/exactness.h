/* Values whose last bit matters. The optimiser may change a real by rounding, unless it is marked
 * here: then it is worked out operation by operation as written, and its sums in order. */
#ifndef GM_IR_EXACTNESS_H
#define GM_IR_EXACTNESS_H

#include "ir/expr.h"

/* `e`, marked down to its leaves. A marked load of a let passes the mark on to the let's body. */
const struct gm_expr *gm_exact(struct gm_ir *ir, const struct gm_expr *e,
                               enum gm_exactness exactness);

/* `e`, marked if rounding could take it across 0, or off it. */
const struct gm_expr *gm_exact_at_zero(struct gm_ir *ir, const struct gm_expr *e);

/* `e`, or if it is an int that may be the double -0, as 0 * -1 is, a real that is 0 there. */
const struct gm_expr *gm_without_minus_zero(struct gm_ir *ir, const struct gm_expr *e);

/* An operation as a model writes it: its arguments are marked where it compares or rounds them, or
 * where its domain ends at a value that they could just reach. `b` is NULL for one argument. */
const struct gm_expr *gm_written_op(struct gm_ir *ir, enum gm_op op, const struct gm_expr *a,
                                    const struct gm_expr *b);

/* Whether it comes from a gm_written_op() that compares or rounds a real variable. */
bool gm_is_written_jump(const struct gm_ir *ir, const struct gm_expr *e);

#endif
