/* Comparisons, decided where the ranges of their indices decide them; and `if`. */
#include "algebra/term.h"

#include <math.h>

static const enum gm_joiner opposite[] = {
    [GM_BY_EQ] = GM_BY_NE, [GM_BY_NE] = GM_BY_EQ, [GM_BY_LT] = GM_BY_GE,
    [GM_BY_LE] = GM_BY_GT, [GM_BY_GT] = GM_BY_LE, [GM_BY_GE] = GM_BY_LT};
static const enum gm_joiner mirrored[] = {
    [GM_BY_EQ] = GM_BY_EQ, [GM_BY_NE] = GM_BY_NE, [GM_BY_LT] = GM_BY_GT,
    [GM_BY_LE] = GM_BY_GE, [GM_BY_GT] = GM_BY_LT, [GM_BY_GE] = GM_BY_LE};

/* Finds the newest index that is an addend, times `factor`. Its range may read the older ones. */
static gm_term newest_index(struct gm_algebra *a, gm_term sum, double *factor)
{
    const struct gm_terms addends = gm_addends(a, sum);
    gm_term newest = NULL;
    for (size_t i = 0; i < addends.count; i++) {
        const struct gm_product p = gm_product_of(a, addends.items[i]);
        const gm_term only = p.factors.count == 1 && !p.divisors.count ? p.factors.items[0] : NULL;
        const gm_term clause =
            only && only->kind == GM_NODE_NAME ? gm_clause_of(a, only->name) : NULL;
        if (clause && (!newest || gm_mentions(clause, newest->name))) {
            newest = clause;
            *factor = p.above / p.below;
        }
    }
    return newest;
}

/* A lower bound of a sum of ints. */
static double least(struct gm_algebra *a, gm_term sum)
{
    double factor = 0, total = 0, value;
    const gm_term clause = newest_index(a, sum, &factor);
    if (clause) {
        const gm_term step =
            gm_term_sub(a, gm_clause_end(clause, factor < 0), gm_index_of(a, clause));
        return least(a, gm_term_add(a, sum, gm_term_scaled(a, step, factor, 1)));
    }
    const struct gm_terms addends = gm_addends(a, sum);
    for (size_t i = 0; i < addends.count; i++) {
        struct gm_product p = gm_product_of(a, addends.items[i]);
        factor = p.above;
        p.above = 1;
        if (gm_term_value(a, addends.items[i], &value)) {
            total += value;
            continue;
        }
        const struct gm_range bounds = a->bounds(a, gm_product_term(a, p));
        total += factor * (factor > 0 ? bounds.lo : bounds.hi);
    }
    return isnan(total) ? -INFINITY : total;
}

gm_term gm_term_compare(struct gm_algebra *a, gm_term x, enum gm_joiner relation, gm_term y)
{
    if (!gm_is_int_term(a, x) || !gm_is_int_term(a, y))
        return gm_term_join(a, x, relation, y);
    const gm_term gap = gm_term_sub(a, x, y);
    const double lo = least(a, gap), hi = -least(a, gm_term_scaled(a, gap, -1, 1));
    const bool holds[] = {[GM_BY_EQ] = lo == 0 && hi == 0, [GM_BY_NE] = lo > 0 || hi < 0,
                          [GM_BY_LT] = (hi < 0),           [GM_BY_LE] = hi <= 0,
                          [GM_BY_GT] = (lo > 0),           [GM_BY_GE] = lo >= 0};
    if (holds[relation] || holds[opposite[relation]])
        return gm_term_number(a, holds[relation]);
    /* 1 <= t - 1 reads better as t >= 2. */
    double factor = 0;
    const gm_term clause = newest_index(a, gap, &factor);
    const bool is_bare =
        !gm_is_joined_by(x, GM_BY_ADD) && !gm_is_joined_by(y, GM_BY_ADD) && x->kind != GM_NODE_INT;
    if (!clause || fabs(factor) != 1 || is_bare)
        return gm_term_join(a, x, relation, y);
    const gm_term index = gm_index_of(a, clause);
    return gm_term_join(a, index, factor > 0 ? relation : mirrored[relation],
                        gm_term_sub(a, index, gm_term_scaled(a, gap, factor, 1)));
}

static bool is_truth(gm_term term)
{
    return term->kind == GM_NODE_NOT || gm_is_joined_by(term, GM_BY_EQ) ||
           gm_is_joined_by(term, GM_BY_AND) || gm_is_joined_by(term, GM_BY_OR) ||
           gm_is_call(term, "is_na");
}

gm_term gm_term_not(struct gm_algebra *a, gm_term condition)
{
    if (condition->kind == GM_NODE_INT)
        return gm_term_number(a, condition->number == 0);
    if (condition->kind == GM_NODE_NOT && is_truth(gm_part(condition, 0)))
        return gm_part(condition, 0);
    if (gm_is_joined_by(condition, GM_BY_EQ))
        return gm_term_join(a, gm_part(condition, 0), opposite[gm_part(condition, 1)->joiner],
                            gm_part(condition, 1));
    return gm_term_new(a, GM_NODE_NOT, NULL, GM_TERMS(condition));
}

