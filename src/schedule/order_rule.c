#include "schedule/order_rule.h"

#include "move/hamiltonian.h"
#include "schedule/moves.h"

/* A random scan picks one point of one step at a time. So a block that must be one pick has its
 * draws written out one by one, up to this many. */
enum { MOST_UNROLLED = 1 << 14 };

struct walk {
    struct gm_sweep sweep;
    const struct gm_written_schedule *written;
    struct gm_state_elements never_drawn;
    size_t *refused;
};

/* The variable's name if all of it is collapsed, else the element's. */
static const char *name_of(const struct gm_sweep *sweep, struct gm_state_element element)
{
    const struct gm_array *variable = element.array;
    return gm_is_all_collapsed(sweep->set, variable)
               ? variable->name
               : gm_element_name(sweep->scratch, variable, element.number);
}

static struct gm_state_elements elements_named(const struct gm_sweep *sweep,
                                               const struct gm_order *order)
{
    struct gm_state_elements elements = {0};
    for (size_t m = 0; m < order->members.count; m++)
        gm_member_elements(sweep, order, &order->members.items[m], &elements);
    return elements;
}

/* Never-drawn elements */

static bool is_never_drawn(const struct gm_schedule *schedule, struct gm_state_element element)
{
    const bool *flags = schedule->is_never_drawn[element.array->id];
    return flags && flags[element.number];
}

/* By array id: `is_whole` if the order draws all of a variable, else `is_drawn` by element. */
static void note_drawn(const struct gm_sweep *sweep, const struct gm_order *order, bool *is_whole,
                       bool **is_drawn)
{
    for (size_t m = 0; order->kind != GM_ORDER_COLLAPSE && m < order->members.count; m++) {
        const struct gm_member *member = &order->members.items[m];
        const uint32_t id = member->variable->id;
        if (!member->is_indexed) {
            is_whole[id] |= gm_loop_size(&order->loop) > 0;
            continue;
        }
        if (!is_drawn[id])
            is_drawn[id] = GM_NEW(sweep->scratch, bool, member->variable->size);
        struct gm_state_elements elements = {0};
        gm_member_elements(sweep, order, member, &elements);
        for (size_t i = 0; i < elements.count; i++)
            is_drawn[id][elements.items[i].number] = true;
    }
}

static void find_never_drawn(struct walk *self)
{
    const struct gm_sweep *sweep = &self->sweep;
    const struct gm_graph *graph = sweep->graph;
    struct gm_arena *arena = graph->ir->arena;
    bool *is_whole = GM_NEW(sweep->scratch, bool, graph->id_count);
    bool **is_drawn = GM_NEW(sweep->scratch, bool *, graph->id_count);
    for (size_t i = 0; i < self->written->orders.count; i++)
        note_drawn(sweep, &self->written->orders.items[i], is_whole, is_drawn);
    bool **flags = GM_NEW(arena, bool *, graph->id_count);
    struct gm_numbers ids = {0};
    for (uint32_t id = 0; id < graph->id_count; id++) {
        const struct gm_array *variable = graph->ir->arrays.items[id];
        for (uint32_t e = 0; gm_is_variable(graph, id) && !is_whole[id] && e < variable->size;
             e++) {
            if (gm_is_observed(graph, (struct gm_state_element){variable, e}) ||
                (is_drawn[id] && is_drawn[id][e]))
                continue;
            if (!flags[id]) {
                flags[id] = GM_NEW(arena, bool, variable->size);
                GM_PUSH(arena, &ids, id);
            }
            flags[id][e] = true;
            GM_PUSH(sweep->scratch, &self->never_drawn, (struct gm_state_element){variable, e});
        }
    }
    sweep->schedule->is_never_drawn = (const bool *const *)flags;
    sweep->schedule->never_drawn = (struct gm_set){.count = (uint32_t)ids.count, .id = ids.items};
}

