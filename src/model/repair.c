/* A local search for a state that the joint allows. Each element in a term that is not finite tries
 * another value, and keeps it if fewer of its terms then fail. */
#include "model/derivation.h"

#include "family/form.h"
#include "ir/conditions.h"

#include <math.h>

/* How often an int with few values takes a worse value, so that the search does not stick. */
static const double chance_of_worse = 0.02;
/* A real stays within this, so that its square is finite. */
static const double farthest = 1e100;

static const struct gm_expr *count_failures(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_ir *ir = rewriter->ir;
    if (e->op == GM_ADD || e->op == GM_SUB)
        return gm_add(ir, gm_rewrite(rewriter, e->args[0]), gm_rewrite(rewriter, e->args[1]));
    if (gm_is_guarded(e))
        return gm_select(ir, gm_else(ir, e->args[0], gm_int(ir, 0)),
                         gm_rewrite(rewriter, e->args[1]), gm_int(ir, 0));
    if (e->op == GM_SUM && e->arg_count == 1)
        return gm_reduce(ir, GM_SUM, e->loop->index[0], gm_rewrite(rewriter, e->args[0]));
    if (e->op == GM_SUM)
        return gm_reduce_between(ir, GM_SUM, e->loop->index[0], e->args[1], e->args[2],
                                 gm_rewrite(rewriter, e->args[0]));
    return gm_not(ir,
                  gm_else(ir, gm_binary(ir, GM_LT, gm_unary(ir, GM_ABS, e), gm_real(ir, INFINITY)),
                          gm_int(ir, 0)));
}

static const struct gm_expr *proposal(const struct gm_use *use, const struct gm_array *array,
                                      const struct gm_expr *old, const struct gm_expr *reach)
{
    struct gm_ir *ir = use->ir;
    if (gm_has_few_values(array))
        return gm_any_value(use, array);
    const struct gm_expr *scale =
        gm_binary(ir, GM_POW, reach,
                  gm_located(ir, gm_real(ir, array->is_int ? 0 : -1),
                             gm_real(ir, array->is_int ? 1 : 2), gm_uniform_noise(use)));
    const struct gm_expr *moved = gm_located(ir, old, scale, gm_normal_noise(use));
    if (array->is_int)
        return gm_unary(ir, GM_ROUND, gm_clamp(ir, moved, array->lo, array->hi));
    return gm_clamp(ir,
                    gm_select(ir, gm_binary(ir, GM_LT, gm_uniform_noise(use), gm_real(ir, 0.5)),
                              moved, gm_mul(ir, old, scale)),
                    -farthest, farthest);
}

static void add_repair(struct gm_derivation *self, const struct gm_conditional *c,
                       const struct gm_expr *reach, const struct gm_expr *lean,
                       struct gm_steps *steps)
{
    struct gm_ir *ir = self->b->l.ir;
    const struct gm_array *array = c->target.array;
    const struct gm_use use = {.ir = ir, .loop = &c->loop};
    struct gm_rewriter counting = {.ir = ir, .rule = count_failures};
    const struct gm_expr *failures =
        gm_rewrite(&counting, gm_rewrite(&self->observing.rewriter, c->law->log_density));
    const struct gm_expr *old = gm_place_load(ir, &c->target),
                         *next = proposal(&use, array, old, reach);
    const struct gm_expr *before = gm_substitute_index(ir, failures, c->law->candidate, old),
                         *after = gm_substitute_index(ir, failures, c->law->candidate, next);
    const struct gm_expr *is_taken = gm_binary(ir, GM_LT, after, before);
    /* Short moves of ints that gain nothing pass a failure on, to where it can be mended. */
    const bool is_narrow = gm_has_few_values(array);
    const struct gm_expr *move = gm_sub(ir, next, old);
    const struct gm_expr *is_leant_to = gm_binary(ir, GM_LT, gm_log_of(ir, gm_uniform_noise(&use)),
                                                  gm_mul(ir, lean, gm_clamp(ir, move, -1, 1)));
    if (array->is_int)
        is_taken = gm_or(ir, is_taken,
                         gm_and(ir, gm_binary(ir, GM_EQ, after, before),
                                is_narrow ? is_leant_to : gm_is_between(ir, -1, move, 1)));
    if (is_narrow)
        is_taken =
            gm_or(ir, is_taken,
                  gm_binary(ir, GM_LT, gm_uniform_noise(&use), gm_real(ir, chance_of_worse)));
    is_taken = gm_and(ir, gm_is_movable(self, &c->target), gm_and(ir, before, is_taken));
    gm_add_store(ir, steps, &c->loop, c->target,
                 gm_else(ir, gm_select(ir, is_taken, next, old), old));
}

struct gm_steps gm_repair_steps(struct gm_derivation *self, const struct gm_expr *reach,
                                const struct gm_expr *lean)
{
    struct gm_builder *b = self->b;
    struct gm_model *model = b->model;
    const struct gm_undrawn_list all = gm_list_elements(self, GM_IS_WRITTEN);
    const size_t conditionals = model->conditionals.count, derived = model->derived.count;
    struct gm_steps steps = {0};
    struct gm_trial_run trial;
    gm_begin_trial(&b->l, &trial);
    for (size_t i = 0; i < all.count; i++) {
        struct gm_statement *statement = gm_blanket_density(&self->deriver, &all.items[i]);
        if (statement)
            gm_add_derived(b, statement);
    }
    gm_end_trial(&b->l, &trial);
    for (size_t c = conditionals; c < model->conditionals.count; c++)
        add_repair(self, &model->conditionals.items[c], reach, lean, &steps);
    /* They were only wanted as expressions. */
    model->conditionals.count = conditionals;
    model->derived.count = derived;
    return steps;
}
