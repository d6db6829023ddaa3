/* Sums and products of series. */
#include "blanket/coefficients.h"

/* A product with more is left as it is. */
enum { MOST_SUMMANDS = 12 };

void gm_add_summand(struct gm_algebra *a, struct gm_statistics *to, struct gm_summand more)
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
        gm_add_summand(a, to, more.summands.items[i]);
}

struct gm_statistics gm_series_single(struct gm_algebra *a, enum gm_statistic_kind kind,
                                      double power, gm_term coefficient)
{
    struct gm_statistics series = {0};
    gm_add_summand(a, &series, (struct gm_summand){kind, power, coefficient});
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

bool gm_summand_is_constant(struct gm_summand summand)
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
        gm_add_summand(a, &sum, own);
    }
    return sum;
}

/* Gives the product the statistic of two summands. False if it has none. */
static bool join_statistics(struct gm_expansion *e, struct gm_summand *u, struct gm_summand *v)
{
    struct gm_algebra *a = &e->d->a;
    const struct gm_drawn *x = e->x;
    if (gm_summand_is_constant(*u) || gm_summand_is_constant(*v)) {
        *u = gm_summand_is_constant(*u) ? (struct gm_summand){v->kind, v->power, u->coefficient}
                                        : *u;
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

bool gm_series_multiply(struct gm_expansion *e, struct gm_statistics left,
                        struct gm_statistics right, bool is_symmetric,
                        struct gm_statistics *product)
{
    struct gm_algebra *a = &e->d->a;
    *product = (struct gm_statistics){.has_failed = left.has_failed || right.has_failed};
    for (size_t i = 0; i < left.summands.count; i++)
        for (size_t j = 0; j < right.summands.count; j++) {
            struct gm_summand u = left.summands.items[i], v = right.summands.items[j];
            const bool is_cross =
                is_symmetric && gm_summand_is_constant(u) != gm_summand_is_constant(v);
            if (is_cross && gm_summand_is_constant(u))
                continue;
            if (!join_statistics(e, &u, &v))
                return false;
            u.coefficient = gm_term_mul(
                a, gm_term_mul(a, u.coefficient, gm_term_number(a, 1 + is_cross)), v.coefficient);
            gm_add_summand(a, product, u);
        }
    return product->summands.count <= MOST_SUMMANDS;
}

struct gm_statistics gm_series_times(struct gm_expansion *e, gm_term factor,
                                     struct gm_statistics series)
{
    struct gm_statistics product;
    return gm_series_multiply(e, gm_series_single(&e->d->a, GM_POWER_OF, 0, factor), series, false,
                              &product)
               ? product
               : GM_NO_SERIES;
}
