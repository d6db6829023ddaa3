#include "data/read_r.h"

#include "data/column_names.h"
#include "data/r_values.h"

#include <glib.h>
#include <string.h>

/* A column of a WinBUGS table: Y[,2,1] has the rank 3, and the subscripts 2 and 1 after its row. */
struct column {
    const struct gm_r_node *table, *heading;
    int rank;
    size_t subscripts[GM_MAX_RANK];
};

/* What one name stands for: a value, or else columns. */
struct entry {
    struct gm_span span;
    const struct gm_r_node *value;
    enum gm_r_dialect dialect;
    struct GM_LIST(struct column) columns;
};

struct gm_r_file {
    const struct gm_r_tree *tree;
    struct gm_labels labels;
    struct GM_LIST(struct entry *) entries; /* one for each label */
};

struct listing {
    const struct gm_data *data;
    struct gm_input *input;
    struct gm_r_file *file;
    GHashTable *tabled; /* the entries that are columns, by name */
};

bool gm_r_is_likely(const struct gm_input *input)
{
    enum { START_BYTES = 256 };
    const char *text = input->source.text + gm_mark_length(input->source.text);
    for (text += strspn(text, " \t\r\n"); *text == '#'; text += strspn(text, " \t\r\n"))
        text += strcspn(text, "\r\n");
    g_autofree char *start = g_strndup(text, START_BYTES);
    return g_regex_match_simple("[\"'`]? [\\w.\\x80-\\xFF]+ [\"'`]? \\s* <- |"
                                "(list|structure|c) \\( | list \\s+ \\( \\s* [\\w.]+ \\s* = |"
                                "[\\w.]+ \\[ [ ]* (, [ ]* \\d+ [ ]*)* \\] (\\s|$)",
                                start, G_REGEX_RAW | G_REGEX_ANCHORED | G_REGEX_EXTENDED, 0);
}

static struct gm_span span_of(const struct gm_input *input, const struct gm_r_node *node)
{
    return node->label ? gm_bytes(&input->source, node->label_begin, node->label_end)
                       : gm_bytes(&input->source, node->begin, node->end);
}

static struct entry *add_entry(const struct listing *l, const char *name, struct entry entry)
{
    struct gm_arena *arena = l->data->arena;
    struct entry *kept = GM_COPY(arena, struct entry, &entry, 1);
    GM_PUSH(arena, &l->file->entries, kept);
    GM_PUSH(arena, &l->file->labels, gm_label_new(arena, name));
    return kept;
}

static void add_value(const struct listing *l, const struct gm_r_node *value,
                      enum gm_r_dialect dialect)
{
    /* These choose JAGS's random numbers. */
    static const char *const ignored[] = {".RNG.name", ".RNG.seed", ".RNG.state", NULL};
    const char *name = value->label ? value->label : "";
    if (!g_strv_contains(ignored, name))
        add_entry(l, name, (struct entry){span_of(l->input, value), value, .dialect = dialect});
}

static bool add_members(const struct listing *l, const struct gm_r_node *list, bool is_assigned)
{
    for (size_t i = 0; i < gm_r_part_count(list); i++) {
        const struct gm_r_node *member = &list->parts->items[i];
        if (member->label)
            add_value(l, member, is_assigned ? GM_R_ASSIGNED_LIST : GM_R_BARE_LIST);
        else if (!is_assigned)
            return gm_reject(l->data->diag, span_of(l->input, member),
                             gm_r_list_of(member)
                                 ? "for starts that differ by chain, give one --init file for each"
                                 : "write list(N = 2, y = c(1.5, 3))",
                             "a value in the list has no name");
    }
    return true;
}

/* A row may run over several lines, but starts on a new one, or else a lost cell would shift the
 * others in silence. */
