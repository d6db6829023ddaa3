/* The densities as textbooks give them, sharing nothing with the product. */
#include "cases.h"

#include <gsl/gsl_sf_bessel.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const long double pi = 3.141592653589793238462643383279503L;

static long double times_log(long double count, long double p)
{
    return count == 0 ? 0 : count * logl(p);
}

static long double log_choose(long double n, long double k)
{
    return lgammal(n + 1) - lgammal(k + 1) - lgammal(n - k + 1);
}

static long double log_beta(long double a, long double b)
{
    return lgammal(a) + lgammal(b) - lgammal(a + b);
}

/* By convolution. */
static long double dice_sum(size_t n, size_t sides, long double x)
{
    long double *chance = calloc(n * sides + 1, sizeof *chance);
    chance[0] = 1;
    for (size_t die = 1; die <= n; die++)
        for (size_t total = die * sides + 1; total-- > 0;) {
            chance[total] = 0;
            for (size_t face = 1; face <= sides && face <= total; face++)
                chance[total] += chance[total - face] / (long double)sides;
        }
    const long double result = logl(chance[(size_t)x]);
    free(chance);
    return result;
}

static long double binomial(long double n, long double p, bool is_logit, long double x)
{
    return log_choose(n, x) + times_log(x, is_logit ? 1 / (1 + expl(-p)) : p) +
           (is_logit ? times_log(n - x, 1 / (1 + expl(p))) : (n == x ? 0 : (n - x) * log1pl(-p)));
}

static long double gamma_by_rate(long double shape, long double rate, long double x)
{
    return shape * logl(rate) - lgammal(shape) + (shape - 1) * logl(x) - rate * x;
}

static long double normal(long double mean, long double variance, long double x)
{
    return -(x - mean) * (x - mean) / (2 * variance) - logl(2 * pi * variance) / 2;
}

static long double student_t(long double df, long double location, long double scale, long double x)
{
    const long double t = (x - location) / scale;
    return lgammal((df + 1) / 2) - lgammal(df / 2) - logl(df * pi) / 2 - logl(scale) -
           (df + 1) / 2 * log1pl(t * t / df);
}

static long double hypergeometric(const double *params, long double x)
{
    const long double n1 = params[0], n2 = params[1], m1 = params[2], psi = params[3];
    long double total = 0;
    for (int k = (int)fmaxl(m1 - n2, 0); k <= fminl(n1, m1); k++)
        total += expl(log_choose(n1, k) + log_choose(n2, m1 - k) + k * logl(psi));
    return log_choose(n1, x) + log_choose(n2, m1 - x) + x * logl(psi) - logl(total);
}

static long double gig(long double p, long double a, long double b, long double x)
{
    const long double kernel = (p - 1) * logl(x) - (a * x + b / x) / 2;
    if (a == 0 || b == 0)
        return kernel + fabsl(p) * logl((a + b) / 2) - lgammal(fabsl(p));
    return kernel + p / 2 * logl(a / b) - logl(2) -
           gsl_sf_bessel_lnKnu((double)fabsl(p), (double)sqrtl(a * b));
}

/* The Poisson mixture of chi-squares. */
static long double noncentral_chi_square(long double df, long double ncp, long double x)
{
    long double sum = 1, term = 1;
    for (int j = 0; term > 1e-22 * sum; j++) {
        term *= ncp * x / (4 * (j + 1) * (df / 2 + j));
        sum += term;
    }
    return gamma_by_rate(df / 2, 0.5, x) - ncp / 2 + logl(sum);
}

/* The central density times a power series in ncp, whose even and odd terms each have a ratio. */
static long double noncentral_t(long double df, long double ncp, long double x)
{
    const long double y = x * ncp * sqrtl(2 / (df + x * x));
    long double terms[] = {1, y * expl(lgammal(df / 2 + 1) - lgammal((df + 1) / 2))}, sum = 0;
    for (int j = 0; fabsl(terms[0]) + fabsl(terms[1]) > 1e-22 * fabsl(sum); j++) {
        sum += terms[j % 2];
        terms[j % 2] *= y * y * (df + j + 1) / 2 / ((j + 1) * (j + 2));
    }
    return student_t(df, 0, 1, x) - ncp * ncp / 2 + logl(sum);
}

