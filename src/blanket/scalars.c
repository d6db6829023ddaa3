/* Arrays, element by element. */
#include "blanket/parts.h"

#include "ir/expr.h"

#include <string.h>

#define NO_TERMS ((struct gm_terms){0})

static struct gm_terms some_of(struct gm_terms terms, size_t first, size_t count)
{
    return (struct gm_terms){count ? terms.items + first : NULL, count, count};
}

const struct gm_named *gm_named_by(struct gm_algebra *a, gm_term term)
{
    return term->kind == GM_NODE_NAME ? a->look_up(a, term->name) : NULL;
}

gm_term gm_extent_at(struct gm_algebra *a, gm_term array, struct gm_terms earlier)
{
    const struct gm_named *named = gm_named_by(a, array);
    const gm_term subject = named ? named->statement->subject : NULL;
    if (!named || !named->is_ragged || named->pieces.count > 1 ||
        earlier.count >= gm_subscript_count(subject) || named->statement->loops.count) {
        const struct gm_terms extents = gm_extents_of(a, array);
        g_assert(earlier.count < extents.count);
        return extents.items[earlier.count];
    }
    const struct gm_binding_list *values = NULL;
    for (size_t i = 0; i < earlier.count; i++)
        if (gm_subscript(subject, i)->kind == GM_NODE_IN)
            values = gm_bound(a, values, gm_subscript(subject, i)->name, earlier.items[i]);
    const gm_term own = gm_subscript(subject, earlier.count);
    return gm_instance(a, own->kind == GM_NODE_IN ? gm_clause_end(own, 1) : own, values);
}

static bool works_by_element(gm_term term)
{
    for (size_t i = 1; term->kind == GM_NODE_INFIX && i < term->parts.count; i++)
        if (gm_part(term, i)->joiner == GM_BY_MATMUL)
            return false;
    for (int op = 0; term->kind == GM_NODE_CALL && op < GM_ELEMENT_OP_COUNT; op++)
        if (gm_is_call(term, gm_element_ops[op].name))
            return term->parts.count == (size_t)gm_element_ops[op].arity;
    return term->kind == GM_NODE_INFIX || term->kind == GM_NODE_NEGATE ||
           term->kind == GM_NODE_NOT || term->kind == GM_NODE_IF;
}

static gm_term length_of(struct gm_algebra *a, gm_term range)
{
    return GM_FORMULA(a, "_2 - _1 + 1", gm_part(range, 0), gm_part(range, 1));
}

/* A product with an @ in it, as all but its last factor, and that. */
struct halves {
    gm_term left, right;
    enum gm_joiner joiner;
    struct gm_terms left_extents, right_extents;
    bool is_outer;
};

static struct halves halves_of(struct gm_algebra *a, gm_term product)
{
    const size_t last = product->parts.count - 1;
    struct halves h = {last == 1
                           ? gm_part(product, 0)
                           : gm_term_like(a, product, some_of(gm_parts_from(product, 0), 0, last)),
                       gm_part(product, last), .joiner = gm_part(product, last)->joiner};
    h.left_extents = gm_extents_of(a, h.left);
    h.right_extents = gm_extents_of(a, h.right);
    h.is_outer = gm_is_call(h.right, "transpose") && h.right_extents.count == 1;
    return h;
}

static struct gm_terms indexed_extents(struct gm_algebra *a, gm_term term)
{
    const struct gm_terms subscripts = gm_parts_from(term, 1);
    struct gm_terms extents = {0};
    for (size_t i = 0; i < subscripts.count; i++) {
        const gm_term s = subscripts.items[i];
        extents =
            gm_terms_then(a, extents,
                          s->kind != GM_NODE_RANGE
                              ? gm_extents_of(a, s)
                              : GM_TERMS(s->parts.count ? length_of(a, s)
                                                        : gm_extent_at(a, gm_part(term, 0),
                                                                       some_of(subscripts, 0, i))));
    }
    return extents;
}

