#include "gradient/gradient.h"

#include "family/form.h"
#include "gradient/partials.h"
#include "gradient/reverse.h"
#include "gradient/smooth.h"
#include "ir/rewrite.h"

#include <float.h>

enum { MOST_POINTS = 1 << 28 };

static void add_part(struct gm_reverse_pass *self, const void *key, struct gm_reverse_part part)
{
    struct gm_reverse_part *kept = GM_COPY(self->ir->arena, struct gm_reverse_part, &part, 1);
    g_hash_table_insert(self->parts, (gpointer)key, kept);
    GM_PUSH(self->ir->arena, &self->order, kept);
}

static bool list_array(struct gm_reverse_pass *self, const struct gm_array *array)
{
    if (!gm_part_of(self, array) && array->body && !self->held.count &&
        gm_list_parts(self, array->body))
        add_part(self, array,
                 (struct gm_reverse_part){.array = array, .loop = gm_loop_over(self->ir, array)});
    return gm_part_of(self, array) != NULL;
}

bool gm_list_parts(struct gm_reverse_pass *self, const struct gm_expr *e)
{
    if (!e || e->is_int || !gm_sets_meet(e->variables, self->moving))
        return false;
    if (g_hash_table_contains(self->parts, e))
        return gm_part_of(self, e) != NULL;
    /* Its two derivatives would cancel. */
    if (gm_log_sum_shift(e) && e->args[0]->op == GM_MAX && gm_equals(e->args[0]->args[1], -DBL_MAX))
        g_hash_table_insert(self->parts, (gpointer)e->args[0], NULL);
    struct gm_reverse_part part = {.e = e};
    bool moves = e->op == GM_PICK && e->args[0] == self->leaf_row;
    if (e->op == GM_RECURRENCE)
        moves = e != self->leaf_row && gm_list_recurrence(self, &part);
    else if (e->op == GM_LOAD)
        moves = list_array(self, e->array);
    else
        for (int i = 0; i < e->arg_count; i++)
            moves |= gm_list_parts(self, e->args[i]);
    if (gm_is_row(e))
        part.loop = gm_loop_of(gm_index_new(self->ir, "element", 1, (double)e->size));
    if (moves)
        add_part(self, e, part);
    else
        g_hash_table_insert(self->parts, (gpointer)e, NULL);
    return moves;
}

/* The indices at which `e` takes `part`, and that `part` does not depend on. */
static struct gm_loop repeats(struct gm_reverse_pass *self, const struct gm_expr *e,
                              const struct gm_expr *part)
{
    struct gm_loop own = {0}, all = e->loop ? *e->loop : (struct gm_loop){0}, extra = {0};
    if (!gm_loop_cover(self->ir, &all, e) || gm_loop_size(&all) > MOST_POINTS ||
        (part && !gm_free_loop(self->ir, part, NULL, &own)))
        self->failure = "a sum with so many terms";
    /* The order of their making is that of their nesting. */
    for (int d = 0; d < all.count; d++) {
        if (gm_loop_has(&own, all.index[d]) || gm_loop_has(&self->held, all.index[d]))
            continue;
        int at = extra.count++;
        for (; at > 0 && extra.index[at - 1]->id > all.index[d]->id; at--)
            extra.index[at] = extra.index[at - 1];
        extra.index[at] = all.index[d];
    }
    return extra;
}

void gm_pass_on(struct gm_reverse_pass *self, const struct gm_expr *e, const struct gm_expr *part,
                struct gm_adjoint a)
{
    if (!gm_part_of(self, part))
        return;
    const struct gm_loop extra = repeats(self, e, part);
    gm_accumulate(self->ir, &gm_part_of(self, part)->adjoint,
                  gm_adjoint_summed(self->ir, a, &extra));
}

/* Reads of arrays and rows */

/* If each of `extra` is added or subtracted in a dimension of its own, each element is read at
 * most once, and its adjoint needs no sum. */
static bool read_once(struct gm_reverse_pass *self, struct gm_reverse_part *whole,
                      const struct gm_expr *const *index, const struct gm_loop *extra,
                      struct gm_adjoint a)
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
    gm_accumulate(ir, &whole->adjoint, gm_adjoint_where(ir, a, is_read));
    return true;
}

/* Otherwise it is a sum over a group, in the form that the optimiser does in one pass. */
static void pass_to_elements(struct gm_reverse_pass *self, struct gm_reverse_part *whole,
                             const struct gm_expr *read, const struct gm_expr *const *index,
                             struct gm_adjoint a)
{
    struct gm_ir *ir = self->ir;
    const struct gm_loop extra = repeats(self, read, whole->e);
    if (read_once(self, whole, index, &extra, a))
        return;
    const struct gm_expr *term = gm_unspoilt(ir, a, a.inner);
    for (int d = whole->loop.count - 1; d >= 0; d--)
        term = gm_select(ir,
                         gm_binary(ir, GM_EQ, gm_else(ir, index[d], gm_int(ir, 0)),
                                   gm_index_value(ir, whole->loop.index[d])),
                         term, gm_real(ir, 0));
    a.inner = gm_reduce_over(ir, GM_SUM, &extra, term);
    a.may_be_spoilt &= a.outer->op != GM_CONSTANT;
    a.is_wild = true;
    gm_accumulate(ir, &whole->adjoint, a);
}

