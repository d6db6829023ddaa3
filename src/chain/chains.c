#include "chain/chains.h"

#include "chain/manifest.h"
#include "chain/worker.h"
#include "model/fault.h"
#include "vm/pool.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

/* An epoch is long enough that seeding it costs little, and short enough that a continued run loses
 * little by drawing it again. Its cost is in additions. */
enum { EPOCH_COST = 1 << 29, MOST_EPOCH_SWEEPS = 4096 };

/* How often the calling thread asks the listener whether the process is ending. */
enum { WATCH_MICROSECONDS = 50000 };

#define NO_FAULT SIZE_MAX

/* What one thread works with. */
struct thread {
    struct gm_machine *machine;
    struct gm_worker *worker;
    struct gm_group group;
    size_t saved_sweep; /* of the group's state in the checkpoint */
};

struct gm_chain_run {
    struct gm_job base;
    struct gm_chain_job job;
    struct gm_listener *listener;
    struct gm_checkpoint *checkpoint;
    struct thread *threads;
    size_t thread_count, lanes;
    sem_t is_done; /* posted once all the threads are */
    size_t sweeps; /* of a whole chain */
    atomic_bool is_stopped, has_failed_to_save, has_unsound_state;
    _Atomic size_t fault_sweep; /* of the earliest fault so far; no chain need go beyond it */

    pthread_mutex_t lock; /* for the rest */
    size_t next_chain;
    double sweeps_done;     /* by all the chains */
    struct gm_group faulty; /* as it stood before the epoch of that fault */
};

size_t gm_epoch_length(const struct gm_sweep_plan *plan)
{
    return (size_t)CLAMP(EPOCH_COST / (plan->cost + 1), 1, MOST_EPOCH_SWEEPS);
}

static struct gm_saved_mark mark_of(const struct gm_chain_run *run, size_t chain)
{
    return run->checkpoint ? gm_checkpoint_mark(run->checkpoint, chain) : (struct gm_saved_mark){0};
}

static void note_saving(struct gm_chain_run *run, bool has_worked)
{
    if (!has_worked)
        run->has_failed_to_save = run->is_stopped = true;
}

/* A continued chain draws again what came after its saved state, and that is dropped here. */
static bool take(struct gm_chain_run *run, struct gm_block block, size_t first)
{
    const size_t known = mark_of(run, block.chain).draws;
    const size_t repeated = known > first ? known - first : 0;
    if (repeated >= block.count)
        return !run->is_stopped;
    block.count -= repeated;
    block.values += repeated * run->job.recording->columns.count;
    if (run->checkpoint)
        note_saving(
            run, gm_checkpoint_add_draws(run->checkpoint, block.chain, block.count, block.values));
    if (!run->listener->take(run->listener, block))
        run->is_stopped = true;
    return !run->is_stopped;
}

static bool is_finished(const struct gm_chain_run *run, size_t chain)
{
    return mark_of(run, chain).draws >= run->job.sampling->draws;
}

/* Takes the next unfinished chains that stand at the same sweep. False if there are none. */
static bool next_group(struct gm_chain_run *run, struct gm_group *group)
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

static void note_fault(struct gm_chain_run *run, const struct gm_group *group, size_t sweep)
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

static void note_progress(struct gm_chain_run *run, double sweeps)
{
    pthread_mutex_lock(&run->lock);
    const double done = run->sweeps_done += sweeps;
    pthread_mutex_unlock(&run->lock);
    const double all = (double)run->sweeps * (double)run->job.sampling->chains;
    if (run->listener->pulse && !run->listener->pulse(run->listener, done / MAX(all, 1)))
        run->is_stopped = true;
}

/* Runs the group's next epoch, and says whether another is to follow. */
static bool run_epoch(struct gm_chain_run *run, struct gm_worker *worker, struct gm_group *group)
{
    const size_t from = group->sweep, fault_sweep = run->fault_sweep;
    const size_t last = MIN(run->sweeps, fault_sweep);
    if (run->is_stopped || (from > 0 && from >= last))
        return false;
    const struct gm_sweep_fault failure = gm_worker_run_epoch(worker, group, last);
    if (failure.fault)
        note_fault(run, group, failure.sweep);
    else
        note_progress(run, (double)MIN(run->job.epoch_length, last - from) * (double)group->count);
    return group->sweep > from;
}

static bool restore_group(struct gm_chain_run *run, struct gm_group *group)
{
    note_saving(
        run, gm_checkpoint_read_states(run->checkpoint, group->first, group->count, group->states));
    if (!run->is_stopped && !gm_group_is_sound(&run->job, group))
        run->has_unsound_state = run->is_stopped = true;
    return !run->is_stopped;
}

static void save_group(struct gm_chain_run *run, struct thread *thread)
{
    const struct gm_group *group = &thread->group;
    if (run->checkpoint && group->count && group->sweep > thread->saved_sweep)
        note_saving(run, gm_checkpoint_add_states(run->checkpoint, group->first, group->count,
                                                  group->sweep, group->states));
    thread->saved_sweep = group->sweep;
}

static void run_group(struct gm_chain_run *run, struct thread *thread)
{
    struct gm_group *group = &thread->group;
    thread->saved_sweep = group->sweep;
    int64_t saved_at = g_get_monotonic_time();
    if (group->sweep > 0 && !restore_group(run, group))
        return;
    gm_worker_load(thread->worker, group);
    while (run_epoch(run, thread->worker, group))
        if (run->checkpoint && g_get_monotonic_time() - saved_at >= GM_SAVE_MICROSECONDS) {
            save_group(run, thread);
            saved_at = g_get_monotonic_time();
        }
    /* The group stands at the start of its last epoch, from which a longer run can continue. */
    save_group(run, thread);
}

