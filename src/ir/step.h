/* Statements: what a sweep, a start or a monitor does. */
#ifndef GM_IR_STEP_H
#define GM_IR_STEP_H

#include "ir/expr.h"

/* A *place* names elements of an array: one, or one for each point of `slice`, each of whose
 * indices then is added or subtracted in one of `index`. The indices of a draw's target depend on
 * data alone, and lie inside the array. */
struct gm_place {
    const struct gm_array *array;
    const struct gm_expr *index[GM_MAX_RANK];
    struct gm_loop slice;
};

struct gm_places GM_LIST(struct gm_place);

/* Every element, as one slice. */
struct gm_place gm_place_whole(struct gm_ir *ir, const struct gm_array *array);
/* The number of the element, from 0. */
const struct gm_expr *gm_place_element(struct gm_ir *ir, const struct gm_place *place);
const struct gm_expr *gm_place_load(struct gm_ir *ir, const struct gm_place *place);

struct gm_law;

/* Stores `value` in `target`; for a slice, every element is worked out before any is stored.
 * A value that is NaN, or outside the bounds of the target, is a fault. */
struct gm_update {
    struct gm_place target;
    const struct gm_expr *value;
    struct gm_places left_out; /* tallies in `value` leave out the terms that name these */
    /* To explain a fault: */
    const struct gm_law *law; /* what `value` is a draw from, if it is written in the model */
    struct gm_span span;

    bool may_stay; /* a value that equals the old one is the old one, true log and all */
};

struct gm_updates GM_LIST(struct gm_update);

/* Runs its updates, in order, at each point of `loop`, one point after another. A random
 * expression that stands in several updates is drawn once for the point. */
struct gm_step {
    struct gm_loop loop;
    struct gm_updates updates;
    bool in_order; /* if not, the optimiser chooses the order of the points */
};

struct gm_steps GM_LIST(struct gm_step);

#endif
