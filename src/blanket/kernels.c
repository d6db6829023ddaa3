/* A factor's log density as a series, and the bounds that it sets on what is drawn. */
#include "blanket/parts.h"

#include "syntax/arguments.h"

#include <math.h>
#include <string.h>

/* A log density, without the constants that no parameter changes. _1 is the value, and the
 * parameters follow it. */
static const struct formula {
    const char *family, *last_param, *log_density, *lo, *hi;
} formulas[] = {
    {"normal", "sd", "-log(_3) - (_1 - _2)^2 / _3^2 / 2", NULL, NULL},
    {"normal", "var", "-log(_3) / 2 - (_1 - _2)^2 / _3 / 2", NULL, NULL},
    {"normal", "prec", "log(_3) / 2 - _3 * (_1 - _2)^2 / 2", NULL, NULL},
    {"lognormal", "sd", "-log(_3) - (log(_1) - _2)^2 / _3^2 / 2 - log(_1)", "0", NULL},
    {"lognormal", "var", "-log(_3) / 2 - (log(_1) - _2)^2 / _3 / 2 - log(_1)", "0", NULL},
    {"lognormal", "prec", "log(_3) / 2 - _3 * (log(_1) - _2)^2 / 2 - log(_1)", "0", NULL},
    {"gamma", "rate", "_2 * log(_3) - lgamma(_2) + (_2 - 1) * log(_1) - _3 * _1", "0", NULL},
    {"gamma", "scale", "-_2 * log(_3) - lgamma(_2) + (_2 - 1) * log(_1) - _1 / _3", "0", NULL},
    {"inv_gamma", "scale", "_2 * log(_3) - lgamma(_2) - (_2 + 1) * log(_1) - _3 / _1", "0", NULL},
    {"exponential", "rate", "log(_2) - _2 * _1", "0", NULL},
    {"exponential", "mean", "-log(_2) - _1 / _2", "0", NULL},
    {"chi_square", "df", "(_2 / 2 - 1) * log(_1) - _1 / 2 - _2 * log(2) / 2 - lgamma(_2 / 2)", "0",
     NULL},
    {"beta", "b", "(_2 - 1) * log(_1) + (_3 - 1) * log(1 - _1) - lbeta(_2, _3)", "0", "1"},
    {"uniform", "hi", "-log(_3 - _2)", "_2", "_3"},
    {"pareto", "min", "log(_2) + _2 * log(_3) - (_2 + 1) * log(_1)", "_3", NULL},
    {"laplace", "scale", "-log(_3) - abs(_1 - _2) / _3", NULL, NULL},
    {"weibull", "scale", "log(_2) - _2 * log(_3) + (_2 - 1) * log(_1) - (_1 / _3)^_2", "0", NULL},
    {"inv_gaussian", "shape", "log(_3) / 2 - 3 * log(_1) / 2 - _3 * (_1 - _2)^2 / _2^2 / _1 / 2",
     "0", NULL},
    {"poisson", "mean", "_xlog(_1, _2) - _2 - lgamma(_1 + 1)", "0", NULL},
    {"bernoulli", "p", "_xlog(_1, _2) + _xlog(1 - _1, 1 - _2)", "0", "1"},
    {"bernoulli", "logit", NULL, "0", "1"},
    {"binomial", "p", "_xlog(_1, _3) + _xlog(_2 - _1, 1 - _3) + lchoose(_2, _1)", "0", "_2"},
    {"binomial", "logit", NULL, "0", "_2"},
    {"beta_binomial", "b", NULL, "0", "_2"},
    {"geometric", "p", "log(_2) + _xlog(_1, 1 - _2)", "0", NULL},
    {"negative_binomial", "p",
     "_2 * log(_3) + _xlog(_1, 1 - _3) + lgamma(_1 + _2) - lgamma(_2) - lgamma(_1 + 1)", "0", NULL},
};

/* One call of a family. */
struct call {
    struct gm_spelling spelling;
    gm_term terms[1 + GM_MAX_PARAMS]; /* the value, and the parameters */
    size_t count;
    const char *last_param;
    const struct formula *formula;
};

static bool read_call(gm_term value, gm_term law, struct call *call)
{
    const struct gm_spellings all =
        law->kind == GM_NODE_CALL ? gm_spellings_of(law->name) : (struct gm_spellings){0};
    for (int s = 0; s < all.count; s++) {
        *call =
            (struct call){all.items[s], {value}, .count = 1 + (size_t)gm_param_count(all.items[s])};
        if (!gm_match_arguments(call->spelling, law, call->terms + 1))
            continue;
        call->last_param = call->spelling.params[call->count - 2].name;
        for (size_t i = 0; i < GM_COUNT(formulas); i++)
            if (!strcmp(formulas[i].family, law->name) &&
                !strcmp(formulas[i].last_param, call->last_param))
                call->formula = &formulas[i];
        return true;
    }
    return false;
}

