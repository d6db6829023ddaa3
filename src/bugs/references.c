/* Translating an expression: its names and subscripts, and the loops that bind its counters. */
#include "bugs/translator.h"

#include <math.h>
#include <string.h>

/* Guards and some functions repeat their operands, so a tree may grow faster than its text. */
enum { MOST_PARTS = 1 << 16 };

static const struct gm_loop_counter *counter_named(const struct gm_translator *t, const char *name)
{
    for (size_t i = t->counters.count; i-- > 0;)
        if (!strcmp(t->counters.items[i].name, name))
            return &t->counters.items[i];
    return NULL;
}

static struct gm_phrase whole_array(struct gm_translator *t, const struct gm_node_array *array)
{
    struct gm_phrase phrase = {gm_make_name(t, array->name), array->rank, .traits = array->traits,
                               .is_slice = true};
    memcpy(phrase.extent, array->extent, sizeof phrase.extent);
    return phrase;
}

static struct gm_phrase translate_name(struct gm_translator *t, const struct gm_node *name)
{
    const struct gm_loop_counter *counter = counter_named(t, name->name);
    if (counter) {
        struct gm_phrase phrase = counter->value;
        if (phrase.node->kind == GM_NODE_NAME)
            phrase.node = gm_make_name(t, phrase.node->name);
        return phrase;
    }
    const struct gm_node_array *array = gm_array_named(t, name->name);
    if (array && array->has_shape)
        return whole_array(t, array);
    if (array && !array->indexed)
        return GM_REFUSE_PHRASE(t, name->span,
                                "a node cannot be updated or defined by its own descendants; give "
                                "the new value a new name",
                                "%s is part of a cycle: it depends on itself", name->name);
    return GM_REFUSE_PHRASE(t, name->span, "declare its size before the model, as in var x[N]",
                            "the size of %s depends on %s itself", name->name, name->name);
}

/* A subscript as an int, a range or a vector of ints. */
static struct gm_phrase translate_subscript(struct gm_translator *t, const struct gm_node *node,
                                            struct gm_node *extent)
{
    const struct gm_span outer = t->here;
    t->here = node->span;
    struct gm_phrase phrase = {.rank = 1, .extent = {extent}};
    if (node->kind == GM_NODE_RANGE && !node->parts.count) {
        phrase.node = gm_make(t, GM_NODE_RANGE, NULL, 0, NULL);
    } else if ((phrase = gm_phrase_as_int(t, gm_translate(t, node))).ends[0]) {
        phrase.node = gm_make(t, GM_NODE_RANGE, NULL, 2, phrase.ends);
    } else if (phrase.rank) {
        phrase = gm_phrase_squeezed(t, phrase, 0);
        phrase = gm_phrase_of_rank(t, phrase, MIN(phrase.rank, 1), "an index");
    }
    t->here = outer;
    return phrase;
}

static bool has_rank(struct gm_translator *t, const struct gm_node *node,
                     const struct gm_phrase *whole)
{
    const size_t count = gm_subscript_count(node);
    const char *name = gm_span_excerpt(t->arena, node->parts.items[0]->span);
    return count == (size_t)whole->rank ||
           gm_reject(t->diag, node->span,
                     count < (size_t)whole->rank ? "for a whole row write x[i, ], and for a "
                                                   "whole matrix x[, ]"
                                                 : NULL,
                     "%s is %s, so it takes %d %s, not %zu", name, gm_phrase_shape_text(t, whole),
                     MAX(whole->rank, 1), whole->rank > 1 ? "indices" : "index", count);
}

/* Whether the subscripts name all of an array. A let may have undefined elements, and reading one
 * of those must stay an error. */
static bool names_whole(const struct gm_translator *t, const struct gm_phrase *whole,
                        const struct gm_phrase *subscripts, int count)
{
    const struct gm_node_array *array =
        whole->node->kind == GM_NODE_NAME ? gm_array_named(t, whole->node->name) : NULL;
    bool is_whole = array && array->has_shape;
    for (int d = 0; is_whole && d < count; d++) {
        struct gm_node *const *ends = subscripts[d].ends;
        is_whole =
            subscripts[d].node->kind == GM_NODE_RANGE &&
            (!ends[0] || ((gm_is_declared(array) || (count == 1 && !array->declaration)) &&
                          gm_node_value(t, ends[0]) == 1 &&
                          (gm_nodes_equal(ends[1], whole->extent[d]) ||
                           gm_node_value(t, ends[1]) == gm_node_value(t, whole->extent[d]))));
    }
    return is_whole;
}

