/* The schedule of a run, which for `auto` is chosen by the cost of an effective draw. Private to
 * this folder. */
#ifndef GM_RUN_CHOICE_H
#define GM_RUN_CHOICE_H

#include "chain/sweeper.h"

/* The choice depends on the model and its data alone: its trial runs have a seed of their own, and
 * count additions, not time. NULL, having reported why, if the request is refused. */
const struct gm_sweep_plan *gm_choose_plan(const struct gm_model *model,
                                           const struct gm_schedule_request *request,
                                           struct gm_diag *diag);

#endif