static gm_term formula_of(struct gm_algebra *a, struct call *call, const char *text)
{
    return text ? gm_formula(a, text, (struct gm_terms){call->terms, call->count, call->count})
                : NULL;
}

/* The ends of a family's values; either may be NULL. */
static void ends_of(struct gm_algebra *a, struct call *call, gm_term ends[2])
{
    const struct gm_family *family = call->spelling.family;
    const bool is_category = !strcmp(family->name, "categorical");
    ends[0] = call->formula                        ? formula_of(a, call, call->formula->lo)
              : is_category || family->is_positive ? gm_term_number(a, is_category)
                                                   : NULL;
    ends[1] = call->formula ? formula_of(a, call, call->formula->hi)
              : is_category ? gm_extents_of(a, call->terms[1]).items[0]
                            : NULL;
}

struct gm_interval gm_support_of(struct gm_deriver *d, gm_term law)
{
    struct gm_algebra *a = &d->a;
    struct gm_interval own = {-INFINITY, INFINITY};
    gm_term ends[2] = {0};
    struct call call;
    if (law->kind == GM_NODE_IF) {
        const struct gm_interval then = gm_support_of(d, gm_part(law, 1)),
                                 other = gm_support_of(d, gm_part(law, 2));
        return (struct gm_interval){fmin(then.lo, other.lo), fmax(then.hi, other.hi)};
    }
    if (law->kind == GM_NODE_WITHIN) {
        own = gm_support_of(d, gm_part(law, 0));
        ends[0] = gm_part(law, 1);
        ends[1] = gm_part(law, 2);
    } else if (gm_is_call(law, "dirichlet")) {
        own = (struct gm_interval){0, 1};
    } else if (read_call(law, law, &call)) {
        ends_of(a, &call, ends);
        if (call.spelling.family->is_point)
            ends[0] = ends[1] = call.terms[1];
    }
    return (struct gm_interval){ends[0] ? fmax(own.lo, a->bounds(a, ends[0]).lo) : own.lo,
                                ends[1] ? fmin(own.hi, a->bounds(a, ends[1]).hi) : own.hi};
}

struct gm_interval gm_line_support(struct gm_deriver *d, const struct gm_statement *line)
{
    d->a.here = line->span;
    return gm_support_of(d, gm_instance(&d->a, line->value,
                                        gm_left_side_of(&d->a, line, d->joint_position).indices));
}

/* Bounds */

static bool depends(struct gm_expansion *e, gm_term term)
{
    return gm_depends(e->d, e->x, term, e->known);
}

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
        (gm_term_value(a, more, &value) && isinf(value)) || !(depends(e, less) || depends(e, more)))
        return;
    if (gm_terms_same(less, e->x->reference)
            ? !depends(e, more)
            : gm_terms_same(more, e->x->reference) && !depends(e, less)) {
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
        kernel->series.has_failed = true;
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
        if (!gm_is_joined_by(conditions.items[i], GM_BY_LT) ||
            gm_part(conditions.items[i], 1)->joiner < GM_BY_LT)
            return false;
    for (size_t i = 0; i < conditions.count; i++) {
        const gm_term own = conditions.items[i];
        const bool is_greater = gm_part(own, 1)->joiner >= GM_BY_GT;
        require(e, gm_part(own, is_greater), gm_part(own, !is_greater), kernel);
    }
    return conditions.count > 0;
}

/* Vectors and matrices */

static gm_term at(struct gm_algebra *a, gm_term array, gm_term i, gm_term j)
{
    return gm_element_at(a, array, j ? GM_TERMS(i, j) : GM_TERMS(i));
}

static gm_term sum_over(struct gm_algebra *a, struct gm_terms clauses, gm_term term)
{
    return gm_term_new(
        a, GM_NODE_CALL, "sum",
        GM_TERMS(gm_term_generator(a, (struct gm_region){clauses, gm_term_number(a, 1)}, term)));
}

