/* Sums that are wanted for many values of an outer index, in one pass for them all. */
#include "optimise/sums.h"

enum { MOST_GROUPS = 1 << 26 };

static bool is_truth(const struct gm_expr *e)
{
    return (e->op >= GM_EQ && e->op <= GM_LE) || (gm_is_guarded(e) && is_truth(e->args[1]));
}

static void add_condition(struct gm_ir *ir, struct gm_exprs *conditions, struct gm_map *seen,
                          const struct gm_expr *e)
{
    if (!gm_map_visit(ir->arena, seen, e))
        return;
    if (gm_is_guarded(e) || (e->op == GM_MUL && is_truth(e->args[0]) && is_truth(e->args[1]))) {
        add_condition(ir, conditions, seen, e->args[0]);
        add_condition(ir, conditions, seen, e->args[1]);
    } else {
        GM_PUSH(ir->arena, conditions, e);
    }
}

struct gm_guarded gm_guarded_of(struct gm_ir *ir, const struct gm_expr *term)
{
    struct gm_guarded guarded = {.value = term};
    struct gm_map seen = {0};
    for (;;) {
        const struct gm_expr *e = guarded.value;
        const int side = e->op == GM_MUL && !is_truth(e->args[0]);
        const int guarded_side = e->op == GM_MUL && !gm_is_guarded(e->args[0]);
        if (gm_is_guarded(e)) {
            add_condition(ir, &guarded.conditions, &seen, e->args[0]);
            guarded.value = e->args[1];
        } else if (e->op == GM_MUL && is_truth(e->args[side]) && !e->args[!side]->may_fail) {
            add_condition(ir, &guarded.conditions, &seen, e->args[side]);
            guarded.value = e->args[!side];
        } else if (e->op == GM_MUL && gm_is_guarded(e->args[guarded_side]) &&
                   !e->args[!guarded_side]->may_fail) {
            add_condition(ir, &guarded.conditions, &seen, e->args[guarded_side]->args[0]);
            guarded.value = gm_mul(ir, e->args[guarded_side]->args[1], e->args[!guarded_side]);
        } else if (is_truth(e)) {
            add_condition(ir, &guarded.conditions, &seen, e);
            guarded.value = gm_int(ir, 1);
        } else {
            return guarded;
        }
    }
}

const struct gm_expr *gm_guarded_term(struct gm_ir *ir, const struct gm_guarded *guarded)
{
    const struct gm_expr *term = guarded->value;
    for (size_t i = guarded->conditions.count; i-- > 0;)
        if (guarded->conditions.items[i])
            term = gm_select(ir, guarded->conditions.items[i], term, gm_int(ir, 0));
    return term;
}

/* Whether `condition` equates an int that uses `loop` and cannot fail with one that does not use
 * it. */
