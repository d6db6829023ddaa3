/* An expression multiplied out into a sum of products, with each product's factors sorted by their
 * roles. Sufficient statistics and Gaussian blocks both start from this. */
#ifndef GM_OPTIMISE_MONOMIALS_H
#define GM_OPTIMISE_MONOMIALS_H

#include "ir/rewrite.h"

/* Summed over `inner`, where `mask` holds: steady * outer * moving. */
struct gm_monomial {
    struct gm_loop inner;                    /* the outermost first */
    const struct gm_expr *sums[GM_MAX_LOOP]; /* that bind those, and so have their ends */
    const struct gm_expr *mask;              /* steady too */
    const struct gm_expr *steady, *outer, *moving;
};

struct gm_monomials GM_LIST(struct gm_monomial);

enum gm_factor_role {
    GM_STEADY, /* a coefficient, which may differ from term to term */
    GM_OUTER,  /* a factor that all the terms share */
    GM_MOVING, /* the rest, which alone is taken apart */
};

/* What to split by. It starts a larger struct. */
struct gm_splitter {
    struct gm_ir *ir;
    enum gm_factor_role (*role_of)(struct gm_splitter *self, const struct gm_expr *e);
    /* Whether a factor, a condition or an end may stand among the steady ones. It is asked only
     * where the answer matters, and so may look closer than `role_of`. */
    bool (*is_steady)(struct gm_splitter *self, const struct gm_expr *e);
    /* Another form of a moving part that is no sum, product or choice; or NULL. */
    const struct gm_expr *(*opened)(struct gm_splitter *self, const struct gm_expr *e);
    /* A part past one of these limits stays whole. `work_left` counts the monomials of all parts.
     */
    size_t most_monomials, work_left;
    int most_inner;
    bool takes_any_ends; /* if not, a sum whose last index varies stays whole */
    bool has_met_limit;
};

/* A product of two sums is never multiplied out, since that is where digits are lost. */
struct gm_monomials gm_monomials_of(struct gm_splitter *splitter, const struct gm_expr *e);

/* a * b, as reals, so that no int's range is tested. */
const struct gm_expr *gm_real_product(struct gm_ir *ir, const struct gm_expr *a,
                                      const struct gm_expr *b);

#endif
