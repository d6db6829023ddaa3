/* Parts of a gradient read only what stands still in a trajectory, such as the sufficient
 * statistics of the groups that some ints make. They are worked out once for each move. Private to
 * this folder. */
#ifndef GM_MOVE_STEADY_H
#define GM_MOVE_STEADY_H

#include "optimise/plan.h"

/* Gives `plan` without the rows and sums that read nothing of `moving`, nor anything that the plan
 * writes. It then reads them from where the tasks that are added to `before` store them. */
const struct gm_plan *gm_without_steady_parts(struct gm_ir *ir, const struct gm_plan *plan,
                                              const struct gm_array *moving,
                                              struct gm_tasks *before);

#endif
