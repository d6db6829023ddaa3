/* Samplers written by hand on GSL, to race gmrun against. Each has the conditionals of the model of
 * its name, in the same order, and records that model's monitors. */
#ifndef GM_TESTS_BASELINE_H
#define GM_TESTS_BASELINE_H

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MONITORS = 4 };

struct chain {
    gsl_rng *rng;
    long sweep, burnin, draws;
    double sums[MAX_MONITORS];
};

/* The numbers under a key of the data file, rows first. They are read once, for all chains. */
const double *datum(const char *key, size_t *count);
size_t size(const char *key);

/* Zeroed, and freed when the chain ends. */
double *doubles(size_t count);
size_t *indices(size_t count);

/* Call it after each sweep. False once the chain is long enough. */
static inline bool record(struct chain *chain, const double values[MAX_MONITORS])
{
    if (++chain->sweep > chain->burnin)
        for (int i = 0; i < MAX_MONITORS; i++)
            chain->sums[i] += values[i];
    return chain->sweep < chain->burnin + chain->draws;
}
#define RECORD(chain, ...) record((chain), (const double[MAX_MONITORS]){__VA_ARGS__})

static inline double normal(gsl_rng *rng)
{
    return gsl_ran_gaussian_ziggurat(rng, 1);
}

static inline double dot(size_t n, const double *a, const double *b)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* An index, given the running sums of its weights. */
static inline size_t pick(gsl_rng *rng, size_t count, const double *cumulative)
{
    const double u = gsl_rng_uniform(rng) * cumulative[count - 1];
    size_t k = 0;
    for (size_t j = 0; j + 1 < count; j++)
        k += cumulative[j] <= u;
    return k;
}

/* In place, and in the lower triangle. */
void cholesky(size_t n, double *matrix);

/* Given the factor of a precision Q, and h in `x`: makes `x` normal with mean Q^-1 h and covariance
 * scale^2 Q^-1. */
void draw_gaussian(gsl_rng *rng, size_t n, const double *factor, double scale, double *x);

void run_dice(struct chain *chain);
void run_bivariate(struct chain *chain);
void run_nile(struct chain *chain);
void run_ising(struct chain *chain);
void run_rate_change(struct chain *chain);
void run_probit(struct chain *chain);
void run_lasso(struct chain *chain);
void run_logistic(struct chain *chain);
void run_mixture(struct chain *chain);
void run_hmm(struct chain *chain);
void run_lda(struct chain *chain);
void run_wishart(struct chain *chain);

#endif
