/* The files that a command reads and writes, and that none of them takes another's place. */
#ifndef GM_CLI_PATHS_H
#define GM_CLI_PATHS_H

#include "cli/command.h"

/* What the command names, or its model loads; without standard input and output. */
struct gm_texts gm_files_read(const struct gm_command *command);
struct gm_texts gm_result_files(const struct gm_command *command);

/* Whether all that the command writes for so many chains, side files and passing names included,
 * spares its inputs, `also_read` and its other outputs. If not, it has reported why. */
bool gm_spares_files(const struct gm_command *command, const struct gm_texts *also_read,
                     size_t chains);

#endif
