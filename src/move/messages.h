/* The log of a sum over the values of ints that are linked in trees, as an expression. Private to
 * this folder. */
#ifndef GM_MOVE_MESSAGES_H
#define GM_MOVE_MESSAGES_H

#include "ir/expr.h"

#define GM_NO_NODE UINT32_MAX

/* These stand first among the cells. */
enum gm_constant_cell { GM_CELL_OF_ZERO, GM_CELL_OF_MINUS_INF, GM_CONSTANT_CELLS };

/* A log weight for the values of one node, or of two. That for the values a and b, each from 0, is
 * cell `cells[a * values + b]`, or `cells[a]` if there is one node. */
struct gm_node_factor {
    uint32_t nodes[2];
    const uint32_t *cells;
};

struct gm_factor_graph {
    size_t nodes, values;       /* `values` is the most of one node */
    const uint32_t *own_values; /* by node */
    struct GM_LIST(struct gm_node_factor) factors;
    const struct gm_array *cells;
};

/* NULL, having set `*why` to a clause, if the links make a loop or the trees are too large. */
const struct gm_expr *gm_log_normaliser(struct gm_ir *ir, const struct gm_factor_graph *graph,
                                        const char **why);

#endif
