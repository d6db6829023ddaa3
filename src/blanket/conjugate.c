/* The family whose statistics a blanket's series has, and that family's parameters. */
#include "blanket/parts.h"

#include "base/number.h"
#include "syntax/spelling.h"

#include <math.h>
#include <string.h>

/* The statistics of each family but the uniform. Its parameters are formulas of their coefficients,
 * and of the number of rows. */
static const struct pattern {
    int rank;
    struct gm_summand statistics[2];
    const char *params[2], *names[2], *law, *log_integral;
    struct gm_range support;
} patterns[] = {
#define ON_LINE                                                                                    \
    {                                                                                              \
        -INFINITY, INFINITY                                                                        \
    }
#define POSITIVE                                                                                   \
    {                                                                                              \
        0, INFINITY                                                                                \
    }
#define POWER(p)                                                                                   \
    {                                                                                              \
        GM_POWER_OF, p, NULL                                                                       \
    }
#define OF(kind)                                                                                   \
    {                                                                                              \
        kind, 0, NULL                                                                              \
    }
    [GM_IS_NORMAL] = {0,
                      {POWER(1), POWER(2)},
                      {"_1", "-2 * _2"},
                      {"info", "prec"},
                      "normal(_1, prec = _2)",
                      "_1^2 / _2 / 2 - log(_2) / 2",
                      ON_LINE},
    [GM_IS_LOGNORMAL] = {0,
                         {OF(GM_LOG_OF), OF(GM_LOG_SQUARED)},
                         {"_1 + 1", "-2 * _2"},
                         {"info", "prec"},
                         "lognormal(_1, prec = _2)",
                         "_1^2 / _2 / 2 - log(_2) / 2",
                         POSITIVE},
    [GM_IS_GAMMA] = {0,
                     {OF(GM_LOG_OF), POWER(1)},
                     {"_1 + 1", "-_2"},
                     {"shape", "rate"},
                     "gamma(_1, rate = _2)",
                     "lgamma(_1) - _1 * log(_2)",
                     POSITIVE},
    [GM_IS_INV_GAMMA] = {0,
                         {OF(GM_LOG_OF), POWER(-1)},
                         {"-_1 - 1", "-_2"},
                         {"shape", "scale"},
                         "inv_gamma(_1, scale = _2)",
                         "lgamma(_1) - _1 * log(_2)",
                         POSITIVE},
    [GM_IS_ROOT_INV_GAMMA] = {0,
                              {OF(GM_LOG_OF), POWER(-2)},
                              {"(-_1 - 1) / 2", "-_2"},
                              {"shape", "scale"},
                              "root_inv_gamma(_1, scale = _2)",
                              "lgamma(_1) - _1 * log(_2)",
                              POSITIVE},
    [GM_IS_BETA] = {0,
                    {OF(GM_LOG_OF), OF(GM_LOG_OF_REST)},
                    {"_1 + 1", "_2 + 1"},
                    {"a", "b"},
                    "beta(_1, _2)",
                    "lbeta(_1, _2)",
                    {0, 1}},
    [GM_IS_DIRICHLET] = {1,
                         {OF(GM_LOG_OF), OF(GM_LOG_OF)},
                         {"_1 + 1", "0"},
                         {"alpha", NULL},
                         "dirichlet(_1)",
                         NULL,
                         ON_LINE},
    [GM_IS_MVNORMAL] = {1,
                        {POWER(1), POWER(2)},
                        {"_1", "-2 * _2"},
                        {"info", "prec"},
                        "mvnormal(info = _1, prec = _2)",
                        NULL,
                        ON_LINE},
    [GM_IS_WISHART] = {2,
                       {OF(GM_LOG_DET_OF), POWER(1)},
                       {"2 * _1 + _3 + 1", "-2 * _2"},
                       {"df", "rate"},
                       "wishart(_1, scale = inverse(_2))",
                       NULL,
                       ON_LINE},
    [GM_IS_INV_WISHART] = {2,
                           {OF(GM_LOG_DET_OF), POWER(-1)},
                           {"-2 * _1 - _3 - 1", "-2 * _2"},
                           {"df", "scale"},
                           "inv_wishart(_1, scale = _2)",
                           NULL,
                           ON_LINE},
};

