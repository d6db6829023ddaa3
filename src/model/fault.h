/* Why a value could not be stored, in the model's words. Main thread only. */
#ifndef GM_MODEL_FAULT_H
#define GM_MODEL_FAULT_H

#include "vm/machine.h"

/* Reports an error at the update, with the element, the cause and the offending value. `machine`
 * has one lane, which holds the variables of the chain as the fault left them. `chain` is its
 * number as the user knows it, or 0 to name none; `sweep` counts from 1, and is 0 for a start. */
void gm_explain_fault(struct gm_machine *machine, const struct gm_fault *fault, size_t chain,
                      uint64_t sweep, struct gm_diag *diag);

struct gm_cause {
    struct gm_span span; /* the part that failed first */
    const char *text;    /* "the index of y is 0, outside 1:4" */
    const char *help;    /* may be NULL */
};

/* Why `e` is NaN at a point of `loop`, on the variables of a machine of one lane. */
struct gm_cause gm_find_cause(struct gm_machine *machine, const struct gm_expr *e,
                              const struct gm_loop *loop, size_t point);

/* Reports an error at `statement`: `preface` and then the cause, with a note at the cause's own
 * place if that lies outside the statement. */
void gm_report_cause(struct gm_diag *diag, struct gm_span statement, const char *preface,
                     const struct gm_cause *cause);

/* The bounds of an int as a model writes them: "1:6", "0:inf". */
const char *gm_bounds_text(struct gm_arena *arena, double lo, double hi);

#endif
