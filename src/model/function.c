/* The model's own functions. A call is lowered as its body, with the arguments' values bound. */
#include "model/expression.h"

#include "syntax/parse.h"

#include <string.h>

/* With their calls written out: one function, and all of a model. */
enum { MOST_NODES = 1 << 20, MOST_NODES_IN_ALL = 1 << 23, DEEPEST = 4 * GM_MAX_NESTING };

/* A function's `nodes` while it is being measured. */
#define OPEN SIZE_MAX

struct measure {
    size_t nodes, depth;
};

static bool measure_function(struct gm_lowering *l, struct gm_symbol *function, struct gm_span call,
                             size_t above);

/* `above` is the depth at which the node stands. */
static bool link_node(struct gm_lowering *l, struct gm_node *node, size_t above,
                      struct measure *measure)
{
    struct gm_symbol *symbol = node->kind == GM_NODE_CALL ? gm_symbol_named(l, node->name) : NULL;
    measure->nodes++;
    measure->depth = MAX(measure->depth, above);
    if (symbol && symbol->statement->kind == GM_STATEMENT_FUNCTION) {
        if (!measure_function(l, symbol, node->span, above + 1))
            return false;
        node->function = symbol->statement;
        measure->nodes += symbol->nodes;
        measure->depth = MAX(measure->depth, above + 1 + symbol->depth);
    }
    for (size_t i = 0; i < node->parts.count; i++)
        if (!link_node(l, node->parts.items[i], above + 1, measure))
            return false;
    return true;
}

static bool has_distinct_parameters(struct gm_lowering *l, const struct gm_nodes *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < names->count; i++)
        if (!g_hash_table_add(seen, (gpointer)names->items[i]->name))
            return gm_refuse(l, names->items[i]->span, "give each argument a name of its own",
                             "two arguments are called %s", names->items[i]->name);
    return true;
}

static bool measure_function(struct gm_lowering *l, struct gm_symbol *function, struct gm_span call,
                             size_t above)
{
    if (function->nodes == OPEN)
        return gm_refuse(l, call,
                         "write a recursion as an array, as in let f[n in 1:N] = if n == 1 then 1 "
                         "else n * f[n - 1]",
                         "the function %s calls itself", function->name);
    struct measure measure = {0};
    if (!function->nodes && above <= DEEPEST) {
        function->nodes = OPEN;
        if (!has_distinct_parameters(l, &function->statement->list) ||
            !link_node(l, (struct gm_node *)function->statement->value, above, &measure))
            return false;
        function->nodes = measure.nodes;
        function->depth = measure.depth - above;
    }
    if (above + function->depth > DEEPEST)
        return gm_refuse(l, call, "name its parts with `let`",
                         "with its calls written out, this is nested more than %d deep", DEEPEST);
    return function->nodes <= MOST_NODES ||
           gm_refuse(l, call, "name the results of its calls with `let`",
                     "with its calls written out, %s has more than %d parts", function->name,
                     MOST_NODES);
}

static bool link_tree(struct gm_lowering *l, const struct gm_node *node)
{
    return !node || link_node(l, (struct gm_node *)node, 0, &(struct measure){0});
}

static bool link_trees(struct gm_lowering *l, const struct gm_nodes *nodes)
{
    bool is_right = true;
    for (size_t i = 0; is_right && i < nodes->count; i++)
        is_right = link_tree(l, nodes->items[i]);
    return is_right;
}

bool gm_link_calls(struct gm_lowering *l, const struct gm_statements *statements)
{
    for (size_t i = 0; i < statements->count; i++) {
        const struct gm_statement *s = statements->items[i];
        struct gm_symbol *own =
            s->kind == GM_STATEMENT_FUNCTION ? gm_symbol_named(l, s->subject->name) : NULL;
        if (own && own->statement == s
                ? !measure_function(l, own, s->subject->span, 0)
                : !(link_tree(l, s->subject) && link_tree(l, s->bounds) && link_tree(l, s->value) &&
                    link_trees(l, &s->without) && link_trees(l, &s->list) &&
                    link_trees(l, &s->loops) && gm_link_calls(l, &s->lines)))
            return false;
    }
    return true;
}

