/* An expression as it is differentiated. Private to this folder. */
#ifndef GM_GRADIENT_SMOOTH_H
#define GM_GRADIENT_SMOOTH_H

#include "ir/expr.h"

/* The same function of `moving` wherever `e` is finite, but without checks, spans or marks, so
 * that equal parts are one. A let stays only if it is among `leaves`, or would be worked out more
 * often as its body. */
const struct gm_expr *gm_smooth(struct gm_ir *ir, const struct gm_expr *e, struct gm_set moving,
                                struct gm_set leaves);

/* If `call` is a family's scalar code for the log density of a vector or a matrix, the same as a
 * formula; else NULL. */
const struct gm_expr *gm_density_formula(struct gm_ir *ir, const struct gm_expr *call);

#endif
