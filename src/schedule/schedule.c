/* Choosing the schedule that a request asks for: the file's, `plain`, or one that options write. */
#include "schedule/schedule.h"

#include "model/build.h"
#include "schedule/order_rule.h"
#include "schedule/orders.h"

#include <glib.h>
#include <string.h>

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
                                        .orders = gm_plain_orders(graph, &blocks, &collapses)};
    const bool is_random = request->is_random_scan;
    if (collapses.count == 0)
        return gm_apply_order_rule(graph, &plain, is_random, diag, NULL);
    /* Try, silently, never to draw what is collapsed. If some step needs it, draw it just before.
     */
    size_t refused = SIZE_MAX;
    const struct gm_schedule *schedule =
        gm_apply_order_rule(graph, &plain, is_random, &(struct gm_diag){0}, &refused);
    if (schedule)
        return schedule;
    plain.orders = gm_with_redraw(model->ir->arena, &plain.orders, &collapses, refused);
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
    g_autoptr(GString) names = g_string_new("plain");
    for (size_t i = 0; i < model->schedules.count; i++)
        g_string_append_printf(names, ", %s", model->schedules.items[i].name);
    gm_error(diag, GM_NOWHERE, "%s has no schedule named '%s'", model->source->name, name);
    gm_help(diag, "--schedule takes a list of steps, or one of: %s", names->str);
}

const struct gm_schedule *gm_schedule_build(const struct gm_model *model,
                                            const struct gm_schedule_request *request,
                                            struct gm_diag *diag)
{
    struct gm_graph *graph = gm_graph_new(model);
    const char *name = request->schedule;
    const bool changes_plain = request->blocks.count || request->collapses.count;
    if (name ? strcmp(name, "plain") == 0 : changes_plain || model->schedules.count == 0)
        return build_from_plain(graph, request, diag);
    if (changes_plain) {
        gm_error(diag, GM_NOWHERE, "--block and --collapse change plain, and no other --schedule");
        return NULL;
    }
    const struct gm_written_schedule *written =
        name ? find_schedule(model, name) : model->schedules.items;
    struct gm_written_schedule steps = {0};
    if (!written && !looks_like_steps(model, name)) {
        report_unknown_name(model, name, diag);
        return NULL;
    }
    if (!written && !gm_model_parse_orders(model, "--schedule", name, diag, &steps.orders))
        return NULL;
    return gm_apply_order_rule(graph, written ? written : &steps, request->is_random_scan, diag,
                               NULL);
}
