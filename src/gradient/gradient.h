/* Gradients as expressions, by reverse mode. An expression with free indices stands for an array,
 * and so does its adjoint, so nothing is unrolled. */
#ifndef GM_GRADIENT_GRADIENT_H
#define GM_GRADIENT_GRADIENT_H

#include "ir/expr.h"

/* The derivative by one array, at each point of `loop`, which has the array's shape. */
struct gm_derivative {
    const struct gm_array *by;
    struct gm_loop loop;
    const struct gm_expr *value;
};

/* Fills in the derivatives of `e`, a scalar with no free index. Each `by` is a variable, or a let
 * whose body is not looked into; nothing else in `e` may read the variables that such a let does.
 *
 * They hold where `e` is finite, and leave out its checks of that. A branch that is not taken, or a
 * factor of 0, gives 0 whatever the rest is. Gives NULL, or what has no derivative. */
const char *gm_gradient(struct gm_ir *ir, const struct gm_expr *e,
                        struct gm_derivative *derivatives, size_t count);

#endif
