/* References to elements: the left side of ~ or of a let, and what lists name. */
#ifndef GM_MODEL_TARGET_H
#define GM_MODEL_TARGET_H

#include "model/expression.h"
#include "model/ragged.h"

struct gm_target {
    struct gm_symbol *symbol;
    struct gm_place place; /* in what is stored; its slice has the indices of `shape` */
    struct gm_shape shape;
    const struct gm_expr *index[GM_MAX_RANK]; /* as written */
};

/* All that follow are false or NULL, having reported why, on failure. */

/* Binds the index of `name in first:last`, and adds it to `points`. A bare name runs from 1 to
 * `end`. The range is cut one beyond `extent`, where a check of the indices will find it. */
const struct gm_index *gm_add_index(struct gm_lowering *l, const struct gm_node *subscript,
                                    const struct gm_expr *end, double extent,
                                    struct gm_points *points);
/* The points of the statement's trailing `for`. */
bool gm_lower_loops(struct gm_lowering *l, const struct gm_statement *statement,
                    struct gm_points *points);
/* Keeps the points that have the lengths assumed so far (see lengths.h). */
void gm_keep_lengths(struct gm_lowering *l, struct gm_points *points);

/* Binds the new indices of the reference, and adds them to `points`. At each of those, what it
 * names lies inside its array. */
bool gm_lower_target(struct gm_lowering *l, const struct gm_node *reference,
                     struct gm_points *points, struct gm_target *target);
/* The same for one slice: new indices join it, and their names are not kept. */
bool gm_lower_place(struct gm_lowering *l, const struct gm_node *reference,
                    const struct gm_points *points, struct gm_target *target);
/* Makes sure that the target's slice has a constant length, and elements side by side. */
bool gm_has_plain_slice(struct gm_lowering *l, const struct gm_node *reference,
                        struct gm_target *target);
/* Gives the elements of a slice a point each. */
void gm_unslice(struct gm_points *points, struct gm_target *target);

/* Keeps the points at which the elements of `given` at `place` are missing, or those at which they
 * are not. It fails if a slice has elements of both kinds. */
bool gm_keep_elements(struct gm_lowering *l, const struct gm_node *reference,
                      const struct gm_array *given, const struct gm_place *place, bool are_missing,
                      struct gm_points *points);

#endif
