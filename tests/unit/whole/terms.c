/* Scalar terms: elements, operators, functions, conditions and lets. */
#include "claims.h"

#include <glib.h>
#include <math.h>

/* No product of two such ints, nor a sum of them, passes 2^53. */
#define ANY_INT INTS(-1e7, 1e7)
#define ANY_REAL REALS(-1e12, 1e12)
#define MODEST REALS(-300, 300)
#define TRUTH INTS(0, 1)

struct function {
    struct pattern pattern;
    struct range image;
};

/* They work element by element. */
static const struct function unary_functions[] = {
    {{"sqrt($1)", {REALS(0, 1e6)}}, REALS(0, 1000)},
    {{"exp($1)", {REALS(-80, 6)}}, REALS(0, 404)},
    {{"exp(-abs($1))", {ANY_REAL}}, REALS(0, 1)},
    {{"log($1)", {REALS(1e-12, 1e4)}}, REALS(-28, 10)},
    {{"log(abs($1) + 0.5)", {ANY_REAL}}, REALS(-1, 28)},
    {{"log1p($1)", {REALS(-0.9, 500)}}, REALS(-3, 7)},
    {{"expm1($1)", {REALS(-80, 4)}}, REALS(-1, 54)},
    {{"sin($1)", {REALS(-1e5, 1e5)}}, REALS(-1.01, 1.01)},
    {{"cos($1)", {REALS(-1e5, 1e5)}}, REALS(-1.01, 1.01)},
    {{"tan($1)", {REALS(-1.5, 1.5)}}, REALS(-15, 15)},
    {{"tanh($1)", {ANY_REAL}}, REALS(-1, 1)},
    {{"asin($1)", {REALS(-0.99, 0.99)}}, REALS(-1.6, 1.6)},
    {{"acos($1)", {REALS(-0.99, 0.99)}}, REALS(0, 3.2)},
    {{"atan($1)", {ANY_REAL}}, REALS(-1.6, 1.6)},
    {{"sinh($1)", {REALS(-6, 6)}}, REALS(-202, 202)},
    {{"cosh($1)", {REALS(-6, 6)}}, REALS(0.99, 202)},
    {{"asinh($1)", {MODEST}}, REALS(-7, 7)},
    {{"acosh($1)", {REALS(1.01, 300)}}, REALS(0, 7)},
    {{"atanh($1)", {REALS(-0.99, 0.99)}}, REALS(-3, 3)},
    {{"lgamma($1)", {REALS(0.01, 40)}}, REALS(-1, 107)},
    {{"lgamma(abs($1) + 0.5)", {REALS(-400, 400)}}, REALS(-1, 2100)},
    {{"digamma($1)", {REALS(0.1, 40)}}, REALS(-11, 4)},
    {{"logit($1)", {REALS(0.01, 0.99)}}, REALS(-5, 5)},
    {{"inv_logit($1)", {ANY_REAL}}, REALS(0, 1)},
    {{"log1p_exp($1)", {MODEST}}, REALS(0, 301)},
    {{"floor($1)", {MODEST}}, INTS(-300, 300)},
    {{"ceil($1)", {MODEST}}, INTS(-300, 300)},
    {{"round($1)", {MODEST}}, INTS(-300, 300)},
    {{"round($1 / 2)", {MODEST}}, INTS(-150, 150)},
    {{"abs($1)", {INTS(-400, 400)}}, INTS(0, 400)},
    {{"(-$1)", {INTS(-400, 400)}}, INTS(-400, 400)},
    {{"(-$1)", {MODEST}}, MODEST},
    {{"($1^2)", {REALS(-80, 80)}}, REALS(0, 6400)},
    {{"($1^3)", {REALS(-12, 12)}}, REALS(-1729, 1729)},
    {{"($1^-1)", {REALS(0.1, 1e4)}}, REALS(0, 11)},
    {{"($1^0.5)", {REALS(0, 400)}}, REALS(0, 21)},
    {{"(2^$1)", {REALS(-12, 12)}}, REALS(0, 4097)},
    {{"($1 * pi)", {REALS(-80, 80)}}, MODEST},
    {{"($1 % 3)", {ANY_INT}}, INTS(0, 2)},
    {{"($1 % -4)", {ANY_INT}}, INTS(-3, 0)},
    {{"($1 % 1.5)", {MODEST}}, REALS(0, 1.5)},
};

