#include "data/read_json.h"

#include "data/words.h"

#include <glib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum { NO_RANK = -1 };

/* Arrays up to this length are kept without the slack of gm_arena_doubles(), and copied if the
 * model asks for them. It is a power of two, since capacities double. */
enum { SHORT_ARRAY = 256 };

/* A string among an array's values. */
struct word {
    size_t element;
    const char *text;
};

struct fault {
    const char *why;
    size_t offset;
};

/* A [ or a ] among an array's values. */
struct bracket {
    uint32_t element; /* the values before it */
    bool opens;
};

/* The value under one key. A fault in it matters only if the model asks for it. */
struct entry {
    size_t key_offset;
    int rank; /* NO_RANK until the first value shows it */
    bool has_extent[GM_MAX_RANK];
    size_t extents[GM_MAX_RANK];
    size_t count, capacity;
    double *values;
    uint32_t *offsets;
    struct GM_LIST(struct word) words;
    struct GM_LIST(struct bracket) brackets;
    struct fault fault, unevenness; /* the second is no fault in a ragged array */
};

struct gm_json {
    struct gm_labels labels;
    struct GM_LIST(struct entry *) entries; /* one for each label */
    struct entry *bare;                     /* the whole text, if it has no keys */
    size_t rows;                            /* of a data frame */
};

/* What the whole text is: one array, an object of arrays, or an array of objects. */
enum layout { LAYOUT_BARE, LAYOUT_OBJECT, LAYOUT_ROWS };

struct reader {
    struct gm_arena *arena;
    const struct gm_source *source;
    struct gm_json *json;
    yajl_handle parser;
    size_t chunk;    /* where the bytes that yajl is reading start */
    bool is_quoting; /* yajl is reading a quoted copy of NaN or Infinity, not the text */
    enum layout layout;
    GHashTable *columns; /* of a data frame: entries by key */
    struct entry *entry;
    int depth, entry_depth; /* open brackets and braces: now, and where entries start */
    size_t lengths[GM_MAX_DATA_DEPTH + 1]; /* so far, of each open array in the entry */
    guint64 next_row_key;
    const char *fault;
};

/* Where the token that was just read starts, given its length. */
static size_t token_offset(const struct reader *reader, size_t length)
{
    const size_t end = reader->is_quoting ? 0 : yajl_get_bytes_consumed(reader->parser);
    return reader->chunk + (end > length ? end - length : 0);
}

static void keep_first(struct fault *fault, size_t offset, const char *why)
{
    if (!fault->why)
        *fault = (struct fault){why, offset};
}

static void set_fault(struct entry *entry, size_t offset, const char *why)
{
    keep_first(&entry->fault, offset, why);
}

static struct entry *new_entry(struct gm_arena *arena, size_t key_offset)
{
    struct entry *entry = GM_NEW(arena, struct entry, 1);
    *entry = (struct entry){.key_offset = key_offset, .rank = NO_RANK};
    return entry;
}

/* An array that outgrows SHORT_ARRAY gets room at once for all that it could hold: one value for
 * every two bytes up to the next quote. Untouched pages cost nothing, and it need not be copied
 * again. */
static void grow(const struct reader *reader, struct entry *entry, size_t offset)
{
    const bool is_long_array = reader->layout != LAYOUT_ROWS && entry->count == SHORT_ARRAY;
    const char *text = reader->source->text + offset;
    entry->capacity = MAX(2 * entry->count, 1);
    if (is_long_array)
        entry->capacity += (size_t)(strchrnul(text, '"') - text) / 2;
    double *values = entry->count < SHORT_ARRAY ? GM_NEW(reader->arena, double, entry->capacity)
                                                : gm_arena_doubles(reader->arena, entry->capacity);
    uint32_t *offsets = GM_NEW(reader->arena, uint32_t, entry->capacity);
    for (size_t i = 0; i < entry->count; i++) {
        values[i] = entry->values[i];
        offsets[i] = entry->offsets[i];
    }
    entry->values = values;
    entry->offsets = offsets;
}

static inline void append(const struct reader *reader, struct entry *entry, double value,
                          size_t offset)
{
    if (entry->count == entry->capacity)
        grow(reader, entry, offset);
    entry->values[entry->count] = value;
    entry->offsets[entry->count++] = (uint32_t)offset;
}

static inline int add_value(struct reader *reader, double value, size_t offset)
{
    struct entry *entry = reader->entry;
    const int level = reader->depth - reader->entry_depth;
    if (level < 0) {
        reader->fault = "every row of a data frame must be an object";
        return 0;
    }
    if (entry->rank == NO_RANK)
        entry->rank = level;
    if (entry->rank != level)
        keep_first(&entry->unevenness, offset, "it mixes numbers and arrays");
    reader->lengths[level]++;
    append(reader, entry, value, offset);
    return 1;
}

