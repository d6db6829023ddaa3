/* The machine's inside, which only this folder sees. */
#ifndef GM_VM_INSIDE_H
#define GM_VM_INSIDE_H

#include "vm/program.h"

struct gm_strips GM_LIST(double *);

struct gm_machine {
    struct gm_ir *ir;
    struct gm_arena *arena;
    const struct gm_kernels *kernels;
    size_t lanes, threads;
    struct GM_LIST(double *) memory; /* by the id of a variable; a scalar fills a vector */
    struct gm_noise *noise[GM_NOISE_SOURCES];
    struct gm_strips spare_strips; /* all its code shares them, since only one runs at a time */
    double *next_vector;
    size_t spare_vectors;
    struct GM_LIST(struct gm_workspace *) workspaces; /* those to release */
    struct gm_pool *pool;
    bool is_tuning;
};

struct gm_code {
    const struct gm_instr *block;
    struct gm_frame *frame;
    struct gm_loop pinned;
    ptrdiff_t *counter[GM_MAX_LOOP]; /* of the pinned indices */
    struct gm_operand result;
};

double *gm_machine_vector(struct gm_machine *machine); /* room for a scalar */
struct gm_noise *gm_noise_new(struct gm_machine *machine);
struct gm_frame *gm_frame_new(struct gm_machine *machine, struct gm_noise *noise, size_t lanes);

/* The cursor of what does not move. */
extern const ptrdiff_t gm_no_offset;

#endif
