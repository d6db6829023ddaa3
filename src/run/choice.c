#include "run/choice.h"

#include "chain/chains.h"
#include "model/build.h"
#include "move/hamiltonian.h"
#include "run/describe.h"
#include "schedule/candidates.h"
#include "schedule/islands.h"
#include "stats/summary.h"

#include <glib.h>
#include <math.h>

/* The run that the choice is made for: each chain's burn-in, and its effective draws. */
static const double usual_burnin = 1000, usual_effective_draws = 1100;

/* The moves that a Hamiltonian step usually needs for an effective draw. */
static const double usual_moves = 2;

/* What one costs before its first move, in additions. */
static const double making_cost = 3e6;

/* The additions of a trial's chain, unless it would then have too few sweeps to tell anything. */
static const double trial_cost = 2e6, dearest_trial = 4e8;

/* An element whose R-hat in a trial is above this is taken to be so many times slower. */
static const double unmet_rhat = 1.2, unmet_factor = 4;

/* The additions of a leap, besides its gradient. */
static const double leap_cost = 300;

/* Slice steps beside a Hamiltonian one may cost this share of a sweep without it, and each this
 * share of what the others have left. */
static const double spare_share = 0.5, share_of_one = 1.0 / 3;

enum {
    FEWEST_SWEEPS = 120,
    MOST_SWEEPS = 400,
    TUNING_SWEEPS = 130,
    TRIAL_CHAINS = 4,
    WATCHED_IN_ARRAY = 3,
    MOST_WATCHED = 24
};

/* A Gaussian block may cost at most so many sweeps of single draws. */
enum { DEAREST_BLOCK = 20 };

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
    double leaps; /* of a Hamiltonian move */
};

static struct trial try_plan(const struct gm_graph *graph, struct gm_sweep_plan *plan,
                             size_t least_burnin)
{
    struct gm_model model = *graph->model;
    struct gm_monitors monitors = watched(graph);
    struct trial trial = {"each variable", .sweeps = 1};
    if (!monitors.count)
        return trial;
    model.predictions.count = 0;
    const size_t watched_count = monitors.count;
    for (size_t i = 0; i < plan->schedule->steps.count; i++)
        if (plan->schedule->origins.items[i].hamiltonian)
            GM_PUSH(
                model.ir->arena, &monitors,
                gm_monitor_whole(model.ir, plan->schedule->origins.items[i].hamiltonian->leaps));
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
    if (draws && gm_run_chains(gm_sweep_plan_finish(plan), recording, &sampling,
                               gm_draws_listener(draws), &silent) == GM_WHOLE) {
        const struct gm_summary *summary =
            gm_summarise(draws, (struct gm_percents){0}, 1, model.ir->arena);
        trial.sweeps = 1;
        const size_t reals = summary->count - (monitors.count - watched_count);
        trial.leaps = reals < summary->count ? summary->estimates[reals].greatest : 0;
        for (size_t i = 0; i < reals; i++) {
            const double own =
                (double)(sampling.chains * sampling.draws) / summary->estimates[i].ess_bulk;
            /* Where chains have not met, the ESS says only that they are slower than the trial. */
            const double needed =
                summary->estimates[i].rhat > unmet_rhat ? unmet_factor * own : own;
            if (needed > trial.sweeps)
                trial = (struct trial){layout.elements[i].name, needed, trial.leaps};
        }
    }
    gm_draws_free(draws);
    return trial;
}

static const char *trial_text(const struct gm_model *model, struct trial trial)
{
    return isinf(trial.sweeps)
               ? "a trial failed"
               : gm_format(model->ir->arena,
                           "in a trial %s needed about %.0f sweep%s for an effective draw",
                           trial.slowest, trial.sweeps, trial.sweeps < 1.5 ? "" : "s");
}

static bool draws_ints(const struct gm_sweep_plan *plan)
{
    bool has_ints = false;
    for (size_t i = 0; i < plan->schedule->steps.count; i++)
        has_ints |= plan->schedule->steps.items[i].updates.items->target.array->is_int;
    return has_ints;
}

static double run_cost(double sweep_cost, double sweeps_for_one)
{
    return sweep_cost * (usual_burnin + usual_effective_draws * sweeps_for_one);
}

static struct gm_sweep_plan *plan_of(struct gm_graph *graph, struct gm_candidate_steps candidate)
{
    const struct gm_schedule *schedule =
        gm_schedule_of_candidate(graph, candidate, false, &(struct gm_diag){0});
    return schedule ? gm_sweep_plan_begin(graph->model, schedule) : NULL;
}

static struct gm_sweep_plan *because(struct gm_sweep_plan *plan, const char *reason)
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