static int on_null(void *context)
{
    return add_value(context, gm_missing(), token_offset(context, strlen("null")));
}

static int on_boolean(void *context, int truth)
{
    return add_value(context, truth != 0, token_offset(context, strlen(truth ? "true" : "false")));
}

static int on_number(void *context, const char *text, size_t length)
{
    struct reader *reader = context;
    /* yajl passes a number that ends the text as a copy, which ends in a 0 too. */
    const size_t offset = token_offset(reader, length);
    double value = 0;
    if (!gm_parse_decimal(text, length, &value))
        set_fault(reader->entry, offset, "a number is too large");
    return add_value(reader, value, offset);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    struct reader *reader = context;
    char *word = g_strstrip(gm_arena_text(reader->arena, (const char *)text, length));
    GM_PUSH(reader->arena, &reader->entry->words, (struct word){reader->entry->count, word});
    return add_value(reader, 0, token_offset(reader, length + 2));
}

static int descend(struct reader *reader)
{
    if (reader->depth == GM_MAX_DATA_DEPTH) {
        reader->fault = "the nesting is deeper than the limit of " G_STRINGIFY(GM_MAX_DATA_DEPTH);
        return 0;
    }
    const int level = ++reader->depth - reader->entry_depth;
    if (level > 0) {
        reader->lengths[level - 1]++;
        reader->lengths[level] = 0;
        GM_PUSH(reader->arena, &reader->entry->brackets,
                (struct bracket){(uint32_t)reader->entry->count, true});
    }
    return 1;
}

static int on_array(void *context)
{
    struct reader *reader = context;
    if (reader->layout == LAYOUT_ROWS && reader->depth < reader->entry_depth)
        return add_value(reader, 0, 0);
    return descend(reader);
}

static void close_level(struct reader *reader, int level)
{
    struct entry *entry = reader->entry;
    const size_t length = reader->lengths[level], offset = token_offset(reader, 1);
    if (entry->rank == NO_RANK)
        entry->rank = level;
    if (level > GM_MAX_RANK - (reader->layout == LAYOUT_ROWS))
        set_fault(entry, offset, "it has more than four dimensions");
    if (level > entry->rank)
        keep_first(&entry->unevenness, offset, "it mixes numbers and arrays");
    GM_PUSH(reader->arena, &entry->brackets, (struct bracket){(uint32_t)entry->count, false});
    if (entry->fault.why || entry->unevenness.why)
        return;
    if (entry->has_extent[level - 1] && entry->extents[level - 1] != length)
        keep_first(&entry->unevenness, offset,
                   gm_format(reader->arena, "its rows differ in length: %zu, and then %zu",
                             entry->extents[level - 1], length));
    entry->has_extent[level - 1] = true;
    entry->extents[level - 1] = length;
}

static int on_end(void *context)
{
    struct reader *reader = context;
    const int level = reader->depth-- - reader->entry_depth;
    if (level > 0)
        close_level(reader, level);
    return 1;
}

static int on_object(void *context)
{
    struct reader *reader = context;
    if (reader->depth == 0) {
        reader->layout = LAYOUT_OBJECT;
        reader->entry_depth = 1;
    } else if (reader->depth == 1 && reader->layout == LAYOUT_BARE && !reader->lengths[1]) {
        reader->layout = LAYOUT_ROWS;
        reader->entry_depth = 2;
    }
    reader->json->rows += reader->layout == LAYOUT_ROWS && reader->depth == 1;
    reader->next_row_key = 0;
    return descend(reader);
}

static size_t row_size(const struct entry *entry)
{
    size_t size = 1;
    for (int axis = 0; axis < entry->rank; axis++)
        size *= entry->extents[axis];
    return size;
}

/* R leaves the missing cells of a data frame's row out. Only scalar columns are filled in, so
 * that a short text cannot ask for much memory. */
static void fill_rows(const struct reader *reader, struct entry *entry, size_t rows, size_t offset)
{
    if (entry->fault.why || entry->unevenness.why || entry->count == rows * row_size(entry))
        return;
    if (entry->count > rows * row_size(entry))
        set_fault(entry, offset, "its name stands twice in one row");
    else if (entry->rank > 0 || rows * reader->json->entries.count > 16 * reader->source->length)
        set_fault(entry, offset, "rows leave it out");
    while (!entry->fault.why && entry->count < rows) {
        entry->rank = 0;
        append(reader, entry, gm_missing(), offset);
    }
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct reader *reader = context;
    struct gm_json *json = reader->json;
    const size_t offset = token_offset(reader, length + 2);
    g_autofree char *key = g_strndup((const char *)text, length);
    if (reader->depth > reader->entry_depth) {
        /* pandas writes a column as an object whose keys are row numbers. */
        guint64 row = 0;
        if (reader->depth > reader->entry_depth + 1 ||
            !g_ascii_string_to_unsigned(key, 10, reader->next_row_key, G_MAXINT64, &row, NULL))
            set_fault(reader->entry, offset, "it is an object, not a number or an array");
        reader->next_row_key = row + 1;
        return 1;
    }
    reader->entry = g_hash_table_lookup(reader->columns, key);
    if (!reader->entry) {
        char *name = gm_arena_text(reader->arena, key, strlen(key));
        reader->entry = new_entry(reader->arena, offset);
        GM_PUSH(reader->arena, &json->entries, reader->entry);
        GM_PUSH(reader->arena, &json->labels, gm_label_new(reader->arena, name));
        if (reader->layout == LAYOUT_ROWS)
            g_hash_table_insert(reader->columns, name, reader->entry);
    }
    if (reader->layout == LAYOUT_ROWS)
        fill_rows(reader, reader->entry, json->rows - 1, offset);
    return 1;
}

