#include "syntax/tree.h"

#include <glib.h>
#include <string.h>

enum { EXCERPT_BYTES = 48 };

static const struct {
    const char *spelling;
    int precedence;
} joiners[] = {{"", 0},
#define X(joiner, spelling, precedence) {spelling, precedence},
               GM_JOINERS(X)
#undef X
};

const char *gm_joiner_spelling(enum gm_joiner joiner)
{
    return joiners[joiner].spelling;
}

bool gm_joiners_rank_alike(enum gm_joiner a, enum gm_joiner b)
{
    return joiners[a].precedence == joiners[b].precedence;
}

struct gm_span gm_span_between(struct gm_span first, struct gm_span last)
{
    /* The parts of a derived tree come from anywhere. */
    const bool is_in_order = first.source == last.source && first.begin <= last.end;
    return is_in_order ? (struct gm_span){first.source, first.begin, last.end} : first;
}

const char *gm_span_excerpt(struct gm_arena *arena, struct gm_span span)
{
    const char *text = span.source->text + span.begin;
    const size_t whole = span.end - span.begin;
    size_t length = 0;
    while (length < whole && length < EXCERPT_BYTES && !strchr("\r\n#", text[length]))
        length = (size_t)(g_utf8_next_char(text + length) - text);
    return gm_format(arena, "%.*s%s", (int)length, text, length < whole ? "..." : "");
}

const struct gm_node *gm_reference_name(const struct gm_node *reference)
{
    return reference->kind == GM_NODE_INDEX ? reference->parts.items[0] : reference;
}

size_t gm_subscript_count(const struct gm_node *reference)
{
    return reference->kind == GM_NODE_INDEX ? reference->parts.count - 1 : 0;
}

const struct gm_node *gm_subscript(const struct gm_node *reference, size_t number)
{
    return reference->parts.items[number + 1];
}

const struct gm_node *gm_clause_range(const struct gm_node *node)
{
    return node->kind == GM_NODE_IN ? node->parts.items[0] : NULL;
}

const struct gm_node *gm_extent_node(const struct gm_node *subscript)
{
    const struct gm_node *range = gm_clause_range(subscript);
    const struct gm_node *first = range ? range->parts.items[0] : NULL;
    return first && first->kind == GM_NODE_INT && first->number == 1 ? range->parts.items[1]
                                                                     : subscript;
}

bool gm_nodes_equal(const struct gm_node *a, const struct gm_node *b)
{
    if (a->kind != b->kind || a->joiner != b->joiner || a->number != b->number ||
        a->parts.count != b->parts.count || g_strcmp0(a->name, b->name) != 0)
        return false;
    for (size_t i = 0; i < a->parts.count; i++)
        if (!gm_nodes_equal(a->parts.items[i], b->parts.items[i]))
            return false;
    return true;
}
