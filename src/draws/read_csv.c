/* Saved draws may be far larger than memory, so unlike a data file they are parsed as a stream:
 * once to count each chain's rows, and once for the numbers. Only rows that are out of order are
 * held in memory, to be sorted. */
#include "draws/escape.h"
#include "draws/reading.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_NUMBERS = 1 << 15 };

enum role { ELEMENT, CHAIN, ITERATION, IGNORED };

struct chain {
    double number, last_iteration;
    size_t index, length;
};

struct chains GM_LIST(struct chain *);

struct gm_csv_survey {
    struct chains chains; /* by their numbers */
    size_t warmup;        /* the rows before Stan's draws */
    bool is_shuffled;
};

struct row {
    size_t chain, line;
    double iteration;
    const double *values;
};

/* One reading of the file. */
struct pass {
    struct gm_lines *lines;
    struct gm_arena *arena;
    struct csv_parser parser;
    bool has_failed;
    struct GM_LIST(const char *) headings;
    enum role *roles; /* NULL until the header has been read */
    size_t column, element, row;
    GHashTable *by_number;
    struct chain *chain;
    double iteration;
    bool has_iterations, is_stan, is_in_warmup;
    struct gm_csv_survey survey;
    /* Only in the second pass: the rows that have not been handed over. */
    const struct gm_saved_file *file;
    struct gm_listener *listener;
    double *rows;
    size_t width, count, most, owner;
    struct GM_LIST(struct row) held;
};

/* The column with the earliest of these names gets the role, and the others are ignored. */
static bool assign_role(struct pass *pass, enum role role, const char *const *names)
{
    bool is_found = false;
    for (; *names; names++)
        for (size_t column = 0; column < pass->headings.count; column++)
            if (!g_ascii_strcasecmp(pass->headings.items[column], *names)) {
                pass->roles[column] = is_found ? IGNORED : role;
                is_found = true;
            }
    return is_found;
}

/* A variable may be called chain or draw, so those names count only if there is no .chain or
 * chain__. */
static void assign_roles(struct pass *pass)
{
    typedef const char *const names[];
    pass->roles = GM_NEW(pass->arena, enum role, pass->headings.count);
    const bool is_marked = assign_role(pass, CHAIN, (names){".chain", "chain__", NULL});
    const bool is_plain = !is_marked && assign_role(pass, CHAIN, (names){"chain", NULL});
    pass->has_iterations =
        assign_role(pass, ITERATION, (names){".iteration", "iter__", ".draw", "draw__", NULL}) ||
        (is_plain && assign_role(pass, ITERATION, (names){"iteration", "draw", "iter", NULL})) ||
        (!is_marked && assign_role(pass, ITERATION, (names){"iteration", NULL}));
    size_t width = 0;
    for (size_t column = 0; column < pass->headings.count; column++) {
        if (!*pass->headings.items[column])
            pass->roles[column] = IGNORED;
        width += pass->roles[column] == ELEMENT;
    }
    if (pass->listener && width != pass->width)
        pass->has_failed = !gm_lines_fail(pass->lines, "the file changed while it was being read");
}

static void choose_chain(struct pass *pass, double number)
{
    if (pass->chain && pass->chain->number == number)
        return;
    pass->chain = g_hash_table_lookup(pass->by_number, &number);
    if (pass->chain)
        return;
    pass->chain = GM_NEW(pass->arena, struct chain, 1);
    *pass->chain = (struct chain){.number = number, .index = pass->survey.chains.count};
    GM_PUSH(pass->arena, &pass->survey.chains, pass->chain);
    g_hash_table_insert(pass->by_number, &pass->chain->number, pass->chain);
}

static bool read_cell(struct pass *pass, enum role role, const char *text)
{
    if (role == ELEMENT && pass->listener)
        return gm_lines_number(pass->lines, text,
                               &pass->rows[pass->count * pass->width + pass->element++]);
    if (role != CHAIN && role != ITERATION)
        return true;
    double number;
    if (!gm_lines_number(pass->lines, text, &number))
        return false;
    if (number != floor(number))
        return gm_lines_fail(pass->lines, "this row has no %s number",
                             role == CHAIN ? "chain" : "iteration");
    if (role == CHAIN)
        choose_chain(pass, number);
    else
        pass->iteration = number;
    return true;
}

