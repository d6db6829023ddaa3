#include "move/trajectory.h"

#include "base/stream.h"
#include "vm/program.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    USUAL_STEPS = 6, /* for the cost */
    MOST_STEPS = 512,
    MOST_EARLY_STEPS = 16, /* which grows as the metric is learnt */
    DIVERGENT_ERROR = 1000,
    CALM_ENERGY = 5, /* for each coordinate; its mean is a half */
};

/* Points the parts of the state into `memory`, if there is any, and gives the size of one lane's.
 */
static size_t lay_out(const struct gm_dynamics *dynamics, struct gm_traveller *self, double *memory)
{
    const size_t n = dynamics->potential->dimension;
    const size_t effects = dynamics->potential->has_effects ? n : 0;
    const struct {
        double **part;
        size_t size;
    } parts[] = {{&self->dials, GM_DIALS},
                 {&self->metric.rows, n * dynamics->hubs},
                 {&self->metric.sds, n},
                 {&self->metric.warps, GM_WARP_NUMBERS * dynamics->hubs},
                 {&self->metric.means, dynamics->hubs},
                 {&self->kept_evidence, 2 * effects},
                 {&self->probes, GM_PROBE_SUMS * effects},
                 {&self->positions, n * dynamics->most_visits},
                 {&self->gradients, n * dynamics->most_visits},
                 {&self->last_values, dynamics->remembers ? dynamics->potential->values->size : 0},
                 {&self->last_position, dynamics->remembers ? n : 0},
                 {&self->last_gradient, dynamics->remembers ? n : 0}};
    size_t size = 0;
    for (size_t i = 0; i < GM_COUNT(parts); i++) {
        *parts[i].part = memory ? memory + size * self->lanes : NULL;
        size += parts[i].size;
    }
    return size;
}

static struct gm_workspace *prepare(const struct gm_routine *routine, struct gm_machine *machine,
                                    struct gm_arena *arena)
{
    const struct gm_dynamics *dynamics = (const struct gm_dynamics *)routine;
    const struct gm_potential *potential = dynamics->potential;
    const size_t lanes = gm_machine_lanes(machine);
    struct gm_traveller *self = GM_NEW(arena, struct gm_traveller, 1);
    *self = (struct gm_traveller){
        .dynamics = dynamics,
        .machine = machine,
        .lanes = lanes,
        .entry = gm_compile(machine, &potential->entry->all, GM_CHAIN_NOISE),
        .steady = gm_compile(machine, &potential->steady, GM_CHAIN_NOISE),
        .slope = gm_compile(machine, &potential->slope->all, GM_CHAIN_NOISE),
        .landing = gm_compile(machine, &potential->landing->all, GM_CHAIN_NOISE),
        .position = gm_machine_memory(machine, potential->position),
        .gradient = gm_machine_memory(machine, potential->gradient),
        .values = gm_machine_memory(machine, potential->values),
        .evidence = gm_machine_memory(machine, potential->evidence),
        .priors = gm_machine_memory(machine, potential->priors),
        .momentum = gm_arena_doubles(arena, potential->dimension * lanes),
        .metric = {potential->dimension, dynamics->hubs, lanes,
                   .straight = gm_arena_doubles(arena, dynamics->hubs * lanes)}};
    self->bare_slopes = GM_NEW(arena, struct gm_code *, potential->member_count);
    for (size_t m = 0; m < potential->member_count; m++)
        if (potential->members[m].bare_slope)
            self->bare_slopes[m] =
                gm_compile(machine, &potential->members[m].bare_slope->all, GM_CHAIN_NOISE);
    lay_out(dynamics, self, gm_machine_memory(machine, routine->state));
    return &self->workspace;
}

static void lay_evidence(const struct gm_traveller *self)
{
    const struct gm_potential *potential = self->dynamics->potential;
    if (potential->has_effects)
        memcpy(self->evidence, self->kept_evidence,
               2 * potential->dimension * self->lanes * sizeof(double));
}

static void enter_without_gradient(const struct gm_traveller *self)
{
    lay_evidence(self);
    gm_run(self->entry, 1);
    gm_run(self->steady, 1);
    gm_run(self->landing, 1);
}

