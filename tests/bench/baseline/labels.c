/* Normal observations with hidden labels. One pass draws the labels and sums what the rest needs.
 */
#include "baseline.h"

#include <gsl/gsl_statistics_double.h>

struct components {
    size_t count;
    double *mu, *n, *total, tau;
    double squares; /* of all the observations */
};

static struct components new_components(size_t n, const double *y)
{
    const size_t count = size("K");
    return (struct components){count, doubles(count), doubles(count), doubles(count),
                               1,     dot(n, y, y)};
}

/* The prior of mu[k] has mean spacing * (k + 1). It clears the sums for the next sweep. */
static void draw_components(gsl_rng *rng, struct components *parts, double spacing, double prior)
{
    double squares = parts->squares, n = 0;
    for (size_t k = 0; k < parts->count; k++) {
        const double precision = prior + parts->tau * parts->n[k];
        parts->mu[k] =
            (prior * spacing * (double)(k + 1) + parts->tau * parts->total[k]) / precision +
            normal(rng) / sqrt(precision);
        squares += parts->mu[k] * (parts->n[k] * parts->mu[k] - 2 * parts->total[k]);
        n += parts->n[k];
        parts->n[k] = parts->total[k] = 0;
    }
    parts->tau = gsl_ran_gamma(rng, 1 + n / 2, 1 / (1 + squares / 2));
}

static void draw_shares(gsl_rng *rng, size_t count, const double *n, double *shares)
{
    double total = 0;
    for (size_t k = 0; k < count; k++)
        total += shares[k] = gsl_ran_gamma(rng, 1 + n[k], 1);
    for (size_t k = 0; k < count; k++)
        shares[k] /= total;
}

void run_mixture(struct chain *chain)
{
    size_t n;
    const double *y = datum("y", &n), low = gsl_stats_min(y, 1, n), high = gsl_stats_max(y, 1, n);
    struct components parts = new_components(n, y);
    const size_t count = parts.count;
    double *w = doubles(count), *weights = doubles(count);
    for (size_t k = 0; k < count; k++) {
        w[k] = 1;
        parts.mu[k] = low + (high - low) * ((double)k + 0.5) / (double)count;
    }
    parts.tau = (double)(count * count) / gsl_stats_variance(y, 1, n);
    do {
        for (size_t i = 0; i < n; i++) {
            double total = 0;
            for (size_t k = 0; k < count; k++)
                weights[k] = total += w[k] * exp(-parts.tau * pow(y[i] - parts.mu[k], 2) / 2);
            const size_t label = pick(chain->rng, count, weights);
            parts.n[label]++;
            parts.total[label] += y[i];
        }
        draw_shares(chain->rng, count, parts.n, w);
        draw_components(chain->rng, &parts, 0, 1e-4);
    } while (RECORD(chain, w[0], parts.mu[0], 1 / sqrt(parts.tau)));
}

void run_hmm(struct chain *chain)
{
    size_t n;
    const double *y = datum("y", &n);
    struct components parts = new_components(n, y);
    const size_t count = parts.count;
    double *a = doubles(count * count), *moves = doubles(count * count), *weights = doubles(count);
    size_t *s = indices(n);
    for (size_t k = 0; k < count * count; k++) {
        a[k] = 1;
        parts.mu[k % count] = 3.0 * (double)(k % count + 1);
    }
    for (size_t t = 0; t < n; t++)
        s[t] = (size_t)fmin((double)count, fmax(1, round(y[t] / 3))) - 1;
    do {
        memset(moves, 0, count * count * sizeof *moves);
        for (size_t t = 0; t < n; t++) {
            double total = 0;
            for (size_t k = 0; k < count; k++)
                weights[k] = total += (t > 0 ? a[s[t - 1] * count + k] : 1) *
                                      (t + 1 < n ? a[k * count + s[t + 1]] : 1) *
                                      exp(-parts.tau * pow(y[t] - parts.mu[k], 2) / 2);
            s[t] = pick(chain->rng, count, weights);
            parts.n[s[t]]++;
            parts.total[s[t]] += y[t];
            if (t > 0)
                moves[s[t - 1] * count + s[t]]++;
        }
        for (size_t j = 0; j < count; j++)
            draw_shares(chain->rng, count, moves + j * count, a + j * count);
        draw_components(chain->rng, &parts, 3, 1);
    } while (RECORD(chain, parts.mu[0], a[0], parts.tau));
}
