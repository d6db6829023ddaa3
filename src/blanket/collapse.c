/* Conditionals with conjugate parents integrated out. */
#include "blanket/calls.h"

#include <string.h>

/* A variable that is collapsed, and its conditional. */
struct parent {
    struct gm_drawn x;
    struct gm_collected all;
    struct gm_conjugate c;
};
struct parents GM_LIST(struct parent);

/* False unless its elements are conjugate, and independent given the rest. */
static bool read_parent(struct gm_deriver *d, const char *name, const struct gm_texts *collapsed,
                        struct parent *p)
{
    const struct gm_statement *line = NULL;
    for (size_t i = 0; i < d->lines.count; i++) {
        const struct gm_statement *own = d->lines.items[i].line;
        if (own->kind == GM_STATEMENT_CONDITIONAL &&
            !strcmp(gm_reference_name(own->subject)->name, name)) {
            if (line)
                return false;
            line = own;
        }
    }
    const struct gm_undrawn *elements = NULL;
    for (size_t i = 0; i < d->undrawn.count; i++)
        if (!strcmp(d->undrawn.items[i].variable, name)) {
            if (elements)
                return false;
            elements = &d->undrawn.items[i];
        }
    if (!line || d->a.look_up(&d->a, name)->pieces.count || d->a.look_up(&d->a, name)->given ||
        !gm_drawn_for(d, elements ? elements : &(struct gm_undrawn){name, .line = line}, &p->x))
        return false;
    p->all = gm_collect(d, &p->x, gm_blanket_of(d, &p->x, gm_joint_factors(d)));
    p->c = gm_conjugate_of(d, &p->x, &p->all);
    for (size_t s = 0; s < p->all.total.series.summands.count; s++)
        for (size_t i = 0; i < collapsed->count; i++)
            if (gm_term_reads(d, p->all.total.series.summands.items[s].coefficient,
                              collapsed->items[i]))
                return false;
    return gm_log_integral(d, &p->x, &p->c) != NULL;
}

/* Allocations: a label that picks one element of each parent, in one term. Then the rest of the
 * parent's terms are tallies, and the label's weight is the predictive density of its own. */

enum { DEEPEST_LET = 16 };

/* Whether it reads the variable other than through a tally. */
static bool reads_directly(struct gm_deriver *d, gm_term term, const char *variable)
{
    for (size_t i = 0; i < term->parts.count; i++)
        if (reads_directly(d, gm_part(term, i), variable))
            return true;
    const struct gm_named *named =
        term->kind == GM_NODE_NAME ? d->a.look_up(&d->a, term->name) : NULL;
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
        name->kind == GM_NODE_NAME && depth < DEEPEST_LET && reads_directly(d, name, x->variable)
            ? gm_unfolded(a, term)
            : NULL;
    if (unfolded)
        return with_value(d, x, unfolded, value, depth + 1);
    struct gm_terms parts = {0};
    for (size_t i = 0; i < term->parts.count; i++)
        GM_PUSH(a->arena, &parts, with_value(d, x, gm_part(term, i), value, depth));
    return gm_term_like(a, term, parts);
}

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

