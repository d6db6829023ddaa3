/* Turns each step into tasks: with its tallies kept up to date, or in colours, or as it stands. */
#include "optimise/plan.h"

#include "ir/exactness.h"
#include "ir/mover.h"
#include "optimise/colour.h"
#include "optimise/drift.h"
#include "vm/cost.h"

struct planner {
    struct gm_ir *ir;
    struct gm_plan *plan;
    struct gm_arrays tallies;   /* those that are kept up to date */
    struct gm_runnings running; /* and how */
    struct gm_optimiser *plain; /* for steps of one point, which can share their work */
    struct GM_LIST(uint32_t) state;
};

/* The variables that the step writes, and with `left_out` those whose terms it leaves out. */
static struct gm_set touched_by(struct gm_arena *arena, const struct gm_step *step, bool left_out)
{
    struct gm_set set = {0};
    for (size_t u = 0; u < step->updates.count; u++) {
        const struct gm_update *update = &step->updates.items[u];
        set = gm_set_with(arena, set, update->target.array->id);
        for (size_t p = 0; left_out && p < update->left_out.count; p++)
            set = gm_set_with(arena, set, update->left_out.items[p].array->id);
    }
    return set;
}

/* The tallies that the step reads while it changes them, or leaves terms out of them. */
static struct gm_arrays disturbed_tallies(struct gm_ir *ir, const struct gm_step *step)
{
    struct gm_arrays read = {0}, disturbed = {0};
    for (size_t u = 0; u < step->updates.count; u++)
        gm_find_tallies(ir, step->updates.items[u].value, &read);
    for (size_t t = 0; t < read.count; t++)
        if (gm_sets_meet(read.items[t]->body->variables, touched_by(ir->arena, step, true)))
            GM_PUSH(ir->arena, &disturbed, read.items[t]);
    return disturbed;
}

static bool can_follow_all(struct gm_ir *ir, const struct gm_arrays *tallies,
                           const struct gm_step *step)
{
    for (size_t t = 0; t < tallies->count; t++)
        if (!gm_tally_can_follow(ir, tallies->items[t], step))
            return false;
    return gm_loop_size(&step->loop) > 1;
}

static void choose_running_tallies(struct planner *planner, const struct gm_steps *steps)
{
    struct gm_ir *ir = planner->ir;
    for (size_t s = 0; s < steps->count; s++) {
        const struct gm_arrays disturbed = disturbed_tallies(ir, &steps->items[s]);
        if (!can_follow_all(ir, &disturbed, &steps->items[s]))
            continue;
        for (size_t t = 0; t < disturbed.count; t++)
            if (!gm_is_listed(&planner->tallies, disturbed.items[t])) {
                GM_PUSH(ir->arena, &planner->tallies, disturbed.items[t]);
                struct gm_running running = gm_tally_running(ir, disturbed.items[t], steps);
                gm_watch_drift(ir, &running, steps);
                GM_PUSH(ir->arena, &planner->running, running);
            }
    }
}

static void note_state(struct planner *planner, const struct gm_expr *e, struct gm_map *seen)
{
    if (!e->is_random || !gm_map_visit(planner->ir->arena, seen, e))
        return;
    if (e->op == GM_SLICE)
        GM_PUSH(planner->ir->arena, &planner->state, e->array->id);
    if (e->op == GM_CALL && e->routine->state)
        GM_PUSH(planner->ir->arena, &planner->state, e->routine->state->id);
    for (int i = 0; i < e->arg_count; i++)
        note_state(planner, e->args[i], seen);
}

static void optimise_action(struct gm_ir *ir, struct gm_optimiser *optimiser,
                            struct gm_action *action)
{
    struct gm_place *target = &action->target;
    for (int d = 0; d < target->array->rank; d++)
        target->index[d] = gm_optimise(optimiser, target->index[d]);
    if (action->only_if)
        action->only_if = gm_optimise(optimiser, action->only_if);
    if (!target->slice.count) {
        action->value = gm_optimise(optimiser, action->value);
        return;
    }
    /* As a row, the value has the slice's indices bound, as the passes expect. */
    const struct gm_expr *row = gm_optimise(optimiser, gm_row(ir, &target->slice, action->value));
    const struct gm_expr *indices[GM_MAX_LOOP];
    gm_loop_indices(ir, &target->slice, indices);
    const bool needs_row = !action->adds && gm_set_has(row->variables, target->array->id);
    action->value = needs_row || gm_precomputed_data(row)
                        ? gm_pick_simply(ir, row, gm_loop_position(ir, &target->slice))
                        : gm_substitute(ir, row->args[0], row->loop, indices);
}