/* What no step draws must be collapsed by the time of the first draw. */
static bool check_start(const struct walk *self)
{
    const struct gm_sweep *sweep = &self->sweep;
    for (size_t i = 0; i < self->never_drawn.count; i++) {
        const struct gm_state_element element = self->never_drawn.items[i];
        if (gm_marks(sweep->set, element))
            continue;
        const char *name = gm_element_name(sweep->scratch, element.array, element.number);
        gm_error(sweep->diag, self->written->span,
                 "no step draws %s, and it is not collapsed before the first draw, so it would "
                 "keep its start for ever",
                 name);
        gm_help(sweep->diag, "add a step that draws it, or begin with collapse(%s)",
                element.array->name);
        return false;
    }
    return true;
}

/* A collapse is *open* while one of its elements is collapsed that some step is to draw. This finds
 * the last open one up to step `last`, and that element; NULL if there is none. */
static const struct gm_order *find_open_collapse(const struct walk *self, size_t last,
                                                 struct gm_state_element *open)
{
    const struct gm_sweep *sweep = &self->sweep;
    if (gm_collapsed_count(sweep->set, NULL) == self->never_drawn.count)
        return NULL;
    for (size_t i = last + 1; i-- > 0;) {
        const struct gm_order *order = &self->written->orders.items[i];
        if (order->kind != GM_ORDER_COLLAPSE)
            continue;
        const struct gm_state_elements elements = elements_named(sweep, order);
        for (size_t e = 0; e < elements.count; e++) {
            *open = elements.items[e];
            if (gm_marks(sweep->set, *open) && !is_never_drawn(sweep->schedule, *open))
                return order;
        }
    }
    return NULL;
}

static bool check_end(const struct walk *self)
{
    struct gm_state_element open;
    const struct gm_order *collapse =
        find_open_collapse(self, self->written->orders.count - 1, &open);
    if (!collapse)
        return true;
    const char *name = name_of(&self->sweep, open);
    gm_error(self->sweep.diag, collapse->span,
             "%s is left collapsed at the end of the sweep, so its value would be out of date",
             name);
    gm_help(self->sweep.diag, "draw %s after the steps that leave it out, or not at all", name);
    return false;
}

/* Random scans */

static bool check_no_open_collapse(const struct walk *self, size_t step)
{
    struct gm_state_element open;
    const struct gm_order *collapse = find_open_collapse(self, step, &open);
    if (!collapse)
        return true;
    const char *name = name_of(&self->sweep, open);
    return gm_reject(
        self->sweep.diag, collapse->span, "put them in one block, or use a fixed scan",
        "a random scan would part the draws that leave %s out from the one that draws it again",
        name);
}

static bool check_transitions(const struct gm_sweep *sweep)
{
    const struct gm_model *model = sweep->graph->model;
    for (size_t c = 0; model->variables.count > 1 && c < model->conditionals.count; c++) {
        if (model->conditionals.items[c].is_transition)
            return gm_reject(
                sweep->diag, model->conditionals.items[c].target_span, "use a fixed scan",
                "a random scan would change what this transition does to the other variables");
    }
    return true;
}

/* Makes one point of the steps from `first` on. */
static bool make_one_pick(const struct gm_sweep *sweep, const struct gm_order *order, size_t first)
{
    struct gm_schedule *schedule = sweep->schedule;
    struct gm_ir *ir = sweep->graph->ir;
    size_t points = 0;
    for (size_t s = first; s < schedule->steps.count; s++)
        points += gm_loop_size(&schedule->steps.items[s].loop);
    if (points <= 1)
        return true;
    if (points > MOST_UNROLLED)
        return gm_reject(
            sweep->diag, order->span, "give its block an index, or use a fixed scan",
            "this step makes %zu separate draws, and one pick of a random scan holds at most %d",
            points, MOST_UNROLLED);
    struct gm_step pick = {0};
    struct gm_step_origin origin = {.span = order->span, .draws = gm_order_text(ir->arena, order)};
    for (size_t s = first; s < schedule->steps.count; s++)
        gm_unroll(ir, &schedule->steps.items[s], &schedule->origins.items[s], &pick, &origin);
    schedule->steps.items[first] = pick;
    schedule->origins.items[first] = origin;
    schedule->steps.count = schedule->origins.count = first + 1;
    return true;
}

static bool has_derived(const struct gm_steps *steps, size_t first)
{
    for (size_t s = first; s < steps->count; s++)
        if (!steps->items[s].updates.items[steps->items[s].updates.count - 1].law)
            return true;
    return false;
}

