#include "run/collector.h"

#include "report/remarks.h"
#include "run/describe.h"
#include "run/truth.h"

#include <string.h>

/* An interrupted run summarises only so many numbers, which takes a fraction of a second. */
enum { HURRIED_NUMBERS = 1 << 21 };

static bool is_ending(struct gm_listener *listener)
{
    return gm_run_stops_to_save(((struct gm_collector *)listener)->run);
}

static bool take(struct gm_listener *listener, struct gm_block block)
{
    const struct gm_collector *collector = (struct gm_collector *)listener;
    if (collector->store)
        gm_draws_add(collector->store, block);
    if (collector->counter)
        gm_counter_add(collector->counter, block);
    for (size_t i = 0; i < GM_COUNT(collector->writers); i++)
        if (collector->writers[i] && !gm_writer_add(collector->writers[i], block))
            return false;
    return !is_ending(listener);
}

static bool pulse(struct gm_listener *listener, double done)
{
    gm_run_advance(((struct gm_collector *)listener)->run, done);
    return !is_ending(listener);
}

static struct gm_counter *open_counter(struct gm_arena *arena, const struct gm_layout *layout,
                                       const struct gm_texts *names)
{
    size_t *chosen = GM_NEW(arena, size_t, names->count);
    for (size_t i = 0; i < names->count; i++)
        while (strcmp(layout->elements[chosen[i]].name, names->items[i]) != 0)
            chosen[i]++;
    return gm_counter_new(layout, chosen, names->count);
}

bool gm_collector_open(struct gm_collector *collector, struct gm_run *run,
                       const struct gm_layout *layout, const struct gm_provenance *provenance,
                       const struct gm_texts *table, bool needs_store)
{
    const struct gm_settings *settings = &run->settings;
    const struct gm_streams *streams = &run->streams;
    const bool writes_text =
        settings->coda || (settings->output && settings->output_format == GM_DRAWS_CSV);
    const bool keeps_files =
        settings->output || settings->coda || streams->report ||
        (streams->results_file && strcmp(streams->results_file->path, "-") != 0);
    *collector = (struct gm_collector){
        .listener = {take, pulse, writes_text ? GM_FORMATTING_COST : GM_KEEPING_COST,
                     run->supervisor ? is_ending : NULL, keeps_files},
        .run = run};
    if (settings->has_summary || streams->report || needs_store) {
        collector->store = gm_draws_new(layout, GM_STORE_NUMBERS, run->diag);
        if (!collector->store)
            return false;
    }
    if (table->count && settings->has_summary)
        collector->counter = open_counter(run->arena, layout, table);

    gm_run_enter(run, GM_STAGE_DRAWING);
    const char *const paths[] = {settings->output, settings->coda};
    const enum gm_draws_format formats[] = {settings->output_format, GM_DRAWS_CODA};
    for (size_t i = 0; i < GM_COUNT(paths); i++) {
        if (!paths[i])
            continue;
        collector->writers[i] = gm_writer_open(formats[i], paths[i], streams->standard_output,
                                               layout, provenance, run->diag);
        if (!collector->writers[i]) {
            gm_collector_close(collector, GM_FAILED);
            gm_collector_free(collector);
            return false;
        }
    }
    return true;
}

bool gm_collector_close(struct gm_collector *collector, enum gm_outcome outcome)
{
    struct gm_run *run = collector->run;
    gm_run_enter(run, GM_STAGE_SAVING);
    /* Draws that stop early with no interruption have met a failure, such as a full disk. */
    if (outcome == GM_PARTIAL && !gm_run_is_ending(run))
        outcome = GM_FAILED;
    for (size_t i = 0; i < GM_COUNT(collector->writers); i++)
        if (collector->writers[i] && !gm_writer_close(collector->writers[i], outcome, run->diag))
            outcome = GM_FAILED;
    gm_run_enter(run, GM_STAGE_IDLE);
    const bool is_thinned = outcome != GM_FAILED && gm_run_is_ending(run) && collector->store &&
                            gm_draws_thin(collector->store, HURRIED_NUMBERS);
    run->is_partial |= outcome == GM_PARTIAL || is_thinned;
    return outcome != GM_FAILED;
}

const struct gm_summary *gm_collector_summarise(const struct gm_collector *collector)
{
    const struct gm_run *run = collector->run;
    struct gm_summary summary =
        *gm_summarise(collector->store, run->settings.percents, run->settings.threads, run->arena);
    summary.truths = run->truths;
    if (run->truths)
        gm_judge_truths(run->truths, collector->store, &summary);
    return GM_COPY(run->arena, struct gm_summary, &summary, 1);
}

static bool print_results(const struct gm_collector *collector,
                          const struct gm_provenance *provenance, const struct gm_summary *summary)
{
    const struct gm_run *run = collector->run;
    struct gm_results results = {.run = provenance};
    if (collector->counter)
        results.table = gm_counter_table(collector->counter, run->arena, run->diag);
    else
        results.summary = summary;
    if (!results.table && !results.summary)
        return false;
    gm_give_results(run, &results);
    /* Closing the results before the warnings are written puts those last on a terminal. */
    return !run->streams.results_file || gm_file_close(run->streams.results_file, run->diag);
}

bool gm_collector_present(const struct gm_collector *collector, struct gm_provenance provenance,
                          struct gm_report_part part)
{
    const struct gm_run *run = collector->run;
    if (!collector->store)
        return true;
    const struct gm_summary *summary =
        part.trial.summary ? part.trial.summary : gm_collector_summarise(collector);
    provenance.is_partial = run->is_partial;
    if (run->settings.has_summary && !print_results(collector, &provenance, summary))
        return false;
    gm_warn_of_results(summary, &provenance, run->diag);

    if (run->streams.report) {
        struct gm_report *report =
            gm_report_new(&provenance, run->model ? run->model->source : NULL, 1);
        part.trial = (struct gm_trial){provenance.schedule, NULL, provenance.seconds, summary};
        part.draws = collector->store;
        gm_report_add(report, &part);
        gm_report_write(report, run->streams.report);
        gm_report_free(report);
    }
    return true;
}

void gm_collector_free(struct gm_collector *collector)
{
    gm_draws_free(collector->store);
    gm_counter_free(collector->counter);
}