void gm_enter(const struct gm_traveller *self)
{
    enter_without_gradient(self);
    gm_run(self->slope, 1);
}

static double *log_density(const struct gm_traveller *self, size_t lane)
{
    return &self->values[(self->dynamics->potential->values->size - 1) * self->lanes + lane];
}

/* A set of lanes has a bit for each. */
static unsigned all_lanes(const struct gm_traveller *self)
{
    return (1U << self->lanes) - 1;
}

static void copy_lanes(const struct gm_traveller *self, unsigned which, size_t count,
                       const double *from, double *to)
{
    const size_t lanes = self->lanes;
    if (which == all_lanes(self))
        memcpy(to, from, count * lanes * sizeof *to);
    else
        for (; which; which &= which - 1)
            for (size_t i = (size_t)__builtin_ctz(which); i < count * lanes; i += lanes)
                to[i] = from[i];
}

static void remember(const struct gm_traveller *self, unsigned which, const double *values)
{
    copy_lanes(self, which, self->dynamics->routine.result_size - 1, values, self->last_values);
    copy_lanes(self, which, self->metric.dimension, self->position, self->last_position);
    copy_lanes(self, which, self->metric.dimension, self->gradient, self->last_gradient);
    copy_lanes(self, which, 1, log_density(self, 0), gm_dial(self, GM_LOG_DENSITY, 0));
}

static unsigned remembered_lanes(const struct gm_traveller *self, const double *values)
{
    const size_t count = (self->dynamics->routine.result_size - 1) * self->lanes;
    if (!memcmp(values, self->last_values, count * sizeof *values))
        return all_lanes(self);
    unsigned which = all_lanes(self);
    for (size_t i = 0; which && i < count; i++)
        if ((union gm_bits){values[i]}.bits != (union gm_bits){self->last_values[i]}.bits)
            which &= ~(1U << (i & (self->lanes - 1)));
    return which;
}

/* Enters where nothing has moved the members since the last move. That differs by rounding from
 * working it out again, so each lane must choose for itself. Gives whether it has the gradient. */
static bool enter_again(const struct gm_traveller *self, const double *values)
{
    const unsigned known = remembered_lanes(self, values);
    if (known == all_lanes(self))
        lay_evidence(self);
    else
        gm_enter(self);
    remember(self, all_lanes(self) & ~known, values);
    copy_lanes(self, known, self->metric.dimension, self->last_position, self->position);
    copy_lanes(self, known, self->metric.dimension, self->last_gradient, self->gradient);
    copy_lanes(self, known, 1, gm_dial(self, GM_LOG_DENSITY, 0), log_density(self, 0));
    bool has_gradient = true;
    for (size_t lane = 0; lane < self->lanes; lane++)
        has_gradient &= !isnan(self->gradient[lane]);
    return has_gradient;
}

/* A start may lie so near to an end of its support that no move could begin there. */
static void leave_ends(const struct gm_traveller *self)
{
    enum { NEAR_AN_END = 25, WELL_INSIDE = 4 };
    bool has_moved = false;
    for (size_t i = 0; i < self->metric.dimension * self->lanes; i++)
        if (fabs(self->position[i]) > NEAR_AN_END &&
            !isfinite(*log_density(self, i % self->lanes)) &&
            self->dynamics->potential->is_bounded[i / self->lanes]) {
            self->position[i] = copysign(WELL_INSIDE, self->position[i]);
            has_moved = true;
        }
    if (has_moved) {
        gm_run(self->slope, 1);
        gm_run(self->landing, 1);
    }
}

static void set_out(const struct gm_traveller *self, const struct gm_call *call, bool is_tuning,
                    bool travels)
{
    const bool is_first = *gm_dial(self, GM_MOVES, 0) == 0;
    const bool is_afresh = is_first || (is_tuning && gm_will_probe(self));
    bool has_gradient = false;
    if (is_afresh || !self->dynamics->remembers)
        enter_without_gradient(self);
    else
        has_gradient = enter_again(self, call->args[0]);
    if (!has_gradient && (is_afresh || travels || (is_tuning && gm_will_visit(self))))
        gm_run(self->slope, 1);
    if (is_tuning && *gm_dial(self, GM_TUNED_MOVES, 0) < GM_ROUGH_MOVES)
        leave_ends(self);
    if (is_first)
        gm_begin_tuning(self, call->streams);
    if (is_tuning)
        gm_tune_metric(self, call->streams);
    if (is_afresh && self->dynamics->remembers)
        remember(self, all_lanes(self), call->args[0]);
}

