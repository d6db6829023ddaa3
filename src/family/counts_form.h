/* What the forms of counts share. Each takes the plain formula where bounds show its counts to be
 * modest, and else one that does not cancel at any size. */
#ifndef GM_FAMILY_COUNTS_FORM_H
#define GM_FAMILY_COUNTS_FORM_H

#include "family/links.h"

/* Whether its bounds show that gm_is_modest() holds, unless it is negative. */
static inline bool gm_stays_modest(const struct gm_expr *x)
{
    return x->hi <= GM_MODEST;
}

/* A count of GM_COUNT_UP, or where that gives none the scalar code's draw. With `trials`, the draw
 * is what the count leaves of them wherever `flips`. */
const struct gm_expr *gm_count_or_call(const struct gm_use *use, const struct gm_expr *slope,
                                       const struct gm_expr *fall, const struct gm_expr *trials,
                                       const struct gm_expr *flips);

/* 1 or 0: it is not negative. */
const struct gm_expr *gm_is_count(struct gm_ir *ir, const struct gm_expr *x);
/* count * log_value, but 0 for a count of 0, even where the log is infinite. */
const struct gm_expr *gm_times(struct gm_ir *ir, const struct gm_expr *count,
                               const struct gm_expr *log_value);
/* The log of the ways to choose x of a modest n. */
const struct gm_expr *gm_log_ways(struct gm_ir *ir, const struct gm_expr *n,
                                  const struct gm_expr *x);
/* log(Γ(x + shape) / x!), for a modest shape. */
const struct gm_expr *gm_log_rising(struct gm_ir *ir, const struct gm_expr *x,
                                    const struct gm_expr *shape);
/* log(Γ(x + size) / (x! Γ(size))), which holds unless both are large. */
struct gm_density gm_log_arrangements(struct gm_ir *ir, const struct gm_expr *x,
                                      const struct gm_expr *size);
/* The log probability of x under a Poisson; and under one whose mean is x itself, which need not
 * be whole. */
const struct gm_expr *gm_poisson_form(struct gm_ir *ir, const struct gm_expr *x,
                                      struct gm_positive mean);
const struct gm_expr *gm_poisson_peak(struct gm_ir *ir, const struct gm_expr *x);
struct gm_positive gm_scaled_mean(struct gm_ir *ir, const struct gm_expr *factor,
                                  struct gm_positive mean);

#endif
