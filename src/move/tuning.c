/* What a Hamiltonian step learns in the burn-in, from its own chain alone.
 *
 * The moves fall into windows, each twice as long as the last. At the end of each, the metric and
 * the duration are fitted to its visits, and the search for a step size starts again. */
#include "move/trajectory.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    FEW_REALS = 100,
    MOST_PROBES = 28, /* in a window */
};

/* Among few reals short steps pay, since a run of rejections in a tail costs more than they do. The
 * early moves need only show the shape, and may be cheaper. */
static double wanted_acceptance(const struct gm_traveller *self, double moves)
{
    return moves < 32 * GM_FIRST_WINDOW ? 0.8 : self->metric.dimension <= FEW_REALS ? 0.92 : 0.86;
}

static void restart_search(const struct gm_traveller *self, size_t lane, double step)
{
    *gm_dial(self, GM_STEP, lane) = *gm_dial(self, GM_TRIAL_STEP, lane) = step;
    *gm_dial(self, GM_LOG_ANCHOR, lane) = log(step);
    *gm_dial(self, GM_TRIALS, lane) = *gm_dial(self, GM_SHORTFALL, lane) = 0;
}

/* Dual averaging (Hoffman and Gelman 2014), with smaller swings than theirs after the first
 * windows. */
void gm_tune_step(const struct gm_traveller *self, size_t lane, double acceptance)
{
    const double trials = *gm_dial(self, GM_TRIALS, lane) += 1;
    const double moves = *gm_dial(self, GM_TUNED_MOVES, lane);
    const double shrinkage = moves <= 4 * GM_FIRST_WINDOW ? 0.1 : 0.3;
    double *shortfall = gm_dial(self, GM_SHORTFALL, lane), *step = gm_dial(self, GM_STEP, lane);
    *shortfall += (wanted_acceptance(self, moves) - acceptance - *shortfall) / (trials + 10);
    const double log_step = CLAMP(
        *gm_dial(self, GM_LOG_ANCHOR, lane) - sqrt(trials) / shrinkage * *shortfall, -40, 0.5);
    *gm_dial(self, GM_TRIAL_STEP, lane) = exp(log_step);
    *step *= exp((log_step - log(*step)) * pow(trials, -0.75));
}

/* The evidence for effects */

/* What the other lines say about one element. `probes` has the weighted sums of these. */
enum reading { WEIGHT, CURVATURE, SLOPE, VALUE, READINGS };
_Static_assert((int)READINGS == (int)GM_PROBE_SUMS, "the state must have room for each");

/* Its own line's part is known, and is taken out. What is left matters as its share of the whole.
 */
static void read_effect(const struct gm_traveller *self, size_t i, double readings[READINGS])
{
    const size_t apart = self->metric.dimension * self->lanes;
    const double own = self->priors[i], mean = self->priors[apart + i];
    const double total = own + self->evidence[i];
    readings[VALUE] =
        (own * mean + self->evidence[apart + i]) / total + readings[VALUE] / sqrt(total);
    readings[WEIGHT] = 1 / (total * total);
    readings[CURVATURE] = readings[CURVATURE] * total - own;
    readings[SLOPE] = readings[SLOPE] * sqrt(total) + own * (readings[VALUE] - mean);
}

/* Nudging all the elements by random signs shows each one's own curvature, on average. */
static void probe_effect(const struct gm_traveller *self, size_t member, struct gm_stream *streams)
{
    const struct gm_placed *effect = &self->dynamics->potential->members[member];
    struct gm_code *bare_slope = self->bare_slopes[member];
    const size_t lanes = self->lanes, apart = self->metric.dimension * lanes;
    const size_t first = effect->first * lanes, count = effect->count * lanes;
    double *position = self->position + first;
    if (bare_slope) {
        memcpy(position, self->values + effect->first_value * lanes, count * sizeof(double));
        gm_run(bare_slope, 1);
    }
    g_autofree double *start = g_memdup2(position, count * sizeof(double));
    g_autofree double *slope = g_memdup2(self->gradient + first, count * sizeof(double));
    for (size_t k = 0; k < count; k++)
        position[k] +=
            (gm_stream_bits(&streams[k % lanes]) >> 63 ? 1e-6 : -1e-6) * (1 + fabs(start[k]));
    gm_run(bare_slope ? bare_slope : self->slope, 1);
    for (size_t k = 0; k < count; k++) {
        const size_t i = first + k;
        double readings[] = {1, (slope[k] - self->gradient[i]) / (position[k] - start[k]), slope[k],
                             start[k]};
        if (!bare_slope)
            read_effect(self, i, readings);
        for (size_t r = 0; r < READINGS; r++)
            self->probes[r * apart + i] += readings[WEIGHT] * (r == WEIGHT ? 1 : readings[r]);
    }
}

static void probe_effects(const struct gm_traveller *self, struct gm_stream *streams)
{
    const struct gm_potential *potential = self->dynamics->potential;
    const size_t bytes = self->metric.dimension * self->lanes * sizeof(double);
    g_autofree double *position = g_memdup2(self->position, bytes);
    g_autofree double *gradient = g_memdup2(self->gradient, bytes);
    for (size_t m = 0; m < potential->member_count; m++) {
        if (!potential->members[m].is_effect)
            continue;
        probe_effect(self, m, streams);
        memcpy(self->position, position, bytes);
        memcpy(self->gradient, gradient, bytes);
    }
}

