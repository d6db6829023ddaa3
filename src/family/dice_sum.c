/* dice_sum(n, sides). Less n, its probabilities are the coefficients of the polynomial
 * ((1 - z^sides) / (sides (1 - z)))^n, and one more factor 1 / (1 - z) sums them. */
#include "family/law_parts.h"
#include "family/samplers.h"
#include "family/special.h"

#include <complex.h>
#include <math.h>

static const char *check(const double *params)
{
    return params[0] * params[1] > GM_MAX_INT ? "n * sides of dice_sum must be at most 2^53" : NULL;
}

static struct gm_range support(const double *params)
{
    return (struct gm_range){params[0], params[0] * params[1]};
}

/* One binary digit of all the dice at a time, so that the cost does not grow with their number. */
static double draw(struct gm_stream *stream, const double *params)
{
    double dice = params[0], total = dice, place = 1;
    for (uint64_t faces = (uint64_t)params[1]; faces > 1; faces /= 2) {
        if (faces % 2) {
            const double p = 1 / (double)faces, highest = gm_draw_binomial(stream, dice, p, 1 - p);
            total += place * highest * (double)(faces - 1);
            dice -= highest;
        }
        total += place * gm_draw_binomial(stream, dice, 0.5, 0.5);
        place *= 2;
    }
    return total;
}

/* The coefficient of z^k, which is in the lower half. */
struct coefficient {
    double n, sides, k;
    bool is_summed;
};

/* Beyond this many dice, inclusion and exclusion cancels too much. */
enum { FEW_DICE = 20 };

static double log_by_exclusion(const struct coefficient *of)
{
    const int dice = (int)of->n, degree = dice - 1 + of->is_summed;
    double sum = 0, ways = 1;
    for (int over = 0; over <= dice && over * of->sides <= of->k; over++) {
        double term = ways;
        for (int i = 1; i <= degree; i++)
            term *= (of->k - over * of->sides + i) / (i * of->sides);
        sum += term;
        ways *= (double)(over - dice) / (over + 1);
    }
    return log(sum) - (of->is_summed ? 0 : log(of->sides));
}

/* 1 - exp(-w), without cancellation for a small w. */
static double complex one_minus_exp(double complex w)
{
    return 2 * cexp(-w / 2) * csinh(w / 2);
}

/* The log of the polynomial over z^k, at z = exp(-w). */
static double complex log_integrand(const struct coefficient *of, double complex w)
{
    const double complex step = one_minus_exp(w), whole = of->sides * w;
    const double complex die = (creal(whole) > 40 ? 1 : one_minus_exp(whole)) / (of->sides * step);
    return of->n * clog(die) + of->k * w - (of->is_summed ? clog(step) : 0);
}

/* The mean of the coefficients, weighted by exp(-tilt k). */
static double tilted_mean(const struct coefficient *of, double tilt)
{
    return (of->n + of->is_summed) / expm1(tilt) - of->n * of->sides / expm1(of->sides * tilt);
}

/* Cauchy's integral, by the trapezium rule on a circle near the saddle point. There the integrand
 * is a narrow bell, and a hundred points or so give the coefficient to rounding. */
static double log_by_contour(const struct coefficient *of)
{
    const double sd = sqrt(of->n * (of->sides * of->sides - 1) / 12);
    double low = 0.5 / sd, high = 50;
    while (high - low > fmax(0.1 / sd, 1e-9 * low)) {
        const double middle = sqrt(low * high);
        *(tilted_mean(of, middle) > of->k + 0.5 ? &low : &high) = middle;
    }
    /* So many points that the coefficients which alias this one have no weight. */
    const double spread = fmin(sd, sqrt(of->n) / (2 * sinh(low / 2))) + 1 / low;
    const double points = 2 * ceil(20 * spread + 20) + 1, peak = creal(log_integrand(of, low));
    double sum = 1;
    for (int j = 1; 2 * j < points; j++) {
        const double complex term = cexp(log_integrand(of, low + 2 * M_PI * j / points * I) - peak);
        sum += 2 * creal(term);
        if (!(cabs(term) > 1e-16))
            break;
    }
    return peak + log(sum / points);
}

