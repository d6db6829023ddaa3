#include "cli/sampler.h"

#include "audit/audit.h"
#include "check/check.h"
#include "cli/describe.h"
#include "cli/signals.h"

#include <glib.h>

enum { MOST_TABLE_COLUMNS = 1000, MOST_MONITORED = 1 << 24 };

static bool are_few_enough(const struct gm_monitors *monitors, struct gm_diag *diag)
{
    size_t count = 0;
    for (size_t i = 0; i < monitors->count; i++) {
        count += gm_loop_size(&monitors->items[i].place.slice);
        if (count <= MOST_MONITORED)
            continue;
        gm_error(diag, monitors->items[i].span,
                 "with this, %zu elements are monitored, and the limit is %d", count,
                 MOST_MONITORED);
        gm_help(diag, "name fewer with `monitor` or --monitor");
        return false;
    }
    return true;
}

static bool add_table(const struct gm_command *command, struct gm_diag *diag,
                      struct gm_monitors *monitors, struct gm_texts *names)
{
    if (!gm_model_parse_monitors(command->model, "--table", command->options.table, diag,
                                 monitors) ||
        !are_few_enough(monitors, diag))
        return false;
    for (size_t i = 0; i < monitors->count; i++) {
        const struct gm_monitor *monitor = &monitors->items[i];
        if (!monitor->place.array->is_int) {
            gm_error(diag, monitor->span, "--table counts ints, but %s is real",
                     monitor->place.array->name);
            gm_help(diag, "give it a let that is an int, such as a comparison or a floor()");
            return false;
        }
    }
    const struct gm_columns columns =
        gm_columns_of(command->model->ir, monitors->items, monitors->count);
    if (columns.count == 0 || columns.count > MOST_TABLE_COLUMNS) {
        gm_error(diag, monitors->items[0].span, "--table takes from 1 to %d elements, not %zu",
                 MOST_TABLE_COLUMNS, columns.count);
        return false;
    }
    const struct gm_element *elements = gm_describe_columns(command->model, &columns);
    for (size_t i = 0; names && i < columns.count; i++)
        GM_PUSH(command->arena, names, elements[i].name);
    return true;
}

bool gm_choose_monitors(const struct gm_command *command, const struct gm_schedule *schedule,
                        struct gm_diag *diag, struct gm_monitors *monitors, struct gm_texts *table)
{
    const struct gm_options *options = &command->options;
    const struct gm_model *model = command->model;
    struct gm_monitors asked = {0};
    if (options->monitor &&
        !gm_model_parse_monitors(model, "--monitor", options->monitor, diag, &asked))
        return false;
    const bool needs_usual = !options->table || options->output || options->coda || options->report;
    if (needs_usual &&
        !gm_schedule_monitors(model, schedule, options->monitor ? &asked : NULL, diag, monitors))
        return false;
    if (!are_few_enough(monitors, diag))
        return false;
    if (!options->table)
        return true;

    struct gm_monitors counted = {0}, served = {0};
    if (!add_table(command, diag, &counted, table) ||
        !gm_schedule_monitors(model, schedule, &counted, diag, &served))
        return false;
    for (size_t i = 0; i < served.count; i++)
        GM_PUSH(command->arena, monitors, served.items[i]);
    return true;
}

bool gm_passes_quick_check(const struct gm_command *command, const struct gm_sweep_plan *plan)
{
    const struct gm_options *options = &command->options;
    const struct gm_check_request request = {
        .seed = options->seed,
        .sweeps = (double)(options->burnin + options->draws * options->thin)};
    return options->skips_check || gm_check(plan, &request, NULL, command->diag) != GM_CHECK_FAILED;
}

bool gm_sampler_prepare(struct gm_sampler *sampler, const struct gm_command *command,
                        const struct gm_schedule_request *request, struct gm_diag *diag)
{
    const struct gm_options *options = &command->options;
    const struct gm_model *model = command->model;
    *sampler = (struct gm_sampler){0};
    const struct gm_schedule *schedule = gm_schedule_build(model, request, diag);
    if (!schedule ||
        !gm_choose_monitors(command, schedule, diag, &sampler->monitors, &sampler->table))
        return false;
    sampler->recording = gm_recording_new(model, &sampler->monitors, false);
    const struct gm_columns *columns = &sampler->recording->columns;
    if (columns->count == 0) {
        gm_error(diag, GM_NOWHERE, "there is nothing to record: what is monitored has no element");
        return false;
    }
    sampler->plan = gm_sweep_plan_new(model, schedule);
    sampler->sampling = (struct gm_sampling){.seed = options->seed,
                                             .first_chain = options->first_chain,
                                             .chains = options->chains,
                                             .burnin = options->burnin,
                                             .first_draw = options->burnin + options->thin,
                                             .draws = options->draws,
                                             .thin = options->thin,
                                             .threads = options->threads};
    sampler->layout = (struct gm_layout){gm_describe_columns(model, columns), columns->count,
                                         options->chains, options->draws};
    sampler->run = gm_describe_run(command, schedule->name);
    return true;
}

bool gm_sampler_is_sound(const struct gm_sampler *sampler, const struct gm_command *command)
{
    return gm_passes_audit(sampler->plan, sampler->recording, &sampler->sampling, command->diag) &&
           gm_passes_quick_check(command, sampler->plan);
}

enum gm_ending gm_sampler_run(struct gm_sampler *sampler, struct gm_collector *collector,
                              struct gm_diag *diag)
{
    static const enum gm_ending endings[] = {[GM_RUN_FINISHED] = GM_END_WHOLE,
                                             [GM_RUN_STOPPED] = GM_END_PARTIAL,
                                             [GM_RUN_FAILED] = GM_END_DISCARD};
    const int64_t began_at = g_get_monotonic_time();
    const enum gm_run_outcome outcome = gm_run_chains(
        sampler->plan, sampler->recording, &sampler->sampling, &collector->listener, diag);
    gm_signals_hold(GM_HOLD_UNTIL_SAVED);
    sampler->run.seconds = (double)(g_get_monotonic_time() - began_at) / G_USEC_PER_SEC;
    return endings[outcome];
}
