#include "vm/interpreter.h"

#include <glib.h>
#include <string.h>

enum { KEPT_LET_ELEMENTS = 1 << 12, DEEPEST_PART = 6 };

/* The share of its terms' total size that a sum may be off by, as a running tally is. */
static const double sum_slack = 0x1p-27;
/* The same for the parts of a term that cancel. */
static const double part_slack = 0x1p-44;

/* Times are readings of the interpreter's clock, which starts at 1. */
struct result {
    struct gm_estimate scalar, *row;
    uint64_t found_at;
    bool is_exact;
};

struct binding {
    double value;
    uint64_t changed_at;
    const struct gm_estimate *row; /* of the recurrence that binds the index */
};

struct let_element {
    const struct gm_array *let;
    size_t element;
    struct result result;
};

struct gm_interpreter_memory {
    struct gm_arena *arena;
    GHashTable *results;                    /* by expression */
    struct GM_LIST(struct binding) indices; /* by id */
    struct let_element *lets;               /* a cache, made at first need */
    GHashTable *workspaces;                 /* by routine */
    uint64_t clock, variables_changed_at;
};

static void release(gpointer pointer)
{
    struct gm_workspace *workspace = pointer;
    if (workspace->release)
        workspace->release(workspace);
}

void gm_interpreter_begin(struct gm_interpreter *self)
{
    struct gm_arena *arena = gm_arena_new();
    self->memory = GM_NEW(arena, struct gm_interpreter_memory, 1);
    *self->memory = (struct gm_interpreter_memory){
        .arena = arena,
        .results = g_hash_table_new(NULL, NULL),
        .workspaces = g_hash_table_new_full(NULL, NULL, NULL, release),
        .clock = 1};
}

void gm_interpreter_end(struct gm_interpreter *self)
{
    g_hash_table_destroy(self->memory->results);
    g_hash_table_destroy(self->memory->workspaces);
    gm_arena_free(self->memory->arena);
    self->memory = NULL;
}

void gm_interpreter_forget(struct gm_interpreter *self)
{
    self->memory->variables_changed_at = ++self->memory->clock;
}

static struct binding *binding_of(struct gm_interpreter_memory *memory, uint32_t id)
{
    while (memory->indices.count <= id)
        GM_PUSH(memory->arena, &memory->indices, (struct binding){0});
    return &memory->indices.items[id];
}

double gm_interpreter_bind(struct gm_interpreter *self, const struct gm_index *index, double value)
{
    struct binding *binding = binding_of(self->memory, index->id);
    const double old = binding->value;
    if (old != value)
        *binding = (struct binding){value, ++self->memory->clock, binding->row};
    return old;
}

/* Exchanges `values` with those of the loop's indices. */
static void swap_bindings(struct gm_interpreter *self, const struct gm_loop *loop, double *values)
{
    for (int d = 0; d < loop->count; d++)
        values[d] = gm_interpreter_bind(self, loop->index[d], values[d]);
}

void gm_interpreter_bind_point(struct gm_interpreter *self, const struct gm_loop *loop,
                               size_t point)
{
    double values[GM_MAX_LOOP];
    gm_loop_values(loop, point, values);
    swap_bindings(self, loop, values);
}

static bool is_current(const struct gm_interpreter *self, const struct result *result,
                       const struct gm_expr *e, bool is_exact)
{
    const bool is_timeless = gm_is_fixed(e) && !self->in_quads;
    return result->found_at && result->is_exact == is_exact &&
           (is_timeless || result->found_at >= self->memory->variables_changed_at);
}

/* Where the value of `e` is kept. `*is_known` says whether it still holds. */
static struct result *result_of(struct gm_interpreter *self, const struct gm_expr *e, bool is_exact,
                                bool *is_known)
{
    struct gm_interpreter_memory *memory = self->memory;
    struct result *result = g_hash_table_lookup(memory->results, e);
    if (!result) {
        result = GM_NEW(memory->arena, struct result, 1);
        g_hash_table_insert(memory->results, (gpointer)e, result);
    }
    *is_known = is_current(self, result, e, is_exact);
    for (uint32_t i = 0; *is_known && i < e->indices.count; i++)
        *is_known = binding_of(memory, e->indices.id[i])->changed_at <= result->found_at;
    return result;
}

/* What was cut short for want of fuel is not kept. */
static void keep(const struct gm_interpreter *self, struct result *result, bool is_exact)
{
    result->found_at = self->fuel > 0 ? self->memory->clock : 0;
    result->is_exact = is_exact;
}

