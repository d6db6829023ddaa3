/* What a family of distributions is: one descriptor, from which the rest of the program learns all
 * that it knows of that family. families.h lists them. */
#ifndef GM_FAMILY_FAMILY_H
#define GM_FAMILY_FAMILY_H

#include "base/arena.h"
#include "base/stream.h"
#include "family/families.h"

#include <stdbool.h>

/* The most parameters of a family, and the most spellings under one name. A real has at most 3,
 * since the calls in law_calls.c have room for no more. */
enum { GM_MAX_PARAMS = 4, GM_MAX_SPELLINGS = 4 };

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

extern const struct gm_domain_info {
    struct gm_range range;
    const char *text; /* completes "sd must be" */
} gm_domains[];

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
    bool is_edge; /* values may equal it at an end of the support, so it must not be rounded anew */
};

/* What to tell a user who calls one of `names`, each of which has a space on both sides. */
struct gm_hint {
    const char *names, *help;
};

/* log P(X <= x) and log P(X > x), each accurate also where it is far below the log of DBL_MIN. */
struct gm_tails {
    double lower, upper;
};

/* A move from one value to another. `by` is their difference, which it resolves where `to` cannot.
 * These are long doubles for their exponents: no product of a few doubles overflows in them. */
struct gm_leap {
    long double from, to, by;
};

/* Far in a tail, logs such as -1e15 have no digits after the point. These two ratios keep them. */
struct gm_far {
    double log_ratio; /* of the density at the end of a leap to that at its start */
    double log_mills; /* Mills's ratio: the mass beyond the leap's end over the density there */
};

/* A tail whose log is below this is far. */
enum { GM_FAR_TAIL = -1000 };

/* The arguments of a family whose value is a vector or a matrix. */
struct gm_array_params {
    size_t n;                    /* every extent */
    const double *const *params; /* a scalar is an array of one; a matrix is its Cholesky factor */
    double *work;                /* room for two values */
};

/* The ends of a support that a draw may come nearer to than a double can show (see true_logs.h). */
enum gm_end { GM_AT_ZERO, GM_AT_ONE, GM_AT_INFINITY, GM_END_COUNT };

/* Near that end the density is distance^(power - 1), where the distance from infinity is 1 / x. The
 * power is `factor` times parameter number `param`. That holds unless number `other` is extreme. */
struct gm_power {
    double factor; /* 0 if draws do not come that near */
    int param, other;
};

/* The vector forms use these, which form.h defines. */
struct gm_expr;
struct gm_density;
struct gm_ir;
struct gm_law;
struct gm_affine_map;
struct gm_use;

/* A family of scalars needs `name`, `spellings`, `draw`, `log_density` and `tails`, and `support`
 * or `is_positive` unless its support is the whole line. The other fields may be left out. */
struct gm_family {
    const char *name; /* in a model */
    bool is_int;
    int rank; /* of the value */
    /* The ways to write its parameters. The first converts no scalar, and all convert to it. */
    struct gm_param spellings[GM_MAX_SPELLINGS][GM_MAX_PARAMS];
    struct gm_hint hints[2]; /* for its names in BUGS, R and Stan */
    const char *as_function; /* help for one who calls it with one argument, meaning a function */

    /* Scalar code. It sees only finite values in the support, and valid parameters, converted and
     * in the order of the spelling. special.h and samplers.h have parts to build it from. */

    /* For a special case of another family, whose functions it borrows: rewrites its parameters as
     * those of the other. There are GM_MAX_PARAMS, and the spare ones are 0. */
    void (*expand)(double *params);
    /* NULL, or what is wrong with parameters that are each in their domain. */
    const char *(*check)(const double *params);
    struct gm_range (*support)(const double *params);
    /* The support starts at 0, and draws are kept off its ends. `support` may give it a top. */
    bool is_positive;
    double (*draw)(struct gm_stream *stream, const double *params);
    double (*log_density)(const double *params, double x);
    /* `x` is below the top of the support, and for a real above its bottom. Without this the log
     * density counts as known only up to a constant, and pdf and cdf refuse the family. */
    struct gm_tails (*tails)(const double *params, double x);
    /* For a real's leap outwards in a far tail, inside the support. Without it, a truncation to a
     * tail whose log is -10^k loses about k digits. */
    struct gm_far (*far)(const double *params, struct gm_leap leap);
    /* The value with probability `p` below it, or above it, where that has a closed form. */
    double (*quantile)(const double *params, double p, bool is_upper);
    /* A truncated draw, where there is a better way than inverting the tails. `range` is in the
     * support, and holds more than one value. NaN leaves the draw to the inversion. */
    double (*draw_within)(struct gm_stream *stream, const double *params, struct gm_range range);
    /* A truncated draw for a family without tails, after many plain draws have missed `range`.
     * `width` is that of `range` before its ends were rounded. The draw is the end of the leap. */
    struct gm_leap (*draw_leap)(struct gm_stream *stream, const double *params,
                                struct gm_range range, double width);

