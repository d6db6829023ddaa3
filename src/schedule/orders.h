/* An *order* is one step of a schedule as it is written: a draw, a block or a collapse. This makes
 * the orders of `plain`, as --block and --collapse change it, and their text. */
#ifndef GM_SCHEDULE_ORDERS_H
#define GM_SCHEDULE_ORDERS_H

#include "graph/graph.h"

/* The text at `span`, on one line. */
const char *gm_span_text(struct gm_arena *arena, struct gm_span span);
/* "block(a, b)" */
const char *gm_order_text(struct gm_arena *arena, const struct gm_order *order);
const char *gm_orders_text(struct gm_arena *arena, const struct gm_orders *orders);

/* `plain`, with `collapses` first and each of `blocks` where the first of its members stood. The
 * variables that they name whole have no step of their own. */
struct gm_orders gm_plain_orders(struct gm_graph *graph, const struct gm_orders *blocks,
                                 const struct gm_orders *collapses);

/* `orders` with a joint draw of all that `collapses` name, before step number `before`. */
struct gm_orders gm_with_redraw(struct gm_arena *arena, const struct gm_orders *orders,
                                const struct gm_orders *collapses, size_t before);

#endif
