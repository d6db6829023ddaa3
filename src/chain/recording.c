#include "chain/recording.h"

#include "optimise/evaluate.h"

#include <math.h>

struct gm_columns gm_columns_of(struct gm_ir *ir, const struct gm_monitor *monitors, size_t count)
{
    struct gm_columns columns = {0};
    for (const struct gm_monitor *monitor = monitors; monitor < monitors + count; monitor++) {
        const struct gm_place *place = &monitor->place;
        const size_t size = gm_loop_size(&place->slice);
        const double *elements =
            size ? gm_evaluate_over(ir, &place->slice, gm_place_element(ir, place)) : NULL;
        for (size_t i = 0; i < size; i++)
            GM_PUSH(ir->arena, &columns,
                    (struct gm_column){place->array, (size_t)elements[i], NULL});
    }
    return columns;
}

/* Adds a step that stores what the monitor names in a new variable, and gives that. It has the
 * name and the shape of what it copies, so that a fault names the right element. */
static const struct gm_array *add_copy(struct gm_ir *ir, const struct gm_monitor *monitor,
                                       bool takes_nan, struct gm_steps *steps)
{
    const struct gm_array *array = monitor->place.array;
    struct gm_array *holder =
        gm_array_new(ir, GM_VARIABLE, array->name, false, array->rank, array->extent);
    holder->span = array->span;
    holder->ragged = array->ragged;
    holder->lo = -INFINITY;
    holder->hi = INFINITY;
    holder->has_nan = takes_nan;

    const struct gm_span outer = gm_build_at(ir, monitor->span);
    struct gm_update update = {
        .target = monitor->place, .value = gm_place_load(ir, &monitor->place), .span = array->span};
    ir->here = outer;
    update.target.array = holder;
    update.target.slice = (struct gm_loop){0};
    struct gm_step step = {.loop = monitor->place.slice};
    GM_PUSH(ir->arena, &step.updates, update);
    GM_PUSH(ir->arena, steps, step);
    return holder;
}

/* `taken` has, by the id of each array, which of its elements have a column. */
static void add_columns(struct gm_ir *ir, const struct gm_monitor *monitor,
                        const struct gm_array *holder, bool **taken, struct gm_recording *recording)
{
    const struct gm_array *array = monitor->place.array;
    const struct gm_columns columns = gm_columns_of(ir, monitor, 1);
    if (!taken[array->id])
        taken[array->id] = GM_NEW(ir->arena, bool, array->size);
    for (size_t i = 0; i < columns.count; i++) {
        const size_t element = columns.items[i].element;
        if (!taken[array->id][element])
            GM_PUSH(ir->arena, &recording->columns, (struct gm_column){array, element, holder});
        taken[array->id][element] = true;
    }
}

const struct gm_recording *gm_recording_new(const struct gm_model *model,
                                            const struct gm_monitors *monitors, bool takes_nan)
{
    struct gm_ir *ir = model->ir;
    struct gm_recording *recording = GM_NEW(ir->arena, struct gm_recording, 1);
    struct gm_steps *copies = GM_NEW(ir->arena, struct gm_steps, 1);
    bool **taken = GM_NEW(ir->arena, bool *, ir->arrays.count);
    for (size_t i = 0; i < monitors->count; i++) {
        const struct gm_monitor *monitor = &monitors->items[i];
        const struct gm_array *array = monitor->place.array;
        if (gm_loop_size(&monitor->place.slice) == 0)
            continue;
        recording->reads = gm_set_union(ir->arena, recording->reads,
                                        gm_place_load(ir, &monitor->place)->variables);
        const bool is_held = array->kind == GM_VARIABLE && !array->has_nan;
        add_columns(ir, monitor, is_held ? array : add_copy(ir, monitor, takes_nan, copies), taken,
                    recording);
    }

    recording->takes_nan = takes_nan;
    if (copies->count) {
        recording->lets =
            gm_plan_new(ir, gm_with_true_logs(model->true_logs, copies), GM_PLAN_ONCE);
        recording->cost += recording->lets->cost;
    }
    /* All are drawn, or none, so that each is the same whichever others are monitored. */
    const struct gm_plan *predictions =
        model->predictions.count
            ? gm_plan_new(ir, gm_with_true_logs(model->true_logs, &model->predictions),
                          GM_PLAN_ONCE)
            : NULL;
    if (predictions && gm_sets_meet(recording->reads, predictions->state)) {
        for (size_t s = 0; s < model->predictions.count; s++)
            for (size_t u = 0; u < model->predictions.items[s].updates.count; u++)
                recording->reads =
                    gm_set_union(ir->arena, recording->reads,
                                 model->predictions.items[s].updates.items[u].value->variables);
        recording->predictions = predictions;
        recording->cost += predictions->cost;
    }
    return recording;
}
