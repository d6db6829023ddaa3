/* poisson(mean), and negative_binomial(size, p), which is a Poisson whose mean is a gamma. */
#include "base/number.h"
#include "family/counts.h"
#include "family/special.h"

#include <math.h>

static double draw_count(struct gm_stream *stream, double mean)
{
    if (mean < GM_LARGE_COUNT)
        return gm_draw_small_count(stream, exp(-mean), mean, 0);
    if (!(mean < 2 * GM_MAX_INT))
        return INFINITY;
    const double b = 0.931 + 2.53 * sqrt(mean);
    const struct gm_hat hat = {-0.059 + 0.02483 * b, b, mean + 0.43, 0.9277 - 3.6224 / (b - 2)};
    for (;;) {
        double height;
        const double count = gm_propose_count(stream, &hat, &height);
        if (height == 0 || (count >= 0 && log(height * (1.1239 + 1.1328 / (b - 3.4))) <=
                                              gm_log_poisson(count, 1, mean)))
            return count;
    }
}

static struct gm_range poisson_support(const double *params)
{
    return (struct gm_range){0, params[0] == 0 ? 0 : INFINITY};
}

static double poisson_draw(struct gm_stream *stream, const double *params)
{
    return draw_count(stream, params[0]);
}

static double poisson_log_density(const double *params, double x)
{
    return gm_log_poisson(x, 1, params[0]);
}

static struct gm_tails poisson_tails(const double *params, double x)
{
    return gm_tails_swapped(gm_gamma_tails(x + 1, params[0], 1));
}

const struct gm_family gm_poisson_family = {.support = poisson_support,
                                            .draw = poisson_draw,
                                            .log_density = poisson_log_density,
                                            .tails = poisson_tails};

static struct gm_range negative_binomial_support(const double *params)
{
    return gm_geometric_family.support(params + 1);
}

static double negative_binomial_draw(struct gm_stream *stream, const double *params)
{
    const double size = params[0], p = params[1];
    return draw_count(stream, gm_draw_unit_gamma(stream, size) * (1 - p) / p);
}

static double negative_binomial_log_density(const double *params, double x)
{
    const double size = params[0], p = params[1];
    return x == 0 ? size * log(p) : gm_log_beta_term(size, x, p, 1 - p) - log(x);
}

static struct gm_tails negative_binomial_tails(const double *params, double x)
{
    return gm_beta_tails(params[0], x + 1, params[1], 1 - params[1]);
}

const struct gm_family gm_negative_binomial_family = {.support = negative_binomial_support,
                                                      .draw = negative_binomial_draw,
                                                      .log_density = negative_binomial_log_density,
                                                      .tails = negative_binomial_tails};
