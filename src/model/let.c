/* Lets and tallies: names for expressions. */
#include "model/statement.h"

#include <string.h>

static bool lower_ranges(struct gm_lowering *l, const struct gm_node *subject,
                         struct gm_shape *shape)
{
    for (size_t d = 0; d < gm_subscript_count(subject); d++) {
        const struct gm_node *clause = gm_subscript(subject, d);
        if (clause->kind != GM_NODE_IN)
            return gm_refuse(
                l, clause->span,
                gm_format(l->arena, "write %s[i in 1:N]", gm_reference_name(subject)->name),
                "an index here needs a name and a range");
        const struct gm_node *range = clause->parts.items[0];
        const struct gm_expr *ends[2];
        if (!gm_lower_ends(l, range, ends) || !gm_is_data(l, range, ends[1], "a size"))
            return false;
        if (!gm_equals(ends[0], 1))
            return gm_refuse(l, range->span,
                             "start at 1 and shift the index, or guard the first elements with if",
                             "the ranges of a let or a tally start at 1");
        if (ends[1]->op != GM_CONSTANT) /* this fails, and says why */
            return gm_lower_size(l, range->parts.items[1], &(size_t){0});
        struct gm_axis axis;
        if (!gm_lower_in_clause(l, clause, &axis) || !gm_shape_add(l, clause->span, shape, axis))
            return false;
    }
    return true;
}

static bool is_index_of(const struct gm_node *generator, const struct gm_node *node)
{
    for (size_t i = 1; node->kind == GM_NODE_NAME && i < generator->parts.count; i++) {
        const struct gm_node *clause = generator->parts.items[i];
        if (clause->kind == GM_NODE_IN && !strcmp(clause->name, node->name))
            return true;
    }
    return false;
}

/* Whether each variable that `node` reads is an element at the generator's own indices. */
static bool reads_own_elements(struct gm_lowering *l, const struct gm_node *generator,
                               const struct gm_node *node, bool is_in_range)
{
    const struct gm_node *name = gm_reference_name(node);
    const struct gm_symbol *symbol =
        name->kind == GM_NODE_NAME ? gm_symbol_named(l, name->name) : NULL;
    if (symbol && symbol->array && gm_symbol_reads(l, symbol).count) {
        bool is_own = node != name && !is_in_range && symbol->array->kind == GM_VARIABLE;
        for (size_t d = 0; d < gm_subscript_count(node); d++)
            is_own &= is_index_of(generator, gm_subscript(node, d));
        return is_own ||
               gm_refuse(l, node->span, "use a let, which may read anything",
                         "the terms of a tally read variables only directly, and as elements at "
                         "the generator's own indices, as in z[i]");
    }
    for (size_t i = 0; i < node->parts.count; i++)
        if (!reads_own_elements(l, generator, node->parts.items[i],
                                is_in_range || node->kind == GM_NODE_IN))
            return false;
    return true;
}

static bool is_tally(struct gm_lowering *l, const struct gm_node *node,
                     const struct gm_value *value)
{
    if (node->kind != GM_NODE_CALL || strcmp(node->name, "sum") != 0 ||
        node->parts.items[0]->kind != GM_NODE_GENERATOR || value->shape.rank)
        return gm_refuse(l, node->span,
                         "write tally n[k in 1:K] = sum(1 for i in 1:N if z[i] == k), and put the "
                         "rest in a let",
                         "a tally is one sum of scalars over a generator");
    return reads_own_elements(l, node->parts.items[0], node->parts.items[0], false);
}

/* A let reads whatever tallies and predictions the names in it read. */
static void inherit(struct gm_lowering *l, struct gm_symbol *symbol)
{
    for (size_t i = 0; i < l->context.mentions.count; i++) {
        const struct gm_symbol *read = l->context.mentions.items[i].symbol;
        symbol->tallied = gm_set_union(l->arena, symbol->tallied, read->tallied);
        if (read->prediction)
            symbol->prediction = read->prediction;
    }
}

static bool add_expression(struct gm_lowering *l, struct gm_symbol *symbol, struct gm_shape shape)
{
    const struct gm_statement *statement = symbol->statement;
    const struct gm_node *node = statement->value;
    l->context.guards++;
    const bool is_tallied = statement->kind == GM_STATEMENT_TALLY;
    /* A tally leaves out the terms that name an element, so none of its loads may vanish. */
    l->ir->keeps_loads = is_tallied;
    const struct gm_value value = gm_value_from_one(l, node->span, gm_lower(l, node));
    l->ir->keeps_loads = false;
    if (!value.body || !gm_shape_extend(l, node->span, &shape, &value.shape) ||
        !gm_shape_is_storable(l, statement->subject->span, &shape) ||
        (is_tallied && !(is_tally(l, node, &value) && gm_reads_no_prediction(l, "a tally"))))
        return false;

    const struct gm_expr *body = value.body;
    if (body->depth > GM_MAX_DEPTH)
        return gm_refuse(l, statement->subject->span,
                         "write a long recurrence as an array and a sum",
                         "%s is more than %d operations deep, with the lets that it reads",
                         symbol->name, GM_MAX_DEPTH);
    const enum gm_array_kind kind = is_tallied && !gm_is_fixed(body) ? GM_TALLY : GM_LET;
    struct gm_array *array = gm_array_for(l, symbol, kind, value.is_int, &shape);
    array->loop = gm_shape_loop(&shape);
    array->body = body;
    array->fan_out = gm_fan_out(l->ir, body);
    array->lo = body->lo;
    array->hi = body->hi;
    array->has_nan = body->may_fail;
    if (is_tallied)
        symbol->tallied = body->variables;
    inherit(l, symbol);
    return true;
}

bool gm_add_let(struct gm_builder *b, struct gm_symbol *symbol)
{
    struct gm_shape shape = {0};
    if (!lower_ranges(&b->l, symbol->statement->subject, &shape))
        return false;
    return symbol->statement->is_drawn ? gm_add_prediction(b, symbol, shape)
                                       : add_expression(&b->l, symbol, shape);
}
