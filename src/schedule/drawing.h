/* An *order* is one step of a schedule as it is written: a draw, a block or a collapse. This turns
 * a draw or a block into steps. Each element is drawn by the first written conditional that serves,
 * or else by a derived draw. */
#ifndef GM_SCHEDULE_DRAWING_H
#define GM_SCHEDULE_DRAWING_H

#include "schedule/batch.h"
#include "schedule/collapsed.h"

/* The text at `span`, on one line. */
const char *gm_span_text(struct gm_arena *arena, struct gm_span span);
/* "block(a, b)" */
const char *gm_order_text(struct gm_arena *arena, const struct gm_order *order);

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

/* Reports that `order` needs a draw that cannot be derived, and what to write. Gives false. */
bool gm_report_refusal(const struct gm_sweep *sweep, const struct gm_order *order,
                       const struct gm_refusal *refusal);

#endif
