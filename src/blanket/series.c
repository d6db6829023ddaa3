/* A term multiplied out, as coefficients of the statistics of what is drawn. */
#include "blanket/parts.h"

#include <math.h>
#include <string.h>

/* Past these, a term is left as it is. */
enum { MOST_TERMS = 1 << 20, MOST_SUMMANDS = 12 };

static const struct gm_statistics failure = {.has_failed = true};

struct gm_expansion gm_expansion_in(struct gm_deriver *d, const struct gm_drawn *x,
                                    gm_term condition)
{
    struct gm_algebra *a = &d->a;
    return (struct gm_expansion){d, x,
                                 gm_conjuncts(a, gm_term_and(a, x->region.condition, condition)),
                                 .limit = a->made + MOST_TERMS};
}

static void add_summand(struct gm_algebra *a, struct gm_statistics *to, struct gm_summand more)
{
    for (size_t i = 0; i < to->summands.count; i++) {
        struct gm_summand *own = &to->summands.items[i];
        if (own->kind == more.kind && own->power == more.power) {
            own->coefficient = gm_term_add(a, own->coefficient, more.coefficient);
            if (gm_term_is(own->coefficient, 0))
                *own = to->summands.items[--to->summands.count];
            return;
        }
    }
    if (!gm_term_is(more.coefficient, 0))
        GM_PUSH(a->arena, &to->summands, more);
}

void gm_series_add(struct gm_algebra *a, struct gm_statistics *to, struct gm_statistics more)
{
    to->has_failed |= more.has_failed;
    for (size_t i = 0; i < more.summands.count; i++)
        add_summand(a, to, more.summands.items[i]);
}

static struct gm_statistics single(struct gm_algebra *a, enum gm_statistic_kind kind, double power,
                                   gm_term coefficient)
{
    struct gm_statistics series = {0};
    add_summand(a, &series, (struct gm_summand){kind, power, coefficient});
    return series;
}

gm_term gm_coefficient(struct gm_algebra *a, const struct gm_statistics *series,
                       enum gm_statistic_kind kind, double power)
{
    for (size_t i = 0; i < series->summands.count; i++)
        if (series->summands.items[i].kind == kind && series->summands.items[i].power == power)
            return series->summands.items[i].coefficient;
    return gm_term_number(a, 0);
}

static bool is_constant(struct gm_summand summand)
{
    return summand.kind == GM_POWER_OF && summand.power == 0;
}

struct gm_statistics gm_series_summed(struct gm_algebra *a, struct gm_region region,
                                      struct gm_statistics series)
{
    struct gm_statistics sum = {.has_failed = series.has_failed};
    for (size_t i = 0; i < series.summands.count; i++) {
        struct gm_summand own = series.summands.items[i];
        own.coefficient = gm_term_sum(a, region, own.coefficient);
        add_summand(a, &sum, own);
    }
    return sum;
}

/* Gives the product the statistic of two summands. False if it has none. */
static bool join_statistics(struct gm_expansion *e, struct gm_summand *u, struct gm_summand *v)
{
    struct gm_algebra *a = &e->d->a;
    const struct gm_drawn *x = e->x;
    if (is_constant(*u) || is_constant(*v)) {
        *u = is_constant(*u) ? (struct gm_summand){v->kind, v->power, u->coefficient} : *u;
        return true;
    }
    if (x->clauses.count && (!x->others.count || u->power != 1 || v->power != 1))
        return false;
    if (x->clauses.count)
        v->coefficient = gm_replaced(a, v->coefficient, x->clauses.items[0]->name,
                                     gm_index_of(a, x->others.items[0]));
    if (u->kind != v->kind || (u->kind != GM_POWER_OF && u->kind != GM_LOG_OF))
        return false;
    *u = (struct gm_summand){u->kind == GM_LOG_OF ? GM_LOG_SQUARED : GM_POWER_OF,
                             u->power + v->power, u->coefficient};
    return true;
}

