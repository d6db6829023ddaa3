#include "chain/sweeper.h"

#include "model/build.h"
#include "optimise/ranges.h"

#include <math.h>

/* Roughly the additions that a random scan spends on picking a point and going there. */
enum { PICK_COST = 50 };

/* Keeps the picks' stream apart from those that the machine derives from the same key. */
#define PICK_STREAM UINT64_MAX

struct gm_sweeper {
    const struct gm_sweep_plan *plan;
    struct gm_machine *machine;
    struct gm_code *starts, *tallies;
    struct gm_code *redraws; /* or NULL */
    struct gm_code *sweep;   /* NULL for a random scan, which has the rest */
    struct gm_code **steps;
    size_t *first_point; /* of each step, with all the points numbered through; then their count */
    struct gm_stream picks;
    struct gm_fault fault;
};

struct gm_sweep_plan *gm_sweep_plan_begin(const struct gm_model *model,
                                          const struct gm_schedule *schedule)
{
    struct gm_ir *ir = model->ir;
    struct gm_sweep_plan *plan = GM_NEW(ir->arena, struct gm_sweep_plan, 1);
    plan->model = model;
    plan->schedule = schedule;
    const struct gm_steps *steps = gm_with_true_logs(model->true_logs, &schedule->steps);
    const struct gm_steps *const others[] = {&model->starts, &schedule->settling,
                                             &model->predictions};
    plan->sweep =
        gm_plan_with_ranges(ir, steps, schedule->is_random_scan ? GM_PLAN_POINTS : GM_PLAN_SWEEP,
                            others, GM_COUNT(others));
    for (size_t i = 0; i < steps->count; i++) {
        const struct gm_step *step = &steps->items[i];
        if (i + schedule->redraws < steps->count)
            plan->cost += plan->sweep->steps.items[i].cost;
        else
            for (size_t u = 0; u < step->updates.count; u++)
                plan->redrawn =
                    gm_set_with(ir->arena, plan->redrawn, step->updates.items[u].target.array->id);
        if (schedule->is_random_scan)
            plan->cost += PICK_COST * (double)gm_loop_size(&step->loop);
    }
    return plan;
}

const struct gm_sweep_plan *gm_sweep_plan_finish(struct gm_sweep_plan *plan)
{
    if (plan->starts)
        return plan;
    const struct gm_model *model = plan->model;
    struct gm_ir *ir = model->ir;
    struct gm_steps *starts = GM_NEW(ir->arena, struct gm_steps, 1);
    for (size_t i = 0; i < model->starts.count; i++)
        GM_PUSH(ir->arena, starts, model->starts.items[i]);
    for (size_t i = 0; i < plan->schedule->settling.count; i++)
        GM_PUSH(ir->arena, starts, plan->schedule->settling.items[i]);
    plan->starts = gm_plan_new(ir, gm_with_true_logs(model->true_logs, starts), GM_PLAN_ONCE);
    plan->started = plan->starts->state;
    plan->state = gm_set_union(ir->arena, plan->started, plan->sweep->state);
    plan->variables = GM_NEW(ir->arena, const struct gm_array *, plan->state.count);
    for (uint32_t i = 0; i < plan->state.count; i++) {
        plan->variables[i] = ir->arrays.items[plan->state.id[i]];
        plan->state_size += plan->variables[i]->size;
    }
    return plan;
}

const struct gm_sweep_plan *gm_sweep_plan_new(const struct gm_model *model,
                                              const struct gm_schedule *schedule)
{
    return gm_sweep_plan_finish(gm_sweep_plan_begin(model, schedule));
}

void gm_state_write(const struct gm_sweep_plan *plan, struct gm_machine *machine, size_t lane,
                    const double *state)
{
    for (uint32_t i = 0; i < plan->state.count; i++) {
        gm_machine_write(machine, plan->variables[i], lane, state);
        state += plan->variables[i]->size;
    }
}

void gm_state_read(const struct gm_sweep_plan *plan, struct gm_machine *machine, size_t lane,
                   double *state)
{
    for (uint32_t i = 0; i < plan->state.count; i++) {
        gm_machine_read(machine, plan->variables[i], lane, state);
        state += plan->variables[i]->size;
    }
}

bool gm_can_hold(const struct gm_array *variable, const double *values)
{
    for (size_t i = 0; !variable->has_nan && i < variable->size; i++)
        if (!(values[i] >= variable->lo && values[i] <= variable->hi) ||
            (variable->is_int && values[i] != floor(values[i])))
            return false;
    return true;
}

