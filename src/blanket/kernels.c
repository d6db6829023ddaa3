/* A factor's log density as a series, and the bounds that it sets on what is drawn. */
#include "blanket/coefficients.h"

#include "blanket/family_calls.h"

#include <math.h>
#include <string.h>

/* Bounds */

static void tighten(struct gm_algebra *a, gm_term *bound, const char *function, gm_term more)
{
    *bound = *bound && more ? gm_term_new(a, GM_NODE_CALL, function, GM_TERMS(*bound, more))
             : *bound       ? *bound
                            : more;
}

/* Notes that `less <= more`. Unless that is a bound, the kernel is not the whole density. */
static void require(struct gm_expansion *e, gm_term less, gm_term more,
                    struct gm_log_kernel *kernel)
{
    struct gm_algebra *a = &e->d->a;
    double value;
    if (!less || !more || (gm_term_value(a, less, &value) && isinf(value)) ||
        (gm_term_value(a, more, &value) && isinf(value)) ||
        !(gm_varies(e, less) || gm_varies(e, more)))
        return;
    if (gm_terms_same(less, e->x->reference)
            ? !gm_varies(e, more)
            : gm_terms_same(more, e->x->reference) && !gm_varies(e, less)) {
        const bool is_lower = gm_terms_same(more, e->x->reference);
        tighten(a, is_lower ? &kernel->lo : &kernel->hi, is_lower ? "max" : "min",
                is_lower ? less : more);
        return;
    }
    const struct gm_statistics gap = gm_series_of(e, gm_term_sub(a, more, less));
    const gm_term slope = gm_coefficient(a, &gap, GM_POWER_OF, 1),
                  start = gm_coefficient(a, &gap, GM_POWER_OF, 0);
    if (gap.has_failed || e->x->clauses.count || gap.summands.count != 2U - gm_term_is(start, 0) ||
        !gm_term_value(a, slope, &value) || value == 0)
        kernel->series.has_failed = kernel->has_other_limits = true;
    else
        tighten(a, value > 0 ? &kernel->lo : &kernel->hi, value > 0 ? "max" : "min",
                GM_FORMULA(a, "-_1 / _2", start, slope));
}

/* log(a < b and c <= d), which only bounds its operands. */
static bool take_indicator(struct gm_expansion *e, gm_term term, struct gm_log_kernel *kernel)
{
    const struct gm_terms conditions =
        gm_is_call(term, "log") ? gm_conjuncts(&e->d->a, gm_part(term, 0)) : (struct gm_terms){0};
    for (size_t i = 0; i < conditions.count; i++)
        if (!gm_is_inequality(conditions.items[i]))
            return false;
    for (size_t i = 0; i < conditions.count; i++) {
        const gm_term own = conditions.items[i];
        const bool is_greater = gm_part(own, 1)->joiner >= GM_BY_GT;
        require(e, gm_part(own, is_greater), gm_part(own, !is_greater), kernel);
        /* A bound includes its end, which matters to an int. */
        kernel->series.has_failed |=
            e->x->is_int && gm_part(own, 1)->joiner != (is_greater ? GM_BY_GE : GM_BY_LE);
    }
    return conditions.count > 0;
}

/* Laws */

/* A formula does not test its parameters, so those that can change must be sure to stay valid. */
static bool stays_valid(struct gm_expansion *e, const struct gm_law_call *call,
                        struct gm_log_kernel *kernel)
{
    for (size_t p = 1; p < call->count; p++) {
        const struct gm_param *param = &call->spelling.params[p - 1];
        const gm_term term = call->terms[p];
        if (param->domain == GM_POSITIVE && !param->rank)
            GM_PUSH(e->d->a.arena, &kernel->positives, term);
        if (param->domain == GM_FINITE || param->rank == 2 || !gm_varies(e, term))
            continue;
        if (param->rank ? !e->x->is_simplex
                        : call->spelling.family->rank ||
                              gm_series_of(e, GM_FORMULA(&e->d->a, "log(_1)", term)).has_failed)
            return false;
    }
    return true;
}

static void take_family(struct gm_expansion *e, struct gm_law_call *call,
                        struct gm_log_kernel *kernel)
{
    struct gm_algebra *a = &e->d->a;
    const gm_term value = call->terms[0];
    const bool is_zero = gm_is_int_term(a, value) && !gm_term_reads(e->d, value, NULL) &&
                         a->bounds(a, value).hi == 0;
    if (call->spelling.family == &gm_weibull_family)
        gm_call_by_rate(a, call);
    gm_term ends[2], formula = gm_call_kernel(a, call);
    if (call->spelling.family == &gm_poisson_family && is_zero) {
        /* Without its log, a huge constant in the mean can be dropped. */
        const gm_term mean = call->terms[1];
        kernel->series = gm_series_of(e, gm_term_scaled(a, mean, -1, 1));
        if (gm_series_of(e, GM_FORMULA(a, "log(_1)", mean)).has_failed)
            gm_series_add(a, &kernel->series,
                          gm_series_of(e, GM_FORMULA(a, "if _1 >= 0 then 0 else -inf", mean)));
        return;
    }

