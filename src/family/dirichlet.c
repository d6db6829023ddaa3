/* dirichlet(alpha): gammas over their sum, taken as logs in case all underflow. An alpha of 0
 * makes its element exactly 0, and the others are a Dirichlet of their own. */
#include "family/form.h"
#include "family/samplers.h"
#include "family/special.h"
#include "family/unrolled.h"

#include <float.h>
#include <math.h>

/* How far from 1 the elements of a value may sum. */
static const double sum_slack = 1e-8;

static size_t count_positive(const struct gm_array_params *args)
{
    size_t count = 0;
    for (size_t i = 0; i < args->n; i++)
        count += args->params[0][i] > 0;
    return count;
}

static const char all_zero[] = "alpha of dirichlet must have a positive element";

static const char *check(const struct gm_array_params *args)
{
    return count_positive(args) ? NULL : all_zero;
}

static void draw(struct gm_stream *stream, const struct gm_array_params *args, double *value)
{
    const double *alpha = args->params[0];
    double largest = -INFINITY, total = 0;
    for (size_t i = 0; i < args->n; i++) {
        value[i] = alpha[i] > 0 ? gm_draw_log_gamma(stream, alpha[i]) : -INFINITY;
        largest = fmax(largest, value[i]);
    }
    for (size_t i = 0; i < args->n; i++) {
        value[i] = exp(value[i] - largest);
        total += value[i];
    }
    const struct gm_range inside = {DBL_MIN, count_positive(args) > 1 ? GM_BELOW_ONE : 1};
    for (size_t i = 0; i < args->n; i++)
        value[i] = alpha[i] > 0 ? gm_range_clamp(inside, value[i] / total) : 0;
}

static double log_density(const struct gm_array_params *args, const double *value)
{
    const double *alpha = args->params[0];
    double total = 0, sum = 0;
    for (size_t i = 0; i < args->n; i++) {
        if (value[i] < 0 || (value[i] == 0 ? alpha[i] > 1 : alpha[i] == 0))
            return -INFINITY;
        total += alpha[i];
        sum += value[i];
    }
    if (fabs(sum - 1) > sum_slack)
        return -INFINITY;
    /* The density of independent gammas, over that of their sum. */
    double result = -gm_log_gamma_term(total, sum, total);
    for (size_t i = 0; i < args->n; i++)
        if (alpha[i] > 0)
            result += gm_gamma_family.log_density((double[]){alpha[i], total}, value[i]);
    return result;
}