static struct gm_estimate exactly(double value)
{
    return (struct gm_estimate){.value = value};
}

/* A number that the arithmetic takes as given. */
static struct gm_estimate given(const struct gm_interpreter *self, double value)
{
    if (!self->jitter || gm_has_few_digits(value) || !isfinite(value))
        return exactly(value);
    const uint64_t bits = gm_key(self->jitter, (union gm_bits){.value = fabs(value)}.bits);
    return (struct gm_estimate){value, 0,
                                value * DBL_EPSILON * ((double)(bits >> 11) * 0x1p-52 - 1)};
}

static bool is_whole_between(struct gm_estimate x, double first, double last)
{
    return x.error == 0 && x.value >= first && x.value <= last;
}

/* The result of an operation for which `x` would not do. */
static struct gm_estimate failure(struct gm_estimate x)
{
    return x.error > 0 ? GM_UNKNOWN : exactly(NAN);
}

static struct gm_estimate scalar_of(struct gm_interpreter *self, const struct gm_expr *e,
                                    bool is_exact);
static struct gm_estimate element_of(struct gm_interpreter *self, const struct gm_expr *row,
                                     size_t position, bool is_exact);

static struct gm_estimate at_point(struct gm_interpreter *self, const struct gm_expr *e,
                                   const struct gm_loop *loop, size_t point, bool is_exact)
{
    double values[GM_MAX_LOOP];
    gm_loop_values(loop, point, values);
    swap_bindings(self, loop, values);
    const struct gm_estimate value = scalar_of(self, e, is_exact);
    swap_bindings(self, loop, values);
    return value;
}

static struct gm_estimate let_element(struct gm_interpreter *self, const struct gm_array *let,
                                      size_t element, bool is_exact)
{
    struct gm_interpreter_memory *memory = self->memory;
    if (!memory->lets)
        memory->lets = GM_NEW(memory->arena, struct let_element, KEPT_LET_ELEMENTS);
    struct let_element *kept = &memory->lets[(let->id * 97 + element) % KEPT_LET_ELEMENTS];
    if (kept->let != let || kept->element != element ||
        !is_current(self, &kept->result, let->body, is_exact)) {
        const struct gm_estimate value = at_point(self, let->body, &let->loop, element, is_exact);
        *kept = (struct let_element){let, element, {.scalar = value}};
        keep(self, &kept->result, is_exact);
    }
    return kept->result.scalar;
}

static struct gm_estimate load(struct gm_interpreter *self, const struct gm_expr *e, bool is_exact)
{
    const struct gm_array *array = e->array;
    size_t element = 0;
    for (int d = 0; d < array->rank; d++) {
        const struct gm_estimate index = scalar_of(self, e->args[d], false);
        if (!is_whole_between(index, 1, (double)array->extent[d]))
            return failure(index);
        element = element * array->extent[d] + (size_t)index.value - 1;
    }
    if (array->body)
        return let_element(self, array, element, is_exact);
    const struct gm_lane *lane = &self->lane;
    return given(self, array->kind == GM_DATA
                           ? array->values[element]
                           : lane->variables[array->id][element * lane->lanes + lane->number]);
}

static enum gm_arithmetic arithmetic_of(const struct gm_interpreter *self, const struct gm_expr *e,
                                        bool is_exact)
{
    if (self->in_quads && !e->is_int)
        return GM_IN_QUADS;
    return is_exact || e->is_int ? GM_EXACTLY : GM_ROUGHLY;
}

/* A term joins a total. Only a total that is written down is rounded in one known way, so the
 * error of a sum goes by its terms. */
static struct gm_estimate add_term(const struct gm_interpreter *self, const struct gm_expr *sum,
                                   bool is_exact, struct gm_estimate total, struct gm_estimate term)
{
    is_exact &= !self->sums_drift || !sum->variables.count;
    if (arithmetic_of(self, sum, is_exact) != GM_ROUGHLY)
        return gm_estimate_op(GM_ADD, arithmetic_of(self, sum, is_exact), total, term);
    struct gm_estimate result =
        gm_estimate_op(GM_ADD, GM_EXACTLY, exactly(total.value), exactly(term.value));
    result.error += total.error + term.error;
    if (isfinite(result.value))
        result.error += sum_slack * fabs(term.value);
    else if (isfinite(total.value) && isfinite(term.value))
        result.error = INFINITY;
    return result;
}

