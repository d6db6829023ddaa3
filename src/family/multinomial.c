/* multinomial(n, w), drawn as a binomial for each element. */
#include "family/counts_form.h"
#include "family/samplers.h"
#include "family/special.h"
#include "family/unrolled.h"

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

static const char needs_weight[] = "w of multinomial must have a positive and finite sum";

/* No trials need no weight. */
static const char *check(const struct gm_array_params *args)
{
    const double total = sum_weights(args)[0];
    return (total > 0 || args->params[0][0] == 0) && total < INFINITY ? NULL : needs_weight;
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
        result += gm_log_poisson(value[i], n == 0 ? 0 : weight[i] / total, n);
        left -= value[i];
    }
    return left == 0 ? result : -INFINITY;
}

/* It takes log odds, so that neither of its chances is rounded. */
static const struct gm_expr *binomial_form(struct gm_use use, const struct gm_expr *trials,
                                           const struct gm_expr *log_odds)
{
    const struct gm_law law = {.is_int = true,
                               .spelling = gm_plain_spelling(&gm_binomial_logit_family),
                               .params = {trials, log_odds}};
    use.law = &law;
    const struct gm_expr *count = gm_binomial_logit_family.draw_form(&use);
    return count ? count : gm_call_draw(&use);
}

/* As draw(). */
static const struct gm_expr *draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    if (!gm_is_short(use->law))
        return NULL;
    const struct gm_short_vector w = gm_unrolled(ir, gm_converted_param(use, 1));
    const struct gm_expr *rest[GM_MOST_UNROLLED] = {0}, *left = gm_checked_param(use, 0);
    for (size_t i = w.n; i-- > 0;)
        rest[i] = i + 1 < w.n ? gm_add(ir, rest[i + 1], w.at[i]) : w.at[i];
    const struct gm_expr *total = gm_add(ir, rest[0], gm_binary(ir, GM_EQ, left, gm_int(ir, 0)));
    left = gm_require(ir, gm_is_positive(ir, total), left, needs_weight);
    struct gm_short_vector counts = {.n = w.n};
    for (size_t i = 0; i + 1 < w.n; i++) {
        const struct gm_expr *log_odds =
            gm_only_if(ir, w.at[i], gm_log_of(ir, gm_div(ir, w.at[i], rest[i + 1])));
        counts.at[i] = binomial_form(*use, left, log_odds);
        left = gm_sub(ir, left, counts.at[i]);
    }
    counts.at[w.n - 1] = left;
    return gm_rolled(ir, counts);
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *row)
{
    struct gm_ir *ir = use->ir;
    const struct gm_loop *elements = use->law->params[1]->loop;
    const struct gm_index *k = elements->index[0];
    const struct gm_expr *n = gm_checked_param(use, 0);
    const struct gm_positive w = gm_positive_param(use, 1);
    const struct gm_expr *x = gm_pick(ir, row, gm_loop_position(ir, elements));
    const struct gm_index *again = gm_index_copy(ir, k);
    const struct gm_expr *weight = gm_substitute_index(ir, w.value, k, gm_index_value(ir, again));
    const struct gm_expr *total =
        gm_add(ir, gm_reduce(ir, GM_SUM, again, weight), gm_binary(ir, GM_EQ, n, gm_int(ir, 0)));
    total = gm_require(ir, gm_is_positive(ir, total), total, needs_weight);
    const struct gm_expr *term, *rest;
    if (gm_stays_modest(n)) {
        term = gm_sub(ir, gm_times(ir, x, w.log), gm_log_factorial(ir, x));
        rest = gm_sub(ir, gm_log_factorial(ir, n), gm_mul(ir, n, gm_log_of(ir, total)));
    } else {
        term = gm_poisson_form(ir, x, gm_scaled_mean(ir, gm_div(ir, n, total), w));
        rest = gm_negate(ir, gm_poisson_peak(ir, n));
    }
    return (struct gm_density){gm_add(ir, rest, gm_reduce(ir, GM_SUM, k, term)),
                               gm_both(ir, gm_is_count(ir, gm_reduce(ir, GM_LEAST, k, x)),
                                       gm_binary(ir, GM_EQ, gm_reduce(ir, GM_SUM, k, x), n))};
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
    .draw_form = draw_form,
    .density_form = density_form,
};
