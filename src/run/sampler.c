#include "run/sampler.h"

#include "audit/audit.h"
#include "check/check.h"
#include "run/choice.h"
#include "run/describe.h"
#include "run/rate_counter.h"
#include "stats/pairs.h"

#include <glib.h>

enum { MOST_TABLE_COLUMNS = 1000, MOST_MONITORED = 1 << 24, EARLY_NUMBERS = 1 << 24 };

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

static bool add_table(const struct gm_run *run, struct gm_diag *diag, struct gm_monitors *monitors,
                      struct gm_texts *names)
{
    if (!gm_model_parse_monitors(run->model, "--table", run->settings.table, diag, monitors) ||
        !are_few_enough(monitors, diag))
        return false;
    for (size_t i = 0; i < monitors->count; i++) {
        const struct gm_monitor *monitor = &monitors->items[i];
        if (!monitor->place.array->is_int)
            return gm_reject(diag, monitor->span,
                             "give it a let that is an int, such as a comparison or a floor()",
                             "--table counts ints, but %s is real", monitor->place.array->name);
    }
    const struct gm_columns columns =
        gm_columns_of(run->model->ir, monitors->items, monitors->count);
    if (columns.count == 0 || columns.count > MOST_TABLE_COLUMNS)
        return gm_reject(diag, monitors->items[0].span, NULL,
                         "--table takes from 1 to %d elements, not %zu", MOST_TABLE_COLUMNS,
                         columns.count);
    const struct gm_element *elements = gm_describe_columns(run->model, &columns);
    for (size_t i = 0; names && i < columns.count; i++)
        GM_PUSH(run->arena, names, elements[i].name);
    return true;
}

bool gm_choose_monitors(const struct gm_run *run, const struct gm_schedule *schedule,
                        struct gm_diag *diag, struct gm_monitors *monitors, struct gm_texts *table)
{
    const struct gm_settings *settings = &run->settings;
    const struct gm_model *model = run->model;
    struct gm_monitors asked = {0};
    if (settings->monitor &&
        !gm_model_parse_monitors(model, "--monitor", settings->monitor, diag, &asked))
        return false;
    const bool needs_usual =
        !settings->table || settings->output || settings->coda || run->streams.report;
    if (needs_usual &&
        !gm_schedule_monitors(model, schedule, settings->monitor ? &asked : NULL, diag, monitors))
        return false;
    if (!are_few_enough(monitors, diag))
        return false;
    if (!settings->table)
        return true;

    struct gm_monitors counted = {0}, served = {0};
    if (!add_table(run, diag, &counted, table) ||
        !gm_schedule_monitors(model, schedule, &counted, diag, &served))
        return false;
    for (size_t i = 0; i < served.count; i++)
        GM_PUSH(run->arena, monitors, served.items[i]);
    return true;
}

/* With --until-ess, `draws` may be far more than will be made. */
static size_t usual_draws(const struct gm_settings *settings)
{
    return settings->until_ess ? MIN(settings->draws, gm_default_settings().draws)
                               : settings->draws;
}

bool gm_passes_quick_check(const struct gm_run *run, const struct gm_sweep_plan *plan)
{
    const struct gm_settings *settings = &run->settings;
    const struct gm_check_request request = {
        .seed = settings->seed,
        .sweeps = (double)(settings->burnin + usual_draws(settings) * settings->thin)};
    bool has_written = false;
    for (size_t i = 0; i < plan->model->conditionals.count; i++)
        has_written |= !plan->model->conditionals.items[i].is_derived;
    return settings->skips_check || !has_written ||
           gm_check(plan, &request, NULL, run->diag) != GM_CHECK_FAILED;
}