static double log_coefficient(const double *params, double k, bool is_summed)
{
    const struct coefficient of = {params[0], params[1], k, is_summed};
    return of.n <= FEW_DICE ? log_by_exclusion(&of) : log_by_contour(&of);
}

static double log_density(const double *params, double x)
{
    const struct gm_range ends = support(params);
    return log_coefficient(params, fmin(x - ends.lo, ends.hi - x), false);
}

static struct gm_tails tails(const double *params, double x)
{
    const struct gm_range ends = support(params);
    return x - ends.lo < ends.hi - x
               ? gm_tails_from_lower(log_coefficient(params, x - ends.lo, true))
               : gm_tails_from_upper(log_coefficient(params, ends.hi - x - 1, true));
}

/* A few dice are thrown one by one. */
static const struct gm_expr *draw_form(const struct gm_use *use)
{
    enum { MOST_THROWN = 16 };
    const struct gm_expr *n = use->law->params[0], *sides = gm_checked_param(use, 1);
    if (n->op != GM_CONSTANT || !(n->value >= 1 && n->value <= MOST_THROWN) ||
        sides->hi > GM_FEW_VALUES)
        return NULL;
    const struct gm_expr *sum = gm_die_noise(use, sides);
    for (int thrown = 1; thrown < (int)n->value; thrown++)
        sum = gm_add(use->ir, sum, gm_die_noise(use, sides));
    return sum;
}

/* The product of `factor` for `index` from 1 to `last`. */
static const struct gm_expr *product_to(struct gm_ir *ir, const struct gm_index *index,
                                        const struct gm_expr *last, const struct gm_expr *factor)
{
    const struct gm_expr *counts = gm_binary(ir, GM_LE, gm_index_value(ir, index), last);
    return gm_reduce(ir, GM_PRODUCT, index, gm_select(ir, counts, factor, gm_real(ir, 1)));
}

/* log_by_exclusion(), in which at most half of the dice can be over. */
static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const double most = use->law->params[0]->hi;
    if (!(most >= 1 && most <= FEW_DICE))
        return (struct gm_density){.log_density = gm_call_log_density(use, x)};
    const struct gm_expr *n = gm_plus(ir, use->law->params[0], 0),
                         *sides = gm_plus(ir, gm_checked_param(use, 1), 0);
    const struct gm_expr *k =
        gm_binary(ir, GM_MIN, gm_sub(ir, x, n), gm_sub(ir, gm_mul(ir, n, sides), x));
    const struct gm_index *over = gm_index_new(ir, "over", 0, floor(most / 2)),
                          *chosen = gm_index_new(ir, "chosen", 1, ceil(most / 2)),
                          *die = gm_index_new(ir, "die", 1, fmax(most - 1, 1));
    const struct gm_expr *j = gm_index_value(ir, over), *c = gm_index_value(ir, chosen),
                         *i = gm_index_value(ir, die), *left = gm_sub(ir, k, gm_mul(ir, j, sides));
    const struct gm_expr *term =
        gm_mul(ir, product_to(ir, chosen, j, gm_div(ir, gm_sub(ir, gm_plus(ir, c, -1), n), c)),
               product_to(ir, die, gm_plus(ir, n, -1),
                          gm_div(ir, gm_add(ir, left, i), gm_mul(ir, i, sides))));
    const struct gm_expr *sum =
        gm_reduce(ir, GM_SUM, over,
                  gm_select(ir, gm_binary(ir, GM_LE, gm_int(ir, 0), left), term, gm_real(ir, 0)));
    return (struct gm_density){gm_sub(ir, gm_log_of(ir, sum), gm_log_of(ir, sides)),
                               gm_both(ir, gm_binary(ir, GM_LE, gm_int(ir, 1), n),
                                       gm_binary(ir, GM_LE, sides, gm_real(ir, GM_FEW_VALUES)))};
}

const struct gm_family gm_dice_sum_family = {
    .name = "dice_sum",
    .is_int = true,
    .spellings = {{{"n", GM_NON_NEGATIVE, .is_int = true}, {"sides", GM_POSITIVE, .is_int = true}}},
    .check = check,
    .support = support,
    .draw = draw,
    .log_density = log_density,
    .tails = tails,
    .draw_form = draw_form,
    .density_form = density_form,
};
