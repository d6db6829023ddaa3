/* One self-contained HTML page of plots, under 5 MB for any run. */
#ifndef GM_REPORT_REPORT_H
#define GM_REPORT_REPORT_H

#include "report/print.h"

/* The sweeps and chains that are worth recording as a part's `early` draws. */
enum { GM_EARLY_LEAST_SWEEPS = 30, GM_EARLY_MOST_SWEEPS = 1000, GM_EARLY_CHAINS = 4 };

/* How a sweep moves two elements. */
enum gm_pair_move { GM_MOVE_FIRST_THEN_SECOND, GM_MOVE_SECOND_THEN_FIRST, GM_MOVE_TOGETHER };

/* A schedule's run, or its refusal, for which only the trial is read. */
struct gm_report_part {
    struct gm_trial trial;
    const struct gm_draws *draws;
    /* The same elements in the first chains: at the start, then after each sweep of the burn-in,
     * whose length is clamped to the limits above. It may hold NaN, and may be NULL. */
    struct gm_draws *early;
    size_t pair[2]; /* the elements whose first steps are shown; equal if there are none */
    enum gm_pair_move move;
};

struct gm_report;

/* A page for `parts` schedules, which stand side by side if there are several. `run` and `model`
 * are read again by gm_report_write(). `model` is NULL for saved draws. */
struct gm_report *gm_report_new(const struct gm_provenance *run, const struct gm_source *model,
                                size_t parts);
void gm_report_free(struct gm_report *report);

/* Draws the plots at once, so the part's stores may then be freed. Its trial's texts and summary
 * must outlive the report. */
void gm_report_add(struct gm_report *report, const struct gm_report_part *part);

/* The caller checks the stream for errors. */
void gm_report_write(const struct gm_report *report, FILE *out);

#endif