// clang-format off
static const struct function scalar_functions[] = {
    {{"($1^$2)", {REALS(0.25, 4), REALS(-4, 4)}}, REALS(0, 257)},
    {{"($1^$2)", {REALS(-3, 3), INTS(0, 4)}}, REALS(-82, 82)},
    {{"($1 % $2)", {ANY_INT, INTS(1, 12)}}, INTS(0, 11)},
    {{"($1 % $2)", {ANY_INT, INTS(-7, -1)}}, INTS(-6, 0)},
    {{"floor($1 / $2)", {INTS(-400, 400), INTS(1, 49)}}, INTS(-400, 400)},
    {{"atan2($1, $2)", {MODEST, REALS(0.1, 40)}}, REALS(-1.6, 1.6)},
    {{"atan2($1, $2)", {REALS(0.1, 40), MODEST}}, REALS(0, 3.2)},
    {{"lbeta($1, $2)", {REALS(0.1, 20), REALS(0.1, 20)}}, REALS(-30, 4)},
    {{"lchoose($1 + $2, $2)", {INTS(0, 20), INTS(0, 9)}}, REALS(-1, 17)},
    {{"pdf($1, normal($2, sd = $3))", {MODEST, MODEST, REALS(0.25, 4)}}, REALS(0, 2)},
    {{"logpdf($1, normal($2, prec = $3))", {MODEST, MODEST, REALS(0.25, 4)}}, REALS(-1e6, 1)},
    {{"logpdf($1, gamma($2, rate = $3))", {REALS(0.1, 9), REALS(0.5, 9), REALS(0.25, 4)}}, MODEST},
    {{"logpdf($1, beta($2, $3))", {REALS(0.1, 0.9), REALS(0.5, 9), REALS(0.5, 9)}}, MODEST},
    {{"logpdf($1, student_t($2, $3, 2))", {MODEST, REALS(1, 9), MODEST}}, MODEST},
    {{"logpdf($1, poisson($2))", {INTS(0, 20), REALS(0.1, 20)}}, MODEST},
    {{"logpdf($1, bernoulli(logit = $2))", {TRUTH, REALS(-80, 80)}}, MODEST},
    {{"pdf($1, binomial($2, $3))", {INTS(-4, 11), INTS(0, 9), REALS(0, 1)}}, REALS(0, 1.01)},
    {{"cdf($1, normal($2, var = $3))", {MODEST, MODEST, REALS(0.25, 4)}}, REALS(0, 1.01)},
    {{"cdf($1, poisson($2))", {INTS(-4, 11), REALS(0, 9)}}, REALS(0, 1.01)},
    {{"logpdf($1, poisson(2 * exp($2)))", {INTS(0, 9), REALS(-3, 2)}}, MODEST},
    {{"logpdf($1, binomial(9, inv_logit($2)))", {INTS(0, 9), REALS(-4, 4)}}, MODEST},
    {{"quantile($1, gamma($2, rate = 2))", {REALS(0.01, 0.99), REALS(1, 9)}}, REALS(0, 20)},
    {{"logprob($1, $1 + 1, laplace($2, 2))", {REALS(-9, 9), REALS(-9, 9)}}, MODEST},
};
// clang-format on

struct term any_form(struct draft *d, const struct form *forms, size_t count)
{
    enum { TRIES = 4 };
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += forms[i].weight;
    const struct context at = d->at;
    struct term t = NO_TERM;
    for (int tried = 0; tried < TRIES && !t.text; tried++) {
        const struct form *form = forms;
        for (size_t rest = below(d, total); rest >= form->weight; form++)
            rest -= form->weight;
        t = form->write(d);
        d->at = at;
    }
    return t;
}

const char *substituted(struct draft *d, const char *text, const char *const *values)
{
    g_autoptr(GString) result = g_string_new("");
    for (const char *c = text; *c; c++)
        if (*c == '$')
            g_string_append(result, values[*++c - '1']);
        else
            g_string_append_c(result, *c);
    return gm_arena_text(d->arena, result->str, result->len);
}

