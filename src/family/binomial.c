/* binomial(n, p), and bernoulli(p), which is one trial of it; each also by its log odds. */
#include "family/form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

struct trials {
    double n, p, q; /* q is 1 - p, kept apart so that neither is rounded to 0 */
};

static double log_probability(struct trials of, double successes)
{
    return gm_log_poisson(successes, of.p, of.n) + gm_log_poisson(of.n - successes, of.q, of.n) -
           gm_log_poisson(of.n, 1, of.n);
}

/* P(count) / P(mode). Near the mode a product is far quicker than the two logs. */
static double probability_ratio(struct trials of, double count, double mode)
{
    const double steps = fabs(count - mode), least = count < mode ? count : mode;
    if (steps > 100)
        return exp(log_probability(of, count) - log_probability(of, mode));
    double ratio = 1;
    for (int step = 0; step < (int)steps; step++)
        ratio *= (of.n - least - step) * of.p / ((least + step + 1) * of.q);
    return count < mode ? 1 / ratio : ratio;
}

double gm_draw_binomial(struct gm_stream *stream, double n, double p, double q)
{
    if (p > q)
        return n - gm_draw_binomial(stream, n, q, p);
    if (n * p < GM_LARGE_COUNT)
        return fmin(n, gm_draw_small_count(stream, exp(n * log1p(-p)), (n + 1) * p / q, p / q));
    const struct trials trials = {n, p, q};
    const double sd = sqrt(n * p * q), b = 1.15 + 2.53 * sd;
    const struct gm_hat hat = {-0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, 0.92 - 4.2 / b};
    for (;;) {
        double height;
        const double count = gm_propose_count(stream, &hat, &height);
        if (count < 0 || count > n)
            continue;
        if (height == 0 ||
            height * (2.83 + 5.1 / b) * sd <= probability_ratio(trials, count, floor((n + 1) * p)))
            return count;
    }
}

static struct trials by_probability(double n, double p)
{
    return (struct trials){n, p, 1 - p};
}

static struct gm_range support(struct trials of)
{
    return (struct gm_range){of.q == 0 ? of.n : 0, of.p == 0 ? 0 : of.n};
}

static struct gm_tails tails(struct trials of, double x)
{
    return gm_beta_tails(of.n - x, x + 1, of.q, of.p);
}

static struct gm_range binomial_support(const double *params)
{
    return support(by_probability(params[0], params[1]));
}

static double binomial_draw(struct gm_stream *stream, const double *params)
{
    return gm_draw_binomial(stream, params[0], params[1], 1 - params[1]);
}

static double binomial_log_density(const double *params, double x)
{
    return log_probability(by_probability(params[0], params[1]), x);
}

static struct gm_tails binomial_tails(const double *params, double x)
{
    return tails(by_probability(params[0], params[1]), x);
}

/* A binomial's form, from its log density without the coefficient. */
static struct gm_density trials_form(const struct gm_use *use, const struct gm_expr *x,
                                     struct gm_density terms)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *n = gm_checked_param(use, 0), *failures = gm_sub(ir, n, x);
    const struct gm_expr *ways =
        gm_sub(ir, gm_log_factorial(ir, n),
               gm_add(ir, gm_log_factorial(ir, x), gm_log_factorial(ir, failures)));
    const struct gm_expr *counts_hold =
        gm_both(ir, gm_is_modest(ir, x), gm_is_modest(ir, failures));
    return (struct gm_density){gm_add(ir, ways, terms.log_density),
                               gm_both(ir, counts_hold, terms.holds)};
}

static struct gm_density binomial_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *failures = gm_sub(ir, gm_checked_param(use, 0), x);
    const struct gm_expr *p = use->law->params[1];
    const struct gm_expr *terms =
        gm_add(ir, gm_mul(ir, x, gm_log_of(ir, p)), gm_mul(ir, failures, gm_log1m_of(ir, p)));
    return trials_form(use, x, (struct gm_density){terms, gm_is_fraction(ir, p)});
}

const struct gm_family gm_binomial_family = {
    .name = "binomial",
    .is_int = true,
    .spellings = {{{"n", GM_NON_NEGATIVE, .is_int = true}, {"p", .domain = GM_PROBABILITY}}},
    .hints = {{" dbin dbinom rbinom ", "write binomial(n, p), with n first"}},
    .support = binomial_support,
    .draw = binomial_draw,
    .log_density = binomial_log_density,
    .tails = binomial_tails,
    .density_form = binomial_density_form,
};

/* Log odds beyond this would make p or q underflow. Each step beyond it only multiplies the chance
 * of each rare outcome by 1 / e, since one outcome then holds all of any tail. */