static gm_term tighter(struct gm_algebra *a, const char *function, gm_term x, gm_term y)
{
    if (!x || !y || gm_terms_same(x, y))
        return x ? x : y;
    const bool is_max = !strcmp(function, "max");
    const struct gm_range u = a->bounds(a, x), v = a->bounds(a, y);
    if (u.hi <= v.lo || v.hi <= u.lo)
        return (u.hi <= v.lo) == is_max ? y : x;
    return gm_term_new(a, GM_NODE_CALL, function, GM_TERMS(x, y));
}

static gm_term extreme(struct gm_algebra *a, const char *function, struct gm_region region,
                       gm_term bound)
{
    const gm_term none = gm_term_infinity(a, strcmp(function, "max") ? 1 : -1);
    if (bound && gm_is_call(bound, function) && bound->parts.count == 2)
        bound = tighter(a, function, gm_part(bound, 0), gm_part(bound, 1));
    return bound ? gm_term_reduce(a, function, region, bound, none) : NULL;
}

struct gm_collected gm_collect(struct gm_deriver *d, const struct gm_drawn *x,
                               struct gm_plates blanket)
{
    struct gm_algebra *a = &d->a;
    struct gm_collected c = {blanket,
                             .kernels = GM_NEW(a->arena, struct gm_log_kernel, blanket.count)};
    for (size_t i = 0; i < blanket.count; i++) {
        const struct gm_plate *factor = &blanket.items[i];
        const struct gm_log_kernel *own = &c.kernels[i];
        c.kernels[i] = gm_kernel_of(d, x, factor);
        if (!c.obstacle && (own->series.has_failed ||
                            !gm_term_is(gm_coefficient(a, &own->series, GM_OTHER, 0), 0)))
            c.obstacle = factor;
        if (!own->series.has_failed)
            gm_series_add(a, &c.total.series, gm_series_summed(a, factor->region, own->series));
        c.total.lo = tighter(a, "max", c.total.lo, extreme(a, "max", factor->region, own->lo));
        c.total.hi = tighter(a, "min", c.total.hi, extreme(a, "min", factor->region, own->hi));
        c.total.may_shrink |= own->may_shrink;
        c.total.positives = gm_terms_then(a, c.total.positives, own->positives);
    }
    /* The series may have taken that for granted, though no factor here says so. */
    if (x->is_positive && !x->clauses.count)
        c.total.lo = tighter(a, "max", c.total.lo, gm_term_number(a, 0));
    return c;
}

static bool fits(const struct pattern *pattern, const struct gm_statistics *series)
{
    for (size_t i = 0; i < series->summands.count; i++) {
        const struct gm_summand *own = &series->summands.items[i];
        bool is_known = gm_summand_is_constant(*own);
        for (size_t s = 0; s < 2; s++)
            is_known |= own->kind == pattern->statistics[s].kind &&
                        own->power == pattern->statistics[s].power;
        if (!is_known)
            return false;
    }
    return true;
}

/* A number times a sum is multiplied out, so that the prior's constants cancel. */
static gm_term multiplied_out(struct gm_algebra *a, gm_term term)
{
    const struct gm_terms addends = gm_addends(a, term);
    gm_term sum = gm_term_number(a, 0);
    for (size_t i = 0; i < addends.count; i++) {
        const struct gm_product p = gm_product_of(a, addends.items[i]);
        const bool is_sum = p.factors.count == 1 && !p.divisors.count &&
                            gm_is_joined_by(p.factors.items[0], GM_BY_ADD);
        sum = gm_term_add(
            a, sum,
            is_sum ? multiplied_out(a, gm_term_scaled(a, p.factors.items[0], p.above, p.below))
                   : addends.items[i]);
    }
    return sum;
}

void gm_conjugate_params(struct gm_deriver *d, const struct gm_drawn *x,
                         const struct gm_statistics *series, struct gm_conjugate *c)
{
    struct gm_algebra *a = &d->a;
    const struct pattern *pattern = &patterns[c->family];
    gm_term terms[3] = {[2] = x->clauses.count ? gm_clause_end(x->clauses.items[0], 1) : NULL};
    for (size_t s = 0; s < 2; s++)
        terms[s] =
            gm_coefficient(a, series, pattern->statistics[s].kind, pattern->statistics[s].power);
    for (size_t p = 0; p < 2; p++)
        c->params[p] =
            multiplied_out(a, gm_formula(a, pattern->params[p], (struct gm_terms){terms, 3, 3}));
}

