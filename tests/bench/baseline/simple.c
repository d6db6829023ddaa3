/* Samplers without matrices or labels. */
#include "baseline.h"

void run_dice(struct chain *chain)
{
    int x, y = 2;
    do {
        const int low = y <= 7 ? 1 : y - 6, high = y <= 7 ? y - 1 : 6;
        x = low + (int)(gsl_rng_uniform(chain->rng) * (high - low + 1));
        y = x + 1 + (int)(gsl_rng_uniform(chain->rng) * 6);
    } while (RECORD(chain, x, y));
}

void run_bivariate(struct chain *chain)
{
    size_t count;
    const double rho = *datum("rho", &count), sd = sqrt(1 - rho * rho);
    double x, y = 4;
    do {
        x = rho * y + sd * normal(chain->rng);
        y = rho * x + sd * normal(chain->rng);
    } while (RECORD(chain, x, y));
}

/* The level is drawn whole: filter forwards, and sample backwards. */
void run_nile(struct chain *chain)
{
    size_t n;
    const double *y = datum("y", &n);
    double *level = doubles(n), *variance = doubles(n), noise = 15000, step = 1500;
    do {
        level[0] = y[0];
        variance[0] = noise;
        for (size_t t = 1; t < n; t++) {
            const double gain = (variance[t - 1] + step) / (variance[t - 1] + step + noise);
            level[t] = level[t - 1] + gain * (y[t] - level[t - 1]);
            variance[t] = gain * noise;
        }
        level[n - 1] += sqrt(variance[n - 1]) * normal(chain->rng);
        double misses = pow(y[n - 1] - level[n - 1], 2), moves = 0;
        for (size_t t = n - 1; t-- > 0;) {
            const double gain = variance[t] / (variance[t] + step);
            level[t] += gain * (level[t + 1] - level[t]) + sqrt(gain * step) * normal(chain->rng);
            misses += pow(y[t] - level[t], 2);
            moves += pow(level[t + 1] - level[t], 2);
        }
        noise = (10000 + misses / 2) / gsl_ran_gamma(chain->rng, 2 + n / 2.0, 1);
        step = (1000 + moves / 2) / gsl_ran_gamma(chain->rng, 2 + (n - 1) / 2.0, 1);
    } while (RECORD(chain, noise, step, level[0], level[n - 1]));
}

void run_ising(struct chain *chain)
{
    size_t count, up;
    const size_t side = size("L");
    const double coupling = *datum("coupling", &count);
    unsigned long thresholds[5];
    for (int k = 0; k < 5; k++)
        thresholds[k] = (unsigned long)(0x1p32 / (1 + exp(-4 * coupling * (k - 2))));
    size_t *spins = indices(side * side);
    for (size_t i = 0; i < side * side; i++)
        spins[i] = gsl_rng_get(chain->rng) >> 31;
    do {
        up = 0;
        for (size_t i = 0; i < side; i++) {
            size_t *row = spins + i * side;
            const size_t *above = spins + (i + side - 1) % side * side;
            const size_t *below = spins + (i + 1) % side * side;
            for (size_t j = 0, left = row[side - 1]; j < side; j++) {
                const size_t around = above[j] + below[j] + left + row[j + 1 < side ? j + 1 : 0];
                left = row[j] = gsl_rng_get(chain->rng) < thresholds[around];
                up += left;
            }
        }
    } while (RECORD(chain, fabs(2.0 * up / (double)(side * side) - 1)));
}

void run_rate_change(struct chain *chain)
{
    size_t n, k = 1;
    const double *y = datum("y", &n);
    double *sums = doubles(n + 1), *weights = doubles(n), before, after;
    for (size_t t = 0; t < n; t++)
        sums[t + 1] = sums[t] + y[t];
    do {
        before = gsl_ran_gamma(chain->rng, 1 + sums[k], 1.0 / (double)(1 + k));
        after = gsl_ran_gamma(chain->rng, 1 + sums[n] - sums[k], 1.0 / (double)(1 + n - k));
        const double log_ratio = log(before / after);
        double largest = -INFINITY, total = 0;
        for (size_t t = 0; t < n; t++) {
            weights[t] = sums[t + 1] * log_ratio - (double)(t + 1) * (before - after);
            largest = weights[t] > largest ? weights[t] : largest;
        }
        for (size_t t = 0; t < n; t++)
            weights[t] = total += exp(weights[t] - largest);
        k = 1 + pick(chain->rng, n, weights);
    } while (RECORD(chain, k, before, after));
}
