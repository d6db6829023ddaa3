#include "optimise/passes.h"

struct gm_optimiser {
    struct gm_loop_context context;
    struct gm_pass lower, fold, regroup, share;
    struct gm_map hoisted;
};

struct gm_optimiser *gm_optimiser_new(struct gm_ir *ir, const struct gm_loop_context *context)
{
    struct gm_optimiser *self = GM_NEW(ir->arena, struct gm_optimiser, 1);
    const struct gm_pass pass = {{.ir = ir, .drops_spans = true}, .context = &self->context};
    *self = (struct gm_optimiser){*context, pass, pass, pass, pass, {0}};
    self->lower.rewriter.rule = gm_lower_rule;
    self->fold.rewriter.rule = gm_fold_rule;
    self->regroup.rewriter.rule = gm_regroup_rule;
    self->share.rewriter.rule = gm_share_rule;
    return self;
}

const struct gm_expr *gm_simplify(struct gm_optimiser *self, const struct gm_expr *e)
{
    return gm_rewrite(&self->fold.rewriter, gm_rewrite(&self->lower.rewriter, e));
}

const struct gm_expr *gm_optimise(struct gm_optimiser *self, const struct gm_expr *e)
{
    e = gm_simplify(self, e);
    if (gm_is_fixed(e) && !self->context.is_repeated)
        return e;
    /* A value that is shown, and not drawn from, must come out whole where it is whole. */
    if (e->is_random || !self->context.is_repeated)
        e = gm_rewrite(&self->regroup.rewriter, e);
    e = gm_hoist(self->lower.rewriter.ir, &self->context, &self->hoisted, e);
    return gm_rewrite(&self->share.rewriter, e);
}

struct gm_place gm_running_place(const struct gm_running *running,
                                 const struct gm_expr *const *index)
{
    struct gm_place place = {.array = running->storage};
    for (int d = 0; d < running->storage->rank; d++)
        place.index[d] = index[running->dimension[d]];
    return place;
}

bool gm_is_loop_invariant(const struct gm_loop_context *context, const struct gm_expr *e)
{
    return !e->is_random && !gm_sets_meet(e->variables, context->writes) && !context->is_pinned;
}

void gm_optimiser_end(struct gm_optimiser *self)
{
    struct gm_arena *arena = self->lower.rewriter.ir->arena;
    struct gm_pass *const passes[] = {&self->lower, &self->fold, &self->regroup, &self->share};
    for (size_t i = 0; i < GM_COUNT(passes); i++) {
        gm_map_clear(arena, &passes[i]->rewriter.done);
        gm_map_clear(arena, &passes[i]->notes);
    }
    gm_map_clear(arena, &self->hoisted);
}
