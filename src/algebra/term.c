#include "algebra/term.h"

#include <math.h>
#include <string.h>

void gm_algebra_begin(struct gm_algebra *a)
{
    a->forms = g_hash_table_new(g_str_hash, g_str_equal);
    a->clauses = g_hash_table_new(g_str_hash, g_str_equal);
}

void gm_algebra_end(struct gm_algebra *a)
{
    g_hash_table_destroy(a->forms);
    g_hash_table_destroy(a->clauses);
}

/* A node holds the operator before it, so a part that changes places may need a copy. */
static struct gm_node *joined_by(struct gm_algebra *a, gm_term term, enum gm_joiner joiner)
{
    if (term->joiner == joiner)
        return (struct gm_node *)term;
    struct gm_node *copy = GM_COPY(a->arena, struct gm_node, term, 1);
    copy->joiner = joiner;
    return copy;
}

static struct gm_node *node_of(struct gm_algebra *a, struct gm_node own, size_t count)
{
    own.parts = (struct gm_nodes){GM_NEW(a->arena, struct gm_node *, count), count, count};
    a->made += 1 + count;
    return GM_COPY(a->arena, struct gm_node, &own, 1);
}

gm_term gm_term_new(struct gm_algebra *a, enum gm_node_kind kind, const char *name,
                    struct gm_terms parts)
{
    struct gm_node *node = node_of(a,
                                   (struct gm_node){kind, .span = a->here, .name = name,
                                                    .is_parenthesised = kind == GM_NODE_WITHIN},
                                   parts.count);
    for (size_t i = 0; i < parts.count; i++)
        node->parts.items[i] = joined_by(a, parts.items[i], GM_BY_NOTHING);
    return node;
}

gm_term gm_term_like(struct gm_algebra *a, gm_term like, struct gm_terms parts)
{
    struct gm_node *node = node_of(a, *like, parts.count);
    node->span = like->span.source ? like->span : a->here;
    for (size_t i = 0; i < parts.count; i++)
        node->parts.items[i] = joined_by(a, parts.items[i], gm_part(like, i)->joiner);
    return node;
}

gm_term gm_term_join(struct gm_algebra *a, gm_term left, enum gm_joiner joiner, gm_term right)
{
    if (!left)
        return right;
    const bool extends = gm_is_joined_by(left, joiner) && joiner != GM_BY_POW &&
                         !gm_joiners_rank_alike(joiner, GM_BY_EQ);
    const size_t count = extends ? left->parts.count : 1;
    struct gm_node *node = node_of(a, (struct gm_node){GM_NODE_INFIX, .span = a->here}, count + 1);
    for (size_t i = 0; i < count; i++)
        node->parts.items[i] = extends ? left->parts.items[i] : joined_by(a, left, GM_BY_NOTHING);
    node->parts.items[count] = joined_by(a, right, joiner);
    return node;
}

gm_term gm_term_number(struct gm_algebra *a, double number)
{
    const bool is_int = number == floor(number) && fabs(number) < 0x1p53;
    return node_of(a,
                   (struct gm_node){is_int ? GM_NODE_INT : GM_NODE_REAL, .span = a->here,
                                    .number = number + 0 /* never -0 */},
                   0);
}

gm_term gm_term_name(struct gm_algebra *a, const char *name)
{
    return gm_term_new(a, GM_NODE_NAME, name, (struct gm_terms){0});
}

gm_term gm_term_infinity(struct gm_algebra *a, int sign)
{
    const gm_term infinity = gm_term_name(a, "inf");
    return sign < 0 ? gm_term_new(a, GM_NODE_NEGATE, NULL, GM_TERMS(infinity)) : infinity;
}

gm_term gm_term_within(struct gm_algebra *a, gm_term law, gm_term lo, gm_term hi)
{
    if (!lo && !hi)
        return law;
    lo = lo ? lo : gm_term_infinity(a, -1);
    hi = hi ? hi : gm_term_infinity(a, 1);
    return gm_term_new(a, GM_NODE_WITHIN, NULL, GM_TERMS(law, lo, hi));
}

