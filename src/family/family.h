/* What a family of distributions provides. Its functions see only valid parameters, converted as
 * the table says, and values in its support; dist.c and within.c do the rest for all families. */
#ifndef GM_FAMILY_FAMILY_H
#define GM_FAMILY_FAMILY_H

#include "family/dist.h"

/* log P(X <= x) and log P(X > x), each accurate also where it is far below the log of DBL_MIN. */
struct gm_tails {
    double lower, upper;
};

/* From one value to another. `by` is their difference, which it resolves where `to` cannot. These
 * are long doubles for their exponents: no product of a few doubles overflows in them. */
struct gm_leap {
    long double from, to, by;
};

/* A log density or tail of -1e15 has no digit after the point, but these parts of it keep all. */
struct gm_far {
    double log_ratio; /* of the density at the end of a leap to that at its start */
    double log_mills; /* of the tail beyond its end to the density there */
};

/* A tail whose log is below this is far. */
enum { GM_FAR_TAIL = -1000 };

/* The arguments of a family whose value is a vector or a matrix. */
struct gm_array_params {
    size_t n;                    /* every extent */
    const double *const *params; /* a scalar is an array of one; a matrix is its Cholesky factor */
    double *work;                /* room for two values */
};

/* point and categorical have no functions: they are only expressions, in ir/law_*.c. */
struct gm_family {
    /* Optional: NULL, or what is wrong with parameters that are each in their domain. */
    const char *(*check)(const double *params);
    struct gm_range (*support)(const double *params);
    bool is_open; /* whether draws are kept off the ends of the support */
    double (*draw)(struct gm_stream *stream, const double *params);
    double (*log_density)(const double *params, double x);
    /* `x` is below the top of the support, and for a real above its bottom. NULL if the log density
     * is known only up to a constant. */
    struct gm_tails (*tails)(const double *params, double x);
    /* For a leap outwards in a far tail, inside the support. A real family needs it if the log of
     * a tail can be far below GM_FAR_TAIL. */
    struct gm_far (*far)(const double *params, struct gm_leap leap);
    /* A family without tails has this to truncate it. `width` is that of `range` before its ends
     * were rounded. The draw is the end of the leap. */
    struct gm_leap (*draw_leap)(struct gm_stream *stream, const double *params,
                                struct gm_range range, double width);
    /* Optional, where there is a better way than inverting the tails. `range` is in the support,
     * and holds more than one value. NaN leaves the draw to the inversion. */
    double (*draw_within)(struct gm_stream *stream, const double *params, struct gm_range range);

    /* A family of vectors or matrices has these instead. The check is optional. */
    const char *(*check_array)(const struct gm_array_params *args);
    void (*draw_array)(struct gm_stream *stream, const struct gm_array_params *args, double *value);
    /* `value` is finite, but may be outside the support. */
    double (*log_density_array)(const struct gm_array_params *args, const double *value);
};

/* Supports that do not depend on the parameters. */
struct gm_range gm_whole_line(const double *params);
struct gm_range gm_half_line(const double *params);

/* A family with converted parameters, moved and then truncated. */
struct gm_truncation {
    const struct gm_dist *dist;
    const double *params;
    struct gm_window window;
    /* The window's range before the move, and in the support. That of a real may have rounded to
     * one value; that of an int holds more. */
    struct gm_range range;
};

/* The draw that stands for `x`, which may have rounded out of the support. */
double gm_family_settle(const struct gm_dist *dist, const double *params, double x);

double gm_truncation_log_mass(const struct gm_truncation *self);
/* It may have rounded out of the window. */
double gm_truncation_draw(const struct gm_truncation *self, struct gm_stream *stream);
/* These two are normalised. `x` and `part` lie in the window. */
double gm_truncation_log_density(const struct gm_truncation *self, double x);
double gm_truncation_log_share(const struct gm_truncation *self, const struct gm_truncation *part);

/* Samplers that several families build on. */
double gm_draw_unit_exponential(struct gm_stream *stream);
/* How far above `lo` a standard normal lies, given that it is at most `width` above. `lo` may be
 * below 0 only by less than `width`, and only if that is small. */
double gm_draw_normal_excess(struct gm_stream *stream, double lo, double width);
/* The log of a gamma draw of rate 1, which does not underflow. */
double gm_draw_log_gamma(struct gm_stream *stream, double shape);
/* `q` is 1 - p, given apart so that neither is rounded. */
double gm_draw_binomial(struct gm_stream *stream, double n, double p, double q);
/* By 1 / mean, which may be 0. */
double gm_draw_inv_gaussian(struct gm_stream *stream, double inverse_mean, double shape);
/* What a leap adds to the exponent of an inverse Gaussian's density. */
long double gm_leap_inv_gaussian(struct gm_leap leap, long double mean, long double shape);
/* The `draw_leap` of polya_gamma. */
struct gm_leap gm_draw_polya_gamma_leap(struct gm_stream *stream, const double *params,
                                        struct gm_range range, double width);

#endif
