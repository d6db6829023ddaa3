#include "output/columns.h"

#include <math.h>

void gm_summary_headings(struct gm_sheet *sheet, struct gm_percents percents)
{
    gm_sheet_left_heading(sheet, "variable");
    gm_sheet_text(sheet, "mean");
    gm_sheet_text(sheet, "sd");
    gm_sheet_text(sheet, "mcse");
    for (size_t i = 0; i < percents.count; i++)
        gm_sheet_text(sheet, gm_format(sheet->arena, "q%.15g", percents.items[i]));
    gm_sheet_text(sheet, "ess_bulk");
    gm_sheet_text(sheet, "ess_tail");
    gm_sheet_text(sheet, "rhat");
}

struct gm_sheet *gm_summary_columns(const struct gm_summary *summary, struct gm_arena *arena)
{
    struct gm_sheet *sheet =
        gm_sheet_new(arena, GM_SUMMARY_COLUMNS + summary->percents.count, summary->count);
    gm_summary_headings(sheet, summary->percents);
    for (size_t element = 0; element < summary->count; element++) {
        const struct gm_estimate *estimate = &summary->estimates[element];
        gm_sheet_text(sheet, summary->elements[element].name);
        gm_sheet_number(sheet, estimate->mean);
        gm_sheet_number(sheet, estimate->sd);
        gm_sheet_number(sheet, estimate->mcse);
        for (size_t i = 0; i < summary->percents.count; i++)
            gm_sheet_number(sheet, estimate->quantiles[i]);
        gm_sheet_number(sheet, estimate->ess_bulk);
        gm_sheet_number(sheet, estimate->ess_tail);
        gm_sheet_number(sheet, estimate->rhat);
    }
    return sheet;
}

struct gm_sheet *gm_solution_columns(const struct gm_solution *solution, struct gm_arena *arena)
{
    struct gm_sheet *sheet = gm_sheet_new(arena, 3, solution->count);
    gm_sheet_left_heading(sheet, "variable");
    gm_sheet_text(sheet, "mean");
    gm_sheet_text(sheet, "sd");
    for (size_t element = 0; element < solution->count; element++) {
        gm_sheet_text(sheet, solution->elements[element].name);
        gm_sheet_number(sheet, solution->means[element]);
        gm_sheet_number(sheet, solution->sds[element]);
    }
    return sheet;
}

struct gm_sheet *gm_table_columns(const struct gm_table *table, struct gm_arena *arena)
{
    struct gm_sheet *sheet = gm_sheet_new(arena, table->element_count + 1, table->row_count);
    for (size_t i = 0; i < table->element_count; i++)
        gm_sheet_text(sheet, table->elements[i].name);
    gm_sheet_text(sheet, "probability");
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t i = 0; i < table->element_count; i++)
            gm_sheet_number(sheet, table->rows[row].values[i]);
        gm_sheet_number(sheet, table->rows[row].probability);
    }
    return sheet;
}

struct gm_sheet *gm_trial_columns(const struct gm_trial *trials, size_t count,
                                  struct gm_arena *arena)
{
    struct gm_sheet *sheet = gm_sheet_new(arena, GM_TRIAL_COLUMNS, count);
    gm_sheet_left_heading(sheet, "schedule");
    gm_sheet_text(sheet, "seconds");
    gm_sheet_text(sheet, "rhat");
    gm_sheet_text(sheet, "ess");
    gm_sheet_text(sheet, "ess_per_second");
    gm_sheet_left_heading(sheet, "refused");
    for (const struct gm_trial *trial = trials; trial < trials + count; trial++) {
        const double ess = trial->refusal ? NAN : gm_least_ess(trial->summary);
        gm_sheet_text(sheet, trial->schedule);
        gm_sheet_number(sheet, trial->refusal ? NAN : trial->seconds);
        gm_sheet_number(sheet, trial->refusal ? NAN : gm_worst_rhat(trial->summary));
        gm_sheet_number(sheet, ess);
        gm_sheet_number(sheet, ess / trial->seconds);
        gm_sheet_text(sheet, trial->refusal ? trial->refusal : "");
    }
    return sheet;
}
