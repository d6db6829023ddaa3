/* --until-ess: extends the chains in rounds, until their draws are enough. Private to this folder.
 */
#ifndef GM_RUN_UNTIL_H
#define GM_RUN_UNTIL_H

#include "run/sampler.h"

/* Leaves the draws in the sampler's checkpoint, and sets their number in the sampler. If it gives
 * up, `*shortfall` says why. */
enum gm_outcome gm_draw_until_enough(struct gm_sampler *sampler, struct gm_run *run,
                                     const char **shortfall);

#endif
