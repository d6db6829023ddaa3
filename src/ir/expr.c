/* The constructors: each expression's type, and the simplifications that never change a value. */
#include "ir/exactness.h"
#include "ir/intern.h"

#include <math.h>

const struct gm_op_info gm_element_ops[GM_ELEMENT_OP_COUNT] = {
#define X(op, name, arity, type, cost) [GM_##op] = {name, arity, GM_RESULT_##type, cost},
    GM_ELEMENT_OPS(X)
#undef X
};

static const struct gm_expr *constant(struct gm_ir *ir, double value, bool is_int)
{
    /* Adding 0 turns -0 into 0, which an int must be. */
    return gm_intern(
        ir,
        (struct gm_expr){.op = GM_CONSTANT, .value = is_int ? value + 0 : value, .is_int = is_int});
}

const struct gm_expr *gm_int(struct gm_ir *ir, double value)
{
    return constant(ir, value, true);
}

const struct gm_expr *gm_real(struct gm_ir *ir, double value)
{
    return constant(ir, value, false);
}

const struct gm_expr *gm_index_value(struct gm_ir *ir, const struct gm_index *index)
{
    return gm_intern(ir,
                     (struct gm_expr){.op = GM_INDEX, .index = index, .is_int = !index->is_real});
}

static bool all_int(const struct gm_expr *const *args, int count)
{
    for (int i = 0; i < count; i++)
        if (!args[i]->is_int)
            return false;
    return true;
}

static bool gives_int(const struct gm_expr *e)
{
    switch (e->op) {
    case GM_SELECT:
        return all_int(e->args + 1, 2);
    case GM_REQUIRE:
    case GM_SCATTER:
        return e->args[1]->is_int;
    case GM_WITHIN:
    case GM_PICK:
    case GM_SUM:
    case GM_PRODUCT:
    case GM_LEAST:
    case GM_GREATEST:
    case GM_ROW:
        return e->args[0]->is_int;
    case GM_JOIN:
    case GM_RECURRENCE:
        return all_int(e->args, e->arg_count);
    case GM_ELEMENT:
        return e->is_int;
    case GM_LOAD:
        return e->array->is_int;
    case GM_APPLY:
        return e->function->is_int;
    case GM_CALL:
        return e->routine->is_int;
    case GM_COUNT_UP:
    case GM_CHOOSE:
    case GM_CHOOSE_LOG:
        return true;
    default:
        if (!gm_is_element_op(e->op))
            return false;
        const enum gm_result_type type = gm_element_ops[e->op].type;
        return type == GM_RESULT_INT ||
               (type == GM_RESULT_LIKE_ARGUMENTS && all_int(e->args, e->arg_count));
    }
}

static bool is_constant(const struct gm_expr *e)
{
    return e->op == GM_CONSTANT && !e->may_fail;
}

/* Whether `e` may stand for a result that is `like` it in value. */
static bool keeps_type(const struct gm_expr *e, const struct gm_expr *like)
{
    return e->is_int == like->is_int;
}

static const struct gm_expr *simplify_sum(struct gm_ir *ir, const struct gm_expr *e)
{
    const struct gm_expr *a = e->args[0], *b = e->args[1];
    if (e->op == GM_SUB && e->is_int && a->op == GM_ADD && a->args[0] == b && !b->may_fail &&
        isfinite(b->hi - b->lo))
        return a->args[1];
    if (!is_constant(b))
        return e->op == GM_ADD && is_constant(a) ? gm_add(ir, b, a) : NULL;
    if (e->op == GM_SUB)
        return gm_add(ir, a, gm_negate(ir, b));
    if (gm_equals(b, 0) && keeps_type(a, e))
        return a;
    if (e->is_int && a->op == GM_ADD && is_constant(a->args[1]))
        return gm_add(ir, a->args[0], gm_int(ir, a->args[1]->value + b->value));
    return NULL;
}

static const struct gm_expr *simplify_power(struct gm_ir *ir, const struct gm_expr *a,
                                            const struct gm_expr *b)
{
    if (!is_constant(b))
        return NULL;
    if (b->value == 0.5)
        return gm_unary(ir, GM_SQRT, a);
    if (b->value == -1 || b->value == -2)
        return gm_div(ir, gm_real(ir, 1), gm_binary(ir, GM_POW, a, gm_real(ir, -b->value)));
    if (b->value != 1 && b->value != 2 && b->value != 3)
        return NULL;
    const struct gm_expr *real = a->is_int ? gm_mul(ir, a, gm_real(ir, 1)) : a;
    if (b->value == 1)
        return real;
    return gm_mul(ir, b->value == 2 ? real : gm_mul(ir, real, real), real);
}

