/* Products and quotients of strips, each with a scalar added. Counts plus their priors are
 * multiplied together wherever a conjugate parent is collapsed. */
#ifndef GM_VM_KERNELS_SHIFTED_H
#define GM_VM_KERNELS_SHIFTED_H

#include "vm/kernels/kernel.h"

#define SHIFTED_OPS(X) X(MUL, 2) X(DIV, 2) X(MUL_MUL, 3) X(DIV_MUL, 3) X(DIV_BY_MUL, 3)

struct shifted {
    int op; /* one of those; or GM_COPY, for the first strip as it is */
    const double *in[3];
    vec shift[3];
};

INLINE struct shifted shifted_of(const struct gm_instr *instr, int op, int arity)
{
    struct shifted shifted = {.op = op};
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        shifted.in[k] = gm_address(&instr->in[k < arity ? k : 0]);
        shifted.shift[k] = load(instr->shifts[k < arity ? k : 0]);
    }
    return shifted;
}

INLINE vec shifted_at(const struct shifted *shifted, size_t at)
{
    if (shifted->op == GM_COPY)
        return load(shifted->in[0] + at);
    const vec a = load(shifted->in[0] + at) + shifted->shift[0];
    const vec b = load(shifted->in[1] + at) + shifted->shift[1];
    const vec c = load(shifted->in[2] + at) + shifted->shift[2];
    switch (shifted->op) {
    case GM_MUL:
        return a * b;
    case GM_DIV:
        return a / b;
    case GM_MUL_MUL:
        return (a * b) * c;
    case GM_DIV_MUL:
        return (a * b) / c;
    default:
        return c / (a * b);
    }
}

#endif
