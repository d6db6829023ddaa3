#include "optimise/look_up.h"

#include "vm/cost.h"

#include <math.h>

enum {
    WORTH_A_LOOK_UP = 10, /* the cost of an element, in additions */
    WORTH_A_SMALL_LOOK_UP = 4,
    FEW_KEYS = 16,
    MOST_KEYS = 1 << 12,
    READS_FOR_EACH_KEY = 4,
};

/* In a loop, what moves is what uses an index; outside, what reads a variable. */
static bool moves(const struct gm_expr *part, const struct gm_expr *whole)
{
    return whole->indices.count ? part->indices.count : !gm_is_fixed(part);
}

/* The small int through which alone `e` moves, or else the constant 0. */
static const struct gm_expr *key_of(struct gm_ir *ir, struct gm_keys *keys, const struct gm_expr *e,
                                    enum gm_key_kind kind)
{
    const struct gm_expr *key = gm_map_get(&keys->of_kind[kind], e), *none = gm_int(ir, 0);
    if (key)
        return key;
    for (int i = 0; i < e->arg_count && key != none; i++)
        if (moves(e->args[i], e)) {
            const struct gm_expr *inner =
                e->loop || gm_is_row(e->args[i]) ? none : key_of(ir, keys, e->args[i], kind);
            key = key && key != inner ? none : inner;
        }
    const bool is_small =
        e->is_int && !e->may_fail && e->op != GM_INDEX && e->hi - e->lo < MOST_KEYS;
    if (!key || key == none || e->is_random)
        key = is_small ? e : none;
    else if (kind == GM_NARROWEST_KEY && is_small && e->hi - e->lo < key->hi - key->lo)
        key = e;
    gm_map_put(ir->arena, &keys->of_kind[kind], e, key);
    return key;
}

struct replacement {
    struct gm_rewriter rewriter;
    const struct gm_expr *old, *new;
};

static const struct gm_expr *replace(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct replacement *self = (const struct replacement *)rewriter;
    if (e == self->old)
        return self->new;
    return moves(e, self->old) ? gm_rewrite_args(rewriter, e) : e;
}

/* A function of a small int is looked up, if it is costly or the table fits in a CPU's registers.
 */
static const struct gm_expr *row_by(struct gm_ir *ir, const struct gm_setting *setting,
                                    const struct gm_expr *e, const struct gm_expr *key)
{
    struct gm_loop reads;
    if (key == e || key->op == GM_CONSTANT || !gm_free_loop(ir, key, NULL, &reads))
        return NULL;
    /* Refused before any rewriting where that is sure, since each level of `e` comes here. */
    const double count = key->hi - key->lo + 1;
    const bool is_read_often = (double)gm_loop_size(&reads) >= READS_FOR_EACH_KEY * count;
    if (!is_read_often && e->variables.count > key->variables.count)
        return NULL;
    const struct gm_loop loop = gm_loop_of(gm_index_new(ir, "key", key->lo, key->hi));
    struct replacement replacement = {
        {.ir = ir, .rule = replace, .drops_places = true}, key, gm_index_value(ir, loop.index[0])};
    const struct gm_expr *function = gm_rewrite(&replacement.rewriter, e);
    const bool is_data = gm_is_fixed(function) && setting->is_repeated;
    if (!is_data && !(is_read_often && gm_stands_still(setting, function)))
        return NULL;
    const double cost =
        gm_cost_along(ir, function, loop.index[0], false) / fmax(count, GM_SHORTEST_COSTED_LOOP);
    if (cost < (is_data && count <= FEW_KEYS ? WORTH_A_SMALL_LOOK_UP : WORTH_A_LOOK_UP))
        return NULL;
    return gm_table(ir, &loop, function);
}

struct gm_look_up gm_look_up_of(struct gm_ir *ir, const struct gm_setting *setting,
                                struct gm_keys *keys, const struct gm_expr *e)
{
    for (enum gm_key_kind kind = 0; kind < GM_KEY_KINDS; kind++) {
        const struct gm_expr *key = key_of(ir, keys, e, kind), *row = row_by(ir, setting, e, key);
        if (row)
            return (struct gm_look_up){row, key};
    }
    return (struct gm_look_up){0};
}
