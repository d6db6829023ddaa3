/* Allocations: a label that picks one element of each parent, in one term. Then the rest of the
 * parent's terms are tallies, and the label's weight is the predictive density of its own. */
#include "blanket/parents.h"

#include <string.h>

/* A label with more values than this gets no array of weights. */
enum { MOST_LABELS = 1 << 24 };

/* Whether it reads the variable other than through a tally. */
static bool reads_directly(struct gm_deriver *d, gm_term term, const char *variable)
{
    for (size_t i = 0; i < term->parts.count; i++)
        if (reads_directly(d, gm_part(term, i), variable))
            return true;
    const struct gm_named *named = gm_named_by(&d->a, term);
    return named && named->statement->kind != GM_STATEMENT_TALLY &&
           d->reads(d, term->name, variable);
}

/* `term` with `value` for the drawn element, also inside the lets that read it. */
static gm_term with_value(struct gm_deriver *d, const struct gm_drawn *x, gm_term term,
                          gm_term value, int depth)
{
    struct gm_algebra *a = &d->a;
    if (gm_terms_same(term, x->reference))
        return value;
    if (!gm_term_reads(d, term, x->variable))
        return term;
    const gm_term name = gm_reference_name(term);
    const gm_term unfolded =
        name->kind == GM_NODE_NAME && depth < GM_DEEPEST_LET && reads_directly(d, name, x->variable)
            ? gm_unfolded(a, term)
            : NULL;
    if (unfolded)
        return with_value(d, x, unfolded, value, depth + 1);
    struct gm_terms parts = {0};
    for (size_t i = 0; i < term->parts.count; i++)
        GM_PUSH(a->arena, &parts, with_value(d, x, gm_part(term, i), value, depth));
    return gm_term_like(a, term, parts);
}

/* Whether it reads variables only as elements that the indices of `clauses` name. */
static bool suits_tally(struct gm_deriver *d, gm_term term, struct gm_terms clauses)
{
    const gm_term name = gm_reference_name(term);
    const bool is_variable = name->kind == GM_NODE_NAME && d->reads(d, name->name, NULL);
    if (is_variable && (term == name || d->a.look_up(&d->a, name->name)->pieces.count))
        return false;
    for (size_t i = is_variable; i < term->parts.count; i++) {
        const gm_term part = gm_part(term, i);
        if (is_variable ? part->kind != GM_NODE_NAME || !gm_mentions_any(part, clauses)
                        : !suits_tally(d, part, clauses))
            return false;
    }
    return true;
}

/* `term` with a tally for each sum over the labels. NULL if one cannot be; `adds` is false to try.
 */
static gm_term tallied(struct gm_deriver *d, const char *labels, const char *stem, gm_term term,
                       struct gm_terms clauses, bool adds)
{
    struct gm_algebra *a = &d->a;
    struct gm_terms parts = {0};
    if (!gm_term_reads(d, term, labels))
        return term;
    if (gm_is_call(term, "sum") && gm_part(term, 0)->kind == GM_NODE_GENERATOR) {
        for (size_t i = 0; i < clauses.count; i++)
            if (gm_mentions(term, clauses.items[i]->name))
                GM_PUSH(a->arena, &parts, clauses.items[i]);
        if (!suits_tally(d, term, gm_generator_region(a, gm_part(term, 0)).clauses))
            return NULL;
        return adds ? gm_add_named(
                          d, GM_STATEMENT_TALLY,
                          gm_new_name(d, stem,
                                      gm_term_is(gm_part(gm_part(term, 0), 0), 1) ? "n" : "sum"),
                          parts, term)
                    : gm_term_name(a, "#tally");
    }
    for (size_t i = 0; i < term->parts.count; i++) {
        GM_PUSH(a->arena, &parts, tallied(d, labels, stem, gm_part(term, i), clauses, adds));
        if (!parts.items[i])
            return NULL;
    }
    return parts.count ? gm_term_like(a, term, parts) : NULL;
}

bool gm_find_picked(struct gm_deriver *d, const struct gm_parent *p, struct gm_plate *factor,
                    struct gm_terms *picked)
{
    struct gm_algebra *a = &d->a;
    const struct gm_plates parts = gm_blanket_of(d, &p->x, (struct gm_plates){factor, 1, 1});
    if (parts.count != 1)
        return false;
    struct gm_region region = {p->x.region.clauses, parts.items->region.condition};
    *picked = gm_indices_of(a, region.clauses);
    gm_solve_equations(a, &region, *picked);
    return !region.clauses.count && gm_term_is(region.condition, 1);
}

gm_term gm_at_picked(struct gm_algebra *a, const struct gm_parent *p, struct gm_terms picked,
                     gm_term term)
{
    for (size_t i = 0; i < picked.count; i++)
        term = gm_replaced(a, term, p->x.region.clauses.items[i]->name, picked.items[i]);
    return term;
}

