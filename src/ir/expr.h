/* The one expression form: scalar expressions over indices, with reductions and rows.
 *
 * Expressions never change, and equal ones are one object, so pointers compare them. An
 * expression's span in the model's text is part of what makes two equal, until the optimiser drops
 * it.
 *
 * Constructors take no span. Each new expression and array gets `ir->here`, so whoever builds from
 * a piece of text calls gm_build_at() first, and again with the result afterwards. */
#ifndef GM_IR_EXPR_H
#define GM_IR_EXPR_H

#include "ir/named_array.h"
#include "ir/ops.h"
#include "ir/routine.h"
#include "ir/set.h"

/* How far down an expression must be worked out just as it is written; see ir/exactness.h. */
enum gm_exactness {
    GM_UP_TO_ROUNDING,
    GM_EXACT_OUTSIDE_EXP, /* enough at the edge of a range, since exp() never takes a value there */
    GM_EXACT,
};

struct gm_expr {
    enum gm_op op;
    enum gm_exactness exactness;
    uint32_t id;
    struct gm_span span;
    int arg_count;
    const struct gm_expr *const *args;
    union {
        double value;
        const struct gm_index *index;
        const struct gm_array *array;
        const struct gm_function *function;
        const struct gm_routine *routine;
        const char *message;
        uint64_t serial; /* of a ticket */
    };
    const struct gm_loop *loop; /* the indices that it binds, or NULL */
    size_t size;                /* of a row */
    /* What a real constant was worked out from, for work in more digits; NULL if that would add
     * nothing. The optimiser drops it. */
    const struct gm_expr *folded;

    /* What the constructors work out. Lets and tallies are looked through. */
    bool is_int;
    bool is_whole;   /* it is a whole number, whatever its type */
    bool may_cancel; /* it takes a difference, so its sign may hang on rounding */
    bool is_random;  /* it holds a draw, a candidate, or an element of a recurrence around it */
    bool has_draw, has_element; /* the first of those, and a GM_ELEMENT that it does not bind */
    bool may_fail;              /* it may be NaN */
    bool has_let;               /* it loads a let or a tally */
    uint32_t depth;             /* of its longest chain of arguments */
    double lo, hi;              /* bounds of its value, where that is not NaN */
    struct gm_set indices;      /* its free indices */
    struct gm_set variables;    /* the variables that it may read */
};

struct gm_exprs GM_LIST(const struct gm_expr *);

/* Owns the expressions of one model. Serves one thread. */
struct gm_ir {
    struct gm_arena *arena;
    struct gm_span here;                       /* the span that new expressions get */
    struct gm_span statement;                  /* what is being built or planned, for a message */
    bool keeps_loads;                          /* no load of a variable is simplified away */
    struct GM_LIST(struct gm_array *) arrays;  /* by id */
    struct GM_LIST(struct gm_index *) indices; /* by id */
    struct GM_LIST(struct gm_span) jumps;      /* see gm_is_written_jump() */
    struct GM_LIST(const struct gm_routine *) matrix_routines;
    struct gm_interned *interned;
    struct gm_tables *tables; /* what the evaluator has worked out from data */
    /* A table that costs too much is reported to `diag`, and gets values that mean nothing. No
     * result may be given once `has_refused` is set. */
    struct gm_diag *diag;
    bool has_refused;
};

struct gm_ir *gm_ir_new(struct gm_arena *arena);

/* Sets `ir->here`, and gives what it was. */
static inline struct gm_span gm_build_at(struct gm_ir *ir, struct gm_span span)
{
    const struct gm_span outer = ir->here;
    ir->here = span;
    return outer;
}

/* Constructors. They fold what is constant and drop what does nothing, so the result may have
 * another operation than the one asked for. An int that could pass 2^53 comes back in GM_WITHIN. */
