/* The instructions that call C code, on rows. */
#ifndef GM_VM_CALLS_H
#define GM_VM_CALLS_H

#include "vm/inside.h"

struct gm_row_argument {
    struct gm_operand at;
    size_t size;
    double *one_lane; /* room to copy a lane to; NULL if the row is passed as it is */
};

/* `routine` of rows, to the row `out`. */
struct gm_invocation {
    struct gm_plain plain;
    const struct gm_routine *routine;
    struct gm_workspace *workspace;
    int arg_count;
    struct gm_row_argument *args;
    const double **pointers;
    double *one_lane; /* room for a lane of the result; NULL if it is written in place */
};

void gm_run_invocation(const struct gm_instr *instr, struct gm_frame *frame);

/* Sets the `*entries` doubles of `out` to 0. */
extern struct gm_plain gm_clearing;

#endif