int hole_count(const struct pattern *pattern)
{
    int count = 0;
    while (count < MOST_HOLES && pattern->holes[count].lo < pattern->holes[count].hi)
        count++;
    return count;
}

const char *filled(struct draft *d, const struct pattern *pattern)
{
    const char *values[MOST_HOLES] = {0};
    for (int k = 0; k < hole_count(pattern); k++)
        values[k] = term_in(d, pattern->holes[k]).text;
    return substituted(d, pattern->text, values);
}

static struct term number(struct draft *d, double value, bool is_int)
{
    return term(d, (struct range){is_int, value, value}, value < 0 ? "(%.15g)" : "%.15g", value);
}

static struct term constant_in(struct draft *d, struct range range)
{
    const double lo = fmax(range.lo, fmin(-4, range.hi)), hi = fmin(range.hi, fmax(lo, 0) + 5);
    if (range.is_int)
        return number(d, between(d, (int)lo, (int)hi), true);
    const double value = lo + (hi - lo) * between(d, 0, 10) / 10;
    return number(d, fmin(fmax(round(value * 100) / 100, lo), hi), false);
}

static struct term clamped(struct draft *d, struct term t, struct range range)
{
    return term(d, range, "min(max(%s, %.15g), %.15g)", t.text, range.lo, range.hi);
}

static struct term fitted_real(struct draft *d, struct term t, struct range range)
{
    /* The margin is for rounding. A wide range is used only near 0, where functions vary. */
    const double lo = fmax(range.lo, -300), hi = fmin(range.hi, lo < 0 ? 300 : lo + 40);
    const double middle = (lo + hi) / 2, reach = 0.48 * (hi - lo);
    const double divisor = ceil(range_size(t.range) / reach);
    const size_t way = below(d, 8);
    if (way == 0)
        return clamped(d, t, range);
    if (way <= 4 && divisor <= 1e5)
        return term(d, reals(lo, hi), "(%g + %s / %.0f)", middle, t.text, fmax(divisor, 1));
    const bool may_wrap = way % 2 && range_size(t.range) < 1e7;
    return term(d, reals(lo, hi), "(%g + %.3g * %s(%s / 8))", middle, reach,
                may_wrap ? "sin" : "tanh", t.text);
}

struct term fitted(struct draft *d, struct term t, struct range range)
{
    if (range.is_int && !t.range.is_int) {
        t = fitted(d, t, (struct range)ANY_REAL);
        t = term(d, ints(floor(t.range.lo), floor(t.range.hi)), "floor(%s)", t.text);
    }
    if (t.range.lo >= range.lo && t.range.hi <= range.hi)
        return t;
    if (!range.is_int)
        return fitted_real(d, t, range);
    if (one_in(d, 4))
        return clamped(d, t, range);
    const double lo = fmax(range.lo, -50), count = fmin(range.hi - lo + 1, 101);
    return term(d, ints(lo, lo + count - 1), "(%s %% %.0f + %.0f)", t.text, count, lo);
}

struct term any_function_of(struct draft *d, struct term t)
{
    const struct function *f = &PICK(d, unary_functions);
    t = fitted(d, t, f->pattern.holes[0]);
    return (struct term){substituted(d, f->pattern.text, &t.text), f->image};
}

static struct term tamed(struct draft *d, struct term t)
{
    return fitted(d, t, t.range.is_int ? (struct range)ANY_INT : (struct range)ANY_REAL);
}

static struct term compared(struct draft *d, struct term a, struct term b)
{
    static const char *const signs[] = {"==", "!=", "<", "<=", ">", ">="};
    return term(d, ints(0, 1), "(%s %s %s)", a.text, PICK(d, signs), b.text);
}

struct term any_operator_on(struct draft *d, struct term a, struct term b)
{
    a = tamed(d, a);
    b = tamed(d, b);
    switch (below(d, 12)) {
    case 0:
        return term(d, range_join(a.range, b.range), "min(%s, %s)", a.text, b.text);
    case 1:
        return term(d, range_join(a.range, b.range), "max(%s, %s)", a.text, b.text);
    case 2:
        return compared(d, a, b);
    case 3:
    case 4:
        b = fitted(d, b, reals(b.range.lo > 0 ? 1e-12 : 0.25, 1e4));
        return term(d, range_mul(a.range, reals(0, 1.01 / b.range.lo)), "(%s / %s)", a.text,
                    b.text);
    case 5:
    case 6:
    case 7:
        return term(d, range_mul(a.range, b.range), "(%s * %s)", a.text, b.text);
    case 8:
    case 9:
        return term(d, range_sub(a.range, b.range), "(%s - %s)", a.text, b.text);
    default:
        return term(d, range_add(a.range, b.range), "(%s + %s)", a.text, b.text);
    }
}