struct gm_terms gm_conjuncts(struct gm_algebra *a, gm_term condition)
{
    struct gm_terms all = {0};
    for (size_t i = 0; gm_is_joined_by(condition, GM_BY_AND) && i < condition->parts.count; i++)
        all = gm_terms_then(a, all, gm_conjuncts(a, gm_part(condition, i)));
    if (!gm_is_joined_by(condition, GM_BY_AND) && !gm_term_is(condition, 1))
        GM_PUSH(a->arena, &all, condition);
    return all;
}

static bool is_among(struct gm_algebra *a, gm_term condition, struct gm_terms known)
{
    const gm_term mirror =
        gm_is_joined_by(condition, GM_BY_EQ)
            ? gm_term_join(a, gm_part(condition, 1), mirrored[gm_part(condition, 1)->joiner],
                           gm_part(condition, 0))
            : condition;
    for (size_t i = 0; i < known.count; i++)
        if (gm_terms_same(condition, known.items[i]) || gm_terms_same(mirror, known.items[i]))
            return true;
    return false;
}

/* The condition, decided if it compares with a number what a known equation gives a number. */
static gm_term at_known_value(struct gm_algebra *a, gm_term condition, struct gm_terms known)
{
    if (!gm_is_joined_by(condition, GM_BY_EQ))
        return condition;
    const size_t side = gm_part(condition, 0)->kind == GM_NODE_INT;
    const enum gm_joiner relation = gm_part(condition, 1)->joiner;
    for (size_t i = 0; gm_part(condition, !side)->kind == GM_NODE_INT && i < known.count; i++) {
        const gm_term equation = known.items[i];
        if (!gm_is_equation(equation))
            continue;
        const size_t own = gm_part(equation, 0)->kind == GM_NODE_INT;
        if (gm_part(equation, !own)->kind == GM_NODE_INT &&
            gm_terms_same(gm_part(equation, own), gm_part(condition, side)))
            return gm_term_compare(a, gm_part(equation, !own), side ? mirrored[relation] : relation,
                                   gm_part(condition, !side));
    }
    return condition;
}

gm_term gm_given(struct gm_algebra *a, gm_term condition, struct gm_terms known)
{
    const struct gm_terms parts = gm_conjuncts(a, condition);
    gm_term rest = NULL;
    for (size_t i = 0; i < parts.count; i++) {
        const gm_term part = at_known_value(a, parts.items[i], known);
        if (gm_term_is(part, 1))
            continue;
        if (gm_term_is(part, 0) || is_among(a, gm_term_not(a, part), known))
            return gm_term_number(a, 0);
        if (!is_among(a, part, known))
            rest = gm_term_join(a, rest, GM_BY_AND, part);
        known = gm_terms_then(a, known, GM_TERMS(part));
    }
    if (rest && parts.count > 1 && !is_truth(rest))
        return gm_term_join(a, rest, GM_BY_NE, gm_term_number(a, 0));
    return rest ? rest : gm_term_number(a, 1);
}

gm_term gm_term_and(struct gm_algebra *a, gm_term x, gm_term y)
{
    return gm_given(a, gm_term_join(a, x, GM_BY_AND, y), (struct gm_terms){0});
}

bool gm_is_when(gm_term term)
{
    return term->kind == GM_NODE_IF && gm_term_is(gm_part(term, 2), 0);
}

gm_term gm_term_when(struct gm_algebra *a, gm_term condition, gm_term term)
{
    if (condition->kind == GM_NODE_INT || gm_term_is(term, 0))
        return gm_term_is(condition, 0) ? condition : term;
    struct gm_product inner = gm_product_of(a, term), outer = {inner.above, .below = inner.below};
    inner.above = inner.below = 1;
    term = gm_product_term(a, inner);
    if (gm_is_when(term)) {
        condition = gm_term_and(a, condition, gm_part(term, 0));
        term = gm_part(term, 1);
    }
    if (gm_term_is(condition, 0))
        return condition;
    GM_PUSH(a->arena, &outer.factors,
            gm_term_new(a, GM_NODE_IF, NULL, GM_TERMS(condition, term, gm_term_number(a, 0))));
    return gm_product_term(a, outer);
}

gm_term gm_term_if(struct gm_algebra *a, gm_term condition, gm_term then, gm_term otherwise)
{
    if (condition->kind == GM_NODE_INT || gm_terms_same(then, otherwise))
        return gm_term_is(condition, 0) ? otherwise : then;
    return gm_term_new(a, GM_NODE_IF, NULL, GM_TERMS(condition, then, otherwise));
}
