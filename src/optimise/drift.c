#include "optimise/drift.h"

#include "optimise/evaluate.h"

#include <math.h>

/* The share of a term's size that taking it out costs the margin. It leaves a tally at least 30 of
 * its 52 bits. */
static const double toll = 0x1p-22;

/* A *fair part* of a term is at least this share of its largest. */
static const double fair_share = 0x1p-30;

struct gm_drift {
    /* There is a margin for each element; or one for all, if each term is a row of data times a
     * number, as in a regression, where the margins would cost more than the tally. */
    struct gm_running margin;
    double credit, base;     /* a margin is base + credit * the total size */
    double huge;             /* a term this large may have made the sum overflow */
    struct gm_running count; /* of the terms that are not 0, if there is a margin for each */
    const struct gm_array *is_stale;
};

static bool is_read_exactly(struct gm_ir *ir, const struct gm_expr *e, const struct gm_array *tally,
                            struct gm_map *seen)
{
    if (!e->has_let || !gm_map_visit(ir->arena, seen, e))
        return false;
    if (e->exactness)
        return gm_reads_tally(ir, e, tally);
    for (int i = 0; i < e->arg_count; i++)
        if (is_read_exactly(ir, e->args[i], tally, seen))
            return true;
    return e->op == GM_LOAD && e->array->body && is_read_exactly(ir, e->array->body, tally, seen);
}

/* A tally of other terms over the same generator, kept like `like`; or if `is_scalar`, as one. */
static struct gm_running running_beside(struct gm_ir *ir, const struct gm_running *like,
                                        const struct gm_expr *term, bool is_scalar)
{
    const struct gm_array *old = like->tally;
    const struct gm_sum sum = gm_tally_sum(ir, old);
    const int rank = is_scalar ? 0 : old->rank;
    struct gm_array *tally = gm_array_new(ir, GM_TALLY, old->name, false, rank, old->extent);
    tally->loop = is_scalar ? (struct gm_loop){0} : old->loop;
    tally->body = gm_reduce_over(ir, GM_SUM, &sum.loop, term);
    struct gm_array *storage =
        gm_array_new(ir, GM_VARIABLE, old->name, false, rank, like->storage->extent);
    storage->has_nan = true;
    struct gm_running running = *like;
    running.tally = tally;
    running.storage = storage;
    running.minuend = NULL;
    return running;
}

/* The geometric mean of the sizes that are not 0, or 0. */
static double typical_size(const struct gm_array *data)
{
    double total = 0, count = 0;
    for (size_t i = 0; i < data->size; i++) {
        total += data->values[i] != 0 ? log(fabs(data->values[i])) : 0;
        count += data->values[i] != 0;
    }
    return count ? exp(total / count) : 0;
}

/* One margin speaks for all elements only if none is far smaller than it says: either each holds a
 * fair part of every term, or each holds the datum that the tally is taken from. */
static bool share_margin(struct gm_ir *ir, const struct gm_running *running, struct gm_drift *drift)
{
    const struct gm_loop *own = &running->tally->loop;
    const struct gm_sum sum = gm_tally_sum(ir, running->tally);
    struct gm_guarded guarded = gm_guarded_of(ir, GM_SUM, sum.term);
    for (size_t i = 0; i < guarded.conditions.count; i++)
        if (gm_uses_loop(guarded.conditions.items[i], own))
            return false;
    const struct gm_expr *term = guarded.value;
    const int side = term->op == GM_MUL && gm_is_fixed(term->args[1]);
    if (term->op != GM_MUL || !gm_is_fixed(term->args[side]) || term->args[side]->may_fail ||
        !gm_uses_loop(term->args[side], own) || gm_uses_loop(term->args[!side], own))
        return false;
    const struct gm_expr *size = gm_unary(ir, GM_ABS, term->args[side]);
    const struct gm_expr *largest = gm_reduce_over(ir, GM_GREATEST, own, size);
    const struct gm_expr *position = gm_loop_position(ir, &sum.loop);
    largest = gm_load(ir,
                      gm_array_of_values(ir, gm_evaluate_over(ir, &sum.loop, largest),
                                         gm_loop_size(&sum.loop), false),
                      &position);
    drift->base = running->minuend ? typical_size(running->minuend) : 0;
    if (!(drift->base > 0)) {
        const struct gm_expr *is_fair =
            gm_binary(ir, GM_LE, gm_mul(ir, largest, gm_real(ir, fair_share)),
                      gm_reduce_over(ir, GM_LEAST, own, size));
        if (gm_evaluate(ir, gm_reduce_over(ir, GM_LEAST, &sum.loop, is_fair)) != 1)
            return false;
    }
    drift->credit = drift->base == 0;
    guarded.value = gm_mul(ir, largest, gm_unary(ir, GM_ABS, term->args[!side]));
    drift->margin = running_beside(ir, running, gm_guarded_term(ir, &guarded), true);
    return true;
}

