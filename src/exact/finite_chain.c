/* The exact answer for a model whose state is a few bounded ints. */
#include "base/number.h"
#include "exact/transition_matrix.h"
#include "linalg/krylov.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* A probability below this cannot be told from the solver's rounding. */
static const double least_probability = 1e-15;

/* One step of `markov` is a sweep, or under a random scan one pick: one point of one step. */
struct chain {
    struct gm_markov markov; /* over the states in `reached` */
    struct gm_state_space space;
    struct gm_point_matrices picks; /* the points of the steps, in order */
    struct GM_LIST(uint32_t) reached;
    double *vector, *picked, *sum; /* over all states */
    struct gm_dead_end dead_end;
};

static void apply_pick(struct chain *chain, const struct gm_transition_matrices *pick,
                       double *vector)
{
    for (size_t k = 0; k < pick->count; k++)
        gm_apply_matrix(&chain->space, pick->items[k], vector, &chain->dead_end);
}

static void step_all_states(struct chain *chain)
{
    const size_t size = chain->space.size, picks = chain->picks.count;
    if (!chain->space.problem->schedule->is_random_scan || picks == 0) {
        for (size_t p = 0; p < picks; p++)
            apply_pick(chain, &chain->picks.items[p], chain->vector);
        return;
    }
    memset(chain->sum, 0, size * sizeof(double));
    for (size_t p = 0; p < picks; p++) {
        memcpy(chain->picked, chain->vector, size * sizeof(double));
        apply_pick(chain, &chain->picks.items[p], chain->picked);
        for (size_t s = 0; s < size; s++)
            chain->sum[s] += chain->picked[s];
    }
    for (size_t s = 0; s < size; s++)
        chain->vector[s] = chain->sum[s] / (double)picks;
}

static void step_reached(struct gm_markov *markov, const double *from, double *to)
{
    struct chain *chain = (struct chain *)markov;
    memset(chain->vector, 0, chain->space.size * sizeof(double));
    for (size_t i = 0; i < chain->reached.count; i++)
        chain->vector[chain->reached.items[i]] = from[i];
    step_all_states(chain);
    for (size_t i = 0; i < chain->reached.count; i++)
        to[i] = chain->vector[chain->reached.items[i]];
}

static bool is_random_start(const struct gm_problem *problem, const struct gm_step *step)
{
    const struct gm_update *update = step->updates.items;
    return step->updates.count == 1 && update->law && gm_law_is_normalised(update->law) &&
           gm_set_has(problem->variables, update->target.array->id) &&
           !gm_set_has(problem->schedule->never_drawn, update->target.array->id);
}

/* Puts the distribution of the start in `chain->vector`. If one start reads another, all the mass
 * goes to `drawn`, which is one draw from that distribution. */
static bool spread_start(struct chain *chain, size_t drawn)
{
    const struct gm_problem *problem = chain->space.problem;
    const struct gm_steps *starts = &problem->model->starts;
    chain->vector[drawn] = 1;
    for (size_t s = 0; s < starts->count; s++)
        for (size_t u = 0; u < starts->items[s].updates.count; u++)
            if (gm_sets_meet(starts->items[s].updates.items[u].value->variables,
                             problem->variables))
                return true;
    struct gm_point_matrices points = {0};
    for (size_t s = 0; s < starts->count; s++)
        if (is_random_start(problem, &starts->items[s]) &&
            !gm_add_matrices(&chain->space, &starts->items[s], NULL, &points))
            return false;
    for (size_t p = 0; p < points.count; p++)
        apply_pick(chain, &points.items[p], chain->vector);
    return true;
}

/* Lists the states that follow from those in `chain->vector`, and marks them. */
static void find_reached(struct chain *chain, bool *is_reached)
{
    for (size_t before = SIZE_MAX; before != chain->reached.count;) {
        before = chain->reached.count;
        for (size_t s = 0; s < chain->space.size; s++) {
            const bool is_new = chain->vector[s] > 0 && !is_reached[s];
            chain->vector[s] = is_new;
            is_reached[s] |= is_new;
            if (is_new)
                GM_PUSH(chain->space.problem->scratch, &chain->reached, (uint32_t)s);
        }
        step_all_states(chain);
    }
    chain->markov.size = chain->reached.count;
}

/* Whether a chain from some other start could stay away for ever from the states that are reached.
 * States that are merely impossible do not count, as every chain leaves them. */
static bool has_other_states(struct chain *chain, const bool *is_reached)
{
    const size_t size = chain->space.size;
    for (size_t s = 0; s < size; s++)
        chain->vector[s] = 1;
    for (size_t before = SIZE_MAX;;) {
        size_t count = 0;
        for (size_t s = 0; s < size; s++) {
            chain->vector[s] = chain->vector[s] > 0 && !is_reached[s];
            count += chain->vector[s] > 0;
        }
        if (count == 0 || count == before)
            return count > 0;
        before = count;
        step_all_states(chain);
    }
}

static void report_dead_end(const struct chain *chain)
{
    const struct gm_problem *problem = chain->space.problem;
    const struct gm_update *update = chain->dead_end.update;
    gm_error(problem->diag, update->span,
             "the chain can reach a state at which this draw has an invalid parameter, or can fall "
             "outside the bounds of %s",
             update->target.array->name);
    gm_space_enter(&chain->space, chain->dead_end.state);
    const char *text = "";
    for (size_t c = 0; c < problem->elements.count && c < GM_MAX_STATE_BITS; c++) {
        const struct gm_state_element element = problem->elements.items[c];
        text = gm_format(problem->scratch, "%s%s%s = %.0f", text, c ? ", " : "",
                         gm_element_name(problem->scratch, element.array, element.number),
                         gm_machine_get(problem->machine, element.array, 0, element.number));
    }
    gm_help(problem->diag, "one such state is %s", text);
}

