/* multinomial(n, w), drawn as a binomial for each element. */
#include "family/samplers.h"
#include "family/special.h"

#include <math.h>

/* Leaves in `work` the sum of the weights from each one on. */
static const double *sum_weights(const struct gm_array_params *args)
{
    double sum = 0;
    for (size_t i = args->n; i-- > 0;) {
        sum += args->params[1][i];
        args->work[i] = sum;
    }
    return args->work;
}

static const char *check(const struct gm_array_params *args)
{
    const double total = sum_weights(args)[0];
    return total > 0 && total < INFINITY ? NULL
                                         : "w of multinomial must have a positive and finite sum";
}

static void draw(struct gm_stream *stream, const struct gm_array_params *args, double *value)
{
    const double *weight = args->params[1], *rest = sum_weights(args);
    double left = args->params[0][0];
    for (size_t i = 0; i + 1 < args->n; i++) {
        value[i] = left == 0
                       ? 0
                       : gm_draw_binomial(stream, left, weight[i] / rest[i], rest[i + 1] / rest[i]);
        left -= value[i];
    }
    value[args->n - 1] = left;
}

/* Independent Poissons, given their sum. */
static double log_density(const struct gm_array_params *args, const double *value)
{
    const double n = args->params[0][0], *weight = args->params[1], total = sum_weights(args)[0];
    double result = -gm_log_poisson(n, 1, n), left = n;
    for (size_t i = 0; i < args->n; i++) {
        if (value[i] < 0 || value[i] != floor(value[i]))
            return -INFINITY;
        result += gm_log_poisson(value[i], weight[i] / total, n);
        left -= value[i];
    }
    return left == 0 ? result : -INFINITY;
}

const struct gm_family gm_multinomial_family = {
    .name = "multinomial",
    .rank = 1,
    .is_int = true,
    .spellings = {{{"n", GM_NON_NEGATIVE, .is_int = true}, {"w", GM_NON_NEGATIVE, .rank = 1}}},
    .hints = {{" dmulti dmultinom rmultinom ", "write multinomial(n, w), with n first"}},
    .check_array = check,
    .draw_array = draw,
    .log_density_array = log_density,
};
