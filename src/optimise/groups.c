#include "optimise/groups.h"

#include "ir/exactness.h"
#include "vm/tables.h"

#include <math.h>

enum { MOST_GROUPS = 1 << 26 };

bool gm_is_match(const struct gm_expr *condition, const struct gm_loop *loop,
                 const struct gm_expr **key, const struct gm_expr **wanted)
{
    if (condition->op != GM_EQ)
        return false;
    const int side = gm_uses_loop(condition->args[1], loop);
    *key = condition->args[side];
    *wanted = condition->args[!side];
    return (*key)->is_int && (*wanted)->is_int && !(*key)->may_fail && gm_uses_loop(*key, loop) &&
           !gm_uses_loop(*wanted, loop);
}

const struct gm_expr *gm_wanted_early(struct gm_ir *ir, const struct gm_exprs *conditions,
                                      size_t number, const struct gm_loop *loop,
                                      const struct gm_expr *wanted)
{
    if (!wanted->may_fail || !number)
        return wanted;
    const struct gm_expr *any = gm_int(ir, fmin(fmax(wanted->lo, 0), wanted->hi));
    bool is_guarded_by_terms = false;
    for (size_t i = number; i-- > 0;) {
        const struct gm_expr *guard = conditions->items[i];
        if (!gm_uses_loop(guard, loop))
            wanted = gm_select(ir, guard, wanted, any);
        else
            is_guarded_by_terms |= gm_sets_meet(guard->indices, wanted->indices) ||
                                   gm_sets_meet(guard->variables, wanted->variables);
    }
    wanted = gm_as_table(ir, wanted);
    return wanted->may_fail && is_guarded_by_terms ? NULL : wanted;
}

bool gm_varies_apart(const struct gm_expr *wanted, const struct gm_expr *rest)
{
    for (uint32_t i = 0; i < wanted->indices.count; i++)
        if (!gm_set_has(rest->indices, wanted->indices.id[i]))
            return true;
    return false;
}

/* Groups are numbered from 1, by all their keys together. */
struct grouping {
    const struct gm_expr *of_term; /* NaN for a term that is in no group which could be wanted */
    const struct gm_expr *wanted;
    size_t count;
    struct gm_guarded rest; /* the term, without the conditions that have become keys */
    struct gm_loop solved;  /* the indices that are wanted bare, and their keys */
    const struct gm_expr *keys[GM_MAX_LOOP];
};

static bool add_key(struct gm_ir *ir, struct grouping *grouping, const struct gm_expr *key,
                    const struct gm_expr *wanted)
{
    const double values = wanted->hi - wanted->lo + 1;
    if (values * (double)grouping->count > MOST_GROUPS)
        return false;
    const struct gm_expr *count = gm_int(ir, values), *before = gm_int(ir, wanted->lo - 1);
    const struct gm_expr *one = gm_int(ir, 1);
    key = gm_sub(ir, gm_within(ir, key, wanted->lo, wanted->hi), before);
    wanted = gm_sub(ir, wanted, before);
    grouping->of_term = gm_add(ir, gm_mul(ir, gm_sub(ir, grouping->of_term, one), count), key);
    grouping->wanted = gm_add(ir, gm_mul(ir, gm_sub(ir, grouping->wanted, one), count), wanted);
    grouping->count *= (size_t)values;
    return true;
}

/* A label that may be missing cannot fail where earlier conditions on data guard it. */
static const struct gm_expr *guarded_match(struct gm_ir *ir, const struct gm_exprs *conditions,
                                           size_t number, const struct gm_loop *loop)
{
    const struct gm_expr *condition = conditions->items[number];
    if (condition->op != GM_EQ || !condition->may_fail)
        return condition;
    const int side = gm_uses_loop(condition->args[1], loop);
    const struct gm_expr *key = condition->args[side];
    if (!key->is_int || !key->may_fail || !gm_is_fixed(key) || !isfinite(key->lo))
        return condition;
    const struct gm_expr *none = gm_int(ir, fmin(key->lo, condition->args[!side]->lo) - 1);
    for (size_t i = number; i-- > 0;) {
        const struct gm_expr *guard = conditions->items[i];
        if (guard && gm_is_fixed(guard) && !gm_varies_apart(guard, key))
            key = gm_select(ir, guard, key, none);
    }
    return gm_binary(ir, GM_EQ, gm_as_table(ir, key), condition->args[!side]);
}

