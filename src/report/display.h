/* The results rounded and shortened for a person, on a terminal or a page. */
#ifndef GM_REPORT_DISPLAY_H
#define GM_REPORT_DISPLAY_H

#include "report/listing.h"
#include "report/print.h"

/* `value` down to the place of the first digit of `error`; with no usable error, to six digits. */
const char *gm_rounded(double value, double error, struct gm_arena *arena);

/* "4 chains of 10000 draws, burn-in 1000, seed 1". `summary` may be NULL. */
const char *gm_describe_sampling(const struct gm_provenance *run, const struct gm_summary *summary,
                                 struct gm_arena *arena);

/* What a reader must know of how the summary was made, or NULL. */
const char *gm_summary_remark(const struct gm_summary *summary, struct gm_arena *arena);

/* Arrays of more than `longest` elements are shortened. */
struct gm_listing *gm_summary_display(const struct gm_summary *summary, size_t longest,
                                      struct gm_arena *arena);
struct gm_listing *gm_solution_display(const struct gm_solution *solution, size_t longest,
                                       struct gm_arena *arena);

/* Two elements with few values make a grid. */
struct gm_listing *gm_table_display(const struct gm_table *table, bool is_exact,
                                    struct gm_arena *arena);
struct gm_listing *gm_trial_display(const struct gm_trial *trials, size_t count,
                                    struct gm_arena *arena);

#endif
