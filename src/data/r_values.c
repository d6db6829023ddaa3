#include "data/r_values.h"

#include "data/words.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static const char run_in_r[] = "gmrun runs no R code; in R, save the value with dump()";

struct reading {
    const struct gm_request *request;
    const struct gm_r_tree *tree;
};

/* Values in the order of the file. With no `values`, they are only counted. */
struct vector {
    size_t count;
    bool has_text;
    double *values;
    uint32_t *offsets;
    const char **words; /* if it has text; NULL for each number */
};

static struct gm_span span_of(const struct reading *r, const struct gm_r_node *node)
{
    return gm_bytes(&r->request->input->source, node->begin, node->end);
}

static bool refuse(const struct reading *r, const struct gm_r_node *node, const char *help,
                   const char *why)
{
    return gm_unreadable(r->request, span_of(r, node), help, "%s", why);
}

static bool is_among(const char *text, const char *const *texts)
{
    return text && g_strv_contains(texts, text);
}
#define IS_AMONG(text, ...) is_among(text, (const char *const[]){__VA_ARGS__, NULL})

/* Appends `count` numbers that go by steps from `from`. */
static bool add_steps(const struct reading *r, const struct gm_r_node *node, double from,
                      double step, double count, struct vector *vector)
{
    if ((double)vector->count + count > (double)GM_MAX_ELEMENTS)
        return gm_unreadable(r->request, span_of(r, node), NULL,
                             "it has more values than the limit of %zu", GM_MAX_ELEMENTS);
    for (size_t i = 0; vector->values && i < (size_t)count; i++) {
        vector->values[vector->count + i] = from + step * (double)i;
        vector->offsets[vector->count + i] = node->begin;
    }
    vector->count += (size_t)count;
    return true;
}

static bool add_range(const struct reading *r, const struct gm_r_node *node, struct vector *vector)
{
    const double from = r->tree->numbers[node->first], to = r->tree->numbers[node->first + 1];
    if (!isfinite(from) || !isfinite(to) || from != floor(from) || to != floor(to))
        return refuse(r, node, NULL, "the ends of a range must be whole numbers");
    return add_steps(r, node, from, to < from ? -1 : 1, fabs(to - from) + 1, vector);
}

static bool add_numbers(const struct reading *r, const struct gm_r_node *node,
                        struct vector *vector)
{
    if (!vector->values)
        return add_steps(r, node, 0, 0, node->count, vector);
    memcpy(vector->values + vector->count, r->tree->numbers + node->first,
           node->count * sizeof *vector->values);
    memcpy(vector->offsets + vector->count, r->tree->offsets + node->first,
           node->count * sizeof *vector->offsets);
    vector->count += node->count;
    return true;
}

static bool add_text(const struct reading *r, const struct gm_r_node *node, struct vector *vector)
{
    for (const char *at = strchr(node->text, '\\'); at; at = strchr(at + 2, '\\'))
        if (!strchr("\\\"'nrt", at[1]))
            return refuse(r, node, "write the character itself, in UTF-8",
                          "a text has an escape that gmrun does not read");
    vector->has_text = true;
    if (vector->words) {
        g_autofree char *text = g_strstrip(g_strcompress(node->text));
        vector->words[vector->count] = gm_arena_text(r->request->arena, text, strlen(text));
    }
    return add_steps(r, node, 0, 0, 1, vector);
}

static bool add(const struct reading *r, const struct gm_r_node *node, struct vector *vector);

static bool add_converted(const struct reading *r, const struct gm_r_node *call,
                          struct vector *vector)
{
    const size_t first = vector->count;
    const bool had_text = vector->has_text;
    vector->has_text = false;
    if (!add(r, &call->parts->items[0], vector))
        return false;
    if (vector->has_text)
        return refuse(r, call, run_in_r, "it converts text to numbers");
    vector->has_text = had_text;
    const bool truncates = vector->values && gm_r_is_call(call, "as.integer");
    for (size_t i = first; truncates && i < vector->count; i++)
        vector->values[i] =
            fabs(vector->values[i]) < 0x1p31 ? trunc(vector->values[i]) : gm_missing();
    return true;
}

