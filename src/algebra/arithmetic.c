/* Sums and products, with like terms collected in the order in which they first appear. */
#include "algebra/term.h"

#include <math.h>

struct products GM_LIST(struct gm_product);

/* Beyond this, a product of two is no longer exact. */
static const double largest_folded = 0x1p26;

static struct gm_product reduced(struct gm_product p)
{
    double x = fabs(p.above), y = fabs(p.below);
    while (y > 0) {
        const double rest = fmod(x, y);
        x = y;
        y = rest;
    }
    p.above /= copysign(x, p.below);
    p.below /= copysign(x, p.below);
    return p;
}

static bool is_plain_product(gm_term term)
{
    for (size_t i = 1; gm_is_joined_by(term, GM_BY_MUL) && i < term->parts.count; i++)
        if (gm_part(term, i)->joiner != GM_BY_MUL && gm_part(term, i)->joiner != GM_BY_DIV)
            return false;
    return gm_is_joined_by(term, GM_BY_MUL);
}

static void take_factors(struct gm_algebra *a, gm_term term, bool divides, struct gm_product *p)
{
    double *side = divides ? &p->below : &p->above;
    const bool is_whole = (term->kind == GM_NODE_INT || term->kind == GM_NODE_REAL) &&
                          term->number == floor(term->number);
    if (term->kind == GM_NODE_NEGATE) {
        p->above = -p->above;
        take_factors(a, gm_part(term, 0), divides, p);
    } else if (is_plain_product(term)) {
        for (size_t i = 0; i < term->parts.count; i++)
            take_factors(a, gm_part(term, i), divides != (gm_part(term, i)->joiner == GM_BY_DIV),
                         p);
    } else if (is_whole && fabs(term->number * *side) <= largest_folded &&
               !(divides && term->number == 0)) {
        *side *= term->number;
    } else {
        GM_PUSH(a->arena, divides ? &p->divisors : &p->factors, term);
    }
}

struct gm_product gm_product_of(struct gm_algebra *a, gm_term term)
{
    struct gm_product p = {1, .below = 1};
    take_factors(a, term, false, &p);
    return reduced(p);
}

/* A factor that stands twice is squared. */
static gm_term with_factors(struct gm_algebra *a, gm_term left, enum gm_joiner joiner,
                            struct gm_terms factors)
{
    bool *is_used = GM_NEW(a->arena, bool, factors.count);
    for (size_t i = 0; i < factors.count; i++) {
        gm_term factor = factors.items[i];
        for (size_t j = i + 1; !is_used[i] && j < factors.count && factor == factors.items[i]; j++)
            if (!is_used[j] && gm_terms_same(factor, factors.items[j])) {
                is_used[j] = true;
                factor = gm_term_join(a, factor, GM_BY_POW, gm_term_number(a, 2));
            }
        if (!is_used[i])
            left = gm_term_join(a, left, joiner, factor);
    }
    return left;
}

gm_term gm_product_term(struct gm_algebra *a, struct gm_product p)
{
    p = reduced(p);
    gm_term term = NULL;
    if (p.above == 0)
        return gm_term_number(a, 0);
    if (fabs(p.above) != 1 || !p.factors.count)
        term = gm_term_number(a, p.above);
    term = with_factors(a, term, GM_BY_MUL, p.factors);
    if (p.above == -1 && p.factors.count) {
        const bool is_row = is_plain_product(term);
        const struct gm_terms parts =
            gm_terms_copy(a, is_row ? gm_parts_from(term, 0) : GM_TERMS(term));
        parts.items[0] = gm_term_new(a, GM_NODE_NEGATE, NULL, GM_TERMS(parts.items[0]));
        term = is_row ? gm_term_like(a, term, parts) : parts.items[0];
    }
    term = with_factors(a, term, GM_BY_DIV, p.divisors);
    return p.below == 1 ? term : gm_term_join(a, term, GM_BY_DIV, gm_term_number(a, p.below));
}

static bool lists_same(struct gm_terms x, struct gm_terms y)
{
    for (size_t i = 0; x.count == y.count && i < x.count; i++)
        if (!gm_terms_same(x.items[i], y.items[i]))
            return false;
    return x.count == y.count;
}

/* In a sum of more, like terms are not looked for. */
enum { MOST_COMPARED = 64 };