static struct gm_terms call_extents(struct gm_algebra *a, gm_term call)
{
    static const char *const scalars[] = {"dot", "sum", "prod",        "mean",   "sd",
                                          "min", "max", "log_sum_exp", "log_det"};
    if (gm_is_call(call, "sum") && gm_part(call, 0)->kind == GM_NODE_GENERATOR)
        return gm_extents_of(a, gm_part(gm_part(call, 0), 0));
    for (size_t i = 0; i < GM_COUNT(scalars); i++)
        if (gm_is_call(call, scalars[i]))
            return NO_TERMS;
    if (gm_is_call(call, "identity"))
        return gm_terms_then(a, gm_parts_from(call, 0), gm_parts_from(call, 0));
    if (gm_is_call(call, "outer") ||
        (gm_is_call(call, "diag") && gm_extents_of(a, gm_part(call, 0)).count == 1))
        return gm_terms_then(a, gm_extents_of(a, gm_part(call, 0)),
                             gm_extents_of(a, gm_part(call, call->parts.count - 1)));
    if (!gm_is_call(call, "transpose") && !gm_is_call(call, "inverse"))
        return a->extents(a, call);
    const struct gm_terms own = gm_extents_of(a, gm_part(call, 0));
    return own.count == 2 ? gm_terms_then(a, some_of(own, 1, 1), some_of(own, 0, 1)) : own;
}

struct gm_terms gm_extents_of(struct gm_algebra *a, gm_term term)
{
    struct gm_terms extents = {0};
    if (works_by_element(term)) {
        for (size_t i = 0; !extents.count && i < term->parts.count; i++)
            extents = gm_extents_of(a, gm_part(term, i));
    } else if (term->kind == GM_NODE_INFIX) {
        const struct halves h = halves_of(a, term);
        const size_t lost = !h.is_outer;
        if (h.joiner != GM_BY_MATMUL || !h.left_extents.count || !h.right_extents.count)
            return h.left_extents.count ? h.left_extents : h.right_extents;
        extents = gm_terms_then(a, some_of(h.left_extents, 0, h.left_extents.count - lost),
                                some_of(h.right_extents, lost, h.right_extents.count - lost));
    } else if (term->kind == GM_NODE_ARRAY) {
        gm_term first = gm_part(term, 0);
        for (size_t i = 1; first->kind == GM_NODE_GENERATOR && i < first->parts.count; i++)
            GM_PUSH(a->arena, &extents, length_of(a, gm_part(gm_part(first, i), 0)));
        if (extents.count)
            first = gm_part(first, 0);
        else
            GM_PUSH(a->arena, &extents, gm_term_number(a, (double)term->parts.count));
        extents = gm_terms_then(a, extents, gm_extents_of(a, first));
    } else if (term->kind == GM_NODE_INDEX || term->kind == GM_NODE_CALL) {
        extents = (term->kind == GM_NODE_INDEX ? indexed_extents : call_extents)(a, term);
    } else if (gm_named_by(a, term)) {
        extents = gm_named_by(a, term)->extents;
    }
    return extents;
}

struct gm_terms gm_clauses_over(struct gm_algebra *a, struct gm_terms extents, const char *hint)
{
    struct gm_terms clauses = {0};
    for (size_t i = 0; i < extents.count; i++)
        GM_PUSH(a->arena, &clauses, gm_clause_new(a, hint, gm_term_number(a, 1), extents.items[i]));
    return clauses;
}

struct gm_terms gm_indices_of(struct gm_algebra *a, struct gm_terms clauses)
{
    struct gm_terms indices = {0};
    for (size_t i = 0; i < clauses.count; i++)
        GM_PUSH(a->arena, &indices, gm_index_of(a, clauses.items[i]));
    return indices;
}