static void work(struct gm_job *base, size_t share)
{
    struct gm_chain_run *run = (struct gm_chain_run *)base;
    struct thread *thread = &run->threads[share];
    gm_worker_lock(thread->worker);
    while (!run->is_stopped && next_group(run, &thread->group))
        run_group(run, thread);
    gm_worker_unlock(thread->worker);
}

static void *work_all(void *context)
{
    struct gm_chain_run *run = context;
    struct gm_pool *pool = gm_pool_new(run->thread_count);
    gm_pool_run(pool, &run->base);
    gm_pool_free(pool);
    sem_post(&run->is_done);
    return NULL;
}

static bool is_done_soon(struct gm_chain_run *run)
{
    const int64_t until = g_get_real_time() + WATCH_MICROSECONDS;
    const struct timespec deadline = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};
    return !sem_timedwait(&run->is_done, &deadline);
}

/* The work goes to another thread while this one watches the listener, so that no loop has to look
 * for a signal, not even one in a library. False as soon as the process is ending. */
static bool work_and_watch(struct gm_chain_run *run, bool is_brief)
{
    struct gm_listener *listener = run->listener;
    const bool is_watched =
        listener->is_ending && (!is_brief || listener->keeps_files || run->checkpoint);
    pthread_t thread;
    sem_init(&run->is_done, 0, 0);
    if (!is_watched || pthread_create(&thread, NULL, work_all, run)) {
        work_all(run);
    } else {
        while (!is_done_soon(run))
            if (listener->is_ending(listener)) {
                pthread_detach(thread);
                return false;
            }
        pthread_join(thread, NULL);
    }
    sem_destroy(&run->is_done);
    return true;
}

/* False if the process is ending. Some thread may then still be sweeping, so nothing is freed. */
static bool run_machines(struct gm_chain_run *run, struct gm_workload workload,
                         struct gm_arena *arena)
{
    const struct gm_sweep_plan *plan = run->job.plan;
    const struct gm_allotment allotment = gm_allot(workload);
    const size_t group_size = allotment.lanes * plan->state_size;
    run->lanes = allotment.lanes;
    run->faulty.states = GM_NEW(arena, double, group_size);
    run->thread_count = allotment.machines;
    run->threads = GM_NEW(arena, struct thread, run->thread_count);
    const struct thread *end = run->threads + run->thread_count;
    for (struct thread *thread = run->threads; thread < end; thread++) {
        thread->machine = gm_machine_new(plan->model->ir, allotment.lanes, allotment.threads);
        thread->worker = gm_worker_new(&run->job, thread->machine, allotment.lanes, arena);
        thread->group.states = GM_NEW(arena, double, group_size);
    }
    run->is_stopped = plan->model->ir->has_refused;
    if (!work_and_watch(run, gm_is_brief(workload))) {
        run->is_stopped = true;
        for (struct thread *thread = run->threads; thread < end; thread++) {
            gm_worker_take_over(thread->worker, &thread->group);
            save_group(run, thread);
        }
        return false;
    }
    for (struct thread *thread = run->threads; thread < end; thread++)
        gm_machine_free(thread->machine);
    return true;
}

/* Which chain's fault a machine meets first depends on how chains share its lanes. So that the
 * message does not, each chain of the faulty group runs that epoch again alone, unless the run has
 * been stopped. */
static void report_fault(const struct gm_chain_run *run, struct gm_arena *arena,
                         struct gm_diag *diag)
{
    const struct gm_group *faulty = &run->faulty;
    const size_t first_number = run->job.sampling->first_chain + faulty->first;
    struct gm_machine *machine = gm_machine_new(run->job.plan->model->ir, 1, 1);
    struct gm_chain_job job = run->job;
    job.take = NULL;
    struct gm_worker *worker = gm_worker_new(&job, machine, 1, arena);
    struct gm_sweep_fault failure = {0};
    gm_worker_lock(worker);
    for (size_t i = 0; i < faulty->count && !failure.fault && !run->is_stopped; i++) {
        struct gm_group alone = {faulty->first + i, 1, faulty->sweep, faulty->known,
                                 faulty->states + i * run->job.plan->state_size};
        gm_worker_load(worker, &alone);
        failure = gm_worker_run_epoch(worker, &alone, run->fault_sweep);
        if (failure.fault)
            gm_explain_fault(machine, failure.fault, first_number + i, failure.sweep, diag);
    }
    if (!failure.fault)
        gm_error(diag, GM_NOWHERE, "an invalid value arose in sweep %zu of chains %zu to %zu",
                 (size_t)run->fault_sweep, first_number, first_number + faulty->count - 1);
    gm_machine_free(machine);
}

static void continue_from_checkpoint(struct gm_chain_run *run)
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
    struct gm_chain_run *run = GM_NEW(arena, struct gm_chain_run, 1);
    *run = (struct gm_chain_run){.base = {work},
                                 .job = {plan, recording,
                                         GM_COPY(arena, struct gm_sampling, sampling, 1),
                                         gm_epoch_length(plan), take, run},
                                 .listener = listener,
                                 .checkpoint = sampling->checkpoint,
                                 .sweeps = count_sweeps(sampling),
                                 .fault_sweep = NO_FAULT,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    if (run->checkpoint)
        continue_from_checkpoint(run);

    const bool have_threads_ended =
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
    if (have_threads_ended)
        gm_arena_free(arena);
    if (has_failed)
        return GM_FAILED;
    return is_stopped ? GM_PARTIAL : GM_WHOLE;
}
