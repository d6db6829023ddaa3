/* What to do about chains that mix slowly. Private to this folder. */
#ifndef GM_RUN_ADVICE_H
#define GM_RUN_ADVICE_H

#include "run/sampler.h"

/* Names what moves together with the slowest variable, and a --block that it has tried to build.
 * NULL if none is slow, or nothing that is monitored moves with it. */
const char *gm_mixing_advice(const struct gm_sampler *sampler, const struct gm_run *run,
                             const struct gm_draws *draws, const struct gm_summary *summary);

#endif
