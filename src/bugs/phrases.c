/* The shapes and types of phrases. BUGS drops dimensions of length 1 and has no ints; here a phrase
 * keeps what it has until something needs another rank or type. */
#include "bugs/translator.h"

#include <math.h>

/* A larger whole number is taken for a real, since ints may not pass 2^53 when multiplied. */
#define LARGEST_INT 0x1p29

struct gm_traits gm_traits_of_number(double value)
{
    return (struct gm_traits){.is_int = value == floor(value) && fabs(value) <= LARGEST_INT,
                              .is_positive = value > 0,
                              .is_never_zero = value != 0,
                              .is_wild = !isfinite(value),
                              .least = value,
                              .most = value};
}

struct gm_traits gm_traits_of_either(struct gm_traits a, struct gm_traits b)
{
    return (struct gm_traits){.is_int = a.is_int && b.is_int,
                              .is_positive = a.is_positive && b.is_positive,
                              .is_smooth = a.is_smooth && b.is_smooth,
                              .is_never_zero = a.is_never_zero && b.is_never_zero,
                              .is_wild = a.is_wild || b.is_wild,
                              .is_random = a.is_random || b.is_random,
                              .reads_var = a.reads_var || b.reads_var,
                              .least = fmin(a.least, b.least),
                              .most = fmax(a.most, b.most)};
}

struct gm_traits gm_traits_of_function(const struct gm_phrase *phrases, size_t count)
{
    struct gm_traits traits = {.least = -INFINITY, .most = INFINITY};
    for (size_t i = 0; i < count; i++) {
        traits.is_wild |= phrases[i].traits.is_wild;
        traits.is_random |= phrases[i].traits.is_random;
        traits.reads_var |= phrases[i].traits.reads_var;
    }
    return traits;
}

struct gm_phrase gm_number_phrase(struct gm_translator *t, double value)
{
    return (struct gm_phrase){gm_make_number(t, value), .traits = gm_traits_of_number(value)};
}

static double extent_value(const struct gm_translator *t, const struct gm_phrase *phrase, int d)
{
    return phrase->extent[d] ? gm_node_value(t, phrase->extent[d]) : NAN;
}

const char *gm_phrase_shape_text(struct gm_translator *t, const struct gm_phrase *phrase)
{
    static const char *const kinds[] = {"a scalar", "a vector", "a matrix", "an array", "an array"};
    const char *const kind = kinds[CLAMP(phrase->rank, 0, GM_MAX_RANK)], *text = kind;
    for (int d = 0; d < phrase->rank; d++) {
        const double extent = extent_value(t, phrase, d);
        if (isnan(extent))
            return kind;
        text = gm_format(t->arena, "%s %s %.0f", text, d ? "by" : "of", fmax(extent, 0));
    }
    return text;
}

struct gm_phrase gm_phrase_at(struct gm_translator *t, struct gm_phrase phrase, int dimension,
                              struct gm_node *position)
{
    const struct gm_span outer = t->here;
    const bool has_subscripts = phrase.is_slice && phrase.node->kind == GM_NODE_INDEX;
    const size_t count = has_subscripts ? phrase.node->parts.count : (size_t)phrase.rank + 1;
    struct gm_node *parts[GM_MAX_RANK + 1] = {has_subscripts ? phrase.node->parts.items[0]
                                                             : phrase.node};
    t->here = phrase.node->span;
    int open = 0;
    for (size_t i = 1; i < count; i++) {
        parts[i] =
            has_subscripts ? phrase.node->parts.items[i] : gm_make(t, GM_NODE_RANGE, NULL, 0, NULL);
        if (parts[i]->kind != GM_NODE_RANGE || open++ != dimension)
            continue;
        const struct gm_nodes *ends = &parts[i]->parts;
        parts[i] =
            ends->count
                ? gm_make_shifted(t, ends->items[0], GM_BY_ADD,
                                  gm_make_shifted(t, position, GM_BY_SUB, gm_make_number(t, 1)))
                : position;
    }
    struct gm_phrase part = {gm_make(t, GM_NODE_INDEX, NULL, count, parts), .traits = phrase.traits,
                             .is_slice = phrase.is_slice};
    for (int d = 0; d < phrase.rank; d++)
        if (d != dimension)
            part.extent[part.rank++] = phrase.extent[d];
    t->here = outer;
    return part;
}

struct gm_phrase gm_phrase_squeezed(struct gm_translator *t, struct gm_phrase phrase, int rank)
{
    for (int d = phrase.rank - 1; d >= 0 && phrase.rank > rank; d--)
        if (extent_value(t, &phrase, d) == 1)
            phrase = gm_phrase_at(t, phrase, d, gm_make_number(t, 1));
    return phrase;
}

