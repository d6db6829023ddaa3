/* Making the nodes of the .gm tree, and working out the simplest of them. */
#include "bugs/translator.h"

#include <math.h>
#include <string.h>

/* A longer sum or product starts a new node, so that extending one takes bounded time. */
enum { MOST_OPERANDS = 64 };

struct weighed {
    struct gm_node node;
    size_t weight;
};

size_t gm_node_weight(const struct gm_node *node)
{
    return ((const struct weighed *)node)->weight;
}

static struct gm_node *joined(struct gm_translator *t, const struct gm_node *node,
                              enum gm_joiner joiner)
{
    struct weighed *copy = GM_COPY(t->arena, struct weighed, node, 1);
    copy->node.joiner = joiner;
    copy->node.is_parenthesised = node->kind == GM_NODE_IF;
    return &copy->node;
}

struct gm_node *gm_make(struct gm_translator *t, enum gm_node_kind kind, const char *name,
                        size_t count, struct gm_node *const *parts)
{
    struct weighed *made = GM_NEW(t->arena, struct weighed, 1);
    *made = (struct weighed){{kind, .span = t->here, .name = name}, 1};
    if (count)
        made->node.parts =
            (struct gm_nodes){GM_COPY(t->arena, struct gm_node *, parts, count), count, count};
    for (size_t i = 0; i < count; i++) {
        if (kind != GM_NODE_INFIX && parts[i]->joiner)
            made->node.parts.items[i] = joined(t, parts[i], GM_BY_NOTHING);
        made->weight = MIN(made->weight + gm_node_weight(parts[i]), UINT32_MAX);
        made->node.depth = MAX(made->node.depth, parts[i]->depth + 1);
    }
    return &made->node;
}

struct gm_node *gm_make_name(struct gm_translator *t, const char *name)
{
    return gm_make(t, GM_NODE_NAME, name, 0, NULL);
}

struct gm_node *gm_make_number(struct gm_translator *t, double value)
{
    if (value < 0)
        return gm_make(t, GM_NODE_NEGATE, NULL, GM_NODES(gm_make_number(t, -value)));
    if (!isfinite(value))
        return gm_make_name(t, isnan(value) ? "NA" : "inf");
    struct gm_node *node =
        gm_make(t, gm_traits_of_number(value).is_int ? GM_NODE_INT : GM_NODE_REAL, NULL, 0, NULL);
    node->number = fabs(value);
    return node;
}

struct gm_node *gm_make_infix(struct gm_translator *t, struct gm_node *left, enum gm_joiner joiner,
                              struct gm_node *right)
{
    const bool chains = joiner != GM_BY_POW && !gm_joiners_rank_alike(joiner, GM_BY_EQ);
    struct gm_node *parts[MOST_OPERANDS] = {joined(t, left, GM_BY_NOTHING)};
    size_t count = 1;
    if (chains && left->kind == GM_NODE_INFIX && left->parts.count < MOST_OPERANDS &&
        gm_joiners_rank_alike(left->parts.items[1]->joiner, joiner))
        for (count = 0; count < left->parts.count; count++)
            parts[count] = left->parts.items[count];
    parts[count++] = joined(t, right, joiner);
    return gm_make(t, GM_NODE_INFIX, NULL, count, parts);
}

/* Takes a whole number off the end of a sum. NULL if that is all there is. */
static struct gm_node *without_number(struct gm_translator *t, struct gm_node *node, double *number)
{
    if (node->kind == GM_NODE_INT) {
        *number += node->number;
        return NULL;
    }
    if (node->kind != GM_NODE_INFIX)
        return node;
    const struct gm_node *last = node->parts.items[node->parts.count - 1];
    if (last->kind != GM_NODE_INT || !gm_joiners_rank_alike(last->joiner, GM_BY_ADD))
        return node;
    *number += last->joiner == GM_BY_ADD ? last->number : -last->number;
    return node->parts.count == 2
               ? node->parts.items[0]
               : gm_make(t, GM_NODE_INFIX, NULL, node->parts.count - 1, node->parts.items);
}

struct gm_node *gm_make_shifted(struct gm_translator *t, struct gm_node *a, enum gm_joiner joiner,
                                struct gm_node *b)
{
    double numbers[2] = {0};
    struct gm_node *left = without_number(t, a, &numbers[0]);
    struct gm_node *right = without_number(t, b, &numbers[1]);
    const double total = numbers[0] + (joiner == GM_BY_ADD ? numbers[1] : -numbers[1]);
    if (!gm_traits_of_number(total).is_int)
        return gm_make_infix(t, a, joiner, b);
    if (joiner == GM_BY_SUB && left && right && gm_nodes_equal(left, right))
        left = right = NULL;
    if (!left && (!right || joiner == GM_BY_SUB))
        return right ? gm_make_infix(t, gm_make_number(t, total), joiner, right)
                     : gm_make_number(t, total);
    struct gm_node *rest = left && right ? gm_make_infix(t, left, joiner, right)
                           : left        ? left
                                         : right;
    return total == 0 ? rest
                      : gm_make_infix(t, rest, total > 0 ? GM_BY_ADD : GM_BY_SUB,
                                      gm_make_number(t, fabs(total)));
}

