/* The order rule, which says whether a schedule leaves the joint distribution unchanged.
 *
 * Follow one sweep, keeping the set of collapsed elements (collapsed.h). `collapse` adds to the
 * set, and a draw takes its elements out. The schedule is valid if
 *   - each draw is made by a written conditional that serves at that moment, or can be derived;
 *   - an element that no step draws is collapsed before the first draw;
 *   - no other element is still collapsed at the end of the sweep.
 * A random scan may run the steps in any order, so there the last must hold between them too. */
#ifndef GM_SCHEDULE_ORDER_RULE_H
#define GM_SCHEDULE_ORDER_RULE_H

#include "graph/graph.h"
#include "schedule/schedule.h"

/* NULL, having reported why, if the schedule is not valid. If that is because one of its orders
 * cannot be drawn, `*refused` becomes the order's number; `refused` may be NULL. */
const struct gm_schedule *gm_apply_order_rule(struct gm_graph *graph,
                                              const struct gm_written_schedule *written,
                                              bool is_random_scan, struct gm_diag *diag,
                                              size_t *refused);

#endif
