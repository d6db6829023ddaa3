#include "audit/audit.h"

#include "audit/taps.h"
#include "model/build.h"
#include "move/hamiltonian.h"
#include "optimise/evaluate.h"
#include "vm/program.h"

/* A *replay* runs a plan's optimised code with taps, and then goes through its steps as the model
 * wrote them, with the same draws. At the points that are watched, the two must give each draw the
 * same parameters, and store the same values. */

/* What all the replays of an audit share. */
struct auditor {
    struct gm_interpreter interpreter; /* on copies of one lane's variables */
    struct gm_machine *machine;
    struct gm_arena *arena;
    struct gm_taps taps;
    struct gm_stream choices;
    struct GM_LIST(double *) variables; /* the copies, by id */
    struct gm_diag *diag;
    struct gm_audit_result result;
    /* What is being replayed, for a message. */
    const struct gm_update *update;
    size_t element;
};

enum {
    WATCHED_POINTS = 48, /* of a task, unless fuel has no limit */
    LEAST_FUEL = 1000,   /* for a task that is watched at all */
};

/* Stands for no limit, but can be subtracted from. */
static const double most_fuel = 1e15;

/* One update of a step, as the model means it. */
struct plain_update {
    const struct gm_update *update;
    const struct gm_expr *value; /* with the terms of its tallies left out */
    const double *elements;      /* that it stores, point after point of the step */
    size_t width;                /* of its slice */
};

struct replayed_task {
    struct gm_tapped_task tapped;
    const struct plain_update *updates;
    size_t points;
    struct gm_code *code; /* of its step, in a random scan */
};

struct replay {
    struct GM_LIST(struct replayed_task) tasks;
    struct gm_code *code; /* NULL in a random scan */
    size_t points;
    bool sums_drift;
};

static bool has_ended(const struct auditor *auditor)
{
    return auditor->result.differs || auditor->result.has_failed;
}

static void report(struct auditor *auditor, const char *what, double found, double wanted)
{
    const struct gm_update *update = auditor->update;
    auditor->result.differs = true;
    gm_error(auditor->diag, update->span,
             "gmrun has a fault of its own: for %s%s its optimised code gives %.17g, but the model "
             "as written gives %.17g",
             what, gm_element_name(auditor->arena, update->target.array, auditor->element), found,
             wanted);
    gm_help(auditor->diag,
            "your model is not to blame: please report this, with the model and its data");
    gm_help(auditor->diag, "another spelling of the statement may avoid it, and so may "
                           "GMRUN_KERNELS=baseline in the environment");
}

static void compare(struct auditor *auditor, const char *what, double found,
                    struct gm_estimate wanted)
{
    *(gm_is_unknown(wanted) ? &auditor->result.undecided : &auditor->result.compared) += 1;
    /* One element of a running tally may be 0 but for what the others left in it. */
    if (auditor->interpreter.sums_drift)
        wanted.error += 1e-12;
    if (!auditor->result.differs && gm_estimate_excludes(wanted, found))
        report(auditor, what, found, wanted.value);
}

static size_t below(struct auditor *auditor, size_t count)
{
    return (size_t)(gm_stream_uniform(&auditor->choices) * (double)count);
}

/* A row of values or of weights is compared from a random position on, since the interpreter's
 * fuel, its allowance of operations, may run out before the end. */
static void compare_argument(struct auditor *auditor, const struct gm_expr *draw, int argument)
{
    struct gm_interpreter *interpreter = &auditor->interpreter;
    const struct gm_expr *e = draw->args[argument];
    const struct gm_index *bound = gm_bound_index(draw, argument);
    const bool is_weight = bound && !bound->is_real;
    const size_t count = is_weight ? gm_index_count(bound) : gm_size_of(e);
    const size_t first = below(auditor, count);
    for (size_t i = 0; i < count && interpreter->fuel > 0; i++) {
        const size_t position = (first + i) % count;
        const double element = (double)position + (is_weight ? bound->first : 0);
        const struct gm_tapped_value *reading =
            gm_tap_reading(&auditor->taps, interpreter, draw, argument, element);
        if (!reading)
            continue;
        const double outer = bound ? gm_interpreter_bind(interpreter, bound,
                                                         is_weight ? element : reading->candidate)
                                   : 0;
        compare(auditor, "a parameter of the draw of ", reading->value,
                gm_interpret_element(interpreter, e, is_weight ? 0 : position));
        if (bound)
            gm_interpreter_bind(interpreter, bound, outer);
    }
}