static const struct gm_expr *simplify_load(struct gm_ir *ir, const struct gm_expr *e)
{
    const struct gm_array *array = e->array;
    if (array->kind != GM_DATA || !array->values)
        return NULL;
    size_t element = 0;
    for (int d = 0; d < array->rank; d++) {
        const struct gm_expr *index = e->args[d];
        if (!is_constant(index) || index->value < 1 || index->value > (double)array->extent[d])
            return NULL;
        element = element * array->extent[d] + (size_t)index->value - 1;
    }
    const double value = array->values[element];
    return isnan(value) ? NULL : constant(ir, value, array->is_int);
}

static bool is_true(const struct gm_expr *e)
{
    return !e->may_fail && (e->lo > 0 || e->hi < 0);
}

static const struct gm_expr *simplify_select(const struct gm_expr *e)
{
    const struct gm_expr *condition = e->args[0], *then = e->args[1], *otherwise = e->args[2];
    if (is_true(condition) || (then == otherwise && !condition->may_fail))
        return then;
    return gm_equals(condition, 0) ? otherwise : NULL;
}

/* NULL if there is nothing simpler. */
static const struct gm_expr *simplify(struct gm_ir *ir, const struct gm_expr *e)
{
    const struct gm_expr *const *args = e->args;
    switch (e->op) {
    case GM_ADD:
    case GM_SUB:
        return simplify_sum(ir, e);
    case GM_MUL:
        if (is_constant(args[0]) && !is_constant(args[1]))
            return gm_mul(ir, args[1], args[0]);
        return gm_equals(args[1], 1) && keeps_type(args[0], e) ? args[0] : NULL;
    case GM_DIV:
        return gm_equals(args[1], 1) && keeps_type(args[0], e) ? args[0] : NULL;
    case GM_POW:
        return simplify_power(ir, args[0], args[1]);
    case GM_FLOOR:
    case GM_CEIL:
    case GM_ROUND:
        return args[0]->is_int && isfinite(args[0]->hi - args[0]->lo) ? args[0] : NULL;
    case GM_IS_NA:
    case GM_FAILS:
        return args[0]->may_fail ? NULL : gm_int(ir, 0);
    case GM_SELECT:
        return simplify_select(e);
    case GM_WITHIN:
        return args[0]->lo >= args[1]->hi && args[0]->hi <= args[2]->lo ? args[0] : NULL;
    case GM_REQUIRE:
        return is_true(args[0]) ? args[1] : NULL;
    case GM_LOAD:
        return simplify_load(ir, e);
    case GM_SUM:
    case GM_PRODUCT:
    case GM_LEAST:
    case GM_GREATEST:
        if (args[2]->op == GM_CONSTANT && isnan(args[2]->value))
            return constant(ir, args[2]->value, e->is_int);
        if (args[1]->lo > args[2]->hi && !args[1]->may_fail && !args[2]->may_fail)
            return gm_reduction_identity(ir, e->op);
        return NULL;
    default:
        return NULL;
    }
}

static bool may_overflow(enum gm_op op)
{
    return gm_is_add_or_sub(op) || op == GM_MUL || op == GM_FLOOR || op == GM_CEIL ||
           op == GM_ROUND || op == GM_SUM || op == GM_PRODUCT;
}

static bool reads_variables(const struct gm_expr *sketch)
{
    for (int i = 0; i < sketch->arg_count; i++)
        if (sketch->args[i]->variables.count)
            return true;
    return false;
}

/* Whether arithmetic in more digits could give nothing else for `e`, which has one value. */
static bool is_fully_known(const struct gm_expr *e)
{
    if (e->op == GM_LOAD && e->array->body)
        return e->array->body->op == GM_CONSTANT && !e->array->body->folded;
    bool is_known = gm_has_few_digits(e->lo);
    for (int i = 0; i < e->arg_count; i++)
        is_known &= !e->args[i]->folded && gm_has_few_digits(e->args[i]->lo);
    return is_known;
}

