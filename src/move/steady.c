#include "move/steady.h"

#include "ir/rewrite.h"
#include "move/potential.h"
#include "vm/cost.h"

#include <math.h>

enum { WORTH_KEEPING = 200 }; /* additions */

struct lifting {
    struct gm_rewriter rewriter;
    struct gm_set moving;
    struct gm_task kept;
    struct gm_costing saved;
    double saving;
};

static const struct gm_expr *lift(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct lifting *self = (struct lifting *)rewriter;
    struct gm_ir *ir = rewriter->ir;
    if (gm_is_fixed(e))
        return e;
    if (e->indices.count || !e->loop || e->is_int || gm_sets_meet(e->variables, self->moving) ||
        gm_cost_alone((struct gm_costing){.ir = ir, .skips_fixed = true}, e) < WORTH_KEEPING)
        return gm_rewrite_args(rewriter, e);
    self->saving += gm_cost(&self->saved, e);
    const struct gm_place place = gm_place_whole(ir, gm_hidden_vector(ir, "steady", gm_size_of(e)));
    const struct gm_expr *position = gm_loop_position(ir, &place.slice), *first = gm_int(ir, 1);
    GM_PUSH(ir->arena, &self->kept.actions,
            (struct gm_action){place, .value = gm_is_row(e) ? gm_pick(ir, e, position) : e});
    return gm_is_row(e) ? gm_row(ir, &place.slice, gm_place_load(ir, &place))
                        : gm_load(ir, place.array, &first);
}

const struct gm_plan *gm_without_steady_parts(struct gm_ir *ir, const struct gm_plan *plan,
                                              const struct gm_array *moving,
                                              struct gm_tasks *before)
{
    struct lifting self = {{.ir = ir, .rule = lift, .drops_spans = true},
                           gm_set_with(ir->arena, plan->state, moving->id),
                           .saved = {.ir = ir, .skips_fixed = true}};
    struct gm_plan *rest = GM_COPY(ir->arena, struct gm_plan, plan, 1);
    rest->all.items = GM_COPY(ir->arena, struct gm_task, plan->all.items, plan->all.count);
    for (size_t t = 0; t < rest->all.count; t++) {
        struct gm_actions *actions = &rest->all.items[t].actions;
        actions->items = GM_COPY(ir->arena, struct gm_action, actions->items, actions->count);
        for (size_t a = 0; a < actions->count; a++)
            actions->items[a].value = gm_rewrite(&self.rewriter, actions->items[a].value);
    }
    if (self.kept.actions.count)
        GM_PUSH(ir->arena, before, self.kept);
    rest->cost = fmax(plan->cost - self.saving, plan->cost / 16);
    return rest;
}
