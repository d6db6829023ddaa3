#include "optimise/monomials.h"

#include <glib.h>

enum { DEEPEST_PRODUCT = 8, MANY_MONOMIALS = 64 };

struct splitting {
    struct gm_splitter *by;
    struct gm_ir *ir;
    GHashTable *done; /* expression to struct gm_monomials */
};

const struct gm_expr *gm_real_product(struct gm_ir *ir, const struct gm_expr *a,
                                      const struct gm_expr *b)
{
    if (gm_equals(a, 1) || gm_equals(b, 1))
        return gm_equals(a, 1) ? b : a;
    return gm_mul(ir, a->is_int && b->is_int ? gm_mul(ir, a, gm_real(ir, 1)) : a, b);
}

static struct gm_monomial unit(const struct splitting *self)
{
    const struct gm_expr *one = gm_int(self->ir, 1);
    return (struct gm_monomial){.mask = one, .steady = one, .outer = one, .moving = one};
}

static enum gm_factor_role role_of(const struct splitting *self, const struct gm_expr *e)
{
    return self->by->role_of(self->by, e);
}

/* Multiplies or divides by a factor. A steady one gives up those of its own that are outer. */
static void take_factor(const struct splitting *self, struct gm_monomial *m,
                        const struct gm_expr *factor, enum gm_factor_role role, bool divides,
                        int depth)
{
    if (role == GM_STEADY && depth < DEEPEST_PRODUCT && !factor->is_whole &&
        (factor->op == GM_MUL || factor->op == GM_DIV)) {
        for (int side = 0; side < 2; side++)
            take_factor(self, m, factor->args[side],
                        role_of(self, factor->args[side]) == GM_OUTER ? GM_OUTER : GM_STEADY,
                        divides != (side && factor->op == GM_DIV), depth + 1);
        return;
    }
    const struct gm_expr **part = role == GM_STEADY  ? &m->steady
                                  : role == GM_OUTER ? &m->outer
                                                     : &m->moving;
    *part = divides ? gm_div(self->ir, *part, factor) : gm_real_product(self->ir, *part, factor);
}

static struct gm_monomial factor_of(const struct splitting *self, const struct gm_expr *e,
                                    enum gm_factor_role role, bool divides)
{
    struct gm_monomial m = unit(self);
    take_factor(self, &m, e, role, divides, 0);
    return m;
}

/* The lists are many and may be long, so they are on the heap until the splitting ends. */
static void push(struct gm_monomials *list, struct gm_monomial m)
{
    if (list->count == list->capacity) {
        list->capacity += list->capacity / 2 + 1;
        list->items = g_renew(struct gm_monomial, list->items, list->capacity);
    }
    list->items[list->count++] = m;
}

static void free_list(gpointer list)
{
    g_free(((struct gm_monomials *)list)->items);
    g_free(list);
}

/* False unless one monomial can stand for both. */
static bool merge(const struct splitting *self, struct gm_monomial *into,
                  const struct gm_monomial *m)
{
    struct gm_ir *ir = self->ir;
    if (into->moving != m->moving || into->mask != m->mask ||
        !gm_loops_equal(&into->inner, &m->inner))
        return false;
    for (int d = 0; d < m->inner.count; d++)
        if (into->sums[d] != m->sums[d])
            return false;
    const bool shares_steady = into->steady == m->steady;
    const struct gm_expr *sum = shares_steady
                                    ? gm_add(ir, into->outer, m->outer)
                                    : gm_add(ir, gm_real_product(ir, into->steady, into->outer),
                                             gm_real_product(ir, m->steady, m->outer));
    const enum gm_factor_role role = role_of(self, sum);
    /* Two ints may overflow in this order, though not as they were written. */
    if (sum->op == GM_WITHIN || (!shares_steady && role == GM_MOVING))
        return false;
    into->steady = shares_steady ? into->steady : role == GM_STEADY ? sum : gm_int(ir, 1);
    into->outer = shares_steady || role == GM_OUTER ? sum : gm_int(ir, 1);
    return true;
}

static struct gm_monomials split(const struct splitting *self, const struct gm_expr *e);

/* Adds the monomials of `e`, each times `by`. */
static void add_scaled(const struct splitting *self, struct gm_monomials *list,
                       const struct gm_expr *e, const struct gm_monomial *by, bool is_int)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *(*times)(struct gm_ir *, const struct gm_expr *, const struct gm_expr *) =
        is_int ? gm_mul : gm_real_product;
    const struct gm_monomials parts = split(self, e);
    /* Where there are many, a set tells which can have no like in the list. */
    g_autoptr(GHashTable) met = parts.count > MANY_MONOMIALS ? g_hash_table_new(NULL, NULL) : NULL;
    for (size_t i = 0; met && i < list->count; i++)
        g_hash_table_add(met, (gpointer)list->items[i].moving);
    for (size_t p = 0; p < parts.count; p++) {
        struct gm_monomial m = parts.items[p];
        m.mask = gm_equals(m.mask, 1) ? by->mask : gm_and(ir, by->mask, m.mask);
        m.steady = times(ir, m.steady, by->steady);
        m.outer = times(ir, m.outer, by->outer);
        m.moving = times(ir, m.moving, by->moving);
        size_t like = met && g_hash_table_add(met, (gpointer)m.moving) ? list->count : 0;
        while (like < list->count && !merge(self, &list->items[like], &m))
            like++;
        if (like == list->count && !gm_equals(m.mask, 0))
            push(list, m);
    }
}

