/* The probability of a range as a form, from a family's tails. */
#ifndef GM_FAMILY_MASS_FORM_H
#define GM_FAMILY_MASS_FORM_H

#include "family/form.h"

/* log P(X > x) or log P(X <= x), at any x, infinite or not. It must keep its digits near 0 too. */
typedef struct gm_density gm_tail_form(const struct gm_use *use, const struct gm_expr *x,
                                       bool is_upper);

/* The log mass between the use's ends. The scalar code serves where two tails would cancel. */
const struct gm_expr *gm_mass_by_tails(const struct gm_use *use, gm_tail_form *tail);
/* The form where it holds, and elsewhere the scalar code. */
const struct gm_expr *gm_mass_or_call(const struct gm_use *use, struct gm_density form);

/* For counts from 0: the sum of the probabilities in a range of small ones, or else the scalar
 * code. */
const struct gm_expr *gm_mass_of_few_counts(const struct gm_use *use);
/* The same, and the mass above 0, for a family whose log probability of 0 keeps all its digits. */
const struct gm_expr *gm_mass_of_open_counts(const struct gm_use *use);

/* Below this, 1 - exp(-hazard) is the hazard itself to all digits. */
#define GM_TINY_HAZARD 1e-20
/* A tail, where the upper one is exp(-hazard). */
struct gm_density gm_tail_by_hazard(struct gm_ir *ir, const struct gm_expr *hazard,
                                    const struct gm_expr *log_hazard, bool is_upper);
/* x less the location, which is parameter 0; or for an upper tail the reverse. A symmetric family's
 * tail is then the lower one at this. */
const struct gm_expr *gm_signed_gap(const struct gm_use *use, const struct gm_expr *x,
                                    bool is_upper);
/* An int's ends as whole numbers, typed as reals so that they may be of any size. */
struct gm_ends gm_whole_ends(const struct gm_use *use);

#endif
