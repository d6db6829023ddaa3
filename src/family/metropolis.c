/* A Metropolis-Hastings step as an expression, with the Hastings ratio of its proposal. */
#include "family/law_parts.h"

#include <float.h>
#include <math.h>

struct assuming {
    struct gm_rewriter rewriter;
    const struct gm_place *target;
    const struct gm_expr *value;
};

static const struct gm_expr *assume(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct assuming *self = (const struct assuming *)rewriter;
    return gm_assume(rewriter->ir, e, self->target, self->value);
}

/* The log of the Hastings ratio. */
static const struct gm_expr *back_over_forth(struct gm_ir *ir, const struct gm_law *law,
                                             const struct gm_expr *current,
                                             const struct gm_expr *proposed)
{
    struct assuming assuming = {
        {.ir = ir, .rule = assume}, &law->target, gm_element_of(ir, law, proposed)};
    const struct gm_law *back = gm_law_rewrite(&assuming.rewriter, law->proposal);
    /* Rounding may put a draw just where its own density is 0. Such a move is not made. */
    const struct gm_expr *forth = gm_law_log_density(ir, law->proposal, proposed);
    return gm_only_if(ir, gm_is_between(ir, -DBL_MAX, forth, DBL_MAX),
                      gm_sub(ir, gm_law_log_density(ir, back, current), forth));
}

static const struct gm_expr *height_at(struct gm_ir *ir, const struct gm_law *law,
                                       const struct gm_expr *log_density, struct gm_ends ends,
                                       const struct gm_expr *x)
{
    const struct gm_expr *height = law->rank
                                       ? gm_substitute_row(ir, log_density, law->candidate, x)
                                       : gm_substitute_index(ir, log_density, law->candidate, x);
    const struct gm_expr *is_inside = gm_all_between(ir, law, ends, x);
    return gm_only_if(ir, is_inside,
                      gm_require(ir, gm_binary(ir, GM_LT, height, gm_real(ir, INFINITY)), height,
                                 "the log density is inf"));
}

const struct gm_expr *gm_metropolis_draw(const struct gm_use *use,
                                         const struct gm_expr *log_density,
                                         const struct gm_expr *current)
{
    struct gm_ir *ir = use->ir;
    const struct gm_law *law = use->law;
    const struct gm_array *array = law->target.array;
    const struct gm_ends ends =
        gm_ends_meet(ir, gm_ends_meet(ir, use->ends, (struct gm_ends){law->lo, law->hi}),
                     gm_ends_of(ir, gm_real(ir, array->lo), gm_real(ir, array->hi)));
    const struct gm_expr *proposed = gm_law_draw(ir, law->proposal, use->loop, NULL);
    const struct gm_expr *from = height_at(ir, law, log_density, ends, current),
                         *to = height_at(ir, law, log_density, ends, proposed);
    const struct gm_expr *none = gm_real(ir, -INFINITY);
    const struct gm_expr *log_ratio =
        gm_add(ir, gm_sub(ir, to, from), back_over_forth(ir, law, current, proposed));
    /* A start that has no density takes every proposal, until it is at a value that has. */
    const struct gm_expr *is_accepted = gm_select(
        ir, gm_binary(ir, GM_EQ, from, none),
        gm_or(ir, gm_binary(ir, GM_LT, none, to), gm_all_between(ir, law, ends, proposed)),
        gm_and(ir, gm_binary(ir, GM_LT, none, to),
               gm_binary(ir, GM_LT, gm_log_of(ir, gm_uniform_noise(use)), log_ratio)));
    if (use->fate) {
        const struct gm_expr *strays =
            gm_and(ir, gm_binary(ir, GM_EQ, from, none), gm_binary(ir, GM_EQ, to, none));
        const struct gm_expr *fate = gm_select(ir, strays, gm_int(ir, GM_STRAYED),
                                               gm_add(ir, is_accepted, gm_int(ir, GM_REJECTED)));
        *use->fate =
            gm_select(ir, use->taken, gm_else(ir, fate, gm_int(ir, GM_REJECTED)), *use->fate);
    }
    return gm_row_over(ir, &law->target.slice,
                       gm_select(ir, is_accepted, gm_element_of(ir, law, proposed),
                                 gm_element_of(ir, law, current)));
}