static void take_cell(void *field, size_t length, void *context)
{
    struct pass *pass = context;
    const char *text = length ? field : "";
    const size_t column = pass->column++;
    /* Semicolons go with decimal commas, and a point among them could part thousands. */
    if (length && pass->roles && !pass->has_failed && csv_get_delim(&pass->parser) == ';') {
        if (strchr(text, '.'))
            pass->has_failed =
                !gm_lines_fail(pass->lines, "with semicolons, write decimal commas and no points");
        g_strdelimit(field, ",", '.');
    }
    if (!pass->roles)
        GM_PUSH(pass->arena, &pass->headings, gm_format(pass->arena, "%s", gm_csv_original(text)));
    else if (column < pass->headings.count && !pass->has_failed)
        pass->has_failed = !read_cell(pass, pass->roles[column], text);
}

static void hand_over(struct pass *pass)
{
    if (pass->count && !pass->has_failed)
        pass->has_failed = !pass->listener->take(
            pass->listener, (struct gm_block){pass->owner, pass->count, pass->rows});
    pass->count = 0;
}

static void keep_row(struct pass *pass, size_t chain)
{
    if (chain != pass->owner) {
        const double *row = pass->rows + pass->count * pass->width;
        hand_over(pass);
        memmove(pass->rows, row, pass->width * sizeof *row);
        pass->owner = chain;
    }
    if (++pass->count == pass->most)
        hand_over(pass);
}

static void take_row(struct pass *pass)
{
    if (!pass->chain)
        choose_chain(pass, 1);
    struct chain *chain = pass->chain;
    pass->survey.is_shuffled |=
        pass->has_iterations && chain->length && pass->iteration <= chain->last_iteration;
    chain->last_iteration = pass->iteration;
    chain->length++;
    if (!pass->listener || pass->row <= pass->file->survey->warmup)
        return;
    if (pass->file->survey->is_shuffled)
        GM_PUSH(pass->arena, &pass->held,
                (struct row){chain->index, pass->lines->number, pass->iteration,
                             GM_COPY(pass->arena, double, pass->rows, pass->width)});
    else
        keep_row(pass, chain->index);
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
        pass->row++;
        take_row(pass);
    }
    pass->column = pass->element = 0;
}

/* CmdStan and RStan say in comments whether the warm-up was saved, and where it ends. The first row
 * of a variational fit is its mean. */
static void read_comment(struct pass *pass, const char *text)
{
    char key[16], value[16];
    if (g_str_has_prefix(text, "# Adaptation terminated") && !pass->survey.warmup) {
        pass->survey.warmup = pass->row;
        pass->is_in_warmup = false;
    } else if (!pass->roles && sscanf(text, "# %15[a-z_] = %15s", key, value) == 2) {
        pass->is_stan |= !strcmp(key, "method");
        pass->is_in_warmup |= !strcmp(key, "save_warmup") && strchr("1t", *value);
        pass->survey.warmup |= !strcmp(key, "method") && !strcmp(value, "variational");
    }
}

/* The first separator of the header, after any quoted name. */
static unsigned char separator_of(const char *header)
{
    const char *found = strpbrk(*header == '"' ? strchrnul(header + 1, '"') : header, ",;\t");
    return found ? (unsigned char)*found : ',';
}

/* A spreadsheet saves a blank row with its separators. */
static bool is_blank(const char *line)
{
    return *line && !line[strspn(line, ",; \t\r\n")];
}

