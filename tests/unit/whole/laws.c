/* Distributions. To add one, add a line to the table. Each $ is filled by a random term within the
 * range given for it. Choose ranges that keep the draws within those of its kind of variable. */
#include "claims.h"
#include "steps.h"

#define PLACE REALS(-8, 8)
#define SPREAD REALS(0.25, 3)
#define SHAPE_OF REALS(1.5, 6)
#define CHANCE REALS(0, 1)
#define FAIR_CHANCE REALS(0.2, 0.9)
#define LOGIT REALS(-30, 30)
#define TINY REALS(0.002, 0.1)

enum truncation { WHOLE, MAY_TRUNCATE };

static const struct law {
    enum kind kind;
    enum truncation truncation; /* to any window of its kind, below */
    struct pattern pattern;
} laws[] = {
    {REAL, WHOLE, {"point($1)", {REALS(-80, 80)}}},
    {REAL, WHOLE, {"point($1)", {REALS(-80, 80)}}},
    {REAL, MAY_TRUNCATE, {"normal($1, sd = $2)", {PLACE, SPREAD}}},
    {REAL, MAY_TRUNCATE, {"normal($1, var = $2)", {PLACE, SPREAD}}},
    {REAL, MAY_TRUNCATE, {"normal($1, prec = $2)", {PLACE, SPREAD}}},
    {REAL, MAY_TRUNCATE, {"laplace($1, $2)", {PLACE, REALS(0.25, 2)}}},
    {REAL, MAY_TRUNCATE, {"logistic($1, $2)", {PLACE, REALS(0.25, 2)}}},
    {REAL, MAY_TRUNCATE, {"uniform($1, $2)", {REALS(-8, -1), REALS(1, 8)}}},
    {REAL, WHOLE, {"student_t($1, $2, $3) within(-9, 9)", {SHAPE_OF, PLACE, SPREAD}}},
    {REAL, WHOLE, {"cauchy($1, $2) within(-9, $3)", {PLACE, SPREAD, PLACE}}},
    {REAL, WHOLE, {"normal($1, sd = 0.25) within($2, inf)", {PLACE, PLACE}}},
    {REAL, MAY_TRUNCATE, {"$1 + $2 * normal(0, sd = 1)", {PLACE, SPREAD}}},
    {REAL, WHOLE, {"$1 - gamma($2, rate = 1)", {PLACE, SHAPE_OF}}},
    {REAL, WHOLE, {"normal($1, sd = 1) / $2 - $3", {PLACE, REALS(-3, -0.5), PLACE}}},
    {REAL, WHOLE, {"-exponential(rate = $1)", {REALS(0.5, 4)}}},
    {HEAVY, MAY_TRUNCATE, {"cauchy($1, $2)", {PLACE, SPREAD}}},
    {HEAVY, MAY_TRUNCATE, {"student_t($1, $2, $3)", {SHAPE_OF, PLACE, SPREAD}}},
    {HEAVY, WHOLE, {"noncentral_t($1, $2)", {SHAPE_OF, PLACE}}},
    {HEAVY, WHOLE, {"pareto($1, min = $2)", {SHAPE_OF, SPREAD}}},
    {HEAVY, WHOLE, {"point($1)", {REALS(-1e12, 1e12)}}},
    {POSITIVE, WHOLE, {"point($1)", {REALS(0.01, 1e4)}}},
    {POSITIVE, MAY_TRUNCATE, {"gamma($1, rate = $2)", {SHAPE_OF, SPREAD}}},
    {POSITIVE, MAY_TRUNCATE, {"gamma($1, scale = $2)", {SHAPE_OF, SPREAD}}},
    {POSITIVE, MAY_TRUNCATE, {"inv_gamma($1, scale = $2)", {REALS(4, 9), SPREAD}}},
    {POSITIVE, MAY_TRUNCATE, {"root_inv_gamma($1, scale = $2)", {REALS(4, 9), SPREAD}}},
    {POSITIVE, MAY_TRUNCATE, {"exponential(rate = $1)", {SPREAD}}},
    {POSITIVE, MAY_TRUNCATE, {"exponential(mean = $1)", {SPREAD}}},
    {POSITIVE, MAY_TRUNCATE, {"chi_square($1)", {REALS(2, 9)}}},
    {POSITIVE, MAY_TRUNCATE, {"lognormal($1, sd = $2)", {REALS(-2, 2), REALS(0.25, 1)}}},
    {POSITIVE, MAY_TRUNCATE, {"lognormal($1, var = $2)", {REALS(-2, 2), REALS(0.25, 1)}}},
    {POSITIVE, MAY_TRUNCATE, {"lognormal($1, prec = $2)", {REALS(-2, 2), SHAPE_OF}}},
    {POSITIVE, MAY_TRUNCATE, {"weibull($1, scale = $2)", {REALS(1, 3), REALS(1, 3)}}},
    {POSITIVE, MAY_TRUNCATE, {"pareto($1, min = $2)", {REALS(3, 6), REALS(0.25, 1.5)}}},
    {POSITIVE, MAY_TRUNCATE, {"inv_gaussian($1, $2)", {SPREAD, SPREAD}}},
    {POSITIVE, WHOLE, {"gig($1, $2, $3)", {REALS(-3, 3), SPREAD, SPREAD}}},
    {POSITIVE, MAY_TRUNCATE, {"f($1, $2)", {REALS(3, 9), REALS(9, 20)}}},
    {POSITIVE, MAY_TRUNCATE, {"gen_gamma($1, $2, $3)", {SHAPE_OF, SPREAD, REALS(1, 3)}}},
    {POSITIVE, MAY_TRUNCATE, {"noncentral_chi_square($1, $2)", {REALS(2, 9), REALS(0, 9)}}},
    {POSITIVE, WHOLE, {"polya_gamma($1, $2)", {INTS(1, 3), PLACE}}},
    {POSITIVE, WHOLE, {"polya_gamma($1, $2)", {REALS(0.5, 30), PLACE}}},
    {POSITIVE, WHOLE, {"$1 / chi_square($2)", {SPREAD, REALS(8, 20)}}},
    {POSITIVE, WHOLE, {"$1 / gamma($2, rate = $3)", {SPREAD, REALS(4, 9), SPREAD}}},
    {POSITIVE, WHOLE, {"0.01 + $1 * gamma($2, rate = 1)", {SPREAD, REALS(0.05, 2)}}},
    {UNIT, WHOLE, {"point($1)", {CHANCE}}},
    {UNIT, MAY_TRUNCATE, {"beta($1, $2)", {REALS(0.3, 9), REALS(0.3, 9)}}},
    {UNIT, MAY_TRUNCATE, {"uniform(0.0, $1)", {REALS(0.5, 1)}}},
    {TINY_GAMMA, WHOLE, {"gamma($1, rate = $2)", {TINY, SPREAD}}},
    {TINY_BETA, WHOLE, {"beta($1, $2)", {TINY, TINY}}},
    {TINY_BETA, WHOLE, {"beta($1, $2)", {SHAPE_OF, TINY}}},
    {BIT, WHOLE, {"point($1)", {INTS(0, 1)}}},
    {BIT, WHOLE, {"bernoulli($1)", {CHANCE}}},
    {BIT, WHOLE, {"bernoulli(logit = $1)", {LOGIT}}},
    {BIT, WHOLE, {"bernoulli(logit = log($1))", {CHANCE}}},
    {SPIN, WHOLE, {"2 * bernoulli(logit = $1) - 1", {LOGIT}}},
    {SPIN, WHOLE, {"1 - binomial(2, $1)", {CHANCE}}},
    {SPIN, WHOLE, {"point($1)", {INTS(-1, 1)}}},
    {SMALL, WHOLE, {"point($1)", {INTS(-4, 11)}}},
    {SMALL, MAY_TRUNCATE, {"uniform($1, $2)", {INTS(-4, 2), INTS(2, 11)}}},
    {SMALL, WHOLE, {"binomial($1, $2) - 4", {INTS(0, 15), CHANCE}}},
    {SMALL, WHOLE, {"$1 + dice_sum($2, $3)", {INTS(-4, -1), INTS(0, 3), INTS(1, 4)}}},
    {SMALL, WHOLE, {"(poisson($1) - 4) within(-4, 11)", {REALS(0, 20)}}},
    {COUNT, WHOLE, {"point($1)", {INTS(0, 400)}}},
    {COUNT, WHOLE, {"poisson($1)", {REALS(0, 40)}}},
    {COUNT, MAY_TRUNCATE, {"poisson($1)", {REALS(0.5, 15)}}},
    {COUNT, WHOLE, {"binomial($1, $2)", {INTS(0, 400), CHANCE}}},
    {COUNT, MAY_TRUNCATE, {"binomial($1, logit = $2)", {INTS(2, 60), PLACE}}},
    {COUNT, MAY_TRUNCATE, {"beta_binomial($1, $2, $3)", {INTS(2, 60), SPREAD, SPREAD}}},
    {COUNT,
     WHOLE,
     {"hypergeometric($1, $2, $3, $4)", {INTS(5, 20), INTS(5, 20), INTS(0, 10), SPREAD}}},
    {COUNT, MAY_TRUNCATE, {"geometric($1)", {FAIR_CHANCE}}},
    {COUNT, MAY_TRUNCATE, {"negative_binomial($1, $2)", {SHAPE_OF, FAIR_CHANCE}}},
};