gm_term gm_term_element(struct gm_algebra *a, gm_term array, struct gm_terms subscripts)
{
    return subscripts.count
               ? gm_term_new(a, GM_NODE_INDEX, NULL, gm_terms_then(a, GM_TERMS(array), subscripts))
               : array;
}

struct gm_terms gm_parts_from(gm_term term, size_t first)
{
    const size_t count = term->parts.count - MIN(first, term->parts.count);
    return (struct gm_terms){count ? (gm_term *)term->parts.items + first : NULL, count, count};
}

struct gm_terms gm_terms_then(struct gm_algebra *a, struct gm_terms first, struct gm_terms second)
{
    const size_t count = first.count + second.count;
    const struct gm_terms all = {GM_NEW(a->arena, gm_term, count), count, count};
    for (size_t i = 0; i < count; i++)
        all.items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    return all;
}

struct gm_terms gm_terms_copy(struct gm_algebra *a, struct gm_terms terms)
{
    return gm_terms_then(a, terms, (struct gm_terms){0});
}

bool gm_terms_same(gm_term x, gm_term y)
{
    struct gm_node other = *y;
    other.joiner = x->joiner;
    return x == y || gm_nodes_equal(x, &other);
}

bool gm_term_is(gm_term term, double number)
{
    return (term->kind == GM_NODE_INT || term->kind == GM_NODE_REAL) && term->number == number;
}

bool gm_is_call(gm_term term, const char *name)
{
    return term->kind == GM_NODE_CALL && !term->function && !strcmp(term->name, name);
}

bool gm_is_joined_by(gm_term term, enum gm_joiner joiner)
{
    return term->kind == GM_NODE_INFIX && gm_joiners_rank_alike(gm_part(term, 1)->joiner, joiner);
}

bool gm_is_equation(gm_term term)
{
    return gm_is_joined_by(term, GM_BY_EQ) && gm_part(term, 1)->joiner == GM_BY_EQ;
}

bool gm_is_inequality(gm_term term)
{
    return gm_is_joined_by(term, GM_BY_LT) && gm_part(term, 1)->joiner >= GM_BY_LT;
}

bool gm_mentions(gm_term term, const char *name)
{
    for (size_t i = 0; i < term->parts.count; i++)
        if (gm_mentions(gm_part(term, i), name))
            return true;
    return term->kind == GM_NODE_NAME && !strcmp(term->name, name);
}

bool gm_mentions_any(gm_term term, struct gm_terms named)
{
    for (size_t i = 0; i < named.count; i++)
        if (gm_mentions(term, named.items[i]->name))
            return true;
    return false;
}

bool gm_has_subscript(gm_term term)
{
    for (size_t i = 0; term->kind != GM_NODE_INDEX && i < term->parts.count; i++)
        if (gm_has_subscript(gm_part(term, i)))
            return true;
    return term->kind == GM_NODE_INDEX;
}

bool gm_is_int_term(struct gm_algebra *a, gm_term term)
{
    const gm_term name = gm_reference_name(term);
    if (name->kind == GM_NODE_NAME) {
        const struct gm_named *named = a->look_up(a, name->name);
        return named ? named->is_int && named->extents.count == gm_subscript_count(term)
                     : gm_clause_of(a, name->name) != NULL;
    }
    if (term->kind != GM_NODE_NEGATE && !gm_is_joined_by(term, GM_BY_ADD) &&
        !gm_is_joined_by(term, GM_BY_MUL))
        return term->kind == GM_NODE_INT;
    for (size_t i = 0; i < term->parts.count; i++) {
        const enum gm_joiner joiner = gm_part(term, i)->joiner;
        if (joiner == GM_BY_DIV || joiner == GM_BY_MATMUL || !gm_is_int_term(a, gm_part(term, i)))
            return false;
    }
    return true;
}
