/* The derivative of one scalar operation by one of its arguments. Private to this folder. */
#ifndef GM_GRADIENT_PARTIALS_H
#define GM_GRADIENT_PARTIALS_H

#include "ir/expr.h"

struct gm_partial {
    const struct gm_expr *value;     /* NULL if it is 0 */
    const struct gm_expr *condition; /* if set, it is 0 unless this holds */
    bool has_pole;                   /* it may be infinite or NaN where the operation is not */
};

/* For an element-wise operation, GM_APPLY, or the term of a reduction. */
struct gm_partial gm_partial_of(struct gm_ir *ir, const struct gm_expr *e, int argument);

#endif
