/* What `data` and `var` have in common: a type, extents, bounds, and values that must suit them. */
#include "model/fault.h"
#include "model/statement.h"

#include <math.h>
#include <string.h>

static bool lower_type(struct gm_lowering *l, const struct gm_statement *statement, bool *is_int)
{
    const char *type = statement->type->name;
    *is_int = !strcmp(type, "int");
    return *is_int || !strcmp(type, "real") ||
           gm_refuse(l, statement->type->span,
                     "write int or real; an array has its sizes after its name, as in real x[N]",
                     "%s is not a type", type);
}

static bool lower_extent(struct gm_lowering *l, const struct gm_node *subscript,
                         struct gm_shape *shape)
{
    const struct gm_node *extent = gm_extent_node(subscript);
    if (extent->kind == GM_NODE_RANGE || extent->kind == GM_NODE_IN)
        return gm_refuse(l, extent->span, "write x[N]: its indices are 1:N",
                         "a declaration gives sizes, not ranges");
    const struct gm_expr *length = gm_as_observed(l, gm_lower_int(l, extent, "a size"));
    size_t size = 0;
    if (!length || !gm_is_data(l, extent, length, "a size") ||
        (!length->indices.count && !gm_lower_size(l, extent, &size)))
        return false;
    struct gm_axis axis = gm_axis_new(
        l, length->indices.count ? (size_t)CLAMP(length->hi, 0, GM_MAX_ELEMENTS) : size);
    axis.size = gm_bare_datum(l, extent);
    if (length->indices.count)
        axis = (struct gm_axis){axis.index, gm_int(l->ir, 1), .last = length};
    return gm_shape_add(l, extent->span, shape, axis) &&
           (extent == subscript ||
            gm_bind(l, subscript, gm_index_value(l->ir, axis.index), axis.size));
}

static bool lower_extents(struct gm_lowering *l, const struct gm_node *subject,
                          struct gm_declared *declared)
{
    for (size_t d = 0; d < gm_subscript_count(subject); d++)
        if (!lower_extent(l, gm_subscript(subject, d), &declared->written))
            return false;
    if (!gm_lay_out_rows(l, subject->span, &declared->written, &declared->ragged))
        return false;
    const struct gm_ragged *ragged = declared->ragged;
    declared->shape = ragged ? gm_shape_new(l, 1, &(size_t){gm_row_count(ragged, ragged->rank)})
                             : declared->written;
    if (!gm_shape_is_storable(l, subject->span, &declared->shape))
        return false;
    const size_t elements = l->elements + gm_shape_size(&declared->shape);
    if (elements > GM_MAX_MODEL_ELEMENTS)
        return gm_refuse(
            l, subject->span, NULL,
            "with this, the data and variables have %zu elements, and the limit is %zu", elements,
            GM_MAX_MODEL_ELEMENTS);
    l->elements = elements;
    return true;
}

static bool lower_bound(struct gm_lowering *l, const struct gm_node *node, double *bound)
{
    const struct gm_value value = gm_lower(l, node);
    if (!value.body || !gm_is_data(l, node, value.body, "a bound"))
        return false;
    if (value.body->indices.count && !value.shape.rank)
        return gm_refuse(l, node->span,
                         "give a bound that holds for every element, such as the max() of theirs",
                         "a bound cannot depend on an index");
    if (value.shape.rank)
        return gm_refuse(l, node->span, NULL, "a bound must be a scalar, but this is %s",
                         gm_shape_text(l, &value.shape));
    const double *number = gm_values_over(l, node->span, &(struct gm_loop){0}, value.body);
    if (!number)
        return false;
    *bound = fmax(-GM_MAX_INT, fmin(*number, GM_MAX_INT));
    return value.is_int || isinf(*number) ||
           gm_refuse(l, node->span, gm_int_help(node),
                     "a bound must be an int or inf, but %s is a real", gm_quote(l, node));
}

static bool lower_bounds(struct gm_lowering *l, const struct gm_node *range,
                         struct gm_declared *declared)
{
    struct gm_range *bounds = &declared->bounds;
    if (!declared->is_int)
        return gm_refuse(l, range->span,
                         "to truncate a distribution, write within(lo, hi) after it",
                         "only an int has bounds");
    struct gm_symbol *symbol = declared->symbol;
    const struct gm_node *count = gm_level_count(symbol->statement);
    if (range->kind == GM_NODE_ARRAY) {
        symbol->values = symbol->values ? symbol->values : gm_listed_levels(l->builder, symbol);
        *bounds = (struct gm_range){1, (double)range->parts.count};
        return symbol->values != NULL;
    }
    if (!count && range->kind != GM_NODE_RANGE)
        return gm_refuse(
            l, range->span,
            "write in 0:9 for bounds, and in [\"a\", \"b\"] or in levels(J) for levels",
            "a range or levels must follow `in`");
    bounds->lo = 1;
    if ((!count && !lower_bound(l, range->parts.items[0], &bounds->lo)) ||
        !lower_bound(l, count ? count : range->parts.items[1], &bounds->hi))
        return false;
    return bounds->lo <= bounds->hi || gm_shape_size(&declared->shape) == 0 ||
           gm_refuse(l, range->span, NULL, "no value lies in %.0f:%.0f", bounds->lo, bounds->hi);
}