static void take_addends(struct gm_algebra *a, gm_term term, double above, double below,
                         struct products *sum)
{
    if (gm_is_joined_by(term, GM_BY_ADD)) {
        for (size_t i = 0; i < term->parts.count; i++)
            take_addends(a, gm_part(term, i),
                         gm_part(term, i)->joiner == GM_BY_SUB ? -above : above, below, sum);
        return;
    }
    struct gm_product p = gm_product_of(a, term);
    p.above *= above;
    p.below *= below;
    p = reduced(p);
    if (fabs(p.above) == p.below && p.factors.count == 1 && !p.divisors.count &&
        gm_is_joined_by(p.factors.items[0], GM_BY_ADD)) {
        take_addends(a, p.factors.items[0], p.above, 1, sum);
        return;
    }
    for (size_t i = 0; i < MIN(sum->count, MOST_COMPARED); i++) {
        struct gm_product *like = &sum->items[i];
        if (lists_same(like->factors, p.factors) && lists_same(like->divisors, p.divisors) &&
            like->below * p.below < largest_folded) {
            like->above = like->above * p.below + p.above * like->below;
            like->below *= p.below;
            *like = reduced(*like);
            return;
        }
    }
    if (p.above != 0)
        GM_PUSH(a->arena, sum, p);
}

/* It starts with something that is added, if it has any. */
static gm_term sum_term(struct gm_algebra *a, struct products sum)
{
    size_t kept = 0;
    for (size_t i = 0; i < sum.count; i++)
        if (sum.items[i].above != 0)
            sum.items[kept++] = sum.items[i];
    sum.count = kept;
    /* An index is followed by its shift, as in t + 1. */
    const struct gm_product *next =
        sum.count == 2 && !sum.items->factors.count && !sum.items->divisors.count ? &sum.items[1]
                                                                                  : NULL;
    if (next && next->factors.count == 1 && next->factors.items[0]->name &&
        gm_clause_of(a, next->factors.items[0]->name)) {
        const struct gm_product shift = sum.items[0];
        sum.items[0] = sum.items[1];
        sum.items[1] = shift;
    }
    size_t first = 0;
    while (first < sum.count && sum.items[first].above <= 0)
        first++;
    gm_term term = first < sum.count ? gm_product_term(a, sum.items[first]) : NULL;
    for (size_t i = 0; i < sum.count; i++) {
        struct gm_product p = sum.items[i];
        const bool is_taken_away = term && p.above < 0;
        p.above = is_taken_away ? -p.above : p.above;
        if (i != first)
            term =
                gm_term_join(a, term, is_taken_away ? GM_BY_SUB : GM_BY_ADD, gm_product_term(a, p));
    }
    return term ? term : gm_term_number(a, 0);
}

static gm_term combine(struct gm_algebra *a, gm_term x, double sign, gm_term y)
{
    struct products sum = {0};
    take_addends(a, x, 1, 1, &sum);
    take_addends(a, y, sign, 1, &sum);
    return sum_term(a, sum);
}

gm_term gm_term_add(struct gm_algebra *a, gm_term x, gm_term y)
{
    return gm_term_is(x, 0) ? y : gm_term_is(y, 0) ? x : combine(a, x, 1, y);
}

gm_term gm_term_sub(struct gm_algebra *a, gm_term x, gm_term y)
{
    return gm_term_is(y, 0) ? x : combine(a, x, -1, y);
}

gm_term gm_term_scaled(struct gm_algebra *a, gm_term x, double above, double below)
{
    struct products sum = {0};
    take_addends(a, x, above, below, &sum);
    return sum_term(a, sum);
}

struct gm_terms gm_addends(struct gm_algebra *a, gm_term term)
{
    struct products sum = {0};
    struct gm_terms addends = {0};
    take_addends(a, term, 1, 1, &sum);
    for (size_t i = 0; i < sum.count; i++)
        if (sum.items[i].above != 0)
            GM_PUSH(a->arena, &addends, gm_product_term(a, sum.items[i]));
    return addends;
}

static void take_out(struct gm_terms *terms, size_t number)
{
    for (terms->count--; number < terms->count; number++)
        terms->items[number] = terms->items[number + 1];
}