static bool add_call(const struct reading *r, const struct gm_r_node *call, struct vector *vector)
{
    const size_t count = gm_r_part_count(call);
    if (gm_r_is_call(call, "list") || gm_r_is_call(call, "structure"))
        return refuse(r, call, "give each array a name of its own",
                      "it holds a list, a factor or a matrix inside it");
    if (gm_r_is_call(call, "c")) {
        for (size_t i = 0; i < count; i++) {
            const struct gm_r_node *part = &call->parts->items[i];
            if (IS_AMONG(part->label, "recursive", "use.names"))
                return refuse(r, part, run_in_r, "c() is given an option");
            if (!add(r, part, vector))
                return false;
        }
        return true;
    }
    if (count == 1 && IS_AMONG(call->text, "as.integer", "as.numeric", "as.double"))
        return add_converted(r, call, vector);
    if (count == 1 && call->parts->items[0].kind == GM_R_NUMBERS &&
        r->tree->numbers[call->parts->items[0].first] == 0 &&
        IS_AMONG(call->text, "integer", "numeric", "double", "logical", "character"))
        return true;
    return gm_unreadable(r->request, span_of(r, call), run_in_r, "it calls %s()",
                         gm_excerpt(r->request->arena, call->text));
}

static bool add(const struct reading *r, const struct gm_r_node *node, struct vector *vector)
{
    switch (node->kind) {
    case GM_R_NUMBERS:
        return add_numbers(r, node, vector);
    case GM_R_RANGE:
        return add_range(r, node, vector);
    case GM_R_TEXT:
        return add_text(r, node, vector);
    case GM_R_CALL:
        return add_call(r, node, vector);
    default:
        /* T and F are names like any other, which a file may give other values. */
        return gm_unreadable(r->request, span_of(r, node), "write a number, NA, TRUE or FALSE",
                             "'%s' is not a value", gm_excerpt(r->request->arena, node->text));
    }
}

static struct vector new_vector(struct gm_arena *arena, const struct vector *like)
{
    return (struct vector){.has_text = like->has_text,
                           .values = gm_arena_doubles(arena, like->count),
                           .offsets = GM_NEW(arena, uint32_t, like->count),
                           .words =
                               like->has_text ? GM_NEW(arena, const char *, like->count) : NULL};
}

/* The values of some nodes, one after the other. `lengths`, unless it is NULL, gets their counts.
 */
static bool join(const struct reading *r, const struct gm_r_node *nodes, size_t count,
                 size_t *lengths, struct vector *vector)
{
    struct vector counted = {0};
    for (size_t i = 0; i < count; i++) {
        const size_t before = counted.count;
        if (!add(r, &nodes[i], &counted))
            return false;
        if (lengths)
            lengths[i] = counted.count - before;
    }
    *vector = new_vector(r->request->arena, &counted);
    for (size_t i = 0; i < count; i++)
        add(r, &nodes[i], vector);
    return true;
}

/* A value, and those of its attributes that say what its numbers mean. */
struct structure {
    const struct gm_r_node *data, *dim, *levels, *class;
};

/* Gives the argument that is one too many, or NULL. */
static const struct gm_r_node *take_apart(const struct gm_r_node *value, struct structure *s)
{
    const bool is_structure = gm_r_is_call(value, "structure") && value->parts;
    *s = (struct structure){.data = is_structure ? NULL : value};
    for (size_t i = 0; is_structure && i < value->parts->count; i++) {
        const struct gm_r_node *part = &value->parts->items[i], **field = NULL;
        if (!part->label || IS_AMONG(part->label, ".Data"))
            field = &s->data;
        else if (IS_AMONG(part->label, ".Dim", "dim"))
            field = &s->dim;
        else if (IS_AMONG(part->label, ".Label", "levels"))
            field = &s->levels;
        else if (IS_AMONG(part->label, "class"))
            field = &s->class;
        else if (!g_ascii_strcasecmp(part->label + (*part->label == '.'), "dim"))
            return part;
        if (field && *field)
            return part;
        if (field)
            *field = part;
    }
    return s->data ? NULL : value;
}

