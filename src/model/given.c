/* Finding the values that the inputs give a declared name, and checking them against its
 * declaration. */
#include "model/statement.h"

#include <math.h>

double gm_known_extent(const struct gm_lowering *l, const struct gm_node *extent)
{
    extent = gm_extent_node(extent);
    const struct gm_symbol *size = gm_bare_datum(l, extent);
    double value = extent->kind == GM_NODE_INT ? extent->number : -1;
    if (size && size->array && size->array->values && size->array->rank == 0)
        value = size->array->values[0];
    return value >= 0 && value <= (double)GM_MAX_ELEMENTS ? value : -1;
}

static bool is_ragged(const struct gm_statement *statement)
{
    for (size_t d = 0; d + 1 < gm_subscript_count(statement->subject); d++)
        if (gm_subscript(statement->subject, d)->kind == GM_NODE_IN)
            return true;
    return false;
}

struct gm_found gm_look_up(struct gm_builder *b, struct gm_data *data,
                           const struct gm_symbol *symbol)
{
    const struct gm_statement *statement = symbol->statement;
    const bool is_data =
        statement->kind == GM_STATEMENT_DATA && (data == &b->data || data == &b->defaults);
    struct gm_wanted wanted = {
        .name = symbol->name,
        .span = statement->subject->span,
        .rank = (int)MIN(gm_subscript_count(statement->subject), GM_MAX_RANK),
        .takes_levels = is_data && (gm_level_count(statement) || gm_numbers_any_column(statement)),
        .is_ragged = is_ragged(statement),
        .takes_missing = statement->missing || (!is_data && !statement->value),
        .is_start = !is_data && data == &b->data && !b->simulates,
        .declared = b->names.items,
        .declared_count = b->names.count};
    for (int d = 0; d < wanted.rank; d++)
        wanted.extents[d] =
            (size_t)fmax(gm_known_extent(&b->l, gm_subscript(statement->subject, (size_t)d)), 0);
    struct gm_found found = {0};
    found.lookup = gm_data_find(data, &wanted, &found.datum);
    if (found.lookup == GM_DATUM_FOUND && is_data && gm_numbers_any_column(statement) &&
        !found.datum.level_count)
        gm_numbers_to_levels(b->l.arena, &found.datum);
    return found;
}

static bool is_numeral(const struct gm_node *node)
{
    return node->kind == GM_NODE_INT || node->kind == GM_NODE_REAL;
}

/* Appends an array that is written out, as JSON. False if it is anything else. */
static bool append_json(GString *json, const struct gm_node *node, bool *has_text)
{
    if (node->kind == GM_NODE_NEGATE && is_numeral(node->parts.items[0]))
        g_string_append_printf(json, "%.17g", -node->parts.items[0]->number);
    else if (is_numeral(node))
        g_string_append_printf(json, "%.17g", node->number);
    else if (node->kind == GM_NODE_TEXT && !strchr(node->name, '\\'))
        g_string_append_printf(json, "\"%s\"", node->name);
    else if (node->kind == GM_NODE_NAME && !strcmp(node->name, "NA"))
        g_string_append(json, "null");
    else if (node->kind != GM_NODE_ARRAY)
        return false;
    *has_text |= node->kind == GM_NODE_TEXT;
    g_string_append(json, node->kind == GM_NODE_ARRAY ? "[" : "");
    for (size_t i = 0; node->kind == GM_NODE_ARRAY && i < node->parts.count; i++) {
        g_string_append(json, i ? ", " : "");
        if (!append_json(json, node->parts.items[i], has_text))
            return false;
    }
    g_string_append(json, node->kind == GM_NODE_ARRAY ? "]" : "");
    return true;
}

const struct gm_found *gm_found_for(struct gm_builder *b, struct gm_symbol *symbol)
{
    if (symbol->found)
        return symbol->found;
    const struct gm_statement *statement = symbol->statement;
    struct gm_found found = gm_look_up(b, &b->data, symbol);
    g_autoptr(GString) json = g_string_new("");
    bool has_text = false;
    /* No expression is ragged, or has levels of its own. */
    if (found.lookup == GM_DATUM_ABSENT && statement->value &&
        statement->value->kind == GM_NODE_ARRAY && (statement->bounds || is_ragged(statement)) &&
        append_json(json, statement->value, &has_text) &&
        (has_text || is_ragged(statement) ||
         (gm_numbers_any_column(statement) &&
          (gm_level_count(statement) || !statement->bounds ||
           statement->bounds->parts.items[0]->kind != GM_NODE_TEXT)))) {
        const struct gm_source source = {"its default", gm_format(b->l.arena, "%s", json->str),
                                         .length = json->len};
        found = gm_data_add_text(&b->defaults, GM_FROM_LOAD, source, symbol->name)
                    ? gm_look_up(b, &b->defaults, symbol)
                    : (struct gm_found){.lookup = GM_DATUM_BAD};
    }
    return symbol->found = GM_COPY(b->l.arena, struct gm_found, &found, 1);
}

size_t gm_given_length(const struct gm_datum *datum, int dimension, size_t row)
{
    return datum->lengths[dimension] ? datum->lengths[dimension][row] : datum->extents[dimension];
}

