/* The slope of a Gaussian conditional's log density, as a sparse affine form in a block's elements.
 * Finding the form is also the proof that the block is Gaussian. */
#ifndef GM_DERIVE_SLOPE_H
#define GM_DERIVE_SLOPE_H

#include "model/model.h"

/* `scale * base`, where `scale` uses no index, so that it is worked out once for a whole array. */
struct gm_scaled {
    const struct gm_expr *scale, *base;
};

/* `coefficient * load`, summed over the points of `inner` that pass `guard`. The load's indices and
 * the guard depend on data and indices alone. */
struct gm_affine_term {
    struct gm_scaled coefficient;
    const struct gm_expr *load, *guard;
    struct gm_loop inner;
};

struct gm_affine_form {
    struct gm_scaled constant; /* zeroed if there is none */
    struct GM_LIST(struct gm_affine_term) terms;
};

/* Says which elements are the block's. It may be the first member of a larger struct. */
struct gm_involvement {
    struct gm_set variables;
    /* Whether `e`, which reads one of `variables`, reads none of the block's elements. */
    bool (*avoids_block)(struct gm_involvement *self, const struct gm_expr *e);
};

/* The slope in each target. With mean m and precision p it is p (m - x), so its
 * constant is h and its coefficients are -Q. NULL if there is no such form; `*why` then completes
 * "the conditional ...". */
const struct gm_affine_form *gm_slope_of(struct gm_ir *ir, const struct gm_conditional *conditional,
                                         struct gm_involvement *involvement, const char **why);

const struct gm_expr *gm_product_value(struct gm_ir *ir, struct gm_scaled product);

#endif
