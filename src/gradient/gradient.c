#include "gradient/gradient.h"

#include "gradient/partials.h"
#include "gradient/sharing.h"
#include "gradient/smooth.h"
#include "ir/rewrite.h"

#include <glib.h>
#include <math.h>

enum { MOST_POINTS = 1 << 28 };

/* The derivative of the whole by one part, as a product. The factor that has no index is kept
 * apart, so that it is taken outside sums.
 *
 * Where a branch is not taken, or a pole meets a factor of 0, the product may be 0 * inf or
 * 0 * NaN. If the whole is finite there is no other way to NaN, so a product that may have gone
 * that way is put right before it is added to anything. */
struct adjoint {
    const struct gm_expr *outer, *inner; /* NULL if it is 0 */
    bool is_wild;                        /* it has been through a branch or a pole */
    bool may_be_spoilt;                  /* and a factor too */
};

/* A scalar, a row or an array. The adjoint of the last two is at each point of `loop`. */
struct node {
    const struct gm_expr *e;
    const struct gm_array *array;
    struct gm_loop loop;
    struct adjoint adjoint;
};

struct pass {
    struct gm_ir *ir;
    struct gm_set moving, leaves;
    struct gm_sharing *sharing;
    GHashTable *nodes;                   /* by expression or array */
    struct GM_LIST(struct node *) order; /* each after its parts */
    const char *failure;
};

static bool moves(const struct pass *self, const struct gm_expr *e)
{
    return !e->is_int && gm_sets_meet(e->variables, self->moving);
}

static struct node *node_of(const struct pass *self, const void *key)
{
    return g_hash_table_lookup(self->nodes, key);
}

static void add_node(struct pass *self, const void *key, struct node node)
{
    struct node *kept = GM_COPY(self->ir->arena, struct node, &node, 1);
    g_hash_table_insert(self->nodes, (gpointer)key, kept);
    GM_PUSH(self->ir->arena, &self->order, kept);
}

static void list_nodes(struct pass *self, const struct gm_expr *e)
{
    if (!moves(self, e) || node_of(self, e))
        return;
    for (int i = 0; i < e->arg_count; i++)
        list_nodes(self, e->args[i]);
    if (e->op == GM_LOAD && e->array->body && !node_of(self, e->array)) {
        list_nodes(self, e->array->body);
        add_node(self, e->array,
                 (struct node){.array = e->array, .loop = gm_loop_over(self->ir, e->array)});
    }
    struct node node = {.e = e};
    if (gm_is_row(e))
        node.loop = gm_loop_of(gm_index_new(self->ir, "element", 1, (double)e->size));
    add_node(self, e, node);
}

/* Arithmetic of adjoints */

static const struct gm_expr *product(struct gm_ir *ir, const struct gm_expr *a,
                                     const struct gm_expr *b)
{
    return gm_equals(a, 1) ? b : gm_mul(ir, a, b);
}

static struct adjoint times(struct gm_ir *ir, struct adjoint a, const struct gm_expr *factor)
{
    a.may_be_spoilt |= a.is_wild && (factor->op != GM_CONSTANT || !isnormal(factor->value));
    for (int side = 0; factor->indices.count && factor->op == GM_MUL && side < 2; side++)
        if (factor->args[side]->op == GM_CONSTANT)
            return times(ir, times(ir, a, factor->args[side]), factor->args[!side]);
    if (!factor->indices.count)
        a.outer = product(ir, a.outer, factor);
    else if (factor->op == GM_DIV && gm_equals(factor->args[0], 1))
        a.inner = gm_div(ir, a.inner, factor->args[1]);
    else
        a.inner = product(ir, a.inner, factor);
    return a;
}

static const struct gm_expr *unspoilt(struct gm_ir *ir, struct adjoint a, const struct gm_expr *e)
{
    return a.may_be_spoilt ? gm_else(ir, e, gm_real(ir, 0)) : e;
}