/* The one element of the parent that a factor reads, as values of its clauses. */
static bool find_picked(struct gm_deriver *d, const struct parent *p, struct gm_plate *factor,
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

static gm_term at_picked(struct gm_algebra *a, const struct parent *p, struct gm_terms picked,
                         gm_term term)
{
    for (size_t i = 0; i < picked.count; i++)
        term = gm_replaced(a, term, p->x.region.clauses.items[i]->name, picked.items[i]);
    return term;
}

/* The log of a factor's predictive density. NULL if the label is not such an allocation. */
static gm_term log_predictive(struct gm_deriver *d, const struct gm_drawn *x,
                              const struct parent *p, struct gm_plate factor, bool adds)
{
    struct gm_algebra *a = &d->a;
    struct gm_terms picked, first = p->x.clauses, last = {0};
    if (factor.region.clauses.count || !gm_term_is(factor.region.condition, 1) ||
        !gm_term_is(p->x.region.condition, 1) || !find_picked(d, p, &factor, &picked))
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
        before.params[i] = at_picked(a, p, picked, before.params[i]);
    }
    if (is_category) {
        const gm_term count =
            gm_replaced(a, before.params[0], p->x.clauses.items[0]->name, factor.value);
        const bool is_fixed =
            !gm_depends(d, x, at_picked(a, p, picked, p->x.reference), (struct gm_terms){0});
        return GM_FORMULA(a, is_fixed ? "log(_1)" : "log(_1 / _2)", count, before.params[1]);
    }
    const struct gm_drawn element =
        gm_drawn_of(d, x->region, at_picked(a, p, picked, p->x.reference), p->x.law);
    const struct gm_statistics own = gm_kernel_of(d, &element, &factor).series;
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

static gm_term allocation_law(struct gm_deriver *d, const struct gm_drawn *x,
                              struct gm_plates blanket, struct parents parents, bool adds)
{
    struct gm_algebra *a = &d->a;
    const struct gm_interval range = a->bounds(a, x->reference);
    const gm_term bounds = a->look_up(a, x->variable)->statement->bounds;
    if (!x->is_int || x->clauses.count || range.lo != 1 || range.hi > 1 << 24)
        return NULL;
    const struct gm_terms clauses = gm_clauses_over(a,
                                                    GM_TERMS(bounds && bounds->kind == GM_NODE_RANGE
                                                                 ? gm_part(bounds, 1)
                                                                 : gm_term_number(a, range.hi)),
                                                    "k");
    gm_term sum = gm_term_number(a, 0), product = gm_term_number(a, 1);
    size_t *uses = GM_NEW(a->arena, size_t, parents.count);
    for (const struct gm_plate *factor = blanket.items; factor < blanket.items + blanket.count;
         factor++) {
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

/* In general, each parent's terms become their integral, which is one more factor. */
static struct gm_plates integrated(struct gm_deriver *d, const struct gm_drawn *x,
                                   struct parents parents)
{
    struct gm_algebra *a = &d->a;
    const struct gm_plates all = gm_joint_factors(d);
    struct gm_plates factors = {0};
    for (size_t f = 0; f < all.count; f++) {
        bool is_free = true;
        for (size_t p = 0; p < parents.count; p++)
            is_free &= !gm_factor_reads(d, &all.items[f], parents.items[p].x.variable);
        if (is_free)
            GM_PUSH(a->arena, &factors, all.items[f]);
    }
    for (const struct parent *p = parents.items; p < parents.items + parents.count; p++) {
        const gm_term whole =
            gm_term_add(a, gm_coefficient(a, &p->all.total.series, GM_POWER_OF, 0),
                        gm_log_integral(d, &p->x, &p->c));
        const struct gm_terms addends = gm_addends(a, whole);
        gm_term own = gm_term_number(a, 0);
        for (size_t i = 0; i < addends.count; i++)
            own = gm_term_reads(d, addends.items[i], x->variable)
                      ? gm_term_add(a, own, addends.items[i])
                      : own;
        GM_PUSH(a->arena, &factors,
                (struct gm_plate){p->all.factors.items->line, p->x.region, .value = own});
    }
    return factors;
}

/* The integral does not test a value against its family's support. Where `x` chooses the family, no
 * bound on `x` can say that, so the value must be sure to lie inside. */
static bool allows_value(struct gm_deriver *d, const struct gm_drawn *x, const struct parent *p,
                         gm_term value, gm_term law, bool is_chosen)
{
    if (law->kind == GM_NODE_IF) {
        is_chosen |= gm_term_reads(d, gm_part(law, 0), x->variable);
        return allows_value(d, x, p, value, gm_part(law, 1), is_chosen) &&
               allows_value(d, x, p, value, gm_part(law, 2), is_chosen);
    }
    struct gm_law_call call;
    gm_term ends[2];
    if (!gm_term_reads(d, law, p->x.variable) && !gm_term_reads(d, value, p->x.variable))
        return true;
    if (!gm_read_call(value, law, &call))
        return !is_chosen && !x->is_int;
    gm_call_ends(&d->a, &call, ends);
    const struct gm_interval own = d->a.bounds(&d->a, value);
    return !is_chosen ||
           (call.spelling.family->rank < 2 &&
            (!ends[0] || d->a.bounds(&d->a, ends[0]).hi <= own.lo) &&
            (!ends[1] || d->a.bounds(&d->a, gm_term_sub(&d->a, ends[1], value)).lo >= 0));
}

/* The integral covers a factor only if each of its points reads an element that is drawn. Nor does
 * it test parameters, so they must be sure to be valid. */
static bool is_covered(struct gm_deriver *d, const struct gm_drawn *x, const struct parent *p,
                       struct gm_plate factor)
{
    struct gm_terms picked;
    const struct gm_log_kernel kernel = gm_kernel_of(d, x, &factor);
    for (size_t i = 0; i < kernel.positives.count; i++)
        if (gm_term_reads(d, kernel.positives.items[i], x->variable) && !x->is_positive &&
            !x->is_int)
            return false;
    factor.region = (struct gm_region){.condition = gm_term_number(&d->a, 1)};
    const bool is_bounded = factor.law ? !kernel.has_other_limits &&
                                             !gm_family_in(factor.law, "density") &&
                                             allows_value(d, x, p, factor.value, factor.law, false)
                                       : !kernel.may_shrink;
    return find_picked(d, p, &factor, &picked) &&
           d->a.bounds(&d->a, at_picked(&d->a, p, picked, p->x.region.condition)).lo > 0 &&
           is_bounded && (x->is_int || x->clauses.count || !kernel.series.has_failed);
}

/* The integral leaves out the bounds that a factor sets, so they become a factor of their own. */
static void keep_bounds(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plate factor,
                        struct gm_plates *bounds)
{
    const struct gm_log_kernel kernel = gm_kernel_of(d, x, &factor);
    const gm_term ends[][2] = {{kernel.lo, x->reference}, {x->reference, kernel.hi}};
    for (size_t i = 0; i < GM_COUNT(ends); i++) {
        const gm_term holds =
            ends[i][0] && ends[i][1] ? gm_term_join(&d->a, ends[i][0], GM_BY_LE, ends[i][1]) : NULL;
        if (holds)
            GM_PUSH(d->a.arena, bounds,
                    (struct gm_plate){
                        factor.line, factor.region,
                        .value = gm_term_new(&d->a, GM_NODE_CALL, "log", GM_TERMS(holds))});
    }
}

bool gm_derive_reduced_conditional(struct gm_deriver *d, const struct gm_undrawn *elements,
                                   const struct gm_texts *collapsed)
{
    struct gm_algebra *a = &d->a;
    struct gm_drawn x;
    if (!gm_drawn_for(d, elements, &x))
        return false;
    const struct gm_span span = a->here;
    const struct gm_plates blanket = gm_blanket_of(d, &x, gm_joint_factors(d));
    const struct gm_collected all = gm_collect(d, &x, blanket);
    const enum gm_conjugate_family family = gm_conjugate_of(d, &x, &all).family;
    bool is_gaussian = family == GM_IS_NORMAL || family == GM_IS_MVNORMAL, are_covered = true;
    struct parents parents = {0};
    struct gm_terms without = {0};
    struct gm_plates bounds = {0};
    for (size_t c = 0; c < collapsed->count; c++) {
        struct parent p = {0};
        for (size_t f = 0; f < blanket.count; f++) {
            if (!gm_factor_reads(d, &blanket.items[f], collapsed->items[c]))
                continue;
            if (!p.c.family && !read_parent(d, collapsed->items[c], collapsed, &p))
                return true;
            are_covered &= is_covered(d, &x, &p, blanket.items[f]);
            keep_bounds(d, &x, blanket.items[f], &bounds);
        }
        if (!p.c.family)
            continue;
        is_gaussian &= p.c.family == GM_IS_NORMAL;
        GM_PUSH(a->arena, &parents, p);
        GM_PUSH(a->arena, &without, gm_term_name(a, collapsed->items[c]));
    }
    /* A Gaussian step is derived by the schedule, from the full conditionals. */
    if (!parents.count || is_gaussian || !are_covered)
        return true;
    a->here = span;
    const char *method = "collapsed over tallies";
    gm_term law = allocation_law(d, &x, blanket, parents, false);
    if (law) {
        law = allocation_law(d, &x, blanket, parents, true);
    } else {
        struct gm_plates rest = gm_blanket_of(d, &x, integrated(d, &x, parents));
        for (size_t i = 0; i < bounds.count; i++)
            GM_PUSH(a->arena, &rest, bounds.items[i]);
        law = gm_law_from(d, &x, rest, &method);
        method = method && g_str_has_prefix(method, "slice") ? "slice step, collapsed" : method;
    }
    return law && d->add(d, gm_conditional_statement(d, &x, without, law, method));
}
