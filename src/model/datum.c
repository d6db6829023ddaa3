/* `data`: which value each name gets. The first of these that exists wins: its own, from the
 * inputs; for a size, the extent of an array from the inputs; its default; for a size, the extent
 * of an array's default. In the last case it is *pending* until something reads it. */
#include "model/statement.h"

/* How many sizes may wait for one another; this bounds the stack. */
enum { MOST_WAITING = 4 };

static void note_size(struct gm_symbol *size, struct gm_arena *arena, struct gm_symbol *datum)
{
    if (size && size != datum &&
        !(size->sized.count && size->sized.items[size->sized.count - 1] == datum))
        GM_PUSH(arena, &size->sized, datum);
}

static struct gm_symbol *scalar_datum(struct gm_lowering *l, const struct gm_node *node)
{
    struct gm_symbol *size = node ? gm_bare_datum(l, node) : NULL;
    return size && size->statement->subject->kind == GM_NODE_NAME ? size : NULL;
}

/* The datum that is the extent of a dimension: a bare N, or the n of y[j in 1:J, n[j]]. */
static struct gm_symbol *size_of_dimension(struct gm_lowering *l, const struct gm_node *subject,
                                           size_t d)
{
    const struct gm_node *extent = gm_extent_node(gm_subscript(subject, d));
    if (extent->kind != GM_NODE_INDEX)
        return scalar_datum(l, extent);
    for (size_t k = 0; k < gm_subscript_count(extent); k++)
        if (gm_subscript_count(extent) != d || gm_subscript(extent, k)->kind != GM_NODE_NAME ||
            gm_subscript(subject, k)->kind != GM_NODE_IN ||
            strcmp(gm_subscript(extent, k)->name, gm_subscript(subject, k)->name) != 0)
            return NULL;
    return gm_bare_datum(l, gm_reference_name(extent));
}

void gm_note_sizes(struct gm_lowering *l, struct gm_symbol *datum)
{
    const struct gm_statement *statement = datum->statement;
    for (size_t d = 0; d < gm_subscript_count(statement->subject); d++)
        note_size(size_of_dimension(l, statement->subject, d), l->arena, datum);
    note_size(scalar_datum(l, gm_level_count(statement)), l->arena, datum);
}

/* The first dimension of `array` that has `size` as its extent, if it has that rank; or -1. */
static int dimension_sized(struct gm_lowering *l, const struct gm_symbol *array, int rank,
                           const struct gm_symbol *size)
{
    const struct gm_node *subject = array->statement->subject;
    for (int d = 0; (size_t)rank == gm_subscript_count(subject) && d < rank; d++)
        if (size_of_dimension(l, subject, (size_t)d) == size)
            return d;
    return -1;
}

static bool set_values(struct gm_lowering *l, const struct gm_declared *declared,
                       const double *values, const char *origin)
{
    if (!values)
        return false;
    declared->symbol->origin = origin;
    gm_array_set_values(gm_array_for(l, declared, GM_DATA), values);
    return true;
}

static enum gm_lookup give_size(struct gm_lowering *l, const struct gm_declared *declared,
                                size_t size, const char *relation, const char *array)
{
    const char *origin = gm_format(l->arena, "the %s of %s", relation, array);
    double *value = gm_arena_doubles(l->arena, 1);
    *value = (double)size;
    const char *misfit = gm_misfit(l, declared, *value);
    if (misfit)
        gm_refuse(l, declared->symbol->statement->subject->span, NULL, "%s, as %s, %s",
                  declared->symbol->name, origin, misfit);
    return !misfit && set_values(l, declared, value, origin) ? GM_DATUM_FOUND : GM_DATUM_BAD;
}

/* An array given as [] has an extent of 0. That is the first one not known to be larger, unless
 * another is known to be 0. */
static bool must_be_empty(const struct gm_lowering *l, const struct gm_symbol *array, int dimension)
{
    const struct gm_node *subject = array->statement->subject;
    for (size_t d = 0; d < gm_subscript_count(subject); d++) {
        const double extent = gm_known_extent(l, gm_subscript(subject, d));
        if (extent == 0 || (extent < 0 && (int)d < dimension))
            return false;
    }
    return true;
}

