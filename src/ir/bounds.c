#include "ir/bounds.h"

#include "ir/conditions.h"

#include <float.h>
#include <math.h>

struct bounds {
    double lo, hi;
    bool may_fail; /* beyond what the arguments pass on */
};

static const struct bounds anything = {-INFINITY, INFINITY, true};

static bool may_be_zero(const struct gm_expr *e)
{
    return e->lo <= 0 && e->hi >= 0;
}

/* A corner that is NaN lies between two that are not, or the result is no number at all. */
static struct bounds corners(double a, double b, double c, double d, bool may_fail)
{
    return (struct bounds){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d)), may_fail};
}

static struct bounds magnitude(const struct gm_expr *a)
{
    return (struct bounds){fmax(0, fmax(a->lo, -a->hi)), fmax(-a->lo, a->hi), false};
}

static struct bounds product(const struct gm_expr *a, const struct gm_expr *b)
{
    if (a == b) {
        const struct bounds size = magnitude(a);
        return (struct bounds){size.lo * size.lo, size.hi * size.hi, false};
    }
    const bool may_fail = (may_be_zero(a) && !gm_has_finite_bounds(b)) ||
                          (may_be_zero(b) && !gm_has_finite_bounds(a));
    struct bounds bounds =
        corners(a->lo * b->lo, a->lo * b->hi, a->hi * b->lo, a->hi * b->hi, may_fail);
    if (may_fail)
        bounds = corners(bounds.lo, bounds.hi, 0, 0, true);
    return bounds;
}

static struct bounds quotient(const struct gm_expr *a, const struct gm_expr *b)
{
    if (may_be_zero(b) || (!gm_has_finite_bounds(a) && !gm_has_finite_bounds(b)))
        return anything;
    return corners(a->lo / b->lo, a->lo / b->hi, a->hi / b->lo, a->hi / b->hi, false);
}

static struct bounds truth(bool always, bool never)
{
    return (struct bounds){always, !never, false};
}

/* A rising function whose vector form may be a few units in the last place away from this one. */
static struct bounds rising(double (*function)(double), const struct gm_expr *a, double least)
{
    const double lo = function(fmax(a->lo, least)), hi = function(fmax(a->hi, least));
    const double slack = 16 * DBL_EPSILON;
    return (struct bounds){fmin(lo * (1 - slack), lo * (1 + slack)),
                           fmax(hi * (1 - slack), hi * (1 + slack)), a->lo < least};
}

static struct bounds unary_bounds(enum gm_op op, const struct gm_expr *a)
{
    switch (op) {
    case GM_ABS:
        return magnitude(a);
    case GM_SQRT:
        return (struct bounds){sqrt(fmax(a->lo, 0)), sqrt(fmax(a->hi, 0)), a->lo < 0};
    case GM_FLOOR:
        return (struct bounds){floor(a->lo), floor(a->hi), false};
    case GM_CEIL:
        return (struct bounds){ceil(a->lo), ceil(a->hi), false};
    case GM_ROUND:
        return (struct bounds){round(a->lo), round(a->hi), false};
    case GM_EXP:
        return rising(exp, a, -INFINITY);
    case GM_LOG:
        return rising(log, a, 0);
    case GM_INV_LOGIT:
    case GM_IS_NA:
    case GM_FAILS:
        return (struct bounds){0, 1, false};
    case GM_LOG_PHI:
        return (struct bounds){-INFINITY, 0, false};
    case GM_ATAN:
        return (struct bounds){-2, 2, false};
    case GM_LOG1P_EXP:
        return (struct bounds){0, INFINITY, false};
    default:
        return anything;
    }
}

