/* --explain: describes the data, the steps and the monitors of a run, and draws nothing. */
#include "chain/manifest.h"
#include "report/listing.h"
#include "run/sampler.h"

#include <glib.h>

enum { MOST_COLUMNS = 5, MOST_MONITORS_SHOWN = 12 };

/* Its first column is empty, which indents the others. */
static struct gm_listing *listing_new(struct gm_arena *arena, size_t columns, size_t rows)
{
    struct gm_listing *listing = gm_listing_new(arena, columns + 1, rows);
    for (size_t i = 0; i <= columns; i++)
        listing->is_left[i] = true;
    return listing;
}

static void add_row(struct gm_listing *listing, const char *const texts[MOST_COLUMNS])
{
    for (size_t i = 0; i < listing->width; i++)
        gm_listing_text(listing, i ? texts[i - 1] : "");
}

/* "rho = 0.9", or "X[100, 3]". */
static const char *datum_text(struct gm_arena *arena, const struct gm_array *array)
{
    if (array->rank == 0 && array->values)
        return gm_is_missing(array->values[0])
                   ? gm_format(arena, "%s = NA", array->name)
                   : gm_format(arena, "%s = %.15g", array->name, array->values[0]);
    return gm_name_with_shape(arena, array, ", ");
}

static void explain_data(const struct gm_run *run)
{
    const struct gm_model *model = run->model;
    struct gm_listing *rows = listing_new(run->arena, 2, model->data.count);
    for (size_t i = 0; i < model->data.count; i++)
        add_row(rows, (const char *[MOST_COLUMNS]){
                          datum_text(run->arena, model->data.items[i].array),
                          gm_format(run->arena, "from %s", model->data.items[i].origin)});
    fputs(rows->count ? "Data\n" : "No data\n", run->streams.results);
    gm_listing_print_text(run->streams.results, rows);
}

static void explain_schedule(const struct gm_run *run, const struct gm_sweep_plan *plan)
{
    const struct gm_schedule *schedule = plan->schedule;
    FILE *out = run->streams.results;
    if (g_strcmp0(schedule->name, schedule->text))
        fprintf(out, "\nSchedule %s { %s }\n", schedule->name, schedule->text);
    else
        fprintf(out, "\nSchedule { %s }\n", schedule->text);

    struct gm_listing *rows = listing_new(run->arena, 5, schedule->steps.count);
    add_row(rows, (const char *[MOST_COLUMNS]){"step", "source", "runs", "cost", "share"});
    const double total = plan->sweep->cost;
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const struct gm_step_origin *origin = &schedule->origins.items[i];
        const double cost = plan->sweep->steps.items[i].cost;
        add_row(rows, (const char *[MOST_COLUMNS]){
                          origin->draws, origin->source, plan->sweep->steps.items[i].description,
                          gm_format(run->arena, "%.0f", cost),
                          gm_format(run->arena, "%.0f%%", 100 * cost / MAX(total, 1))});
    }
    gm_listing_print_text(out, rows);
    if (schedule->reason)
        fprintf(out, "gmrun chose these steps: %s.\n", schedule->reason);
    if (schedule->is_random_scan)
        fputs("The scan is random: a sweep picks as many draws as these steps make.\n", out);
    fprintf(out, "A sweep of one chain costs about %.0f additions.\n", plan->cost);
    if (schedule->redraws)
        fputs("That leaves out the last draw, which is made only for what is monitored.\n", out);
    for (uint32_t i = 0; i < schedule->never_drawn.count; i++)
        fprintf(out, "%s%s%s", i ? ", " : "Never drawn: ",
                plan->model->ir->arrays.items[schedule->never_drawn.id[i]]->name,
                i + 1 == schedule->never_drawn.count ? "\n" : "");
}

static void explain_monitors(FILE *out, const struct gm_layout *layout)
{
    fprintf(out, "\nMonitored elements: %zu\n", layout->element_count);
    for (size_t i = 0; i < MIN(layout->element_count, MOST_MONITORS_SHOWN); i++)
        fprintf(out, "%s%s", i ? ", " : "  ", layout->elements[i].name);
    fputs(layout->element_count > MOST_MONITORS_SHOWN ? ", ...\n" : "\n", out);
}

bool gm_mode_explain(struct gm_run *run)
{
    struct gm_sampler sampler;
    if (!gm_sampler_prepare(&sampler, run, &run->settings.schedule, run->diag))
        return false;
    explain_data(run);
    explain_schedule(run, sampler.plan);
    explain_monitors(run->streams.results, &sampler.layout);
    return true;
}