/* Each takes the distribution as $3. */
static const struct pattern windows[] = {
    [REAL] = {"($3) within($1, $2)", {REALS(-6, 0), REALS(0.5, 6)}},
    [HEAVY] = {"($3) within($1, inf)", {PLACE}},
    [POSITIVE] = {"($3) within($1, $2)", {REALS(0.01, 1), REALS(2, 9)}},
    [UNIT] = {"($3) within($1, $2)", {REALS(0, 0.3), REALS(0.6, 1)}},
    [SMALL] = {"($3) within($1, $2)", {INTS(-9, 2), INTS(2, 20)}},
    [COUNT] = {"($3) within($1, $2)", {INTS(0, 2), INTS(2, 30)}},
};

static const struct law *any_law(struct draft *d, enum kind kind)
{
    const struct law *law;
    do
        law = &PICK(d, laws);
    while (law->kind != kind);
    return law;
}

static const char *truncated(struct draft *d, enum kind kind, const char *law)
{
    const struct pattern *window = &windows[kind];
    const char *values[] = {term_in(d, window->holes[0]).text, NULL, law};
    values[1] = term_in(d, window->holes[1]).text;
    return substituted(d, window->text, values);
}

static const char *label_law(struct draft *d, enum axis axis)
{
    const char *count = extent_name(axis);
    switch (can_loop(d, SHAPE(axis)) ? below(d, 8) : below(d, 3)) {
    case 0:
        return TEXT(d, "point(%s)", term_in(d, ints(1, d->extent[axis])).text);
    case 1:
        return TEXT(d, "uniform(%s, %s)", index_into(d, axis), count);
    case 2:
        return TEXT(d, "1 + binomial(%s - 1, %s)", count, term_in(d, reals(0, 1)).text);
    case 3: {
        /* The least weights are exactly 0. */
        const char *w = vector_in(d, axis, reals(0.01, 1e4)).text;
        return TEXT(d, "categorical(%s - min(%s) + (%s == max(%s)))", w, w, w, w);
    }
    case 4: {
        /* Counts plus their priors, which are summed as they are multiplied. */
        static const char *const weights[] = {"($1 + 81) * ($2 + 4.5)", "($1 + 81) / ($2 + 4.5)",
                                              "($2 + 4.5) * ($2 + 5) / ($1 + 81)",
                                              "($2 + 5) / (($1 + 81) * ($2 + 6))"};
        const char *real = read_whole(d, variable(d, REAL, SHAPE(axis))).text;
        const char *small = read_whole(d, variable(d, SMALL, SHAPE(axis))).text;
        return TEXT(d, "categorical(%s)",
                    substituted(d, PICK(d, weights), (const char *[]){real, small}));
    }
    case 5:
        return TEXT(d, "categorical(%s)", vector_in(d, axis, reals(1e-12, 1e4)).text);
    default:
        return TEXT(d, "categorical(log = %s)", vector_in(d, axis, reals(-1e4, 1e4)).text);
    }
}

