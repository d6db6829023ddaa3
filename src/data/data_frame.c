#include "data/data_frame.h"

#include <glib.h>
#include <string.h>

/* The header is among this many rows, blank ones aside. */
enum { TOP_ROWS = 64 };

struct header {
    size_t row;
    struct gm_labels labels;
};

/* A title can look like a header, and so can a row of units. The wanted name picks among them. */
struct gm_headers GM_LIST(struct header);

/* The part of a sheet that holds data. */
struct body {
    size_t first_row;
    size_t width;   /* no cell beyond it is filled */
    size_t reached; /* every row has this many cells */
    struct GM_LIST(size_t) rows;
};

static const struct gm_sheet_row *row_at(const struct gm_sheet *sheet, size_t row)
{
    return &sheet->rows.items[row];
}

/* The first row from `row` on that holds anything, or the count. */
static size_t next_filled(const struct gm_sheet *sheet, size_t row)
{
    while (row < sheet->rows.count && !row_at(sheet, row)->filled)
        row++;
    return row;
}

/* The cells up to the last filled one. */
static size_t filled_width(const struct gm_sheet *sheet, size_t row)
{
    size_t width = row_at(sheet, row)->count;
    while (width && !*gm_sheet_cell(sheet, row, width - 1))
        width--;
    return width;
}

static bool is_value(const char *word)
{
    double value;
    return gm_is_numeral(word) || gm_parse_word(word, &value);
}

static bool has_value(const struct gm_sheet *sheet, size_t row)
{
    for (size_t column = 0; row < sheet->rows.count && column < row_at(sheet, row)->count; column++)
        if (*gm_sheet_cell(sheet, row, column) && is_value(gm_sheet_cell(sheet, row, column)))
            return true;
    return false;
}

static void add_header(struct gm_arena *arena, const struct gm_sheet *sheet,
                       struct gm_headers *headers, size_t row)
{
    struct header header = {.row = row};
    for (size_t column = 0; column < row_at(sheet, row)->count; column++)
        GM_PUSH(arena, &header.labels, gm_label_new(arena, gm_sheet_cell(sheet, row, column)));
    GM_PUSH(arena, headers, header);
}

void gm_table_prepare(struct gm_arena *arena, struct gm_sheet *sheet)
{
    size_t top[TOP_ROWS], count = 0, fullest = 0, first_filled = 0;
    for (size_t row = next_filled(sheet, sheet->starts_with_comment);
         row < sheet->rows.count && count < TOP_ROWS; row = next_filled(sheet, row + 1)) {
        top[count++] = row;
        fullest = MAX(fullest, has_value(sheet, row) ? row_at(sheet, row)->filled : 0);
    }
    struct gm_headers *headers = GM_NEW(arena, struct gm_headers, 1);
    /* NumPy writes its header as a comment. */
    if (sheet->starts_with_comment && count && has_value(sheet, top[0]) &&
        row_at(sheet, 0)->count == row_at(sheet, top[0])->count)
        add_header(arena, sheet, headers, 0);
    for (size_t i = 0; i < count; i++) {
        const size_t row = top[i], filled = row_at(sheet, row)->filled;
        const size_t below = top[MIN(i + 1, count - 1)];
        const bool may_be_first = !first_filled && 2 * filled >= fullest;
        /* A title's commas can give it more cells than the table has. */
        const bool may_be_later =
            first_filled && !has_value(sheet, row) &&
            (filled >= first_filled || row_at(sheet, below)->count < first_filled) &&
            (top[i - 1] + 1 < row || has_value(sheet, below) ||
             filled > row_at(sheet, top[i - 1])->filled + 1);
        if (may_be_first || may_be_later)
            add_header(arena, sheet, headers, row);
        first_filled = may_be_first ? filled : first_filled;
    }
    sheet->headers = headers;
}

const struct gm_labels *gm_table_labels(const struct gm_sheet *sheet)
{
    static const struct gm_labels none;
    const struct gm_headers *headers = sheet->headers;
    size_t i = 0;
    while (i + 1 < headers->count &&
           !has_value(sheet, next_filled(sheet, headers->items[i].row + 1)))
        i++;
    return headers->count ? &headers->items[i].labels : &none;
}

/* The row after the data: notes such as "Source: ..." may stand below it, past a blank row. */
static size_t end_of_data(const struct gm_sheet *sheet, const struct body *body)
{
    size_t end = sheet->rows.count;
    for (size_t row = end; row > body->first_row; row--) {
        const size_t filled = row_at(sheet, row - 1)->filled;
        const char *first = gm_sheet_cell(sheet, row - 1, 0);
        if (!filled)
            end = row - 1;
        else if (body->reached < 2 || !strchr(first, ' ') || has_value(sheet, row - 1) ||
                 (filled > 1 && row_at(sheet, row - 1)->count == body->reached))
            break;
    }
    return end;
}

