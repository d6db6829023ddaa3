/* Starts at which the joint is finite. One such state, the *refuge*, is found while the model is
 * built. Each chain makes a guess of its own, and moves to the refuge only as far as it must. */
#include "model/derivation.h"

#include "family/form.h"
#include "model/fault.h"
#include "optimise/evaluate.h"
#include "optimise/look_up.h"
#include "optimise/plan.h"
#include "vm/compile.h"

#include <float.h>
#include <math.h>

/* The spreads of the guesses that are tried. The chains' own have the first. */
static const double spreads[] = {0.5, 0.02, 0.001};

/* A repair's moves grow through each *cycle* of rounds, and each *attempt* starts from a new guess.
 * It has as many rounds as `most_work` pays for, between the fewest and the most. */
enum { ROUNDS_IN_CYCLE = 120, ROUNDS_IN_ATTEMPT = 2000, FEWEST_ROUNDS = 100, MOST_ROUNDS = 12000 };
/* In additions: as much as a few sweeps over the largest array. */
static const double most_work = 15.0 * GM_MAX_ELEMENTS;

struct search {
    struct gm_derivation *self;
    struct gm_ir *ir;
    struct gm_machine *machine;
    const struct gm_array *spread, *reach, *lean; /* see gm_add_guesses() and gm_repair_steps() */
    struct gm_code *guesses;
    struct gm_query *joint;
    double **refuge, height; /* by variable; and the joint's log density there */
};

static const struct gm_expr *whole_joint(const struct gm_model *model)
{
    struct gm_ir *ir = model->ir;
    const struct gm_expr *sum = gm_real(ir, 0);
    for (size_t t = 0; t < model->joint.count; t++)
        sum = gm_add(ir, sum,
                     gm_reduce_over(ir, GM_SUM, &model->joint.items[t].loop,
                                    gm_tabulate_reductions(ir, model->joint.items[t].log_density,
                                                           &model->joint.items[t].loop)));
    return gm_else(ir, gm_within(ir, sum, -DBL_MAX, DBL_MAX), gm_real(ir, -INFINITY));
}

static const struct gm_plan *plan_of(struct gm_ir *ir, struct gm_steps steps)
{
    return gm_plan_new(ir, GM_COPY(ir->arena, struct gm_steps, &steps, 1), GM_PLAN_ONCE);
}

/* False, having reported why, if a start that the model gives is wrong. */
static bool make_guess(struct search *s, double spread)
{
    gm_machine_set(s->machine, s->spread, 0, 0, spread);
    const struct gm_fault *fault = gm_run(s->guesses, 1);
    if (fault)
        gm_explain_fault(s->machine, fault, 0, 0, s->self->b->l.diag);
    return !fault;
}

static void keep_if_better(struct search *s)
{
    const struct gm_model *model = s->self->b->model;
    const double height = *gm_query_run(s->joint, 0);
    for (size_t v = 0; height > s->height && v < model->variables.count; v++)
        gm_machine_read(s->machine, model->variables.items[v].array, 0, s->refuge[v]);
    s->height = fmax(s->height, height);
}

static void repair(struct search *s)
{
    const struct gm_plan *plan =
        plan_of(s->ir, gm_repair_steps(s->self, gm_load(s->ir, s->reach, NULL),
                                       gm_load(s->ir, s->lean, NULL)));
    const double cost = plan->cost + gm_query_cost(s->joint);
    struct gm_code *code = gm_compile(s->machine, &plan->all, GM_CHAIN_NOISE);
    const int rounds = (int)CLAMP(most_work / (cost + 1), FEWEST_ROUNDS, MOST_ROUNDS);
    for (int round = 0; round < rounds && isinf(s->height); round++) {
        const int own = round % ROUNDS_IN_ATTEMPT;
        if (own == 0 && round > 0)
            make_guess(s, spreads[(size_t)round / ROUNDS_IN_ATTEMPT % GM_COUNT(spreads)]);
        gm_machine_set(s->machine, s->reach, 0, 0, exp2(1 + own % ROUNDS_IN_CYCLE / 4.0));
        /* Every other cycle takes small ints from all low to all high, and so through every total.
         */
        const bool leans = own / ROUNDS_IN_CYCLE % 2;
        gm_machine_set(s->machine, s->lean, 0, 0,
                       leans ? 20.0 * (own % ROUNDS_IN_CYCLE) / ROUNDS_IN_CYCLE - 10 : 0);
        gm_run(code, 1);
        keep_if_better(s);
    }
}

