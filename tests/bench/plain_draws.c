/* The rival in draws.py: a loop over GSL's draws of one family, whose parameters vary.
 * Usage: plain_draws NAME ELEMENTS SWEEPS */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ORDER = 3 };

static double by_inversion(gsl_rng *r, double (*cdf)(double, double, double),
                           double (*quantile)(double, double, double), double a, double lo)
{
    const double below = cdf(lo, a, 1);
    return quantile(below + (1 - below) * gsl_rng_uniform_pos(r), a, 1);
}

static double gamma_above(gsl_rng *r, double shape, double lo)
{
    for (int tries = 0; tries < 100; tries++) {
        const double x = gsl_ran_gamma(r, shape, 1);
        if (x > lo)
            return x;
    }
    return by_inversion(r, gsl_cdf_gamma_P, gsl_cdf_gamma_Pinv, shape, lo);
}

static double poisson_above_zero(gsl_rng *r, double mean)
{
    for (;;) {
        const unsigned x = gsl_ran_poisson(r, mean);
        if (x)
            return x;
    }
}

static double weibull_above(gsl_rng *r, double shape, double lo)
{
    return pow(pow(lo, shape) + gsl_ran_exponential(r, 1), 1 / shape);
}

static double dirichlet(gsl_rng *r, double a)
{
    double x[ORDER];
    gsl_ran_dirichlet(r, ORDER, (const double[]){a, a + 1, a + 2}, x);
    return x[0];
}

static double multinomial(gsl_rng *r, double p)
{
    unsigned x[ORDER];
    gsl_ran_multinomial(r, ORDER, 20, (const double[]){p, 1, 2}, x);
    return x[0];
}

/* With `a` on the diagonal of the covariance or scale, and 0.5 elsewhere. */
static double of_matrix(gsl_rng *r, double a, int is_wishart)
{
    double factor[ORDER * ORDER], result[ORDER * ORDER], work[ORDER * ORDER], mean[ORDER] = {0};
    for (int k = 0; k < ORDER * ORDER; k++)
        factor[k] = k % (ORDER + 1) ? 0.5 : a;
    gsl_matrix_view l = gsl_matrix_view_array(factor, ORDER, ORDER),
                    out = gsl_matrix_view_array(result, ORDER, ORDER),
                    room = gsl_matrix_view_array(work, ORDER, ORDER);
    gsl_vector_view mu = gsl_vector_view_array(mean, ORDER),
                    x = gsl_vector_view_array(result, ORDER);
    gsl_linalg_cholesky_decomp1(&l.matrix);
    if (is_wishart)
        gsl_ran_wishart(r, 6, &l.matrix, &out.matrix, &room.matrix);
    else
        gsl_ran_multivariate_gaussian(r, &mu.vector, &l.matrix, &x.vector);
    return result[0];
}

/* `a` is from 1 to 6, and `p` from 0.1 to 0.9. */
#define DRAWS(X)                                                                                   \
    X(normal, a + gsl_ran_gaussian_ziggurat(r, p))                                                 \
    X(lognormal, exp(p + gsl_ran_gaussian_ziggurat(r, p)))                                         \
    X(gamma, gsl_ran_gamma(r, a, p))                                                               \
    X(small_gamma, gsl_ran_gamma(r, p, a))                                                         \
    X(inv_gamma, p / gsl_ran_gamma(r, a, 1))                                                       \
    X(exponential, gsl_ran_exponential(r, a))                                                      \
    X(chi_square, gsl_ran_chisq(r, a))                                                             \
    X(beta, gsl_ran_beta(r, a, 1 + p))                                                             \
    X(f, gsl_ran_fdist(r, a, 5 + p))                                                               \
    X(student_t, p + gsl_ran_tdist(r, a))                                                          \
    X(cauchy, a + gsl_ran_cauchy(r, p))                                                            \
    X(laplace, a + gsl_ran_laplace(r, p))                                                          \
    X(logistic, a + gsl_ran_logistic(r, p))                                                        \
    X(weibull, gsl_ran_weibull(r, p, a))                                                           \
    X(pareto, gsl_ran_pareto(r, a, p))                                                             \
    X(uniform, gsl_ran_flat(r, p, a))                                                              \
    X(bernoulli, gsl_ran_bernoulli(r, p))                                                          \
    X(binomial, gsl_ran_binomial(r, p, 12))                                                        \
    X(large_binomial, gsl_ran_binomial(r, p, 400))                                                 \
    X(poisson, gsl_ran_poisson(r, a))                                                              \
    X(large_poisson, gsl_ran_poisson(r, 20 * a))                                                   \
    X(geometric, gsl_ran_geometric(r, p))                                                          \
    X(negative_binomial, gsl_ran_negative_binomial(r, p, a))                                       \
    X(hypergeometric, gsl_ran_hypergeometric(r, 12, 20, (unsigned)(3 * a)))                        \
    X(truncated_normal, gsl_ran_gaussian_tail(r, 3 * p - 1, 1))                                    \
    X(truncated_gamma, gamma_above(r, a, p))                                                       \
    X(truncated_weibull, weibull_above(r, a, p))                                                   \
    X(truncated_poisson, poisson_above_zero(r, a))                                                 \
    X(dirichlet, dirichlet(r, a))                                                                  \
    X(multinomial, multinomial(r, p))                                                              \
    X(mvnormal, of_matrix(r, a, 0))                                                                \
    X(wishart, of_matrix(r, a, 1))

#define DEFINE(name, draw)                                                                         \
    static void sweep_##name(gsl_rng *r, size_t count, const double *shares, double *x)            \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            const double a = 1 + 5 * shares[i], p = 0.1 + 0.8 * shares[i];                         \
            (void)a, (void)p;                                                                      \
            x[i] = draw;                                                                           \
        }                                                                                          \
    }
DRAWS(DEFINE)

#define LIST(name, draw) {#name, sweep_##name},
static const struct {
    const char *name;
    void (*sweep)(gsl_rng *r, size_t count, const double *shares, double *x);
} families[] = {DRAWS(LIST)};

int main(int argc, char **argv)
{
    for (size_t f = 0; argc == 4 && f < sizeof families / sizeof *families; f++) {
        if (strcmp(argv[1], families[f].name) != 0)
            continue;
        const size_t count = strtoul(argv[2], NULL, 10);
        double *shares = calloc(2 * count, sizeof *shares);
        gsl_rng *r = gsl_rng_alloc(gsl_rng_taus2);
        for (size_t i = 0; i < count; i++)
            shares[i] = gsl_rng_uniform(r);
        for (size_t sweep = strtoul(argv[3], NULL, 10); sweep > 0; sweep--)
            families[f].sweep(r, count, shares, shares + count);
        gsl_rng_free(r);
        free(shares);
        return EXIT_SUCCESS;
    }
    fputs("usage: plain_draws NAME ELEMENTS SWEEPS\n", stderr);
    return EXIT_FAILURE;
}
