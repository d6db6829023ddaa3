/* beta_binomial(n, a, b): a binomial whose probability is a beta(a, b). */
#include "family/counts_form.h"
#include "family/mass_form.h"
#include "family/quadrature.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

static struct gm_range support(const double *params)
{
    return (struct gm_range){0, params[0]};
}

static double draw(struct gm_stream *stream, const double *params)
{
    const double first = gm_draw_log_gamma(stream, params[1]);
    const double logit = first - gm_draw_log_gamma(stream, params[2]);
    /* Both logs have overflowed, so the beta is at one of its ends. */
    if (isnan(logit))
        return gm_stream_uniform(stream) * (1 + params[2] / params[1]) < 1 ? params[0] : 0;
    return gm_draw_binomial(stream, params[0], 1 / (1 + exp(-logit)), 1 / (1 + exp(logit)));
}

/* Likelihood times prior over posterior, which is the same at any probability. At the posterior's
 * mean the three do not cancel, as log gammas of a large count or shape would. */
static double log_density(const double *params, double x)
{
    const double n = params[0], a = params[1] + x, b = params[2] + (n - x);
    const double p = fmax(1 / (1 + b / a), DBL_MIN), q = fmax(1 / (1 + a / b), DBL_MIN);
    return gm_log_poisson(x, p, n) + gm_log_poisson(n - x, q, n) - gm_log_poisson(n, 1, n) +
           (gm_log_beta_term(params[1], params[2], p, q) - gm_log_beta_term(a, b, p, q));
}

static double curve(const void *params, double x)
{
    return log_density(params, x);
}

/* The density rises from x to x + 1 where (n + 1) (a - 1) > (x + 1) (a + b - 2). */
static struct gm_tails tails(const double *params, double x)
{
    const double n = params[0], a = params[1] - 1, b = params[2] - 1;
    const double turn = a * b > 0 ? fmin(floor((n + 1) / (1 + b / a)), n) : (a > b ? n : 0);
    return gm_summed_tails((struct gm_curve){curve, params}, support(params), turn, x);
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *n = gm_checked_param(use, 0), *failures = gm_sub(ir, n, x);
    const struct gm_expr *a = gm_checked_param(use, 1), *b = gm_checked_param(use, 2);
    const struct gm_expr *total = gm_add(ir, a, b);
    const struct gm_expr *constant = gm_beta_constant(ir, a, b, total);
    const struct gm_expr *terms =
        gm_add(ir, gm_log_rising(ir, x, a), gm_log_rising(ir, failures, b));
    const struct gm_expr *is_inside = gm_both(ir, gm_is_count(ir, x), gm_is_count(ir, failures));
    return (struct gm_density){gm_add(ir, gm_sub(ir, constant, gm_log_rising(ir, n, total)), terms),
                               gm_both(ir, is_inside, gm_is_modest(ir, total))};
}

const struct gm_family gm_beta_binomial_family = {
    .name = "beta_binomial",
    .is_int = true,
    .spellings = {{{"n", .domain = GM_NON_NEGATIVE, .is_int = true},
                   {"a", .domain = GM_POSITIVE},
                   {"b", .domain = GM_POSITIVE}}},
    .hints = {{" dbetabin dbetabinom ", "write beta_binomial(n, a, b), with the count first"}},
    .support = support,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .density_form = density_form,
    .mass_form = gm_mass_of_few_counts,
};
