/* How a fold combines two vectors, and the elements of one. */
#ifndef GM_VM_KERNELS_COMBINE_H
#define GM_VM_KERNELS_COMBINE_H

#include "vm/kernels/functions.h"
#include "vm/kernels/kernel.h"

INLINE vec combine(enum gm_fold fold, vec a, vec b)
{
    switch (fold) {
    case GM_FOLD_PRODUCT:
        return a * b;
    case GM_FOLD_LEAST:
        return nan_where(unordered(a, b), smaller(a, b));
    case GM_FOLD_GREATEST:
        return nan_where(unordered(a, b), larger(a, b));
    default:
        return a + b;
    }
}

/* Combines the elements of one vector into a scalar. */
INLINE vec across(enum gm_fold fold, vec x, size_t lanes)
{
#pragma GCC unroll 3
    for (int level = 1; level <= 3; level++)
        if ((size_t)WIDTH >> level >= lanes)
            x = combine(fold, x, permute(x, counting() ^ (WIDTH >> level)));
    return x;
}

#endif