static bool says(const struct example *example, const char *words)
{
    return strstr(example->spelling, words) != NULL;
}

static long double of_int(const struct example *e, long double a, long double b, long double x)
{
    if (says(e, " uniform "))
        return -logl(b - a + 1);
    if (says(e, " dice_sum "))
        return dice_sum((size_t)a, (size_t)b, x);
    if (says(e, " bernoulli "))
        return binomial(1, a, says(e, "logit"), x);
    if (says(e, " binomial "))
        return binomial(a, b, says(e, "logit"), x);
    if (says(e, " beta_binomial "))
        return log_choose(a, x) + log_beta(x + b, a - x + e->params[2]) - log_beta(b, e->params[2]);
    if (says(e, " hypergeometric "))
        return hypergeometric(e->params, x);
    if (says(e, " poisson "))
        return times_log(x, a) - a - lgammal(x + 1);
    if (says(e, " geometric "))
        return logl(a) + (x == 0 ? 0 : x * log1pl(-a));
    if (says(e, " negative_binomial "))
        return log_choose(x + a - 1, x) + a * logl(b) + x * log1pl(-b);
    return NAN;
}

static long double of_real(const struct example *e, long double a, long double b, long double x)
{
    const long double c = e->params[2];
    const long double variance = says(e, " sd") ? b * b : (says(e, " prec") ? 1 / b : b);
    if (says(e, " uniform "))
        return -logl(b - a);
    if (says(e, " normal "))
        return normal(a, variance, x);
    if (says(e, " lognormal "))
        return normal(a, variance, logl(x)) - logl(x);
    if (says(e, " gamma "))
        return gamma_by_rate(a, says(e, " rate") ? b : 1 / b, x);
    if (says(e, " inv_gamma "))
        return a * logl(b) - lgammal(a) - (a + 1) * logl(x) - b / x;
    if (says(e, " root_inv_gamma "))
        return logl(2) + a * logl(b) - lgammal(a) - (2 * a + 1) * logl(x) - b / x / x;
    if (says(e, " exponential "))
        return gamma_by_rate(1, says(e, " rate") ? a : 1 / a, x);
    if (says(e, " chi_square "))
        return gamma_by_rate(a / 2, 0.5, x);
    if (says(e, " beta "))
        return lgammal(a + b) - lgammal(a) - lgammal(b) + (a - 1) * logl(x) + (b - 1) * log1pl(-x);
    if (says(e, " student_t "))
        return student_t(a, b, c, x);
    if (says(e, " cauchy "))
        return student_t(1, a, b, x);
    if (says(e, " laplace "))
        return -fabsl(x - a) / b - logl(2 * b);
    if (says(e, " logistic "))
        return -logl(4 * b) - 2 * logl(coshl((x - a) / (2 * b)));
    if (says(e, " weibull "))
        return logl(a / b) + (a - 1) * logl(x / b) - powl(x / b, a);
    if (says(e, " pareto "))
        return logl(a) + a * logl(b) - (a + 1) * logl(x);
    if (says(e, " gig "))
        return gig(a, b, c, x);
    if (says(e, " f "))
        return a / 2 * logl(a * x / b) - (a + b) / 2 * log1pl(a * x / b) - logl(x) -
               log_beta(a / 2, b / 2);
    if (says(e, " gen_gamma "))
        return logl(c) + c * a * logl(b) + (c * a - 1) * logl(x) - powl(b * x, c) - lgammal(a);
    if (says(e, " noncentral_chi_square "))
        return noncentral_chi_square(a, b, x);
    if (says(e, " noncentral_t "))
        return noncentral_t(a, b, x);
    if (says(e, " inv_gaussian "))
        return logl(b / (2 * pi * x * x * x)) / 2 - b * (x - a) * (x - a) / (2 * a * a * x);
    return NAN;
}

double reference_log_density(const struct example *example, long double x)
{
    return (double)(says(example, "real ") ? of_real : of_int)(example, example->params[0],
                                                               example->params[1], x);
}
