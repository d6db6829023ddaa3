/* The limit and the rate of a Markov chain that is known only by what a step does to a vector. */
#ifndef GM_LINALG_KRYLOV_H
#define GM_LINALG_KRYLOV_H

#include <stdbool.h>
#include <stddef.h>

/* The first member of a larger struct. */
struct gm_markov {
    size_t size;
    /* Linear, and takes a distribution to the one a step later. */
    void (*step)(struct gm_markov *self, const double *from, double *to);
};

/* Each of these is false if it did not converge; the result is then the best that it found. */

/* Turns a distribution into the long-run average of those that follow it. */
bool gm_markov_limit(struct gm_markov *chain, double *distribution);

/* The second-largest modulus of an eigenvalue, given a stationary distribution. */
bool gm_markov_rate(struct gm_markov *chain, const double *stationary, double *rate);

#endif
