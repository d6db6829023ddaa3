/* Sums over indices, without the indices that their conditions fix. */
#include "algebra/term.h"

#include <math.h>

/* The value of the index at which an equation of ints holds, or NULL. */
static gm_term solution(struct gm_algebra *a, gm_term equation, gm_term clause)
{
    if (!gm_is_equation(equation) || !gm_mentions(equation, clause->name) ||
        !gm_is_int_term(a, gm_part(equation, 0)) || !gm_is_int_term(a, gm_part(equation, 1)))
        return NULL;
    const gm_term gap = gm_term_sub(a, gm_part(equation, 0), gm_part(equation, 1)),
                  index = gm_index_of(a, clause);
    const gm_term values[] = {gm_term_sub(a, index, gap), gm_term_add(a, index, gap)};
    for (size_t i = 0; i < GM_COUNT(values); i++)
        if (!gm_mentions(values[i], clause->name))
            return values[i];
    return NULL;
}

static void replace_in(struct gm_algebra *a, struct gm_terms terms, gm_term clause, gm_term value)
{
    for (size_t i = 0; i < terms.count; i++)
        terms.items[i] = gm_replaced(a, terms.items[i], clause->name, value);
}

/* The test that the value is in range stands before whatever uses it. */
static void eliminate(struct gm_algebra *a, struct gm_region *region, size_t number,
                      size_t equation, gm_term value, struct gm_terms terms)
{
    const gm_term clause = region->clauses.items[number];
    const struct gm_terms old = gm_conjuncts(a, region->condition);
    const gm_term is_inside = GM_FORMULA(a, "_1 >= _2 and _1 <= _3", value,
                                         gm_clause_end(clause, 0), gm_clause_end(clause, 1));
    gm_term condition = gm_has_subscript(value) ? gm_term_number(a, 1) : is_inside;
    for (size_t i = 0; i < old.count; i++) {
        if (gm_mentions(old.items[i], clause->name))
            condition = gm_term_and(a, condition, is_inside);
        if (i != equation)
            condition =
                gm_term_and(a, condition, gm_replaced(a, old.items[i], clause->name, value));
    }
    replace_in(a, terms, clause, value);
    const struct gm_terms clauses = gm_terms_copy(a, region->clauses);
    *region = (struct gm_region){.condition = condition};
    for (size_t i = 0; i < clauses.count; i++) {
        gm_term kept = clauses.items[i];
        if (i == number)
            continue;
        if (gm_mentions(kept, clause->name) || kept != gm_clause_of(a, kept->name)) {
            const gm_term moved = gm_replaced(a, kept, clause->name, value);
            kept = gm_clause_new(a, moved->name, gm_clause_end(moved, 0), gm_clause_end(moved, 1));
            replace_in(a, terms, moved, gm_index_of(a, kept));
            replace_in(a, (struct gm_terms){clauses.items + i + 1, clauses.count - i - 1, 0}, moved,
                       gm_index_of(a, kept));
            replace_in(a, (struct gm_terms){&region->condition, 1, 1}, moved, gm_index_of(a, kept));
        }
        GM_PUSH(a->arena, &region->clauses, kept);
    }
}

/* A range that reads the index must be worked out after the value, and only if that is in range. */
static bool can_eliminate(struct gm_region region, size_t number, gm_term value)
{
    for (size_t i = number + 1; i < region.clauses.count; i++)
        if (gm_mentions(region.clauses.items[i], region.clauses.items[number]->name))
            return !gm_mentions_any(value, region.clauses);
    return true;
}

static bool solve_one(struct gm_algebra *a, struct gm_region *region, struct gm_terms terms)
{
    const struct gm_terms conditions = gm_conjuncts(a, region->condition);
    for (size_t e = 0; e < conditions.count; e++)
        for (size_t c = region->clauses.count; c-- > 0;) {
            const gm_term value = solution(a, conditions.items[e], region->clauses.items[c]);
            if (value && can_eliminate(*region, c, value)) {
                eliminate(a, region, c, e, value, terms);
                return true;
            }
        }
    return false;
}

void gm_solve_equations(struct gm_algebra *a, struct gm_region *region, struct gm_terms terms)
{
    while (solve_one(a, region, terms))
        continue;
}

gm_term gm_term_generator(struct gm_algebra *a, struct gm_region region, gm_term term)
{
    struct gm_terms parts = gm_terms_then(a, GM_TERMS(term), region.clauses);
    if (!gm_term_is(region.condition, 1))
        GM_PUSH(a->arena, &parts, region.condition);
    return gm_term_new(a, GM_NODE_GENERATOR, NULL, parts);
}

struct gm_region gm_generator_region(struct gm_algebra *a, gm_term generator)
{
    struct gm_region region = {gm_parts_from(generator, 1), gm_term_number(a, 1)};
    if (region.clauses.items[region.clauses.count - 1]->kind != GM_NODE_IN)
        region.condition = region.clauses.items[--region.clauses.count];
    region.clauses.capacity = region.clauses.count;
    return region;
}