static const struct gm_expr *value_of(struct gm_ir *ir, struct adjoint a)
{
    return a.outer ? unspoilt(ir, a, product(ir, a.inner, a.outer)) : gm_real(ir, 0);
}

static struct adjoint only_where(struct gm_ir *ir, struct adjoint a,
                                 const struct gm_expr *condition)
{
    if (gm_equals(condition, 1))
        return a;
    a.inner = gm_select(ir, gm_else(ir, condition, gm_int(ir, 0)), a.inner, gm_real(ir, 0));
    a.may_be_spoilt |= a.outer->op != GM_CONSTANT;
    a.is_wild = true;
    return a;
}

static struct adjoint summed(struct gm_ir *ir, struct adjoint a, const struct gm_loop *loop)
{
    if (loop->count)
        a.inner = unspoilt(ir, a, a.inner);
    for (int d = loop->count - 1; d >= 0; d--)
        if (gm_uses_index(a.inner, loop->index[d]))
            a.inner = gm_reduce(ir, GM_SUM, loop->index[d], a.inner);
        else
            a.outer = gm_mul(ir, a.outer, gm_real(ir, (double)gm_index_count(loop->index[d])));
    if (!a.inner->indices.count) {
        a.outer = product(ir, a.inner, a.outer);
        a.inner = gm_real(ir, 1);
    }
    return a;
}

static void accumulate(struct gm_ir *ir, struct node *node, struct adjoint a)
{
    const struct adjoint old = node->adjoint;
    if (!old.outer) {
        node->adjoint = a;
        return;
    }
    struct adjoint sum = {gm_real(ir, 1), .is_wild = old.is_wild || a.is_wild};
    const bool is_sound = !old.may_be_spoilt && !a.may_be_spoilt;
    if (is_sound && old.inner == a.inner)
        sum = (struct adjoint){gm_add(ir, old.outer, a.outer), a.inner, sum.is_wild, false};
    else if (is_sound && old.outer == a.outer)
        sum = (struct adjoint){a.outer, gm_add(ir, old.inner, a.inner), sum.is_wild, false};
    else if (is_sound && gm_equals(a.outer, -1))
        sum.inner = gm_sub(ir, value_of(ir, old), a.inner);
    else if (is_sound && gm_equals(old.outer, -1))
        sum.inner = gm_sub(ir, value_of(ir, a), old.inner);
    else
        sum.inner = gm_add(ir, value_of(ir, old), value_of(ir, a));
    node->adjoint = summed(ir, sum, &(struct gm_loop){0});
}

/* The indices at which `e` takes `part`, and that `part` does not depend on. */
static struct gm_loop repeats(struct pass *self, const struct gm_expr *e,
                              const struct gm_expr *part)
{
    struct gm_loop own = {0}, all = e->loop ? *e->loop : (struct gm_loop){0}, extra = {0};
    if (!gm_loop_cover(self->ir, &all, e) || gm_loop_size(&all) > MOST_POINTS ||
        (part && !gm_free_loop(self->ir, part, NULL, &own)))
        self->failure = "a sum with so many terms";
    /* The order of their making is that of their nesting. */
    for (int d = 0; d < all.count; d++) {
        if (gm_loop_has(&own, all.index[d]))
            continue;
        int at = extra.count++;
        for (; at > 0 && extra.index[at - 1]->id > all.index[d]->id; at--)
            extra.index[at] = extra.index[at - 1];
        extra.index[at] = all.index[d];
    }
    return extra;
}

static void pass_on(struct pass *self, const struct gm_expr *e, const struct gm_expr *part,
                    struct adjoint a)
{
    const struct gm_loop extra = repeats(self, e, part);
    accumulate(self->ir, node_of(self, part), summed(self->ir, a, &extra));
}

/* Reads of arrays and rows */

/* If each of `extra` is added or subtracted in a dimension of its own, each element is read at
 * most once, and its adjoint needs no sum. */