static struct gm_estimate drawn(struct gm_interpreter *interpreter, const struct gm_expr *draw,
                                size_t position)
{
    struct auditor *auditor = (struct auditor *)interpreter;
    const struct gm_tapped_value *reading =
        gm_tap_reading(&auditor->taps, interpreter, draw, 0, (double)position);
    for (int i = 0; position == 0 && i < draw->arg_count; i++)
        if (gm_is_tapped_argument(draw, i))
            compare_argument(auditor, draw, i);
    return reading ? (struct gm_estimate){.value = reading->value} : GM_UNKNOWN;
}

static void make_room(struct auditor *auditor, uint32_t id)
{
    const struct gm_array *variable = gm_machine_ir(auditor->machine)->arrays.items[id];
    while (auditor->variables.count <= id)
        GM_PUSH(auditor->arena, &auditor->variables, NULL);
    if (!auditor->variables.items[id])
        auditor->variables.items[id] = GM_NEW(auditor->arena, double, variable->size);
}

/* Also gives the auditor room to copy each variable that the step reads or writes. */
static const struct plain_update *plain_updates(struct auditor *auditor, const struct gm_step *step)
{
    struct gm_ir *ir = gm_machine_ir(auditor->machine);
    struct plain_update *plain = GM_NEW(ir->arena, struct plain_update, step->updates.count);
    for (size_t u = 0; u < step->updates.count; u++) {
        const struct gm_update *update = &step->updates.items[u];
        make_room(auditor, update->target.array->id);
        for (uint32_t i = 0; i < update->value->variables.count; i++)
            make_room(auditor, update->value->variables.id[i]);
        plain[u] = (struct plain_update){update, gm_leave_out(ir, update->value, &update->left_out),
                                         gm_place_numbers(ir, &update->target, &step->loop),
                                         gm_loop_size(&update->target.slice)};
    }
    return plain;
}

/* With `by_picks`, the plan is of GM_PLAN_POINTS, and a run of it is a sweep of a random scan. */
static struct replay *replay_new(struct auditor *auditor, const struct gm_plan *plan, bool by_picks)
{
    struct gm_ir *ir = gm_machine_ir(auditor->machine);
    const struct gm_steps *steps = plan->source;
    struct replay *replay = GM_NEW(auditor->arena, struct replay, 1);
    replay->sums_drift = plan->has_real_tally;
    struct gm_tasks all = {0};
    for (size_t s = 0; s < steps->count; s++) {
        const struct gm_tasks *tasks = &plan->steps.items[s].tasks;
        const struct plain_update *updates = plain_updates(auditor, &steps->items[s]);
        const size_t first = replay->tasks.count;
        for (const struct gm_task *task = tasks->items; task < tasks->items + tasks->count;
             task++) {
            if (!task->origin) {
                GM_PUSH(ir->arena, &all, *task);
                continue;
            }
            const struct replayed_task replayed = {gm_tap_task(ir, &auditor->taps, task, &all),
                                                   updates, .points = gm_loop_size(&task->loop)};
            GM_PUSH(auditor->arena, &replay->tasks, replayed);
            replay->points += replayed.points;
        }
        if (by_picks) {
            replay->tasks.items[first].code = gm_compile(auditor->machine, &all, GM_CHAIN_NOISE);
            all = (struct gm_tasks){0};
        }
    }
    if (!by_picks)
        replay->code = gm_compile(auditor->machine, &all, GM_CHAIN_NOISE);
    return replay;
}

