/* Takes draws, from chains or from files, to wherever the settings send them. Private to this
 * folder. */
#ifndef GM_RUN_COLLECTOR_H
#define GM_RUN_COLLECTOR_H

#include "report/report.h"
#include "run/supervision.h"

/* Roughly the additions that it takes to keep a number, and to write it as text. */
enum { GM_KEEPING_COST = 8, GM_FORMATTING_COST = 100 };

struct gm_collector {
    struct gm_listener listener;
    struct gm_run *run;
    /* Each is NULL where nothing asks for it. */
    struct gm_draws *store;
    struct gm_counter *counter;
    struct gm_writer *writers[2]; /* for `output` and `coda` */
};

/* `table` names those of the layout's elements whose joint values are counted. `needs_store` keeps
 * the draws even if no summary or report is wanted. False, having reported why, on failure; the
 * collector is then freed. */
bool gm_collector_open(struct gm_collector *collector, struct gm_run *run,
                       const struct gm_layout *layout, const struct gm_provenance *provenance,
                       const struct gm_texts *table, bool needs_store);

/* Ends the files of draws, and notes in the run if it was cut short. False if the outcome is a
 * failure or, having reported why, if a write has failed. */
bool gm_collector_close(struct gm_collector *collector, enum gm_outcome outcome);

/* The summary of what the store has, which lives in the run's arena. */
const struct gm_summary *gm_collector_summarise(const struct gm_collector *collector);

/* Writes the summary or the table, then the warnings, then the report. Of `part` it reads the early
 * draws, the pair, the move, and the summary if that is made already. False, having reported why,
 * on failure. */
bool gm_collector_present(const struct gm_collector *collector, struct gm_provenance provenance,
                          struct gm_report_part part);

void gm_collector_free(struct gm_collector *collector);

#endif