/* With `only_invariant`, a key that may change from point to point stays a condition. */
static struct grouping grouping_of(struct gm_ir *ir, const struct gm_loop_context *context,
                                   enum gm_op op, const struct gm_sum *terms, bool only_invariant)
{
    struct grouping grouping = {gm_int(ir, 1), gm_int(ir, 1), 1,
                                .rest = gm_guarded_of(ir, op, terms->term)};
    struct gm_exprs *conditions = &grouping.rest.conditions;
    const struct gm_exprs written = gm_guarded_of(ir, op, terms->term).conditions;
    for (size_t i = 0; i < conditions->count && grouping.solved.count < GM_MAX_LOOP; i++) {
        const struct gm_expr *key, *wanted;
        if (!gm_is_match(guarded_match(ir, conditions, i, &terms->loop), &terms->loop, &key,
                         &wanted) ||
            !gm_varies_apart(wanted, key) ||
            (only_invariant && !gm_is_fixed(key) && !gm_is_loop_invariant(context, key)))
            continue;
        wanted = gm_wanted_early(ir, &written, i, &terms->loop, wanted);
        if (!wanted || !add_key(ir, &grouping, key, wanted))
            continue;
        conditions->items[i] = NULL;
        if (wanted->op == GM_INDEX && !gm_loop_has(&grouping.solved, wanted->index)) {
            grouping.keys[grouping.solved.count] = key;
            grouping.solved.index[grouping.solved.count++] = wanted->index;
        }
    }
    return grouping;
}

size_t gm_count_groups(struct gm_ir *ir, const struct gm_loop_context *context,
                       const struct gm_sum *sum)
{
    return grouping_of(ir, context, GM_SUM, sum, true).count;
}

/* One pass for all groups */

/* Whether `e` would be worked out anew at each point of the step. */
static bool changes_in_step(const struct gm_loop_context *context, const struct gm_expr *e)
{
    return e->is_random || (context->is_pinned && !gm_is_fixed(e)) ||
           (context->is_serial && gm_sets_meet(e->variables, context->writes));
}

/* Sums that depend on further indices are made for all values of those, or else the pass would be
 * repeated wherever such a loop lies inside the one over groups. */
static const struct gm_expr *take_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                      const struct gm_expr *sums, const struct grouping *grouping)
{
    struct gm_loop others;
    if (!sums->indices.count || grouping->count < GM_FEW_GROUPS || changes_in_step(context, sums) ||
        !gm_free_loop(ir, sums, NULL, &others) || others.count > GM_MAX_RANK ||
        gm_loop_size(&others) > MOST_GROUPS / 4 / grouping->count)
        return gm_pick_simply(ir, sums, grouping->wanted);
    const struct gm_loop group = gm_loop_of(gm_index_new(ir, "group", 1, (double)grouping->count));
    const struct gm_loop all = gm_loop_join(&others, &group), fresh = gm_loop_copy(ir, &all);
    const struct gm_expr *table = gm_row(ir, &all, gm_pick(ir, sums, gm_loop_position(ir, &group)));
    return gm_pick_simply(ir, gm_rename_bound(ir, table, &fresh),
                          gm_substitute(ir, gm_loop_position(ir, &all), &group, &grouping->wanted));
}

const struct gm_expr *gm_sum_by_groups(struct gm_ir *ir, const struct gm_loop_context *context,
                                       const struct gm_sum *sum)
{
    const struct grouping grouping = grouping_of(ir, context, GM_SUM, sum, false);
    /* Where a term is kept, an index that a key is equated with is that key. */
    const struct gm_sum by_group = {
        sum->loop,
        gm_substitute(ir, gm_guarded_term(ir, &grouping.rest), &grouping.solved, grouping.keys),
        grouping.of_term, grouping.count, sum->exactness};
    const struct gm_expr *whole = gm_add(ir, by_group.term, by_group.position);
    if (!gm_varies_apart(grouping.wanted, whole) || whole->is_random)
        return NULL;
    /* A pass at each point pays only if that point wants many groups. */
    struct gm_loop wanted;
    if (changes_in_step(context, whole) &&
        gm_free_loop(ir, grouping.wanted, &context->loop, &wanted) && !wanted.count) {
        const struct gm_expr *members = gm_reduce_members(ir, context, GM_SUM, sum);
        if (members)
            return members;
    }
    return take_sum(ir, context, gm_best_sum(ir, context, &by_group), &grouping);
}

/* Lists of members */

/* A counting sort of the terms by their groups, which keeps their order in each. */
struct sort {
    struct gm_routine routine;
    size_t terms, groups;
    bool gives_members; /* their numbers, from 1; or else how many come before each group */
};

struct sort_workspace {
    struct gm_workspace workspace;
    uint32_t *before;
};

