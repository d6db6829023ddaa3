/* The ranges of int variables that have no bounds, from all that is ever stored in them. With
 * those, the optimiser can make tables, and drop checks. */
#ifndef GM_OPTIMISE_RANGES_H
#define GM_OPTIMISE_RANGES_H

#include "optimise/plan.h"

/* As gm_plan_new(). `others` are all the other steps that store in the variables. The plan's
 * `source` reads and writes a copy of such a variable's gm_array, with the same id and with bounds.
 * Its `refresh` first brings a state that comes from elsewhere inside those. */
const struct gm_plan *gm_plan_with_ranges(struct gm_ir *ir, const struct gm_steps *steps,
                                          enum gm_plan_mode mode,
                                          const struct gm_steps *const *others, size_t other_count);

#endif
