/* What the readers share: the search for one name, and its messages. Private to this
 * folder. */
#ifndef GM_DATA_INPUT_H
#define GM_DATA_INPUT_H

#include "data/data.h"

/* Of brackets in JSON, and of calls in R. */
#define GM_MAX_DATA_DEPTH 64

/* Where a datum's values are written: at `offsets` in JSON and R, or else in a block of a sheet.
 * With neither, the datum's own span stands for them all. */
struct gm_cells {
    const uint32_t *offsets;
    const struct gm_sheet *sheet;
    const size_t *rows;
    size_t first_column, columns;
};

/* One search of one input. */
struct gm_request {
    struct gm_arena *arena;
    struct gm_diag *diag;
    const struct gm_wanted *wanted;
    struct gm_input *input;
    bool is_exact; /* as in gm_data */
};

/* Reports that the wanted name cannot be read: at its declaration, with `why`; then `place` in the
 * file; then `help` unless it is NULL. Always false. */
bool gm_unreadable(const struct gm_request *request, struct gm_span place, const char *help,
                   const char *why, ...) GM_PRINTF(4, 5);

/* The span of the bytes from `begin` up to `end`. */
struct gm_span gm_bytes(const struct gm_source *source, size_t begin, size_t end);

#endif
