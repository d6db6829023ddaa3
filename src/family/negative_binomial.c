/* The failures before some successes: geometric(p), the floor of an exponential, and
 * negative_binomial(size, p), a Poisson whose mean is a gamma. */
#include "family/counts_form.h"
#include "family/mass_form.h"
#include "family/samplers.h"
#include "family/special.h"

#include <math.h>

static struct gm_range geometric_support(const double *params)
{
    return (struct gm_range){0, params[0] == 1 ? 0 : INFINITY};
}

static double geometric_rate(const double *params)
{
    return -log1p(-params[0]);
}

static double geometric_draw(struct gm_stream *stream, const double *params)
{
    return floor(gm_draw_unit_exponential(stream) / geometric_rate(params));
}

static double geometric_draw_within(struct gm_stream *stream, const double *params,
                                    struct gm_range range)
{
    const double rate = geometric_rate(params);
    const struct gm_range excess = {0, range.hi - range.lo + 1};
    return range.lo + floor(gm_exponential_family.draw_within(stream, &rate, excess));
}

static double geometric_log_density(const double *params, double x)
{
    return log(params[0]) - x * geometric_rate(params);
}

static struct gm_tails geometric_tails(const double *params, double x)
{
    return gm_tails_from_upper(-(x + 1) * geometric_rate(params));
}

static const struct gm_expr *geometric_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *p = gm_checked_param(use, 0);
    const struct gm_expr *time =
        gm_div(ir, gm_log_of(ir, gm_uniform_noise(use)), gm_log1m_of(ir, p));
    return gm_draw_or_call(use, gm_binary(ir, GM_LE, gm_real(ir, 1e-6), p),
                           gm_unary(ir, GM_FLOOR, gm_clamp(ir, time, 0, 1e9)));
}

/* The log probability of one order of so many successes and failures. */
static const struct gm_expr *log_of_trials(struct gm_ir *ir, const struct gm_expr *successes,
                                           const struct gm_expr *failures, struct gm_chance chance)
{
    if (chance.link != GM_LOGIT_LINK || !gm_stays_modest(failures))
        return gm_add(ir, gm_mul(ir, successes, chance.success.log),
                      gm_times(ir, failures, chance.failure.log));
    /* The chance of a failure is that of a success over the odds, so one log serves both. */
    const struct gm_expr *score = chance.score;
    const struct gm_expr *against =
        score->op == GM_SUB ? gm_sub(ir, score->args[1], score->args[0]) : gm_negate(ir, score);
    return gm_sub(ir, gm_times(ir, failures, against),
                  gm_mul(ir, gm_add(ir, failures, successes), gm_unary(ir, GM_LOG1P_EXP, against)));
}

static struct gm_density geometric_density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    return (struct gm_density){log_of_trials(ir, gm_real(ir, 1), x, gm_chance_param(use, 0)),
                               gm_is_count(ir, x)};
}

static struct gm_density geometric_tail_form(const struct gm_use *use, const struct gm_expr *x,
                                             bool is_upper)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *trials = gm_clamp(ir, gm_plus(ir, x, 1), 0, INFINITY);
    /* At no trials the rate is left out, as it may be infinite, but an invalid one still fails. */
    const struct gm_expr *rate = gm_negate(ir, gm_chance_param(use, 0).failure.log);
    const struct gm_expr *hazard =
        gm_mul(ir, trials,
               gm_select(ir, gm_binary(ir, GM_LT, gm_real(ir, 0), trials), rate,
                         gm_clamp(ir, rate, 0, 1)));
    return gm_tail_by_hazard(ir, hazard, gm_log_of(ir, hazard), is_upper);
}

static const struct gm_expr *geometric_mass_form(const struct gm_use *use)
{
    return gm_mass_by_tails(use, geometric_tail_form);
}

const struct gm_family gm_geometric_family = {
    .name = "geometric",
    .is_int = true,
    .spellings = {{{"p", .domain = GM_POSITIVE_PROBABILITY}}},
    .hints = {{" dgeom rgeom ", "write geometric(p)"}},
    .support = geometric_support,
    .draw = geometric_draw,
    .draw_form = geometric_draw_form,
    .log_density = geometric_log_density,
    .tails = geometric_tails,
    .draw_within = geometric_draw_within,
    .density_form = geometric_density_form,
    .mass_form = geometric_mass_form,
};

static struct gm_range negative_binomial_support(const double *params)
{
    return geometric_support(params + 1);
}

static double negative_binomial_draw(struct gm_stream *stream, const double *params)
{
    const double size = params[0], p = params[1];
    return gm_draw_poisson(stream, gm_draw_unit_gamma(stream, size) * (1 - p) / p);
}

static double negative_binomial_log_density(const double *params, double x)
{
    const double size = params[0], p = params[1];
    return x == 0 ? size * log(p) : gm_log_beta_term(size, x, p, 1 - p) - log(x);
}

static struct gm_tails negative_binomial_tails(const double *params, double x)
{
    return gm_beta_tails(params[0], x + 1, params[1], 1 - params[1]);
}

static const struct gm_expr *negative_binomial_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *q = gm_sub(ir, gm_real(ir, 1), gm_checked_param(use, 1));
    return gm_count_or_call(use, gm_mul(ir, gm_checked_param(use, 0), q), gm_negate(ir, q), NULL,
                            NULL);
}

static struct gm_density negative_binomial_density_form(const struct gm_use *use,
                                                        const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *size = gm_checked_param(use, 0);
    const struct gm_density ways = gm_log_arrangements(ir, x, size);
    const struct gm_expr *terms = log_of_trials(ir, size, x, gm_chance_param(use, 1));
    return (struct gm_density){gm_add(ir, ways.log_density, terms),
                               gm_both(ir, gm_is_count(ir, x), ways.holds)};
}

const struct gm_family gm_negative_binomial_family = {
    .name = "negative_binomial",
    .is_int = true,
    .spellings = {{{"size", .domain = GM_POSITIVE}, {"p", .domain = GM_POSITIVE_PROBABILITY}}},
    .hints = {{" dnegbin dnbinom rnbinom neg_binomial ",
               "write negative_binomial(size, p), with size first"}},
    .support = negative_binomial_support,
    .draw = negative_binomial_draw,
    .draw_form = negative_binomial_draw_form,
    .log_density = negative_binomial_log_density,
    .tails = negative_binomial_tails,
    .density_form = negative_binomial_density_form,
    .mass_form = gm_mass_of_open_counts,
};
