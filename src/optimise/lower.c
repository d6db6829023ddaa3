/* To the form that the compiler takes: no lets, no requirements, and reductions that start at their
 * index's first value. */
#include "optimise/passes.h"
#include "vm/cost.h"
#include "vm/tables.h"

#include <math.h>

enum { LARGEST_ROW = 1 << 24, COSTLY_ELEMENT = 8, SHORTEST_SKEWED = 32, LEAST_SKEW = 4 };

/* How many elements of the let are asked for between two changes of what it reads. */
static double count_reads(const struct gm_pass *pass, const struct gm_expr *load,
                          bool *changes_in_step)
{
    const struct gm_loop_context *context = pass->context;
    const struct gm_expr *body = load->array->body;
    *changes_in_step = gm_sets_meet(body->variables, context->writes) ||
                       (context->is_pinned && !(gm_is_fixed(body) && context->is_repeated));
    struct gm_loop loop;
    if (!gm_free_loop(pass->rewriter.ir, load, *changes_in_step ? &context->loop : NULL, &loop))
        return 0;
    double reads = 1;
    for (int d = 0; d < loop.count; d++)
        reads *= loop.index[d]->is_real ? 1 : (double)gm_index_count(loop.index[d]);
    return reads;
}

static bool is_better_as_row(const struct gm_pass *pass, const struct gm_expr *load)
{
    const struct gm_array *let = load->array;
    if (!let->rank || let->size > LARGEST_ROW)
        return false;
    bool changes_in_step;
    const double reads = count_reads(pass, load, &changes_in_step), size = (double)let->size;
    if (reads > size || (gm_is_fixed(let->body) && pass->context->is_repeated))
        return true;
    /* Read once through, it is a row only if another step could share the work. */
    return reads == size && !changes_in_step &&
           gm_cost(&(struct gm_costing){.ir = pass->rewriter.ir, .skips_fixed = true}, let->body) >
               COSTLY_ELEMENT * size;
}

static const struct gm_expr *lower_let(struct gm_pass *pass, const struct gm_expr *load)
{
    struct gm_ir *ir = pass->rewriter.ir;
    return gm_rewrite(&pass->rewriter, is_better_as_row(pass, load)
                                           ? gm_pick_from_let(ir, load, load->array->body)
                                           : gm_expand(ir, load));
}

/* Where data gives a few rows far more terms than the rest, the index says how many are usual, so
 * that no row is taken to cost what the longest does. */
static const struct gm_index *with_usual_count(struct gm_ir *ir, const struct gm_index *index,
                                               const struct gm_expr *last)
{
    struct gm_loop rows;
    if (index->first != 1 || index->last < SHORTEST_SKEWED || !gm_is_fixed(last) ||
        !last->indices.count || !gm_free_loop(ir, last, NULL, &rows) ||
        gm_loop_size(&rows) > LARGEST_ROW)
        return index;
    const struct gm_array *ends = gm_tabulate_over(ir, &rows, last);
    double total = 0;
    for (size_t row = 0; row < ends->size; row++)
        total += fmax(ends->values[row], 1);
    const double usual = total / (double)ends->size;
    return LEAST_SKEW * usual < index->last ? gm_index_partly_run(ir, index->last, usual) : index;
}

static const struct gm_expr *lower_reduction(struct gm_rewriter *pass, const struct gm_expr *e)
{
    struct gm_ir *ir = pass->ir;
    const struct gm_index *old = e->loop->index[0];
    const struct gm_expr *first = gm_rewrite(pass, e->args[1]),
                         *last = gm_rewrite(pass, e->args[2]);
    if (gm_equals(first, old->first) && gm_equals(last, old->last))
        return gm_reduce(ir, e->op, old, gm_rewrite(pass, e->args[0]));

    /* With one constant end, the index keeps its values, and so its loads stay simple. */
    const bool is_anchored =
        first->lo == first->hi ||
        (last->lo == last->hi && last->hi - first->lo < (double)GM_MAX_ELEMENTS);
    const struct gm_expr *shift = is_anchored ? gm_int(ir, 0) : first;
    if (!is_anchored) {
        last = gm_as_table(ir, gm_sub(ir, last, first));
        first = gm_int(ir, 0);
    }
    const struct gm_index *index =
        is_anchored
            ? gm_index_new(ir, old->name, fmax(first->lo, old->first), fmin(last->hi, old->last))
            : gm_index_new(ir, old->name, 0, last->hi);
    index = with_usual_count(ir, index, last);
    const struct gm_expr *value = gm_index_value(ir, index);
    const struct gm_expr *term =
        gm_rewrite(pass, gm_substitute_index(ir, e->args[0], old, gm_add(ir, value, shift)));
    const struct gm_expr *identity = gm_reduction_identity(ir, e->op);
    term = gm_select(ir, gm_binary(ir, GM_LE, first, value), term, identity);
    term = gm_select(ir, gm_binary(ir, GM_LE, value, last), term, identity);
    if (last->lo == last->hi && !last->may_fail)
        return gm_reduce(ir, e->op, index, term);
    return gm_reduce_between(ir, e->op, index, gm_int(ir, index->first), last, term);
}

/* The load of a running tally's variable that `e` stands for, or NULL. */
static const struct gm_expr *running_value(const struct gm_pass *pass, const struct gm_expr *e)
{
    const struct gm_expr *load = e->op == GM_SUB ? e->args[1] : e;
    const struct gm_runnings *running = &pass->context->running;
    for (size_t i = 0; load->op == GM_LOAD && i < running->count; i++)
        if (running->items[i].tally == load->array &&
            (running->items[i].minuend != NULL) == (e != load)) {
            const struct gm_place place = gm_running_place(&running->items[i], load->args);
            const struct gm_expr *kept = gm_place_load(pass->rewriter.ir, &place);
            return kept->is_int ? gm_within(pass->rewriter.ir, kept, -GM_MAX_INT, GM_MAX_INT)
                                : kept;
        }
    return NULL;
}

const struct gm_expr *gm_lower_rule(struct gm_rewriter *pass, const struct gm_expr *e)
{
    struct gm_ir *ir = pass->ir;
    if (e->folded)
        return gm_real(ir, e->value);
    const struct gm_expr *kept = running_value((struct gm_pass *)pass, e);
    if (kept)
        return gm_rewrite(pass, kept);
    if (e->op == GM_LOAD && e->array->body)
        return lower_let((struct gm_pass *)pass, e);
    if (gm_is_reduction(e))
        return lower_reduction(pass, e);
    if (e->op != GM_REQUIRE)
        return gm_rewrite_args(pass, e);
    return gm_select(ir, gm_rewrite(pass, e->args[0]), gm_rewrite(pass, e->args[1]),
                     e->is_int ? gm_int(ir, NAN) : gm_real(ir, NAN));
}
