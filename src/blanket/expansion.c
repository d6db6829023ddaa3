/* A term multiplied out, as coefficients of the statistics of what is drawn. */
#include "blanket/coefficients.h"

#include <math.h>
#include <string.h>

/* Past this, a term is left as it is. */
enum { MOST_TERMS = 1 << 20 };

struct gm_expansion gm_expansion_in(struct gm_deriver *d, const struct gm_drawn *x,
                                    gm_term condition)
{
    struct gm_algebra *a = &d->a;
    return (struct gm_expansion){d, x,
                                 gm_conjuncts(a, gm_term_and(a, x->region.condition, condition)),
                                 .limit = a->made + MOST_TERMS};
}

bool gm_varies(struct gm_expansion *e, gm_term term)
{
    return gm_depends(e->d, e->x, term, e->known);
}

typedef struct gm_statistics expander(struct gm_expansion *e, gm_term term);

static struct gm_statistics within(struct gm_expansion e, struct gm_region region, expander *expand,
                                   gm_term term)
{
    struct gm_algebra *a = &e.d->a;
    region.condition = gm_given(a, region.condition, e.known);
    if (gm_term_is(region.condition, 0))
        return (struct gm_statistics){0};
    e.known = gm_terms_then(a, e.known, gm_conjuncts(a, region.condition));
    return gm_series_summed(a, region, expand(&e, term));
}

/* Expands what is another way to write `term`: its branches, its let, or its elements. */
static bool look_inside(struct gm_expansion *e, gm_term term, expander *expand,
                        struct gm_statistics *series)
{
    struct gm_algebra *a = &e->d->a;
    if (term->kind == GM_NODE_IF && !gm_varies(e, gm_part(term, 0))) {
        *series =
            within(*e, (struct gm_region){.condition = gm_part(term, 0)}, expand, gm_part(term, 1));
        gm_series_add(a, series,
                      within(*e, (struct gm_region){.condition = gm_term_not(a, gm_part(term, 0))},
                             expand, gm_part(term, 2)));
        return true;
    }
    struct gm_expansion inner = *e;
    const gm_term name = gm_reference_name(term);
    for (size_t i = 0; name->kind == GM_NODE_NAME && i < e->unfolding.count; i++)
        if (!strcmp(e->unfolding.items[i], name->name))
            return false;
    if (name->kind == GM_NODE_NAME)
        GM_PUSH(a->arena, &inner.unfolding, name->name);
    const gm_term other = (name->kind == GM_NODE_NAME ? gm_unfolded : gm_by_elements)(a, term);
    if (other)
        *series = expand(&inner, other);
    return other != NULL;
}

bool gm_match_drawn(struct gm_expansion *e, gm_term term, gm_term *is_element, gm_term *is_drawn)
{
    struct gm_algebra *a = &e->d->a;
    const struct gm_drawn *x = e->x;
    const gm_term name = gm_reference_name(term);
    if (name->kind != GM_NODE_NAME || strcmp(name->name, x->variable) != 0)
        return false;
    struct gm_region any = {x->clauses, gm_term_number(a, 1)};
    for (size_t i = 0; i < x->subscripts.count; i++) {
        if (gm_term_reads(e->d, gm_subscript(term, i), x->variable))
            return false;
        any.condition = GM_FORMULA(a, "_1 and _2 == _3", any.condition, gm_subscript(term, i),
                                   x->subscripts.items[i]);
    }
    *is_element = any.condition = gm_given(a, any.condition, e->known);
    gm_solve_equations(a, &any, (struct gm_terms){0});
    *is_drawn = any.condition;
    return !any.clauses.count || gm_term_is(any.condition, 0) || gm_term_is(*is_element, 1);
}

/* Whether some other element of the variable is computed from the drawn one. */
static bool has_computed_pieces(struct gm_expansion *e)
{
    const struct gm_statements pieces = e->d->a.look_up(&e->d->a, e->x->variable)->pieces;
    for (size_t p = 0; p < pieces.count; p++)
        if (gm_term_reads(e->d, gm_instance(&e->d->a, pieces.items[p]->value, NULL),
                          e->x->variable))
            return true;
    return false;
}