static const char *single_law(struct draft *d, enum kind kind)
{
    if (kind >= LABEL)
        return label_law(d, (enum axis)(kind - LABEL));
    if (one_in(d, 12))
        return law_call(d, kind);
    const struct law *law = any_law(d, kind);
    const char *text = filled(d, &law->pattern);
    return law->truncation == MAY_TRUNCATE && one_in(d, 4) ? truncated(d, kind, text) : text;
}

const char *scalar_law(struct draft *d, enum kind kind)
{
    const struct branch first = branch_begin(d);
    const char *law = !first.is_pruned    ? single_law(d, kind)
                      : kind == TINY_BETA ? "point(0.5)"
                                          : "point(1)";
    branch_end(d, &first);
    const struct branch second = branch_begin(d);
    if (!second.is_pruned && one_in(d, 7)) {
        const char *condition = any_condition(d).text;
        law = TEXT(d, "if %s then (%s) else (%s)", condition, single_law(d, kind), law);
    }
    branch_end(d, &second);
    return law;
}

const char *spread_law(struct draft *d, enum kind kind, enum axis axis)
{
    if (kind >= SIMPLEX)
        return NULL;
    const struct pattern *pattern = &any_law(d, kind)->pattern;
    const char *values[MOST_HOLES] = {0};
    /* A conditional works out its parameters anew for each element. */
    d->at.trips *= d->extent[axis];
    for (int k = 0; k < hole_count(pattern); k++)
        values[k] = (k && one_in(d, 2) ? term_in(d, pattern->holes[k])
                                       : vector_in(d, axis, pattern->holes[k]))
                        .text;
    return substituted(d, pattern->text, values);
}

