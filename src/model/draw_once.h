/* One draw outside any chain, as of simulated data. */
#ifndef GM_MODEL_DRAW_ONCE_H
#define GM_MODEL_DRAW_ONCE_H

#include "model/model.h"
#include "vm/machine.h"

/* Runs the steps on a new machine of one lane, which the caller frees. NULL, having reported why,
 * after a fault or a refused table. Reading values from the machine may still refuse one. */
struct gm_machine *gm_draw_once(const struct gm_model *model, const struct gm_steps *steps,
                                uint64_t key, struct gm_diag *diag);

#endif
