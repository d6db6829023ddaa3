#include "chain/worker.h"

#include "model/build.h"

#include <assert.h>
#include <glib.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    BATCH_NUMBERS = 2048,         /* of one chain; a batch of short draws stays in the cache */
    WIDE_BATCH_DRAWS = 16,        /* long draws go together too, as they are stored by element */
    WIDE_BATCH_NUMBERS = 1 << 21, /* but not beyond this */
    BATCH_COST = 1 << 26,         /* so that slow monitors do not keep the listener waiting */
    BATCH_GAP = 24,               /* keeps the lanes' batches out of each other's cache sets */
};

enum lock { UNLOCKED, LOCKED, TAKEN_OVER };

struct gm_worker {
    _Atomic enum lock lock;
    struct gm_chain_job job;
    struct gm_machine *machine;
    size_t lanes;
    uint64_t *keys; /* by lane */
    struct gm_sweeper *sweeper;
    struct gm_code *predictions, *lets; /* each may be NULL */

    const double **sources; /* where the machine has each column's lanes */
    double *batches;        /* a lane's begins `pitch` after the one before */
    size_t width, pitch, capacity;

    /* Where the running group is. */
    size_t sweep;
    size_t handed;       /* the draws before the batch */
    atomic_size_t held;  /* those in it */
    bool is_stopped;     /* by the job's take() */
    bool is_just_loaded; /* so its tallies are still to be summed */
};

struct gm_worker *gm_worker_new(const struct gm_chain_job *job, struct gm_machine *machine,
                                size_t lanes, struct gm_arena *arena)
{
    const struct gm_recording *recording = job->recording;
    struct gm_worker *worker = GM_NEW(arena, struct gm_worker, 1);
    worker->job = *job;
    worker->machine = machine;
    worker->lanes = lanes;
    worker->keys = GM_NEW(arena, uint64_t, worker->lanes);
    worker->sweeper = gm_sweeper_new(job->plan, machine);
    if (!gm_sets_meet(recording->reads, job->plan->redrawn))
        gm_sweeper_skip_redraws(worker->sweeper);
    if (recording->predictions)
        worker->predictions =
            gm_compile(machine, &recording->predictions->all, GM_PREDICTION_NOISE);
    if (recording->lets)
        worker->lets = gm_compile(machine, &recording->lets->all, GM_PREDICTION_NOISE);

    const size_t width = worker->width = recording->columns.count;
    assert(width > 0);
    worker->sources = GM_NEW(arena, const double *, width);
    for (size_t i = 0; i < width; i++) {
        const struct gm_column *column = &recording->columns.items[i];
        worker->sources[i] =
            gm_machine_values(machine, column->holder) + column->element * worker->lanes;
    }
    const size_t wide = CLAMP(WIDE_BATCH_NUMBERS / width, 1, WIDE_BATCH_DRAWS);
    const size_t prompt = (size_t)(BATCH_COST / (recording->cost + 1)) + 1;
    worker->capacity = MIN(MAX(BATCH_NUMBERS / width, wide), prompt);
    worker->pitch = worker->capacity * width + BATCH_GAP;
    worker->batches = gm_arena_doubles(arena, worker->lanes * worker->pitch);
    return worker;
}

static bool try_lock(struct gm_worker *worker, enum lock to)
{
    enum lock from = UNLOCKED;
    return atomic_compare_exchange_strong(&worker->lock, &from, to);
}

void gm_worker_lock(struct gm_worker *worker)
{
    while (!try_lock(worker, LOCKED))
        pause();
}

void gm_worker_unlock(struct gm_worker *worker)
{
    worker->lock = UNLOCKED;
}

static size_t draws_until(const struct gm_sampling *sampling, size_t sweep)
{
    return sweep < sampling->first_draw ? 0 : (sweep - sampling->first_draw) / sampling->thin + 1;
}

bool gm_group_is_sound(const struct gm_chain_job *job, const struct gm_group *group)
{
    const struct gm_sweep_plan *plan = job->plan;
    const double *value = group->states;
    for (size_t member = 0; member < group->count; member++)
        for (uint32_t i = 0; i < plan->state.count; i++) {
            if (!gm_can_hold(plan->variables[i], value))
                return false;
            value += plan->variables[i]->size;
        }
    return group->known >= draws_until(job->sampling, group->sweep);
}

/* Spare lanes repeat the last chain, so they meet no fault that a real chain does not. */
static size_t member_in_lane(const struct gm_group *group, size_t lane)
{
    return MIN(lane, group->count - 1);
}

static double *state_in_lane(const struct gm_worker *worker, const struct gm_group *group,
                             size_t lane)
{
    return group->states + member_in_lane(group, lane) * worker->job.plan->state_size;
}

static void prepare_start(struct gm_worker *worker, size_t lane, size_t chain)
{
    const struct gm_sweep_plan *plan = worker->job.plan;
    gm_model_prepare_start(plan->model, worker->machine, lane, chain);
    /* The starts do not set what steps tune, which an earlier chain may have left. */
    for (uint32_t i = 0; i < plan->state.count; i++) {
        const struct gm_array *variable = plan->variables[i];
        if (!gm_set_has(plan->started, variable->id))
            for (size_t element = 0; element < variable->size; element++)
                gm_machine_set(worker->machine, variable, lane, element, 0);
    }
}

void gm_worker_load(struct gm_worker *worker, const struct gm_group *group)
{
    worker->is_just_loaded = true;
    for (size_t lane = 0; lane < worker->lanes; lane++) {
        if (group->sweep > 0)
            gm_state_write(worker->job.plan, worker->machine, lane,
                           state_in_lane(worker, group, lane));
        else
            prepare_start(worker, lane, group->first + member_in_lane(group, lane));
    }
}

