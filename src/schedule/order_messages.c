/* Orders as text, and the message for a draw that is neither written nor derived. */
#include "schedule/drawing.h"

const char *gm_span_text(struct gm_arena *arena, struct gm_span span)
{
    return g_strdelimit(gm_arena_text(arena, span.source->text + span.begin, span.end - span.begin),
                        "\r\n\t", ' ');
}

const char *gm_order_text(struct gm_arena *arena, const struct gm_order *order)
{
    static const char *const opening[] = {[GM_ORDER_DRAW] = "",
                                          [GM_ORDER_BLOCK] = "block(",
                                          [GM_ORDER_COLLAPSE] = "collapse(",
                                          [GM_ORDER_HAMILTONIAN] = "hamiltonian("};
    g_autoptr(GString) text = g_string_new(opening[order->kind]);
    for (size_t m = 0; m < order->members.count; m++) {
        const struct gm_member *member = &order->members.items[m];
        g_string_append(text, m ? ", " : "");
        g_string_append(text, member->is_indexed && member->span.source
                                  ? gm_span_text(arena, member->span)
                                  : member->variable->name);
    }
    return gm_format(arena, "%s%s", text->str, order->kind == GM_ORDER_DRAW ? "" : ")");
}

/* The most names in the `without` list that a message offers. */
enum { MOST_NAMES = 6 };

/* The involved element that the step would draw first. */
static struct gm_state_element first_drawn(const struct gm_order *order,
                                           const struct gm_state_elements *involved)
{
    for (size_t m = 0; m < order->members.count; m++)
        for (size_t i = 0; i < involved->count; i++)
            if (involved->items[i].array == order->members.items[m].variable)
                return involved->items[i];
    return involved->items[0];
}

static const char *element_name(struct gm_arena *arena, struct gm_state_element element)
{
    return gm_element_name(arena, element.array, element.number);
}

/* The other variables among `involved`, or else the other elements of the target's. */
static const char *others_than(struct gm_arena *arena, struct gm_state_element target,
                               const struct gm_state_elements *involved, bool by_element)
{
    const char *names[MOST_NAMES + 2] = {0};
    size_t count = 0;
    for (size_t i = 0; i < involved->count && count <= MOST_NAMES; i++) {
        const struct gm_state_element other = involved->items[i];
        if (by_element ? other.number == target.number : other.array == target.array)
            continue;
        const char *name = by_element ? element_name(arena, other) : other.array->name;
        if (!g_strv_contains(names, name)) {
            names[count] = count < MOST_NAMES ? name : "...";
            count++;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return count ? gm_format(arena, "%s", list) : NULL;
}

/* Nothing is integrated out here, so it is the element's own conditionals that do not fit. */
static void report_alone(const struct gm_sweep *sweep, const struct gm_order *order,
                         struct gm_state_element target)
{
    struct gm_ir *ir = sweep->graph->ir;
    const char *name = element_name(ir->arena, target);
    const struct gm_drawers drawers = gm_drawers_of(sweep->graph, target);
    for (size_t i = 0; i < drawers.count; i++) {
        const struct gm_conditional *conditional = drawers.items[i].conditional;
        if (conditional->without.count)
            continue;
        gm_error(sweep->diag, order->span, "the step %s cannot draw %s from its conditional",
                 gm_order_text(ir->arena, order), name);
        if (conditional->width > 1) {
            gm_note(sweep->diag, conditional->span, "this draws several elements at once");
            gm_help(sweep->diag, "name them all in the step");
            return;
        }
        gm_note(sweep->diag, conditional->span,
                "this starts from the old value, which is collapsed here");
        gm_help(sweep->diag, "do not collapse %s, or in a block draw it first", name);
        return;
    }
    gm_error(sweep->diag, order->span,
             "the step %s needs a full conditional of %s, and there is none",
             gm_order_text(ir->arena, order), name);
    if (drawers.count)
        gm_note(sweep->diag, drawers.items->conditional->target_span,
                "what this one leaves out is not collapsed there");
    gm_help(sweep->diag, "collapse what follows `without` before the step, or block them together");
}

static bool leaves_out_elements(struct gm_graph *graph, struct gm_state_element target)
{
    const struct gm_drawers drawers = gm_drawers_of(graph, target);
    for (size_t i = 0; i < drawers.count; i++) {
        const struct gm_places *without = &drawers.items[i].conditional->without;
        for (size_t w = 0; w < without->count; w++)
            if (gm_loop_size(&without->items[w].slice) < without->items[w].array->size)
                return true;
    }
    return false;
}

bool gm_report_refusal(const struct gm_sweep *sweep, const struct gm_order *order,
                       const struct gm_refusal *refusal)
{
    const struct gm_state_elements *involved = &refusal->involved;
    struct gm_arena *arena = sweep->graph->ir->arena;
    const struct gm_state_element target = first_drawn(order, involved);
    if (involved->count == 1) {
        report_alone(sweep, order, target);
        return false;
    }
    const char *name = target.array->name;
    const char *others = others_than(arena, target, involved, false);
    if (!others) {
        name = element_name(arena, target);
        others = others_than(arena, target, involved, true);
    }
    gm_error(sweep->diag, order->span,
             "the step %s must draw %s with %s integrated out, and no written conditional does so "
             "there",
             gm_order_text(arena, order), name, others);
    gm_note(sweep->diag, refusal->span, "none can be derived, since %s", refusal->why);
    if (leaves_out_elements(sweep->graph, target))
        gm_help(sweep->diag,
                "draw each element together with those that it leaves out, as block(a[i], b[i]) "
                "does, or write `%s without %s ~ ...`",
                name, others);
    else
        gm_help(sweep->diag, "write `%s without %s ~ ...`, or choose another schedule", name,
                others);
    return false;
}
