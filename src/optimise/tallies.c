#include "optimise/tallies.h"

#include "ir/bounds.h"

bool gm_is_listed(const struct gm_arrays *arrays, const struct gm_array *array)
{
    for (size_t i = 0; i < arrays->count; i++)
        if (arrays->items[i] == array)
            return true;
    return false;
}

static void find_tallies(struct gm_ir *ir, const struct gm_expr *e, struct gm_map *seen,
                         struct gm_arrays *tallies)
{
    if (!e->has_let || !e->variables.count || !gm_map_visit(ir->arena, seen, e))
        return;
    for (int i = 0; i < e->arg_count; i++)
        find_tallies(ir, e->args[i], seen, tallies);
    if (e->op != GM_LOAD || !e->array->body)
        return;
    if (e->array->kind == GM_LET) {
        find_tallies(ir, e->array->body, seen, tallies);
        return;
    }
    if (!gm_is_listed(tallies, e->array))
        GM_PUSH(ir->arena, tallies, e->array);
}

void gm_find_tallies(struct gm_ir *ir, const struct gm_expr *e, struct gm_arrays *tallies)
{
    find_tallies(ir, e, &(struct gm_map){0}, tallies);
}

bool gm_reads_tally(struct gm_ir *ir, const struct gm_expr *e, const struct gm_array *tally)
{
    struct gm_arrays read = {0};
    gm_find_tallies(ir, e, &read);
    return gm_is_listed(&read, tally);
}

struct gm_sum gm_tally_sum(struct gm_ir *ir, const struct gm_array *tally)
{
    struct gm_sum sum = {.term = tally->body};
    const struct gm_expr *inside = gm_int(ir, 1);
    for (;;) {
        const struct gm_expr *e = sum.term->op == GM_WITHIN ? sum.term->args[0] : sum.term;
        if (e->op != GM_SUM || sum.loop.count == GM_MAX_RANK)
            break;
        const struct gm_expr *index = gm_index_value(ir, e->loop->index[0]);
        inside = gm_and(ir, inside, gm_binary(ir, GM_LE, e->args[1], index));
        inside = gm_and(ir, inside, gm_binary(ir, GM_LE, index, e->args[2]));
        sum.loop = gm_loop_join(&sum.loop, e->loop);
        sum.term = e->args[0];
    }
    sum.term = gm_select(ir, inside, sum.term, gm_int(ir, 0));
    return sum;
}

bool gm_terms_equal(const struct gm_terms *a, const struct gm_terms *b)
{
    for (int d = 0; d < a->indices.count && d < b->indices.count; d++)
        if (a->indices.index[d] != b->indices.index[d] || a->values[d] != b->values[d])
            return false;
    return a->indices.count == b->indices.count;
}

/* Adds the terms that name `place`. False unless they are the same as those found before. */
static bool add_terms(struct gm_ir *ir, const struct gm_sum *sum, const struct gm_place *place,
                      struct gm_terms *found)
{
    const struct gm_exprs loads =
        gm_loads_of(ir, sum->term, gm_set_of(ir->arena, place->array->id));
    for (size_t i = 0; i < loads.count; i++) {
        struct gm_terms terms = {0};
        for (int d = 0; d < place->array->rank; d++) {
            const struct gm_expr *index = loads.items[i]->args[d];
            if (index->op != GM_INDEX || !gm_loop_has(&sum->loop, index->index) ||
                gm_loop_has(&terms.indices, index->index))
                return false;
            const struct gm_expr *value = place->index[d];
            if (gm_uses_loop(value, &place->slice)) {
                if (value->op != GM_INDEX || value->lo > index->lo || value->hi < index->hi)
                    return false;
                continue;
            }
            terms.values[terms.indices.count] = value;
            terms.indices.index[terms.indices.count++] = index->index;
        }
        if (!terms.indices.count || (found->indices.count && !gm_terms_equal(found, &terms)))
            return false;
        *found = terms;
    }
    return true;
}

