#include "vm/estimate.h"

#include "base/number.h"
#include "vm/scalar_functions.h"

/* The share of its operands' size that one operation may be off by. It is far more than one
 * rounding, since a false alarm would stop a right run. */
static const double slack = 0x1p-40;
/* Regrouping may take a result beyond these out of the doubles, or bring it back. */
static const double huge = 1e290, tiny = 1e-290;

static gm_quad quad_sqrt(gm_quad x)
{
    const gm_quad root = sqrt((double)x);
    return root > 0 && root <= DBL_MAX ? (root + x / root) / 2 : root;
}

static double of_one(enum gm_op op, double a)
{
    static double (*const functions[GM_ELEMENT_OP_COUNT])(double) = {
        [GM_ABS] = fabs,    [GM_SQRT] = sqrt,   [GM_EXP] = exp,     [GM_LOG] = log,
        [GM_LOG1P] = log1p, [GM_EXPM1] = expm1, [GM_SIN] = sin,     [GM_COS] = cos,
        [GM_TAN] = tan,     [GM_TANH] = tanh,   [GM_FLOOR] = floor, [GM_CEIL] = ceil,
        [GM_ASIN] = asin,   [GM_ACOS] = acos,   [GM_ATAN] = atan,   [GM_SINH] = sinh,
        [GM_COSH] = cosh,   [GM_ASINH] = asinh, [GM_ACOSH] = acosh, [GM_ATANH] = atanh,
        [GM_ROUND] = round};
    switch (op) {
    case GM_LGAMMA:
        return gm_log_gamma(a, 0);
    case GM_DIGAMMA:
        return gm_digamma(a, 0);
    case GM_LOG_PHI:
        return gm_log_phi(a, 0);
    case GM_LOGIT:
        return log(a / (1 - a));
    case GM_INV_LOGIT:
        return 1 / (1 + exp(-a));
    case GM_LOG1P_EXP:
        return fmax(a, 0) + log1p(exp(-fabs(a)));
    default:
        return functions[op](a);
    }
}

static double value_of(enum gm_op op, double a, double b)
{
    switch (op) {
    case GM_ADD:
        return a + b;
    case GM_SUB:
        return a - b;
    case GM_MUL:
        return a * b;
    case GM_DIV:
        return a / b;
    case GM_MOD:
        return gm_modulo(a, b);
    case GM_POW:
        return pow(a, b);
    case GM_EQ:
        return a == b;
    case GM_NE:
        return a != b;
    case GM_LT:
        return a < b;
    case GM_LE:
        return a <= b;
    case GM_MIN:
        return a < b ? a : b;
    case GM_MAX:
        return a > b ? a : b;
    case GM_ATAN2:
        return atan2(a, b);
    case GM_LBETA:
        return gm_log_beta(a, b);
    case GM_LCHOOSE:
        return gm_log_choose(a, b);
    default:
        return of_one(op, a);
    }
}

static bool is_arithmetic(enum gm_op op)
{
    return gm_is_add_or_sub(op) || op == GM_MUL || op == GM_DIV || op == GM_SQRT;
}

static struct gm_estimate in_quads(enum gm_op op, struct gm_estimate a, struct gm_estimate b)
{
    const gm_quad x = (gm_quad)a.value + a.rest, y = (gm_quad)b.value + b.rest;
    const gm_quad result = op == GM_ADD   ? x + y
                           : op == GM_SUB ? x - y
                           : op == GM_MUL ? x * y
                           : op == GM_DIV ? x / y
                                          : quad_sqrt(x);
    const double value = (double)result;
    return (struct gm_estimate){value, 0, isfinite(value) ? (double)(result - value) : 0};
}

