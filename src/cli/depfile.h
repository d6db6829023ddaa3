/* Writes the rule of --depfile, in GNU Make's spelling. */
#ifndef GM_CLI_DEPFILE_H
#define GM_CLI_DEPFILE_H

#include "base/diag.h"

#include <stdbool.h>

/* Each prerequisite also gets an empty rule, so that Make goes on when one is removed. False,
 * having reported why, if Make has no spelling for one of the paths. */
bool gm_write_make_rule(FILE *out, const struct gm_texts *targets,
                        const struct gm_texts *prerequisites, struct gm_diag *diag);

#endif