/* If it is symmetric, each cross term is taken once, and doubled. */
static bool multiply(struct gm_expansion *e, struct gm_statistics left, struct gm_statistics right,
                     bool is_symmetric, struct gm_statistics *product)
{
    struct gm_algebra *a = &e->d->a;
    *product = (struct gm_statistics){.has_failed = left.has_failed || right.has_failed};
    for (size_t i = 0; i < left.summands.count; i++)
        for (size_t j = 0; j < right.summands.count; j++) {
            struct gm_summand u = left.summands.items[i], v = right.summands.items[j];
            const bool is_cross = is_symmetric && is_constant(u) != is_constant(v);
            if (is_cross && is_constant(u))
                continue;
            if (!join_statistics(e, &u, &v))
                return false;
            u.coefficient = gm_term_mul(
                a, gm_term_mul(a, u.coefficient, gm_term_number(a, 1 + is_cross)), v.coefficient);
            add_summand(a, product, u);
        }
    return product->summands.count <= MOST_SUMMANDS;
}

static struct gm_statistics times(struct gm_expansion *e, gm_term factor,
                                  struct gm_statistics series)
{
    struct gm_statistics product;
    return multiply(e, single(&e->d->a, GM_POWER_OF, 0, factor), series, false, &product) ? product
                                                                                          : failure;
}

