/* Which points of a factor read what is drawn. A *route* is a condition under which one read, made
 * directly or through lets, may be of that. Any doubt makes a route wider, which is safe: a term
 * that does not read an element only adds a constant to its conditional. */
#include "blanket/parts.h"

#include "ir/named_array.h"

#include <math.h>
#include <string.h>

/* Past either of these, every point is taken to read every element. */
enum { MOST_ROUTES = 12, MOST_TERMS = 1 << 19 };

struct gm_drawn gm_drawn_of(struct gm_deriver *d, struct gm_region region, gm_term reference,
                            gm_term law)
{
    struct gm_algebra *a = &d->a;
    const char *variable = gm_reference_name(reference)->name;
    const struct gm_terms extents = gm_extents_of(a, reference);
    struct gm_drawn x = {variable, a->look_up(a, variable)->is_int,
                         region,   reference,
                         law,      .clauses = gm_clauses_over(a, extents, "k")};
    x.others = gm_clauses_over(a, extents.count == 1 ? extents : (struct gm_terms){0}, "l");
    x.subscripts = gm_parts_from(gm_element_at(a, reference, gm_indices_of(a, x.clauses)), 1);
    const struct gm_range support =
        law ? gm_support_of(d, law) : (struct gm_range){-INFINITY, INFINITY};
    x.is_positive = support.lo >= 0;
    x.is_fraction = x.is_positive && support.hi <= 1;
    x.is_simplex = law && gm_family_in(law, "dirichlet");
    return x;
}

/* A let that is being followed, and the way that led to it. */
struct visit {
    gm_term element;
    struct gm_region path;
    bool is_any[GM_MAX_RANK];
    const struct visit *outer;
};

struct search {
    struct gm_deriver *d;
    const struct gm_drawn *x;
    struct gm_terms routes, unknown; /* the clauses whose ranges are not known */
    size_t limit;
    bool is_everywhere;
};

static bool is_usable(const struct search *s, gm_term term)
{
    return !gm_term_reads(s->d, term, s->x->variable) && !gm_mentions_any(term, s->unknown);
}

static struct gm_region narrowed(struct search *s, struct gm_region path, struct gm_region more)
{
    struct gm_algebra *a = &s->d->a;
    path.clauses = gm_terms_copy(a, path.clauses);
    for (size_t i = 0; i < more.clauses.count; i++)
        GM_PUSH(a->arena, is_usable(s, more.clauses.items[i]) ? &path.clauses : &s->unknown,
                more.clauses.items[i]);
    const struct gm_terms conditions = gm_conjuncts(a, more.condition);
    for (size_t i = 0; i < conditions.count && is_usable(s, conditions.items[i]); i++)
        path.condition = gm_term_and(a, path.condition, conditions.items[i]);
    return path;
}

/* Only equations narrow a route much. The other conditions are kept if they protect one. */
static gm_term route_of(struct gm_algebra *a, struct gm_region path)
{
    gm_solve_equations(a, &path, (struct gm_terms){0});
    const struct gm_terms all = gm_conjuncts(a, path.condition);
    gm_term route = gm_term_number(a, !gm_term_is(path.condition, 0)), earlier = route;
    bool is_inner = false;
    for (size_t i = 0; i < all.count; i++) {
        const gm_term own = all.items[i];
        is_inner |= gm_is_equation(own) && gm_mentions_any(own, path.clauses);
        if (gm_mentions_any(own, path.clauses) || is_inner)
            continue;
        earlier = gm_term_and(a, earlier, own);
        if (gm_is_equation(own))
            route = gm_has_subscript(own) ? earlier : gm_term_and(a, route, own);
    }
    return is_inner
               ? GM_FORMULA(a, "_1 and _2 > 0", route, gm_term_sum(a, path, gm_term_number(a, 1)))
               : route;
}

