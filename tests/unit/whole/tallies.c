/* Tallies, most often over the variable whose conditional reads them. */
#include "terms.h"

#include <string.h>

/* NULL if no variable may be tallied here. */
static const struct array *tallied_variable(struct draft *d)
{
    const struct array *array = d->at.target;
    if (!array || !array->shape.rank || one_in(d, 4)) {
        const enum kind kind = any_kind(d);
        array = variable(d, kind, SHAPE(any_axis(d)));
    }
    const bool is_allowed = may_read(d, array) && !(array->reads.all & d->at.banned.tallied);
    return is_allowed && array->reads.all && can_loop(d, array->shape) ? array : NULL;
}

/* A tally that is being written. Its terms read `own`, and otherwise data alone. */
struct tally {
    struct definition definition;
    struct loop loop;
    struct term own;
    const struct array *array;
    const char *condition;
};

static struct tally tally_begin(struct draft *d, const struct array *array, struct shape shape)
{
    struct tally tally = {definition_begin(d, shape), .array = array, .condition = ""};
    tally.loop = open_loop(d, array->shape);
    tally.own = read_at(d, array, "%s", tally.loop.subscript);
    return tally;
}

static const struct array *tally_end(struct draft *d, const struct tally *tally,
                                     enum definition_kind kind, struct term t)
{
    const double count = cells(d, tally->array->shape);
    const char *ranges = tally->loop.ranges + 1;
    d->at.trips /= count;
    return definition_end(d, &tally->definition, kind,
                          term(d, range_sum(t.range, count), "sum(%s for %.*s%s)", t.text,
                               (int)strlen(ranges) - 1, ranges, tally->condition));
}

/* Data or another variable, at the tally's first index. */
static struct term beside(struct draft *d, const struct tally *tally, enum kind kind)
{
    const struct shape shape = SHAPE(tally->array->shape.axis[0]);
    const struct array *array = data_or_variable(d, kind, shape);
    if (array->reads.all & d->at.banned.tallied)
        array = data(d, kind, shape);
    return read_at(d, array, "[%s]", tally->loop.index[0]);
}

static struct term tally_term(struct draft *d, const struct tally *tally)
{
    struct term t = one_in(d, 3) ? any_function_of(d, tally->own) : tally->own;
    if (one_in(d, 2))
        t = any_operator_on(d, t, beside(d, tally, any_kind(d)));
    return fitted(d, t, t.range.is_int ? ints(-1e7, 1e7) : reals(-1e12, 1e12));
}

static struct term total(struct draft *d)
{
    const struct array *array = tallied_variable(d);
    if (!array)
        return NO_TERM;
    struct tally tally = tally_begin(d, array, SCALAR);
    if (one_in(d, 3))
        tally.condition = TEXT(d, " if %s > 0", tally_term(d, &tally).text);
    return element(d, tally_end(d, &tally, TALLY, tally_term(d, &tally)));
}

/* By one or two labels, of which the variable itself may be the first. */
static struct term keyed(struct draft *d)
{
    const struct array *array = tallied_variable(d);
    if (!array)
        return NO_TERM;
    const bool is_label = array->kind >= LABEL && d->extent[array->kind - LABEL] <= 33;
    struct shape shape = SHAPE(is_label ? (enum axis)(array->kind - LABEL) : short_axis(d, 33));
    if (one_in(d, 3))
        shape.axis[shape.rank++] = short_axis(d, 9);
    if (cells(d, shape) * cells(d, array->shape) > 40000)
        return NO_TERM;
    struct tally tally = tally_begin(d, array, shape);
    for (int k = 0; k < shape.rank; k++) {
        const struct term key =
            is_label && k == 0 ? tally.own : beside(d, &tally, label_kind(shape.axis[k]));
        tally.condition = TEXT(d, "%s %s %s == %s", tally.condition, k ? "and" : "if", key.text,
                               tally.definition.loop.index[k]);
    }
    struct term t = tally_term(d, &tally);
    if (is_label)
        t = one_in(d, 2) ? (struct term){"1", ints(1, 1)} : beside(d, &tally, any_kind(d));
    return element(d, tally_end(d, &tally, TALLY, t));
}

/* The fit of a regression: each term adds to every element. It is often read as a residual. */
static struct term fit(struct draft *d)
{
    const struct array *array = tallied_variable(d);
    const enum axis rows = any_axis(d);
    if (!array || !can_loop(d, SHAPE(rows, array->shape.axis[0])) || array->shape.rank > 1)
        return NO_TERM;
    const enum axis columns = array->shape.axis[0];
    const struct array *x = data(d, one_in(d, 3) ? SMALL : REAL, SHAPE(rows, columns));
    const struct tally tally = tally_begin(d, array, SHAPE(rows));
    const struct term cell =
        read_at(d, x, "[%s, %s]", tally.definition.loop.index[0], tally.loop.index[0]);
    const struct term t =
        term(d, range_mul(cell.range, tally.own.range), "%s * %s", cell.text, tally.own.text);
    const bool is_residual = !one_in(d, 3);
    const struct array *fitted_values =
        tally_end(d, &tally, is_residual ? PARTIAL_TALLY : TALLY, t);
    if (!is_residual)
        return element(d, fitted_values);
    const char *column = index_into(d, columns), *row = open_index(d, rows);
    const struct term y = read_at(d, data(d, x->kind, SHAPE(rows)), "[%s]", row);
    const struct term f = read_at(d, fitted_values, "[%s]", row);
    return term(d, range_sum(range_mul(x->range, range_sub(y.range, f.range)), d->extent[rows]),
                "sum(%s[%s, %s] * (%s - %s) for %s in 1:%s)", x->name, row, column, y.text, f.text,
                row, extent_name(rows));
}

/* Now and then a term swallows the others, or is infinite. They must be there when it leaves. */
static struct term with_huge_terms(struct draft *d)
{
    static const char *const huge[] = {"1e20", "-1e17", "1e300", "1e9", "inf", "-inf"};
    const struct array *array = tallied_variable(d);
    if (!array)
        return NO_TERM;
    const struct tally tally = tally_begin(d, array, SCALAR);
    const struct term usual = tally_term(d, &tally);
    const struct term t = term(d, usual.range, "(if %s <= 2 and %s > 0.7 then %s else %s)",
                               tally.loop.index[0], tally.own.text, PICK(d, huge), usual.text);
    const struct term sum = element(d, tally_end(d, &tally, PARTIAL_TALLY, t));
    return term(d, reals(-1e5, 1e5), "min(max(%s, -1e5), 1e5)", sum.text);
}

struct term any_tally(struct draft *d)
{
    static const struct form forms[] = {{2, total}, {4, keyed}, {2, fit}, {1, with_huge_terms}};
    return any_form(d, forms, GM_COUNT(forms));
}