static struct bounds binary_bounds(enum gm_op op, const struct gm_expr *a, const struct gm_expr *b)
{
    const bool apart = a->hi < b->lo || b->hi < a->lo, same = a->hi <= b->lo && b->hi <= a->lo;
    const bool both_infinite = !gm_has_finite_bounds(a) && !gm_has_finite_bounds(b);
    switch (op) {
    case GM_ADD:
        return (struct bounds){a->lo + b->lo, a->hi + b->hi, both_infinite};
    case GM_SUB:
        return (struct bounds){a->lo - b->hi, a->hi - b->lo, both_infinite};
    case GM_MUL:
        return product(a, b);
    case GM_DIV:
        return quotient(a, b);
    case GM_MOD:
        if (b->lo <= 0 || !gm_has_finite_bounds(a) || !gm_has_finite_bounds(b))
            return anything;
        return (struct bounds){0, b->hi - (a->is_int && b->is_int), false};
    case GM_POW:
        return a->lo > 0 ? (struct bounds){0, INFINITY, false} : anything;
    case GM_EQ:
        return truth(same || a == b, apart);
    case GM_NE:
        return truth(apart, same || a == b);
    case GM_LT:
        return truth(a->hi < b->lo, a->lo >= b->hi);
    case GM_LE:
        return truth(a->hi <= b->lo, a->lo > b->hi);
    case GM_MIN:
        return (struct bounds){fmin(a->lo, b->lo), fmin(a->hi, b->hi), false};
    case GM_MAX:
        return (struct bounds){fmax(a->lo, b->lo), fmax(a->hi, b->hi), false};
    default:
        return anything;
    }
}

static struct bounds hull(const struct gm_expr *const *args, int count)
{
    struct bounds bounds = {INFINITY, -INFINITY, false};
    for (int i = 0; i < count; i++) {
        if (args[i]->op == GM_CONSTANT && args[i]->may_fail)
            continue;
        bounds.lo = fmin(bounds.lo, args[i]->lo);
        bounds.hi = fmax(bounds.hi, args[i]->hi);
    }
    return bounds;
}

static struct bounds load_bounds(const struct gm_expr *e)
{
    const struct gm_array *array = e->array;
    struct bounds bounds = {array->lo, array->hi, array->has_nan};
    if (array->body)
        bounds = (struct bounds){array->body->lo, array->body->hi, array->body->may_fail};
    else if (array->has_nan && array->kind == GM_VARIABLE)
        bounds = anything;
    for (int d = 0; d < array->rank; d++)
        bounds.may_fail |= e->args[d]->lo < 1 || e->args[d]->hi > (double)array->extent[d];
    return bounds;
}

/* Any number of terms up to all of the loop's. */
static struct bounds sum_bounds(const struct gm_expr *e, const struct gm_expr *term)
{
    const double count = (double)gm_loop_size(e->loop) * (term->is_int ? 1 : 1 + 1e-6);
    const double lo = count * fmin(term->lo, 0), hi = count * fmax(term->hi, 0);
    return (struct bounds){lo, hi, isinf(lo) && isinf(hi)};
}

static struct bounds extreme_bounds(const struct gm_expr *e)
{
    struct bounds bounds = hull(e->args, 1);
    if (e->args[1]->hi > e->args[2]->lo)
        *(e->op == GM_LEAST ? &bounds.hi : &bounds.lo) = e->op == GM_LEAST ? INFINITY : -INFINITY;
    return bounds;
}

static struct bounds own_bounds(const struct gm_expr *e)
{
    const struct gm_expr *const *args = e->args;
    switch (e->op) {
    case GM_CONSTANT:
        return isnan(e->value) ? anything : (struct bounds){e->value, e->value, false};
    case GM_INDEX:
        return (struct bounds){e->index->first, fmax(e->index->first, e->index->last), false};
    case GM_LOAD:
        return load_bounds(e);
    case GM_SELECT:
        return hull(args + 1, 2);
    case GM_ELSE:
        return hull(args, 2);
    case GM_WITHIN:
        return (struct bounds){fmax(args[0]->lo, args[1]->lo), fmin(args[0]->hi, args[2]->hi),
                               true};
    case GM_REQUIRE:
        return (struct bounds){args[1]->lo, args[1]->hi, true};
    case GM_PICK:
        return (struct bounds){args[0]->lo, args[0]->hi,
                               args[1]->lo < 1 || args[1]->hi > (double)args[0]->size};
    case GM_SUM:
        return sum_bounds(e, args[0]);
    case GM_SCATTER:
        return sum_bounds(e, args[1]);
    case GM_LEAST:
    case GM_GREATEST:
        return extreme_bounds(e);
    case GM_ROW:
    case GM_JOIN:
    case GM_RECURRENCE:
        return hull(args, e->arg_count);
    case GM_ELEMENT:
        return e->is_int ? (struct bounds){-GM_MAX_INT, GM_MAX_INT, true} : anything;
    case GM_TICKET:
    case GM_UNIFORM:
        return (struct bounds){0x1p-53, 1 - 0x1p-53, false};
    case GM_NORMAL:
        return (struct bounds){-100, 100, false};
    case GM_GAMMA:
        return (struct bounds){0, INFINITY, args[1]->lo <= 0 || !gm_has_finite_bounds(args[1])};
    case GM_COUNT_UP:
        return (struct bounds){0, GM_LARGEST_COUNTED, true};
    case GM_CHOOSE:
    case GM_CHOOSE_LOG:
        return (struct bounds){e->loop->index[0]->first, e->loop->index[0]->last, true};
    case GM_SLICE:
        return (struct bounds){args[3]->lo, args[4]->hi, true};
    default:
        if (!gm_is_element_op(e->op))
            return anything;
        return e->arg_count == 1 ? unary_bounds(e->op, args[0])
                                 : binary_bounds(e->op, args[0], args[1]);
    }
}