static struct gm_workspace *prepare_sort(const struct gm_routine *routine, struct gm_arena *arena,
                                         size_t lanes)
{
    (void)lanes;
    struct sort_workspace *room = GM_NEW(arena, struct sort_workspace, 1);
    room->before = GM_NEW(arena, uint32_t, ((const struct sort *)routine)->groups + 2);
    return &room->workspace;
}

/* From 0. The terms of no group come last. */
static size_t group_number(const struct sort *self, double group)
{
    return group >= 1 && group <= (double)self->groups ? (size_t)group - 1 : self->groups;
}

static const char *run_sort(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct sort *self = (const struct sort *)routine;
    uint32_t *before = ((struct sort_workspace *)call->workspace)->before;
    for (size_t g = 0; g < self->groups + 2; g++)
        before[g] = 0;
    for (size_t i = 0; i < self->terms; i++)
        before[group_number(self, call->args[0][i]) + 1]++;
    for (size_t g = 0; g <= self->groups; g++) {
        if (!self->gives_members)
            call->result[g] = before[g];
        before[g + 1] += before[g];
    }
    for (size_t i = 0; self->gives_members && i < self->terms; i++)
        call->result[before[group_number(self, call->args[0][i])]++] = (double)i + 1;
    return NULL;
}

static const struct gm_expr *sorted(struct gm_ir *ir, const struct gm_expr *groups, size_t count,
                                    bool gives_members)
{
    struct sort *self = GM_NEW(ir->arena, struct sort, 1);
    *self = (struct sort){{.name = "sort by group",
                           .result_size = gives_members ? groups->size : count + 1,
                           .cost = 16 * (double)(groups->size + count),
                           .is_int = true,
                           .prepare = prepare_sort,
                           .run = run_sort},
                          groups->size,
                          count,
                          gives_members};
    return gm_precompute(ir, gm_call(ir, &self->routine, 1, &groups));
}

static double largest_group(const struct gm_expr *before, size_t terms)
{
    const struct gm_array *known = gm_precomputed_data(before);
    double largest = known ? 0 : (double)terms;
    for (size_t g = 1; known && g < known->size; g++)
        largest = fmax(largest, known->values[g] - known->values[g - 1]);
    return largest;
}

/* The value of index `d` of `points` at the point whose number, from 1, is `member`. */
static const struct gm_expr *index_of_member(struct gm_ir *ir, const struct gm_loop *points, int d,
                                             const struct gm_expr *member)
{
    const struct gm_expr *index = gm_index_value(ir, points->index[d]);
    if (points->count == 1)
        return gm_add(ir, member, gm_int(ir, index->lo - 1));
    return gm_load(ir, gm_tabulate_over(ir, points, index), &member);
}

/* `e` with a factor such as (g[i] == j) made its outermost condition, or NULL if it has none. */
static const struct gm_expr *with_factor_as_condition(struct gm_ir *ir, const struct gm_expr *e,
                                                      const struct gm_loop *loop, int depth)
{
    const struct gm_expr *key, *wanted, *zero = gm_int(ir, 0);
    const struct gm_exprs parts = e->op == GM_EQ ? gm_conditions_of(ir, e) : (struct gm_exprs){0};
    if (parts.count && gm_is_match(parts.items[0], loop, &key, &wanted))
        return gm_select(ir, e, gm_int(ir, 1), zero);
    for (int i = 0; depth > 0 && i < e->arg_count; i++) {
        const bool is_factor =
            e->op == GM_MUL || (e->op == GM_DIV && i == 0) || (gm_is_guarded(e) && i == 1);
        const struct gm_expr *found =
            is_factor ? with_factor_as_condition(ir, e->args[i], loop, depth - 1) : NULL;
        if (!found || !gm_is_guarded(found))
            continue;
        const struct gm_expr *args[] = {e->args[0], e->args[1], zero};
        args[i] = found->args[1];
        return gm_select(ir, found->args[0], gm_remake(ir, e, args), zero);
    }
    return NULL;
}

