/* Reductions over generators, in the forms that the optimiser looks for. */
#include "terms.h"

#include <math.h>
#include <string.h>

/* "i in 1:N", with the index opened. */
static const char *over(struct draft *d, enum axis axis, const char **index)
{
    *index = open_index(d, axis);
    return TEXT(d, "%s in 1:%s", *index, extent_name(axis));
}

static struct term summed(struct draft *d, struct term t, double count, const char *generator)
{
    return term(d, range_sum(t.range, count), "sum(%s for %s)", t.text, generator);
}

/* Any reduction; but `mean` and `sd` only if the generator is sure to give `least` terms. */
static struct term reduced(struct draft *d, struct term t, double least, double most,
                           const char *generator)
{
    const size_t way = below(d, 16);
    if (way == 0) {
        const double limit = floor(pow(1e6, 1 / most) * 100) / 100;
        t = fitted(d, t, t.range.is_int ? ints(-1, floor(limit)) : reals(-1, limit));
        return term(d, (struct range){t.range.is_int, -2e6, 2e6}, "prod(%s for %s)", t.text,
                    generator);
    }
    if (way == 1 && least >= 1)
        return term(d, range_mul(t.range, reals(0, 1.01)), "mean(%s for %s)", t.text, generator);
    if (way == 2 && least >= 2)
        return term(d, reals(0, 2 * range_size(t.range)), "sd(%s for %s)", t.text, generator);
    if (way < 3 || way > 5)
        return summed(d, t, most, generator);

    static const char *const names[] = {"min", "max", "log_sum_exp"};
    const char *text = TEXT(d, "%s(%s for %s)", names[way - 3], t.text, generator);
    const struct range range = way == 5 ? range_add(t.range, reals(-1, 10)) : t.range;
    if (least >= 1)
        return (struct term){text, range};
    /* Over nothing these are infinite. */
    return term(d, range_join(range, reals(-7, 7)), way == 3 ? "min(%s, 7.0)" : "max(%s, -7.0)",
                text);
}

static struct term plain_reduction(struct draft *d)
{
    const enum axis axis = any_axis(d);
    if (!can_loop(d, SHAPE(axis)))
        return NO_TERM;
    const char *index, *generator = over(d, axis, &index);
    const bool has_condition = one_in(d, 3);
    if (has_condition)
        generator = TEXT(d, "%s if %s", generator, any_condition(d).text);
    return reduced(d, any_term(d), has_condition ? 0 : d->extent[axis], d->extent[axis], generator);
}

static struct term varying_range(struct draft *d)
{
    static const char *const ranges[] = {
        "$1 in 1:$2",
        "$1 in 1:$2 - 1",
        "$1 in $2:$3",
        "$1 in ($2) + 1:$3",
        "$1 in max(1, $2 - 2):min($3, $2 + 2)",
        "$1 in 1:$3 if $1 <= $2",
        "$1 in 1:$3 if $1 > $2",
        "$1 in 1:$3 if $1 != $2",
        "$1 in 1:$3 if $1 == $2",
        "$1 in 2:$3 - 1",
    };
    const enum axis axis = any_axis(d);
    if (!can_loop(d, SHAPE(axis)))
        return NO_TERM;
    const char *end = index_into(d, axis);
    const char *values[] = {open_index(d, axis), end, extent_name(axis)};
    const char *generator = substituted(d, PICK(d, ranges), values);
    return reduced(d, any_term(d), 0, d->extent[axis], generator);
}

static struct term two_indices(struct draft *d)
{
    const enum axis first = any_axis(d), second = any_axis(d);
    if (!can_loop(d, SHAPE(first, second)))
        return NO_TERM;
    const char *i, *j, *outer = over(d, first, &i), *inner = over(d, second, &j);
    if (first == second && one_in(d, 2))
        inner = TEXT(d, "%s in 1:%s", j, i);
    return reduced(d, any_term(d), 1, cells(d, SHAPE(first, second)),
                   TEXT(d, "%s, %s", outer, inner));
}

/* Hides the outer indices from the terms that follow. */
static void keep_innermost(struct draft *d)
{
    for (int k = 0; k < d->at.index_count - 1; k++)
        d->at.indices[k] = d->at.indices[d->at.index_count - 1];
}

