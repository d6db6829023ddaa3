/* References to elements: the left side of ~, and what lists name. */
#ifndef GM_MODEL_TARGET_H
#define GM_MODEL_TARGET_H

#include "ir/mover.h"
#include "model/expression.h"

/* Those points of `loop` at which `keep`, which depends on data alone, is true. */
struct gm_points {
    struct gm_loop loop;
    const struct gm_expr *keep;
};

/* The one point of no index. */
struct gm_points gm_one_point(struct gm_lowering *l);

struct gm_target {
    struct gm_symbol *symbol;
    struct gm_place place; /* its slice has the indices of `shape` */
    struct gm_shape shape;
};

/* Binds the new indices of the reference, and adds them to `points`. At each of those, what it
 * names lies inside its array. False, having reported why, if the reference is wrong. */
bool gm_lower_target(struct gm_lowering *l, const struct gm_node *reference,
                     struct gm_points *points, struct gm_target *target);

/* The same, but new indices join the slice of the place, and their names are not kept. */
bool gm_lower_place(struct gm_lowering *l, const struct gm_node *reference,
                    const struct gm_points *points, struct gm_target *target);

/* False, having reported it, unless each index of the slice stands bare in the place. */
bool gm_has_plain_slice(struct gm_lowering *l, const struct gm_node *reference,
                        const struct gm_place *place);
bool gm_is_rectangular(struct gm_lowering *l, const struct gm_node *reference,
                       const struct gm_points *points);

/* Gives the elements of a slice a point each. */
void gm_unslice(struct gm_points *points, struct gm_place *place);

/* Keeps the points at which the elements of `given` at `place` are missing, or those at which they
 * are not. False, having reported it, if a slice has elements of both kinds. */
bool gm_keep_elements(struct gm_lowering *l, const struct gm_node *reference,
                      const struct gm_array *given, const struct gm_place *place, bool are_missing,
                      struct gm_points *points);

/* Moves what is over these points to a loop that has no others. */
struct gm_mover gm_flatten(struct gm_lowering *l, const struct gm_points *points);

#endif