static void report_failure(struct search *s)
{
    const struct gm_model *model = s->self->b->model;
    struct gm_diag *diag = s->self->b->l.diag;
    for (const struct gm_joint_term *term = model->joint.items;
         term && term < model->joint.items + model->joint.count; term++) {
        const double *values =
            gm_query_run(gm_query_new(s->machine, &(struct gm_loop){0},
                                      gm_row_over(s->ir, &term->loop, term->log_density)),
                         0);
        size_t point = 0;
        while (point < gm_loop_size(&term->loop) && isfinite(values[point]))
            point++;
        if (point == gm_loop_size(&term->loop))
            continue;
        gm_explain_term(s->machine, term, point, diag);
        return;
    }
    gm_error(diag, model->joint_span,
             "no start was found at which the terms of the joint have a finite sum");
}

/* Gives each variable a value within its bounds, for what reads it before it has its start. */
static struct gm_steps placeholders(struct gm_derivation *self)
{
    const struct gm_model *model = self->b->model;
    struct gm_steps steps = {0};
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_array *array = model->variables.items[v].array;
        struct gm_place place = gm_place_whole(model->ir, array);
        const struct gm_loop loop = place.slice;
        place.slice = (struct gm_loop){0};
        if (gm_symbol_of(self->b->scope, array->id)->lacks_start)
            gm_add_store(model->ir, &steps, &loop, place, gm_nearest_to_one(model->ir, array));
    }
    return steps;
}

/* The written starts, then the guesses, then again the starts that read those. */
static struct gm_steps first_steps(struct search *s)
{
    const struct gm_model *model = s->self->b->model;
    struct gm_steps steps = placeholders(s->self);
    for (size_t i = 0; i < model->starts.count; i++)
        GM_PUSH(s->ir->arena, &steps, model->starts.items[i]);
    gm_add_guesses(s->self, gm_load(s->ir, s->spread, NULL), &steps);
    bool *is_late = GM_NEW(s->ir->arena, bool, s->ir->arrays.count);
    for (size_t i = 0; i < model->starts.count; i++) {
        const struct gm_update *update = model->starts.items[i].updates.items;
        const uint32_t own = update->target.array->id;
        for (uint32_t k = 0; k < update->value->variables.count; k++) {
            const struct gm_symbol *read =
                gm_symbol_of(s->self->b->scope, update->value->variables.id[k]);
            is_late[own] |=
                read && read->stored->id != own && (read->lacks_start || is_late[read->stored->id]);
        }
        if (is_late[own])
            GM_PUSH(s->ir->arena, &steps, model->starts.items[i]);
    }
    return steps;
}

/* A step that moves a chain's guess towards the refuge, for as long as its log density is far below
 * the refuge's: first the latent ints and the missing data, then the other variables most of the
 * way, and then all the way. */
