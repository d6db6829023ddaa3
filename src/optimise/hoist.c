/* Moves work out of loops where the compiler's own hoisting cannot. */
#include "optimise/passes.h"
#include "vm/cost.h"

#include <math.h>

enum {
    LARGEST_ROW = 1 << 22,
    WORTH_A_ROW = 4, /* the cost of an element, in additions */
    WORTH_A_LOOK_UP = 10,
    WORTH_A_SMALL_LOOK_UP = 4,
    FEW_KEYS = 16,
    MOST_KEYS = 1 << 12,
    READS_FOR_EACH_KEY = 4,
};

static bool moves_less(const struct gm_expr *part, const struct gm_expr *whole)
{
    return part->indices.count < whole->indices.count || (part->op == GM_CONSTANT);
}

/* An int, such as a comparison or a rounding, may hang on the last bit, so unless noise decides it,
 * it is left alone. */
const struct gm_expr *gm_regroup_rule(struct gm_rewriter *pass, const struct gm_expr *e)
{
    struct gm_ir *ir = pass->ir;
    if (gm_is_fixed(e) || (e->is_int && e->op < GM_CONSTANT && !e->is_random))
        return e;
    e = gm_rewrite_args(pass, e);
    if (e->op == GM_SUM && !e->is_int && e->args[2]->op == GM_CONSTANT && e->args[0]->op == GM_MUL)
        for (int side = 0; side < 2; side++) {
            const struct gm_expr *factor = e->args[0]->args[side], *rest = e->args[0]->args[!side];
            if (!gm_uses_loop(factor, e->loop) && !rest->is_int)
                return gm_mul(ir, gm_reduce(ir, GM_SUM, e->loop->index[0], rest), factor);
        }
    if (e->op == GM_DIV) {
        const struct gm_expr *divisor = e->args[1];
        int exponent;
        const bool is_exact = divisor->op == GM_CONSTANT &&
                              frexp(divisor->value, &exponent) == 0.5 && exponent > -1000;
        const bool stands_still =
            !divisor->indices.count ||
            !gm_sets_meet(divisor->variables, ((struct gm_pass *)pass)->setting->writes);
        if (is_exact || (!gm_is_fixed(divisor) && moves_less(divisor, e) && stands_still))
            e = gm_mul(ir, e->args[0], gm_div(ir, gm_real(ir, 1), divisor));
    }
    for (int side = 0; e->op == GM_MUL && side < 2; side++) {
        const struct gm_expr *inner = e->args[side], *outer = e->args[!side];
        for (int k = 0; inner->op == GM_MUL && !inner->is_int && k < 2; k++)
            if (moves_less(outer, inner) && moves_less(inner->args[k], inner) &&
                moves_less(gm_mul(ir, inner->args[k], outer), inner))
                return gm_mul(ir, inner->args[!k], gm_mul(ir, inner->args[k], outer));
    }
    return e;
}

/* One of these serves the body of each loop. */
struct hoisting {
    struct gm_rewriter rewriter;
    const struct gm_setting *setting;
    struct hoisting *outer;
    struct gm_loop loop;
    struct gm_map *keys; /* for each kind */
    bool is_row;         /* it stands outside the step's loop */
};

/* Whether the parts of `e` stand still for as long as a row of it would be read. */
static bool stands_still(const struct hoisting *self, const struct gm_expr *e)
{
    return !e->is_random && !gm_sets_meet(e->variables, self->setting->writes) &&
           !self->setting->is_pinned;
}

static double cost_of_element(struct gm_ir *ir, const struct gm_expr *e, const struct gm_loop *loop)
{
    double cost = 0;
    for (int d = 0; d < loop->count; d++)
        cost = fmax(cost, gm_cost_along(ir, e, loop->index[d], true));
    return cost / fmax((double)gm_loop_size(loop), 1);
}

/* The free indices of `e`, outermost first, and whether a loop that it does not use lies outside
 * one that it does. */
static bool is_revisited(const struct hoisting *self, const struct gm_expr *e, struct gm_loop *loop)
{
    bool is_inside = false, is_revisited = false;
    int left = loop->count = (int)e->indices.count;
    for (; self; self = self->outer)
        for (int d = self->loop.count - 1; d >= 0; d--) {
            const struct gm_index *index = self->loop.index[d];
            const bool uses = gm_uses_index(e, index) && left > 0;
            if (uses)
                loop->index[--left] = index;
            is_revisited |= is_inside && !uses && gm_index_count(index) > 1;
            is_inside |= uses;
        }
    return is_revisited;
}

static const struct gm_expr *hoist_rule(struct gm_rewriter *rewriter, const struct gm_expr *e);

static struct hoisting inside(struct hoisting *outer, const struct gm_loop *loop)
{
    return (struct hoisting){{.ir = outer->rewriter.ir, .rule = hoist_rule, .drops_places = true},
                             outer->setting,
                             outer,
                             *loop,
                             outer->keys,
                             false};
}

/* A row that stands outside all loops. */
static const struct gm_expr *row_of(struct hoisting *self, const struct gm_loop *loop,
                                    const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_loop fresh = gm_loop_copy(ir, loop);
    const struct gm_expr *row = gm_rename_bound(ir, gm_table(ir, loop, e), &fresh);
    struct hoisting body = inside(self, &fresh);
    body.outer = NULL;
    body.is_row = true;
    return gm_table(ir, &fresh, gm_rewrite(&body.rewriter, row->args[0]));
}