static bool parse(struct pass *pass, const struct gm_saved_file *file, struct gm_diag *diag)
{
    GM_LINES(lines);
    if (!gm_lines_open_saved(&lines, file, diag))
        return false;
    struct csv_parser *parser = &pass->parser;
    csv_init(parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
    pass->lines = &lines;
    pass->by_number = g_hash_table_new(g_double_hash, g_double_equal);
    for (size_t i = 0; file->survey && i < file->survey->chains.count; i++)
        choose_chain(pass, file->survey->chains.items[i]->number);
    bool is_csv = true;
    while (is_csv && !pass->has_failed && gm_lines_next(&lines)) {
        const size_t skip = lines.number == 1 ? gm_mark_length(lines.text) : 0;
        const char *text = lines.text + skip;
        if (!pass->headings.count)
            csv_set_delim(parser, separator_of(text));
        if (*text == '#')
            read_comment(pass, text);
        else if (!is_blank(text))
            is_csv = !memchr(lines.text, 0, lines.length) &&
                     csv_parse(parser, text, lines.length - skip, take_cell, end_row, pass) ==
                         lines.length - skip;
    }
    if (!pass->has_failed && (!is_csv || csv_fini(parser, take_cell, end_row, pass)))
        pass->has_failed = !gm_lines_fail(&lines, "this is not a CSV of draws");
    csv_free(parser);
    g_hash_table_destroy(pass->by_number);
    pass->lines = NULL;
    return !pass->has_failed;
}

/* Stan writes m[1,2] as m.1.2. */
static const char *with_brackets(struct gm_arena *arena, const char *name)
{
    const char *dot = strchr(name, '.');
    if (!dot || !dot[1] || dot[strspn(dot, ".0123456789")])
        return name;
    return g_strdelimit(gm_format(arena, "%.*s[%s]", (int)(dot - name), name, dot + 1), ".", ',');
}

static int compare_chains(const void *left, const void *right)
{
    const struct chain *const *a = left, *const *b = right;
    return ((*a)->number > (*b)->number) - ((*a)->number < (*b)->number);
}

static bool survey_csv(struct gm_saved_file *file, struct gm_arena *arena, struct gm_diag *diag)
{
    struct pass pass = {.arena = arena};
    if (!parse(&pass, file, diag))
        return false;
    const struct chains *chains = &pass.survey.chains;
    if (pass.is_in_warmup || (pass.survey.warmup && chains->count > 1))
        return gm_reject(diag, GM_NOWHERE,
                         "give each chain's file as Stan wrote it, or sample with save_warmup=0",
                         "%s holds Stan's warm-up, and does not show where that ends", file->path);
    for (size_t column = 0; column < pass.headings.count; column++)
        pass.is_stan |= !strcmp(pass.headings.items[column], "lp__");
    for (size_t column = 0; column < pass.headings.count; column++) {
        const char *name = pass.headings.items[column];
        if (pass.roles[column] == ELEMENT)
            GM_PUSH(arena, &file->elements,
                    (struct gm_element){pass.is_stan ? with_brackets(arena, name) : name, NULL});
    }
    if (chains->count)
        qsort(chains->items, chains->count, sizeof(struct chain *), compare_chains);
    for (size_t chain = 0; chain < chains->count; chain++)
        GM_PUSH(arena, &file->lengths, chains->items[chain]->length - pass.survey.warmup);
    file->survey = GM_COPY(arena, struct gm_csv_survey, &pass.survey, 1);
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->chain != b->chain)
        return a->chain < b->chain ? -1 : 1;
    return (a->iteration > b->iteration) - (a->iteration < b->iteration);
}

static bool keep_held_rows(struct pass *pass, struct gm_diag *diag)
{
    struct row *rows = pass->held.items;
    if (pass->held.count)
        qsort(rows, pass->held.count, sizeof *rows, compare_rows);
    for (size_t i = 0; i < pass->held.count && !pass->has_failed; i++) {
        if (i && !compare_rows(&rows[i - 1], &rows[i]))
            return gm_reject(diag, GM_NOWHERE,
                             "give each chain its own number, in a column called .chain",
                             "%s: lines %zu and %zu are both iteration %.0f of one chain",
                             pass->file->path, rows[i - 1].line, rows[i].line, rows[i].iteration);
        memcpy(pass->rows + pass->count * pass->width, rows[i].values,
               pass->width * sizeof *pass->rows);
        keep_row(pass, rows[i].chain);
    }
    return true;
}

static bool read_csv(const struct gm_saved_file *file, struct gm_listener *listener,
                     struct gm_diag *diag)
{
    struct pass pass = {.arena = gm_arena_new(),
                        .file = file,
                        .listener = listener,
                        .width = file->elements.count,
                        .most = gm_block_draws(file, BLOCK_NUMBERS)};
    pass.rows = GM_NEW(pass.arena, double, pass.most *pass.width);
    const bool is_parsed = parse(&pass, file, diag) && keep_held_rows(&pass, diag);
    hand_over(&pass);
    gm_arena_free(pass.arena);
    return is_parsed && !pass.has_failed;
}

const struct gm_reader_kind gm_csv_reader = {survey_csv, read_csv};