void gm_watch_drift(struct gm_ir *ir, struct gm_running *running, const struct gm_steps *steps)
{
    const struct gm_expr *body = running->tally->body;
    if (body->is_whole && !body->may_fail && fmax(-body->lo, body->hi) <= GM_MAX_INT &&
        !running->minuend)
        return;
    struct gm_drift *drift = GM_NEW(ir->arena, struct gm_drift, 1);
    const struct gm_sum sum = gm_tally_sum(ir, running->tally);
    drift->huge = (body->is_int ? GM_MAX_INT : 1e300) / (double)gm_loop_size(&sum.loop);
    struct gm_array *is_stale = gm_array_new(ir, GM_VARIABLE, "stale", true, 0, NULL);
    is_stale->lo = 0;
    is_stale->hi = 1;
    drift->is_stale = is_stale;

    struct gm_map seen = {0};
    bool is_exact = body->is_int;
    for (size_t s = 0; s < steps->count; s++)
        for (size_t u = 0; u < steps->items[s].updates.count; u++)
            is_exact |=
                is_read_exactly(ir, steps->items[s].updates.items[u].value, running->tally, &seen);
    if (is_exact || !share_margin(ir, running, drift)) {
        struct gm_guarded term = gm_guarded_of(ir, GM_SUM, sum.term);
        const struct gm_expr *value = term.value;
        term.value = gm_unary(ir, GM_ABS, gm_mul(ir, value, gm_real(ir, 1)));
        drift->margin = running_beside(ir, running, gm_guarded_term(ir, &term), false);
        term.value = gm_mul(ir, gm_binary(ir, GM_NE, value, gm_int(ir, 0)), gm_real(ir, 1));
        term.value = gm_unary(ir, GM_ABS, term.value);
        drift->count = running_beside(ir, running, gm_guarded_term(ir, &term), false);
        drift->credit = 1;
        drift->base = 0;
        running->minuend = NULL;
    }
    running->drift = drift;
}

struct gm_set gm_running_variables(struct gm_ir *ir, const struct gm_running *running)
{
    const struct gm_drift *drift = running->drift;
    struct gm_set set = gm_set_of(ir->arena, running->storage->id);
    const struct gm_array *const more[] = {drift ? drift->margin.storage : NULL,
                                           drift ? drift->count.storage : NULL,
                                           drift ? drift->is_stale : NULL};
    for (size_t i = 0; i < GM_COUNT(more); i++)
        if (more[i])
            set = gm_set_with(ir->arena, set, more[i]->id);
    return set;
}

/* The sum, the margin and the count, as far as there are any, without the terms where `is_out`. */
static void sum_afresh(struct gm_ir *ir, const struct gm_running *running,
                       const struct gm_expr *is_out, struct gm_actions *actions)
{
    const struct gm_drift *drift = running->drift;
    GM_PUSH(ir->arena, actions, gm_tally_refresh(ir, running, is_out));
    if (!drift)
        return;
    struct gm_action margin = gm_tally_refresh(ir, &drift->margin, is_out);
    if (!drift->credit)
        margin.value = gm_real(ir, drift->base);
    GM_PUSH(ir->arena, actions, margin);
    if (drift->count.tally)
        GM_PUSH(ir->arena, actions, gm_tally_refresh(ir, &drift->count, is_out));
}

void gm_sum_afresh(struct gm_ir *ir, const struct gm_running *running, struct gm_actions *actions)
{
    sum_afresh(ir, running, gm_int(ir, 0), actions);
}

void gm_put_terms_back(struct gm_ir *ir, const struct gm_running *running,
                       const struct gm_terms *terms, struct gm_actions *actions)
{
    const struct gm_drift *drift = running->drift;
    const struct gm_action change = gm_tally_change(ir, running, terms, 1);
    GM_PUSH(ir->arena, actions, change);
    const struct gm_running *const beside[] = {drift && drift->credit ? &drift->margin : NULL,
                                               drift && drift->count.tally ? &drift->count : NULL};
    for (size_t i = 0; i < GM_COUNT(beside); i++) {
        if (!beside[i])
            continue;
        struct gm_action action = gm_tally_change(ir, beside[i], terms, 1);
        action.only_if = change.only_if;
        GM_PUSH(ir->arena, actions, action);
    }
}

