#include "generate.h"

#include "ir/rewrite.h"

#include <math.h>

/* Each extent of each array is one of these. */
enum axis { LONG, MIDDLE, SHORT, AXES };

struct generator {
    struct gm_ir *ir;
    struct gm_stream stream;
    size_t extent[AXES];
    struct GM_LIST(const struct gm_array *) reals, keys; /* a key's values index an axis */
    struct gm_loop loop;
    double trips;
    bool allows_lets;
    const struct gm_array *sparse;
};

static size_t below(struct generator *g, size_t count)
{
    return gm_stream_bits(&g->stream) % count;
}

void fill_at_random(const struct gm_array *array, struct gm_stream *stream, double *values)
{
    for (size_t i = 0; i < array->size; i++) {
        const double u = gm_stream_uniform(stream);
        values[i] = array->is_int ? array->lo + floor(u * (array->hi - array->lo + 1)) : 4 * u - 2;
    }
}

static const struct gm_expr *own_index(struct generator *g, size_t extent)
{
    for (int d = g->loop.count - 1; d >= 0; d--)
        if (g->loop.index[d]->last <= (double)extent &&
            (g->loop.index[d]->last == (double)extent ? below(g, 6) : !below(g, 4)))
            return gm_index_value(g->ir, g->loop.index[d]);
    return gm_int(g->ir, 1 + (double)below(g, extent));
}

static const struct gm_expr *key(struct generator *g, size_t extent)
{
    const size_t first = below(g, g->keys.count);
    for (size_t k = 0; k < g->keys.count; k++) {
        const struct gm_array *array = g->keys.items[(first + k) % g->keys.count];
        if (array->hi != (double)extent)
            continue;
        const struct gm_expr *index = array->rank ? own_index(g, array->extent[0]) : NULL;
        return gm_load(g->ir, array, &index);
    }
    return own_index(g, extent);
}

static const struct gm_expr *subscript(struct generator *g, size_t extent)
{
    struct gm_ir *ir = g->ir;
    switch (below(g, 12)) {
    case 0:
    case 1:
        return key(g, extent);
    case 2:
        return gm_add(ir, gm_binary(ir, GM_MOD, own_index(g, extent), gm_int(ir, (double)extent)),
                      gm_int(ir, 1));
    case 3:
        return gm_sub(ir, gm_int(ir, (double)extent + 1), own_index(g, extent));
    default: {
        const struct gm_expr *index = own_index(g, extent);
        return index->op == GM_CONSTANT && below(g, 4) ? key(g, extent) : index;
    }
    }
}

static const struct gm_expr *leaf(struct generator *g)
{
    struct gm_ir *ir = g->ir;
    const struct gm_array *array = g->reals.items[below(g, g->reals.count)];
    if (!below(g, 8) || (array->body && (!g->allows_lets || g->trips > 700)))
        return gm_real(ir, 0.25 * (double)(1 + below(g, 9)));
    const struct gm_expr *index[GM_MAX_RANK] = {0};
    for (int d = 0; d < array->rank; d++)
        index[d] = subscript(g, array->extent[d]);
    if (!array->rank || below(g, 10))
        return gm_load(ir, array, index);
    const struct gm_expr *guard = gm_binary(ir, GM_LT, gm_int(ir, 1), index[0]);
    index[0] = gm_sub(ir, index[0], gm_int(ir, 1));
    return gm_select(ir, guard, gm_load(ir, array, index), gm_int(ir, 0));
}

static const struct gm_expr *condition(struct generator *g)
{
    static const enum gm_op tests[] = {GM_EQ, GM_EQ, GM_EQ, GM_LE, GM_LT, GM_NE};
    const size_t extent = g->extent[below(g, AXES)];
    const struct gm_expr *a = below(g, 3) ? key(g, extent) : own_index(g, extent);
    const struct gm_expr *b = own_index(g, extent);
    const enum gm_op op = tests[below(g, GM_COUNT(tests))];
    const struct gm_expr *test =
        below(g, 2) ? gm_binary(g->ir, op, a, b) : gm_binary(g->ir, op, b, a);
    return below(g, 6) ? test : gm_and(g->ir, test, condition(g));
}

static const struct gm_expr *real(struct generator *g, int depth);

