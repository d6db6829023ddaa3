/* The check's own chain, its rounds, and its budget.
 *
 * Probes mean something only at a *possible* state: one that every conditional and the joint allow.
 * Asking them all can cost much more than a sweep, so the quick check does that only once a probe
 * has failed. */
#include "check/check.h"

#include "check/blame.h"
#include "check/finding.h"
#include "check/recursion.h"
#include "check/round.h"
#include "model/fault.h"

#include <math.h>
#include <string.h>

enum { MOST_CHAINS = 4, MOST_SEEKING_SWEEPS = 100 };
enum { LEAST_ROUNDS = 3, MOST_QUICK_ROUNDS = 64, THOROUGH_ROUNDS = 1000 };
enum { MOST_RETRIES = 32, SITES_TRIED = 32 };

/* Once the quick check has spent its budget, and made LEAST_ROUNDS, it starts no further round. At
 * its ceiling, which counts `extra` work too, it stops at once. Both are in additions. */
static const double least_budget = 1e6, least_ceiling = 5e7, least_share = 2e7,
                    share_of_a_chain = 0.01;
/* What asking one conditional about all its elements may cost. */
static const double asking_budget = 1e7;

static const char no_possible_state[] =
    "the chain reached no state that every conditional and the joint allow";

/* Keeps the check's streams apart from those of the chains. */
#define CHECK_STREAM (UINT64_MAX - 1)

struct check {
    const struct gm_sweep_plan *plan;
    const struct gm_check_request *request;
    struct gm_examiner *examiner;
    struct gm_check_state *state;
    struct gm_sweeper *sweeper;
    struct gm_integral *never_drawn; /* NULL if the schedule draws everything */
    struct GM_LIST(struct gm_compiled_conditional *) turns; /* those that each round probes */
    bool has_transition;
    /* Whether the chain of a right model is bound to reach possible states, and to keep to them. */
    bool must_be_possible;
    uint64_t sweeps;
    size_t rounds;
    size_t whole_turns; /* of the first round, which no ceiling cut short */
    size_t retries; /* rounds beyond the budget, only for conditionals that are untested so far */
    const struct gm_fault *fault;
};

static void prepare_never_drawn(struct check *check)
{
    const struct gm_schedule *schedule = check->plan->schedule;
    struct gm_ir *ir = check->state->ir;
    struct gm_places places = {0};
    for (uint32_t v = 0; v < schedule->never_drawn.count; v++) {
        const struct gm_array *array = ir->arrays.items[schedule->never_drawn.id[v]];
        const bool *is_never = schedule->is_never_drawn[array->id];
        const bool is_whole = !memchr(is_never, false, array->size);
        const struct gm_place whole = gm_place_whole(ir, array);
        if (is_whole)
            GM_PUSH(ir->arena, &places, whole);
        for (size_t e = 0; !is_whole && e < array->size; e++) {
            if (!is_never[e])
                continue;
            struct gm_place place = gm_place_at_point(ir, &whole, &whole.slice, e);
            place.slice = (struct gm_loop){0};
            GM_PUSH(ir->arena, &places, place);
        }
    }
    if (places.count == 0)
        return;
    check->never_drawn = gm_integral_new(check->state, &places);
    check->must_be_possible &= gm_integral_solve(check->state, check->never_drawn);
}

static bool sweep(struct check *check)
{
    check->sweeps++;
    check->state->spent += check->plan->cost;
    check->fault = gm_sweeper_sweep(check->sweeper, 1);
    if (!check->fault && check->never_drawn) {
        check->must_be_possible &= gm_integral_draw(check->state, check->never_drawn);
        check->fault = gm_sweeper_refresh(check->sweeper);
    }
    return !check->fault;
}

static bool allows_own_values(struct check *check, struct gm_compiled_conditional *conditional)
{
    if (check->state->model->has_joint &&
        !gm_allows_own_value(check->examiner, (struct gm_site){conditional, 0}, true))
        return false;
    if (conditional->written->is_transition)
        return true;
    const double limit = check->state->spent + asking_budget;
    const size_t first = gm_random_below(check->state, conditional->points);
    for (size_t i = 0; i < conditional->points && check->state->spent < limit; i++)
        if (!gm_allows_own_value(check->examiner,
                                 (struct gm_site){conditional, (first + i) % conditional->points},
                                 false))
            return false;
    return true;
}

