/* What a family's vector forms are written with. A vector form is a draw or a log density as an
 * expression, which the optimiser can hoist, fuse and run on many elements at once.
 *
 * Each operation costs time on a serial chain, so a form has as few as will do. A draw does not
 * check a location: one that is not finite makes a draw that is not, which no store takes. In a log
 * density, the terms without the value stand together, so that they are hoisted. */
#ifndef GM_FAMILY_FORM_H
#define GM_FAMILY_FORM_H

#include "family/law.h"

/* Both ends are included. Where there is none, it is an infinite constant. */
struct gm_ends {
    const struct gm_expr *lo, *hi;
};

/* A law, and how it is being used. */
struct gm_use {
    struct gm_ir *ir;
    const struct gm_law *law;
    const struct gm_loop *loop;  /* of a draw */
    const struct gm_expr *taken; /* 0 where the result is not used, so that calls can be skipped */
    bool is_needed;              /* a call is no mere stand-by, which a gradient could leave out */
    const struct gm_expr **fate; /* if set, a Metropolis step puts its own there */
    struct gm_ends ends;         /* of the truncation of a draw, or of the range of a mass */
};

/* A log density, and where it holds: everywhere, if that is NULL. Elsewhere the scalar code serves,
 * as on the edge of a support, or where a shape is so large that the terms would cancel. */
struct gm_density {
    const struct gm_expr *log_density, *holds;
};

/* For a series that is cut short. Where it does not hold it is wrong, and not just rough, so there
 * even a gradient takes the scalar code. */
struct gm_density gm_series_or_call(const struct gm_use *use, struct gm_density series,
                                    const struct gm_expr *x);

/* Where `form` does not hold `spare` serves, and where that fails, the scalar code. */
struct gm_density gm_form_or_spare(const struct gm_use *use, struct gm_density form,
                                   const struct gm_expr *spare, const struct gm_expr *x);

/* x becomes shift + scale * x. */
struct gm_affine_map {
    const struct gm_expr *shift, *scale;
};

/* Within these of 0 and of 1, the log of a draw is kept apart from it (see true_logs.h). */
#define GM_NEAR_ZERO 0x1p-900
#define GM_NEAR_ONE 0x1p-40

/* Parameters */

/* A family's parameter, or NaN outside its domain; of an array, the element at the table's loop. */
const struct gm_expr *gm_checked_param(const struct gm_use *use, int param);
/* The whole parameter, checked and converted. */
const struct gm_expr *gm_converted_param(const struct gm_use *use, int param);
/* GM_DIV if the parameter is written as a rate, and GM_MUL if as its reciprocal. */
enum gm_op gm_rate_op(const struct gm_use *use, int param);

/* Noise: each call makes new draws, one for each point of the use's loop */

const struct gm_expr *gm_uniform_noise(const struct gm_use *use);
const struct gm_expr *gm_normal_noise(const struct gm_use *use);
const struct gm_expr *gm_exponential_noise(const struct gm_use *use);
/* A gamma of rate 1; and its log, which does not underflow. */
const struct gm_expr *gm_gamma_noise(const struct gm_use *use, const struct gm_expr *shape);
const struct gm_expr *gm_log_gamma_noise(const struct gm_use *use, const struct gm_expr *shape);
/* From this shape up, a gamma is under 1e-300 with a probability of 1e-30. */
#define GM_SAFE_SHAPE 0.1
/* From 1 to `sides`. Up to GM_FEW_VALUES, each is equally likely to one part in a million. */
const struct gm_expr *gm_die_noise(const struct gm_use *use, const struct gm_expr *sides);
#define GM_FEW_VALUES 0x1p32
/* Of valid parameters. It is defined in its family's file. */
const struct gm_expr *gm_inv_gaussian_form(const struct gm_use *use, const struct gm_expr *mean,
                                           const struct gm_expr *shape);
/* A draw by the scalar code, made only where the use is taken. */
const struct gm_expr *gm_call_draw(const struct gm_use *use);

/* `usual` where `holds`, and elsewhere a draw by the scalar code. */
const struct gm_expr *gm_draw_or_call(const struct gm_use *use, const struct gm_expr *holds,
                                      const struct gm_expr *usual);
/* 1 or 0: a gamma of this shape, or an exponential to its reciprocal power, stays far inside the
 * doubles. */
const struct gm_expr *gm_is_safe_shape(struct gm_ir *ir, const struct gm_expr *shape);

/* Ranges and conditions. Each leaves out what its arguments' bounds show to do nothing. */