/* Of the straightened coordinates, which it sets. */
static double potential_energy(const struct gm_traveller *self, size_t lane)
{
    return -*log_density(self, lane) - gm_straighten_hubs(&self->metric, lane, self->position);
}

/* A fixed time could be a period of the motion. This one goes round a range by the golden ratio,
 * alike in every chain, so that the lanes of a machine finish at about the same time. */
static size_t count_steps(const struct gm_traveller *self, size_t lane, double step, bool is_tuning)
{
    const double turns = *gm_dial(self, GM_MOVES, lane) * 0.6180339887498949;
    const double tuned = *gm_dial(self, GM_TUNED_MOVES, lane);
    const double time = *gm_dial(self, GM_DURATION, lane) * (0.7 + 0.8 * (turns - floor(turns)));
    const double most = is_tuning ? fmin(MOST_EARLY_STEPS + tuned / 4, MOST_STEPS) : MOST_STEPS;
    return (size_t)fmax(1, fmin(round(time / step), most));
}

/* A step of length h drifts for sin h and kicks for tan(h / 2) on either side. That turns a
 * standard normal's orbit by exactly the angle h, so only what the metric has not made standard
 * costs accuracy. A lane that has finished takes steps of length 0. */
static void travel(const struct gm_traveller *self, const size_t *counts, const double *steps)
{
    size_t most = 0;
    double drifts[GM_MAX_LANES], kicks[GM_MAX_LANES];
    for (size_t lane = 0; lane < self->lanes; lane++) {
        most = MAX(most, counts[lane]);
        kicks[lane] = tan(steps[lane] / 2);
        drifts[lane] = 2 * kicks[lane] / (1 + kicks[lane] * kicks[lane]);
    }
    for (size_t done = 0; done <= most; done++) {
        double kick[GM_MAX_LANES], drift[GM_MAX_LANES];
        for (size_t lane = 0; lane < self->lanes; lane++) {
            drift[lane] = done < counts[lane] ? drifts[lane] : 0;
            kick[lane] = kicks[lane] * ((done < counts[lane]) + (done && done <= counts[lane]));
        }
        gm_leapfrog(&self->metric, kick, drift, self->gradient, self->momentum, self->position);
        if (done < most)
            gm_run(self->slope, 1);
    }
}

/* The burn-in may leave a start that has no density for any end that has some. */
static double energy_error(double before, double after, bool is_tuning)
{
    if (isfinite(before) && isfinite(after))
        return after - before;
    return is_tuning && isfinite(after) ? 0 : INFINITY;
}

/* What each lane's move is, and the energy with which it starts and ends. Of an independence
 * proposal, the log of its density stands for the kinetic energy. */
struct move {
    bool is_tuning;
    unsigned independent; /* a set of lanes */
    double before[GM_MAX_LANES], motions[GM_MAX_LANES];
};

static void propose(const struct gm_traveller *self, const struct gm_call *call, struct move *move)
{
    const bool travels = move->independent != all_lanes(self);
    double uniforms[GM_MAX_LANES] = {0}, steps[GM_MAX_LANES] = {0};
    size_t counts[GM_MAX_LANES] = {0};
    if (travels) {
        copy_lanes(self, all_lanes(self), self->metric.dimension, call->args[1], self->momentum);
        gm_kinetic_energies(&self->metric, self->momentum, self->position, move->motions);
    }
    for (size_t lane = 0; lane < self->lanes; lane++) {
        const double u = uniforms[lane] = gm_stream_uniform(&call->streams[lane]);
        move->before[lane] = potential_energy(self, lane);
        if (move->independent >> lane & 1) {
            move->before[lane] += gm_independence_density(self, lane);
            continue;
        }
        move->before[lane] += move->motions[lane];
        const double step = *gm_dial(self, move->is_tuning ? GM_TRIAL_STEP : GM_STEP, lane);
        counts[lane] = count_steps(self, lane, step, move->is_tuning);
        /* A rare short step gets through where the density is more curved than usual. */
        const double fifth = (u * u) * (u * u) * u;
        steps[lane] = step * (1 - 0.9 * fifth * fifth);
    }
    if (travels) {
        travel(self, counts, steps);
        gm_kinetic_energies(&self->metric, self->momentum, self->position, move->motions);
    }
    for (size_t lane = 0; lane < self->lanes; lane++)
        if (move->independent >> lane & 1) {
            move->motions[lane] =
                gm_propose_independently(self, lane, call->args[1], uniforms[lane]);
            self->gradient[lane] = NAN;
        }
    gm_run(self->landing, 1);
}