static void compile_picks(struct gm_sweeper *sweeper, struct gm_arena *arena)
{
    const struct gm_steps *steps = &sweeper->plan->schedule->steps;
    sweeper->steps = GM_NEW(arena, struct gm_code *, steps->count);
    sweeper->first_point = GM_NEW(arena, size_t, steps->count + 1);
    for (size_t i = 0; i < steps->count; i++) {
        sweeper->steps[i] = gm_compile(sweeper->machine,
                                       &sweeper->plan->sweep->steps.items[i].tasks, GM_CHAIN_NOISE);
        sweeper->first_point[i + 1] = sweeper->first_point[i] + gm_loop_size(&steps->items[i].loop);
    }
}

static void compile_sweep(struct gm_sweeper *sweeper)
{
    const struct gm_plan *sweep = sweeper->plan->sweep;
    struct gm_tasks chain = sweep->all;
    for (size_t i = 1; i <= sweeper->plan->schedule->redraws; i++)
        chain.count -= sweep->steps.items[sweep->steps.count - i].tasks.count;
    sweeper->sweep = gm_compile(sweeper->machine, &chain, GM_CHAIN_NOISE);
    if (chain.count < sweep->all.count)
        sweeper->redraws = gm_compile(
            sweeper->machine,
            &(struct gm_tasks){chain.items + chain.count, .count = sweep->all.count - chain.count},
            GM_REDRAW_NOISE);
}

struct gm_sweeper *gm_sweeper_new(const struct gm_sweep_plan *plan, struct gm_machine *machine)
{
    const struct gm_ir *ir = plan->model->ir;
    struct gm_sweeper *sweeper = GM_NEW(ir->arena, struct gm_sweeper, 1);
    sweeper->plan = plan;
    sweeper->machine = machine;
    sweeper->starts = gm_compile(machine, &plan->starts->all, GM_CHAIN_NOISE);
    sweeper->tallies = gm_compile(machine, &plan->sweep->refresh, GM_CHAIN_NOISE);
    if (plan->schedule->is_random_scan)
        compile_picks(sweeper, ir->arena);
    else
        compile_sweep(sweeper);

    /* After a first use on this thread, any thread may use these variables. */
    for (uint32_t i = 0; i < plan->state.count; i++)
        gm_machine_values(machine, plan->variables[i]);
    gm_model_prepare_start(plan->model, machine, 0, 0);
    return sweeper;
}

void gm_sweeper_skip_redraws(struct gm_sweeper *sweeper)
{
    sweeper->redraws = NULL;
}

void gm_sweeper_seed(struct gm_sweeper *sweeper, const uint64_t *keys)
{
    gm_machine_seed(sweeper->machine, keys);
    sweeper->picks = gm_stream_seeded(gm_key(keys[0], PICK_STREAM));
}

const struct gm_fault *gm_sweeper_start(struct gm_sweeper *sweeper)
{
    const struct gm_fault *fault = gm_run(sweeper->starts, 1);
    return fault ? fault : gm_sweeper_refresh(sweeper);
}

const struct gm_fault *gm_sweeper_refresh(struct gm_sweeper *sweeper)
{
    return gm_run(sweeper->tallies, 1);
}

static const struct gm_fault *run_pick(struct gm_sweeper *sweeper, size_t point)
{
    size_t step = 0, beyond = sweeper->plan->schedule->steps.count;
    while (beyond - step > 1) {
        const size_t middle = (step + beyond) / 2;
        if (sweeper->first_point[middle] <= point)
            step = middle;
        else
            beyond = middle;
    }
    return gm_run_at(sweeper->steps[step], point - sweeper->first_point[step]);
}

static const struct gm_fault *scan_randomly(struct gm_sweeper *sweeper, size_t sweeps)
{
    const size_t points = sweeper->first_point[sweeper->plan->schedule->steps.count];
    for (size_t sweep = 0; sweep < sweeps; sweep++)
        for (size_t pick = 0; pick < points; pick++) {
            const double position = gm_stream_uniform(&sweeper->picks) * (double)points;
            const struct gm_fault *fault = run_pick(sweeper, (size_t)position);
            if (fault) {
                sweeper->fault = *fault;
                sweeper->fault.repeat = sweep;
                return &sweeper->fault;
            }
        }
    return NULL;
}

const struct gm_fault *gm_sweeper_sweep(struct gm_sweeper *sweeper, size_t sweeps)
{
    const struct gm_fault *fault =
        sweeper->sweep ? gm_run(sweeper->sweep, sweeps) : scan_randomly(sweeper, sweeps);
    if (fault || !sweeper->redraws || !(fault = gm_run(sweeper->redraws, 1)))
        return fault;
    sweeper->fault = *fault;
    sweeper->fault.repeat = sweeps - 1;
    return &sweeper->fault;
}
