/* A *tap* is an addition to an optimised task that records a draw, or one of its parameters. A draw
 * is known by its ticket (ir/ops.h), which the optimiser leaves alone, so the unoptimised step can
 * look it up. */
#ifndef GM_AUDIT_TAPS_H
#define GM_AUDIT_TAPS_H

#include "vm/compile.h"
#include "vm/interpreter.h"

#include <glib.h>

struct gm_taps {
    struct gm_function functions[2]; /* that record a real, and an int */
    size_t lane;                     /* the one that is recorded */
    size_t room;                     /* for more readings */
    GHashTable *readings;
};

/* Destroy its `readings` when done. */
void gm_taps_begin(struct gm_taps *taps);

/* A task with taps. They record only at the points where the variable `is_watched` is not 0. */
struct gm_tapped_task {
    const struct gm_task *task;
    const struct gm_array *is_watched;
    /* By update of the task's step: a variable that gets all that it stores, point after point. */
    const struct gm_array **stored;
};

/* Appends the tasks that do so to `tasks`. */
struct gm_tapped_task gm_tap_task(struct gm_ir *ir, struct gm_taps *taps,
                                  const struct gm_task *task, struct gm_tasks *tasks);

/* The index over which this argument of the draw is a weight or a log density, or NULL. */
static inline const struct gm_index *gm_bound_index(const struct gm_expr *draw, int argument)
{
    return argument == 1 && draw->loop ? draw->loop->index[0] : NULL;
}

/* Whether a tap records this argument of the draw, as it does each parameter. */
bool gm_is_tapped_argument(const struct gm_expr *draw, int argument);

struct gm_tapped_value {
    uint64_t key;
    double value;
    double candidate; /* at which a slice step's log density had that value */
};

/* What was last recorded for an argument of `draw`, or with 0 for the draw itself, at the point
 * where the interpreter stands. `element` is the position in a row, from 0, or the value that a
 * weight is for. NULL if nothing was. */
const struct gm_tapped_value *gm_tap_reading(const struct gm_taps *taps,
                                             struct gm_interpreter *interpreter,
                                             const struct gm_expr *draw, int argument,
                                             double element);

#endif