static gm_term product_at(struct gm_algebra *a, struct halves h, struct gm_terms indices)
{
    if (h.joiner != GM_BY_MATMUL || !h.left_extents.count || !h.right_extents.count)
        return gm_term_join(a, gm_element_at(a, h.left, indices), h.joiner,
                            gm_element_at(a, h.right, indices));
    const size_t own = h.left_extents.count - !h.is_outer;
    const struct gm_terms inner =
                              gm_clauses_over(a, some_of(h.left_extents, own, !h.is_outer), "k"),
                          k = gm_indices_of(a, inner);
    const gm_term term = gm_term_join(
        a, gm_element_at(a, h.left, gm_terms_then(a, some_of(indices, 0, own), k)), GM_BY_MUL,
        gm_element_at(a, h.right, gm_terms_then(a, k, some_of(indices, own, indices.count - own))));
    return gm_plain_sum(a, (struct gm_region){inner, gm_term_number(a, 1)}, term);
}

static gm_term indexed_at(struct gm_algebra *a, gm_term term, struct gm_terms indices)
{
    struct gm_terms subscripts = {0};
    for (size_t i = 1, next = 0; i < term->parts.count; i++) {
        gm_term s = gm_part(term, i);
        const size_t taken = s->kind == GM_NODE_RANGE ? 1 : gm_extents_of(a, s).count;
        if (s->kind != GM_NODE_RANGE)
            s = gm_element_at(a, s, some_of(indices, next, taken));
        else
            s = s->parts.count ? GM_FORMULA(a, "_2 + _1 - 1", gm_part(s, 0), indices.items[next])
                               : indices.items[next];
        next += taken;
        GM_PUSH(a->arena, &subscripts, s);
    }
    return gm_element_at(a, gm_part(term, 0), subscripts);
}

/* Longer lists are indexed, and not tested part by part. */
enum { FEW_PARTS = 8 };

static gm_term listed_at(struct gm_algebra *a, gm_term array, struct gm_terms indices)
{
    const gm_term first = gm_part(array, 0);
    if (first->kind == GM_NODE_GENERATOR) {
        gm_term term = gm_part(first, 0);
        const size_t own = first->parts.count - 1;
        for (size_t i = own; i > 0; i--)
            term = gm_replaced(a, term, gm_part(first, i)->name,
                               GM_FORMULA(a, "_2 + _1 - 1", gm_clause_end(gm_part(first, i), 0),
                                          indices.items[i - 1]));
        return gm_element_at(a, term, some_of(indices, own, indices.count - own));
    }
    gm_term term = NULL;
    for (size_t i = array->parts.count; array->parts.count <= FEW_PARTS && i > 0; i--) {
        const gm_term own =
            gm_element_at(a, gm_part(array, i - 1), some_of(indices, 1, indices.count - 1));
        term = term ? gm_term_if(a,
                                 gm_term_compare(a, indices.items[0], GM_BY_EQ,
                                                 gm_term_number(a, (double)i)),
                                 own, term)
                    : own;
    }
    return term ? term : gm_term_element(a, array, indices);
}

/* The element on the diagonal of a matrix that is written as a diagonal one; else NULL. */
static gm_term diagonal_at(struct gm_algebra *a, gm_term matrix, gm_term index)
{
    struct gm_product p = gm_product_of(a, matrix);
    size_t found = 0;
    for (size_t i = 0; i < p.factors.count; i++) {
        const gm_term own = p.factors.items[i];
        if (gm_is_call(own, "identity"))
            p.factors.items[i] = gm_term_number(a, 1);
        else if (gm_is_call(own, "diag") && gm_extents_of(a, own).count == 2)
            p.factors.items[i] = gm_element_at(a, gm_part(own, 0), GM_TERMS(index));
        found += p.factors.items[i] != own;
    }
    const gm_term element = gm_product_term(a, p);
    return found && !gm_extents_of(a, element).count ? element : NULL;
}