static void cancel(struct gm_product *p)
{
    for (size_t i = p->factors.count; i-- > 0;) {
        size_t same = 0;
        while (same < p->divisors.count &&
               !gm_terms_same(p->factors.items[i], p->divisors.items[same]))
            same++;
        if (same < p->divisors.count) {
            take_out(&p->factors, i);
            take_out(&p->divisors, same);
        }
    }
}

/* A condition on one factor comes to protect the others. */
static gm_term product_with_guards(struct gm_algebra *a, struct gm_product p)
{
    cancel(&p);
    for (size_t i = 0;
         p.above != 0 && p.factors.count + p.divisors.count > 1 && i < p.factors.count; i++) {
        const gm_term factor = p.factors.items[i];
        if (!gm_is_when(factor))
            continue;
        p.factors.items[i] = gm_part(factor, 1);
        return gm_term_when(a, gm_part(factor, 0),
                            product_with_guards(a, gm_product_of(a, gm_product_term(a, p))));
    }
    return gm_product_term(a, p);
}

static gm_term multiply(struct gm_algebra *a, gm_term x, bool divides, gm_term y)
{
    struct gm_product p = gm_product_of(a, x);
    take_factors(a, y, divides, &p);
    return gm_term_is(y, 1) ? x : product_with_guards(a, p);
}

gm_term gm_term_mul(struct gm_algebra *a, gm_term x, gm_term y)
{
    return multiply(a, x, false, y);
}

gm_term gm_term_div(struct gm_algebra *a, gm_term x, gm_term y)
{
    return multiply(a, x, true, y);
}

gm_term gm_term_pow(struct gm_algebra *a, gm_term x, double power)
{
    if (power == 0 || gm_term_is(x, 1))
        return gm_term_number(a, 1);
    if (power < 0)
        return gm_term_div(a, gm_term_number(a, 1), gm_term_pow(a, x, -power));
    if (power == 1)
        return x;
    if (power == 2 && gm_is_call(x, "sqrt"))
        return gm_part(x, 0);
    if (power == 2)
        return gm_term_mul(a, x, x);
    return power == 0.5 ? gm_term_new(a, GM_NODE_CALL, "sqrt", GM_TERMS(x))
                        : gm_term_join(a, x, GM_BY_POW, gm_term_number(a, power));
}

bool gm_term_value(struct gm_algebra *a, gm_term term, double *value)
{
    const struct gm_product p = gm_product_of(a, term);
    *value = p.above / p.below;
    for (size_t i = 0; i < p.factors.count; i++) {
        const gm_term factor = p.factors.items[i];
        const bool is_inf = factor->kind == GM_NODE_NAME && g_str_equal(factor->name, "inf");
        if (factor->kind != GM_NODE_INT && factor->kind != GM_NODE_REAL && !is_inf)
            return false;
        *value *= is_inf ? INFINITY : factor->number;
    }
    return !p.divisors.count;
}

gm_term gm_simplified(struct gm_algebra *a, gm_term term)
{
    double power;
    if (term->kind == GM_NODE_IF)
        return gm_term_if(a, gm_part(term, 0), gm_part(term, 1), gm_part(term, 2));
    if (term->kind == GM_NODE_NOT)
        return gm_term_not(a, gm_part(term, 0));
    if (gm_is_joined_by(term, GM_BY_EQ))
        return gm_term_compare(a, gm_part(term, 0), gm_part(term, 1)->joiner, gm_part(term, 1));
    if (gm_is_joined_by(term, GM_BY_AND))
        return gm_given(a, term, (struct gm_terms){0});
    if (gm_is_joined_by(term, GM_BY_POW) && gm_term_value(a, gm_part(term, 1), &power))
        return gm_term_pow(a, gm_part(term, 0), power);
    if (gm_is_joined_by(term, GM_BY_ADD) || term->kind == GM_NODE_NEGATE)
        return gm_term_scaled(a, term, 1, 1);
    if ((gm_is_call(term, "min") || gm_is_call(term, "max")) && term->parts.count == 2 &&
        gm_part(term, 0)->kind == GM_NODE_INT && gm_part(term, 1)->kind == GM_NODE_INT)
        return gm_part(term, (gm_part(term, 0)->number < gm_part(term, 1)->number) ==
                                 gm_is_call(term, "max"));
    if (gm_is_call(term, "log") && gm_term_is(gm_part(term, 0), 1))
        return gm_term_number(a, 0);
    return is_plain_product(term) ? product_with_guards(a, gm_product_of(a, term)) : term;
}
