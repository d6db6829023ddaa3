#include "syntax/spelling.h"
#include "syntax/parse.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { WIDTH = 100, INDENT = 4 };

/* How tightly each form holds together. The infix operators lie between. */
enum binding { LOOSEST, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGNED, POWER, POSTFIX };

/* A line may be broken at some spaces, and best at the least deeply nested. */
struct gap {
    size_t at;
    int depth;
};

struct printer {
    struct gm_arena *arena;
    GString *text;
    struct GM_LIST(struct gap) gaps;
    int depth;
};

static void put(struct printer *p, const char *text)
{
    g_string_append(p->text, text);
}

static void put_gap(struct printer *p, const char *before, const char *after)
{
    put(p, before);
    GM_PUSH(p->arena, &p->gaps, (struct gap){p->text->len, p->depth});
    put(p, " ");
    put(p, after);
}

static void put_name(struct printer *p, const char *name)
{
    put(p, gm_name_spelling(p->arena, name));
}

static enum binding binding_of(const struct gm_node *node)
{
    switch (node->kind) {
    case GM_NODE_INT:
    case GM_NODE_REAL:
        return signbit(node->number) ? SIGNED : POSTFIX;
    case GM_NODE_NEGATE:
        return SIGNED;
    case GM_NODE_NOT:
        return NOT;
    case GM_NODE_IF:
        return LOOSEST;
    case GM_NODE_INFIX:
        break;
    default:
        return POSTFIX;
    }
    const enum gm_joiner joiner = node->parts.items[1]->joiner;
    return joiner == GM_BY_OR    ? OR
           : joiner == GM_BY_AND ? AND
           : joiner <= GM_BY_GE  ? COMPARISON
           : joiner <= GM_BY_SUB ? SUM
           : joiner < GM_BY_POW  ? PRODUCT
                                 : POWER;
}

static void put_number(struct printer *p, const struct gm_node *node)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    for (size_t i = 0; i < GM_COUNT(formats); i++) {
        g_ascii_formatd(text, sizeof text, node->kind == GM_NODE_INT ? "%.0f" : formats[i],
                        node->number);
        if (g_ascii_strtod(text, NULL) == node->number)
            break;
    }
    char *zero = strstr(text, "e-0");
    if (zero)
        memmove(zero + 2, zero + 3, strlen(zero + 2));
    put(p, isnan(node->number) ? "NA" : text);
    if (node->kind == GM_NODE_REAL && !strpbrk(text, ".en"))
        put(p, ".0");
}

static void put_node(struct printer *p, const struct gm_node *node, enum binding least);

static void put_list(struct printer *p, const struct gm_nodes *nodes, size_t first, bool may_break)
{
    for (size_t i = first; i < nodes->count; i++) {
        if (i > first && may_break)
            put_gap(p, ",", "");
        else if (i > first)
            put(p, ", ");
        put_node(p, nodes->items[i], LOOSEST);
    }
}

/* `for` and its clauses, and any condition. */
static void put_loops(struct printer *p, const struct gm_nodes *nodes, size_t first)
{
    for (size_t i = first; i < nodes->count; i++) {
        if (nodes->items[i]->kind != GM_NODE_IN)
            put_gap(p, "", "if ");
        else if (i == first)
            put_gap(p, "", "for ");
        else
            put(p, ", ");
        put_node(p, nodes->items[i], OR);
    }
}

/* A `within` that could be read in two ways is an error. */
static void put_part(struct printer *p, const struct gm_node *node, enum binding least)
{
    put(p, node->kind == GM_NODE_WITHIN ? "(" : "");
    put_node(p, node, least);
    put(p, node->kind == GM_NODE_WITHIN ? ")" : "");
}

static void put_infix(struct printer *p, const struct gm_node *node)
{
    const enum binding own = binding_of(node);
    put_part(p, node->parts.items[0], own == POWER || own == COMPARISON ? own + 1 : own);
    for (size_t i = 1; i < node->parts.count; i++) {
        const char *spelling = gm_joiner_spelling(node->parts.items[i]->joiner);
        if (own == POWER) {
            put(p, spelling);
        } else {
            put_gap(p, "", spelling);
            put(p, " ");
        }
        put_part(p, node->parts.items[i], own == POWER ? SIGNED : own + 1);
    }
}

static void put_form(struct printer *p, const struct gm_node *node)
{
    struct gm_node *const *parts = node->parts.items;
    switch (node->kind) {
    case GM_NODE_INT:
    case GM_NODE_REAL:
        put_number(p, node);
        break;
    case GM_NODE_TEXT:
        g_string_append_printf(p->text, "\"%s\"", node->name);
        break;
    case GM_NODE_NAME:
        put_name(p, node->name);
        break;
    case GM_NODE_NEGATE:
    case GM_NODE_NOT:
        put(p, node->kind == GM_NODE_NOT ? "not " : "-");
        put_part(p, parts[0], node->kind == GM_NODE_NOT ? SUM : POWER);
        break;
    case GM_NODE_INFIX:
        put_infix(p, node);
        break;
    case GM_NODE_IF:
        put(p, "if ");
        put_node(p, parts[0], OR);
        put_gap(p, "", "then ");
        put_node(p, parts[1], OR);
        put_gap(p, "", "else ");
        put_part(p, parts[2], LOOSEST);
        break;
    case GM_NODE_WITHIN:
        put_node(p, parts[0], POSTFIX);
        put_gap(p, "", "within(");
        put_list(p, &node->parts, 1, false);
        put(p, ")");
        break;
    case GM_NODE_CALL:
    case GM_NODE_ARRAY:
        put(p, node->kind == GM_NODE_CALL ? gm_format(p->arena, "%s(", node->name) : "[");
        put_list(p, &node->parts, 0, true);
        put(p, node->kind == GM_NODE_CALL ? ")" : "]");
        break;
    case GM_NODE_NAMED:
    case GM_NODE_IN:
        (node->kind == GM_NODE_IN ? put_name : put)(p, node->name);
        put(p, node->kind == GM_NODE_IN ? " in " : " = ");
        put_node(p, parts[0], LOOSEST);
        break;
    case GM_NODE_INDEX:
        put_node(p, parts[0], POSTFIX);
        put(p, "[");
        put_list(p, &node->parts, 1, false);
        put(p, "]");
        break;
    case GM_NODE_RANGE:
        if (node->parts.count)
            put_node(p, parts[0], SUM);
        put(p, ":");
        if (node->parts.count)
            put_node(p, parts[1], SUM);
        break;
    case GM_NODE_GENERATOR:
        put_node(p, parts[0], OR);
        put_loops(p, &node->parts, 1);
        break;
    }
}

