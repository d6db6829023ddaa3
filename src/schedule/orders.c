#include "schedule/orders.h"

#include <glib.h>

const char *gm_span_text(struct gm_arena *arena, struct gm_span span)
{
    return g_strdelimit(gm_arena_text(arena, span.source->text + span.begin, span.end - span.begin),
                        "\r\n\t", ' ');
}

static void append_order(struct gm_arena *arena, GString *text, const struct gm_order *order)
{
    static const char *const opening[] = {
        [GM_ORDER_DRAW] = "", [GM_ORDER_BLOCK] = "block(", [GM_ORDER_COLLAPSE] = "collapse("};
    g_string_append(text, opening[order->kind]);
    for (size_t m = 0; m < order->members.count; m++) {
        const struct gm_member *member = &order->members.items[m];
        g_string_append(text, m ? ", " : "");
        g_string_append(text, member->is_indexed && member->span.source
                                  ? gm_span_text(arena, member->span)
                                  : member->variable->name);
    }
    g_string_append(text, order->kind == GM_ORDER_DRAW ? "" : ")");
}

const char *gm_orders_text(struct gm_arena *arena, const struct gm_orders *orders)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < orders->count; i++) {
        g_string_append(text, i ? ", " : "");
        append_order(arena, text, &orders->items[i]);
    }
    return gm_arena_text(arena, text->str, text->len);
}

const char *gm_order_text(struct gm_arena *arena, const struct gm_order *order)
{
    struct gm_order copy = *order;
    return gm_orders_text(arena, &(struct gm_orders){&copy, 1, 1});
}

static void add_draw(struct gm_ir *ir, const struct gm_conditional *conditional,
                     struct gm_orders *orders)
{
    struct gm_order order = {.kind = GM_ORDER_DRAW, .span = conditional->target_span};
    const struct gm_array *variable = conditional->target.array;
    GM_PUSH(ir->arena, &order.members,
            (struct gm_member){order.span, variable, gm_place_whole(ir, variable), false});
    GM_PUSH(ir->arena, orders, order);
}

static void add_collapse(struct gm_ir *ir, const struct gm_conditional *conditional,
                         struct gm_orders *orders)
{
    struct gm_order order = {
        .kind = GM_ORDER_COLLAPSE, .span = conditional->target_span, .loop = conditional->loop};
    for (size_t w = 0; w < conditional->without.count; w++) {
        const struct gm_place *place = &conditional->without.items[w];
        GM_PUSH(ir->arena, &order.members,
                (struct gm_member){.variable = place->array,
                                   .place = *place,
                                   .is_indexed = gm_loop_size(&place->slice) < place->array->size});
    }
    GM_PUSH(ir->arena, orders, order);
}

/* Whether `conditional` is the first conditional of an element that has only reduced ones. */
static bool is_needed(struct gm_graph *graph, const struct gm_conditional *conditional)
{
    const uint32_t *targets = gm_targets(graph, conditional);
    for (size_t c = 0; c < gm_target_count(conditional); c++) {
        const struct gm_drawers drawers =
            gm_drawers_of(graph, (struct gm_state_element){conditional->target.array, targets[c]});
        bool is_only_way = drawers.items->conditional == conditional;
        for (size_t i = 0; i < drawers.count; i++)
            is_only_way &= drawers.items[i].conditional->without.count > 0;
        if (is_only_way)
            return true;
    }
    return false;
}

/* Where a variable has only reduced conditionals, `plain` first collapses what they leave out. */
static void collapse_for(struct gm_graph *graph, const struct gm_vertex *vertex,
                         struct gm_orders *orders)
{
    size_t covered = 0;
    for (size_t r = 0; r < vertex->conditionals.count; r++) {
        const struct gm_conditional *conditional = vertex->conditionals.items[r];
        covered += conditional->without.count ? 0 : gm_target_count(conditional);
    }
    for (size_t r = 0; covered < vertex->unobserved && r < vertex->conditionals.count; r++)
        if (is_needed(graph, vertex->conditionals.items[r]))
            add_collapse(graph->ir, vertex->conditionals.items[r], orders);
}

/* How many of a variable's elements the orders name, counting any twice that they name twice. */
static size_t count_named(const struct gm_orders *orders, const struct gm_array *variable)
{
    size_t count = 0;
    for (size_t i = 0; i < orders->count; i++) {
        const struct gm_order *order = &orders->items[i];
        for (size_t m = 0; m < order->members.count; m++) {
            const struct gm_member *member = &order->members.items[m];
            if (member->variable == variable)
                count += gm_loop_size(&order->loop) * gm_loop_size(&member->place.slice);
        }
    }
    return count;
}

struct gm_orders gm_plain_orders(struct gm_graph *graph, const struct gm_orders *blocks,
                                 const struct gm_orders *collapses)
{
    struct gm_ir *ir = graph->ir;
    struct gm_orders orders = {0};
    for (size_t i = 0; i < collapses->count; i++)
        GM_PUSH(ir->arena, &orders, collapses->items[i]);
    bool *is_placed = GM_NEW(ir->arena, bool, blocks->count);
    bool *is_met = GM_NEW(ir->arena, bool, graph->id_count);
    for (size_t c = 0; c < graph->model->conditionals.count; c++) {
        const struct gm_conditional *conditional = &graph->model->conditionals.items[c];
        const struct gm_array *variable = conditional->target.array;
        if (is_met[variable->id])
            continue;
        is_met[variable->id] = true;
        for (size_t b = 0; b < blocks->count; b++) {
            if (!is_placed[b] &&
                count_named(&(struct gm_orders){&blocks->items[b], 1, 1}, variable)) {
                is_placed[b] = true;
                GM_PUSH(ir->arena, &orders, blocks->items[b]);
            }
        }
        if (count_named(blocks, variable) + count_named(collapses, variable) < variable->size) {
            collapse_for(graph, gm_vertex_of(graph, variable), &orders);
            add_draw(ir, conditional, &orders);
        }
    }
    return orders;
}

struct gm_orders gm_with_redraw(struct gm_arena *arena, const struct gm_orders *orders,
                                const struct gm_orders *collapses, size_t before)
{
    struct gm_order redraw = {.span = collapses->items->span};
    for (size_t i = 0; i < collapses->count; i++) {
        const struct gm_order *collapse = &collapses->items[i];
        for (size_t m = 0; m < collapse->members.count; m++) {
            struct gm_member member = collapse->members.items[m];
            if (member.is_indexed)
                member.place.slice = gm_loop_join(&collapse->loop, &member.place.slice);
            GM_PUSH(arena, &redraw.members, member);
        }
    }
    redraw.kind = redraw.members.count > 1 ? GM_ORDER_BLOCK : GM_ORDER_DRAW;
    struct gm_orders longer = {0};
    for (size_t i = 0; i < orders->count; i++) {
        if (i == before)
            GM_PUSH(arena, &longer, redraw);
        GM_PUSH(arena, &longer, orders->items[i]);
    }
    return longer;
}