struct gm_phrase gm_phrase_of_rank(struct gm_translator *t, struct gm_phrase phrase, int rank,
                                   const char *role)
{
    if (!phrase.node || phrase.rank == rank)
        return phrase;
    struct gm_phrase fitted = gm_phrase_squeezed(t, phrase, phrase.rank > rank ? rank : 0);
    for (const bool is_scalar = !fitted.rank; is_scalar && fitted.rank < rank;) {
        fitted.node = GM_FORM(t, "[a]", fitted.node);
        fitted.extent[fitted.rank++] = gm_make_number(t, 1);
        fitted.is_slice = false;
        fitted.zero = NULL;
    }
    if (fitted.rank == rank)
        return fitted;
    return GM_REFUSE_PHRASE(t, phrase.node->span,
                            rank ? NULL : "give each dimension an index, in a loop if need be",
                            "%s must be %s, but this is %s", role,
                            gm_phrase_shape_text(t, &(struct gm_phrase){.rank = rank}),
                            gm_phrase_shape_text(t, &phrase));
}

static struct gm_phrase retyped(struct gm_translator *t, struct gm_phrase phrase, const char *form)
{
    const struct gm_span outer = t->here;
    t->here = phrase.node->span;
    phrase.node = GM_FORM(t, form, phrase.node);
    phrase.traits.is_int = !phrase.traits.is_int;
    phrase.is_slice = false;
    phrase.ends[0] = phrase.ends[1] = NULL;
    t->here = outer;
    return phrase;
}

struct gm_phrase gm_phrase_as_int(struct gm_translator *t, struct gm_phrase phrase)
{
    return !phrase.node || phrase.traits.is_int ? phrase : retyped(t, phrase, "int(a)");
}

struct gm_phrase gm_phrase_as_real(struct gm_translator *t, struct gm_phrase phrase)
{
    if (!phrase.node || !phrase.traits.is_int)
        return phrase;
    if (phrase.node->kind != GM_NODE_INT)
        return retyped(t, phrase, "1.0 * a");
    struct gm_node *real = gm_make(t, GM_NODE_REAL, NULL, 0, NULL);
    real->number = phrase.node->number;
    real->span = phrase.node->span;
    phrase.node = real;
    phrase.traits.is_int = false;
    return phrase;
}

struct gm_node *gm_phrase_size(struct gm_translator *t, const struct gm_phrase *phrase)
{
    struct gm_node *size = phrase->rank ? phrase->extent[0] : gm_make_number(t, 1);
    for (int d = 1; d < phrase->rank; d++)
        size = gm_make_infix(t, size, GM_BY_MUL, phrase->extent[d]);
    return size;
}

static bool may_conform(const struct gm_translator *t, const struct gm_phrase *a,
                        const struct gm_phrase *b)
{
    for (int d = 0; a->rank == b->rank && d < a->rank; d++)
        if (islessgreater(extent_value(t, a, d), extent_value(t, b, d)))
            return false;
    return a->rank == b->rank;
}

/* The first array among the phrases, and the first that differs from it. False if there is one. */
static bool find_shapes(const struct gm_translator *t, const struct gm_phrase *phrases,
                        size_t count, const struct gm_phrase *found[2])
{
    found[0] = &phrases[0];
    for (size_t i = 1; i < count; i++) {
        found[1] = &phrases[i];
        if (!found[0]->rank)
            found[0] = &phrases[i];
        else if (phrases[i].rank && !may_conform(t, found[0], &phrases[i]))
            return false;
    }
    return true;
}

struct gm_phrase gm_phrases_conformed(struct gm_translator *t, struct gm_phrase *phrases,
                                      size_t count)
{
    const struct gm_phrase *found[2];
    for (size_t i = 0; i < count; i++)
        if (!phrases[i].node)
            return GM_NO_PHRASE;
    if (!find_shapes(t, phrases, count, found))
        for (size_t i = 0; i < count; i++)
            phrases[i] = gm_phrase_squeezed(t, phrases[i], 0);
    if (!find_shapes(t, phrases, count, found))
        return GM_REFUSE_PHRASE(t, t->here,
                                "arrays must have one shape, unless one is a scalar; the matrix "
                                "product is %*%",
                                "this combines %s with %s", gm_phrase_shape_text(t, found[0]),
                                gm_phrase_shape_text(t, found[1]));
    struct gm_phrase shape = {found[0]->node, found[0]->rank, .is_row = found[0]->is_row,
                              .traits = gm_traits_of_function(phrases, count)};
    for (int d = 0; d < shape.rank; d++)
        shape.extent[d] = found[0]->extent[d];
    return shape;
}