static bool refuse_width(const struct gm_sheet *sheet, const struct gm_request *request,
                         const struct body *body, size_t row)
{
    const size_t count = row_at(sheet, row)->count;
    gm_unreadable(request, gm_sheet_span(sheet, row, body->width),
                  "a row has %zu cell%s, and the table has %zu", count, count == 1 ? "" : "s",
                  body->reached);
    if (count < body->reached)
        gm_help(request->diag,
                "give every row a cell for each column, with NA for a missing value");
    else if (sheet->separator == ',')
        gm_help(request->diag, "put quotes round a cell that holds a comma");
    return false;
}

static bool check_total(const struct gm_sheet *sheet, const struct gm_request *request,
                        const struct body *body)
{
    static const char *const words[] = {"total",   "totals", "grand total", "sum",    "mean",
                                        "average", "summe",  "gesamt",      "totaal", NULL};
    if (body->rows.count < 2)
        return true;
    const size_t last = body->rows.items[body->rows.count - 1];
    for (size_t column = 0; column < row_at(sheet, last)->count; column++) {
        const char *cell = gm_sheet_cell(sheet, last, column);
        g_autofree char *word = g_ascii_strdown(cell, (gssize)strcspn(cell, ":"));
        bool is_total = g_strv_contains(words, word);
        for (size_t i = 0; is_total && i + 1 < body->rows.count; i++)
            is_total = strcmp(gm_sheet_cell(sheet, body->rows.items[i], column), cell) != 0;
        if (is_total) {
            gm_unreadable(request, gm_sheet_span(sheet, last, column),
                          "the last row looks like a row of totals");
            gm_help(request->diag, "delete it; or, if it is data, move it up");
            return false;
        }
    }
    return true;
}

/* Whether the row starts with a # that has no space after it: a comment, or a label such as #1. */
static bool has_hash(const struct gm_sheet *sheet, size_t row)
{
    const char *first = gm_sheet_cell(sheet, row, 0);
    /* #N/A, #REF! and #NAME? are what a spreadsheet's formulas give. */
    return *first == '#' && !gm_spells_missing(first) &&
           strcspn(first, "!?") >= strcspn(first, " ");
}

static bool add_row(const struct gm_sheet *sheet, const struct gm_request *request,
                    struct body *body, size_t row, bool may_be_comment)
{
    const struct gm_sheet_row *cells = row_at(sheet, row);
    const bool fits = cells->count >= body->reached && filled_width(sheet, row) <= body->width;
    /* A spreadsheet pads a comment with cells, and quotes one that has commas. */
    if (may_be_comment && (!fits || (cells->filled < MIN(body->width, 2) &&
                                     strchr(" ", gm_sheet_cell(sheet, row, 0)[1]))))
        return true;
    if (may_be_comment && sheet->source->text[cells->offset] != '"') {
        gm_unreadable(request, gm_sheet_span(sheet, row, 0), "a row could be data, or a comment");
        gm_help(request->diag, "put a space after the # of a comment, or quotes round the cell");
        return false;
    }
    GM_PUSH(request->arena, &body->rows, row);
    return fits || refuse_width(sheet, request, body, row);
}

static bool find_rows(const struct gm_sheet *sheet, const struct gm_request *request,
                      struct body *body)
{
    const size_t end = end_of_data(sheet, body);
    size_t blank = end, plain = next_filled(sheet, body->first_row);
    while (plain < end && has_hash(sheet, plain))
        plain = next_filled(sheet, plain + 1);
    for (size_t row = body->first_row; row < end; row++) {
        const struct gm_sheet_row *cells = row_at(sheet, row);
        /* pandas writes the missing value of a lone column as "". */
        if (cells->filled || (body->width == 1 && cells->count == 1)) {
            if (!add_row(sheet, request, body, row, plain < end && has_hash(sheet, row)))
                return false;
        } else if (MAX(cells->count, 1) >= body->reached) {
            blank = MIN(blank, row);
        }
    }
    /* A spreadsheet saves a column's missing value, and a row left blank for looks, alike. */
    const struct gm_wanted *wanted = request->wanted;
    if (blank == end || !wanted->takes_missing || wanted->extents[0] == body->rows.count)
        return check_total(sheet, request, body);
    gm_unreadable(request, gm_sheet_span(sheet, blank, 0),
                  "a blank row could be a missing value, or nothing");
    gm_help(request->diag, "write NA in it, or delete it");
    return false;
}

