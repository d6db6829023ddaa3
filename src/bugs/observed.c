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

/* The relation of the array that a term of a sum names, if that term can be solved for. */
static const struct gm_relation *solvable(struct gm_translator *t, const struct gm_phrase *term)
{
    const struct gm_node_array *array = term->is_slice ? gm_array_in(t, term->node) : NULL;
    if (!array || array->is_given || array->logical.count || array->stochastic.count != 1 ||
        array->is_solved_for)
        return NULL;
    const struct gm_relation *relation = array->stochastic.items[0];
    const struct gm_bugs_law *law = gm_bugs_law_called(relation->value->name);
    return law && strchr("rn", law->value) && !relation->is_censored ? relation : NULL;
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

/* The elements of `term` become `value`, and keep the density of their own relation. */
static bool solve_for(struct gm_translator *t, const struct gm_phrase *term, struct gm_phrase value,
                      struct gm_node *condition)
{
    const struct gm_relation *own = solvable(t, term);
    struct gm_node_array *array = gm_array_of(t, own);
    const char *name = gm_unused_name(t, gm_format(t->arena, "%s.logpdf", array->name));
    gm_array_entered(t, name, array->span);
    array->is_solved_for = true;
    gm_add_statement(t, &t->late_lets, GM_STATEMENT_LET, term->node,
                     (array->traits.is_int ? gm_phrase_as_int : gm_phrase_as_real)(t, value).node,
                     array->rank ? condition : NULL);
    struct gm_node *density = renamed(t, term->node, name);
    gm_add_term(t, term->rank ? GM_FORM(t, "sum(a)", density) : density, condition);
    struct gm_phrase subject, law;
    if (!gm_enter_relation(t, own) || !gm_translate_sides(t, own, &subject, &law))
        return false;
    gm_add_statement(t, &t->late_lets, GM_STATEMENT_LET, renamed(t, subject.node, name),
                     GM_FORM(t, "logpdf(a, b)", subject.node, law.node), NULL);
    return true;
}

/* Splits the last element off a vector that `sum` adds up; `rest` gets the sum of the others. */
static struct gm_phrase last_element(struct gm_translator *t, const struct gm_phrase *vector,
                                     struct gm_phrase *rest)
{
    const char *name = gm_unused_name(t, "k");
    struct gm_node *clause =
        gm_make(t, GM_NODE_IN, name, GM_NODES(GM_FORM(t, "1:a - 1", vector->extent[0])));
    struct gm_node *element = gm_phrase_at(t, *vector, 0, gm_make_name(t, name)).node;
    *rest = (struct gm_phrase){
        GM_FORM(t, "sum(a)", gm_make(t, GM_NODE_GENERATOR, NULL, GM_NODES(element, clause))),
        .traits = vector->traits};
    return gm_phrase_at(t, *vector, 0, vector->extent[0]);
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
        if (solvable(t, &terms[i]) && terms[i].traits.is_int == are_ints &&
            (adds_elements ? terms[i].rank <= 1 : terms[i].rank == y.rank))
            chosen = i;
    if (chosen == count)
        return gm_reject(t->diag, call->span,
                         "one term must be an array with no data and a single scalar ~, which no "
                         "other observed sum has taken; or write the last term as the total less "
                         "the others",
                         "gmrun solves an observed %s for one of its terms, and none of these "
                         "serves",
                         call->name);
    struct gm_phrase solved = terms[chosen];
    for (size_t i = 0; i < count; i++) {
        struct gm_phrase other = terms[i];
        if (adds_elements && other.rank && i == chosen)
            solved = last_element(t, &terms[i], &other);
        else if (i == chosen)
            continue;
        else if (adds_elements && other.rank)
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
        array->has_missing ? GM_FORM(t, y.rank ? "not max(is_na(a))" : "not is_na(a)", y.node)
                           : NULL;
    if (is_sum)
        return observe_sum(t, call, y, arguments, condition);
    if (!is_round)
        return observe_interval(t, array, y.node, arguments, condition);
    gm_add_censoring(t, GM_FORM(t, "a - 0.5 / 10^b", y.node, arguments[1].node), arguments[0].node,
                     GM_FORM(t, "a + 0.5 / 10^b", y.node, arguments[1].node), condition);
    return true;
}
