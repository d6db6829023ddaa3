/* New indices, values for names, and names that are fit to print. */
#include "algebra/term.h"

#include "syntax/parse.h"

#include <string.h>

gm_term gm_clause_new(struct gm_algebra *a, const char *hint, gm_term first, gm_term last)
{
    const char *name = gm_format(a->arena, "%.*s#%zu", (int)strcspn(hint, "#"), hint, ++a->indices);
    const gm_term clause = gm_term_new(
        a, GM_NODE_IN, name, GM_TERMS(gm_term_new(a, GM_NODE_RANGE, NULL, GM_TERMS(first, last))));
    g_hash_table_insert(a->clauses, (gpointer)name, (gpointer)clause);
    return clause;
}

gm_term gm_clause_of(const struct gm_algebra *a, const char *name)
{
    return g_hash_table_lookup(a->clauses, name);
}

gm_term gm_index_of(struct gm_algebra *a, gm_term clause)
{
    return gm_term_name(a, clause->name);
}

const struct gm_binding_list *gm_bound(struct gm_algebra *a, const struct gm_binding_list *earlier,
                                       const char *name, gm_term value)
{
    const struct gm_binding_list binding = {name, value, earlier};
    return GM_COPY(a->arena, struct gm_binding_list, &binding, 1);
}

static gm_term value_of(const struct gm_binding_list *values, const char *name)
{
    while (values && strcmp(values->name, name) != 0)
        values = values->earlier;
    return values ? values->value : NULL;
}

enum copying { AS_INSTANCE, AS_FORMULA, IF_CHANGED };

static gm_term copy(struct gm_algebra *a, gm_term node, const struct gm_binding_list *values,
                    enum copying mode);

/* Named arguments take their places first, and the others fill what is left, in order. */
static gm_term written_out(struct gm_algebra *a, gm_term call, const struct gm_binding_list *values)
{
    const struct gm_binding_list *arguments = NULL;
    for (size_t i = 0; i < call->parts.count; i++)
        if (gm_part(call, i)->kind == GM_NODE_NAMED)
            arguments = gm_bound(a, arguments, gm_part(call, i)->name,
                                 gm_instance(a, gm_part(gm_part(call, i), 0), values));
    struct gm_node *const *name = call->function->list.items;
    for (size_t i = 0; i < call->parts.count; i++) {
        if (gm_part(call, i)->kind == GM_NODE_NAMED)
            continue;
        while (value_of(arguments, (*name)->name))
            name++;
        arguments = gm_bound(a, arguments, (*name)->name, gm_instance(a, gm_part(call, i), values));
    }
    return gm_instance(a, call->function->value, arguments);
}

static gm_term copy_generator(struct gm_algebra *a, gm_term node,
                              const struct gm_binding_list *values, enum copying mode)
{
    const struct gm_terms parts = gm_terms_copy(a, gm_parts_from(node, 0));
    for (size_t i = 1; i < parts.count; i++) {
        const gm_term old = parts.items[i], part = parts.items[i] = copy(a, old, values, mode);
        /* An index whose range has changed is a new one, so that what is known of it stays true. */
        if (part->kind == GM_NODE_IN && (mode != IF_CHANGED || part != old)) {
            parts.items[i] =
                gm_clause_new(a, old->name, gm_clause_end(part, 0), gm_clause_end(part, 1));
            values = gm_bound(a, values, old->name, gm_index_of(a, parts.items[i]));
        }
    }
    parts.items[0] = copy(a, parts.items[0], values, mode);
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i] != gm_part(node, i))
            return gm_term_like(a, node, parts);
    return node;
}

/* The arithmetic of a model stays as it is written, but for that of its indices. */
static gm_term copy(struct gm_algebra *a, gm_term node, const struct gm_binding_list *values,
                    enum copying mode)
{
    const gm_term value = node->kind == GM_NODE_NAME ? value_of(values, node->name) : NULL;
    if (value)
        return value;
    if (node->function)
        return written_out(a, node, values);
    if (node->kind == GM_NODE_GENERATOR)
        return copy_generator(a, node, values, mode);
    if (!node->parts.count && mode != AS_FORMULA)
        return node;
    const struct gm_terms parts = gm_terms_copy(a, gm_parts_from(node, 0));
    bool has_changed = mode == AS_FORMULA;
    for (size_t i = 0; i < parts.count; i++) {
        parts.items[i] = copy(a, parts.items[i], values, mode);
        const bool is_level = node->kind == GM_NODE_INDEX && parts.items[i]->kind == GM_NODE_TEXT &&
                              parts.items[0]->kind == GM_NODE_NAME;
        if (is_level)
            parts.items[i] =
                gm_term_number(a, a->level(a, parts.items[0]->name, i - 1, parts.items[i]));
        has_changed |= parts.items[i] != gm_part(node, i);
    }
    if (!has_changed)
        return node;
    const gm_term term = gm_term_like(a, node, parts);
    const bool is_logic = gm_is_call(term, "min") || gm_is_call(term, "max") ||
                          term->kind == GM_NODE_IF || term->kind == GM_NODE_NOT ||
                          gm_is_joined_by(term, GM_BY_EQ) || gm_is_joined_by(term, GM_BY_AND);
    return mode == AS_FORMULA || (is_logic && mode == IF_CHANGED) || gm_is_int_term(a, term)
               ? gm_simplified(a, term)
               : term;
}

gm_term gm_instance(struct gm_algebra *a, const struct gm_node *node,
                    const struct gm_binding_list *values)
{
    return copy(a, node, values, AS_INSTANCE);
}

