/* gamma(shape, rate), inv_gamma(shape, scale) and chi_square(df). */
#include "family/special.h"
#include "family/ziggurat.h"

#include <math.h>

/* Marsaglia and Tsang (2000), for a shape of 1 or more. */
static double draw_large_shape(struct gm_stream *stream, double shape)
{
    const double d = shape - 1.0 / 3, c = 1 / (3 * sqrt(d));
    for (const double *edges = gm_ziggurat_edges();;) {
        const double z = gm_ziggurat_normal(stream, edges), w = c * z;
        if (w <= -1)
            continue;
        const double u = gm_stream_uniform(stream), square = z * z;
        /* Their test, with the terms that cancel for a large shape taken out. */
        if (u < 1 - 0.0331 * square * square ||
            log(u) < d * (3 * (log1p(w) - w) + w * w * (1.5 - w)))
            return d * (1 + w) * (1 + w) * (1 + w);
    }
}

/* For a shape under 1, a draw is one of shape + 1 times a factor. This is the factor's log. */
static double draw_log_shrinkage(struct gm_stream *stream, double shape)
{
    return -gm_draw_unit_exponential(stream) / shape;
}

double gm_draw_unit_gamma(struct gm_stream *stream, double shape)
{
    if (!(shape > 0 && shape < INFINITY))
        return NAN;
    if (shape >= 1)
        return draw_large_shape(stream, shape);
    const double larger = draw_large_shape(stream, shape + 1);
    return larger * exp(draw_log_shrinkage(stream, shape));
}

double gm_draw_log_gamma(struct gm_stream *stream, double shape)
{
    if (shape >= 1)
        return log(draw_large_shape(stream, shape));
    const double larger = draw_large_shape(stream, shape + 1);
    return log(larger) + draw_log_shrinkage(stream, shape);
}

static double gamma_draw(struct gm_stream *stream, const double *params)
{
    const double shape = params[0], rate = params[1];
    return shape >= 1 ? draw_large_shape(stream, shape) / rate
                      : exp(gm_draw_log_gamma(stream, shape) - log(rate));
}

static double gamma_log_density(const double *params, double x)
{
    const double shape = params[0], rate = params[1];
    if (x == 0)
        return shape == 1 ? log(rate) : copysign(INFINITY, 1 - shape);
    return gm_log_gamma_term(shape, x, rate) - log(x);
}

static struct gm_tails gamma_tails(const double *params, double x)
{
    return gm_gamma_tails(params[0], x, params[1]);
}

static struct gm_far gamma_far(const double *params, struct gm_leap leap)
{
    const double shape = params[0], rate = params[1];
    return (struct gm_far){(double)gm_leap_gamma(leap, shape - 1.0L, rate * leap.from),
                           (double)logl(leap.to) + gm_gamma_tail_factor(shape, rate * leap.to)};
}

const struct gm_family gm_gamma_family = {.support = gm_half_line,
                                          .is_open = true,
                                          .draw = gamma_draw,
                                          .log_density = gamma_log_density,
                                          .tails = gamma_tails,
                                          .far = gamma_far};

static double inv_gamma_draw(struct gm_stream *stream, const double *params)
{
    return 1 / gamma_draw(stream, params);
}

/* scale / x, as the product of two factors that stay finite where 1 / x would not. */
struct quotient {
    double inverse, scale;
};

static struct quotient quotient_of(double scale, double x)
{
    const double lift = x < 0x1p-1000 ? 0x1p60 : 1;
    return (struct quotient){1 / (x * lift), scale * lift};
}

static double inv_gamma_log_density(const double *params, double x)
{
    const struct quotient t = quotient_of(params[1], x);
    return x == 0 ? -INFINITY : gm_log_gamma_term(params[0], t.inverse, t.scale) - log(x);
}

static struct gm_tails inv_gamma_tails(const double *params, double x)
{
    const struct quotient t = quotient_of(params[1], x);
    return gm_tails_swapped(gm_gamma_tails(params[0], t.inverse, t.scale));
}

static struct gm_far inv_gamma_far(const double *params, struct gm_leap leap)
{
    const double shape = params[0], scale = params[1];
    /* The reciprocal grows by the factor of the leap back. */
    const struct gm_leap back = {leap.to, leap.from, -leap.by};
    return (struct gm_far){(double)gm_leap_gamma(back, shape + 1.0L, scale / leap.from),
                           (double)logl(leap.to) + gm_gamma_tail_factor(shape, scale / leap.to)};
}

const struct gm_family gm_inv_gamma_family = {.support = gm_half_line,
                                              .is_open = true,
                                              .draw = inv_gamma_draw,
                                              .log_density = inv_gamma_log_density,
                                              .tails = inv_gamma_tails,
                                              .far = inv_gamma_far};

static double chi_square_draw(struct gm_stream *stream, const double *params)
{
    return gamma_draw(stream, (double[]){params[0] / 2, 0.5});
}

static double chi_square_log_density(const double *params, double x)
{
    return gamma_log_density((double[]){params[0] / 2, 0.5}, x);
}

static struct gm_tails chi_square_tails(const double *params, double x)
{
    return gm_gamma_tails(params[0] / 2, x, 0.5);
}

static struct gm_far chi_square_far(const double *params, struct gm_leap leap)
{
    return gamma_far((double[]){params[0] / 2, 0.5}, leap);
}

const struct gm_family gm_chi_square_family = {.support = gm_half_line,
                                               .is_open = true,
                                               .draw = chi_square_draw,
                                               .log_density = chi_square_log_density,
                                               .tails = chi_square_tails,
                                               .far = chi_square_far};
