#include "data/data_frame.h"

#include <glib.h>
#include <string.h>

/* The header is among this many rows, blank ones aside. */
enum { TOP_ROWS = 64 };

struct header {
    size_t row;
    struct gm_labels labels;
};

struct gm_data_frame {
    const struct gm_sheet *sheet;
    /* The rows that could be the header. A title can look like one, and so can a row of units, so
     * the wanted name picks among them. */
    struct GM_LIST(struct header) headers;
};

/* The part of a sheet that holds the data of one request. */
struct body {
    const struct gm_sheet *sheet;
    const struct gm_request *request;
    size_t first_row;
    size_t width;     /* no cell beyond it is filled */
    size_t min_cells; /* every row has at least this many cells */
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

static void add_header(struct gm_arena *arena, struct gm_data_frame *frame, size_t row)
{
    const struct gm_sheet *sheet = frame->sheet;
    struct header header = {.row = row};
    for (size_t column = 0; column < row_at(sheet, row)->count; column++)
        GM_PUSH(arena, &header.labels, gm_label_new(arena, gm_sheet_cell(sheet, row, column)));
    GM_PUSH(arena, &frame->headers, header);
}

/* The first candidate is the first row that is at least half as full as the fullest row of numbers.
 * It may be a title, so a later row of text is a candidate too if it is wide enough, and stands
 * where a header would. */
static void find_headers(struct gm_arena *arena, struct gm_data_frame *frame)
{
    const struct gm_sheet *sheet = frame->sheet;
    size_t top[TOP_ROWS], count = 0, fullest = 0, first_filled = 0;
    for (size_t row = next_filled(sheet, sheet->starts_with_comment);
         row < sheet->rows.count && count < TOP_ROWS; row = next_filled(sheet, row + 1)) {
        top[count++] = row;
        fullest = MAX(fullest, has_value(sheet, row) ? row_at(sheet, row)->filled : 0);
    }
    /* NumPy writes its header as a comment. */
    if (sheet->starts_with_comment && count && has_value(sheet, top[0]) &&
        row_at(sheet, 0)->count == row_at(sheet, top[0])->count)
        add_header(arena, frame, 0);
    for (size_t i = 0; i < count; i++) {
        const size_t row = top[i], filled = row_at(sheet, row)->filled;
        const size_t below = top[MIN(i + 1, count - 1)];
        if (!first_filled) {
            if (2 * filled >= fullest) {
                add_header(arena, frame, row);
                first_filled = filled;
            }
            continue;
        }
        /* A title's commas can give it more cells than the data have. */
        const bool is_wide = filled >= first_filled || row_at(sheet, below)->count < first_filled;
        const bool follows_blank = top[i - 1] + 1 < row;
        const bool follows_title = filled > row_at(sheet, top[i - 1])->filled + 1;
        if (is_wide && !has_value(sheet, row) &&
            (follows_blank || follows_title || has_value(sheet, below)))
            add_header(arena, frame, row);
    }
}

bool gm_data_frame_parse(const struct gm_data *data, struct gm_input *input)
{
    static const struct gm_labels none;
    struct gm_data_frame *frame = GM_NEW(data->arena, struct gm_data_frame, 1);
    const struct gm_sheet *sheet = frame->sheet =
        gm_sheet_parse(data, &input->source, !input->name);
    if (!sheet)
        return false;
    find_headers(data->arena, frame);
    input->frame = frame;
    /* Messages list the likeliest header: the first with numbers below it, or else the last. */
    input->labels = &none;
    for (size_t i = 0; i < frame->headers.count; i++) {
        input->labels = &frame->headers.items[i].labels;
        if (has_value(sheet, next_filled(sheet, frame->headers.items[i].row + 1)))
            break;
    }
    return true;
}

/* The row after the data: notes such as "Source: ..." may stand below it, past a blank row. */
static size_t end_of_data(const struct body *body)
{
    const struct gm_sheet *sheet = body->sheet;
    size_t end = sheet->rows.count;
    for (size_t row = end; row > body->first_row; row--) {
        const size_t filled = row_at(sheet, row - 1)->filled;
        const char *first = gm_sheet_cell(sheet, row - 1, 0);
        if (!filled)
            end = row - 1;
        else if (body->min_cells < 2 || !strchr(first, ' ') || has_value(sheet, row - 1) ||
                 (filled > 1 && row_at(sheet, row - 1)->count == body->min_cells))
            break;
    }
    return end;
}

static bool refuse_width(const struct body *body, size_t row)
{
    const size_t count = row_at(body->sheet, row)->count;
    const char *help = NULL;
    if (count < body->min_cells)
        help = "give every row a cell for each column, with NA for a missing value";
    else if (body->sheet->separator == ',')
        help = "put quotes round a cell that holds a comma";
    return gm_unreadable(body->request, gm_sheet_span(body->sheet, row, body->width), help,
                         "a row has %zu cell%s, and the table has %zu", count,
                         count == 1 ? "" : "s", body->min_cells);
}

/* False, having reported it, if a cell of the last row says "Total" or the like, and none above it
 * does. */
static bool check_total(const struct body *body)
{
    const struct gm_sheet *sheet = body->sheet;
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
        if (is_total)
            return gm_unreadable(body->request, gm_sheet_span(sheet, last, column),
                                 "delete it; or, if it is data, move it up",
                                 "the last row looks like a row of totals");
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

static bool add_row(struct body *body, size_t row, bool may_be_comment)
{
    const struct gm_sheet *sheet = body->sheet;
    const struct gm_sheet_row *cells = row_at(sheet, row);
    const bool fits = cells->count >= body->min_cells && filled_width(sheet, row) <= body->width;
    /* A spreadsheet pads a comment with cells, and quotes one that has commas. */
    if (may_be_comment && (!fits || (cells->filled < MIN(body->width, 2) &&
                                     strchr(" ", gm_sheet_cell(sheet, row, 0)[1]))))
        return true;
    if (may_be_comment && sheet->source->text[cells->offset] != '"')
        return gm_unreadable(body->request, gm_sheet_span(sheet, row, 0),
                             "put a space after the # of a comment, or quotes round the cell",
                             "a row could be data, or a comment");
    GM_PUSH(body->request->arena, &body->rows, row);
    return fits || refuse_width(body, row);
}

/* Lists the rows of data. Where every one starts with #, that is a label and not a comment. */
static bool find_rows(struct body *body)
{
    const struct gm_sheet *sheet = body->sheet;
    const size_t end = end_of_data(body);
    size_t blank = end, plain = next_filled(sheet, body->first_row);
    while (plain < end && has_hash(sheet, plain))
        plain = next_filled(sheet, plain + 1);
    for (size_t row = body->first_row; row < end; row++) {
        const struct gm_sheet_row *cells = row_at(sheet, row);
        /* pandas writes the missing value of a lone column as "". */
        if (cells->filled || (body->width == 1 && cells->count == 1)) {
            if (!add_row(body, row, plain < end && has_hash(sheet, row)))
                return false;
        } else if (MAX(cells->count, 1) >= body->min_cells) {
            blank = MIN(blank, row);
        }
    }
    /* In a spreadsheet's file, a row of missing values looks like a row left blank for spacing. */
    const struct gm_wanted *wanted = body->request->wanted;
    if (blank == end || !wanted->takes_missing || wanted->extents[0] == body->rows.count)
        return check_total(body);
    return gm_unreadable(body->request, gm_sheet_span(sheet, blank, 0),
                         "write NA in it, or delete it",
                         "a blank row could be a missing value, or nothing");
}

static enum gm_lookup read_columns(const struct body *body, size_t first, size_t count,
                                   struct gm_datum *datum)
{
    const struct gm_request *request = body->request;
    const struct gm_cells cells = {NULL, body->sheet, body->rows.items, first, count};
    datum->cells = GM_COPY(request->arena, struct gm_cells, &cells, 1);
    datum->extents[0] = body->rows.count;
    datum->count = body->rows.count * count;
    if (!datum->count) {
        gm_unreadable(request, datum->span, NULL, "there are no rows of data below the header");
        return GM_DATUM_BAD;
    }
    double *values = gm_arena_doubles(request->arena, datum->count);
    datum->values = values;
    g_autofree const char **words = g_new(const char *, datum->count);
    for (size_t i = 0; i < body->rows.count; i++)
        for (size_t j = 0; j < count; j++)
            words[i * count + j] = gm_sheet_cell(body->sheet, body->rows.items[i], first + j);
    return gm_read_words(request, words, &body->sheet->notation, values, datum) ? GM_DATUM_FOUND
                                                                                : GM_DATUM_BAD;
}

/* R's write.table() starts each row with its name, and leaves that column out of the header. With
 * commas, only quotes tell this from a decimal comma that split a cell. */
static bool has_row_names(const struct gm_sheet *sheet, size_t header)
{
    const size_t names = row_at(sheet, header)->count;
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

static void place_below(struct body *body, size_t header)
{
    const size_t names = row_at(body->sheet, header)->count;
    const size_t shift = has_row_names(body->sheet, header);
    body->first_row = header + 1;
    body->width = names + shift;
    body->min_cells = filled_width(body->sheet, header) + shift;
}

static enum gm_lookup find_column(const struct gm_request *request, struct gm_datum *datum)
{
    const struct gm_data_frame *frame = request->input->frame;
    const struct gm_sheet *sheet = frame->sheet;
    const struct header *header = NULL;
    struct gm_match match = {0};
    for (size_t i = 0; i < frame->headers.count; i++) {
        const struct header *other = &frame->headers.items[i];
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
        gm_unreadable(request, gm_sheet_span(sheet, header->row, match.rival), NULL,
                      "a second column has that name");
        return GM_DATUM_BAD;
    }
    datum->span = gm_sheet_span(sheet, header->row, match.index);
    datum->rank = 1;
    struct body body = {.sheet = sheet, .request = request};
    place_below(&body, header->row);
    if (!find_rows(&body))
        return GM_DATUM_BAD;
    return read_columns(&body, match.index + body.width - header->labels.count, 1, datum);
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

/* Drops a first row of 0, 1, 2, ... if the declared number of rows shows it to be a header. False,
 * having reported it, if that number is not known. */
static bool settle_first_row(struct body *body)
{
    const size_t declared = body->request->wanted->extents[0];
    if (declared && declared + 1 == body->rows.count) {
        body->rows.items++;
        body->rows.count--;
    }
    return declared || body->rows.count == 1 ||
           gm_unreadable(body->request, gm_sheet_span(body->sheet, body->rows.items[0], 0),
                         gm_format(body->request->arena,
                                   "give the number of rows (as in --set N=%zu), or put a header "
                                   "of names above the data",
                                   body->rows.count),
                         "its first row could be data, or a header that numbers the columns");
}

/* Whether the row has a number, and is not the ",0,1,2" with which pandas heads unnamed columns. */
static bool starts_data(const struct gm_sheet *sheet, size_t row)
{
    return has_value(sheet, row) &&
           (*gm_sheet_cell(sheet, row, 0) || !counts_from_zero(sheet, row, 1));
}

/* The header of a matrix is the last row above its data, unless that is a title or a comment. */
static bool find_matrix_header(const struct gm_sheet *sheet, size_t first_row, size_t *header)
{
    for (*header = first_row; *header > 0;) {
        if (!row_at(sheet, --*header)->filled)
            continue;
        const size_t width = filled_width(sheet, *header);
        return !has_hash(sheet, *header) && (width >= filled_width(sheet, first_row) ||
                                             (width > 1 && has_row_names(sheet, *header)));
    }
    return false;
}

/* Narrows a CSV of draws, which has a .chain column, to the columns X[1], X[2] and so on. */
static bool narrow_to_elements(const struct body *body, size_t header, size_t *first, size_t *count)
{
    const char *name = body->request->wanted->name;
    const size_t names = row_at(body->sheet, header)->count;
    size_t start = 0, found = 0, chain = SIZE_MAX;
    for (size_t column = 0; column < names; column++) {
        const char *heading = gm_sheet_cell(body->sheet, header, column);
        g_autofree char *next = g_strdup_printf("%s[%zu]", name, found + 1);
        chain = strcmp(heading, ".chain") ? chain : column;
        if (!strcmp(heading, next) && (!found || column == start + found))
            start = column - found++;
    }
    if (chain == SIZE_MAX)
        return true;
    *first = start + (body->width > names); /* past R's row names */
    *count = found;
    return found ||
           gm_unreadable(body->request, gm_sheet_span(body->sheet, header, chain), NULL,
                         "it holds draws, and has no columns %s[1], %s[2], ...", name, name);
}

static enum gm_lookup find_matrix(const struct gm_request *request, struct gm_datum *datum)
{
    const struct gm_data_frame *frame = request->input->frame;
    const struct gm_sheet *sheet = frame->sheet;
    size_t row = frame->headers.items[0].row, header, first_column = 0;
    datum->span = gm_sheet_span(sheet, row, 0);
    while (row < sheet->rows.count && !starts_data(sheet, row))
        row++;
    if (row == sheet->rows.count) {
        gm_unreadable(request, datum->span, NULL, "it has no rows of numbers");
        return GM_DATUM_BAD;
    }
    /* Takes back rows above that were passed over as titles, for being mostly missing values. */
    while (row > 0 && starts_data(sheet, row - 1) && is_value(gm_sheet_cell(sheet, row - 1, 0)))
        row--;
    struct body body = {.sheet = sheet, .request = request, .first_row = row};
    const bool has_header = find_matrix_header(sheet, row, &header);
    if (has_header) {
        const char *corner = gm_sheet_cell(sheet, header, 0);
        place_below(&body, header);
        /* An index column is left out. pandas heads one "Unnamed: 0" if it saves a file again. */
        first_column =
            body.width > row_at(sheet, header)->count || !*corner || !strcmp(corner, "Unnamed: 0");
    } else {
        for (size_t i = row; i < sheet->rows.count; i++)
            body.min_cells =
                MAX(body.min_cells, MIN(row_at(sheet, row)->count, filled_width(sheet, i)));
    }
    body.width = body.min_cells;
    if (!find_rows(&body))
        return GM_DATUM_BAD;
    if (!has_header && body.rows.count && counts_from_zero(sheet, body.rows.items[0], 0) &&
        !settle_first_row(&body))
        return GM_DATUM_BAD;
    size_t columns = body.width - first_column;
    if (has_header && !narrow_to_elements(&body, header, &first_column, &columns))
        return GM_DATUM_BAD;
    datum->rank = 2;
    datum->extents[1] = columns;
    return read_columns(&body, first_column, columns, datum);
}

enum gm_lookup gm_data_frame_find(const struct gm_request *request, struct gm_datum *datum)
{
    const struct gm_input *input = request->input;
    if (!input->name)
        return find_column(request, datum);
    if (input->frame->headers.count)
        return find_matrix(request, datum);
    gm_unreadable(request, gm_bytes(&input->source, 0, 0), NULL, "every cell is empty");
    return GM_DATUM_BAD;
}
