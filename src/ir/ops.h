/* The operations of the one expression form.
 *
 * No operation stops the run. One that fails gives NaN, every operation passes NaN on (a
 * comparison and a condition too), and only GM_ELSE, GM_FAILS and a branch of GM_SELECT that is not
 * taken drop it. So both branches may be evaluated, and an error is whatever NaN reaches a variable
 * or a monitor. */
#ifndef GM_IR_OPS_H
#define GM_IR_OPS_H

#include <stdbool.h>

/* X(constant, name in a model, arguments, type of the result, rough cost in additions) */
#define GM_ELEMENT_OPS(X)                                                                          \
    X(ADD, "+", 2, LIKE_ARGUMENTS, 1)                                                              \
    X(SUB, "-", 2, LIKE_ARGUMENTS, 1)                                                              \
    X(MUL, "*", 2, LIKE_ARGUMENTS, 1)                                                              \
    X(DIV, "/", 2, REAL, 4)                                                                        \
    X(MOD, "%", 2, LIKE_ARGUMENTS, 10)                                                             \
    X(POW, "^", 2, REAL, 40)                                                                       \
    X(EQ, "==", 2, INT, 1)                                                                         \
    X(NE, "!=", 2, INT, 1)                                                                         \
    X(LT, "<", 2, INT, 1)                                                                          \
    X(LE, "<=", 2, INT, 1)                                                                         \
    X(MIN, "min", 2, LIKE_ARGUMENTS, 1)                                                            \
    X(MAX, "max", 2, LIKE_ARGUMENTS, 1)                                                            \
    X(ABS, "abs", 1, LIKE_ARGUMENTS, 1)                                                            \
    X(SQRT, "sqrt", 1, REAL, 7)                                                                    \
    X(EXP, "exp", 1, REAL, 12)                                                                     \
    X(LOG, "log", 1, REAL, 14)                                                                     \
    X(LOG1P, "log1p", 1, REAL, 20)                                                                 \
    X(EXPM1, "expm1", 1, REAL, 20)                                                                 \
    X(SIN, "sin", 1, REAL, 20)                                                                     \
    X(COS, "cos", 1, REAL, 20)                                                                     \
    X(TAN, "tan", 1, REAL, 30)                                                                     \
    X(TANH, "tanh", 1, REAL, 30)                                                                   \
    X(ASIN, "asin", 1, REAL, 30)                                                                   \
    X(ACOS, "acos", 1, REAL, 30)                                                                   \
    X(ATAN, "atan", 1, REAL, 30)                                                                   \
    X(ATAN2, "atan2", 2, REAL, 40)                                                                 \
    X(SINH, "sinh", 1, REAL, 30)                                                                   \
    X(COSH, "cosh", 1, REAL, 30)                                                                   \
    X(ASINH, "asinh", 1, REAL, 40)                                                                 \
    X(ACOSH, "acosh", 1, REAL, 40)                                                                 \
    X(ATANH, "atanh", 1, REAL, 40)                                                                 \
    X(FLOOR, "floor", 1, INT, 1)                                                                   \
    X(CEIL, "ceil", 1, INT, 1)                                                                     \
    X(ROUND, "round", 1, INT, 3)                                                                   \
    X(LGAMMA, "lgamma", 1, REAL, 60)                                                               \
    X(LBETA, "lbeta", 2, REAL, 400)                                                                \
    X(LCHOOSE, "lchoose", 2, REAL, 400)                                                            \
    X(DIGAMMA, "digamma", 1, REAL, 400)                                                            \
    X(LOGIT, "logit", 1, REAL, 18)                                                                 \
    X(INV_LOGIT, "inv_logit", 1, REAL, 16)                                                         \
    X(LOG1P_EXP, "log1p_exp", 1, REAL, 34)                                                         \
    X(IS_NA, "is_na", 1, INT, 1)                                                                   \
    /* condition, then, else */                                                                    \
    X(SELECT, "if", 3, LIKE_ARGUMENTS, 2)                                                          \
    /* value, lo, hi: the value if it lies between them, ends included, else NaN */                \
    X(WITHIN, "within", 3, LIKE_ARGUMENTS, 1)                                                      \
    /* no model can name these: a, or b where a is NaN; and 1 for NaN, else 0 */                   \
    X(ELSE, "?:", 2, LIKE_ARGUMENTS, 1)                                                            \
    X(FAILS, "?", 1, INT, 1)                                                                       \
    /* nor this: the log of the standard normal's distribution function */                         \
    X(LOG_PHI, "?phi", 1, REAL, 50)

