#include "schedule/drawing.h"

#include <stdlib.h>

/* An element's marks before a draw was tried. */
struct undo {
    struct gm_state_element element;
    unsigned marks;
};

/* One order, while its steps are worked out. */
struct drawing {
    struct gm_sweep *sweep;
    struct gm_ir *ir;
    const struct gm_order *order;
    bool is_indexed; /* it is a block with an index, and each of its points makes one script */
    struct gm_batches batches;
    struct gm_script script; /* the one being made */
    struct gm_script
        large; /* the large Gaussian draws, or the finite trees, which are made as one */
    struct gm_script written;          /* the draws that try_written() found */
    struct gm_state_elements unserved; /* and the elements for which it found none */
    struct gm_state_elements involved; /* in the derived draw at hand */
    struct GM_LIST(struct undo) undo;
    size_t slots; /* in all its scripts */
};

struct gm_sweep gm_sweep_new(struct gm_graph *graph, struct gm_diag *diag)
{
    struct gm_arena *scratch = gm_arena_new();
    return (struct gm_sweep){.graph = graph,
                             .scratch = scratch,
                             .set = gm_collapsed_new(graph, scratch),
                             .schedule = GM_NEW(graph->ir->arena, struct gm_schedule, 1),
                             .diag = diag};
}

void gm_member_elements(const struct gm_sweep *sweep, const struct gm_order *order,
                        const struct gm_member *member, struct gm_state_elements *elements)
{
    const struct gm_array *variable = member->variable;
    const struct gm_loop none = {0}, *loop = member->is_indexed ? &order->loop : &none;
    const size_t count = gm_loop_size(loop) * gm_loop_size(&member->place.slice);
    const uint32_t *numbers =
        member->is_indexed ? gm_place_elements(sweep->graph->ir, &member->place, loop) : NULL;
    GM_RESERVE(sweep->scratch, elements, count);
    for (uint32_t i = 0; i < count; i++)
        GM_PUSH(sweep->scratch, elements,
                (struct gm_state_element){variable, numbers ? numbers[i] : i});
}

static void add_step(struct gm_sweep *sweep, const struct gm_step *step,
                     const struct gm_step_origin *origin)
{
    struct gm_arena *arena = sweep->graph->ir->arena;
    GM_PUSH(arena, &sweep->schedule->steps, *step);
    GM_PUSH(arena, &sweep->schedule->origins, *origin);
}

/* Whole conditionals */

