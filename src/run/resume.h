/* Runs a sampler with a checkpoint, if that is of the same run. Private to this folder. */
#ifndef GM_RUN_RESUME_H
#define GM_RUN_RESUME_H

#include "run/sampler.h"

/* As gm_sampler_run(), but saves to the settings' checkpoint, and continues from it. */
enum gm_outcome gm_sampler_resume(struct gm_sampler *sampler, struct gm_collector *collector);

#endif
