/* Observed functions. dinterval and dround keep a node within bounds. dsum is solved for one of its
 * terms, since no step of one node at a time could keep a sum as it is. */
#include "bugs/translator.h"

#include <math.h>
#include <string.h>

void gm_add_censoring(struct gm_translator *t, struct gm_node *lo, struct gm_node *value,
                      struct gm_node *hi, struct gm_node *condition)
{
    gm_add_term(t,
                GM_FORM(t, "log(a < b and b <= c)", lo ? lo : gm_make_number(t, -INFINITY), value,
                        hi ? hi : gm_make_number(t, INFINITY)),
                condition);
}

static bool observe_interval(struct gm_translator *t, struct gm_node_array *array,
                             struct gm_node *y, struct gm_phrase *arguments,
                             struct gm_node *condition)
{
    const struct gm_phrase cuts = gm_phrase_squeezed(t, arguments[1], 0);
    struct gm_node *count = gm_phrase_size(t, &cuts), *below = cuts.node, *above = cuts.node;
    if (cuts.rank > 1)
        return gm_phrase_of_rank(t, cuts, 1, "this parameter of dinterval").node != NULL;
    if (cuts.rank) {
        below = gm_phrase_at(t, cuts, 0, y).node;
        above = gm_phrase_at(t, cuts, 0, GM_FORM(t, "a + 1", y)).node;
    }
    const double most = gm_node_value(t, count);
    for (size_t i = 0; array->stochastic.count == 1 && i < array->datum.count; i++) {
        const double value = array->datum.values[i];
        if (value < 0 || value > most) {
            gm_error(t->diag, y->span, "%s holds %g, but this dinterval gives 0 to %g", array->name,
                     value, most);
            gm_note(t->diag, gm_datum_cell(&array->datum, i), "it is given here");
            gm_help(t->diag, "its value is the number of cut points below its first argument");
            return false;
        }
    }
    array->is_unbounded = true;
    gm_add_censoring(t, GM_FORM(t, "if a == 0 then -inf else b", y, below), arguments[0].node,
                     GM_FORM(t, "if a == b then inf else c", y, count, above), condition);
    return true;
}

/* Whether constant subscripts show that two references share no element. */
static bool are_apart(const struct gm_translator *t, const struct gm_node *a,
                      const struct gm_node *b)
{
    for (size_t d = 0; d < MIN(gm_subscript_count(a), gm_subscript_count(b)); d++)
        if (islessgreater(gm_node_value(t, gm_subscript(a, d)),
                          gm_node_value(t, gm_subscript(b, d))))
            return true;
    return false;
}

/* Splits the last element off an array that `sum` adds up, and takes the others from `total`. */
static struct gm_phrase last_element(struct gm_translator *t, struct gm_phrase array,
                                     struct gm_phrase *total)
{
    const char *name = gm_unused_name(t, "k");
    for (; array.rank; array = gm_phrase_at(t, array, 0, array.extent[0])) {
        struct gm_node *clause =
            gm_make(t, GM_NODE_IN, name, GM_NODES(GM_FORM(t, "1:a - 1", array.extent[0])));
        struct gm_node *row = gm_phrase_at(t, array, 0, gm_make_name(t, name)).node;
        row = array.rank > 1 ? GM_FORM(t, "sum(a)", row) : row;
        const struct gm_phrase rows = {
            GM_FORM(t, "sum(a)", gm_make(t, GM_NODE_GENERATOR, NULL, GM_NODES(row, clause))),
            .traits = array.traits};
        *total = gm_translate_operator(t, *total, GM_BY_SUB, rows);
    }
    return array;
}

static bool is_solvable(struct gm_translator *t, const struct gm_phrase *term)
{
    const struct gm_node_array *array = term->is_slice ? gm_array_in(t, term->node) : NULL;
    if (!array || array->is_given || !array->stochastic.count || gm_is_mixed(array) ||
        array->is_transformed)
        return false;
    for (size_t i = 0; i < array->solved.count; i++)
        if (!are_apart(t, array->solved.items[i], term->node))
            return false;
    for (size_t i = 0; i < array->stochastic.count; i++) {
        const struct gm_relation *relation = array->stochastic.items[i];
        const struct gm_bugs_law *law = gm_bugs_law_called(relation->value->name);
        if (!law || !strchr("rn", law->value) || relation->is_censored)
            return false;
    }
    return true;
}

static struct gm_node *renamed(struct gm_translator *t, const struct gm_node *reference,
                               const char *name)
{
    struct gm_node *parts[GM_MAX_RANK + 1] = {gm_make_name(t, name)};
    for (size_t d = 0; d < gm_subscript_count(reference); d++)
        parts[d + 1] = reference->parts.items[d + 1];
    return reference->kind == GM_NODE_NAME
               ? parts[0]
               : gm_make(t, GM_NODE_INDEX, NULL, reference->parts.count, parts);
}

struct gm_node *gm_make_unobserved(struct gm_translator *t, const struct gm_node_array *array,
                                   const struct gm_phrase *subject)
{
    struct gm_node *is_na = array->gaps ? renamed(t, subject->node, array->gaps)
                                        : GM_FORM(t, "is_na(a)", subject->node);
    return subject->rank ? GM_FORM(t, "max(a)", is_na) : is_na;
}