static gm_term array_kernel(struct gm_algebra *a, const struct call *call)
{
    const char *family = call->spelling.family->name;
    const gm_term value = call->terms[0], first = call->terms[1],
                  last = call->terms[call->count - 1];
    if (!strcmp(family, "categorical") && !strcmp(call->last_param, "w"))
        return GM_FORMULA(a, "log(_1) - log(sum(_2))", at(a, last, value, NULL), last);
    if (!call->spelling.family->rank)
        return NULL;
    const gm_term n = gm_extents_of(a, value).items[0];
    const struct gm_terms one = gm_clauses_over(a, GM_TERMS(n), "m"),
                          both = gm_clauses_over(a, GM_TERMS(n, n), "m");
    const gm_term k = gm_index_of(a, one.items[0]), i = gm_index_of(a, both.items[0]),
                  j = gm_index_of(a, both.items[1]);
    const gm_term inverse =
        gm_is_call(last, "inverse") ? gm_part(last, 0) : GM_FORMULA(a, "inverse(_1)", last);
    if (!strcmp(family, "dirichlet"))
        return GM_FORMULA(a, "_1 + lgamma(_2) - _3",
                          sum_over(a, one,
                                   GM_FORMULA(a, "(_1 - 1) * log(_2)", at(a, last, k, NULL),
                                              at(a, value, k, NULL))),
                          sum_over(a, one, at(a, last, k, NULL)),
                          sum_over(a, one, GM_FORMULA(a, "lgamma(_1)", at(a, last, k, NULL))));
    if (!strcmp(family, "multinomial"))
        return GM_FORMULA(a, "_1 - _xlog(_2, _3) + lgamma(_2 + 1)",
                          sum_over(a, one,
                                   GM_FORMULA(a, "_xlog(_1, _2) - lgamma(_1 + 1)",
                                              at(a, value, k, NULL), at(a, last, k, NULL))),
                          first, sum_over(a, one, at(a, last, k, NULL)));
    if (!strcmp(family, "mvnormal") && !strcmp(call->spelling.params[0].name, "mean")) {
        const gm_term prec = strcmp(call->last_param, "prec") ? inverse : last;
        return GM_FORMULA(a, "log_det(_1) / 2 - _2 / 2", prec,
                          sum_over(a, both,
                                   GM_FORMULA(a, "_1 * _twice(_2 - _3, _4 - _5)", at(a, prec, i, j),
                                              at(a, value, i, NULL), at(a, first, i, NULL),
                                              at(a, value, j, NULL), at(a, first, j, NULL))));
    }
    /* The gamma function of the df is left out, and stays_valid() sees that it is fixed. */
    if (!strcmp(family, "wishart"))
        return GM_FORMULA(
            a, "(_1 - _2 - 1) * log_det(_3) / 2 - _1 * log_det(_4) / 2 - _5 / 2", first, n, value,
            last, sum_over(a, both, gm_term_mul(a, at(a, inverse, i, j), at(a, value, i, j))));
    if (!strcmp(family, "inv_wishart"))
        return GM_FORMULA(
            a, "_1 * log_det(_4) / 2 - (_1 + _2 + 1) * log_det(_3) / 2 - _5 / 2", first, n, value,
            last,
            sum_over(a, both,
                     GM_FORMULA(a, "_1 * inverse(_2)[_3, _4]", at(a, last, i, j), value, i, j)));
    return NULL;
}

/* Laws */

/* A formula does not test its parameters, so those that can change must be sure to stay valid. */
static bool stays_valid(struct gm_expansion *e, const struct call *call,
                        struct gm_log_kernel *kernel)
{
    for (size_t p = 1; p < call->count; p++) {
        const struct gm_param *param = &call->spelling.params[p - 1];
        const gm_term term = call->terms[p];
        if (param->domain == GM_POSITIVE && !param->rank)
            GM_PUSH(e->d->a.arena, &kernel->positives, term);
        if (param->domain == GM_FINITE || param->rank == 2 || !depends(e, term))
            continue;
        if (param->rank ? !e->x->is_simplex
                        : call->spelling.family->rank ||
                              gm_series_of(e, GM_FORMULA(&e->d->a, "log(_1)", term)).has_failed)
            return false;
    }
    return true;
}

/* A Weibull whose scale is lambda^(-1 / shape), as in BUGS, is simpler in lambda, which also keeps
 * its digits where the shape is near 0. */
static void take_hazard(struct gm_algebra *a, struct call *call)
{
    static const struct formula by_hazard = {
        "weibull", "scale", "log(_2) + log(_3) + (_2 - 1) * log(_1) - _3 * _1^_2", "0", NULL};
    const gm_term scale = call->terms[2];
    if (call->spelling.family != &gm_weibull_family || !gm_is_joined_by(scale, GM_BY_POW))
        return;
    const struct gm_product power = gm_product_of(a, gm_part(scale, 1));
    if (power.above != -power.below || power.factors.count || power.divisors.count != 1 ||
        !gm_terms_same(power.divisors.items[0], call->terms[1]))
        return;
    call->terms[2] = gm_part(scale, 0);
    call->formula = &by_hazard;
}