gm_term gm_replaced(struct gm_algebra *a, gm_term term, const char *name, gm_term value)
{
    return copy(a, term, &(struct gm_binding_list){name, value, NULL}, IF_CHANGED);
}

static void prepare_form(struct gm_node *node)
{
    node->span = GM_NOWHERE;
    if (node->kind == GM_NODE_CALL && *node->name == '_')
        *(char *)node->name = '#';
    for (size_t i = 0; i < node->parts.count; i++)
        prepare_form(node->parts.items[i]);
}

gm_term gm_formula(struct gm_algebra *a, const char *text, struct gm_terms terms)
{
    gm_term form = g_hash_table_lookup(a->forms, text);
    if (!form) {
        struct gm_source source = {"a formula", .text = gm_format(a->arena, "let f = %s", text)};
        struct gm_statements statements;
        source.length = strlen(source.text);
        if (!gm_parse_model(a->arena, &source, &(struct gm_diag){0}, &statements))
            g_assert_not_reached();
        form = statements.items[0]->value;
        prepare_form((struct gm_node *)form);
        g_hash_table_insert(a->forms, (gpointer)text, (gpointer)form);
    }
    const struct gm_binding_list *values = NULL;
    for (size_t i = 0; i < terms.count; i++)
        values = gm_bound(a, values, gm_format(a->arena, "_%zu", i + 1), terms.items[i]);
    return copy(a, form, values, AS_FORMULA);
}

/* Plain names */

static bool is_taken(struct gm_algebra *a, const struct gm_binding_list *names, const char *name)
{
    while (names && strcmp(names->value->name, name) != 0)
        names = names->earlier;
    return names || a->look_up(a, name);
}

static const struct gm_binding_list *
with_name(struct gm_algebra *a, const struct gm_binding_list *names, const char *index)
{
    static const char letters[] = "ijklmrstuv";
    const char *stem = gm_arena_text(a->arena, index, strcspn(index, "#")), *name = stem;
    const char *next = stem[1] ? NULL : strchr(letters, *stem);
    for (size_t i = 2; is_taken(a, names, name); i++)
        name = next && *next && *++next ? gm_arena_text(a->arena, next, 1)
                                        : gm_format(a->arena, "%s%zu", stem, i);
    return gm_bound(a, names, index, gm_term_name(a, name));
}

/* sum(y), for the sum of y[i] over all of y. */
static gm_term without_needless_index(struct gm_algebra *a, gm_term term)
{
    const bool reduces =
        gm_is_call(term, "sum") || gm_is_call(term, "min") || gm_is_call(term, "max");
    const gm_term generator = reduces ? gm_part(term, 0) : term;
    if (!reduces || generator->kind != GM_NODE_GENERATOR || generator->parts.count != 2)
        return term;
    const gm_term element = gm_part(generator, 0), clause = gm_part(generator, 1),
                  array = gm_reference_name(element);
    const struct gm_named *named = array->kind == GM_NODE_NAME && gm_subscript_count(element) == 1
                                       ? a->look_up(a, array->name)
                                       : NULL;
    if (!named || !gm_terms_same(gm_subscript(element, 0), gm_index_of(a, clause)) ||
        !gm_terms_same(gm_extent_node(clause), named->extents.items[0]))
        return term;
    return gm_term_like(a, term, GM_TERMS(array));
}

static struct gm_node *renamed(struct gm_algebra *a, gm_term term,
                               const struct gm_binding_list **names);

/* Each clause names its index for those after it. */
static struct gm_nodes all_renamed(struct gm_algebra *a, struct gm_nodes nodes, size_t first,
                                   const struct gm_binding_list **names)
{
    nodes.items = GM_COPY(a->arena, struct gm_node *, nodes.items, nodes.count);
    nodes.capacity = nodes.count;
    for (size_t i = first; i < nodes.count; i++)
        nodes.items[i] = renamed(a, nodes.items[i], names);
    return nodes;
}

static struct gm_node *renamed(struct gm_algebra *a, gm_term term,
                               const struct gm_binding_list **names)
{
    term = without_needless_index(a, term);
    struct gm_node *node = GM_COPY(a->arena, struct gm_node, term, 1);
    const struct gm_binding_list *inner = *names;
    const bool binds = term->kind == GM_NODE_GENERATOR;
    node->parts = all_renamed(a, term->parts, binds, binds ? &inner : names);
    if (binds)
        node->parts.items[0] = renamed(a, gm_part(term, 0), &inner);
    if (term->kind == GM_NODE_IN)
        *names = with_name(a, *names, term->name);
    const gm_term plain = term->kind == GM_NODE_IN || term->kind == GM_NODE_NAME
                              ? value_of(*names, term->name)
                              : NULL;
    node->name = plain ? plain->name : term->name;
    return node;
}

struct gm_statement *gm_with_plain_names(struct gm_algebra *a, struct gm_statement statement)
{
    const struct gm_binding_list *names = NULL;
    statement.loops = all_renamed(a, statement.loops, 0, &names);
    statement.subject = renamed(a, statement.subject, &names);
    statement.without = all_renamed(a, statement.without, 0, &names);
    /* A tally must keep its generator. */
    const gm_term value =
        statement.kind == GM_STATEMENT_TALLY ? gm_part(statement.value, 0) : statement.value;
    statement.value = value == statement.value
                          ? renamed(a, value, &names)
                          : gm_term_like(a, statement.value, GM_TERMS(renamed(a, value, &names)));
    return GM_COPY(a->arena, struct gm_statement, &statement, 1);
}