static enum gm_lookup read_block(const struct gm_request *request, struct gm_cells block,
                                 size_t rows, struct gm_datum *datum)
{
    datum->cells = GM_COPY(request->arena, struct gm_cells, &block, 1);
    datum->extents[0] = rows;
    datum->count = rows * block.columns;
    if (!datum->count) {
        gm_unreadable(request, datum->span, "there are no rows of data below the header");
        return GM_DATUM_BAD;
    }
    double *values = gm_arena_doubles(request->arena, datum->count);
    datum->values = values;
    g_autofree const char **words = g_new(const char *, datum->count);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            words[i * block.columns + j] =
                gm_sheet_cell(block.sheet, block.rows[i], block.first_column + j);
    return gm_read_words(request, words, block.sheet->notation, values, datum) ? GM_DATUM_FOUND
                                                                               : GM_DATUM_BAD;
}

/* R's write.table() starts each row with its name, and leaves that column out of the header. With
 * commas, only quotes tell this from a decimal comma that split a cell. */
static bool has_row_names(const struct gm_sheet *sheet, size_t header, size_t names)
{
    bool has_last_cell = false;
    for (size_t row = next_filled(sheet, header + 1); row < sheet->rows.count;
         row = next_filled(sheet, row + 1)) {
        if (row_at(sheet, row)->count != names + 1 ||
            (sheet->separator == ',' && sheet->source->text[row_at(sheet, row)->offset] != '"'))
            return false;
        has_last_cell |= *gm_sheet_cell(sheet, row, names) != 0;
    }
    return has_last_cell;
}

static struct body body_below(const struct gm_sheet *sheet, size_t header, size_t names)
{
    const size_t shift = has_row_names(sheet, header, names);
    const size_t unnamed = row_at(sheet, header)->count - filled_width(sheet, header);
    return (struct body){
        .first_row = header + 1, .width = names + shift, .reached = names + shift - unnamed};
}

static enum gm_lookup find_column(const struct gm_sheet *sheet, const struct gm_request *request,
                                  struct gm_datum *datum)
{
    const struct header *header = NULL;
    struct gm_match match = {0};
    for (size_t i = 0; i < sheet->headers->count; i++) {
        const struct header *other = &sheet->headers->items[i];
        const struct gm_match found = gm_labels_match(&other->labels, request);
        if (found.likeness > match.likeness) {
            header = other;
            match = found;
        }
    }
    if (!header)
        return GM_DATUM_ABSENT;
    const size_t first_row = next_filled(sheet, header->row + 1);
    const bool has_one_row = next_filled(sheet, first_row + 1) == sheet->rows.count;
    if (!gm_take_match(match, request, has_one_row, datum))
        return GM_DATUM_ABSENT;
    if (match.rival) {
        gm_unreadable(request, gm_sheet_span(sheet, header->row, match.rival),
                      "a second column has that name");
        return GM_DATUM_BAD;
    }
    datum->span = gm_sheet_span(sheet, header->row, match.index);
    datum->rank = 1;
    struct body body = body_below(sheet, header->row, header->labels.count);
    if (!find_rows(sheet, request, &body))
        return GM_DATUM_BAD;
    const size_t column = match.index + body.width - header->labels.count;
    const struct gm_cells block = {NULL, sheet, body.rows.items, column, 1};
    return read_block(request, block, body.rows.count, datum);
}

/* Whether the row reads 0, 1, 2, ... from `column` on, as pandas heads unnamed columns. */
static bool counts_from_zero(const struct gm_sheet *sheet, size_t row, size_t column)
{
    const size_t width = filled_width(sheet, row);
    for (guint64 i = 0; column + i < width; i++)
        if (!g_ascii_string_to_unsigned(gm_sheet_cell(sheet, row, column + i), 10, i, i, NULL,
                                        NULL))
            return false;
    return column < width;
}

/* Whether a first row of 0, 1, 2, ... is data, by the declared size. False if that is unknown. */
static bool settle_first_row(const struct gm_sheet *sheet, const struct gm_request *request,
                             struct body *body)
{
    const size_t declared = request->wanted->extents[0];
    if (declared && declared + 1 == body->rows.count) {
        body->rows.items++;
        body->rows.count--;
    }
    if (declared || body->rows.count == 1)
        return true;
    gm_unreadable(request, gm_sheet_span(sheet, body->rows.items[0], 0),
                  "its first row could be data, or a header that numbers the columns");
    gm_help(request->diag,
            "give the number of rows (as in --set N=%zu), or put a header of names "
            "above the data",
            body->rows.count);
    return false;
}

