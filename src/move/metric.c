#include "move/metric.h"

#include "base/lanes.h"
#include "base/number.h"
#include "vm/program.h"

#include <glib.h>
#include <math.h>

#define EACH_LINE _Pragma("GCC unroll 4") for (size_t r = 0; r < count; r++)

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

static inline double bulge(double centre, double width, double bend, double u)
{
    return bend * (sqrt(width * width + (u - centre) * (u - centre)) - width);
}

double gm_squared_distance(const struct gm_metric *metric, size_t lane)
{
    const size_t lanes = metric->lanes, hubs = metric->hubs;
    double standard[GM_MOST_HUBS], squares = 0;
    for (size_t i = 0; i < hubs; i++) {
        const double *row = metric->rows + i * hubs * lanes + lane;
        double rest = metric->straight[i * lanes + lane] - metric->means[i * lanes + lane];
        for (size_t h = 0; h < i; h++)
            rest -= row[h * lanes] * standard[h];
        standard[i] = rest * (1 / row[i * lanes]);
        squares += standard[i] * standard[i];
    }
    return squares;
}

void gm_place_hubs(const struct gm_metric *metric, size_t lane, const double *standard,
                   double *position)
{
    const size_t lanes = metric->lanes, hubs = metric->hubs;
    for (size_t i = 0; i < hubs; i++) {
        const double *row = metric->rows + i * hubs * lanes + lane;
        const double *warp = metric->warps + i * GM_WARP_NUMBERS * lanes + lane;
        double u = metric->means[i * lanes + lane];
        for (size_t h = 0; h <= i; h++)
            u += row[h * lanes] * standard[h];
        position[i * lanes + lane] =
            u + bulge(warp[GM_CENTRE * lanes], warp[GM_WIDTH * lanes], warp[GM_BEND * lanes], u);
    }
}

enum { AT_ONCE = 4 }; /* sums that run side by side, so that none waits for its last addition */

/* Some lines of the metric's rows or columns: each has `length` numbers that lie `along` apart, and
 * starts `across` after the last. */
struct lines {
    const double *first;
    size_t length, along, across;
};

GM_INLINE void add_products(struct lines lines, size_t count, const double *restrict vector,
                            double *restrict sums, size_t lanes)
{
    double own[AT_ONCE][GM_MAX_LANES];
    EACH_LINE GM_EACH_LANE own[r][l] = sums[r * lanes + l];
    for (size_t k = 0; k < lines.length; k++, lines.first += lines.along * lanes)
        EACH_LINE GM_EACH_LANE own[r][l] +=
            lines.first[r * lines.across * lanes + l] * vector[k * lanes + l];
    EACH_LINE GM_EACH_LANE sums[r * lanes + l] = own[r][l];
}

/* Adds to each sum its line times `vector`, for as many as are `left` or can go at once. */
GM_INLINE void add_next_products(struct lines lines, size_t left, const double *restrict vector,
                                 double *restrict sums, size_t lanes)
{
    if (left >= AT_ONCE)
        add_products(lines, AT_ONCE, vector, sums, lanes);
    else if (left == 3)
        add_products(lines, 3, vector, sums, lanes);
    else if (left == 2)
        add_products(lines, 2, vector, sums, lanes);
    else
        add_products(lines, 1, vector, sums, lanes);
}

GM_INLINE bool is_bent(const double *warp, size_t lanes)
{
    bool is = false;
    GM_EACH_LANE is |= warp[GM_BEND * lanes + l] != 0;
    return is;
}

/* The gradient by the straight hubs, where the rest follow them. */
GM_INLINE void find_pulls(const struct gm_metric *metric, const double *restrict gradient,
                          double *restrict pull, size_t lanes)
{
    const size_t hubs = metric->hubs, rest = metric->dimension - hubs;
    for (size_t h = 0; h < hubs; h++) {
        const double *restrict warp = metric->warps + h * GM_WARP_NUMBERS * lanes;
        GM_EACH_LANE pull[h * lanes + l] = gradient[h * lanes + l];
        if (!is_bent(warp, lanes))
            continue;
        GM_EACH_LANE
        {
            const struct gm_straightened hub =
                warp_at(warp[GM_CENTRE * lanes + l], warp[GM_WIDTH * lanes + l],
                        warp[GM_BEND * lanes + l], metric->straight[h * lanes + l]);
            pull[h * lanes + l] = gradient[h * lanes + l] * hub.stretch + hub.pull;
        }
    }
    for (size_t h = 0; rest && h < hubs; h += AT_ONCE)
        add_next_products((struct lines){metric->rows + (hubs * hubs + h) * lanes, rest, hubs, 1},
                          hubs - h, gradient + hubs * lanes, pull + h * lanes, lanes);
}

