/* Reductions over a group, such as `for i in 1:N if g[i] == j`. Tested for each j, the condition
 * would cost N times the number of groups; each function here costs about N in all. */
#ifndef GM_OPTIMISE_GROUPS_H
#define GM_OPTIMISE_GROUPS_H

#include "optimise/sums.h"

/* Whether `condition` equates a key, which is an int that uses `loop` and cannot fail, with a
 * wanted int, which does not use it. */
bool gm_is_match(const struct gm_expr *condition, const struct gm_loop *loop,
                 const struct gm_expr **key, const struct gm_expr **wanted);

/* The wanted int of condition `number`, in a form that may be worked out before the reduction: it
 * fails only where the conditions before it would let it. NULL if there is no such form. */
const struct gm_expr *gm_wanted_early(struct gm_ir *ir, const struct gm_exprs *conditions,
                                      size_t number, const struct gm_loop *loop,
                                      const struct gm_expr *wanted);
/* Whether `wanted` has an index that `rest` lacks, so that one pass serves several values. */
bool gm_varies_apart(const struct gm_expr *wanted, const struct gm_expr *rest);

/* How many groups the conditions of the term choose among; 1 if they name none. */
size_t gm_count_groups(struct gm_ir *ir, const struct gm_loop_context *context,
                       const struct gm_sum *sum);

/* Each is NULL where it does not serve. */

/* One pass adds each term to the sum of its group. */
const struct gm_expr *gm_sum_by_groups(struct gm_ir *ir, const struct gm_loop_context *context,
                                       const struct gm_sum *sum);

/* Visits only the members of the wanted group, which a sort has listed. This serves where one pass
 * cannot: for a term that depends on the group in any way, or changes from point to point. */
const struct gm_expr *gm_reduce_members(struct gm_ir *ir, const struct gm_loop_context *context,
                                        enum gm_op op, const struct gm_sum *terms);

/* `g[e] == j or h[e] == j` gives two sets of terms, each over a group. */
bool gm_split_alternatives(struct gm_ir *ir, enum gm_op op, const struct gm_sum *terms,
                           struct gm_sum halves[2]);

#endif