static const struct gm_expr *reduction(struct generator *g, int depth)
{
    struct gm_ir *ir = g->ir;
    const size_t extent = g->extent[below(g, AXES)];
    if (g->trips * (double)extent > 20000)
        return leaf(g);
    const enum gm_op op = below(g, 6) ? GM_SUM : (enum gm_op)(GM_PRODUCT + below(g, 3));
    const struct gm_expr *first = below(g, 6) ? gm_int(ir, 1) : subscript(g, extent);
    const struct gm_expr *last = below(g, 5) ? gm_int(ir, (double)extent) : subscript(g, extent);
    const struct gm_index *index = gm_index_new(ir, "i", first->lo, last->hi);
    const double trips = g->trips;
    g->loop.index[g->loop.count++] = index;
    g->trips *= (double)extent;
    const struct gm_expr *term = real(g, depth - 1);
    if (!below(g, 3))
        term = gm_mul(ir, term, below(g, 2) ? term : gm_sub(ir, leaf(g), leaf(g)));
    if (extent == g->extent[LONG] && !below(g, 4))
        term = gm_mul(ir, term,
                      gm_load(ir, g->sparse,
                              (const struct gm_expr *[]){subscript(g, g->extent[MIDDLE]),
                                                         gm_index_value(ir, index)}));
    if (op == GM_PRODUCT)
        term = gm_add(ir, gm_real(ir, 1), gm_div(ir, gm_unary(ir, GM_TANH, term), gm_real(ir, 50)));
    if (below(g, 2))
        term = gm_select(ir, condition(g), term, gm_reduction_identity(ir, op));
    g->loop.count--;
    g->trips = trips;
    const struct gm_expr *result = gm_reduce_between(ir, op, index, first, last, term);
    return op == GM_SUM ? gm_div(ir, result, gm_real(ir, (double)extent))
                        : gm_unary(ir, GM_TANH, result);
}

static const struct gm_expr *real(struct generator *g, int depth)
{
    static const enum gm_op arithmetic[] = {GM_ADD, GM_SUB, GM_SUB, GM_MUL, GM_MUL, GM_MAX};
    static const enum gm_op functions[] = {GM_TANH, GM_ABS, GM_INV_LOGIT, GM_SIN, GM_LOG1P_EXP};
    struct gm_ir *ir = g->ir;
    const size_t kind = depth > 0 ? below(g, 12) : 0;
    if (kind < 2)
        return leaf(g);
    if (kind < 5)
        return reduction(g, depth);
    const struct gm_expr *a = real(g, depth - 1);
    if (kind == 5)
        return gm_unary(ir, functions[below(g, GM_COUNT(functions))], a);
    const struct gm_expr *b = real(g, depth - 1);
    if (kind == 6)
        return gm_select(ir, condition(g), a, b);
    if (kind == 7)
        return gm_div(ir, a, gm_add(ir, gm_mul(ir, b, b), gm_real(ir, 1)));
    return gm_binary(ir, arithmetic[below(g, GM_COUNT(arithmetic))], a, b);
}

static struct gm_array *add_array(struct generator *g, enum gm_array_kind kind, int rank,
                                  enum axis first, int key_axis)
{
    const size_t extent[] = {g->extent[first], g->extent[SHORT]};
    struct gm_array *array = gm_array_new(g->ir, kind, "a", key_axis >= 0, rank, extent);
    if (key_axis >= 0) {
        array->lo = 1;
        array->hi = (double)g->extent[key_axis];
    }
    if (kind == GM_DATA) {
        double *values = gm_arena_doubles(g->ir->arena, array->size);
        fill_at_random(array, &g->stream, values);
        gm_array_set_values(array, values);
    }
    if (kind == GM_DATA || kind == GM_VARIABLE)
        GM_PUSH(g->ir->arena, key_axis >= 0 ? &g->keys : &g->reals, array);
    return array;
}

static void add_sparse_data(struct generator *g)
{
    const size_t extent[] = {g->extent[MIDDLE], g->extent[LONG]};
    struct gm_array *array = gm_array_new(g->ir, GM_DATA, "sparse", false, 2, extent);
    double *values = gm_arena_doubles(g->ir->arena, array->size);
    for (size_t i = 0; i < 2 * extent[0]; i++)
        values[i / 2 * extent[1] + below(g, extent[1])] = (double)below(g, 3);
    gm_array_set_values(array, values);
    GM_PUSH(g->ir->arena, &g->reals, array);
    g->sparse = array;
}

static void enter(struct generator *g, const struct gm_array *array)
{
    g->loop = gm_loop_over(g->ir, array);
    g->trips = (double)array->size;
}

