#include "optimise/branches.h"

#include "ir/exactness.h"
#include "ir/mover.h"
#include "ir/rewrite.h"
#include "optimise/evaluate.h"
#include "optimise/repeats.h"

#include <math.h>

enum { FEWEST_POINTS = 8, DEEPEST_CHEAP = 4, MOST_UNROLLED = 6 };

/* A short inner sum of a let is written out, so that each term takes only its own piece, and
 * neighbours share what they both read. */
static const struct gm_expr *unroll(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_ir *ir = rewriter->ir;
    if (!e->has_let || gm_is_fixed(e) || gm_is_row(e))
        return e;
    const struct gm_expr *sum = e->op == GM_SUM && e->indices.count
                                    ? gm_sum_written_out(ir, e, e->args[0], MOST_UNROLLED)
                                    : NULL;
    return sum ? gm_exact(ir, sum, e->exactness) : gm_rewrite_args(rewriter, e);
}

static const struct gm_expr *plain_sum(struct gm_ir *ir, const struct gm_loop *loop,
                                       const struct gm_expr *term)
{
    const struct gm_expr *sum = gm_sum_by_classes(ir, loop, term);
    return gm_rewrite(&(struct gm_rewriter){.ir = ir, .rule = unroll},
                      sum ? sum : gm_reduce_over(ir, GM_SUM, loop, term));
}

const struct gm_expr *gm_sum_by_branches(struct gm_ir *ir, const struct gm_loop *loop,
                                         const struct gm_expr *term)
{
    const size_t size = gm_loop_size(loop);
    if (term->op != GM_SELECT || !gm_is_fixed(term->args[0]) || gm_is_fixed(term) ||
        size < FEWEST_POINTS || term->depth <= DEEPEST_CHEAP)
        return plain_sum(ir, loop, term);
    const double *truths = gm_evaluate_over(ir, loop, term->args[0]);
    uint32_t *points[2] = {GM_NEW(ir->arena, uint32_t, size), GM_NEW(ir->arena, uint32_t, size)};
    size_t counts[2] = {0};
    for (uint32_t p = 0; p < size; p++) {
        if (isnan(truths[p]))
            return plain_sum(ir, loop, term);
        const int branch = truths[p] == 0;
        points[branch][counts[branch]++] = p;
    }
    const struct gm_expr *sum = gm_real(ir, 0);
    for (int branch = 0; branch < 2; branch++) {
        const struct gm_expr *own = term->args[1 + branch];
        if (counts[branch] == size)
            return gm_sum_by_branches(ir, loop, own);
        if (!counts[branch] || gm_equals(own, 0))
            continue;
        const struct gm_loop each = gm_loop_of(gm_index_new(ir, "i", 1, (double)counts[branch]));
        struct gm_mover mover = gm_mover_of(ir, loop, &each, points[branch], 1);
        sum = gm_add(ir, sum, gm_sum_by_branches(ir, &each, gm_move_expr(&mover, own)));
    }
    return sum;
}