/* Mostly one that the indices of the context run over. */
static struct shape shape_at_hand(struct draft *d)
{
    struct shape shape = {0};
    for (int k = 0; k < d->at.index_count && shape.rank < 3; k++)
        if (!one_in(d, 3))
            shape.axis[shape.rank++] = d->at.indices[k].axis;
    return one_in(d, 5) || cells(d, shape) > 3500 ? any_shape(d) : shape;
}

static struct term constant(struct draft *d)
{
    return constant_in(d, (struct range){one_in(d, 2), -4, 5});
}

static struct term index_value(struct draft *d)
{
    if (!d->at.index_count)
        return NO_TERM;
    const struct index index = d->at.indices[below(d, (size_t)d->at.index_count)];
    return (struct term){index.name, ints(1, d->extent[index.axis])};
}

static struct term data_element(struct draft *d)
{
    const enum kind kind = any_kind(d);
    return element(d, data(d, kind, shape_at_hand(d)));
}

static struct term variable_element(struct draft *d)
{
    const enum kind kind = any_kind(d);
    const struct array *array = one_in(d, 3) ? NULL : any_of(d, &d->variables);
    return element(d, array ? array : variable(d, kind, shape_at_hand(d)));
}

static struct term target_element(struct draft *d)
{
    return d->at.target && may_read(d, d->at.target) ? element(d, d->at.target) : NO_TERM;
}

static struct term let_element(struct draft *d)
{
    const struct array *let = any_of(d, &d->lets);
    return let ? element(d, let) : NO_TERM;
}

static struct term argument(struct draft *d)
{
    return d->at.argument;
}

static struct term leaf(struct draft *d)
{
    static const struct form forms[] = {
        {1, constant},       {1, index_value}, {4, data_element}, {8, variable_element},
        {2, target_element}, {3, let_element}, {3, argument},
    };
    const struct term t = any_form(d, forms, GM_COUNT(forms));
    return t.text ? t : constant(d);
}

static struct term operation(struct draft *d)
{
    const struct term a = any_term(d), b = any_term(d);
    return any_operator_on(d, a, b);
}

static struct term unary_function(struct draft *d)
{
    return any_function_of(d, any_term(d));
}

static struct term scalar_function(struct draft *d)
{
    const struct function *f = &PICK(d, scalar_functions);
    return (struct term){filled(d, &f->pattern), f->image};
}

/* The optimiser makes a table of a function of one small int. */
static struct term function_of_small_int(struct draft *d)
{
    static const enum kind kinds[] = {SPIN, SMALL, SMALL, BIT, COUNT};
    const enum kind kind = PICK(d, kinds);
    const struct array *array = variable(d, kind, shape_at_hand(d));
    struct term t = element(d, array);
    if (one_in(d, 2))
        t = any_operator_on(d, t, element(d, array));
    t = any_function_of(d, t);
    if (one_in(d, 3))
        t = any_operator_on(d, t, element(d, variable(d, REAL, SCALAR)));
    return one_in(d, 2) ? any_function_of(d, t) : t;
}

struct term any_condition(struct draft *d)
{
    const struct term a = any_term(d), b = one_in(d, 2) ? constant_in(d, ints(0, 2)) : any_term(d);
    const struct term test = compared(d, a, b);
    switch (below(d, 12)) {
    case 0:
        return term(d, test.range, "(not %s)", test.text);
    case 1:
        return term(d, test.range, "(%s and %s)", test.text, any_condition(d).text);
    case 2:
        return term(d, test.range, "(%s or %s)", test.text, any_condition(d).text);
    case 3:
        return term(d, test.range, "(%s %s %s)", a.text, one_in(d, 2) ? "and" : "or", b.text);
    default:
        return test;
    }
}