static const double far_odds = 700;

static struct trials by_odds(const double *params)
{
    const double log_odds = gm_range_clamp((struct gm_range){-far_odds, far_odds}, params[1]);
    return (struct trials){params[0], 1 / (1 + exp(-log_odds)), 1 / (1 + exp(log_odds))};
}

static double beyond(double log_odds)
{
    return fmax(log_odds - far_odds, 0);
}

static struct gm_range binomial_logit_support(const double *params)
{
    return support(by_probability(params[0], isinf(params[1]) ? params[1] > 0 : 0.5));
}

static double binomial_logit_draw(struct gm_stream *stream, const double *params)
{
    const struct trials of = by_odds(params);
    return gm_draw_binomial(stream, of.n, of.p, of.q);
}

static double binomial_logit_log_density(const double *params, double x)
{
    return log_probability(by_odds(params), x) - x * beyond(-params[1]) -
           (params[0] - x) * beyond(params[1]);
}

static struct gm_tails binomial_logit_tails(const double *params, double x)
{
    const struct gm_tails near = tails(by_odds(params), x);
    return (struct gm_tails){near.lower - (params[0] - x) * beyond(params[1]),
                             near.upper - (x + 1) * beyond(-params[1])};
}

static struct gm_density binomial_logit_density_form(const struct gm_use *use,
                                                     const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *n = gm_checked_param(use, 0), *log_odds = use->law->params[1];
    const struct gm_expr *terms =
        gm_sub(ir, gm_mul(ir, x, log_odds), gm_mul(ir, n, gm_unary(ir, GM_LOG1P_EXP, log_odds)));
    return trials_form(use, x,
                       (struct gm_density){terms, gm_is_between(ir, -DBL_MAX, log_odds, 30)});
}

const struct gm_family gm_binomial_logit_family = {
    .name = "binomial",
    .is_int = true,
    .spellings = {{{"n", GM_NON_NEGATIVE, .is_int = true},
                   {"logit", GM_LOG_ODDS, .must_be_named = true}}},
    .hints = {{" binomial_logit ", "write binomial(n, logit = x)"}},
    .support = binomial_logit_support,
    .draw = binomial_logit_draw,
    .log_density = binomial_logit_log_density,
    .tails = binomial_logit_tails,
    .density_form = binomial_logit_density_form,
};

static void one_trial(double *params)
{
    params[1] = params[0];
    params[0] = 1;
}

static const struct gm_expr *bernoulli_draw_form(const struct gm_use *use)
{
    return gm_binary(use->ir, GM_LT, gm_uniform_noise(use), gm_checked_param(use, 0));
}

static struct gm_density bernoulli_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *p = gm_checked_param(use, 0);
    return (struct gm_density){gm_select(ir, x, gm_log_of(ir, p), gm_log1m_of(ir, p)),
                               gm_is_between(ir, 0, x, 1)};
}

const struct gm_family gm_bernoulli_family = {
    .name = "bernoulli",
    .is_int = true,
    .spellings = {{{"p", .domain = GM_PROBABILITY}}},
    .hints = {{" dbern rbern ", "write bernoulli(p)"}},
    .expand = one_trial,
    .support = binomial_support,
    .draw = binomial_draw,
    .log_density = binomial_log_density,
    .tails = binomial_tails,
    .draw_form = bernoulli_draw_form,
    .density_form = bernoulli_density_form,
};

static const struct gm_expr *bernoulli_logit_draw_form(const struct gm_use *use)
{
    return gm_binary(use->ir, GM_LT, gm_uniform_noise(use),
                     gm_unary(use->ir, GM_INV_LOGIT, use->law->params[0]));
}

static struct gm_density bernoulli_logit_density_form(const struct gm_use *use,
                                                      const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *sign = gm_plus(ir, gm_mul(ir, x, gm_real(ir, -2)), 1);
    const struct gm_expr *against = gm_mul(ir, use->law->params[0], sign);
    return (struct gm_density){gm_negate(ir, gm_unary(ir, GM_LOG1P_EXP, against)),
                               gm_is_between(ir, 0, x, 1)};
}

const struct gm_family gm_bernoulli_logit_family = {
    .name = "bernoulli",
    .is_int = true,
    .spellings = {{{"logit", GM_LOG_ODDS, .must_be_named = true}}},
    .hints = {{" bernoulli_logit ", "write bernoulli(logit = x)"}},
    .expand = one_trial,
    .support = binomial_logit_support,
    .draw = binomial_logit_draw,
    .log_density = binomial_logit_log_density,
    .tails = binomial_logit_tails,
    .draw_form = bernoulli_logit_draw_form,
    .density_form = bernoulli_logit_density_form,
};
