#include "stats/pairs.h"

#include <glib.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { POINTS = 400, FEWEST_POINTS = 8, MOST_TRIED = 200 };

/* The same draws of every element, spread evenly over the chains. Gives their number. */
static size_t spread(const struct gm_draws *draws, size_t element, double values[POINTS])
{
    const struct gm_kept kept = gm_draws_kept(draws);
    const size_t total = kept.drawn.chains * kept.length, count = MIN(total, POINTS);
    for (size_t i = 0; i < count; i++) {
        const size_t draw = i * total / count;
        values[i] =
            gm_draws_of(draws, element)[draw / kept.length * kept.pitch + draw % kept.length];
    }
    return count;
}

double gm_rank_correlation(const struct gm_draws *draws, size_t first, size_t second)
{
    double x[POINTS] = {0}, y[POINTS] = {0}, work[2 * POINTS];
    const size_t count = spread(draws, first, x);
    spread(draws, second, y);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(x[i]) || !isfinite(y[i]))
            return NAN;
    return count < FEWEST_POINTS ? NAN : gsl_stats_spearman(x, 1, y, 1, count, work);
}

static int compare_pairs(const void *left, const void *right)
{
    const double *a = left, *b = right;
    return (a[0] > b[0]) - (a[0] < b[0]);
}

/* Whether y follows from x. In the order of x, a function of ints is equal where x is, and one of
 * reals seldom turns; a y with noise of its own turns at two points in three. */
static bool is_function(const double *x, const double *y, size_t count)
{
    double pairs[POINTS][2], last_step = 0;
    size_t turns = 0, ties = 0;
    for (size_t i = 0; i < count; i++) {
        pairs[i][0] = x[i];
        pairs[i][1] = y[i];
    }
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    for (size_t i = 1; i < count; i++) {
        const double step = pairs[i][1] - pairs[i - 1][1];
        ties += pairs[i][0] == pairs[i - 1][0];
        if (pairs[i][0] == pairs[i - 1][0] && step != 0)
            return false;
        turns += step * last_step < 0;
        last_step = step != 0 ? step : last_step;
    }
    return ties > count / 2 || turns <= count / 100;
}

bool gm_find_free_pair(const struct gm_draws *draws, const struct gm_summary *summary,
                       size_t pair[2])
{
    double x[POINTS] = {0}, y[POINTS] = {0};
    size_t found = 0, count = 0;
    for (size_t i = 0, tried = 0; i < summary->count && tried < MOST_TRIED; i++) {
        if (!gm_is_plottable(&summary->estimates[i]))
            continue;
        tried++;
        count = spread(draws, i, found ? y : x);
        const bool is_free = found && !is_function(x, y, count) && !is_function(y, x, count);
        if (found < 2 || is_free)
            pair[MIN(found, 1)] = i;
        if (is_free)
            return true;
        found++;
    }
    return found >= 2;
}
