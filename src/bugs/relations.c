/* From one relation to a let, or to a line of the joint block. */
#include "bugs/translator.h"

#include <math.h>
#include <string.h>

struct gm_statement *gm_add_statement(struct gm_translator *t, struct gm_statements *list,
                                      enum gm_statement_kind kind, struct gm_node *subject,
                                      struct gm_node *value, struct gm_node *condition)
{
    struct gm_statement *statement = GM_NEW(t->arena, struct gm_statement, 1);
    *statement = (struct gm_statement){kind, t->here, subject, .value = value};
    for (size_t i = 0; i < t->clauses.count; i++)
        GM_PUSH(t->arena, &statement->loops, t->clauses.items[i]);
    /* A condition needs a `for` to follow. */
    if (condition && !t->clauses.count)
        GM_PUSH(t->arena, &statement->loops,
                gm_make(t, GM_NODE_IN, gm_unused_name(t, "once"),
                        GM_NODES(gm_make_form(t, "1:1", 0, NULL))));
    if (condition)
        GM_PUSH(t->arena, &statement->loops, condition);
    GM_PUSH(t->arena, list, statement);
    return statement;
}

void gm_add_term(struct gm_translator *t, struct gm_node *value, struct gm_node *condition)
{
    gm_add_statement(t, &t->lines, GM_STATEMENT_TERM, gm_make_name(t, "log_density"), value,
                     condition);
}

struct gm_node *gm_with_ranges(struct gm_translator *t, const struct gm_node_array *array,
                               struct gm_node *subject)
{
    struct gm_node *parts[GM_MAX_RANK + 1] = {subject};
    const struct gm_span outer = t->here;
    for (size_t i = 0; subject->kind == GM_NODE_INDEX && i < subject->parts.count; i++)
        parts[i] = subject->parts.items[i];
    t->here = subject->span;
    for (int d = 0; d < array->rank; d++)
        if (!parts[d + 1] || (parts[d + 1]->kind == GM_NODE_RANGE && !parts[d + 1]->parts.count))
            parts[d + 1] = GM_FORM(t, "1:a", array->extent[d]);
    subject = gm_make(t, GM_NODE_INDEX, NULL, (size_t)array->rank + 1, parts);
    t->here = outer;
    return subject;
}

/* Brings the two sides to one rank. A scalar on the right fills the left. */
static bool fit_sides(struct gm_translator *t, struct gm_phrase *subject, struct gm_phrase *value)
{
    if (value->rank > subject->rank)
        *value = gm_phrase_squeezed(t, *value, subject->rank);
    if (value->rank && value->rank < subject->rank)
        *subject = gm_phrase_squeezed(t, *subject, value->rank);
    return !value->rank || value->rank == subject->rank ||
           gm_reject(t->diag, t->here, "give each dimension an index, in a loop if need be",
                     "the left side is %s, but the right side is %s",
                     gm_phrase_shape_text(t, subject), gm_phrase_shape_text(t, value));
}

static void widen_bounds(struct gm_translator *t, struct gm_node_array *array,
                         struct gm_traits traits, struct gm_node *limit)
{
    array->lowest = fmin(array->lowest, traits.least);
    struct gm_node *highest = limit ? gm_highest_over_loops(t, limit) : NULL;
    if (isfinite(traits.most) && (!highest || isnan(gm_node_value(t, highest))))
        highest = gm_phrase_as_int(t, gm_number_phrase(t, ceil(traits.most))).node;
    array->is_unbounded |= !highest;
    array->highest = gm_higher_node(t, array->highest, highest);
}

