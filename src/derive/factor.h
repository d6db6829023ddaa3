/* Routines that factorise a sparse precision as L D L', and draw with the factor, in every lane. */
#ifndef GM_DERIVE_FACTOR_H
#define GM_DERIVE_FACTOR_H

#include "derive/precise.h"

/* Where a row of values holds the entries of Q, from 0: Q[j, j] at `diagonal[j]`, and the entry in
 * place p of the pattern at `lower[p]`, with its mirror image at `upper[p]`. */
struct gm_sources {
    const uint32_t *diagonal, *lower, *upper;
};

/* All rows are in the pattern's order. Only `sources.upper` may be freed afterwards. */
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