const struct gm_expr *gm_int(struct gm_ir *ir, double value);
const struct gm_expr *gm_real(struct gm_ir *ir, double value);
const struct gm_expr *gm_index_value(struct gm_ir *ir, const struct gm_index *index);
const struct gm_expr *gm_load(struct gm_ir *ir, const struct gm_array *array,
                              const struct gm_expr *const *index);
/* The array at the indices of a loop with its shape. */
const struct gm_expr *gm_load_at(struct gm_ir *ir, const struct gm_array *array,
                                 const struct gm_loop *loop);
const struct gm_expr *gm_unary(struct gm_ir *ir, enum gm_op op, const struct gm_expr *a);
const struct gm_expr *gm_binary(struct gm_ir *ir, enum gm_op op, const struct gm_expr *a,
                                const struct gm_expr *b);
const struct gm_expr *gm_add(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b);
const struct gm_expr *gm_sub(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b);
const struct gm_expr *gm_mul(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b);
const struct gm_expr *gm_div(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b);
const struct gm_expr *gm_negate(struct gm_ir *ir, const struct gm_expr *a); /* -1 * a */
/* number * count + digit - first, which is how several indices or keys become one number from 0. */
const struct gm_expr *gm_append_digit(struct gm_ir *ir, const struct gm_expr *number,
                                      const struct gm_expr *digit, double first, size_t count);
const struct gm_expr *gm_select(struct gm_ir *ir, const struct gm_expr *condition,
                                const struct gm_expr *then, const struct gm_expr *otherwise);
const struct gm_expr *gm_else(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b);
/* These give 1 or 0. `and` is select(a, b, 0) and `or` is select(a, 1, b), so `a` guards `b`. */
const struct gm_expr *gm_and(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b);
const struct gm_expr *gm_or(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b);
const struct gm_expr *gm_not(struct gm_ir *ir, const struct gm_expr *a);
const struct gm_expr *gm_within(struct gm_ir *ir, const struct gm_expr *value, double lo,
                                double hi);
const struct gm_expr *gm_require(struct gm_ir *ir, const struct gm_expr *condition,
                                 const struct gm_expr *value, const char *message);
/* The message of a failure that stands for an element which no statement defines. The value of
 * that GM_REQUIRE is a load, which names the element. */
extern const char gm_undefined[];
const struct gm_expr *gm_apply(struct gm_ir *ir, const struct gm_function *function, int count,
                               const struct gm_expr *const *args);

/* A reduction over all the values of `index`. A generator's condition is a GM_SELECT between the
 * term and gm_reduction_identity(). */
const struct gm_expr *gm_reduce(struct gm_ir *ir, enum gm_op op, const struct gm_index *index,
                                const struct gm_expr *term);
/* The same over all the points of `loop`. */
const struct gm_expr *gm_reduce_over(struct gm_ir *ir, enum gm_op op, const struct gm_loop *loop,
                                     const struct gm_expr *term);
/* The same between ends that vary. Make the index from `first->lo` to `last->hi`. */
const struct gm_expr *gm_reduce_between(struct gm_ir *ir, enum gm_op op,
                                        const struct gm_index *index, const struct gm_expr *first,
                                        const struct gm_expr *last, const struct gm_expr *term);
const struct gm_expr *gm_reduction_identity(struct gm_ir *ir, enum gm_op op);

const struct gm_expr *gm_row(struct gm_ir *ir, const struct gm_loop *loop,
                             const struct gm_expr *value);
/* `e` at each point of `loop`: a row, or `e` itself if the loop has no index. */
const struct gm_expr *gm_row_over(struct gm_ir *ir, const struct gm_loop *loop,
                                  const struct gm_expr *e);
const struct gm_expr *gm_scatter(struct gm_ir *ir, const struct gm_loop *loop, size_t size,
                                 const struct gm_expr *position, const struct gm_expr *term);
const struct gm_expr *gm_join(struct gm_ir *ir, int count, const struct gm_expr *const *parts);
const struct gm_expr *gm_call(struct gm_ir *ir, const struct gm_routine *routine, int count,
                              const struct gm_expr *const *args);
