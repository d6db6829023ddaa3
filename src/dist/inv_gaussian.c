/* inv_gaussian(mean, shape). */
#include "dist/special.h"
#include "dist/ziggurat.h"

#include <math.h>

/* Michael, Schucany and Haas (1976), with the smaller root in a form that does not cancel. */
double gm_draw_inv_gaussian(struct gm_stream *stream, double inverse_mean, double shape)
{
    const double z = gm_stream_normal(stream), w = z * z / (2 * shape);
    const double inverse_root = inverse_mean + w + sqrt(w) * sqrt(w + 2 * inverse_mean);
    return gm_stream_uniform(stream) * (inverse_root + inverse_mean) <= inverse_root
               ? 1 / inverse_root
               : inverse_root / inverse_mean / inverse_mean;
}

static double draw(struct gm_stream *stream, const double *params)
{
    return gm_draw_inv_gaussian(stream, 1 / params[0], params[1]);
}

/* (x + shift) sqrt(shape / x) / mean. */
static double score(const double *params, double x, double shift)
{
    return (x + shift) / params[0] * (sqrt(params[1]) / sqrt(x));
}

static double log_density(const double *params, double x)
{
    if (x == 0)
        return -INFINITY;
    const double z = score(params, x, -params[0]);
    return log(params[1]) / 2 - 1.5 * log(x) - z * z / 2 - GM_LOG_SQRT_2PI;
}

/* The lower tail is Φ(a) + exp(2 shape / mean) Φ(-b), and its second term is φ(a) times Mills's
 * ratio at b. */
static struct gm_tails tails(const double *params, double x)
{
    const double a = score(params, x, -params[0]), b = score(params, x, params[0]);
    const struct gm_tails normal = gm_normal_tails(a);
    const double mills = gm_log_mills_ratio(b);
    if (a < 0)
        return gm_tails_from_lower(
            gm_log_add_exp(normal.lower, mills - a * a / 2 - GM_LOG_SQRT_2PI));
    if (isinf(normal.upper))
        return normal;
    return gm_tails_from_upper(normal.upper + gm_log1m_exp(mills - gm_log_mills_ratio(a)));
}

const struct gm_family gm_inv_gaussian_family = {.support = gm_half_line,
                                                 .is_open = true,
                                                 .draw = draw,
                                                 .log_density = log_density,
                                                 .tails = tails};
