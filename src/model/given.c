/* Finding the values that the inputs give a declared name, and checking them against its
 * declaration. */
#include "model/statement.h"

#include <math.h>

const struct gm_node *gm_level_count(const struct gm_statement *statement)
{
    const struct gm_node *first = statement->bounds ? statement->bounds->parts.items[0] : NULL;
    return first && first->kind == GM_NODE_INT && first->number == 1
               ? statement->bounds->parts.items[1]
               : NULL;
}

double gm_known_extent(const struct gm_lowering *l, const struct gm_node *extent)
{
    const struct gm_symbol *size = gm_bare_datum(l, extent);
    double value = extent->kind == GM_NODE_INT ? extent->number : -1;
    if (size && size->array && size->array->values && size->array->rank == 0)
        value = size->array->values[0];
    return value >= 0 && value <= (double)GM_MAX_ELEMENTS ? value : -1;
}

struct gm_found gm_look_up(struct gm_builder *b, struct gm_data *data,
                           const struct gm_symbol *symbol)
{
    const struct gm_statement *statement = symbol->statement;
    const bool is_data = statement->kind == GM_STATEMENT_DATA && data == &b->data;
    struct gm_wanted wanted = {.name = symbol->name,
                               .span = statement->subject->span,
                               .rank =
                                   (int)MIN(gm_subscript_count(statement->subject), GM_MAX_RANK),
                               .takes_levels = is_data && gm_level_count(statement),
                               .takes_missing = statement->missing != NULL,
                               .is_start = !is_data && data == &b->data,
                               .declared = b->names.items,
                               .declared_count = b->names.count};
    for (int d = 0; d < wanted.rank; d++)
        wanted.extents[d] =
            (size_t)fmax(gm_known_extent(&b->l, gm_subscript(statement->subject, (size_t)d)), 0);
    struct gm_found found = {0};
    found.lookup = gm_data_find(data, &wanted, &found.datum);
    return found;
}

static bool has_declared_shape(struct gm_lowering *l, const struct gm_declared *declared,
                               const struct gm_datum *datum)
{
    const struct gm_shape *wanted = &declared->shape;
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

/* Columns declared in the same 1:J share one numbering, though each may lack some levels. */
static const double *renumber(struct gm_lowering *l, const struct gm_datum *datum,
                              const struct gm_levels *levels)
{
    double *number = GM_NEW(l->arena, double, datum->level_count);
    for (size_t k = 0; k < datum->level_count; k++)
        number[k] = (double)gm_level_number(levels->names, levels->count, datum->levels[k]);
    double *values = gm_arena_doubles(l->arena, datum->count);
    for (size_t i = 0; i < datum->count; i++)
        values[i] = isnan(datum->values[i]) ? gm_missing() : number[(size_t)datum->values[i] - 1];
    return values;
}

const double *gm_fit(struct gm_lowering *l, const struct gm_declared *declared,
                     const struct gm_datum *datum, const struct gm_levels *levels)
{
    const struct gm_statement *statement = declared->symbol->statement;
    if (!has_declared_shape(l, declared, datum))
        return NULL;
    const double *values = levels ? renumber(l, datum, levels) : datum->values;
    for (size_t i = 0; i < datum->count; i++) {
        const char *misfit = gm_misfit(l, declared, values[i]);
        if (!misfit)
            continue;
        gm_error(l->diag, statement->subject->span, "%s %s",
                 datum->rank ? gm_declared_element(l, declared, i) : declared->symbol->name,
                 misfit);
        gm_note(l->diag, gm_datum_cell(datum, i), "it is given here");
        if (isnan(values[i]) && statement->kind == GM_STATEMENT_DATA)
            gm_help(l->diag, "to allow missing values, add `or NA` to the declaration");
        return NULL;
    }
    if (datum->rank || declared->shape.rank == 0)
        return values;
    const size_t count = gm_shape_size(&declared->shape);
    double *filled = gm_arena_doubles(l->arena, count);
    for (size_t i = 0; i < count; i++)
        filled[i] = values[0];
    return filled;
}