static bool depends(struct gm_expansion *e, gm_term term)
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
    if (term->kind == GM_NODE_IF && !depends(e, gm_part(term, 0))) {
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

/* For a read of the variable itself: where it is of the drawn element, and where of any. */
static bool match(struct gm_expansion *e, gm_term term, gm_term *is_element, gm_term *is_drawn)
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

/* Matrices */

/* Splits a matrix into a scalar factor and a matrix, looking through lets and inverses. */
struct scaled_matrix {
    gm_term scale, matrix;
    bool is_inverse;
};

static bool is_drawn_whole(struct gm_expansion *e, gm_term array)
{
    struct gm_algebra *a = &e->d->a;
    const struct gm_terms extents = gm_extents_of(a, array),
                          own = gm_extents_of(a, e->x->reference);
    for (size_t i = 0; i < extents.count; i++)
        if (extents.count != own.count ||
            !gm_term_is(gm_term_compare(a, extents.items[i], GM_BY_EQ, own.items[i]), 1))
            return false;
    gm_term is_element, is_drawn;
    return extents.count &&
           match(e, gm_element_at(a, array, gm_indices_of(a, e->x->clauses)), &is_element,
                 &is_drawn) &&
           gm_term_is(is_element, 1);
}

/* What [M[k, l] for k in 1:K, l in 1:K] is a copy of; else the array itself. */
static gm_term copied_matrix(struct gm_algebra *a, gm_term array)
{
    const gm_term generator = array->kind == GM_NODE_ARRAY ? gm_part(array, 0) : array;
    const gm_term element =
        generator->kind == GM_NODE_GENERATOR ? gm_part(generator, 0) : generator;
    if (element == generator || element->kind != GM_NODE_INDEX ||
        gm_mentions_any(gm_part(element, 0), gm_parts_from(generator, 1)))
        return array;
    struct gm_terms subscripts = {0};
    size_t next = 1;
    for (size_t i = 1; i < element->parts.count; i++) {
        gm_term s = gm_part(element, i);
        if (next < generator->parts.count &&
            gm_terms_same(s, gm_index_of(a, gm_part(generator, next))))
            s = gm_part(gm_part(generator, next++), 0);
        else if (gm_mentions_any(s, gm_parts_from(generator, 1)))
            return array;
        GM_PUSH(a->arena, &subscripts, s);
    }
    const struct gm_terms whole = gm_extents_of(a, gm_part(element, 0));
    bool is_whole = whole.count == 2;
    for (size_t i = 0; is_whole && i < 2; i++)
        is_whole = subscripts.items[i]->kind == GM_NODE_RANGE &&
                   gm_term_is(GM_FORMULA(a, "_1 == 1 and _2 == _3", gm_part(subscripts.items[i], 0),
                                         gm_part(subscripts.items[i], 1), whole.items[i]),
                              1);
    return next < generator->parts.count ? array
           : is_whole                    ? gm_part(element, 0)
                                         : gm_term_element(a, gm_part(element, 0), subscripts);
}

static struct scaled_matrix split_matrix(struct gm_expansion *e, gm_term matrix, int depth)
{
    struct gm_algebra *a = &e->d->a;
    struct scaled_matrix split = {gm_term_number(a, 1), .matrix = matrix};
    if (depth > MOST_SUMMANDS || !depends(e, matrix))
        return split;
    const gm_term unfolded = gm_unfolded(a, matrix);
    if (unfolded)
        return split_matrix(e, copied_matrix(a, unfolded), depth + 1);
    if (gm_is_call(matrix, "inverse")) {
        split = split_matrix(e, gm_part(matrix, 0), depth + 1);
        return (struct scaled_matrix){gm_term_pow(a, split.scale, -1), split.matrix,
                                      !split.is_inverse};
    }
    struct gm_product p = gm_product_of(a, matrix);
    size_t arrays = 0;
    for (size_t i = 0; i < p.factors.count + p.divisors.count; i++) {
        gm_term *own =
            i < p.factors.count ? &p.factors.items[i] : &p.divisors.items[i - p.factors.count];
        if (*own == matrix || !gm_extents_of(a, *own).count)
            continue;
        arrays += 1 + (i >= p.factors.count);
        split = split_matrix(e, *own, depth + 1);
        *own = split.scale;
    }
    return arrays == 1
               ? (struct scaled_matrix){gm_product_term(a, p), split.matrix, split.is_inverse}
               : (struct scaled_matrix){gm_term_number(a, 1), .matrix = matrix};
}

static struct gm_statistics log_series(struct gm_expansion *e, gm_term term);

static struct gm_statistics log_det_series(struct gm_expansion *e, gm_term matrix)
{
    struct gm_algebra *a = &e->d->a;
    const struct scaled_matrix split = split_matrix(e, matrix, 0);
    const gm_term sign = gm_term_number(a, split.is_inverse ? -1 : 1);
    struct gm_statistics series =
        times(e, gm_extents_of(a, matrix).items[0], log_series(e, split.scale));
    if (!depends(e, split.matrix))
        add_summand(a, &series,
                    (struct gm_summand){GM_POWER_OF, 0,
                                        GM_FORMULA(a, "_1 * log_det(_2)", sign, split.matrix)});
    else if (is_drawn_whole(e, split.matrix))
        add_summand(a, &series, (struct gm_summand){GM_LOG_DET_OF, 0, sign});
    else
        return failure;
    return series;
}

static bool inverse_series(struct gm_expansion *e, gm_term element, struct gm_statistics *series)
{
    struct gm_algebra *a = &e->d->a;
    const struct scaled_matrix split = split_matrix(e, gm_part(element, 0), 0);
    const gm_term row = gm_subscript(element, 0), column = gm_subscript(element, 1);
    const struct gm_terms k = gm_indices_of(a, e->x->clauses);
    struct gm_statistics own;
    if (!split.is_inverse)
        own = gm_series_of(e, gm_element_at(a, split.matrix, GM_TERMS(row, column)));
    else if (!depends(e, split.matrix))
        own = single(a, GM_POWER_OF, 0,
                     GM_FORMULA(a, "inverse(_1)[_2, _3]", split.matrix, row, column));
    else if (is_drawn_whole(e, split.matrix))
        own = single(a, GM_POWER_OF, -1,
                     GM_FORMULA(a, "if _1 == _3 and _2 == _4 then 1 else 0", row, column,
                                k.items[0], k.items[1]));
    else
        return false;
    return multiply(e, gm_series_of(e, split.scale), own, false, series);
}

/* Logs */

static bool is_binary(struct gm_algebra *a, gm_term term)
{
    const struct gm_product p = gm_product_of(a, term);
    for (size_t i = 0; i < p.factors.count; i++) {
        const gm_term own = p.factors.items[i];
        const struct gm_interval bounds = a->bounds(a, own);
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
        return failure;
    return single(a, GM_LOG_OF_REST, 0, share);
}

/* A factor that does not read what is drawn keeps its sign, so the others must keep theirs. */
static struct gm_statistics log_series(struct gm_expansion *e, gm_term term)
{
    struct gm_algebra *a = &e->d->a;
    struct gm_statistics series = {0};
    gm_term is_element, is_drawn;
    if (!depends(e, term))
        return single(a, GM_POWER_OF, 0, GM_FORMULA(a, "log(_1)", term));
    if (a->made > e->limit)
        return failure;
    if (match(e, term, &is_element, &is_drawn)) {
        series = single(a, GM_LOG_OF, 0, gm_term_when(a, is_element, gm_term_number(a, 1)));
        add_summand(a, &series,
                    (struct gm_summand){
                        GM_POWER_OF, 0,
                        gm_term_when(a, gm_term_not(a, is_drawn), GM_FORMULA(a, "log(_1)", term))});
        return e->x->is_positive && !has_computed_pieces(e) ? series : failure;
    }
    if (gm_is_call(term, "exp"))
        return gm_series_of(e, gm_part(term, 0));
    if (gm_is_call(term, "sqrt"))
        return times(e, GM_FORMULA(a, "_1 / 2", gm_term_number(a, 1)),
                     log_series(e, gm_part(term, 0)));
    if (gm_is_joined_by(term, GM_BY_POW))
        return multiply(e, gm_series_of(e, gm_part(term, 1)), log_series(e, gm_part(term, 0)),
                        false, &series)
                   ? series
                   : failure;
    if (look_inside(e, term, log_series, &series))
        return series;
    const struct gm_product p = gm_product_of(a, term);
    if (p.factors.count == 1 && p.factors.items[0] == term)
        return log_of_sum(e, term);
    struct gm_product fixed = {p.above, .below = p.below};
    for (size_t i = 0; i < p.factors.count + p.divisors.count; i++) {
        const bool divides = i >= p.factors.count;
        const gm_term own = divides ? p.divisors.items[i - p.factors.count] : p.factors.items[i];
        if (depends(e, own))
            gm_series_add(a, &series,
                          times(e, gm_term_number(a, divides ? -1 : 1), log_series(e, own)));
        else
            GM_PUSH(a->arena, divides ? &fixed.divisors : &fixed.factors, own);
    }
    gm_series_add(a, &series, log_series(e, gm_product_term(a, fixed)));
    return series;
}

static struct gm_statistics xlog_series(struct gm_expansion *e, gm_term count, gm_term term)
{
    struct gm_algebra *a = &e->d->a;
    struct gm_statistics series = log_series(e, term);
    for (size_t i = 0; i < series.summands.count; i++) {
        struct gm_summand *own = &series.summands.items[i];
        own->coefficient = gm_term_mul(a, count, own->coefficient);
        if (is_constant(*own))
            own->coefficient = gm_term_when(a, GM_FORMULA(a, "_1 != 0", count), own->coefficient);
    }
    return depends(e, count) ? failure : series;
}

/* Products and powers */

static bool power_series(struct gm_expansion *e, struct gm_statistics base, double power,
                         struct gm_statistics *series)
{
    const struct gm_summand *only = base.summands.count == 1 ? base.summands.items : NULL;
    const bool keeps_sign = e->x->is_positive || (power == floor(power) && power > 0);
    if (only && only->kind == GM_POWER_OF && !e->x->clauses.count && keeps_sign &&
        (power > 0 || !gm_is_when(only->coefficient))) {
        *series = single(&e->d->a, GM_POWER_OF, only->power * power,
                         gm_term_pow(&e->d->a, only->coefficient, power));
        series->has_failed = base.has_failed;
        return true;
    }
    return power == 2 && multiply(e, base, base, true, series);
}

static bool product_series(struct gm_expansion *e, struct gm_product p,
                           struct gm_statistics *series)
{
    struct gm_algebra *a = &e->d->a;
    *series = single(a, GM_POWER_OF, 0,
                     gm_product_term(a, (struct gm_product){p.above, .below = p.below}));
    for (size_t i = 0; i < p.factors.count; i++)
        if (!multiply(e, *series, gm_series_of(e, p.factors.items[i]), false, series))
            return false;
    for (size_t i = 0; i < p.divisors.count; i++) {
        struct gm_statistics own =
            single(a, GM_POWER_OF, 0, gm_term_pow(a, p.divisors.items[i], -1));
        if ((depends(e, p.divisors.items[i]) &&
             !power_series(e, gm_series_of(e, p.divisors.items[i]), -1, &own)) ||
            !multiply(e, *series, own, false, series))
            return false;
    }
    return true;
}

static bool sum_series(struct gm_expansion *e, gm_term generator, struct gm_statistics *series)
{
    for (size_t i = 1; i < generator->parts.count; i++)
        if (depends(e, gm_part(generator, i)))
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
    if (match(e, term, &is_element, &is_drawn)) {
        *series = single(a, GM_POWER_OF, 1, gm_term_when(a, is_element, gm_term_number(a, 1)));
        add_summand(
            a, series,
            (struct gm_summand){GM_POWER_OF, 0, gm_term_when(a, gm_term_not(a, is_drawn), term)});
        return gm_term_is(is_drawn, 1) || !has_computed_pieces(e);
    }
    if (gm_is_joined_by(term, GM_BY_ADD)) {
        for (size_t i = 0; i < term->parts.count; i++)
            gm_series_add(a, series,
                          times(e,
                                gm_term_number(a, gm_part(term, i)->joiner == GM_BY_SUB ? -1 : 1),
                                gm_series_of(e, gm_part(term, i))));
        return true;
    }
    if (gm_is_call(term, "log") || gm_is_call(term, "log_det")) {
        *series = (gm_is_call(term, "log") ? log_series : log_det_series)(e, gm_part(term, 0));
        return true;
    }
    if (gm_is_call(term, "sqrt") ||
        (gm_is_joined_by(term, GM_BY_POW) && gm_term_value(a, gm_part(term, 1), &power)))
        return power_series(e, gm_series_of(e, gm_part(term, 0)), power, series);
    if (gm_is_call(term, "sum") && gm_part(term, 0)->kind == GM_NODE_GENERATOR)
        return sum_series(e, gm_part(term, 0), series);
    if (term->kind == GM_NODE_INDEX && gm_is_call(gm_part(term, 0), "inverse"))
        return inverse_series(e, term, series);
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
        return multiply(e, gm_series_of(e, gm_part(term, 0)), gm_series_of(e, gm_part(term, 1)),
                        true, &series)
                   ? series
                   : failure;
    const bool is_marked = has_marker(term);
    if (!is_marked && !depends(e, term))
        return single(a, GM_POWER_OF, 0, term);
    if (a->made <= e->limit && expand(e, term, &series)) {
        /* A let that gives nothing but itself keeps its name. */
        const bool is_opaque = series.summands.count == 1 &&
                               series.summands.items->kind == GM_OTHER &&
                               gm_reference_name(term)->kind == GM_NODE_NAME;
        if (!is_opaque)
            return series;
    }
    return is_marked ? failure : single(a, GM_OTHER, 0, term);
}