static void add_route(struct search *s, gm_term element, struct gm_region path)
{
    struct gm_algebra *a = &s->d->a;
    for (size_t i = 0; i < s->x->subscripts.count; i++) {
        const gm_term own = gm_subscript(element, i), wanted = s->x->subscripts.items[i];
        if (is_usable(s, own) && !gm_mentions_any(wanted, s->x->clauses))
            path.condition =
                gm_term_and(a, path.condition, gm_term_compare(a, own, GM_BY_EQ, wanted));
    }
    const gm_term route = route_of(a, path);
    for (size_t i = 0; i < s->routes.count; i++)
        if (gm_terms_same(route, s->routes.items[i]))
            return;
    s->is_everywhere |= gm_term_is(route, 1) || s->routes.count == MOST_ROUTES;
    if (!gm_term_is(route, 0))
        GM_PUSH(a->arena, &s->routes, route);
}

static void follow(struct search *s, gm_term term, struct gm_region path,
                   const struct visit *visit);

/* Where a let reads itself, it may come to any index along the dimensions that have changed. False
 * if that is what `visit` stands for already. */
static bool widen(struct search *s, const struct gm_named *named, gm_term element,
                  struct visit *visit)
{
    struct gm_algebra *a = &s->d->a;
    const struct gm_terms subscripts = gm_terms_copy(a, gm_parts_from(visit->element, 1));
    bool is_wider = false;
    for (size_t i = 0; i < subscripts.count; i++) {
        if (visit->is_any[i] || gm_terms_same(subscripts.items[i], gm_subscript(element, i)))
            continue;
        const struct gm_terms any = gm_clauses_over(a, GM_TERMS(named->extents.items[i]), "t");
        visit->path.clauses = gm_terms_then(a, visit->path.clauses, any);
        subscripts.items[i] = gm_index_of(a, any.items[0]);
        is_wider = visit->is_any[i] = true;
    }
    visit->element = gm_term_element(a, gm_reference_name(element), subscripts);
    return is_wider;
}

static void follow_let(struct search *s, const struct gm_named *named, struct visit own)
{
    const struct visit *same = own.outer;
    while (same && !gm_terms_same(gm_reference_name(same->element), gm_reference_name(own.element)))
        same = same->outer;
    if (same) {
        const gm_term element = own.element;
        own = *same;
        if (!widen(s, named, element, &own))
            return;
    }
    for (size_t p = 0; p < named->pieces.count; p++) {
        struct gm_region region;
        const gm_term value = gm_piece_at(&s->d->a, named->pieces.items[p], own.element, &region);
        s->is_everywhere |= !value;
        if (value && !gm_term_is(region.condition, 0))
            follow(s, value, narrowed(s, own.path, region), &own);
    }
}

static void follow_read(struct search *s, gm_term reference, struct gm_region path,
                        const struct visit *visit)
{
    struct gm_algebra *a = &s->d->a;
    const char *name = gm_reference_name(reference)->name;
    const struct gm_terms clauses = gm_clauses_over(a, gm_extents_of(a, reference), "k");
    const gm_term element = gm_element_at(a, reference, gm_indices_of(a, clauses));
    path = narrowed(s, path, (struct gm_region){clauses, gm_term_number(a, 1)});
    if (!strcmp(name, s->x->variable))
        add_route(s, element, path);
    follow_let(s, a->look_up(a, name), (struct visit){element, path, .outer = visit});
}

