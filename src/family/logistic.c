/* logistic(location, scale), whose distribution function is inv_logit((x - location) / scale). */
#include "family/links.h"
#include "family/mass_form.h"
#include "family/special.h"

#include <math.h>

static double draw(struct gm_stream *stream, const double *params)
{
    const double u = gm_stream_uniform(stream);
    return params[0] + params[1] * log(u / (1 - u));
}

/* From the location, in scales. The difference may be too large for a double. */
static double distance(const double *params, double x)
{
    return (double)(fabsl((long double)x - params[0]) / params[1]);
}

/* The density is symmetric, so it is taken on the side where exp() cannot overflow. */
static double log_density(const double *params, double x)
{
    const double t = distance(params, x);
    return -t - 2 * log1p(exp(-t)) - log(params[1]);
}

static struct gm_tails tails(const double *params, double x)
{
    const double t = distance(params, x), inner = -log1p(exp(-t)), outer = inner - t;
    return x < params[0] ? (struct gm_tails){outer, inner} : (struct gm_tails){inner, outer};
}

/* A far tail is an exponential's, to a factor of 1 + exp(GM_FAR_TAIL). */
static struct gm_far far(const double *params, struct gm_leap leap)
{
    return (struct gm_far){(double)(-fabsl(leap.by) / params[1]), log(params[1])};
}

static const struct gm_expr *draw_form(const struct gm_use *use)
{
    return gm_located(use->ir, use->law->params[0], gm_checked_param(use, 1),
                      gm_unary(use->ir, GM_LOGIT, gm_uniform_noise(use)));
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_positive scale = gm_positive_param(use, 1);
    const struct gm_expr *distance = gm_unary(ir, GM_ABS, gm_signed_gap(use, x, false));
    const struct gm_expr *t = gm_div(ir, distance, gm_negate(ir, scale.value));
    const struct gm_expr *terms = gm_located(ir, t, gm_real(ir, -2), gm_unary(ir, GM_LOG1P_EXP, t));
    return (struct gm_density){.log_density = gm_sub(ir, terms, scale.log)};
}

static struct gm_density tail_form(const struct gm_use *use, const struct gm_expr *x, bool is_upper)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *against =
        gm_div(ir, gm_signed_gap(use, x, !is_upper), gm_checked_param(use, 1));
    return (struct gm_density){.log_density = gm_negate(ir, gm_unary(ir, GM_LOG1P_EXP, against))};
}

static const struct gm_expr *mass_form(const struct gm_use *use)
{
    return gm_mass_by_tails(use, tail_form);
}

const struct gm_family gm_logistic_family = {
    .name = "logistic",
    .spellings = {{{"location", .domain = GM_FINITE}, {"scale", .domain = GM_POSITIVE}}},
    .hints = {{" dlogis ", "write logistic(location, 1 / rate) for the dlogis of BUGS and JAGS, or "
                           "pdf(x, logistic(location, scale)) for that of R"},
              {" rlogis ", "write logistic(location, scale)"}},
    .as_function = "for the logistic function write inv_logit(x)",
    .draw = draw,
    .draw_form = draw_form,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .density_form = density_form,
    .mass_form = mass_form,
};
