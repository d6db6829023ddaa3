/* Sums that are wanted for many values of an outer index, in one pass for them all. */
#include "optimise/sums.h"

#include "ir/exactness.h"
#include "optimise/groups.h"
#include "optimise/repeats.h"

#include <math.h>

/* A sum whose index is equated with something, as in a product with a diagonal matrix. */
static const struct gm_expr *sum_of_one_term(struct gm_ir *ir, const struct gm_sum *sum)
{
    struct gm_guarded guarded = gm_guarded_of(ir, GM_SUM, sum->term);
    for (size_t i = 0; sum->loop.count == 1 && i < guarded.conditions.count; i++) {
        const struct gm_expr *key, *wanted;
        if (!gm_is_match(guarded.conditions.items[i], &sum->loop, &key, &wanted) ||
            key->op != GM_INDEX)
            continue;
        wanted = gm_wanted_early(ir, &guarded.conditions, i, &sum->loop, wanted);
        if (!wanted)
            continue;
        guarded.conditions.items[i] = NULL;
        return gm_select(ir, gm_lies_in(ir, wanted, key->index),
                         gm_substitute_index(ir, gm_guarded_term(ir, &guarded), key->index, wanted),
                         gm_int(ir, 0));
    }
    return NULL;
}

struct accumulation {
    struct gm_routine routine;
    bool is_backward;
};

/* The sums of the first 0, 1, 2, ... terms; or backward, of all but those. */
static const char *accumulate(const struct gm_routine *routine, const struct gm_call *call)
{
    const bool is_backward = ((const struct accumulation *)routine)->is_backward;
    const size_t count = routine->result_size - 1, lanes = call->lanes;
    for (size_t lane = 0; lane < lanes; lane++) {
        double total = call->result[(is_backward ? count : 0) * lanes + lane] = 0;
        for (size_t done = 0; done < count; done++) {
            const size_t i = is_backward ? count - 1 - done : done;
            total += call->args[0][i * lanes + lane];
            call->result[(i + !is_backward) * lanes + lane] = total;
        }
    }
    return NULL;
}

/* The sum of `term` over the first `taken` values of the loop, or over all the others. */
static const struct gm_expr *running_sum(struct gm_ir *ir, const struct gm_loop *loop,
                                         const struct gm_expr *term, const struct gm_expr *taken,
                                         bool is_backward)
{
    if (gm_equals(term, 0))
        return term;
    const size_t count = gm_loop_size(loop);
    struct accumulation *self = GM_NEW(ir->arena, struct accumulation, 1);
    *self = (struct accumulation){{.name = "running sum",
                                   .result_size = count + 1,
                                   .cost = 8 * (double)count,
                                   .is_int = term->is_int,
                                   .is_whole = term->is_whole,
                                   .takes_lanes = true,
                                   .run = accumulate},
                                  is_backward};
    const struct gm_expr *terms = gm_row(ir, loop, term);
    taken = gm_binary(ir, GM_MIN, gm_binary(ir, GM_MAX, taken, gm_int(ir, 0)),
                      gm_int(ir, (double)count));
    return gm_pick_simply(ir, gm_call(ir, &self->routine, 1, &terms),
                          gm_add(ir, taken, gm_int(ir, 1)));
}

/* `if i <= k then a else b`, summed over i for every k. */
static const struct gm_expr *sum_by_prefixes(struct gm_ir *ir, const struct gm_sum *sum)
{
    const struct gm_expr *term = sum->term;
    if (sum->loop.count != 1 || term->op != GM_SELECT)
        return NULL;
    const struct gm_index *index = sum->loop.index[0];
    const struct gm_expr *test = term->args[0], *value = gm_index_value(ir, index);
    if ((test->op != GM_LE && test->op != GM_LT) ||
        (test->args[0] != value && test->args[1] != value))
        return NULL;
    const int side = test->args[1] == value;
    const struct gm_expr *end = test->args[!side];
    /* Only sums from the first term on are added up in the order written. */
    if (sum->exactness && !gm_equals(term->args[2 - side], 0))
        return NULL;
    if (!end->is_int || gm_uses_index(end, index) ||
        !gm_varies_apart(end, gm_add(ir, term->args[1], term->args[2])))
        return NULL;
    const bool takes_end = (test->op == GM_LE) != side;
    const struct gm_expr *taken = gm_sub(ir, end, gm_int(ir, index->first - takes_end));
    return gm_add(ir, running_sum(ir, &sum->loop, term->args[1 + side], taken, false),
                  running_sum(ir, &sum->loop, term->args[2 - side], taken, true));
}

/* Whether its terms may be added up in any order, or multiplied out. Small whole numbers give the
 * same result either way. */