/* Either may be NULL. */
struct gm_ends gm_ends_of(struct gm_ir *ir, const struct gm_expr *lo, const struct gm_expr *hi);
bool gm_is_bounded(struct gm_ends ends);
struct gm_ends gm_ends_meet(struct gm_ir *ir, struct gm_ends a, struct gm_ends b);
/* The ends that a factor of `scale` has made `lo` and `hi`, in order. */
struct gm_ends gm_ends_scaled(struct gm_ir *ir, const struct gm_expr *lo, const struct gm_expr *hi,
                              const struct gm_expr *scale);
/* 1 or 0. */
const struct gm_expr *gm_ends_have(struct gm_ir *ir, struct gm_ends ends, const struct gm_expr *x);
const struct gm_expr *gm_ends_clamp(struct gm_ir *ir, struct gm_ends ends, const struct gm_expr *x);
const struct gm_expr *gm_clamp(struct gm_ir *ir, const struct gm_expr *x, double lo, double hi);
/* gm_and() of two values that are 1 or 0. */
const struct gm_expr *gm_both(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b);
/* `log_weight` where `condition` holds, else -inf. */
const struct gm_expr *gm_only_if(struct gm_ir *ir, const struct gm_expr *condition,
                                 const struct gm_expr *log_weight);
/* `e` where the use is taken, else NaN. */
const struct gm_expr *gm_if_taken(const struct gm_use *use, const struct gm_expr *e);
/* The use, taken only where `condition` also holds; and only where it does not. */
struct gm_use gm_use_if(const struct gm_use *use, const struct gm_expr *condition);
struct gm_use gm_use_unless(const struct gm_use *use, const struct gm_expr *condition);
/* 1 or 0: from `lo` to `hi`; above 0 and finite; strictly between 0 and 1. */
const struct gm_expr *gm_is_between(struct gm_ir *ir, double lo, const struct gm_expr *x,
                                    double hi);
const struct gm_expr *gm_is_positive(struct gm_ir *ir, const struct gm_expr *x);
const struct gm_expr *gm_is_fraction(struct gm_ir *ir, const struct gm_expr *x);
/* Whether a shape or a count is so small that lgamma terms cancel to an error of under 1e-10. */
const struct gm_expr *gm_is_modest(struct gm_ir *ir, const struct gm_expr *x);
#define GM_MODEST 1e4

/* Arithmetic */

const struct gm_expr *gm_plus(struct gm_ir *ir, const struct gm_expr *x, double constant);
const struct gm_expr *gm_log_of(struct gm_ir *ir, const struct gm_expr *x);
const struct gm_expr *gm_log1m_of(struct gm_ir *ir, const struct gm_expr *x);
const struct gm_expr *gm_lgamma_of(struct gm_ir *ir, const struct gm_expr *x);
const struct gm_expr *gm_log_factorial(struct gm_ir *ir, const struct gm_expr *x);
/* -log B(a, b), where their sum `total` is modest. */
const struct gm_expr *gm_beta_constant(struct gm_ir *ir, const struct gm_expr *a,
                                       const struct gm_expr *b, const struct gm_expr *total);
/* The x of -x, or NULL. */
const struct gm_expr *gm_unnegated(const struct gm_expr *e);
/* The log of the sum of exp(term), for `index` from `first` to `last`. */
const struct gm_expr *gm_log_sum_exp(struct gm_ir *ir, const struct gm_index *index,
                                     const struct gm_expr *first, const struct gm_expr *last,
                                     const struct gm_expr *term);
/* If `e` has that form, what it takes out of each term and puts back; else NULL. */
const struct gm_expr *gm_log_sum_shift(const struct gm_expr *e);
/* The first terms of 1F1(a; b; z), or of 0F1(; b; z) if `a` is NULL. */
const struct gm_expr *gm_hypergeometric_series(struct gm_ir *ir, const struct gm_expr *a,
                                               const struct gm_expr *b, const struct gm_expr *z,
                                               int terms);
const struct gm_expr *gm_moved(struct gm_ir *ir, struct gm_affine_map move,
                               const struct gm_expr *x);
/* location + noise * scale. */
const struct gm_expr *gm_located(struct gm_ir *ir, const struct gm_expr *location,
                                 const struct gm_expr *scale, const struct gm_expr *noise);
/* exp(), kept off 0 and infinity. */
const struct gm_expr *gm_positive_exp(struct gm_ir *ir, const struct gm_expr *log_value);
/* Keeps the quotient of a gamma off 0. From a shape of 1 up, no double can divide it down to 0. */
const struct gm_expr *gm_off_zero(struct gm_ir *ir, const struct gm_expr *shape,
                                  const struct gm_expr *quotient);

#endif