const char *multivariate_law(struct draft *d, enum kind kind, enum axis axis)
{
    static const char *const normals[] = {"mvnormal($1, cov = $2)",
                                          "mvnormal($1, prec = $2)",
                                          "mvnormal(info = $1, prec = $2)",
                                          "mvnormal(inverse($2) @ $1 / 9, cov = inverse($2) / 2)",
                                          "mvnormal(solve($2, $1) / 9, prec = $2)",
                                          "mv_student_t(40, $1, scale = $2)",
                                          "mv_student_t(40, $1, prec = $2)"};
    const char *values[2];
    if (kind == SIMPLEX) {
        const struct range shapes = one_in(d, 2) ? (struct range)TINY : reals(0.1, 400);
        return TEXT(d, "dirichlet(%s)", vector_in(d, axis, shapes).text);
    }
    if (kind == DEFINITE) {
        const char *name = one_in(d, 2) ? "wishart" : "inv_wishart";
        const char *df = term_in(d, reals(6, 12)).text;
        return TEXT(d, "%s(%s + %s, scale = %s)", name, extent_name(axis), df,
                    definite_matrix(d, axis).text);
    }
    if (kind == COUNT && one_in(d, 4)) {
        const char *count = term_in(d, ints(0, d->extent[axis])).text;
        return TEXT(d, "sample(%s, %s)", vector_in(d, axis, reals(0.01, 1e4)).text, count);
    }
    if (kind == COUNT) {
        const char *count = term_in(d, ints(0, 400)).text;
        return TEXT(d, "multinomial(%s, %s)", count, vector_in(d, axis, reals(0.01, 1e4)).text);
    }
    if (kind != REAL || d->extent[axis] > 17 || !can_loop(d, SHAPE(axis, axis)))
        return NULL;
    values[0] = vector_in(d, axis, (struct range)PLACE).text;
    values[1] = definite_matrix(d, axis).text;
    return substituted(d, PICK(d, normals), values);
}

