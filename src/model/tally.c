/* What a tally may be: one sum, each of whose terms names its own elements. */
#include "model/piece.h"

#include <string.h>

static bool is_index_of(const struct gm_node *generator, const struct gm_node *node)
{
    for (size_t i = 1; node->kind == GM_NODE_NAME && i < generator->parts.count; i++) {
        const struct gm_node *clause = generator->parts.items[i];
        if (clause->kind == GM_NODE_IN && !strcmp(clause->name, node->name))
            return true;
    }
    return false;
}

/* Whether a function's body reads variables only through its arguments. */
static bool reads_no_variable(struct gm_lowering *l, const struct gm_statement *function,
                              const struct gm_node *node)
{
    const struct gm_symbol *symbol =
        node->kind == GM_NODE_NAME ? gm_symbol_named(l, node->name) : NULL;
    for (size_t i = 0; symbol && i < function->list.count; i++)
        symbol = strcmp(function->list.items[i]->name, node->name) ? symbol : NULL;
    if (symbol && symbol->array && gm_symbol_reads(l, symbol).count)
        return gm_refuse(
            l, node->span, "give the element to the function as an argument",
            "the terms of a tally read variables only directly, and not inside a function");
    for (size_t i = 0; i < node->parts.count; i++)
        if (!reads_no_variable(l, function, node->parts.items[i]))
            return false;
    return !node->function || reads_no_variable(l, node->function, node->function->value);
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
            is_own = is_own && is_index_of(generator, gm_subscript(node, d));
        return is_own ||
               gm_refuse(l, node->span, "use a let, which may read anything",
                         "the terms of a tally read variables only directly, and as elements at "
                         "the generator's own indices, as in z[i]");
    }
    if (node->function && !reads_no_variable(l, node->function, node->function->value))
        return false;
    for (size_t i = 0; i < node->parts.count; i++)
        if (!reads_own_elements(l, generator, node->parts.items[i],
                                is_in_range || node->kind == GM_NODE_IN))
            return false;
    return true;
}

bool gm_is_tally(struct gm_lowering *l, const struct gm_node *node, const struct gm_value *value)
{
    if (node->kind != GM_NODE_CALL || strcmp(node->name, "sum") != 0 || node->function ||
        node->parts.items[0]->kind != GM_NODE_GENERATOR || value->shape.rank)
        return gm_refuse(l, node->span,
                         "write tally n[k in 1:K] = sum(1 for i in 1:N if z[i] == k), and put the "
                         "rest in a let",
                         "a tally is one sum of scalars over a generator");
    return reads_own_elements(l, node->parts.items[0], node->parts.items[0], false);
}