static bool check_rows(const struct listing *l, const struct gm_r_node *table)
{
    const struct gm_source *source = &l->input->source;
    const uint32_t *offsets = l->file->tree->offsets + table->first;
    const size_t width = table->parts->count;
    if (!table->count)
        return gm_reject(l->data->diag, span_of(l->input, table), NULL,
                         "the table has no rows of numbers");
    for (size_t row = 0; row < table->count; row += width) {
        const size_t next = row + width;
        bool is_whole = next == table->count;
        for (uint32_t at = next < table->count ? offsets[next] : 0;
             at && !is_whole && at > offsets[next - 1]; at--)
            is_whole = source->text[at - 1] == '\n' || source->text[at - 1] == '\r';
        if (!is_whole)
            return gm_reject(l->data->diag, gm_bytes(source, offsets[row], offsets[row] + 1),
                             "give every row a cell for each column, with NA for a missing value",
                             "a row does not have the %zu cell%s of the table's header", width,
                             width == 1 ? "" : "s");
    }
    return true;
}

static bool add_column(const struct listing *l, const struct gm_r_node *table,
                       const struct gm_r_node *heading)
{
    const struct gm_span span = span_of(l->input, heading);
    struct column column = {table, heading, .rank = 1};
    for (const char *at = heading->text; (at = strchr(at, ','));) {
        if (column.rank == GM_MAX_RANK)
            return gm_reject(l->data->diag, span, NULL, "an array has at most four dimensions");
        const guint64 subscript = g_ascii_strtoull(++at, NULL, 10);
        if (subscript < 1 || subscript > GM_MAX_ELEMENTS)
            return gm_reject(l->data->diag, span, NULL, "an index must be from 1 to %zu",
                             GM_MAX_ELEMENTS);
        column.subscripts[column.rank++] = subscript;
    }
    char *name = gm_arena_text(l->data->arena, heading->text, strcspn(heading->text, " ["));
    struct entry *entry = g_hash_table_lookup(l->tabled, name);
    if (!entry) {
        entry = add_entry(l, name, (struct entry){.span = span});
        g_hash_table_insert(l->tabled, name, entry);
    }
    GM_PUSH(l->data->arena, &entry->columns, column);
    return true;
}

static bool add_statement(const struct listing *l, const struct gm_r_node *statement)
{
    if (statement->kind == GM_R_TABLE) {
        for (size_t i = 0; i < statement->parts->count; i++)
            if (!add_column(l, statement, &statement->parts->items[i]))
                return false;
        return check_rows(l, statement);
    }
    const struct gm_r_node *list = gm_r_list_of(statement);
    const bool is_whole_file = l->input->name && l->file->tree->statements.count == 1;
    if (statement->label || is_whole_file)
        add_value(l, statement, GM_R_DUMP);
    if (is_whole_file || (statement->label && !list))
        return true;
    if (list)
        return add_members(l, list, statement->label != NULL);
    return gm_reject(l->data->diag, span_of(l->input, statement),
                     "gmrun runs no R code: write each value as in y <- c(1.5, 3), or in R save "
                     "them with dump()",
                     "this is not a name with its value, a list, or a row of a table");
}

bool gm_r_file_parse(const struct gm_data *data, struct gm_input *input)
{
    struct gm_r_file *file = GM_NEW(data->arena, struct gm_r_file, 1);
    file->tree = gm_r_tree_read(data->arena, data->diag, &input->source);
    if (!file->tree)
        return false;
    input->r = file;
    input->labels = &file->labels;
    g_autoptr(GHashTable) tabled = g_hash_table_new(g_str_hash, g_str_equal);
    const struct listing listing = {data, input, file, tabled};
    for (size_t i = 0; i < file->tree->statements.count; i++)
        if (!add_statement(&listing, &file->tree->statements.items[i]))
            return false;
    return true;
}

static size_t row_count(const struct column *column)
{
    return column->table->count / column->table->parts->count;
}

