/* One call of a family, at a value. Private to this folder. */
#ifndef GM_BLANKET_FAMILY_CALLS_H
#define GM_BLANKET_FAMILY_CALLS_H

#include "blanket/parts.h"
#include "syntax/arguments.h"

struct gm_law_call {
    struct gm_spelling spelling;
    gm_term terms[1 + GM_MAX_PARAMS]; /* the value, and the parameters */
    size_t count;
    const char *last_param;
    const struct gm_family_formula *formula;
};

/* False if the law is no such call. */
bool gm_read_call(gm_term value, gm_term law, struct gm_law_call *call);
/* Gives a Weibull its rate in place of its scale, if that is written as a power of one. That
 * also keeps the digits where the shape is near 0. */
void gm_call_by_rate(struct gm_algebra *a, struct gm_law_call *call);
/* NULL if the family has no formula. */
gm_term gm_call_kernel(struct gm_algebra *a, struct gm_law_call *call);
/* What that leaves out, for a scalar or a vector. */
gm_term gm_call_constant(struct gm_algebra *a, const struct gm_law_call *call);
/* The ends of its values; either may be NULL. */
void gm_call_ends(struct gm_algebra *a, struct gm_law_call *call, gm_term ends[2]);

#endif
