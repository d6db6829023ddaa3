/* polya_gamma(b, z) (Polson, Scott and Windle 2013).
 *
 * Four times a draw has a density that is an alternating series, whose first term is an inverse
 * Gaussian of mean 2b / |z| and shape b^2. So a draw is that proposal, accepted by Devroye's series
 * method. It takes (1 + exp(-|z|))^b proposals, so a larger b is cut into pieces that are summed.
 */
#include "family/special.h"

#include <math.h>

/* Whether `u` is below the density over its first term, at `x`. */
static bool is_accepted(double b, double x, double u)
{
    /* Here the ratio is far below the resolution of `u`, and the series would be long. */
    if (x > 64 + 2 * b)
        return false;
    const double step = exp(-4 / x);
    double decay = b == 1 ? step : exp(-2 * (b + 1) / x), term = 1, sum = 1;
    for (int n = 0;; n++) {
        const double ratio = decay * ((n + b) / (2 * n + b)) * (2 * n + 2 + b) / (n + 1);
        /* The ratios fall, so from the first below 1 the partial sums bound the series in turn. */
        if (!(ratio >= 1) && (n % 2 ? u <= sum : !(u <= sum)))
            return n % 2;
        term *= -ratio;
        sum += term;
        decay *= step;
    }
}

static double draw_piece(struct gm_stream *stream, double b, double z)
{
    for (;;) {
        const double x = b * gm_draw_inv_gaussian(stream, z / 2, b);
        if (is_accepted(b, x, gm_stream_uniform(stream)))
            return x / 4;
    }
}

/* The sum of gammas that defines the distribution, with one inverse Gaussian of the right mean and
 * variance for all its terms after the first GAMMAS. It serves only where there would be more than
 * MOST_PIECES, so that z is small beside GAMMAS, and those terms hold under 1e-8 of the skewness.
 */
enum { MOST_PIECES = 8, GAMMAS = 48 };

static double draw_series(struct gm_stream *stream, double b, double z)
{
    const double square = z * z, wave = cosh(z / 2);
    double mean = z < 1e-8 ? 0.25 : tanh(z / 2) / (2 * z), sum = 0;
    double variance =
        (z < 0.05 ? (1 + square / 20 * (1 + square / 42)) / 6 : (sinh(z) - z) / (square * z)) /
        (4 * wave * wave);
    for (int k = 0; k < GAMMAS; k++) {
        const double weight = 2 / (M_PI * M_PI * (2 * k + 1) * (2 * k + 1) + square);
        sum += weight * gm_draw_unit_gamma(stream, b);
        mean -= weight;
        variance -= weight * weight;
    }
    return sum + b * mean * gm_draw_inv_gaussian(stream, 1, b * mean * mean / variance);
}

static double draw(struct gm_stream *stream, const double *params)
{
    const double b = params[0], z = fabs(params[1]);
    if (b <= 2)
        return draw_piece(stream, b, z);
    const double pieces = ceil(b / (1 + exp(z)));
    if (pieces > MOST_PIECES)
        return draw_series(stream, b, z);
    const int count = (int)fmax(pieces, 1);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += draw_piece(stream, b / count, z);
    return sum;
}

/* Without the term in x and b alone, which has no closed form. */
static double log_density(const double *params, double x)
{
    const double z = fabs(params[1]);
    return params[0] * (z / 2 + log1p(exp(-z)) - M_LN2) - z * z * x / 2;
}

const struct gm_family gm_polya_gamma_family = {.support = gm_half_line,
                                                .is_open = true,
                                                .draw = draw,
                                                .log_density = log_density,
                                                .draw_leap = gm_draw_polya_gamma_leap};