bool gm_is_positive_term(struct gm_algebra *a, gm_term term, struct gm_terms positives)
{
    for (size_t i = 0; i < positives.count; i++)
        if (gm_terms_same(term, positives.items[i]))
            return true;
    if (a->bounds(a, term).lo > 0)
        return true;
    if (gm_is_joined_by(term, GM_BY_POW))
        return gm_is_positive_term(a, gm_part(term, 0), positives);
    const bool is_sum = gm_is_joined_by(term, GM_BY_ADD);
    const struct gm_product p = gm_product_of(a, term);
    const struct gm_terms parts =
        is_sum ? gm_addends(a, term) : gm_terms_then(a, p.factors, p.divisors);
    size_t count = 0;
    for (size_t i = 0; i < parts.count; i++)
        count += parts.items[i] != term && gm_is_positive_term(a, parts.items[i], positives);
    return is_sum ? count > 0 : p.above > 0 && count == parts.count;
}

/* An untruncated kernel outside its family is improper, which its draw will report. A truncated one
 * may be proper, so it must be shown to be inside. */
static bool stays_in_family(struct gm_deriver *d, const struct gm_drawn *x,
                            const struct gm_collected *all, const struct gm_conjugate *c)
{
    struct gm_algebra *a = &d->a;
    const char *law = patterns[c->family].law;
    const gm_term prior = x->law ? gm_family_in(x->law, NULL) : NULL;
    const bool is_normal = c->family == GM_IS_NORMAL || c->family == GM_IS_LOGNORMAL;
    if (!c->lo && !c->hi)
        return true;
    if (all->total.may_shrink)
        return (is_normal || a->bounds(a, c->params[0]).lo > 0) &&
               a->bounds(a, c->params[1]).lo > 0;
    if (is_normal && prior && x->law->kind != GM_NODE_IF && g_str_has_prefix(law, prior->name))
        return true;
    if (is_normal)
        return gm_is_positive_term(a, c->params[1], all->total.positives);
    /* Data that add to the shape add to the rate too. */
    const struct gm_range logs = a->bounds(a, gm_coefficient(a, &all->total.series, GM_LOG_OF, 0));
    const bool has_data = c->family != GM_IS_BETA && prior && gm_is_call(prior, "uniform") &&
                          (logs.lo > 0 || logs.hi < 0);
    return a->bounds(a, c->params[0]).lo > 0 &&
           (has_data ||
            (c->family == GM_IS_BETA ? a->bounds(a, c->params[1]).lo > 0
                                     : gm_is_positive_term(a, c->params[1], all->total.positives)));
}

/* A formula may write x[1] * x[2] without its mirror image. */
static gm_term symmetrised(struct gm_algebra *a, struct gm_terms clauses, gm_term element)
{
    const struct gm_terms k = gm_indices_of(a, clauses);
    const gm_term mirror = gm_instance(
        a, element,
        gm_bound(a, gm_bound(a, NULL, k.items[0]->name, k.items[1]), k.items[1]->name, k.items[0]));
    return GM_FORMULA(a, "(_1 + _2) / 2", element, mirror);
}

struct gm_conjugate gm_conjugate_of(struct gm_deriver *d, const struct gm_drawn *x,
                                    const struct gm_collected *collected)
{
    struct gm_algebra *a = &d->a;
    const struct gm_log_kernel *total = &collected->total;
    if (collected->obstacle || x->is_int)
        return (struct gm_conjugate){0};
    if (fits(&(struct pattern){0}, &total->series) && total->lo && total->hi && !x->clauses.count)
        return (struct gm_conjugate){GM_IS_UNIFORM, .params = {total->lo, total->hi}};
    for (size_t f = GM_IS_NORMAL; f < GM_COUNT(patterns); f++) {
        const struct pattern *pattern = &patterns[f];
        const bool has_second =
            !gm_term_is(gm_coefficient(a, &total->series, pattern->statistics[1].kind,
                                       pattern->statistics[1].power),
                        0);
        const bool is_bounded =
            f == GM_IS_BETA ? x->is_fraction : f == GM_IS_DIRICHLET && x->is_simplex;
        if (pattern->rank != (int)x->clauses.count || !fits(pattern, &total->series) ||
            !(has_second || is_bounded) || (pattern->support.lo == 0 && !x->is_positive) ||
            x->is_simplex != (f == GM_IS_DIRICHLET))
            continue;
        struct gm_conjugate c = {(enum gm_conjugate_family)f, .lo = total->lo, .hi = total->hi};
        c.lo = c.lo && a->bounds(a, c.lo).hi > pattern->support.lo ? c.lo : NULL;
        c.hi = c.hi && a->bounds(a, c.hi).lo < pattern->support.hi ? c.hi : NULL;
        gm_conjugate_params(d, x, &total->series, &c);
        if (total->may_shrink && f >= GM_IS_MVNORMAL)
            c.params[1] = symmetrised(a, gm_terms_then(a, x->clauses, x->others), c.params[1]);
        if (stays_in_family(d, x, collected, &c))
            return c;
    }
    return (struct gm_conjugate){0};
}