static struct gm_estimate reduce(struct gm_interpreter *self, const struct gm_expr *e,
                                 bool is_exact)
{
    const struct gm_estimate first = scalar_of(self, e->args[1], false);
    const struct gm_estimate last = scalar_of(self, e->args[2], false);
    if (isnan(first.value) || isnan(last.value))
        return isnan(first.value) ? first : last;
    const enum gm_op op = gm_combining_op(e->op);
    struct gm_estimate total = exactly(e->op == GM_SUM       ? 0
                                       : e->op == GM_PRODUCT ? 1
                                       : e->op == GM_LEAST   ? INFINITY
                                                             : -INFINITY);
    const struct gm_index *index = e->loop->index[0];
    const double outer = gm_interpreter_bind(self, index, first.value);
    for (int64_t step = 0; first.value + (double)step <= last.value && !gm_is_unknown(total);
         step++) {
        gm_interpreter_bind(self, index, first.value + (double)step);
        const struct gm_estimate term = scalar_of(self, e->args[0], is_exact);
        total = e->op == GM_SUM ? add_term(self, e, is_exact, total, term)
                                : gm_estimate_op(op, arithmetic_of(self, e, is_exact), total, term);
    }
    gm_interpreter_bind(self, index, outer);
    return total;
}

static void scatter(struct gm_interpreter *self, const struct gm_expr *e, bool is_exact,
                    struct gm_estimate *sums)
{
    memset(sums, 0, e->size * sizeof *sums);
    for (size_t point = 0, count = gm_loop_size(e->loop); point < count; point++) {
        const struct gm_estimate position = at_point(self, e->args[0], e->loop, point, false);
        for (size_t i = 0; gm_is_unknown(position) && i < e->size; i++)
            sums[i] = GM_UNKNOWN;
        if (gm_is_unknown(position))
            return;
        if (!is_whole_between(position, 1, (double)e->size))
            continue;
        struct gm_estimate *sum = &sums[(size_t)position.value - 1];
        *sum =
            add_term(self, e, is_exact, *sum, at_point(self, e->args[1], e->loop, point, is_exact));
    }
}

static void recur(struct gm_interpreter *self, const struct gm_expr *e, bool is_exact,
                  struct gm_estimate *row)
{
    const struct gm_index *step = e->loop->index[0];
    const struct gm_estimate *outer_row = binding_of(self->memory, step->id)->row;
    const double outer = gm_interpreter_bind(self, step, NAN);
    size_t at = 0;
    for (; at < e->args[0]->size; at++)
        row[at] = element_of(self, e->args[0], at, is_exact);
    binding_of(self->memory, step->id)->row = row;
    for (size_t point = 0; at < e->size; point++) {
        gm_interpreter_bind(self, step, step->first + (double)point);
        for (int k = 1; k < e->arg_count; k++)
            row[at++] = scalar_of(self, e->args[k], is_exact);
    }
    gm_interpreter_bind(self, step, outer);
    binding_of(self->memory, step->id)->row = outer_row;
}

/* Runs the C code of a call or an application. */
static void run_once(struct gm_interpreter *self, const struct gm_expr *e,
                     const double *const *args, double *values)
{
    if (e->op == GM_APPLY) {
        g_assert(e->arg_count > 0);
        bool has_nan = false;
        for (int i = 0; i < e->arg_count; i++)
            has_nan |= isnan(*args[i]) != 0;
        *values = has_nan ? NAN : e->function->apply(e->function, &self->lane, args[0]);
        return;
    }
    const struct gm_routine *routine = e->routine;
    struct gm_workspace *workspace = g_hash_table_lookup(self->memory->workspaces, routine);
    if (!workspace && routine->prepare) {
        workspace = routine->prepare(routine, self->memory->arena, 1);
        g_hash_table_insert(self->memory->workspaces, (gpointer)routine, workspace);
    }
    const struct gm_call call = {args, values, 1, NULL, workspace, self->lane.variables};
    self->fuel -= routine->cost / 50;
    if (routine->run(routine, &call))
        for (size_t i = 0; i < e->size; i++)
            values[i] = NAN;
}

/* Equal numbers move alike, so that a symmetric matrix stays so. But a row of ints may be an order,
 * and for that any two move apart, one way in each trial. */
static double share_of_error(const struct gm_expr *e, int trial, size_t at, double value)
{
    if (e->is_int && gm_is_row(e))
        return (trial % 2 ? 2 : -2) * ((double)at + 1);
    const uint64_t bits = gm_key((uint64_t)trial, (union gm_bits){.value = (float)value}.bits);
    return (bits & 1 ? 1 : -1) * (0.5 + (double)(bits >> 11) * 0x1p-54);
}

