/* What an expression's value can be, from what its arguments' can. */
#ifndef GM_IR_BOUNDS_H
#define GM_IR_BOUNDS_H

#include "ir/expr.h"

#include <math.h>

/* Whether it is never infinite. It may still be NaN. */
static inline bool gm_has_finite_bounds(const struct gm_expr *e)
{
    return isfinite(e->lo) && isfinite(e->hi);
}

/* Sets `lo`, `hi`, `may_fail`, `is_whole` and `may_cancel` of a new expression, whose other fields
 * are set. Where `lo` equals `hi`, that is exactly what the evaluator gives. */
void gm_find_bounds(struct gm_expr *e);

#endif