static struct gm_node *copy_into(struct gm_lowering *l, const struct gm_node *node,
                                 const struct gm_source *source)
{
    struct gm_node *copy = GM_COPY(l->arena, struct gm_node, node, 1);
    copy->span.source = source;
    copy->parts.items = GM_NEW(l->arena, struct gm_node *, node->parts.count);
    for (size_t i = 0; i < node->parts.count; i++)
        copy->parts.items[i] = copy_into(l, node->parts.items[i], source);
    l->called++;
    return copy;
}

static const char *usage_of(struct gm_lowering *l, const struct gm_statement *function)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < function->list.count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", function->list.items[i]->name);
    return gm_format(l->arena, "write %s(%s)", function->subject->name, text->str);
}

/* Named arguments take their places first, and the others fill what is left, in order. */
static bool match_arguments(struct gm_lowering *l, const struct gm_node *call,
                            const struct gm_node **arguments)
{
    const struct gm_nodes *names = &call->function->list, *given = &call->parts;
    if (given->count != names->count)
        return gm_refuse(l, call->span, usage_of(l, call->function),
                         "%s takes %zu argument%s, not %zu", call->name, names->count,
                         names->count == 1 ? "" : "s", given->count);
    for (size_t i = 0; i < given->count; i++) {
        if (given->items[i]->kind != GM_NODE_NAMED)
            continue;
        size_t p = 0;
        while (p < names->count && strcmp(names->items[p]->name, given->items[i]->name) != 0)
            p++;
        if (p == names->count || arguments[p])
            return gm_refuse(l, given->items[i]->span, usage_of(l, call->function),
                             p == names->count ? "%s has no argument called %s"
                                               : "%s is given %s twice",
                             call->name, given->items[i]->name);
        arguments[p] = given->items[i]->parts.items[0];
    }
    for (size_t i = 0, p = 0; i < given->count; i++) {
        while (p < names->count && arguments[p])
            p++;
        if (given->items[i]->kind != GM_NODE_NAMED)
            arguments[p] = given->items[i];
    }
    return true;
}

const struct gm_node *gm_enter_call(struct gm_lowering *l, const struct gm_node *call,
                                    struct gm_context *outer)
{
    const struct gm_statement *function = call->function;
    const size_t count = function->list.count;
    const struct gm_node **arguments = GM_NEW(l->arena, const struct gm_node *, count);
    struct gm_value *values = GM_NEW(l->arena, struct gm_value, count);
    *outer = l->context;
    if (!match_arguments(l, call, arguments))
        return NULL;
    if (l->called > MOST_NODES_IN_ALL)
        return GM_REFUSE_NULL(
            l, gm_outermost(call->span), "name the results of calls with `let`",
            "with their calls written out, the model's functions have more than %d parts",
            MOST_NODES_IN_ALL);
    /* As with a let, an `if` in the body may protect an argument. */
    l->context.guards++;
    for (size_t p = 0; p < count; p++) {
        values[p] = gm_lower(l, arguments[p]);
        if (!values[p].body)
            return NULL;
    }
    l->context.first_local = l->context.locals.count;
    for (size_t p = 0; p < count; p++)
        GM_PUSH(l->arena, &l->context.locals,
                (struct gm_local){function->list.items[p]->name, .argument = &values[p]});
    l->context.position = gm_symbol_named(l, call->name)->position;
    l->context.is_definition = true;
    struct gm_source *source = GM_COPY(l->arena, struct gm_source, function->value->span.source, 1);
    source->called_at = GM_COPY(l->arena, struct gm_span, &call->span, 1);
    return copy_into(l, function->value, source);
}

void gm_leave_call(struct gm_lowering *l, const struct gm_context *outer)
{
    l->context.locals.count = outer->locals.count;
    l->context.first_local = outer->first_local;
    l->context.position = outer->position;
    l->context.is_definition = outer->is_definition;
    l->context.guards = outer->guards;
}
