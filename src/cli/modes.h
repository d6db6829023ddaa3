/* What gmrun can be asked to do. Each is false, having reported why, on failure. */
#ifndef GM_CLI_MODES_H
#define GM_CLI_MODES_H

#include "cli/command.h"

bool gm_mode_sample(struct gm_command *command);
bool gm_mode_explain(struct gm_command *command);
bool gm_mode_check(struct gm_command *command);
bool gm_mode_exact(struct gm_command *command);
bool gm_mode_compare(struct gm_command *command);
bool gm_mode_summarize(struct gm_command *command);

#endif