/* C code is run again with its arguments moved by their errors, to see what those do. */
static void run_code(struct gm_interpreter *self, const struct gm_expr *e, bool is_exact,
                     struct gm_estimate *results)
{
    enum { TRIALS = 2, MARGIN = 16 };
    const size_t size = gm_size_of(e);
    size_t count = 0;
    for (int i = 0; i < e->arg_count; i++)
        count += gm_size_of(e->args[i]);
    g_autofree struct gm_estimate *in = g_new(struct gm_estimate, count);
    g_autofree double *moved = g_new0(double, count + size + 2 * (size_t)GM_SLACK);
    g_autofree const double **args = g_new(const double *, e->arg_count);
    double *values = moved + count + GM_SLACK, worst = 0;
    for (size_t i = 0, at = 0; i < (size_t)e->arg_count; i++) {
        args[i] = moved + at;
        for (size_t k = 0; k < gm_size_of(e->args[i]) && worst < INFINITY; k++, at++) {
            in[at] = element_of(self, e->args[i], k, is_exact);
            worst = gm_is_unknown(in[at]) ? INFINITY : fmax(worst, in[at].error);
        }
    }
    for (size_t i = 0; i < size; i++)
        results[i] = GM_UNKNOWN;
    for (int trial = 0; worst < INFINITY && trial <= (worst > 0 ? TRIALS : 0); trial++) {
        for (size_t at = 0; at < count; at++)
            moved[at] =
                trial && in[at].error > 0
                    ? in[at].value + share_of_error(e, trial, at, in[at].value) * in[at].error
                    : in[at].value;
        run_once(self, e, args, values);
        double largest = 0;
        for (size_t i = 0; trial && i < size; i++)
            if (values[i] != results[i].value)
                largest = isnan(values[i] - results[i].value)
                              ? INFINITY
                              : fmax(largest, fabs(values[i] - results[i].value));
        for (size_t i = 0; i < size; i++) {
            if (!trial)
                results[i] = given(self, values[i]);
            else if (e->is_int)
                results[i].error += largest > 0 ? INFINITY : 0;
            else
                results[i].error +=
                    MARGIN * largest + (isfinite(values[i]) ? 0x1p-40 * fabs(values[i]) : 0);
        }
    }
}

static struct gm_estimate element_of(struct gm_interpreter *self, const struct gm_expr *row,
                                     size_t position, bool is_exact)
{
    if (!gm_is_row(row))
        return scalar_of(self, row, is_exact);
    is_exact = !row->is_int && (is_exact || row->exactness == GM_EXACT);
    if (--self->fuel <= 0)
        return GM_UNKNOWN;
    if (row->op == GM_JOIN) {
        row = gm_part_of_join(row, &position);
        return element_of(self, row, position, is_exact);
    }
    if (gm_is_draw(row))
        return self->drawn(self, row, position);
    if (row->op == GM_ROW)
        return at_point(self, row->args[0], row->loop, position, is_exact);
    bool is_known;
    struct result *result = result_of(self, row, is_exact, &is_known);
    if (!is_known) {
        if ((self->fuel -= (double)row->size) <= 0)
            return GM_UNKNOWN;
        if (!result->row)
            result->row = GM_NEW(self->memory->arena, struct gm_estimate, row->size);
        (row->op == GM_SCATTER ? scatter
         : row->op == GM_CALL  ? run_code
                               : recur)(self, row, is_exact, result->row);
        keep(self, result, is_exact);
    }
    return result->row[position];
}

static struct gm_estimate branch(struct gm_interpreter *self, const struct gm_expr *e,
                                 bool is_exact)
{
    const struct gm_estimate condition = scalar_of(self, e->args[0], is_exact);
    /* Optimised code need not test a condition for terms that another rules out. */
    if (isnan(condition.value) || (condition.error > 0 && fabs(condition.value) <= condition.error))
        return GM_UNKNOWN;
    if (condition.value == 0 && e->op == GM_REQUIRE)
        return exactly(NAN);
    return scalar_of(self, e->args[condition.value != 0 ? 1 : 2], is_exact);
}