/* A change point: both sides are sums of prefixes. */
static struct term split_sum(struct draft *d)
{
    static const char *const tests[] = {"$1 <= $2", "$1 < $2", "$2 <= $1", "$1 > $2"};
    const enum axis axis = any_axis(d);
    if (!can_loop(d, SHAPE(axis)))
        return NO_TERM;
    const char *values[2] = {NULL, index_into(d, axis)}, *generator = over(d, axis, &values[0]);
    const char *test = substituted(d, PICK(d, tests), values);
    keep_innermost(d);
    const struct term a = any_term(d), b = any_term(d);
    return summed(
        d, term(d, range_join(a.range, b.range), "if %s then %s else %s", test, a.text, b.text),
        d->extent[axis], generator);
}

/* Data at the innermost index, and often at an outer one too, as its column. */
static struct term observation(struct draft *d, bool is_int)
{
    static const enum kind int_kinds[] = {SMALL, COUNT, BIT, LARGE};
    static const enum kind real_kinds[] = {REAL, REAL, REAL, POSITIVE, SMALL, HEAVY};
    const enum kind kind = is_int ? PICK(d, int_kinds) : PICK(d, real_kinds);
    const struct index item = d->at.indices[d->at.index_count - 1];
    const struct index column =
        d->at
            .indices[d->at.index_count > 2 && !one_in(d, 4) ? d->at.index_count - 2
                                                            : between(d, 0, d->at.index_count - 1)];
    const struct shape table = SHAPE(item.axis, column.axis);
    if (column.name != item.name && cells(d, table) <= 3500)
        return read_at(d, data(d, kind, table), "[%s, %s]", item.name, column.name);
    const struct array *array = one_in(d, 5) && kind != LARGE && kind != HEAVY
                                    ? variable(d, kind, SHAPE(item.axis))
                                    : data(d, kind, SHAPE(item.axis));
    return read_at(d, array, "[%s]", item.name);
}

/* An observation less `centre`, and perhaps less a slope's part. */
static struct term residual(struct draft *d, struct term centre)
{
    const struct term y = observation(d, centre.range.is_int);
    if (one_in(d, 3)) {
        const struct term x = fitted(d, observation(d, centre.range.is_int),
                                     (struct range){centre.range.is_int, -400, 400});
        const struct term slope = element(d, variable(d, x.range.is_int ? SMALL : REAL, SCALAR));
        centre = term(d, range_add(centre.range, range_mul(slope.range, x.range)), "%s - %s * %s",
                      centre.text, slope.text, x.text);
        centre.range = range_join(centre.range, range_sub(ints(0, 0), centre.range));
    }
    return term(d, range_sub(y.range, centre.range), "(%s - %s)", y.text, centre.text);
}

/* A term whose sum has sufficient statistics. */
static struct term summarisable(struct draft *d, struct term centre)
{
    centre = fitted(d, centre, (struct range){centre.range.is_int, -400, 400});
    const struct term r = residual(d, centre);
    struct term other;
    switch (below(d, 10)) {
    case 0:
        return r;
    case 1:
        other = any_function_of(d, centre);
        break;
    case 2:
        other = residual(d, centre);
        break;
    case 3:
        other = observation(d, r.range.is_int);
        break;
    case 4:
    case 6:
        return term(d, range_square(r.range), "%s * %s", r.text, r.text);
    case 5:
        other = observation(d, true);
        return term(d, range_mul(range_mul(range_square(r.range), other.range), reals(1, 1)),
                    "%s * %s^2", other.text, r.text);
    default:
        return term(d, range_mul(range_square(r.range), reals(1, 1)), "%s^2", r.text);
    }
    return term(d, range_mul(r.range, other.range), "%s * %s", r.text, other.text);
}

/* A variable at the indices of the context, of which it takes up to two. */
static struct term centre_at_hand(struct draft *d)
{
    struct shape shape = {0};
    for (int k = 0; k < d->at.index_count && shape.rank < 2; k++)
        if (d->extent[d->at.indices[k].axis] <= 33 && !one_in(d, 4))
            shape.axis[shape.rank++] = d->at.indices[k].axis;
    return element(d, variable(d, one_in(d, 3) ? SMALL : REAL, shape));
}

