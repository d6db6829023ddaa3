#include "run/choice.h"

#include "chain/chains.h"
#include "move/hamiltonian.h"
#include "run/describe.h"
#include "schedule/candidates.h"
#include "stats/summary.h"

#include <glib.h>
#include <math.h>

/* The run that the choice is made for: each chain's burn-in, and its effective draws. */
static const double usual_burnin = 1000, usual_effective_draws = 1100;

/* What a Hamiltonian step usually needs: gradients for a move, and moves for an effective draw. */
static const double usual_gradients = 10, usual_moves = 2.5;

/* What one costs before its first move, in additions. */
static const double making_cost = 3e6;

/* The additions of a trial's chain, unless it would then have too few sweeps to tell anything. */
static const double trial_cost = 2e6, dearest_trial = 4e8;

enum {
    FEWEST_SWEEPS = 120,
    MOST_SWEEPS = 400,
    TUNING_SWEEPS = 130,
    TRIAL_CHAINS = 4,
    WATCHED_IN_ARRAY = 3,
    MOST_WATCHED = 24
};

/* So few exact draws are not worth a trial. */
enum { FEW_ELEMENTS = 6 };

enum { MANY_POINTS = 200000 }; /* of the joint */

/* A few of the reals of each variable, spread over it. */
static struct gm_monitors watched(const struct gm_graph *graph)
{
    const struct gm_model *model = graph->model;
    struct gm_monitors monitors = {0};
    for (uint32_t round = 0; round < WATCHED_IN_ARRAY; round++)
        for (size_t v = 0; v < model->variables.count && monitors.count < MOST_WATCHED; v++) {
            const struct gm_array *array = model->variables.items[v].array;
            uint32_t element = (uint32_t)(array->size * round / WATCHED_IN_ARRAY);
            while (element < array->size &&
                   gm_is_observed(graph, (struct gm_state_element){array, element}))
                element++;
            if (!array->is_int && round < array->size && element < array->size)
                GM_PUSH(model->ir->arena, &monitors,
                        (struct gm_monitor){array->span, gm_place_of_elements(model->ir, array,
                                                                              &(struct gm_loop){0},
                                                                              &element, 1)});
        }
    return monitors;
}

/* The slowest watched element, and its sweeps for one effective draw: inf after a fault. */
struct trial {
    const char *slowest;
    double sweeps;
};

static struct trial try_plan(const struct gm_graph *graph, const struct gm_sweep_plan *plan,
                             size_t least_burnin)
{
    struct gm_model model = *graph->model;
    const struct gm_monitors monitors = watched(graph);
    struct trial trial = {"each variable", 1};
    if (!monitors.count)
        return trial;
    model.predictions.count = 0;
    const struct gm_recording *recording = gm_recording_new(&model, &monitors, false);
    const size_t sweeps = (size_t)CLAMP(trial_cost / plan->cost, FEWEST_SWEEPS, MOST_SWEEPS),
                 burnin = MAX(sweeps / 3, least_burnin);
    const struct gm_sampling sampling = {.seed = 1,
                                         .first_chain = 1,
                                         .chains = model.chain_starts.count ? 1 : TRIAL_CHAINS,
                                         .burnin = burnin,
                                         .first_draw = burnin + 1,
                                         .draws = sweeps - sweeps / 3,
                                         .thin = 1,
                                         .threads = 1};
    const struct gm_layout layout = {gm_describe_columns(&model, &recording->columns),
                                     recording->columns.count, sampling.chains, sampling.draws};
    struct gm_diag silent = {0};
    struct gm_draws *draws = gm_draws_new(&layout, GM_STORE_NUMBERS, &silent);
    trial.sweeps = INFINITY;
    if (draws &&
        gm_run_chains(plan, recording, &sampling, gm_draws_listener(draws), &silent) == GM_WHOLE) {
        const struct gm_summary *summary =
            gm_summarise(draws, (struct gm_percents){0}, 1, model.ir->arena);
        trial.sweeps = 1;
        for (size_t i = 0; i < summary->count; i++) {
            const double own =
                (double)(sampling.chains * sampling.draws) / summary->estimates[i].ess_bulk;
            /* Where chains have not met, the ESS says only that they are slower than the trial. */
            const double needed = summary->estimates[i].rhat > 1.2 ? 4 * own : own;
            if (needed > trial.sweeps)
                trial = (struct trial){layout.elements[i].name, needed};
        }
    }
    gm_draws_free(draws);
    return trial;
}