static bool find_terms(struct gm_ir *ir, const struct gm_array *tally,
                       const struct gm_update *update, struct gm_terms *terms)
{
    const struct gm_sum sum = gm_tally_sum(ir, tally);
    *terms = (struct gm_terms){0};
    if (gm_loop_size(&sum.loop) > GM_MAX_ELEMENTS)
        return false;
    for (size_t p = 0; p < update->left_out.count; p++)
        if (!add_terms(ir, &sum, &update->left_out.items[p], terms))
            return false;
    /* An update that changes terms which it does not leave out must not read the tally. */
    const struct gm_terms left_out = *terms;
    return add_terms(ir, &sum, &update->target, terms) &&
           (!gm_reads_tally(ir, update->value, tally) || gm_terms_equal(terms, &left_out));
}

bool gm_tally_can_follow(struct gm_ir *ir, const struct gm_array *tally, const struct gm_step *step)
{
    struct gm_terms terms;
    for (size_t u = 0; u < step->updates.count; u++)
        if (!find_terms(ir, tally, &step->updates.items[u], &terms))
            return false;
    return true;
}

struct gm_terms gm_tally_terms(struct gm_ir *ir, const struct gm_array *tally,
                               const struct gm_update *update)
{
    struct gm_terms terms;
    find_terms(ir, tally, update, &terms);
    return terms;
}

/* Whether every read of the tally in `e` is subtracted from the same element of one datum. */
static bool is_only_subtracted(struct gm_ir *ir, const struct gm_expr *e,
                               struct gm_running *running, struct gm_map *seen)
{
    if (!e->has_let || !gm_map_visit(ir->arena, seen, e))
        return true;
    if (e->op == GM_SUB && e->args[1]->op == GM_LOAD && e->args[1]->array == running->tally) {
        const struct gm_expr *datum = e->args[0], *read = e->args[1];
        bool is_same = datum->op == GM_LOAD && datum->array->kind == GM_DATA &&
                       !datum->array->has_nan && datum->arg_count == read->arg_count &&
                       (!running->minuend || running->minuend == datum->array);
        for (int d = 0; is_same && d < read->arg_count; d++)
            is_same = datum->args[d] == read->args[d] && !read->args[d]->has_let &&
                      datum->array->extent[d] == read->array->extent[d];
        running->minuend = is_same ? datum->array : NULL;
        return is_same;
    }
    if (e->op == GM_LOAD && e->array->body &&
        (e->array == running->tally || !is_only_subtracted(ir, e->array->body, running, seen)))
        return false;
    for (int i = 0; i < e->arg_count; i++)
        if (!is_only_subtracted(ir, e->args[i], running, seen))
            return false;
    return true;
}

/* Whether a condition of the term equates the index with something that is drawn. */
static bool is_label(struct gm_ir *ir, const struct gm_array *tally, const struct gm_index *index)
{
    const struct gm_exprs conditions =
        gm_guarded_of(ir, GM_SUM, gm_tally_sum(ir, tally).term).conditions;
    for (size_t i = 0; i < conditions.count; i++) {
        const struct gm_expr *condition = conditions.items[i];
        if (condition->op == GM_EQ && condition->variables.count && gm_uses_index(condition, index))
            return true;
    }
    return false;
}

struct gm_running gm_tally_running(struct gm_ir *ir, const struct gm_array *tally,
                                   const struct gm_steps *steps)
{
    /* A draw of a label reads the sums of all labels, so those lie side by side. */
    struct gm_running running = {.tally = tally};
    size_t extent[GM_MAX_RANK] = {0};
    for (int labels = 0, next = 0; labels < 2; labels++)
        for (int d = 0; d < tally->rank; d++)
            if (is_label(ir, tally, tally->loop.index[d]) == labels) {
                extent[next] = tally->extent[d];
                running.dimension[next++] = d;
            }
    struct gm_array *storage =
        gm_array_new(ir, GM_VARIABLE, tally->name, tally->is_int, tally->rank, extent);
    storage->has_nan = tally->body->may_fail || !tally->is_int;
    if (tally->is_int) {
        storage->lo = tally->body->lo;
        storage->hi = tally->body->hi;
    }
    running.storage = storage;
    struct gm_map seen = {0};
    bool is_residual = !tally->is_int;
    for (size_t s = 0; s < steps->count; s++)
        for (size_t u = 0; is_residual && u < steps->items[s].updates.count; u++)
            is_residual =
                is_only_subtracted(ir, steps->items[s].updates.items[u].value, &running, &seen);
    running.minuend = is_residual ? running.minuend : NULL;
    return running;
}

