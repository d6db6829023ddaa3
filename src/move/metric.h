/* The metric of a Hamiltonian step, as the map that makes its coordinates roughly standard and
 * independent. Private to this folder.
 *
 * The first few coordinates are *hubs*, such as intercepts, which may be correlated with any other.
 * The rest are taken to be independent given the hubs. So with standard z,
 *     hubs = factor z_hubs, and rest = slopes hubs + sds z_rest.
 * If all are hubs the metric is dense, and if none is it is diagonal. */
#ifndef GM_MOVE_METRIC_H
#define GM_MOVE_METRIC_H

#include <stddef.h>

enum { GM_MOST_HUBS = 48 };

/* Every vector here has number i of lane l at i * lanes + l. */
struct gm_metric {
    size_t dimension, hubs, lanes;
    double *rows; /* `hubs` numbers for each coordinate: the lower `factor`, then `slopes` */
    double *sds;  /* one for each coordinate; a hub's is not used */
};

/* One leapfrog step, with a length for each lane: the momentum of z takes the gradient for the time
 * `kick`, and then the position takes that momentum for the time `drift`. */
void gm_leapfrog(const struct gm_metric *metric, const double *kick, const double *drift,
                 const double *gradient, double *momentum, double *position);

/* Positions, and the gradients there, one vector after another. */
struct gm_visits {
    size_t count;
    const double *positions, *gradients;
};

/* Fits one lane's metric so that the spreads of position and gradient are alike, which makes it
 * exact for a normal after few visits. Gives the most that
 * any coordinate spreads, as a multiple of what the metric expects; or 0, changing nothing, if the
 * visits show too little. */
double gm_fit_metric(const struct gm_metric *metric, size_t lane, const struct gm_visits *visits);

#endif
