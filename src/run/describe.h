/* What the outputs are told of a run: its elements' names, its provenance, and its results. */
#ifndef GM_RUN_DESCRIBE_H
#define GM_RUN_DESCRIBE_H

#include "chain/recording.h"
#include "run/run.h"

/* The name and the levels of each column. */
const struct gm_element *gm_describe_columns(const struct gm_model *model,
                                             const struct gm_columns *columns);

struct gm_provenance gm_provenance_of(const struct gm_run *run, const char *schedule);

/* Prints them as the settings ask. What a CSV has no room for goes into notes. */
void gm_give_results(const struct gm_run *run, const struct gm_results *results);

#endif