static struct gm_step retreat(struct search *s)
{
    struct gm_ir *ir = s->ir;
    const struct gm_model *model = s->self->b->model;
    struct gm_step step = {gm_loop_of(gm_index_new(ir, "stage", 1, 3)), .in_order = true};
    const struct gm_expr *stage = gm_index_value(ir, step.loop.index[0]);
    const struct gm_place is_fit = {
        .array = gm_array_new(ir, GM_VARIABLE, "the start is fit", true, 0, NULL)};
    const struct gm_expr *is_high = gm_binary(
        ir, GM_LT, gm_real(ir, s->height - 1000 - 100 * fabs(s->height)), whole_joint(model));
    GM_PUSH(ir->arena, &step.updates,
            (struct gm_update){is_fit, is_high, .span = model->joint_span});
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_array *array = model->variables.items[v].array;
        const struct gm_symbol *symbol = gm_symbol_of(s->self->b->scope, array->id);
        if (symbol->is_read_as_given || !array->size)
            continue;
        struct gm_array *refuge =
            gm_array_new(ir, GM_DATA, array->name, array->is_int, array->rank, array->extent);
        gm_array_set_values(refuge, s->refuge[v]);
        const struct gm_place place = gm_place_whole(ir, array);
        const struct gm_expr *old = gm_place_load(ir, &place),
                             *value = gm_load(ir, refuge, place.index);
        if (!array->is_int && !symbol->statement->missing) {
            const struct gm_expr *near =
                gm_located(ir, value, gm_real(ir, 0.01), gm_sub(ir, old, value));
            value =
                gm_select(ir, gm_binary(ir, GM_EQ, stage, gm_int(ir, 1)), old,
                          gm_select(ir, gm_binary(ir, GM_EQ, stage, gm_int(ir, 2)), near, value));
        }
        const struct gm_expr *moves =
            gm_and(ir, gm_not(ir, gm_place_load(ir, &is_fit)), gm_is_movable(s->self, &place));
        GM_PUSH(ir->arena, &step.updates,
                (struct gm_update){place, gm_select(ir, moves, value, old), .span = array->span});
    }
    return step;
}

void gm_search_for_start(struct gm_derivation *self)
{
    struct gm_model *model = self->b->model;
    struct gm_ir *ir = model->ir;
    ir->here = ir->statement = model->joint_span;
    struct search s = {self,
                       ir,
                       gm_machine_new(ir, 1, 1),
                       gm_array_new(ir, GM_VARIABLE, "spread", false, 0, NULL),
                       gm_array_new(ir, GM_VARIABLE, "reach", false, 0, NULL),
                       gm_array_new(ir, GM_VARIABLE, "lean", false, 0, NULL),
                       .height = -INFINITY};
    s.refuge = GM_NEW(ir->arena, double *, model->variables.count);
    for (size_t v = 0; v < model->variables.count; v++)
        model->variables.items[v].refuge = s.refuge[v] =
            gm_arena_doubles(ir->arena, model->variables.items[v].array->size);
    const struct gm_steps steps = first_steps(&s);
    s.joint = gm_query_new(s.machine, &(struct gm_loop){0}, whole_joint(model));
    s.guesses = gm_compile(s.machine, &plan_of(ir, steps)->all, GM_CHAIN_NOISE);
    gm_machine_seed(s.machine, &(uint64_t){1});
    gm_model_prepare_start(model, s.machine, 0, 0);
    bool is_right = true;

    for (size_t v = 0; v < model->variables.count; v++)
        model->has_guesses |=
            gm_symbol_of(self->b->scope, model->variables.items[v].array->id)->lacks_start;
    for (size_t i = 0; is_right && i < (model->has_guesses ? GM_COUNT(spreads) : 1); i++) {
        is_right = make_guess(&s, spreads[i]);
        keep_if_better(&s);
    }
    const bool needs_repair = is_right && isinf(s.height);
    if (needs_repair)
        repair(&s);
    if (is_right && isinf(s.height))
        report_failure(&s);
    gm_machine_free(s.machine);
    if (!model->has_guesses && !needs_repair)
        return;

    model->starts = (struct gm_steps){0};
    gm_add_store(ir, &model->starts, &(struct gm_loop){0}, (struct gm_place){.array = s.spread},
                 gm_real(ir, spreads[0]));
    for (size_t i = 0; i < steps.count; i++)
        GM_PUSH(ir->arena, &model->starts, steps.items[i]);
    GM_PUSH(ir->arena, &model->starts, retreat(&s));
}