const struct gm_expr *gm_reduce_members(struct gm_ir *ir, const struct gm_loop_context *context,
                                        enum gm_op op, const struct gm_sum *terms)
{
    enum { DEEPEST_FACTOR = 6 };
    struct grouping grouping = grouping_of(ir, context, op, terms, true);
    struct gm_sum guarded = *terms;
    /* The other groups' terms are 0 times something, and are skipped even if that would fail. */
    if (grouping.count == 1 && op == GM_SUM &&
        (guarded.term = with_factor_as_condition(ir, terms->term, &terms->loop, DEEPEST_FACTOR)))
        grouping = grouping_of(ir, context, op, &guarded, true);
    struct gm_loop points, listed = {0};
    if (grouping.count < GM_FEW_GROUPS || !gm_free_loop(ir, grouping.of_term, NULL, &points) ||
        gm_loop_size(&points) > GM_MAX_ELEMENTS)
        return NULL;
    /* An outer index that the keys use is one more key, so that one sort serves. */
    for (int d = 0; d < points.count; d++) {
        const struct gm_expr *index = gm_index_value(ir, points.index[d]);
        if (!gm_loop_has(&terms->loop, points.index[d]) && !add_key(ir, &grouping, index, index))
            return NULL;
    }
    const struct gm_loop fresh = gm_loop_copy(ir, &points);
    const struct gm_expr *groups =
        gm_rename_bound(ir, gm_row(ir, &points, grouping.of_term), &fresh);
    const struct gm_expr *before = sorted(ir, groups, grouping.count, false), *one = gm_int(ir, 1);
    const struct gm_expr *skipped = gm_pick_simply(ir, before, grouping.wanted);
    const struct gm_expr *count =
        gm_sub(ir, gm_pick_simply(ir, before, gm_add(ir, grouping.wanted, one)), skipped);

    const double size = (double)groups->size;
    const struct gm_index *place = gm_index_partly_run(
        ir, fmax(largest_group(before, groups->size), 1), size / (double)grouping.count);
    const struct gm_expr *at = gm_add(ir, skipped, gm_index_value(ir, place));
    const struct gm_expr *member = gm_pick_simply(ir, sorted(ir, groups, grouping.count, true),
                                                  gm_binary(ir, GM_MIN, at, gm_int(ir, size)));
    const struct gm_expr *term = gm_guarded_term(ir, &grouping.rest), *values[GM_MAX_LOOP];
    for (int d = terms->loop.count - 1; d >= 0; d--)
        if (!gm_loop_has(&points, terms->loop.index[d]))
            term = gm_reduce(ir, op, terms->loop.index[d], term);
    for (int d = 0; d < points.count; d++)
        if (gm_loop_has(&terms->loop, points.index[d])) {
            values[listed.count] = index_of_member(ir, &points, d, gm_within(ir, member, 1, size));
            listed.index[listed.count++] = points.index[d];
        }
    term = gm_select(ir, gm_binary(ir, GM_LE, gm_index_value(ir, place), count),
                     gm_substitute(ir, term, &listed, values), gm_reduction_identity(ir, op));
    const struct gm_expr *last = count->op == GM_CONSTANT ? gm_int(ir, place->last) : count;
    return gm_exact(ir, gm_reduce_between(ir, op, place, one, last, term), terms->exactness);
}

/* Alternatives */

/* An `or`, or an `if` between two conditions. */
static bool is_choice(const struct gm_expr *condition)
{
    return condition->op == GM_SELECT && !gm_is_guarded(condition);
}

static bool has_match(struct gm_ir *ir, const struct gm_expr *condition, const struct gm_loop *loop)
{
    if (is_choice(condition))
        return has_match(ir, condition->args[!gm_is_or(condition)], loop) &&
               has_match(ir, condition->args[2], loop);
    const struct gm_exprs parts = gm_conditions_of(ir, condition);
    for (size_t i = 0; i < parts.count; i++) {
        const struct gm_expr *key, *wanted;
        if (gm_is_match(parts.items[i], loop, &key, &wanted) && gm_varies_apart(wanted, key) &&
            wanted->hi - wanted->lo + 1 >= GM_FEW_GROUPS)
            return true;
    }
    return false;
}

bool gm_split_alternatives(struct gm_ir *ir, enum gm_op op, const struct gm_sum *terms,
                           struct gm_sum halves[2])
{
    struct gm_guarded guarded = gm_guarded_of(ir, op, terms->term);
    for (size_t i = 0; i < guarded.conditions.count; i++) {
        const struct gm_expr *either = guarded.conditions.items[i];
        if (!is_choice(either) || either->may_fail || !has_match(ir, either, &terms->loop))
            continue;
        const struct gm_expr *first = either->args[0];
        const struct gm_expr *const conditions[] = {
            gm_is_or(either) ? first : gm_and(ir, either->args[1], first),
            gm_and(ir, either->args[2], gm_not(ir, first))};
        for (size_t half = 0; half < GM_COUNT(conditions); half++) {
            guarded.conditions.items[i] = conditions[half];
            halves[half] = *terms;
            halves[half].term = gm_guarded_term(ir, &guarded);
        }
        return true;
    }
    return false;
}