gm_term gm_log_integral(struct gm_deriver *d, const struct gm_drawn *x,
                        const struct gm_conjugate *c)
{
    struct gm_algebra *a = &d->a;
    const struct gm_region all = {x->clauses, gm_term_number(a, 1)};
    if (c->family == GM_IS_DIRICHLET)
        return GM_FORMULA(
            a, "_1 - lgamma(_2)",
            gm_term_sum(a, all, GM_FORMULA(a, "if _1 > 0 then lgamma(_1) else 0", c->params[0])),
            gm_term_sum(a, all, c->params[0]));
    const char *text = patterns[c->family].log_integral;
    return text && !c->lo && !c->hi ? GM_FORMULA(a, text, c->params[0], c->params[1]) : NULL;
}

/* A parameter that is longer than this gets a name. */
enum { LONGEST_INLINE = 56 };

/* Only a let over whole ranges is as quick as what it names. */
static bool has_plain_ranges(struct gm_terms clauses)
{
    for (size_t i = 0; i < clauses.count; i++)
        if (!gm_term_is(gm_clause_end(clauses.items[i], 0), 1) ||
            gm_mentions_any(clauses.items[i], clauses))
            return false;
    return true;
}

gm_term gm_named_for(struct gm_deriver *d, const struct gm_drawn *x, const char *ending,
                     gm_term term)
{
    struct gm_algebra *a = &d->a;
    if (!has_plain_ranges(x->region.clauses) || !gm_term_is(x->region.condition, 1) ||
        x->region.clauses.count + 2 * x->clauses.count > GM_MAX_RANK)
        return term;
    const size_t rank = gm_extents_of(a, term).count;
    term = gm_add_named(d, GM_STATEMENT_LET, gm_new_name(d, x->variable, ending), x->region.clauses,
                        term);
    for (size_t i = 0; term && i < rank && x->region.clauses.count; i++)
        term = gm_term_new(
            a, GM_NODE_INDEX, NULL,
            gm_terms_then(a, gm_parts_from(term, 0),
                          GM_TERMS(gm_term_new(a, GM_NODE_RANGE, NULL, (struct gm_terms){0}))));
    return term;
}

gm_term gm_conjugate_law(struct gm_deriver *d, const struct gm_drawn *x, struct gm_conjugate c)
{
    struct gm_algebra *a = &d->a;
    if (c.family == GM_IS_UNIFORM)
        return GM_FORMULA(a, "uniform(_1, _2)", c.params[0], c.params[1]);
    const struct pattern *pattern = &patterns[c.family];
    for (size_t p = 0; p < 2 && pattern->names[p]; p++) {
        const bool is_scalar = pattern->rank == 2 && p == 0,
                   is_square = c.family == GM_IS_MVNORMAL && p == 1;
        c.params[p] = gm_term_array(
            a,
            is_scalar ? (struct gm_terms){0}
                      : gm_terms_then(a, x->clauses, is_square ? x->others : (struct gm_terms){0}),
            c.params[p]);
        const size_t length = strlen(gm_node_spelling(
            a->arena, gm_with_plain_names(
                          a, (struct gm_statement){.subject = c.params[p], .value = c.params[p]})
                          ->value));
        const bool is_twice = c.family <= GM_IS_LOGNORMAL && p == 1;
        if (length * (1 + is_twice) > LONGEST_INLINE)
            c.params[p] = gm_named_for(d, x, pattern->names[p], c.params[p]);
        if (!c.params[p])
            return NULL;
    }
    /* A normal's mean keeps its divisor whole, for a block to cancel. */
    if (c.family <= GM_IS_LOGNORMAL && !gm_term_is(c.params[0], 0) && !gm_term_is(c.params[1], 1))
        c.params[0] = gm_term_join(a, c.params[0], GM_BY_DIV, c.params[1]);
    const gm_term law = GM_FORMULA(a, pattern->law, c.params[0], c.params[1]);
    if (c.hi && !c.lo && pattern->support.lo == 0)
        c.lo = gm_term_number(a, 0);
    return gm_term_within(a, law, c.lo, c.hi);
}
