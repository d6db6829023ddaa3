/* What the law*.c files share. law.c walks a law down to its families; each of those becomes its
 * vector form if it has one that serves, and else a call of its scalar code. */
#ifndef GM_FAMILY_LAW_PARTS_H
#define GM_FAMILY_LAW_PARTS_H

#include "family/form.h"

/* gm_build_at(), unless `span` is in no source. */
static inline struct gm_span gm_enter_span(struct gm_ir *ir, struct gm_span span)
{
    return gm_build_at(ir, span.source ? span : ir->here);
}

/* For a density: `x`, or if that is a row, its element at the target's slice. */
static inline const struct gm_expr *gm_element_of(struct gm_ir *ir, const struct gm_law *law,
                                                  const struct gm_expr *x)
{
    return law->rank ? gm_pick(ir, x, gm_loop_position(ir, &law->target.slice)) : x;
}

/* 1 or 0: every such element lies between the ends. */
static inline const struct gm_expr *gm_all_between(struct gm_ir *ir, const struct gm_law *law,
                                                   struct gm_ends ends, const struct gm_expr *x)
{
    return gm_reduce_over(ir, GM_LEAST, &law->target.slice,
                          gm_ends_have(ir, ends, gm_element_of(ir, law, x)));
}

/* The same law with no NULL part, with each choice between like laws made one law of chosen
 * parameters, and with no point under a shift or a scale. */
const struct gm_law *gm_law_merged(struct gm_ir *ir, const struct gm_law *law);

/* What is asked of a truncated law. With no argument a draw, with one the log density there, and
 * with two the log probability between them. */
struct gm_question {
    int count;
    const struct gm_expr *args[2];
};

/* metropolis.c: one step from `current`, under `log_density` of the candidate of the use's law. */
const struct gm_expr *gm_metropolis_draw(const struct gm_use *use,
                                         const struct gm_expr *log_density,
                                         const struct gm_expr *current);

/* Calls of the scalar code of the use's family. */
const struct gm_expr *gm_call_log_density(const struct gm_use *use, const struct gm_expr *value);
const struct gm_expr *gm_call_log_mass(const struct gm_use *use);
const struct gm_expr *gm_call_window(const struct gm_use *use, struct gm_affine_map move,
                                     struct gm_question question);
const struct gm_expr *gm_call_quantile(const struct gm_use *use, struct gm_affine_map move,
                                       const struct gm_expr *p);

/* slices.c: a slice step from `current`, for the use's law, which is a density */
const struct gm_expr *gm_slice_draw(const struct gm_use *use, const struct gm_expr *log_density,
                                    const struct gm_expr *current);

#endif
