#include "family/special.h"

#include "base/number.h"

#include <float.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_sf_log.h>
#include <math.h>

double gm_lgamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* What Stirling's formula leaves of log Γ(a), from this argument up. */
static const double stirling_from = 16;

static double stirling_rest(double a)
{
    const double s = 1 / (a * a);
    return (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s * (1.0 / 1680 - s / 1188)))) / a;
}

/* Stirling's formula for each large argument, with the terms that cancel taken out. */
double gm_lbeta(double a, double b)
{
    const double small = fmin(a, b), large = fmax(a, b);
    if (large < stirling_from)
        return gm_lgamma(small) + (gm_lgamma(large) - gm_lgamma(a + b));
    const double growth = log1p(small / large);
    const double shared = stirling_rest(large) - stirling_rest(a + b) - (large - 0.5) * growth;
    if (small < stirling_from)
        return shared + gm_lgamma(small) + small * (1 - log(large) - growth);
    return shared + stirling_rest(small) + GM_LOG_SQRT_2PI - log(small) / 2 -
           small * log1p(large / small);
}

/* The recurrence, and then the asymptotic series. Long doubles keep the digits near a root. */
long double gm_positive_digamma(long double x)
{
    long double steps = 0;
    while (x < 24) {
        steps += 1 / x;
        x += 1;
    }
    const long double s = 1 / (x * x);
    const long double rest = 1.0L / 240 - s * (1.0L / 132 - s * (691.0L / 32760));
    return logl(x) - 0.5L / x - s * (1.0L / 12 - s * (1.0L / 120 - s * (1.0L / 252 - s * rest))) -
           steps;
}

double gm_log1m_exp(double x)
{
    if (x >= 0)
        return -INFINITY;
    return x > -M_LN2 ? log(-expm1(x)) : log1p(-exp(x));
}

double gm_log_add_exp(double a, double b)
{
    const double larger = fmax(a, b);
    return isinf(larger) ? larger : larger + log1p(exp(-fabs(a - b)));
}

long double gm_exp_excess(long double factor, double x)
{
    if (fabs(x) >= 0.02)
        return factor * (x < 700 ? expm1(x) - x : expl(x));
    const double rest = 1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x / 5040));
    return factor * x * x * (0.5 + x * (1.0 / 6 + x * rest));
}

double gm_half(double x)
{
    return fmax(x / 2, DBL_TRUE_MIN);
}

double gm_middle_double(double lo, double hi)
{
    if (lo < 0 && hi > 0)
        return 0;
    const uint64_t sum =
        (union gm_bits){.value = fabs(lo)}.bits + (union gm_bits){.value = fabs(hi)}.bits;
    return copysign((union gm_bits){.bits = sum / 2}.value, lo + hi);
}

struct gm_tails gm_tails_from_lower(double lower)
{
    return (struct gm_tails){lower > 0 ? 0 : lower, gm_log1m_exp(lower)};
}

struct gm_tails gm_tails_swapped(struct gm_tails tails)
{
    return (struct gm_tails){tails.upper, tails.lower};
}

struct gm_tails gm_tails_from_upper(double upper)
{
    return gm_tails_swapped(gm_tails_from_lower(upper));
}

double gm_log_quotient(double a, double b)
{
    if (fabs(a - b) < b / 2)
        return log1p((a - b) / b);
    return isnormal(a / b) ? log(a / b) : log(a) - log(b);
}

long double gm_leap_log(struct gm_leap leap)
{
    const long double growth = leap.by / leap.from;
    return fabsl(growth) < 0.5 ? log1pl(growth) : logl(leap.to / leap.from);
}

long double gm_leap_gamma(struct gm_leap leap, long double power, long double t)
{
    const long double growth = leap.by / leap.from;
    if (fabsl(growth) >= 0.25)
        return power * gm_leap_log(leap) - t * growth;
    return power * gsl_sf_log_1plusx_mx((double)growth) + (power - t) * growth;
}

long double gm_leap_inv_gaussian(struct gm_leap leap, long double mean, long double shape)
{
    const long double gap = (leap.from - mean) * (leap.from + mean) + leap.from * leap.by;
    return -shape / 2 * (leap.by / leap.to) * (gap / leap.from / mean / mean);
}

/* Beyond this, erfc is about to underflow, and the asymptotic series has converged. */
static const double far_normal = 35;

