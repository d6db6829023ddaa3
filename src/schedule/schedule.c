/* Choosing the schedule that a request asks for: the file's, `plain`, or one that options write. */
#include "schedule/schedule.h"

#include "model/build.h"
#include "schedule/candidates.h"
#include "schedule/drawing.h"
#include "schedule/order_rule.h"

#include <glib.h>
#include <string.h>

/* The orders of `plain`, as --block and --collapse change it */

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

/* `plain`, with `collapses` first and each of `blocks` where the first of its members stood. The
 * variables that they name whole have no step of their own. */
static struct gm_orders plain_orders(struct gm_graph *graph, const struct gm_orders *blocks,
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

/* `orders` with a joint draw of all that `collapses` name, before step number `before`. */
static struct gm_orders with_redraw(struct gm_arena *arena, const struct gm_orders *orders,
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

/* The request */

static bool parse_each(const struct gm_model *model, const char *option,
                       const struct gm_texts *texts, enum gm_order_kind kind, struct gm_diag *diag,
                       struct gm_orders *orders)
{
    for (size_t i = 0; i < texts->count; i++)
        if (!gm_model_parse_members(model, option, texts->items[i], kind, diag, orders))
            return false;
    return true;
}

static const struct gm_schedule *build_from_plain(struct gm_graph *graph,
                                                  const struct gm_schedule_request *request,
                                                  struct gm_diag *diag)
{
    const struct gm_model *model = graph->model;
    struct gm_orders blocks = {0}, collapses = {0};
    if (!parse_each(model, "--block", &request->blocks, GM_ORDER_BLOCK, diag, &blocks) ||
        !parse_each(model, "--collapse", &request->collapses, GM_ORDER_COLLAPSE, diag, &collapses))
        return NULL;
    struct gm_written_schedule plain = {.name = blocks.count || collapses.count ? NULL : "plain",
                                        .orders = plain_orders(graph, &blocks, &collapses)};
    const bool is_random = request->is_random_scan;
    if (collapses.count == 0)
        return gm_apply_order_rule(graph, &plain, is_random, diag, NULL);
    /* Try silently never to draw what is collapsed. If some step needs it, draw it just before. */
    size_t refused = SIZE_MAX;
    const struct gm_schedule *schedule =
        gm_apply_order_rule(graph, &plain, is_random, &(struct gm_diag){0}, &refused);
    if (schedule)
        return schedule;
    plain.orders = with_redraw(model->ir->arena, &plain.orders, &collapses, refused);
    schedule = gm_apply_order_rule(graph, &plain, is_random, diag, NULL);
    if (schedule && refused == collapses.count)
        gm_warning(diag, collapses.items->span,
                   "collapsing this gains nothing, since the first step, %s, can be neither "
                   "written nor derived without it",
                   gm_order_text(model->ir->arena, &plain.orders.items[refused + 1]));
    return schedule;
}

static const struct gm_written_schedule *find_schedule(const struct gm_model *model,
                                                       const char *name)
{
    for (size_t i = 0; i < model->schedules.count; i++)
        if (strcmp(model->schedules.items[i].name, name) == 0)
            return &model->schedules.items[i];
    return NULL;
}

static bool looks_like_steps(const struct gm_model *model, const char *text)
{
    for (size_t v = 0; v < model->variables.count; v++)
        if (strcmp(model->variables.items[v].array->name, text) == 0)
            return true;
    return strpbrk(text, ",([ ") != NULL;
}

static void report_unknown_name(const struct gm_model *model, const char *name,
                                struct gm_diag *diag)
{
    g_autoptr(GString) names = g_string_new(
        gm_has_derived_conditional(model) && !find_schedule(model, "auto") ? "plain, auto"
                                                                           : "plain");
    for (size_t i = 0; i < model->schedules.count; i++)
        g_string_append_printf(names, ", %s", model->schedules.items[i].name);
    gm_error(diag, GM_NOWHERE, "%s has no schedule named '%s'", model->source->name, name);
    gm_help(diag, "--schedule takes a list of steps, or one of: %s", names->str);
}

bool gm_asks_for_auto(const struct gm_model *model, const struct gm_schedule_request *request)
{
    if (request->blocks.count || request->collapses.count || find_schedule(model, "auto"))
        return false;
    return request->schedule ? !strcmp(request->schedule, "auto")
                             : !model->schedules.count && gm_has_derived_conditional(model);
}

const struct gm_schedule *gm_schedule_build(const struct gm_model *model,
                                            const struct gm_schedule_request *request,
                                            struct gm_diag *diag)
{
    return gm_schedule_in(gm_graph_new(model), request, diag);
}

const struct gm_schedule *gm_schedule_in(struct gm_graph *graph,
                                         const struct gm_schedule_request *request,
                                         struct gm_diag *diag)
{
    const struct gm_model *model = graph->model;
    const char *name = request->schedule;
    const bool changes_plain = request->blocks.count || request->collapses.count;
    if (gm_asks_for_auto(model, request)) {
        const struct gm_candidate_steps candidate =
            request->is_random_scan ? gm_single_draws(graph) : gm_exact_blocks(graph, true);
        const struct gm_schedule *blocked = gm_schedule_of_candidate(
            graph, candidate, request->is_random_scan, &(struct gm_diag){0});
        return blocked ? blocked
                       : gm_schedule_of_candidate(graph, gm_single_draws(graph),
                                                  request->is_random_scan, diag);
    }
    if (name ? strcmp(name, "plain") == 0 : changes_plain || model->schedules.count == 0)
        return build_from_plain(graph, request, diag);
    if (changes_plain) {
        gm_error(diag, GM_NOWHERE, "--block and --collapse change plain, and no other --schedule");
        return NULL;
    }
    const struct gm_written_schedule *written =
        name ? find_schedule(model, name) : model->schedules.items;
    struct gm_written_schedule steps = {0};
    g_assert(written || name);
    if (!written && !looks_like_steps(model, name)) {
        report_unknown_name(model, name, diag);
        return NULL;
    }
    if (!written && !gm_model_parse_orders(model, "--schedule", name, diag, &steps.orders))
        return NULL;
    return gm_apply_order_rule(graph, written ? written : &steps, request->is_random_scan, diag,
                               NULL);
}