/* 1 if the margin at `place` is below 0 or no number. A place outside the tally has none. */
static const struct gm_expr *is_spent(struct gm_ir *ir, const struct gm_place *place)
{
    const struct gm_expr *margin = gm_within(ir, gm_place_load(ir, place), 0, INFINITY);
    const struct gm_expr *result = gm_unary(ir, GM_FAILS, margin);
    for (int d = 0; d < place->array->rank; d++) {
        const struct gm_index extent = {.first = 1, .last = (double)place->array->extent[d]};
        result = gm_and(ir, gm_lies_in(ir, place->index[d], &extent), result);
    }
    return result;
}

static struct gm_action test_margin(struct gm_ir *ir, const struct gm_drift *drift,
                                    const struct gm_place *margin, const struct gm_expr *only_if)
{
    const struct gm_expr *any =
        gm_reduce_over(ir, GM_GREATEST, &margin->slice, is_spent(ir, margin));
    return (struct gm_action){
        {.array = drift->is_stale}, gm_binary(ir, GM_MAX, any, gm_int(ir, 0)), .only_if = only_if};
}

/* An element with no term left is 0, which spares summing the whole tally for it. */
static void clear_if_empty(struct gm_ir *ir, const struct gm_running *running,
                           const struct gm_place *margin, struct gm_actions *actions)
{
    const struct gm_drift *drift = running->drift;
    const struct gm_expr *is_stale = gm_load(ir, drift->is_stale, NULL);
    struct gm_place place = *margin;
    place.array = drift->count.storage;
    const struct gm_expr *is_empty =
        gm_and(ir, is_spent(ir, margin), gm_not(ir, gm_place_load(ir, &place)));
    const struct gm_array *const cleared[] = {running->storage, margin->array};
    for (size_t i = 0; i < GM_COUNT(cleared); i++) {
        place.array = cleared[i];
        const struct gm_expr *change =
            gm_select(ir, is_empty, gm_negate(ir, gm_place_load(ir, &place)), gm_int(ir, 0));
        GM_PUSH(
            ir->arena, actions,
            (struct gm_action){place, change, .adds = true, .only_if = is_stale, .is_rare = true});
    }
    struct gm_action again = test_margin(ir, drift, margin, is_stale);
    again.is_rare = true;
    GM_PUSH(ir->arena, actions, again);
}

/* Only the chains whose margin is spent take the fresh sums, so that none depends on the others. */
static void refresh_if_stale(struct gm_ir *ir, const struct gm_running *running,
                             const struct gm_terms *terms, struct gm_actions *actions)
{
    const struct gm_array *flag = running->drift->is_stale;
    const struct gm_expr *is_stale = gm_load(ir, flag, NULL), *is_out = gm_int(ir, 1);
    /* Since this reads a variable, no pass makes a table of it for every point of the step. */
    for (int d = 0; d < terms->indices.count; d++)
        is_out = gm_and(ir, is_out,
                        gm_binary(ir, GM_EQ, gm_index_value(ir, terms->indices.index[d]),
                                  gm_mul(ir, terms->values[d], is_stale)));
    const size_t first = actions->count;
    sum_afresh(ir, running, is_out, actions);
    for (struct gm_action *action = actions->items + first;
         action < actions->items + actions->count; action++) {
        action->value = gm_select(ir, is_stale, action->value, gm_place_load(ir, &action->target));
        action->only_if = is_stale;
        action->is_rare = true;
    }
    GM_PUSH(
        ir->arena, actions,
        (struct gm_action){{.array = flag}, gm_int(ir, 0), .only_if = is_stale, .is_rare = true});
}

void gm_take_terms_out(struct gm_ir *ir, const struct gm_running *running,
                       const struct gm_terms *terms, struct gm_actions *actions)
{
    const struct gm_drift *drift = running->drift;
    const struct gm_action change = gm_tally_change(ir, running, terms, -1);
    GM_PUSH(ir->arena, actions, change);
    if (!drift)
        return;
    if (drift->count.tally) {
        struct gm_action count = gm_tally_change(ir, &drift->count, terms, -1);
        count.only_if = change.only_if;
        GM_PUSH(ir->arena, actions, count);
    }
    struct gm_action margin = gm_tally_change(ir, &drift->margin, terms, 1);
    const struct gm_expr *size = margin.value;
    margin.value =
        gm_mul(ir, gm_within(ir, size, 0, drift->huge), gm_real(ir, -(drift->credit + toll)));
    margin.only_if = change.only_if;
    GM_PUSH(ir->arena, actions, margin);
    GM_PUSH(ir->arena, actions, test_margin(ir, drift, &margin.target, change.only_if));
    if (drift->count.tally)
        clear_if_empty(ir, running, &margin.target, actions);
    refresh_if_stale(ir, running, terms, actions);
}
