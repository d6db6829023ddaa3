/* Cheaper ways to work out a sum. */
#ifndef GM_OPTIMISE_SUMS_H
#define GM_OPTIMISE_SUMS_H

#include "optimise/passes.h"

/* `term` over all points of `loop`; with a `position`, into a row of `size` sums. */
struct gm_sum {
    struct gm_loop loop;
    const struct gm_expr *term, *position;
    size_t size;
    enum gm_exactness exactness; /* if it has any, `loop` has one index */
};

/* Testing each term for fewer groups than this is quicker than picking out their members. */
enum { GM_FEW_GROUPS = 8 };

/* A part of a term is steady if it is data; or, inside a slice step, free of the candidate. */
static inline bool gm_is_steady(const struct gm_expr *e, bool is_in_slice)
{
    return is_in_slice ? !e->is_random : gm_is_fixed(e);
}

/* The sum in the best form that is known. */
const struct gm_expr *gm_best_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                  const struct gm_sum *sum);
/* The same, but NULL if that is to add up its terms. */
const struct gm_expr *gm_quick_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                   const struct gm_sum *sum);

/* The same for a product, a least or a greatest of the terms. */
const struct gm_expr *gm_quick_reduction(struct gm_ir *ir, const struct gm_loop_context *context,
                                         enum gm_op op, const struct gm_sum *terms);

/* The sum in terms of statistics of the data, or NULL if it has none that save work. */
const struct gm_expr *gm_sum_by_statistics(struct gm_ir *ir, const struct gm_loop_context *context,
                                           const struct gm_sum *sum);

/* The sum with its terms' checks for extreme parameters made once, or NULL if that saves no work.
 */
const struct gm_expr *gm_usual_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                   const struct gm_sum *sum);

/* The sum over a group's members, the terms that are not 0, or classes of equal terms; or NULL. */
const struct gm_expr *gm_sum_of_fewer_terms(struct gm_ir *ir, const struct gm_loop_context *context,
                                            const struct gm_sum *sum);

/* The sum over only those terms that data does not make 0, or NULL unless they are few. */
const struct gm_expr *gm_sparse_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                    const struct gm_sum *sum);

#endif