/* Takes out of the region the conditions that can be tested before it. */
static gm_term hoist_conditions(struct gm_algebra *a, struct gm_region *region)
{
    const struct gm_terms conditions = gm_conjuncts(a, region->condition);
    gm_term outer = region->condition = gm_term_number(a, 1);
    for (size_t i = 0; i < conditions.count; i++) {
        const gm_term condition = conditions.items[i];
        const bool is_free = !gm_mentions_any(condition, region->clauses) &&
                             (!gm_has_subscript(condition) || gm_term_is(region->condition, 1));
        gm_term *side = is_free ? &outer : &region->condition;
        *side = gm_term_and(a, *side, condition);
    }
    return outer;
}

static gm_term reduction(struct gm_algebra *a, const char *function, struct gm_region region,
                         gm_term term)
{
    return region.clauses.count ? gm_term_new(a, GM_NODE_CALL, function,
                                              GM_TERMS(gm_term_generator(a, region, term)))
                                : term;
}

gm_term gm_plain_sum(struct gm_algebra *a, struct gm_region region, gm_term term)
{
    return reduction(a, "sum", region, term);
}

gm_term gm_term_reduce(struct gm_algebra *a, const char *function, struct gm_region region,
                       gm_term term, gm_term none)
{
    gm_solve_equations(a, &region, (struct gm_terms){&term, 1, 1});
    const gm_term outer = hoist_conditions(a, &region);
    return gm_term_if(a, outer, reduction(a, function, region, term), none);
}

/* Moves to `outer` those of `terms` that read no index of the region. */
static struct gm_terms hoist_factors(struct gm_algebra *a, struct gm_terms terms,
                                     struct gm_region region, struct gm_terms *outer)
{
    struct gm_terms inner = {0};
    for (size_t i = 0; i < terms.count; i++) {
        struct gm_terms *side = gm_mentions_any(terms.items[i], region.clauses) ? &inner : outer;
        *side = gm_terms_then(a, *side, GM_TERMS(terms.items[i]));
    }
    return inner;
}

/* An index that nothing reads becomes the length of its range. */
static void count_idle(struct gm_algebra *a, struct gm_region *region, gm_term term,
                       struct gm_terms *factors)
{
    struct gm_terms kept = {0};
    for (size_t i = region->clauses.count; i-- > 0;) {
        const gm_term clause = region->clauses.items[i];
        const gm_term length =
            GM_FORMULA(a, "_2 - _1 + 1", gm_clause_end(clause, 0), gm_clause_end(clause, 1));
        bool is_read = gm_mentions(term, clause->name) ||
                       gm_mentions(region->condition, clause->name) ||
                       gm_mentions_any(length, region->clauses);
        for (size_t k = 0; k < kept.count; k++)
            is_read |= gm_mentions(kept.items[k], clause->name);
        if (is_read || !gm_term_is(gm_term_compare(a, length, GM_BY_GE, gm_term_number(a, 0)), 1))
            kept = gm_terms_then(a, GM_TERMS(clause), kept);
        else
            *factors = gm_terms_then(a, GM_TERMS(length), *factors);
    }
    region->clauses = kept;
}

static bool has_guard(struct gm_algebra *a, gm_term term)
{
    const struct gm_product p = gm_product_of(a, term);
    return p.factors.count == 1 && !p.divisors.count && gm_is_when(p.factors.items[0]);
}

gm_term gm_term_sum(struct gm_algebra *a, struct gm_region region, gm_term term)
{
    if (!region.clauses.count || gm_term_is(term, 0) || gm_term_is(region.condition, 0))
        return gm_term_when(a, region.condition, term);
    const struct gm_terms addends = gm_addends(a, term);
    for (size_t i = 0; addends.count > 1 && i < addends.count; i++)
        if (has_guard(a, addends.items[i]))
            return gm_term_add(a, gm_term_sum(a, region, addends.items[i]),
                               gm_term_sum(a, region, gm_term_sub(a, term, addends.items[i])));
    struct gm_product inner = gm_product_of(a, term);
    if (has_guard(a, term)) {
        region.condition = gm_term_and(a, region.condition, gm_part(inner.factors.items[0], 0));
        inner.factors.items[0] = gm_part(inner.factors.items[0], 1);
        return gm_term_sum(a, region, gm_product_term(a, inner));
    }
    if (solve_one(a, &region, (struct gm_terms){&term, 1, 1}))
        return gm_term_sum(a, region, term);
    const gm_term condition = hoist_conditions(a, &region);
    struct gm_product outer = {inner.above, .below = inner.below};
    inner = (struct gm_product){1, 1, hoist_factors(a, inner.factors, region, &outer.factors),
                                hoist_factors(a, inner.divisors, region, &outer.divisors)};
    term = gm_product_term(a, inner);
    count_idle(a, &region, term, &outer.factors);
    return gm_term_when(a, condition,
                        gm_term_mul(a, gm_product_term(a, outer), gm_plain_sum(a, region, term)));
}

gm_term gm_term_array(struct gm_algebra *a, struct gm_terms clauses, gm_term term)
{
    return clauses.count
               ? gm_term_new(a, GM_NODE_ARRAY, NULL,
                             GM_TERMS(gm_term_generator(
                                 a, (struct gm_region){clauses, gm_term_number(a, 1)}, term)))
               : term;
}