static bool draw(struct walk *self, size_t step)
{
    const bool is_drawn = gm_sweep_draw_or_move(&self->sweep, &self->written->orders.items[step]);
    if (!is_drawn && self->refused)
        *self->refused = step;
    return is_drawn;
}

static bool draw_at_random(struct walk *self, size_t step)
{
    const struct gm_order *order = &self->written->orders.items[step];
    struct gm_steps *steps = &self->sweep.schedule->steps;
    const size_t first = steps->count;
    const bool is_one_block = order->kind == GM_ORDER_BLOCK && order->loop.count == 0;
    if (!is_one_block && !check_no_open_collapse(self, step))
        return false;
    if (!draw(self, step) || !check_no_open_collapse(self, step))
        return false;
    const bool is_one_pick =
        is_one_block || (order->kind == GM_ORDER_DRAW && has_derived(steps, first));
    return !is_one_pick || make_one_pick(&self->sweep, order, first);
}

/* The sweep */

/* Whether the last order draws just what the first collapses and a Hamiltonian step sums out. */
static bool ends_with_redraw(const struct walk *self)
{
    const struct gm_orders *orders = &self->written->orders;
    const struct gm_order *first = orders->items, *last = &orders->items[orders->count - 1];
    const struct gm_schedule *schedule = self->sweep.schedule;
    const struct gm_hamiltonian *move =
        schedule->origins.count ? schedule->origins.items->hamiltonian : NULL;
    bool does = move && first->kind == GM_ORDER_COLLAPSE && !schedule->is_random_scan;
    for (size_t m = 0; does && m < last->members.count; m++)
        does = gm_set_has(move->summed, last->members.items[m].variable->id);
    for (const struct gm_order *order = first + 1; does && order < last; order++)
        for (size_t m = 0; m < order->members.count; m++)
            does &= !gm_set_has(move->summed, order->members.items[m].variable->id);
    return does;
}

static bool follow_orders(struct walk *self)
{
    struct gm_sweep *sweep = &self->sweep;
    const struct gm_orders *orders = &self->written->orders;
    bool has_drawn = false;
    for (size_t i = 0; i < orders->count; i++) {
        const struct gm_order *order = &orders->items[i];
        if (order->kind == GM_ORDER_COLLAPSE) {
            const struct gm_state_elements elements = elements_named(sweep, order);
            for (size_t e = 0; e < elements.count; e++)
                gm_set_marks(sweep->set, elements.items[e], GM_COLLAPSED);
            continue;
        }
        if (!has_drawn && !check_start(self))
            return false;
        has_drawn = true;
        const size_t before = sweep->schedule->steps.count;
        if (!(sweep->schedule->is_random_scan ? draw_at_random(self, i) : draw(self, i)))
            return false;
        if (i + 1 == orders->count && ends_with_redraw(self))
            sweep->schedule->redraws = sweep->schedule->steps.count - before;
    }
    if (has_drawn)
        return check_end(self);
    if (orders->count == 0 && self->never_drawn.count == 0)
        return true;
    return gm_reject(sweep->diag, self->written->span, NULL, "this schedule draws nothing");
}

const struct gm_schedule *gm_apply_order_rule(struct gm_graph *graph,
                                              const struct gm_written_schedule *written,
                                              bool is_random_scan, struct gm_diag *diag,
                                              size_t *refused)
{
    struct walk self = {.sweep = gm_sweep_new(graph, diag), .written = written, .refused = refused};
    struct gm_schedule *schedule = self.sweep.schedule;
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < written->orders.count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               gm_order_text(self.sweep.scratch, &written->orders.items[i]));
    schedule->text = gm_arena_text(graph->ir->arena, text->str, text->len);
    schedule->name = written->name ? written->name : schedule->text;
    schedule->is_random_scan = is_random_scan;
    find_never_drawn(&self);
    const bool is_valid =
        (!is_random_scan || check_transitions(&self.sweep)) && follow_orders(&self);
    gm_arena_free(self.sweep.scratch);
    return is_valid ? schedule : NULL;
}