static bool translate_logical(struct gm_translator *t, const struct gm_relation *relation,
                              struct gm_node_array *array)
{
    struct gm_phrase subject = gm_translate_subject(t, relation, array, NULL);
    struct gm_phrase value = subject.node ? gm_translate_definition(t, relation) : subject;
    if (!value.node || !fit_sides(t, &subject, &value))
        return false;
    if (gm_is_complete(array)) {
        gm_error(t->diag, subject.node->span, "%s is defined by <-, but it is in the data too",
                 array->name);
        gm_note(t->diag, array->datum.span, "it is given here");
        gm_help(t->diag, "leave it out of the data, or give one of the two another name");
        return false;
    }
    if (array->is_transformed && value.traits.is_random) {
        gm_error(t->diag, array->stochastic.items[0]->subject->span, "%s is defined twice",
                 array->name);
        gm_note(t->diag, subject.node->span, "it is also defined here, and not by data alone");
        return false;
    }
    if (array->traits.is_int)
        value = gm_phrase_as_int(t, value);
    else if (array->is_transformed)
        value = gm_phrase_as_real(t, value);
    if (!value.traits.reads_var)
        widen_bounds(t, array, value.traits, NULL);
    const bool fills_gaps = array->gaps && relation->value->kind == GM_NODE_CALL &&
                            gm_is_observable(relation->value->name);
    struct gm_node *condition = fills_gaps ? gm_make_unobserved(t, array, &subject) : NULL;
    const bool is_declared = gm_is_declared(array);
    if (array->rank && (is_declared || !value.rank || relation->subject->kind == GM_NODE_INDEX))
        subject.node = gm_with_ranges(t, array, subject.node);
    gm_add_statement(t, array->traits.reads_var ? &t->late_lets : &t->early_lets, GM_STATEMENT_LET,
                     subject.node, value.node, condition);
    return true;
}

static bool translate_ends(struct gm_translator *t, const struct gm_relation *relation,
                           struct gm_phrase ends[2])
{
    for (int i = 0; i < 2; i++) {
        ends[i] = relation->ends[i]
                      ? gm_phrase_of_rank(t, gm_translate(t, relation->ends[i]), 0, "a bound")
                      : gm_number_phrase(t, i ? INFINITY : -INFINITY);
        if (!ends[i].node)
            return false;
    }
    return true;
}

/* Whether I(,) means what T(,) does: nothing that it reads is random, and it is not observed. */
static bool is_prior_bound(struct gm_translator *t, const struct gm_relation *relation,
                           const struct gm_phrase ends[2])
{
    const struct gm_node_array *array = gm_array_of(t, relation);
    bool is_fixed = !array->is_given && !array->is_transformed && !ends[0].traits.is_random &&
                    !ends[1].traits.is_random;
    for (size_t i = 0; is_fixed && i < relation->value->parts.count; i++)
        is_fixed = !gm_translate(t, relation->value->parts.items[i]).traits.is_random;
    return is_fixed;
}

/* The array that holds a relation's nodes. */
static struct gm_node_array *holder_of(struct gm_translator *t, const struct gm_relation *relation)
{
    struct gm_node_array *array = gm_array_of(t, relation);
    if (array->traits.is_int || array->is_given || array->is_transformed ||
        !gm_is_int_relation(relation) || t->is_simulation)
        return array;
    if (!array->counts) {
        array->counts = gm_array_entered(
            t, gm_unused_name(t, gm_format(t->arena, "%s.count", array->name)), array->span);
        array->counts->is_used = array->counts->has_shape = array->counts->traits.is_int = true;
        array->counts->rank = array->rank;
        memcpy(array->counts->extent, array->extent, sizeof array->extent);
    }
    return array->counts;
}

bool gm_translate_sides(struct gm_translator *t, const struct gm_relation *relation,
                        struct gm_phrase *subject, struct gm_phrase *law)
{
    struct gm_node_array *array = holder_of(t, relation);
    struct gm_node *limit;
    struct gm_phrase ends[2];
    *subject = gm_translate_subject(t, relation, array, NULL);
    *law = subject->node ? gm_translate_law(t, relation, &limit) : *subject;
    if (!law->node)
        return false;
    *subject = gm_phrase_squeezed(t, *subject, law->rank);
    if (subject->rank != law->rank)
        return gm_reject(t->diag, subject->node->span,
                         law->rank ? "name a whole slice, as in x[i, 1:K]"
                                   : "write a loop over its elements",
                         "%s gives %s, but this is %s", relation->value->name,
                         gm_phrase_shape_text(t, law), gm_phrase_shape_text(t, subject));
    widen_bounds(t, array, law->traits, limit);
    if (!gm_has_ends(relation))
        return true;
    if (law->rank)
        return gm_reject(
            t->diag, relation->span, "bound each element by an observed dinterval instead",
            "only a scalar distribution takes %s", relation->is_censored ? "I(,)" : "T(,)");
    if (!translate_ends(t, relation, ends))
        return false;
    if (!relation->is_censored || is_prior_bound(t, relation, ends))
        law->node = GM_FORM(t, "a within(b, c)", law->node, ends[0].node, ends[1].node);
    return true;
}

