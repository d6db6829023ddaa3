/* Log densities as plain expressions, for the families that models put inside hot loops. The terms
 * without the value stand together, so that they are hoisted. */
#include "family/edges.h"
#include "family/law_parts.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

/* An expression, and where it holds. Elsewhere the general route serves: on the edge of a support,
 * and where a shape or a count is so large that the terms would cancel. */
struct form {
    const struct gm_expr *log_density, *holds;
};

/* Up to this shape or count, the terms cancel to an error of under 1e-10. */
static const double modest = 1e4;

static struct form everywhere(struct gm_ir *ir, const struct gm_expr *log_density)
{
    return (struct form){log_density, gm_int(ir, 1)};
}

static const struct gm_expr *between(struct gm_ir *ir, double lo, const struct gm_expr *x,
                                     double hi)
{
    return gm_ends_have(ir, (struct gm_ends){gm_real(ir, lo), gm_real(ir, hi)}, x);
}

static const struct gm_expr *is_positive(struct gm_ir *ir, const struct gm_expr *x)
{
    return between(ir, DBL_TRUE_MIN, x, DBL_MAX);
}

static const struct gm_expr *is_modest(struct gm_ir *ir, const struct gm_expr *x)
{
    return between(ir, 0, x, modest);
}

static const struct gm_expr *is_fraction(struct gm_ir *ir, const struct gm_expr *x)
{
    return between(ir, DBL_TRUE_MIN, x, GM_BELOW_ONE);
}

static const struct gm_expr *log_of(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_unary(ir, GM_LOG, x);
}

static const struct gm_expr *log1m(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_unary(ir, GM_LOG1P, gm_negate(ir, x));
}

static const struct gm_expr *lgamma_of(struct gm_ir *ir, const struct gm_expr *x)
{
    return gm_unary(ir, GM_LGAMMA, x);
}

static const struct gm_expr *plus(struct gm_ir *ir, const struct gm_expr *x, double constant)
{
    return gm_add(ir, x, gm_real(ir, constant));
}

static const struct gm_expr *log_factorial(struct gm_ir *ir, const struct gm_expr *x)
{
    return lgamma_of(ir, plus(ir, x, 1));
}

static struct form point_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *at = gm_checked_param(use, 0);
    const struct gm_expr *is_at =
        use->law->is_int ? gm_binary(ir, GM_EQ, x, at)
                         : gm_binary(ir, GM_LE, gm_unary(ir, GM_ABS, gm_sub(ir, x, at)),
                                     gm_mul(ir, gm_unary(ir, GM_ABS, at), gm_real(ir, 1e-9)));
    return everywhere(ir, gm_only_if(ir, is_at, gm_real(ir, 0)));
}

static struct form normal_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *sd = gm_converted_param(use, 1);
    const struct gm_expr *z =
        gm_mul(ir, gm_sub(ir, x, gm_checked_param(use, 0)), gm_div(ir, gm_real(ir, M_SQRT1_2), sd));
    const struct gm_expr *peak = gm_sub(ir, gm_real(ir, -GM_LOG_SQRT_2PI), log_of(ir, sd));
    return everywhere(ir, gm_sub(ir, peak, gm_mul(ir, z, z)));
}

static struct form lognormal_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *log_x = log_of(ir, x);
    return (struct form){gm_sub(ir, normal_form(use, log_x).log_density, log_x),
                         is_positive(ir, x)};
}

static struct form gamma_like(struct gm_ir *ir, const struct gm_expr *shape,
                              const struct gm_expr *rate, const struct gm_expr *x, bool is_inverse)
{
    const struct gm_expr *constant =
        gm_sub(ir, gm_mul(ir, shape, log_of(ir, rate)), lgamma_of(ir, shape));
    const struct gm_expr *power = plus(ir, is_inverse ? gm_negate(ir, shape) : shape, -1);
    const struct gm_expr *kernel = gm_sub(ir, gm_mul(ir, power, log_of(ir, x)),
                                          gm_binary(ir, is_inverse ? GM_DIV : GM_MUL, rate, x));
    return (struct form){gm_add(ir, constant, kernel),
                         gm_both(ir, is_modest(ir, shape), is_positive(ir, x))};
}

static struct form gamma_form(const struct gm_use *use, const struct gm_expr *x)
{
    return gamma_like(use->ir, gm_checked_param(use, 0), gm_converted_param(use, 1), x, false);
}

static struct form inv_gamma_form(const struct gm_use *use, const struct gm_expr *x)
{
    return gamma_like(use->ir, gm_checked_param(use, 0), gm_checked_param(use, 1), x, true);
}

static struct form chi_square_form(const struct gm_use *use, const struct gm_expr *x)
{
    const struct gm_expr *half = gm_real(use->ir, 0.5);
    return gamma_like(use->ir, gm_mul(use->ir, gm_checked_param(use, 0), half), half, x, false);
}

static struct form exponential_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *rate = gm_converted_param(use, 0);
    const struct gm_expr *kernel =
        gm_only_if(ir, between(ir, 0, x, INFINITY), gm_mul(ir, gm_negate(ir, rate), x));
    return everywhere(ir, gm_add(ir, log_of(ir, rate), kernel));
}

