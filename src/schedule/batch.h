/* Turns single draws into steps that loop. The order rule works element by element, but the code is
 * fast only if like draws share a loop.
 *
 * A *script* lists what one point of a step does: a slot for each written draw, and for each
 * element of a derived one. Scripts that differ only in their slots' numbers make a *batch*, and a
 * batch becomes one step with a point for each script. */
#ifndef GM_SCHEDULE_BATCH_H
#define GM_SCHEDULE_BATCH_H

#include "derive/derive.h"
#include "schedule/schedule.h"

enum gm_slot_role {
    GM_WRITTEN, /* a whole point is drawn from its conditional */
    GM_HIDDEN,  /* an element is integrated out of a derived draw */
    GM_DERIVED, /* an element is drawn by it */
};

struct gm_slot {
    const struct gm_conditional *conditional;
    uint32_t number; /* the point of a written draw, else the target of the full conditional */
    uint8_t role;    /* an enum gm_slot_role */
    bool is_joined;  /* it belongs to the same derived draw as the slot before it */
};

struct gm_script GM_LIST(struct gm_slot);

struct gm_batch {
    size_t size;
    const struct gm_slot *slots; /* the first script */
    struct gm_numbers numbers;   /* of each script's slots */
};

/* Zeroed but for `arena`, it is empty. */
struct gm_batches {
    struct gm_arena *arena;
    bool keeps_order; /* only scripts that follow each other share a batch */
    struct GM_LIST(struct gm_batch *) list;
    GHashTable *by_shape;
    struct gm_batch *last;
};

void gm_batches_add(struct gm_batches *batches, const struct gm_script *script);
/* Forgets every batch, and frees what is not in the arena. */
void gm_batches_clear(struct gm_batches *batches);

/* Fills in the step, and the source and density of its origin, whose span is set. */
bool gm_batch_step(struct gm_graph *graph, const struct gm_batch *batch, struct gm_step *step,
                   struct gm_step_origin *origin, struct gm_refusal *refusal);

/* The step that draws every point of a conditional, and its origin's source. */
struct gm_step gm_written_step(const struct gm_graph *graph,
                               const struct gm_conditional *conditional,
                               struct gm_step_origin *origin);

/* Appends the updates of every point of `step`, in order, to a step of one point. */
void gm_unroll(struct gm_ir *ir, const struct gm_step *step, const struct gm_step_origin *from,
               struct gm_step *pick, struct gm_step_origin *origin);

#endif
