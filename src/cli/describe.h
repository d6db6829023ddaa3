/* From a model and its options to what the outputs, which know nothing of models, are told. */
#ifndef GM_CLI_DESCRIBE_H
#define GM_CLI_DESCRIBE_H

#include "chain/recording.h"
#include "cli/command.h"

/* The name and the levels of each column. */
const struct gm_element *gm_describe_columns(const struct gm_model *model,
                                             const struct gm_columns *columns);

struct gm_run gm_describe_run(const struct gm_command *command, const char *schedule);

#endif
