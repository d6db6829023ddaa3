/* hypergeometric(n1, n2, m1, psi), Fisher's noncentral one: the first cell of a two-by-two table
 * whose rows sum to n1 and n2, whose first column sums to m1, and whose odds ratio is psi. */
#include "family/counts_form.h"
#include "family/law_parts.h"
#include "family/quadrature.h"
#include "family/samplers.h"
#include "family/special.h"

#include <math.h>

enum { N1, N2, M1, PSI };
enum { CELLS = 4 };

static const char *check(const double *params)
{
    return params[M1] - params[N1] > params[N2] ? "m1 of hypergeometric must be at most n1 + n2"
                                                : NULL;
}

static struct gm_range support(const double *params)
{
    return (struct gm_range){fmax(params[M1] - params[N2], 0), fmin(params[N1], params[M1])};
}

/* The first two rise with x. */
static double cell_of(const double *params, int cell, double x)
{
    return (double[]){x, params[N2] - params[M1] + x, params[N1] - x, params[M1] - x}[cell];
}

static double mode_of(const double *params)
{
    struct gm_range range = support(params);
    while (range.lo < range.hi) {
        const double x = range.lo + floor((range.hi - range.lo) / 2);
        if (params[PSI] * cell_of(params, 2, x) * cell_of(params, 3, x) >
            (x + 1) * (cell_of(params, 1, x) + 1))
            range.lo = x + 1;
        else
            range.hi = x;
    }
    return range.lo;
}

/* The cells as Poisson counts whose means are those of the likeliest table, so that no large log
 * factorials cancel. `tilt` is the log odds ratio that those means leave over. */
struct table {
    const double *params;
    double mode, means[CELLS], tilt;
    double level; /* taken from each log weight */
};

static double log_weight(const void *data, double x)
{
    const struct table *table = data;
    double sum = (x - table->mode) * table->tilt - table->level;
    for (int cell = 0; cell < CELLS; cell++)
        sum += gm_log_poisson(cell_of(table->params, cell, x), 1, table->means[cell]);
    return sum;
}

static struct table table_of(const double *params)
{
    struct table table = {params, .mode = mode_of(params)};
    long double odds = params[PSI];
    for (int cell = 0; cell < CELLS; cell++) {
        table.means[cell] = fmax(cell_of(params, cell, table.mode), 1);
        odds = cell < 2 ? odds / table.means[cell] : odds * table.means[cell];
    }
    table.tilt = (double)logl(odds);
    return table;
}

static struct table normalised_table_of(const double *params)
{
    struct table table = table_of(params);
    table.level = gm_log_sum((struct gm_curve){log_weight, &table}, support(params), table.mode);
    return table;
}

enum { MOST_INVERTED = 64 };

/* Inversion, for few values whose weights stay inside the doubles; else NaN. */
static double draw_from_few(struct gm_stream *stream, const double *params, struct gm_range range)
{
    double totals[MOST_INVERTED] = {1}, weight = 1;
    int last = 0;
    for (; last < (int)(range.hi - range.lo); last++) {
        const double x = range.lo + last;
        weight *= params[PSI] * cell_of(params, 2, x) * cell_of(params, 3, x) /
                  ((x + 1) * (cell_of(params, 1, x) + 1));
        totals[last + 1] = totals[last] + weight;
    }
    if (!isfinite(totals[last]))
        return NAN;
    const double point = gm_stream_uniform(stream) * totals[last];
    int passed = 0;
    for (int k = 0; k < last; k++)
        passed += totals[k] < point;
    return range.lo + passed;
}

/* Rejection under a hat that is level near the mode. The weights are log-concave, so further out
 * they lie under the chord from the mode. */
