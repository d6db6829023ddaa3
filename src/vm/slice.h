/* Slice sampling by stepping out and shrinking (Neal 2003), for every entry of a strip at once. */
#ifndef GM_VM_SLICE_H
#define GM_VM_SLICE_H

#include "vm/inside.h"

/* The instruction's operands are the start, lo and hi. Its `out` holds each candidate in turn, of
 * which `body` writes the log density, and at the end the draw. */
struct gm_slicer {
    struct gm_plain plain;
    const struct gm_instr *body;
    struct gm_operand log_density, position;
    double *widths; /* by position; 0 stands for 1 */
    struct gm_slice_state *states;
};

struct gm_slicer *gm_slicer_new(struct gm_arena *arena, size_t entries);

#endif
