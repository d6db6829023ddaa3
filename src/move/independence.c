/* Independence proposals (Tierney 1994). Where a few reals are nearly normal on the metric's scale,
 * a draw from that normal is usually accepted, and costs no gradient. Each chain tries them in the
 * burn-in, and keeps them if they serve. Some moves stay trajectories, which leave a tail sooner.
 */
#include "move/trajectory.h"

#include <math.h>

enum {
    MOST_REALS = 24,
    FEWEST_TRIALS = 12,
    TRIALS_REMEMBERED = 64,
    TUNING_ROUND = 4, /* moves, of which one is of the other kind */
};

_Static_assert((int)MOST_REALS <= (int)GM_MOST_HUBS, "the metric must be dense");

/* Below this rate, a chain tries no more until it has a new metric. */
static const double fair_rate = 0.65;

/* The proposal is a mixture with a wider normal, so that no point of a tail holds a chain long. */
static const double wide_share = 0.08, wide_sd = 1.8;

bool gm_proposes_independently(const struct gm_traveller *self, size_t lane, bool is_tuning)
{
    const size_t move = (size_t)(int64_t)*gm_dial(self, GM_MOVES, lane);
    const double rate = *gm_dial(self, GM_INDEPENDENCE_RATE, lane);
    if (self->metric.dimension > MOST_REALS)
        return false;
    if (rate > GM_GOOD_INDEPENDENCE_RATE)
        return move % (is_tuning ? TUNING_ROUND : GM_INDEPENDENCE_ROUND) != 0;
    return is_tuning && move % TUNING_ROUND == 1 &&
           *gm_dial(self, GM_TUNED_MOVES, lane) > GM_ROUGH_MOVES &&
           (*gm_dial(self, GM_INDEPENDENCE_TRIALS, lane) < FEWEST_TRIALS || rate > fair_rate);
}

void gm_tune_independence(const struct gm_traveller *self, size_t lane, double acceptance)
{
    const double trials = *gm_dial(self, GM_INDEPENDENCE_TRIALS, lane) += 1;
    double *rate = gm_dial(self, GM_INDEPENDENCE_RATE, lane);
    /* The first few count for less, so that luck does not decide. */
    *rate += (acceptance - *rate) / fmin(trials + 1, TRIALS_REMEMBERED);
}

/* Up to a constant, at a point whose standard coordinates have these squares. */
static double log_proposal_density(const struct gm_traveller *self, double squares)
{
    double wide_peak = wide_share / (1 - wide_share);
    for (size_t i = 0; i < self->metric.dimension; i++)
        wide_peak *= 1 / wide_sd;
    const double wide = -0.5 / (wide_sd * wide_sd) * squares;
    return wide + log(wide_peak + exp(-0.5 * squares - wide));
}

double gm_independence_density(const struct gm_traveller *self, size_t lane)
{
    return log_proposal_density(self, gm_squared_distance(&self->metric, lane));
}

double gm_propose_independently(const struct gm_traveller *self, size_t lane, const double *normals,
                                double uniform)
{
    const double sd = uniform < wide_share ? wide_sd : 1;
    double standard[MOST_REALS], squares = 0;
    for (size_t i = 0; i < self->metric.dimension; i++) {
        standard[i] = sd * normals[i * self->lanes + lane];
        squares += standard[i] * standard[i];
    }
    gm_place_hubs(&self->metric, lane, standard, self->position);
    return log_proposal_density(self, squares);
}