/* The element-wise operations come first, so that they index tables. No other order matters. */
enum gm_op {
#define X(op, name, arity, type, cost) GM_##op,
    GM_ELEMENT_OPS(X)
#undef X

        GM_CONSTANT, /* `value` */
    GM_INDEX,        /* `index` */
    GM_LOAD,         /* `array` at one argument for each dimension, from 1; NaN outside it */
    GM_REQUIRE, /* condition, value: the value if the condition holds, else NaN; see `message` */
    GM_APPLY,   /* `function` of scalars; a random one has a ticket first */
    GM_PICK,    /* row, position from 1; NaN outside it */

    /* position, index: an element of the row that the index stands for. That is the recurrence
     * which binds the index, or a Metropolis step's candidate. */
    GM_ELEMENT,

    /* Reductions bind the one index of `loop`. Arguments: term, first, last. */
    GM_SUM,
    GM_PRODUCT,
    GM_LEAST,
    GM_GREATEST,

    /* A row is a flat array of `size` values. Only GM_PICK, GM_JOIN and GM_CALL take rows. */
    GM_ROW,     /* the argument at each point of `loop`, last index fastest */
    GM_SCATTER, /* position, term: over `loop`, each term is added at its position, if valid */
    GM_JOIN,    /* rows and scalars, end to end */
    GM_CALL,    /* `routine` of rows and scalars; a random one has a ticket first */
    /* seeds, values: the row `seeds`, and then the values at each point of `loop` in turn. They may
     * read what comes before them, by GM_ELEMENT. */
    GM_RECURRENCE,

    /* A ticket tells one draw from another. Its arguments are the indices for each of whose values
     * the draw is made anew. Each operation below has a ticket as its first argument, and those
     * made from plain noise have that noise last. */
    GM_TICKET,
    GM_UNIFORM,       /* strictly between 0 and 1 */
    GM_NORMAL,        /* standard */
    GM_GAMMA,         /* shape: rate 1; it may underflow to 0 */
    GM_NORMAL_WITHIN, /* lo, hi: standard, truncated */
    /* slope, fall: a count with P(k + 1) / P(k) = (slope - k fall) / (k + 1). NaN where it would
     * take long to count up to: for a mean over GM_SMALL_COUNT, or a fall below -0.9. */
    GM_COUNT_UP,
    GM_CHOOSE,     /* weight: a value of the index of `loop`, in proportion to the weight */
    GM_CHOOSE_LOG, /* log weight: the same */
    /* log density, start, lo, hi, position of the step's width in `array`: one slice-sampling step.
     * The index of `loop` is real, and stands for the candidate. A start of NaN draws nothing. */
    GM_SLICE,
};

enum { GM_SMALL_COUNT = 40, GM_LARGEST_COUNTED = 1000 };

enum gm_result_type { GM_RESULT_INT, GM_RESULT_REAL, GM_RESULT_LIKE_ARGUMENTS };

struct gm_op_info {
    const char *name;
    int arity;
    enum gm_result_type type;
    int cost;
};

enum { GM_ELEMENT_OP_COUNT = GM_CONSTANT };
extern const struct gm_op_info gm_element_ops[GM_ELEMENT_OP_COUNT];

static inline bool gm_is_element_op(enum gm_op op)
{
    return (int)op < GM_ELEMENT_OP_COUNT;
}

static inline bool gm_is_add_or_sub(enum gm_op op)
{
    return op == GM_ADD || op == GM_SUB;
}

#endif