/* A .gm subscript takes one vector of indices, so each further one picks from the result. */
static struct gm_phrase select_from(struct gm_translator *t, struct gm_phrase whole,
                                    const struct gm_phrase *subscripts, int count)
{
    if (names_whole(t, &whole, subscripts, count))
        return whole;
    struct gm_phrase phrase = {.traits = whole.traits,
                               .is_slice = whole.node->kind == GM_NODE_NAME};
    struct gm_node *parts[GM_MAX_RANK + 1] = {whole.node}, *later[GM_MAX_RANK] = {0};
    struct gm_node *colon = gm_make(t, GM_NODE_RANGE, NULL, 0, NULL);
    bool has_vector = false;
    for (int d = 0; d < count; d++) {
        const struct gm_phrase *subscript = &subscripts[d];
        const bool is_vector = subscript->rank && subscript->node->kind != GM_NODE_RANGE;
        parts[d + 1] = is_vector && has_vector ? colon : subscript->node;
        if (subscript->rank) {
            later[phrase.rank] = is_vector && has_vector ? subscript->node : NULL;
            phrase.extent[phrase.rank++] = subscript->extent[0];
        }
        has_vector |= is_vector;
        phrase.traits.is_random |= subscript->traits.is_random;
        phrase.traits.reads_var |= subscript->traits.reads_var;
    }
    phrase.is_slice &= !has_vector;
    phrase.node = gm_make(t, GM_NODE_INDEX, NULL, (size_t)count + 1, parts);
    for (int d = 0; d < phrase.rank; d++) {
        if (!later[d])
            continue;
        parts[0] = phrase.node;
        for (int k = 0; k < phrase.rank; k++)
            parts[k + 1] = k == d ? later[d] : colon;
        phrase.node = gm_make(t, GM_NODE_INDEX, NULL, (size_t)phrase.rank + 1, parts);
    }
    return phrase;
}

static struct gm_phrase translate_indexed(struct gm_translator *t, const struct gm_node *node)
{
    struct gm_phrase whole = gm_translate(t, node->parts.items[0]), subscripts[GM_MAX_RANK] = {0};
    const size_t count = gm_subscript_count(node);
    if (!whole.node)
        return GM_NO_PHRASE;
    /* A scalar is an array of one element. */
    const struct gm_phrase scalar = whole;
    if (!whole.rank && count <= GM_MAX_RANK)
        whole = gm_phrase_of_rank(t, whole, (int)count, "this");
    if (!has_rank(t, node, &whole))
        return GM_NO_PHRASE;
    bool is_first = true;
    for (size_t d = 0; d < count; d++) {
        const struct gm_phrase *subscript = &subscripts[d];
        subscripts[d] = translate_subscript(t, gm_subscript(node, d), whole.extent[d]);
        if (!subscript->node)
            return GM_NO_PHRASE;
        if (subscript->ends[0] && subscript->traits.reads_var)
            return GM_REFUSE_PHRASE(t, subscript->node->span,
                                    "multiply each element by step() or equals() instead",
                                    "the ends of a range must be data, but these are random");
        is_first &= gm_node_value(t, subscript->node) == 1 ||
                    (subscript->node->kind == GM_NODE_RANGE && !subscript->ends[0]);
    }
    if (!scalar.rank && is_first)
        return scalar;
    /* As in dim(x)[1]. */
    const double position = count ? gm_node_value(t, subscripts[0].node) : NAN;
    if (whole.rank == 1 && whole.node->kind == GM_NODE_ARRAY && position >= 1 &&
        position <= (double)whole.node->parts.count &&
        whole.node->parts.items[0]->kind != GM_NODE_GENERATOR)
        return (struct gm_phrase){whole.node->parts.items[(size_t)position - 1],
                                  .traits = whole.traits};
    return select_from(t, whole, subscripts, (int)count);
}

static struct gm_phrase translate_prefix(struct gm_translator *t, const struct gm_node *node)
{
    const struct gm_phrase operand = gm_translate(t, node->parts.items[0]);
    if (!operand.node)
        return GM_NO_PHRASE;
    if (node->kind == GM_NODE_NOT)
        return gm_translate_operator(t, operand, GM_BY_EQ, gm_number_phrase(t, 0));
    struct gm_phrase phrase = operand;
    phrase.node = gm_make(t, GM_NODE_NEGATE, NULL, GM_NODES(operand.node));
    phrase.traits.is_positive = operand.traits.most < 0;
    phrase.traits.least = -operand.traits.most;
    phrase.traits.most = -operand.traits.least;
    phrase.is_slice = false;
    phrase.ends[0] = phrase.ends[1] = NULL;
    return phrase;
}

static struct gm_phrase within_limits(struct gm_translator *t, struct gm_phrase phrase)
{
    if (phrase.node &&
        (gm_node_weight(phrase.node) > MOST_PARTS || phrase.node->depth > GM_MAX_NESTING))
        return GM_REFUSE_PHRASE(t, t->here, "name its parts with <-",
                                "written out, this has more than %d parts, or is nested more than "
                                "%d deep",
                                MOST_PARTS, GM_MAX_NESTING);
    return phrase;
}

