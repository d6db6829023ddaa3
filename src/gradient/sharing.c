#include "gradient/sharing.h"

#include "ir/rewrite.h"

enum { LARGEST_ROW = 1 << 24 };

/* The *home* of an expression is the loop in which it is worked out: the expression that binds its
 * innermost index, or the one around it that has become a row. */
struct gm_sharing {
    struct gm_rewriter rewriter;
    struct gm_set moving;
    struct gm_map views; /* to a GM_JOIN of the values */
    struct gm_map homes, rows;
    const struct gm_expr *several; /* stands for more than one home */
};

static bool moves(const struct gm_sharing *self, const struct gm_expr *e)
{
    return gm_sets_meet(e->variables, self->moving);
}

const struct gm_expr *gm_view(struct gm_sharing *self, const struct gm_expr *e,
                              const struct gm_loop *loop, const struct gm_expr *const *values)
{
    struct gm_ir *ir = self->rewriter.ir;
    if (!gm_uses_loop(e, loop))
        return e;
    /* A position forgets an index that has one value, so views that differ only there are one. */
    const struct gm_expr *at[GM_MAX_LOOP];
    for (int d = 0; d < loop->count; d++)
        at[d] = values[d]->lo == values[d]->hi && !values[d]->may_fail ? gm_int(ir, values[d]->lo)
                                                                       : values[d];
    const struct gm_expr *view =
        gm_pick(ir, gm_row(ir, loop, e), gm_substitute(ir, gm_loop_position(ir, loop), loop, at));
    if (view->op == GM_PICK)
        gm_map_put(ir->arena, &self->views, view, gm_join(ir, loop->count, at));
    return view;
}

/* The row that a load of a let stands for, or NULL. */
static const struct gm_expr *row_read(const struct gm_sharing *self, const struct gm_expr *e)
{
    const struct gm_array *let = e->op == GM_LOAD ? e->array : NULL;
    return let && let->body && let->rank && let->body->op != GM_LOAD && moves(self, let->body)
               ? gm_row(self->rewriter.ir, &let->loop, let->body)
               : NULL;
}

static void list_parts(struct gm_sharing *self, const struct gm_expr *e, struct gm_map *seen,
                       struct gm_exprs *parts)
{
    struct gm_arena *arena = self->rewriter.ir->arena;
    if (!moves(self, e) || !gm_map_visit(arena, seen, e))
        return;
    for (int i = 0; i < e->arg_count; i++)
        list_parts(self, e->args[i], seen, parts);
    if (row_read(self, e))
        list_parts(self, row_read(self, e), seen, parts);
    GM_PUSH(arena, parts, e);
}

static bool is_read(const struct gm_sharing *self, const struct gm_expr *e)
{
    return !e->indices.count || gm_is_fixed(e) || e->op == GM_LOAD ||
           (e->op == GM_PICK && !gm_map_get(&self->views, e));
}

/* One sum or product of what is only read costs no more than reading a row of it. */
static bool is_worth_a_row(const struct gm_sharing *self, const struct gm_expr *e)
{
    struct gm_loop loop;
    if (gm_is_row(e) || e->is_random || is_read(self, e) ||
        !gm_free_loop(self->rewriter.ir, e, NULL, &loop) || gm_loop_size(&loop) > LARGEST_ROW)
        return false;
    return !((gm_is_add_or_sub(e->op) || e->op == GM_MUL) && is_read(self, e->args[0]) &&
             is_read(self, e->args[1]));
}

static void add_home(struct gm_sharing *self, const struct gm_expr *e, const struct gm_expr *home)
{
    while (home && home != self->several && !gm_map_get(&self->rows, home) &&
           !gm_uses_loop(e, home->loop))
        home = gm_map_get(&self->homes, home);
    const struct gm_expr *known = gm_map_get(&self->homes, e);
    gm_map_put(self->rewriter.ir->arena, &self->homes, e,
               !home || (known && known != home) ? self->several : home);
}

static void find_rows(struct gm_sharing *self, const struct gm_expr *whole)
{
    struct gm_exprs parts = {0};
    list_parts(self, whole, &(struct gm_map){0}, &parts);
    for (size_t p = parts.count; p-- > 0;) {
        const struct gm_expr *e = parts.items[p], *home = gm_map_get(&self->homes, e);
        if (home == self->several && is_worth_a_row(self, e)) {
            gm_map_visit(self->rewriter.ir->arena, &self->rows, e);
            home = e;
        }
        for (int i = 0; i < e->arg_count; i++)
            if (e->args[i]->indices.count && moves(self, e->args[i]))
                add_home(self, e->args[i], e->loop ? e : home);
    }
}

static const struct gm_expr *share(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct gm_sharing *self = (const struct gm_sharing *)rewriter;
    struct gm_ir *ir = rewriter->ir;
    const struct gm_expr *values = gm_map_get(&self->views, e);
    const struct gm_expr *result =
        values ? gm_substitute(ir, gm_rewrite(rewriter, e->args[0]->args[0]), e->args[0]->loop,
                               values->args)
               : gm_rewrite_args(rewriter, e);
    if (row_read(self, e))
        return gm_pick_from_let(ir, result, gm_rewrite(rewriter, e->array->body));
    /* The optimiser would copy it to a row first. */
    if (e->op == GM_LOAD && e->array->body && e->array->body->op == GM_LOAD && moves(self, e))
        return gm_expand(ir, result);
    struct gm_loop loop;
    if (!gm_map_get(&self->rows, e) || !gm_free_loop(ir, result, NULL, &loop) || !loop.count)
        return result;
    return gm_pick(ir, gm_row(ir, &loop, result), gm_loop_position(ir, &loop));
}

struct gm_sharing *gm_sharing_new(struct gm_ir *ir, struct gm_set moving)
{
    const struct gm_sharing self = {{.ir = ir, .rule = share}, moving, .several = gm_int(ir, 0)};
    return GM_COPY(ir->arena, struct gm_sharing, &self, 1);
}

const struct gm_expr *gm_share(struct gm_sharing *self, const struct gm_expr *e)
{
    find_rows(self, e);
    return gm_rewrite(&self->rewriter, e);
}
