/* Why a value could not be stored, in the model's words. Main thread only. */
#ifndef GM_MODEL_FAULT_H
#define GM_MODEL_FAULT_H

#include "vm/machine.h"

/* Reports an error at the update, with the element, the reason and the offending value. `machine`
 * has one lane, which holds the variables of the chain as the fault left them. `chain` is its
 * number as the user knows it, or 0 to name none; `sweep` counts from 1, and is 0 for a start. */
void gm_explain_fault(struct gm_machine *machine, const struct gm_fault *fault, size_t chain,
                      uint64_t sweep, struct gm_diag *diag);

/* Reports at `span` why `e`, which depends on data alone, is NaN at a point of `loop`. */
void gm_explain_nan(struct gm_ir *ir, const struct gm_expr *e, const struct gm_loop *loop,
                    size_t point, struct gm_span span, struct gm_diag *diag);

/* Reports that no start makes a term of the joint finite at one of its points. */
struct gm_joint_term;
void gm_explain_term(struct gm_machine *machine, const struct gm_joint_term *term, size_t point,
                     struct gm_diag *diag);

/* The bounds of an int as a model writes them: "1:6", "0:inf". */
const char *gm_bounds_text(struct gm_arena *arena, double lo, double hi);

#endif
