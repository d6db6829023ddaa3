#include "vm/special.h"

#include "dist/special.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sf_psi.h>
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
    gsl_sf_result result;
    return gsl_sf_lnbeta_e(a, b, &result) == GSL_SUCCESS ? result.val : NAN;
}

double gm_log_choose(double n, double k)
{
    if (!(n >= 0) || isnan(k))
        return NAN;
    if (k < 0 || k > n)
        return -INFINITY;
    return k == 0 || k == n ? 0 : -log1p(n) - gm_log_beta(n - k + 1, k + 1);
}

double gm_log_gamma(double x, double unused)
{
    (void)unused;
    return gm_lgamma(x);
}

double gm_digamma(double x, double unused)
{
    (void)unused;
    if (!isfinite(x))
        return x > 0 ? x : NAN;
    gsl_sf_result result;
    return gsl_sf_psi_e(x, &result) == GSL_SUCCESS ? result.val : NAN;
}
