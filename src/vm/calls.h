/* The instructions that call C code, one lane or one entry at a time. */
#ifndef GM_VM_CALLS_H
#define GM_VM_CALLS_H

#include "vm/inside.h"

/* `function` at each entry of the arguments, to `out`. */
struct gm_application {
    struct gm_plain plain;
    const struct gm_function *function;
    int arg_count;
    struct gm_operand args[GM_MAX_FUNCTION_ARGS];
};

void gm_run_application(const struct gm_instr *instr, struct gm_frame *frame);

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

/* If `out` is a scalar, fills its vector from its first lanes. */
void gm_repeat_lanes(const struct gm_operand *out, const struct gm_frame *frame);

#endif