static void compare_stores(struct auditor *auditor, const struct plain_update *plain,
                           const double *elements, const double *stored, size_t lanes)
{
    struct gm_interpreter *interpreter = &auditor->interpreter;
    gm_interpreter_forget(interpreter);
    auditor->update = plain->update;
    for (size_t i = 0; i < plain->width && interpreter->fuel > 0; i++) {
        auditor->element = (size_t)elements[i];
        gm_interpreter_bind_point(interpreter, &plain->update->target.slice, i);
        compare(auditor, "", stored[i * lanes], gm_interpret(interpreter, plain->value));
    }
}

/* Takes the copies of the variables through the task's points from `first` up to `end`. */
static void replay_points(struct auditor *auditor, const struct replayed_task *replayed,
                          size_t first, size_t end)
{
    const struct gm_task *task = replayed->tapped.task;
    const struct gm_step *step = task->origin;
    const size_t lanes = gm_machine_lanes(auditor->machine), lane = auditor->taps.lane;
    const double *is_watched = gm_machine_values(auditor->machine, replayed->tapped.is_watched);
    double *const *memory = gm_machine_variables(auditor->machine);
    for (size_t p = first; p < end; p++) {
        const size_t point = task->points ? task->points[p] : p;
        const bool compares = is_watched[p * lanes + lane] != 0 && auditor->interpreter.fuel > 0;
        if (compares)
            gm_interpreter_bind_point(&auditor->interpreter, &step->loop, point);
        for (size_t u = 0; u < step->updates.count; u++) {
            const struct plain_update *plain = &replayed->updates[u];
            if (!plain->width)
                continue;
            const double *elements = plain->elements + point * plain->width;
            const double *stored =
                memory[replayed->tapped.stored[u]->id] + p * plain->width * lanes + lane;
            double *copy = auditor->variables.items[plain->update->target.array->id];
            if (compares)
                compare_stores(auditor, plain, elements, stored, lanes);
            for (size_t i = 0; i < plain->width; i++)
                copy[(size_t)elements[i]] = stored[i * lanes];
        }
    }
}

/* Whether a task can be afforded, where `count` of them share the fuel. */
static bool is_chosen(struct auditor *auditor, double fuel, size_t count)
{
    return gm_stream_uniform(&auditor->choices) * (double)count * LEAST_FUEL < fuel;
}

/* The last point is always among them, since that is where a vector is cut short. */
static void choose_points(struct auditor *auditor, const struct replayed_task *replayed,
                          size_t wanted)
{
    const struct gm_array *is_watched = replayed->tapped.is_watched;
    const size_t lane = auditor->taps.lane, points = replayed->points;
    g_autofree double *values = g_new0(double, points);
    for (size_t i = 0; i < MIN(wanted, points); i++)
        values[wanted >= points ? i : i ? below(auditor, points) : points - 1] = 1;
    if (points)
        gm_machine_write(auditor->machine, is_watched, lane, values);
}

static double run_tasks(struct auditor *auditor, const struct replay *replay, double fuel)
{
    const size_t count = replay->tasks.count;
    for (size_t t = 0; t < count; t++)
        choose_points(auditor, &replay->tasks.items[t],
                      isinf(fuel)                       ? SIZE_MAX
                      : is_chosen(auditor, fuel, count) ? WATCHED_POINTS
                                                        : 0);
    auditor->result.has_failed = gm_run(replay->code, 1) != NULL;
    double spent = 0;
    for (size_t t = 0; t < count && !has_ended(auditor); t++) {
        const double share =
            fmin(fmax((fuel - spent) / (double)(count - t), LEAST_FUEL), most_fuel);
        auditor->interpreter.fuel = share;
        replay_points(auditor, &replay->tasks.items[t], 0, replay->tasks.items[t].points);
        spent += share - fmax(auditor->interpreter.fuel, 0);
    }
    return spent;
}

