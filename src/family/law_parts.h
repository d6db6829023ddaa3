/* What the law*.c files share. law.c walks a law down to its families; each of those becomes an
 * expression form if it has one that serves, and else a call of the C code in src/dist. */
#ifndef GM_FAMILY_LAW_PARTS_H
#define GM_FAMILY_LAW_PARTS_H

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
    struct gm_ends ends;         /* of the truncation of a draw, or of the range of a mass */
};

/* law_terms.c: small expressions */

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
/* The use, taken only where `condition` also holds. */
struct gm_use gm_use_if(const struct gm_use *use, const struct gm_expr *condition);

/* An affine law's scale, or NaN if it is 0. */
const struct gm_expr *gm_checked_scale(const struct gm_use *use);
/* A family's parameter, or NaN outside its domain; of an array, the element at the table's loop. */
const struct gm_expr *gm_checked_param(const struct gm_use *use, int param);
/* The whole parameter, checked and converted. */
const struct gm_expr *gm_converted_param(const struct gm_use *use, int param);

/* law_merge.c */

/* The same law with no NULL part, with each choice between like laws made one law of chosen
 * parameters, and with no point under a shift or a scale. */
const struct gm_law *gm_law_merged(struct gm_ir *ir, const struct gm_law *law);

/* law_window.c: a moved and truncated law of reals as one call */

/* With no argument a draw, with one the log density there, and with two the log probability
 * between them. */
struct gm_question {
    int count;
    const struct gm_expr *args[2];
};

bool gm_has_window(const struct gm_law *law);
/* Of the use's law, truncated to its ends and normalised. */
const struct gm_expr *gm_window_expr(const struct gm_use *use, struct gm_question question);

/* law_calls.c: the general route, for a family */

const struct gm_expr *gm_call_draw(const struct gm_use *use);
const struct gm_expr *gm_call_log_density(const struct gm_use *use, const struct gm_expr *value);
const struct gm_expr *gm_call_log_mass(const struct gm_use *use);
const struct gm_expr *gm_call_window(const struct gm_use *use, const struct gm_expr *shift,
                                     const struct gm_expr *scale, struct gm_question question);

/* law_draws.c and law_densities.c: the best route, for a family */

const struct gm_expr *gm_family_draw_expr(const struct gm_use *use);
const struct gm_expr *gm_family_log_density_expr(const struct gm_use *use,
                                                 const struct gm_expr *value);
const struct gm_expr *gm_family_log_mass_expr(const struct gm_use *use);

#endif
