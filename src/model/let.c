/* Lets, tallies and predictions. */
#include "model/distribution.h"
#include "model/statement.h"

#include <string.h>

static bool lower_ranges(struct gm_lowering *l, const struct gm_node *subject,
                         struct gm_shape *shape)
{
    for (size_t d = 0; d < gm_subscript_count(subject); d++) {
        const struct gm_node *run = gm_subscript(subject, d);
        if (run->kind != GM_NODE_RUN)
            return gm_refuse(
                l, run->span,
                gm_format(l->arena, "write %s[i in 1:N]", gm_reference_name(subject)->name),
                "an index here needs a name and a range");
        const struct gm_node *range = run->parts.items[0];
        const struct gm_expr *ends[2];
        if (!gm_lower_ends(l, range, ends) || !gm_is_data(l, range, ends[1], "a size"))
            return false;
        if (!gm_equals(ends[0], 1))
            return gm_refuse(l, range->span,
                             "start at 1 and shift the index, or guard the first elements with if",
                             "the ranges of a let or a tally start at 1");
        if (ends[1]->op != GM_CONSTANT)
            return gm_lower_size(l, range->parts.items[1], &(size_t){0});
        struct gm_axis axis;
        if (!gm_lower_run(l, run, &axis) || !gm_shape_add(l, run->span, shape, axis))
            return false;
    }
    return true;
}

static bool is_index_of(const struct gm_node *generator, const struct gm_node *node)
{
    for (size_t i = 1; node->kind == GM_NODE_NAME && i < generator->parts.count; i++) {
        const struct gm_node *run = generator->parts.items[i];
        if (run->kind == GM_NODE_RUN && !strcmp(run->name, node->name))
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
                                is_in_range || node->kind == GM_NODE_RUN))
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
    /* A term is left out for naming an element, even if bounds alone settle its value. */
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

/* Where no family fixes the type, it is int if the arguments allow that. */
static bool predicts_int(struct gm_lowering *l, const struct gm_node *node,
                         struct gm_law_frame frame)
{
    const enum gm_law_type type = gm_distribution_type(node);
    if (type != GM_GIVES_EITHER)
        return type == GM_GIVES_INT;
    struct gm_diag *diag = l->diag, quiet = {0};
    const struct gm_context outer = l->context;
    frame.is_int = true;
    l->diag = &quiet;
    const struct gm_law *law = gm_lower_law(l, node, &frame);
    l->diag = diag;
    l->context = outer;
    if (law && law->kind == GM_LAW_FAMILY && gm_param_count(law->spelling) == 2 &&
        gm_equals(law->params[0], 0) && gm_equals(law->params[1], 1)) {
        gm_warning(diag, node->span, "with int ends, this draws the ints 0 and 1");
        gm_help(diag, "for the interval write uniform(0.0, 1.0), and for the ints bernoulli(0.5)");
    }
    return law != NULL;
}

static bool add_prediction(struct gm_builder *b, struct gm_symbol *symbol, struct gm_shape shape)
{
    struct gm_lowering *l = &b->l;
    const struct gm_node *node = symbol->statement->value;
    struct gm_law_frame frame = {.subject = symbol->name, .is_open = true};
    frame.is_int = predicts_int(l, node, frame);
    const struct gm_law *law = gm_lower_law(l, node, &frame);
    if (!law || !gm_shape_is_storable(l, node->span, &frame.shape))
        return false;

    /* The law is over the axes of its arguments, which need not start at 1. */
    struct gm_flattening shift = gm_flatten(l, &(struct gm_points){.keep = gm_int(l->ir, 1)});
    shift.old = gm_shape_loop(&frame.shape);
    for (int d = 0; d < frame.shape.rank + law->rank; d++) {
        struct gm_axis axis =
            gm_axis_new(l, law->rank ? law->dimension : gm_shape_length(&frame.shape, d));
        if (!law->rank) {
            axis.size = frame.shape.axis[d].size;
            shift.values[d] = gm_axis_move(l, gm_index_value(l->ir, shift.old.index[d]),
                                           &frame.shape.axis[d], &axis);
        }
        if (!gm_shape_add(l, node->span, &shape, axis))
            return false;
    }
    if (!gm_shape_is_storable(l, symbol->statement->subject->span, &shape))
        return false;
    symbol->prediction = symbol;
    gm_add_draw(l, &b->model->predictions,
                gm_array_for(l, symbol, GM_VARIABLE, law->is_int, &shape), &shape,
                gm_law_rewrite(&shift.rewriter, law));
    return true;
}

bool gm_add_let(struct gm_builder *b, struct gm_symbol *symbol)
{
    struct gm_shape shape = {0};
    if (!lower_ranges(&b->l, symbol->statement->subject, &shape))
        return false;
    return symbol->statement->is_drawn ? add_prediction(b, symbol, shape)
                                       : add_expression(&b->l, symbol, shape);
}
