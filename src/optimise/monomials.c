#include "optimise/monomials.h"

enum { MOST_MONOMIALS = 24, MOST_VISITS = 400, MOST_INNER_INDICES = 2 };

struct splitter {
    struct gm_ir *ir;
    const struct gm_loop *loop;
    bool is_in_slice;
    int visits;
};

static bool is_steady(const struct splitter *self, const struct gm_expr *e)
{
    return self->is_in_slice ? !e->is_random : gm_is_fixed(e);
}

static struct gm_monomials factor(const struct splitter *self, const struct gm_expr *e)
{
    const struct gm_expr *one = gm_int(self->ir, 1);
    struct gm_monomial monomial = {.mask = one, .steady = one, .outer = one, .moving = one};
    if (e->op == GM_CONSTANT || (gm_uses_loop(e, self->loop) && is_steady(self, e)))
        monomial.steady = e;
    else
        *(gm_uses_loop(e, self->loop) ? &monomial.moving : &monomial.outer) = e;
    struct gm_monomials list = {0};
    GM_PUSH(self->ir->arena, &list, monomial);
    return list;
}

static struct gm_monomials join(struct gm_arena *arena, struct gm_monomials a,
                                struct gm_monomials b)
{
    for (size_t i = 0; i < b.count; i++)
        GM_PUSH(arena, &a, b.items[i]);
    return a;
}

static struct gm_monomials scale(struct gm_ir *ir, struct gm_monomials list, struct gm_monomial by)
{
    for (size_t i = 0; i < list.count; i++) {
        struct gm_monomial *m = &list.items[i];
        m->inner = gm_loop_join(&by.inner, &m->inner);
        m->mask = gm_equals(m->mask, 1) ? by.mask : gm_and(ir, by.mask, m->mask);
        m->steady = gm_mul(ir, m->steady, by.steady);
        m->outer = gm_mul(ir, m->outer, by.outer);
        m->moving = gm_mul(ir, m->moving, by.moving);
    }
    return list;
}

static struct gm_monomial unit(const struct splitter *self)
{
    return factor(self, gm_int(self->ir, 1)).items[0];
}

static struct gm_monomials split(struct splitter *self, const struct gm_expr *e);

static struct gm_monomials split_product(struct splitter *self, const struct gm_expr *e)
{
    if (e->args[0] == e->args[1])
        return factor(self, e);
    const struct gm_monomials a = split(self, e->args[0]), b = split(self, e->args[1]);
    if (a.count == 1 && !a.items[0].inner.count)
        return scale(self->ir, b, a.items[0]);
    return b.count == 1 && !b.items[0].inner.count ? scale(self->ir, a, b.items[0])
                                                   : factor(self, e);
}

static struct gm_monomials split_branch(struct splitter *self, const struct gm_expr *condition,
                                        const struct gm_expr *branch)
{
    struct gm_monomial masked = unit(self);
    masked.mask = condition;
    return gm_equals(branch, 0) ? (struct gm_monomials){0}
                                : scale(self->ir, split(self, branch), masked);
}

static struct gm_monomials split_inner_sum(struct splitter *self, const struct gm_expr *e)
{
    const struct gm_monomials list = split(self, e->args[0]);
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].inner.count == MOST_INNER_INDICES)
            return factor(self, e);
    struct gm_monomial summed = unit(self);
    summed.inner = *e->loop;
    return scale(self->ir, list, summed);
}

static struct gm_monomials split_once(struct splitter *self, const struct gm_expr *e)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *const *args = e->args;
    switch (e->op) {
    case GM_ADD:
    case GM_SUB: {
        const struct gm_monomial sign = factor(self, gm_int(ir, e->op == GM_ADD ? 1 : -1)).items[0];
        const struct gm_monomials first = split(self, args[0]);
        return join(ir->arena, first, scale(ir, split(self, args[1]), sign));
    }
    case GM_MUL:
        return split_product(self, e);
    case GM_DIV: {
        const struct gm_monomial by = factor(self, gm_div(ir, gm_real(ir, 1), args[1])).items[0];
        return scale(ir, split(self, args[0]), by);
    }
    case GM_SELECT: {
        if (!is_steady(self, args[0]))
            return factor(self, e);
        const struct gm_monomials then = split_branch(self, args[0], args[1]);
        return join(ir->arena, then, split_branch(self, gm_not(ir, args[0]), args[2]));
    }
    case GM_SUM:
        return args[2]->op == GM_CONSTANT ? split_inner_sum(self, e) : factor(self, e);
    case GM_PICK:
        /* A let that is read once through. */
        if (args[0]->op == GM_ROW && args[0]->loop->count == 1 && args[1]->op == GM_INDEX &&
            args[0]->loop->index[0]->first == 1 && !e->args[1]->may_fail && args[1]->lo >= 1 &&
            args[1]->hi <= (double)args[0]->size)
            return split(self, gm_substitute(ir, args[0]->args[0], args[0]->loop, args + 1));
        return factor(self, e);
    default:
        return factor(self, e);
    }
}

static struct gm_monomials split(struct splitter *self, const struct gm_expr *e)
{
    if (!gm_uses_loop(e, self->loop) || is_steady(self, e) || self->visits++ > MOST_VISITS)
        return factor(self, e);
    const struct gm_monomials list = split_once(self, e);
    return list.count > MOST_MONOMIALS ? factor(self, e) : list;
}

struct gm_monomials gm_monomials_of(struct gm_ir *ir, const struct gm_expr *term,
                                    const struct gm_loop *loop, bool is_in_slice)
{
    return split(&(struct splitter){ir, loop, is_in_slice, 0}, term);
}

const struct gm_expr *gm_monomial_weight(struct gm_ir *ir, const struct gm_monomial *monomial)
{
    const struct gm_expr *mask = monomial->mask, *zero = gm_int(ir, 0);
    /* Written as the other branch, a negated test can still be recognised. */
    if (mask->op == GM_EQ && gm_equals(mask->args[1], 0))
        return gm_select(ir, mask->args[0], zero, monomial->steady);
    return gm_select(ir, mask, monomial->steady, zero);
}