    /* A family of vectors or matrices has these instead. The check may be left out. */
    const char *(*check_array)(const struct gm_array_params *args);
    void (*draw_array)(struct gm_stream *stream, const struct gm_array_params *args, double *value);
    /* `value` is finite, but may be outside the support. */
    double (*log_density_array)(const struct gm_array_params *args, const double *value);

    /* Vector forms (see form.h): the same as expressions, which run much faster. The code above is
     * called wherever there is none, so a family may have either, or both. */

    /* NULL where it does not serve. It is asked for truncated draws only if the family has `moved`,
     * or has no `draw`. Other families' plain draws are tried once before the scalar code. */
    const struct gm_expr *(*draw_form)(const struct gm_use *use);
    struct gm_density (*density_form)(const struct gm_use *use, const struct gm_expr *x);
    const struct gm_expr *(*mass_form)(const struct gm_use *use); /* the log, between the ends */
    /* Sets the parameters of shift + scale * X in the first spelling. */
    void (*moved)(const struct gm_use *use, struct gm_affine_map move,
                  const struct gm_expr **params);

    /* The law of numerator / X, where X has `law`. Without it a model may not write that, and the
     * refusal in model/distribution.c names the families that have it. */
    struct gm_law (*reciprocal)(struct gm_ir *ir, struct gm_law law,
                                const struct gm_expr *numerator);
    /* A vector may have a power only at 0, and only if its elements sum to 1. */
    struct gm_power powers[GM_END_COUNT];
    bool is_point; /* the value is always the one parameter */
};

#define X(stem) extern const struct gm_family gm_##stem##_family;
GM_FAMILIES(X)
#undef X

extern const struct gm_family *const gm_families[];
extern const size_t gm_family_count;

/* Whether its log density is normalised, so that pdf, cdf and logprob may take it. */
bool gm_family_is_normalised(const struct gm_family *family);

/* A family, and one row of its `spellings`. */
struct gm_spelling {
    const struct gm_family *family;
    const struct gm_param *params;
};

struct gm_spellings {
    int count;
    struct gm_spelling items[GM_MAX_SPELLINGS];
};

/* Those of all the families of that name, in the order of the table. There may be none. */
struct gm_spellings gm_spellings_of(const char *name);

static inline struct gm_spelling gm_plain_spelling(const struct gm_family *family)
{
    return (struct gm_spelling){family, family->spellings[0]};
}

static inline int gm_param_count(struct gm_spelling spelling)
{
    int count = 1;
    while (count < GM_MAX_PARAMS && spelling.params[count].name)
        count++;
    return count;
}

/* NULL if `value` may be parameter number `param`, or an element of it. Else why not:
 * "var of normal must be positive and finite, but is -0.5". */
const char *gm_family_explain_param(struct gm_spelling spelling, struct gm_arena *arena, int param,
                                    double value);

/* The rest is for families of scalars. `params` are as written, and invalid ones give NaN. */

/* NULL if the parameters are valid, each and together. Else why not. */
const char *gm_family_explain(struct gm_spelling spelling, struct gm_arena *arena,
                              const double *params);
/* An int beyond GM_MAX_INT is NaN. A real is finite, and inside an open support. */
double gm_family_draw(struct gm_spelling spelling, struct gm_stream *stream, const double *params);
double gm_family_log_density(struct gm_spelling spelling, const double *params, double value);

/* Fills `converted`, of GM_MAX_PARAMS, with what the family's functions take. False if the
 * parameters are invalid. */
bool gm_family_convert(struct gm_spelling spelling, const double *params, double *converted);
struct gm_range gm_family_support(const struct gm_family *family, const double *converted);
/* The draw that stands for `x`, which may have rounded out of the support. */
double gm_family_settle(const struct gm_family *family, const double *converted, double x);

#endif