static struct form beta_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *a = gm_checked_param(use, 0), *b = gm_checked_param(use, 1);
    const struct gm_expr *total = gm_add(ir, a, b);
    const struct gm_expr *constant =
        gm_sub(ir, lgamma_of(ir, total), gm_add(ir, lgamma_of(ir, a), lgamma_of(ir, b)));
    const struct gm_expr *kernel = gm_add(ir, gm_mul(ir, plus(ir, a, -1), log_of(ir, x)),
                                          gm_mul(ir, plus(ir, b, -1), log1m(ir, x)));
    /* At an edge, only this form can be given the true log. */
    const struct gm_expr *serves =
        gm_or(ir, is_modest(ir, total), gm_not(ir, between(ir, GM_NEAR_ZERO, x, 1 - GM_NEAR_ONE)));
    return (struct form){gm_add(ir, constant, kernel), gm_both(ir, serves, is_fraction(ir, x))};
}

static struct form dirichlet_form(const struct gm_use *use, const struct gm_expr *row)
{
    struct gm_ir *ir = use->ir;
    const struct gm_loop *elements = use->law->params[0]->loop;
    const struct gm_index *k = elements->index[0];
    const struct gm_expr *alpha = gm_checked_param(use, 0),
                         *x = gm_pick(ir, row, gm_loop_position(ir, elements));
    const struct gm_expr *total = gm_reduce(ir, GM_SUM, k, alpha),
                         *least = gm_reduce(ir, GM_LEAST, k, x);
    const struct gm_expr *constant =
        gm_sub(ir, lgamma_of(ir, total), gm_reduce(ir, GM_SUM, k, lgamma_of(ir, alpha)));
    const struct gm_expr *kernel =
        gm_reduce(ir, GM_SUM, k, gm_mul(ir, plus(ir, alpha, -1), log_of(ir, x)));
    const struct gm_expr *serves =
        gm_or(ir, is_modest(ir, total), between(ir, 0, least, GM_NEAR_ZERO));
    const struct gm_expr *is_inside = gm_both(
        ir, is_positive(ir, least), between(ir, 1 - 1e-8, gm_reduce(ir, GM_SUM, k, x), 1 + 1e-8));
    return (struct form){gm_add(ir, constant, kernel), gm_both(ir, is_inside, serves)};
}

static struct form failures_form(struct gm_ir *ir, const struct gm_expr *size,
                                 const struct gm_expr *p, const struct gm_expr *x)
{
    const struct gm_expr *ways =
        gm_equals(size, 1) ? gm_real(ir, 0)
                           : gm_sub(ir, lgamma_of(ir, gm_add(ir, x, size)),
                                    gm_add(ir, lgamma_of(ir, size), log_factorial(ir, x)));
    const struct gm_expr *kernel =
        gm_add(ir, gm_mul(ir, size, log_of(ir, p)), gm_mul(ir, x, log1m(ir, p)));
    return (struct form){
        gm_add(ir, ways, kernel),
        gm_both(ir, gm_both(ir, is_modest(ir, x), is_modest(ir, size)), is_fraction(ir, p))};
}

static struct form geometric_form(const struct gm_use *use, const struct gm_expr *x)
{
    return failures_form(use->ir, gm_real(use->ir, 1), use->law->params[0], x);
}

static struct form negative_binomial_form(const struct gm_use *use, const struct gm_expr *x)
{
    return failures_form(use->ir, gm_checked_param(use, 0), use->law->params[1], x);
}

static struct form bernoulli_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *p = gm_checked_param(use, 0);
    return (struct form){gm_select(ir, x, log_of(ir, p), log1m(ir, p)), between(ir, 0, x, 1)};
}

static struct form bernoulli_logit_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *sign = plus(ir, gm_mul(ir, x, gm_real(ir, -2)), 1);
    const struct gm_expr *against = gm_mul(ir, use->law->params[0], sign);
    return (struct form){gm_negate(ir, gm_unary(ir, GM_LOG1P_EXP, against)), between(ir, 0, x, 1)};
}

/* A binomial's form, from its log density without the coefficient. */
static struct form trials_form(const struct gm_use *use, const struct gm_expr *x,
                               struct form kernel)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *n = gm_checked_param(use, 0), *failures = gm_sub(ir, n, x);
    const struct gm_expr *ways = gm_sub(
        ir, log_factorial(ir, n), gm_add(ir, log_factorial(ir, x), log_factorial(ir, failures)));
    const struct gm_expr *counts_hold = gm_both(ir, is_modest(ir, x), is_modest(ir, failures));
    return (struct form){gm_add(ir, ways, kernel.log_density),
                         gm_both(ir, counts_hold, kernel.holds)};
}

static struct form binomial_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *failures = gm_sub(ir, gm_checked_param(use, 0), x);
    const struct gm_expr *p = use->law->params[1];
    const struct gm_expr *kernel =
        gm_add(ir, gm_mul(ir, x, log_of(ir, p)), gm_mul(ir, failures, log1m(ir, p)));
    return trials_form(use, x, (struct form){kernel, is_fraction(ir, p)});
}

