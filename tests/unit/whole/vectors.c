/* Arrays as values: slices, gathers, comprehensions and linear algebra. */
#include "claims.h"

#include <string.h>

enum { LARGEST_FACTORISED = 9 };

static struct term any_vector(struct draft *d, enum axis axis);

static struct term whole_vector(struct draft *d, enum axis axis)
{
    return read_whole(d, data_or_variable(d, any_kind(d), SHAPE(axis)));
}

static struct term slice(struct draft *d, enum axis axis)
{
    const enum axis other = short_axis(d, 9);
    const bool is_row = one_in(d, 2);
    const struct array *matrix =
        data_or_variable(d, any_kind(d), is_row ? SHAPE(other, axis) : SHAPE(axis, other));
    return read_at(d, matrix, is_row ? "[%s, :]" : "[:, %s]", index_into(d, other));
}

static struct term gather(struct draft *d, enum axis axis)
{
    const enum axis from = any_axis(d);
    const struct term labels = read_whole(d, data_or_variable(d, label_kind(from), SHAPE(axis)));
    return read_at(d, variable(d, any_kind(d), SHAPE(from)), "[%s]", labels.text);
}

static struct term comprehension(struct draft *d, enum axis axis)
{
    if (!can_loop(d, SHAPE(axis)))
        return NO_TERM;
    const char *index = open_index(d, axis);
    d->at.depth++;
    const struct term t = any_term(d);
    return term(d, t.range, "[%s for %s in 1:%s]", t.text, index, extent_name(axis));
}

static struct term whole_let(struct draft *d, enum axis axis)
{
    d->at.trips *= d->extent[axis];
    const struct array *let = any_of(d, &d->lets);
    d->at.trips /= d->extent[axis];
    return let && let->shape.rank == 1 && let->shape.axis[0] == axis ? read_whole(d, let) : NO_TERM;
}

static struct term function_of_vector(struct draft *d, enum axis axis)
{
    return any_function_of(d, any_vector(d, axis));
}

static struct term operation(struct draft *d, enum axis axis)
{
    const struct term a = any_vector(d, axis);
    d->at.trips *= d->extent[axis];
    const struct term scalar = one_in(d, 2) ? any_term(d) : NO_TERM;
    d->at.trips /= d->extent[axis];
    return any_operator_on(d, a, scalar.text ? scalar : any_vector(d, axis));
}

static struct term product(struct draft *d, enum axis axis)
{
    static const char *const patterns[] = {"($1 @ $2)", "($2 @ transpose($1))",
                                           "sum($1[:, column] * $2[column] for column in 1:$3)"};
    const enum axis inner = any_axis(d);
    if (!can_loop(d, SHAPE(axis, inner)))
        return NO_TERM;
    const struct term a = read_whole(d, data_or_variable(d, REAL, SHAPE(axis, inner)));
    const size_t way = below(d, GM_COUNT(patterns));
    d->at.trips *= d->extent[axis];
    const struct term v = way == 2 ? whole_vector(d, inner) : any_vector(d, inner);
    return (struct term){
        substituted(d, patterns[way], (const char *[]){a.text, v.text, extent_name(inner)}),
        range_sum(range_mul(a.range, v.range), d->extent[inner])};
}

static struct term rearranged(struct draft *d, enum axis axis)
{
    static const char *const patterns[] = {
        "rank($1)",
        "order($1)",
        "sort($1)",
        "cumsum($1)",
        "vec(reshape($1, 1, $2))",
        "concat(sort($1)[2:$2], min($1))",
    };
    enum { FIRST_OF_VALUES = 2 };
    const size_t way = below(d, GM_COUNT(patterns));
    if (!can_loop(d, SHAPE(axis, axis)))
        return NO_TERM;
    d->at.trips *= d->extent[axis];
    const struct term v = any_vector(d, axis);
    return (struct term){substituted(d, patterns[way], (const char *[]){v.text, extent_name(axis)}),
                         way < FIRST_OF_VALUES ? ints(1, d->extent[axis])
                                               : range_sum(v.range, d->extent[axis])};
}

static bool can_factorise(const struct draft *d, enum axis axis)
{
    return d->extent[axis] <= LARGEST_FACTORISED && can_loop(d, SHAPE(axis, axis, axis));
}

static struct term solution(struct draft *d, enum axis axis)
{
    static const char *const patterns[] = {"solve($1, $2)", "(inverse($1) @ $2)",
                                           "(cholesky($1) @ $2)", "($1 @ $2)"};
    if (!can_factorise(d, axis))
        return NO_TERM;
    d->at.trips *= d->extent[axis];
    const char *values[2] = {definite_matrix(d, axis).text};
    values[1] = vector_in(d, axis, reals(-80, 80)).text;
    return (struct term){substituted(d, PICK(d, patterns), values), reals(-2000, 2000)};
}

