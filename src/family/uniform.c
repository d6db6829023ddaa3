/* uniform(lo, hi), on the reals and on the ints. */
#include "family/mass_form.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

static struct gm_range support(const double *params)
{
    return (struct gm_range){params[0], params[1]};
}

static struct gm_tails tails_of(double below, double above)
{
    const double log_odds = gm_log_quotient(below, above);
    return (struct gm_tails){-gm_log_add_exp(0, -log_odds), -gm_log_add_exp(0, log_odds)};
}

static const char *real_check(const double *params)
{
    if (params[0] >= params[1])
        return "lo of uniform must be below hi";
    return isinf(params[1] - params[0]) ? "the width of uniform must be finite" : NULL;
}

static double real_draw_within(struct gm_stream *stream, const double *params,
                               struct gm_range range)
{
    (void)params;
    return range.lo + (range.hi - range.lo) * gm_stream_uniform(stream);
}

static double real_draw(struct gm_stream *stream, const double *params)
{
    return real_draw_within(stream, params, support(params));
}

static double real_log_density(const double *params, double x)
{
    (void)x;
    return -log(params[1] - params[0]);
}

static struct gm_tails real_tails(const double *params, double x)
{
    return tails_of(x - params[0], params[1] - x);
}

static const struct gm_expr *real_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *lo = use->law->params[0], *hi = use->law->params[1];
    const struct gm_expr *width = gm_within(ir, gm_sub(ir, hi, lo), DBL_TRUE_MIN, INFINITY);
    return gm_located(ir, lo, width, gm_uniform_noise(use));
}

/* These forms serve the ints too, as the reals from lo to hi + 1. */
static const struct gm_expr *width_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *const *params = use->law->params;
    return gm_plus(ir, gm_sub(ir, gm_plus(ir, params[1], 0), params[0]), use->law->is_int);
}

static struct gm_density density_form(const struct gm_use *use, const struct gm_expr *x)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *width = width_form(use);
    /* A finite width has finite ends. */
    const struct gm_ends ends = {use->law->params[0], use->law->params[1]};
    return (struct gm_density){
        gm_only_if(ir, gm_ends_have(ir, ends, x), gm_negate(ir, gm_log_of(ir, width))),
        gm_is_positive(ir, width)};
}

/* A mass near 1 keeps its digits as the complement of what is left out. */
static const struct gm_expr *mass_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_ends all = {gm_checked_param(use, 0), gm_checked_param(use, 1)};
    const struct gm_ends kept =
        gm_ends_meet(ir, use->law->is_int ? gm_whole_ends(use) : use->ends, all);
    const struct gm_expr *width = width_form(use);
    const struct gm_expr *lo = gm_plus(ir, kept.lo, 0), *hi = gm_plus(ir, kept.hi, 0);
    const struct gm_expr *inside =
        gm_clamp(ir, gm_plus(ir, gm_sub(ir, hi, lo), use->law->is_int), 0, INFINITY);
    const struct gm_expr *outside = gm_add(ir, gm_sub(ir, lo, all.lo), gm_sub(ir, all.hi, hi));
    const struct gm_expr *log_mass = gm_select(
        ir, gm_binary(ir, GM_LT, outside, inside), gm_log1m_of(ir, gm_div(ir, outside, width)),
        gm_sub(ir, gm_log_of(ir, inside), gm_log_of(ir, width)));
    return gm_mass_or_call(use, (struct gm_density){log_mass, gm_is_positive(ir, width)});
}

const struct gm_family gm_uniform_family = {
    .name = "uniform",
    .spellings = {{{"lo", GM_FINITE, .is_edge = true}, {"hi", GM_FINITE, .is_edge = true}}},
    .hints = {{" dunif runif U ", "write uniform(lo, hi)"}},
    .check = real_check,
    .support = support,
    .draw = real_draw,
    .log_density = real_log_density,
    .tails = real_tails,
    .draw_within = real_draw_within,
    .draw_form = real_draw_form,
    .density_form = density_form,
    .mass_form = mass_form,
};

static const char *int_check(const double *params)
{
    return params[0] > params[1] ? "lo of uniform must not be above hi" : NULL;
}

/* By rejection from whole bits, which is exact for a range of any size. */
static double int_draw_within(struct gm_stream *stream, const double *params, struct gm_range range)
{
    (void)params;
    const int64_t lo = (int64_t)range.lo;
    const uint64_t span = (uint64_t)((int64_t)range.hi - lo);
    for (;;) {
        const uint64_t offset = gm_stream_bits(stream) >> __builtin_clzll(span | 1);
        if (offset <= span)
            return (double)(lo + (int64_t)offset);
    }
}

static double int_draw(struct gm_stream *stream, const double *params)
{
    return int_draw_within(stream, params, support(params));
}

static double int_log_density(const double *params, double x)
{
    (void)x;
    return -log1p(params[1] - params[0]);
}

static struct gm_tails int_tails(const double *params, double x)
{
    return tails_of(x - params[0] + 1, params[1] - x);
}

static const struct gm_expr *int_draw_form(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *lo = use->law->params[0], *hi = use->law->params[1];
    const struct gm_expr *before = gm_sub(ir, lo, gm_int(ir, 1));
    const struct gm_expr *sides = gm_sub(ir, hi, before);
    /* At the ends of the ints, `sides` may fail. */
    const struct gm_expr *are_few =
        hi->hi - lo->lo < GM_FEW_VALUES
            ? gm_int(ir, 1)
            : gm_else(ir, gm_binary(ir, GM_LE, sides, gm_int(ir, GM_FEW_VALUES)), gm_int(ir, 0));
    return gm_draw_or_call(
        use, are_few, gm_add(ir, before, gm_die_noise(use, gm_within(ir, sides, 1, INFINITY))));
}

const struct gm_family gm_int_uniform_family = {
    .name = "uniform",
    .is_int = true,
    .spellings = {{{"lo", GM_FINITE, .is_int = true}, {"hi", GM_FINITE, .is_int = true}}},
    .check = int_check,
    .support = support,
    .draw = int_draw,
    .log_density = int_log_density,
    .tails = int_tails,
    .draw_within = int_draw_within,
    .draw_form = int_draw_form,
    .density_form = density_form,
    .mass_form = mass_form,
};
