/* Sorting, as a call. */
#ifndef GM_IR_ORDER_CALLS_H
#define GM_IR_ORDER_CALLS_H

#include "ir/expr.h"

enum gm_ordering {
    GM_SORTED,    /* the values, from the least */
    GM_RANKS,     /* each value's place among those; of equal ones, the first comes first */
    GM_POSITIONS, /* where each of the sorted values stood */
};

/* A row of the same size. One NaN spoils it all. */
const struct gm_expr *gm_ordered(struct gm_ir *ir, const struct gm_expr *row,
                                 enum gm_ordering ordering);

#endif
