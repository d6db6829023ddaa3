/* The strongly connected components of a directed graph. */
#ifndef GM_BASE_COMPONENTS_H
#define GM_BASE_COMPONENTS_H

#include "base/arena.h"

/* Gives each node the number of its component, from 0, such that no edge leads to a higher one.
 * The result lives in `arena`. */
const uint32_t *gm_components(struct gm_arena *arena, const struct gm_numbers *edges_from,
                              size_t nodes, size_t *count);

#endif