static bool read_once(struct pass *self, struct node *whole, const struct gm_expr *const *index,
                      const struct gm_loop *extra, struct adjoint a)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *values[GM_MAX_LOOP] = {0}, *is_read = gm_int(ir, 1);
    for (int d = 0; d < whole->loop.count; d++) {
        const struct gm_expr *element = gm_index_value(ir, whole->loop.index[d]), *matches = NULL;
        for (int k = 0; k < extra->count; k++) {
            if (!gm_uses_index(index[d], extra->index[k]))
                continue;
            if (matches || values[k])
                return false;
            values[k] = gm_solve_for(ir, index[d], extra->index[k], element);
            if (!values[k])
                return false;
            matches = gm_lies_in(ir, values[k], extra->index[k]);
            values[k] = gm_binary(
                ir, GM_MIN, gm_binary(ir, GM_MAX, values[k], gm_int(ir, extra->index[k]->first)),
                gm_int(ir, extra->index[k]->last));
            if (gm_equals(matches, 1))
                values[k] = gm_solve_for(ir, index[d], extra->index[k], element);
        }
        is_read = gm_and(ir, is_read, matches ? matches : gm_binary(ir, GM_EQ, index[d], element));
    }
    for (int k = 0; k < extra->count; k++)
        if (!values[k])
            return false;
    a.inner = gm_view(self->sharing, a.inner, extra, values);
    accumulate(ir, whole, only_where(ir, a, is_read));
    return true;
}

/* Otherwise it is a sum over a group, in the form that the optimiser does in one pass. */
static void pass_to_elements(struct pass *self, struct node *whole, const struct gm_expr *read,
                             const struct gm_expr *const *index, struct adjoint a)
{
    struct gm_ir *ir = self->ir;
    const struct gm_loop extra = repeats(self, read, whole->e);
    if (read_once(self, whole, index, &extra, a))
        return;
    const struct gm_expr *term = unspoilt(ir, a, a.inner);
    for (int d = whole->loop.count - 1; d >= 0; d--)
        term = gm_select(ir,
                         gm_binary(ir, GM_EQ, gm_else(ir, index[d], gm_int(ir, 0)),
                                   gm_index_value(ir, whole->loop.index[d])),
                         term, gm_real(ir, 0));
    a.inner = gm_reduce_over(ir, GM_SUM, &extra, term);
    a.may_be_spoilt &= a.outer->op != GM_CONSTANT;
    a.is_wild = true;
    accumulate(ir, whole, a);
}

static struct adjoint adjoint_at(struct pass *self, const struct node *whole,
                                 const struct gm_expr *const *index)
{
    struct adjoint a = whole->adjoint;
    a.inner = gm_view(self->sharing, a.inner, &whole->loop, index);
    return a;
}

static void through_let(struct pass *self, const struct node *node)
{
    const struct gm_array *let = node->array;
    const struct gm_expr *index[GM_MAX_LOOP];
    struct gm_loop unused = {0};
    gm_loop_indices(self->ir, &let->loop, index);
    for (int d = 0; d < let->rank; d++)
        if (!gm_uses_index(let->body, let->loop.index[d]))
            unused.index[unused.count++] = let->loop.index[d];
    if (moves(self, let->body))
        accumulate(self->ir, node_of(self, let->body),
                   summed(self->ir, adjoint_at(self, node, index), &unused));
}

static void through_join(struct pass *self, const struct node *node)
{
    struct gm_ir *ir = self->ir;
    double before = 0;
    for (int i = 0; i < node->e->arg_count; i++) {
        const struct gm_expr *part = node->e->args[i];
        if (moves(self, part)) {
            const struct gm_expr *position =
                gm_add(ir, gm_loop_position(ir, &node_of(self, part)->loop), gm_int(ir, before));
            pass_on(self, node->e, part, adjoint_at(self, node, &position));
        }
        before += (double)gm_size_of(part);
    }
}

/* Scalars */

