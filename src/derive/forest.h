/* Blocks of bounded ints whose links make no loop, as rooted trees. */
#ifndef GM_DERIVE_FOREST_H
#define GM_DERIVE_FOREST_H

#include "derive/factors.h"

#define GM_NO_PARENT UINT32_MAX

/* The nodes of a block are numbered from 0, parents first, and the children of one side by side. */
struct gm_tree_node {
    uint32_t slot, parent, first_child, child_count;
    uint32_t values, first_value; /* how many it has, and how many the nodes before it have */
    uint32_t link;                /* to its parent */
};

/* The factors that tie a node to its parent: first those in its own conditional, then those in the
 * parent's. The nodes of a block that have the same ones share a link, as in a chain with one
 * matrix of transitions. */
struct gm_tree_link {
    uint32_t values, parent_values;
    uint32_t own_count, count;
    size_t first_cell; /* how many pairs of values the block's links before it have */
    const struct gm_factor *factors;
};

struct gm_forest {
    struct gm_blocks blocks;
    struct gm_factors factors;
    const struct gm_tree_node *nodes; /* block after block */
    const struct gm_tree_link *links;
    const size_t *first_link; /* by block, and one more */
    /* The most in one block: values of a node, values of all, pairs of values of the links, and
     * pairs of values of each node and its parent. */
    size_t most_values, values, link_cells, pair_cells;
    size_t least_values;    /* of a node */
    bool is_pairwise;       /* no factor has two neighbours */
    size_t blanket_cells;   /* for the values of each node and all its neighbours; 0 if too many */
    size_t largest_blanket; /* the most of those for one node */
};

/* NULL, having set the refusal, if they are no forest, or too large. */
const struct gm_forest *gm_forest_of(const struct gm_blocks *blocks, struct gm_refusal *refusal);

#endif