/* A step of a random scan is one task. Each is picked as often as it has points. */
static double run_picks(struct auditor *auditor, const struct replay *replay, double fuel)
{
    enum { MOST_PICKS = 2000 };
    const size_t picks = isinf(fuel) ? replay->points : MIN(replay->points, MOST_PICKS);
    const double share = auditor->interpreter.fuel = fmin(fuel, most_fuel);
    for (size_t pick = 0; pick < picks && !has_ended(auditor) && auditor->interpreter.fuel > 0;
         pick++) {
        size_t point = below(auditor, replay->points);
        const struct replayed_task *task = replay->tasks.items;
        for (; point >= task->points; task++)
            point -= task->points;
        gm_machine_set(auditor->machine, task->tapped.is_watched, auditor->taps.lane, point, 1);
        g_hash_table_remove_all(auditor->taps.readings);
        auditor->result.has_failed = gm_run_at(task->code, point) != NULL;
        if (!auditor->result.has_failed)
            replay_points(auditor, task, point, point + 1);
    }
    return share - fmax(auditor->interpreter.fuel, 0);
}

/* Finds what was stored in a wrong place, or written over. */
static void compare_variables(struct auditor *auditor, const struct replay *replay)
{
    const size_t lanes = gm_machine_lanes(auditor->machine);
    g_autofree bool *is_compared = g_new0(bool, auditor->variables.count);
    for (size_t t = 0; t < replay->tasks.count; t++) {
        const struct gm_updates *updates = &replay->tasks.items[t].tapped.task->origin->updates;
        for (size_t u = 0; u < updates->count; u++) {
            const struct gm_array *variable = updates->items[u].target.array;
            const double *copy = auditor->variables.items[variable->id];
            const double *own = gm_machine_values(auditor->machine, variable) + auditor->taps.lane;
            auditor->update = &updates->items[u];
            for (size_t i = 0;
                 !is_compared[variable->id] && i < variable->size && !has_ended(auditor); i++) {
                auditor->element = i;
                if (own[i * lanes] != copy[i] && !(isnan(copy[i]) && isnan(own[i * lanes])))
                    report(auditor, "", own[i * lanes], copy[i]);
            }
            is_compared[variable->id] = true;
        }
    }
}

/* Runs the plan once, and compares as much as `fuel` operations of the interpreter allow. Gives
 * how many it took. It does nothing once the result has a difference or a failure. */
static double replay_run(struct auditor *auditor, struct replay *replay, double fuel)
{
    if (has_ended(auditor))
        return 0;
    const struct gm_ir *ir = gm_machine_ir(auditor->machine);
    for (size_t id = 0; id < auditor->variables.count; id++)
        if (auditor->variables.items[id])
            gm_machine_read(auditor->machine, ir->arrays.items[id], auditor->taps.lane,
                            auditor->variables.items[id]);
    auditor->interpreter.lane.variables = auditor->variables.items;
    auditor->interpreter.sums_drift = replay->sums_drift;
    auditor->taps.room = (size_t)fmin(fuel / 2, most_fuel);
    g_hash_table_remove_all(auditor->taps.readings);
    const double spent = (replay->code ? run_tasks : run_picks)(auditor, replay, fuel);
    compare_variables(auditor, replay);
    return spent;
}

/* The audit */

enum {
    COST_OF_AN_OPERATION = 60, /* of the interpreter, in the additions of optimised code */
    COST_OF_TAPS = 3,          /* as a multiple of the same code without them */
};

/* Keeps the audit's streams apart from those of the chains, which are numbered from 1. */
#define AUDIT_STREAM 0

static void seed_lanes(const struct gm_model *model, struct gm_machine *machine, uint64_t seed)
{
    uint64_t keys[GM_MAX_LANES];
    for (size_t lane = 0; lane < gm_machine_lanes(machine); lane++) {
        keys[lane] = gm_key(seed, lane);
        gm_model_prepare_start(model, machine, lane, 0);
    }
    gm_machine_seed(machine, keys);
}