static struct term any_vector(struct draft *d, enum axis axis)
{
    static struct term (*const forms[])(struct draft *, enum axis) = {
        whole_vector,       slice,     gather,     comprehension, comprehension,
        whole_let,          whole_let, operation,  operation,     product,
        function_of_vector, solution,  rearranged, vector_call,
    };
    const struct branch branch = branch_begin(d);
    const bool may_open = !branch.is_pruned && d->at.depth-- > 0;
    struct term v = may_open ? PICK(d, forms)(d, axis) : NO_TERM;
    if (!v.text)
        v = whole_vector(d, axis);
    v = fitted(d, v, v.range.is_int ? ints(-1e5, 1e5) : reals(-1e12, 1e12));
    branch_end(d, &branch);
    return v;
}

struct term vector_in(struct draft *d, enum axis axis, struct range range)
{
    return fitted(d, any_vector(d, axis), range);
}

struct term definite_matrix(struct draft *d, enum axis axis)
{
    const char *size = extent_name(axis);
    const struct context at = d->at;
    const struct array *drawn = one_in(d, 3) ? variable(d, DEFINITE, SHAPE(axis, axis)) : NULL;
    const char *text;
    d->at.trips *= d->extent[axis];
    if (drawn && !drawn->is_data) {
        const char *name = read_whole(d, drawn).text;
        text = TEXT(d, "(%s / sum(abs(%s)) + identity(%s))", name, name, size);
    } else if (one_in(d, 2)) {
        const enum axis rows = short_axis(d, 33);
        const struct term x =
            fitted(d, read_whole(d, data_or_variable(d, REAL, SHAPE(rows, axis))), reals(-3, 3));
        text = TEXT(d, "(transpose(%s) @ %s / %.0f + identity(%s))", x.text, x.text,
                    2 * cells(d, SHAPE(rows, axis)), size);
    } else {
        const char *v = vector_in(d, axis, reals(-2, 2)).text;
        text = TEXT(d, "(outer(%s, %s) / %s + diag(%s))", v, v, size,
                    vector_in(d, axis, reals(0.5, 4)).text);
    }
    d->at = at;
    return (struct term){text, reals(-8, 8)};
}

static struct term of_vectors(struct draft *d)
{
    static const char *const patterns[] = {
        "sum($1)",      "min($1)",   "max($1)",
        "dot($1, $2)",  "($1 @ $2)", "sum(columns(1, $1, $2))",
        "sum($1 * $2)", "mean($1)",  "log_sum_exp($1)",
        "median($1)",
    };
    enum { FIRST_REAL = 7 };
    const enum axis axis = any_axis(d);
    if (!can_loop(d, SHAPE(axis)))
        return NO_TERM;
    const size_t way = below(d, GM_COUNT(patterns));
    const struct term a = any_vector(d, axis);
    const struct term b = strstr(patterns[way], "$2") ? any_vector(d, axis) : a;
    const double most = (range_size(a.range) + 3) * (range_size(b.range) + 3) * d->extent[axis];
    return (struct term){substituted(d, patterns[way], (const char *[]){a.text, b.text}),
                         {a.range.is_int && b.range.is_int && way < FIRST_REAL, -most, most}};
}

static struct term of_varying_slice(struct draft *d)
{
    static const char *const patterns[] = {"sum($1[1:$3])", "sum($1[$3:$4])", "max($1[1:$3])",
                                           "dot($1[1:$3 - 1], $2[1:$3 - 1])",
                                           "($1[2:$4] @ $2[1:$4 - 1])"};
    const enum axis axis = any_axis(d);
    if (!can_loop(d, SHAPE(axis)))
        return NO_TERM;
    const struct term a = whole_vector(d, axis), b = whole_vector(d, axis);
    const char *values[] = {a.text, b.text, index_into(d, axis), extent_name(axis)};
    const struct range each = range_join(a.range, range_mul(a.range, b.range));
    return (struct term){substituted(d, PICK(d, patterns), values),
                         range_sum(each, d->extent[axis])};
}

/* $1 is a definite matrix, and $2 a vector. */
static struct term of_matrix(struct draft *d)
{
    static const char *const patterns[] = {
        "log_det($1)",
        "trace($1)",
        "($2 @ $1 @ $2)",
        "dot($2, solve($1, $2))",
        "sum(inverse($1))",
        "sum($1 @ $1)",
        "log_det(kronecker($1, [[2, 1], [1, 2]]))",
        "logpdf($2, mvnormal($2 * 0.5, cov = $1))",
        "logpdf($2, mvnormal(info = $2, prec = $1))",
    };
    const enum axis axis = short_axis(d, LARGEST_FACTORISED);
    if (!can_factorise(d, axis))
        return NO_TERM;
    const char *values[2] = {definite_matrix(d, axis).text};
    values[1] = vector_in(d, axis, reals(-4, 4)).text;
    return (struct term){substituted(d, PICK(d, patterns), values), reals(-2000, 2000)};
}

struct term scalar_of_arrays(struct draft *d)
{
    static const struct form forms[] = {{4, of_vectors}, {2, of_varying_slice}, {2, of_matrix}};
    return any_form(d, forms, GM_COUNT(forms));
}
