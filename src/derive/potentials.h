/* The joint distribution of one block of a forest, in one chain, from the tables of its
 * conditionals. Its log is the sum of a *potential* for each node's value, and one for each node's
 * value together with its parent's. */
#ifndef GM_DERIVE_POTENTIALS_H
#define GM_DERIVE_POTENTIALS_H

#include "derive/forest.h"

#include <math.h>

/* Why the conditionals give no joint distribution. */
enum gm_discord {
    GM_NO_DISCORD,
    GM_INVALID_WEIGHT,
    GM_NO_STATE,
    GM_INCONSISTENT,
    GM_UNCONNECTED,
};

struct gm_potentials {
    const struct gm_forest *forest;
    /* Set these for each block. */
    size_t block;
    const struct gm_tree_node *nodes;
    const double *tables; /* the factors' row, with a cell at every `lanes`th place */
    size_t lanes;

    double *own; /* value k of a node is at `first_value + k` */
    /* Value k with the parent's value p is at `gm_first_pair() + p * values + k`. `pairs` are logs,
     * none above 0, and `weights` are their exponentials. */
    double *pairs, *weights;
    bool is_by_node;  /* and not by link */
    uint32_t culprit; /* after a discord, the node at which it showed */

    /* Private. What is rarely needed is allocated when it first is. */
    size_t *first_pair;
    double *by_link, *by_node, *work, *blankets;
    uint32_t *numbers;
};

struct gm_potentials gm_potentials_new(const struct gm_forest *forest, struct gm_arena *arena);
void gm_potentials_release(struct gm_potentials *self);

enum gm_discord gm_find_potentials(struct gm_potentials *self);

static inline size_t gm_first_pair(const struct gm_potentials *self, size_t node)
{
    return self->is_by_node ? self->first_pair[node]
                            : self->forest->links[self->nodes[node].link].first_cell;
}

/* For the two ways of finding them */

static inline uint32_t gm_parent_values(const struct gm_potentials *self, size_t node)
{
    const uint32_t parent = self->nodes[node].parent;
    return parent == GM_NO_PARENT ? 1 : self->nodes[parent].values;
}

static inline double gm_factor_cell(const struct gm_potentials *self,
                                    const struct gm_factor *factor, size_t cell)
{
    return self->tables[(factor->offset + cell * factor->stride) * self->lanes];
}

/* The sum of two log weights: -inf if either is, and else NaN unless both are finite. */
static inline double gm_add_logs(double a, double b)
{
    const double sum = a + b;
    if (sum < INFINITY)
        return sum;
    return a == -INFINITY || b == -INFINITY ? -INFINITY : NAN;
}

/* The log of the sum of the exponentials. */
double gm_log_total(const double *logs, size_t count);

/* The way for any factors (blankets.c). It fills in `own`, and `pairs` by node. */
enum gm_discord gm_weigh_blankets(struct gm_potentials *self);

#endif