/* If it is not, the examiner has the probe that says so. */
static bool state_is_possible(struct check *check)
{
    struct gm_examiner *examiner = check->examiner;
    const struct gm_reading last = examiner->reading;
    if (last.outcome == GM_IMPOSSIBLE &&
        !gm_allows_own_value(examiner, (last.forbidder ? last.forbidder : &examiner->a)->site,
                             !last.forbidder))
        return false;
    for (size_t i = 0; i < check->turns.count; i++)
        if (!allows_own_values(check, check->turns.items[i]))
            return false;
    return true;
}

/* The examiner's probe, set aside while further probes overwrite its move `a`. */
struct finding {
    struct gm_move a;
    struct gm_probe probe;
    struct gm_reading reading;
};

static struct finding set_aside(struct gm_examiner *examiner)
{
    const struct finding finding = {examiner->a, examiner->probe, examiner->reading};
    examiner->a = gm_move_make(&examiner->state);
    return finding;
}

static void put_back(struct gm_examiner *examiner, const struct finding *finding)
{
    examiner->a = finding->a;
    examiner->probe = finding->probe;
    examiner->reading = finding->reading;
}

/* Whether the probe that failed did so at a possible state. If so, the examiner still has it. */
static bool failure_stands(struct check *check)
{
    struct gm_examiner *examiner = check->examiner;
    if (examiner->reading.outcome == GM_IMPOSSIBLE)
        return false;
    const struct finding finding = set_aside(examiner);
    if (!state_is_possible(check))
        return false;
    put_back(examiner, &finding);
    return true;
}

static bool seek_possible_state(struct check *check)
{
    for (int i = 0; i < MOST_SEEKING_SWEEPS && sweep(check); i++)
        if (state_is_possible(check))
            return true;
    return false;
}

/* Where a sweep would take most of the ceiling, the probes are made at the starts. */
static bool moves_on(struct check *check)
{
    return check->plan->cost > check->state->ceiling / 4 || sweep(check);
}

static bool has_untested(const struct check *check)
{
    for (size_t i = 0; i < check->turns.count; i++)
        if (gm_deserves_note(check->state, check->turns.items[i]))
            return true;
    return false;
}

static bool wants_round(struct check *check)
{
    if (check->request->is_thorough)
        return check->rounds < THOROUGH_ROUNDS;
    if (gm_has_hit_ceiling(check->state))
        return false;
    const double budget =
        fmax(least_budget, share_of_a_chain * check->request->sweeps * check->plan->cost);
    if (check->rounds < LEAST_ROUNDS ||
        (check->rounds < MOST_QUICK_ROUNDS && check->state->spent < budget))
        return true;
    /* A few rounds can miss by chance, and that is not worth a note. */
    return ++check->retries <= MOST_RETRIES && has_untested(check);
}

/* A conditional that the schedule does not use can be invalid without stopping the chain, and every
 * probe of it is then skipped. Now and then that may be overflow, but not in a tenth of the rounds.
 */
static bool passes_thorough_probes(struct check *check, struct gm_site site)
{
    gm_examine_breadth(check->examiner, site);
    return gm_has_valid_parameters(check->examiner, site) ||
           ++site.conditional->invalid_count < THOROUGH_ROUNDS / 10 || check->has_transition;
}

static struct gm_site choose_site(struct check *check, struct gm_compiled_conditional *conditional)
{
    if (check->rounds < 2)
        return (struct gm_site){conditional, check->rounds ? conditional->points - 1 : 0};
    struct gm_site site = {conditional, gm_random_below(check->state, conditional->points)};
    /* Most of its sites may be point masses, which cannot move. */
    for (size_t i = 1; check->retries && i < SITES_TRIED && i < conditional->points &&
                       !gm_move_propose(check->state, &check->examiner->a, site);
         i++)
        site.point = gm_random_below(check->state, conditional->points);
    return site;
}

static bool passes_turn(struct check *check, struct gm_compiled_conditional *conditional)
{
    const struct gm_site site = choose_site(check, conditional);
    if (conditional->written->is_transition)
        return gm_examine_transition(check->examiner, site);
    return gm_examine(check->examiner, site) &&
           (!check->request->is_thorough || passes_thorough_probes(check, site));
}

/* A costly turn is cut short, so that those after it get their share of the ceiling. */
static bool passes_in_share(struct check *check, struct gm_compiled_conditional *conditional,
                            size_t turns_left)
{
    struct gm_check_state *state = check->state;
    const double ceiling = state->ceiling, used = state->spent + state->extra;
    state->ceiling = fmin(ceiling, used + fmax(least_share, (ceiling - used) / (double)turns_left));
    const bool passes = passes_turn(check, conditional);
    check->whole_turns += !check->rounds && !gm_has_hit_ceiling(state);
    state->ceiling = ceiling;
    return passes;
}