static bool feed(struct reader *reader, const char *text, size_t length)
{
    return yajl_parse(reader->parser, (const unsigned char *)text, length) == yajl_status_ok;
}

/* The next N or I outside strings, or the end of the text. */
static const char *next_capital(const char *at)
{
    for (at += strcspn(at, "\"NI"); *at == '"'; at += strcspn(at, "\"NI")) {
        for (at++; *at && *at != '"'; at++)
            at += *at == '\\' && at[1];
        at += *at != 0;
    }
    return at;
}

/* Python writes NaN and Infinity bare, which JSON forbids, so yajl gets them in quotes. */
static bool feed_text(struct reader *reader)
{
    const char *text = reader->source->text;
    for (const char *at = next_capital(text + reader->chunk); *at; at = next_capital(at)) {
        const char *word = at - (at > text + reader->chunk && at[-1] == '-');
        while (g_ascii_isalpha(*at))
            at++;
        double value;
        g_autofree char *bare = g_strndup(word, (size_t)(at - word));
        if (!gm_parse_word(bare, &value))
            break;
        if (!feed(reader, text + reader->chunk, (size_t)(word - text) - reader->chunk))
            return false;
        g_autofree char *quoted = g_strconcat("\"", bare, "\"", NULL);
        reader->chunk = (size_t)(word - text);
        reader->is_quoting = true;
        if (!feed(reader, quoted, strlen(quoted)))
            return false;
        reader->chunk = (size_t)(at - text);
        reader->is_quoting = false;
    }
    if (!feed(reader, text + reader->chunk, reader->source->length - reader->chunk))
        return false;
    reader->chunk = reader->source->length;
    return yajl_complete_parse(reader->parser) == yajl_status_ok;
}

static void report(const struct reader *reader, struct gm_diag *diag)
{
    const struct gm_source *source = reader->source;
    const size_t offset = token_offset(reader, 1);
    const struct gm_span place = gm_bytes(source, offset, offset + 1);
    unsigned char *message = yajl_get_error(reader->parser, 0, NULL, 0);
    const char *reason = g_strchomp((char *)message);
    if (reader->fault)
        reason = reader->fault;
    else if (reader->chunk == source->length)
        reason = "the text ends too soon";
    else if (strstr(reason, ": "))
        reason = strstr(reason, ": ") + 2;
    gm_error(diag, place, "cannot read this JSON: %s", reason);
    yajl_free_error(reader->parser, message);

    size_t before = place.begin;
    while (before > 0 && g_ascii_isspace(source->text[before - 1]))
        before--;
    const char byte = source->text[place.begin];
    if (before > 0 && source->text[before - 1] == ',' && (byte == ']' || byte == '}'))
        gm_help(diag, "remove the comma after the last item");
}

bool gm_json_parse(const struct gm_data *data, struct gm_input *input, size_t start)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    struct gm_json *json = GM_NEW(data->arena, struct gm_json, 1);
    json->bare = new_entry(data->arena, start);
    input->json = json;
    input->labels = &json->labels;
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    struct reader reader = {.arena = data->arena,
                            .source = &input->source,
                            .json = json,
                            .chunk = start,
                            .columns = columns,
                            .entry = json->bare};
    reader.parser = yajl_alloc(&callbacks, NULL, &reader);
    /* Text is validated where it is used, so a note in another encoding does no harm. */
    yajl_config(reader.parser, yajl_dont_validate_strings, 1);
    const bool is_valid = feed_text(&reader);
    if (!is_valid)
        report(&reader, data->diag);
    yajl_free(reader.parser);

    for (size_t i = 0; is_valid && reader.layout == LAYOUT_ROWS && i < json->entries.count; i++)
        fill_rows(&reader, json->entries.items[i], json->rows, json->entries.items[i]->key_offset);
    input->object_count = json->rows;
    if (reader.layout != LAYOUT_BARE)
        set_fault(json->bare, start, "it has names of its own, so it is not one array");
    return is_valid;
}

