/* From a blanket to the statement of a conditional. */
#include "blanket/parts.h"

#include <math.h>
#include <string.h>

/* Whether a vector can be drawn whole, which is better than element by element. */
static bool is_conjugate(struct gm_deriver *d, const struct gm_drawn *x)
{
    const struct gm_collected all = gm_collect(d, x, gm_blanket_of(d, x, gm_joint_factors(d)));
    return gm_conjugate_of(d, x, &all).family != GM_NOT_CONJUGATE;
}

/* A variable with no line of its own is positive if a term that is always there takes its log. */
static bool has_bare_log(gm_term term, gm_term reference)
{
    for (size_t i = 0;
         (term->kind == GM_NODE_INFIX || term->kind == GM_NODE_NEGATE) && i < term->parts.count;
         i++)
        if (has_bare_log(gm_part(term, i), reference))
            return true;
    return gm_is_call(term, "log") && gm_terms_same(gm_part(term, 0), reference);
}

static bool must_be_positive(struct gm_deriver *d, const struct gm_drawn *x)
{
    const struct gm_plates blanket = gm_blanket_of(d, x, gm_joint_factors(d));
    for (size_t i = 0; i < blanket.count; i++) {
        const struct gm_plate *factor = &blanket.items[i];
        const struct gm_terms positives = gm_kernel_of(d, x, factor).positives;
        if (!gm_term_is(factor->region.condition, 1))
            continue;
        for (size_t p = 0; p < positives.count; p++)
            if (gm_terms_same(positives.items[p], x->reference))
                return true;
        if (!factor->law && has_bare_log(factor->value, x->reference))
            return true;
    }
    return false;
}

/* The relation, if the condition is `index <= ...` or `index >= ...`; else GM_BY_NOTHING. */
static enum gm_joiner limit_on(struct gm_algebra *a, gm_term clause, gm_term condition)
{
    const enum gm_joiner relation =
        condition->kind == GM_NODE_INFIX ? gm_part(condition, 1)->joiner : GM_BY_NOTHING;
    return (relation == GM_BY_LE || relation == GM_BY_GE) &&
                   gm_terms_same(gm_part(condition, 0), gm_index_of(a, clause))
               ? relation
               : GM_BY_NOTHING;
}

/* A condition that only cuts the range of an index becomes that range. */
static void cut_ranges(struct gm_algebra *a, struct gm_region *region, struct gm_terms terms)
{
    const struct gm_terms conditions = gm_conjuncts(a, region->condition);
    for (size_t i = 0; region->clauses.count == 1 && i < conditions.count; i++) {
        const gm_term own = conditions.items[i], clause = region->clauses.items[0];
        const enum gm_joiner relation = limit_on(a, clause, own);
        if (relation == GM_BY_NOTHING || gm_part(own, 1)->kind != GM_NODE_INT ||
            !gm_term_is(gm_term_compare(a, gm_part(own, 1), relation,
                                        gm_clause_end(clause, relation == GM_BY_LE)),
                        1))
            continue;
        const gm_term cut = gm_clause_new(
            a, clause->name, relation == GM_BY_GE ? gm_part(own, 1) : gm_clause_end(clause, 0),
            relation == GM_BY_LE ? gm_part(own, 1) : gm_clause_end(clause, 1));
        for (size_t t = 0; t < terms.count; t++)
            terms.items[t] = gm_replaced(a, terms.items[t], clause->name, gm_index_of(a, cut));
        *region = (struct gm_region){
            gm_terms_copy(a, GM_TERMS(cut)),
            gm_replaced(a, region->condition, clause->name, gm_index_of(a, cut))};
        cut_ranges(a, region, terms);
        return;
    }
}

/* The same elements, one by one. */
static struct gm_drawn by_elements(struct gm_deriver *d, const struct gm_drawn *x)
{
    struct gm_algebra *a = &d->a;
    const struct gm_region region = {gm_terms_then(a, x->region.clauses, x->clauses),
                                     x->region.condition};
    return gm_drawn_of(d, region,
                       gm_term_element(a, gm_reference_name(x->reference), x->subscripts), NULL);
}

