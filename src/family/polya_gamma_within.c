/* A truncated Pólya-gamma draw, by rejection under the density, which is worked out numerically.
 *
 * Here x is four times a value. For z = 0 its Laplace transform is cosh(sqrt(2 s))^-b, and another
 * z multiplies its density by exp(-z^2 x / 8). The log density is split into
 * -b^2 / (2 x) - (π^2 + z^2) x / 8, which holds all that is huge in either tail and whose changes
 * have a closed form, and a rest of the order of b. */
#include "family/polya_gamma.h"
#include "family/samplers.h"
#include "family/special.h"

#include <complex.h>
#include <float.h>
#include <math.h>

/* The transform is singular from s = -pole down. Below, p is s + pole. */
static const long double pole = GM_LONG_PI * GM_LONG_PI / 8;

/* log cosh(sqrt(2 s)) at a real p > 0, its slope, and minus the slope of that. */
struct cumulants {
    long double log_cosh, mean, variance;
};

static struct cumulants cumulants_at(long double p)
{
    const long double square = 2 * (p - pole), w = sqrtl(fabsl(square));
    /* For s < 0 the cosh is a cosine, which is taken from its root. */
    const long double angle = 2 * p / (GM_LONG_PI / 2 + w);
    const long double wave = square < 0 ? sinl(angle) : coshl(w);
    const long double mean = w == 0 ? 1 : (square < 0 ? sinl(w) : sinhl(w)) / (wave * w);
    const long double variance =
        fabsl(square) < 1e-6 ? 2.0L / 3 - square * 8 / 15 : (mean - 1 / (wave * wave)) / square;
    return (struct cumulants){logl(wave), mean, variance};
}

/* The p at which the mean is `mean`. Its reciprocal is concave, so Newton's method climbs to it. */
static long double saddle_of(long double mean)
{
    long double p = fmaxl(1 / mean, 0.5 / (mean * mean));
    for (int tries = 0; tries < 50; tries++) {
        const struct cumulants at = cumulants_at(p);
        const long double step = (at.mean / mean - 1) * at.mean / at.variance;
        p += step;
        if (fabsl(step) < 1e-8 * p)
            break;
    }
    return p;
}

static double complex complex_expm1(double complex x)
{
    const double rise = expm1(creal(x)), sine = sin(cimag(x) / 2), cosine = cos(cimag(x) / 2);
    return rise - 2 * sine * sine * (rise + 1) + 2 * sine * cosine * (rise + 1) * I;
}

/* log cosh(sqrt(2 s)), continued into the upper half plane. */
static double complex log_cosh_at(double complex p)
{
    const double complex w = csqrt(2 * (p - (double)pole));
    const double complex factor = -complex_expm1(-4 * p / (w + M_PI_2 * I));
    return w + log(cabs(factor) / 2) + carg(factor) * I;
}

/* The inverse transform over its integrand at p, by the trapezoid rule on the parabola
 * p (1 + i u)^2 (Weideman and Trefethen 2007). `shape` is the integrand's curvature in log p. */
static double contour_integral(double b, double x, double p, double shape)
{
    const double step = fmin(0.2, 0.3 / sqrt(shape)), start = creal(log_cosh_at(p));
    /* The integral of exp(p x) is 0. For a small b it is all but the whole integrand. */
    const bool is_small = b < 0.5;
    double sum = is_small ? 0 : 0.5;
    for (int node = 1; node < 200; node++) {
        const double complex root = 1 + node * step * I, there = p * root * root;
        const double complex fall = -b * (log_cosh_at(there) - start), turn = (there - p) * x;
        const double complex term =
            root * (is_small ? cexp(turn) * complex_expm1(fall) : cexp(turn + fall));
        sum += creal(term);
        if (cabs(term) < 1e-14 * fabs(sum))
            break;
    }
    return sum * step * 2 * p / M_PI;
}

/* The second term of the saddle-point formula (Daniels 1954), times b. It takes the third and
 * fourth cumulants, which follow from the variance being (mean - 1) / square + mean². */
static long double saddle_correction(long double p, struct cumulants at)
{
    const long double square = 2 * (p - pole), v = at.variance, fall = (at.mean - 1) / square;
    const bool is_central = fabsl(square) < 1e-4;
    const long double third = is_central ? 16.0L / 15 : (v + 2 * fall) / square + 2 * at.mean * v;
    const long double fourth = is_central ? 272.0L / 105
                                          : (third + (4 * v + 8 * fall) / square) / square +
                                                2 * v * v + 2 * at.mean * third;
    return fourth / v / v / 8 - 5 * (third / v) * (third / v) / v / 24;
}

static long double log_density_rest(double b, long double x)
{
    /* Where the first term of the alternating series is all of it. */
    if (2 * (b + 1) / x > 40 + log(2 + b))
        return b * logl(2) + logl(b / (x * sqrtl(x))) - GM_LOG_SQRT_2PI + pole * x;
    const long double p = fmaxl(saddle_of(x / b), 1 / x);
    const struct cumulants at = cumulants_at(p);
    const long double shape = b * at.variance * p * p;
    /* The saddle-point formula is then off by a share of under 1 / shape². */
    const long double integral =
        shape > 1e4 ? (1 + saddle_correction(p, at) / b) / sqrtl(2 * GM_LONG_PI * b * at.variance)
                    : contour_integral(b, (double)x, (double)p, (double)shape);
    return p * x - b * at.log_cosh + b / x * b / 2 + logl(integral);
}

