#include "chain/chains.h"

#include "chain/allotment.h"
#include "chain/upgrade.h"
#include "chain/watch.h"
#include "chain/worker.h"
#include "model/fault.h"
#include "vm/pool.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* An epoch is long enough to hide the seeding, and short enough to be drawn again after a stop. */
enum { EPOCH_COST = 1 << 29, MOST_EPOCH_SWEEPS = 4096 };

#define NO_FAULT SIZE_MAX

struct run {
    struct gm_outlet outlet;
    struct gm_assignment job;
    struct gm_listener *listener;
    struct gm_checkpoint *checkpoint;
    size_t lanes;
    size_t sweeps; /* of a whole chain */
    atomic_bool is_stopped, has_failed_to_save, has_unsound_state;
    _Atomic size_t fault_sweep; /* of the earliest fault so far; no chain need go beyond it */

    pthread_mutex_t lock; /* for the rest */
    size_t next_chain;
    double sweeps_done;     /* by all the chains */
    struct gm_group faulty; /* as it stood before the epoch of that fault */
};

/* What one thread works with. */
struct shift {
    struct gm_machine *machine;
    struct gm_worker *worker;
    struct gm_group group;
    size_t saved_sweep; /* of the group's state in the checkpoint */
};

struct shifts {
    struct gm_job base;
    struct run *run;
    struct shift *items;
    size_t count;
};

size_t gm_epoch_length(const struct gm_sweep_plan *plan)
{
    return (size_t)CLAMP(EPOCH_COST / (plan->cost + 1), 1, MOST_EPOCH_SWEEPS);
}

static struct gm_saved_mark mark_of(const struct run *run, size_t chain)
{
    return run->checkpoint ? gm_checkpoint_mark(run->checkpoint, chain) : (struct gm_saved_mark){0};
}

static void note_saving(struct run *run, bool has_worked)
{
    if (!has_worked)
        run->has_failed_to_save = run->is_stopped = true;
}

/* A continued chain draws again what came after its saved state, and that is dropped here. */
static bool take_batch(struct gm_outlet *outlet, struct gm_draw_batch batch)
{
    struct run *run = (struct run *)outlet;
    const size_t known = mark_of(run, batch.chain).draws;
    const size_t repeated = known > batch.first ? known - batch.first : 0;
    if (repeated >= batch.count)
        return !run->is_stopped;
    const size_t count = batch.count - repeated;
    const double *values = batch.values + repeated * run->job.recording->columns.count;
    if (run->checkpoint)
        note_saving(run, gm_checkpoint_add_draws(run->checkpoint, batch.chain, count, values));
    if (!run->listener->take(run->listener, (struct gm_block){batch.chain, count, values}))
        run->is_stopped = true;
    return !run->is_stopped;
}

static bool is_finished(const struct run *run, size_t chain)
{
    return mark_of(run, chain).draws >= run->job.sampling->draws;
}

/* Takes the next unfinished chains that stand at the same sweep. False if there are none. */
static bool claim_group(struct run *run, struct gm_group *group)
{
    const size_t chains = run->job.sampling->chains;
    pthread_mutex_lock(&run->lock);
    size_t next = run->next_chain;
    while (next < chains && is_finished(run, next))
        next++;
    group->first = next;
    group->sweep = next < chains ? mark_of(run, next).sweep : 0;
    group->known = SIZE_MAX;
    for (; next < chains && next - group->first < run->lanes && !is_finished(run, next) &&
           mark_of(run, next).sweep == group->sweep;
         next++)
        group->known = MIN(group->known, mark_of(run, next).draws);
    group->count = next - group->first;
    run->next_chain = next;
    pthread_mutex_unlock(&run->lock);
    return group->count > 0;
}

static void note_fault(struct run *run, const struct gm_group *group, size_t sweep)
{
    pthread_mutex_lock(&run->lock);
    if (sweep < run->fault_sweep ||
        (sweep == run->fault_sweep && group->first < run->faulty.first)) {
        double *states = run->faulty.states;
        run->fault_sweep = sweep;
        run->faulty = *group;
        run->faulty.states = memcpy(states, group->states,
                                    group->count * run->job.plan->state_size * sizeof *states);
    }
    pthread_mutex_unlock(&run->lock);
}

static void note_progress(struct run *run, double sweeps)
{
    pthread_mutex_lock(&run->lock);
    const double done = run->sweeps_done += sweeps;
    pthread_mutex_unlock(&run->lock);
    const double all = (double)run->sweeps * (double)run->job.sampling->chains;
    if (run->listener->pulse && !run->listener->pulse(run->listener, done / MAX(all, 1)))
        run->is_stopped = true;
}

