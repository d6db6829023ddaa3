/* What can be monitored when a schedule leaves some elements undrawn. */
#include "graph/places.h"
#include "model/build.h"
#include "schedule/schedule.h"

#include <string.h>

static struct gm_read_list elements_read(struct gm_ir *ir, const struct gm_expr *e,
                                         const struct gm_array *variable)
{
    const struct gm_lists reads = gm_reads_of(ir, &(struct gm_exprs){&e, 1, 1},
                                              &(struct gm_loop){0}, variable, GM_MOST_LISTED);
    return gm_reads_at(&reads, variable, 0);
}

/* The name of a never-drawn element that `e` reads, or NULL. `of_prediction`, by array id, holds
 * the answer for each prediction. */
static const char *find_stale(struct gm_ir *ir, const struct gm_schedule *schedule,
                              const char *const *of_prediction, const struct gm_expr *e)
{
    for (uint32_t i = 0; schedule->never_drawn.count && i < e->variables.count; i++) {
        const struct gm_array *variable = ir->arrays.items[e->variables.id[i]];
        if (of_prediction[variable->id])
            return of_prediction[variable->id];
        if (!gm_set_has(schedule->never_drawn, variable->id))
            continue;
        const struct gm_read_list read = elements_read(ir, e, variable);
        for (size_t r = 0; r < read.count; r++)
            if (schedule->is_never_drawn[variable->id][gm_read_at(read, r).number])
                return gm_element_name(ir->arena, variable, gm_read_at(read, r).number);
    }
    return NULL;
}

static const char **find_stale_predictions(const struct gm_model *model,
                                           const struct gm_schedule *schedule)
{
    const char **stale = GM_NEW(model->ir->arena, const char *, model->ir->arrays.count);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t s = 0; s < model->predictions.count; s++)
            for (size_t u = 0; u < model->predictions.items[s].updates.count; u++) {
                const struct gm_update *update = &model->predictions.items[s].updates.items[u];
                const char **own = &stale[update->target.array->id];
                if (!*own && (*own = find_stale(model->ir, schedule, stale, update->value)))
                    has_changed = true;
            }
    }
    return stale;
}

/* False, having reported it, if the monitor reads an element that nothing gives a value. */
static bool reads_no_unused(const struct gm_model *model, const struct gm_monitor *monitor,
                            struct gm_diag *diag)
{
    struct gm_ir *ir = model->ir;
    const struct gm_expr *e = gm_place_load(ir, &monitor->place);
    for (const struct gm_variable *v = model->variables.items;
         v && v < model->variables.items + model->variables.count; v++) {
        if (!v->is_unused || !gm_set_has(e->variables, v->array->id))
            continue;
        const struct gm_read_list read = elements_read(ir, e, v->array);
        for (size_t r = 0; r < read.count; r++) {
            const size_t element = gm_read_at(read, r).number;
            if (!v->is_unused[element])
                continue;
            const char *name = gm_element_name(ir->arena, v->array, element);
            const char *help = "give it a line in the joint, or narrow what is read";
            if (!strcmp(monitor->place.array->name, v->array->name))
                return gm_reject(diag, monitor->span, help,
                                 "%s has no value, since the joint does not depend on it", name);
            return gm_reject(diag, monitor->span, help, "%s reads %s, which has no value",
                             monitor->place.array->name, name);
        }
    }
    return true;
}

static struct gm_monitors default_monitors(const struct gm_model *model)
{
    struct gm_ir *ir = model->ir;
    struct gm_monitors all = {0};
    for (size_t v = 0; v < model->variables.count; v++)
        if (model->variables.items[v].shown)
            GM_PUSH(ir->arena, &all, gm_monitor_whole(ir, model->variables.items[v].shown));
    for (size_t p = 0; p < model->predicted.count; p++)
        GM_PUSH(ir->arena, &all, gm_monitor_whole(ir, model->predicted.items[p]));
    return all;
}

bool gm_schedule_monitors(const struct gm_model *model, const struct gm_schedule *schedule,
                          const struct gm_monitors *asked, struct gm_diag *diag,
                          struct gm_monitors *monitors)
{
    struct gm_ir *ir = model->ir;
    const bool is_default = !asked && model->monitors.count == 0;
    const struct gm_monitors wanted =
        is_default ? default_monitors(model) : *(asked ? asked : &model->monitors);
    const char *const *of_prediction = find_stale_predictions(model, schedule);
    *monitors = (struct gm_monitors){0};
    for (size_t i = 0; i < wanted.count; i++) {
        const struct gm_monitor *monitor = &wanted.items[i];
        const struct gm_array *array = monitor->place.array;
        if (!reads_no_unused(model, monitor, diag))
            return false;
        const char *stale =
            find_stale(ir, schedule, of_prediction, gm_place_load(ir, &monitor->place));
        if (!stale) {
            GM_PUSH(ir->arena, monitors, *monitor);
        } else if (asked) {
            gm_error(diag, array->span,
                     "--monitor asks for %s, but the schedule '%s' never draws %s", array->name,
                     schedule->name, stale);
            gm_help(diag, "leave it out, or add a step that draws %s", stale);
            return false;
        } else if (!is_default) {
            gm_warning(diag, monitor->span,
                       "%s is not monitored, since the schedule '%s' never draws %s", array->name,
                       schedule->name, stale);
        }
    }
    if (monitors->count)
        return true;
    return gm_reject(diag, GM_NOWHERE, "name what the schedule draws in --monitor",
                     "nothing is left to monitor");
}
