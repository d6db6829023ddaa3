#include "model/lengths.h"

#include "base/stream.h"
#include "optimise/evaluate.h"

#include <math.h>
#include <string.h>

static uint64_t with_tree(uint64_t key, const struct gm_node *node)
{
    uint64_t bits;
    memcpy(&bits, &node->number, sizeof bits);
    key = gm_key(gm_key(key, node->kind), node->parts.count);
    key = gm_key(key, bits);
    for (const char *c = node->name; c && *c; c++)
        key = gm_key(key, (unsigned char)*c);
    for (size_t i = 0; i < node->parts.count; i++)
        key = with_tree(gm_key(key, node->parts.items[i]->joiner), node->parts.items[i]);
    return key;
}

struct gm_node gm_implied_range(struct gm_span span, const struct gm_node *owner, int dimension)
{
    const uint32_t mark = (uint32_t)with_tree((uint64_t)dimension, owner);
    return (struct gm_node){GM_NODE_RANGE, .span = span, .number = mark};
}

/* The place alone is not enough: the ranges of a derived or translated statement share spans. */
uint64_t gm_range_key(const struct gm_node *range)
{
    uint64_t key = with_tree(gm_key(range->span.begin, range->span.end), range);
    for (const struct gm_source *source = range->span.source; source && source->called_at;
         source = source->called_at->source)
        key = gm_key(key, source->called_at->begin);
    return key | 1;
}

void gm_hold(struct gm_lowering *l, const struct gm_expr *condition)
{
    l->context.holds = l->context.holds ? gm_and(l->ir, l->context.holds, condition) : condition;
}

/* An attempt can tell its lengths apart only by the indices that are bound around it, and not by
 * those of a generator that has ended. */
static bool has_bound_indices(const struct gm_lowering *l, const struct gm_expr *e)
{
    for (uint32_t k = 0; k < e->indices.count; k++) {
        bool is_bound = false;
        for (size_t i = 0; i < l->context.locals.count; i++) {
            const struct gm_expr *value = l->context.locals.items[i].value;
            is_bound |= value && gm_set_has(value->indices, e->indices.id[k]);
        }
        if (!is_bound)
            return false;
    }
    return true;
}

bool gm_has_assumed_gap(struct gm_lowering *l, const struct gm_node *range,
                        const struct gm_expr *const ends[2], double *gap)
{
    struct gm_ir *ir = l->ir;
    for (size_t i = 0; i < l->context.lengths.count; i++) {
        if (l->context.lengths.items[i].range != gm_range_key(range))
            continue;
        const struct gm_expr *true_gap =
            gm_binary(ir, GM_MAX, gm_sub(ir, ends[1], ends[0]), gm_int(ir, -1));
        /* An index that is not bound here would be left free in what holds. */
        if (!has_bound_indices(l, true_gap))
            return false;
        *gap = (double)l->context.lengths.items[i].assumed - 1;
        gm_hold(l, gm_binary(ir, GM_EQ, true_gap, gm_int(ir, *gap)));
        return true;
    }
    return false;
}

bool gm_wants_length(struct gm_lowering *l, const struct gm_axis *axis)
{
    const struct gm_expr *length = gm_axis_length(l, axis);
    if (l->context.holds)
        length = gm_select(l->ir, l->context.holds, length, gm_int(l->ir, NAN));
    struct gm_loop loop;
    if (!l->context.may_split || !axis->range || !gm_is_fixed(length) ||
        !has_bound_indices(l, length) || !gm_free_loop(l->ir, length, NULL, &loop) ||
        gm_loop_size(&loop) > GM_MAX_ELEMENTS)
        return false;
    l->context.unknown_length =
        (struct gm_length){axis->range, length, gm_index_count(axis->index)};
    return true;
}

static bool run_for_lengths(struct gm_lowering *l, struct gm_attempt *attempt,
                            const struct gm_context *outer)
{
    l->context.unknown_length.varying = NULL;
    const bool has_run = attempt->run(attempt, l);
    struct gm_length length = l->context.unknown_length;
    l->context.unknown_length.varying = NULL;
    l->context.locals.count = outer->locals.count;
    l->context.first_local = outer->first_local;
    l->context.position = outer->position;
    l->context.guards = outer->guards;
    l->context.holds = outer->holds;
    if (has_run || !length.varying)
        return has_run;
    /* The range stands outside this attempt, as an argument of a function that it is in. */
    for (size_t i = 0; i < l->context.lengths.count; i++)
        if (l->context.lengths.items[i].range == length.range) {
            l->context.unknown_length = length;
            return false;
        }

    struct gm_loop loop;
    gm_free_loop(l->ir, length.varying, NULL, &loop);
    const double *values = gm_evaluate_over(l->ir, &loop, length.varying);
    /* The range's bounds may be far wider than any length that occurs. */
    size_t longest = 0;
    for (size_t i = 0, count = gm_loop_size(&loop); i < count; i++)
        if (values[i] <= (double)length.assumed)
            longest = MAX(longest, (size_t)values[i]);
    if (longest > GM_MAX_ELEMENTS) {
        gm_error(l->diag, l->ir->statement,
                 "a range in this statement has %zu elements, and the most is %zu", longest,
                 (size_t)GM_MAX_ELEMENTS);
        return false;
    }
    g_autofree bool *occurs = g_new0(bool, longest + 1);
    for (size_t i = 0, count = gm_loop_size(&loop); i < count; i++)
        if (values[i] <= (double)longest)
            occurs[(size_t)values[i]] = true;
    bool is_right = true;
    for (length.assumed = 0; is_right && length.assumed <= longest; length.assumed++) {
        if (!occurs[length.assumed])
            continue;
        GM_PUSH(l->arena, &l->context.lengths, length);
        is_right = run_for_lengths(l, attempt, outer);
        l->context.lengths.count--;
    }
    return is_right;
}

bool gm_for_each_length(struct gm_lowering *l, struct gm_attempt *attempt)
{
    const struct gm_context outer = l->context;
    l->context.may_split = true;
    const bool is_right = run_for_lengths(l, attempt, &outer);
    l->context.may_split = outer.may_split;
    if (!outer.may_split && l->context.unknown_length.varying)
        gm_error(l->diag, l->ir->statement, "the length of an array in this statement varies");
    return is_right;
}