    kernel->series = formula && !e->x->is_int && stays_valid(e, call, kernel)
                         ? gm_series_of(e, formula)
                         : GM_NO_SERIES;
    if (e->is_in_branch)
        gm_series_add(a, &kernel->series,
                      gm_series_single(a, GM_POWER_OF, 0, gm_call_constant(a, call)));
    gm_call_ends(a, call, ends);
    kernel->may_shrink |= (ends[0] && gm_varies(e, ends[0])) || (ends[1] && gm_varies(e, ends[1]));
    require(e, ends[0], value, kernel);
    require(e, value, ends[1], kernel);
}

static struct gm_log_kernel law_kernel(struct gm_expansion *e, gm_term value, gm_term law);

static gm_term bound_of_branches(struct gm_algebra *a, gm_term condition, gm_term then,
                                 gm_term other, int side)
{
    const gm_term infinity = gm_term_infinity(a, side);
    return then || other
               ? gm_term_if(a, condition, then ? then : infinity, other ? other : infinity)
               : NULL;
}

static struct gm_log_kernel choice_kernel(struct gm_expansion *e, gm_term value, gm_term law)
{
    struct gm_algebra *a = &e->d->a;
    const gm_term condition = gm_part(law, 0);
    struct gm_expansion branch = *e;
    branch.is_in_branch = true;
    const struct gm_log_kernel then = law_kernel(&branch, value, gm_part(law, 1)),
                               other = law_kernel(&branch, value, gm_part(law, 2));
    struct gm_log_kernel kernel = {
        gm_series_summed(a, (struct gm_region){.condition = condition}, then.series),
        bound_of_branches(a, condition, then.lo, other.lo, -1),
        bound_of_branches(a, condition, then.hi, other.hi, 1),
        .may_shrink = then.may_shrink || other.may_shrink,
        .has_other_limits = then.has_other_limits || other.has_other_limits};
    gm_series_add(a, &kernel.series,
                  gm_series_summed(a, (struct gm_region){.condition = gm_term_not(a, condition)},
                                   other.series));
    return kernel;
}

/* An int that is scaled has gaps, and one that is worked out may no longer be seen as an int. */
static struct gm_log_kernel moved_kernel(struct gm_expansion *e, gm_term value,
                                         struct gm_moved_law moved)
{
    struct gm_algebra *a = &e->d->a;
    const gm_term unit = GM_FORMULA(a, "(_1 - _2) / _3", value, moved.shift, moved.scale);
    const bool keeps_size = gm_term_is(gm_term_pow(a, moved.scale, 2), 1);
    if (gm_is_int_term(a, value) && !(keeps_size && gm_is_int_term(a, unit)))
        return (struct gm_log_kernel){.series.has_failed = true};
    struct gm_log_kernel kernel = law_kernel(e, unit, moved.inner);
    if (!keeps_size)
        gm_series_add(
            a, &kernel.series,
            gm_series_of(e, GM_FORMULA(a, gm_varies(e, moved.scale) ? "-log(_1)" : "-log(abs(_1))",
                                       moved.scale)));
    kernel.may_shrink |=
        (kernel.lo || kernel.hi) && (gm_varies(e, moved.shift) || gm_varies(e, moved.scale));
    return kernel;
}

static struct gm_log_kernel law_kernel(struct gm_expansion *e, gm_term value, gm_term law)
{
    struct gm_algebra *a = &e->d->a;
    const struct gm_moved_law moved = gm_moved_law_of(a, law);
    struct gm_log_kernel kernel = {.series.has_failed = true};
    struct gm_law_call call;
    if (!gm_varies(e, value) && !gm_varies(e, law)) {
        kernel.series = gm_series_of(e, gm_log_density_term(e->d, value, law));
    } else if (law->kind == GM_NODE_IF && !gm_varies(e, gm_part(law, 0))) {
        kernel = choice_kernel(e, value, law);
    } else if (law->kind == GM_NODE_WITHIN) {
        const gm_term inner = gm_part(law, 0), lo = gm_part(law, 1), hi = gm_part(law, 2);
        kernel = law_kernel(e, value, inner);
        require(e, lo, value, &kernel);
        require(e, value, hi, &kernel);
        /* The mass that it keeps counts, and is no statistic. */
        if (!gm_family_in(law, "density"))
            gm_series_add(a, &kernel.series,
                          gm_varies(e, law) ? GM_NO_SERIES
                                            : gm_series_of(e, GM_FORMULA(a, "-logprob(_1, _2, _3)",
                                                                         lo, hi, inner)));
    } else if (gm_is_call(law, "density")) {
        kernel = (struct gm_log_kernel){gm_series_of(e, gm_log_density_term(e->d, value, law)),
                                        .may_shrink = true};
    } else if (moved.inner) {
        kernel = moved_kernel(e, value, moved);
    } else if (gm_read_call(value, law, &call)) {
        take_family(e, &call, &kernel);
    }
    return kernel;
}

struct gm_log_kernel gm_kernel_of(struct gm_deriver *d, const struct gm_drawn *x,
                                  const struct gm_plate *factor)
{
    struct gm_expansion e = gm_expansion_in(d, x, factor->region.condition);
    struct gm_log_kernel kernel = {0};
    if (factor->law)
        kernel = law_kernel(&e, factor->value, factor->law);
    else if (take_indicator(&e, factor->value, &kernel))
        return kernel;
    else
        kernel = (struct gm_log_kernel){gm_series_of(&e, factor->value), .may_shrink = true};
    kernel.series.has_failed |= x->is_int;
    return kernel;
}