/* A let may be monitored too, and a recording has no column twice, so each gets a copy. */
static bool monitor_named_points(const struct gm_run *run, struct gm_diag *diag,
                                 struct gm_monitors *monitors, struct gm_texts *names)
{
    struct gm_ir *ir = run->model->ir;
    struct gm_monitors named = {0};
    if (!gm_model_parse_monitors(run->model, "--loo", run->settings.log_likelihood, diag, &named))
        return false;
    for (size_t m = 0; m < named.count; m++) {
        struct gm_monitor monitor = named.items[m];
        const struct gm_array *array = monitor.place.array;
        if (!array->body)
            return gm_reject(diag, monitor.span,
                             "write one, as in let ll[i] = logpdf(y[i], normal(mu, sd = s))",
                             "--loo takes a let of log likelihoods, and %s is no let", array->name);
        const struct gm_columns columns = gm_columns_of(ir, &monitor, 1);
        for (size_t i = 0; i < columns.count; i++)
            GM_PUSH(run->arena, names,
                    gm_element_name(run->arena, array, columns.items[i].element));
        const struct gm_loop loop = gm_loop_over(ir, array);
        monitor.place.array =
            gm_monitor_of_values(ir, array->span, &loop, gm_load_at(ir, array, &loop)).place.array;
        GM_PUSH(run->arena, monitors, monitor);
    }
    return names->count || gm_reject(diag, GM_NOWHERE, NULL, "--loo names no element");
}

static bool add_points(struct gm_sampler *sampler, const struct gm_run *run, struct gm_diag *diag,
                       struct gm_monitors *recorded)
{
    struct gm_monitors asked = {0}, served;
    struct gm_texts names = {0};
    if (!(run->settings.log_likelihood ? monitor_named_points(run, diag, &asked, &names)
                                       : gm_monitor_data_terms(run->model, diag, &asked, &names)))
        return false;
    if (!gm_schedule_monitors(run->model, sampler->plan->schedule, &asked, &(struct gm_diag){0},
                              &served))
        return gm_reject(
            diag, GM_NOWHERE,
            "choose a schedule that draws all that it reads, such as --schedule plain",
            "--loo needs the log likelihood, which reads what the schedule '%s' never draws",
            sampler->plan->schedule->name);
    for (size_t i = 0; i < served.count; i++)
        GM_PUSH(run->arena, recorded, served.items[i]);
    struct gm_element *points = GM_NEW(run->arena, struct gm_element, names.count);
    for (size_t i = 0; i < names.count; i++)
        points[i].name = names.items[i];
    sampler->points = points;
    sampler->point_count = names.count;
    return true;
}

bool gm_sampler_prepare(struct gm_sampler *sampler, const struct gm_run *run,
                        const struct gm_schedule_request *request, struct gm_diag *diag)
{
    const struct gm_settings *settings = &run->settings;
    const struct gm_model *model = run->model;
    *sampler = (struct gm_sampler){0};
    sampler->plan = gm_choose_plan(model, request, diag);
    const struct gm_schedule *schedule = sampler->plan ? sampler->plan->schedule : NULL;
    if (!schedule || !gm_choose_monitors(run, schedule, diag, &sampler->monitors, &sampler->table))
        return false;
    struct gm_monitors recorded = {0};
    for (size_t i = 0; i < sampler->monitors.count; i++)
        GM_PUSH(run->arena, &recorded, sampler->monitors.items[i]);
    if (settings->wants_loo && !add_points(sampler, run, diag, &recorded))
        return false;
    sampler->rates = gm_rates_of(model, schedule);
    gm_monitor_rates(model->ir, &sampler->rates, &recorded);
    sampler->recording = gm_recording_new(model, &recorded, false);
    struct gm_columns columns = sampler->recording->columns;
    columns.count -= sampler->point_count + GM_RATE_COLUMNS * sampler->rates.count;
    if (columns.count == 0)
        return gm_reject(diag, GM_NOWHERE, NULL,
                         "there is nothing to record: what is monitored has no element");

    sampler->sampling = (struct gm_sampling){.seed = settings->seed,
                                             .first_chain = settings->first_chain,
                                             .chains = settings->chains,
                                             .burnin = settings->burnin,
                                             .first_draw = settings->burnin + settings->thin,
                                             .draws = usual_draws(settings),
                                             .thin = settings->thin,
                                             .threads = settings->threads};
    sampler->layout = (struct gm_layout){gm_describe_columns(model, &columns), columns.count,
                                         settings->chains, settings->draws};
    sampler->provenance = gm_provenance_of(run, schedule->name);
    return !model->ir->has_refused;
}

bool gm_sampler_is_sound(const struct gm_sampler *sampler, const struct gm_run *run)
{
    return gm_passes_audit(sampler->plan, sampler->recording, &sampler->sampling, run->diag) &&
           gm_passes_quick_check(run, sampler->plan);
}

