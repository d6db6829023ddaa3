/* sample(w, n): 1 for each of n items that are drawn one by one, without replacement, in proportion
 * to w. They are the first n to ring, if each has an exponential clock whose rate is its weight. */
#include "family/quadrature.h"
#include "family/samplers.h"
#include "family/special.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

static const char *check(const struct gm_array_params *args)
{
    double available = 0;
    for (size_t i = 0; i < args->n; i++)
        available += args->params[0][i] > 0;
    return args->params[1][0] > available ? "n of sample must be at most the number of positive w"
                                          : NULL;
}

static void draw(struct gm_stream *stream, const struct gm_array_params *args, double *value)
{
    for (size_t i = 0; i < args->n; i++)
        value[i] = log(gm_draw_unit_exponential(stream)) - log(args->params[0][i]);
    gsl_sort(memcpy(args->work, value, args->n * sizeof *value), 1, args->n);
    size_t count = (size_t)args->params[1][0], ties = 0;
    const double last = count ? args->work[count - 1] : -INFINITY;
    while (ties < count && args->work[count - 1 - ties] == last)
        ties++;
    for (size_t i = 0; i < args->n; i++) {
        const bool takes_tie = value[i] == last && ties > 0;
        ties -= takes_tie;
        value[i] = value[i] < last || takes_tie;
    }
}

/* The logs of the chosen items' weights, as shares of the total of the others. */
struct race {
    size_t count;
    const double *log_rates;
};

/* The first of the others rings at the time exp(u), and all the chosen have rung by then. */
static double log_chance_at(const void *data, double u)
{
    const struct race *race = data;
    double sum = u - exp(u);
    for (size_t i = 0; i < race->count; i++) {
        const double log_hazard = race->log_rates[i] + u;
        sum += log_hazard < -40 ? log_hazard : log(-expm1(-exp(log_hazard)));
    }
    return sum;
}

/* The curve is concave, and its peak is at a time from 1 to count + 1. */
static double log_chance_of(const struct race *race)
{
    const double step = 1 / sqrt((double)race->count + 1);
    double lo = 0, hi = log1p((double)race->count);
    while (hi - lo > step) {
        const double middle = (lo + hi) / 2;
        *(log_chance_at(race, middle) < log_chance_at(race, middle + step / 8) ? &lo : &hi) =
            middle;
    }
    const struct gm_curve curve = {log_chance_at, race};
    return gm_log_add_exp(gm_log_falling_integral(curve, lo, -INFINITY, 4 * step),
                          gm_log_falling_integral(curve, lo, INFINITY, 4 * step));
}

static double log_density(const struct gm_array_params *args, const double *value)
{
    const double *weight = args->params[0];
    long double others = 0;
    size_t count = 0;
    for (size_t i = 0; i < args->n; i++) {
        if (value[i] == 0)
            others += weight[i];
        else if (value[i] == 1 && weight[i] > 0)
            args->work[count++] = log(weight[i]);
        else
            return -INFINITY;
    }
    if ((double)count != args->params[1][0])
        return -INFINITY;
    if (count == 0 || others == 0)
        return 0;
    const double log_others = (double)logl(others);
    for (size_t i = 0; i < count; i++)
        args->work[i] -= log_others;
    return log_chance_of(&(struct race){count, args->work});
}

const struct gm_family gm_sample_family = {
    .name = "sample",
    .rank = 1,
    .is_int = true,
    .spellings = {{{"w", GM_NON_NEGATIVE, .rank = 1}, {"n", GM_NON_NEGATIVE, .is_int = true}}},
    .hints = {{" dsample ", "write sample(w, n)"}},
    .check_array = check,
    .draw_array = draw,
    .log_density_array = log_density,
};
