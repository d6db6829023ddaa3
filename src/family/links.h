/* Parameters with their logs, for forms. Where a model writes one through a link, such as exp(e) or
 * inv_logit(e), also inside a let, the log is worked out from `e`. That is quicker, and stays right
 * where the parameter itself would round to 0 or 1. */
#ifndef GM_FAMILY_LINKS_H
#define GM_FAMILY_LINKS_H

#include "family/form.h"

/* The log is NaN where the parameter is invalid. */
struct gm_positive {
    const struct gm_expr *value, *log;
    bool is_linked; /* the log costs less than the value */
    /* If set, 1 or 0: no factor could bring a link that has left the doubles back among them. */
    const struct gm_expr *has_tame_factors;
};

/* An ordinary number times one past the doubles is still huge, or still tiny. */
#define GM_ORDINARY 1e30

static inline bool gm_stays_ordinary(const struct gm_expr *x)
{
    return x->lo >= 1 / GM_ORDINARY && x->hi <= GM_ORDINARY;
}

/* Converted; of an array, the element at the table's loop. */
struct gm_positive gm_positive_param(const struct gm_use *use, int param);

/* A distribution function that is symmetric about 0. */
enum gm_link { GM_NO_LINK, GM_LOGIT_LINK, GM_PROBIT_LINK };

struct gm_chance {
    struct gm_positive success, failure;
    enum gm_link link;
    const struct gm_expr *score; /* at which the link is the chance of success */
};

/* Of a probability, or of log odds. */
struct gm_chance gm_chance_param(const struct gm_use *use, int param);

#endif
