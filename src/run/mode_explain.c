/* --explain: describes the data, the steps and the monitors of a run, and draws nothing. */
#include "chain/manifest.h"
#include "run/sampler.h"

#include <glib.h>

enum { MOST_COLUMNS = 5, MOST_MONITORS_SHOWN = 12 };

struct row {
    const char *texts[MOST_COLUMNS]; /* those at the end may be NULL */
};

struct rows GM_LIST(struct row);

static void print_rows(FILE *out, const struct rows *rows)
{
    glong widths[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < rows->count; i++)
        for (size_t j = 0; j < MOST_COLUMNS && rows->items[i].texts[j]; j++)
            widths[j] = MAX(widths[j], g_utf8_strlen(rows->items[i].texts[j], -1));
    for (size_t i = 0; i < rows->count; i++) {
        const char *const *texts = rows->items[i].texts;
        glong padding = 0;
        for (size_t j = 0; j < MOST_COLUMNS && texts[j]; j++) {
            fprintf(out, "  %*s%s", (int)padding, "", texts[j]);
            padding = widths[j] - g_utf8_strlen(texts[j], -1);
        }
        fputc('\n', out);
    }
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
    struct rows rows = {0};
    for (size_t i = 0; i < model->data.count; i++)
        GM_PUSH(run->arena, &rows,
                (struct row){{datum_text(run->arena, model->data.items[i].array),
                              gm_format(run->arena, "from %s", model->data.items[i].origin)}});
    fputs(rows.count ? "Data\n" : "No data\n", run->streams.results);
    print_rows(run->streams.results, &rows);
}

static void explain_schedule(const struct gm_run *run, const struct gm_sweep_plan *plan)
{
    const struct gm_schedule *schedule = plan->schedule;
    FILE *out = run->streams.results;
    if (g_strcmp0(schedule->name, schedule->text))
        fprintf(out, "\nSchedule %s { %s }\n", schedule->name, schedule->text);
    else
        fprintf(out, "\nSchedule { %s }\n", schedule->text);

    struct rows rows = {0};
    GM_PUSH(run->arena, &rows, (struct row){{"step", "source", "runs", "cost", "share"}});
    const double total = plan->sweep->cost;
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const struct gm_step_origin *origin = &schedule->origins.items[i];
        const double cost = plan->sweep->steps.items[i].cost;
        GM_PUSH(
            run->arena, &rows,
            (struct row){{origin->draws, origin->source, plan->sweep->steps.items[i].description,
                          gm_format(run->arena, "%.0f", cost),
                          gm_format(run->arena, "%.0f%%", 100 * cost / MAX(total, 1))}});
    }
    print_rows(out, &rows);
    if (schedule->is_random_scan)
        fputs("The scan is random: a sweep picks as many draws as these steps make.\n", out);
    fprintf(out, "A sweep of one chain costs about %.0f additions.\n", plan->cost);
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