/* The log of a value has a concave log density. It is measured from `anchor`, near its top. */
struct curve {
    double b, anchor;
    long double mean, shape; /* of the inverse Gaussian whose exponent is the closed part */
    long double anchor_rest;
};

static struct gm_leap leap_of(const struct curve *curve, long double t)
{
    return (struct gm_leap){curve->anchor, curve->anchor * expl(t), curve->anchor * expm1l(t)};
}

static double height_at(const struct curve *curve, long double t)
{
    const struct gm_leap leap = leap_of(curve, t);
    return (double)(t + gm_leap_inv_gaussian(leap, curve->mean, curve->shape) +
                    (log_density_rest(curve->b, 4 * leap.to) - curve->anchor_rest));
}

/* A bound on the curve to one side of the anchor: level at `top` up to `knee`, and from there to
 * `reach` the chord from the anchor, which has fallen by `drop` at the knee. */
struct hat {
    long double sign, reach, knee;
    double top, drop;
    long double level_area, area;
};

/* Puts the knee where the curve has fallen by 1 to 3, or at the end if it does not. */
static void find_knee(const struct curve *curve, struct hat *hat)
{
    long double near = LDBL_MIN, far = hat->reach;
    /* The first guess is about two standard deviations. */
    hat->knee = fminl(fminl(far, 1), 2 * sqrtl(curve->mean / curve->shape));
    for (int tries = 0;; tries++) {
        hat->drop = -height_at(curve, hat->sign * hat->knee);
        if (tries == 200 || (hat->drop <= 3 && (hat->drop >= 1 || hat->knee == hat->reach)))
            return;
        *(hat->drop < 1 ? &near : &far) = hat->knee;
        /* A guess that the curve is a line, then that it is a parabola, then a bisection. */
        const long double factor = 1.7L / fmax(hat->drop, 0.1);
        hat->knee = fminl(hat->knee * (tries % 3 ? sqrtl(factor) : factor), hat->reach);
        if (tries % 3 == 2 || !(near < hat->knee && hat->knee <= far))
            hat->knee = sqrtl(near) * sqrtl(far);
    }
}

static struct hat hat_of(const struct curve *curve, int sign, long double reach)
{
    /* No two doubles are further apart in their logs. */
    struct hat hat = {.sign = sign, .reach = fminl(reach, 1500)};
    if (!(reach > 0))
        return hat;
    find_knee(curve, &hat);
    /* Each half of a concave curve is under the chord of the other half. */
    const double middle = height_at(curve, sign * hat.knee / 2);
    hat.top = fmax(fmax(0, middle), 2 * middle + fmax(hat.drop, 0));
    hat.area = hat.level_area = exp(hat.top) * hat.knee;
    if (hat.knee < hat.reach)
        hat.area += exp(-hat.drop) * hat.knee / hat.drop;
    return hat;
}

/* The mode of the log of an inverse Gaussian with the same mean and the same lower tail. */
static double rough_mode(double b, double z)
{
    const long double mean = b * gm_polya_gamma_unit_mean(z);
    const long double skew = 2 * mean / b / b;
    return fmax((double)(mean / (skew + sqrtl(skew * skew + 1))), DBL_TRUE_MIN);
}

struct gm_leap gm_polya_gamma_leap(struct gm_stream *stream, const double *params,
                                   struct gm_range range, double width)
{
    const double b = params[0], z = fabs(params[1]);
    const double anchor = gm_range_clamp(range, rough_mode(b, z));
    const struct gm_leap failure = {NAN, NAN, NAN};
    if (b > GM_LARGEST_LEAP_B)
        return failure;
    const struct curve curve = {b, anchor, b / (2 * hypotl(GM_LONG_PI, z)), (long double)b * b / 4,
                                log_density_rest(b, 4.0L * anchor)};
    const bool is_lower = anchor == range.lo, is_upper = !is_lower && anchor == range.hi;
    const struct gm_leap down = {anchor, range.lo, is_upper ? -width : range.lo - anchor};
    const struct gm_leap up = {anchor, range.hi, is_lower ? width : range.hi - anchor};
    const struct hat hats[] = {hat_of(&curve, -1, -gm_leap_log(down)),
                               hat_of(&curve, 1, gm_leap_log(up))};
    /* A try often succeeds, so only a curve that is NaN uses these up. */
    for (int tries = 0; tries < 10000; tries++) {
        const struct hat *hat =
            &hats[gm_stream_uniform(stream) * (hats[0].area + hats[1].area) >= hats[0].area];
        const bool is_level = gm_stream_uniform(stream) * hat->area <= hat->level_area;
        const double knees =
            is_level ? gm_stream_uniform(stream) : 1 + gm_draw_unit_exponential(stream) / hat->drop;
        const long double t = knees * hat->knee;
        const double bound = is_level ? hat->top : -hat->drop * knees;
        if (t <= hat->reach &&
            bound - height_at(&curve, hat->sign * t) <= gm_draw_unit_exponential(stream))
            return leap_of(&curve, hat->sign * t);
    }
    return failure;
}