static struct form binomial_logit_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *n = gm_checked_param(use, 0), *log_odds = use->law->params[1];
    const struct gm_expr *kernel =
        gm_sub(ir, gm_mul(ir, x, log_odds), gm_mul(ir, n, gm_unary(ir, GM_LOG1P_EXP, log_odds)));
    return trials_form(use, x, (struct form){kernel, between(ir, -DBL_MAX, log_odds, 30)});
}

static struct form poisson_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *mean = use->law->params[0];
    const struct gm_expr *kernel = gm_sub(ir, gm_mul(ir, x, log_of(ir, mean)), mean);
    return (struct form){gm_sub(ir, kernel, log_factorial(ir, x)),
                         gm_both(ir, is_modest(ir, x), is_positive(ir, mean))};
}

static bool has_log_weights(const struct gm_use *use)
{
    return use->law->dist->family == &gm_categorical_log_family;
}

/* The log of the weight of the categories between `ends`. */
static const struct gm_expr *log_weight_between(const struct gm_use *use, struct gm_ends ends)
{
    struct gm_ir *ir = use->ir;
    const struct gm_index *k = use->law->params[0]->loop->index[0];
    const struct gm_expr *is_inside = gm_ends_have(ir, ends, gm_index_value(ir, k));
    const struct gm_expr *weight = gm_checked_param(use, 0);
    if (!has_log_weights(use))
        return log_of(ir,
                      gm_reduce(ir, GM_SUM, k, gm_select(ir, is_inside, weight, gm_real(ir, 0))));
    weight = gm_only_if(ir, is_inside, weight);
    const struct gm_loop again = gm_loop_copy(ir, use->law->params[0]->loop);
    const struct gm_expr *top = gm_clamp(
        ir, gm_rename_bound(ir, gm_reduce(ir, GM_GREATEST, k, weight), &again), -DBL_MAX, INFINITY);
    const struct gm_expr *term = gm_unary(ir, GM_EXP, gm_sub(ir, weight, top));
    return gm_add(ir, top, log_of(ir, gm_reduce(ir, GM_SUM, k, term)));
}

static const struct gm_expr *log_share(const struct gm_use *use, const struct gm_expr *log_weight)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *total = log_weight_between(use, gm_ends_of(ir, NULL, NULL));
    return gm_sub(ir, log_weight,
                  gm_require(ir, between(ir, -DBL_MAX, total, DBL_MAX), total,
                             "the weights of categorical must have a positive and finite sum"));
}

static struct form categorical_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *table = use->law->params[0];
    const struct gm_index *k = table->loop->index[0];
    const struct gm_expr *weight =
        gm_substitute_index(ir, table->args[0], k, gm_within(ir, x, k->first, k->last));
    const struct gm_expr *log_weight = has_log_weights(use) ? weight : log_of(ir, weight);
    return everywhere(ir, log_share(use, gm_only_if(ir, gm_lies_in(ir, x, k), log_weight)));
}

static const struct {
    const struct gm_family *family;
    struct form (*make)(const struct gm_use *use, const struct gm_expr *x);
} forms[] = {
    {&gm_point_family, point_form},
    {&gm_normal_family, normal_form},
    {&gm_lognormal_family, lognormal_form},
    {&gm_gamma_family, gamma_form},
    {&gm_inv_gamma_family, inv_gamma_form},
    {&gm_chi_square_family, chi_square_form},
    {&gm_dirichlet_family, dirichlet_form},
    {&gm_geometric_family, geometric_form},
    {&gm_negative_binomial_family, negative_binomial_form},
    {&gm_exponential_family, exponential_form},
    {&gm_beta_family, beta_form},
    {&gm_bernoulli_family, bernoulli_form},
    {&gm_bernoulli_logit_family, bernoulli_logit_form},
    {&gm_binomial_family, binomial_form},
    {&gm_binomial_logit_family, binomial_logit_form},
    {&gm_poisson_family, poisson_form},
    {&gm_categorical_family, categorical_form},
    {&gm_categorical_log_family, categorical_form},
};

const struct gm_expr *gm_family_log_density_expr(const struct gm_use *use,
                                                 const struct gm_expr *value)
{
    for (size_t i = 0; i < GM_COUNT(forms); i++) {
        if (forms[i].family != use->law->dist->family)
            continue;
        const struct form form = forms[i].make(use, value);
        if (gm_equals(form.holds, 1))
            return form.log_density;
        const struct gm_use elsewhere = gm_use_if(use, gm_not(use->ir, form.holds));
        return gm_select(use->ir, form.holds, form.log_density,
                         gm_call_log_density(&elsewhere, value));
    }
    return gm_call_log_density(use, value);
}

const struct gm_expr *gm_family_log_mass_expr(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_family *family = use->law->dist->family;
    if (family == &gm_point_family)
        return gm_only_if(ir, gm_ends_have(ir, use->ends, gm_checked_param(use, 0)),
                          gm_real(ir, 0));
    if (family == &gm_categorical_family || has_log_weights(use))
        return log_share(use, log_weight_between(use, use->ends));
    return gm_call_log_mass(use);
}
