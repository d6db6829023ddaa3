#include "baseline.h"

struct design {
    size_t n, p;
    const double *x, *y;
};

static struct design read_design(void)
{
    struct design design;
    design.y = datum("y", &design.n);
    design.x = datum("X", &design.p);
    design.p /= design.n;
    return design;
}

static void add_scaled(size_t n, double *restrict sum, double scale, const double *term)
{
    for (size_t i = 0; i < n; i++)
        sum[i] += scale * term[i];
}

/* The lower triangle of X' diag(weights) X + ridge I. With no weights, they are 1. */
static void cross(const struct design *design, const double *weights, double ridge, double *out)
{
    const size_t p = design->p;
    for (size_t j = 0; j < p * p; j++)
        out[j] = j % (p + 1) ? 0 : ridge;
    for (size_t i = 0; i < design->n; i++) {
        const double *row = design->x + i * p;
        for (size_t j = 0; j < p; j++)
            add_scaled(j + 1, out + j * p, (weights ? weights[i] : 1) * row[j], row);
    }
}

/* X' (y - shift) */
static double *project(const struct design *design, double shift)
{
    double *sum = doubles(design->p);
    for (size_t i = 0; i < design->n; i++)
        add_scaled(design->p, sum, design->y[i] - shift, design->x + i * design->p);
    return sum;
}

/* A standard normal above `bound`; in the tail, by an exponential proposal (Robert 1995). */
static double normal_above(gsl_rng *rng, double bound)
{
    for (;;) {
        if (bound < 0.5) {
            const double z = bound < 0 ? normal(rng) : fabs(normal(rng));
            if (z > bound)
                return z;
            continue;
        }
        const double rate = (bound + sqrt(bound * bound + 4)) / 2;
        const double z = bound + gsl_ran_exponential(rng, 1 / rate);
        if (gsl_rng_uniform(rng) < exp(-pow(z - rate, 2) / 2))
            return z;
    }
}

void run_probit(struct chain *chain)
{
    const struct design design = read_design();
    const size_t p = design.p;
    double *factor = doubles(p * p), *beta = doubles(p), *sum = doubles(p);
    cross(&design, NULL, 0.01, factor);
    cholesky(p, factor);
    do {
        memset(sum, 0, p * sizeof *sum);
        for (size_t i = 0; i < design.n; i++) {
            const double *row = design.x + i * p, mean = dot(p, row, beta),
                         sign = 2 * design.y[i] - 1;
            add_scaled(p, sum, mean + sign * normal_above(chain->rng, -sign * mean), row);
        }
        draw_gaussian(chain->rng, p, factor, 1, memcpy(beta, sum, p * sizeof *sum));
    } while (RECORD(chain, beta[0], beta[1]));
}

/* Michael, Schucany and Haas (1976), by way of the larger root, which does not cancel. */
static double inverse_gaussian(gsl_rng *rng, double mean, double shape)
{
    const double z = normal(rng), w = mean * z * z / (2 * shape), ratio = 1 + w + sqrt(w * (2 + w));
    return gsl_rng_uniform(rng) * (1 + ratio) < ratio ? mean / ratio : mean * ratio;
}

/* It reads only X'X, X'y and y'y. */
void run_lasso(struct chain *chain)
{
    const struct design design = read_design();
    const size_t p = design.p;
    const double *xy = project(&design, 0), yy = dot(design.n, design.y, design.y);
    double *xx = doubles(p * p), *factor = doubles(p * p), *beta = doubles(p),
           *inv_tau2 = doubles(p);
    double sigma2 = 1, lambda2 = 1;
    cross(&design, NULL, 0, xx);
    for (size_t j = 0; j < p; j++)
        inv_tau2[j] = 1;
    do {
        memcpy(factor, xx, p * p * sizeof *xx);
        for (size_t j = 0; j < p; j++)
            factor[j * (p + 1)] += inv_tau2[j];
        cholesky(p, factor);
        draw_gaussian(chain->rng, p, factor, sqrt(sigma2), memcpy(beta, xy, p * sizeof *xy));
        double squares = yy, tau2 = 0;
        for (size_t j = 0; j < p; j++)
            squares += beta[j] * (2 * (dot(j, xx + j * p, beta) - xy[j]) +
                                  (xx[j * (p + 1)] + inv_tau2[j]) * beta[j]);
        sigma2 = squares / 2 / gsl_ran_gamma(chain->rng, (double)(design.n + p) / 2, 1);
        for (size_t j = 0; j < p; j++) {
            inv_tau2[j] =
                inverse_gaussian(chain->rng, sqrt(lambda2 * sigma2) / fabs(beta[j]), lambda2);
            tau2 += 1 / inv_tau2[j];
        }
        lambda2 = gsl_ran_gamma(chain->rng, (double)(1 + p), 1 / (1 + tau2 / 2));
    } while (RECORD(chain, beta[0], sigma2, lambda2));
}

/* Where the two forms of the Jacobi density's series meet. */
static const double SEAM = 0.64;

/* An inverse Gaussian with mean 1 / z and shape 1, below the seam. */
static double below_seam(gsl_rng *rng, double z)
{
    for (;;) {
        const bool is_flat = z * SEAM < 1;
        const double x =
            is_flat ? pow(normal_above(rng, 1 / sqrt(SEAM)), -2) : inverse_gaussian(rng, 1 / z, 1);
        if (is_flat ? gsl_rng_uniform(rng) < exp(-z * z * x / 2) : x < SEAM)
            return x;
    }
}

/* Devroye's alternating series, as in Polson, Scott and Windle (2013). */
static double polya_gamma(gsl_rng *rng, double tilt)
{
    const double z = fabs(tilt) / 2, rate = M_PI * M_PI / 8 + z * z / 2, root = sqrt(2 * SEAM),
                 growth = exp(z);
    const double above = M_PI / (2 * rate) * exp(-rate * SEAM);
    const double below =
        erfc((1 - SEAM * z) / root) / growth + erfc((1 + SEAM * z) / root) * growth;
    for (;;) {
        const double x = gsl_rng_uniform(rng) * (above + below) < above
                             ? SEAM + gsl_ran_exponential(rng, 1 / rate)
                             : below_seam(rng, z);
        const double u = gsl_rng_uniform(rng), decay = x > SEAM ? M_PI * M_PI * x / 2 : 2 / x;
        double sum = 1;
        for (int n = 1; u <= sum; n += 2) {
            sum -= (2 * n + 1) * exp(-decay * n * (n + 1));
            if (u <= sum)
                return x / 4;
            sum += (2 * n + 3) * exp(-decay * (n + 1) * (n + 2));
        }
    }
}

void run_logistic(struct chain *chain)
{
    const struct design design = read_design();
    const size_t p = design.p;
    const double *info = project(&design, 0.5);
    double *factor = doubles(p * p), *beta = doubles(p), *omega = doubles(design.n);
    do {
        for (size_t i = 0; i < design.n; i++)
            omega[i] = polya_gamma(chain->rng, dot(p, design.x + i * p, beta));
        cross(&design, omega, 0.01, factor);
        cholesky(p, factor);
        draw_gaussian(chain->rng, p, factor, 1, memcpy(beta, info, p * sizeof *info));
    } while (RECORD(chain, beta[0], beta[1]));
}
