/* --compare */
#include "cli/describe.h"
#include "cli/modes.h"
#include "cli/opening.h"
#include "cli/signals.h"

#include <stdlib.h>
#include <string.h>

struct entrant {
    const char *name;
    struct gm_schedule_request request;
};

struct entrants GM_LIST(struct entrant);

static void enter(const struct gm_command *command, struct entrants *entrants, const char *schedule)
{
    for (size_t i = 0; i < entrants->count; i++)
        if (!strcmp(entrants->items[i].name, schedule))
            return;
    const struct gm_schedule_request request = {
        .schedule = schedule, .is_random_scan = command->options.schedule.is_random_scan};
    GM_PUSH(command->arena, entrants, (struct entrant){schedule, request});
}

/* Plain, the file's schedules, each --schedule, and what --block and --collapse make of plain. */
static struct entrants list_entrants(const struct gm_command *command)
{
    const struct gm_options *options = &command->options;
    struct entrants entrants = {0};
    enter(command, &entrants, "plain");
    for (size_t i = 0; i < command->model->schedules.count; i++)
        enter(command, &entrants, command->model->schedules.items[i].name);
    for (size_t i = 0; i < options->schedules.count; i++)
        enter(command, &entrants, options->schedules.items[i]);
    struct gm_schedule_request changed = options->schedule;
    changed.schedule = NULL;
    if (changed.blocks.count || changed.collapses.count)
        GM_PUSH(command->arena, &entrants, (struct entrant){"(options)", changed});
    return entrants;
}

/* Runs one schedule, and adds it to the report. A refusal or a fault goes to `diag`, and leaves the
 * trial without a summary. False, having reported why, if the comparison cannot go on. */
static bool run_trial(struct gm_command *command, const struct entrant *entrant,
                      struct gm_report *report, struct gm_trial *trial, struct gm_diag *diag)
{
    struct gm_sampler sampler;
    struct gm_collector collector;
    if (!gm_sampler_prepare(&sampler, command, &entrant->request, diag))
        return true;
    trial->schedule = sampler.run.schedule;
    if (!gm_sampler_is_sound(&sampler, command) ||
        !gm_collector_open(&collector, command, &sampler.layout, &sampler.run, &sampler.table))
        return false;
    if (gm_collector_close(&collector, gm_sampler_run(&sampler, &collector, diag))) {
        trial->seconds = sampler.run.seconds;
        trial->summary = gm_collector_summarise(&collector);
    }
    if (trial->summary && report) {
        struct gm_draws *opening = gm_draw_opening(command, &sampler);
        gm_report_add(report, &(struct gm_report_part){*trial, collector.store, opening,
                                                       gm_first_move(&sampler)});
        gm_draws_free(opening);
    }
    gm_collector_free(&collector);
    return true;
}

/* The words of the first error among some messages. */
static const char *first_error(struct gm_arena *arena, const char *messages)
{
    static const char mark[] = ": error: ";
    const char *found = messages ? strstr(messages, mark) : NULL;
    const char *words = found ? found + strlen(mark) : "it is refused";
    return gm_arena_text(arena, words, strcspn(words, "\n"));
}

static bool try_entrant(struct gm_command *command, const struct entrant *entrant,
                        struct gm_report *report, struct gm_trial *trial)
{
    char *messages = NULL;
    size_t length = 0;
    struct gm_diag diag = {.out = open_memstream(&messages, &length)};
    trial->schedule = entrant->name;
    const bool can_go_on = run_trial(command, entrant, report, trial, &diag);
    if (diag.out)
        fclose(diag.out);
    if (can_go_on && !trial->summary) {
        trial->refusal = first_error(command->arena, messages);
        if (report)
            gm_report_add(report, &(struct gm_report_part){.trial = *trial});
    } else if (messages) {
        fputs(messages, command->diag->out);
    }
    free(messages);
    return can_go_on;
}

static bool present(const struct gm_command *command, const struct gm_run *run,
                    const struct gm_report *report, const struct gm_trial *trials, size_t count)
{
    if (command->options.has_summary)
        gm_print_trials(command->results, command->options.summary_format, run, trials, count);
    if (report)
        gm_report_write(report, command->files[GM_TO_REPORT]->stream);
    for (size_t i = 0; i < count; i++)
        if (trials[i].summary)
            return true;
    gm_error(command->diag, GM_NOWHERE, "no schedule ran; the first fails thus: %s",
             trials[0].refusal);
    return false;
}

bool gm_mode_compare(struct gm_command *command)
{
    const struct entrants entrants = list_entrants(command);
    struct gm_run run = gm_describe_run(command, "plain");
    struct gm_trial *trials = GM_NEW(command->arena, struct gm_trial, entrants.count);
    struct gm_report *report = command->options.report
                                   ? gm_report_new(&run, command->model->source, entrants.count)
                                   : NULL;
    size_t count = 0;
    bool has_worked = true;
    do
        has_worked = try_entrant(command, &entrants.items[count], report, &trials[count]);
    while (++count < entrants.count && has_worked && !gm_signal_noted());
    run.is_partial = command->is_partial = command->is_partial || count < entrants.count;
    has_worked = has_worked && present(command, &run, report, trials, count);
    if (report)
        gm_report_free(report);
    return has_worked;
}
