/* Variables and their starts: from --set, else from --init, else from the declaration. */
#include "model/distribution.h"
#include "model/statement.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Appends a step of one update, unless it has no point. */
static void add_step(struct gm_lowering *l, struct gm_steps *steps, const struct gm_loop *loop,
                     struct gm_update update)
{
    struct gm_step step = {.loop = *loop};
    step.updates = (struct gm_updates){GM_COPY(l->arena, struct gm_update, &update, 1), 1, 1};
    if (update.target.array->size)
        GM_PUSH(l->arena, steps, step);
}

static void add_draw(struct gm_lowering *l, struct gm_steps *steps, const struct gm_array *array,
                     const struct gm_shape *shape, const struct gm_law *law)
{
    struct gm_loop loop = gm_shape_loop(shape);
    struct gm_place place = {.array = array};
    gm_loop_indices(l->ir, &loop, place.index);
    loop.count -= law->rank;
    for (int d = loop.count; d < shape->rank; d++)
        place.slice.index[place.slice.count++] = loop.index[d];
    l->ir->here = law->span;
    add_step(l, steps, &loop, gm_law_update(l->ir, law, &loop, &place));
}

static void add_start(struct gm_builder *b, const struct gm_declared *declared,
                      const struct gm_expr *value)
{
    const struct gm_loop loop = gm_shape_loop(&declared->shape);
    struct gm_update update = {.target = {.array = declared->symbol->stored},
                               .value = value,
                               .span = declared->symbol->statement->span};
    gm_loop_indices(b->l.ir, &loop, update.target.index);
    add_step(&b->l, &b->model->starts, &loop, update);
}

/* A nameless array like the symbol's: data with `values`; or, with none, a variable that
 * gm_model_prepare_start() fills for each chain. */
static const struct gm_array *
array_of_starts(struct gm_lowering *l, const struct gm_declared *declared, const double *values)
{
    struct gm_array *array = gm_declared_array(l, declared, values ? GM_DATA : GM_VARIABLE);
    if (values)
        gm_array_set_values(array, values);
    else
        array->has_nan = true;
    return array;
}

static void start_at(struct gm_builder *b, const struct gm_declared *declared, const double *values)
{
    add_start(b, declared,
              gm_shape_load(&b->l, &declared->shape, array_of_starts(&b->l, declared, values)));
}

static void add_array(struct gm_builder *b, const struct gm_declared *declared,
                      const bool *is_observed)
{
    struct gm_array *array = gm_array_for(&b->l, declared, GM_VARIABLE);
    array->lo = fmax(array->lo, declared->bounds.lo);
    array->hi = fmin(array->hi, declared->bounds.hi);
    GM_PUSH(b->l.arena, &b->model->variables,
            (struct gm_variable){array, is_observed, .given = declared->symbol->given,
                                 .shown = is_observed ? NULL : array});
}

/* Follows the declared start with those that are given. An element that they leave out keeps it. */
static const struct gm_array *add_given_starts(struct gm_builder *b,
                                               const struct gm_declared *declared,
                                               const struct gm_starts *starts)
{
    struct gm_lowering *l = &b->l;
    if (!starts->for_all && !starts->by_chain)
        return NULL;
    const struct gm_array *array = array_of_starts(l, declared, starts->for_all);
    if (!starts->for_all)
        GM_PUSH(l->arena, &b->model->chain_starts,
                (struct gm_chain_start){array, starts->by_chain});
    const struct gm_expr *given = gm_shape_load(l, &declared->shape, array);
    const struct gm_expr *old = gm_shape_load(l, &declared->shape, declared->symbol->stored);
    add_start(b, declared, gm_select(l->ir, gm_unary(l->ir, GM_IS_NA, given), old, given));
    return array;
}

bool gm_add_missing_elements(struct gm_builder *b, const struct gm_declared *declared)
{
    struct gm_arena *arena = b->l.arena;
    const struct gm_array *given = declared->symbol->given = declared->symbol->array;
    bool *is_observed = GM_NEW(arena, bool, given->size);
    double *values = gm_arena_doubles(arena, given->size);
    size_t count = 0;
    for (size_t i = 0; i < given->size; i++) {
        is_observed[i] = !isnan(given->values[i]);
        if (is_observed[i])
            values[count++] = given->values[i];
    }
    const double median = count ? gsl_stats_median(values, 1, count) : 0;
    const double start = gm_range_clamp(declared->bounds, given->is_int ? round(median) : median);
    for (size_t i = 0; i < given->size; i++)
        values[i] = is_observed[i] ? given->values[i] : start;
    add_array(b, declared, is_observed);
    start_at(b, declared, values);
    struct gm_starts starts;
    if (!gm_find_starts(b, declared, &starts))
        return false;
    declared->symbol->starts = add_given_starts(b, declared, &starts);
    declared->symbol->lacks_start = declared->symbol->is_imputed;
    return true;
}