bool gm_drawn_for(struct gm_deriver *d, const struct gm_undrawn *elements, struct gm_drawn *x)
{
    struct gm_algebra *a = &d->a;
    const struct gm_plates factors = gm_joint_factors(d);
    const struct gm_statement *declaration = a->look_up(a, elements->variable)->statement;
    a->here = (elements->line ? elements->line : declaration)->span;
    const struct gm_statement whole = {.subject = gm_term_name(a, elements->variable)};
    const struct gm_left_side left =
        gm_left_side_of(a, elements->line ? elements->line : &whole, d->joint_position);
    const struct gm_plate *own = factors.items;
    while (elements->line && own->line != elements->line)
        own++;
    const bool is_whole = elements->line && gm_extents_of(a, own->value).count;
    const struct gm_terms clauses =
        gm_clauses_over(a, is_whole ? (struct gm_terms){0} : gm_extents_of(a, left.reference), "i");
    struct gm_region region = {gm_terms_then(a, left.region.clauses, clauses),
                               left.region.condition};
    gm_term terms[] = {gm_element_at(a, left.reference, gm_indices_of(a, clauses)),
                       elements->line ? own->law : whole.subject};
    /* The line's law moves to the new indices. */
    for (size_t i = 0; elements->line && i < region.clauses.count; i++)
        terms[1] = gm_replaced(a, terms[1], own->region.clauses.items[i]->name,
                               gm_index_of(a, region.clauses.items[i]));
    const gm_term is_member = gm_is_member(d, terms[0], elements->members);
    if (!is_member)
        return false;
    region.condition = gm_term_and(a, region.condition, is_member);
    gm_solve_equations(a, &region, (struct gm_terms){terms, 2, 2});
    cut_ranges(a, &region, (struct gm_terms){terms, 2, 2});
    *x = gm_drawn_of(d, region, terms[0], elements->line ? terms[1] : NULL);
    const bool is_free = x->clauses.count == 1 && !x->is_int && !x->is_simplex;
    if (is_free && (elements->is_partial || !is_conjugate(d, x)))
        *x = by_elements(d, x);
    else if (!x->law && !x->is_int)
        x->is_positive = must_be_positive(d, x);
    return true;
}

struct gm_plates gm_with_own_law(struct gm_deriver *d, const struct gm_drawn *x,
                                 struct gm_plates blanket, gm_term law)
{
    blanket.items = GM_COPY(d->a.arena, struct gm_plate, blanket.items, blanket.count);
    for (size_t i = 0; i < blanket.count; i++)
        if (blanket.items[i].law && gm_terms_same(blanket.items[i].value, x->reference) &&
            gm_family_in(blanket.items[i].law, "point"))
            blanket.items[i].law = law;
    return blanket;
}

/* Its own law within the bounds, if the other factors do nothing but set those; else NULL. */
static gm_term censored_law(struct gm_deriver *d, const struct gm_drawn *x,
                            const struct gm_collected *all)
{
    struct gm_algebra *a = &d->a;
    const gm_term own = x->law ? gm_family_in(x->law, NULL) : NULL;
    if (!own || own != x->law || gm_is_call(own, "density") || x->clauses.count || x->is_int ||
        all->factors.count < 2 || !(all->total.lo || all->total.hi))
        return NULL;
    size_t lines = 0;
    for (size_t i = 0; i < all->factors.count; i++) {
        const struct gm_plate *factor = &all->factors.items[i];
        const struct gm_statistics *series = &all->kernels[i].series;
        lines += factor->law != NULL;
        if (factor->law
                ? !gm_terms_same(factor->value, x->reference) || !gm_terms_same(factor->law, own) ||
                      gm_depends(d, x, own, gm_conjuncts(a, factor->region.condition))
                : series->has_failed || series->summands.count)
            return NULL;
    }
    return lines == 1 ? gm_term_within(a, own, all->total.lo, all->total.hi) : NULL;
}