static void follow(struct search *s, gm_term term, struct gm_region path, const struct visit *visit)
{
    struct gm_algebra *a = &s->d->a;
    s->is_everywhere |= a->made > s->limit;
    if (s->is_everywhere || gm_is_call(term, "is_na"))
        return;
    const gm_term name = gm_reference_name(term);
    if (name->kind == GM_NODE_NAME && s->d->reads(s->d, name->name, s->x->variable))
        follow_read(s, term, path, visit);
    for (size_t i = term != name && name->kind == GM_NODE_NAME; i < term->parts.count; i++) {
        struct gm_region inner = path;
        if (term->kind == GM_NODE_IF && i > 0)
            inner = narrowed(
                s, path,
                (struct gm_region){.condition = i == 1 ? gm_part(term, 0)
                                                       : gm_term_not(a, gm_part(term, 0))});
        if (term->kind == GM_NODE_GENERATOR) {
            struct gm_region own = gm_generator_region(a, term);
            own.clauses.count = i ? i - 1 : own.clauses.count;
            own.condition = i ? gm_term_number(a, 1) : own.condition;
            inner = narrowed(s, path, own);
        }
        if (gm_is_joined_by(term, GM_BY_AND) && i > 0)
            inner = path = narrowed(s, path, (struct gm_region){.condition = gm_part(term, i - 1)});
        follow(s, gm_part(term, i), inner, visit);
    }
}

static struct gm_terms routes_of(struct gm_deriver *d, const struct gm_drawn *x,
                                 struct gm_terms terms)
{
    struct gm_algebra *a = &d->a;
    struct search s = {d, x, .limit = a->made + MOST_TERMS};
    for (size_t i = 0; i < terms.count; i++) {
        if (!terms.items[i] || !gm_term_reads(d, terms.items[i], x->variable))
            continue;
        s.is_everywhere |=
            x->subscripts.count == x->clauses.count && x->reference->kind == GM_NODE_NAME;
        follow(&s, terms.items[i], (struct gm_region){.condition = gm_term_number(a, 1)}, NULL);
    }
    return s.is_everywhere ? gm_terms_copy(a, GM_TERMS(gm_term_number(a, 1))) : s.routes;
}

bool gm_depends(struct gm_deriver *d, const struct gm_drawn *x, gm_term term, struct gm_terms known)
{
    const struct gm_terms routes = routes_of(d, x, GM_TERMS(term));
    for (size_t i = 0; i < routes.count; i++)
        if (!gm_term_is(gm_given(&d->a, routes.items[i], known), 0))
            return true;
    return false;
}

/* The points of one route that are on none before it. */
static struct gm_plate on_route(struct gm_deriver *d, const struct gm_drawn *x,
                                struct gm_plate factor, struct gm_terms routes, size_t number)
{
    struct gm_algebra *a = &d->a;
    routes.count = number + 1;
    const struct gm_terms terms =
        gm_terms_then(a, routes, GM_TERMS(factor.value, factor.law ? factor.law : factor.value));
    factor.region.condition = gm_term_and(a, factor.region.condition, routes.items[number]);
    gm_solve_equations(a, &factor.region, terms);
    factor.value = terms.items[number + 1];
    factor.law = factor.law ? terms.items[number + 2] : NULL;
    const struct gm_terms known = gm_conjuncts(a, x->region.condition);
    gm_term condition = gm_given(a, factor.region.condition, known);
    for (size_t i = 0; i < number; i++)
        condition = gm_term_and(
            a, condition,
            gm_term_not(a, gm_given(a, terms.items[i],
                                    gm_terms_then(a, known, gm_conjuncts(a, condition)))));
    factor.region.condition = condition;
    return factor;
}

struct gm_plates gm_blanket_of(struct gm_deriver *d, const struct gm_drawn *x,
                               struct gm_plates factors)
{
    struct gm_plates blanket = {0};
    for (size_t f = 0; f < factors.count; f++) {
        const struct gm_plate *factor = &factors.items[f];
        const struct gm_terms routes = routes_of(d, x, GM_TERMS(factor->value, factor->law));
        for (size_t r = 0; r < routes.count; r++) {
            const struct gm_plate part = on_route(d, x, *factor, routes, r);
            if (gm_term_is(part.region.condition, 0))
                continue;
            GM_PUSH(d->a.arena, &blanket, part);
            /* The prior comes first, as on paper. */
            if (part.law && gm_terms_same(part.value, x->reference)) {
                memmove(blanket.items + 1, blanket.items, (blanket.count - 1) * sizeof part);
                blanket.items[0] = part;
            }
        }
    }
    return blanket;
}
