/* binomial(n, p), and bernoulli(p), which is one trial of it; each also by its log odds. */
#include "family/counts_form.h"
#include "family/mass_form.h"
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

/* It counts the rarer outcome. */
static const struct gm_expr *binomial_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *n = gm_checked_param(use, 0), *chance = gm_checked_param(use, 1);
    const bool is_logit = use->law->spelling.params[1].domain == GM_LOG_ODDS;
    const struct gm_expr *rest = is_logit ? gm_real(ir, 0) : gm_sub(ir, gm_real(ir, 1), chance);
    const struct gm_expr *odds =
        is_logit
            ? gm_unary(ir, GM_EXP, gm_negate(ir, gm_unary(ir, GM_ABS, chance)))
            : gm_div(ir, gm_binary(ir, GM_MIN, chance, rest), gm_binary(ir, GM_MAX, chance, rest));
    return gm_count_or_call(use, gm_mul(ir, n, odds), odds, n, gm_binary(ir, GM_LT, rest, chance));
}

/* One log1p_exp serves both outcomes. It is of the rarer one's log odds, so that no terms cancel.
 */
static const struct gm_expr *logit_terms(struct gm_ir *ir, const struct gm_expr *n,
                                         const struct gm_expr *x, const struct gm_expr *log_odds)
{
    const struct gm_expr *failures = gm_sub(ir, n, x), *flips = gm_binary(ir, GM_LT, failures, x);
    const struct gm_expr *rare = gm_select(ir, flips, failures, x);
    log_odds = gm_mul(ir, log_odds, gm_select(ir, flips, gm_real(ir, -1), gm_real(ir, 1)));
    /* The clamp keeps infinite odds from giving inf - inf. */
    return gm_sub(ir, gm_times(ir, rare, gm_clamp(ir, log_odds, -INFINITY, 1e300)),
                  gm_times(ir, n, gm_unary(ir, GM_LOG1P_EXP, log_odds)));
}

static struct gm_density binomial_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *n = gm_checked_param(use, 0), *failures = gm_sub(ir, n, x), *terms;
    const struct gm_chance chance = gm_chance_param(use, 1);
    const struct gm_expr *holds = gm_both(ir, gm_is_count(ir, x), gm_is_count(ir, failures));
    if (!gm_stays_modest(n)) {
        /* Two Poissons, given their sum. */
        terms = gm_add(ir, gm_poisson_form(ir, x, gm_scaled_mean(ir, n, chance.success)),
                       gm_poisson_form(ir, failures, gm_scaled_mean(ir, n, chance.failure)));
        return (struct gm_density){gm_sub(ir, terms, gm_poisson_peak(ir, n)), holds};
    }
    terms = chance.link == GM_LOGIT_LINK ? logit_terms(ir, n, x, chance.score)
                                         : gm_add(ir, gm_times(ir, x, chance.success.log),
                                                  gm_times(ir, failures, chance.failure.log));
    return (struct gm_density){gm_add(ir, gm_log_ways(ir, n, x), terms), holds};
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
    .draw_form = binomial_draw_form,
    .density_form = binomial_density_form,
    .mass_form = gm_mass_of_few_counts,
};

static void by_log_odds(double *params)
{
    params[IS_LOGIT] = 1;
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
    .draw_form = binomial_draw_form,
    .density_form = binomial_density_form,
    .mass_form = gm_mass_of_few_counts,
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
    const struct gm_chance chance = gm_chance_param(use, 0);
    const struct gm_expr *holds = gm_is_between(ir, 0, x, 1);
    if (chance.link == GM_NO_LINK)
        return (struct gm_density){gm_select(ir, x, chance.success.log, chance.failure.log), holds};
    /* One function serves both outcomes. The logit's takes the score against the outcome. */
    const bool is_logit = chance.link == GM_LOGIT_LINK;
    const struct gm_expr *sign =
        gm_located(ir, gm_real(ir, is_logit ? 1 : -1), gm_real(ir, is_logit ? -2 : 2), x);
    const struct gm_expr *score = gm_mul(ir, chance.score, sign);
    return (struct gm_density){is_logit ? gm_negate(ir, gm_unary(ir, GM_LOG1P_EXP, score))
                                        : gm_unary(ir, GM_LOG_PHI, score),
                               holds};
}

static const struct gm_expr *bernoulli_mass_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_chance chance = gm_chance_param(use, 0);
    const struct gm_expr *has_one = gm_ends_have(ir, use->ends, gm_int(ir, 1));
    const struct gm_expr *mass =
        gm_select(ir, gm_ends_have(ir, use->ends, gm_int(ir, 0)),
                  gm_select(ir, has_one, gm_real(ir, 0), chance.failure.log),
                  gm_only_if(ir, has_one, chance.success.log));
    /* This passes on the failure of a parameter that the range does not need. */
    return gm_select(ir, gm_binary(ir, GM_LE, chance.success.log, gm_real(ir, INFINITY)), mass,
                     mass);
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
    .mass_form = bernoulli_mass_form,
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
    .density_form = bernoulli_density_form,
    .mass_form = bernoulli_mass_form,
};