static gint compare_rows(gconstpointer left, gconstpointer right, gpointer width)
{
    return gm_compare_rows(left, right, GPOINTER_TO_SIZE(width));
}

static void add_to_table(struct gm_arena *arena, GTree *table, const double *values, size_t width,
                         double probability)
{
    struct gm_exact_row *row = g_tree_lookup(table, values);
    if (!row) {
        double *kept = GM_COPY(arena, double, values, width);
        row = GM_COPY(arena, struct gm_exact_row, &(struct gm_exact_row){.values = kept}, 1);
        g_tree_insert(table, kept, row);
    }
    row->probability += probability;
}

/* Adds one state to running means, and to sums of squares that stand in `sd` (West 1979). False,
 * having reported it, if a monitor is no number there. */
static bool add_to_moments(const struct gm_problem *problem, const double *values, double weight,
                           double total, struct gm_exact *exact)
{
    for (size_t e = 0; e < exact->elements.count; e++) {
        struct gm_exact_moments *moments = &exact->elements.items[e];
        if (!isfinite(values[e]))
            return gm_reject(
                problem->diag, GM_NOWHERE, NULL,
                "the monitor %s is not a finite number at a state that the chain visits",
                moments->name);
        const double step = values[e] - moments->mean;
        moments->mean += step * (weight / total);
        moments->sd += step * step * weight * ((total - weight) / total);
    }
    return true;
}

static bool summarise(const struct chain *chain, const double *limit, struct gm_exact *exact)
{
    const struct gm_problem *problem = chain->space.problem;
    struct gm_arena *arena = problem->ir->arena;
    const size_t width = exact->elements.count;
    struct gm_query *query =
        gm_query_new(problem->machine, &(struct gm_loop){0}, problem->monitors);
    GTree *table = g_tree_new_with_data(compare_rows, GSIZE_TO_POINTER(width));
    double total = 0;
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < chain->reached.count; i++) {
        if (limit[i] * (double)chain->reached.count < least_probability)
            continue;
        gm_space_enter(&chain->space, chain->reached.items[i]);
        const double *values = gm_query_run(query, 0);
        total += limit[i];
        is_valid = add_to_moments(problem, values, limit[i], total, exact);
        if (is_valid && problem->request->wants_table)
            add_to_table(arena, table, values, width, limit[i]);
    }
    for (size_t e = 0; e < width; e++)
        exact->elements.items[e].sd = sqrt(exact->elements.items[e].sd / total);
    for (GTreeNode *node = g_tree_node_first(table); node; node = g_tree_node_next(node)) {
        const struct gm_exact_row *row = g_tree_node_value(node);
        if (row->probability >= least_probability)
            GM_PUSH(arena, &exact->table, *row);
    }
    g_tree_unref(table);
    return is_valid;
}

/* `limit` is over the states that are reached, and starts as the distribution of the start. */
static void find_limit(struct chain *chain, double *limit, struct gm_exact *exact)
{
    const struct gm_problem *problem = chain->space.problem;
    const bool has_limit = gm_markov_limit(&chain->markov, limit);
    if (!gm_markov_rate(&chain->markov, limit, &exact->rate) || !has_limit)
        gm_warning(problem->diag, GM_NOWHERE,
                   "the chain mixes too slowly for the solver to converge, so the %s approximate",
                   has_limit ? "rate is" : "results are");
    if (exact->rate > 1 - 1e-9)
        gm_warning(problem->diag, GM_NOWHERE,
                   "the chain never forgets its start: it is periodic, or cannot reach every state "
                   "from every other. These are long-run averages over chains from that start");
    if (problem->schedule->is_random_scan)
        exact->rate = pow(exact->rate, (double)chain->picks.count);
}

bool gm_solve_finite(const struct gm_problem *problem, struct gm_exact *exact)
{
    if (problem->steps.count > problem->schedule->steps.count) {
        const struct gm_update *update =
            problem->steps.items[problem->schedule->steps.count].updates.items;
        gm_error(problem->diag, update->span, "--exact serves no prediction of a finite model");
        gm_help(problem->diag, "leave %s out with --monitor, or make it a bounded 'var'",
                update->target.array->name);
        return false;
    }
    struct chain *chain = &(struct chain){.markov.step = step_reached};
    struct gm_state_space *space = &chain->space;
    if (!gm_space_measure(problem, space))
        return false;
    chain->vector = GM_NEW(problem->scratch, double, space->size);
    chain->picked = GM_NEW(problem->scratch, double, space->size);
    chain->sum = GM_NEW(problem->scratch, double, space->size);
    if (!spread_start(chain, gm_space_present(space)))
        return false;
    for (size_t s = 0; s < problem->steps.count; s++)
        if (!gm_add_matrices(space, &problem->steps.items[s],
                             problem->schedule->origins.items[s].log_density, &chain->picks))
            return false;
    const double *start = GM_COPY(problem->scratch, double, chain->vector, space->size);
    bool *is_reached = GM_NEW(problem->scratch, bool, space->size);
    find_reached(chain, is_reached);
    if (chain->dead_end.update) {
        report_dead_end(chain);
        return false;
    }
    if (has_other_states(chain, is_reached))
        gm_warning(problem->diag, GM_NOWHERE,
                   "the chain cannot reach every state, so it is solved from its start");
    double *limit = GM_NEW(problem->scratch, double, chain->reached.count);
    for (size_t i = 0; i < chain->reached.count; i++)
        limit[i] = start[chain->reached.items[i]];
    find_limit(chain, limit, exact);
    return summarise(chain, limit, exact);
}
