#include "move/trajectory.h"

#include "family/samplers.h"
#include "vm/program.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    USUAL_STEPS = 6, /* for the cost */
    MOST_STEPS = 512,
    MOST_EARLY_STEPS = 16, /* which grows as the metric is learnt */
    DIVERGENT_ERROR = 1000,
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
                 {&self->kept_evidence, 2 * effects},
                 {&self->probes, 3 * effects},
                 {&self->positions, n * dynamics->most_visits},
                 {&self->gradients, n * dynamics->most_visits}};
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
        .slope = gm_compile(machine, &potential->slope->all, GM_CHAIN_NOISE),
        .landing = gm_compile(machine, &potential->landing->all, GM_CHAIN_NOISE),
        .position = gm_machine_memory(machine, potential->position),
        .gradient = gm_machine_memory(machine, potential->gradient),
        .values = gm_machine_memory(machine, potential->values),
        .evidence = gm_machine_memory(machine, potential->evidence),
        .priors = gm_machine_memory(machine, potential->priors),
        .momentum = gm_arena_doubles(arena, potential->dimension * lanes),
        .metric = {potential->dimension, dynamics->hubs, .lanes = lanes}};
    lay_out(dynamics, self, gm_machine_memory(machine, routine->state));
    return &self->workspace;
}

void gm_enter(const struct gm_traveller *self)
{
    const struct gm_potential *potential = self->dynamics->potential;
    if (potential->has_effects)
        memcpy(self->evidence, self->kept_evidence,
               2 * potential->dimension * self->lanes * sizeof(double));
    gm_run(self->entry, 1);
    gm_run(self->slope, 1);
}

/* Minus the log density of position and momentum, in each lane. */
static void find_energy(const struct gm_traveller *self, double *energy)
{
    const size_t lanes = self->lanes, last = self->dynamics->potential->values->size - 1;
    gm_run(self->landing, 1);
    for (size_t lane = 0; lane < lanes; lane++) {
        double squares = 0;
        for (size_t i = lane; i < self->metric.dimension * lanes; i += lanes)
            /* The second term is NaN if the position has overflowed. */
            squares += self->momentum[i] * self->momentum[i] + 0 * self->position[i];
        energy[lane] = squares / 2 - self->values[last * lanes + lane];
    }
}

/* A fixed time could be a period of the motion. This one goes round a range by the golden ratio,
 * alike in every chain, so that the lanes of a machine finish at about the same time. */
static size_t count_steps(const struct gm_traveller *self, size_t lane, double step, bool is_tuning)
{
    const double turns = *gm_dial(self, GM_MOVES, lane) * 0.6180339887498949;
    const double time = *gm_dial(self, GM_DURATION, lane) * (0.5 + (turns - floor(turns)));
    const double early = MOST_EARLY_STEPS + *gm_dial(self, GM_TUNED_MOVES, lane) / 4;
    const double most = is_tuning ? fmin(early, MOST_STEPS) : MOST_STEPS;
    return (size_t)fmax(1, fmin(round(time / step), most));
}

/* A lane that has finished takes steps of length 0. */
static void travel(const struct gm_traveller *self, const size_t *counts, const double *steps)
{
    size_t most = 0;
    for (size_t lane = 0; lane < self->lanes; lane++)
        most = MAX(most, counts[lane]);
    for (size_t done = 0; done <= most; done++) {
        double kick[GM_MAX_LANES], drift[GM_MAX_LANES];
        for (size_t lane = 0; lane < self->lanes; lane++) {
            drift[lane] = done < counts[lane] ? steps[lane] : 0;
            kick[lane] = done == 0 || done == counts[lane] ? steps[lane] / 2 : drift[lane];
        }
        gm_leapfrog(&self->metric, kick, drift, self->gradient, self->momentum, self->position);
        if (done < most)
            gm_run(self->slope, 1);
    }
}

/* From a start of no density, any end that has some is taken. */
static enum gm_trajectory_fate fate_of(double before, double after, double uniform,
                                       double *acceptance)
{
    const double error = !isfinite(after) ? INFINITY : isfinite(before) ? after - before : 0;
    *acceptance = exp(-fmax(error, 0));
    return error > DIVERGENT_ERROR ? GM_DIVERGED
           : uniform < *acceptance ? GM_TAKEN
                                   : GM_TURNED_DOWN;
}

static const char *run(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct gm_traveller *self = (const struct gm_traveller *)call->workspace;
    const size_t lanes = self->lanes, last = routine->result_size - 1;
    const bool is_tuning = gm_machine_is_tuning(self->machine);
    gm_enter(self);
    if (*gm_dial(self, GM_MOVES, 0) == 0)
        gm_begin_tuning(self, call->streams);
    if (is_tuning)
        gm_tune_metric(self, call->streams);

    const double *edges = gm_ziggurat_edges();
    double steps[GM_MAX_LANES], before[GM_MAX_LANES], after[GM_MAX_LANES];
    size_t counts[GM_MAX_LANES];
    for (size_t lane = 0; lane < lanes; lane++) {
        struct gm_stream *stream = &call->streams[lane];
        const double step = *gm_dial(self, is_tuning ? GM_TRIAL_STEP : GM_STEP, lane);
        counts[lane] = count_steps(self, lane, step, is_tuning);
        /* A rare short step gets through where the density is more curved than usual. */
        steps[lane] = step * (1 - 0.9 * pow(gm_stream_uniform(stream), 8));
        for (size_t i = lane; i < self->metric.dimension * lanes; i += lanes)
            self->momentum[i] = gm_ziggurat_normal(stream, edges);
    }
    find_energy(self, before);
    travel(self, counts, steps);
    find_energy(self, after);

    for (size_t lane = 0; lane < lanes; lane++) {
        double acceptance;
        const enum gm_trajectory_fate fate = fate_of(
            before[lane], after[lane], gm_stream_uniform(&call->streams[lane]), &acceptance);
        const double *from = fate == GM_TAKEN ? self->values : call->args[0];
        for (size_t i = lane; i < last * lanes; i += lanes)
            call->result[i] = from[i];
        call->result[last * lanes + lane] = fate;
        *gm_dial(self, GM_MOVES, lane) += 1;
        if (is_tuning)
            gm_tune_step(self, lane, acceptance);
    }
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