/* Each function below adds the monomials of `e` to `list`, or is false if it must stay whole. */

/* A long sum leans to the left, and its partial sums need no lists of their own. */
static bool add_terms(const struct splitting *self, struct gm_monomials *list,
                      const struct gm_expr *e)
{
    struct gm_exprs links = {0};
    for (; gm_is_add_or_sub(e->op) && role_of(self, e) == GM_MOVING; e = e->args[0])
        GM_PUSH(self->ir->arena, &links, e);
    const struct gm_expr *minus_one = gm_int(self->ir, -1);
    const struct gm_monomial signs[] = {
        unit(self), factor_of(self, minus_one, role_of(self, minus_one), false)};
    add_scaled(self, list, e, &signs[0], e->is_int);
    for (size_t i = links.count; i-- > 0 && list->count <= self->by->most_monomials;) {
        e = links.items[i];
        add_scaled(self, list, e->args[1], &signs[e->op == GM_SUB], e->is_int);
    }
    return true;
}

static bool add_product(const struct splitting *self, struct gm_monomials *list,
                        const struct gm_expr *e)
{
    const bool divides = e->op == GM_DIV;
    for (int closely = 0; closely < 2; closely++)
        for (int side = 1; side >= (int)divides; side--) {
            const struct gm_expr *factor = e->args[side];
            const enum gm_factor_role role = closely && self->by->is_steady(self->by, factor)
                                                 ? GM_STEADY
                                                 : role_of(self, factor);
            if (role == GM_MOVING && !(divides && closely))
                continue;
            const struct gm_monomial by = factor_of(self, factor, role, divides);
            add_scaled(self, list, e->args[!side], &by, e->is_int);
            return true;
        }
    for (int side = 0; side < 2 && e->args[0] != e->args[1]; side++) {
        const struct gm_monomials own = split(self, e->args[side]);
        if (own.count == 1 && !own.items->inner.count) {
            add_scaled(self, list, e->args[!side], own.items, e->is_int);
            return true;
        }
    }
    return false;
}

static bool add_branches(const struct splitting *self, struct gm_monomials *list,
                         const struct gm_expr *e)
{
    if (!self->by->is_steady(self->by, e->args[0]))
        return false;
    for (int branch = 1; branch <= 2; branch++) {
        struct gm_monomial masked = unit(self);
        masked.mask = branch == 1 ? e->args[0] : gm_not(self->ir, e->args[0]);
        if (!gm_equals(e->args[branch], 0))
            add_scaled(self, list, e->args[branch], &masked, e->is_int);
    }
    return true;
}

static bool add_inner_sum(const struct splitting *self, struct gm_monomials *list,
                          const struct gm_expr *e)
{
    struct gm_splitter *by = self->by;
    if ((e->args[2]->op != GM_CONSTANT && !by->takes_any_ends) || !by->is_steady(by, e->args[1]) ||
        !by->is_steady(by, e->args[2]))
        return false;
    const struct gm_monomials terms = split(self, e->args[0]);
    for (size_t i = 0; i < terms.count; i++) {
        struct gm_monomial m = terms.items[i];
        if (m.inner.count >= by->most_inner)
            return false;
        for (int d = m.inner.count; d > 0; d--)
            m.sums[d] = m.sums[d - 1];
        m.sums[0] = e;
        m.inner = gm_loop_join(e->loop, &m.inner);
        push(list, m);
    }
    return true;
}

static bool add_parts(const struct splitting *self, struct gm_monomials *list,
                      const struct gm_expr *e)
{
    if (gm_is_add_or_sub(e->op))
        return add_terms(self, list, e);
    if (e->op == GM_MUL || e->op == GM_DIV)
        return add_product(self, list, e);
    if (e->op == GM_SELECT)
        return add_branches(self, list, e);
    if (e->op == GM_SUM)
        return add_inner_sum(self, list, e);
    const struct gm_expr *opened = self->by->opened(self->by, e);
    const struct gm_monomials inside = opened ? split(self, opened) : (struct gm_monomials){0};
    for (size_t i = 0; i < inside.count; i++)
        push(list, inside.items[i]);
    return opened;
}

static struct gm_monomials split(const struct splitting *self, const struct gm_expr *e)
{
    const struct gm_monomials *known = g_hash_table_lookup(self->done, e);
    if (known)
        return *known;
    struct gm_splitter *by = self->by;
    const enum gm_factor_role role = role_of(self, e);
    struct gm_monomials *list = g_new0(struct gm_monomials, 1);
    const bool is_split = role == GM_MOVING && by->work_left && add_parts(self, list, e);
    by->has_met_limit |= !by->work_left || list->count > by->most_monomials;
    if (!is_split || list->count > by->most_monomials) {
        g_free(list->items);
        *list = (struct gm_monomials){0};
        push(list, factor_of(self, e, role, false));
    }
    by->work_left -= MIN(by->work_left, list->count);
    g_hash_table_insert(self->done, (gpointer)e, list);
    return *list;
}

struct gm_monomials gm_monomials_of(struct gm_splitter *splitter, const struct gm_expr *e)
{
    g_autoptr(GHashTable) done = g_hash_table_new_full(NULL, NULL, NULL, free_list);
    const struct gm_monomials all = split(&(struct splitting){splitter, splitter->ir, done}, e);
    return (struct gm_monomials){
        GM_COPY(splitter->ir->arena, struct gm_monomial, all.items, all.count), all.count,
        all.count};
}