/* Defines the log density of each node of the array under its own relation. */
static bool define_densities(struct gm_translator *t, const struct gm_node_array *array)
{
    for (size_t i = 0; i < array->stochastic.count; i++) {
        const struct gm_relation *own = array->stochastic.items[i];
        struct gm_phrase subject, law;
        if (!gm_enter_relation(t, own) || !gm_translate_sides(t, own, &subject, &law))
            return false;
        gm_add_statement(t, &t->late_lets, GM_STATEMENT_LET,
                         renamed(t, subject.node, array->densities),
                         GM_FORM(t, "logpdf(a, b)", subject.node, law.node), NULL);
    }
    return true;
}

/* The elements of `term` become `value`, and keep the density of their own relation. */
static bool solve_for(struct gm_translator *t, const struct gm_phrase *term, struct gm_phrase value,
                      struct gm_node *condition)
{
    struct gm_node_array *array = gm_array_in(t, term->node);
    const bool is_first = !array->solved.count;
    if (is_first) {
        array->densities = gm_unused_name(t, gm_format(t->arena, "%s.logpdf", array->name));
        gm_array_entered(t, array->densities, array->span);
    }
    struct gm_node *subject = array->rank ? gm_with_ranges(t, array, term->node) : term->node;
    GM_PUSH(t->arena, &array->solved, subject);
    gm_add_statement(t, &t->late_lets, GM_STATEMENT_LET, subject,
                     (array->traits.is_int ? gm_phrase_as_int : gm_phrase_as_real)(t, value).node,
                     array->rank ? condition : NULL);
    struct gm_node *density = renamed(t, subject, array->densities);
    gm_add_term(t, term->rank ? GM_FORM(t, "sum(a)", density) : density, condition);
    return !is_first || define_densities(t, array);
}

static bool observe_sum(struct gm_translator *t, const struct gm_node *call, struct gm_phrase y,
                        struct gm_phrase *terms, struct gm_node *condition)
{
    const size_t count = call->parts.count;
    const bool adds_elements = !strcmp(call->name, "sum");
    bool are_ints = true;
    for (size_t i = 0; i < count; i++)
        are_ints &= terms[i].traits.is_int;
    /* A real term can make up any difference, and an int only one between ints. */
    size_t chosen = count;
    for (size_t i = 0; i < count; i++)
        if (is_solvable(t, &terms[i]) && terms[i].traits.is_int == are_ints &&
            (adds_elements || terms[i].rank == y.rank))
            chosen = i;
    if (chosen == count)
        return gm_reject(t->diag, call->span,
                         "one term must be an array with no data and only scalar ~, which no "
                         "other observed sum has taken; or write the last term as the total less "
                         "the others",
                         "gmrun solves an observed %s for one of its terms, and none of these "
                         "serves",
                         call->name);
    const struct gm_phrase solved =
        adds_elements ? last_element(t, terms[chosen], &y) : terms[chosen];
    for (size_t i = 0; i < count; i++) {
        struct gm_phrase other = terms[i];
        if (i == chosen)
            continue;
        if (adds_elements && other.rank)
            other = (struct gm_phrase){GM_FORM(t, "sum(a)", other.node), .traits = other.traits};
        y = gm_translate_operator(t, y, GM_BY_SUB, other);
    }
    return y.node && solve_for(t, &solved, y, condition);
}

bool gm_translate_observed(struct gm_translator *t, const struct gm_relation *relation)
{
    const struct gm_node *call = relation->value;
    struct gm_node_array *array = gm_array_of(t, relation);
    const bool is_sum = gm_is_sum(call->name), is_round = !strcmp(call->name, "dround");
    if (gm_has_ends(relation))
        return gm_reject(t->diag, relation->span, "bound the distribution of its argument instead",
                         "%s takes neither T(,) nor I(,)", call->name);
    if (!gm_has_arguments(t, call, is_sum ? 1 : 2, is_sum ? SIZE_MAX : 2,
                          is_sum     ? "a, b"
                          : is_round ? "t, digits"
                                     : "t, cuts[]"))
        return false;
    struct gm_phrase y = gm_translate_subject(t, relation, array, NULL);
    if (strcmp(call->name, "dsum") != 0)
        y = gm_phrase_of_rank(t, y, 0, "the left side");
    if (!y.node)
        return false;
    struct gm_phrase *arguments = GM_NEW(t->arena, struct gm_phrase, call->parts.count);
    for (size_t i = 0; i < call->parts.count; i++) {
        arguments[i] = gm_translate(t, call->parts.items[i]);
        if (!is_sum && (i == 0 || is_round))
            arguments[i] = gm_phrase_of_rank(t, arguments[i], 0, "this parameter");
        if (!arguments[i].node)
            return false;
    }
    struct gm_node *condition =
        array->has_missing ? GM_FORM(t, "not a", gm_make_unobserved(t, array, &y)) : NULL;
    if (is_sum)
        return observe_sum(t, call, y, arguments, condition);
    if (!is_round)
        return observe_interval(t, array, y.node, arguments, condition);
    gm_add_censoring(t, GM_FORM(t, "a - 0.5 / 10^b", y.node, arguments[1].node), arguments[0].node,
                     GM_FORM(t, "a + 0.5 / 10^b", y.node, arguments[1].node), condition);
    return true;
}