struct gm_audit_result gm_audit(const struct gm_sweep_plan *plan,
                                const struct gm_recording *recording,
                                const struct gm_audit_request *request, struct gm_diag *diag)
{
    const uint64_t seed = gm_key(request->seed, AUDIT_STREAM);
    struct gm_machine *machine = gm_machine_new(plan->model->ir, request->lanes, 1);
    struct auditor auditor = {{.lane = {.lanes = 1}, .drawn = drawn},
                              machine,
                              gm_arena_new(),
                              .choices = gm_stream_seeded(seed),
                              .diag = diag};
    gm_interpreter_begin(&auditor.interpreter);
    gm_taps_begin(&auditor.taps);
    struct replay *starts = replay_new(&auditor, plan->starts, false);
    struct gm_code *tallies = gm_compile(machine, &plan->sweep->refresh, GM_CHAIN_NOISE);
    const struct gm_plan *const plans[] = {plan->sweep, recording->predictions, recording->lets};
    struct GM_LIST(struct replay *) replays = {0};
    for (size_t i = 0; i < GM_COUNT(plans); i++)
        if (plans[i])
            GM_PUSH(auditor.arena, &replays,
                    replay_new(&auditor, plans[i], i == 0 && plan->schedule->is_random_scan));
    for (size_t s = 0; s < plan->schedule->origins.count; s++) {
        const struct gm_hamiltonian *move = plan->schedule->origins.items[s].hamiltonian;
        for (size_t i = 0; move && i < GM_COUNT(move->plans); i++)
            GM_PUSH(auditor.arena, &replays, replay_new(&auditor, move->plans[i], false));
    }
    const size_t count = replays.count;
    seed_lanes(plan->model, machine, seed);
    gm_machine_tune(machine, true);
    double fuel = request->budget / COST_OF_AN_OPERATION;
    fuel -= replay_run(&auditor, starts, fuel / 16);
    if (!auditor.result.has_failed)
        gm_run(tallies, 1);
    const double cost = COST_OF_TAPS * (plan->cost + recording->cost) * (double)request->lanes;
    /* Each sweep may take half of what is left, so that the first can afford a costly element. */
    for (size_t sweep = 0; sweep < request->sweeps && fuel > 0; sweep++) {
        auditor.taps.lane = sweep % request->lanes;
        const double share = fuel / 2 / (double)count;
        for (size_t i = 0; i < count; i++)
            fuel -= replay_run(&auditor, replays.items[i], share);
        fuel -= 2 * cost / COST_OF_AN_OPERATION;
    }
    gm_interpreter_end(&auditor.interpreter);
    g_hash_table_destroy(auditor.taps.readings);
    gm_arena_free(auditor.arena);
    gm_machine_free(machine);
    return auditor.result;
}

/* The audit takes 0.5% of the run's work, within limits. It needs a few sweeps' worth at the least,
 * so it is skipped for a run of very few and costly sweeps. */
bool gm_passes_audit(const struct gm_sweep_plan *plan, const struct gm_recording *recording,
                     const struct gm_sampling *sampling, struct gm_diag *diag)
{
    enum { MOST_SWEEPS = 24, FEWEST_SWEEPS_OF_A_RUN = 100 };
    const double least = 1e6, most = 2e9, cheap_sweep = 1e7;
    const struct gm_workload work = gm_workload_of(plan, recording, sampling, 0);
    if (work.sweeps < FEWEST_SWEEPS_OF_A_RUN && work.sweep_cost > cheap_sweep)
        return true;
    const double cost = work.sweep_cost * work.sweeps * (double)work.chains;
    const struct gm_audit_request request = {sampling->seed, gm_allot(work).lanes, MOST_SWEEPS,
                                             CLAMP(cost / 200, least, most)};
    return !gm_audit(plan, recording, &request, diag).differs;
}
