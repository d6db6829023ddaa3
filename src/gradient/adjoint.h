/* Arithmetic on derivatives as they are passed down an expression. Private to this folder. */
#ifndef GM_GRADIENT_ADJOINT_H
#define GM_GRADIENT_ADJOINT_H

#include "ir/expr.h"

/* The derivative of the whole by one part, as a product. The factor that has no index is kept
 * apart, so that it is taken outside sums.
 *
 * Where a branch is not taken, or a pole meets a factor of 0, the product may be 0 * inf or
 * 0 * NaN. If the whole is finite there is no other way to NaN, so a product that may have gone
 * that way is put right before it is added to anything. */
struct gm_adjoint {
    const struct gm_expr *outer, *inner; /* NULL if it is 0 */
    bool is_wild;                        /* it has been through a branch or a pole */
    bool may_be_spoilt;                  /* and a factor too */
};

static inline struct gm_adjoint gm_adjoint_of(struct gm_ir *ir, const struct gm_expr *value)
{
    return (struct gm_adjoint){gm_real(ir, 1), .inner = value};
}

const struct gm_expr *gm_adjoint_value(struct gm_ir *ir, struct gm_adjoint a);

/* `e`, which is a factor of `a`, put right. */
const struct gm_expr *gm_unspoilt(struct gm_ir *ir, struct gm_adjoint a, const struct gm_expr *e);

struct gm_adjoint gm_adjoint_times(struct gm_ir *ir, struct gm_adjoint a,
                                   const struct gm_expr *factor);
struct gm_adjoint gm_adjoint_where(struct gm_ir *ir, struct gm_adjoint a,
                                   const struct gm_expr *condition);
struct gm_adjoint gm_adjoint_summed(struct gm_ir *ir, struct gm_adjoint a,
                                    const struct gm_loop *loop);
void gm_accumulate(struct gm_ir *ir, struct gm_adjoint *total, struct gm_adjoint a);

#endif
