/* What makes a run the same as the one in its checkpoint. */
#ifndef GM_CLI_RESUME_H
#define GM_CLI_RESUME_H

#include "cli/sampler.h"

/* Opens the file of --checkpoint for this sampler. NULL, having reported why, on failure. */
struct gm_checkpoint *gm_open_checkpoint(const struct gm_command *command,
                                         const struct gm_sampler *sampler);

#endif