gm_term gm_element_at(struct gm_algebra *a, gm_term array, struct gm_terms indices)
{
    if (!indices.count || !gm_extents_of(a, array).count)
        return array;
    if (works_by_element(array)) {
        struct gm_terms parts = {0};
        for (size_t i = 0; i < array->parts.count; i++)
            GM_PUSH(a->arena, &parts, gm_element_at(a, gm_part(array, i), indices));
        return gm_term_like(a, array, parts);
    }
    if (array->kind == GM_NODE_INFIX)
        return product_at(a, halves_of(a, array), indices);
    if (array->kind == GM_NODE_INDEX || array->kind == GM_NODE_ARRAY)
        return (array->kind == GM_NODE_INDEX ? indexed_at : listed_at)(a, array, indices);
    if (gm_is_call(array, "sum"))
        return gm_plain_sum(a, gm_generator_region(a, gm_part(array, 0)),
                            gm_element_at(a, gm_part(gm_part(array, 0), 0), indices));
    if (gm_is_call(array, "transpose"))
        return gm_element_at(a, gm_part(array, 0),
                             indices.count == 2 ? GM_TERMS(indices.items[1], indices.items[0])
                                                : indices);
    const gm_term diagonal = indices.count == 2 && gm_is_call(array, "inverse")
                                 ? diagonal_at(a, gm_part(array, 0), indices.items[0])
                                 : NULL;
    if (diagonal)
        return gm_term_when(a, gm_term_compare(a, indices.items[0], GM_BY_EQ, indices.items[1]),
                            gm_term_pow(a, diagonal, -1));
    if (gm_is_call(array, "outer"))
        return gm_term_mul(a, gm_element_at(a, gm_part(array, 0), some_of(indices, 0, 1)),
                           gm_element_at(a, gm_part(array, 1), some_of(indices, 1, 1)));
    if (indices.count == 2 && (gm_is_call(array, "identity") || gm_is_call(array, "diag")))
        return gm_term_when(a, gm_term_compare(a, indices.items[0], GM_BY_EQ, indices.items[1]),
                            gm_is_call(array, "diag")
                                ? gm_element_at(a, gm_part(array, 0), some_of(indices, 0, 1))
                                : gm_term_number(a, 1));
    return gm_term_element(a, array, indices);
}

gm_term gm_by_elements(struct gm_algebra *a, gm_term scalar)
{
    if (scalar->kind == GM_NODE_INFIX && !works_by_element(scalar))
        return product_at(a, halves_of(a, scalar), NO_TERMS);
    if (scalar->kind == GM_NODE_INDEX && gm_part(scalar, 0)->kind != GM_NODE_NAME) {
        const gm_term element = gm_element_at(a, gm_part(scalar, 0), gm_parts_from(scalar, 1));
        return gm_terms_same(element, scalar) ? NULL : element;
    }
    const bool is_dot = gm_is_call(scalar, "dot"), is_mean = gm_is_call(scalar, "mean");
    if (!(is_dot || is_mean || gm_is_call(scalar, "sum")) ||
        gm_part(scalar, 0)->kind == GM_NODE_GENERATOR)
        return NULL;
    const gm_term array = gm_part(scalar, 0);
    const struct gm_terms extents = gm_extents_of(a, array);
    for (size_t i = 0; i < array->parts.count + 1; i++) {
        const struct gm_named *named =
            gm_named_by(a, gm_reference_name(i ? gm_part(array, i - 1) : array));
        if (!extents.count || (named && named->is_ragged && extents.count > 1))
            return NULL;
    }
    const struct gm_region region = {gm_clauses_over(a, extents, "k"), gm_term_number(a, 1)};
    const struct gm_terms k = gm_indices_of(a, region.clauses);
    const gm_term own = gm_element_at(a, array, k);
    gm_term sum = gm_plain_sum(
        a, region,
        is_dot ? gm_term_join(a, own, GM_BY_MUL, gm_element_at(a, gm_part(scalar, 1), k)) : own);
    for (size_t i = 0; is_mean && i < extents.count; i++)
        sum = gm_term_div(a, sum, extents.items[i]);
    return sum;
}