static const char *finding(const struct gm_model *model, struct trial trial)
{
    return isinf(trial.sweeps)
               ? "a trial failed"
               : gm_format(model->ir->arena,
                           "in a trial %s needed about %.0f sweep%s for an effective draw",
                           trial.slowest, trial.sweeps, trial.sweeps < 1.5 ? "" : "s");
}

static bool draws_ints(const struct gm_sweep_plan *plan)
{
    bool has_others = false;
    for (size_t i = 0; i < plan->schedule->steps.count; i++)
        has_others |= plan->schedule->steps.items[i].updates.items->target.array->is_int;
    return has_others;
}

static double run_cost(double sweep_cost, double sweeps_for_one)
{
    return sweep_cost * (usual_burnin + usual_effective_draws * sweeps_for_one);
}

static const struct gm_sweep_plan *plan_of(struct gm_graph *graph,
                                           struct gm_candidate_steps candidate)
{
    const struct gm_schedule *schedule =
        gm_schedule_of_candidate(graph, candidate, false, &(struct gm_diag){0});
    return schedule ? gm_sweep_plan_new(graph->model, schedule) : NULL;
}

static const struct gm_sweep_plan *because(const struct gm_sweep_plan *plan, const char *reason)
{
    struct gm_schedule *schedule = (struct gm_schedule *)plan->schedule;
    schedule->reason = gm_format(plan->model->ir->arena, "%s; %s", schedule->reason, reason);
    return plan;
}

static bool has_slices(const struct gm_model *model)
{
    for (const struct gm_conditional *c = model->conditionals.items;
         c && c < model->conditionals.items + model->conditionals.count; c++)
        if (c->is_derived && !c->without.count && !c->target.array->is_int &&
            gm_law_is_move(c->law))
            return true;
    return false;
}

/* A Gaussian block may cost many sweeps of single draws. */
static const struct gm_sweep_plan *exact_plan(struct gm_graph *graph,
                                              const struct gm_schedule *blocked)
{
    const struct gm_sweep_plan *plan = gm_sweep_plan_new(graph->model, blocked);
    const struct gm_candidate_steps unblocked = gm_exact_blocks(graph, false);
    if (plan->cost < trial_cost / FEWEST_SWEEPS || g_str_equal(unblocked.steps, blocked->text))
        return plan;
    const struct gm_sweep_plan *other = plan_of(graph, unblocked);
    return other && plan->cost > 20 * other->cost
               ? because(other, "a Gaussian block would cost over 20 sweeps")
               : plan;
}

static bool is_large(const struct gm_model *model)
{
    size_t points = 0;
    for (size_t t = 0; t < model->joint.count; t++)
        points += gm_loop_size(&model->joint.items[t].loop);
    return points > MANY_POINTS;
}

/* With much data, a Gaussian block is dear to make, so it is made only if single draws are slow. A
 * gradient would read all the data, which exact draws read only through their sums. */