/* pandas heads an unnamed index and unnamed columns ",0,1,2". */
static bool starts_data(const struct gm_sheet *sheet, size_t row)
{
    return has_value(sheet, row) &&
           (*gm_sheet_cell(sheet, row, 0) || !counts_from_zero(sheet, row, 1));
}

/* The header of a matrix is the last row above its data, unless that is a title or a comment. */
static bool find_matrix_header(const struct gm_sheet *sheet, size_t first_row, size_t *header)
{
    for (*header = first_row; *header > 0;) {
        const struct gm_sheet_row *above = row_at(sheet, --*header);
        if (!above->filled)
            continue;
        const size_t width = filled_width(sheet, *header);
        return !has_hash(sheet, *header) &&
               (width >= filled_width(sheet, first_row) ||
                (width > 1 && has_row_names(sheet, *header, above->count)));
    }
    return false;
}

/* Narrows a table of draws, which has a .chain column, to the columns X[1], X[2] and so on. */
static bool narrow_to_elements(const struct gm_sheet *sheet, const struct gm_request *request,
                               size_t header, struct gm_cells *block)
{
    const char *name = request->wanted->name;
    size_t first = 0, count = 0, chain = SIZE_MAX;
    for (size_t column = 0; column < row_at(sheet, header)->count; column++) {
        const char *heading = gm_sheet_cell(sheet, header, column);
        g_autofree char *next = g_strdup_printf("%s[%zu]", name, count + 1);
        chain = strcmp(heading, ".chain") ? chain : column;
        if (!strcmp(heading, next) && (!count || column == first + count))
            first = column - count++;
    }
    if (chain == SIZE_MAX)
        return true;
    block->first_column =
        first + (block->first_column + block->columns > row_at(sheet, header)->count);
    block->columns = count;
    if (!count)
        gm_unreadable(request, gm_sheet_span(sheet, header, chain),
                      "it holds draws, and has no columns %s[1], %s[2], ...", name, name);
    return count > 0;
}

static enum gm_lookup find_matrix(const struct gm_sheet *sheet, const struct gm_request *request,
                                  struct gm_datum *datum)
{
    size_t row = sheet->headers->items[0].row, header, first_column = 0;
    datum->span = gm_sheet_span(sheet, row, 0);
    while (row < sheet->rows.count && !starts_data(sheet, row))
        row++;
    if (row == sheet->rows.count) {
        gm_unreadable(request, datum->span, "it has no rows of numbers");
        return GM_DATUM_BAD;
    }
    /* A row that is mostly missing values is no title. */
    while (row > 0 && starts_data(sheet, row - 1) && is_value(gm_sheet_cell(sheet, row - 1, 0)))
        row--;
    struct body body = {.first_row = row};
    const bool has_header = find_matrix_header(sheet, row, &header);
    if (has_header) {
        const size_t names = row_at(sheet, header)->count;
        const char *corner = gm_sheet_cell(sheet, header, 0);
        body = body_below(sheet, header, names);
        first_column = body.width > names || !*corner || !strcmp(corner, "Unnamed: 0");
    } else {
        for (size_t i = row; i < sheet->rows.count; i++)
            body.reached =
                MAX(body.reached, MIN(row_at(sheet, row)->count, filled_width(sheet, i)));
    }
    body.width = body.reached;
    if (!find_rows(sheet, request, &body))
        return GM_DATUM_BAD;
    if (!has_header && body.rows.count && counts_from_zero(sheet, body.rows.items[0], 0) &&
        !settle_first_row(sheet, request, &body))
        return GM_DATUM_BAD;
    struct gm_cells block = {NULL, sheet, body.rows.items, first_column, body.width - first_column};
    if (has_header && !narrow_to_elements(sheet, request, header, &block))
        return GM_DATUM_BAD;
    datum->rank = 2;
    datum->extents[1] = block.columns;
    return read_block(request, block, body.rows.count, datum);
}

enum gm_lookup gm_table_find(const struct gm_sheet *sheet, const struct gm_request *request,
                             struct gm_datum *datum)
{
    if (!request->input->name)
        return find_column(sheet, request, datum);
    if (sheet->headers->count)
        return find_matrix(sheet, request, datum);
    gm_unreadable(request, gm_bytes(sheet->source, 0, 0), "every cell is empty");
    return GM_DATUM_BAD;
}