enum gm_outcome gm_sampler_feed(struct gm_sampler *sampler, const struct gm_run *run,
                                struct gm_listener *listener, struct gm_loo_sums *sums,
                                struct gm_diag *diag)
{
    struct gm_arena *arena = run->arena;
    struct gm_rate_counter *counter = gm_rate_counter_new(arena, &sampler->rates, &sampler->layout,
                                                          sampler->point_count, sums, listener);
    const int64_t began_at = g_get_monotonic_time();
    struct gm_listener *first = gm_rate_counter_listener(counter);
    enum gm_outcome outcome = GM_WHOLE;
    if (!sampler->is_drawn)
        outcome = gm_run_chains(sampler->plan, sampler->recording, &sampler->sampling, first, diag);
    else if (!gm_checkpoint_replay(sampler->sampling.checkpoint, sampler->sampling.draws, first))
        outcome = GM_PARTIAL;
    sampler->provenance.seconds += (double)(g_get_monotonic_time() - began_at) / G_USEC_PER_SEC;
    sampler->provenance.rates = gm_rates_counted(counter, run->model->source, arena);
    return outcome;
}

static struct gm_draws *draw_early(const struct gm_sampler *sampler, const struct gm_run *run)
{
    struct gm_sampling sampling = sampler->sampling;
    struct gm_layout layout = sampler->layout;
    const size_t sweeps = CLAMP(sampling.burnin, GM_EARLY_LEAST_SWEEPS, GM_EARLY_MOST_SWEEPS);
    layout.chains = sampling.chains = MIN(sampling.chains, GM_EARLY_CHAINS);
    layout.draws = sampling.draws =
        MIN(sweeps + 1, EARLY_NUMBERS / layout.chains / layout.element_count);
    if (!run->streams.report || gm_run_is_ending(run) || layout.draws < 2)
        return NULL;
    sampling.first_draw = 0;
    sampling.thin = 1;
    sampling.checkpoint = NULL;

    /* A fault here is not reported: a monitor may be undefined at the start, and these sweeps may
     * go beyond the end of a short run. */
    struct gm_diag silent = {0};
    const struct gm_recording *recording = gm_recording_new(run->model, &sampler->monitors, true);
    struct gm_draws *store = gm_draws_new(&layout, EARLY_NUMBERS, &silent);
    if (!store || gm_run_chains(sampler->plan, recording, &sampling, gm_draws_listener(store),
                                &silent) == GM_WHOLE)
        return store;
    gm_draws_free(store);
    return NULL;
}

bool gm_step_draws(const struct gm_step *step, const struct gm_array *array)
{
    for (size_t i = 0; i < step->updates.count; i++)
        if (step->updates.items[i].target.array == array)
            return true;
    return false;
}

/* The number of the first step that draws the array, or the count of steps if none does. */
static size_t step_drawing(const struct gm_steps *steps, const struct gm_array *array)
{
    for (size_t i = 0; i < steps->count; i++)
        if (gm_step_draws(&steps->items[i], array))
            return i;
    return steps->count;
}

static enum gm_pair_move first_move(const struct gm_sampler *sampler, const size_t pair[2])
{
    const struct gm_schedule *schedule = sampler->plan->schedule;
    const struct gm_columns *columns = &sampler->recording->columns;
    if (schedule->is_random_scan)
        return GM_MOVE_TOGETHER;
    const size_t first = step_drawing(&schedule->steps, columns->items[pair[0]].array);
    const size_t second = step_drawing(&schedule->steps, columns->items[pair[1]].array);
    if (first == second || MAX(first, second) == schedule->steps.count)
        return GM_MOVE_TOGETHER;
    return first < second ? GM_MOVE_FIRST_THEN_SECOND : GM_MOVE_SECOND_THEN_FIRST;
}

struct gm_report_part gm_sampler_redraw(const struct gm_sampler *sampler, const struct gm_run *run,
                                        const struct gm_draws *draws,
                                        const struct gm_summary *summary)
{
    struct gm_report_part part = {.early = draw_early(sampler, run)};
    if (part.early && gm_find_free_pair(draws, summary, part.pair))
        part.move = first_move(sampler, part.pair);
    return part;
}