/* The rows of a datum against those that are declared. */
struct row_fit {
    struct gm_lowering *l;
    const struct gm_declared *declared;
    const struct gm_datum *datum;
    size_t declared_rows[GM_MAX_RANK], given_rows[GM_MAX_RANK + 1]; /* so far */
    size_t *cells, count; /* for each element, the datum's */
};

/* A row of the last dimension may be padded with missing values, as in a matrix. */
static bool fit_row(struct row_fit *fit, int d, const char *name)
{
    struct gm_lowering *l = fit->l;
    const struct gm_declared *declared = fit->declared;
    const bool is_last = d + 1 == declared->written.rank;
    const size_t wanted = declared->ragged
                              ? gm_row_length(declared->ragged, d, fit->declared_rows[d]++)
                              : gm_shape_length(&declared->written, d);
    const size_t given = gm_given_length(fit->datum, d, fit->given_rows[d]++),
                 first = fit->given_rows[d + 1];
    bool fits = given == wanted || (is_last && given > wanted);
    for (size_t k = wanted; fits && k < given; k++)
        fits = isnan(fit->datum->values[first + k]);
    if (!fits) {
        gm_error(l->diag, declared->symbol->statement->subject->span,
                 "%s%s is declared to have %zu entries, but %s gives %zu", name, d ? ":]" : "",
                 wanted, fit->datum->input->source.name, given);
        gm_note(l->diag, is_last && given ? gm_datum_cell(fit->datum, first) : fit->datum->span,
                "it is given here");
        return false;
    }
    for (size_t k = 0; k < wanted; k++) {
        if (is_last)
            fit->cells[fit->count++] = first + k;
        else if (!fit_row(fit, d + 1, gm_format(l->arena, "%s%s%zu,", name, d ? "" : "[", k + 1)))
            return false;
    }
    fit->given_rows[d + 1] += is_last ? given : 0;
    return true;
}

static bool has_declared_shape(struct gm_lowering *l, const struct gm_declared *declared,
                               const struct gm_datum *datum)
{
    const struct gm_shape *wanted = datum->rank == 1 ? &declared->shape : &declared->written;
    int differs = -1;
    for (int d = 0; datum->rank == wanted->rank && d < datum->rank; d++)
        if (datum->extents[d] != gm_shape_length(wanted, d))
            differs = d;
    if (datum->rank == 0 || (datum->count == 0 && gm_shape_size(wanted) == 0) ||
        (datum->rank == wanted->rank && differs < 0))
        return true;

    const struct gm_shape given = gm_shape_new(l, datum->rank, datum->extents);
    gm_error(l->diag, declared->symbol->statement->subject->span,
             "%s is declared as %s, but %s gives %s", declared->symbol->name,
             gm_shape_text(l, wanted), datum->input->source.name, gm_shape_text(l, &given));
    gm_note(l->diag, datum->span, "it is given here");
    const struct gm_symbol *size = differs < 0 ? NULL : wanted->axis[differs].size;
    if (size)
        gm_help(l->diag, "%s is %zu, from %s", size->name, gm_shape_length(wanted, differs),
                size->origin);
    return false;
}

const double *gm_fit(struct gm_lowering *l, const struct gm_declared *declared,
                     const struct gm_datum *datum)
{
    const struct gm_statement *statement = declared->symbol->statement;
    const bool has_rows = datum->rank > 1 && datum->rank == declared->written.rank &&
                          (datum->lengths[0] || is_ragged(statement));
    const size_t count = gm_shape_size(&declared->shape);
    g_autofree size_t *cells = has_rows ? g_new0(size_t, count + 1) : NULL;
    if (has_rows ? !fit_row(&(struct row_fit){l, declared, datum, .cells = cells}, 0,
                            declared->symbol->name)
                 : !has_declared_shape(l, declared, datum))
        return NULL;
    const double *values =
        datum->level_count ? gm_renumber(l, declared->symbol, datum) : datum->values;
    for (size_t i = 0; values && i < (has_rows ? count : datum->count); i++) {
        const size_t cell = cells ? cells[i] : i;
        const char *misfit = gm_misfit(l, declared, values[cell]);
        if (!misfit)
            continue;
        gm_error(l->diag, statement->subject->span, "%s %s",
                 datum->rank ? gm_declared_element(l, declared, i) : declared->symbol->name,
                 misfit);
        gm_note(l->diag, gm_datum_cell(datum, cell), "it is given here");
        if (isnan(values[cell]) && statement->kind == GM_STATEMENT_DATA)
            gm_help(l->diag, "to allow missing values, add `or NA` to the declaration");
        else if (gm_level_count(statement) && statement->kind == GM_STATEMENT_DATA &&
                 !datum->level_count)
            gm_help(l->diag, "to number the values that it holds, write in levels(%s)",
                    gm_quote(l, gm_level_count(statement)));
        return NULL;
    }
    if (!values || (datum->rank ? datum->count == count : declared->shape.rank == 0))
        return values;
    double *stored = gm_arena_doubles(l->arena, count);
    for (size_t i = 0; i < count; i++)
        stored[i] = values[cells ? cells[i] : 0];
    return stored;
}
