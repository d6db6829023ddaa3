/* A conditional of no known family, as a `density`. */
#include "blanket/parts.h"

#include <math.h>

gm_term gm_plain_terms(struct gm_deriver *d, const struct gm_plate *factor)
{
    return gm_term_sum(&d->a, factor->region, gm_log_density_term(d, factor->value, factor->law));
}

static gm_term series_terms(struct gm_algebra *a, const struct gm_statistics *series, gm_term x)
{
    static const char *const statistics[] = {[GM_LOG_OF] = "_1 * log(_2)",
                                             [GM_LOG_SQUARED] = "_1 * log(_2)^2",
                                             [GM_LOG_OF_REST] = "_1 * log(1 - _2)",
                                             [GM_OTHER] = "_1"};
    gm_term sum = gm_term_number(a, 0);
    for (size_t i = 0; i < series->summands.count; i++) {
        const struct gm_summand *own = &series->summands.items[i];
        if (own->kind != GM_POWER_OF)
            sum = gm_term_add(a, sum, GM_FORMULA(a, statistics[own->kind], own->coefficient, x));
        else if (own->power != 0)
            sum = gm_term_add(a, sum,
                              gm_term_mul(a, own->coefficient, gm_term_pow(a, x, own->power)));
    }
    return sum;
}

static gm_term without_constants(struct gm_deriver *d, const struct gm_drawn *x, gm_term sum)
{
    const struct gm_terms addends = gm_addends(&d->a, sum);
    for (size_t i = 0; i < addends.count; i++)
        if (!gm_term_reads(d, addends.items[i], x->variable))
            sum = gm_term_sub(&d->a, sum, addends.items[i]);
    return sum;
}

/* Whether it is a normal's, with a mean that is linear in what is drawn. */
static bool is_quadratic(const struct gm_plate *factor, const struct gm_statistics *series)
{
    for (size_t i = 0; i < series->summands.count; i++) {
        const struct gm_summand *own = &series->summands.items[i];
        if (own->kind != GM_POWER_OF || !(own->power == 0 || own->power == 1 || own->power == 2))
            return false;
    }
    return factor->law &&
           (gm_is_call(factor->law, "normal") || gm_is_call(factor->law, "lognormal") ||
            gm_is_call(factor->law, "mvnormal"));
}

/* Some normal terms as one, since far from 0 their x and x^2 would cancel. NULL on an error. */
static gm_term normal_terms(struct gm_deriver *d, const struct gm_drawn *x,
                            struct gm_plates factors)
{
    struct gm_algebra *a = &d->a;
    const bool has_prior = factors.count && gm_terms_same(factors.items->value, x->reference) &&
                           gm_term_is(factors.items->region.condition, 1) &&
                           gm_is_call(factors.items->law, "normal");
    if (factors.count == has_prior)
        return has_prior ? gm_plain_terms(d, factors.items) : gm_term_number(a, 0);
    const struct gm_collected all = gm_collect(d, x, factors);
    struct gm_conjugate c = {.family = GM_IS_NORMAL};
    gm_conjugate_params(d, x, &all.total.series, &c);
    if (gm_term_is(c.params[0], 0) || gm_term_is(c.params[1], 0))
        return series_terms(a, &all.total.series, x->reference);
    const bool is_proper = has_prior || gm_is_positive_term(a, c.params[1], all.total.positives);
    const gm_term law = gm_conjugate_law(d, x, c);
    return law ? GM_FORMULA(a,
                            is_proper ? "logpdf(_1, _2)" : "if _3 > 0 then logpdf(_1, _2) else 0",
                            x->reference, law, gm_part(gm_part(law, 1), 0))
               : NULL;
}

/* The terms that are series are multiplied out, so that their sums over the data are made once for
 * a draw, and not for each candidate. */
gm_term gm_density_law(struct gm_deriver *d, const struct gm_drawn *x,
                       const struct gm_collected *all)
{
    struct gm_algebra *a = &d->a;
    const bool is_scalar = !x->clauses.count;
    struct gm_plates normals = {0};
    struct gm_statistics series = {0};
    gm_term rest = gm_term_number(a, 0);
    for (size_t i = 0; i < all->factors.count; i++) {
        const struct gm_plate *factor = &all->factors.items[i];
        const struct gm_statistics *own = &all->kernels[i].series;
        if (!is_scalar || own->has_failed)
            rest = gm_term_add(a, rest, gm_plain_terms(d, factor));
        else if (is_quadratic(factor, own))
            GM_PUSH(a->arena, &normals, *factor);
        else
            gm_series_add(a, &series, gm_series_summed(a, factor->region, *own));
    }
    gm_term sum = normal_terms(d, x, normals);
    if (!sum)
        return NULL;
    sum = gm_term_add(a, gm_term_add(a, sum, series_terms(a, &series, x->reference)), rest);
    sum = without_constants(d, x, sum);
    if (!is_scalar)
        return GM_FORMULA(a,
                          x->is_simplex ? "density(terms = _1, over = \"simplex\")"
                          : x->is_int   ? "density(terms = _1, over = \"counts\")"
                                        : "density(terms = _1, over = \"covariance\")",
                          sum);
    const struct gm_range declared = a->look_up(a, x->variable)->statement->bounds
                                         ? a->bounds(a, x->reference)
                                         : (struct gm_range){-INFINITY, INFINITY};
    gm_term lo = all->total.lo    ? all->total.lo
                 : x->is_positive ? gm_term_number(a, 0)
                                  : NULL,
            hi = all->total.hi;
    lo = lo && (!x->is_int || a->bounds(a, lo).hi > declared.lo) ? lo : NULL;
    hi = hi && (!x->is_int || a->bounds(a, hi).lo < declared.hi) ? hi : NULL;
    return gm_term_within(a, GM_FORMULA(a, "density(terms = _1)", sum), lo, hi);
}
