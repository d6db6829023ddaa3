#include "move/metric.h"

#include "vm/program.h"

#include <math.h>

#ifdef HAVE_X86_KERNELS
#define WIDEST __attribute__((target("avx2")))
#else
#define WIDEST
#endif

#define EACH_LANE _Pragma("GCC unroll 4") for (size_t l = 0; l < lanes; l++)

static inline struct gm_straightened warp_at(double centre, double width, double bend, double u)
{
    const double gap = u - centre, inverse = 1 / sqrt(width * width + gap * gap);
    const double stretch = 1 + bend * gap * inverse;
    return (struct gm_straightened){
        u, stretch, bend * (width * inverse) * (width * inverse) * inverse / stretch};
}

struct gm_straightened gm_straighten(double centre, double width, double bend, double x)
{
    const double y = x - centre + bend * width, rest = 1 - bend * bend;
    const double gap = (y - bend * sqrt(y * y + rest * width * width)) / rest;
    return warp_at(centre, width, bend, bend ? centre + gap : x);
}

double gm_straighten_hubs(const struct gm_metric *metric, size_t lane, const double *position)
{
    const size_t lanes = metric->lanes;
    double jacobian = 1;
    for (size_t h = 0; h < metric->hubs; h++) {
        const double *warp = metric->warps + h * GM_WARP_NUMBERS * lanes + lane;
        struct gm_straightened hub = {position[h * lanes + lane], 1, 0};
        if (warp[GM_BEND * lanes])
            hub = gm_straighten(warp[GM_CENTRE * lanes], warp[GM_WIDTH * lanes],
                                warp[GM_BEND * lanes], hub.value);
        metric->straight[h * lanes + lane] = hub.value;
        jacobian *= hub.stretch;
    }
    return jacobian == 1 ? 0 : log(jacobian);
}

/* Inlined for each number of lanes, which then become one vector. */
static inline __attribute__((always_inline)) void
leapfrog(const struct gm_metric *metric, size_t lanes, const double *restrict kick,
         const double *restrict drift, const double *restrict gradient, double *restrict momentum,
         double *restrict position)
{
    const size_t dimension = metric->dimension, hubs = metric->hubs;
    const double *restrict rows = metric->rows, *restrict sds = metric->sds;
    double pull[GM_MOST_HUBS * GM_MAX_LANES], shift[GM_MOST_HUBS * GM_MAX_LANES];
    double *restrict straight = metric->straight;
    bool is_bent[GM_MOST_HUBS];
    for (size_t h = 0; h < hubs; h++) {
        const double *restrict warp = metric->warps + h * GM_WARP_NUMBERS * lanes;
        is_bent[h] = false;
        EACH_LANE is_bent[h] |= warp[GM_BEND * lanes + l] != 0;
        EACH_LANE pull[h * lanes + l] = gradient[h * lanes + l];
        if (!is_bent[h])
            continue;
        EACH_LANE
        {
            const struct gm_straightened hub =
                warp_at(warp[GM_CENTRE * lanes + l], warp[GM_WIDTH * lanes + l],
                        warp[GM_BEND * lanes + l], straight[h * lanes + l]);
            pull[h * lanes + l] = gradient[h * lanes + l] * hub.stretch + hub.pull;
        }
    }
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
        EACH_LANE position[i * lanes + l] = straight[i * lanes + l] += shift[i * lanes + l];
        if (!is_bent[i])
            continue;
        const double *restrict warp = metric->warps + i * GM_WARP_NUMBERS * lanes;
        EACH_LANE
        {
            const double width = warp[GM_WIDTH * lanes + l];
            const double gap = straight[i * lanes + l] - warp[GM_CENTRE * lanes + l];
            position[i * lanes + l] +=
                warp[GM_BEND * lanes + l] * (sqrt(width * width + gap * gap) - width);
        }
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
