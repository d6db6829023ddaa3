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

static inline bool gm_law_is_leaf(const struct gm_law *law)
{
    return law->kind == GM_LAW_FAMILY || law->kind == GM_LAW_DENSITY;
}

/* A use that is always taken, and has no ends. It has no law yet. */
struct gm_use gm_whole_use(struct gm_ir *ir, const struct gm_loop *loop);
/* The use's ends, narrowed by those of its truncated law after `move`. */
struct gm_ends gm_moved_ends(const struct gm_use *use, struct gm_affine_map move);

/* Messages that a draw and a quantile share. */
#define GM_SCALED_BY_ZERO "a distribution cannot be scaled by 0"
#define GM_POINT_OUTSIDE "the point lies outside the bounds of within"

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