static double cost_of(struct gm_ir *ir, const struct gm_task *task,
                      const struct gm_loop_context *context)
{
    struct gm_costing costing = {.ir = ir, .skips_fixed = true};
    const double points = (double)gm_loop_size(&task->loop);
    if (task->kind == GM_TASK_PINNED)
        costing.held = task->loop;
    for (size_t a = 0; task->kind == GM_TASK_IN_ORDER && a < task->actions.count; a++)
        costing.writes =
            gm_set_with(ir->arena, costing.writes, task->actions.items[a].target.array->id);
    costing.loop = context->loop;
    double cost = 0;
    for (size_t a = 0; a < task->actions.count; a++) {
        const struct gm_action *action = &task->actions.items[a];
        if (action->is_rare)
            continue;
        cost += gm_cost(&costing, action->value) * (task->kind == GM_TASK_PINNED ? points : 1) +
                points * (double)gm_loop_size(&action->target.slice);
    }
    gm_map_clear(ir->arena, &costing.seen);
    return cost;
}

/* Optimises the task, and adds it to the step. */
static void add_task(struct planner *planner, struct gm_planned_step *planned, struct gm_task task,
                     struct gm_loop_context context)
{
    struct gm_ir *ir = planner->ir;
    context.loop = task.loop;
    context.is_pinned = task.kind == GM_TASK_PINNED && task.loop.count;
    context.is_serial = task.kind == GM_TASK_IN_ORDER && task.loop.count;
    context.is_repeated = true;
    if (!task.loop.count)
        context.writes = (struct gm_set){0};
    const bool is_plain = !task.loop.count && !context.running.count;
    if (is_plain && !planner->plain)
        planner->plain = gm_optimiser_new(ir, &context);
    struct gm_optimiser *optimiser = is_plain ? planner->plain : gm_optimiser_new(ir, &context);
    for (size_t a = 0; a < task.actions.count; a++)
        optimise_action(ir, optimiser, &task.actions.items[a]);
    if (!is_plain)
        gm_optimiser_end(optimiser);
    planned->cost += cost_of(ir, &task, &context);
    GM_PUSH(ir->arena, &planned->tasks, task);
}

static void add_refresh(struct planner *planner, struct gm_planned_step *planned, size_t t)
{
    struct gm_actions actions = {0};
    gm_sum_afresh(planner->ir, &planner->running.items[t], &actions);
    for (size_t a = 0; a < actions.count; a++) {
        struct gm_action *action = &actions.items[a];
        const struct gm_task task = {GM_TASK_INDEPENDENT, action->target.slice,
                                     .actions = {action, 1, 1}};
        action->target.slice.count = 0;
        add_task(planner, planned, task, (struct gm_loop_context){0});
    }
}

static struct gm_action action_of(struct gm_ir *ir, const struct gm_update *update,
                                  const struct gm_expr *value)
{
    return (struct gm_action){
        .target = update->target, .value = gm_without_minus_zero(ir, value), .origin = update};
}

/* Moves the tally from having `*out` out to having `wanted` out. */
static void shift_terms(struct planner *planner, size_t t, struct gm_terms *out,
                        const struct gm_terms *wanted, struct gm_task *task)
{
    struct gm_ir *ir = planner->ir;
    const struct gm_running *running = &planner->running.items[t];
    if (gm_terms_equal(out, wanted))
        return;
    if (out->indices.count)
        gm_put_terms_back(ir, running, out, &task->actions);
    if (wanted->indices.count)
        gm_take_terms_out(ir, running, wanted, &task->actions);
    *out = *wanted;
}

