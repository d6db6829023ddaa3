/* The routines of linalg/sparse.h as expressions. All rows are in the pattern's order. */
#ifndef GM_DERIVE_SPARSE_CALLS_H
#define GM_DERIVE_SPARSE_CALLS_H

#include "derive/precise.h"

/* The factor of Q, whose entries are in the row `values`. */
const struct gm_expr *gm_factorise(struct gm_ir *ir, const struct gm_pattern *pattern,
                                   struct gm_sources sources, const struct gm_expr *values);
/* A draw with precision Q and mean solve(Q, h), from a row of standard normals. Where the
 * factor has failed, `precise` draws block number `block`, from 1. */
const struct gm_expr *gm_factor_draw(struct gm_ir *ir, const struct gm_pattern *pattern,
                                     const struct gm_expr *factor, const struct gm_expr *h,
                                     const struct gm_expr *noise,
                                     const struct gm_precise_blocks *precise,
                                     const struct gm_expr *block);
/* The normalised log density of that draw at the row `x`. */
const struct gm_expr *gm_factor_log_density(struct gm_ir *ir, const struct gm_pattern *pattern,
                                            const struct gm_expr *factor, const struct gm_expr *h,
                                            const struct gm_expr *x);

#endif
