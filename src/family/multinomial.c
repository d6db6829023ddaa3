/* multinomial(n, w), drawn as a binomial for each element. */
#include "family/form.h"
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

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *row)
{
    struct gm_ir *ir = use->ir;
    const struct gm_loop *elements = use->law->params[1]->loop;
    const struct gm_index *k = elements->index[0];
    const struct gm_expr *n = gm_checked_param(use, 0), *w = gm_checked_param(use, 1);
    const struct gm_expr *x = gm_pick(ir, row, gm_loop_position(ir, elements));
    const struct gm_expr *total = gm_reduce(ir, GM_SUM, k, w);
    const struct gm_expr *term = gm_select(
        ir, x, gm_sub(ir, gm_mul(ir, x, gm_log_of(ir, w)), gm_log_factorial(ir, x)), gm_int(ir, 0));
    const struct gm_expr *rest =
        gm_sub(ir, gm_log_factorial(ir, n), gm_mul(ir, n, gm_log_of(ir, total)));
    const struct gm_expr *is_inside =
        gm_both(ir, gm_is_between(ir, 0, gm_reduce(ir, GM_LEAST, k, x), INFINITY),
                gm_binary(ir, GM_EQ, gm_reduce(ir, GM_SUM, k, x), n));
    const struct gm_expr *serves = gm_or(
        ir, gm_is_modest(ir, n), gm_is_between(ir, 0, gm_reduce(ir, GM_LEAST, k, w), GM_NEAR_ZERO));
    return (struct gm_density){
        gm_add(ir, rest, gm_reduce(ir, GM_SUM, k, term)),
        gm_both(ir, is_inside, gm_both(ir, gm_is_positive(ir, total), serves))};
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
    .density_form = density_form,
};