static void put_node(struct printer *p, const struct gm_node *node, enum binding least)
{
    const bool is_wrapped = binding_of(node) < least;
    p->depth++;
    put(p, is_wrapped ? "(" : "");
    put_form(p, node);
    put(p, is_wrapped ? ")" : "");
    p->depth--;
}

const char *gm_node_spelling(struct gm_arena *arena, const struct gm_node *node)
{
    g_autoptr(GString) text = g_string_new("");
    put_node(&(struct printer){arena, .text = text}, node, LOOSEST);
    return gm_format(arena, "%s", text->str);
}

static void put_after(struct printer *p, const char *words, const struct gm_node *node)
{
    if (!node)
        return;
    put(p, words);
    put_node(p, node, LOOSEST);
}

static void put_list_after(struct printer *p, const char *words, const struct gm_nodes *nodes)
{
    put(p, nodes->count ? words : "");
    put_list(p, nodes, 0, true);
}

static void put_statement(struct printer *p, const struct gm_statement *s)
{
    static const char *const words[GM_STATEMENT_TERM + 1] = {
        [GM_STATEMENT_DATA] = "data ",   [GM_STATEMENT_VAR] = "var ",
        [GM_STATEMENT_LET] = "let ",     [GM_STATEMENT_FUNCTION] = "let ",
        [GM_STATEMENT_TALLY] = "tally ", [GM_STATEMENT_SCHEDULE] = "schedule "};
    put(p, words[s->kind] ? words[s->kind] : "");
    if (s->kind == GM_STATEMENT_LOAD)
        g_string_append_printf(p->text, "load \"%s\"%s", s->path, s->subject ? " as " : "");
    put_after(p, "", s->type);
    put_after(p, s->type ? " " : "", s->subject);
    put_after(p, " in ", s->bounds);
    put_after(p, " or ", s->missing);
    put_list_after(p, " without ", &s->without);
    put(p, s->kind == GM_STATEMENT_FUNCTION ? "(" : "");
    put_list_after(p,
                   s->kind == GM_STATEMENT_MONITOR       ? "monitor "
                   : s->kind == GM_STATEMENT_SCHEDULE    ? " { "
                   : s->kind == GM_STATEMENT_CONDITIONAL ? " | "
                                                         : "",
                   &s->list);
    put(p, s->kind == GM_STATEMENT_FUNCTION ? ")" : s->kind == GM_STATEMENT_SCHEDULE ? " }" : "");
    put_after(p,
              s->is_drawn || s->kind == GM_STATEMENT_CONDITIONAL ? " ~ "
              : s->kind == GM_STATEMENT_TERM                     ? " += "
                                                                 : " = ",
              s->value);
    put_loops(p, &s->loops, 0);
}

/* Each line ends at the least deep gap among those that leave it at least a third full. */
static void put_broken(const struct printer *p, int indent, GString *out)
{
    size_t start = 0, next = 0;
    for (int margin = indent;
         p->text->len - start > (size_t)(WIDTH - margin) && next < p->gaps.count;
         margin = indent + INDENT) {
        const struct gap *gaps = p->gaps.items;
        size_t best = next;
        for (size_t g = next; g < p->gaps.count && gaps[g].at - start <= (size_t)(WIDTH - margin);
             g++)
            if (gaps[g].depth <= gaps[best].depth || gaps[best].at - start < WIDTH / 3)
                best = g;
        g_string_append_printf(out, "%.*s\n%*s", (int)(gaps[best].at - start), p->text->str + start,
                               indent + INDENT, "");
        start = gaps[best].at + 1;
        next = best + 1;
    }
    g_string_append(out, p->text->str + start);
}

static void put_lines(struct gm_arena *arena, const struct gm_statement *statement, int indent,
                      GString *out)
{
    g_autoptr(GString) text = g_string_new("");
    struct printer p = {arena, .text = text};
    put_statement(&p, statement);
    put_broken(&p, indent, out);
}

const char *gm_statement_spelling(struct gm_arena *arena, const struct gm_statement *statement)
{
    g_autoptr(GString) out = g_string_new("");
    if (statement->kind != GM_STATEMENT_JOINT) {
        put_lines(arena, statement, 0, out);
        return gm_format(arena, "%s", out->str);
    }
    for (size_t i = 0; i < statement->lines.count; i++) {
        g_string_append(out, "\n  ");
        put_lines(arena, statement->lines.items[i], 2, out);
    }
    return gm_format(arena, "joint {%s\n}", out->str);
}
