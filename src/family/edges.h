/* Which laws come nearer to an edge than a double can show, and the draws of their true logs. */
#ifndef GM_FAMILY_EDGES_H
#define GM_FAMILY_EDGES_H

#include "family/form.h"

/* Which log is kept: of a value near 0 or infinity, or of 1 minus a value near 1. */
enum gm_edge { GM_LOG_OF_VALUE, GM_LOG_OF_COMPLEMENT, GM_EDGES };

/* Whether a draw from `law` may need a true log. */
bool gm_reaches_edge(struct gm_ir *ir, const struct gm_law *law, enum gm_edge edge);

/* The true log for `update->value`, which is drawn at each point of `loop`; NaN where the value
 * itself is accurate enough. Not for the complement of a vector's elements. */
const struct gm_expr *gm_draw_true_log(struct gm_ir *ir, const struct gm_update *update,
                                       const struct gm_loop *loop, enum gm_edge edge);
/* The nearest double that a true log allows. */
const struct gm_expr *gm_value_of_true_log(struct gm_ir *ir, const struct gm_expr *true_log,
                                           enum gm_edge edge);

#endif