static struct term sum_of_squares(struct draft *d)
{
    if (!can_loop(d, SHAPE(ITEMS)))
        return NO_TERM;
    struct term centre = centre_at_hand(d);
    const char *index, *generator = over(d, ITEMS, &index);
    if (one_in(d, 2)) {
        const struct array *means = variable(d, one_in(d, 3) ? SMALL : REAL, SHAPE(GROUPS));
        const struct array *labels = data_or_variable(d, label_kind(GROUPS), SHAPE(ITEMS));
        centre = read_at(d, means, "[%s]", read_at(d, labels, "[%s]", index).text);
    }
    if (one_in(d, 5))
        generator = TEXT(d, "%s if not is_na(%s)", generator,
                         read_at(d, data_with_gaps(d, BIT, SHAPE(ITEMS)), "[%s]", index).text);
    return summed(d, summarisable(d, centre), d->extent[ITEMS], generator);
}

static struct term regression(struct draft *d)
{
    const enum axis axis = one_in(d, 2) ? COLUMNS : FEW;
    if (!can_loop(d, SHAPE(ITEMS, axis)))
        return NO_TERM;
    const bool is_int = one_in(d, 3);
    const struct array *x = data(d, is_int ? SPIN : REAL, SHAPE(ITEMS, axis));
    const struct term slopes = read_whole(d, variable(d, is_int ? SMALL : REAL, SHAPE(axis)));
    const char *index, *generator = over(d, ITEMS, &index);
    d->work += d->at.trips * d->extent[axis];
    const struct term y = observation(d, is_int);
    const struct range fit = range_sum(range_mul(x->range, slopes.range), d->extent[axis]);
    const struct term r = term(d, range_sub(y.range, fit), "(%s - dot(%s[%s, :], %s))", y.text,
                               x->name, index, slopes.text);
    const struct term other = one_in(d, 2) ? r : observation(d, is_int);
    return summed(d, term(d, range_mul(r.range, other.range), "%s * %s", r.text, other.text),
                  d->extent[ITEMS], generator);
}

/* An empty group's value, here the log of 0 or 1 / 0, must not reach the sum. */
static struct term sum_past_empty_groups(struct draft *d)
{
    if (!can_loop(d, SHAPE(ITEMS, ITEMS)))
        return NO_TERM;
    const enum kind kind = label_kind(GROUPS);
    const struct array *labels =
        one_in(d, 4) ? variable(d, kind, SHAPE(ITEMS)) : data(d, kind, SHAPE(ITEMS));
    const struct array *weights =
        variable(d, one_in(d, 4) ? POSITIVE : label_kind(FEW), SHAPE(GROUPS));
    const struct definition definition = definition_begin(d, SHAPE(GROUPS));
    const char *group = definition.loop.index[0];
    const struct term weight = read_at(d, weights, "[%s]", group);
    const struct term mass =
        term(d, range_sum(weight.range, d->extent[ITEMS]), "%s * sum(%s == %s)", weight.text,
             read_whole(d, labels).text, group);
    const struct array *masses = definition_end(d, &definition, LET, mass);
    const char *index, *generator = over(d, ITEMS, &index);
    const struct term own = read_at(d, masses, "[%s]", read_at(d, labels, "[%s]", index).text);
    const struct term t = one_in(d, 4) ? term(d, reals(0, 1e12), "1 / %s", own.text)
                                       : term(d, reals(-28, 28), "log(%s)", own.text);
    return summed(d, t, d->extent[ITEMS], generator);
}

/* Logs that are taken of products: near 1, far from it, masked, scaled and among other terms. */
static struct term sum_of_logs(struct draft *d)
{
    static const char *const logs[] = {"log(abs($1) + 1e-3)",    "log(1 + $1 * 1e-13)",
                                       "log(exp(20 * $1))",      "log1p(abs($1))",
                                       "log1p($1 * $1 * 1e-20)", "log1p(exp(20 * $1))",
                                       "log1p_exp(20 * $1)",     "log1p_exp($1 - 60)"};
    static const char *const terms[] = {"$1", "$3 - $1 / 2", "$1 * $4 - $2", "($1 + $3) * -3",
                                        "if $3 > 0 then $3 - $1 else $2"};
    if (!can_loop(d, SHAPE(ITEMS)))
        return NO_TERM;
    const struct term factor = term_in(d, reals(-4, 4));
    const char *index, *generator = over(d, ITEMS, &index);
    const struct term x = fitted(d, residual(d, fitted(d, factor, reals(-4, 4))), reals(-30, 30));
    const char *values[] = {substituted(d, PICK(d, logs), &x.text),
                            substituted(d, PICK(d, logs), &x.text), x.text, factor.text};
    if (one_in(d, 3))
        generator = TEXT(d, "%s if %s", generator, any_condition(d).text);
    return summed(d, term(d, reals(-4000, 4000), "%s", substituted(d, PICK(d, terms), values)),
                  d->extent[ITEMS], generator);
}

