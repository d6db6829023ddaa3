#include "data/sheet.h"

#include "data/numerals.h"

#include <csv.h>
#include <glib.h>
#include <string.h>

enum { SAMPLE_LINES = 64, FIELD_BLOCK = 1 << 16 };

/* The end of the cell at `at`: the next separator outside quotes, or the end of the row. */
static const char *cell_end(const char *at, char separator)
{
    at += strspn(at, " ");
    /* A quote just after a letter or a digit, as in 5" nail, does not open a quoted cell. */
    for (bool is_quoted = false, is_in_word = false; *at; is_in_word = g_ascii_isalnum(*at), at++) {
        if (!is_quoted && (*at == separator || *at == '\r' || *at == '\n'))
            break;
        is_quoted ^= *at == '"' && (is_quoted || !is_in_word);
    }
    return at;
}

static bool is_comment(const char *line)
{
    line += strspn(line, " ");
    return line[0] == '#' && strchr(" \r\n", line[1]);
}

/* Skips blank lines and comments. The text of the last of those goes to `comment`. */
static const char *next_row(const char *at, const char **comment)
{
    for (at += strspn(at, " \r\n"); is_comment(at); at += strspn(at, " \r\n")) {
        *comment = at + 1;
        at += strcspn(at, "\r\n");
    }
    return at;
}

/* The first lines that hold cells, each ending at a line break or at the end of the text. */
struct sample {
    const char *lines[SAMPLE_LINES];
    size_t count;
};

static size_t count_separators(const char *line, char separator)
{
    size_t count = 0;
    /* A run of spaces is one separator, and none at the end of a line. */
    while (*(line = cell_end(line, separator)) == separator) {
        line++;
        count += separator != ' ' || !strchr("\r\n", line[strspn(line, " ")]);
    }
    return count;
}

/* The most lines that the separator splits into one number of cells. */
static size_t agreeing_lines(const struct sample *sample, char separator)
{
    size_t counts[SAMPLE_LINES], most = 0;
    for (size_t i = 0; i < sample->count; i++) {
        counts[i] = count_separators(sample->lines[i], separator);
        if (separator == ' ' && !counts[i])
            return 0;
        size_t same = 0;
        for (size_t j = 0; j <= i && counts[i]; j++)
            same += counts[j] == counts[i];
        most = MAX(most, same);
    }
    return most;
}

/* Under a header without a comma, the commas of "1,5" and "2,5" are decimal marks. */
static bool is_one_column(const struct sample *sample)
{
    bool has_header = false;
    for (size_t i = 0; i < sample->count; i++) {
        const char *line = sample->lines[i];
        g_autofree char *word = g_strndup(line, strcspn(line, "\r\n"));
        const bool is_numeral = gm_is_numeral(g_strchomp(word));
        if (count_separators(line, ',') && !(has_header && is_numeral))
            return false;
        has_header |= !is_numeral;
    }
    return true;
}

/* The separator that splits the most lines alike. A comma, which also stands inside cells, loses a
 * tie with a tab or a semicolon; spaces count only where nothing else splits a line. One column
 * gets a tab, which leaves its cells whole. */
static char find_separator(const char *text, bool has_header)
{
    struct sample sample = {0};
    for (const char *comment; *(text = next_row(text, &comment)) && sample.count < SAMPLE_LINES;
         text = cell_end(text, '\n'))
        sample.lines[sample.count++] = text;
    char best = ',';
    size_t most = 0;
    for (const char *separator = "\t;,| "; *separator; separator++) {
        const size_t lines = agreeing_lines(&sample, *separator);
        if (lines > most && (*separator != ' ' || !most)) {
            most = lines;
            best = *separator;
        }
    }
    return best == ',' && has_header && is_one_column(&sample) ? '\t' : best;
}

struct splitter {
    struct gm_arena *arena;
    struct gm_sheet *sheet;
    struct gm_sheet_row row;
    bool is_row_open;
    uint32_t *cells;
    char *text;
    uint32_t text_length;
};

static void on_cell(void *field, size_t length, void *context)
{
    struct splitter *splitter = context;
    if (!field && splitter->sheet->separator == ' ')
        return;
    const char *text = field ? field : "";
    for (; length && g_ascii_isspace(*text); length--)
        text++;
    while (length && g_ascii_isspace(text[length - 1]))
        length--;
    memcpy(splitter->text + splitter->text_length, text, length);
    splitter->cells[splitter->row.first + splitter->row.count++] = splitter->text_length;
    splitter->text_length += (uint32_t)length + 1;
    splitter->row.filled += length > 0;
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    struct splitter *splitter = context;
    GM_PUSH(splitter->arena, &splitter->sheet->rows, splitter->row);
    splitter->row = (struct gm_sheet_row){.first = splitter->row.first + splitter->row.count};
    splitter->is_row_open = false;
}

