/* The moves of a Hamiltonian step on one machine, and their tuning. Private to this folder. */
#ifndef GM_MOVE_TRAJECTORY_H
#define GM_MOVE_TRAJECTORY_H

#include "ir/routine.h"
#include "move/metric.h"
#include "move/potential.h"
#include "vm/machine.h"

/* The moves in the first window of tuning. Each later one ends at twice as many, so a burn-in of
 * 500, 1000 or 2000 has moves left after its last. Until the fourth ends, the metric is rough. */
enum { GM_FIRST_WINDOW = 14, GM_ROUGH_MOVES = 8 * GM_FIRST_WINDOW };

/* How many sums the probes keep for each coordinate of an effect. */
enum { GM_PROBE_SUMS = 4 };

/* A chain's single numbers, which start at 0. The two counts are the same in every lane. */
enum gm_dial {
    GM_MOVES,
    GM_TUNED_MOVES,
    GM_STEP,       /* the size of a leapfrog step after the burn-in */
    GM_TRIAL_STEP, /* and in it */
    GM_DURATION,   /* the time in which the slowest coordinate forgets its start */
    /* Of dual averaging. */
    GM_TRIALS,
    GM_LOG_ANCHOR,
    GM_SHORTFALL,
    GM_LOG_DENSITY, /* where the last move ended */
    /* Of independence proposals: how many were tried with this metric, and the share accepted. */
    GM_INDEPENDENCE_TRIALS,
    GM_INDEPENDENCE_RATE,
    GM_DIALS,
};

/* The routine. Its arguments are the members' values, and a standard normal for each coordinate.
 * Its result is their new values, and then the fate. */
struct gm_dynamics {
    struct gm_routine routine;
    const struct gm_potential *potential;
    size_t hubs, most_visits;
    /* The density reads only members, so a move can start from the last one's end. */
    bool remembers;
};

/* Sets the routine from the other fields. */
void gm_dynamics_finish(struct gm_ir *ir, struct gm_dynamics *dynamics);

/* Every vector has number i of lane l at i * lanes + l. */
struct gm_traveller {
    struct gm_workspace workspace;
    const struct gm_dynamics *dynamics;
    struct gm_machine *machine;
    size_t lanes;
    struct gm_code *entry, *steady, *slope, *landing;
    struct gm_code **bare_slopes;                             /* by member */
    double *position, *gradient, *values, *evidence, *priors; /* the potential's */
    double *momentum;

    /* The parts of the routine's state. */
    double *dials;
    struct gm_metric metric;
    double *kept_evidence, *probes; /* only if there are effects */
    double *positions, *gradients;  /* of this window's visits */
    /* Only if it remembers. A gradient that starts with NaN is unknown. */
    double *last_values, *last_position, *last_gradient;
};

static inline double *gm_dial(const struct gm_traveller *self, enum gm_dial dial, size_t lane)
{
    return &self->dials[dial * self->lanes + lane];
}

/* Sets the position from the members, and the gradient and the log density there. */
void gm_enter(const struct gm_traveller *self);

/* tuning.c. The first two come after gm_enter(), and leave things as that does. */

/* Gives a chain its first metric and step. */
void gm_begin_tuning(const struct gm_traveller *self, struct gm_stream *streams);

/* Whether the next gm_tune_metric() needs a gm_enter() of its own, and not a remembered one. */
bool gm_will_probe(const struct gm_traveller *self);

/* Whether it reads the gradient. */
bool gm_will_visit(const struct gm_traveller *self);

/* Learns from where the chain stands. */
void gm_tune_metric(const struct gm_traveller *self, struct gm_stream *streams);

/* Learns from the probability with which a move was taken. */
void gm_tune_step(const struct gm_traveller *self, size_t lane, double acceptance);

/* independence.c */

/* Above this rate, a chain makes only one trajectory in each round of moves. */
#define GM_GOOD_INDEPENDENCE_RATE 0.85
enum { GM_INDEPENDENCE_ROUND = 8 };

/* Whether a lane's next move is such a proposal. */
bool gm_proposes_independently(const struct gm_traveller *self, size_t lane, bool is_tuning);

/* The log density of proposing a lane's straight hubs. */
double gm_independence_density(const struct gm_traveller *self, size_t lane);

/* Sets a lane's position, and gives that density there. */
double gm_propose_independently(const struct gm_traveller *self, size_t lane, const double *normals,
                                double uniform);

void gm_tune_independence(const struct gm_traveller *self, size_t lane, double acceptance);

#endif