/* 1 - z M(z), for Mills's ratio M. It is also -M'(z). */
static long double mills_slope(long double z)
{
    if (z < far_normal)
        return 1 - z * exp(gm_log_mills_ratio(z));
    const long double s = 1 / (z * z);
    return s * (1 - 3 * s * (1 - 5 * s * (1 - 7 * s * (1 - 9 * s * (1 - 11 * s)))));
}

double gm_log_mills_ratio(long double z)
{
    const double near = (double)z;
    return z < far_normal ? log(erfc(near / M_SQRT2) / 2) + near * near / 2 + GM_LOG_SQRT_2PI
                          : (double)logl((1 - mills_slope(z)) / z);
}

double gm_log_mills_drop(long double z, long double gap)
{
    if (gap > 0.005 * fmaxl(z, 1)) {
        const double first = gm_log_mills_ratio(z);
        return first + gm_log1m_exp(gm_log_mills_ratio(z + gap) - first);
    }
    /* The two would cancel, so the slope is integrated by Gauss's rule of two points. */
    const long double middle = z + gap / 2, reach = gap / sqrt(12);
    return (double)logl(gap / 2 * (mills_slope(middle - reach) + mills_slope(middle + reach)));
}

struct gm_tails gm_normal_tails(double z)
{
    if (z < 0)
        return gm_tails_swapped(gm_normal_tails(-z));
    return gm_tails_from_upper(z < far_normal
                                   ? log(erfc(z / M_SQRT2) / 2)
                                   : gm_log_mills_ratio(z) - z / 2 * z - GM_LOG_SQRT_2PI);
}

static double log_product(double a, double b)
{
    return isnormal(a * b) ? log(a * b) : log(a) + log(b);
}

/* The saddle-point form is Loader's (2000): Stirling's series, and a deviance. */
double gm_log_gamma_term(double a, double x, double rate)
{
    const double t = x * rate;
    if (isinf(t))
        return -INFINITY;
    if (a < stirling_from)
        return a * log_product(x, rate) - t - gm_lgamma(a);
    const double gap = (t - a) / a;
    double deviance;
    if (fabs(gap) < 0.25)
        deviance = gsl_sf_log_1plusx_mx(gap);
    else
        deviance =
            (isnormal(t / a) && isnormal(t) ? log(t / a) : log_product(x, rate) - log(a)) - gap;
    return a * deviance + log(a) / 2 - GM_LOG_SQRT_2PI - stirling_rest(a);
}

double gm_log_beta_term(double a, double b, double x, double y)
{
    const double total = a + b;
    return gm_log_gamma_term(a, x, total) + gm_log_gamma_term(b, y, total) -
           gm_log_gamma_term(total, 1, total);
}

double gm_log_poisson(double count, double share, double total)
{
    return count == 0 ? -share * total : gm_log_gamma_term(count, share, total) - log(count);
}

/* A continued fraction b0 + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. */
struct fraction {
    double value, c, d; /* at first b0, b0 and 0 */
};

/* Whether it needs more terms. */
static bool fraction_add(struct fraction *self, double a, double b)
{
    self->d = 1 / (b + a * self->d);
    self->c = b + a / self->c;
    const double factor = self->c * self->d;
    self->value *= factor;
    return fabs(factor - 1) > 2 * DBL_EPSILON;
}

/* The fractions take about the cube root of the shape in terms, at the mean. */
enum { MOST_TERMS = 10000000 };

/* The log of DiDonato and Morris's (1992) fraction for the lower tail of a beta, in terms of x and
 * `bx` = b x, so that x = 0 gives its limit, the fraction of a gamma. `gap` is a y - b x. */
static double log_lower_fraction(double a, double x, double bx, double gap)
{
    struct fraction fraction = {(gap + 1) / (a + 1), (gap + 1) / (a + 1), 0};
    for (int term = 1; term < MOST_TERMS; term++) {
        const double m = term, rise = a + (m - 1), odd = rise + m, rest = m * (bx - m * x) / odd;
        /* The factor `a` of the first two terms is taken out, since it may be tiny. */
        const double numerator = (term == 1 ? 1 : rise) / odd * (rise * x + bx) * rest;
        const double denominator = m + rest + (a + m) / (odd + 2) * (gap + 1 + m * (2 - x));
        if (!fraction_add(&fraction, numerator, denominator))
            return log(fraction.value) + log(a);
    }
    return NAN;
}

