#include "move/metric.h"

#include "vm/program.h"

#ifdef HAVE_X86_KERNELS
#define WIDEST __attribute__((target("avx2")))
#else
#define WIDEST
#endif

#define EACH_LANE _Pragma("GCC unroll 4") for (size_t l = 0; l < lanes; l++)

/* Inlined for each number of lanes, which then become one vector. */
static inline __attribute__((always_inline)) void
leapfrog(const struct gm_metric *metric, size_t lanes, const double *restrict kick,
         const double *restrict drift, const double *restrict gradient, double *restrict momentum,
         double *restrict position)
{
    const size_t dimension = metric->dimension, hubs = metric->hubs;
    const double *restrict rows = metric->rows, *restrict sds = metric->sds;
    double pull[GM_MOST_HUBS * GM_MAX_LANES], shift[GM_MOST_HUBS * GM_MAX_LANES];
    for (size_t h = 0; h < hubs; h++)
        EACH_LANE pull[h * lanes + l] = gradient[h * lanes + l];
    for (size_t i = hubs; i < dimension; i++)
        for (size_t h = 0; h < hubs; h++)
            EACH_LANE pull[h * lanes + l] +=
                rows[(i * hubs + h) * lanes + l] * gradient[i * lanes + l];
    for (size_t i = 0; i < hubs; i++) {
        double force[GM_MAX_LANES] = {0}, speed[GM_MAX_LANES] = {0};
        for (size_t h = i; h < hubs; h++)
            EACH_LANE force[l] += rows[(h * hubs + i) * lanes + l] * pull[h * lanes + l];
        EACH_LANE momentum[i * lanes + l] += kick[l] * force[l];
        for (size_t h = 0; h <= i; h++)
            EACH_LANE speed[l] += rows[(i * hubs + h) * lanes + l] * momentum[h * lanes + l];
        EACH_LANE shift[i * lanes + l] = drift[l] * speed[l];
        EACH_LANE position[i * lanes + l] += shift[i * lanes + l];
    }
    for (size_t i = hubs; i < dimension; i++) {
        const size_t at = i * lanes;
        double move[GM_MAX_LANES];
        EACH_LANE momentum[at + l] += kick[l] * (sds[at + l] * gradient[at + l]);
        EACH_LANE move[l] = drift[l] * (sds[at + l] * momentum[at + l]);
        for (size_t h = 0; h < hubs; h++)
            EACH_LANE move[l] += rows[(i * hubs + h) * lanes + l] * shift[h * lanes + l];
        EACH_LANE position[at + l] += move[l];
    }
}

/* A machine has four lanes only on a processor with vectors of four. */
static WIDEST void leapfrog_of_four(const struct gm_metric *metric, const double *restrict kick,
                                    const double *restrict drift, const double *restrict gradient,
                                    double *restrict momentum, double *restrict position)
{
    leapfrog(metric, 4, kick, drift, gradient, momentum, position);
}

void gm_leapfrog(const struct gm_metric *metric, const double *kick, const double *drift,
                 const double *gradient, double *momentum, double *position)
{
    if (metric->lanes == 4)
        leapfrog_of_four(metric, kick, drift, gradient, momentum, position);
    else if (metric->lanes == 2)
        leapfrog(metric, 2, kick, drift, gradient, momentum, position);
    else
        leapfrog(metric, 1, kick, drift, gradient, momentum, position);
}