const struct gm_expr *gm_pick(struct gm_ir *ir, const struct gm_expr *row,
                              const struct gm_expr *position);

/* `args` are the seeds, and then the values. */
const struct gm_expr *gm_recurrence(struct gm_ir *ir, const struct gm_index *step, int count,
                                    const struct gm_expr *const *args);
const struct gm_expr *gm_element(struct gm_ir *ir, const struct gm_index *row,
                                 const struct gm_expr *position, bool is_int);

/* A new ticket, for one draw at each point of `loop`. */
const struct gm_expr *gm_ticket(struct gm_ir *ir, const struct gm_loop *loop);
/* GM_UNIFORM, GM_NORMAL, GM_GAMMA, GM_NORMAL_WITHIN or GM_COUNT_UP, with as many `args` as it takes
 * after its ticket, which is new. */
const struct gm_expr *gm_noise(struct gm_ir *ir, enum gm_op op, const struct gm_loop *loop,
                               const struct gm_expr *const *args);
/* GM_CHOOSE or GM_CHOOSE_LOG. NaN if a weight is invalid, or none is positive. */
const struct gm_expr *gm_choose(struct gm_ir *ir, enum gm_op op, const struct gm_loop *loop,
                                const struct gm_index *index, const struct gm_expr *weight);
/* A slice step at each point of `loop`, each with a width of its own in a new variable. */
const struct gm_expr *gm_slice(struct gm_ir *ir, const struct gm_loop *loop,
                               const struct gm_index *candidate, const struct gm_expr *log_density,
                               const struct gm_expr *start, const struct gm_expr *lo,
                               const struct gm_expr *hi);

/* The expression `like` with other arguments, at `ir->here`. */
const struct gm_expr *gm_remake(struct gm_ir *ir, const struct gm_expr *like,
                                const struct gm_expr *const *args);

/* The same, binding other indices. */
const struct gm_expr *gm_rebind(struct gm_ir *ir, const struct gm_expr *like,
                                const struct gm_loop *loop, const struct gm_expr *const *args);

static inline bool gm_is_row(const struct gm_expr *e)
{
    return e->op == GM_ROW || e->op == GM_SCATTER || e->op == GM_JOIN || e->op == GM_CALL ||
           e->op == GM_RECURRENCE;
}

/* A scalar counts as a row of one. */
static inline size_t gm_size_of(const struct gm_expr *e)
{
    return gm_is_row(e) ? e->size : 1;
}

/* The part of a GM_JOIN that holds `*position`, from 0, which becomes the position in that part. */
static inline const struct gm_expr *gm_part_of_join(const struct gm_expr *join, size_t *position)
{
    const struct gm_expr *const *part = join->args;
    for (; *position >= gm_size_of(*part); part++)
        *position -= gm_size_of(*part);
    return *part;
}

static inline bool gm_is_reduction(const struct gm_expr *e)
{
    return e->op == GM_SUM || e->op == GM_PRODUCT || e->op == GM_LEAST || e->op == GM_GREATEST;
}

/* The operation by which a reduction takes in each term. */
static inline enum gm_op gm_combining_op(enum gm_op reduction)
{
    return reduction == GM_SUM       ? GM_ADD
           : reduction == GM_PRODUCT ? GM_MUL
           : reduction == GM_LEAST   ? GM_MIN
                                     : GM_MAX;
}

static inline bool gm_is_draw(const struct gm_expr *e)
{
    return e->arg_count && e->args[0]->op == GM_TICKET;
}

/* Whether it depends on data and indices alone. */
static inline bool gm_is_fixed(const struct gm_expr *e)
{
    return e->variables.count == 0 && !e->is_random;
}

static inline bool gm_equals(const struct gm_expr *e, double value)
{
    return e->op == GM_CONSTANT && e->value == value && !e->folded;
}

static inline bool gm_uses_index(const struct gm_expr *e, const struct gm_index *index)
{
    return gm_set_has(e->indices, index->id);
}

#endif