const struct gm_r_node *gm_r_list_of(const struct gm_r_node *value)
{
    struct structure s;
    return !take_apart(value, &s) && gm_r_is_call(s.data, "list") ? s.data : NULL;
}

/* Other classes, such as integer64, store something else than the numbers that they stand for. */
static bool read_class(const struct reading *r, const struct gm_r_node *class, bool *is_frame)
{
    struct vector names = {0};
    if (class && !join(r, class, 1, NULL, &names))
        return false;
    bool is_known = !class;
    for (size_t i = 0; names.words && i < names.count; i++) {
        *is_frame |= IS_AMONG(names.words[i], "data.frame");
        is_known |= IS_AMONG(names.words[i], "factor", "table", "ts", "matrix", "array", "numeric",
                             "integer", "double", "Date") ||
                    (names.count == 1 && IS_AMONG(names.words[i], "AsIs"));
    }
    return is_known || *is_frame ||
           refuse(r, class, "in R, convert it with as.numeric()",
                  "it has a class that gmrun does not know");
}

static bool read_dim(const struct reading *r, const struct gm_r_node *dim, struct gm_datum *datum)
{
    struct vector extents;
    if (!join(r, dim, 1, NULL, &extents))
        return false;
    if (extents.count > GM_MAX_RANK)
        return refuse(r, dim, NULL, "it has more than four dimensions");
    double product = 1;
    for (size_t d = 0; d < extents.count; d++) {
        const double extent = extents.values[d];
        if (extents.has_text || !(extent >= 0 && extent < 0x1p31) || extent != floor(extent))
            return refuse(r, dim, NULL, "its dimensions are not counts");
        datum->extents[d] = (size_t)extent;
        product *= extent;
    }
    datum->rank = (int)extents.count;
    return product == (double)datum->count ||
           gm_unreadable(r->request, span_of(r, dim), "write NA for each missing value",
                         "it has %zu values, and its dimensions ask for %.0f", datum->count,
                         product);
}

/* From R's order, in which the first index runs fastest. */
static struct vector put_rows_first(struct gm_arena *arena, const struct vector *from,
                                    const struct gm_datum *shape)
{
    struct vector to = new_vector(arena, from);
    size_t index[GM_MAX_RANK] = {0};
    for (; to.count < from->count; to.count++) {
        size_t at = 0;
        for (int d = shape->rank; d-- > 0;)
            at = at * shape->extents[d] + index[d];
        to.values[to.count] = from->values[at];
        to.offsets[to.count] = from->offsets[at];
        if (to.words)
            to.words[to.count] = from->words[at];
        for (int d = shape->rank; d-- > 0 && ++index[d] == shape->extents[d];)
            index[d] = 0;
    }
    return to;
}

static bool read_array(const struct reading *r, const struct structure *s,
                       enum gm_r_dialect dialect, struct vector *vector, struct gm_datum *datum)
{
    if (!join(r, s->data, 1, NULL, vector))
        return false;
    datum->count = datum->extents[0] = vector->count;
    /* To R a number is a vector of one. It is a scalar here unless that could be the length. */
    const struct gm_wanted *wanted = r->request->wanted;
    datum->rank = vector->count != 1 || gm_r_is_call(s->data, "c") ||
                  (wanted->rank == 1 && wanted->extents[0] <= 1);
    if (s->dim && !read_dim(r, s->dim, datum))
        return false;
    int long_dimensions = 0;
    for (int d = 0; d < datum->rank; d++)
        long_dimensions += datum->extents[d] > 1;
    if (long_dimensions < 2)
        return true;
    const bool is_marked = dialect != GM_R_DUMP && IS_AMONG(s->data->label, ".Data");
    if (is_marked && dialect == GM_R_ASSIGNED_LIST)
        return refuse(r, s->dim,
                      "for rows, remove the name before list(; for columns, remove '.Data ='",
                      "it could be in WinBUGS's order, row by row, or in R's, column by column");
    if (!is_marked)
        *vector = put_rows_first(r->request->arena, vector, datum);
    return true;
}

