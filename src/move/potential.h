/* The log density of a step's free coordinates, and its gradient, as plans. Private to this folder.
 *
 * The coordinates are those of one member after another, and the smallest members come first. */
#ifndef GM_MOVE_POTENTIAL_H
#define GM_MOVE_POTENTIAL_H

#include "move/hamiltonian.h"

struct gm_placed {
    struct gm_moved moved;
    size_t first, count; /* its coordinates */
    size_t first_value;  /* its place in `values` */
    bool is_effect;      /* see gm_effect_scale() */
    /* If it is a series too: from its values, in its part of `position`, to the gradient of the
     * lines that are not its own. */
    const struct gm_plan *bare_slope;
};

struct gm_potential {
    const struct gm_placed *members;
    size_t member_count, dimension;
    struct gm_set reads;
    bool has_effects;
    const bool *is_bounded; /* by coordinate: its member has an end, or is tied */

    /* Hidden vectors. `values` has every element of each member, moved or not, and then the log
     * density. The last two have two numbers for each coordinate that is an effect's: `evidence`
     * the precision and the pull, and `priors` the precision and the mean. They stand `dimension`
     * apart. */
    const struct gm_array *position, *gradient, *values, *evidence, *priors;

    const struct gm_plan *entry;   /* from the members to `position` and `priors` */
    const struct gm_plan *slope;   /* from `position` to `gradient` */
    const struct gm_plan *landing; /* from `position` to `values` */
    struct gm_tasks steady;        /* these come before `slope`, once for each move */
};

/* NULL, having filled in `obstacle`, if there is none. Without `needs_plans` it has none of those.
 */
const struct gm_potential *gm_potential_new(const struct gm_model *model,
                                            const struct gm_moved *members, size_t count,
                                            struct gm_set summed, bool needs_plans,
                                            struct gm_obstacle *obstacle);

/* A hidden vector that takes any values. */
const struct gm_array *gm_hidden_vector(struct gm_ir *ir, const char *name, size_t size);

#endif
