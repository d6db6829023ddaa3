/* Which variables a block would draw by elimination. */
#ifndef GM_GRAPH_FINITE_FOREST_H
#define GM_GRAPH_FINITE_FOREST_H

#include "graph/graph.h"

/* Whether the variable is a bounded int, whose unobserved elements each have a scalar full
 * conditional, and make chains or trees with at least one link between them. It takes time in
 * proportion to the links. A block may still be refused, if its tables would be too large. */
bool gm_is_finite_forest(struct gm_graph *graph, const struct gm_array *variable);

#endif