/* Logs */

static bool is_binary(struct gm_algebra *a, gm_term term)
{
    const struct gm_product p = gm_product_of(a, term);
    for (size_t i = 0; i < p.factors.count; i++) {
        const gm_term own = p.factors.items[i];
        const struct gm_range bounds = a->bounds(a, own);
        if (gm_is_when(own) ? !is_binary(a, gm_part(own, 1))
                            : !gm_is_int_term(a, own) || bounds.lo < 0 || bounds.hi > 1)
            return false;
    }
    return p.above == 1 && p.below == 1 && !p.divisors.count;
}

/* The log of 1 - x, perhaps with a factor of 0 or 1 on the x; or of the sum of a simplex. */
static struct gm_statistics log_of_sum(struct gm_expansion *e, gm_term term)
{
    struct gm_algebra *a = &e->d->a;
    const struct gm_statistics inner = gm_series_of(e, term);
    const gm_term slope = gm_coefficient(a, &inner, GM_POWER_OF, 1),
                  start = gm_coefficient(a, &inner, GM_POWER_OF, 0);
    if (!inner.has_failed && e->x->is_simplex && inner.summands.count == 1 && gm_term_is(slope, 1))
        return (struct gm_statistics){0};
    const gm_term share = gm_term_scaled(a, slope, -1, 1);
    if (inner.has_failed || e->x->clauses.count || !e->x->is_fraction ||
        inner.summands.count != 2 || !gm_term_is(start, 1) || !is_binary(a, share))
        return GM_NO_SERIES;
    return gm_series_single(a, GM_LOG_OF_REST, 0, share);
}

static gm_term log_of_constant(struct gm_expansion *e, gm_term term)
{
    struct gm_algebra *a = &e->d->a;
    return GM_FORMULA(a, e->drops_signs && a->bounds(a, term).lo < 0 ? "log(abs(_1))" : "log(_1)",
                      term);
}

struct gm_statistics gm_log_abs_series(struct gm_expansion *e, gm_term term)
{
    struct gm_expansion inner = *e;
    inner.drops_signs = true;
    return gm_log_series(&inner, term);
}

/* The base may be negative, unless the exponent is known to be no even number. */
static struct gm_statistics log_of_power(struct gm_expansion *e, gm_term base, gm_term exponent)
{
    double power;
    const bool keeps_sign = gm_term_value(&e->d->a, exponent, &power) && fmod(power, 2) != 0;
    struct gm_statistics series;
    return gm_series_multiply(e, gm_series_of(e, exponent),
                              (keeps_sign ? gm_log_series : gm_log_abs_series)(e, base), false,
                              &series)
               ? series
               : GM_NO_SERIES;
}

/* `*signs` counts the parts that may be negative. */
static struct gm_statistics log_of_product(struct gm_expansion *e, struct gm_product p,
                                           size_t *signs)
{
    struct gm_algebra *a = &e->d->a;
    struct gm_statistics series = {0};
    struct gm_product fixed = {p.above, .below = p.below};
    for (size_t i = 0; i < p.factors.count + p.divisors.count; i++) {
        const bool divides = i >= p.factors.count;
        const gm_term own = divides ? p.divisors.items[i - p.factors.count] : p.factors.items[i];
        if (!gm_varies(e, own)) {
            GM_PUSH(a->arena, divides ? &fixed.divisors : &fixed.factors, own);
            continue;
        }
        const struct gm_statistics part = gm_log_series(e, own);
        *signs +=
            !gm_is_call(own, "exp") && !gm_term_is(gm_coefficient(a, &part, GM_POWER_OF, 0), 0);
        gm_series_add(a, &series, gm_series_times(e, gm_term_number(a, divides ? -1 : 1), part));
    }
    const gm_term rest = gm_product_term(a, fixed);
    *signs += *signs && a->bounds(a, rest).lo < 0;
    gm_series_add(a, &series, gm_log_series(e, rest));
    return series;
}

