/* Levels: the texts that a column's numbers stand for, and what may be done with them. */
#ifndef GM_MODEL_LEVELS_H
#define GM_MODEL_LEVELS_H

#include "model/value.h"

/* The levels whose numbers `e`, which `node` gave, takes its values from, or NULL. */
const struct gm_levels *gm_levels_of(const struct gm_lowering *l, const struct gm_node *node,
                                     const struct gm_expr *e);
/* The number of a text in quotes: among `levels`, or if that is NULL, among all that agree. */
struct gm_value gm_lower_level(struct gm_lowering *l, const struct gm_node *text,
                               const struct gm_levels *levels);

/* Alphabetical order is no scale. Each of these is false, having reported it, where a model takes
 * it for one. */

/* `e`, which `node` gave, is `use`: "used as a number". */
bool gm_has_scale(struct gm_lowering *l, const struct gm_node *node, const struct gm_expr *e,
                  const char *use);
/* `e` is compared with `other` by == or !=. */
bool gm_may_equal(struct gm_lowering *l, const struct gm_node *node, const struct gm_expr *e,
                  const struct gm_node *other_node, const struct gm_expr *other);
/* `e` may pick cut points by a level. */
bool gm_has_no_cut_points(struct gm_lowering *l, struct gm_span span, const struct gm_expr *e);
/* The statement gives `value` the distribution `law`. */
bool gm_suits_levels(struct gm_lowering *l, const struct gm_statement *statement,
                     const struct gm_law *law, const struct gm_expr *value);

#endif
