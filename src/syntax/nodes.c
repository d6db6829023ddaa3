/* The parser's actions. */
#include "syntax/reader.h"

#include "base/number.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static const char *text_of(struct gm_reader *reader, struct gm_span span)
{
    return gm_arena_text(reader->arena, span.source->text + span.begin, span.end - span.begin);
}

void gm_report_nesting(struct gm_reader *reader, struct gm_span span)
{
    if (!gm_reader_has_had_enough(reader))
        gm_reject(reader->diag, span, "name its parts with `let`",
                  "this expression is nested more than %d deep", GM_MAX_NESTING);
}

/* Makes a node deeper than one of its parts. */
static void deepen(struct gm_reader *reader, struct gm_node *node, const struct gm_node *part)
{
    if (part->depth < node->depth)
        return;
    node->depth = part->depth + 1;
    if (node->depth == GM_MAX_NESTING + 1)
        gm_report_nesting(reader, node->span);
}

struct gm_node *gm_node_new(struct gm_reader *reader, enum gm_node_kind kind, struct gm_span span,
                            struct gm_nodes parts)
{
    struct gm_node *node = GM_NEW(reader->arena, struct gm_node, 1);
    *node = (struct gm_node){.kind = kind, .span = span, .parts = parts};
    for (size_t i = 0; i < parts.count; i++)
        deepen(reader, node, parts.items[i]);
    return node;
}

struct gm_node *gm_node_named(struct gm_reader *reader, enum gm_node_kind kind, struct gm_span span,
                              struct gm_span name, struct gm_nodes parts)
{
    struct gm_node *node = gm_node_new(reader, kind, span, parts);
    const uint32_t quotes = name.source->text[name.begin] == '`';
    node->name =
        text_of(reader, (struct gm_span){name.source, name.begin + quotes, name.end - quotes});
    return node;
}

struct gm_node *gm_node_number(struct gm_reader *reader, enum gm_node_kind kind,
                               struct gm_span span)
{
    struct gm_node *node = gm_node_new(reader, kind, span, (struct gm_nodes){0});
    const char *text = text_of(reader, span);
    node->number = strtod(text, NULL);
    if (gm_reader_has_had_enough(reader))
        return node;
    if (kind == GM_NODE_INT && strtoull(text, NULL, 10) > (unsigned long long)GM_MAX_INT)
        gm_reject(reader->diag, span, "add .0 to make it a real", "this int is beyond 2^53");
    else if (isinf(node->number))
        gm_reject(reader->diag, span, "for infinity write inf",
                  "this number is too large for a real");
    return node;
}

/* It takes the form that the levels of a data file have, with each accent joined to its letter. */
struct gm_node *gm_node_text(struct gm_reader *reader, struct gm_span span)
{
    struct gm_node *node = gm_node_new(reader, GM_NODE_TEXT, span, (struct gm_nodes){0});
    g_autofree char *composed = g_utf8_normalize(span.source->text + span.begin + 1,
                                                 span.end - span.begin - 2, G_NORMALIZE_NFC);
    node->name = gm_format(reader->arena, "%s", g_strstrip(composed));
    return node;
}

/* Extends `left` if its operators have this precedence, so that a long sum is one flat node. */
struct gm_node *gm_node_infix(struct gm_reader *reader, struct gm_span span, struct gm_node *left,
                              enum gm_joiner joiner, struct gm_node *right)
{
    right->joiner = joiner;
    if (left->kind != GM_NODE_INFIX || left->is_parenthesised ||
        !gm_joiners_rank_alike(left->parts.items[1]->joiner, joiner))
        return gm_node_new(reader, GM_NODE_INFIX, span,
                           gm_nodes_of(reader, 2, (struct gm_node *[]){left, right}));
    left->span = span;
    left->parts = gm_nodes_add(reader, left->parts, right);
    deepen(reader, left, right);
    return left;
}

struct gm_nodes gm_nodes_of(struct gm_reader *reader, size_t count, struct gm_node *const *nodes)
{
    return (struct gm_nodes){GM_COPY(reader->arena, struct gm_node *, nodes, count), count, count};
}

struct gm_nodes gm_nodes_add(struct gm_reader *reader, struct gm_nodes nodes, struct gm_node *node)
{
    GM_PUSH(reader->arena, &nodes, node);
    return nodes;
}

struct gm_nodes gm_nodes_after(struct gm_reader *reader, struct gm_node *first,
                               struct gm_nodes rest)
{
    const size_t count = rest.count + 1;
    struct gm_nodes nodes = {GM_NEW(reader->arena, struct gm_node *, count), count, count};
    for (size_t i = 0; i < count; i++)
        nodes.items[i] = i ? rest.items[i - 1] : first;
    return nodes;
}

struct gm_statement *gm_statement_new(struct gm_reader *reader, struct gm_statement statement)
{
    return GM_COPY(reader->arena, struct gm_statement, &statement, 1);
}

struct gm_statements gm_statements_add(struct gm_reader *reader, struct gm_statements statements,
                                       struct gm_statement *statement)
{
    GM_PUSH(reader->arena, &statements, statement);
    return statements;
}

void gm_declare(struct gm_reader *reader, enum gm_statement_kind kind, const struct gm_node *type,
                struct gm_statements names)
{
    for (size_t i = 0; i < names.count; i++) {
        names.items[i]->kind = kind;
        names.items[i]->type = type;
        GM_PUSH(reader->arena, &reader->statements, names.items[i]);
    }
}
