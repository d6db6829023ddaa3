/* --compare: runs several schedules of one model, and gives their speeds side by side. */
#include "exact/exact.h"
#include "run/describe.h"
#include "run/sampler.h"
#include "schedule/candidates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The `sweeps` of a rate are those after which this share of a start's effect is left. */
static const double forgotten = 0.01;

struct candidate {
    const char *name;
    struct gm_schedule_request request;
};

struct candidates GM_LIST(struct candidate);

static void add_candidate(const struct gm_run *run, struct candidates *candidates,
                          const char *schedule)
{
    for (size_t i = 0; i < candidates->count; i++)
        if (!strcmp(candidates->items[i].name, schedule))
            return;
    const struct gm_schedule_request request = {
        .schedule = schedule, .is_random_scan = run->settings.schedule.is_random_scan};
    GM_PUSH(run->arena, candidates, (struct candidate){schedule, request});
}

/* Plain, the file's schedules, each --schedule, and what --block and --collapse make of plain. */
static struct candidates list_candidates(const struct gm_run *run)
{
    const struct gm_settings *settings = &run->settings;
    struct candidates candidates = {0};
    add_candidate(run, &candidates, "plain");
    if (gm_has_derived_conditional(run->model))
        add_candidate(run, &candidates, "auto");
    for (size_t i = 0; i < run->model->schedules.count; i++)
        add_candidate(run, &candidates, run->model->schedules.items[i].name);
    for (size_t i = 0; i < settings->compared.count; i++)
        add_candidate(run, &candidates, settings->compared.items[i]);
    struct gm_schedule_request changed = settings->schedule;
    changed.schedule = NULL;
    if (changed.blocks.count || changed.collapses.count)
        GM_PUSH(run->arena, &candidates, (struct candidate){"(options)", changed});
    return candidates;
}

/* Runs one schedule, and adds it to the report. A refusal or a fault goes to `diag`, and leaves the
 * trial without a summary. False, having reported why, if the comparison cannot go on. */
static bool run_trial(struct gm_run *run, const struct candidate *candidate,
                      struct gm_report *report, struct gm_trial *trial, struct gm_diag *diag)
{
    struct gm_sampler sampler;
    struct gm_collector collector;
    if (!gm_sampler_prepare(&sampler, run, &candidate->request, diag))
        return true;
    trial->schedule = sampler.provenance.schedule;
    if (!gm_sampler_is_sound(&sampler, run) ||
        !gm_collector_open(&collector, run, &sampler.layout, &sampler.provenance, &sampler.table,
                           true))
        return false;
    if (gm_collector_close(&collector,
                           gm_sampler_feed(&sampler, run, &collector.listener, NULL, diag))) {
        trial->seconds = sampler.provenance.seconds;
        trial->summary = gm_collector_summarise(&collector);
    }
    if (trial->summary && report) {
        struct gm_report_part part =
            gm_sampler_redraw(&sampler, run, collector.store, trial->summary);
        part.trial = *trial;
        part.draws = collector.store;
        gm_report_add(report, &part);
        gm_draws_free(part.early);
    }
    gm_collector_free(&collector);
    return true;
}

/* One schedule's messages, held back until it is known whether it is refused. */
struct messages {
    struct gm_diag diag;
    char *text;
    size_t length;
};

static void hold(struct messages *held)
{
    *held = (struct messages){0};
    held->diag.out = open_memstream(&held->text, &held->length);
}

static const char *first_error(struct gm_arena *arena, const char *messages)
{
    static const char mark[] = ": error: ";
    const char *found = messages ? strstr(messages, mark) : NULL;
    const char *words = found ? found + strlen(mark) : "it is refused";
    return gm_arena_text(arena, words, strcspn(words, "\n"));
}

/* Gives the words of the first error if `is_refused`. Else passes them all on, and gives NULL. */
static const char *release(struct messages *held, const struct gm_run *run, bool is_refused)
{
    if (held->diag.out)
        fclose(held->diag.out);
    const char *refusal = is_refused ? first_error(run->arena, held->text) : NULL;
    if (!is_refused && held->text && run->diag->out)
        fputs(held->text, run->diag->out);
    free(held->text);
    return refusal;
}

