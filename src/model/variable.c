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

void gm_add_draw(struct gm_lowering *l, struct gm_steps *steps, const struct gm_array *array,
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
    struct gm_update update = {.target = {.array = declared->symbol->array},
                               .value = value,
                               .span = declared->symbol->statement->span};
    gm_loop_indices(b->l.ir, &loop, update.target.index);
    add_step(&b->l, &b->model->starts, &loop, update);
}

/* An array like the symbol's, that no name stands for. */
static struct gm_array *twin(struct gm_lowering *l, const struct gm_declared *declared,
                             enum gm_array_kind kind)
{
    const struct gm_array *array = declared->symbol->array;
    return gm_array_new(l->ir, kind, array->name, array->is_int, array->rank, array->extent);
}

static void start_at(struct gm_builder *b, const struct gm_declared *declared, const double *values)
{
    struct gm_array *data = twin(&b->l, declared, GM_DATA);
    const struct gm_loop loop = gm_shape_loop(&declared->shape);
    gm_array_set_values(data, values);
    add_start(b, declared, gm_load_at(b->l.ir, data, &loop));
}

static void add_array(struct gm_builder *b, const struct gm_declared *declared,
                      const bool *is_observed)
{
    struct gm_array *array =
        gm_array_for(&b->l, declared->symbol, GM_VARIABLE, declared->is_int, &declared->shape);
    array->lo = fmax(array->lo, declared->bounds.lo);
    array->hi = fmin(array->hi, declared->bounds.hi);
    GM_PUSH(b->l.arena, &b->model->variables, (struct gm_variable){array, is_observed});
}

/* A gap in a start that is given leaves the element at its declared start. */
static void start_where_given(struct gm_builder *b, const struct gm_declared *declared,
                              const struct gm_array *given)
{
    struct gm_ir *ir = b->l.ir;
    const struct gm_loop loop = gm_shape_loop(&declared->shape);
    const struct gm_expr *own = gm_load_at(ir, given, &loop);
    add_start(b, declared,
              gm_select(ir, gm_unary(ir, GM_IS_NA, own),
                        gm_load_at(ir, declared->symbol->array, &loop), own));
}

/* Follows the declared start with those that are given. */
static void add_given_starts(struct gm_builder *b, const struct gm_declared *declared,
                             const struct gm_starts *starts)
{
    if (starts->for_all) {
        struct gm_array *given = twin(&b->l, declared, GM_DATA);
        gm_array_set_values(given, starts->for_all);
        start_where_given(b, declared, given);
    } else if (starts->by_chain) {
        struct gm_array *given = twin(&b->l, declared, GM_VARIABLE);
        given->has_nan = true;
        GM_PUSH(b->l.arena, &b->model->chain_starts,
                (struct gm_chain_start){given, starts->by_chain});
        start_where_given(b, declared, given);
    }
}

bool gm_add_gaps(struct gm_builder *b, const struct gm_declared *declared)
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
    add_given_starts(b, declared, &starts);
    return true;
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
    if (!statement->value)
        return gm_refuse(l, statement->subject->span,
                         gm_format(l->arena, "write var %s %s = 1, or draw the start with ~",
                                   statement->type->name,
                                   gm_span_excerpt(l->arena, statement->span)),
                         "the variable %s has no start", symbol->name);
    struct gm_law_frame frame = {
        .subject = symbol->name, .is_int = declared->is_int, .shape = declared->shape};
    if (statement->is_drawn)
        start->law = gm_lower_law(l, statement->value, &frame);
    else
        start->value = gm_lower_initial(l, declared);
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
    if (given.is_whole) {
        start_at(b, &declared, given.for_all);
        return true;
    }
    if (start.law)
        gm_add_draw(l, &b->model->starts, symbol->array, &declared.shape, start.law);
    else
        add_start(b, &declared, start.value);
    add_given_starts(b, &declared, &given);
    const bool is_suspect = start.value && gm_is_fixed(start.value) &&
                            (start.value->may_fail || start.value->lo < symbol->array->lo ||
                             start.value->hi > symbol->array->hi);
    return !is_suspect || gm_initial_values(l, &declared, start.value);
}