/* False if the job's take() wants no more. */
static bool offer_batch(const struct gm_worker *worker, const struct gm_group *group)
{
    const size_t held = worker->held;
    bool goes_on = true;
    for (size_t lane = 0; worker->job.take && held && lane < group->count; lane++) {
        const struct gm_block block = {group->first + lane, held,
                                       worker->batches + lane * worker->pitch};
        goes_on &= worker->job.take(worker->job.run, block, worker->handed);
    }
    return goes_on;
}

static void hand_over(struct gm_worker *worker, const struct gm_group *group)
{
    worker->is_stopped |= !offer_batch(worker, group);
    worker->handed += worker->held;
    worker->held = 0;
}

void gm_worker_take_over(struct gm_worker *worker, const struct gm_group *group)
{
    while (!try_lock(worker, TAKEN_OVER))
        g_usleep(G_TIME_SPAN_MILLISECOND);
    offer_batch(worker, group);
}

static const struct gm_fault *evaluate_monitors(const struct gm_worker *worker,
                                                const struct gm_group *group)
{
    const struct gm_fault *fault = worker->predictions ? gm_run(worker->predictions, 1) : NULL;
    if (fault && !worker->job.recording->takes_nan)
        return fault;
    return worker->lets && worker->handed + worker->held >= group->known ? gm_run(worker->lets, 1)
                                                                         : NULL;
}

/* Inlined for each common number of chains, so that the inner loop unrolls. */
static inline void copy_draw(const struct gm_worker *worker, size_t chains)
{
    const size_t width = worker->width, pitch = worker->pitch;
    const double *const *sources = worker->sources;
    double *restrict row = worker->batches + worker->held * width;
    for (size_t column = 0; column < width; column++) {
        const double *source = sources[column];
#pragma GCC unroll 4
        for (size_t lane = 0; lane < chains; lane++)
            row[lane * pitch + column] = source[lane];
    }
}

static void hold_draw(struct gm_worker *worker, const struct gm_group *group)
{
    if (group->count == 4)
        copy_draw(worker, 4);
    else if (group->count == 1)
        copy_draw(worker, 1);
    else
        copy_draw(worker, group->count);
    /* Whoever takes the worker over may read the rows that are counted. */
    const size_t held = worker->held + 1;
    atomic_store_explicit(&worker->held, held, memory_order_release);
    if (held < worker->capacity)
        return;
    gm_worker_lock(worker);
    hand_over(worker, group);
    gm_worker_unlock(worker);
}

/* Sweeps until `end` are done, and records each draw on the way, one at `end` included. */
static struct gm_sweep_fault advance(struct gm_worker *worker, const struct gm_group *group,
                                     size_t end)
{
    const size_t thin = worker->job.sampling->thin;
    size_t due = worker->job.sampling->first_draw + (worker->handed + worker->held) * thin;
    size_t sweep = worker->sweep;
    for (; !worker->is_stopped; due += thin) {
        const size_t stop = MIN(due, end);
        const struct gm_fault *fault =
            stop > sweep ? gm_sweeper_sweep(worker->sweeper, stop - sweep) : NULL;
        if (fault)
            return (struct gm_sweep_fault){fault, sweep + fault->repeat + 1};
        sweep = stop;
        if (due > end)
            break;
        fault = evaluate_monitors(worker, group);
        if (fault)
            return (struct gm_sweep_fault){fault, sweep};
        hold_draw(worker, group);
    }
    worker->sweep = sweep;
    return (struct gm_sweep_fault){0};
}

static struct gm_sweep_fault begin_epoch(struct gm_worker *worker, const struct gm_group *group)
{
    const struct gm_sampling *sampling = worker->job.sampling;
    for (size_t lane = 0; lane < worker->lanes; lane++) {
        const size_t chain = sampling->first_chain + group->first + member_in_lane(group, lane);
        worker->keys[lane] =
            gm_key(gm_key(sampling->seed, chain), group->sweep / worker->job.epoch_length);
    }
    gm_sweeper_seed(worker->sweeper, worker->keys);

    worker->sweep = group->sweep;
    const bool needs_refresh = worker->is_just_loaded || worker->job.plan->sweep->may_drift;
    worker->is_just_loaded = false;
    if (group->sweep == 0)
        return (struct gm_sweep_fault){gm_sweeper_start(worker->sweeper), 0};
    if (!needs_refresh)
        return (struct gm_sweep_fault){0};
    return (struct gm_sweep_fault){gm_sweeper_refresh(worker->sweeper), group->sweep + 1};
}

struct gm_sweep_fault gm_worker_run_epoch(struct gm_worker *worker, struct gm_group *group,
                                          size_t last)
{
    const size_t end = MIN(group->sweep + worker->job.epoch_length, last);
    const size_t burnin = worker->job.sampling->burnin;
    worker->handed = group->sweep ? draws_until(worker->job.sampling, group->sweep) : 0;
    gm_worker_unlock(worker);
    struct gm_sweep_fault failure = begin_epoch(worker, group);
    if (!failure.fault && group->sweep < burnin) {
        gm_machine_tune(worker->machine, true);
        failure = advance(worker, group, MIN(end, burnin));
        gm_machine_tune(worker->machine, false);
    }
    if (!failure.fault)
        failure = advance(worker, group, end);
    gm_worker_lock(worker);
    if (failure.fault || worker->is_stopped) {
        worker->held = 0;
        return failure;
    }

    hand_over(worker, group);
    if (end < last) {
        group->sweep = end;
        for (size_t lane = 0; lane < group->count; lane++)
            gm_state_read(worker->job.plan, worker->machine, lane,
                          state_in_lane(worker, group, lane));
    }
    return failure;
}