bool gm_lower_declaration(struct gm_lowering *l, struct gm_symbol *symbol,
                          struct gm_declared *declared)
{
    const struct gm_statement *statement = symbol->statement;
    const struct gm_node *missing = statement->missing;
    *declared = (struct gm_declared){.symbol = symbol, .bounds = {-INFINITY, INFINITY}};
    if (!lower_type(l, statement, &declared->is_int) ||
        !lower_extents(l, statement->subject, declared) ||
        (statement->bounds && !lower_bounds(l, statement->bounds, declared)))
        return false;
    if (missing && strcmp(missing->name, "NA") != 0)
        return gm_refuse(l, missing->span, NULL, "only NA may follow `or` in a declaration");
    if (missing && statement->kind != GM_STATEMENT_DATA)
        return gm_refuse(l, missing->span,
                         "to draw the missing cells of data, give it a conditional",
                         "only data may be missing");
    return true;
}

struct gm_array *gm_declared_array(struct gm_lowering *l, const struct gm_declared *declared,
                                   enum gm_array_kind kind)
{
    struct gm_array *array =
        gm_shape_array(l, &declared->shape, kind, declared->symbol->name, declared->is_int);
    array->ragged = declared->ragged;
    return array;
}

struct gm_array *gm_array_for(struct gm_lowering *l, const struct gm_declared *declared,
                              enum gm_array_kind kind)
{
    struct gm_symbol *symbol = declared->symbol;
    for (int d = 0; d < declared->written.rank; d++)
        symbol->sizes[d] = declared->written.axis[d].size;
    if (declared->ragged)
        symbol->ragged = GM_COPY(l->arena, struct gm_shape, &declared->written, 1);
    l->ir->here = symbol->statement->subject->span;
    struct gm_array *array = gm_declared_array(l, declared, kind);
    symbol->array = symbol->stored = array;
    gm_name_array(l->builder, symbol, array);
    return array;
}

struct gm_mover gm_as_stored(struct gm_lowering *l, const struct gm_declared *declared)
{
    struct gm_points points = gm_one_point(l->ir);
    struct gm_mover flat;
    gm_add_axes(&points, &declared->written);
    gm_flatten(l->ir, &points, GM_NOWHERE, l->diag, &flat);
    const struct gm_loop stored = gm_shape_loop(&declared->shape);
    for (int d = 0; d < flat.from.count; d++)
        flat.values[d] = gm_substitute_index(l->ir, flat.values[d], flat.over.index[0],
                                             gm_index_value(l->ir, stored.index[0]));
    flat.over = stored;
    return flat;
}

const struct gm_expr *gm_lower_initial(struct gm_lowering *l, const struct gm_declared *declared)
{
    const struct gm_symbol *symbol = declared->symbol;
    const struct gm_node *node = symbol->statement->value;
    l->context.levels = symbol->values;
    const struct gm_value value = gm_lower(l, node);
    l->context.levels = NULL;
    if (!value.body)
        return NULL;
    l->ir->here = node->span;
    const struct gm_expr *e = gm_value_over(l, &value, &declared->written);
    if (!e)
        return GM_REFUSE_NULL(l, node->span, NULL, "this is %s, but %s is declared as %s",
                              gm_shape_text(l, &value.shape), symbol->name,
                              gm_shape_text(l, &declared->written));
    if (declared->is_int && !value.is_int && symbol->statement->kind == GM_STATEMENT_VAR)
        return GM_REFUSE_NULL(l, node->span, gm_int_help(node), "%s is an int, but this is a real",
                              symbol->name);
    /* Later comparisons may depend on its last bit, so it is worked out just as written. */
    struct gm_mover stored = gm_as_stored(l, declared);
    return gm_exact(l->ir, gm_move_expr(&stored, e), GM_EXACT);
}

const char *gm_misfit(struct gm_lowering *l, const struct gm_declared *declared, double value)
{
    const struct gm_statement *statement = declared->symbol->statement;
    const bool is_data = statement->kind == GM_STATEMENT_DATA;
    if (isnan(value))
        return statement->missing || (!is_data && !statement->value) ? NULL : "is missing";
    if (isinf(value) && (declared->is_int || !is_data))
        return gm_format(l->arena, "is %g, which is not finite", value);
    if (declared->is_int && value != floor(value))
        return gm_format(l->arena, "is %.15g, which is not an int", value);
    if (declared->is_int && fabs(value) > GM_MAX_INT)
        return gm_format(l->arena, "is %g, which is beyond 2^53", value);
    if (gm_range_has(declared->bounds, value))
        return NULL;
    return gm_format(l->arena, "is %.0f, outside %s", value,
                     gm_bounds_text(l->arena, declared->bounds.lo, declared->bounds.hi));
}

const double *gm_initial_values(struct gm_lowering *l, const struct gm_declared *declared,
                                const struct gm_expr *e)
{
    const struct gm_symbol *symbol = declared->symbol;
    const struct gm_span span = symbol->statement->value->span;
    const struct gm_loop loop = gm_shape_loop(&declared->shape);
    const double *values = gm_values_over(l, span, &loop, e);
    for (size_t i = 0, count = gm_loop_size(&loop); values && i < count; i++) {
        const char *misfit = gm_misfit(l, declared, values[i]);
        if (misfit)
            return GM_REFUSE_NULL(l, span, NULL, "the %s of %s %s",
                                  symbol->statement->kind == GM_STATEMENT_DATA ? "default"
                                                                               : "start",
                                  gm_declared_element(l, declared, i), misfit);
    }
    return values;
}

const char *gm_declared_element(struct gm_lowering *l, const struct gm_declared *declared,
                                size_t element)
{
    struct gm_array array = {.name = declared->symbol->name,
                             .rank = declared->shape.rank,
                             .size = gm_shape_size(&declared->shape),
                             .ragged = declared->ragged};
    for (int d = 0; d < array.rank; d++)
        array.extent[d] = gm_shape_length(&declared->shape, d);
    return gm_element_name(l->arena, &array, element);
}
