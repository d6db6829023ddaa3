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

static void take_key(struct gm_keyed *keyed, const struct gm_expr *key)
{
    keyed->key = key;
    keyed->values = gm_loop_of(gm_index_new(keyed->rewriter.ir, "key", key->lo, key->hi));
}

static const struct gm_expr *replace_key(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_keyed *self = (struct gm_keyed *)rewriter;
    if (self->loop->count ? !gm_uses_loop(e, self->loop) : gm_is_fixed(e))
        return e;
    struct gm_loop others;
    if (!self->key && e->is_int && !gm_is_row(e) && self->is_key(e, self->loop) &&
        gm_free_loop(rewriter->ir, e, self->loop, &others) && !others.count)
        take_key(self, e);
    return e == self->key ? gm_index_value(rewriter->ir, self->values.index[0])
                          : gm_rewrite_args(rewriter, e);
}

struct gm_keyed gm_keyed_make(struct gm_ir *ir, const struct gm_loop *loop,
                              bool (*is_key)(const struct gm_expr *, const struct gm_loop *))
{
    return (struct gm_keyed){{.ir = ir, .rule = replace_key}, loop, .is_key = is_key};
}

const struct gm_expr *gm_key_position(struct gm_ir *ir, const struct gm_expr *key,
                                      const struct gm_expr *value)
{
    return gm_sub(ir, value, gm_int(ir, key->lo - 1));
}

struct tabulation {
    struct gm_rewriter rewriter;
    const struct gm_loop *loop;
};

static bool is_repeating_load(const struct gm_expr *e, const struct gm_loop *loop)
{
    return e->op == GM_LOAD && 2 * (e->hi - e->lo + 1) <= (double)gm_loop_size(loop);
}

static const struct gm_expr *tabulate(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_ir *ir = rewriter->ir;
    const struct gm_loop *loop = ((struct tabulation *)rewriter)->loop;
    if (!gm_uses_loop(e, loop))
        return e;
    if (!gm_is_reduction(e))
        return gm_rewrite_args(rewriter, e);
    struct gm_keyed keyed = gm_keyed_make(ir, loop, is_repeating_load);
    const struct gm_expr *entry = gm_rewrite(&keyed.rewriter, e);
    if (!keyed.key || gm_uses_loop(entry, loop))
        return e;
    return gm_pick(ir, gm_row(ir, &keyed.values, entry), gm_key_position(ir, keyed.key, keyed.key));
}

const struct gm_expr *gm_tabulate_reductions(struct gm_ir *ir, const struct gm_expr *e,
                                             const struct gm_loop *loop)
{
    struct tabulation pass = {{.ir = ir, .rule = tabulate}, loop};
    return gm_rewrite(&pass.rewriter, e);
}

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

/* A function of a key is looked up if it is costly, or if the table fits in a CPU's registers. */
static const struct gm_expr *row_by(struct gm_ir *ir, const struct gm_loop_context *context,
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
    struct gm_keyed keyed = gm_keyed_make(ir, &reads, NULL);
    keyed.rewriter.drops_spans = true;
    take_key(&keyed, key);
    const struct gm_expr *function = gm_rewrite(&keyed.rewriter, e);
    const bool is_data = gm_is_fixed(function) && context->is_repeated;
    if (!is_data && !(is_read_often && gm_is_loop_invariant(context, function)))
        return NULL;
    const double cost = gm_cost_along(ir, function, keyed.values.index[0], false) /
                        fmax(count, GM_SHORTEST_COSTED_LOOP);
    if (cost < (is_data && count <= FEW_KEYS ? WORTH_A_SMALL_LOOK_UP : WORTH_A_LOOK_UP))
        return NULL;
    return gm_row(ir, &keyed.values, function);
}

struct gm_look_up gm_look_up_of(struct gm_ir *ir, const struct gm_loop_context *context,
                                struct gm_keys *keys, const struct gm_expr *e)
{
    for (enum gm_key_kind kind = 0; kind < GM_KEY_KINDS; kind++) {
        const struct gm_expr *key = key_of(ir, keys, e, kind), *row = row_by(ir, context, e, key);
        if (row)
            return (struct gm_look_up){row, key};
    }
    return (struct gm_look_up){0};
}
