/* Follows a NaN down an expression, through the branches taken, to the part that made it. */
#ifndef GM_MODEL_TRACE_NAN_H
#define GM_MODEL_TRACE_NAN_H

#include "vm/machine.h"

struct gm_reason {
    struct gm_span span; /* the part that failed first */
    const char *text;    /* "the index of y is 0, outside 1:4" */
    const char *help;    /* may be NULL */
};

struct gm_binding {
    const struct gm_index *index;
    double value;
};

/* The state at which expressions are evaluated: a machine's variables, and values of indices. */
struct gm_trace {
    struct gm_ir *ir;
    struct gm_machine *machine;
    struct GM_LIST(struct gm_binding) bindings; /* a later one hides an earlier */
};

struct gm_trace gm_trace_at(struct gm_machine *machine, const struct gm_loop *loop, size_t point);
/* The values of a scalar or a row. */
const double *gm_trace_values(struct gm_trace *trace, const struct gm_expr *e);
/* Finds the first point of `loop` at which `e` is NaN, and binds it. */
bool gm_trace_seek(struct gm_trace *trace, const struct gm_loop *loop, const struct gm_expr *e);

/* `e` is NaN, or is a row that holds one. */
struct gm_reason gm_trace_nan(struct gm_trace *trace, const struct gm_expr *e);

#endif