/* Its target is the tally itself, until in_storage(). */
static struct gm_action action_on(struct gm_ir *ir, const struct gm_running *running)
{
    struct gm_action action = {.target = {running->tally, .slice = running->tally->loop}};
    gm_loop_indices(ir, &action.target.slice, action.target.index);
    return action;
}

static struct gm_action in_storage(const struct gm_running *running, struct gm_action action)
{
    const struct gm_loop slice = action.target.slice;
    action.target = gm_running_place(running, action.target.index);
    action.target.slice = slice;
    return action;
}

struct gm_action gm_tally_refresh(struct gm_ir *ir, const struct gm_running *running,
                                  const struct gm_expr *is_out)
{
    struct gm_action action = action_on(ir, running);
    const struct gm_sum sum = gm_tally_sum(ir, running->tally);
    action.value = gm_equals(is_out, 0)
                       ? running->tally->body
                       : gm_reduce_over(ir, GM_SUM, &sum.loop,
                                        gm_select(ir, gm_not(ir, is_out), sum.term, gm_int(ir, 0)));
    if (running->minuend)
        action.value = gm_sub(ir, gm_load(ir, running->minuend, action.target.index), action.value);
    return in_storage(running, action);
}

/* Where a condition equates one of the tally's own indices with a key, only that element changes.
 */
static void solve_own_indices(struct gm_ir *ir, const struct gm_loop *summed,
                              struct gm_action *action)
{
    const struct gm_loop own = action->target.slice;
    action->target.slice.count = 0;
    for (int d = 0; d < own.count; d++) {
        struct gm_guarded guarded = gm_guarded_of(ir, GM_SUM, action->value);
        const struct gm_expr *index = action->target.index[d], *key = NULL;
        for (size_t i = 0; !key && i < guarded.conditions.count; i++) {
            const struct gm_expr *condition = guarded.conditions.items[i];
            if (condition->op != GM_EQ ||
                (condition->args[0] != index && condition->args[1] != index))
                continue;
            const struct gm_expr *other = condition->args[condition->args[0] == index];
            if (other->is_int && !other->may_fail && !other->has_let &&
                !gm_uses_loop(other, &own) && !gm_uses_loop(other, summed)) {
                key = other;
                guarded.conditions.items[i] = NULL;
            }
        }
        if (!key) {
            action->target.slice.index[action->target.slice.count++] = own.index[d];
            continue;
        }
        action->target.index[d] = key;
        action->value = gm_substitute_index(ir, gm_guarded_term(ir, &guarded), own.index[d], key);
    }
}

struct gm_action gm_tally_change(struct gm_ir *ir, const struct gm_running *running,
                                 const struct gm_terms *terms, int sign)
{
    const struct gm_sum sum = gm_tally_sum(ir, running->tally);
    struct gm_action action = action_on(ir, running);
    sign = running->minuend ? -sign : sign;
    action.adds = true;
    action.value = gm_substitute(ir, sum.term, &terms->indices, terms->values);
    for (int d = 0; d < terms->indices.count; d++)
        action.value = gm_select(ir, gm_lies_in(ir, terms->values[d], terms->indices.index[d]),
                                 action.value, gm_int(ir, 0));
    struct gm_loop summed = {0};
    for (int d = 0; d < sum.loop.count; d++)
        if (!gm_loop_has(&terms->indices, sum.loop.index[d]))
            summed.index[summed.count++] = sum.loop.index[d];
    solve_own_indices(ir, &summed, &action);
    action.value = gm_reduce_over(ir, GM_SUM, &summed, action.value);

    const struct gm_expr *value = action.value;
    for (int side = 0; value->op == GM_MUL && side < 2; side++) {
        const struct gm_expr *factor = value->args[side], *rest = value->args[!side];
        if (gm_uses_loop(rest, &action.target.slice) &&
            !gm_uses_loop(factor, &action.target.slice) && !rest->may_fail &&
            gm_has_finite_bounds(rest)) {
            action.only_if = factor;
            action.value = gm_mul(ir, rest, gm_mul(ir, factor, gm_int(ir, sign)));
            return in_storage(running, action);
        }
    }
    action.value = gm_mul(ir, value, gm_int(ir, sign));
    return in_storage(running, action);
}
