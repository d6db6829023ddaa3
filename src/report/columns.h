/* The results in full, as programs read them. */
#ifndef GM_REPORT_COLUMNS_H
#define GM_REPORT_COLUMNS_H

#include "report/listing.h"
#include "report/print.h"

/* Adds the three headings that a summary and an exact solution both start with. */
void gm_moment_headings(struct gm_listing *listing);

/* Adds all the summary's headings: GM_SUMMARY_COLUMNS, and one for each quantile. */
enum { GM_SUMMARY_COLUMNS = 7 };
void gm_summary_headings(struct gm_listing *listing, struct gm_percents percents);

/* The columns that follow those where the truth is known: how many, and their headings. */
size_t gm_truth_columns(const struct gm_summary *summary);
void gm_truth_headings(struct gm_listing *listing, const struct gm_summary *summary);

struct gm_listing *gm_summary_columns(const struct gm_summary *summary, struct gm_arena *arena);
struct gm_listing *gm_solution_columns(const struct gm_solution *solution, struct gm_arena *arena);
struct gm_listing *gm_table_columns(const struct gm_table *table, struct gm_arena *arena);

enum gm_trial_column {
    GM_TRIAL_SCHEDULE,
    GM_TRIAL_SECONDS,
    GM_TRIAL_RHAT,
    GM_TRIAL_ESS,
    GM_TRIAL_ESS_PER_SECOND,
    GM_TRIAL_REFUSAL,
    GM_TRIAL_COLUMNS
};

struct gm_listing *gm_trial_columns(const struct gm_trial *trials, size_t count,
                                    struct gm_arena *arena);

#endif