/* The lengths of the rows of a ragged array that the inputs give. */
static enum gm_lookup take_given_lengths(struct gm_builder *b, const struct gm_declared *declared)
{
    struct gm_lowering *l = &b->l;
    const struct gm_symbol *size = declared->symbol;
    for (size_t i = 0; i < size->sized.count; i++) {
        const struct gm_symbol *array = size->sized.items[i];
        const struct gm_found *found = gm_found_for(b, size->sized.items[i]);
        if (found->lookup == GM_DATUM_BAD)
            return GM_DATUM_BAD;
        const int d = found->lookup == GM_DATUM_FOUND
                          ? dimension_sized(l, array, found->datum.rank, size)
                          : -1;
        size_t rows = 1;
        for (int outer = 0; outer < d; outer++) {
            const size_t count = rows;
            rows = 0;
            for (size_t row = 0; row < count; row++)
                rows += gm_given_length(&found->datum, outer, row);
        }
        if (d < 0 || rows != gm_shape_size(&declared->shape))
            continue;
        double *lengths = gm_arena_doubles(l->arena, rows);
        for (size_t row = 0; row < rows; row++) {
            lengths[row] = (double)gm_given_length(&found->datum, d, row);
            const char *misfit = gm_misfit(l, declared, lengths[row]);
            if (misfit) {
                gm_refuse(l, size->statement->subject->span, NULL,
                          "%s, as the length of a row of %s, %s",
                          gm_declared_element(l, declared, row), array->name, misfit);
                return GM_DATUM_BAD;
            }
        }
        set_values(l, declared, lengths, gm_format(l->arena, "the rows of %s", array->name));
        return GM_DATUM_FOUND;
    }
    return GM_DATUM_ABSENT;
}

static enum gm_lookup take_given_size(struct gm_builder *b, const struct gm_declared *declared)
{
    struct gm_lowering *l = &b->l;
    const struct gm_symbol *size = declared->symbol;
    if (declared->shape.rank)
        return take_given_lengths(b, declared);
    if (size->levels) {
        declared->symbol->giver = GM_GIVEN_BY_LEVELS;
        return give_size(l, declared, size->levels->count, "levels", size->levels->column);
    }
    const struct gm_symbol *source = NULL;
    size_t extent = 0;
    for (size_t i = 0; i < size->sized.count; i++) {
        struct gm_symbol *array = size->sized.items[i];
        const struct gm_found *found = gm_found_for(b, array);
        if (found->lookup == GM_DATUM_BAD)
            return GM_DATUM_BAD;
        const int d = found->lookup == GM_DATUM_FOUND
                          ? dimension_sized(l, array, found->datum.rank, size)
                          : -1;
        if (d < 0 || (found->datum.is_shapeless && !must_be_empty(l, array, d)))
            continue;
        source = array;
        extent = found->datum.extents[d];
        if (!found->datum.is_shapeless)
            break;
    }
    return source ? give_size(l, declared, extent, "size", source->name) : GM_DATUM_ABSENT;
}

static bool refuse_absent(struct gm_builder *b, const struct gm_symbol *symbol)
{
    struct gm_lowering *l = &b->l;
    const char *help =
        gm_format(l->arena,
                  "give it in a data file (load, or --data), with --set %s=..., or as a "
                  "default after an =",
                  symbol->name);
    struct gm_symbol *array = symbol->sized.count ? symbol->sized.items[0] : NULL;
    const bool is_array_absent =
        array && gm_found_for(b, array)->lookup == GM_DATUM_ABSENT && !array->statement->value;
    gm_refuse(
        l, symbol->statement->subject->span, help, "nothing gives a value for %s%s", symbol->name,
        is_array_absent ? gm_format(l->arena, ", nor for %s, whose size it is", array->name) : "");
    const struct gm_node *count = array ? gm_level_count(array->statement) : NULL;
    if (count && !is_array_absent && gm_bare_datum(l, count) == symbol &&
        !gm_numbers_any_column(array->statement))
        gm_help(l->diag,
                "only a column of text is numbered by `in 1:%s`; to number whatever %s holds, "
                "write `in levels(%s)`",
                symbol->name, array->name, symbol->name);
    gm_data_note_names(&b->data);
    return false;
}

static bool take_default_size(struct gm_builder *b, struct gm_symbol *size)
{
    struct gm_lowering *l = &b->l;
    struct gm_declared declared;
    if (!gm_lower_declaration(l, size, &declared))
        return false;
    for (size_t i = 0; i < size->sized.count; i++) {
        const struct gm_symbol *array = size->sized.items[i];
        if (!array->statement->value || array->statement->is_drawn)
            continue;
        const int errors = l->diag->errors;
        const struct gm_value value = gm_lower(l, array->statement->value);
        if (!value.body)
            return l->diag->errors == errors && refuse_absent(b, size);
        const int d = dimension_sized(l, array, value.shape.rank, size);
        if (d >= 0)
            return give_size(l, &declared, gm_shape_length(&value.shape, d), "size of the default",
                             array->name) == GM_DATUM_FOUND;
    }
    return refuse_absent(b, size);
}

