/* Turns one order of a schedule, a draw or a block, into steps. Each element is drawn by the first
 * written conditional that serves, or else by a derived draw. */
#ifndef GM_SCHEDULE_DRAWING_H
#define GM_SCHEDULE_DRAWING_H

#include "schedule/batch.h"
#include "schedule/collapsed.h"

/* A sweep, as far as it has been followed. */
struct gm_sweep {
    struct gm_graph *graph;
    struct gm_arena *scratch;
    struct gm_collapsed *set;
    struct gm_schedule *schedule; /* gains the steps */
    struct gm_diag *diag;
};

/* Free its `scratch` afterwards. The schedule lives in the model's arena. */
struct gm_sweep gm_sweep_new(struct gm_graph *graph, struct gm_diag *diag);

/* Appends the elements that a member names, at each point of its order's loop in turn. */
void gm_member_elements(const struct gm_sweep *sweep, const struct gm_order *order,
                        const struct gm_member *member, struct gm_state_elements *elements);

/* Appends the steps of a draw or a block, and takes what they draw out of the set. False, having
 * reported why, if it can be neither written nor derived. */
bool gm_sweep_draw(struct gm_sweep *sweep, const struct gm_order *order);

/* Reports that `order` needs a draw that cannot be derived, and what to write for it. Gives false.
 */
bool gm_report_refusal(const struct gm_sweep *sweep, const struct gm_order *order,
                       const struct gm_refusal *refusal);

#endif
