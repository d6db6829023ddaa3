/* The symbolic half of a sparse Cholesky factorisation: an order of the rows that keeps the factor
 * sparse, and where the factor then has entries. Those below the diagonal are numbered column after
 * column, and such a number is a *place*. */
#ifndef GM_LINALG_PATTERN_H
#define GM_LINALG_PATTERN_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct gm_pattern {
    size_t size, count;       /* rows, and places below the diagonal */
    const uint32_t *position; /* of each row, in the new order */
    bool is_reordered;
    bool is_tridiagonal; /* place j is then entry (j + 1, j), and the two lists by row are NULL */
    const char *shape;   /* "banded" */
    double cost;         /* of the factorisation, roughly, in additions */
    /* Column j has the places from `start[j]` up to `start[j + 1]`, in rising `row`. */
    const uint32_t *start, *row;
    /* Row i has the entries from `row_start[i]` up to `row_start[i + 1]`: each a column and a
     * place. */
    const uint32_t *row_start, *column, *place;
};

struct gm_nonzero {
    uint32_t row, column;
};

/* For a symmetric matrix of `size` rows. `nonzeros` may lie in either triangle, and may repeat.
 * NULL if the factor would have over `limit` entries. */
const struct gm_pattern *gm_pattern_of(struct gm_arena *arena, size_t size,
                                       const struct gm_nonzero *nonzeros, size_t count,
                                       size_t limit);

/* The place of an entry of the pattern; both are in the new order, and `row` is the greater. */
size_t gm_pattern_place(const struct gm_pattern *pattern, uint32_t row, uint32_t column);

#endif
