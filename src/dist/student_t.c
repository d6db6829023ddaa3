/* student_t(df, location, scale), and cauchy(location, scale), which has one degree of freedom. */
#include "dist/special.h"
#include "dist/ziggurat.h"

#include <math.h>

static double student_t_draw(struct gm_stream *stream, const double *params)
{
    const double half = params[0] / 2;
    const double spread = exp((log(half) - gm_draw_log_gamma(stream, half)) / 2);
    return params[1] + params[2] * spread * gm_stream_normal(stream);
}

/* |t| / sqrt(df). */
static double distance(const double *params, double x)
{
    return fabs(x - params[1]) / params[2] / sqrt(params[0]);
}

/* Beyond this distance, 1 is nothing beside its square, which may overflow. */
static const double far = 1e100;

/* log sqrt(1 + distance^2). */
static double log_reach(const double *params, double x)
{
    const double r = distance(params, x);
    return r < far ? log1p(r * r) / 2
                   : log(fabs(x - params[1])) - log(params[2]) - log(params[0]) / 2;
}

static double student_t_log_density(const double *params, double x)
{
    const double df = params[0];
    return -gm_lbeta(df / 2, 0.5) - log(df) / 2 - log(params[2]) -
           (df + 1) * log_reach(params, x);
}

static struct gm_tails student_t_tails(const double *params, double x)
{
    const double df = params[0], r = distance(params, x), near = 1 / (1 + r * r);
    const double outer = r < far
                             ? gm_beta_tails(df / 2, 0.5, near, r * r * near).lower - M_LN2
                             : -gm_lbeta(df / 2, 0.5) - df * log_reach(params, x) - log(df);
    return x < params[1] ? gm_tails_from_lower(outer) : gm_tails_from_upper(outer);
}

const struct gm_family gm_student_t_family = {.support = gm_whole_line,
                                              .draw = student_t_draw,
                                              .log_density = student_t_log_density,
                                              .tails = student_t_tails};

static double cauchy_draw(struct gm_stream *stream, const double *params)
{
    return params[0] + params[1] * tan(M_PI * (gm_stream_uniform(stream) - 0.5));
}

static double cauchy_log_density(const double *params, double x)
{
    return log(params[1]) - log(M_PI) - 2 * log(hypot(x - params[0], params[1]));
}

static struct gm_tails cauchy_tails(const double *params, double x)
{
    const double outer = log(atan2(params[1], fabs(x - params[0])) / M_PI);
    return x < params[0] ? gm_tails_from_lower(outer) : gm_tails_from_upper(outer);
}

const struct gm_family gm_cauchy_family = {.support = gm_whole_line,
                                           .draw = cauchy_draw,
                                           .log_density = cauchy_log_density,
                                           .tails = cauchy_tails};