static bool passes_round(struct check *check)
{
    /* If the ceiling cuts the round short, the seed decides which conditionals were reached. */
    const size_t count = check->turns.count;
    const size_t first = count > MOST_QUICK_ROUNDS ? gm_random_below(check->state, count) : 0;
    for (size_t i = 0; i < count && !gm_has_hit_ceiling(check->state); i++) {
        struct gm_compiled_conditional *conditional = check->turns.items[(first + i) % count];
        if ((!check->retries || gm_deserves_note(check->state, conditional)) &&
            !passes_in_share(check, conditional, count - i))
            return false;
    }
    return true;
}

/* Once the chain has left the joint's support, no probe shows which draw took it out. So this goes
 * back to the starts, and looks for a move that the joint forbids. */
static bool finds_first_misstep(struct check *check)
{
    if (gm_sweeper_start(check->sweeper))
        return false;
    for (size_t i = 0; i < check->turns.count; i++) {
        struct gm_compiled_conditional *conditional = check->turns.items[i];
        if (!check->must_be_possible && !conditional->written->is_transition)
            continue;
        const size_t stride = 1 + conditional->points / SITES_TRIED;
        for (size_t point = 0; point < conditional->points; point += stride)
            if (gm_leaves_the_joint(check->examiner, (struct gm_site){conditional, point}))
                return true;
    }
    return false;
}

/* If the starts show nothing, the examiner and the variables are put back as they were. */
static bool blames_first_misstep(struct check *check)
{
    struct gm_check_state *state = check->state;
    const struct gm_model *model = state->model;
    const double **values = GM_NEW(state->arena, const double *, model->variables.count);
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_array *array = model->variables.items[v].array;
        values[v] =
            GM_COPY(state->arena, double, gm_machine_values(state->machine, array), array->size);
    }
    const struct finding finding = set_aside(check->examiner);
    if (finds_first_misstep(check))
        return true;
    put_back(check->examiner, &finding);
    for (size_t v = 0; v < model->variables.count; v++)
        gm_machine_write(state->machine, model->variables.items[v].array, 0, values[v]);
    return false;
}

/* The chain has found no possible state. */
static enum gm_verdict verdict_of_seeking(struct check *check)
{
    if (check->fault)
        return GM_CHECK_STOPPED;
    if ((check->state->model->has_joint && blames_first_misstep(check)) || check->must_be_possible)
        return GM_CHECK_FAILED;
    for (size_t i = 0; i < check->turns.count; i++)
        check->turns.items[i]->record.skip = no_possible_state;
    return GM_CHECK_PASSED;
}

/* GM_CHECK_FAILED leaves the examiner with the probe to explain. */
static enum gm_verdict run_chain(struct check *check, uint64_t key)
{
    gm_sweeper_seed(check->sweeper, &key);
    check->fault = gm_sweeper_start(check->sweeper);
    if (check->fault || !moves_on(check))
        return GM_CHECK_STOPPED;
    if (check->request->is_thorough && !seek_possible_state(check))
        return verdict_of_seeking(check);
    for (; wants_round(check) && moves_on(check); check->rounds++) {
        if (passes_round(check))
            continue;
        if (failure_stands(check))
            return GM_CHECK_FAILED;
        if (!seek_possible_state(check))
            return verdict_of_seeking(check);
        if (!passes_round(check) && check->examiner->reading.outcome != GM_IMPOSSIBLE)
            return GM_CHECK_FAILED;
    }
    return check->fault ? GM_CHECK_STOPPED : GM_CHECK_PASSED;
}

static void list_turns(struct check *check)
{
    const struct gm_check_state *state = check->state;
    bool any_reads = false;
    for (size_t i = 0; i < state->conditionals.count; i++) {
        struct gm_compiled_conditional *conditional = &state->conditionals.items[i];
        check->has_transition |= conditional->written->is_transition;
        if (gm_is_taken_as_written(state, conditional))
            continue;
        GM_PUSH(check->state->arena, &check->turns, conditional);
        any_reads |= conditional->variables.count > 0 || gm_is_reduced(conditional);
    }
    /* A value drawn given a transition's old value may be impossible given its new one. */
    check->must_be_possible = !check->has_transition;
    if (!any_reads && !check->state->model->has_joint)
        check->turns.count = 0;
}

