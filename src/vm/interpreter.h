/* What an expression means, by the shortest route: a walk of it as the model wrote it, one scalar
 * at a time. It shares no code with the optimiser, and only scalar_functions.h with the kernels. It
 * makes no expression, so it may run on any thread. */
#ifndef GM_VM_INTERPRETER_H
#define GM_VM_INTERPRETER_H

#include "ir/expr.h"
#include "vm/estimate.h"

/* It may be the first member of a larger struct. */
struct gm_interpreter {
    struct gm_lane lane; /* the variables; call gm_interpreter_forget() when they change */
    /* Gives element `position` of a draw, or position 0 of a scalar one. Needed only for those. */
    struct gm_estimate (*drawn)(struct gm_interpreter *self, const struct gm_expr *draw,
                                size_t position);
    double fuel;     /* operations left; without any, every result is unknown */
    bool sums_drift; /* a sum over variables may be a running tally, so it is never exact */
    bool in_quads;
    /* If not 0, each number that quads take in is moved by a rounding, which this and its value
     * choose. That shows whether a result hangs on those roundings. */
    uint64_t jitter;
    struct gm_interpreter_memory *memory;
};

/* Sets `memory`, which must be freed. */
void gm_interpreter_begin(struct gm_interpreter *self);
void gm_interpreter_end(struct gm_interpreter *self);

void gm_interpreter_forget(struct gm_interpreter *self);
/* Gives an index a value, and returns the one that it had. */
double gm_interpreter_bind(struct gm_interpreter *self, const struct gm_index *index, double value);
void gm_interpreter_bind_point(struct gm_interpreter *self, const struct gm_loop *loop,
                               size_t point);

struct gm_estimate gm_interpret(struct gm_interpreter *self, const struct gm_expr *scalar);
/* Element `position`, from 0, of a row; a scalar is a row of one. */
struct gm_estimate gm_interpret_element(struct gm_interpreter *self, const struct gm_expr *row,
                                        size_t position);

#endif