/* Log densities, some of whose terms are too extreme for the usual code, and so take a detour. */
static struct term sum_of_densities(struct draft *d)
{
    static const char *const densities[] = {
        "logpdf($1, cauchy(0, if $1 > 4 then 1e-200 else 1.0))",
        "logpdf($1, student_t(4, $3, exp(-12 * abs($1))))",
        "logpdf($1, normal($3, var = 1 + $1^2))",
        "logpdf(1.0 * $1, uniform(-31 - abs($3), 31 + abs($1)))",
        "logpdf(0.5, beta(3000 * exp($1 / 10), 3000 * exp($1 / 10)))",
        "logpdf(1.5, gamma(5 + $3, rate = exp($1 / 10)))",
        "logpdf(1.5, pareto(exp($1 / 10), min = 1))",
        "logpdf(1.5, f(5 + $3, 8000 * exp($1 / 10)))",
        "logpdf($2, binomial(3, logit = $1))",
        "logpdf($2, negative_binomial(if $3 > 0 then 2e4 else 2.5, inv_logit($1 / 2)))",
        "logpdf($2 + 1, categorical(log = [0, 100 * $1, -$1]))",
        "log_sum_exp([50 * $1 - 400, $3 - 700, $1 - 650, 40 * $1 - 600, -800])"};
    static const char *const terms[] = {"$1", "$1", "$1 - $2 / 2", "if $3 == 1 then $1 else $2"};
    if (!can_loop(d, SHAPE(ITEMS, FEW)))
        return NO_TERM;
    const struct term shared = term_in(d, reals(-4, 4));
    const char *index, *generator = over(d, ITEMS, &index);
    const struct term x = fitted(d, residual(d, fitted(d, shared, reals(-4, 4))), reals(-30, 30));
    const char *bit = read_at(d, data(d, BIT, SHAPE(ITEMS)), "[%s]", index).text;
    const char *parts[] = {TEXT(d, "(%s)", x.text), bit, TEXT(d, "(%s)", shared.text)};
    const char *values[] = {substituted(d, PICK(d, densities), parts),
                            substituted(d, PICK(d, densities), parts), bit};
    return summed(d, term(d, reals(-1e6, 1e6), "%s", substituted(d, PICK(d, terms), values)),
                  d->extent[ITEMS], generator);
}

/* Log densities that have sufficient statistics, but for those values of `centre` that make their
 * parameters extreme. */
struct term sum_of_shared_densities(struct draft *d, struct term centre)
{
    /* $1 and $2 are positive and a fraction at the index. $3 is from 1/4 to 2^15, and $4 a
     * fraction.
     */
    static const char *const densities[] = {"logpdf($1, gamma($3, rate = $3 / 2))",
                                            "logpdf($1, inv_gamma($3, scale = 2))",
                                            "logpdf($1, root_inv_gamma(3, scale = $3))",
                                            "logpdf($1, inv_gamma($3, scale = exp($2)))",
                                            "logpdf($1, root_inv_gamma(2.5, scale = exp($2 * $4)))",
                                            "logpdf($1, lognormal($4, sd = $3))",
                                            "logpdf($1, inv_gaussian(1 + $4, $3))",
                                            "logpdf($1, pareto($3, min = 0.2))",
                                            "logpdf($1, normal(-$4, sd = 20 / $3) within(0, inf))",
                                            "logpdf($2, beta($3, 1 + $4))"};
    if (!can_loop(d, SHAPE(ITEMS, FEW)))
        return NO_TERM;
    const char *shared = fitted(d, centre, reals(-80, 80)).text;
    const char *index, *generator = over(d, ITEMS, &index);
    const struct array *values =
        one_in(d, 2) ? variable(d, REAL, SHAPE(ITEMS)) : data(d, REAL, SHAPE(ITEMS));
    const char *wave = TEXT(d, "sin(%s)", read_at(d, values, "[%s]", index).text);
    const char *parts[] = {TEXT(d, "(1.5 + %s)", wave), TEXT(d, "(0.5 + %s / 3)", wave),
                           TEXT(d, "(2^(6.5 + 8.5 * sin(%s)))", shared),
                           TEXT(d, "(0.5 + cos(%s) / 3)", shared)};
    if (one_in(d, 3))
        generator = TEXT(d, "%s if %s", generator, any_condition(d).text);
    return summed(d, term(d, reals(-1e8, 1e8), "%s", substituted(d, PICK(d, densities), parts)),
                  d->extent[ITEMS], generator);
}