/* What is drawn must be positive, but the factors beside it may have signs that cancel. */
struct gm_statistics gm_log_series(struct gm_expansion *e, gm_term term)
{
    struct gm_algebra *a = &e->d->a;
    struct gm_statistics series = {0};
    gm_term is_element, is_drawn;
    if (!gm_varies(e, term))
        return gm_series_single(a, GM_POWER_OF, 0, log_of_constant(e, term));
    if (a->made > e->limit)
        return GM_NO_SERIES;
    if (gm_match_drawn(e, term, &is_element, &is_drawn)) {
        series =
            gm_series_single(a, GM_LOG_OF, 0, gm_term_when(a, is_element, gm_term_number(a, 1)));
        gm_add_summand(a, &series,
                       (struct gm_summand){GM_POWER_OF, 0,
                                           gm_term_when(a, gm_term_not(a, is_drawn),
                                                        GM_FORMULA(a, "log(_1)", term))});
        return e->x->is_positive && !has_computed_pieces(e) ? series : GM_NO_SERIES;
    }
    if (gm_is_call(term, "exp"))
        return gm_series_of(e, gm_part(term, 0));
    if (gm_is_call(term, "sqrt"))
        return gm_series_times(e, GM_FORMULA(a, "_1 / 2", gm_term_number(a, 1)),
                               gm_log_series(e, gm_part(term, 0)));
    if (gm_is_joined_by(term, GM_BY_POW))
        return log_of_power(e, gm_part(term, 0), gm_part(term, 1));
    if (look_inside(e, term, gm_log_series, &series))
        return series;
    const struct gm_product p = gm_product_of(a, term);
    if (p.factors.count == 1 && p.factors.items[0] == term)
        return log_of_sum(e, term);
    size_t signs = 0;
    series = log_of_product(e, p, &signs);
    return signs > 1 && !e->drops_signs ? gm_log_abs_series(e, term) : series;
}

static struct gm_statistics xlog_series(struct gm_expansion *e, gm_term count, gm_term term)
{
    struct gm_algebra *a = &e->d->a;
    struct gm_statistics series = gm_log_series(e, term);
    for (size_t i = 0; i < series.summands.count; i++) {
        struct gm_summand *own = &series.summands.items[i];
        own->coefficient = gm_term_mul(a, count, own->coefficient);
        if (gm_summand_is_constant(*own))
            own->coefficient = gm_term_when(a, GM_FORMULA(a, "_1 != 0", count), own->coefficient);
    }
    return gm_varies(e, count) ? GM_NO_SERIES : series;
}

/* Products and powers */

static bool power_series(struct gm_expansion *e, struct gm_statistics base, double power,
                         struct gm_statistics *series)
{
    const struct gm_summand *only = base.summands.count == 1 ? base.summands.items : NULL;
    const bool keeps_sign = e->x->is_positive || (power == floor(power) && power > 0);
    if (only && only->kind == GM_POWER_OF && !e->x->clauses.count && keeps_sign &&
        (power > 0 || !gm_is_when(only->coefficient))) {
        *series = gm_series_single(&e->d->a, GM_POWER_OF, only->power * power,
                                   gm_term_pow(&e->d->a, only->coefficient, power));
        series->has_failed = base.has_failed;
        return true;
    }
    return power == 2 && gm_series_multiply(e, base, base, true, series);
}

static bool product_series(struct gm_expansion *e, struct gm_product p,
                           struct gm_statistics *series)
{
    struct gm_algebra *a = &e->d->a;
    *series = gm_series_single(a, GM_POWER_OF, 0,
                               gm_product_term(a, (struct gm_product){p.above, .below = p.below}));
    for (size_t i = 0; i < p.factors.count; i++)
        if (!gm_series_multiply(e, *series, gm_series_of(e, p.factors.items[i]), false, series))
            return false;
    for (size_t i = 0; i < p.divisors.count; i++) {
        struct gm_statistics own =
            gm_series_single(a, GM_POWER_OF, 0, gm_term_pow(a, p.divisors.items[i], -1));
        if ((gm_varies(e, p.divisors.items[i]) &&
             !power_series(e, gm_series_of(e, p.divisors.items[i]), -1, &own)) ||
            !gm_series_multiply(e, *series, own, false, series))
            return false;
    }
    return true;
}