/* As in WinBUGS, the bounds of I(,) say nothing about a value that is observed. */
static bool censor(struct gm_translator *t, const struct gm_relation *relation,
                   const struct gm_node_array *array, const struct gm_phrase *subject)
{
    struct gm_phrase ends[2];
    if (array->is_transformed || gm_is_complete(array))
        return true;
    if (!translate_ends(t, relation, ends))
        return false;
    if (subject->traits.is_int)
        ends[0].node = GM_FORM(t, ends[0].traits.is_int ? "a - 1" : "ceil(a) - 1", ends[0].node);
    gm_add_censoring(t, relation->ends[0] ? ends[0].node : NULL, subject->node,
                     relation->ends[1] ? ends[1].node : NULL,
                     array->is_given ? GM_FORM(t, "is_na(a)", subject->node) : NULL);
    return true;
}

/* The observed nodes count towards the deviance, and the others are monitored by default. */
static void note_observed(struct gm_translator *t, const struct gm_node_array *array,
                          const struct gm_phrase *subject, struct gm_node *log_density)
{
    struct gm_node *is_missing =
        GM_FORM(t, subject->rank ? "max(is_na(a))" : "is_na(a)", subject->node);
    if (array->has_missing || gm_is_mixed(array)) {
        struct gm_statement *monitor =
            gm_add_statement(t, &t->monitors, GM_STATEMENT_MONITOR, NULL, NULL,
                             array->has_missing ? is_missing : NULL);
        GM_PUSH(t->arena, &monitor->list, subject->node);
    }
    if (array->is_given || array->is_transformed)
        GM_PUSH(t->arena, &t->likelihoods,
                gm_make_over_loops(t, "sum", log_density, 0,
                                   array->has_missing ? GM_FORM(t, "not a", is_missing) : NULL));
}

static bool translate_stochastic(struct gm_translator *t, const struct gm_relation *relation,
                                 struct gm_node_array *array)
{
    struct gm_phrase subject, law;
    if (!gm_translate_sides(t, relation, &subject, &law))
        return false;
    if (t->is_simulation) {
        gm_add_statement(t, &t->late_lets, GM_STATEMENT_LET, subject.node, law.node, NULL)
            ->is_drawn = true;
        return true;
    }
    const bool is_count = law.traits.is_int && !array->traits.is_int;
    struct gm_node *log_density =
        GM_FORM(t, "logpdf(a, b)",
                law.traits.is_int ? gm_phrase_as_int(t, subject).node : subject.node, law.node);
    if (is_count && array->has_missing)
        return gm_reject(t->diag, subject.node->span, "give the counts a name of their own",
                         "%s has missing values, and both counts and real nodes", array->name);
    if (is_count && !array->counts)
        gm_add_term(t, log_density, NULL);
    else
        gm_add_statement(t, &t->lines, GM_STATEMENT_CONDITIONAL, subject.node, law.node, NULL);
    if (gm_has_ends(relation) && law.node->kind != GM_NODE_WITHIN &&
        !censor(t, relation, array, &subject))
        return false;
    if (is_count && array->counts) {
        const struct gm_phrase count = subject;
        subject = gm_phrase_squeezed(t, gm_translate_subject(t, relation, array, NULL), law.rank);
        gm_add_statement(t, &t->late_lets, GM_STATEMENT_LET, subject.node, count.node, NULL);
    }
    note_observed(t, array, &subject, log_density);
    return true;
}

bool gm_translate_relation(struct gm_translator *t, const struct gm_relation *relation)
{
    struct gm_node_array *array = gm_array_of(t, relation);
    if (!gm_enter_relation(t, relation))
        return false;
    for (size_t i = 0; i < t->clauses.count && relation->subject->kind == GM_NODE_NAME; i++) {
        const struct gm_node *range = gm_clause_range(t->clauses.items[i]);
        if (gm_node_value(t, range->parts.items[1]) > gm_node_value(t, range->parts.items[0]))
            return gm_reject(t->diag, relation->subject->span,
                             "move it out of the loop, or give it the loop's counter as an index",
                             "%s is defined again at each turn of the loop over %s", array->name,
                             relation->loops.items[i]->name);
    }
    if (!relation->is_drawn)
        return translate_logical(t, relation, array);
    return gm_is_observable(relation->value->name) ? gm_translate_observed(t, relation)
                                                   : translate_stochastic(t, relation, array);
}
