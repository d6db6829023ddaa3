/* The one expression form: scalar expressions over indices, with reductions and rows.
 *
 * Expressions never change, and equal ones are one object, so pointers compare them. The place in
 * the model is part of what makes two equal, until the optimiser drops it. */
#ifndef GM_IR_EXPR_H
#define GM_IR_EXPR_H

#include "base/diag.h"
#include "base/number.h"
#include "ir/ops.h"
#include "ir/routine.h"

struct gm_index {
    uint32_t id;
    const char *name;
    double first, last; /* all its values lie between these; empty if last < first */
    double usual_count; /* if not 0, about how many of them a loop goes through */
    bool is_real;       /* only a slice step's candidate is */
};

/* Every combination of some indices' values, each a *point*; the last index runs fastest, and
 * points are numbered from 0. With no index there is one point. */
enum { GM_MAX_LOOP = 12 };
struct gm_loop {
    int count;
    const struct gm_index *index[GM_MAX_LOOP];
};

enum gm_array_kind {
    GM_DATA,     /* has `values` */
    GM_VARIABLE, /* each chain has its own values */
    GM_LET,      /* `body` at the point of `loop` */
    GM_TALLY,    /* a let whose body is nested GM_SUMs, perhaps inside the range check of an int */
};

/* A scalar is an array of rank 0. Elements are numbered from 0, last index fastest. */
struct gm_array {
    uint32_t id;
    enum gm_array_kind kind;
    const char *name;
    struct gm_span span;
    int rank;
    size_t extent[GM_MAX_RANK], size;
    bool is_int;
    double lo, hi; /* bounds of the values; a draw outside a variable's is a fault */
    bool has_nan;  /* whether a datum or a variable may hold NaN; such a variable takes any value */
    bool is_whole; /* a datum holds only whole numbers, whatever its type */
    const double *values;
    struct gm_loop loop;
    const struct gm_expr *body;
    size_t fan_out; /* see gm_fan_out() */
};

/* Ids in rising order. */
struct gm_set {
    uint32_t count;
    const uint32_t *id;
};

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
    bool is_whole;           /* it is a whole number, whatever its type */
    bool may_cancel;         /* it takes a difference, so its sign may hang on rounding */
    bool is_random;          /* it holds a draw, or a slice step's candidate */
    bool may_fail;           /* it may be NaN */
    bool has_let;            /* it loads a let or a tally */
    uint32_t depth;          /* of its longest chain of arguments */
    double lo, hi;           /* bounds of its value, where that is not NaN */
    struct gm_set indices;   /* its free indices */
    struct gm_set variables; /* the variables that it may read */
};

struct gm_exprs GM_LIST(const struct gm_expr *);

/* Owns the expressions of one model. Serves one thread. */
struct gm_ir {
    struct gm_arena *arena;
    struct gm_span here;                       /* the place that new expressions get */
    struct gm_span statement;                  /* what is being built or planned, for a message */
    bool keeps_loads;                          /* no load of a variable is simplified away */
    struct GM_LIST(struct gm_array *) arrays;  /* by id */
    struct GM_LIST(struct gm_index *) indices; /* by id */
    struct gm_interned *interned;
    struct gm_tables *tables; /* what the evaluator has worked out from data */
};

struct gm_ir *gm_ir_new(struct gm_arena *arena);

/* Sets */
bool gm_set_has(struct gm_set set, uint32_t id);
bool gm_sets_meet(struct gm_set a, struct gm_set b);
struct gm_set gm_set_union(struct gm_arena *arena, struct gm_set a, struct gm_set b);
struct gm_set gm_set_of(struct gm_arena *arena, uint32_t id);

/* Indices and loops */
const struct gm_index *gm_index_new(struct gm_ir *ir, const char *name, double first, double last);
const struct gm_index *gm_candidate_new(struct gm_ir *ir, const char *name); /* a real index */
/* From 1 to `most`, for a reduction that usually ends at about `usual`. */
const struct gm_index *gm_index_partly_run(struct gm_ir *ir, double most, double usual);
const struct gm_index *gm_index_copy(struct gm_ir *ir, const struct gm_index *like);
/* The same index for the same arguments, so that expressions which differ only in the names of
 * their indices can be made one. */
