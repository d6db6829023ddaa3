/* The series of a log determinant, and of an element of an inverse. */
#include "blanket/coefficients.h"

/* The most lets, factors and inverses that are looked through. */
enum { DEEPEST_MATRIX = 12 };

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
           gm_match_drawn(e, gm_element_at(a, array, gm_indices_of(a, e->x->clauses)), &is_element,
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
    bool is_whole = whole.count == 2 && subscripts.count == 2;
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
    if (depth > DEEPEST_MATRIX || !gm_varies(e, matrix))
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

struct gm_statistics gm_log_det_series(struct gm_expansion *e, gm_term matrix)
{
    struct gm_algebra *a = &e->d->a;
    struct scaled_matrix split = split_matrix(e, matrix, 0);
    const gm_term sign = gm_term_number(a, split.is_inverse ? -1 : 1);
    struct gm_statistics series = gm_log_series(e, split.scale);
    const struct gm_statistics size = gm_log_abs_series(e, split.scale);
    /* A negative scale goes with a negative definite matrix. */
    if (!gm_varies(e, split.matrix) && !gm_terms_same(gm_coefficient(a, &series, GM_POWER_OF, 0),
                                                      gm_coefficient(a, &size, GM_POWER_OF, 0))) {
        series = size;
        split.matrix = GM_FORMULA(a, "if trace(_1) < 0 then -_1 else _1", split.matrix);
    }
    series = gm_series_times(e, gm_extents_of(a, matrix).items[0], series);
    if (!gm_varies(e, split.matrix))
        gm_add_summand(a, &series,
                       (struct gm_summand){GM_POWER_OF, 0,
                                           GM_FORMULA(a, "_1 * log_det(_2)", sign, split.matrix)});
    else if (is_drawn_whole(e, split.matrix))
        gm_add_summand(a, &series, (struct gm_summand){GM_LOG_DET_OF, 0, sign});
    else
        return GM_NO_SERIES;
    return series;
}

bool gm_inverse_series(struct gm_expansion *e, gm_term element, struct gm_statistics *series)
{
    struct gm_algebra *a = &e->d->a;
    const struct scaled_matrix split = split_matrix(e, gm_part(element, 0), 0);
    const gm_term row = gm_subscript(element, 0), column = gm_subscript(element, 1);
    const struct gm_terms k = gm_indices_of(a, e->x->clauses);
    struct gm_statistics own;
    if (!split.is_inverse)
        own = gm_series_of(e, gm_element_at(a, split.matrix, GM_TERMS(row, column)));
    else if (!gm_varies(e, split.matrix))
        own = gm_series_single(
            a, GM_POWER_OF, 0,
            gm_element_at(a, GM_FORMULA(a, "inverse(_1)", split.matrix), GM_TERMS(row, column)));
    else if (is_drawn_whole(e, split.matrix))
        own = gm_series_single(a, GM_POWER_OF, -1,
                               GM_FORMULA(a, "if _1 == _3 and _2 == _4 then 1 else 0", row, column,
                                          k.items[0], k.items[1]));
    else
        return false;
    return gm_series_multiply(e, gm_series_of(e, split.scale), own, false, series);
}
