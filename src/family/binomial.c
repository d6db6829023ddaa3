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

/* The parameters of the scalar code. CHANCE is p, or the log odds. */
enum { N, CHANCE, IS_LOGIT };

/* Log odds beyond this would make p or q underflow. Each step beyond it only multiplies the chance
 * of each rare outcome by 1 / e, since one outcome then holds all of any tail. */
static const double far_odds = 700;

static struct trials trials_of(const double *params)
{
    if (!params[IS_LOGIT])
        return (struct trials){params[N], params[CHANCE], 1 - params[CHANCE]};
    const double log_odds = gm_range_clamp((struct gm_range){-far_odds, far_odds}, params[CHANCE]);
    return (struct trials){params[N], 1 / (1 + exp(-log_odds)), 1 / (1 + exp(log_odds))};
}

/* 0 for a probability, too. */
static double beyond(double log_odds)
{
    return fmax(log_odds - far_odds, 0);
}

static struct gm_range support(const double *params)
{
    const double never = params[IS_LOGIT] ? -INFINITY : 0, always = params[IS_LOGIT] ? INFINITY : 1;
    return (struct gm_range){params[CHANCE] == always ? params[N] : 0,
                             params[CHANCE] == never ? 0 : params[N]};
}

static double draw(struct gm_stream *stream, const double *params)
{
    const struct trials of = trials_of(params);
    return gm_draw_binomial(stream, of.n, of.p, of.q);
}

static double log_density(const double *params, double x)
{
    return log_probability(trials_of(params), x) - x * beyond(-params[CHANCE]) -
           (params[N] - x) * beyond(params[CHANCE]);
}

static struct gm_tails tails(const double *params, double x)
{
    const struct trials of = trials_of(params);
    const struct gm_tails near = gm_beta_tails(of.n - x, x + 1, of.q, of.p);
    return (struct gm_tails){near.lower - (of.n - x) * beyond(params[CHANCE]),
                             near.upper - (x + 1) * beyond(-params[CHANCE])};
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
    .support = support,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .density_form = binomial_density_form,
};

static void by_log_odds(double *params)
{
    params[IS_LOGIT] = 1;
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
    .expand = by_log_odds,
    .support = support,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .density_form = binomial_logit_density_form,
};

static void one_trial(double *params)
{
    params[CHANCE] = params[0];
    params[N] = 1;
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
    .support = support,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .draw_form = bernoulli_draw_form,
    .density_form = bernoulli_density_form,
};

static void one_trial_by_log_odds(double *params)
{
    one_trial(params);
    by_log_odds(params);
}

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
    .expand = one_trial_by_log_odds,
    .support = support,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .draw_form = bernoulli_logit_draw_form,
    .density_form = bernoulli_logit_density_form,
};
