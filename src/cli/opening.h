/* The first sweeps of the first chains, which the report shows and a run does not keep. */
#ifndef GM_CLI_OPENING_H
#define GM_CLI_OPENING_H

#include "cli/sampler.h"

/* Draws them again, which gives the same values. NULL if there is no report, or no room for them;
 * else free it with gm_draws_free(). */
struct gm_draws *gm_draw_opening(const struct gm_command *command,
                                 const struct gm_sampler *sampler);

enum gm_pair_move gm_first_move(const struct gm_sampler *sampler);

#endif