/* The size of the parts that an int is added up from. */
static double size_of_parts(struct gm_interpreter *self, const struct gm_expr *e, int depth)
{
    if (!depth || !(gm_is_add_or_sub(e->op) || e->op == GM_MUL))
        return fabs(scalar_of(self, e, false).value);
    const double a = size_of_parts(self, e->args[0], depth - 1);
    const double b = size_of_parts(self, e->args[1], depth - 1);
    return e->op == GM_MUL ? a * b : a + b;
}

/* A real term of a sum may be multiplied out, and then the parts of its ints are rounded too. */
static struct gm_estimate operand_of(struct gm_interpreter *self, const struct gm_expr *e, int side,
                                     bool is_exact)
{
    const struct gm_expr *arg = e->args[side];
    struct gm_estimate x = scalar_of(self, arg, is_exact);
    const bool is_linear = gm_is_add_or_sub(e->op) || e->op == GM_MUL || (e->op == GM_DIV && !side);
    if (is_linear && arg->is_int && arg->indices.count && arg->variables.count &&
        arithmetic_of(self, e, is_exact) == GM_ROUGHLY && isfinite(x.value))
        x.error += part_slack * (size_of_parts(self, arg, DEEPEST_PART) - fabs(x.value));
    return x;
}

static struct gm_estimate work_out(struct gm_interpreter *self, const struct gm_expr *e,
                                   bool is_exact)
{
    if (gm_is_draw(e))
        return self->drawn(self, e, 0);
    if (e->loop)
        return reduce(self, e, is_exact);
    if (e->op == GM_SELECT || e->op == GM_REQUIRE)
        return branch(self, e, is_exact);
    struct gm_estimate x;
    if (e->op == GM_APPLY) {
        run_code(self, e, is_exact, &x);
        return x;
    }
    if (e->op == GM_ELEMENT) {
        x = scalar_of(self, e->args[0], false);
        return is_whole_between(x, 1, INFINITY)
                   ? binding_of(self->memory, e->args[1]->index->id)->row[(size_t)x.value - 1]
                   : failure(x);
    }
    if (e->op == GM_PICK) {
        x = scalar_of(self, e->args[1], false);
        return is_whole_between(x, 1, (double)e->args[0]->size)
                   ? element_of(self, e->args[0], (size_t)x.value - 1, is_exact)
                   : failure(x);
    }
    x = operand_of(self, e, 0, is_exact);
    if (e->op == GM_ELSE)
        return isnan(x.value) && !gm_is_unknown(x) ? scalar_of(self, e->args[1], is_exact) : x;
    if (e->op == GM_WITHIN)
        return x.value >= e->args[1]->value && x.value <= e->args[2]->value ? x : failure(x);
    const struct gm_estimate y = e->arg_count > 1 ? operand_of(self, e, 1, is_exact) : exactly(0);
    x = gm_estimate_op(e->op, arithmetic_of(self, e, is_exact), x, y);
    /* What quads cannot work out, they take as given. */
    return self->jitter && x.rest == 0 && gm_element_ops[e->op].type == GM_RESULT_REAL
               ? given(self, x.value)
               : x;
}

/* `is_exact` says that a marked load of a let has led here. */
static struct gm_estimate scalar_of(struct gm_interpreter *self, const struct gm_expr *e,
                                    bool is_exact)
{
    if (--self->fuel <= 0)
        return GM_UNKNOWN;
    const bool is_unfolded = e->op == GM_CONSTANT && e->folded && self->in_quads;
    if (e->op == GM_CONSTANT && !is_unfolded)
        return given(self, e->value);
    if (e->op == GM_INDEX)
        return exactly(binding_of(self->memory, e->index->id)->value);
    is_exact = !e->is_int && (is_exact || e->exactness == GM_EXACT);
    if (e->op == GM_LOAD)
        return load(self, e, is_exact);
    /* Only what could be costly to repeat is kept. */
    enum { SHALLOW = 3 };
    if (e->depth <= SHALLOW && !e->loop && !gm_is_draw(e) && !is_unfolded)
        return work_out(self, e, is_exact);
    bool is_known;
    struct result *result = result_of(self, e, is_exact, &is_known);
    if (!is_known) {
        result->scalar =
            is_unfolded ? scalar_of(self, e->folded, false) : work_out(self, e, is_exact);
        keep(self, result, is_exact);
    }
    return result->scalar;
}

struct gm_estimate gm_interpret(struct gm_interpreter *self, const struct gm_expr *scalar)
{
    return scalar_of(self, scalar, false);
}

struct gm_estimate gm_interpret_element(struct gm_interpreter *self, const struct gm_expr *row,
                                        size_t position)
{
    return element_of(self, row, position, false);
}
