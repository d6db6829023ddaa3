/* The inverse of a distribution function: the least x with P(X <= x) >= p. */
#ifndef GM_FAMILY_QUANTILE_H
#define GM_FAMILY_QUANTILE_H

#include "family/law.h"
#include "family/truncation.h"

/* Of a normalised scalar law. A `p` of 0 or 1 gives an end of the support. It is NaN for a `p`
 * outside them, and for an int beyond GM_MAX_INT. */
const struct gm_expr *gm_law_quantile(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_expr *p);

/* The scalar code, for a family with tails. Here an int may be shifted and scaled too, by ints. */
double gm_window_quantile(struct gm_spelling spelling, const double *params,
                          struct gm_window window, double p);

/* Whether `e` is a call of that. */
bool gm_is_quantile_call(const struct gm_expr *e);

#endif