/* Legendre's fraction for the upper tail of a gamma. */
static double log_upper_fraction(double a, double t)
{
    struct fraction fraction = {t - a + 1, t - a + 1, 0};
    for (int term = 1; term < MOST_TERMS; term++)
        if (!fraction_add(&fraction, term * (a - term), t - a + 1 + 2 * term))
            return log(fraction.value);
    return NAN;
}

/* For a tiny shape the lower tail may be all but 1, so its log needs a series in which each term is
 * a multiple of the shape. `log_power` is the log of x^a Γ(a + b) / Γ(b), and x = 0 gives a gamma.
 */
static const double tiny_shape = 1e-4;

static double log_tiny_lower(double a, double x, double bx, double log_power)
{
    const double log_factorial = a * (a * (M_PI * M_PI / 12 - a * GM_ZETA_3 / 3) - M_EULER);
    double sum = 0, power = 1;
    for (int k = 1; fabs(power) > DBL_EPSILON; k++) {
        power *= x - bx / k;
        sum += power / (a + k);
    }
    return log_power - log_factorial + log1p(a * sum);
}

/* Near the mean of a huge shape the fractions are too slow. There a normal, corrected for skewness
 * (Cornish and Fisher 1937), is off by about 1 / shape. */
static bool is_nearly_normal(double shape, double z)
{
    return shape > 1e12 && fabs(z) < 5;
}

static struct gm_tails skewed_normal_tails(double z, double skewness)
{
    return gm_normal_tails(z - skewness / 6 * (z * z - 1));
}

/* Below this a term has no digit left that a fraction could change, and a fraction may overflow. */
static const double vanishing = -1e30;

struct gm_tails gm_gamma_tails(double a, double x, double rate)
{
    const double t = x * rate, term = gm_log_gamma_term(a, x, rate);
    const double z = (t - a) / sqrt(a);
    if (is_nearly_normal(a, z))
        return skewed_normal_tails(z, 2 / sqrt(a));
    if (t - a >= 0.5)
        return gm_tails_from_upper(term < vanishing ? term : term - log_upper_fraction(a, t));
    if (a < tiny_shape)
        return gm_tails_from_lower(log_tiny_lower(a, 0, t, a * log_product(x, rate)));
    return gm_tails_from_lower(term < vanishing ? term : term - log_lower_fraction(a, 0, t, a - t));
}

/* For an x below the mean, more or less. */
static double log_beta_lower(double a, double b, double x, double y)
{
    if (a < tiny_shape) {
        const double slope = (double)(logl(x) + gm_positive_digamma(1 + b + a / 2));
        return log_tiny_lower(a, x, b * x, a * slope - gm_log_add_exp(0, gm_log_quotient(a, b)));
    }
    const double term = gm_log_beta_term(a, b, x, y);
    return term < vanishing ? term : term - log_lower_fraction(a, x, b * x, a * y - b * x);
}

struct gm_tails gm_beta_tails(double a, double b, double x, double y)
{
    const double gap = a * y - b * x, spread = sqrt(a / (a + b) * b);
    if (is_nearly_normal(fmin(a, b), gap / spread))
        return skewed_normal_tails(-gap / spread, (b - a) / (a + b) * 2 / spread);
    return gap > x - y ? gm_tails_from_lower(log_beta_lower(a, b, x, y))
                       : gm_tails_from_upper(log_beta_lower(b, a, y, x));
}

/* Whether a tail is so many standard deviations out that its fraction is `gap`, its first term. */
static bool is_first_term(long double gap, long double variance)
{
    return gap * gap > 1e20 * variance;
}

double gm_gamma_tail_factor(double a, long double t)
{
    if (is_first_term(t - a, t))
        return (double)-logl(fabsl(t - a));
    return t > a ? -log_upper_fraction(a, (double)t)
                 : -log_lower_fraction(a, 0, (double)t, (double)(a - t));
}

double gm_beta_tail_factor(double a, double b, long double x, long double y)
{
    const long double gap = a * y - b * x;
    if (is_first_term(gap, ((long double)a + b) * x * y))
        return (double)-logl(fabsl(gap));
    return gap > 0 ? -log_lower_fraction(a, (double)x, (double)(b * x), (double)gap)
                   : -log_lower_fraction(b, (double)y, (double)(a * y), (double)-gap);
}
