#include "exact/exact.h"

#include "exact/problem.h"
#include "model/build.h"
#include "model/fault.h"
#include "optimise/plan.h"

static void list_monitors(struct gm_problem *problem, struct gm_exact *exact)
{
    struct gm_ir *ir = problem->ir;
    const struct gm_monitors *monitors = problem->request->monitors;
    struct gm_exprs rows = {0};
    for (size_t m = 0; m < monitors->count; m++) {
        const struct gm_place *place = &monitors->items[m].place;
        const size_t count = gm_loop_size(&place->slice);
        if (count == 0)
            continue;
        const double *numbers = gm_place_numbers(ir, place, &(struct gm_loop){0});
        for (size_t i = 0; i < count; i++)
            GM_PUSH(ir->arena, &exact->elements,
                    (struct gm_exact_moments){
                        .name = gm_element_name(ir->arena, place->array, (size_t)numbers[i])});
        GM_PUSH(ir->arena, &rows, gm_place_value(ir, place));
    }
    if (rows.count)
        problem->monitors = gm_join(ir, (int)rows.count, rows.items);
}

/* The sweep's steps, then the predictions that the monitors read, directly or through others. */
static void list_steps(struct gm_problem *problem)
{
    struct gm_arena *arena = problem->ir->arena;
    const struct gm_steps *all = &problem->model->predictions;
    struct gm_set wanted = problem->monitors->variables;
    bool *is_wanted = GM_NEW(arena, bool, all->count);
    for (size_t s = all->count; s-- > 0;) {
        const struct gm_updates *updates = &all->items[s].updates;
        for (size_t u = 0; u < updates->count; u++)
            is_wanted[s] |= gm_set_has(wanted, updates->items[u].target.array->id);
        for (size_t u = 0; is_wanted[s] && u < updates->count; u++)
            wanted = gm_set_union(arena, wanted, updates->items[u].value->variables);
    }
    for (size_t s = 0; s < problem->schedule->steps.count; s++)
        GM_PUSH(arena, &problem->steps, problem->schedule->steps.items[s]);
    for (size_t s = 0; s < all->count; s++)
        if (is_wanted[s])
            GM_PUSH(arena, &problem->steps, all->items[s]);
}

static void add_elements(struct gm_problem *problem, const struct gm_step *step,
                         const struct gm_place *target)
{
    struct gm_ir *ir = problem->ir;
    const struct gm_array *array = target->array;
    const size_t count = gm_loop_size(&step->loop) * gm_loop_size(&target->slice);
    if (count == 0)
        return;
    size_t **positions = &problem->positions[array->id];
    if (!*positions) {
        *positions = GM_NEW(ir->arena, size_t, array->size);
        problem->variables = gm_set_with(ir->arena, problem->variables, array->id);
    }
    const double *elements = gm_place_numbers(ir, target, &step->loop);
    for (size_t i = 0; i < count; i++) {
        const size_t element = (size_t)elements[i];
        if ((*positions)[element])
            continue;
        GM_PUSH(ir->arena, &problem->elements, (struct gm_state_element){array, element});
        (*positions)[element] = problem->elements.count;
    }
}

/* Neither solver has the chance that a proposal is rejected. */
static bool has_no_proposal(const struct gm_problem *problem)
{
    for (size_t s = 0; s < problem->steps.count; s++)
        for (size_t u = 0; u < problem->steps.items[s].updates.count; u++) {
            const struct gm_update *update = &problem->steps.items[s].updates.items[u];
            if (update->law && gm_law_has_proposal(update->law))
                return gm_reject(
                    problem->diag, update->span,
                    "run the chains instead; or for a bounded int, leave out `propose`",
                    "--exact cannot solve the Metropolis step of %s", update->target.array->name);
        }
    return true;
}

static bool start(const struct gm_problem *problem)
{
    const struct gm_plan *plan = gm_plan_new(problem->ir, &problem->model->starts, GM_PLAN_ONCE);
    struct gm_code *code = gm_compile(problem->machine, &plan->all, GM_CHAIN_NOISE);
    gm_model_prepare_start(problem->model, problem->machine, 0, 0);
    gm_machine_seed(problem->machine, &(uint64_t){1});
    const struct gm_fault *fault = gm_run(code, 1);
    if (fault)
        gm_explain_fault(problem->machine, fault, 0, 0, problem->diag);
    return !fault;
}

static bool solve(const struct gm_problem *problem, struct gm_exact *exact)
{
    const struct gm_array *an_int = NULL, *a_real = NULL;
    for (uint32_t v = problem->variables.count; v-- > 0;) {
        const struct gm_array *array = problem->ir->arrays.items[problem->variables.id[v]];
        *(array->is_int ? &an_int : &a_real) = array;
    }
    if (an_int && a_real)
        return gm_reject(
            problem->diag, a_real->span,
            "it can solve a schedule that collapses one kind, and never draws it",
            "--exact needs what is drawn to be all bounded ints or all Gaussian, but %s is real "
            "and %s an int",
            a_real->name, an_int->name);
    return start(problem) &&
           (a_real ? gm_solve_gaussian(problem, exact) : gm_solve_finite(problem, exact));
}

const struct gm_exact *gm_exact_solve(const struct gm_model *model,
                                      const struct gm_schedule *schedule,
                                      const struct gm_exact_request *request, struct gm_diag *diag)
{
    struct gm_exact *exact = GM_NEW(model->ir->arena, struct gm_exact, 1);
    struct gm_problem problem = {model, schedule, request, model->ir, .diag = diag};
    list_monitors(&problem, exact);
    if (!problem.monitors) {
        gm_error(diag, GM_NOWHERE, "there is nothing to solve for: no element is monitored");
        return NULL;
    }
    for (size_t s = 0; s < schedule->origins.count; s++)
        if (schedule->origins.items[s].hamiltonian) {
            gm_reject(diag, schedule->origins.items[s].span,
                      "run the chain, or choose another schedule",
                      "--exact cannot solve for a Hamiltonian step");
            return NULL;
        }
    list_steps(&problem);
    if (!has_no_proposal(&problem))
        return NULL;
    problem.positions = GM_NEW(model->ir->arena, size_t *, model->ir->arrays.count);
    for (size_t s = 0; s < problem.steps.count; s++) {
        const struct gm_step *step = &problem.steps.items[s];
        for (size_t u = 0; u < step->updates.count; u++)
            add_elements(&problem, step, &step->updates.items[u].target);
    }
    problem.scratch = gm_arena_new();
    problem.machine = gm_machine_new(model->ir, 1, 1);
    const bool is_solved = solve(&problem, exact);
    gm_machine_free(problem.machine);
    gm_arena_free(problem.scratch);
    return is_solved ? exact : NULL;
}
