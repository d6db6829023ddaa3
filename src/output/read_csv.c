/* Saved draws may be far larger than memory, so unlike a data file they are parsed as a stream:
 * once to count each chain's rows, and once for the numbers. */
#include "output/escape.h"
#include "output/reading.h"

#include <csv.h>
#include <math.h>
#include <string.h>

enum { BLOCK_NUMBERS = 1 << 15 };

enum role { ELEMENT, CHAIN, IGNORED };

struct pass {
    struct gm_lines *lines;
    struct gm_arena *arena;
    bool has_failed;
    struct GM_LIST(const char *) headings;
    enum role *roles; /* NULL until the header has been read */
    size_t column, element;
    GHashTable *chains; /* from a number in the file to the chain's count of rows */
    struct chain *chain;
    struct GM_LIST(struct chain *) order;
    /* Only in the second pass: the rows that have not been handed over. */
    const struct gm_block_taker *taker;
    double *rows;
    size_t width, count, most;
    const struct chain *owner;
};

struct chain {
    double number;
    size_t index, length;
};

static bool has_heading(const struct pass *pass, const char *heading)
{
    for (size_t column = 0; column < pass->headings.count; column++)
        if (!strcmp(pass->headings.items[column], heading))
            return true;
    return false;
}

/* R's posterior writes the counting columns with a dot, and ArviZ without. */
static void assign_roles(struct pass *pass)
{
    const size_t dot = !has_heading(pass, ".chain") && has_heading(pass, "chain");
    size_t width = 0;
    pass->roles = GM_NEW(pass->arena, enum role, pass->headings.count);
    for (size_t column = 0; column < pass->headings.count; column++) {
        const char *heading = pass->headings.items[column];
        if (!strcmp(heading, &".chain"[dot]))
            pass->roles[column] = CHAIN;
        else if (!*heading || !strcmp(heading, &".iteration"[dot]) ||
                 !strcmp(heading, &".draw"[dot]))
            pass->roles[column] = IGNORED;
        else
            width++;
    }
    if (pass->taker && width != pass->width)
        pass->has_failed = !gm_lines_fail(pass->lines, "the file changed while it was being read");
}

static void choose_chain(struct pass *pass, double number)
{
    if (pass->chain && pass->chain->number == number)
        return;
    pass->chain = g_hash_table_lookup(pass->chains, &number);
    if (pass->chain)
        return;
    pass->chain = GM_NEW(pass->arena, struct chain, 1);
    *pass->chain = (struct chain){number, pass->order.count, 0};
    GM_PUSH(pass->arena, &pass->order, pass->chain);
    g_hash_table_insert(pass->chains, &pass->chain->number, pass->chain);
}

static bool read_cell(struct pass *pass, enum role role, const char *text)
{
    if (role == ELEMENT && pass->taker)
        return gm_lines_number(pass->lines, text,
                               &pass->rows[pass->count * pass->width + pass->element++]);
    if (role != CHAIN)
        return true;
    double number;
    if (!gm_lines_number(pass->lines, text, &number))
        return false;
    if (!(fabs(number) < UINT32_MAX))
        return gm_lines_fail(pass->lines, "this row has no chain number");
    choose_chain(pass, number);
    return true;
}

static void take_cell(void *field, size_t length, void *context)
{
    struct pass *pass = context;
    const char *text = length ? field : "";
    const size_t column = pass->column++;
    if (!pass->roles)
        GM_PUSH(pass->arena, &pass->headings, gm_format(pass->arena, "%s", gm_csv_original(text)));
    else if (column < pass->headings.count && !pass->has_failed)
        pass->has_failed = !read_cell(pass, pass->roles[column], text);
}

static void hand_over(struct pass *pass)
{
    if (pass->count && !pass->has_failed)
        pass->has_failed = !pass->taker->take(
            pass->taker->context, (struct gm_block){pass->owner->index, pass->count, pass->rows});
    pass->count = 0;
}

static void keep_row(struct pass *pass)
{
    if (pass->chain != pass->owner) {
        const double *row = pass->rows + pass->count * pass->width;
        hand_over(pass);
        memmove(pass->rows, row, pass->width * sizeof *row);
        pass->owner = pass->chain;
    }
    if (++pass->count == pass->most)
        hand_over(pass);
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    struct pass *pass = context;
    if (pass->has_failed)
        return;
    if (!pass->roles) {
        assign_roles(pass);
    } else if (pass->column != pass->headings.count) {
        pass->has_failed = !gm_lines_fail(pass->lines, "this row has %zu cells, but the header %zu",
                                          pass->column, pass->headings.count);
    } else {
        if (!pass->chain)
            choose_chain(pass, 1);
        pass->chain->length++;
        if (pass->taker)
            keep_row(pass);
    }
    pass->column = pass->element = 0;
}

static bool parse(struct pass *pass, const struct gm_saved_file *file, struct gm_diag *diag)
{
    GM_LINES(lines);
    if (!gm_lines_open_saved(&lines, file, diag))
        return false;
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
    pass->lines = &lines;
    pass->chains = g_hash_table_new(g_double_hash, g_double_equal);
    bool is_csv = true;
    while (is_csv && !pass->has_failed && gm_lines_next(&lines)) {
        const size_t skip = lines.number == 1 ? gm_mark_length(lines.text) : 0;
        if (lines.text[skip] != '#')
            is_csv = !memchr(lines.text, 0, lines.length) &&
                     csv_parse(&parser, lines.text + skip, lines.length - skip, take_cell, end_row,
                               pass) == lines.length - skip;
    }
    if (!pass->has_failed && (!is_csv || csv_fini(&parser, take_cell, end_row, pass)))
        pass->has_failed = !gm_lines_fail(&lines, "this is not a CSV of draws");
    csv_free(&parser);
    g_hash_table_destroy(pass->chains);
    pass->lines = NULL;
    return !pass->has_failed;
}

static bool survey_csv(struct gm_saved_file *file, struct gm_arena *arena, struct gm_diag *diag)
{
    struct pass pass = {.arena = arena};
    if (!parse(&pass, file, diag))
        return false;
    for (size_t column = 0; column < pass.headings.count; column++)
        if (pass.roles[column] == ELEMENT)
            GM_PUSH(arena, &file->elements, (struct gm_element){pass.headings.items[column], NULL});
    for (size_t chain = 0; chain < pass.order.count; chain++)
        GM_PUSH(arena, &file->lengths, pass.order.items[chain]->length);
    return true;
}

static bool read_csv(const struct gm_saved_file *file, struct gm_block_taker taker,
                     struct gm_diag *diag)
{
    struct pass pass = {.arena = gm_arena_new(),
                        .taker = &taker,
                        .width = file->elements.count,
                        .most = gm_block_draws(file, BLOCK_NUMBERS)};
    pass.rows = GM_NEW(pass.arena, double, pass.most *pass.width);
    const bool is_parsed = parse(&pass, file, diag);
    hand_over(&pass);
    gm_arena_free(pass.arena);
    return is_parsed && !pass.has_failed;
}

const struct gm_reader_kind gm_csv_reader = {survey_csv, read_csv};
