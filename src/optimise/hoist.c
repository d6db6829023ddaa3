/* Moves work out of loops where the compiler's own hoisting cannot. */
#include "optimise/look_up.h"
#include "vm/cost.h"

#include <math.h>

enum {
    LARGEST_ROW = 1 << 22,
    WORTH_A_ROW = 4, /* the cost of an element, in additions */
};

/* One of these serves the body of each loop. */
struct hoisting {
    struct gm_rewriter rewriter;
    const struct gm_loop_context *context;
    struct hoisting *outer, *top;
    struct gm_loop loop;
    struct gm_keys *keys;
    bool is_row; /* it stands outside the step's loop */
};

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
    return (struct hoisting){{.ir = outer->rewriter.ir, .rule = hoist_rule, .drops_spans = true},
                             outer->context,
                             outer,
                             outer->top,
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
    const struct gm_expr *row = gm_rename_bound(ir, gm_row(ir, loop, e), &fresh);
    struct hoisting body = inside(self, &fresh);
    body.outer = NULL;
    body.is_row = true;
    return gm_row(ir, &fresh, gm_rewrite(&body.rewriter, row->args[0]));
}

static bool is_mostly_unread(const struct gm_loop *loop)
{
    for (int d = 0; d < loop->count; d++)
        if (gm_is_mostly_unread(loop->index[d]))
            return true;
    return false;
}

static const struct gm_expr *as_row(struct hoisting *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct gm_loop loop = {0};
    if (!gm_is_loop_invariant(self->context, e) || e->indices.count > GM_MAX_LOOP)
        return NULL;
    /* In a serial step, a row is worked out in strips before it. */
    const bool is_in_serial_step = self->context->is_serial && !self->outer && !self->is_row;
    if (!is_revisited(self, e, &loop) && !is_in_serial_step)
        return NULL;
    if (gm_loop_size(&loop) > LARGEST_ROW || is_mostly_unread(&loop) ||
        cost_of_element(ir, e, &loop) < WORTH_A_ROW)
        return NULL;
    return gm_pick(ir, row_of(self, &loop, e), gm_loop_position(ir, &loop));
}

static const struct gm_expr *as_look_up(struct hoisting *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    /* The gate of a call must stay one, for the compiler to see that the call is rare. */
    if (gm_is_gate(e) && e->args[1]->op == GM_CONSTANT)
        return NULL;
    const struct gm_look_up found = gm_look_up_of(ir, self->context, self->keys, e);
    if (!found.row)
        return NULL;
    return gm_pick_simply(ir, found.row,
                          gm_key_position(ir, found.key, gm_rewrite(&self->rewriter, found.key)));
}

/* Outside strips, a function of noise alone is drawn ahead, and so costs a draw no waiting. */
static const struct gm_expr *with_noise_apart(const struct hoisting *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->rewriter.ir;
    if (e->op != GM_LT || e->args[0]->op != GM_UNIFORM || e->args[1]->op != GM_INV_LOGIT ||
        gm_is_fixed(e->args[1]) || (self->context->loop.count && !self->context->is_serial))
        return e;
    return gm_binary(ir, GM_LT, gm_unary(ir, GM_LOGIT, e->args[0]), e->args[1]->args[0]);
}

struct inputs {
    struct gm_rewriter rewriter;
    const struct gm_expr *recurrence;
};

/* What a recurrence's step works out without its earlier elements is done before it, in strips. */
static const struct gm_expr *input_as_row(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_ir *ir = rewriter->ir;
    const struct gm_expr *recurrence = ((struct inputs *)rewriter)->recurrence;
    const struct gm_loop *steps = recurrence->loop;
    if (!gm_uses_loop(e, steps) || gm_is_fixed(e) ||
        (!e->has_element && (e->op == GM_LOAD || e->op == GM_PICK)))
        return e;
    if (e->has_element || gm_is_row(e) ||
        gm_set_union(ir->arena, e->indices, recurrence->indices).count >
            recurrence->indices.count + 1)
        return gm_rewrite_args(rewriter, e);
    const struct gm_loop fresh = gm_loop_copy(ir, steps);
    return gm_pick(ir, gm_rename_bound(ir, gm_row(ir, steps, e), &fresh),
                   gm_loop_position(ir, steps));
}

static const struct gm_expr *hoist_rule(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct hoisting *self = (struct hoisting *)rewriter;
    if (gm_is_fixed(e) || e->op == GM_TICKET)
        return e;
    /* What no loop moves is hoisted once, however many rows read it. */
    if (!e->indices.count && self != self->top)
        return gm_rewrite(&self->top->rewriter, e);
    /* What this loop does not move is the business of the loop around it. */
    if (self->outer && !gm_uses_loop(e, &self->loop))
        return gm_rewrite(&self->outer->rewriter, e);
    if (!gm_is_row(e) && !e->is_random) {
        const struct gm_expr *moved = e->indices.count ? as_row(self, e) : NULL;
        moved = moved ? moved : as_look_up(self, e);
        if (moved)
            return moved;
    }
    if (!e->loop)
        return with_noise_apart(self, gm_rewrite_args(rewriter, e));
    if (e->op == GM_RECURRENCE) {
        struct inputs inputs = {{.ir = rewriter->ir, .rule = input_as_row, .drops_spans = true}, e};
        e = gm_rewrite_args(&inputs.rewriter, e);
    }
    struct hoisting body = inside(self, e->loop);
    if (!e->indices.count && gm_is_loop_invariant(self->context, e)) {
        body.outer = NULL;
        body.is_row = true;
    }
    return gm_rewrite_args(&body.rewriter, e);
}

const struct gm_expr *gm_hoist(struct gm_ir *ir, const struct gm_loop_context *context,
                               struct gm_map *done, const struct gm_expr *e)
{
    struct gm_keys keys = {0};
    struct hoisting self = {{.ir = ir, .rule = hoist_rule, .done = *done, .drops_spans = true},
                            context,
                            NULL,
                            &self,
                            context->loop,
                            &keys,
                            false};
    e = gm_rewrite(&self.rewriter, e);
    *done = self.rewriter.done;
    for (enum gm_key_kind kind = 0; kind < GM_KEY_KINDS; kind++)
        gm_map_clear(ir->arena, &keys.of_kind[kind]);
    return e;
}
