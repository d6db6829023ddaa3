/* What a draw can spare itself by looking into a matrix parameter: an inverse, or a factorisation.
 */
#ifndef GM_FAMILY_MATRIX_PARAMS_H
#define GM_FAMILY_MATRIX_PARAMS_H

#include "family/form.h"

/* If the GM_ROW `matrix` is written as a multiple of an inverse, its own inverse; else NULL. */
const struct gm_expr *gm_written_inverse(struct gm_ir *ir, const struct gm_expr *matrix);

/* If the GM_ROW `vector` is written as the solution x of `matrix` x = b, that b; else NULL. */
const struct gm_expr *gm_written_right_side(struct gm_ir *ir, const struct gm_expr *matrix,
                                            const struct gm_expr *vector);

/* As gm_converted_param(). A multiple of a matrix that changes less often takes that one's factor.
 */
const struct gm_expr *gm_factor_param(const struct gm_use *use, int param);

#endif
