/* The metric of a Hamiltonian step, as the map that makes its coordinates roughly standard and
 * independent. Private to this folder.
 *
 * The first few coordinates are *hubs*, such as intercepts, which may be correlated with any other.
 * The rest are taken to be independent given the hubs. So with standard z,
 *     hubs = factor z_hubs, and rest = slopes hubs + sds z_rest.
 * If all are hubs the metric is dense, and if none is it is diagonal.
 *
 * A hub is first *straightened*, since the log of a scale or the logit of a share is often skewed:
 * its short tail would need short steps, and its long one long trajectories. */
#ifndef GM_MOVE_METRIC_H
#define GM_MOVE_METRIC_H

#include <stddef.h>

enum { GM_MOST_HUBS = 48 };

/* A coordinate is u + bend (sqrt(width^2 + (u - centre)^2) - width) of its straight form u. */
enum gm_warp { GM_CENTRE, GM_WIDTH, GM_BEND, GM_WARP_NUMBERS };

/* Every vector here has number i of lane l at i * lanes + l. */
struct gm_metric {
    size_t dimension, hubs, lanes;
    double *rows;     /* `hubs` numbers for each coordinate: the lower `factor`, then `slopes` */
    double *sds;      /* one for each coordinate; a hub's is not used */
    double *warps;    /* the numbers of each hub's */
    double *means;    /* of the straight hubs */
    double *straight; /* the hubs, during a trajectory */
};

/* A hub's straight form; the slope of the hub by that, and the slope of the log of that slope. */
struct gm_straightened {
    double value, stretch, pull;
};

struct gm_straightened gm_straighten(double centre, double width, double bend, double x);

/* Sets a lane of `straight`, and gives the log Jacobian there. */
double gm_straighten_hubs(const struct gm_metric *metric, size_t lane, const double *position);

/* The sum of the squares of z_hubs, at a lane of `straight`. */
double gm_squared_distance(const struct gm_metric *metric, size_t lane);

/* Puts a lane's hubs where z_hubs is `standard`. */
void gm_place_hubs(const struct gm_metric *metric, size_t lane, const double *standard,
                   double *position);

/* One leapfrog step, with a length for each lane: the momentum of z takes the gradient for the time
 * `kick`, and then the position takes that momentum for the time `drift`. */
void gm_leapfrog(const struct gm_metric *metric, const double *kick, const double *drift,
                 const double *gradient, double *momentum, double *position);

/* One for each lane; NaN if its position has overflowed. */
void gm_kinetic_energies(const struct gm_metric *metric, const double *momentum,
                         const double *position, double *energies);

/* Positions, and the gradients there, one vector after another. */
struct gm_visits {
    size_t count;
    const double *positions, *gradients;
};

/* Fits one lane's metric so that the spreads of position and gradient are alike, which makes it
 * exact for a normal after few visits. Gives the most that any coordinate spreads, as a multiple of
 * what the metric expects; or 0, changing nothing, if the visits show too little. */
double gm_fit_metric(const struct gm_metric *metric, size_t lane, const struct gm_visits *visits);

#endif