/* Runs the group's next epoch, and says whether another is to follow. */
static bool run_epoch(struct run *run, struct gm_worker *worker, struct gm_group *group)
{
    const size_t from = group->sweep, fault_sweep = run->fault_sweep;
    const size_t last = MIN(run->sweeps, fault_sweep);
    if (run->is_stopped || (from > 0 && from >= last))
        return false;
    const struct gm_mishap mishap = gm_worker_run_epoch(worker, group, last);
    if (mishap.fault)
        note_fault(run, group, mishap.sweep);
    else
        note_progress(run, (double)MIN(run->job.epoch_length, last - from) * (double)group->count);
    return group->sweep > from;
}

static bool restore_group(struct run *run, struct gm_group *group)
{
    note_saving(
        run, gm_checkpoint_read_states(run->checkpoint, group->first, group->count, group->states));
    if (!run->is_stopped && !gm_group_is_sound(&run->job, group))
        run->has_unsound_state = run->is_stopped = true;
    return !run->is_stopped;
}

static void save_group(struct run *run, struct shift *shift)
{
    const struct gm_group *group = &shift->group;
    if (run->checkpoint && group->count && group->sweep > shift->saved_sweep)
        note_saving(run, gm_checkpoint_add_states(run->checkpoint, group->first, group->count,
                                                  group->sweep, group->states));
    shift->saved_sweep = group->sweep;
}

static void run_group(struct run *run, struct shift *shift)
{
    struct gm_group *group = &shift->group;
    shift->saved_sweep = group->sweep;
    int64_t saved_at = g_get_monotonic_time();
    if (group->sweep > 0 && !restore_group(run, group))
        return;
    gm_worker_load(shift->worker, group);
    while (run_epoch(run, shift->worker, group))
        if (run->checkpoint && g_get_monotonic_time() - saved_at >= GM_SAVE_MICROSECONDS) {
            save_group(run, shift);
            saved_at = g_get_monotonic_time();
        }
    /* The state before the last epoch is where a longer run will set out from. */
    save_group(run, shift);
}

static void work(struct gm_job *job, size_t share)
{
    struct run *run = ((struct shifts *)job)->run;
    struct shift *shift = &((struct shifts *)job)->items[share];
    gm_worker_enter(shift->worker);
    while (!run->is_stopped && claim_group(run, &shift->group))
        run_group(run, shift);
    gm_worker_leave(shift->worker);
}

static void work_all(void *context)
{
    struct shifts *shifts = context;
    struct gm_pool *pool = gm_pool_new(shifts->count);
    gm_pool_run(pool, &shifts->base);
    gm_pool_free(pool);
}

/* False if the process is ending, and some thread may still be drawing. */
static bool run_machines(struct run *run, struct gm_workload workload, struct gm_arena *arena)
{
    const struct gm_sweep_plan *plan = run->job.plan;
    const struct gm_allotment allotment = gm_allot(workload);
    run->lanes = allotment.lanes;
    run->faulty.states = GM_NEW(arena, double, (allotment.lanes * plan->state_size));
    struct shifts *shifts = GM_NEW(arena, struct shifts, 1);
    struct shift *first = GM_NEW(arena, struct shift, allotment.machines),
                 *end = first + allotment.machines;
    *shifts = (struct shifts){{work}, run, first, allotment.machines};
    for (struct shift *shift = first; shift < end; shift++) {
        shift->machine = gm_machine_new(plan->model->ir, allotment.lanes, allotment.threads);
        shift->worker =
            gm_worker_new(&run->job, shift->machine, allotment.lanes, &run->outlet, arena);
        shift->group.states = GM_NEW(arena, double, (allotment.lanes * plan->state_size));
    }
    run->is_stopped = plan->model->ir->has_refused;
    struct gm_listener *listener = run->listener;
    if (!listener->is_ending ||
        (gm_is_brief(workload) && !listener->keeps_files && !run->checkpoint)) {
        work_all(shifts);
    } else if (!gm_watch(work_all, shifts, listener, arena)) {
        run->is_stopped = true;
        for (struct shift *shift = first; shift < end; shift++) {
            gm_worker_seize(shift->worker, &shift->group);
            save_group(run, shift);
        }
        return false;
    }
    for (struct shift *shift = first; shift < end; shift++)
        gm_machine_free(shift->machine);
    return true;
}

