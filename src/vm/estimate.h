/* Scalar arithmetic by libm, which keeps track of how far optimised code may differ from it. */
#ifndef GM_VM_ESTIMATE_H
#define GM_VM_ESTIMATE_H

#include "base/number.h"
#include "ir/ops.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

struct gm_estimate {
    double value;
    double error; /* how far off rounding may leave optimised code; inf if there is no telling */
    double rest;  /* what GM_IN_QUADS adds to `value` */
};

#define GM_UNKNOWN ((struct gm_estimate){NAN, INFINITY, 0})

static inline bool gm_is_unknown(struct gm_estimate x)
{
    return !(x.error < INFINITY);
}

enum gm_arithmetic {
    GM_ROUGHLY, /* optimised code may regroup the operation */
    GM_EXACTLY, /* it must round as written */
    GM_IN_QUADS /* + - * / and sqrt keep about 32 digits */
};

/* Any element-wise operation of one or two arguments. */
struct gm_estimate gm_estimate_op(enum gm_op op, enum gm_arithmetic arithmetic,
                                  struct gm_estimate a, struct gm_estimate b);

/* Whether rounding cannot explain `found`. */
bool gm_estimate_excludes(struct gm_estimate estimate, double found);

#endif