static struct term shared_densities(struct draft *d)
{
    return sum_of_shared_densities(d, term_in(d, reals(-4, 4)));
}

/* Terms that one kernel works out: shifted factors, and sums over neighbours. */
static struct term fused_terms(struct draft *d)
{
    /* $1 and $2 are variables at the index, $3 is one at a neighbour, and $4 is the same for all
     * terms. */
    static const char *const terms[] = {
        "($1 + $4) * ($2 + 0.5)", "($1 + 0.1) / (12 + $2)", "($1 + $4) * ($3 + 0.5) / ($2 + 11.5)",
        "($1 + 0.5) * $3 * ($4 + $2)", "($3 + $4) / (($2 + 12.5) * ($2 + 13))"};
    if (!can_loop(d, SHAPE(ITEMS, FEW)))
        return NO_TERM;
    const struct term shared = term_in(d, reals(-4, 4));
    const char *index, *generator = over(d, ITEMS, &index), *neighbours = NULL;
    const struct array *x = variable(d, REAL, SHAPE(ITEMS));
    for (size_t k = below(d, 5); k < 5; k++) {
        const char *near =
            one_in(d, 2) ? TEXT(d, "(%s + %zu) %% N + 1", index, k)
                         : read_at(d, data(d, label_kind(ITEMS), SHAPE(ITEMS)), "[%s]", index).text;
        const char *own = read_at(d, x, "[%s]", near).text;
        neighbours = neighbours ? TEXT(d, "%s + %s", neighbours, own) : own;
    }
    const char *values[] = {read_at(d, x, "[%s]", index).text,
                            read_at(d, variable(d, SMALL, SHAPE(ITEMS)), "[%s]", index).text,
                            TEXT(d, "(%s)", neighbours), TEXT(d, "(%s)", shared.text)};
    return summed(d,
                  term(d, reals(-1, 1), "sin((%s) / 64)", substituted(d, PICK(d, terms), values)),
                  d->extent[ITEMS], generator);
}

/* Dear terms of few different data, which are summed once for each class. */
static struct term repeated_terms(struct draft *d)
{
    /* $1 and $2 are bits, $3 is a variable at a label, and $4 is a row of bits times a vector. */
    static const char *const terms[] = {
        "sin($1 * $3) + tanh($3 - $2)", "if $1 == 1 then cos($3) else exp(-abs($3 - $2))",
        "tanh($4) * sin($1 + $4)", "if $1 != $2 then sin($4) else $1 * cos($3)"};
    if (!can_loop(d, SHAPE(ITEMS, FEW)))
        return NO_TERM;
    const struct array *effects = variable(d, REAL, SHAPE(FEW));
    const char *all = read_whole(d, effects).text, *index, *generator = over(d, ITEMS, &index);
    const char *values[4];
    for (int k = 0; k < 2; k++)
        values[k] = read_at(d, data(d, BIT, SHAPE(ITEMS)), "[%s]", index).text;
    const struct array *labels = data(d, label_kind(FEW), SHAPE(ITEMS));
    values[2] = read_at(d, effects, "[%s]", read_at(d, labels, "[%s]", index).text).text;
    values[3] = TEXT(d, "dot(%s[%s, :], %s)", data(d, BIT, SHAPE(ITEMS, FEW))->name, index, all);
    d->work += d->at.trips * d->extent[FEW];
    return summed(d, term(d, reals(-2, 2), "%s", substituted(d, PICK(d, terms), values)),
                  d->extent[ITEMS], generator);
}

static const char *label_at(struct draft *d, enum axis groups, const char *index)
{
    const enum kind kind = label_kind(groups);
    const struct array *labels =
        one_in(d, 3) ? variable(d, kind, SHAPE(ITEMS)) : data(d, kind, SHAPE(ITEMS));
    return read_at(d, labels, "[%s]", index).text;
}