static struct gm_node *filled(struct gm_translator *t, const struct gm_node *form, size_t count,
                              struct gm_node *const *parts)
{
    if (form->kind == GM_NODE_NAME && !form->name[1] && (size_t)(form->name[0] - 'a') < count)
        return parts[form->name[0] - 'a'];
    struct gm_nodes own = {0};
    for (size_t i = 0; i < form->parts.count; i++) {
        struct gm_node *part = filled(t, form->parts.items[i], count, parts);
        if (form->kind == GM_NODE_INFIX && i > 0)
            own.items[0] = gm_make_infix(t, own.items[0], form->parts.items[i]->joiner, part);
        else
            GM_PUSH(t->arena, &own, part);
    }
    if (form->kind == GM_NODE_INFIX && own.count)
        return own.items[0];
    struct gm_node *node = gm_make(t, form->kind, form->name, own.count, own.items);
    node->number = form->number;
    return node;
}

struct gm_node *gm_make_form(struct gm_translator *t, const char *text, size_t count,
                             struct gm_node *const *parts)
{
    const struct gm_node *form = g_hash_table_lookup(t->forms, text);
    if (!form) {
        /* A subscript is the shortest way to an expression. */
        const char *reference = gm_format(t->arena, "x[%s]", text);
        const struct gm_source source = {"a form", reference, .length = strlen(reference)};
        struct gm_nodes list = {0};
        gm_parse_references(t->arena, GM_COPY(t->arena, struct gm_source, &source, 1), t->diag,
                            &list);
        form = gm_subscript(list.items[0], 0);
        g_hash_table_insert(t->forms, (gpointer)text, (gpointer)form);
    }
    return filled(t, form, count, parts);
}

struct gm_node *gm_make_over_loops(struct gm_translator *t, const char *name, struct gm_node *term,
                                   size_t first, struct gm_node *condition)
{
    if (first == t->clauses.count)
        return condition ? GM_FORM(t, "if a then b else 0", condition, term) : term;
    struct gm_node *parts[GM_MAX_RANK + 2] = {term};
    size_t count = 1;
    for (size_t i = first; i < t->clauses.count; i++)
        parts[count++] = t->clauses.items[i];
    parts[count] = condition;
    return gm_make(t, GM_NODE_CALL, name,
                   GM_NODES(gm_make(t, GM_NODE_GENERATOR, NULL, count + !!condition, parts)));
}

struct gm_node *gm_make_sequence(struct gm_translator *t, struct gm_node *term,
                                 struct gm_node *first, struct gm_node *last)
{
    /* One sequence may stand inside another, which is then deeper. */
    const int depth = MAX(term ? term->depth : 0, MAX(first->depth, last->depth));
    const char *name = gm_unused_name(t, depth < 3 ? "k" : gm_format(t->arena, "k%d", depth));
    struct gm_node *clause = gm_make(t, GM_NODE_IN, name, GM_NODES(GM_FORM(t, "a:b", first, last)));
    return GM_FORM(
        t, "[a]",
        gm_make(t, GM_NODE_GENERATOR, NULL, GM_NODES(term ? term : gm_make_name(t, name), clause)));
}

bool gm_node_mentions(const struct gm_node *node, const char *name)
{
    if (node->kind == GM_NODE_NAME)
        return !strcmp(node->name, name);
    for (size_t i = 0; i < node->parts.count; i++)
        if (gm_node_mentions(node->parts.items[i], name))
            return true;
    return false;
}

static double element_value(const struct gm_translator *t, const struct gm_node *reference)
{
    const struct gm_node *name = gm_reference_name(reference);
    const struct gm_node_array *array =
        name->kind == GM_NODE_NAME ? gm_array_named(t, name->name) : NULL;
    if (!array || !array->is_given)
        return array && reference == name ? array->constant : NAN;
    if (gm_subscript_count(reference) != (size_t)array->datum.rank)
        return NAN;
    size_t element = 0;
    for (int d = 0; d < array->datum.rank; d++) {
        const double index = gm_node_value(t, gm_subscript(reference, (size_t)d));
        if (!(index >= 1 && index <= (double)array->datum.extents[d]))
            return NAN;
        element = element * array->datum.extents[d] + (size_t)index - 1;
    }
    return array->datum.values[element];
}

static double operation_value(double a, enum gm_joiner joiner, double b)
{
    if (gm_joiners_rank_alike(joiner, GM_BY_ADD))
        return joiner == GM_BY_ADD ? a + b : a - b;
    if (joiner == GM_BY_POW)
        return isnan(a + b) ? NAN : pow(a, b);
    return joiner == GM_BY_MUL ? a * b : joiner == GM_BY_DIV ? a / b : NAN;
}

double gm_node_value(const struct gm_translator *t, const struct gm_node *node)
{
    if (node->kind == GM_NODE_INT || node->kind == GM_NODE_REAL)
        return node->number;
    if (node->kind == GM_NODE_NAME || node->kind == GM_NODE_INDEX)
        return element_value(t, node);
    if (node->kind == GM_NODE_NEGATE)
        return -gm_node_value(t, node->parts.items[0]);
    if (node->kind == GM_NODE_CALL && !strcmp(node->name, "int") && node->parts.count == 1) {
        const double value = gm_node_value(t, node->parts.items[0]);
        return value == floor(value) ? value : NAN;
    }
    if (node->kind != GM_NODE_INFIX)
        return NAN;
    double value = gm_node_value(t, node->parts.items[0]);
    for (size_t i = 1; i < node->parts.count && !isnan(value); i++)
        value = operation_value(value, node->parts.items[i]->joiner,
                                gm_node_value(t, node->parts.items[i]));
    return value;
}

struct gm_node *gm_make_alone(struct gm_translator *t, const struct gm_node *operand)
{
    return joined(t, operand, GM_BY_NOTHING);
}
