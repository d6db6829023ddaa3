/* The joint distribution of a few whole numbers. */
#ifndef GM_STATS_FREQUENCIES_H
#define GM_STATS_FREQUENCIES_H

#include "stats/draws.h"

#define GM_MAX_TABLE_ROWS ((size_t)1 << 22)

struct gm_table_row {
    const double *values; /* one for each element */
    double probability;
};

struct gm_table {
    const struct gm_element *elements;
    size_t element_count;
    struct gm_table_row *rows; /* distinct and sorted, and none of probability 0 */
    size_t row_count;
};

/* Counts the joint values of some elements over all the draws, however many. */
struct gm_counter;

/* `chosen` lists `count` of the layout's elements. Both arguments are copied. */
struct gm_counter *gm_counter_new(const struct gm_layout *layout, const size_t *chosen,
                                  size_t count);
void gm_counter_free(struct gm_counter *counter);

void gm_counter_add(struct gm_counter *counter, struct gm_block block);

/* The sorted frequencies, in `arena`. Returns NULL, having said why, if a value was not a whole
 * number, or if there were more than GM_MAX_TABLE_ROWS different rows. */
const struct gm_table *gm_counter_table(const struct gm_counter *counter, struct gm_arena *arena,
                                        struct gm_diag *diag);

#endif
