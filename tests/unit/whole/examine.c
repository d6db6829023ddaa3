#include "examine.h"

#include "../trial.h"
#include "audit/audit.h"
#include "chain/chains.h"
#include "optimise/evaluate.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AUDITED_SWEEPS = 3 };
enum { MOST_SECONDS = 120, FIRST_STATUS = 100 /* above those of sanitizers */ };

struct subject {
    struct trial *trial;
    const struct gm_recording *recording;
    uint64_t seed;
};

/* Some of the chains, run in one way. */
struct arrangement {
    size_t first_chain, chains, threads;
};

struct keeper {
    struct gm_listener listener;
    size_t columns, taken[CHAINS];
    double *draws; /* by chain, draw and column */
};

static bool take(struct gm_listener *listener, struct gm_block block)
{
    struct keeper *keeper = (struct keeper *)listener;
    memcpy(keeper->draws + (block.chain * DRAWS + keeper->taken[block.chain]) * keeper->columns,
           block.values, block.count * keeper->columns * sizeof(double));
    keeper->taken[block.chain] += block.count;
    return true;
}

/* NULL if the run fails. */
static const double *draws_of(const struct subject *subject, struct arrangement way)
{
    struct trial *trial = subject->trial;
    /* So short a run is given threads only if its listener claims to be slow. */
    struct keeper keeper = {{.take = take, .cost = way.threads > 1 ? 1e9 : 0},
                            .columns = subject->recording->columns.count};
    keeper.draws = gm_arena_doubles(trial->arena, way.chains * DRAWS * keeper.columns);
    const struct gm_sampling sampling = {.seed = subject->seed,
                                         .first_chain = way.first_chain,
                                         .chains = way.chains,
                                         .burnin = BURNIN,
                                         .first_draw = BURNIN + 1,
                                         .draws = DRAWS,
                                         .thin = 1,
                                         .threads = way.threads};
    const enum gm_outcome outcome =
        gm_run_chains(trial->plan, subject->recording, &sampling, &keeper.listener, &trial->diag);
    return outcome == GM_WHOLE ? keeper.draws : NULL;
}

static bool are_alike(const struct subject *subject, struct arrangement way, const double *all,
                      const double *some)
{
    const struct gm_columns *columns = &subject->recording->columns;
    const size_t each = DRAWS * columns->count;
    all += (way.first_chain - 1) * each;
    for (size_t i = 0; i < way.chains * each; i++) {
        if (all[i] == some[i] && signbit(all[i]) == signbit(some[i]))
            continue;
        const struct gm_column *column = &columns->items[i % columns->count];
        gm_error(&subject->trial->diag, GM_NOWHERE,
                 "element %zu of %s, in draw %zu of chain %zu, is %.17g with %d chains, but %.17g "
                 "with %zu on %zu threads",
                 column->element + 1, column->array->name, i % each / columns->count + 1,
                 way.first_chain + i / each, all[i], CHAINS, some[i], way.chains, way.threads);
        return false;
    }
    return true;
}

static double fixed_part_of_joint(const struct gm_model *model)
{
    double sum = 0;
    for (size_t t = 0; t < model->joint.count; t++) {
        const struct gm_joint_term *term = &model->joint.items[t];
        if (!gm_is_fixed(term->log_density))
            continue;
        const double *values = gm_evaluate_over(model->ir, &term->loop, term->log_density);
        for (size_t i = 0; i < gm_loop_size(&term->loop); i++)
            sum += values[i];
    }
    return sum;
}

static bool claims_hold(const struct subject *subject, const double *all)
{
    /* Claims add up some hundreds of terms, which are mostly below 10^4. */
    const double tolerance = 1e-6;
    const struct gm_columns *columns = &subject->recording->columns;
    for (size_t c = 0; c < columns->count; c++) {
        const char *name = columns->items[c].array->name;
        const bool is_joint = !strcmp(name, FIXED_JOINT);
        if (!is_joint && strncmp(name, GAP_STEM, strlen(GAP_STEM)) != 0)
            continue;
        const double wanted = is_joint ? fixed_part_of_joint(subject->trial->model) : 0;
        for (size_t draw = 0; draw < (size_t)CHAINS * DRAWS; draw++) {
            const double found = all[draw * columns->count + c];
            if (!(fabs(found - wanted) <= tolerance))
                return gm_reject(&subject->trial->diag, GM_NOWHERE, NULL,
                                 "%s is %.17g, and not %.17g", name, found, wanted);
        }
    }
    return true;
}