/* What has no span in the model is the optimiser's, which has no use for `folded`. */
static const struct gm_expr *fold(struct gm_ir *ir, const struct gm_expr *e)
{
    if (!ir->here.source || e->is_int || e->indices.count || !gm_is_fixed(e) || !isfinite(e->lo) ||
        is_fully_known(e))
        return constant(ir, e->lo, e->is_int);
    return gm_intern(ir, (struct gm_expr){.op = GM_CONSTANT, .value = e->lo, .folded = e});
}

static const struct gm_expr *make(struct gm_ir *ir, struct gm_expr sketch)
{
    sketch.is_int = gives_int(&sketch);
    if (sketch.is_int)
        sketch.exactness = GM_UP_TO_ROUNDING;
    const bool may_drop_args = sketch.op == GM_SELECT || sketch.op == GM_IS_NA;
    const struct gm_expr *e =
        ir->keeps_loads && may_drop_args && reads_variables(&sketch) ? NULL : simplify(ir, &sketch);
    if (e)
        return gm_exact(ir, e, sketch.exactness);
    e = gm_intern(ir, sketch);
    if (e->is_int && may_overflow(e->op) && (e->lo < -GM_MAX_INT || e->hi > GM_MAX_INT))
        return gm_within(ir, e, -GM_MAX_INT, GM_MAX_INT);
    /* A term that a huge one swallows stays, since a log density may yet drop the huge one. */
    const bool has_swallowed =
        gm_is_add_or_sub(e->op) && (e->indices.count || e->variables.count) && !e->is_int;
    const bool is_known = !has_swallowed && e->lo == e->hi && !e->may_fail && !gm_is_row(e) &&
                          !(ir->keeps_loads && e->variables.count);
    return is_known ? fold(ir, e) : e;
}

#define ARGS(...)                                                                                  \
    .args = (const struct gm_expr *[]){__VA_ARGS__},                                               \
    .arg_count = (int)(sizeof(const struct gm_expr *[]){__VA_ARGS__} / sizeof(struct gm_expr *))

const struct gm_expr *gm_rebind(struct gm_ir *ir, const struct gm_expr *like,
                                const struct gm_loop *loop, const struct gm_expr *const *args)
{
    if (like->op == GM_CONSTANT || like->op == GM_INDEX)
        return like;
    struct gm_expr sketch = *like;
    sketch.args = args;
    sketch.loop = loop;
    return make(ir, sketch);
}

const struct gm_expr *gm_remake(struct gm_ir *ir, const struct gm_expr *like,
                                const struct gm_expr *const *args)
{
    return gm_rebind(ir, like, like->loop, args);
}

const struct gm_expr *gm_load(struct gm_ir *ir, const struct gm_array *array,
                              const struct gm_expr *const *index)
{
    return make(ir, (struct gm_expr){
                        .op = GM_LOAD, .array = array, .args = index, .arg_count = array->rank});
}

const struct gm_expr *gm_load_at(struct gm_ir *ir, const struct gm_array *array,
                                 const struct gm_loop *loop)
{
    const struct gm_expr *index[GM_MAX_LOOP];
    gm_loop_indices(ir, loop, index);
    return gm_load(ir, array, index);
}

const struct gm_expr *gm_unary(struct gm_ir *ir, enum gm_op op, const struct gm_expr *a)
{
    return make(ir, (struct gm_expr){.op = op, ARGS(a)});
}

const struct gm_expr *gm_binary(struct gm_ir *ir, enum gm_op op, const struct gm_expr *a,
                                const struct gm_expr *b)
{
    return make(ir, (struct gm_expr){.op = op, ARGS(a, b)});
}

const struct gm_expr *gm_add(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b)
{
    return gm_binary(ir, GM_ADD, a, b);
}

const struct gm_expr *gm_sub(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b)
{
    return gm_binary(ir, GM_SUB, a, b);
}

const struct gm_expr *gm_mul(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b)
{
    return gm_binary(ir, GM_MUL, a, b);
}

const struct gm_expr *gm_div(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b)
{
    return gm_binary(ir, GM_DIV, a, b);
}

const struct gm_expr *gm_negate(struct gm_ir *ir, const struct gm_expr *a)
{
    return gm_mul(ir, a, gm_int(ir, -1));
}

const struct gm_expr *gm_append_digit(struct gm_ir *ir, const struct gm_expr *number,
                                      const struct gm_expr *digit, double first, size_t count)
{
    return gm_add(ir, gm_mul(ir, number, gm_int(ir, (double)count)),
                  gm_sub(ir, digit, gm_int(ir, first)));
}

