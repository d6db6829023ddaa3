#include "data/sheet.h"

#include "data/spelling.h"

#include <csv.h>
#include <glib.h>
#include <string.h>

enum { SAMPLE_LINES = 64, FIELD_BLOCK = 1 << 16 };

/* The first lines that hold anything, each ending at a line break or at the end of the text. */
struct sample {
    const char *lines[SAMPLE_LINES];
    size_t count;
};

static struct sample sample_lines(const char *at)
{
    struct sample sample = {0};
    for (at += strspn(at, " \r\n"); *at && sample.count < SAMPLE_LINES; at += strspn(at, " \r\n")) {
        sample.lines[sample.count++] = at;
        for (bool is_quoted = false; *at && (is_quoted || !strchr("\r\n", *at)); at++)
            is_quoted ^= *at == '"';
    }
    return sample;
}

static size_t count_separators(const char *line, char separator)
{
    size_t count = 0;
    for (bool is_quoted = false; *line && (is_quoted || !strchr("\r\n", *line)); line++) {
        is_quoted ^= *line == '"';
        /* A run of spaces is one separator, and none at the end of a line. */
        count +=
            !is_quoted && *line == separator && (separator != ' ' || !strchr(" \r\n", line[1]));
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

/* Commas and spaces also stand inside cells, so they lose a tie. */
static char find_separator(const char *text, bool has_header)
{
    const struct sample sample = sample_lines(text);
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

static int is_padding(unsigned char byte)
{
    return byte == ' ';
}

static int is_never_padding(unsigned char byte)
{
    (void)byte;
    return 0;
}

static void start_parser(struct csv_parser *parser, char separator)
{
    csv_init(parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(parser, (unsigned char)separator);
    csv_set_space_func(parser, separator == ' ' ? is_never_padding : is_padding);
    csv_set_blk_size(parser, FIELD_BLOCK);
}

/* A quote inside a cell, as in 5" nail, is harmless. But where a row runs over its line's end, the
 * quotes must be right, or a lost one would swallow rows. */
static void set_strict(struct csv_parser *parser, bool is_strict)
{
    csv_set_opts(parser, CSV_EMPTY_IS_NULL | CSV_REPALL_NL |
                             (is_strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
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

/* libcsv tells no places, so it is fed a line at a time. */
static bool split(struct splitter *splitter, struct csv_parser *parser)
{
    const struct gm_source *source = splitter->sheet->source;
    for (size_t at = gm_mark_length(source->text); at < source->length;) {
        const char *line = source->text + at;
        const size_t length = strcspn(line, "\r\n");
        if (!splitter->is_row_open)
            splitter->row.offset = (uint32_t)at;
        set_strict(parser, splitter->is_row_open);
        splitter->is_row_open = true;
        if (csv_parse(parser, line, length, on_cell, on_row, splitter) != length ||
            csv_parse(parser, "\n", 1, on_cell, on_row, splitter) != 1)
            return false;
        at += length + 1 + (line[length] == '\r' && line[length + 1] == '\n');
    }
    return !splitter->is_row_open;
}

static enum gm_mark_hint find_hint(const struct gm_sheet *sheet, size_t cell_count)
{
    bool shows[GM_MARK_COUNT] = {false};
    bool may_show_comma = sheet->separator == ';';
    for (size_t i = 0; i < cell_count && !may_show_comma; i++)
        may_show_comma = strchr(sheet->text + sheet->cells[i], ',');
    if (!may_show_comma)
        return GM_HINT_POINT;
    for (size_t i = 0; i < cell_count; i++) {
        const char *word = sheet->text + sheet->cells[i];
        double value;
        if (!strpbrk(word, ".,"))
            continue;
        const bool has_point = gm_parse_local(word, GM_POINT, &value);
        if (has_point != gm_parse_local(word, GM_COMMA, &value))
            shows[has_point ? GM_POINT : GM_COMMA] = true;
    }
    if (shows[GM_POINT] && !shows[GM_COMMA])
        return GM_HINT_POINT;
    if (shows[GM_COMMA] && !shows[GM_POINT])
        return sheet->separator == ',' ? GM_HINT_NONE : GM_HINT_COMMA;
    return sheet->separator == ';' ? GM_HINT_NONE : GM_HINT_POINT_BY_DEFAULT;
}

struct gm_sheet *gm_sheet_parse(struct gm_arena *arena, struct gm_diag *diag,
                                const struct gm_source *source, bool has_header)
{
    struct gm_sheet *sheet = GM_NEW(arena, struct gm_sheet, 1);
    sheet->source = source;
    sheet->separator = find_separator(source->text + gm_mark_length(source->text), has_header);
    /* Each cell ends at a byte of its own, which leaves room for its 0. */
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
    start_parser(&parser, sheet->separator);
    const bool is_split = split(&splitter, &parser);
    csv_free(&parser);
    if (!is_split) {
        gm_error(diag, gm_bytes(source, splitter.row.offset, splitter.row.offset + 1),
                 "a quote that opens in this row is not closed");
        gm_help(diag, "end the cell with a quote, and write a quote inside it as \"\"");
        return NULL;
    }
    sheet->hint = find_hint(sheet, splitter.row.first);
    return sheet;
}

struct finder {
    bool skips_empty;
    size_t cells;
    bool has_cell_ended, has_row_ended;
};

static void count_cell(void *field, size_t length, void *context)
{
    (void)length;
    struct finder *finder = context;
    finder->cells += field || !finder->skips_empty;
    finder->has_cell_ended = true;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct finder *)context)->has_row_ended = true;
}

struct gm_span gm_sheet_span(const struct gm_sheet *sheet, size_t row, size_t column)
{
    const struct gm_source *source = sheet->source;
    struct finder finder = {.skips_empty = sheet->separator == ' '};
    struct csv_parser parser;
    start_parser(&parser, sheet->separator);
    set_strict(&parser, false);
    size_t begin = sheet->rows.items[row].offset, end = begin;
    for (; end < source->length; end++) {
        finder.has_cell_ended = false;
        csv_parse(&parser, source->text + end, 1, count_cell, end_row, &finder);
        if (finder.cells > column || finder.has_row_ended)
            break;
        if (finder.has_cell_ended)
            begin = end + 1;
    }
    csv_free(&parser);
    return gm_bytes(source, MIN(begin + strspn(source->text + begin, " "), end), end);
}
