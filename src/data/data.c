#include "data/data.h"

#include "base/file.h"
#include "data/data_frame.h"
#include "data/read_json.h"
#include "data/read_r.h"

#include <glib.h>
#include <string.h>

/* Windows calls UTF-16 "Unicode text", and starts it with a byte-order mark. */
static void convert_utf16(struct gm_arena *arena, struct gm_source *source)
{
    if (!g_str_has_prefix(source->text, "\xFF\xFE") && !g_str_has_prefix(source->text, "\xFE\xFF"))
        return;
    gsize length;
    g_autofree char *text =
        g_convert(source->text, (gssize)source->length, "UTF-8", "UTF-16", NULL, &length, NULL);
    if (text)
        *source =
            (struct gm_source){source->name, gm_arena_text(arena, text, length), .length = length};
}

static bool parse_text(const struct gm_data *data, struct gm_input *file, size_t start, char first)
{
    const char *path = file->source.name;
    if (first == '{' || first == '[' || gm_has_extension(path, "json"))
        return gm_json_parse(data, file, start);
    const bool is_table = gm_has_extension(path, "csv") || gm_has_extension(path, "tsv");
    if (gm_has_extension(path, "R") || (!is_table && gm_r_is_likely(file)))
        return gm_r_file_parse(data, file);
    return gm_data_frame_parse(data, file);
}

static bool parse_file(struct gm_data *data, struct gm_input input)
{
    struct gm_input *file = GM_COPY(data->arena, struct gm_input, &input, 1);
    struct gm_source *source = &file->source;
    convert_utf16(data->arena, source);
    if (strlen(source->text) < source->length)
        return gm_reject(data->diag, file->asked_at, "save the data as CSV or JSON",
                         "%s is not a text file: byte %zu is a NUL", source->name,
                         strlen(source->text) + 1);
    const size_t start = gm_mark_length(source->text);
    const char first = source->text[start + strspn(source->text + start, " \t\r\n")];
    if (!first)
        return gm_reject(data->diag, file->asked_at, NULL, "%s is empty", source->name);
    if (!parse_text(data, file, start, first))
        return false;
    GM_PUSH(data->arena, &data->inputs, file);
    return true;
}

bool gm_data_add_text(struct gm_data *data, enum gm_origin origin, struct gm_source source,
                      const char *name)
{
    return parse_file(data, (struct gm_input){.origin = origin, .source = source, .name = name});
}

bool gm_data_add_file(struct gm_data *data, enum gm_origin origin, const char *path,
                      const char *name, struct gm_span asked_at)
{
    const struct gm_source *source =
        gm_source_read(data->arena, path, GM_MAX_DATA_BYTES, asked_at, data->diag);
    return source &&
           parse_file(data,
                      (struct gm_input){
                          .origin = origin, .source = *source, .name = name, .asked_at = asked_at});
}

bool gm_data_add_setting(struct gm_data *data, const char *name, const char *value)
{
    char *text = g_strchomp(gm_format(data->arena, "%s=%s", name, value));
    const size_t start = strlen(name) + 1;
    const char *word = g_strchug(text + start);
    struct gm_input *input = GM_NEW(data->arena, struct gm_input, 1);
    *input = (struct gm_input){
        .origin = GM_FROM_SET, .source = {"--set", text, .length = strlen(text)}, .name = name};
    if (*word == '[' && !gm_json_parse(data, input, start))
        return false;
    if (*word != '[' && !(*word && gm_parse_word(word, &(double){0})))
        return gm_reject(data->diag, gm_bytes(&input->source, start, input->source.length),
                         "write a number such as 0.5, or an array such as '[1, 2, 3]'",
                         "the value of '%s' is not a number or an array", name);
    GM_PUSH(data->arena, &data->inputs, input);
    return true;
}

static enum gm_lookup find_in(const struct gm_request *request, struct gm_datum *datum)
{
    const struct gm_input *input = request->input;
    *datum = (struct gm_datum){.input = input};
    if (input->name && strcmp(input->name, request->wanted->name) != 0)
        return GM_DATUM_ABSENT;
    if (input->frame)
        return gm_data_frame_find(request, datum);
    if (input->json)
        return gm_json_find(request, datum);
    if (input->r)
        return gm_r_find(request, datum);
    const size_t start = strcspn(input->source.text, "=") + 1; /* of the number in NAME=VALUE */
    double *value = gm_arena_doubles(request->arena, 1);
    gm_parse_word(input->source.text + start, value);
    datum->span = gm_bytes(&input->source, start, input->source.length);
    datum->values = value;
    datum->count = 1;
    return GM_DATUM_FOUND;
}

