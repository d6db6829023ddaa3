/* uniform(lo, hi), on the reals and on the ints. */
#include "family/form.h"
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
    if (!(hi->hi - lo->lo < GM_FEW_VALUES))
        return NULL;
    const struct gm_expr *before = gm_sub(ir, lo, gm_int(ir, 1));
    return gm_add(ir, before,
                  gm_die_noise(use, gm_within(ir, gm_sub(ir, hi, before), 1, INFINITY)));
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
};