/* A recursion of point masses cannot move, so a probe that fails blames one of its neighbours; the
 * recursion is reported instead. If its input is a transition no probe fails, and it is wrong only
 * if it runs backwards. */
static struct gm_compiled_conditional *find_recursion(struct check *check, enum gm_verdict verdict)
{
    if (verdict != GM_CHECK_FAILED && !check->has_transition)
        return NULL;
    for (size_t i = 0; i < check->turns.count; i++) {
        struct gm_compiled_conditional *conditional = check->turns.items[i];
        if (!conditional->is_point_mass)
            continue;
        const enum gm_recursion kind = gm_recursion_of(check->state, conditional);
        if (verdict == GM_CHECK_FAILED ? kind != GM_NO_RECURSION : kind == GM_BACKWARD)
            return conditional;
    }
    return NULL;
}

static void explain_failure(struct check *check, struct gm_diag *diag)
{
    struct gm_examiner *examiner = check->examiner;
    if (examiner->probe.identity != GM_VALIDITY) {
        gm_narrow_blame(examiner);
        gm_explain_probe(check->state, &examiner->probe, examiner->reading, diag);
        return;
    }
    /* Invalid parameters are explained as the fault that a draw from them would meet. */
    const struct gm_conditional *written = examiner->a.site.conditional->written;
    const struct gm_step step = {.loop = written->loop};
    struct gm_update update =
        gm_law_update(check->state->ir, written->law, &written->loop, &written->target);
    update.left_out = written->left_out;
    update.span = written->span;
    const struct gm_fault fault = {&step, &update, examiner->a.site.point, .value = NAN};
    gm_explain_fault(check->state->machine, &fault, 0, check->sweeps, diag);
    gm_help(diag, "this conditional is invalid at many of the states that the chain visits, "
                  "whether or not the schedule uses it");
}

static void note_gaps(const struct check *check, struct gm_diag *diag)
{
    gm_note_untested(check->state, diag);
    if (check->whole_turns >= check->turns.count || !gm_has_hit_ceiling(check->state))
        return;
    gm_note(diag, GM_NOWHERE,
            "a run this short cannot pay for all the probes of every conditional");
    gm_help(diag, "--check makes them all");
}

enum gm_verdict gm_check(const struct gm_sweep_plan *plan, const struct gm_check_request *request,
                         struct gm_check_summary *summary, struct gm_diag *diag)
{
    const uint64_t key = gm_key(request->seed, CHECK_STREAM);
    struct gm_examiner *examiner = gm_examiner_new(plan->model, gm_key(key, 0));
    struct gm_check_state *state = &examiner->state;
    struct check check = {plan, request, examiner, .state = state};
    if (request->is_thorough)
        examiner->coverage = gm_coverage_new(state);
    else
        state->ceiling = fmax(least_ceiling, share_of_a_chain * request->sweeps * plan->cost);
    list_turns(&check);

    enum gm_verdict verdict = GM_CHECK_PASSED;
    if (check.turns.count && plan->cost > state->ceiling) {
        state->spent = plan->cost;
    } else if (check.turns.count) {
        check.sweeper = gm_sweeper_new(plan, state->machine);
        prepare_never_drawn(&check);
        /* A fault that stops the quick check may never strike the run, so it tries other chains. */
        const uint64_t chains = request->is_thorough ? 1 : MOST_CHAINS;
        verdict = GM_CHECK_STOPPED;
        for (uint64_t chain = 1; chain <= chains && verdict == GM_CHECK_STOPPED; chain++)
            verdict = run_chain(&check, gm_key(key, chain));
    }
    struct gm_compiled_conditional *recursion = find_recursion(&check, verdict);
    if (recursion)
        gm_explain_recursion(state, recursion, diag);
    else if (verdict == GM_CHECK_FAILED)
        explain_failure(&check, diag);
    else if (verdict == GM_CHECK_STOPPED && request->is_thorough)
        gm_explain_fault(state->machine, check.fault, 0, check.sweeps, diag);
    else if (request->is_thorough)
        *summary = gm_summarise_coverage(examiner->coverage, check.rounds, diag);
    else if (verdict == GM_CHECK_PASSED)
        note_gaps(&check, diag);
    gm_coverage_free(examiner->coverage);
    gm_machine_free(state->machine);
    return recursion ? GM_CHECK_FAILED : verdict;
}