static void fit_evidence(const struct gm_traveller *self)
{
    const size_t apart = self->metric.dimension * self->lanes;
    for (size_t i = 0; i < apart; i++) {
        const double *sums = self->probes + i;
        const double precision = fmax(sums[CURVATURE * apart] / *sums, 0);
        const double pull = (sums[SLOPE * apart] + precision * sums[VALUE * apart]) / *sums;
        if (isfinite(pull)) {
            self->kept_evidence[i] = precision;
            self->kept_evidence[apart + i] = pull;
        }
    }
    memset(self->probes, 0, READINGS * apart * sizeof(double));
    gm_enter(self);
}

/* The metric */

static double usual_step(const struct gm_traveller *self)
{
    return pow((double)self->metric.dimension, -0.25);
}

void gm_begin_tuning(const struct gm_traveller *self, struct gm_stream *streams)
{
    const size_t lanes = self->lanes, hubs = self->metric.hubs;
    if (self->dynamics->potential->has_effects) {
        probe_effects(self, streams);
        fit_evidence(self);
    }
    /* A steep gradient is the only sign so far of a small scale. */
    for (size_t at = 0; at < self->metric.dimension * lanes; at++) {
        const size_t i = at / lanes;
        self->metric.sds[at] = 1 / sqrt(fmin(fmax(fabs(self->gradient[at]), 1), 1e100));
        if (i < hubs) {
            self->metric.rows[(i * hubs + i) * lanes + at % lanes] = self->metric.sds[at];
            self->metric.warps[(i * GM_WARP_NUMBERS + GM_WIDTH) * lanes + at % lanes] = 1;
        }
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        restart_search(self, lane, usual_step(self) / 4);
        *gm_dial(self, GM_DURATION, lane) = M_PI_2;
    }
}

static void end_window(const struct gm_traveller *self, const struct gm_visits *visits)
{
    for (size_t lane = 0; lane < self->lanes; lane++) {
        const double spread = gm_fit_metric(&self->metric, lane, visits);
        double step = *gm_dial(self, GM_STEP, lane);
        if (spread > 0) {
            /* A quarter of a period takes a normal to an independent value. */
            *gm_dial(self, GM_DURATION, lane) = M_PI_2 * fmax(spread, 1);
            step = fmax(step, usual_step(self) / 8);
        }
        restart_search(self, lane, step);
        if (*gm_dial(self, GM_INDEPENDENCE_RATE, lane) <= GM_GOOD_INDEPENDENCE_RATE)
            *gm_dial(self, GM_INDEPENDENCE_TRIALS, lane) = 0;
    }
}

/* The window of the move at hand. Its first quarter serves the effects, whose scales must then hold
 * still for the visits of the rest. */
struct window {
    size_t length, visiting; /* its moves, and those of the rest */
    size_t left;             /* the moves after this one */
};

static struct window window_of(const struct gm_traveller *self)
{
    const size_t move = (size_t)fmin(fmax(*gm_dial(self, GM_TUNED_MOVES, 0), 0), 1e15) + 1;
    size_t end = GM_FIRST_WINDOW;
    while (end < move)
        end *= 2;
    const size_t length = end == GM_FIRST_WINDOW ? GM_FIRST_WINDOW : end / 2;
    return (struct window){length, length - length / 4, end - move};
}

bool gm_will_probe(const struct gm_traveller *self)
{
    const struct window window = window_of(self);
    const size_t stride = (window.length - window.visiting - 1) / MOST_PROBES + 1;
    return self->dynamics->potential->has_effects && window.left >= window.visiting &&
           (window.left - window.visiting) % stride == 0;
}

/* The place of the move at hand among its window's visits, or SIZE_MAX. */
static size_t visit_of(const struct gm_traveller *self, struct window window, size_t *count)
{
    const size_t stride = (window.visiting - 1) / self->dynamics->most_visits + 1;
    *count = (window.visiting - 1) / stride + 1;
    return window.left < window.visiting && window.left % stride == 0 ? window.left / stride
                                                                      : SIZE_MAX;
}

bool gm_will_visit(const struct gm_traveller *self)
{
    size_t count;
    return visit_of(self, window_of(self), &count) != SIZE_MAX;
}

void gm_tune_metric(const struct gm_traveller *self, struct gm_stream *streams)
{
    const struct window window = window_of(self);
    if (gm_will_probe(self)) {
        probe_effects(self, streams);
        if (window.left == window.visiting)
            fit_evidence(self);
    }
    const size_t size = self->metric.dimension * self->lanes;
    size_t count;
    const size_t visit = visit_of(self, window, &count);
    if (visit != SIZE_MAX) {
        memcpy(self->positions + visit * size, self->position, size * sizeof(double));
        memcpy(self->gradients + visit * size, self->gradient, size * sizeof(double));
    }
    if (window.left == 0)
        end_window(self, &(struct gm_visits){count, self->positions, self->gradients});
}