struct term group_sum(struct draft *d, enum axis groups, const char *group, struct term centre)
{
    /* $1 and $3 are labels, $2 is the group, and $4 is a further condition. */
    static const char *const tests[] = {
        "$2 == $1",
        "$1 == $2 and $4",
        "$4 and $1 == $2",
        "$1 == $2 or $3 == $2",
        "$1 == $2 and $3 != $2",
        "$1 - 1 == $2",
        "$1 / 2 == $2",
        "not ($1 != $2 or $4)",
        "(if $4 then $1 == $2 else $3 == $2)",
    };
    if (!can_loop(d, SHAPE(ITEMS)))
        return NO_TERM;
    const enum axis second = short_axis(d, 33);
    const char *second_group = index_into(d, second);
    const char *index, *generator = over(d, ITEMS, &index);
    const char *values[MOST_HOLES] = {label_at(d, groups, index), group};
    values[2] = label_at(d, groups, index);
    const char *pattern = one_in(d, 2) ? "$1 == $2" : PICK(d, tests);
    if (strstr(pattern, "$4"))
        values[3] = one_in(d, 2) ? TEXT(d, "%s == %s", label_at(d, second, index), second_group)
                                 : any_condition(d).text;
    const char *test = substituted(d, pattern, values);

    struct term t;
    const size_t way = below(d, 8);
    if (way < 4) {
        t = summarisable(d, centre);
    } else if (way == 4) {
        t = any_function_of(d, residual(d, fitted(d, centre, reals(-400, 400))));
    } else if (way == 5) {
        /* The other end of an edge. */
        const bool is_own = d->at.target && may_read(d, d->at.target) &&
                            d->at.target->shape.rank == 1 && d->at.target->shape.axis[0] == groups;
        t = read_at(d, is_own ? d->at.target : variable(d, any_kind(d), SHAPE(groups)), "[%s]",
                    values[2]);
    } else {
        t = one_in(d, 4) ? (struct term){"1", ints(1, 1)} : any_term(d);
    }
    if (one_in(d, 6))
        return summed(d, term(d, t.range, "(%s) * (%s)", test, t.text), d->extent[ITEMS],
                      generator);
    generator = TEXT(d, "%s if %s", generator, test);
    t.text = TEXT(d, "(%s)", t.text);
    return way < 4 ? summed(d, t, d->extent[ITEMS], generator)
                   : reduced(d, t, 0, d->extent[ITEMS], generator);
}

static struct term sum_of_group(struct draft *d)
{
    const enum axis axis =
        d->at.index_count ? d->at.indices[below(d, (size_t)d->at.index_count)].axis : GROUPS;
    const char *group = index_into(d, axis);
    return group_sum(d, axis, group, centre_at_hand(d));
}

/* A let with a sum for each group, or for each group and column. */
static struct term table_of_groups(struct draft *d)
{
    const enum axis column = one_in(d, 2) ? COLUMNS : FEW;
    const struct shape shape = one_in(d, 3) ? SHAPE(GROUPS) : SHAPE(GROUPS, column);
    const struct array *means = variable(d, one_in(d, 3) ? SMALL : REAL, shape);
    const struct definition definition = definition_begin(d, shape);
    const struct term centre = read_at(d, means, "%s", definition.loop.subscript);
    const struct context inside = d->at;
    const struct term sum = group_sum(d, GROUPS, definition.loop.index[0], centre);
    d->at = inside;
    return element(d, definition_end(d, &definition, LET, sum.text ? sum : centre));
}

static struct term sparse_sum(struct draft *d)
{
    const enum axis rows = short_axis(d, 65), axis = one_in(d, 2) ? rows : short_axis(d, 65);
    if (!can_loop(d, SHAPE(axis)))
        return NO_TERM;
    const char *row = index_into(d, rows), *index, *generator = over(d, axis, &index);
    const struct term w = read_at(d, data(d, SPARSE, SHAPE(rows, axis)), "[%s, %s]", row, index);
    const struct term t = any_term(d);
    if (one_in(d, 2))
        return reduced(d, t, 0, d->extent[axis], TEXT(d, "%s if %s != 0", generator, w.text));
    return summed(d, term(d, range_mul(w.range, t.range), "%s * %s", w.text, t.text),
                  d->extent[axis], generator);
}

struct term any_reduction(struct draft *d)
{
    static const struct form forms[] = {
        {5, plain_reduction},  {4, varying_range}, {2, two_indices},           {1, split_sum},
        {4, sum_of_squares},   {1, regression},    {2, sum_past_empty_groups}, {6, sum_of_group},
        {5, table_of_groups},  {2, sparse_sum},    {3, sum_of_logs},           {2, repeated_terms},
        {3, sum_of_densities}, {2, fused_terms},   {2, shared_densities},
    };
    return any_form(d, forms, GM_COUNT(forms));
}