/* What the arguments' errors can do to the result. */
static double carried_error(enum gm_op op, double value, struct gm_estimate a, struct gm_estimate b)
{
    if (gm_is_add_or_sub(op))
        return a.error + b.error;
    const bool is_near_tie = fabs(a.value - b.value) <= a.error + b.error;
    if (((op == GM_EQ || op == GM_NE) && is_near_tie) || (op == GM_DIV && fabs(b.value) <= b.error))
        return INFINITY;
    double error = 0;
    for (int corner = 0; corner < (b.error > 0 ? 4 : 2); corner++) {
        const double moved = value_of(op, a.value + (corner & 1 ? a.error : -a.error),
                                      b.value + (corner & 2 ? b.error : -b.error));
        if (isnan(moved))
            return INFINITY;
        error = moved == value ? error : fmax(error, fabs(moved - value));
    }
    /* These jump, or turn, so their ends say nothing of what lies between. */
    if (gm_element_ops[op].type == GM_RESULT_INT)
        return error > 0 ? INFINITY : 0;
    const bool is_periodic = op == GM_MOD || op == GM_SIN || op == GM_COS || op == GM_TAN;
    return is_periodic && fmax(error, a.error) > 1e-3 * (op == GM_MOD ? fabs(b.value) : 1)
               ? INFINITY
               : error;
}

/* What the operation itself may add. */
static double own_error(enum gm_op op, enum gm_arithmetic arithmetic, double value, double a,
                        double b)
{
    const bool never_rounds = gm_element_ops[op].type != GM_RESULT_REAL && !is_arithmetic(op);
    if (never_rounds || (arithmetic == GM_EXACTLY && is_arithmetic(op)))
        return 0;
    const bool is_true_infinity = isinf(value) && (isinf(a) || isinf(b) || !is_arithmetic(op));
    if (is_true_infinity && op != GM_EXP && op != GM_POW && op != GM_EXPM1 && op != GM_SINH &&
        op != GM_COSH)
        return 0;
    if (fabs(value) > huge)
        return INFINITY;
    if (gm_is_add_or_sub(op))
        return slack * (fabs(a) + fabs(b));
    if (is_arithmetic(op) && (a == 0 || (op == GM_MUL && b == 0)))
        return 0;
    /* The log gammas are differences of larger numbers. */
    const bool is_log_gamma = op == GM_LGAMMA || op == GM_LBETA || op == GM_LCHOOSE;
    return slack * (fabs(value) + is_log_gamma) + (fabs(value) < tiny ? tiny : 0);
}

struct gm_estimate gm_estimate_op(enum gm_op op, enum gm_arithmetic arithmetic,
                                  struct gm_estimate a, struct gm_estimate b)
{
    if (gm_is_unknown(a) || gm_is_unknown(b))
        return GM_UNKNOWN;
    if (op == GM_FAILS)
        return (struct gm_estimate){.value = isnan(a.value) != 0};
    if (op == GM_IS_NA)
        return (struct gm_estimate){.value = gm_is_missing(a.value) ? 1 : isnan(a.value) ? NAN : 0};
    /* Optimised code may skip a term that is 0 times a failure. */
    if (isnan(a.value + b.value) && (op == GM_MUL || op == GM_DIV) &&
        (a.value == 0 || b.value == 0))
        return GM_UNKNOWN;
    if (isnan(a.value) || isnan(b.value))
        return isnan(a.value) ? a : b;
    if (arithmetic == GM_IN_QUADS && is_arithmetic(op))
        return in_quads(op, a, b);
    const double value = value_of(op, a.value, b.value);
    if (arithmetic == GM_IN_QUADS)
        return (struct gm_estimate){.value = value};
    /* Optimised code may skip a term that is 0 times inf, and a zero's sign is anyone's. */
    if (isnan(value) || (op == GM_DIV && b.value == 0) ||
        (op == GM_ATAN2 && fabs(a.value) <= a.error && b.value <= b.error) ||
        (op == GM_POW && isinf(value)))
        return GM_UNKNOWN;
    const double carried = a.error > 0 || b.error > 0 ? carried_error(op, value, a, b) : 0;
    /* Even an exact operation rounds otherwise where its arguments differ. */
    const double error =
        carried + own_error(op, carried > 0 ? GM_ROUGHLY : arithmetic, value, a.value, b.value);
    return (struct gm_estimate){value, isinf(value) && error < INFINITY ? 0 : error, 0};
}

bool gm_estimate_excludes(struct gm_estimate estimate, double found)
{
    if (gm_is_unknown(estimate) || estimate.value == found)
        return false;
    if (isnan(estimate.value) || isnan(found))
        return !isnan(estimate.value) || !isnan(found);
    return !(fabs(estimate.value - found) <= 4 * estimate.error);
}
