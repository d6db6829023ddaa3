/* What depends on data alone, worked out once for all machines. */
#ifndef GM_VM_TABLES_H
#define GM_VM_TABLES_H

#include "ir/expr.h"

/* The most additions for one table. A costlier one is refused: see `has_refused` in gm_ir. */
#define GM_MAX_TABLE_COST 1e13

/* A vector of data with the values of a fixed scalar or row that has no free index. It must be fit
 * to compile. */
const struct gm_array *gm_tabulate(struct gm_ir *ir, const struct gm_expr *e);

/* The same for a fixed scalar at each point of `loop`. */
const struct gm_array *gm_tabulate_over(struct gm_ir *ir, const struct gm_loop *loop,
                                        const struct gm_expr *e);

/* A table as ints, which must fit; NULL if it holds a NaN. */
const int32_t *gm_table_as_ints(struct gm_ir *ir, const struct gm_array *table);

#endif