static const struct gm_expr *is_among_terms(struct gm_ir *ir, const struct gm_expr *reduction)
{
    const struct gm_expr *index = gm_index_value(ir, reduction->loop->index[0]);
    return gm_and(ir, gm_binary(ir, GM_LE, reduction->args[1], index),
                  gm_binary(ir, GM_LE, index, reduction->args[2]));
}

static void through_operation(struct pass *self, const struct node *node)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *e = node->e;
    for (int i = 0; i < e->arg_count; i++) {
        const struct gm_partial partial =
            moves(self, e->args[i]) ? gm_partial_of(ir, e, i) : (struct gm_partial){0};
        if (!partial.value)
            continue;
        struct adjoint a = node->adjoint;
        a.is_wild |= partial.has_pole;
        a = times(ir, a, partial.value);
        if (partial.condition)
            a = only_where(ir, a, partial.condition);
        pass_on(self, e, e->args[i], e->loop ? only_where(ir, a, is_among_terms(ir, e)) : a);
    }
}

static void through_expression(struct pass *self, const struct node *node)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *e = node->e;
    if (gm_is_element_op(e->op) || gm_is_reduction(e) || e->op == GM_APPLY) {
        through_operation(self, node);
    } else if (e->op == GM_LOAD) {
        /* It may move only by its index. */
        if (node_of(self, e->array))
            pass_to_elements(self, node_of(self, e->array), e, e->args, node->adjoint);
    } else if (e->op == GM_PICK) {
        if (moves(self, e->args[0]))
            pass_to_elements(self, node_of(self, e->args[0]), e, e->args + 1, node->adjoint);
    } else if (e->op == GM_ROW) {
        const struct gm_expr *position = gm_loop_position(ir, e->loop);
        pass_on(self, e, e->args[0], adjoint_at(self, node, &position));
    } else if (e->op == GM_JOIN) {
        through_join(self, node);
    } else {
        self->failure = e->op == GM_CALL ? e->routine->name : "a let that reads its own elements";
    }
}

static void share(struct pass *self, struct gm_derivative *derivatives, size_t count)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr **rows = GM_NEW(ir->arena, const struct gm_expr *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct node *node = node_of(self, derivatives[i].by);
        derivatives[i].loop = node->loop;
        rows[i] = gm_row_over(ir, &node->loop, value_of(ir, node->adjoint));
    }
    /* This keeps a lone row inside a join. */
    rows[count] = gm_real(ir, 0);
    const struct gm_expr *all = gm_share(self->sharing, gm_join(ir, (int)count + 1, rows));
    for (size_t i = 0; i < count; i++)
        derivatives[i].value = derivatives[i].loop.count ? all->args[i]->args[0] : all->args[i];
}

const char *gm_gradient(struct gm_ir *ir, const struct gm_expr *e,
                        struct gm_derivative *derivatives, size_t count)
{
    const struct gm_span outer = gm_build_at(ir, GM_NOWHERE);
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    struct pass self = {.ir = ir, .nodes = nodes};
    for (size_t i = 0; i < count; i++) {
        const struct gm_array *by = derivatives[i].by;
        self.leaves = gm_set_with(ir->arena, self.leaves, by->id);
        self.moving = gm_set_union(ir->arena, self.moving,
                                   by->body ? by->body->variables : gm_set_of(ir->arena, by->id));
        add_node(&self, by, (struct node){.array = by, .loop = gm_loop_over(ir, by)});
    }
    self.sharing = gm_sharing_new(ir, self.moving);
    e = gm_smooth(ir, e, self.moving, self.leaves);
    list_nodes(&self, e);
    if (moves(&self, e))
        node_of(&self, e)->adjoint = (struct adjoint){gm_real(ir, 1), .inner = gm_real(ir, 1)};
    for (size_t n = self.order.count; n-- > count && !self.failure;) {
        const struct node *node = self.order.items[n];
        if (node->adjoint.outer)
            (node->e ? through_expression : through_let)(&self, node);
    }
    if (!self.failure)
        share(&self, derivatives, count);
    ir->here = outer;
    return self.failure;
}