static void add_following_tallies(struct planner *planner, const struct gm_step *step,
                                  const struct gm_arrays *followed, struct gm_task *task)
{
    struct gm_ir *ir = planner->ir;
    struct gm_terms *out = GM_NEW(ir->arena, struct gm_terms, planner->tallies.count);
    for (size_t u = 0; u <= step->updates.count; u++) {
        const struct gm_update *update = u < step->updates.count ? &step->updates.items[u] : NULL;
        for (size_t t = 0; t < planner->tallies.count; t++) {
            if (!gm_is_listed(followed, planner->tallies.items[t]))
                continue;
            const struct gm_terms wanted =
                update ? gm_tally_terms(ir, planner->tallies.items[t], update)
                       : (struct gm_terms){0};
            shift_terms(planner, t, &out[t], &wanted, task);
        }
        if (update)
            GM_PUSH(ir->arena, &task->actions, action_of(ir, update, update->value));
    }
}

/* The task for some of the step's points. */
static struct gm_task task_at(struct gm_ir *ir, const struct gm_task *whole, const uint32_t *points,
                              size_t count)
{
    struct gm_task task = {GM_TASK_INDEPENDENT,
                           gm_loop_of(gm_index_new(ir, "point", 1, (double)count)),
                           .origin = whole->origin, .points = points};
    struct gm_mover mover = gm_mover_of(ir, &whole->loop, &task.loop, points, 1);
    for (size_t a = 0; a < whole->actions.count; a++) {
        struct gm_action action = whole->actions.items[a];
        action.value = gm_move_expr(&mover, action.value);
        action.target = gm_move_place(&mover, action.target);
        GM_PUSH(ir->arena, &task.actions, action);
    }
    return task;
}

/* Changes the step's values. Where they seem to read everything, the optimiser may know better. */
static struct gm_colouring colour(struct gm_ir *ir, struct gm_step *step,
                                  struct gm_loop_context context)
{
    const struct gm_set writes = touched_by(ir->arena, step, false);
    const struct gm_colouring colouring = gm_colour(ir, step, writes);
    if (colouring.colours || step->in_order)
        return colouring;
    context.loop = step->loop;
    context.is_repeated = true;
    struct gm_optimiser *optimiser = gm_optimiser_new(ir, &context);
    for (size_t u = 0; u < step->updates.count; u++)
        step->updates.items[u].value = gm_simplify(optimiser, step->updates.items[u].value);
    gm_optimiser_end(optimiser);
    return gm_colour(ir, step, writes);
}

static void add_in_colours(struct planner *planner, struct gm_planned_step *planned,
                           const struct gm_step *step, struct gm_task task,
                           const struct gm_loop_context *context)
{
    struct gm_ir *ir = planner->ir;
    struct gm_step written_out = {step->loop, .in_order = step->in_order};
    for (size_t u = 0; u < step->updates.count; u++) {
        struct gm_update update = step->updates.items[u];
        update.value = gm_leave_out(ir, update.value, &update.left_out);
        GM_PUSH(ir->arena, &written_out.updates, update);
        GM_PUSH(ir->arena, &task.actions, action_of(ir, &step->updates.items[u], update.value));
    }
    struct gm_colouring colouring = {0};
    if (task.kind != GM_TASK_PINNED && gm_loop_size(&step->loop) > 1)
        colouring = colour(ir, &written_out, *context);
    if (colouring.colours == 1)
        task.kind = GM_TASK_INDEPENDENT;
    if (colouring.colours <= 1)
        add_task(planner, planned, task, *context);
    for (size_t c = 0; colouring.colours > 1 && c < colouring.colours; c++)
        add_task(planner, planned,
                 task_at(ir, &task, colouring.point + colouring.start[c],
                         colouring.start[c + 1] - colouring.start[c]),
                 *context);

    if (gm_task_runs_in_strips(ir, &planned->tasks.items[0]))
        planned->description =
            colouring.colours > 1
                ? gm_format(ir->arena, "%zu colours, in strips", colouring.colours)
                : "in strips";
}

