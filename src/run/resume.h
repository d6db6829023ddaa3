/* Gives a sampler a checkpoint, if that is of the same run. Private to this folder. */
#ifndef GM_RUN_RESUME_H
#define GM_RUN_RESUME_H

#include "run/sampler.h"

/* Puts the settings' checkpoint in the sampling, or a scratch one if they name none. The caller
 * closes it. False, having reported why, on failure. */
bool gm_open_checkpoint(struct gm_sampler *sampler, const struct gm_run *run);

#endif
