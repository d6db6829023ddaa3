#include "vm/cost.h"

#include "ir/stand_by.h"

#include <math.h>

enum {
    CANDIDATES_IN_A_SLICE_STEP = 8,
    GUESS_AT_AN_OPEN_RANGE = 1000,
    SHORTEST_STRIP = 3,
    FULL_STRIP = 32,
    MOST_CHOICES_IN_STRIPS = 16,
    MOST_SKEW_IN_STRIPS = 16
};

static double unit_cost(const struct gm_expr *e)
{
    switch (e->op) {
    case GM_CONSTANT:
    case GM_TICKET:
        return 0;
    case GM_APPLY:
        return gm_stands_by(e) ? 4 : 400;
    case GM_SLICE:
        return 400;
    case GM_CALL:
        return 100 + e->routine->cost;
    case GM_UNIFORM:
        return 4;
    case GM_NORMAL:
        return 16;
    case GM_GAMMA:
    case GM_NORMAL_WITHIN:
    case GM_COUNT_UP:
        return 40;
    case GM_CHOOSE_LOG:
        return 16;
    case GM_CHOOSE:
    case GM_SCATTER:
    case GM_ELEMENT:
    case GM_RECURRENCE:
        return 8;
    default:
        return gm_is_element_op(e->op) ? gm_element_ops[e->op].cost : 1;
    }
}

static double values_of(const struct gm_index *index)
{
    const size_t count = gm_index_count(index);
    if (index->is_real)
        return CANDIDATES_IN_A_SLICE_STEP;
    if (index->usual_count)
        return index->usual_count;
    return count > GM_MAX_ELEMENTS ? GUESS_AT_AN_OPEN_RANGE : (double)count;
}

static double own_cost(const struct gm_costing *costing, const struct gm_expr *e)
{
    double times = 1;
    for (uint32_t i = 0; i < e->indices.count; i++) {
        const struct gm_index *index = costing->ir->indices.items[e->indices.id[i]];
        times *= gm_loop_has(&costing->held, index) ? 1 : values_of(index);
    }
    for (int d = 0; d < costing->loop.count && gm_sets_meet(e->variables, costing->writes); d++)
        times *= gm_uses_index(e, costing->loop.index[d]) ? 1 : values_of(costing->loop.index[d]);
    for (int d = 0; e->loop && d < e->loop->count; d++)
        times *= values_of(e->loop->index[d]);
    return unit_cost(e) * fmax(times, e->op == GM_CALL ? 1 : GM_SHORTEST_COSTED_LOOP);
}

static double cost_where(struct gm_costing *costing, const struct gm_expr *e,
                         const struct gm_index *along)
{
    if (!gm_map_visit(costing->ir->arena, &costing->seen, e))
        return 0;
    if (e->op == GM_TICKET || (costing->skips_fixed && gm_is_fixed(e)))
        return 0;
    double cost = own_cost(costing, e);
    for (int i = 0; i < e->arg_count; i++)
        if (!along || gm_uses_index(e->args[i], along))
            cost += cost_where(costing, e->args[i], along);
    return cost;
}

double gm_cost(struct gm_costing *costing, const struct gm_expr *e)
{
    return cost_where(costing, e, NULL);
}

double gm_cost_alone(struct gm_costing costing, const struct gm_expr *e)
{
    const double cost = gm_cost(&costing, e);
    gm_map_clear(costing.ir->arena, &costing.seen);
    return cost;
}

double gm_cost_along(struct gm_ir *ir, const struct gm_expr *e, const struct gm_index *index,
                     bool skips_fixed)
{
    return cost_where(&(struct gm_costing){.ir = ir, .skips_fixed = skips_fixed}, e, index);
}

struct axis_search {
    struct gm_ir *ir;
    struct gm_map seen;
    bool skips_fixed, is_barred;
    size_t longest_inner;              /* of the loops that would be serial inside the strips */
    const struct gm_index *full_inner; /* the last of those that could fill strips of its own */
};

static void survey(struct axis_search *search, const struct gm_expr *e,
                   const struct gm_index *index, const struct gm_index *candidate)
{
    const bool is_strip = gm_uses_index(e, index) || (candidate && gm_uses_index(e, candidate));
    if (!is_strip || !gm_map_visit(search->ir->arena, &search->seen, e))
        return;
    search->is_barred |= gm_is_row(e);
    /* A variable is better read along its rows than gathered down its columns. */
    const struct gm_expr *last =
        e->op == GM_LOAD && e->arg_count > 1 && !gm_is_fixed(e) ? e->args[e->arg_count - 1] : NULL;
    search->is_barred |= last && last->op == GM_INDEX && last->index == search->full_inner;
    if (e->op == GM_SLICE) {
        candidate = e->loop->index[0];
    } else if (e->loop && e->loop->count && !(search->skips_fixed && gm_is_fixed(e))) {
        const struct gm_index *inner = e->loop->index[0];
        const bool is_listed_late =
            inner->usual_count && gm_is_reduction(e) && !gm_is_fixed(e->args[2]);
        const size_t count = is_listed_late ? (size_t)inner->usual_count : gm_index_count(inner);
        search->is_barred |= !gm_is_reduction(e) && count > MOST_CHOICES_IN_STRIPS;
        /* A strip goes on for as long as its longest row. */
        search->is_barred |= inner->usual_count && !gm_is_seldom_run(inner) &&
                             (double)count > MOST_SKEW_IN_STRIPS * inner->usual_count;
        search->longest_inner = count > search->longest_inner ? count : search->longest_inner;
        search->full_inner =
            gm_is_reduction(e) && !inner->usual_count && count >= 2 * (size_t)FULL_STRIP
                ? inner
                : search->full_inner;
    }
    for (int i = 0; i < e->arg_count; i++)
        survey(search, e->args[i], index, candidate);
}

/* How long its strips would be, or 0 if it is better left serial. */
static size_t merit(struct gm_ir *ir, const struct gm_index *index, const struct gm_exprs *exprs,
                    bool skips_fixed)
{
    struct axis_search search = {.ir = ir, .skips_fixed = skips_fixed};
    for (size_t i = 0; i < exprs->count; i++)
        survey(&search, exprs->items[i], index, NULL);
    const size_t count = gm_index_count(index);
    return search.is_barred || count < SHORTEST_STRIP || search.longest_inner > count ? 0 : count;
}

int gm_strip_axis(struct gm_ir *ir, const struct gm_loop *loop, const struct gm_exprs *exprs,
                  bool skips_fixed)
{
    /* Memory follows the last index, so that is best unless it is short and another far longer. */
    int axis = -1;
    size_t longest = 0;
    for (int d = loop->count - 1; d >= 0 && longest < FULL_STRIP; d--) {
        const size_t length = merit(ir, loop->index[d], exprs, skips_fixed);
        if (length > 2 * longest) {
            axis = d;
            longest = length;
        }
    }
    return axis;
}