void gm_settle_size(struct gm_builder *b, struct gm_symbol *size)
{
    struct gm_lowering *l = &b->l;
    const struct gm_context outer = l->context;
    struct gm_diag *diag = l->diag;
    size->state = GM_SYMBOL_DECLARED;
    l->context = (struct gm_context){.position = outer.position, .allows_missing = true};
    /* The caller may have turned messages off for a trial. A size is settled only once, so its
     * errors must be reported now. */
    l->diag = b->data.diag;
    if (b->settling++ < MOST_WAITING)
        take_default_size(b, size);
    else
        refuse_absent(b, size);
    b->settling--;
    l->context = outer;
    l->diag = diag;
}

static bool take_given(struct gm_builder *b, const struct gm_declared *declared,
                       const struct gm_datum *datum)
{
    if (datum->input->origin == GM_FROM_SET)
        declared->symbol->giver = GM_GIVEN_BY_SET;
    return gm_number_column(b, declared->symbol, datum) &&
           set_values(&b->l, declared, gm_fit(&b->l, declared, datum), datum->input->source.name);
}

static bool take_default(struct gm_lowering *l, const struct gm_declared *declared)
{
    declared->symbol->giver = GM_GIVEN_BY_DEFAULT;
    l->context.allows_missing = true;
    const struct gm_expr *e = gm_as_observed(l, gm_lower_initial(l, declared));
    return e && gm_is_data(l, declared->symbol->statement->value, e, "a default") &&
           set_values(l, declared, gm_initial_values(l, declared, e), "its default");
}

/* A key `k` may be meant for a `K` that has a default, or for something else; either guess could be
 * silently wrong. */
static bool refuse_other_case(struct gm_lowering *l, const struct gm_symbol *symbol,
                              const struct gm_datum *datum)
{
    gm_error(l->diag, symbol->statement->subject->span,
             "%s has a default, and %s has %s in another letter case, which could be meant for it",
             symbol->name, datum->input->source.name, gm_span_excerpt(l->arena, datum->span));
    gm_note(l->diag, datum->span, "it is here");
    gm_help(l->diag, "spell the two alike, or give the value with --set %s=...", symbol->name);
    return false;
}

/* For a datum that --simulate is to draw. */
static bool leave_missing(struct gm_lowering *l, const struct gm_declared *declared)
{
    const size_t size = gm_shape_size(&declared->shape);
    double *values = gm_arena_doubles(l->arena, size);
    for (size_t i = 0; i < size; i++)
        values[i] = gm_missing();
    return set_values(l, declared, values, "the joint");
}

/* A default that is not used may be wrong for the sizes in use, so it is not looked at. */
static bool take_value(struct gm_builder *b, const struct gm_declared *declared)
{
    struct gm_symbol *symbol = declared->symbol;
    const struct gm_found *found = gm_found_for(b, symbol);
    if (found->lookup == GM_DATUM_BAD || !gm_gather_levels(b, symbol))
        return false;
    if (found->lookup == GM_DATUM_FOUND && found->datum.is_in_other_case &&
        symbol->statement->value)
        return refuse_other_case(&b->l, symbol, &found->datum);
    if (found->lookup == GM_DATUM_FOUND)
        return take_given(b, declared, &found->datum);
    const enum gm_lookup as_size =
        declared->is_int ? take_given_size(b, declared) : GM_DATUM_ABSENT;
    if (as_size != GM_DATUM_ABSENT)
        return as_size == GM_DATUM_FOUND;
    if (symbol->statement->value)
        return take_default(&b->l, declared);
    if (b->simulates && symbol->is_imputed)
        return leave_missing(&b->l, declared);
    if (!declared->is_int || !symbol->sized.count || declared->shape.rank)
        return refuse_absent(b, symbol);
    symbol->state = GM_SYMBOL_PENDING;
    return true;
}

bool gm_add_datum(struct gm_builder *b, struct gm_symbol *symbol)
{
    const struct gm_statement *statement = symbol->statement;
    struct gm_declared declared;
    if (statement->is_drawn)
        return gm_refuse(&b->l, statement->value->span,
                         "a default follows an =; the distribution of data goes in joint { ... }",
                         "data is given, not drawn");
    if (!gm_lower_declaration(&b->l, symbol, &declared) || !take_value(b, &declared))
        return false;
    const bool is_drawn = (symbol->is_target || symbol->is_imputed) && symbol->array &&
                          (symbol->array->has_nan || b->simulates);
    return !is_drawn || gm_add_missing_elements(b, &declared);
}
