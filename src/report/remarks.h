/* What goes with any table of results: the rates of the steps, and how levels are numbered. */
#ifndef GM_REPORT_REMARKS_H
#define GM_REPORT_REMARKS_H

#include "draws/provenance.h"
#include "stats/summary.h"

/* Lines for the LOO, then one for each rate, and for each column with levels. */
struct gm_texts gm_run_remarks(const struct gm_provenance *run, struct gm_arena *arena);

/* Warns of the summary, of each rate that is outside the range of its kind, and of the LOO. */
void gm_warn_of_results(const struct gm_summary *summary, const struct gm_provenance *run,
                        struct gm_diag *diag);

#endif