/* A Metropolis step, with holes as below. NULL if the kind has none. */
static const char *metropolis_pattern(struct draft *d, enum kind kind)
{
    static const struct {
        enum kind kind;
        const char *text;
    } steps[] = {
        {REAL, "density(log = $2 - $1^2, propose = normal($1, sd = 2)) within(-80, 80)"},
        {REAL, "density(log = $2 - $1^2, propose = $1 / 2 + laplace(0, 1))"},
        {POSITIVE,
         "density(log = $2 - $1, propose = lognormal(log($1), sd = 1)) within(1e-12, 1e4)"},
        {UNIT, "density(log = $2, propose = beta(1 + $1, 2))"},
        {BIT, "density(log = $2, propose = bernoulli(0.75 - $1 / 2))"},
        {SMALL, "density(log = $2, propose = $1 + uniform(-2, 2)) within(-4, 11)"},
        {COUNT, "density(log = $2 - $1, propose = poisson($1 / 2 + 1))"},
    };
    const size_t first = below(d, GM_COUNT(steps));
    for (size_t k = first; k < first + GM_COUNT(steps); k++)
        if (steps[k % GM_COUNT(steps)].kind == kind)
            return steps[k % GM_COUNT(steps)].text;
    return NULL;
}

const char *density_law(struct draft *d, const char *subscript)
{
    /* $1 is the candidate, and $2 a term that may read it. No support leaves out a start. */
    static const char *const densities[] = {
        [REAL] = "density(log = $2 - $1^2 / 2) within(-80, 80)",
        [POSITIVE] = "density(log = $2 + log($1) - $1) within(1e-12, 1e4)",
        [UNIT] = "density(log = $2 + $1) within(0, 1)",
        [HEAVY] = NULL,
    };
    enum { CANDIDATES_OF_A_SLICE = 8 };
    const struct array *target = d->at.target;
    const struct range range = target->range;
    const char *pattern = target->kind <= HEAVY ? densities[target->kind] : NULL;
    if (target->has_bounds && range.hi - range.lo <= 33)
        pattern = one_in(d, 3) ? "density(log = if $1 == 0 then -inf else $2)"
                               : "density(log = $2 - $1 / 3)";
    const char *step = !pattern || one_in(d, 3) ? metropolis_pattern(d, target->kind) : NULL;
    if (!pattern && !step)
        return NULL;
    d->at.trips *= step ? 2 : range.is_int ? range.hi - range.lo + 1 : CANDIDATES_OF_A_SLICE;
    d->at.banned.tallied |= target->reads.all;
    const struct context at = d->at;
    const struct term candidate = read_at(d, target, "%s", subscript);
    struct term t = NO_TERM;
    if (at.index_count && one_in(d, 2))
        t = group_sum(d, at.indices[0].axis, at.indices[0].name, candidate);
    else if (one_in(d, 3))
        t = sum_of_shared_densities(d, candidate);
    d->at = at;
    if (!t.text)
        t = any_operator_on(d, candidate, any_term(d));
    t = fitted(d, t, reals(-20, 20));
    /* A rare candidate, far out, would take the terms out of their ranges. */
    if (target->kind == REAL && one_in(d, 2))
        pattern = "density(log = if abs($1) > 80 then -inf else $2 - $1^2)";
    return substituted(d, step ? step : pattern, (const char *[]){candidate.text, t.text});
}
