#include "vm/scalar_functions.h"

#include "family/special.h"

#include <math.h>

double gm_modulo(double a, double b)
{
    const double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest + 0;
}

double gm_log_beta(double a, double b)
{
    if (!(a >= 0 && b >= 0))
        return NAN;
    if (a == 0 || b == 0)
        return INFINITY;
    if (isinf(a) || isinf(b))
        return -INFINITY;
    return gm_lbeta(a, b);
}

double gm_log_choose(double n, double k)
{
    if (!(n >= 0) || isnan(k) || (isinf(n) && k == n))
        return NAN;
    if (k < 0 || k > n)
        return -INFINITY;
    const double few = fmin(k, n - k), zeta2 = M_PI * M_PI / 6;
    if (few == 0)
        return 0;
    if (isinf(n))
        return n;
    /* Near 0 the log gammas would cancel, so their differences are taken from their slopes. */
    if (n < 1e-6)
        return few * (n - few) * (zeta2 - GM_ZETA_3 * n);
    if (few < 1e-5)
        return few * (gm_digamma(1 + n - few / 2, 0) - gm_digamma(1 + few / 2, 0));
    return -log1p(n) - gm_lbeta(n - few + 1, few + 1);
}

double gm_log_gamma(double x, double unused)
{
    (void)unused;
    return gm_lgamma(x);
}

double gm_log_phi(double x, double unused)
{
    (void)unused;
    return gm_normal_tails(x).lower;
}

double gm_digamma(double x, double unused)
{
    (void)unused;
    if (x > 0)
        return (double)gm_positive_digamma(x);
    /* The reflection, by the distance from the nearest pole, which is exact. */
    const long double distance = x - round(x);
    if (!(fabsl(distance) > 0))
        return NAN;
    return (double)(gm_positive_digamma(1.0L - x) - GM_LONG_PI / tanl(GM_LONG_PI * distance));
}
