/* beta(a, b) and dirichlet(alpha): gammas over their sum, taken as logs in case all underflow. */
#include "family/special.h"

#include <float.h>
#include <math.h>

static struct gm_range beta_support(const double *params)
{
    (void)params;
    return (struct gm_range){0, 1};
}

static double beta_draw(struct gm_stream *stream, const double *params)
{
    const double log_a = gm_draw_log_gamma(stream, params[0]);
    const double log_odds = log_a - gm_draw_log_gamma(stream, params[1]);
    const double odds = exp(-fabs(log_odds)), smaller = odds / (1 + odds);
    return log_odds < 0 ? smaller : 1 - smaller;
}

static double beta_log_density(const double *params, double x)
{
    if (x == 0 || x == 1) {
        const double near = params[x == 1], far = params[x == 0];
        return near == 1 ? log(far) : copysign(INFINITY, 1 - near);
    }
    return gm_log_beta_term(params[0], params[1], x, 1 - x) - log(x) - log1p(-x);
}

static struct gm_tails beta_tails(const double *params, double x)
{
    return gm_beta_tails(params[0], params[1], x, 1 - x);
}

static struct gm_far beta_far(const double *params, struct gm_leap leap)
{
    const long double a = params[0] - 1.0L, b = params[1] - 1.0L, rest = 1 - leap.from;
    const struct gm_leap back = {rest, fmaxl(rest - leap.by, 0), -leap.by};
    /* The terms in `t` are equal and opposite, and take out what would cancel. */
    const long double t = fmaxl(fminl(a / leap.from, b / rest), 0);
    return (struct gm_far){
        (double)(gm_leap_gamma(leap, a, t * leap.from) + gm_leap_gamma(back, b, t * rest)),
        (double)logl(leap.to * back.to) +
            gm_beta_tail_factor(params[0], params[1], leap.to, back.to)};
}

const struct gm_family gm_beta_family = {.support = beta_support,
                                         .is_open = true,
                                         .draw = beta_draw,
                                         .log_density = beta_log_density,
                                         .tails = beta_tails,
                                         .far = beta_far};

static void dirichlet_draw(struct gm_stream *stream, const struct gm_array_params *args,
                           double *value)
{
    double largest = -INFINITY, total = 0;
    for (size_t i = 0; i < args->n; i++) {
        value[i] = gm_draw_log_gamma(stream, args->params[0][i]);
        largest = fmax(largest, value[i]);
    }
    for (size_t i = 0; i < args->n; i++) {
        value[i] = exp(value[i] - largest);
        total += value[i];
    }
    const struct gm_range inside = {DBL_MIN, args->n > 1 ? GM_BELOW_ONE : 1};
    for (size_t i = 0; i < args->n; i++)
        value[i] = gm_range_clamp(inside, value[i] / total);
}

static double dirichlet_log_density(const struct gm_array_params *args, const double *value)
{
    const double *alpha = args->params[0];
    double total = 0, sum = 0;
    for (size_t i = 0; i < args->n; i++) {
        if (value[i] < 0 || (value[i] == 0 && alpha[i] > 1))
            return -INFINITY;
        total += alpha[i];
        sum += value[i];
    }
    if (fabs(sum - 1) > 1e-8)
        return -INFINITY;
    /* The density of independent gammas, over that of their sum. */
    double result = -gm_log_gamma_term(total, sum, total);
    for (size_t i = 0; i < args->n; i++)
        result += gm_gamma_family.log_density((double[]){alpha[i], total}, value[i]);
    return result;
}

const struct gm_family gm_dirichlet_family = {.draw_array = dirichlet_draw,
                                              .log_density_array = dirichlet_log_density};
