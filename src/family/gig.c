/* gig(p, a, b), the generalised inverse Gaussian. The density of log x is log-concave, and both the
 * draws and the tails work on that. */
#include "family/law_parts.h"
#include "family/quadrature.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

enum { P, A, B };

static const char *check(const double *params)
{
    if (params[A] == 0 && params[P] >= 0)
        return "a of gig may be 0 only if p is negative";
    return params[B] == 0 && params[P] <= 0 ? "b of gig may be 0 only if p is positive" : NULL;
}

/* The family that it is where `a` or `b` is 0. Elsewhere that is NULL. */
struct limit {
    const struct gm_family *family;
    double params[2];
};

static struct limit limit_of(const double *params)
{
    if (params[A] > 0 && params[B] > 0)
        return (struct limit){0};
    return (struct limit){params[B] == 0 ? &gm_gamma_family : &gm_inv_gamma_family,
                          {fabs(params[P]), gm_half(params[A] + params[B])}};
}

/* That of log x, as an x. */
static long double mode_of(const double *params)
{
    const long double p = params[P];
    const long double root = sqrtl(p * p + (long double)params[A] * params[B]) + fabsl(p);
    return p >= 0 ? root / params[A] : params[B] / root;
}

/* The log density of log x, seen from a point in a direction in which it falls. The exponential
 * whose factor is `ahead` grows that way. */
struct descent {
    long double slope, ahead, behind;
};

static struct descent descent_from(const double *params, long double x, bool is_upwards)
{
    const long double up = params[A] * x / 2, down = params[B] / x / 2;
    return (struct descent){fabsl(up - down - params[P]), is_upwards ? up : down,
                            is_upwards ? down : up};
}

static struct descent descent_from_mode(const double *params, long double mode, bool is_upwards)
{
    struct descent descent = descent_from(params, mode, is_upwards);
    descent.slope = 0;
    return descent;
}

static double height_at(const void *data, double v)
{
    const struct descent *descent = data;
    return (double)(-descent->slope * v - gm_exp_excess(descent->ahead, v) -
                    gm_exp_excess(descent->behind, -v));
}

/* Where the height has fallen by 1 or a little more. */
static double reach_of(const struct descent *descent)
{
    const long double ahead = 1 / descent->ahead, behind = 1 / descent->behind;
    const long double growth = ahead + sqrtl(2 * ahead);
    const double by_ahead = growth < DBL_MAX ? log1p((double)growth) : (double)logl(growth);
    return fmin(by_ahead, (double)(behind + sqrtl(2 * behind)));
}

/* Rejection under the level of the mode and a tangent on each side, as in Devroye (2014). Over two
 * thirds of the candidates are taken, whatever the parameters. */
static double draw(struct gm_stream *stream, const double *params)
{
    const struct limit limit = limit_of(params);
    if (limit.family)
        return limit.family->draw(stream, limit.params);
    const long double mode = mode_of(params);
    struct descent sides[2];
    double level[2], tail[2]; /* the areas under the hat's level part and its tangent */
    for (int up = 0; up < 2; up++) {
        sides[up] = descent_from_mode(params, mode, up);
        const double reach = reach_of(&sides[up]);
        const long double ahead = gm_exp_excess(sides[up].ahead, reach);
        const long double behind = gm_exp_excess(sides[up].behind, -reach);
        tail[up] = (double)(1 / (ahead - behind + (sides[up].ahead + sides[up].behind) * reach));
        level[up] = reach - (double)(ahead + behind) * tail[up];
    }
    const double below = level[0] + tail[0], total = below + level[1] + tail[1];
    for (;;) {
        const bool up = gm_stream_uniform(stream) * total >= below;
        double v = gm_stream_uniform(stream) * (level[up] + tail[up]), hat = 0;
        if (v > level[up]) {
            hat = -gm_draw_unit_exponential(stream);
            v = level[up] - hat * tail[up];
        }
        if (hat - height_at(&sides[up], v) > gm_draw_unit_exponential(stream))
            continue;
        return (double)(mode * (v < 700 ? exp(up ? v : -v) : expl(up ? v : -v)));
    }
}

/* The log of the mass along a descent, over the density at its start. */
static double log_mass_along(struct descent descent)
{
    if (descent.slope * descent.slope > 1e18 * (descent.ahead + descent.behind + 1))
        return (double)-logl(descent.slope);
    const double step = (double)(1 / (1 / reach_of(&descent) + descent.slope));
    return gm_log_falling_integral((struct gm_curve){height_at, &descent}, 0, INFINITY, step);
}

/* The normalised log density of log x. Its constant is a Bessel function, but GSL's overflows. */
static double log_height(const double *params, double x)
{
    const long double mode = mode_of(params);
    const struct descent up = descent_from_mode(params, mode, true);
    return height_at(&up, (double)logl(x / mode)) -
           gm_log_add_exp(log_mass_along(up),
                          log_mass_along(descent_from_mode(params, mode, false)));
}

static double log_density(const double *params, double x)
{
    const struct limit limit = limit_of(params);
    if (limit.family)
        return limit.family->log_density(limit.params, x);
    return x == 0 ? -INFINITY : log_height(params, x) - log(x);
}

static struct gm_tails tails(const double *params, double x)
{
    const struct limit limit = limit_of(params);
    if (limit.family)
        return limit.family->tails(limit.params, x);
    const bool is_upper = x > mode_of(params);
    const double outer = log_height(params, x) + log_mass_along(descent_from(params, x, is_upper));
    return is_upper ? gm_tails_from_upper(outer) : gm_tails_from_lower(outer);
}

static struct gm_far far(const double *params, struct gm_leap leap)
{
    const struct limit limit = limit_of(params);
    if (limit.family)
        return limit.family->far(limit.params, leap);
    const long double ratio = gm_leap_gamma(leap, params[P] - 1.0L, params[A] * leap.from / 2) +
                              params[B] / leap.from / 2 * (leap.by / leap.to);
    const struct descent beyond = descent_from(params, leap.to, leap.to > mode_of(params));
    return (struct gm_far){(double)ratio, (double)logl(leap.to) + log_mass_along(beyond)};
}

/* The constant has no closed form. It comes from the scalar code's density at 1, so that a sum over
 * many values works it out once. */
static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *const *params = use->law->params, *one = gm_real(ir, 1);
    const struct gm_expr *size =
        gm_add(ir, gm_unary(ir, GM_ABS, params[P]), gm_add(ir, params[A], params[B]));
    const struct gm_expr *exponent = gm_add(ir, gm_mul(ir, params[A], gm_sub(ir, x, one)),
                                            gm_sub(ir, gm_div(ir, params[B], x), params[B]));
    const struct gm_expr *terms =
        gm_sub(ir, gm_mul(ir, gm_plus(ir, params[P], -1), gm_log_of(ir, x)),
               gm_mul(ir, exponent, gm_real(ir, 0.5)));
    return (struct gm_density){gm_add(ir, gm_call_log_density(use, one), terms),
                               gm_both(ir, gm_is_positive(ir, x), gm_is_modest(ir, size))};
}

const struct gm_family gm_gig_family = {
    .name = "gig",
    .spellings = {{{"p", .domain = GM_FINITE},
                   {"a", .domain = GM_NON_NEGATIVE},
                   {"b", .domain = GM_NON_NEGATIVE}}},
    .hints = {{" dgig rgig GIG ", "for rgig(n, lambda, chi, psi) write gig(lambda, psi, chi)"}},
    .check = check,
    .is_positive = true,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .far = far,
    .density_form = density_form,
};
