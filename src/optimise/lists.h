/* A list of numbers for each point of a loop, all stored end to end. */
#ifndef GM_OPTIMISE_LISTS_H
#define GM_OPTIMISE_LISTS_H

#include "ir/expr.h"

/* Point p has `item[start[p]]` up to `item[start[p + 1]]`. */
struct gm_lists {
    struct gm_loop loop; /* zeroed where the caller knows it */
    bool is_dense;       /* there were too many to list, so take every point to have every number */
    size_t *start;
    uint32_t *item;
};

/* Lists are filled in two passes. The first counts the items of list p in `start[p + 2]`. After
 * this, which gives their total, the second places each at `start[p + 1]++`. */
static inline size_t gm_lists_make_room(size_t *start, size_t points)
{
    for (size_t p = 0; p < points; p++)
        start[p + 2] += start[p + 1];
    return start[points + 1];
}

#endif