/* The log of a factor's predictive density. NULL if the label is not such an allocation. */
static gm_term log_predictive(struct gm_deriver *d, const struct gm_drawn *x,
                              const struct gm_parent *p, struct gm_plate factor, bool adds)
{
    struct gm_algebra *a = &d->a;
    struct gm_terms picked, first = p->x.clauses, last = {0};
    if (factor.region.clauses.count || !gm_term_is(factor.region.condition, 1) ||
        !gm_term_is(p->x.region.condition, 1) || !gm_find_picked(d, p, &factor, &picked))
        return NULL;
    /* The dimensions that the label runs along come last, where they are quickest to read. */
    for (size_t i = picked.count; i-- > 0;) {
        struct gm_terms *side = gm_term_reads(d, picked.items[i], x->variable) ? &last : &first;
        *side = gm_terms_then(a, GM_TERMS(p->x.region.clauses.items[i]), *side);
    }
    const struct gm_terms clauses = gm_terms_then(a, first, last);
    struct gm_conjugate before = p->c, after = p->c;
    const bool is_category = p->c.family == GM_IS_DIRICHLET &&
                             gm_is_call(factor.law ? factor.law : factor.value, "categorical");
    /* Of a Dirichlet, the second is the sum of the first. */
    for (size_t i = 0; is_category && i < p->all.factors.count; i++) {
        struct gm_region region = p->all.factors.items[i].region;
        region.clauses = gm_terms_then(a, region.clauses, p->x.clauses);
        const gm_term own =
            gm_term_add(a, gm_coefficient(a, &p->all.kernels[i].series, GM_LOG_OF, 0),
                        gm_term_number(a, i == 0));
        before.params[1] = gm_term_add(a, before.params[1], gm_term_sum(a, region, own));
    }
    for (size_t i = 0; i < 2; i++) {
        before.params[i] = tallied(d, x->variable, p->x.variable, before.params[i], clauses, adds);
        if (!before.params[i])
            return NULL;
        before.params[i] = gm_at_picked(a, p, picked, before.params[i]);
    }
    if (is_category) {
        const gm_term count =
            gm_replaced(a, before.params[0], p->x.clauses.items[0]->name, factor.value);
        const bool is_fixed =
            !gm_depends(d, x, gm_at_picked(a, p, picked, p->x.reference), (struct gm_terms){0});
        return GM_FORMULA(a, is_fixed ? "log(_1)" : "log(_1 / _2)", count, before.params[1]);
    }
    const struct gm_drawn element =
        gm_drawn_of(d, x->region, gm_at_picked(a, p, picked, p->x.reference), p->x.law);
    const struct gm_statistics own = gm_kernel_of(d, &element, &factor).series;
    struct gm_law_call call;
    if (p->c.family == GM_IS_NORMAL && !own.has_failed && factor.law &&
        gm_is_call(factor.law, "normal") && gm_read_call(factor.value, factor.law, &call) &&
        !gm_term_reads(d, factor.value, p->x.variable)) {
        /* The textbook's form, in which no squares cancel. */
        const struct gm_statistics mean = gm_series_of(
            (struct gm_expansion[]){gm_expansion_in(d, &element, factor.region.condition)},
            call.terms[1]);
        const gm_term slope = gm_coefficient(a, &mean, GM_POWER_OF, 1);
        const gm_term noise = gm_term_pow(a, call.terms[2],
                                          !strcmp(call.last_param, "sd")   ? 2
                                          : strcmp(call.last_param, "var") ? -1
                                                                           : 1);
        return GM_FORMULA(a, "logpdf(_1, normal(_2 + _3 * _4 / _5, var = _6 + _3^2 / _5))",
                          factor.value, gm_coefficient(a, &mean, GM_POWER_OF, 0), slope,
                          before.params[0], before.params[1], noise);
    }
    struct gm_conjugate none = p->c;
    gm_conjugate_params(d, &element, &own, &after);
    gm_conjugate_params(d, &element, &(struct gm_statistics){0}, &none);
    for (size_t i = 0; i < 2; i++)
        after.params[i] =
            GM_FORMULA(a, "_1 + _2 - _3", before.params[i], after.params[i], none.params[i]);
    return own.has_failed || element.clauses.count
               ? NULL
               : GM_FORMULA(a, "_1 + _2 - _3", gm_coefficient(a, &own, GM_POWER_OF, 0),
                            gm_log_integral(d, &element, &after),
                            gm_log_integral(d, &element, &before));
}

gm_term gm_allocation_law(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plates blanket,
                          struct gm_parents parents, bool adds)
{
    struct gm_algebra *a = &d->a;
    const struct gm_range range = a->bounds(a, x->reference);
    const gm_term bounds = a->look_up(a, x->variable)->statement->bounds;
    if (!x->is_int || x->clauses.count || range.lo != 1 || range.hi > MOST_LABELS)
        return NULL;
    const struct gm_terms clauses = gm_clauses_over(a,
                                                    GM_TERMS(bounds && bounds->kind == GM_NODE_RANGE
                                                                 ? gm_part(bounds, 1)
                                                                 : gm_term_number(a, range.hi)),
                                                    "k");
    gm_term sum = gm_term_number(a, 0), product = gm_term_number(a, 1);
    size_t *uses = GM_NEW(a->arena, size_t, parents.count);
    for (const struct gm_plate *factor = blanket.items;
         factor && factor < blanket.items + blanket.count; factor++) {
        size_t p = 0;
        while (p < parents.count && !gm_factor_reads(d, factor, parents.items[p].x.variable))
            p++;
        gm_term own =
            p == parents.count
                ? gm_term_sum(a, factor->region, gm_log_density_term(d, factor->value, factor->law))
            : uses[p]++ ? NULL
                        : log_predictive(d, x, &parents.items[p], *factor, adds);
        own = own ? with_value(d, x, own, gm_index_of(a, clauses.items[0]), 0) : NULL;
        if (!own || (p == parents.count ? gm_term_reads(d, own, x->variable)
                                        : reads_directly(d, own, x->variable)))
            return NULL;
        sum = gm_term_add(a, sum, own);
        product =
            product && gm_is_call(own, "log") ? gm_term_mul(a, product, gm_part(own, 0)) : NULL;
    }
    return GM_FORMULA(a, product ? "categorical(_1)" : "categorical(log = _1)",
                      gm_term_array(a, clauses, product ? product : sum));
}
