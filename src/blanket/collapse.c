/* Conditionals with conjugate parents integrated out. */
#include "blanket/parents.h"

#include <string.h>

/* False unless its elements are conjugate, and independent given the rest. */
static bool read_parent(struct gm_deriver *d, const char *name, const struct gm_texts *collapsed,
                        struct gm_parent *p)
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

/* A Dirichlet's density leaves out the elements whose weights are 0. */
static gm_term without_zero_weights(struct gm_algebra *a, gm_term term)
{
    if (gm_is_call(term, "lgamma") && a->bounds(a, gm_part(term, 0)).lo <= 0)
        return GM_FORMULA(a, "if _1 != 0 then _2 else 0", gm_part(term, 0), term);
    struct gm_terms parts = {0};
    for (size_t i = 0; i < term->parts.count; i++)
        GM_PUSH(a->arena, &parts, without_zero_weights(a, gm_part(term, i)));
    return parts.count ? gm_term_like(a, term, parts) : term;
}

/* The log of the integral of all the terms that read one element of the parent. A normal's are
 * taken about their mode, since the squares of large data would cancel. */
static gm_term log_marginal(struct gm_deriver *d, const struct gm_parent *p)
{
    struct gm_algebra *a = &d->a;
    gm_term constant = gm_coefficient(a, &p->all.total.series, GM_POWER_OF, 0);
    if (p->c.family == GM_IS_DIRICHLET)
        constant = without_zero_weights(a, constant);
    const gm_term plain = gm_term_add(a, constant, gm_log_integral(d, &p->x, &p->c));
    struct gm_drawn centred = p->x;
    if (p->c.family == GM_IS_NORMAL)
        centred.centre =
            gm_named_for(d, &p->x, "mode", gm_term_div(a, p->c.params[0], p->c.params[1]));
    if (!centred.centre)
        return plain;
    const struct gm_collected all = gm_collect(d, &centred, p->all.factors);
    return all.obstacle
               ? plain
               : GM_FORMULA(a, "_1 - log(_2) / 2",
                            gm_coefficient(a, &all.total.series, GM_POWER_OF, 0), p->c.params[1]);
}

/* A Dirichlet's element whose weight is 0 can have no count, which its integral does not show. */
static gm_term log_allows_counts(struct gm_deriver *d, const struct gm_parent *p)
{
    struct gm_algebra *a = &d->a;
    const gm_term weight =
        GM_FORMULA(a, "_1 + 1", gm_coefficient(a, &p->all.kernels[0].series, GM_LOG_OF, 0));
    if (a->bounds(a, weight).lo > 0)
        return gm_term_number(a, 0);
    return gm_term_sum(a, (struct gm_region){p->x.clauses, gm_term_number(a, 1)},
                       GM_FORMULA(a, "log(_1 > 0 or _2 <= 0)", weight, p->c.params[0]));
}

/* In general, each parent's terms become their integral, which is one more factor. */
static struct gm_plates integrated(struct gm_deriver *d, const struct gm_drawn *x,
                                   struct gm_parents parents)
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
    for (const struct gm_parent *p = parents.items; p && p < parents.items + parents.count; p++) {
        const struct gm_terms addends = gm_addends(a, log_marginal(d, p));
        gm_term own = x->is_int && p->c.family == GM_IS_DIRICHLET ? log_allows_counts(d, p)
                                                                  : gm_term_number(a, 0);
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
static bool allows_value(struct gm_deriver *d, const struct gm_drawn *x, const struct gm_parent *p,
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
    const struct gm_range own = d->a.bounds(&d->a, value);
    return !is_chosen ||
           (call.spelling.family->rank < 2 &&
            (!ends[0] || d->a.bounds(&d->a, ends[0]).hi <= own.lo) &&
            (!ends[1] || d->a.bounds(&d->a, gm_term_sub(&d->a, ends[1], value)).lo >= 0));
}

/* The integral covers a factor only if each of its points reads an element that is drawn. Nor does
 * it test parameters, so they must be sure to be valid. */
static bool is_covered(struct gm_deriver *d, const struct gm_drawn *x, const struct gm_parent *p,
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
    return gm_find_picked(d, p, &factor, &picked) &&
           d->a.bounds(&d->a, gm_at_picked(&d->a, p, picked, p->x.region.condition)).lo > 0 &&
           is_bounded && (x->is_int || x->clauses.count || !kernel.series.has_failed);
}

/* The integral leaves out the bounds that a factor sets, so they become a factor of their own.
 * True if they rule out no value that is declared. */
static bool keep_bounds(struct gm_deriver *d, const struct gm_drawn *x, struct gm_plate factor,
                        struct gm_plates *bounds)
{
    const struct gm_log_kernel kernel = gm_kernel_of(d, x, &factor);
    const gm_term ends[][2] = {{kernel.lo, x->reference}, {x->reference, kernel.hi}};
    bool is_idle = true;
    for (size_t i = 0; i < GM_COUNT(ends); i++) {
        const gm_term holds =
            ends[i][0] && ends[i][1] ? gm_term_join(&d->a, ends[i][0], GM_BY_LE, ends[i][1]) : NULL;
        is_idle &= !holds || d->a.bounds(&d->a, ends[i][0]).hi <= d->a.bounds(&d->a, ends[i][1]).lo;
        if (holds)
            GM_PUSH(d->a.arena, bounds,
                    (struct gm_plate){
                        factor.line, factor.region,
                        .value = gm_term_new(&d->a, GM_NODE_CALL, "log", GM_TERMS(holds))});
    }
    return is_idle;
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
    struct gm_parents parents = {0};
    struct gm_terms without = {0};
    struct gm_plates bounds = {0};
    bool is_unbounded = true;
    for (size_t c = 0; c < collapsed->count; c++) {
        struct gm_parent p = {0};
        for (size_t f = 0; f < blanket.count; f++) {
            if (!gm_factor_reads(d, &blanket.items[f], collapsed->items[c]))
                continue;
            if (!p.c.family && !read_parent(d, collapsed->items[c], collapsed, &p))
                return true;
            are_covered &= is_covered(d, &x, &p, blanket.items[f]);
            is_unbounded &= keep_bounds(d, &x, blanket.items[f], &bounds);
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
    gm_term law = is_unbounded ? gm_allocation_law(d, &x, blanket, parents, false) : NULL;
    if (law) {
        law = gm_allocation_law(d, &x, blanket, parents, true);
    } else {
        struct gm_plates rest = gm_blanket_of(d, &x, integrated(d, &x, parents));
        for (size_t i = 0; i < bounds.count; i++)
            GM_PUSH(a->arena, &rest, bounds.items[i]);
        law = gm_law_from(d, &x, rest, &method);
        method = method && g_str_has_prefix(method, "slice") ? "slice step, collapsed" : method;
    }
    return law && d->add(d, gm_conditional_statement(d, &x, without, law, method));
}
