/* The table of distributions. Nothing outside this folder knows one by name. */
#ifndef GM_DIST_DIST_H
#define GM_DIST_DIST_H

#include "base/arena.h"
#include "dist/stream.h"

#include <stdbool.h>

enum { GM_MAX_PARAMS = 3 };

/* What each element of a parameter must be. None allows NaN. */
enum gm_domain {
    GM_FINITE,
    GM_POSITIVE,
    GM_NON_NEGATIVE,
    GM_PROBABILITY,
    GM_POSITIVE_PROBABILITY,
    GM_LOG_WEIGHT, /* below inf */
    GM_LOG_ODDS,   /* any number, or either infinity */
};

/* How a parameter, as a model writes it, becomes what the family's functions take. Conversions are
 * expressions in the model, so that they are hoisted like any other. */
enum gm_conversion {
    GM_AS_IS,
    GM_AS_SQRT,
    GM_AS_INVERSE_SQRT,
    GM_AS_RECIPROCAL,
    GM_AS_CHOLESKY,
};

struct gm_param {
    const char *name;
    enum gm_domain domain;
    enum gm_conversion conversion;
    int rank; /* every extent of every array parameter, and of the value, is the same number */
    bool is_int, must_be_named;
};

/* One spelling of one family: normal has three entries, and uniform and point one for each type. */
struct gm_dist {
    const char *name;
    int param_count;
    struct gm_param params[GM_MAX_PARAMS];
    int rank; /* of the value */
    bool is_int;
    const struct gm_family *family;
};

extern const struct gm_dist gm_dists[];
extern const size_t gm_dist_count;

/* These two are what vector samplers fall back on. Each gives NaN, and draws nothing, if an
 * argument is invalid. */
double gm_draw_unit_gamma(struct gm_stream *stream, double shape);
double gm_draw_unit_normal_within(struct gm_stream *stream, double lo, double hi);

#endif
