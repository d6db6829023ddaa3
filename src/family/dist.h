/* The table of distributions, and what each can do with parameters as a model writes them. */
#ifndef GM_FAMILY_DIST_H
#define GM_FAMILY_DIST_H

#include "base/arena.h"
#include "base/stream.h"
#include "family/spellings.h"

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

/* Both ends are included. */
struct gm_range {
    double lo, hi;
};

static inline bool gm_range_has(struct gm_range range, double x)
{
    return range.lo <= x && x <= range.hi;
}

/* The nearest value in the range. NaN stays NaN. */
static inline double gm_range_clamp(struct gm_range range, double x)
{
    if (x < range.lo)
        return range.lo;
    return x > range.hi ? range.hi : x;
}

/* Of the values of `shift + scale * D`, those in `range`. */
struct gm_window {
    double shift, scale;
    struct gm_range range;
};

struct gm_range gm_domain_range(enum gm_domain domain);
/* Completes "sd must be": "positive and finite". */
const char *gm_domain_text(enum gm_domain domain);

/* How a parameter, as a model writes it, becomes what the family's functions take. */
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

/* One spelling of one family: normal has three entries, and uniform and point one for each type.
 * The entries of one name stand together. */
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

/* To recognise a family: `dist->family == &gm_normal_family`. */
#define X(name, family, value, ...) extern const struct gm_family gm_##family##_family;
GM_DISTS(X)
#undef X

/* Whether its log density is normalised, so that pdf, cdf and logprob may take it. */
bool gm_dist_is_normalised(const struct gm_dist *dist);

/* NULL if `value` may be parameter number `param`, or an element of it. Else why not:
 * "var of normal must be positive and finite, but is -0.5". */
const char *gm_dist_explain_param(const struct gm_dist *dist, struct gm_arena *arena, int param,
                                  double value);

/* What follows serves the distributions whose parameters and value are scalars, but for point.
 * `params` are as written, and invalid ones give NaN. Ends may be infinite, and need not be whole.
 */

/* NULL if the parameters are valid, each and together. Else why not. */
const char *gm_dist_explain(const struct gm_dist *dist, struct gm_arena *arena,
                            const double *params);
/* An int beyond GM_MAX_INT is NaN. A real is finite, and inside an open support. */
double gm_dist_draw(const struct gm_dist *dist, struct gm_stream *stream, const double *params);
/* NaN also if the range has no mass. */
double gm_dist_draw_within(const struct gm_dist *dist, struct gm_stream *stream,
                           const double *params, struct gm_range range);
double gm_dist_log_density(const struct gm_dist *dist, const double *params, double value);
/* The distribution must be normalised. */
double gm_dist_log_mass(const struct gm_dist *dist, const double *params, struct gm_range range);

bool gm_window_has_mass(const struct gm_dist *dist, const double *params, struct gm_window window);
/* A real distribution seen through a window: a draw, the log density, and the log probability of
 * `part`. Each is NaN if the window has no mass. They keep the digits that are lost by moving the
 * ends or the draw, or by taking one huge log from another. */
double gm_window_draw(const struct gm_dist *dist, struct gm_stream *stream, const double *params,
                      struct gm_window window);
double gm_window_log_density(const struct gm_dist *dist, const double *params,
                             struct gm_window window, double value);
double gm_window_log_mass(const struct gm_dist *dist, const double *params, struct gm_window window,
                          struct gm_range part);

/* These two are what vector samplers fall back on. Each gives NaN, and draws nothing, if an
 * argument is invalid. */
double gm_draw_unit_gamma(struct gm_stream *stream, double shape);
double gm_draw_unit_normal_within(struct gm_stream *stream, double lo, double hi);

#endif
