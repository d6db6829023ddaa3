/* Models in the BUGS language, as JAGS 4.3 reads it. Given its data, one is translated into the
 * tree of a .gm file, and built like any other. */
#ifndef GM_BUGS_BUGS_H
#define GM_BUGS_BUGS_H

#include "model/build.h"

/* By its extension, or else by a `model {` in its text. */
bool gm_is_bugs(const struct gm_source *source);

struct gm_bugs_options {
    uint64_t seed;       /* of the draws in a data block */
    const char *monitor; /* the list of --monitor, or NULL; it may ask for `deviance` */
};

/* As gm_model_build(). */
const struct gm_model *gm_bugs_build(struct gm_arena *arena, const struct gm_source *source,
                                     const struct gm_model_inputs *inputs,
                                     struct gm_bugs_options options, struct gm_diag *diag);

#endif
