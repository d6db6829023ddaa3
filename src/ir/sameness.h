/* Whether two expressions are written alike. */
#ifndef GM_IR_SAMENESS_H
#define GM_IR_SAMENESS_H

#include "ir/expr.h"

/* Whether they differ only in spans, and in the names of bound indices. For very large ones it may
 * be false even so. */
bool gm_are_alike(const struct gm_expr *a, const struct gm_expr *b);

#endif
