/* Terms that hang on the last bit: ties, the closed edges of ranges, and logs of tiny draws. */
#include "terms.h"

/* In these patterns $1 is a vector of positive numbers, and $2 one of its elements. */
static const char *const shares[] = {
    "($2 / max($1))",
    "(1 - $2 / max($1))",
    "(min($1) / $2)",
    "($2 / sum($1))",
    "(1 - $2 / sum($1))",
    "((max($1) - $2) / max($1))",
    "(1 - ($2 / max($1))^2)",
    "sqrt(1 - min($1) / $2)",
    "exp(log($2) - max(log($1)))",
    "min(1, max($1 * 0.3) - $2 * 0.3)",
};

static const char *const truths[] = {
    "($2 == max($1))",
    "($2 <= min($1))",
    "($2 / max($1) == 1)",
    "floor($2 / max($1))",
    "ceil(1 - min($1) / $2)",
    "($2 * 0.1 + 0.7 >= max($1 * 0.1 + 0.7))",
    "($2 / 3 < max($1 / 3))",
    "(exp(-$2) == max(exp(-$1)))",
    "($2 / sum($1) == max($1 / sum($1)))",
};

/* A variable, or a let that the optimiser may work out in one way here and in another there. */
static const struct array *positive_vector(struct draft *d, enum axis axis)
{
    if (d->at.depth <= 0 || one_in(d, 2) || !can_loop(d, SHAPE(axis, axis)))
        return variable(d, POSITIVE, SHAPE(axis));
    d->at.trips *= d->extent[axis];
    const struct definition definition = definition_begin(d, SHAPE(axis));
    const struct array *let = definition_end(d, &definition, LET, term_in(d, reals(0.01, 1e4)));
    d->at.trips /= d->extent[axis];
    return let;
}

static const char *against_extremes(struct draft *d, const char *pattern)
{
    const enum axis axis = d->at.index_count ? d->at.indices[0].axis : any_axis(d);
    if (!can_loop(d, SHAPE(axis)))
        return NULL;
    const struct array *array = positive_vector(d, axis);
    const char *whole = read_whole(d, array).text;
    return substituted(d, pattern, (const char *[]){whole, element(d, array).text});
}

struct term edge_share(struct draft *d)
{
    return (struct term){against_extremes(d, PICK(d, shares)), reals(0, 1)};
}

static struct term is_extreme(struct draft *d)
{
    return (struct term){against_extremes(d, PICK(d, truths)), ints(0, 1)};
}

/* Reals that are whole numbers, and must come out so. */
static struct term whole_real(struct draft *d)
{
    static const char *const patterns[] = {
        "floor(sum(($1 - $2)^2))",
        "ceil(sum(($1 - $2)^2))",
        "round(sum(($1 - $2)^2) / 2)",
        "(sum(($1 - $2)^2) == sum(($1 - $2) * ($1 - $2)))",
        "floor(sum(($1 - $2) * ($1 + 0.5)) * 2)",
        "floor(sqrt(sum(($1 - $2)^2)))",
        "floor(mean($1 * 0 + $2))",
        "floor(sum($1 * (abs($2) + 1)) / (abs($2) + 1))",
        "sum(floor($1 * (abs($2) + 38) / (abs($2) + 38)))",
    };
    const enum axis axis = any_axis(d);
    if (!can_loop(d, SHAPE(axis)))
        return NO_TERM;
    const char *values[2] = {read_whole(d, data(d, SMALL, SHAPE(axis))).text};
    values[1] = element(d, variable(d, SMALL, one_in(d, 2) ? SCALAR : SHAPE(GROUPS))).text;
    const double most = 400.0 * d->extent[axis];
    return (struct term){substituted(d, PICK(d, patterns), values), ints(-most, most)};
}

/* Zeros of both signs, of which the least or greatest must not hang on the lanes. */
static struct term extreme_zero(struct draft *d)
{
    const enum axis axis = any_axis(d);
    if (!can_loop(d, SHAPE(axis)))
        return NO_TERM;
    const char *name = one_in(d, 2) ? "min" : "max";
    const struct term signs = read_whole(d, data(d, REAL, SHAPE(axis)));
    return term(d, signs.range, "%s(%s * %s)", name, signs.text,
                element(d, variable(d, BIT, SCALAR)).text);
}

struct term any_tie(struct draft *d)
{
    static const struct form forms[] = {
        {1, edge_share}, {2, is_extreme}, {2, whole_real}, {1, extreme_zero}};
    return any_form(d, forms, GM_COUNT(forms));
}

struct term log_of_tiny(struct draft *d)
{
    static const struct {
        enum kind kind;
        const char *text;
    } logs[] = {
        {TINY_GAMMA, "log($1)"},
        {TINY_GAMMA, "logpdf($1, gamma(0.5, rate = 1))"},
        {TINY_BETA, "log($1)"},
        {TINY_BETA, "log(1 - $1)"},
        {TINY_BETA, "log1p(-$1)"},
        {TINY_BETA, "logpdf($1, beta(0.5, 2))"},
        {SIMPLEX, "log($1)"},
        {TINY_GAMMA, "logpdf($1, weibull(2, scale = 1))"},
        {TINY_GAMMA, "(-lgamma(abs($1)))"},
        {TINY_BETA, "log(2 - 2 * $1)"},
    };
    const size_t k = below(d, GM_COUNT(logs));
    struct shape shape = SHAPE(short_axis(d, 65));
    if (logs[k].kind == SIMPLEX && one_in(d, 2))
        shape.axis[shape.rank++] = short_axis(d, 9);
    const struct term draw = element(d, variable(d, logs[k].kind, shape));
    return (struct term){substituted(d, logs[k].text, &draw.text), reals(-1e5, 1e5)};
}
