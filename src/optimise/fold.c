/* Works out what depends on data alone, proves indices to be in range, and hands reductions to
 * sums.c. */
#include "ir/exactness.h"
#include "optimise/sums.h"
#include "vm/tables.h"

enum { MOST_PARTS_TO_SELECT_FROM = 9, LARGEST_FOR_BOUNDS = 1 << 22, SMALL_CONDITION = 1 << 12 };

const struct gm_array *gm_precomputed_data(const struct gm_expr *row)
{
    if (row->op != GM_ROW || row->loop->count != 1)
        return NULL;
    const struct gm_expr *load = row->args[0];
    const struct gm_index *index = row->loop->index[0];
    const bool is_whole = load->op == GM_LOAD && load->array->kind == GM_DATA &&
                          load->array->rank == 1 && load->array->size == row->size &&
                          load->args[0]->op == GM_INDEX && load->args[0]->index == index &&
                          index->first == 1;
    return is_whole ? load->array : NULL;
}

const struct gm_expr *gm_precompute(struct gm_ir *ir, const struct gm_expr *e)
{
    if (e->op == GM_CONSTANT || e->indices.count || !gm_is_fixed(e) || gm_precomputed_data(e))
        return e;
    const struct gm_array *data = gm_tabulate(ir, e);
    if (!gm_is_row(e))
        return e->is_int ? gm_int(ir, data->values[0]) : gm_real(ir, data->values[0]);
    const struct gm_index like = {.name = "i", .first = 1, .last = (double)data->size};
    const struct gm_loop loop = gm_loop_of(gm_index_shared(ir, 0, &like));
    return gm_row(ir, &loop, gm_load_at(ir, data, &loop));
}

const struct gm_expr *gm_as_table(struct gm_ir *ir, const struct gm_expr *e)
{
    struct gm_loop loop;
    if (e->op == GM_CONSTANT || e->op == GM_INDEX || !gm_is_fixed(e) ||
        !gm_free_loop(ir, e, NULL, &loop) || gm_loop_size(&loop) > LARGEST_FOR_BOUNDS)
        return e;
    const struct gm_expr *position = gm_loop_position(ir, &loop);
    return gm_load(ir, gm_tabulate_over(ir, &loop, e), &position);
}

static bool lies_inside(const struct gm_expr *index, size_t extent)
{
    return !index->may_fail && index->lo >= 1 && index->hi <= (double)extent;
}

/* The load without the checks of those indices that data shows to be inside wherever `guard` holds.
 */
static const struct gm_expr *proved(struct gm_ir *ir, const struct gm_expr *load,
                                    const struct gm_expr *guard)
{
    const struct gm_expr *index[GM_MAX_RANK];
    for (int d = 0; d < load->arg_count; d++) {
        index[d] = load->args[d];
        if (lies_inside(index[d], load->array->extent[d]) || !gm_is_fixed(index[d]))
            continue;
        const struct gm_expr *exact =
            gm_as_table(ir, gm_select(ir, guard, index[d], gm_int(ir, 1)));
        index[d] = lies_inside(exact, load->array->extent[d]) ? exact : index[d];
    }
    return gm_remake(ir, load, index);
}

struct proof {
    struct gm_rewriter rewriter;
    const struct gm_expr *guard;
};

static const struct gm_expr *prove_rule(struct gm_rewriter *pass, const struct gm_expr *e)
{
    if (!e->may_fail || !e->variables.count || e->is_random || gm_is_row(e) ||
        !gm_sets_meet(e->indices, ((struct proof *)pass)->guard->indices))
        return e;
    return e->op == GM_LOAD ? proved(pass->ir, e, ((struct proof *)pass)->guard)
                            : gm_rewrite_args(pass, e);
}

static const struct gm_expr *prove_branches(struct gm_ir *ir, const struct gm_expr *select)
{
    const struct gm_expr *args[] = {select->args[0], select->args[1], select->args[2]};
    for (int branch = 1; branch <= 2; branch++) {
        struct proof proof = {{.ir = ir, .rule = prove_rule, .drops_spans = true},
                              branch == 1 ? args[0] : gm_not(ir, args[0])};
        args[branch] = gm_rewrite(&proof.rewriter, args[branch]);
    }
    return gm_remake(ir, select, args);
}

/* A choice among a few scalars needs no row, and so can run in strips. */
static const struct gm_expr *select_part(struct gm_ir *ir, const struct gm_expr *join,
                                         const struct gm_expr *position)
{
    if (position->op == GM_CONSTANT && position->value >= 1 &&
        position->value <= (double)join->size)
        return join->args[(int)position->value - 1];
    if (join->size > MOST_PARTS_TO_SELECT_FROM || !join->indices.count)
        return NULL;
    position = gm_within(ir, position, 1, (double)join->size);
    const struct gm_expr *chosen = join->args[0];
    for (int i = 1; i < join->arg_count; i++)
        chosen =
            gm_select(ir, gm_binary(ir, GM_EQ, position, gm_int(ir, i + 1)), join->args[i], chosen);
    return join->size > 1 ? chosen : NULL;
}

const struct gm_expr *gm_pick_simply(struct gm_ir *ir, const struct gm_expr *row,
                                     const struct gm_expr *position)
{
    row = gm_precompute(ir, row);
    const struct gm_array *data = gm_precomputed_data(row);
    if (data)
        return gm_load(ir, data, &position);
    bool is_of_scalars = row->op == GM_JOIN && row->size;
    for (int i = 0; is_of_scalars && i < row->arg_count; i++)
        is_of_scalars = !gm_is_row(row->args[i]);
    const struct gm_expr *part = is_of_scalars ? select_part(ir, row, position) : NULL;
    return part ? part : gm_pick(ir, row, position);
}