/* As run_trial(), but a refusal becomes the trial's own, and is not reported. */
static bool try_candidate(struct gm_run *run, const struct candidate *candidate,
                          struct gm_report *report, struct gm_trial *trial)
{
    struct messages held;
    hold(&held);
    trial->schedule = candidate->name;
    const bool can_go_on = run_trial(run, candidate, report, trial, &held.diag);
    trial->refusal = release(&held, run, can_go_on && !trial->summary);
    if (trial->refusal && report)
        gm_report_add(report, &(struct gm_report_part){.trial = *trial});
    return can_go_on;
}

static bool present(const struct gm_run *run, const struct gm_provenance *provenance,
                    const struct gm_report *report, const struct gm_trial *trials, size_t count)
{
    if (run->settings.has_summary)
        gm_print_results(run->streams.results, run->settings.summary_format,
                         &(struct gm_results){provenance, trials, .trial_count = count});
    if (report)
        gm_report_write(report, run->streams.report);
    for (size_t i = 0; i < count; i++)
        if (trials[i].summary)
            return true;
    return gm_reject(run->diag, GM_NOWHERE, NULL, "no schedule ran; the first fails thus: %s",
                     trials[0].refusal);
}

bool gm_mode_compare(struct gm_run *run)
{
    const struct candidates candidates = list_candidates(run);
    struct gm_provenance provenance = gm_provenance_of(run, "plain");
    struct gm_trial *trials = GM_NEW(run->arena, struct gm_trial, candidates.count);
    struct gm_report *report =
        run->streams.report ? gm_report_new(&provenance, run->model->source, candidates.count)
                            : NULL;
    size_t count = 0;
    bool has_worked = true;
    do
        has_worked = try_candidate(run, &candidates.items[count], report, &trials[count]);
    while (++count < candidates.count && has_worked && !gm_run_is_ending(run));
    provenance.is_partial = run->is_partial = run->is_partial || count < candidates.count;
    has_worked = has_worked && !run->model->ir->has_refused &&
                 present(run, &provenance, report, trials, count);
    gm_report_free(report);
    return has_worked;
}

/* Adds a schedule's row, and gives why it has no rate, or NULL. Warnings are passed on. */
static const char *add_rate(const struct gm_run *run, const struct candidate *candidate,
                            struct gm_listing *listing)
{
    struct messages held;
    hold(&held);
    const struct gm_schedule *schedule =
        gm_schedule_build(run->model, &candidate->request, &held.diag);
    struct gm_monitors monitors = {0};
    const struct gm_exact *exact =
        schedule && gm_choose_monitors(run, schedule, &held.diag, &monitors, NULL)
            ? gm_exact_solve(run->model, schedule,
                             &(struct gm_exact_request){.monitors = &monitors}, &held.diag)
            : NULL;
    const char *refusal = release(&held, run, !exact);
    const double rate = exact ? exact->rate : NAN;
    gm_listing_text(listing, schedule ? schedule->name : candidate->name);
    gm_listing_number(listing, rate);
    gm_listing_number(listing, !exact      ? NAN
                               : rate >= 1 ? INFINITY
                                           : fmax(ceil(log(forgotten) / log(rate)), 1));
    gm_listing_text(listing, refusal ? refusal : "");
    return refusal;
}

bool gm_mode_compare_exact(struct gm_run *run)
{
    const struct candidates candidates = list_candidates(run);
    const struct gm_schedule *plain =
        gm_schedule_build(run->model, &candidates.items->request, &(struct gm_diag){0});
    if (plain && !gm_passes_quick_check(run, gm_sweep_plan_new(run->model, plain)))
        return false;
    struct gm_listing *listing = gm_listing_new(run->arena, 4, candidates.count);
    gm_listing_left_heading(listing, "schedule");
    gm_listing_text(listing, "rate");
    gm_listing_text(listing, "sweeps");
    gm_listing_left_heading(listing, "refused");
    const char *refusal = add_rate(run, candidates.items, listing);
    for (size_t i = 1; i < candidates.count; i++)
        refusal = add_rate(run, &candidates.items[i], listing) ? refusal : NULL;
    if (refusal)
        return gm_reject(run->diag, GM_NOWHERE, NULL,
                         "no schedule is solved; the first fails thus: %s", refusal);
    if (run->settings.has_summary && !run->model->ir->has_refused)
        gm_print_rows(run->streams.results, run->settings.summary_format, "schedules", listing,
                      GM_EXACT_ERROR);
    return !run->model->ir->has_refused;
}
