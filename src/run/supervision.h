/* What a run asks and tells its supervisor, if it has one. Private to this folder. */
#ifndef GM_RUN_SUPERVISION_H
#define GM_RUN_SUPERVISION_H

#include "run/run.h"

bool gm_run_is_ending(const struct gm_run *run);
/* The same, for a caller that stops drawing if so: the run then enters GM_STAGE_SAVING. */
bool gm_run_stops_to_save(const struct gm_run *run);
void gm_run_enter(const struct gm_run *run, enum gm_stage stage);
void gm_run_advance(const struct gm_run *run, double done);

#endif