static const struct gm_expr *as_row(struct hoisting *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct gm_loop loop;
    if (!stands_still(self, e) || e->indices.count > GM_MAX_LOOP)
        return NULL;
    /* In a serial step, a row is worked out in strips before it. */
    const bool is_in_serial_step = self->setting->is_serial && !self->outer && !self->is_row;
    if (!is_revisited(self, e, &loop) && !is_in_serial_step)
        return NULL;
    if (gm_loop_size(&loop) > LARGEST_ROW || cost_of_element(ir, e, &loop) < WORTH_A_ROW)
        return NULL;
    return gm_pick(ir, row_of(self, &loop, e), gm_loop_position(ir, &loop));
}

/* In a loop, what moves is what uses an index; outside, what reads a variable. */
static bool moves(const struct gm_expr *part, const struct gm_expr *whole)
{
    return whole->indices.count ? part->indices.count : !gm_is_fixed(part);
}

/* Of several such ints inside each other, the innermost, or the one with the fewest values. */
enum key_kind { NARROWEST, INNERMOST, KEY_KINDS };

/* The small int through which alone `e` moves, or else the constant 0. */
static const struct gm_expr *key_of(const struct hoisting *self, const struct gm_expr *e,
                                    enum key_kind kind)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *key = gm_map_get(&self->keys[kind], e), *none = gm_int(ir, 0);
    if (key)
        return key;
    for (int i = 0; i < e->arg_count && key != none; i++)
        if (moves(e->args[i], e)) {
            const struct gm_expr *inner =
                e->loop || gm_is_row(e->args[i]) ? none : key_of(self, e->args[i], kind);
            key = key && key != inner ? none : inner;
        }
    const bool is_small =
        e->is_int && !e->may_fail && e->op != GM_INDEX && e->hi - e->lo < MOST_KEYS;
    if (!key || key == none || e->is_random)
        key = is_small ? e : none;
    else if (kind == NARROWEST && is_small && e->hi - e->lo < key->hi - key->lo)
        key = e;
    gm_map_put(ir->arena, &self->keys[kind], e, key);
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
static const struct gm_expr *as_look_up(struct hoisting *self, const struct gm_expr *e,
                                        enum key_kind kind)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_expr *key = key_of(self, e, kind);
    struct gm_loop reads;
    if (key == e || key->op == GM_CONSTANT || !gm_free_loop(ir, key, NULL, &reads))
        return NULL;
    const struct gm_loop loop = gm_loop_of(gm_index_new(ir, "key", key->lo, key->hi));
    struct replacement replacement = {
        {.ir = ir, .rule = replace, .drops_places = true}, key, gm_index_value(ir, loop.index[0])};
    const struct gm_expr *function = gm_rewrite(&replacement.rewriter, e);
    const double count = (double)gm_loop_size(&loop);
    const bool is_data = gm_is_fixed(function) && self->setting->is_repeated;
    if (!is_data && (!stands_still(self, function) ||
                     (double)gm_loop_size(&reads) < READS_FOR_EACH_KEY * count))
        return NULL;
    const double cost =
        gm_cost_along(ir, function, loop.index[0], false) / fmax(count, GM_SHORTEST_COSTED_LOOP);
    if (cost < (is_data && count <= FEW_KEYS ? WORTH_A_SMALL_LOOK_UP : WORTH_A_LOOK_UP))
        return NULL;
    return gm_take(ir, gm_table(ir, &loop, function),
                   gm_sub(ir, gm_rewrite(&self->rewriter, key), gm_int(ir, key->lo - 1)));
}

/* Outside strips, a function of noise alone is drawn ahead, and so costs a draw no waiting. */
static const struct gm_expr *with_noise_apart(const struct hoisting *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    if (e->op != GM_LT || e->args[0]->op != GM_UNIFORM || e->args[1]->op != GM_INV_LOGIT ||
        gm_is_fixed(e->args[1]) || (self->setting->loop.count && !self->setting->is_serial))
        return e;
    return gm_binary(ir, GM_LT, gm_unary(ir, GM_LOGIT, e->args[0]), e->args[1]->args[0]);
}

static const struct gm_expr *hoist_rule(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct hoisting *self = (struct hoisting *)rewriter;
    if (gm_is_fixed(e) || e->op == GM_TICKET)
        return e;
    /* What this loop does not move is the business of the loop around it. */
    if (self->outer && !gm_uses_loop(e, &self->loop))
        return gm_rewrite(&self->outer->rewriter, e);
    if (!gm_is_row(e) && !e->is_random) {
        const struct gm_expr *moved = e->indices.count ? as_row(self, e) : NULL;
        for (enum key_kind kind = 0; !moved && kind < KEY_KINDS; kind++)
            moved = as_look_up(self, e, kind);
        if (moved)
            return moved;
    }
    if (!e->loop)
        return with_noise_apart(self, gm_rewrite_args(rewriter, e));
    struct hoisting body = inside(self, e->loop);
    if (!e->indices.count && stands_still(self, e)) {
        body.outer = NULL;
        body.is_row = true;
    }
    return gm_rewrite_args(&body.rewriter, e);
}

const struct gm_expr *gm_hoist(struct gm_ir *ir, const struct gm_setting *setting,
                               struct gm_map *done, const struct gm_expr *e)
{
    struct gm_map keys[KEY_KINDS] = {0};
    struct hoisting self = {{.ir = ir, .rule = hoist_rule, .done = *done, .drops_places = true},
                            setting,
                            NULL,
                            setting->loop,
                            keys,
                            false};
    e = gm_rewrite(&self.rewriter, e);
    *done = self.rewriter.done;
    return e;
}