static bool sum_series(struct gm_expansion *e, gm_term generator, struct gm_statistics *series)
{
    for (size_t i = 1; i < generator->parts.count; i++)
        if (gm_varies(e, gm_part(generator, i)))
            return false;
    *series =
        within(*e, gm_generator_region(&e->d->a, generator), gm_series_of, gm_part(generator, 0));
    return true;
}

static bool expand(struct gm_expansion *e, gm_term term, struct gm_statistics *series)
{
    struct gm_algebra *a = &e->d->a;
    gm_term is_element, is_drawn;
    double power = 0.5;
    if (gm_match_drawn(e, term, &is_element, &is_drawn)) {
        *series =
            gm_series_single(a, GM_POWER_OF, 1, gm_term_when(a, is_element, gm_term_number(a, 1)));
        gm_add_summand(
            a, series,
            (struct gm_summand){GM_POWER_OF, 0, gm_term_when(a, gm_term_not(a, is_drawn), term)});
        if (e->x->centre)
            gm_add_summand(
                a, series,
                (struct gm_summand){GM_POWER_OF, 0, gm_term_when(a, is_element, e->x->centre)});
        return gm_term_is(is_drawn, 1) || !has_computed_pieces(e);
    }
    if (gm_is_joined_by(term, GM_BY_ADD)) {
        for (size_t i = 0; i < term->parts.count; i++)
            gm_series_add(a, series,
                          gm_series_times(
                              e, gm_term_number(a, gm_part(term, i)->joiner == GM_BY_SUB ? -1 : 1),
                              gm_series_of(e, gm_part(term, i))));
        return true;
    }
    if (gm_is_call(term, "log") || gm_is_call(term, "log_det")) {
        *series =
            (gm_is_call(term, "log") ? gm_log_series : gm_log_det_series)(e, gm_part(term, 0));
        return true;
    }
    if (gm_is_call(term, "sqrt") ||
        (gm_is_joined_by(term, GM_BY_POW) && gm_term_value(a, gm_part(term, 1), &power)))
        return power_series(e, gm_series_of(e, gm_part(term, 0)), power, series);
    if (gm_is_call(term, "sum") && gm_part(term, 0)->kind == GM_NODE_GENERATOR)
        return sum_series(e, gm_part(term, 0), series);
    if (term->kind == GM_NODE_INDEX && gm_is_call(gm_part(term, 0), "inverse"))
        return gm_inverse_series(e, term, series);
    if (look_inside(e, term, gm_series_of, series))
        return true;
    const struct gm_product p = gm_product_of(a, term);
    return !(p.factors.count == 1 && p.factors.items[0] == term) && product_series(e, p, series);
}

static bool has_marker(gm_term term)
{
    for (size_t i = 0; i < term->parts.count; i++)
        if (has_marker(gm_part(term, i)))
            return true;
    return gm_is_call(term, "#twice") || gm_is_call(term, "#xlog");
}

struct gm_statistics gm_series_of(struct gm_expansion *e, gm_term term)
{
    struct gm_algebra *a = &e->d->a;
    struct gm_statistics series = {0};
    if (gm_is_call(term, "#xlog"))
        return xlog_series(e, gm_part(term, 0), gm_part(term, 1));
    if (gm_is_call(term, "#twice"))
        return gm_series_multiply(e, gm_series_of(e, gm_part(term, 0)),
                                  gm_series_of(e, gm_part(term, 1)), true, &series)
                   ? series
                   : GM_NO_SERIES;
    const bool is_marked = has_marker(term);
    if (!is_marked && !gm_varies(e, term))
        return gm_series_single(a, GM_POWER_OF, 0, term);
    if (a->made <= e->limit && expand(e, term, &series)) {
        /* A let that gives nothing but itself keeps its name. */
        const bool is_opaque = series.summands.count == 1 &&
                               series.summands.items->kind == GM_OTHER &&
                               gm_reference_name(term)->kind == GM_NODE_NAME;
        if (!is_opaque)
            return series;
    }
    return is_marked ? GM_NO_SERIES : gm_series_single(a, GM_OTHER, 0, term);
}
