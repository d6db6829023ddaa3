#include "report/columns.h"

#include <math.h>

void gm_moment_headings(struct gm_listing *listing)
{
    gm_listing_left_heading(listing, "variable");
    gm_listing_text(listing, "mean");
    gm_listing_text(listing, "sd");
}

void gm_summary_headings(struct gm_listing *listing, struct gm_percents percents)
{
    gm_moment_headings(listing);
    gm_listing_text(listing, "mcse");
    for (size_t i = 0; i < percents.count; i++)
        gm_listing_text(listing, gm_format(listing->arena, "q%.15g", percents.items[i]));
    gm_listing_text(listing, "ess_bulk");
    gm_listing_text(listing, "ess_tail");
    gm_listing_text(listing, "rhat");
}

static const char *const truth_headings[] = {"truth", "rank", "covered"};

size_t gm_truth_columns(const struct gm_summary *summary)
{
    return summary->truths ? GM_COUNT(truth_headings) : 0;
}

void gm_truth_headings(struct gm_listing *listing, const struct gm_summary *summary)
{
    for (size_t i = 0; i < gm_truth_columns(summary); i++)
        gm_listing_text(listing, truth_headings[i]);
}

struct gm_listing *gm_summary_columns(const struct gm_summary *summary, struct gm_arena *arena)
{
    struct gm_listing *listing = gm_listing_new(
        arena, GM_SUMMARY_COLUMNS + summary->percents.count + gm_truth_columns(summary),
        summary->count);
    gm_summary_headings(listing, summary->percents);
    gm_truth_headings(listing, summary);
    for (size_t element = 0; element < summary->count; element++) {
        const struct gm_element_summary *estimate = &summary->estimates[element];
        gm_listing_text(listing, summary->elements[element].name);
        gm_listing_number(listing, estimate->mean);
        gm_listing_number(listing, estimate->sd);
        gm_listing_number(listing, estimate->mcse);
        for (size_t i = 0; i < summary->percents.count; i++)
            gm_listing_number(listing, estimate->quantiles[i]);
        gm_listing_number(listing, estimate->ess_bulk);
        gm_listing_number(listing, estimate->ess_tail);
        gm_listing_number(listing, estimate->rhat);
        if (!summary->truths)
            continue;
        gm_listing_number(listing, summary->truths[element].value);
        gm_listing_number(listing, summary->truths[element].rank);
        gm_listing_number(listing, summary->truths[element].covered);
    }
    return listing;
}

struct gm_listing *gm_solution_columns(const struct gm_solution *solution, struct gm_arena *arena)
{
    struct gm_listing *listing = gm_listing_new(arena, 3, solution->count);
    gm_moment_headings(listing);
    for (size_t element = 0; element < solution->count; element++) {
        gm_listing_text(listing, solution->elements[element].name);
        gm_listing_number(listing, solution->means[element]);
        gm_listing_number(listing, solution->sds[element]);
    }
    return listing;
}

struct gm_listing *gm_table_columns(const struct gm_table *table, struct gm_arena *arena)
{
    struct gm_listing *listing = gm_listing_new(arena, table->element_count + 1, table->row_count);
    for (size_t i = 0; i < table->element_count; i++)
        gm_listing_text(listing, table->elements[i].name);
    gm_listing_text(listing, "probability");
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t i = 0; i < table->element_count; i++)
            gm_listing_number(listing, table->rows[row].values[i]);
        gm_listing_number(listing, table->rows[row].probability);
    }
    return listing;
}

struct gm_listing *gm_trial_columns(const struct gm_trial *trials, size_t count,
                                    struct gm_arena *arena)
{
    struct gm_listing *listing = gm_listing_new(arena, GM_TRIAL_COLUMNS, count);
    gm_listing_left_heading(listing, "schedule");
    gm_listing_text(listing, "seconds");
    gm_listing_text(listing, "rhat");
    gm_listing_text(listing, "ess");
    gm_listing_text(listing, "ess_per_second");
    gm_listing_left_heading(listing, "refused");
    for (const struct gm_trial *trial = trials; trial < trials + count; trial++) {
        const double ess = trial->refusal ? NAN : gm_least_ess(trial->summary);
        gm_listing_text(listing, trial->schedule);
        gm_listing_number(listing, trial->refusal ? NAN : trial->seconds);
        gm_listing_number(listing, trial->refusal ? NAN : gm_worst_rhat(trial->summary));
        gm_listing_number(listing, ess);
        gm_listing_number(listing, ess / trial->seconds);
        gm_listing_text(listing, trial->refusal ? trial->refusal : "");
    }
    return listing;
}