static struct gm_planned_step plan_step(struct planner *planner, const struct gm_step *step)
{
    struct gm_ir *ir = planner->ir;
    ir->statement = step->updates.count ? step->updates.items[0].span : GM_NOWHERE;
    const bool is_pinned = planner->plan->mode == GM_PLAN_POINTS;
    struct gm_planned_step planned = {.description =
                                          step->loop.count ? "one at a time" : "one draw"};
    struct gm_task task = {is_pinned ? GM_TASK_PINNED : GM_TASK_IN_ORDER, step->loop,
                           .origin = step};
    struct gm_loop_context context = {.writes = touched_by(ir->arena, step, true)};
    const struct gm_set written = touched_by(ir->arena, step, false);

    const struct gm_arrays disturbed =
        planner->tallies.count ? disturbed_tallies(ir, step) : (struct gm_arrays){0};
    const bool follows = can_follow_all(ir, &disturbed, step);
    struct gm_arrays followed = {0};
    for (size_t t = 0; t < planner->tallies.count; t++) {
        const struct gm_array *tally = planner->tallies.items[t];
        const bool is_disturbed = gm_is_listed(&disturbed, tally);
        /* Between picks, following a tally that is not read still beats summing it afresh. */
        if (follows &&
            (is_disturbed || (is_pinned && gm_sets_meet(tally->body->variables, written) &&
                              gm_tally_can_follow(ir, tally, step)))) {
            GM_PUSH(ir->arena, &followed, tally);
            context.writes = gm_set_union(ir->arena, context.writes,
                                          gm_running_variables(ir, &planner->running.items[t]));
        }
        if (follows || !is_disturbed)
            GM_PUSH(ir->arena, &context.running, planner->running.items[t]);
    }
    if (followed.count) {
        add_following_tallies(planner, step, &followed, &task);
        add_task(planner, &planned, task, context);
        planned.description = "one at a time, with running tallies";
    } else {
        add_in_colours(planner, &planned, step, task, &context);
    }
    for (size_t t = 0; t < planner->tallies.count; t++)
        if (gm_sets_meet(planner->tallies.items[t]->body->variables, written) &&
            !gm_is_listed(&followed, planner->tallies.items[t]))
            add_refresh(planner, &planned, t);

    for (size_t u = 0; u < step->updates.count; u++) {
        GM_PUSH(ir->arena, &planner->state, step->updates.items[u].target.array->id);
        note_state(planner, step->updates.items[u].value, &(struct gm_map){0});
    }
    return planned;
}

static struct gm_set set_of(struct gm_arena *arena, const uint32_t *ids, size_t count)
{
    if (count <= 1)
        return (struct gm_set){.count = (uint32_t)count, .id = ids};
    return gm_set_union(arena, set_of(arena, ids, count / 2),
                        set_of(arena, ids + count / 2, count - count / 2));
}

const struct gm_plan *gm_plan_new(struct gm_ir *ir, const struct gm_steps *steps,
                                  enum gm_plan_mode mode)
{
    struct gm_plan *plan = GM_NEW(ir->arena, struct gm_plan, 1);
    struct planner planner = {.ir = ir, .plan = plan};
    const struct gm_span outer = gm_build_at(ir, GM_NOWHERE);
    plan->mode = mode;
    plan->source = steps;
    if (mode == GM_PLAN_SWEEP || mode == GM_PLAN_POINTS)
        choose_running_tallies(&planner, steps);
    for (size_t s = 0; s < steps->count; s++) {
        const struct gm_planned_step planned = plan_step(&planner, &steps->items[s]);
        GM_PUSH(ir->arena, &plan->steps, planned);
        plan->cost += planned.cost;
        for (size_t t = 0; t < planned.tasks.count; t++)
            GM_PUSH(ir->arena, &plan->all, planned.tasks.items[t]);
    }
    struct gm_planned_step refresh = {0};
    for (size_t t = 0; t < planner.tallies.count; t++) {
        add_refresh(&planner, &refresh, t);
        plan->may_drift |= planner.running.items[t].drift != NULL;
        plan->has_real_tally |= !planner.tallies.items[t]->is_int;
    }
    if (planner.plain)
        gm_optimiser_end(planner.plain);
    plan->refresh = refresh.tasks;
    plan->state = set_of(ir->arena, planner.state.items, planner.state.count);
    ir->here = outer;
    ir->statement = GM_NOWHERE;
    return plan;
}
