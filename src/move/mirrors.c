/* Finds the variables that a joint reads through a square or an absolute value, as in
 * poisson(c^2). Either sign then fits, and no trajectory passes from one such mode to the other. */
#include "move/lines.h"

#include "family/law.h"

#include <math.h>

struct search {
    struct gm_rewriter bounder;
    const struct gm_model *model;
    struct gm_map seen, seen_as_base;
    struct gm_set mirrored;
};

/* The load, with the bounds that the variable's own lines give it. */
static const struct gm_expr *within_support(const struct gm_model *model,
                                            const struct gm_expr *load)
{
    double lo = INFINITY, hi = -INFINITY;
    for (size_t t = 0; t < model->joint.count; t++) {
        const struct gm_joint_term *term = &model->joint.items[t];
        if (term->place.array != load->array)
            continue;
        if (term->law->rank || term->law->is_int)
            return load;
        const struct gm_ends ends = gm_law_ends(model->ir, term->law);
        lo = fmin(lo, ends.lo->lo);
        hi = fmax(hi, ends.hi->hi);
    }
    return lo <= hi ? gm_within(model->ir, load, lo, hi) : load;
}

/* An expression that serves only for its bounds. */
static const struct gm_expr *bounded(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    if (!e->variables.count)
        return e;
    if (e->op == GM_LOAD)
        return e->array->body ? gm_rewrite(rewriter, e->array->body)
                              : within_support(((struct search *)rewriter)->model, e);
    e = gm_rewrite_args(rewriter, e);
    /* A quotient's own bounds allow for a divisor of -0. */
    const bool is_positive = e->op == GM_DIV && e->args[0]->lo >= 0 && e->args[1]->lo >= 0;
    return is_positive ? gm_within(rewriter->ir, e, 0, INFINITY) : e;
}

/* Whether it is a residual such as y[i] - mu, whose zero is at another place for each point. */
static bool is_shifted_by_data(const struct gm_expr *e, int depth)
{
    enum { DEEPEST = 8 };
    if (!e->variables.count || depth == DEEPEST)
        return !e->variables.count && e->indices.count;
    if (e->op == GM_LOAD && e->array->body)
        return is_shifted_by_data(e->array->body, depth + 1);
    return (e->op == GM_ADD || e->op == GM_SUB) &&
           (is_shifted_by_data(e->args[0], depth + 1) || is_shifted_by_data(e->args[1], depth + 1));
}

/* Adds the variables of each factor of `base` that can change its sign. */
static void note_base(struct search *self, const struct gm_expr *base)
{
    struct gm_arena *arena = self->model->ir->arena;
    if (!base->variables.count || !gm_map_visit(arena, &self->seen_as_base, base))
        return;
    if (base->op == GM_LOAD && base->array->body) {
        note_base(self, base->array->body);
    } else if (base->op == GM_MUL || base->op == GM_DIV) {
        note_base(self, base->args[0]);
        note_base(self, base->args[1]);
    } else if (!is_shifted_by_data(base, 0)) {
        const struct gm_expr *range = gm_rewrite(&self->bounder, base);
        if (range->lo < 0 && range->hi > 0)
            self->mirrored = gm_set_union(arena, self->mirrored, base->variables);
    }
}

static bool has_factor(const struct gm_expr *product, const struct gm_array *array)
{
    for (; product->op == GM_MUL; product = product->args[0])
        if (product->args[1]->op == GM_LOAD && product->args[1]->array == array)
            return true;
    return product->op == GM_LOAD && product->array == array;
}

/* The argument whose sign `e` does not see, or NULL. */
static const struct gm_expr *base_of_even(const struct gm_expr *e)
{
    if (e->op == GM_ABS || e->op == GM_COS || e->op == GM_COSH)
        return e->args[0];
    if (e->op != GM_POW && e->op != GM_MUL)
        return NULL;
    const struct gm_expr *a = e->args[0], *b = e->args[1];
    if (e->op == GM_POW)
        return b->lo == b->hi && fmod(b->lo, 2) == 0 ? a : NULL;
    return a == b || (b->op == GM_LOAD && has_factor(a, b->array)) ? b : NULL;
}

static void walk(struct search *self, const struct gm_expr *e)
{
    if (!e->variables.count || !gm_map_visit(self->model->ir->arena, &self->seen, e))
        return;
    if (e->op == GM_LOAD && e->array->body)
        walk(self, e->array->body);
    for (int i = 0; i < e->arg_count; i++)
        walk(self, e->args[i]);
    const struct gm_expr *base = base_of_even(e);
    if (base)
        note_base(self, base);
}

struct gm_set gm_mirrored_variables(const struct gm_model *model)
{
    struct search self = {{model->ir, .rule = bounded}, .model = model};
    struct gm_exprs parameters = {0};
    for (size_t t = 0; t < model->joint.count; t++)
        if (model->joint.items[t].law)
            gm_law_exprs(model->ir, model->joint.items[t].law, &parameters);
    for (size_t i = 0; i < parameters.count; i++)
        walk(&self, parameters.items[i]);
    return self.mirrored;
}