const struct gm_index *gm_index_shared(struct gm_ir *ir, int level, const struct gm_index *like);
size_t gm_index_count(const struct gm_index *index);
struct gm_loop gm_loop_of(const struct gm_index *index);
struct gm_loop gm_loop_join(const struct gm_loop *outer, const struct gm_loop *inner);
struct gm_loop gm_loop_over(struct gm_ir *ir, const struct gm_array *array); /* new indices */
struct gm_loop gm_loop_copy(struct gm_ir *ir, const struct gm_loop *loop);   /* new indices */
bool gm_loop_has(const struct gm_loop *loop, const struct gm_index *index);
void gm_loop_indices(struct gm_ir *ir, const struct gm_loop *loop, const struct gm_expr **values);
size_t gm_loop_size(const struct gm_loop *loop); /* SIZE_MAX if it overflows */
void gm_loop_values(const struct gm_loop *loop, size_t point, double *values);
/* 1 + the number of the current point. */
const struct gm_expr *gm_loop_position(struct gm_ir *ir, const struct gm_loop *loop);

/* An array with the widest finite bounds of its type. Fill in the rest before anything loads it. */
struct gm_array *gm_array_new(struct gm_ir *ir, enum gm_array_kind kind, const char *name,
                              bool is_int, int rank, const size_t *extent);
/* A let or a tally like `like`, but with another body. */
const struct gm_array *gm_let_like(struct gm_ir *ir, const struct gm_array *like,
                                   const struct gm_expr *body);
/* Gives a datum its values, which come from gm_arena_doubles(), and finds their bounds. */
void gm_array_set_values(struct gm_array *array, const double *values);
/* A vector of data with these values, which come from gm_arena_doubles(). */
const struct gm_array *gm_array_of_values(struct gm_ir *ir, const double *values, size_t count,
                                          bool is_int);
/* "theta[2,1]", or "mu". */
const char *gm_element_name(struct gm_arena *arena, const struct gm_array *array, size_t element);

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

const struct gm_expr *gm_table(struct gm_ir *ir, const struct gm_loop *loop,
                               const struct gm_expr *value);
const struct gm_expr *gm_scatter(struct gm_ir *ir, const struct gm_loop *loop, size_t size,
                                 const struct gm_expr *position, const struct gm_expr *term);
const struct gm_expr *gm_join(struct gm_ir *ir, int count, const struct gm_expr *const *parts);
const struct gm_expr *gm_call(struct gm_ir *ir, const struct gm_routine *routine, int count,
                              const struct gm_expr *const *args);
const struct gm_expr *gm_pick(struct gm_ir *ir, const struct gm_expr *row,
                              const struct gm_expr *position);

/* A new ticket, for one draw at each point of `loop`. */
const struct gm_expr *gm_ticket(struct gm_ir *ir, const struct gm_loop *loop);
/* GM_UNIFORM, GM_NORMAL, GM_GAMMA or GM_NORMAL_WITHIN, with as many `args` as it takes after its
 * ticket, which is new. */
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

/* The expression `like` with other arguments, at the place `ir->here`. */
const struct gm_expr *gm_remake(struct gm_ir *ir, const struct gm_expr *like,
                                const struct gm_expr *const *args);

/* The same, binding other indices. */
const struct gm_expr *gm_rebind(struct gm_ir *ir, const struct gm_expr *like,
                                const struct gm_loop *loop, const struct gm_expr *const *args);

static inline bool gm_is_row(const struct gm_expr *e)
{
    return e->op >= GM_TABLE && e->op <= GM_CALL;
}

/* A scalar counts as a row of one. */
static inline size_t gm_size_of(const struct gm_expr *e)
{
    return gm_is_row(e) ? e->size : 1;
}

static inline bool gm_is_reduction(const struct gm_expr *e)
{
    return e->op >= GM_SUM && e->op <= GM_GREATEST;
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