gm_term gm_law_from(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plates blanket,
                    const char **method)
{
    struct gm_algebra *a = &d->a;
    if (!x->is_int && x->law && gm_is_call(x->law, "point"))
        return x->law;
    if (!x->is_int && x->law && x->law->kind == GM_NODE_IF && gm_family_in(x->law, "point")) {
        gm_term laws[2];
        for (size_t i = 0; i < 2; i++) {
            const struct gm_drawn branch =
                gm_drawn_of(d, x->region, x->reference, gm_part(x->law, i + 1));
            laws[i] = gm_law_from(d, &branch, gm_with_own_law(d, x, blanket, branch.law), method);
        }
        return laws[0] && laws[1] ? gm_term_if(a, gm_part(x->law, 0), laws[0], laws[1]) : NULL;
    }
    const struct gm_collected all = gm_collect(d, x, blanket);
    const struct gm_conjugate c = gm_conjugate_of(d, x, &all);
    if (c.family) {
        const gm_term law = gm_conjugate_law(d, x, c);
        *method = law ? gm_format(a->arena, "conjugate %s%s", c.lo || c.hi ? "truncated " : "",
                                  gm_family_in(law, NULL)->name)
                      : NULL;
        return law;
    }
    const gm_term censored = censored_law(d, x, &all);
    if (censored) {
        *method = "its own distribution, truncated";
        return censored;
    }
    const gm_term law = gm_density_law(d, x, &all);
    *method = x->is_int      ? NULL
              : all.obstacle ? gm_format(a->arena, "slice step, since line %zu is not conjugate",
                                         gm_span_position(all.obstacle->line->span).line)
                             : "slice step, since its terms fit no one family";
    return law;
}

static struct gm_nodes nodes_of(struct gm_terms terms)
{
    return (struct gm_nodes){(struct gm_node **)terms.items, terms.count, terms.count};
}

/* Puts each clause where its index stands, if they come in order. */
static bool move_clauses(struct gm_algebra *a, struct gm_region region, gm_term *reference)
{
    const struct gm_terms subscripts = gm_terms_copy(a, gm_parts_from(*reference, 1));
    size_t next = 0;
    for (size_t i = 0; i < subscripts.count; i++) {
        const struct gm_terms later = {next ? region.clauses.items + next : region.clauses.items,
                                       region.clauses.count - next, 0};
        if (later.count && gm_terms_same(subscripts.items[i], gm_index_of(a, later.items[0])))
            subscripts.items[i] = region.clauses.items[next++];
        else if (gm_mentions_any(subscripts.items[i], later))
            return false;
    }
    if (next < region.clauses.count || !gm_term_is(region.condition, 1))
        return false;
    *reference = gm_term_element(a, gm_reference_name(*reference), subscripts);
    return true;
}

struct gm_statement *gm_conditional_statement(struct gm_deriver *d, const struct gm_drawn *x,
                                              struct gm_terms without, gm_term law,
                                              const char *method)
{
    struct gm_algebra *a = &d->a;
    struct gm_statement own = {
        GM_STATEMENT_CONDITIONAL,     a->here,         x->reference, .value = law,
        .without = nodes_of(without), .method = method};
    if (!move_clauses(a, x->region, &own.subject) && x->region.clauses.count)
        own.loops = nodes_of(gm_terms_then(a, x->region.clauses,
                                           gm_term_is(x->region.condition, 1)
                                               ? (struct gm_terms){0}
                                               : GM_TERMS(x->region.condition)));
    struct gm_statement *statement = gm_with_plain_names(a, own);
    /* An index over a whole extent needs no range. */
    const struct gm_named *named = a->look_up(a, x->variable);
    for (size_t i = 0; !named->is_ragged && i < gm_subscript_count(statement->subject); i++) {
        struct gm_node *s = statement->subject->parts.items[i + 1];
        if (s->kind == GM_NODE_IN && gm_terms_same(gm_extent_node(s), named->extents.items[i]))
            *s = (struct gm_node){GM_NODE_NAME, .span = s->span, .name = s->name};
    }
    return statement;
}