/* A condition on outer indices alone is taken out, so that the reduction around sees its group. */
static const struct gm_expr *lift_guard(struct gm_rewriter *pass, const struct gm_expr *e)
{
    struct gm_ir *ir = pass->ir;
    struct gm_guarded guarded = gm_guarded_of(ir, e->op, gm_rewrite(pass, e->args[0]));
    for (size_t i = 0; i < guarded.conditions.count; i++) {
        const struct gm_expr *condition = guarded.conditions.items[i];
        if (condition->op != GM_EQ || condition->may_fail || e->args[2]->may_fail ||
            gm_uses_loop(condition, e->loop))
            continue;
        guarded.conditions.items[i] = NULL;
        const struct gm_expr *args[] = {gm_exact(ir, gm_guarded_term(ir, &guarded), e->exactness),
                                        e->args[1], e->args[2]};
        return gm_select(ir, condition, gm_rewrite(pass, gm_remake(ir, e, args)), guarded.identity);
    }
    return NULL;
}

/* Whether the reduction can be one with another around it, over the indices of both. */
static bool can_join(const struct gm_expr *e)
{
    return e->args[2]->op == GM_CONSTANT && !e->exactness;
}

static const struct gm_expr *fold_reduction(struct gm_pass *pass, const struct gm_expr *e)
{
    struct gm_ir *ir = pass->rewriter.ir;
    const struct gm_expr *quick = can_join(e) ? NULL : lift_guard(&pass->rewriter, e);
    if (quick)
        return quick;
    struct gm_sum sum = {.loop = *e->loop, .term = e->args[0], .exactness = e->exactness};
    while (can_join(e) && sum.term->op == e->op && can_join(sum.term) &&
           gm_uses_loop(sum.term, &sum.loop) && sum.loop.count < GM_MAX_RANK) {
        sum.loop = gm_loop_join(&sum.loop, sum.term->loop);
        sum.term = sum.term->args[0];
    }
    sum.term = gm_rewrite(&pass->rewriter, sum.term);
    if (e->op == GM_SUM && e->args[2]->op == GM_CONSTANT)
        return gm_best_sum(ir, pass->context, &sum);
    quick = e->op == GM_SUM ? gm_quick_sum(ir, pass->context, &sum)
                            : gm_quick_reduction(ir, pass->context, e->op, &sum);
    return quick ? quick : gm_rewrite_args(&pass->rewriter, e);
}

/* Later passes take a constant end to be the index's last value, so the index must shrink to it. */
static const struct gm_expr *up_to(struct gm_ir *ir, const struct gm_expr *reduction,
                                   const struct gm_expr *last)
{
    const struct gm_index *old = reduction->loop->index[0];
    const struct gm_index *index = gm_index_new(ir, old->name, old->first, last->value);
    const struct gm_expr *term =
        gm_substitute_index(ir, reduction->args[0], old, gm_index_value(ir, index));
    return gm_exact(ir, gm_reduce_between(ir, reduction->op, index, reduction->args[1], last, term),
                    reduction->exactness);
}

/* Bounds cannot show that x[i] <= n[i] at every i, but a table can, and then a branch goes. */
static const struct gm_expr *without_idle_branch(struct gm_ir *ir, const struct gm_expr *select)
{
    const struct gm_expr *call = select->args[2];
    call = call->op == GM_PICK ? call->args[0] : call;
    struct gm_loop loop;
    if (!gm_is_fixed(select->args[0]) || !gm_free_loop(ir, select->args[0], NULL, &loop) ||
        (call->op != GM_APPLY && call->op != GM_CALL && gm_loop_size(&loop) > SMALL_CONDITION))
        return select;
    const struct gm_expr *truth = gm_as_table(ir, select->args[0]);
    if (!gm_equals(truth, 1) && !gm_equals(truth, 0))
        return select;
    const struct gm_expr *args[] = {truth, select->args[1], select->args[2]};
    return gm_remake(ir, select, args);
}

const struct gm_expr *gm_fold_rule(struct gm_rewriter *pass, const struct gm_expr *e)
{
    struct gm_ir *ir = pass->ir;
    if (gm_is_reduction(e) && e->args[2]->op != GM_CONSTANT &&
        gm_rewrite(pass, e->args[2])->op == GM_CONSTANT)
        return gm_rewrite(pass, up_to(ir, e, gm_rewrite(pass, e->args[2])));
    if (gm_is_reduction(e))
        return gm_precompute(ir, fold_reduction((struct gm_pass *)pass, e));
    e = gm_rewrite_args(pass, e);
    const bool is_repeated = ((struct gm_pass *)pass)->context->is_repeated;
    if (is_repeated && e->op == GM_SELECT && !gm_is_fixed(e))
        e = without_idle_branch(ir, e);
    if (is_repeated && e->may_fail && e->variables.count) {
        if (e->op == GM_LOAD)
            e = proved(ir, e, gm_int(ir, 1));
        else if (e->op == GM_SELECT && gm_is_fixed(e->args[0]))
            e = prove_branches(ir, e);
    }
    return gm_precompute(ir, e->op == GM_PICK ? gm_pick_simply(ir, e->args[0], e->args[1]) : e);
}
