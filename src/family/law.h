/* A law is a distribution as a model writes it: families with their arguments, under shifts,
 * scales, truncations and choices. Here its draws and densities become expressions. */
#ifndef GM_FAMILY_LAW_H
#define GM_FAMILY_LAW_H

#include "family/family.h"
#include "ir/exactness.h"
#include "ir/rewrite.h"

enum gm_law_kind {
    GM_LAW_FAMILY,    /* `spelling` with `params` */
    GM_LAW_AFFINE,    /* shift + scale * inner */
    GM_LAW_TRUNCATED, /* inner within(lo, hi) */
    GM_LAW_CHOICE,    /* if condition then inner else other */
    GM_LAW_DENSITY,   /* exp(log_density) between lo and hi, up to a constant */
};

/* What a slice step on a vector or a matrix keeps. */
enum gm_slice_space { GM_NO_SPACE, GM_OVER_SIMPLEX, GM_OVER_COVARIANCE, GM_OVER_COUNTS };

struct gm_law {
    enum gm_law_kind kind;
    struct gm_span span;
    bool is_derived; /* it is a whole conditional, which gmrun has written */
    bool is_int;
    int rank;         /* of the value */
    size_t dimension; /* each extent of the value and of the array parameters */

    struct gm_spelling spelling;
    /* As written, before any conversion. An array is a GM_ROW, with an index from 1 for each of
     * its dimensions. */
    const struct gm_expr *params[GM_MAX_PARAMS];
    struct gm_span param_spans[GM_MAX_PARAMS];

    const struct gm_law *inner, *other;
    /* A NULL shift is 0, a NULL scale 1, and a NULL end infinite. */
    const struct gm_expr *shift, *scale, *lo, *hi, *condition;

    /* `log_density` is of `candidate`, which for an int runs over the bounds of the target. */
    const struct gm_index *candidate;
    const struct gm_expr *log_density;
    bool is_of_terms; /* of a joint, so that a candidate which makes it NaN has a density of 0 */
    enum gm_slice_space space;
    /* If set, a draw is a Metropolis-Hastings step. It reads the target's present value. For a
     * vector or a matrix, the candidate stands for a row. */
    const struct gm_law *proposal;
    struct gm_place target;
};

/* A parameter as a model writes it, marked as exact if it may lie on an edge of its range. */
const struct gm_expr *gm_written_param(struct gm_ir *ir, struct gm_spelling spelling, int param,
                                       const struct gm_expr *e);
/* The same for a value at which a density or a probability of `law` is wanted. */
const struct gm_expr *gm_written_value(struct gm_ir *ir, const struct gm_law *law,
                                       const struct gm_expr *e);

/* In what follows, a vector or a matrix is a row, and an invalid parameter gives NaN. */

/* A draw for each point of `loop`. A move starts from `current`, which may be NULL for a law
 * that has none. */
const struct gm_expr *gm_law_draw(struct gm_ir *ir, const struct gm_law *law,
                                  const struct gm_loop *loop, const struct gm_expr *current);

/* The update that draws `target`, at each point of `loop`. Its `left_out` is empty. */
struct gm_update gm_law_update(struct gm_ir *ir, const struct gm_law *law,
                               const struct gm_loop *loop, const struct gm_place *target);

/* What became of a Metropolis step. */
enum gm_proposal_fate {
    GM_NOT_PROPOSED,
    GM_STRAYED, /* neither the present value nor the proposed one has any density */
    GM_REJECTED,
    GM_ACCEPTED,
};
/* The same update, and in `*fate` that of its proposal. */
struct gm_update gm_law_update_with_fate(struct gm_ir *ir, const struct gm_law *law,
                                         const struct gm_loop *loop, const struct gm_place *target,
                                         const struct gm_expr **fate);
/* The log density at `value`, or -inf outside the support. It is normalised, truncation included,
 * unless gm_law_is_normalised() says otherwise. A point has 0 at its value, for a real within 1e-9
 * of its size. */
const struct gm_expr *gm_law_log_density(struct gm_ir *ir, const struct gm_law *law,
                                         const struct gm_expr *value);
/* The same, but not divided by the mass of a truncation. */
const struct gm_expr *gm_law_log_weight(struct gm_ir *ir, const struct gm_law *law,
                                        const struct gm_expr *value);
/* The first branch that is a density, or a family without tails; or NULL. */
const struct gm_law *gm_law_unnormalised(const struct gm_law *law);

static inline bool gm_law_is_normalised(const struct gm_law *law)
{
    return !gm_law_unnormalised(law);
}

/* log P(lo <= X <= hi), for a normalised scalar law. */
const struct gm_expr *gm_law_log_mass(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_expr *lo, const struct gm_expr *hi);

/* 1 where the branch taken is a point, else 0. */
const struct gm_expr *gm_law_is_point(struct gm_ir *ir, const struct gm_law *law);

/* Whether a draw, in any branch, depends on the target's old value. */
bool gm_law_is_move(const struct gm_law *law);
/* The most values that the density of an int is worked out at. With more it takes slice steps. */
#define GM_MOST_ENUMERATED 0x1p24

/* Whether some branch is a Metropolis step. */
bool gm_law_has_proposal(const struct gm_law *law);

/* Appends every expression in the law. A density's has its candidate free. */
void gm_law_exprs(struct gm_ir *ir, const struct gm_law *law, struct gm_exprs *exprs);

/* If `row` calls a family's scalar code for the log density of a vector or a matrix, that family,
 * and `*n` is the dimension; else NULL. Its arguments are the converted parameters, then the value.
 */
const struct gm_family *gm_family_called(const struct gm_expr *row, size_t *n);

/* The law with each of its expressions rewritten. */
const struct gm_law *gm_law_rewrite(struct gm_rewriter *rewriter, const struct gm_law *law);
/* The law with gm_leave_out() applied to each of its expressions. */
const struct gm_law *gm_law_leave_out(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_places *places);

/* A copy in the arena. */
const struct gm_law *gm_law_keep(struct gm_ir *ir, struct gm_law law);

#endif