static void take_family(struct gm_expansion *e, struct call *call, struct gm_log_kernel *kernel)
{
    struct gm_algebra *a = &e->d->a;
    take_hazard(a, call);
    const gm_term value = call->terms[0];
    const bool is_zero = gm_is_int_term(a, value) && !gm_term_reads(e->d, value, NULL) &&
                         a->bounds(a, value).hi == 0;
    gm_term ends[2], formula = call->formula ? formula_of(a, call, call->formula->log_density)
                                             : array_kernel(a, call);
    if (call->spelling.family == &gm_poisson_family && is_zero) {
        /* Without its log, a huge constant in the mean can be dropped. */
        const gm_term mean = call->terms[1];
        kernel->series = gm_series_of(e, gm_term_scaled(a, mean, -1, 1));
        if (gm_series_of(e, GM_FORMULA(a, "log(_1)", mean)).has_failed)
            gm_series_add(a, &kernel->series,
                          gm_series_of(e, GM_FORMULA(a, "if _1 >= 0 then 0 else -inf", mean)));
        return;
    }
    if (!strcmp(call->spelling.family->name, "uniform") && gm_is_int_term(a, value))
        formula = NULL;
    kernel->series = formula && !e->x->is_int && stays_valid(e, call, kernel)
                         ? gm_series_of(e, formula)
                         : (struct gm_statistics){.has_failed = true};
    ends_of(a, call, ends);
    kernel->may_shrink |= (ends[0] && depends(e, ends[0])) || (ends[1] && depends(e, ends[1]));
    require(e, ends[0], value, kernel);
    require(e, value, ends[1], kernel);
}

static struct gm_log_kernel law_kernel(struct gm_expansion *e, gm_term value, gm_term law);

static gm_term bound_of_branches(struct gm_algebra *a, gm_term condition, gm_term then,
                                 gm_term other, double none)
{
    const gm_term infinity = gm_term_scaled(a, gm_term_name(a, "inf"), none, 1);
    return then || other
               ? gm_term_if(a, condition, then ? then : infinity, other ? other : infinity)
               : NULL;
}

static struct gm_log_kernel choice_kernel(struct gm_expansion *e, gm_term value, gm_term law)
{
    struct gm_algebra *a = &e->d->a;
    const gm_term condition = gm_part(law, 0);
    const struct gm_log_kernel then = law_kernel(e, value, gm_part(law, 1)),
                               other = law_kernel(e, value, gm_part(law, 2));
    struct gm_log_kernel kernel = {
        gm_series_summed(a, (struct gm_region){.condition = condition}, then.series),
        bound_of_branches(a, condition, then.lo, other.lo, -1),
        bound_of_branches(a, condition, then.hi, other.hi, 1),
        .may_shrink = then.may_shrink || other.may_shrink};
    gm_series_add(a, &kernel.series,
                  gm_series_summed(a, (struct gm_region){.condition = gm_term_not(a, condition)},
                                   other.series));
    return kernel;
}

static struct gm_log_kernel law_kernel(struct gm_expansion *e, gm_term value, gm_term law)
{
    struct gm_algebra *a = &e->d->a;
    struct gm_log_kernel kernel = {.series.has_failed = true};
    struct call call;
    if (!depends(e, value) && !depends(e, law)) {
        kernel.series = gm_series_of(e, gm_log_density_term(e->d, value, law));
    } else if (law->kind == GM_NODE_IF && !depends(e, gm_part(law, 0))) {
        kernel = choice_kernel(e, value, law);
    } else if (law->kind == GM_NODE_WITHIN) {
        const gm_term inner = gm_part(law, 0), lo = gm_part(law, 1), hi = gm_part(law, 2);
        kernel = law_kernel(e, value, inner);
        require(e, lo, value, &kernel);
        require(e, value, hi, &kernel);
        /* The mass that it keeps counts, and is no statistic. */
        if (!gm_family_in(law, "density"))
            gm_series_add(a, &kernel.series,
                          depends(e, law) ? (struct gm_statistics){.has_failed = true}
                                          : gm_series_of(e, GM_FORMULA(a, "-logprob(_1, _2, _3)",
                                                                       lo, hi, inner)));
    } else if (gm_is_call(law, "density")) {
        kernel = (struct gm_log_kernel){gm_series_of(e, gm_log_density_term(e->d, value, law)),
                                        .may_shrink = true};
    } else if (read_call(value, law, &call)) {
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
    else if (!take_indicator(&e, factor->value, &kernel))
        kernel = (struct gm_log_kernel){gm_series_of(&e, factor->value), .may_shrink = true};
    kernel.series.has_failed |= x->is_int;
    return kernel;
}