static enum outcome compare_arrangements(const struct subject *subject)
{
    /* Threads share either one chain's steps or the chains. */
    const struct arrangement threaded[] = {{5, 1, 3}, {1, 3, 2}};
    const struct arrangement ways[] = {{2, 1, 1}, {3, 2, 1}, threaded[subject->seed % 2]};
    const double *all = draws_of(subject, (struct arrangement){1, CHAINS, 1});
    if (!all)
        return FAILS;
    if (!claims_hold(subject, all))
        return UNTRUE;
    for (size_t k = 0; k < GM_COUNT(ways); k++) {
        const double *some = draws_of(subject, ways[k]);
        if (!some || !are_alike(subject, ways[k], all, some))
            return UNSTEADY;
    }
    return AGREES;
}

static enum outcome audit(const struct subject *subject)
{
    struct trial *trial = subject->trial;
    const size_t most_lanes = trial->schedule->is_random_scan ? 1 : gm_machine_max_lanes();
    enum outcome outcome = AGREES;
    for (size_t lanes = 1; lanes <= most_lanes; lanes *= 2) {
        const struct gm_audit_request request = {
            .seed = subject->seed, .lanes = lanes, .sweeps = AUDITED_SWEEPS, .budget = INFINITY};
        const struct gm_audit_result result =
            gm_audit(trial->plan, subject->recording, &request, &trial->diag);
        if (result.differs || result.has_failed) {
            gm_note(&trial->diag, GM_NOWHERE, "the audit had %zu lanes", lanes);
            return result.differs ? DIFFERS : FAILS;
        }
        if (!result.compared)
            outcome = UNCOMPARED;
    }
    return outcome;
}

static enum outcome examine_trial(struct trial *trial, uint64_t seed)
{
    struct gm_monitors monitors = {0};
    if (!trial->plan ||
        !gm_schedule_monitors(trial->model, trial->schedule, NULL, &trial->diag, &monitors))
        return REFUSED;
    const struct subject subject = {trial, gm_recording_new(trial->model, &monitors, false), seed};
    const enum outcome audited = audit(&subject);
    if (audited == DIFFERS)
        return DIFFERS;
    /* The audit does not explain a fault, but a run does. */
    const enum outcome run = compare_arrangements(&subject);
    return run == AGREES ? audited : run;
}

static _Noreturn void examine_and_exit(const struct whole_model *model, const char *kernels,
                                       FILE *out)
{
    /* Check's own handler would end the whole test program. */
    signal(SIGALRM, SIG_DFL);
    alarm(MOST_SECONDS);
    setenv("GMRUN_KERNELS", kernels, 1);
    struct trial *trial = trial_new("whole.gm", model->text, &model->request);
    const enum outcome outcome = examine_trial(trial, model->seed);
    fflush(trial->diag.out);
    if (out) {
        fputs(trial->said, out);
        fflush(out);
    }
    _exit(FIRST_STATUS + (int)outcome);
}

enum outcome examine(const struct whole_model *model, const char *kernels, FILE *out)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        examine_and_exit(model, kernels, out);
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror("cannot examine a model");
        exit(EXIT_FAILURE);
    }
    const int outcome = WIFEXITED(status) ? WEXITSTATUS(status) - FIRST_STATUS : -1;
    if (outcome >= 0 && outcome < OUTCOMES)
        return (enum outcome)outcome;
    if (out && WIFSIGNALED(status))
        fprintf(out, "%s\n", strsignal(WTERMSIG(status)));
    return DIES;
}