const struct gm_expr *gm_select(struct gm_ir *ir, const struct gm_expr *condition,
                                const struct gm_expr *then, const struct gm_expr *otherwise)
{
    return make(ir, (struct gm_expr){.op = GM_SELECT,
                                     ARGS(gm_exact(ir, condition, GM_EXACT), then, otherwise)});
}

const struct gm_expr *gm_else(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b)
{
    return a->may_fail ? gm_binary(ir, GM_ELSE, a, b) : a;
}

static const struct gm_expr *truth(struct gm_ir *ir, const struct gm_expr *a)
{
    return a->is_int && a->lo >= 0 && a->hi <= 1 ? a : gm_written_op(ir, GM_NE, a, gm_int(ir, 0));
}

const struct gm_expr *gm_and(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b)
{
    return gm_select(ir, a, truth(ir, b), gm_int(ir, 0));
}

const struct gm_expr *gm_or(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b)
{
    return gm_select(ir, a, gm_int(ir, 1), truth(ir, b));
}

const struct gm_expr *gm_not(struct gm_ir *ir, const struct gm_expr *a)
{
    return gm_written_op(ir, GM_EQ, a, gm_int(ir, 0));
}

const struct gm_expr *gm_within(struct gm_ir *ir, const struct gm_expr *value, double lo, double hi)
{
    return make(ir,
                (struct gm_expr){.op = GM_WITHIN, ARGS(value, gm_real(ir, lo), gm_real(ir, hi))});
}

const char gm_undefined[] = "no statement defines it";

const struct gm_expr *gm_require(struct gm_ir *ir, const struct gm_expr *condition,
                                 const struct gm_expr *value, const char *message)
{
    return make(ir, (struct gm_expr){.op = GM_REQUIRE, .message = message, ARGS(condition, value)});
}

const struct gm_expr *gm_apply(struct gm_ir *ir, const struct gm_function *function, int count,
                               const struct gm_expr *const *args)
{
    return make(ir, (struct gm_expr){
                        .op = GM_APPLY, .function = function, .args = args, .arg_count = count});
}

const struct gm_expr *gm_reduce_between(struct gm_ir *ir, enum gm_op op,
                                        const struct gm_index *index, const struct gm_expr *first,
                                        const struct gm_expr *last, const struct gm_expr *term)
{
    const struct gm_loop loop = gm_loop_of(index);
    return make(ir, (struct gm_expr){.op = op, .loop = &loop, ARGS(term, first, last)});
}

const struct gm_expr *gm_reduce(struct gm_ir *ir, enum gm_op op, const struct gm_index *index,
                                const struct gm_expr *term)
{
    return gm_reduce_between(ir, op, index, gm_int(ir, index->first), gm_int(ir, index->last),
                             term);
}

const struct gm_expr *gm_reduce_over(struct gm_ir *ir, enum gm_op op, const struct gm_loop *loop,
                                     const struct gm_expr *term)
{
    for (int d = loop->count - 1; d >= 0; d--)
        term = gm_reduce(ir, op, loop->index[d], term);
    return term;
}

const struct gm_expr *gm_reduction_identity(struct gm_ir *ir, enum gm_op op)
{
    if (op == GM_SUM || op == GM_PRODUCT)
        return gm_int(ir, op == GM_PRODUCT);
    /* Typed as an int, so that a condition leaves the least of some ints an int. */
    return gm_int(ir, op == GM_LEAST ? INFINITY : -INFINITY);
}

const struct gm_expr *gm_row(struct gm_ir *ir, const struct gm_loop *loop,
                             const struct gm_expr *value)
{
    return make(
        ir, (struct gm_expr){.op = GM_ROW, .loop = loop, .size = gm_loop_size(loop), ARGS(value)});
}

const struct gm_expr *gm_row_over(struct gm_ir *ir, const struct gm_loop *loop,
                                  const struct gm_expr *e)
{
    return loop->count ? gm_row(ir, loop, e) : e;
}

const struct gm_expr *gm_scatter(struct gm_ir *ir, const struct gm_loop *loop, size_t size,
                                 const struct gm_expr *position, const struct gm_expr *term)
{
    return make(
        ir, (struct gm_expr){.op = GM_SCATTER, .loop = loop, .size = size, ARGS(position, term)});
}

