/* Each node of a forest is summed out in turn, from the leaves to the root; then each is drawn
 * given its parent (Chib 1996). */
#ifndef GM_DERIVE_ELIMINATION_H
#define GM_DERIVE_ELIMINATION_H

#include "derive/forest.h"

/* A call on `tables`, which is the factors' row. If it `draws`, `given` has a uniform for each
 * slot, and the result a value. If not, `given` has a value for each slot that is not hidden, and
 * the result is their log probability. */
const struct gm_expr *gm_eliminate(const struct gm_forest *forest, bool draws,
                                   const struct gm_expr *tables, const struct gm_expr *given);

#endif
