#include "move/scales.h"

#include <float.h>
#include <math.h>

/* A start on an end has no coordinate, and is taken to lie this far inside. */
static const double nearest_start = 1e-9;

static const struct gm_expr *log_gap(struct gm_ir *ir, const struct gm_expr *gap)
{
    return gm_log_of(ir, gm_select(ir, gm_binary(ir, GM_LT, gm_real(ir, 0), gap), gap,
                                   gm_real(ir, nearest_start)));
}

static const struct gm_expr *shifted(struct gm_ir *ir, const struct gm_expr *end,
                                     const struct gm_expr *by)
{
    return gm_equals(end, 0) ? by : gm_add(ir, end, by);
}

static const struct gm_expr *is_finite(struct gm_ir *ir, const struct gm_expr *end)
{
    return gm_binary(ir, GM_LE, gm_unary(ir, GM_ABS, end), gm_real(ir, DBL_MAX));
}

static struct gm_scale either(struct gm_ir *ir, const struct gm_expr *condition, struct gm_scale a,
                              struct gm_scale b)
{
    return (struct gm_scale){gm_select(ir, condition, a.value, b.value),
                             gm_select(ir, condition, a.log_jacobian, b.log_jacobian),
                             gm_select(ir, condition, a.coordinate, b.coordinate)};
}

struct gm_scale gm_bounded_scale(struct gm_ir *ir, struct gm_ends ends,
                                 const struct gm_expr *coordinate, const struct gm_expr *value)
{
    const struct gm_scale line = {coordinate, gm_real(ir, 0), value};
    if (!gm_is_bounded(ends))
        return line;
    const struct gm_expr *gap = gm_unary(ir, GM_EXP, coordinate);
    const struct gm_expr *width = gm_sub(ir, ends.hi, ends.lo);
    const struct gm_scale above = {shifted(ir, ends.lo, gap), coordinate,
                                   log_gap(ir, gm_sub(ir, value, ends.lo))};
    const struct gm_scale below = {gm_sub(ir, ends.hi, gap), coordinate,
                                   log_gap(ir, gm_sub(ir, ends.hi, value))};
    const struct gm_scale between = {
        shifted(ir, ends.lo, gm_mul(ir, gm_unary(ir, GM_INV_LOGIT, coordinate), width)),
        gm_located(ir, gm_add(ir, gm_log_of(ir, width), coordinate), gm_real(ir, -2),
                   gm_unary(ir, GM_LOG1P_EXP, coordinate)),
        gm_sub(ir, above.coordinate, below.coordinate)};
    const struct gm_expr *has_hi = is_finite(ir, ends.hi);
    struct gm_scale scale = either(ir, is_finite(ir, ends.lo), either(ir, has_hi, between, above),
                                   either(ir, has_hi, below, line));
    scale.log_jacobian = gm_only_if(ir,
                                    gm_both(ir, gm_binary(ir, GM_LT, ends.lo, scale.value),
                                            gm_binary(ir, GM_LT, scale.value, ends.hi)),
                                    scale.log_jacobian);
    return scale;
}

struct gm_scale gm_effect_scale(struct gm_ir *ir, const struct gm_own_lines *own,
                                struct gm_evidence evidence, const struct gm_expr *coordinate,
                                const struct gm_expr *value)
{
    const struct gm_expr *precision = gm_add(ir, own->precision, evidence.precision);
    const struct gm_expr *sd = gm_div(ir, gm_real(ir, 1), gm_unary(ir, GM_SQRT, precision));
    const struct gm_expr *pull =
        gm_equals(own->mean, 0) ? evidence.pull
                                : gm_located(ir, evidence.pull, own->mean, own->precision);
    const struct gm_expr *centre = gm_mul(ir, pull, sd);
    return (struct gm_scale){gm_mul(ir, gm_add(ir, centre, coordinate), sd),
                             gm_mul(ir, gm_log_of(ir, precision), gm_real(ir, -0.5)),
                             gm_sub(ir, gm_div(ir, value, sd), centre)};
}
