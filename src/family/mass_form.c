#include "family/mass_form.h"

#include "family/law_parts.h"

#include <float.h>
#include <math.h>

const struct gm_expr *gm_mass_or_call(const struct gm_use *use, struct gm_density form)
{
    if (!form.holds || gm_equals(form.holds, 1))
        return form.log_density;
    const struct gm_use elsewhere = gm_use_unless(use, form.holds);
    return gm_select(use->ir, form.holds, form.log_density, gm_call_log_mass(&elsewhere));
}

static const struct gm_expr *rounded(struct gm_ir *ir, enum gm_op op, const struct gm_expr *x)
{
    const struct gm_expr *real = gm_plus(ir, x, 0);
    if (x->is_whole)
        return real;
    return gm_select(ir, gm_is_between(ir, -0x1p52, x, 0x1p52), gm_plus(ir, gm_unary(ir, op, x), 0),
                     real);
}

struct gm_ends gm_whole_ends(const struct gm_use *use)
{
    return (struct gm_ends){rounded(use->ir, GM_CEIL, use->ends.lo),
                            rounded(use->ir, GM_FLOOR, use->ends.hi)};
}

/* log(1 - exp(-x)), in a form that keeps its digits for a small x and for a large one. */
static const struct gm_expr *log_complement(struct gm_ir *ir, const struct gm_expr *x)
{
    const struct gm_expr *odds = gm_div(ir, gm_real(ir, 1), gm_unary(ir, GM_EXPM1, x));
    return gm_negate(ir, gm_unary(ir, GM_LOG1P, odds));
}

/* Upper tails serve on both sides, since the log of one near 1 has the digits of its complement. */
static struct gm_density difference(struct gm_ir *ir, struct gm_density outer,
                                    struct gm_density inner)
{
    const struct gm_expr *gap = gm_sub(ir, outer.log_density, inner.log_density);
    const struct gm_expr *limit =
        gm_located(ir, gm_real(ir, -1e-250), gm_real(ir, 1 + 1e-3), outer.log_density);
    const struct gm_expr *holds = gm_binary(ir, GM_LT, inner.log_density, limit);
    if (outer.holds)
        holds = gm_both(ir, gm_both(ir, outer.holds, inner.holds), holds);
    return (struct gm_density){gm_add(ir, outer.log_density, log_complement(ir, gap)), holds};
}

const struct gm_expr *gm_mass_by_tails(const struct gm_use *use, gm_tail_form *tail)
{
    struct gm_ir *ir = use->ir;
    struct gm_ends ends = use->ends;
    if (use->law->is_int) {
        ends = gm_whole_ends(use);
        ends.lo = gm_plus(ir, ends.lo, -1);
    }
    if (ends.hi->lo == INFINITY && !ends.hi->may_fail)
        return gm_mass_or_call(use, tail(use, ends.lo, true));
    if (ends.lo->hi <= (use->law->spelling.family->is_positive ? 0 : -INFINITY) &&
        !ends.lo->may_fail)
        return gm_mass_or_call(use, tail(use, ends.hi, false));
    return gm_mass_or_call(use, difference(ir, tail(use, ends.lo, true), tail(use, ends.hi, true)));
}

enum { LARGEST_SUMMED = 32 };

const struct gm_expr *gm_mass_of_few_counts(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_ends ends = use->ends;
    if (!(ends.hi->hi >= 0 && ends.hi->hi <= LARGEST_SUMMED))
        return gm_call_log_mass(use);
    const struct gm_index *count = gm_index_new(ir, "count", 0, floor(ends.hi->hi));
    const struct gm_expr *value = gm_index_value(ir, count);
    const struct gm_expr *log_mass = gm_log_sum_exp(
        ir, count, gm_int(ir, 0), gm_int(ir, count->last),
        gm_only_if(ir, gm_ends_have(ir, ends, value), gm_law_log_weight(ir, use->law, value)));
    /* The log of a sum near 1 has few digits, and an empty one has not tested the parameters. */
    return gm_mass_or_call(
        use, (struct gm_density){log_mass, gm_is_between(ir, -DBL_MAX, log_mass, -1e-3)});
}

const struct gm_expr *gm_mass_of_open_counts(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    if (!gm_equals(use->ends.lo, 1) || !gm_equals(use->ends.hi, INFINITY))
        return gm_mass_of_few_counts(use);
    const struct gm_expr *hazard = gm_negate(ir, gm_law_log_weight(ir, use->law, gm_int(ir, 0)));
    return gm_mass_or_call(use,
                           (struct gm_density){log_complement(ir, hazard),
                                               gm_binary(ir, GM_LE, gm_real(ir, 1e-300), hazard)});
}

struct gm_density gm_tail_by_hazard(struct gm_ir *ir, const struct gm_expr *hazard,
                                    const struct gm_expr *log_hazard, bool is_upper)
{
    if (is_upper)
        return (struct gm_density){.log_density = gm_negate(ir, hazard)};
    const struct gm_expr *is_tiny = gm_binary(ir, GM_LT, hazard, gm_real(ir, GM_TINY_HAZARD));
    return (struct gm_density){.log_density =
                                   gm_select(ir, is_tiny, log_hazard, log_complement(ir, hazard))};
}

const struct gm_expr *gm_signed_gap(const struct gm_use *use, const struct gm_expr *x,
                                    bool is_upper)
{
    const struct gm_expr *location = gm_checked_param(use, 0);
    return is_upper ? gm_sub(use->ir, location, x) : gm_sub(use->ir, x, location);
}