static double draw(struct gm_stream *stream, const double *params)
{
    const struct gm_range range = support(params);
    const double quick =
        range.hi - range.lo < MOST_INVERTED ? draw_from_few(stream, params, range) : NAN;
    if (!isnan(quick))
        return quick;
    struct table table = table_of(params);
    table.level = log_weight(&table, table.mode);
    double precision = 0;
    for (int cell = 0; cell < CELLS; cell++)
        precision += 1 / table.means[cell];
    const double reach = 2 + floor(1 / sqrt(precision));
    const double ends[] = {fmax(table.mode - reach, range.lo), fmin(table.mode + reach, range.hi)};
    double slope[2] = {0}, tail[2] = {0};
    for (int up = 0; up < 2; up++)
        if (ends[up] != (up ? range.hi : range.lo)) {
            slope[up] = -log_weight(&table, ends[up]) / reach;
            tail[up] = exp(-slope[up] * reach) / expm1(slope[up]);
        }
    const double width = ends[1] - ends[0] + 1;
    for (;;) {
        const double u = gm_stream_uniform(stream) * (width + tail[0] + tail[1]);
        double x = ends[0] + floor(u), hat = 0;
        if (u >= width) {
            const bool up = u >= width + tail[0];
            const double steps = ceil(gm_draw_unit_exponential(stream) / slope[up]);
            x = up ? ends[1] + steps : ends[0] - steps;
            hat = -slope[up] * (reach + steps);
        }
        if (gm_range_has(range, x) &&
            hat - log_weight(&table, x) <= gm_draw_unit_exponential(stream))
            return x;
    }
}

static double log_density(const double *params, double x)
{
    const struct table table = normalised_table_of(params);
    return log_weight(&table, x);
}

static struct gm_tails tails(const double *params, double x)
{
    const struct table table = normalised_table_of(params);
    return gm_summed_tails((struct gm_curve){log_weight, &table}, support(params), table.mode, x);
}

static const struct gm_expr *weight_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *const *params = use->law->params, *other = gm_sub(ir, params[M1], x);
    const struct gm_expr *ways = gm_add(ir, gm_log_ways(ir, gm_checked_param(use, N1), x),
                                        gm_log_ways(ir, gm_checked_param(use, N2), other));
    return gm_add(ir, ways, gm_mul(ir, x, gm_positive_param(use, PSI).log));
}

/* The constant is a sum over the support, so this serves where that is known to be short. */
static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    enum { LONGEST_SUM = 1000 };
    struct gm_ir *ir = use->ir;
    const struct gm_expr *const *params = use->law->params;
    const struct gm_ends ends = {
        gm_binary(ir, GM_MAX, gm_sub(ir, params[M1], params[N2]), gm_int(ir, 0)),
        gm_binary(ir, GM_MIN, params[N1], params[M1])};
    if (!gm_stays_modest(params[N1]) || !gm_stays_modest(params[N2]) || ends.hi->hi > LONGEST_SUM ||
        ends.lo->lo > ends.hi->hi)
        return (struct gm_density){.log_density = gm_call_log_density(use, x)};
    const struct gm_index *k = gm_index_new(ir, "k", ends.lo->lo, ends.hi->hi);
    const struct gm_expr *total =
        gm_log_sum_exp(ir, k, ends.lo, ends.hi, weight_form(use, gm_index_value(ir, k)));
    return (struct gm_density){gm_sub(ir, weight_form(use, x), total), gm_ends_have(ir, ends, x)};
}

const struct gm_family gm_hypergeometric_family = {
    .name = "hypergeometric",
    .is_int = true,
    .spellings = {{{"n1", GM_NON_NEGATIVE, .is_int = true},
                   {"n2", GM_NON_NEGATIVE, .is_int = true},
                   {"m1", GM_NON_NEGATIVE, .is_int = true},
                   {"psi", .domain = GM_POSITIVE}}},
    .hints = {{" dhyper rhyper ", "write hypergeometric(n1, n2, m1, psi); that of R has psi = 1"}},
    .check = check,
    .support = support,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .density_form = density_form,
};