GM_INLINE void shift_hubs(const struct gm_metric *metric, const double *restrict shift,
                          double *restrict position, size_t lanes)
{
    double *restrict straight = metric->straight;
    for (size_t h = 0; h < metric->hubs; h++) {
        const double *restrict warp = metric->warps + h * GM_WARP_NUMBERS * lanes;
        GM_EACH_LANE position[h * lanes + l] = straight[h * lanes + l] += shift[h * lanes + l];
        if (!is_bent(warp, lanes))
            continue;
        GM_EACH_LANE position[h * lanes + l] +=
            bulge(warp[GM_CENTRE * lanes + l], warp[GM_WIDTH * lanes + l],
                  warp[GM_BEND * lanes + l], straight[h * lanes + l]);
    }
}

GM_INLINE void leapfrog(const struct gm_metric *metric, size_t lanes, const double *restrict kick,
                        const double *restrict drift, const double *restrict gradient,
                        double *restrict momentum, double *restrict position)
{
    const size_t dimension = metric->dimension, hubs = metric->hubs;
    const double *restrict rows = metric->rows, *restrict sds = metric->sds;
    double pull[GM_MOST_HUBS * GM_MAX_LANES], shift[GM_MOST_HUBS * GM_MAX_LANES];
    find_pulls(metric, gradient, pull, lanes);
    for (size_t h = 0; h < hubs; h++)
        GM_EACH_LANE pull[h * lanes + l] *= kick[l];
    for (size_t h = 0; h < hubs; h += AT_ONCE)
        add_next_products((struct lines){rows + (h * hubs + h) * lanes, hubs - h, hubs, 1},
                          hubs - h, pull + h * lanes, momentum + h * lanes, lanes);
    for (size_t h = 0; h < hubs; h++) {
        GM_EACH_LANE pull[h * lanes + l] = drift[l] * momentum[h * lanes + l];
        GM_EACH_LANE shift[h * lanes + l] = 0;
    }
    for (size_t h = 0; h < hubs; h += AT_ONCE)
        add_next_products((struct lines){rows + h * hubs * lanes, MIN(h + AT_ONCE, hubs), 1, hubs},
                          hubs - h, pull, shift + h * lanes, lanes);
    shift_hubs(metric, shift, position, lanes);
    for (size_t at = hubs * lanes; at < dimension * lanes; at += lanes) {
        GM_EACH_LANE momentum[at + l] += kick[l] * (sds[at + l] * gradient[at + l]);
        GM_EACH_LANE position[at + l] += drift[l] * (sds[at + l] * momentum[at + l]);
    }
    for (size_t i = hubs; hubs && i < dimension; i += AT_ONCE)
        add_next_products((struct lines){rows + i * hubs * lanes, hubs, 1, hubs}, dimension - i,
                          shift, position + i * lanes, lanes);
}

static GM_FOR_FOUR_LANES void leapfrog_of_four(const struct gm_metric *metric,
                                               const double *restrict kick,
                                               const double *restrict drift,
                                               const double *restrict gradient,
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

void gm_kinetic_energies(const struct gm_metric *metric, const double *momentum,
                         const double *position, double *energies)
{
    const size_t lanes = metric->lanes, count = metric->dimension * lanes;
    if (lanes == 1) {
        *energies = 0;
        for (size_t i = 0; i < count; i++)
            *energies += momentum[i] * momentum[i] * 0.5 + 0 * position[i];
    }
    for (size_t lane = 0; lane + 1 < lanes; lane += 2) {
        gm_pair sums = {0};
        for (size_t i = lane; i < count; i += lanes) {
            const gm_pair p = *(const gm_pair *)(momentum + i);
            sums += p * p * 0.5 + 0 * *(const gm_pair *)(position + i);
        }
        *(gm_pair *)(energies + lane) = sums;
    }
}