/* libcsv does not tell where a row starts, so it is fed a line at a time, from byte `start` on. */
static bool split(struct splitter *splitter, struct csv_parser *parser, size_t start)
{
    const struct gm_source *source = splitter->sheet->source;
    for (size_t at = start; at < source->length;) {
        const char *line = source->text + at;
        const size_t length = strcspn(line, "\r\n");
        const bool is_continued = splitter->is_row_open;
        const bool is_comment_row = at == start && splitter->sheet->starts_with_comment;
        if (!is_continued)
            splitter->row.offset = (uint32_t)at;
        at += length + 1 + (line[length] == '\r' && line[length + 1] == '\n');
        if (!is_continued && !is_comment_row && is_comment(line))
            continue;
        /* A quote inside a cell, as in 5" nail, is harmless. But where a row runs over its line's
         * end, the quotes must be right, or a lost one would swallow rows. */
        csv_set_opts(parser, CSV_EMPTY_IS_NULL | CSV_REPALL_NL | (is_continued ? CSV_STRICT : 0));
        csv_set_quote(parser, is_comment_row ? '\0' : '"');
        splitter->is_row_open = true;
        if (csv_parse(parser, line, length, on_cell, on_row, splitter) != length ||
            csv_parse(parser, "\n", 1, on_cell, on_row, splitter) != 1)
            return false;
    }
    return !splitter->is_row_open;
}

/* The decimal mark: the one that the user named, or else the only one that the cells show. */
static struct gm_notation find_notation(const struct gm_sheet *sheet, size_t cell_count,
                                        enum gm_decimal_mark named)
{
    bool has_comma = sheet->separator == ';';
    for (size_t i = 0; i < cell_count && !has_comma; i++)
        has_comma = strchr(sheet->text + sheet->cells[i], ',');
    /* Where commas only part cells, a point is a point, whatever is named for other files. */
    if (named && (has_comma || sheet->separator != ','))
        return (struct gm_notation){.mark = named};
    if (!has_comma)
        return (struct gm_notation){.mark = GM_POINT};
    bool shows[GM_MARK_COUNT] = {false};
    for (size_t i = 0; i < cell_count; i++)
        shows[gm_mark_shown(sheet->text + sheet->cells[i])] = true;
    if (shows[GM_POINT] == shows[GM_COMMA])
        return (struct gm_notation){.is_point_usual = sheet->separator != ';'};
    const enum gm_decimal_mark comma = sheet->separator == ',' ? GM_NO_MARK : GM_COMMA;
    return (struct gm_notation){.mark = shows[GM_POINT] ? GM_POINT : comma};
}

struct gm_sheet *gm_sheet_parse(const struct gm_data *data, const struct gm_source *source,
                                bool has_header)
{
    struct gm_arena *arena = data->arena;
    struct gm_sheet *sheet = GM_NEW(arena, struct gm_sheet, 1);
    const char *text = source->text + gm_mark_length(source->text), *start = text;
    if (has_header)
        next_row(text, &start);
    sheet->source = source;
    sheet->starts_with_comment = start != text;
    sheet->separator = find_separator(text, has_header);
    /* A separator or a line break follows each cell, so the cells and their 0s fit in the text's
     * length. */
    size_t most_cells = 1;
    for (const char *at = source->text; *at; at++)
        most_cells += *at == sheet->separator || *at == '\n' || *at == '\r';
    struct splitter splitter = {.arena = arena,
                                .sheet = sheet,
                                .cells = GM_NEW(arena, uint32_t, most_cells),
                                .text = GM_NEW(arena, char, source->length + 1)};
    sheet->cells = splitter.cells;
    sheet->text = splitter.text;

    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)sheet->separator);
    csv_set_blk_size(&parser, FIELD_BLOCK);
    const bool is_split = split(&splitter, &parser, (size_t)(start - source->text));
    csv_free(&parser);
    if (!is_split) {
        gm_reject(data->diag, gm_bytes(source, splitter.row.offset, splitter.row.offset + 1),
                  "end the cell with a quote, and write a quote inside it as \"\"",
                  "a quote that opens in this row is not closed");
        return NULL;
    }
    sheet->notation = find_notation(sheet, splitter.row.first, data->decimal_mark);
    return sheet;
}

struct gm_span gm_sheet_span(const struct gm_sheet *sheet, size_t row, size_t column)
{
    const char *text = sheet->source->text, *begin = text + sheet->rows.items[row].offset;
    const char *end = cell_end(begin, sheet->separator);
    for (; column && *end == sheet->separator; column--) {
        begin = end + 1;
        end = cell_end(begin, sheet->separator);
    }
    return gm_bytes(sheet->source, (size_t)(begin - text) + strspn(begin, " "),
                    (size_t)(end - text));
}
