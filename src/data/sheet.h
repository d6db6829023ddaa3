/* Delimited text, split into rows of cells. Lines that start with "# " are left out. */
#ifndef GM_DATA_SHEET_H
#define GM_DATA_SHEET_H

#include "data/column_names.h"
#include "data/words.h"

struct gm_sheet_row {
    uint32_t offset;       /* in the text */
    uint32_t first, count; /* its part of the sheet's `cells` */
    uint32_t filled;       /* how many of its cells are not empty */
};

struct gm_sheet {
    const struct gm_source *source;
    char separator;
    struct gm_notation notation;
    bool starts_with_comment; /* row 0 is the last comment above the rows, without its # */
    struct GM_LIST(struct gm_sheet_row) rows; /* blank ones too */
    const uint32_t *cells;                    /* where each starts in `text` */
    const char *text;                         /* the cells, unquoted and trimmed */
};

/* NULL, having reported why, if the quotes are wrong. `has_header` helps to tell the separator, and
 * keeps the comment that could be the header. */
struct gm_sheet *gm_sheet_parse(const struct gm_data *data, const struct gm_source *source,
                                bool has_header);

/* Past the end of a row, the cell is empty. */
static inline const char *gm_sheet_cell(const struct gm_sheet *sheet, size_t row, size_t column)
{
    const struct gm_sheet_row *cells = &sheet->rows.items[row];
    return column < cells->count ? sheet->text + sheet->cells[cells->first + column] : "";
}

/* Past the end of a row, that is its last cell. */
struct gm_span gm_sheet_span(const struct gm_sheet *sheet, size_t row, size_t column);

#endif