static struct gm_sweep_plan *exact_plan(struct gm_graph *graph, const struct gm_schedule *blocked)
{
    struct gm_sweep_plan *plan = gm_sweep_plan_begin(graph->model, blocked);
    const struct gm_candidate_steps unblocked = gm_exact_blocks(graph, false);
    if (plan->cost < trial_cost / FEWEST_SWEEPS || g_str_equal(unblocked.steps, blocked->text))
        return plan;
    struct gm_sweep_plan *other = plan_of(graph, unblocked);
    return other && plan->cost > DEAREST_BLOCK * other->cost
               ? because(other,
                         gm_format(graph->ir->arena, "a Gaussian block would cost over %d sweeps",
                                   DEAREST_BLOCK))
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
static struct gm_sweep_plan *plan_for_large(struct gm_graph *graph)
{
    struct gm_sweep_plan *single = plan_of(graph, gm_exact_blocks(graph, false));
    if (!single || single->cost * FEWEST_SWEEPS > dearest_trial)
        return single;
    const struct trial own = try_plan(graph, single, 0);
    struct gm_sweep_plan *blocked =
        own.sweeps > 2 * usual_moves ? plan_of(graph, gm_exact_blocks(graph, true)) : NULL;
    if (blocked && run_cost(blocked->cost, usual_moves) < run_cost(single->cost, own.sweeps))
        return because(blocked, gm_format(graph->ir->arena, "without that, %s",
                                          trial_text(graph->model, own)));
    return because(single, trial_text(graph->model, own));
}

/* A trajectory's leaps grow as the fourth root of its dimension. */
static double usual_leaps(const struct gm_hamiltonian *move)
{
    return 1 + 2.5 * pow((double)move->dimension, 0.25);
}

/* The cost of a sweep whose Hamiltonian moves take so many `leaps`; with 0, as many as usual. */
static double moving_cost(const struct gm_sweep_plan *plan, double leaps)
{
    double cost = 0;
    for (size_t i = 0; i + plan->schedule->redraws < plan->schedule->steps.count; i++) {
        const struct gm_hamiltonian *move = plan->schedule->origins.items[i].hamiltonian;
        cost +=
            move ? (1 + (leaps > 0 ? leaps : usual_leaps(move))) * (move->gradient_cost + leap_cost)
                 : plan->sweep->steps.items[i].cost;
    }
    return cost;
}

/* Whether it is a positive scalar that the joint draws some array of variables with. */
static bool is_scale(const struct gm_graph *graph, const struct gm_array *variable)
{
    if (variable->rank || variable->id >= graph->id_count)
        return false;
    const struct gm_vertex *vertex = gm_vertex_of(graph, variable);
    const struct gm_expr *lo =
        vertex->conditionals.count ? vertex->conditionals.items[0]->law->lo : NULL;
    for (size_t t = 0; lo && lo->lo >= 0 && t < graph->model->joint.count; t++) {
        const struct gm_joint_term *term = &graph->model->joint.items[t];
        if (term->value && term->value->variables.count &&
            (term->loop.count || gm_is_row(term->value)) &&
            gm_set_has(term->log_density->variables, variable->id))
            return true;
    }
    return false;
}

/* Those whose own steps take little of the plan. */
static struct gm_set cheap_scales(const struct gm_graph *graph, const struct gm_sweep_plan *plan)
{
    struct gm_set scales = {0};
    double spare = spare_share * plan->cost;
    for (size_t i = 0; i + plan->schedule->redraws < plan->schedule->steps.count; i++) {
        const struct gm_array *target = plan->schedule->steps.items[i].updates.items->target.array;
        const double cost = plan->sweep->steps.items[i].cost;
        if (cost <= share_of_one * spare && is_scale(graph, target)) {
            scales = gm_set_with(graph->ir->arena, scales, target->id);
            spare -= cost;
        }
    }
    return scales;
}

static struct gm_sweep_plan *moving_plan(struct gm_graph *graph, const struct gm_sweep_plan *exact)
{
    const struct gm_set scales = cheap_scales(graph, exact);
    struct gm_sweep_plan *all = plan_of(graph, gm_hamiltonian_candidate(graph, false, scales));
    return all ? all : plan_of(graph, gm_hamiltonian_candidate(graph, true, scales));
}

/* Exact draws and slice steps are kept unless a trial shows them dearer than a Hamiltonian step. */
static struct gm_sweep_plan *settle_by_trial(struct gm_graph *graph, struct gm_sweep_plan *exact,
                                             struct gm_sweep_plan *moving, bool is_sliced)
{
    const struct gm_model *model = graph->model;
    struct trial own = try_plan(graph, exact, 0);
    /* A short trial may have seen only the way from the start. */
    if (own.sweeps > 20 * usual_moves && exact->cost * usual_burnin < 20 * trial_cost)
        own = try_plan(graph, exact, (size_t)usual_burnin);
    const double cost = run_cost(exact->cost, own.sweeps);
    /* A trial is too short to tell a few sweeps from a few more. */
    if (own.sweeps < 5 * usual_moves)
        return because(exact, trial_text(model, own));
    if (!is_sliced && cost > 2 * making_cost)
        moving = moving_plan(graph, exact);
    const double hoped = moving ? run_cost(moving_cost(moving, 0), usual_moves) : INFINITY;
    if (!moving || hoped >= cost)
        return because(exact, trial_text(model, own));
    /* The step cannot help where ints hold the reals, and a stiff density needs many leaps. */
    const bool is_in_doubt = (draws_ints(moving) || 10 * hoped > cost) && !isinf(own.sweeps);
    if (is_in_doubt &&
        moving_cost(moving, 0) * (FEWEST_SWEEPS + TUNING_SWEEPS) <= dearest_trial / 10) {
        const struct trial other = try_plan(graph, moving, TUNING_SWEEPS);
        if (run_cost(moving_cost(moving, other.leaps), other.sweeps) > 2 * cost)
            return because(exact,
                           gm_format(model->ir->arena, "%s, and a Hamiltonian step cost more",
                                     trial_text(model, own)));
    }
    return because(moving, gm_format(model->ir->arena, "without that, %s", trial_text(model, own)));
}

/* NULL unless summing the ints out is cheaper than `rival`, which draws them. Only a trial can show
 * that the sum has no modes between which a trajectory would not pass. */
static struct gm_sweep_plan *marginal_plan(struct gm_graph *graph, struct gm_sweep_plan *rival)
{
    const double least = run_cost(moving_cost(rival, 0), 1);
    struct gm_sweep_plan *plan =
        least > making_cost ? plan_of(graph, gm_marginal_candidate(graph)) : NULL;
    if (!plan || moving_cost(plan, 0) * (FEWEST_SWEEPS + TUNING_SWEEPS) > dearest_trial)
        return NULL;
    const bool is_cheap = run_cost(moving_cost(plan, 0), usual_moves) < 2 * least;
    const bool can_try = moving_cost(rival, 0) * FEWEST_SWEEPS <= dearest_trial;
    struct trial drawn = {.sweeps = usual_moves};
    if (!is_cheap && can_try)
        drawn = try_plan(graph, rival, 0);
    const double bar = run_cost(moving_cost(rival, drawn.leaps), drawn.sweeps);
    if (run_cost(moving_cost(plan, 2), 1) > bar)
        return NULL;
    const struct trial own = try_plan(graph, plan, TUNING_SWEEPS);
    const double cost = run_cost(moving_cost(plan, own.leaps), own.sweeps);
    if (cost > bar && is_cheap && can_try)
        drawn = try_plan(graph, rival, 0);
    return cost < run_cost(moving_cost(rival, drawn.leaps), drawn.sweeps)
               ? because(plan, trial_text(graph->model, own))
               : NULL;
}

static struct gm_sweep_plan *
auto_plan(struct gm_graph *graph, const struct gm_schedule_request *request, struct gm_diag *diag)
{
    const struct gm_model *model = graph->model;
    const bool is_sliced = has_slices(model);
    struct gm_sweep_plan *large = is_large(model) && !is_sliced ? plan_for_large(graph) : NULL;
    const struct gm_schedule *schedule = large ? NULL : gm_schedule_in(graph, request, diag);
    if (!schedule)
        return large;
    struct gm_sweep_plan *exact = exact_plan(graph, schedule);
    struct gm_sweep_plan *marginal = draws_ints(exact) ? marginal_plan(graph, exact) : NULL;
    if (marginal)
        return marginal;
    struct gm_sweep_plan *moving = is_sliced ? moving_plan(graph, exact) : NULL;
    const bool can_try = exact->cost * FEWEST_SWEEPS <= dearest_trial;
    size_t elements = 0;
    for (size_t v = 0; v < model->variables.count; v++)
        elements += gm_vertex_of(graph, model->variables.items[v].array)->unobserved;
    if (is_sliced ? !moving : elements <= FEW_ELEMENTS || !can_try || draws_ints(exact))
        return exact;
    if (is_sliced && (!can_try || run_cost(moving_cost(moving, 0), usual_moves) <
                                      run_cost(exact->cost, usual_moves)))
        return because(moving, "that costs less than their slice steps");
    return settle_by_trial(graph, exact, moving, is_sliced);
}

static const struct gm_sweep_plan *best_plan(const struct gm_model *model,
                                             const struct gm_schedule_request *request,
                                             struct gm_diag *diag)
{
    if (gm_asks_for_auto(model, request) && !request->is_random_scan) {
        struct gm_sweep_plan *plan = auto_plan(gm_graph_new(model), request, diag);
        return plan ? gm_sweep_plan_finish(plan) : NULL;
    }
    const struct gm_schedule *schedule = gm_schedule_build(model, request, diag);
    return schedule ? gm_sweep_plan_new(model, schedule) : NULL;
}

const struct gm_sweep_plan *gm_choose_plan(const struct gm_model *model,
                                           const struct gm_schedule_request *request,
                                           struct gm_diag *diag)
{
    const struct gm_sweep_plan *plan = best_plan(model, request, diag);
    return plan && gm_finds_no_islands(model, plan->schedule, diag) ? plan : NULL;
}