/* Which lane a machine stops at depends on the grouping, so each chain of the faulty group goes
 * through that epoch again by itself, unless the run is to stop at once. */
static void report_fault(const struct run *run, struct gm_arena *arena, struct gm_diag *diag)
{
    const struct gm_group *faulty = &run->faulty;
    const size_t first_number = run->job.sampling->first_chain + faulty->first;
    struct gm_machine *machine = gm_machine_new(run->job.plan->model->ir, 1, 1);
    struct gm_worker *worker = gm_worker_new(&run->job, machine, 1, NULL, arena);
    struct gm_mishap mishap = {0};
    gm_worker_enter(worker);
    for (size_t i = 0; i < faulty->count && !mishap.fault && !run->is_stopped; i++) {
        struct gm_group alone = {faulty->first + i, 1, faulty->sweep, faulty->known,
                                 faulty->states + i * run->job.plan->state_size};
        gm_worker_load(worker, &alone);
        mishap = gm_worker_run_epoch(worker, &alone, run->fault_sweep);
        if (mishap.fault)
            gm_explain_fault(machine, mishap.fault, first_number + i, mishap.sweep, diag);
    }
    if (!mishap.fault)
        gm_error(diag, GM_NOWHERE, "an invalid value arose in sweep %zu of chains %zu to %zu",
                 (size_t)run->fault_sweep, first_number, first_number + faulty->count - 1);
    gm_machine_free(machine);
}

static void continue_from_checkpoint(struct run *run)
{
    run->job.epoch_length = gm_checkpoint_epoch_length(run->checkpoint);
    for (size_t chain = 0; chain < run->job.sampling->chains; chain++)
        run->sweeps_done +=
            (double)(is_finished(run, chain) ? run->sweeps : mark_of(run, chain).sweep);
    run->is_stopped =
        !gm_checkpoint_replay(run->checkpoint, run->job.sampling->draws, run->listener);
}

static size_t count_sweeps(const struct gm_sampling *sampling)
{
    return sampling->first_draw + (sampling->draws - 1) * sampling->thin;
}

struct gm_workload gm_workload_of(const struct gm_sweep_plan *plan,
                                  const struct gm_recording *recording,
                                  const struct gm_sampling *sampling, double number_cost)
{
    const double sweeps = (double)count_sweeps(sampling) + 1;
    const double taking = number_cost * (double)recording->columns.count;
    const double recorded = (recording->cost + taking) * (double)sampling->draws;
    return (struct gm_workload){.chains = sampling->chains,
                                .sweeps = sweeps,
                                .sweep_cost = plan->cost + (plan->starts->cost + recorded) / sweeps,
                                .most_lanes =
                                    plan->schedule->is_random_scan ? 1 : gm_machine_max_lanes(),
                                .most_threads = sampling->threads};
}

enum gm_outcome gm_run_chains(const struct gm_sweep_plan *plan,
                              const struct gm_recording *recording,
                              const struct gm_sampling *sampling, struct gm_listener *listener,
                              struct gm_diag *diag)
{
    if (sampling->checkpoint && !gm_upgrade_states(plan, sampling, diag))
        return GM_FAILED;
    /* All that the threads read is in the arena, since they may outlast this call. */
    struct gm_arena *arena = gm_arena_new();
    struct run *run = GM_NEW(arena, struct run, 1);
    *run = (struct run){.outlet = {take_batch},
                        .job = {plan, recording, GM_COPY(arena, struct gm_sampling, sampling, 1),
                                gm_epoch_length(plan)},
                        .listener = listener,
                        .checkpoint = sampling->checkpoint,
                        .sweeps = count_sweeps(sampling),
                        .fault_sweep = NO_FAULT,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    if (run->checkpoint)
        continue_from_checkpoint(run);

    const bool is_quiet =
        run->is_stopped ||
        run_machines(run, gm_workload_of(plan, recording, sampling, listener->cost), arena);
    if (listener->pulse)
        listener->pulse(listener, 1);
    if (run->fault_sweep != NO_FAULT)
        report_fault(run, arena, diag);
    if (run->has_unsound_state)
        gm_error(diag, GM_NOWHERE, GM_UNSOUND_STATE);
    const bool has_failed = run->fault_sweep != NO_FAULT || run->has_failed_to_save ||
                            run->has_unsound_state || plan->model->ir->has_refused;
    const bool is_stopped = run->is_stopped;
    if (is_quiet)
        gm_arena_free(arena);
    if (has_failed)
        return GM_FAILED;
    return is_stopped ? GM_PARTIAL : GM_WHOLE;
}
