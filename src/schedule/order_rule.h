/* The order rule: following a schedule's steps, and choosing what draws each element. */
#ifndef GM_SCHEDULE_ORDER_RULE_H
#define GM_SCHEDULE_ORDER_RULE_H

#include "schedule/batch.h"
#include "schedule/collapsed.h"

struct gm_sweep {
    struct gm_graph *graph;
    struct gm_arena *scratch;
    struct gm_collapsed *set;
    struct gm_schedule *schedule; /* gains the steps */
    struct gm_diag *diag;
};

/* Appends the elements that a member names, at each point of its step's loop in turn. */
void gm_member_elements(const struct gm_sweep *sweep, const struct gm_order *order,
                        const struct gm_member *member, struct gm_state_elements *elements);

/* Appends the steps of a draw or a block, and takes what they draw out of the set. False, having
 * reported why, if it can be neither written nor derived. */
bool gm_sweep_draw(struct gm_sweep *sweep, const struct gm_order *order);

/* The same for elements that are drawn jointly, by derived steps alone. */
bool gm_sweep_derive(struct gm_sweep *sweep, const struct gm_order *order);

/* Reports that `order` needs a draw that cannot be derived, and what to write for it. False. */
bool gm_report_refusal(const struct gm_sweep *sweep, const struct gm_order *order,
                       const struct gm_refusal *refusal);

#endif