/* As draw(). */
static const struct gm_expr *short_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_short_vector alpha = gm_unrolled(ir, gm_converted_param(use, 0));
    struct gm_short_vector x = {.n = alpha.n};
    const struct gm_expr *zero = gm_real(ir, 0), *largest = gm_real(ir, -DBL_MAX),
                         *positives = zero, *total = zero;
    for (size_t i = 0; i < x.n; i++) {
        x.at[i] = gm_log_gamma_noise(use, gm_unary(ir, GM_ABS, alpha.at[i]));
        largest = gm_binary(ir, GM_MAX, largest, x.at[i]);
        positives = gm_add(ir, positives, gm_binary(ir, GM_LT, zero, alpha.at[i]));
    }
    for (size_t i = 0; i < x.n; i++) {
        x.at[i] = gm_unary(ir, GM_EXP, gm_clamp(ir, gm_sub(ir, x.at[i], largest), -750, 0));
        total = gm_add(ir, total, x.at[i]);
    }
    total = gm_require(ir, gm_or(ir, gm_not(ir, positives), gm_is_positive(ir, total)), total,
                       "alpha of dirichlet is too small for a draw");
    const struct gm_expr *scale =
        gm_div(ir, gm_real(ir, 1), gm_require(ir, positives, total, all_zero));
    const struct gm_ends inside = {gm_real(ir, DBL_MIN),
                                   gm_select(ir, gm_binary(ir, GM_LT, gm_real(ir, 1), positives),
                                             gm_real(ir, GM_BELOW_ONE), gm_real(ir, 1))};
    for (size_t i = 0; i < x.n; i++)
        x.at[i] = gm_mul(ir, gm_ends_clamp(ir, inside, gm_mul(ir, x.at[i], scale)),
                         gm_binary(ir, GM_LT, zero, alpha.at[i]));
    return gm_rolled(ir, x);
}

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_loop *elements = use->law->params[0]->loop;
    const struct gm_expr *alpha = gm_checked_param(use, 0);
    /* Some gammas may underflow, as long as their sum is too large to lift them back. */
    const size_t n = use->law->dimension;
    if (n < 2 || (alpha->lo < GM_SAFE_SHAPE && alpha->lo * (double)n < 1))
        return gm_is_short(use->law) ? short_form(use) : NULL;
    const struct gm_loop each = gm_loop_join(use->loop, elements);
    const struct gm_expr *gammas = gm_row(ir, elements, gm_noise(ir, GM_GAMMA, &each, &alpha));
    const struct gm_loop terms = gm_loop_copy(ir, elements), shares = gm_loop_copy(ir, elements);
    const struct gm_expr *total =
        gm_reduce(ir, GM_SUM, terms.index[0], gm_pick(ir, gammas, gm_loop_position(ir, &terms)));
    const struct gm_expr *share = gm_mul(ir, gm_pick(ir, gammas, gm_loop_position(ir, &shares)),
                                         gm_div(ir, gm_real(ir, 1), total));
    return gm_row(ir, &shares,
                  gm_clamp(ir, gm_off_zero(ir, alpha, share), -INFINITY, GM_BELOW_ONE));
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *row)
{
    struct gm_ir *ir = use->ir;
    const struct gm_loop *elements = use->law->params[0]->loop;
    const struct gm_index *k = elements->index[0];
    const struct gm_expr *alpha = gm_checked_param(use, 0),
                         *x = gm_pick(ir, row, gm_loop_position(ir, elements));
    const struct gm_expr *counts = gm_binary(ir, GM_LT, gm_real(ir, 0), alpha),
                         *zero = gm_real(ir, 0);
    const struct gm_expr *total = gm_reduce(ir, GM_SUM, k, alpha);
    /* Where alpha is 0, an element stands as 1 if it is 0 too, and else as 0. */
    const struct gm_expr *least =
        gm_reduce(ir, GM_LEAST, k, gm_select(ir, counts, x, gm_binary(ir, GM_EQ, x, zero)));
    const struct gm_expr *constant =
        gm_sub(ir, gm_lgamma_of(ir, total),
               gm_reduce(ir, GM_SUM, k, gm_select(ir, counts, gm_lgamma_of(ir, alpha), zero)));
    const struct gm_expr *term = gm_mul(ir, gm_plus(ir, alpha, -1), gm_log_of(ir, x));
    const struct gm_expr *terms = gm_reduce(ir, GM_SUM, k, gm_select(ir, counts, term, zero));
    const struct gm_expr *serves =
        gm_or(ir, gm_is_modest(ir, total), gm_is_between(ir, 0, least, GM_NEAR_ZERO));
    const struct gm_expr *is_inside =
        gm_both(ir, gm_is_positive(ir, least),
                gm_is_between(ir, 1 - sum_slack, gm_reduce(ir, GM_SUM, k, x), 1 + sum_slack));
    return (struct gm_density){gm_add(ir, constant, terms), gm_both(ir, is_inside, serves)};
}

const struct gm_family gm_dirichlet_family = {
    .name = "dirichlet",
    .rank = 1,
    .spellings = {{{"alpha", GM_NON_NEGATIVE, .rank = 1}}},
    .hints = {{" ddirch ddirich rdirichlet ", "write dirichlet(alpha)"}},
    .check_array = check,
    .draw_array = draw,
    .log_density_array = log_density,
    .draw_form = draw_form,
    .density_form = density_form,
    .powers = {[GM_AT_ZERO] = {.factor = 1}},
};
