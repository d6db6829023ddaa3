/* A line of the joint may choose by data among costly formulas, as a ragged one does by size.
 * Vector code would work out each at every point. */
#ifndef GM_OPTIMISE_BRANCHES_H
#define GM_OPTIMISE_BRANCHES_H

#include "ir/expr.h"

/* The sum of `term` over `loop`, with each such branch at its own points, and repeats only once. */
const struct gm_expr *gm_sum_by_branches(struct gm_ir *ir, const struct gm_loop *loop,
                                         const struct gm_expr *term);

#endif
