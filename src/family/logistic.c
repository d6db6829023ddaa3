/* logistic(location, scale), whose distribution function is inv_logit((x - location) / scale). */
#include "family/special.h"

#include <math.h>

static double draw(struct gm_stream *stream, const double *params)
{
    const double u = gm_stream_uniform(stream);
    return params[0] + params[1] * log(u / (1 - u));
}

/* From the location, in scales. The difference may be too large for a double. */
static double distance(const double *params, double x)
{
    return (double)(fabsl((long double)x - params[0]) / params[1]);
}

/* The density is symmetric, so it is taken on the side where exp() cannot overflow. */
static double log_density(const double *params, double x)
{
    const double t = distance(params, x);
    return -t - 2 * log1p(exp(-t)) - log(params[1]);
}

static struct gm_tails tails(const double *params, double x)
{
    const double t = distance(params, x), inner = -log1p(exp(-t)), outer = inner - t;
    return x < params[0] ? (struct gm_tails){outer, inner} : (struct gm_tails){inner, outer};
}

/* A far tail is an exponential's, to a factor of 1 + exp(GM_FAR_TAIL). */
static struct gm_far far(const double *params, struct gm_leap leap)
{
    return (struct gm_far){(double)(-fabsl(leap.by) / params[1]), log(params[1])};
}

const struct gm_family gm_logistic_family = {
    .name = "logistic",
    .spellings = {{{"location", .domain = GM_FINITE}, {"scale", .domain = GM_POSITIVE}}},
    .hints = {{" dlogis ", "write logistic(location, 1 / rate) for the dlogis of BUGS and JAGS, or "
                           "pdf(x, logistic(location, scale)) for that of R"},
              {" rlogis ", "write logistic(location, scale)"}},
    .as_function = "for the logistic function write inv_logit(x)",
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
};
