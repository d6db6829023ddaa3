/* Builds laws, and runs them on the evaluator. */
#ifndef GM_TESTS_FAMILY_RIG_H
#define GM_TESTS_FAMILY_RIG_H

#include "cases.h"
#include "family/law.h"

struct rig {
    struct gm_ir *ir;
    struct gm_steps starts; /* give the variables of hidden() their values */
};

struct rig rig_new(void);
void rig_free(struct rig *rig);

/* A variable that holds `value`, so that nothing can be proved about it or folded. */
const struct gm_expr *hidden(struct rig *rig, double value, bool is_int);
/* The parameter of `rank` with these values, each of whose extents is `n`. */
const struct gm_expr *table_of(struct rig *rig, int rank, size_t n, const double *values);

struct gm_law *family_law(struct rig *rig, const char *text, size_t dimension,
                          const struct gm_expr *first, const struct gm_expr *second);
/* With its truncation, and with constants or hidden() for its numbers. */
const struct gm_law *example_law(struct rig *rig, const struct example *example, bool is_hidden);
const struct gm_law *truncated_law(struct rig *rig, const struct gm_law *inner, double lo,
                                   double hi);
const struct gm_law *affine_law(struct rig *rig, const struct gm_expr *shift,
                                const struct gm_expr *scale, const struct gm_law *inner);
const struct gm_law *choice_law(struct rig *rig, const struct gm_expr *condition,
                                const struct gm_law *inner, const struct gm_law *other);

/* `count` draws, one after another, made `width` at a time in each lane. NULL after a fault. */
double *draw_on_machine(struct rig *rig, const struct gm_law *law, size_t count, size_t width);

/* A scalar or a row. */
const double *evaluate(struct rig *rig, const struct gm_expr *e);

#endif