void gm_hold_elements(struct gm_builder *b, struct gm_symbol *symbol, const double *values)
{
    struct gm_lowering *l = &b->l;
    const struct gm_array *stored = symbol->stored;
    const struct gm_shape shape = gm_shape_new(l, stored->rank, stored->extent);
    const struct gm_declared declared = {symbol, stored->is_int, .shape = shape};
    double *known = gm_arena_doubles(l->arena, stored->size);
    bool *is_observed = GM_NEW(l->arena, bool, stored->size);
    for (size_t i = 0; i < stored->size; i++) {
        known[i] = isnan(values[i]) && symbol->given ? symbol->given->values[i] : values[i];
        is_observed[i] = !isnan(known[i]);
    }
    symbol->given = array_of_starts(l, &declared, known);

    add_given_starts(b, &declared, &(struct gm_starts){.for_all = values});

    for (size_t v = 0; v < b->model->variables.count; v++) {
        struct gm_variable *variable = &b->model->variables.items[v];
        if (variable->array == stored)
            *variable = (struct gm_variable){stored, is_observed, .given = symbol->given,
                                             .shown = variable->shown ? symbol->array : NULL};
    }
}

void gm_model_prepare_start(const struct gm_model *model, struct gm_machine *machine, size_t lane,
                            size_t chain)
{
    for (size_t i = 0; i < model->chain_starts.count; i++) {
        const struct gm_chain_start *start = &model->chain_starts.items[i];
        const double *values = start->values[chain];
        for (size_t element = 0; element < start->given->size; element++)
            gm_machine_set(machine, start->given, lane, element,
                           values ? values[element] : gm_missing());
    }
}

struct written_start {
    const struct gm_law *law;
    const struct gm_expr *value;
};

static bool lower_start(struct gm_lowering *l, const struct gm_declared *declared,
                        struct written_start *start)
{
    const struct gm_symbol *symbol = declared->symbol;
    const struct gm_statement *statement = symbol->statement;
    if (!statement->value && l->builder->has_joint)
        return true;
    if (!statement->value)
        return gm_refuse(l, statement->subject->span,
                         gm_format(l->arena,
                                   "write var %s %s = 1, or draw the start with ~; with a joint "
                                   "block, gmrun finds one",
                                   statement->type->name,
                                   gm_span_excerpt(l->arena, statement->span)),
                         "the variable %s has no start", symbol->name);
    struct gm_law_frame frame = {
        .subject = symbol->name, .is_int = declared->is_int, .shape = declared->written};
    if (statement->is_drawn)
        start->law = gm_lower_law(l, statement->value, &frame);
    else
        start->value = gm_lower_initial(l, declared);
    if (start->law && declared->ragged) {
        struct gm_mover stored = gm_as_stored(l, declared);
        start->law = gm_law_rewrite(&stored.rewriter, start->law);
    }
    return (start->law || start->value) && gm_reads_no_prediction(l, "a start");
}

bool gm_add_variable(struct gm_builder *b, struct gm_symbol *symbol)
{
    struct gm_lowering *l = &b->l;
    struct gm_declared declared;
    if (!gm_lower_declaration(l, symbol, &declared))
        return false;
    struct written_start start = {0};
    struct gm_starts given = {0};
    const bool is_right = lower_start(l, &declared, &start) && gm_find_starts(b, &declared, &given);

    /* A wrong start leaves the variable declared, so that what reads it is still looked at. */
    add_array(b, &declared, NULL);
    if (!is_right)
        return false;
    symbol->lacks_start = !start.law && !start.value;
    if (given.is_whole) {
        symbol->starts = array_of_starts(l, &declared, given.for_all);
        add_start(b, &declared, gm_shape_load(l, &declared.shape, symbol->starts));
        return true;
    }
    if (start.law)
        add_draw(l, &b->model->starts, symbol->array, &declared.shape, start.law);
    else if (start.value)
        add_start(b, &declared, start.value);
    symbol->starts = add_given_starts(b, &declared, &given);
    /* A start of data alone is checked now, unless its bounds show that it suits. */
    const bool is_suspect = start.value && gm_is_fixed(start.value) &&
                            (start.value->may_fail || start.value->lo < symbol->array->lo ||
                             start.value->hi > symbol->array->hi);
    return !is_suspect || gm_initial_values(l, &declared, start.value);
}