static struct term either(struct draft *d, const char *condition, struct term first)
{
    const struct term other = one_in(d, 2) ? number(d, 0, true) : any_term(d);
    return term(d, range_join(first.range, other.range), "(if %s then %s else %s)", condition,
                first.text, other.text);
}

static struct term choice(struct draft *d)
{
    const struct term condition = one_in(d, 6) ? any_term(d) : any_condition(d);
    return either(d, condition.text, any_term(d));
}

/* The untaken branch would read outside the array. */
static struct term guarded_neighbour(struct draft *d)
{
    if (!d->at.index_count)
        return NO_TERM;
    const struct index index = d->at.indices[below(d, (size_t)d->at.index_count)];
    const struct array *array = d->at.target;
    if (!array || !may_read(d, array) || array->shape.rank != 1 ||
        array->shape.axis[0] != index.axis)
        array = variable(d, any_kind(d), SHAPE(index.axis));
    const int lag = between(d, 1, 3);
    if (one_in(d, 2))
        return either(d, TEXT(d, "%s > %d", index.name, lag),
                      read_at(d, array, "[%s - %d]", index.name, lag));
    return either(d, TEXT(d, "%s + %d <= %s", index.name, lag, extent_name(index.axis)),
                  read_at(d, array, "[%s + %d]", index.name, lag));
}

/* The let is NaN wherever the guard fails. */
static struct term guarded_let(struct draft *d)
{
    const enum axis axis = any_axis(d);
    const struct array *array = variable(d, one_in(d, 2) ? REAL : SMALL, SHAPE(axis));
    const struct definition definition = definition_begin(d, SHAPE(axis));
    const struct term root =
        term(d, reals(0, 9), "sqrt(%s)", read_at(d, array, "%s", definition.loop.subscript).text);
    const struct array *let = definition_end(d, &definition, PARTIAL_LET, root);
    const char *index = index_into(d, axis);
    return either(d, TEXT(d, "%s >= 0", read_at(d, array, "[%s]", index).text),
                  read_at(d, let, "[%s]", index));
}

static struct term observed_cell(struct draft *d)
{
    const enum axis axis = short_axis(d, 300);
    const struct term cell = element(d, data_with_gaps(d, any_kind(d), SHAPE(axis)));
    return either(d, TEXT(d, "not is_na(%s)", cell.text), cell);
}

static struct term was_missing(struct draft *d)
{
    const struct array *array = any_of(d, &d->variables);
    return array && array->is_data ? term(d, ints(0, 1), "is_na(%s)", element(d, array).text)
                                   : NO_TERM;
}

static struct term new_let(struct draft *d)
{
    const struct definition definition = definition_begin(d, shape_at_hand(d));
    d->at.depth++;
    return element(d, definition_end(d, &definition, LET, any_term(d)));
}

struct term any_term(struct draft *d)
{
    static const struct form forms[] = {
        {10, leaf},
        {16, operation},
        {6, unary_function},
        {3, scalar_function},
        {4, function_of_small_int},
        {2, any_condition},
        {4, choice},
        {3, guarded_neighbour},
        {1, guarded_let},
        {1, observed_cell},
        {1, was_missing},
        {4, new_let},
        {2, element_of_pieces},
        {3, scalar_call},
        {18, any_reduction},
        {7, any_tally},
        {4, any_tie},
        {2, log_of_tiny},
        {6, scalar_of_arrays},
    };
    const struct branch branch = branch_begin(d);
    struct term t = branch.is_pruned ? number(d, 1, true) : NO_TERM;
    if (!t.text && d->at.depth-- > 0)
        t = any_form(d, forms, GM_COUNT(forms));
    t = tamed(d, t.text ? t : leaf(d));
    branch_end(d, &branch);
    return t;
}

struct term term_in(struct draft *d, struct range range)
{
    const struct branch branch = branch_begin(d);
    struct term t = NO_TERM;
    if (branch.is_pruned || one_in(d, 5))
        t = constant_in(d, range);
    else if (!range.is_int && range.lo == 0 && range.hi >= 1 && one_in(d, 2))
        t = edge_share(d);
    if (!t.text)
        t = fitted(d, any_term(d), range);
    branch_end(d, &branch);
    return t;
}
