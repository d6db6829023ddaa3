/* poisson(mean). */
#include "family/counts_form.h"
#include "family/mass_form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <math.h>

double gm_draw_poisson(struct gm_stream *stream, double mean)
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

static struct gm_range support(const double *params)
{
    return (struct gm_range){0, params[0] == 0 ? 0 : INFINITY};
}

static double draw(struct gm_stream *stream, const double *params)
{
    return gm_draw_poisson(stream, params[0]);
}

static double log_density(const double *params, double x)
{
    return gm_log_poisson(x, 1, params[0]);
}

static struct gm_tails tails(const double *params, double x)
{
    return gm_tails_swapped(gm_gamma_tails(x + 1, params[0], 1));
}

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    return gm_count_or_call(use, use->law->params[0], gm_real(use->ir, 0), NULL, NULL);
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    return (struct gm_density){gm_poisson_form(use->ir, x, gm_positive_param(use, 0)),
                               gm_is_count(use->ir, x)};
}

const struct gm_family gm_poisson_family = {
    .name = "poisson",
    .is_int = true,
    .spellings = {{{"mean", .domain = GM_NON_NEGATIVE}}},
    .hints = {{" dpois rpois ", "write poisson(mean)"}},
    .support = support,
    .draw = draw,
    .draw_form = draw_form,
    .log_density = log_density,
    .tails = tails,
    .density_form = density_form,
    .mass_form = gm_mass_of_open_counts,
};