static bool measure_columns(const struct gm_request *request, const struct entry *entry,
                            struct gm_datum *datum)
{
    datum->rank = entry->columns.items[0].rank;
    datum->extents[0] = row_count(&entry->columns.items[0]);
    for (size_t i = 0; i < entry->columns.count; i++) {
        const struct column *column = &entry->columns.items[i];
        if (column->rank != datum->rank || row_count(column) != datum->extents[0])
            return gm_unreadable(request, span_of(request->input, column->heading), NULL,
                                 "its columns differ in their number of %s",
                                 column->rank != datum->rank ? "indices" : "rows");
        for (int d = 1; d < datum->rank; d++)
            datum->extents[d] = MAX(datum->extents[d], column->subscripts[d]);
    }
    datum->count = 1;
    for (int d = 0; d < datum->rank; d++)
        if ((datum->count *= datum->extents[d]) > GM_MAX_ELEMENTS)
            return gm_unreadable(request, entry->span, NULL,
                                 "it has more values than the limit of %zu", GM_MAX_ELEMENTS);
    return true;
}

/* The columns that no table gives are missing. */
static bool read_columns(const struct gm_request *request, const struct entry *entry,
                         struct gm_datum *datum)
{
    if (!measure_columns(request, entry, datum))
        return false;
    const struct gm_r_tree *tree = request->input->r->tree;
    const size_t rows = datum->extents[0], width = datum->count / rows;
    double *values = gm_arena_doubles(request->arena, datum->count);
    uint32_t *offsets = GM_NEW(request->arena, uint32_t, datum->count);
    for (size_t i = 0; i < datum->count; i++) {
        values[i] = gm_missing();
        offsets[i] = entry->span.begin;
    }
    for (size_t i = 0; i < entry->columns.count; i++) {
        const struct column *column = &entry->columns.items[i];
        const struct gm_r_nodes *headings = column->table->parts;
        size_t to = 0, from = column->table->first + (size_t)(column->heading - headings->items);
        for (int d = 1; d < datum->rank; d++)
            to = to * datum->extents[d] + column->subscripts[d] - 1;
        if (offsets[to] != entry->span.begin)
            return gm_unreadable(request, span_of(request->input, column->heading), NULL,
                                 "a second column has that heading");
        for (; to < datum->count; to += width, from += headings->count) {
            values[to] = tree->numbers[from];
            offsets[to] = tree->offsets[from];
        }
    }
    datum->values = values;
    datum->cells =
        GM_COPY(request->arena, struct gm_cells, &(struct gm_cells){.offsets = offsets}, 1);
    return true;
}

static bool read_entry(const struct gm_request *request, const struct entry *entry,
                       struct gm_datum *datum)
{
    datum->span = entry->span;
    return entry->value ? gm_r_read_value(request, request->input->r->tree, entry->value,
                                          entry->dialect, datum)
                        : read_columns(request, entry, datum);
}

enum gm_lookup gm_r_find(const struct gm_request *request, struct gm_datum *datum)
{
    const struct gm_r_file *file = request->input->r;
    size_t index = 0;
    if (request->input->name && file->entries.count != 1) {
        gm_unreadable(request, gm_bytes(&request->input->source, 0, 0), "read it without a name",
                      "it holds %zu arrays, not one", file->entries.count);
        return GM_DATUM_BAD;
    }
    if (!request->input->name) {
        const struct gm_match match = gm_labels_match(&file->labels, request);
        if (match.likeness == GM_UNLIKE)
            return GM_DATUM_ABSENT;
        index = match.index;
        /* Only a match in another letter case depends on the count. */
        struct gm_request quiet = *request;
        quiet.diag = &(struct gm_diag){0};
        struct gm_datum counted = *datum;
        if (match.likeness == GM_OTHER_CASE)
            read_entry(&quiet, file->entries.items[index], &counted);
        if (!gm_take_match(match, request, counted.count, datum))
            return GM_DATUM_ABSENT;
        if (match.rival) {
            gm_unreadable(request, file->entries.items[match.rival]->span, "remove one of them",
                          "a second value has that name");
            return GM_DATUM_BAD;
        }
    }
    return read_entry(request, file->entries.items[index], datum) ? GM_DATUM_FOUND : GM_DATUM_BAD;
}
