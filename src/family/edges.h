/* Draws that lie nearer to an edge of their support than a double can say. Half the draws of a
 * gamma of shape 0.001 are below 1e-308, and a beta(1, 0.01) is mostly within 1e-16 of 1.
 *
 * That near an edge, such a density is a power of the distance from it. Given that a draw fell
 * there, the log of its distance is therefore an exponential, which is drawn afterwards. It is
 * called the true log. */
#ifndef GM_FAMILY_EDGES_H
#define GM_FAMILY_EDGES_H

#include "family/law.h"

/* Which log is kept. */
enum gm_edge {
    GM_LOG_OF_VALUE,      /* near 0, or near infinity */
    GM_LOG_OF_COMPLEMENT, /* of 1 minus the value, near 1 */
    GM_EDGES
};

/* Whether a draw from `law` may come so near. */
bool gm_law_reaches_edge(struct gm_ir *ir, const struct gm_law *law, enum gm_edge edge);

/* The true log for `update->value`, which is drawn at each point of `loop`; NaN where the value
 * itself is accurate enough. Not for the complement of a vector's elements. */
const struct gm_expr *gm_draw_true_log(struct gm_ir *ir, const struct gm_update *update,
                                       const struct gm_loop *loop, enum gm_edge edge);

/* The nearest double that `true_log` allows; or `value`, where that is NaN. */
const struct gm_expr *gm_value_of_true_log(struct gm_ir *ir, const struct gm_expr *true_log,
                                           enum gm_edge edge, const struct gm_expr *value);

/* A value is near 0, or near 1, within these. */
#define GM_NEAR_ZERO 0x1p-900
#define GM_NEAR_ONE 0x1p-40

#endif
