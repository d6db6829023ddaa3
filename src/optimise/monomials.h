/* A sum's term as a sum of products, with each product's factors sorted by what they depend on. */
#ifndef GM_OPTIMISE_MONOMIALS_H
#define GM_OPTIMISE_MONOMIALS_H

#include "optimise/passes.h"

/* Over `inner`, where `mask` holds: steady * outer * moving. */
struct gm_monomial {
    struct gm_loop inner;
    const struct gm_expr *mask;   /* steady too */
    const struct gm_expr *steady; /* it changes less often than the sum is worked out */
    const struct gm_expr *outer;  /* it does not use the sum's loop */
    const struct gm_expr *moving; /* the rest */
};

struct gm_monomials GM_LIST(struct gm_monomial);

/* What is steady is data; or, if `is_in_slice`, all but the candidate. A product of two sums is
 * never multiplied out, since that is where digits are lost. */
struct gm_monomials gm_monomials_of(struct gm_ir *ir, const struct gm_expr *term,
                                    const struct gm_loop *loop, bool is_in_slice);

/* `steady`, or 0 outside the mask. */
const struct gm_expr *gm_monomial_weight(struct gm_ir *ir, const struct gm_monomial *monomial);

#endif