static bool may_regroup(const struct gm_sum *sum)
{
    const double reach = fmax(-sum->term->lo, sum->term->hi) * (double)gm_loop_size(&sum->loop);
    return !sum->exactness || (sum->term->is_whole && reach < GM_MAX_INT / 2);
}

/* Statistics under a condition that is the same for all the terms. */
static const struct gm_expr *guarded_statistics(struct gm_ir *ir,
                                                const struct gm_loop_context *context,
                                                const struct gm_sum *sum)
{
    if (!gm_is_guarded(sum->term) || gm_uses_loop(sum->term->args[0], &sum->loop))
        return NULL;
    struct gm_sum inner = *sum;
    inner.term = sum->term->args[1];
    const struct gm_expr *quick = gm_sum_by_statistics(ir, context, &inner);
    return quick ? gm_select(ir, sum->term->args[0], quick, sum->term->args[2]) : NULL;
}

const struct gm_expr *gm_sum_of_fewer_terms(struct gm_ir *ir, const struct gm_loop_context *context,
                                            const struct gm_sum *sum)
{
    const struct gm_expr *fewer = gm_reduce_members(ir, context, GM_SUM, sum);
    if (!fewer)
        fewer = gm_sparse_sum(ir, context, sum);
    if (!fewer && !sum->exactness && context->is_repeated)
        fewer = gm_sum_by_classes(ir, &sum->loop, sum->term);
    return fewer;
}

static const struct gm_expr *quick_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                       const struct gm_sum *sum)
{
    const size_t size = gm_loop_size(&sum->loop);
    const bool regroups = may_regroup(sum);
    if (sum->position)
        return regroups ? gm_sum_by_statistics(ir, context, sum) : NULL;
    if (regroups && !gm_uses_loop(sum->term, &sum->loop) && size)
        return gm_mul(ir, sum->term, gm_int(ir, (double)size));
    struct gm_sum halves[2];
    if (regroups && gm_split_alternatives(ir, GM_SUM, sum, halves))
        return gm_add(ir, gm_best_sum(ir, context, &halves[0]),
                      gm_best_sum(ir, context, &halves[1]));
    const struct gm_expr *quick = sum_of_one_term(ir, sum);
    if (!quick)
        quick = gm_sum_by_groups(ir, context, sum);
    if (!quick && regroups)
        quick = gm_sum_by_statistics(ir, context, sum);
    if (!quick && regroups)
        quick = guarded_statistics(ir, context, sum);
    if (!quick && regroups)
        quick = gm_usual_sum(ir, context, sum);
    if (!quick)
        quick = sum_by_prefixes(ir, sum);
    return quick ? quick : gm_sum_of_fewer_terms(ir, context, sum);
}

const struct gm_expr *gm_quick_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                   const struct gm_sum *sum)
{
    const struct gm_expr *quick =
        gm_loop_size(&sum->loop) > GM_MAX_ELEMENTS ? NULL : quick_sum(ir, context, sum);
    /* A sum around this one may round unless it sees that its terms are whole. */
    if (!quick || (sum->term->is_whole && !quick->is_whole))
        return NULL;
    /* Terms that were multiplied out may cancel to just below 0. */
    if (sum->term->lo >= 0 && quick->lo < 0 && quick->may_cancel && !sum->position)
        quick = gm_binary(ir, GM_MAX, quick, gm_real(ir, 0));
    return gm_exact(ir, quick, sum->exactness);
}

const struct gm_expr *gm_quick_reduction(struct gm_ir *ir, const struct gm_loop_context *context,
                                         enum gm_op op, const struct gm_sum *terms)
{
    struct gm_sum halves[2];
    if ((op == GM_PRODUCT && terms->exactness) || !gm_split_alternatives(ir, op, terms, halves))
        return gm_reduce_members(ir, context, op, terms);
    const struct gm_expr *first = gm_quick_reduction(ir, context, op, &halves[0]);
    const struct gm_expr *second = gm_quick_reduction(ir, context, op, &halves[1]);
    return first && second ? gm_binary(ir, gm_combining_op(op), first, second) : NULL;
}

const struct gm_expr *gm_best_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                  const struct gm_sum *sum)
{
    const struct gm_expr *e = sum->loop.count ? gm_quick_sum(ir, context, sum) : sum->term;
    if (sum->position && (!e || !sum->loop.count))
        e = gm_scatter(ir, &sum->loop, sum->size, sum->position, sum->term);
    else if (!e && sum->loop.count == 1)
        e = gm_reduce(ir, GM_SUM, sum->loop.index[0], sum->term);
    if (e)
        return gm_precompute(ir, gm_exact(ir, e, sum->exactness));
    struct gm_sum inner = *sum, outer = *sum;
    inner.loop = gm_loop_of(sum->loop.index[--outer.loop.count]);
    outer.term = gm_best_sum(ir, context, &inner);
    return gm_best_sum(ir, context, &outer);
}
