/* Constraints in the joint that part its states into *islands*, between which no draw leads. */
#ifndef GM_SCHEDULE_ISLANDS_H
#define GM_SCHEDULE_ISLANDS_H

#include "schedule/schedule.h"

/* False, having reported it, if a search finds that the derived conditionals would keep a chain on
 * one island. The search is bounded, so true is no proof. */
bool gm_finds_no_islands(const struct gm_model *model, const struct gm_schedule *schedule,
                         struct gm_diag *diag);

#endif