static struct gm_phrase translate_node(struct gm_translator *t, const struct gm_node *node)
{
    struct gm_node *const *parts = node->parts.items;
    switch (node->kind) {
    case GM_NODE_NAME:
        return translate_name(t, node);
    case GM_NODE_INDEX:
        return translate_indexed(t, node);
    case GM_NODE_CALL:
        return gm_translate_call(t, node);
    case GM_NODE_NEGATE:
    case GM_NODE_NOT:
        return translate_prefix(t, node);
    case GM_NODE_RANGE: {
        const struct gm_phrase first = gm_translate(t, parts[0]);
        return first.node ? gm_sequence_phrase(t, first, gm_translate(t, parts[1])) : first;
    }
    case GM_NODE_INFIX: {
        struct gm_phrase phrase = gm_translate(t, parts[0]);
        for (size_t i = 1; phrase.node && i < node->parts.count; i++) {
            t->here = gm_span_between(parts[0]->span, parts[i]->span);
            phrase = within_limits(
                t, gm_translate_operator(t, phrase, parts[i]->joiner, gm_translate(t, parts[i])));
        }
        return phrase;
    }
    default:
        return gm_number_phrase(t, node->number);
    }
}

struct gm_phrase gm_translate(struct gm_translator *t, const struct gm_node *node)
{
    const struct gm_span outer = t->here;
    t->here = node->span;
    const struct gm_phrase phrase = within_limits(t, translate_node(t, node));
    t->here = outer;
    return phrase;
}

/* A loop over a vector becomes one over its positions. */
static bool enter_loop(struct gm_translator *t, const struct gm_node *loop)
{
    t->here = loop->span;
    const struct gm_phrase over = gm_phrase_as_int(t, gm_translate(t, loop->parts.items[0]));
    const struct gm_phrase values = gm_phrase_of_rank(t, over, 1, "the range of a loop");
    if (!values.node)
        return false;
    if (values.traits.reads_var)
        return gm_reject(t->diag, values.node->span,
                         "loop up to a fixed limit, and multiply each term by step()",
                         "the range of a loop must be data, but this is random");
    const char *name = gm_unused_name(t, loop->name);
    t->here = values.node->span;
    struct gm_node *range =
        values.ends[0]
            ? gm_make(t, GM_NODE_RANGE, NULL, 2, values.ends)
            : gm_make(t, GM_NODE_RANGE, NULL, GM_NODES(gm_make_number(t, 1), values.extent[0]));
    t->here = loop->span;
    struct gm_phrase counter = {gm_make_name(t, name), .traits = values.traits};
    if (!values.ends[0])
        counter = gm_phrase_at(t, values, 0, counter.node);
    counter.traits.is_random = false;
    GM_PUSH(t->arena, &t->clauses, gm_make(t, GM_NODE_IN, name, 1, &range));
    GM_PUSH(t->arena, &t->counters, (struct gm_loop_counter){loop->name, counter});
    return true;
}

void gm_leave_loops(struct gm_translator *t, struct gm_span here)
{
    t->counters.count = 0;
    t->clauses = (struct gm_nodes){0};
    t->here = here;
}

bool gm_enter_relation(struct gm_translator *t, const struct gm_relation *relation)
{
    gm_leave_loops(t, relation->span);
    for (size_t i = 0; i < relation->loops.count; i++)
        if (!enter_loop(t, relation->loops.items[i]))
            return false;
    t->here = relation->span;
    return true;
}

struct gm_phrase gm_translate_subject(struct gm_translator *t, const struct gm_relation *relation,
                                      const struct gm_node_array *array, struct gm_node **last)
{
    const struct gm_node *node = relation->subject, *name = gm_reference_name(node);
    const size_t count = gm_subscript_count(node);
    if (counter_named(t, name->name))
        return GM_REFUSE_PHRASE(t, name->span, "give the loop's counter another name",
                                "%s is the counter of a loop here, so it cannot be defined",
                                name->name);
    if (count > GM_MAX_RANK)
        return GM_REFUSE_PHRASE(t, node->span, NULL, "an array has at most %d dimensions",
                                GM_MAX_RANK);
    t->here = name->span;
    struct gm_phrase phrase = whole_array(t, array), subscripts[GM_MAX_RANK] = {0};
    if (count && array->has_shape && !has_rank(t, node, &phrase))
        return GM_NO_PHRASE;
    t->here = node->span;
    for (size_t d = 0; d < count; d++) {
        const struct gm_phrase *subscript = &subscripts[d];
        subscripts[d] = translate_subscript(t, gm_subscript(node, d), array->extent[d]);
        if (!subscript->node)
            return GM_NO_PHRASE;
        if (subscript->traits.reads_var)
            return GM_REFUSE_PHRASE(t, subscript->node->span,
                                    "move the random index to the right side",
                                    "an index on the left must be data, but this is random");
        if (last && subscript->node->kind == GM_NODE_RANGE)
            last[d] = subscript->ends[1];
        else if (last)
            last[d] = subscript->rank ? GM_FORM(t, "max(a)", subscript->node) : subscript->node;
    }
    if (count)
        phrase = select_from(t, phrase, subscripts, (int)count);
    t->here = relation->span;
    return phrase.node->kind == GM_NODE_INDEX && phrase.node->parts.items[0]->kind != GM_NODE_NAME
               ? GM_REFUSE_PHRASE(t, node->span, "write a loop over one of them",
                                  "only one index on the left may be a vector")
               : phrase;
}