/* R cannot tell a scalar from a vector of one, nor CSV a vector from a matrix of one column. */
static void fit_rank(struct gm_datum *datum, const struct gm_wanted *wanted)
{
    const int rank = wanted->rank;
    if (datum->rank == 0 || datum->rank == rank || (wanted->is_ragged && datum->count))
        return;
    if (datum->rank == 1 && datum->count == 0 && rank > 0) {
        datum->is_shapeless = true;
        datum->rank = rank;
    } else if (rank == 0 && datum->count == 1) {
        datum->rank = 0;
    } else if (rank == 1 && datum->rank == 2 && MIN(datum->extents[0], datum->extents[1]) == 1) {
        datum->rank = 1;
        datum->extents[0] = datum->count;
    }
}

enum gm_lookup gm_data_find(struct gm_data *data, const struct gm_wanted *wanted,
                            struct gm_datum *datum)
{
    enum gm_lookup result = GM_DATUM_ABSENT;
    /* An input that has lost is still searched, quietly, so that it counts as used. */
    struct gm_diag quiet = {0};
    for (int origin = GM_FROM_SET; origin >= (wanted->is_start ? GM_FROM_SET : 0); origin--) {
        for (size_t i = data->inputs.count; i-- > 0;) {
            struct gm_input *input = data->inputs.items[i];
            const bool is_beaten = result != GM_DATUM_ABSENT;
            if ((int)input->origin != origin || (is_beaten && input->is_used))
                continue;
            const struct gm_request request = {data->arena, is_beaten ? &quiet : data->diag, wanted,
                                               input, data->is_exact};
            struct gm_datum beaten;
            const enum gm_lookup found = find_in(&request, is_beaten ? &beaten : datum);
            input->is_used |= found != GM_DATUM_ABSENT;
            result = is_beaten ? result : found;
        }
    }
    if (result == GM_DATUM_FOUND)
        fit_rank(datum, wanted);
    return result;
}

struct gm_span gm_datum_cell(const struct gm_datum *datum, size_t element)
{
    const struct gm_cells *cells = datum->cells;
    if (!cells || element >= datum->count)
        return datum->span;
    if (cells->offsets)
        return gm_json_token(&datum->input->source, cells->offsets[element]);
    return gm_sheet_span(cells->sheet, cells->rows[element / cells->columns],
                         cells->first_column + element % cells->columns);
}

const char *gm_unused_label(const struct gm_input *file, size_t *next)
{
    while (!file->name && *next < file->labels->count) {
        const struct gm_label *label = &file->labels->items[(*next)++];
        if (!label->is_used && *label->forms[GM_AS_SPELT])
            return label->forms[GM_AS_SPELT];
    }
    return NULL;
}

void gm_data_note_names(const struct gm_data *data)
{
    for (size_t i = 0; i < data->inputs.count; i++) {
        const struct gm_input *input = data->inputs.items[i];
        const char *names = input->name ? "" : gm_labels_list(data->arena, input->labels);
        if (*names)
            gm_help(data->diag, "%s has %s", input->source.name, names);
    }
}

static void report_unused(const struct gm_data *data, const struct gm_input *input)
{
    const char *path = input->source.name;
    if (input->name) {
        gm_error(data->diag, input->asked_at, "%s is read as '%s', which is not declared as data",
                 path, input->name);
        return;
    }
    const char *names = gm_labels_list(data->arena, input->labels);
    gm_error(data->diag, input->asked_at, "%s gives no name that the model declares", path);
    if (*names)
        gm_help(data->diag, "it has %s", names);
    gm_help(data->diag,
            "to read a whole file as one array X, write 'load \"%s\" as X' or "
            "'--data X=%s'",
            path, path);
}

bool gm_data_check_used(const struct gm_data *data)
{
    bool is_all_used = true;
    for (size_t i = 0; i < data->inputs.count; i++) {
        if (!data->inputs.items[i]->is_used) {
            report_unused(data, data->inputs.items[i]);
            is_all_used = false;
        }
    }
    return is_all_used;
}