const struct gm_expr *gm_join(struct gm_ir *ir, int count, const struct gm_expr *const *parts)
{
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += gm_size_of(parts[i]);
    if (count == 1 && gm_is_row(parts[0]))
        return parts[0];
    return make(ir,
                (struct gm_expr){.op = GM_JOIN, .size = size, .args = parts, .arg_count = count});
}

const struct gm_expr *gm_call(struct gm_ir *ir, const struct gm_routine *routine, int count,
                              const struct gm_expr *const *args)
{
    return make(ir, (struct gm_expr){.op = GM_CALL,
                                     .routine = routine,
                                     .size = routine->result_size,
                                     .args = args,
                                     .arg_count = count});
}

const struct gm_expr *gm_pick(struct gm_ir *ir, const struct gm_expr *row,
                              const struct gm_expr *position)
{
    return make(ir, (struct gm_expr){.op = GM_PICK, ARGS(row, position)});
}

const struct gm_expr *gm_recurrence(struct gm_ir *ir, const struct gm_index *step, int count,
                                    const struct gm_expr *const *args)
{
    const struct gm_loop loop = gm_loop_of(step);
    const size_t size = args[0]->size + gm_index_count(step) * (size_t)(count - 1);
    return make(
        ir,
        (struct gm_expr){
            .op = GM_RECURRENCE, .loop = &loop, .size = size, .args = args, .arg_count = count});
}

const struct gm_expr *gm_element(struct gm_ir *ir, const struct gm_index *row,
                                 const struct gm_expr *position, bool is_int)
{
    return make(ir, (struct gm_expr){.op = GM_ELEMENT,
                                     .is_int = is_int,
                                     ARGS(position, gm_index_value(ir, row))});
}

const struct gm_expr *gm_ticket(struct gm_ir *ir, const struct gm_loop *loop)
{
    const struct gm_expr *index[GM_MAX_LOOP];
    gm_loop_indices(ir, loop, index);
    return make(ir, (struct gm_expr){.op = GM_TICKET,
                                     .serial = gm_next_serial(ir),
                                     .args = index,
                                     .arg_count = loop->count});
}

static const struct gm_expr *plain_noise(struct gm_ir *ir, enum gm_op op,
                                         const struct gm_expr *ticket)
{
    return make(ir, (struct gm_expr){.op = op, ARGS(ticket)});
}

const struct gm_expr *gm_noise(struct gm_ir *ir, enum gm_op op, const struct gm_loop *loop,
                               const struct gm_expr *const *args)
{
    const struct gm_expr *ticket = gm_ticket(ir, loop);
    if (op == GM_UNIFORM || op == GM_NORMAL)
        return plain_noise(ir, op, ticket);
    const struct gm_expr *uniform = plain_noise(ir, GM_UNIFORM, ticket);
    if (op == GM_GAMMA)
        return make(
            ir, (struct gm_expr){
                    .op = op, ARGS(ticket, args[0], plain_noise(ir, GM_NORMAL, ticket), uniform)});
    return make(ir, (struct gm_expr){.op = op, ARGS(ticket, args[0], args[1], uniform)});
}

const struct gm_expr *gm_choose(struct gm_ir *ir, enum gm_op op, const struct gm_loop *loop,
                                const struct gm_index *index, const struct gm_expr *weight)
{
    const struct gm_loop bound = gm_loop_of(index);
    const struct gm_expr *ticket = gm_ticket(ir, loop),
                         *uniform = plain_noise(ir, GM_UNIFORM, ticket);
    return make(ir, (struct gm_expr){.op = op, .loop = &bound, ARGS(ticket, weight, uniform)});
}

const struct gm_expr *gm_slice(struct gm_ir *ir, const struct gm_loop *loop,
                               const struct gm_index *candidate, const struct gm_expr *log_density,
                               const struct gm_expr *start, const struct gm_expr *lo,
                               const struct gm_expr *hi)
{
    const size_t points = gm_loop_size(loop);
    const struct gm_loop bound = gm_loop_of(candidate);
    return make(
        ir, (struct gm_expr){
                .op = GM_SLICE,
                .loop = &bound,
                .array = gm_array_new(ir, GM_VARIABLE, "slice width", false, 1, &points),
                ARGS(gm_ticket(ir, loop), log_density, start, lo, hi, gm_loop_position(ir, loop))});
}
