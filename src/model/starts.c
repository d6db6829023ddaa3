/* The starts that --set and --init give, to a var or to the missing elements of a datum. */
#include "model/statement.h"

#include <math.h>
#include <string.h>

static const double *fit_start(struct gm_lowering *l, const struct gm_declared *declared,
                               const struct gm_datum *datum)
{
    const double *values = gm_fit(l, declared, datum);
    if (!values && datum->rank == declared->shape.rank + 1)
        gm_help(l->diag, "for starts that differ by chain, give one --init file for each chain");
    return values;
}

static bool names_elements(const struct gm_input *file, const char *name)
{
    size_t next = 0;
    for (const char *label; (label = gm_unused_label(file, &next));)
        if (g_str_has_prefix(label, name) && label[strlen(name)] == '[')
            return true;
    return false;
}

/* Keys such as theta[1], as in a row of draws. Each is read as a scalar of that name. */
static const double *gather_elements(struct gm_lowering *l, struct gm_data *data,
                                     const struct gm_declared *declared)
{
    struct gm_symbol element = *declared->symbol;
    const struct gm_declared scalar = {&element, declared->is_int, .bounds = declared->bounds};
    double *values = gm_arena_doubles(l->arena, gm_shape_size(&declared->shape));
    for (size_t i = 0, size = gm_shape_size(&declared->shape); i < size; i++) {
        element.name = gm_declared_element(l, declared, i);
        const struct gm_wanted wanted = {.name = element.name,
                                         .span = element.statement->subject->span};
        struct gm_datum datum;
        const enum gm_lookup lookup = gm_data_find(data, &wanted, &datum);
        values[i] = gm_missing();
        if (lookup == GM_DATUM_ABSENT || datum.is_in_other_case)
            continue;
        const double *value = lookup == GM_DATUM_FOUND ? fit_start(l, &scalar, &datum) : NULL;
        if (!value)
            return NULL;
        values[i] = *value;
    }
    return values;
}

/* Leaves out the observed elements, which no start may change. It warns of the first that differs,
 * unless the start is one scalar for all. */
static const double *drop_observed(struct gm_lowering *l, const struct gm_symbol *symbol,
                                   const double *values, bool is_scalar, const char *source)
{
    const struct gm_array *given = symbol->given;
    double *kept = gm_arena_doubles(l->arena, given->size);
    bool is_quiet = is_scalar;
    for (size_t i = 0; i < given->size; i++) {
        const bool is_missing = isnan(given->values[i]);
        kept[i] = is_missing ? values[i] : gm_missing();
        if (isinf(kept[i])) {
            gm_error(l->diag, symbol->statement->subject->span,
                     "the start of %s in %s is not finite", gm_element_name(l->arena, given, i),
                     source);
            return NULL;
        }
        if (is_quiet || is_missing || isnan(values[i]) || values[i] == given->values[i])
            continue;
        gm_warning(l->diag, symbol->statement->subject->span,
                   "%s is observed, so its start in %s is not used",
                   gm_element_name(l->arena, given, i), source);
        gm_help(l->diag, "write NA or null for the observed cells");
        is_quiet = true;
    }
    return kept;
}

/* `values` is left NULL where the inputs have none. */
static bool find_start(struct gm_builder *b, struct gm_data *data,
                       const struct gm_declared *declared, const double **values)
{
    const struct gm_symbol *symbol = declared->symbol;
    const struct gm_found found = gm_look_up(b, data, symbol);
    const struct gm_input *file = data == &b->data ? NULL : data->inputs.items[0];
    const bool is_found = found.lookup == GM_DATUM_FOUND;
    if (found.lookup == GM_DATUM_BAD)
        return false;
    if (!is_found && !(file && declared->shape.rank && names_elements(file, symbol->name)))
        return true;
    *values = is_found ? fit_start(&b->l, declared, &found.datum)
                       : gather_elements(&b->l, data, declared);
    if (*values && file && symbol->given)
        *values = drop_observed(&b->l, symbol, *values, is_found && found.datum.rank == 0,
                                file->source.name);
    return *values != NULL;
}

bool gm_find_starts(struct gm_builder *b, const struct gm_declared *declared,
                    struct gm_starts *starts)
{
    const double **values = GM_NEW(b->l.arena, const double *, b->inits.count);
    *starts = (struct gm_starts){0};
    /* For a datum, --set gives the data. */
    if (!declared->symbol->given && !find_start(b, &b->data, declared, &starts->for_all))
        return false;
    for (size_t i = 0; i < b->inits.count; i++) {
        if (!find_start(b, &b->inits.items[i], declared, &values[i]))
            return false;
        if (values[i] && !starts->for_all && b->inits.count == 1)
            starts->for_all = values[i];
        if (values[i] && !starts->for_all)
            starts->by_chain = values;
    }
    starts->is_whole = starts->for_all != NULL;
    for (size_t i = 0, size = gm_shape_size(&declared->shape); starts->is_whole && i < size; i++)
        starts->is_whole = !isnan(starts->for_all[i]);
    return true;
}
