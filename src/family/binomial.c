/* binomial(n, p) and bernoulli(p), each also by its log odds, and multinomial(n, w). */
#include "family/counts.h"
#include "family/special.h"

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

const struct gm_family gm_binomial_family = {.support = binomial_support,
                                             .draw = binomial_draw,
                                             .log_density = binomial_log_density,
                                             .tails = binomial_tails};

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

const struct gm_family gm_binomial_logit_family = {.support = binomial_logit_support,
                                                   .draw = binomial_logit_draw,
                                                   .log_density = binomial_logit_log_density,
                                                   .tails = binomial_logit_tails};

/* Defines the family `name` as one trial of the family `many`. */
#define ONE_TRIAL(name, many)                                                                      \
    static struct gm_range name##_support(const double *params)                                    \
    {                                                                                              \
        return many##_support((double[]){1, params[0]});                                           \
    }                                                                                              \
    static double name##_draw(struct gm_stream *stream, const double *params)                      \
    {                                                                                              \
        return many##_draw(stream, (double[]){1, params[0]});                                      \
    }                                                                                              \
    static double name##_log_density(const double *params, double x)                               \
    {                                                                                              \
        return many##_log_density((double[]){1, params[0]}, x);                                    \
    }                                                                                              \
    static struct gm_tails name##_tails(const double *params, double x)                            \
    {                                                                                              \
        return many##_tails((double[]){1, params[0]}, x);                                          \
    }                                                                                              \
    const struct gm_family gm_##name##_family = {.support = name##_support,                        \
                                                 .draw = name##_draw,                              \
                                                 .log_density = name##_log_density,                \
                                                 .tails = name##_tails}

ONE_TRIAL(bernoulli, binomial);
ONE_TRIAL(bernoulli_logit, binomial_logit);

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

static const char *multinomial_check(const struct gm_array_params *args)
{
    const double total = sum_weights(args)[0];
    return total > 0 && total < INFINITY ? NULL
                                         : "w of multinomial must have a positive and finite sum";
}

static void multinomial_draw(struct gm_stream *stream, const struct gm_array_params *args,
                             double *value)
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
static double multinomial_log_density(const struct gm_array_params *args, const double *value)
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

const struct gm_family gm_multinomial_family = {.check_array = multinomial_check,
                                                .draw_array = multinomial_draw,
                                                .log_density_array = multinomial_log_density};