struct gm_span gm_json_token(const struct gm_source *source, size_t offset)
{
    const char *at = source->text + MIN(offset, source->length);
    const size_t length = *at == '"' ? strcspn(at + 1, "\"") + 2 : strcspn(at, ",;)]} \t\r\n");
    return gm_bytes(source, offset, offset + length);
}

struct lengths GM_LIST(size_t);

/* Begins a row of dimension `d`. */
static void add_row(struct gm_arena *arena, struct lengths *lengths, int d)
{
    if (d > 0)
        lengths[d - 1].items[lengths[d - 1].count - 1]++;
    GM_PUSH(arena, &lengths[d], 0);
}

/* R writes a row of one number without its brackets. False if the nesting is too deep. */
static bool measure_rows(const struct entry *entry, bool is_column,
                         const struct gm_request *request, struct gm_datum *datum)
{
    const int rank = request->wanted->rank;
    struct lengths lengths[GM_MAX_RANK] = {0};
    int depth = 0;
    if (is_column)
        add_row(request->arena, lengths, depth++);
    for (size_t b = 0, element = 0; b <= entry->brackets.count; b++) {
        const bool is_last = b == entry->brackets.count;
        for (; element < (is_last ? entry->count : entry->brackets.items[b].element); element++) {
            for (int d = depth; d < rank; d++)
                add_row(request->arena, lengths, d);
            g_assert(lengths[rank - 1].items);
            lengths[rank - 1].items[lengths[rank - 1].count - 1]++;
        }
        if (is_last || !entry->brackets.items[b].opens)
            depth--;
        else if (depth < rank)
            add_row(request->arena, lengths, depth++);
        else
            return false;
    }
    datum->rank = rank;
    for (int d = 0; d < rank; d++) {
        datum->lengths[d] = lengths[d].count ? lengths[d].items : GM_NEW(request->arena, size_t, 1);
        datum->extents[d] = 0;
        for (size_t row = 0; row < lengths[d].count; row++)
            datum->extents[d] = MAX(datum->extents[d], lengths[d].items[row]);
    }
    return true;
}

static bool read_entry(const struct entry *entry, size_t rows, const struct gm_request *request,
                       struct gm_datum *datum)
{
    const struct gm_source *source = &request->input->source;
    const bool is_ragged = request->wanted->is_ragged && entry->unevenness.why &&
                           !entry->fault.why && measure_rows(entry, rows > 0, request, datum);
    const struct fault fault = entry->fault.why || is_ragged ? entry->fault : entry->unevenness;
    if (fault.why)
        return gm_unreadable(request, gm_json_token(source, fault.offset),
                             g_str_has_prefix(fault.why, "its rows")
                                 ? "declare a ragged array as in data real y[j in 1:J, n[j]]"
                                 : NULL,
                             "%s", fault.why);
    datum->cells =
        GM_COPY(request->arena, struct gm_cells, &(struct gm_cells){.offsets = entry->offsets}, 1);
    datum->span = gm_json_token(source, entry->key_offset);
    datum->count = entry->count;
    double *values = entry->values;
    if (entry->count <= SHORT_ARRAY) {
        values = gm_arena_doubles(request->arena, entry->count);
        for (size_t i = 0; i < entry->count; i++)
            values[i] = entry->values[i];
    }
    datum->values = values;
    if (rows && !is_ragged)
        datum->extents[datum->rank++] = rows;
    for (int axis = 0; axis < entry->rank && !is_ragged; axis++)
        datum->extents[datum->rank++] = entry->extents[axis];
    if (!entry->count || !entry->words.count)
        return true;
    g_autofree const char **words = g_new0(const char *, entry->count);
    for (size_t i = 0; i < entry->words.count; i++)
        words[entry->words.items[i].element] = entry->words.items[i].text;
    return gm_read_words(request, words, NULL, values, datum);
}

enum gm_lookup gm_json_find(const struct gm_request *request, struct gm_datum *datum)
{
    const struct gm_json *json = request->input->json;
    const struct entry *entry = json->bare;
    if (!request->input->name) {
        const struct gm_match match = gm_labels_match(&json->labels, request);
        if (match.likeness == GM_UNLIKE)
            return GM_DATUM_ABSENT;
        entry = json->entries.items[match.index];
        if (!gm_take_match(match, request, entry->count, datum))
            return GM_DATUM_ABSENT;
        if (match.rival) {
            const size_t offset = json->entries.items[match.rival]->key_offset;
            gm_unreadable(request, gm_json_token(&request->input->source, offset), NULL,
                          "a second key has that name");
            return GM_DATUM_BAD;
        }
    }
    return read_entry(entry, json->rows, request, datum) ? GM_DATUM_FOUND : GM_DATUM_BAD;
}