static enum gm_trajectory_fate judge(const struct gm_traveller *self, const struct move *move,
                                     size_t lane, struct gm_stream *stream)
{
    const bool is_independent = move->independent >> lane & 1;
    const double motion = move->motions[lane], after = motion + potential_energy(self, lane);
    const double error = energy_error(move->before[lane], after, move->is_tuning);
    const double acceptance = error > 0 ? exp(-error) : 1;
    const bool is_taken = gm_stream_uniform(stream) < acceptance;
    /* A calm trajectory that ends where there is no density has met a wall, which shorter steps
     * would not help once the metric has found its scale. */
    const bool is_walled = *gm_dial(self, GM_TUNED_MOVES, lane) >= GM_ROUGH_MOVES &&
                           !isfinite(after) &&
                           motion < CALM_ENERGY * (double)(self->metric.dimension + 1);
    *gm_dial(self, GM_MOVES, lane) += 1;
    *gm_dial(self, GM_TUNED_MOVES, lane) += move->is_tuning;
    if (move->is_tuning && is_independent)
        gm_tune_independence(self, lane, acceptance);
    else if (move->is_tuning && !is_walled && (isfinite(move->before[lane]) || is_taken))
        gm_tune_step(self, lane, acceptance);
    return is_taken                                     ? GM_TAKEN
           : error > DIVERGENT_ERROR && !is_independent ? GM_DIVERGED
                                                        : GM_TURNED_DOWN;
}

static const char *run(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct gm_traveller *self = (const struct gm_traveller *)call->workspace;
    const size_t lanes = self->lanes, last = routine->result_size - 1;
    struct move move = {.is_tuning = gm_machine_is_tuning(self->machine)};
    for (size_t lane = 0; lane < lanes; lane++)
        move.independent |= (unsigned)gm_proposes_independently(self, lane, move.is_tuning) << lane;
    set_out(self, call, move.is_tuning, move.independent != all_lanes(self));
    propose(self, call, &move);
    unsigned taken = 0;
    for (size_t lane = 0; lane < lanes; lane++) {
        const enum gm_trajectory_fate fate = judge(self, &move, lane, &call->streams[lane]);
        call->result[last * lanes + lane] = fate;
        taken |= (unsigned)(fate == GM_TAKEN) << lane;
    }
    copy_lanes(self, all_lanes(self), last, self->values, call->result);
    copy_lanes(self, all_lanes(self) & ~taken, last, call->args[0], call->result);
    if (self->dynamics->remembers)
        remember(self, taken, self->values);
    return NULL;
}

void gm_dynamics_finish(struct gm_ir *ir, struct gm_dynamics *dynamics)
{
    const struct gm_potential *potential = dynamics->potential;
    const double dimension = (double)potential->dimension;
    const double step_cost = potential->slope->cost + dimension * (double)(2 * dynamics->hubs + 4);
    dynamics->routine = (struct gm_routine){
        .name = "Hamiltonian step",
        .result_size = potential->values->size,
        .cost = (USUAL_STEPS + 1) * step_cost + potential->entry->cost +
                2 * potential->landing->cost + 20 * dimension,
        .is_random = true,
        .takes_lanes = true,
        .state = gm_hidden_vector(ir, "Hamiltonian tuning",
                                  lay_out(dynamics, &(struct gm_traveller){.lanes = 1}, NULL)),
        .prepare_on = prepare,
        .run = run};
}