static bool is_match(const struct gm_expr *condition, const struct gm_loop *loop,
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

/* Whether `wanted` has an index that `rest` lacks, so that one pass serves several values. */
static bool varies_apart(const struct gm_expr *wanted, const struct gm_expr *rest)
{
    for (uint32_t i = 0; i < wanted->indices.count; i++)
        if (!gm_set_has(rest->indices, wanted->indices.id[i]))
            return true;
    return false;
}

/* A sum whose index is equated with something, as in a product with a diagonal matrix. */
static const struct gm_expr *sum_of_one_term(struct gm_ir *ir, const struct gm_sum *sum)
{
    struct gm_guarded guarded = gm_guarded_of(ir, sum->term);
    for (size_t i = 0; sum->loop.count == 1 && i < guarded.conditions.count; i++) {
        const struct gm_expr *key, *wanted;
        if (!is_match(guarded.conditions.items[i], &sum->loop, &key, &wanted) ||
            key->op != GM_INDEX)
            continue;
        guarded.conditions.items[i] = NULL;
        return gm_select(ir, gm_lies_in(ir, wanted, key->index),
                         gm_substitute_index(ir, gm_guarded_term(ir, &guarded), key->index, wanted),
                         gm_int(ir, 0));
    }
    return NULL;
}

/* The sums of a row, at `position`, for each value of some keys. */
struct grouping {
    struct gm_sum sum;
    const struct gm_expr *position;
};

static void add_key(struct gm_ir *ir, struct grouping *grouping, const struct gm_expr *key,
                    const struct gm_expr *wanted)
{
    const struct gm_expr *count = gm_int(ir, wanted->hi - wanted->lo + 1);
    const struct gm_expr *before = gm_int(ir, wanted->lo - 1);
    struct gm_sum *sum = &grouping->sum;
    key = gm_sub(ir, gm_within(ir, key, wanted->lo, wanted->hi), before);
    wanted = gm_sub(ir, wanted, before);
    const struct gm_expr *one = gm_int(ir, 1);
    sum->position = gm_add(ir, gm_mul(ir, gm_sub(ir, sum->position, one), count), key);
    grouping->position = gm_add(ir, gm_mul(ir, gm_sub(ir, grouping->position, one), count), wanted);
    sum->size *= (size_t)count->value;
}

static const struct gm_expr *sum_by_groups(struct gm_ir *ir, const struct gm_setting *setting,
                                           const struct gm_sum *sum)
{
    struct gm_guarded guarded = gm_guarded_of(ir, sum->term);
    struct grouping grouping = {{sum->loop, NULL, gm_int(ir, 1), 1}, gm_int(ir, 1)};
    struct gm_loop solved = {0};
    const struct gm_expr *keys[GM_MAX_LOOP];
    for (size_t i = 0; i < guarded.conditions.count && solved.count < GM_MAX_LOOP; i++) {
        const struct gm_expr *key, *wanted;
        if (!is_match(guarded.conditions.items[i], &sum->loop, &key, &wanted) ||
            !varies_apart(wanted, key) ||
            (wanted->hi - wanted->lo + 1) * (double)grouping.sum.size > MOST_GROUPS)
            continue;
        guarded.conditions.items[i] = NULL;
        add_key(ir, &grouping, key, wanted);
        if (wanted->op == GM_INDEX && !gm_loop_has(&solved, wanted->index)) {
            keys[solved.count] = key;
            solved.index[solved.count++] = wanted->index;
        }
    }
    /* Where a term is kept, an index that a key is equated with is that key. */
    grouping.sum.term = gm_substitute(ir, gm_guarded_term(ir, &guarded), &solved, keys);
    if (!varies_apart(grouping.position, gm_add(ir, grouping.sum.term, grouping.sum.position)))
        return NULL;
    return gm_take(ir, gm_best_sum(ir, setting, &grouping.sum), grouping.position);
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
                                   .takes_lanes = true,
                                   .run = accumulate},
                                  is_backward};
    const struct gm_expr *terms = gm_table(ir, loop, term);
    taken = gm_binary(ir, GM_MIN, gm_binary(ir, GM_MAX, taken, gm_int(ir, 0)),
                      gm_int(ir, (double)count));
    return gm_take(ir, gm_call(ir, &self->routine, 1, &terms), gm_add(ir, taken, gm_int(ir, 1)));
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
    if (!end->is_int || gm_uses_index(end, index) ||
        !varies_apart(end, gm_add(ir, term->args[1], term->args[2])))
        return NULL;
    const bool takes_end = (test->op == GM_LE) != side;
    const struct gm_expr *taken = gm_sub(ir, end, gm_int(ir, index->first - takes_end));
    return gm_add(ir, running_sum(ir, &sum->loop, term->args[1 + side], taken, false),
                  running_sum(ir, &sum->loop, term->args[2 - side], taken, true));
}

const struct gm_expr *gm_quick_sum(struct gm_ir *ir, const struct gm_setting *setting,
                                   const struct gm_sum *sum)
{
    const size_t size = gm_loop_size(&sum->loop);
    if (size > GM_MAX_ELEMENTS)
        return NULL;
    if (sum->position)
        return gm_sum_by_statistics(ir, setting, sum);
    if (!gm_uses_loop(sum->term, &sum->loop) && size)
        return gm_mul(ir, sum->term, gm_int(ir, (double)size));
    const struct gm_expr *quick = sum_of_one_term(ir, sum);
    if (!quick)
        quick = sum_by_groups(ir, setting, sum);
    if (!quick)
        quick = gm_sum_by_statistics(ir, setting, sum);
    if (!quick)
        quick = sum_by_prefixes(ir, sum);
    return quick ? quick : gm_sparse_sum(ir, setting, sum);
}

const struct gm_expr *gm_best_sum(struct gm_ir *ir, const struct gm_setting *setting,
                                  const struct gm_sum *sum)
{
    const struct gm_expr *e = sum->loop.count ? gm_quick_sum(ir, setting, sum) : NULL;
    if (e)
        return gm_settle(ir, e);
    if (sum->position)
        return gm_settle(ir, gm_scatter(ir, &sum->loop, sum->size, sum->position, sum->term));
    if (sum->loop.count <= 1)
        return gm_settle(ir, sum->loop.count ? gm_reduce(ir, GM_SUM, sum->loop.index[0], sum->term)
                                             : sum->term);
    struct gm_sum inner = *sum, outer = *sum;
    inner.loop = gm_loop_of(sum->loop.index[--outer.loop.count]);
    outer.term = gm_best_sum(ir, setting, &inner);
    return gm_best_sum(ir, setting, &outer);
}
