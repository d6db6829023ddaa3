/* Follows a NaN down an expression, through the branches taken, to the part that made it. */
#ifndef GM_MODEL_TRACE_NAN_H
#define GM_MODEL_TRACE_NAN_H

#include "model/fault.h"

struct gm_binding {
    const struct gm_index *index;
    double value;
};

/* The state at which expressions are evaluated: a machine's variables, and values of indices. */
struct gm_inquiry {
    struct gm_ir *ir;
    struct gm_machine *machine;
    struct GM_LIST(struct gm_binding) bindings; /* a later one hides an earlier */
};

struct gm_inquiry gm_inquiry_at(struct gm_machine *machine, const struct gm_loop *loop,
                                size_t point);
/* The values of a scalar or a row. */
const double *gm_inquiry_values(struct gm_inquiry *inquiry, const struct gm_expr *e);
/* Finds the first point of `loop` at which `e` is NaN, and binds it. */
bool gm_inquiry_seek(struct gm_inquiry *inquiry, const struct gm_loop *loop,
                     const struct gm_expr *e);

/* `e` is NaN, or is a row that holds one. */
struct gm_cause gm_cause_of(struct gm_inquiry *inquiry, const struct gm_expr *e);

#endif
