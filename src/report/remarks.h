/* What goes with any table of results: the rates of the steps, and how levels are numbered. */
#ifndef GM_REPORT_REMARKS_H
#define GM_REPORT_REMARKS_H

#include "draws/provenance.h"

/* A line for each rate, and then for each column with levels. */
struct gm_texts gm_run_remarks(const struct gm_provenance *run, struct gm_arena *arena);

/* Warns of each rate that is outside the range of its kind. */
void gm_warn_of_rates(const struct gm_provenance *run, struct gm_diag *diag);

#endif