/* Of the labels, or of the weighted values, of the long axis. */
static void add_tally(struct generator *g, const struct gm_array *labels,
                      const struct gm_array *values, const struct gm_array *weights)
{
    struct gm_ir *ir = g->ir;
    struct gm_array *tally = add_array(g, GM_TALLY, 1, SHORT, -1);
    const struct gm_loop terms = gm_loop_over(ir, labels);
    tally->loop = gm_loop_over(ir, tally);
    const struct gm_loop both = gm_loop_join(&terms, &tally->loop);
    const struct gm_expr *term = gm_load_at(ir, values, &terms);
    if (below(g, 2))
        term = gm_mul(ir, gm_load_at(ir, weights, &both), term);
    else
        term = gm_select(ir,
                         gm_binary(ir, GM_EQ, gm_load_at(ir, labels, &terms),
                                   gm_index_value(ir, tally->loop.index[0])),
                         term, gm_int(ir, 0));
    tally->body = gm_reduce(ir, GM_SUM, terms.index[0], term);
    if (below(g, 2)) {
        GM_PUSH(ir->arena, &g->reals, tally);
        return;
    }
    const struct gm_array *minuend = add_array(g, GM_DATA, 1, SHORT, -1);
    struct gm_array *residual = add_array(g, GM_LET, 1, SHORT, -1);
    residual->loop = gm_loop_over(ir, residual);
    residual->body = gm_sub(ir, gm_load_at(ir, minuend, &residual->loop),
                            gm_load_at(ir, tally, &residual->loop));
    GM_PUSH(ir->arena, &g->reals, residual);
}

static struct gm_step step_for(struct generator *g, const struct gm_array *target)
{
    struct gm_ir *ir = g->ir;
    enter(g, target);
    struct gm_step step = {g->loop, .in_order = true};
    struct gm_update update = {.target = {.array = target}};
    gm_loop_indices(ir, &g->loop, update.target.index);
    if (target->is_int) {
        const struct gm_expr *sum =
            gm_add(ir, key(g, g->extent[SHORT]), own_index(g, target->size));
        update.value =
            gm_add(ir, gm_binary(ir, GM_MOD, sum, gm_int(ir, target->hi)), gm_int(ir, 1));
    } else {
        /* A weak pull keeps rounding from growing as the points read each other. */
        update.value = gm_add(ir, gm_div(ir, gm_unary(ir, GM_TANH, real(g, 4)), gm_real(ir, 64)),
                              gm_unary(ir, GM_SIN, own_index(g, target->size)));
    }
    if (target->rank && below(g, 2))
        GM_PUSH(ir->arena, &update.left_out, update.target);
    GM_PUSH(ir->arena, &step.updates, update);
    return step;
}

struct random_model random_model(struct gm_arena *arena, uint64_t seed)
{
    struct generator g = {.ir = gm_ir_new(arena), .stream = gm_stream_seeded(seed)};
    g.extent[LONG] = below(&g, 6) ? 20 + below(&g, 30) : 250 + below(&g, 40);
    g.extent[MIDDLE] = 5 + below(&g, 8);
    g.extent[SHORT] = 1 + below(&g, 4);
    const struct gm_array *weights = add_array(&g, GM_DATA, 2, LONG, -1);
    add_array(&g, GM_DATA, 1, LONG, -1);
    add_array(&g, GM_DATA, 1, LONG, -1);
    add_array(&g, GM_DATA, 1, LONG, MIDDLE);
    add_array(&g, GM_DATA, 1, MIDDLE, LONG);
    add_sparse_data(&g);

    struct random_model model = {.ir = g.ir};
    const struct gm_array *labels = add_array(&g, GM_VARIABLE, 1, LONG, SHORT);
    const struct gm_array *values = add_array(&g, GM_VARIABLE, 1, LONG, -1);
    GM_PUSH(arena, &model.variables, labels);
    GM_PUSH(arena, &model.variables, values);
    GM_PUSH(arena, &model.variables, add_array(&g, GM_VARIABLE, 0, LONG, LONG));
    GM_PUSH(arena, &model.variables, add_array(&g, GM_VARIABLE, 0, LONG, -1));
    GM_PUSH(arena, &model.variables, add_array(&g, GM_VARIABLE, 1, MIDDLE, -1));
    GM_PUSH(arena, &model.variables, add_array(&g, GM_VARIABLE, 1, SHORT, -1));
    GM_PUSH(arena, &model.variables, add_array(&g, GM_VARIABLE, 2, MIDDLE, -1));

    struct gm_array *lets[2];
    for (size_t i = 0; i < GM_COUNT(lets); i++) {
        lets[i] = add_array(&g, GM_LET, 1, (enum axis)below(&g, AXES), -1);
        enter(&g, lets[i]);
        g.trips *= 20;
        lets[i]->loop = g.loop;
        lets[i]->body = real(&g, 2);
        GM_PUSH(arena, &g.reals, lets[i]);
    }
    add_tally(&g, labels, values, weights);
    add_tally(&g, labels, values, weights);
    g.allows_lets = true;
    for (size_t i = 0; i < model.variables.count; i++)
        GM_PUSH(arena, &model.steps, step_for(&g, model.variables.items[i]));
    return model;
}