/* A data frame is a matrix, and another list holds the rows of a ragged array. */
static bool read_list(const struct reading *r, const struct structure *s, bool is_frame,
                      struct vector *vector, struct gm_datum *datum)
{
    struct gm_arena *arena = r->request->arena;
    const struct gm_wanted *wanted = r->request->wanted;
    const size_t count = gm_r_part_count(s->data);
    if (!count || s->dim || !(is_frame || (wanted->is_ragged && wanted->rank == 2)))
        return refuse(r, s->data,
                      "for rows that differ in length, declare it as in "
                      "data real y[j in 1:J, n[j]]",
                      "it is a list, not a number or an array");
    size_t *lengths = GM_NEW(arena, size_t, count), longest = 0;
    if (!join(r, s->data->parts->items, count, lengths, vector))
        return false;
    for (size_t i = 0; i < count; i++)
        longest = MAX(longest, lengths[i]);
    datum->rank = 2;
    datum->count = vector->count;
    datum->extents[is_frame] = count;
    datum->extents[!is_frame] = longest;
    const bool is_even = longest * count == vector->count;
    if (is_frame && !is_even)
        return refuse(r, s->data, NULL, "its columns differ in length");
    if (is_frame)
        *vector = put_rows_first(arena, vector, datum);
    if (!is_even) {
        datum->lengths[0] = GM_COPY(arena, size_t, &count, 1);
        datum->lengths[1] = lengths;
    }
    return true;
}

/* A factor is its codes, and its levels keep R's order. */
static bool read_levels(const struct reading *r, const struct gm_r_node *levels,
                        struct gm_datum *datum)
{
    struct vector names;
    if (!join(r, levels, 1, NULL, &names))
        return false;
    for (size_t k = 0; k < names.count; k++)
        if (!names.words || !names.words[k] || !g_utf8_validate(names.words[k], -1, NULL))
            return refuse(r, levels, NULL, "its levels are not all UTF-8 text");
    g_autofree const char **sorted = g_memdup2(names.words, names.count * sizeof *sorted);
    if (gm_sort_levels(sorted, names.count) < names.count)
        return refuse(r, levels, "give each level a name of its own", "two levels are spelt alike");
    for (size_t i = 0; i < datum->count; i++) {
        const double code = datum->values[i];
        if (!isnan(code) && (code < 1 || code > (double)names.count || code != floor(code)))
            return gm_unreadable(r->request, gm_datum_cell(datum, i), NULL,
                                 "a code of the factor is not that of one of its %zu levels",
                                 names.count);
    }
    datum->levels = names.words;
    datum->level_count = names.count;
    datum->is_factor = true;
    return true;
}

bool gm_r_read_value(const struct gm_request *request, const struct gm_r_tree *tree,
                     const struct gm_r_node *value, enum gm_r_dialect dialect,
                     struct gm_datum *datum)
{
    const struct reading r = {request, tree};
    struct structure s;
    const struct gm_r_node *extra = take_apart(value, &s);
    if (extra)
        return refuse(&r, extra, "write structure(c(...), .Dim = c(...))",
                      "structure() must have one value, and each attribute once");
    bool is_frame = false;
    struct vector vector = {0};
    if (!read_class(&r, s.class, &is_frame) ||
        !(gm_r_is_call(s.data, "list") ? read_list(&r, &s, is_frame, &vector, datum)
                                       : read_array(&r, &s, dialect, &vector, datum)))
        return false;
    datum->values = vector.values;
    datum->cells =
        GM_COPY(request->arena, struct gm_cells, &(struct gm_cells){.offsets = vector.offsets}, 1);
    if (vector.words)
        return gm_read_words(request, vector.words, NULL, vector.values, datum);
    return !s.levels || !request->wanted->takes_levels || read_levels(&r, s.levels, datum);
}