struct ranked {
    size_t first;
    const struct gm_conditional *conditional;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

/* The usual case, which lists no elements: each conditional of the variable becomes a step as it
 * stands. That needs one conditional that serves for the whole variable, or several that cover it
 * between them, none of them reduced or a transition. They run in the order of their first targets.
 */
static bool draw_whole_variable(struct gm_sweep *sweep, const struct gm_array *variable)
{
    struct gm_ir *ir = sweep->graph->ir;
    const struct gm_vertex *vertex = gm_vertex_of(sweep->graph, variable);
    struct ranked *chosen = GM_NEW(sweep->scratch, struct ranked, vertex->conditionals.count);
    size_t count = 0, covered = 0;
    for (size_t r = 0; r < vertex->conditionals.count && covered != vertex->unobserved; r++) {
        const struct gm_conditional *conditional = vertex->conditionals.items[r];
        const size_t targets = gm_target_count(conditional);
        if (!gm_all_points_serve(sweep->set, conditional))
            continue;
        if (conditional->without.count && (count || targets != vertex->unobserved))
            return false;
        covered += targets;
        const bool is_alone = targets == vertex->unobserved;
        chosen[count++] =
            (struct ranked){is_alone ? 0 : gm_first_target(sweep->graph, conditional), conditional};
    }
    if (covered != vertex->unobserved)
        return false;
    for (size_t i = 0; count > 1 && i < count; i++)
        if (chosen[i].conditional->is_transition)
            return false;
    qsort(chosen, count, sizeof *chosen, compare_ranks);
    for (size_t i = 0; i < count; i++) {
        const struct gm_conditional *conditional = chosen[i].conditional;
        struct gm_step_origin origin = {.span = conditional->span,
                                        .draws = gm_span_text(ir->arena, conditional->target_span)};
        const struct gm_step step = gm_written_step(sweep->graph, conditional, &origin);
        add_step(sweep, &step, &origin);
    }
    return true;
}

/* From scripts to steps */

static bool emit_batches(struct drawing *self)
{
    const char *draws = gm_order_text(self->ir->arena, self->order);
    for (size_t b = 0; b < self->batches.list.count; b++) {
        struct gm_step step = {.in_order = self->batches.keeps_order};
        struct gm_step_origin origin = {.span = self->order->span, .draws = draws};
        struct gm_refusal refusal;
        if (!gm_batch_step(self->sweep->graph, self->batches.list.items[b], &step, &origin,
                           &refusal))
            return gm_report_refusal(self->sweep, self->order, &refusal);
        add_step(self->sweep, &step, &origin);
    }
    gm_batches_clear(&self->batches);
    return true;
}

/* Outside an indexed block, each draw is a point of its own. */
static void end_draw(struct drawing *self)
{
    if (self->is_indexed)
        return;
    gm_batches_add(&self->batches, &self->script);
    self->script.count = 0;
}

/* Written draws */

static void mark_drawn(struct drawing *self, struct gm_state_element element)
{
    GM_PUSH(self->sweep->scratch, &self->undo,
            (struct undo){element, gm_marks(self->sweep->set, element)});
    gm_set_marks(self->sweep->set, element, 0);
}

/* Finds a written draw for each pending one of `elements` in turn, and lists those that have none.
 * If there are any such, the draws that were found are undone, so that the elements are derived
 * together; but a block keeps those that came before the first failure. */
static void try_written(struct drawing *self, const struct gm_state_element *elements, size_t count)
{
    struct gm_sweep *sweep = self->sweep;
    size_t kept_draws = 0, kept_undos = 0;
    self->written.count = self->unserved.count = self->undo.count = 0;
    GM_RESERVE(sweep->scratch, &self->unserved, count);
    GM_RESERVE(sweep->scratch, &self->undo, count);
    for (size_t i = 0; i < count; i++) {
        if (!(gm_marks(sweep->set, elements[i]) & GM_PENDING))
            continue;
        const struct gm_drawer *drawer = gm_first_serving(sweep->set, elements[i]);
        if (!drawer) {
            GM_PUSH(sweep->scratch, &self->unserved, elements[i]);
            mark_drawn(self, elements[i]);
            continue;
        }
        const struct gm_conditional *conditional = drawer->conditional;
        const size_t width = conditional->width;
        const uint32_t *targets = gm_targets(sweep->graph, conditional) + drawer->point * width;
        GM_PUSH(sweep->scratch, &self->written,
                (struct gm_slot){
                    .conditional = conditional, .number = drawer->point, .role = GM_WRITTEN});
        for (size_t t = 0; t < width; t++)
            mark_drawn(self, (struct gm_state_element){conditional->target.array, targets[t]});
        if (self->unserved.count == 0 && self->order->kind == GM_ORDER_BLOCK) {
            kept_draws = self->written.count;
            kept_undos = self->undo.count;
        }
    }
    if (self->unserved.count == 0)
        return;
    self->written.count = kept_draws;
    for (size_t i = kept_undos; i < self->undo.count; i++)
        gm_set_marks(sweep->set, self->undo.items[i].element, self->undo.items[i].marks);
}

/* Whether it reads or leaves out elements of its own variable. If any of those were collapsed, its
 * points serve only in the order in which they were tried. */
static bool names_own_variable(struct gm_graph *graph, const struct gm_conditional *conditional)
{
    const struct gm_places *without = &conditional->without;
    for (size_t w = 0; w < without->count; w++)
        if (without->items[w].array == conditional->target.array)
            return true;
    return gm_set_has(gm_variables_read(graph, conditional), conditional->target.array->id);
}

static bool keep_written(struct drawing *self, bool was_collapsed)
{
    for (size_t i = 0; !self->is_indexed && i < self->written.count; i++) {
        const struct gm_conditional *conditional = self->written.items[i].conditional;
        self->batches.keeps_order |=
            conditional->is_transition ||
            (was_collapsed && names_own_variable(self->sweep->graph, conditional));
    }
    for (size_t i = 0; i < self->written.count; i++) {
        GM_PUSH(self->sweep->scratch, &self->script, self->written.items[i]);
        end_draw(self);
    }
    return self->is_indexed || emit_batches(self);
}

/* Derived draws */

static int compare_slots(gconstpointer left, gconstpointer right, gpointer graph)
{
    const struct gm_slot *a = left, *b = right;
    if (a->role != b->role)
        return a->role - b->role;
    if (a->conditional == b->conditional)
        return (a->number > b->number) - (a->number < b->number);
    const struct gm_variable *of_a = gm_vertex_of(graph, a->conditional->target.array)->variable;
    const struct gm_variable *of_b = gm_vertex_of(graph, b->conditional->target.array)->variable;
    if (of_a != of_b)
        return of_a < of_b ? -1 : 1;
    return gm_first_target(graph, a->conditional) < gm_first_target(graph, b->conditional) ? -1 : 1;
}

/* Makes one derived draw of the slots from `first` on. They are sorted, so that like draws fall
 * into one batch, with the hidden slots first. */
static void join_slots(struct gm_graph *graph, struct gm_script *script, size_t first)
{
    struct gm_slot *slots = script->items + first;
    const size_t count = script->count - first;
    for (size_t s = 1; s < count; s++)
        if (compare_slots(&slots[s - 1], &slots[s], graph) > 0)
            g_qsort_with_data(slots, (int)count, sizeof *slots, compare_slots, graph);
    for (size_t s = 0; s < count; s++)
        slots[s].is_joined = s > 0;
}

static bool refuse_involved(const struct drawing *self, struct gm_span span, const char *why)
{
    return gm_report_refusal(self->sweep, self->order,
                             &(struct gm_refusal){span, why, self->involved});
}

static bool is_for_elimination(const struct drawing *self)
{
    const struct gm_state_elements *involved = &self->involved;
    g_autofree const struct gm_conditional **conditionals =
        g_new(const struct gm_conditional *, involved->count);
    for (size_t i = 0; i < involved->count; i++) {
        const struct gm_drawer *drawer = gm_full_drawer(self->sweep->graph, involved->items[i]);
        if (!drawer)
            return false;
        conditionals[i] = drawer->conditional;
    }
    /* The short trees of a forest go with the long ones. */
    const bool has_others = self->large.count || self->unserved.count >= involved->count;
    return gm_prefers_elimination(self->sweep->graph, conditionals, involved->count, has_others) &&
           gm_is_tree(self->sweep->set, involved);
}

/* Adds one derived draw, of `seed` and all that is involved with it. */
static bool derive_component(struct drawing *self, struct gm_state_element seed)
{
    struct gm_sweep *sweep = self->sweep;
    gm_find_involved(sweep->set, seed, &self->involved);
    self->slots += self->involved.count;
    if (self->slots > GM_MOST_LISTED)
        return refuse_involved(self, GM_NOWHERE, "too many elements are involved");
    const bool is_large =
        !self->is_indexed &&
        (seed.array->is_int ? is_for_elimination(self) : self->involved.count > GM_SMALL_BLOCK);
    struct gm_script *script = is_large ? &self->large : &self->script;
    const size_t first = script->count;
    GM_RESERVE(sweep->scratch, script, self->involved.count);
    for (size_t i = 0; i < self->involved.count; i++) {
        const struct gm_state_element element = self->involved.items[i];
        const struct gm_drawer *drawer = gm_full_drawer(sweep->graph, element);
        if (!drawer)
            return refuse_involved(
                self, element.array->span,
                gm_format(self->ir->arena, "%s has no full conditional",
                          gm_element_name(self->ir->arena, element.array, element.number)));
        const bool is_drawn = gm_marks(sweep->set, element) & GM_PENDING;
        GM_PUSH(sweep->scratch, script,
                (struct gm_slot){.conditional = drawer->conditional,
                                 .number = drawer->target,
                                 .role = is_drawn ? GM_DERIVED : GM_HIDDEN});
        if (is_drawn)
            gm_set_marks(sweep->set, element, 0);
    }
    if (!is_large) {
        join_slots(sweep->graph, script, first);
        end_draw(self);
    }
    return true;
}

static bool derive_around(struct drawing *self, const struct gm_state_elements *seeds)
{
    GM_RESERVE(self->sweep->scratch, &self->involved, seeds->count);
    for (size_t i = 0; i < seeds->count; i++)
        if ((gm_marks(self->sweep->set, seeds->items[i]) & GM_PENDING) &&
            !derive_component(self, seeds->items[i]))
            return false;
    if (self->large.count) {
        join_slots(self->sweep->graph, &self->large, 0);
        gm_batches_add(&self->batches, &self->large);
        self->large.count = 0;
    }
    return self->is_indexed || emit_batches(self);
}

/* An order */

static bool draw_elements(struct drawing *self, const struct gm_state_element *elements,
                          size_t count)
{
    const bool was_collapsed = count && gm_collapsed_count(self->sweep->set, elements->array);
    do {
        try_written(self, elements, count);
        if (!keep_written(self, was_collapsed) || !derive_around(self, &self->unserved))
            return false;
    } while (self->unserved.count);
    return true;
}

/* What one member names: at point p, the `count` elements from `all.items[p * stride]`. */
struct named {
    struct gm_state_elements all;
    size_t count, stride;
};

static struct named *list_named(const struct drawing *self)
{
    const struct gm_order *order = self->order;
    struct named *named = GM_NEW(self->sweep->scratch, struct named, order->members.count);
    for (size_t m = 0; m < order->members.count; m++) {
        const struct gm_member *member = &order->members.items[m];
        gm_member_elements(self->sweep, order, member, &named[m].all);
        const bool moves = self->is_indexed && member->is_indexed;
        named[m].count = moves ? gm_loop_size(&member->place.slice) : named[m].all.count;
        named[m].stride = moves ? named[m].count : 0;
    }
    return named;
}

/* A block collapses all its elements but the first, so drawing them in order is a joint draw. */
static bool mark_pending(const struct drawing *self, const struct named *named, size_t point)
{
    struct gm_sweep *sweep = self->sweep;
    unsigned added = GM_PENDING;
    for (size_t m = 0; m < self->order->members.count; m++) {
        for (size_t i = 0; i < named[m].count; i++) {
            const struct gm_state_element element = named[m].all.items[point * named[m].stride + i];
            const unsigned marks = gm_marks(sweep->set, element);
            if (marks & GM_PENDING)
                return gm_reject(sweep->diag, self->order->members.items[m].span, NULL,
                                 "this step names %s twice",
                                 gm_element_name(self->ir->arena, element.array, element.number));
            gm_set_marks(sweep->set, element, marks | added);
            if (self->order->kind == GM_ORDER_BLOCK && gm_marks(sweep->set, element))
                added |= GM_COLLAPSED;
        }
    }
    return true;
}

static bool draw_points(struct drawing *self)
{
    const struct gm_order *order = self->order;
    const struct named *named = list_named(self);
    /* If some are collapsed, a point may integrate out what later points draw, so their order
     * counts. */
    for (size_t m = 0; self->is_indexed && m < order->members.count; m++)
        self->batches.keeps_order |=
            named[m].all.count && gm_collapsed_count(self->sweep->set, named[m].all.items->array);
    const size_t points = self->is_indexed ? gm_loop_size(&order->loop) : 1;
    for (size_t p = 0; p < points; p++) {
        if (!mark_pending(self, named, p))
            return false;
        for (size_t m = 0; m < order->members.count; m++)
            if (named[m].count &&
                !draw_elements(self, named[m].all.items + p * named[m].stride, named[m].count))
                return false;
        gm_batches_add(&self->batches, &self->script);
        self->script.count = 0;
    }
    return emit_batches(self);
}

static bool derive_all(struct drawing *self)
{
    const struct named *named = list_named(self);
    if (!mark_pending(self, named, 0))
        return false;
    for (size_t m = 0; m < self->order->members.count; m++)
        if (!derive_around(self, &named[m].all))
            return false;
    return true;
}

/* Runs `draw` with scratch memory of its own, since one order may list millions of elements. */
static bool run_drawing(struct gm_sweep *sweep, const struct gm_order *order,
                        bool (*draw)(struct drawing *))
{
    struct gm_sweep own = *sweep;
    own.scratch = gm_arena_new();
    struct drawing drawing = {.sweep = &own,
                              .ir = sweep->graph->ir,
                              .order = order,
                              .is_indexed = order->kind == GM_ORDER_BLOCK && order->loop.count,
                              .batches = {.arena = own.scratch}};
    const bool is_drawn = draw(&drawing);
    gm_batches_clear(&drawing.batches);
    gm_arena_free(own.scratch);
    return is_drawn;
}

bool gm_sweep_draw(struct gm_sweep *sweep, const struct gm_order *order)
{
    const struct gm_member *member = order->members.items;
    if (order->kind == GM_ORDER_DRAW && !member->is_indexed &&
        draw_whole_variable(sweep, member->variable))
        return true;
    return run_drawing(sweep, order, draw_points);
}

const struct gm_joint_draw *gm_derive_joint(const struct gm_model *model,
                                            const struct gm_places *places)
{
    struct gm_ir *ir = model->ir;
    struct gm_diag silent = {0};
    struct gm_sweep sweep = gm_sweep_new(gm_graph_new(model), &silent);
    struct gm_order block = {.kind = GM_ORDER_BLOCK};
    for (size_t i = 0; i < places->count; i++)
        GM_PUSH(sweep.scratch, &block.members,
                (struct gm_member){.variable = places->items[i].array,
                                   .place = places->items[i],
                                   .is_indexed = true});
    const bool is_derived = run_drawing(&sweep, &block, derive_all);
    gm_arena_free(sweep.scratch);
    if (!is_derived)
        return NULL;
    struct gm_joint_draw joint = {sweep.schedule->steps, gm_real(ir, 0)};
    for (size_t s = 0; s < joint.steps.count; s++)
        joint.log_density = gm_add(ir, joint.log_density,
                                   gm_reduce_over(ir, GM_SUM, &joint.steps.items[s].loop,
                                                  sweep.schedule->origins.items[s].log_density));
    return GM_COPY(ir->arena, struct gm_joint_draw, &joint, 1);
}