static const struct gm_sweep_plan *plan_for_large(struct gm_graph *graph)
{
    const struct gm_sweep_plan *single = plan_of(graph, gm_exact_blocks(graph, false));
    if (!single || single->cost * FEWEST_SWEEPS > dearest_trial)
        return single;
    const struct trial own = try_plan(graph, single, 0);
    const struct gm_sweep_plan *blocked =
        own.sweeps > 2 * usual_moves ? plan_of(graph, gm_exact_blocks(graph, true)) : NULL;
    if (blocked && run_cost(blocked->cost, usual_moves) < run_cost(single->cost, own.sweeps))
        return because(blocked,
                       gm_format(graph->ir->arena, "without that, %s", finding(graph->model, own)));
    return because(single, finding(graph->model, own));
}

static double hamiltonian_sweep_cost(const struct gm_sweep_plan *plan)
{
    double cost = 0;
    for (size_t i = 0; i < plan->schedule->steps.count; i++) {
        const struct gm_hamiltonian *move = plan->schedule->origins.items[i].hamiltonian;
        cost +=
            move ? usual_gradients * (move->gradient_cost + 300) : plan->sweep->steps.items[i].cost;
    }
    return cost;
}

const struct gm_sweep_plan *gm_choose_plan(const struct gm_model *model,
                                           const struct gm_schedule_request *request,
                                           struct gm_diag *diag)
{
    const bool chooses = gm_asks_for_auto(model, request) && !request->is_random_scan;
    const struct gm_sweep_plan *large = chooses && is_large(model) && !has_slices(model)
                                            ? plan_for_large(gm_graph_new(model))
                                            : NULL;
    if (large)
        return large;
    const struct gm_schedule *schedule = gm_schedule_build(model, request, diag);
    if (!schedule || !chooses)
        return schedule ? gm_sweep_plan_new(model, schedule) : NULL;
    struct gm_graph *graph = gm_graph_new(model);
    const struct gm_sweep_plan *exact = exact_plan(graph, schedule), *moving = NULL;
    const bool is_sliced = has_slices(model),
               can_try = exact->cost * FEWEST_SWEEPS <= dearest_trial;
    size_t elements = 0;
    for (size_t v = 0; v < model->variables.count; v++)
        elements += gm_vertex_of(graph, model->variables.items[v].array)->unobserved;
    if (!is_sliced && (elements <= FEW_ELEMENTS || !can_try))
        return exact;
    /* Cheap sweeps are tried before a Hamiltonian step is made, and dear ones after. */
    if (is_sliced && run_cost(exact->cost, 1) > 4 * making_cost) {
        moving = plan_of(graph, gm_hamiltonian_candidate(graph));
        if (!moving)
            return exact;
        if (!can_try ||
            run_cost(hamiltonian_sweep_cost(moving), usual_moves) < run_cost(exact->cost, 1.5))
            return because(moving, "that costs less than their slice steps");
    }
    const struct trial own = try_plan(graph, exact, FEWEST_SWEEPS / 3);
    const double cost = run_cost(exact->cost, own.sweeps);
    if (own.sweeps > 2 * usual_moves && cost > making_cost && !moving)
        moving = plan_of(graph, gm_hamiltonian_candidate(graph));
    const double move_cost = moving ? hamiltonian_sweep_cost(moving) : INFINITY;
    if (run_cost(move_cost, usual_moves) + making_cost >= cost)
        return because(exact, finding(model, own));
    /* The step cannot help where ints, which it does not move, hold the reals. */
    const bool is_in_doubt = moving &&
                             (draws_ints(moving) || 8 * run_cost(move_cost, usual_moves) > cost) &&
                             !isinf(own.sweeps);
    if (is_in_doubt && move_cost * (FEWEST_SWEEPS + TUNING_SWEEPS) <= dearest_trial) {
        const struct trial other = try_plan(graph, moving, TUNING_SWEEPS);
        if (run_cost(move_cost, other.sweeps) > cost && other.sweeps > 4 * usual_moves)
            return because(exact,
                           gm_format(model->ir->arena, "%s, and a Hamiltonian step did no better",
                                     finding(model, own)));
    }
    return because(moving, gm_format(model->ir->arena, "without that, %s", finding(model, own)));
}