/* A rewrite may make a real of an int, so this covers each operation that keeps ints. */
static bool is_whole(const struct gm_expr *e)
{
    const struct gm_expr *const *args = e->args;
    switch (e->op) {
    case GM_CONSTANT:
        return !(e->value > floor(e->value));
    case GM_LOAD:
        return e->array->body ? e->array->body->is_whole : e->array->is_whole;
    case GM_CALL:
        return e->routine->is_whole;
    case GM_ADD:
    case GM_SUB:
    case GM_MUL:
    case GM_MOD:
    case GM_MIN:
    case GM_MAX:
    case GM_ELSE:
    case GM_JOIN:
    case GM_RECURRENCE:
        for (int i = 0; i < e->arg_count; i++)
            if (!args[i]->is_whole)
                return false;
        return true;
    case GM_SELECT:
        return args[1]->is_whole && args[2]->is_whole;
    case GM_REQUIRE:
    case GM_SCATTER:
        return args[1]->is_whole;
    case GM_ABS:
    case GM_WITHIN:
    case GM_PICK:
    case GM_ROW:
        return args[0]->is_whole;
    default:
        return gm_is_reduction(e) && args[0]->is_whole;
    }
}

static bool may_cancel(const struct gm_expr *e)
{
    /* The terms of a running tally leave their rounding behind them. */
    if (!e->is_whole && e->op == GM_LOAD && e->array->kind == GM_TALLY)
        return true;
    if (e->is_whole || e->lo >= 0 || e->hi <= 0)
        return false;
    if (e->op == GM_SUB || e->op == GM_LOG ||
        (e->op == GM_ADD && (e->args[0]->hi <= 0 || e->args[1]->hi <= 0)))
        return true;
    if (e->op == GM_LOAD)
        return e->array->body && e->array->body->may_cancel;
    /* A sum of squares whose factors are written apart is no difference. */
    const struct gm_expr *term = e->op == GM_SUM ? e->args[0] : e;
    while (term != e && gm_is_guarded(term))
        term = term->args[1];
    if (term != e && term->op == GM_MUL && term->args[0]->may_cancel && term->args[1]->may_cancel)
        return false;
    bool cancels = e->op == GM_MUL && gm_equals(e->args[1], -1);
    for (int i = 0; i < e->arg_count; i++)
        cancels |= e->args[i]->may_cancel;
    return cancels;
}

void gm_find_bounds(struct gm_expr *e)
{
    struct bounds bounds = own_bounds(e);
    if (!(bounds.lo <= bounds.hi))
        bounds = anything;
    e->lo = bounds.lo;
    e->hi = bounds.hi;
    e->may_fail = bounds.may_fail;
    for (int i = 0; i < e->arg_count; i++)
        e->may_fail |= e->args[i]->may_fail && e->op != GM_FAILS && (e->op != GM_ELSE || i == 1);
    e->is_whole = e->is_int || is_whole(e);
    e->may_cancel = may_cancel(e);
}
