/* The conditionals of blocks of bounded ints, as tables. Each of their terms (log_terms.h) is
 * worked out for every value of its target, and of the other elements of the block that it reads.
 * Those are its *neighbours*. Values are numbered from 0, from the lower bound. */
#ifndef GM_DERIVE_FACTORS_H
#define GM_DERIVE_FACTORS_H

#include "derive/derive.h"

/* The most cells in the tables of one block. */
enum { GM_MOST_FACTOR_CELLS = 1 << 27 };

/* The values of its neighbours are the digits of a number x, the first one lowest. Its log weight
 * for value k of K is at `offset + (x * K + k) * stride` in the block's row, and is inf where it is
 * invalid. */
struct gm_factor {
    uint32_t offset, stride, radix;
    uint32_t degree, neighbours; /* how many; and where their slots start, in the list below */
};

struct gm_factors {
    const struct gm_expr *row; /* at each point of the blocks' loop */
    const size_t *start;       /* slot s of block b has the items from `start[b * size + s]` on */
    const struct gm_factor *items;
    const uint32_t *neighbours;
    bool has_weights; /* as in gm_log_terms, for every conditional */
};

/* False, having set the refusal, if the tables would be too large, or show that the elements cannot
 * be a forest. */
bool gm_factors_of(const struct gm_blocks *blocks, struct gm_factors *factors,
                   struct gm_refusal *refusal);

static inline uint32_t gm_value_count(const struct gm_array *array)
{
    return (uint32_t)(array->hi - array->lo + 1);
}

#endif
