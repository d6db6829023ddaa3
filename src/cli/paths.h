/* The files that a command reads and writes, and the check that none takes another's place. */
#ifndef GM_CLI_PATHS_H
#define GM_CLI_PATHS_H

#include "cli/options.h"

/* What the options name, or the run's model loads; without standard input and output. */
struct gm_texts gm_files_read(const struct gm_options *options, const struct gm_run *run);
struct gm_texts gm_result_files(const struct gm_options *options, struct gm_arena *arena);

/* Whether all that the command writes, side files and temporary names included, spares its inputs
 * and its other outputs. If not, it has reported why. `saved` may be NULL. */
bool gm_spares_files(const struct gm_options *options, const struct gm_run *run,
                     const struct gm_saved *saved);

#endif