static struct gm_adjoint adjoint_at(struct gm_reverse_pass *self,
                                    const struct gm_reverse_part *whole,
                                    const struct gm_expr *const *index)
{
    struct gm_adjoint a = whole->adjoint;
    a.inner = gm_view(self->sharing, a.inner, &whole->loop, index);
    return a;
}

static void through_let(struct gm_reverse_pass *self, const struct gm_reverse_part *node)
{
    const struct gm_array *let = node->array;
    const struct gm_expr *index[GM_MAX_LOOP];
    struct gm_loop unused = {0};
    gm_loop_indices(self->ir, &let->loop, index);
    for (int d = 0; d < let->rank; d++)
        if (!gm_uses_index(let->body, let->loop.index[d]))
            unused.index[unused.count++] = let->loop.index[d];
    gm_accumulate(self->ir, &gm_part_of(self, let->body)->adjoint,
                  gm_adjoint_summed(self->ir, adjoint_at(self, node, index), &unused));
}

static void through_join(struct gm_reverse_pass *self, const struct gm_reverse_part *node)
{
    struct gm_ir *ir = self->ir;
    double before = 0;
    for (int i = 0; i < node->e->arg_count; i++) {
        const struct gm_expr *part = node->e->args[i];
        if (gm_part_of(self, part)) {
            const struct gm_expr *position =
                gm_add(ir, gm_loop_position(ir, &gm_part_of(self, part)->loop), gm_int(ir, before));
            gm_pass_on(self, node->e, part, adjoint_at(self, node, &position));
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

static void through_operation(struct gm_reverse_pass *self, const struct gm_reverse_part *node)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *e = node->e;
    for (int i = 0; i < e->arg_count; i++) {
        const struct gm_partial partial =
            gm_part_of(self, e->args[i]) ? gm_partial_of(ir, e, i) : (struct gm_partial){0};
        if (!partial.value)
            continue;
        struct gm_adjoint a = node->adjoint;
        a.is_wild |= partial.has_pole;
        a = gm_adjoint_times(ir, a, partial.value);
        if (partial.condition)
            a = gm_adjoint_where(ir, a, partial.condition);
        gm_pass_on(self, e, e->args[i],
                   e->loop ? gm_adjoint_where(ir, a, is_among_terms(ir, e)) : a);
    }
}

static void through_expression(struct gm_reverse_pass *self, const struct gm_reverse_part *node)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr *e = node->e;
    if (gm_is_element_op(e->op) || gm_is_reduction(e) || e->op == GM_APPLY) {
        through_operation(self, node);
    } else if (e->op == GM_LOAD) {
        pass_to_elements(self, gm_part_of(self, e->array), e, e->args, node->adjoint);
    } else if (e->op == GM_PICK) {
        if (gm_part_of(self, e->args[0]))
            pass_to_elements(self, gm_part_of(self, e->args[0]), e, e->args + 1, node->adjoint);
    } else if (e->op == GM_ROW) {
        const struct gm_expr *position = gm_loop_position(ir, e->loop);
        gm_pass_on(self, e, e->args[0], adjoint_at(self, node, &position));
    } else if (e->op == GM_JOIN) {
        through_join(self, node);
    } else if (e->op == GM_RECURRENCE) {
        gm_through_recurrence(self, node);
    } else if (e->op == GM_CALL) {
        gm_through_call(self, node);
    } else {
        self->failure = "this operation";
    }
}

void gm_run_reverse(struct gm_reverse_pass *self, const struct gm_expr *e)
{
    const size_t leaves = self->order.count;
    if (gm_list_parts(self, e))
        gm_part_of(self, e)->adjoint = gm_adjoint_of(self->ir, gm_real(self->ir, 1));
    for (size_t n = self->order.count; n-- > leaves && !self->failure;) {
        const struct gm_reverse_part *node = self->order.items[n];
        if (node->adjoint.outer)
            (node->e ? through_expression : through_let)(self, node);
    }
}

static void share(struct gm_reverse_pass *self, struct gm_derivative *derivatives, size_t count)
{
    struct gm_ir *ir = self->ir;
    const struct gm_expr **rows = GM_NEW(ir->arena, const struct gm_expr *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct gm_reverse_part *node = gm_part_of(self, derivatives[i].by);
        derivatives[i].loop = node->loop;
        rows[i] = gm_row_over(ir, &node->loop, gm_adjoint_value(ir, node->adjoint));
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
    g_autoptr(GHashTable) parts = g_hash_table_new(NULL, NULL);
    struct gm_reverse_pass self = {.ir = ir, .parts = parts};
    struct gm_set leaves = {0};
    for (size_t i = 0; i < count; i++) {
        const struct gm_array *by = derivatives[i].by;
        leaves = gm_set_with(ir->arena, leaves, by->id);
        self.moving = gm_set_union(ir->arena, self.moving,
                                   by->body ? by->body->variables : gm_set_of(ir->arena, by->id));
        add_part(&self, by, (struct gm_reverse_part){.array = by, .loop = gm_loop_over(ir, by)});
    }
    self.sharing = gm_sharing_new(ir, self.moving);
    gm_run_reverse(&self, gm_smooth(ir, e, self.moving, leaves));
    if (!self.failure)
        share(&self, derivatives, count);
    ir->here = outer;
    return self.failure;
}
