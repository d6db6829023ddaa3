#include "cli/collector.h"

#include "cli/signals.h"
#include "stats/warnings.h"

#include <string.h>
#include <unistd.h>

/* Roughly the additions that it takes to keep a number, and to write it as text. */
enum { KEEPING_COST = 8, FORMATTING_COST = 100 };

/* So many numbers are summarised in a fraction of a second. */
enum { HURRIED_NUMBERS = 1 << 21 };

/* Whoever learns of a signal here stops, and has the draws saved, however long that takes. */
static bool is_ending(struct gm_listener *listener)
{
    (void)listener;
    if (!gm_signal_noted())
        return false;
    gm_signals_hold(GM_HOLD_UNTIL_SAVED);
    return true;
}

static bool take(struct gm_listener *listener, size_t chain, size_t count, const double *values)
{
    const struct gm_collector *collector = (struct gm_collector *)listener;
    const struct gm_block block = {chain, count, values};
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
    gm_progress_update(&((struct gm_collector *)listener)->progress, done);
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

static bool open_writers(struct gm_collector *collector, const struct gm_layout *layout,
                         const struct gm_run *run)
{
    const struct gm_options *options = &collector->command->options;
    const char *const paths[] = {options->output, options->coda};
    const enum gm_draws_format formats[] = {options->output_format, GM_DRAWS_CODA};
    for (size_t i = 0; i < GM_COUNT(paths); i++) {
        if (!paths[i])
            continue;
        collector->writers[i] =
            gm_writer_open(formats[i], paths[i], layout, run, collector->command->diag);
        if (!collector->writers[i])
            return false;
    }
    return true;
}

bool gm_collector_open(struct gm_collector *collector, struct gm_command *command,
                       const struct gm_layout *layout, const struct gm_run *run,
                       const struct gm_texts *table)
{
    const struct gm_options *options = &command->options;
    const bool draws_fill_terminal =
        options->output && !strcmp(options->output, "-") && isatty(STDOUT_FILENO);
    const bool writes_text =
        options->coda || (options->output && options->output_format == GM_DRAWS_CSV);
    *collector = (struct gm_collector){
        .listener = {take, pulse, writes_text ? FORMATTING_COST : KEEPING_COST, is_ending,
                     options->output || options->coda || options->report || options->summary_file},
        .command = command,
        .progress = gm_progress_new(!draws_fill_terminal)};
    if (options->has_summary || options->report || options->mode == GM_MODE_COMPARE) {
        collector->store = gm_draws_new(layout, GM_STORE_NUMBERS, command->diag);
        if (!collector->store)
            return false;
    }
    if (table->count && options->has_summary)
        collector->counter = open_counter(command->arena, layout, table);
    gm_signals_hold(GM_HOLD_BRIEFLY);
    if (open_writers(collector, layout, run))
        return true;
    gm_collector_close(collector, GM_END_DISCARD);
    gm_collector_free(collector);
    return false;
}

bool gm_collector_close(struct gm_collector *collector, enum gm_ending ending)
{
    gm_signals_hold(GM_HOLD_UNTIL_SAVED);
    /* What else stops the draws is a failure, which has been reported or is about to be. */
    if (ending == GM_END_PARTIAL && !gm_signal_noted())
        ending = GM_END_DISCARD;
    for (size_t i = 0; i < GM_COUNT(collector->writers); i++)
        if (collector->writers[i] &&
            !gm_writer_close(collector->writers[i], ending, collector->command->diag))
            ending = GM_END_DISCARD;
    gm_signals_hold(GM_HOLD_NOT);
    const bool is_thinned = ending != GM_END_DISCARD && gm_signal_noted() && collector->store &&
                            gm_draws_thin(collector->store, HURRIED_NUMBERS);
    if (ending == GM_END_PARTIAL || is_thinned)
        collector->command->is_partial = true;
    return ending != GM_END_DISCARD;
}

const struct gm_summary *gm_collector_summarise(const struct gm_collector *collector)
{
    const struct gm_command *command = collector->command;
    return gm_summarise(collector->store, command->options.percents, command->options.threads,
                        command->arena);
}

static bool print_results(const struct gm_collector *collector, const struct gm_run *run,
                          const struct gm_summary *summary)
{
    const struct gm_command *command = collector->command;
    if (collector->counter) {
        const struct gm_table *table =
            gm_counter_table(collector->counter, command->arena, command->diag);
        if (!table)
            return false;
        gm_print_table(command->results, command->options.summary_format, run, table, NULL);
    } else {
        gm_print_summary(command->results, command->options.summary_format, run, summary);
    }
    /* The warnings come last on a terminal, where they are seen. */
    return !command->files[GM_TO_RESULTS] ||
           gm_file_close(command->files[GM_TO_RESULTS], command->diag);
}

bool gm_collector_present(const struct gm_collector *collector, struct gm_run run,
                          struct gm_report_part part)
{
    const struct gm_command *command = collector->command;
    if (!collector->store)
        return true;
    const struct gm_summary *summary = gm_collector_summarise(collector);
    run.is_partial = command->is_partial;
    if (command->options.has_summary && !print_results(collector, &run, summary))
        return false;
    gm_summary_warn(summary, command->diag);

    if (command->options.report) {
        struct gm_report *report =
            gm_report_new(&run, command->model ? command->model->source : NULL, 1);
        part.trial = (struct gm_trial){run.schedule, NULL, run.seconds, summary};
        part.draws = collector->store;
        gm_report_add(report, &part);
        gm_report_write(report, command->files[GM_TO_REPORT]->stream);
        gm_report_free(report);
    }
    return true;
}

void gm_collector_free(struct gm_collector *collector)
{
    if (collector->store)
        gm_draws_free(collector->store);
    if (collector->counter)
        gm_counter_free(collector->counter);
}
