/* Sorts doubles by index, several times faster than by comparisons. */
#ifndef GM_STATS_SORT_H
#define GM_STATS_SORT_H

#include <stddef.h>
#include <stdint.h>

struct gm_sort_item {
    uint32_t index, key;
};

struct gm_extremes {
    double least, greatest;
};

/* Orders the items by values[index], none of which is NaN, and whose range is given. The keys and
 * `spare`, which has room for `count` items, are working space. */
void gm_sort(struct gm_sort_item *items, struct gm_sort_item *spare, size_t count,
             const double *values, struct gm_extremes range);

#endif