/* The same draws, with their one index from `first` to `last`. */
static struct gm_drawn over_range(struct gm_deriver *d, const struct gm_drawn *x, gm_term first,
                                  gm_term last)
{
    struct gm_algebra *a = &d->a;
    const gm_term old = x->region.clauses.items[0],
                  clause = gm_clause_new(a, old->name, first, last);
    const bool is_single = gm_terms_same(first, last);
    const gm_term value = is_single ? first : gm_index_of(a, clause);
    struct gm_region region = {.condition = x->region.condition};
    if (!is_single)
        GM_PUSH(a->arena, &region.clauses, clause);
    struct gm_drawn part = gm_drawn_of(d, region, gm_replaced(a, x->reference, old->name, value),
                                       x->law ? gm_replaced(a, x->law, old->name, value) : NULL);
    part.is_positive = x->is_positive;
    return part;
}

/* Finds an end of the one index's range at which a factor drops out, as the next state does at the
 * end of a series. That element is better drawn by a line of its own. */
static bool split_end(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plates blanket,
                      struct gm_drawn parts[2])
{
    struct gm_algebra *a = &d->a;
    if (x->region.clauses.count != 1 || !gm_term_is(x->region.condition, 1))
        return false;
    const gm_term clause = x->region.clauses.items[0], first = gm_clause_end(clause, 0),
                  last = gm_clause_end(clause, 1);
    for (size_t i = 0;
         i < blanket.count && gm_term_is(gm_term_compare(a, first, GM_BY_LT, last), 1); i++) {
        const struct gm_terms conditions = gm_conjuncts(a, blanket.items[i].region.condition);
        for (size_t c = 0; c < conditions.count; c++) {
            const gm_term own = conditions.items[c];
            const enum gm_joiner relation = limit_on(a, clause, own);
            if (relation == GM_BY_NOTHING)
                continue;
            const bool is_last = relation == GM_BY_LE;
            const gm_term end = is_last ? last : first,
                          next = gm_term_add(a, end, gm_term_number(a, is_last ? -1 : 1));
            if (!gm_terms_same(gm_part(own, 1), next))
                continue;
            parts[!is_last] = over_range(d, x, is_last ? first : next, is_last ? next : last);
            parts[is_last] = over_range(d, x, end, end);
            return true;
        }
    }
    return false;
}

static bool derive_for(struct gm_deriver *d, const struct gm_drawn *x, int splits_left)
{
    const struct gm_plates blanket = gm_blanket_of(d, x, gm_joint_factors(d));
    const struct gm_plate *spike = gm_spike_of(d, x, blanket);
    struct gm_drawn parts[2];
    if (spike)
        return gm_derive_indicator(d, x, blanket, spike);
    if (splits_left && split_end(d, x, blanket, parts))
        return derive_for(d, &parts[0], splits_left - 1) &&
               derive_for(d, &parts[1], splits_left - 1);
    const char *method = "a point";
    const gm_term law =
        gm_is_free_to_move(d, x, blanket) ? gm_law_from(d, x, blanket, &method) : NULL;
    return law && d->add(d, gm_conditional_statement(d, x, (struct gm_terms){0}, law, method));
}

bool gm_derive_full_conditional(struct gm_deriver *d, const struct gm_undrawn *elements)
{
    enum { ENDS_OF_RANGE = 2 };
    struct gm_drawn x;
    return gm_drawn_for(d, elements, &x) && derive_for(d, &x, ENDS_OF_RANGE);
}

struct gm_statement *gm_blanket_density(struct gm_deriver *d, const struct gm_undrawn *elements)
{
    struct gm_drawn x;
    if (!gm_drawn_for(d, elements, &x) || x.clauses.count)
        return NULL;
    const struct gm_plates blanket = gm_blanket_of(d, &x, gm_joint_factors(d));
    gm_term sum = NULL;
    for (size_t i = 0; i < blanket.count; i++)
        sum = gm_term_join(&d->a, sum, GM_BY_ADD, gm_plain_terms(d, &blanket.items[i]));
    return sum ? gm_conditional_statement(d, &x, (struct gm_terms){0},
                                          GM_FORMULA(&d->a, "density(log = _1)", sum), NULL)
               : NULL;
}
