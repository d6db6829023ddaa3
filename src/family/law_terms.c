/* Small expressions that the parts of a law are made of. Each leaves out what its arguments' bounds
 * show to do nothing. */
#include "family/family.h"
#include "family/law_parts.h"
#include "ir/matrix_calls.h"

#include <math.h>

struct gm_ends gm_ends_of(struct gm_ir *ir, const struct gm_expr *lo, const struct gm_expr *hi)
{
    return (struct gm_ends){lo ? lo : gm_real(ir, -INFINITY), hi ? hi : gm_real(ir, INFINITY)};
}

bool gm_is_bounded(struct gm_ends ends)
{
    return !gm_equals(ends.lo, -INFINITY) || !gm_equals(ends.hi, INFINITY);
}

static const struct gm_expr *larger(struct gm_ir *ir, const struct gm_expr *a,
                                    const struct gm_expr *b)
{
    if (a->lo >= b->hi && !b->may_fail)
        return a;
    return b->lo >= a->hi && !a->may_fail ? b : gm_binary(ir, GM_MAX, a, b);
}

static const struct gm_expr *smaller(struct gm_ir *ir, const struct gm_expr *a,
                                     const struct gm_expr *b)
{
    if (a->hi <= b->lo && !b->may_fail)
        return a;
    return b->hi <= a->lo && !a->may_fail ? b : gm_binary(ir, GM_MIN, a, b);
}

struct gm_ends gm_ends_meet(struct gm_ir *ir, struct gm_ends a, struct gm_ends b)
{
    return (struct gm_ends){larger(ir, a.lo, b.lo), smaller(ir, a.hi, b.hi)};
}

struct gm_ends gm_ends_scaled(struct gm_ir *ir, const struct gm_expr *lo, const struct gm_expr *hi,
                              const struct gm_expr *scale)
{
    const struct gm_expr *flips = gm_binary(ir, GM_LT, scale, gm_int(ir, 0));
    return (struct gm_ends){gm_select(ir, flips, hi, lo), gm_select(ir, flips, lo, hi)};
}

const struct gm_expr *gm_ends_have(struct gm_ir *ir, struct gm_ends ends, const struct gm_expr *x)
{
    return gm_both(ir, gm_binary(ir, GM_LE, ends.lo, x), gm_binary(ir, GM_LE, x, ends.hi));
}

const struct gm_expr *gm_ends_clamp(struct gm_ir *ir, struct gm_ends ends, const struct gm_expr *x)
{
    return smaller(ir, larger(ir, x, ends.lo), ends.hi);
}

const struct gm_expr *gm_clamp(struct gm_ir *ir, const struct gm_expr *x, double lo, double hi)
{
    return gm_ends_clamp(ir, (struct gm_ends){gm_real(ir, lo), gm_real(ir, hi)}, x);
}

const struct gm_expr *gm_both(struct gm_ir *ir, const struct gm_expr *a, const struct gm_expr *b)
{
    return gm_equals(b, 1) ? a : gm_and(ir, a, b);
}

const struct gm_expr *gm_only_if(struct gm_ir *ir, const struct gm_expr *condition,
                                 const struct gm_expr *log_weight)
{
    return gm_select(ir, condition, log_weight, gm_real(ir, -INFINITY));
}

const struct gm_expr *gm_if_taken(const struct gm_use *use, const struct gm_expr *e)
{
    return gm_select(use->ir, use->taken, e, gm_real(use->ir, NAN));
}

struct gm_use gm_use_if(const struct gm_use *use, const struct gm_expr *condition)
{
    struct gm_use narrower = *use;
    narrower.taken = gm_and(use->ir, use->taken, condition);
    return narrower;
}

const struct gm_expr *gm_written_param(struct gm_ir *ir, const struct gm_dist *dist, int param,
                                       const struct gm_expr *e)
{
    /* A point is stored as it is, and the ends of a uniform are the edges of its support. */
    if (dist->family == &gm_point_family || dist->family == &gm_uniform_family)
        return gm_exact(ir, e, dist->family == &gm_point_family ? GM_EXACT : GM_EXACT_OUTSIDE_EXP);
    const struct gm_range range = gm_domain_range(dist->params[param].domain);
    if (range.hi == 1 && !(e->lo >= 0 && e->hi <= 1))
        return gm_exact(ir, e, GM_EXACT_OUTSIDE_EXP);
    return range.lo == 0 ? gm_exact_at_zero(ir, e) : e;
}

const struct gm_expr *gm_written_value(struct gm_ir *ir, const struct gm_law *law,
                                       const struct gm_expr *e)
{
    const bool has_no_edge =
        law->kind == GM_LAW_FAMILY && law->dist->family->support == gm_whole_line;
    return has_no_edge ? e : gm_exact(ir, e, law->is_int ? GM_EXACT : GM_EXACT_OUTSIDE_EXP);
}

const struct gm_expr *gm_checked_scale(const struct gm_use *use)
{
    struct gm_ir *ir = use->ir;
    const struct gm_expr *scale = use->law->scale;
    if (scale->lo > 0 || scale->hi < 0)
        return scale;
    return gm_require(ir, scale, scale, "a distribution cannot be scaled by 0");
}

/* Moves to the place of a parameter, and gives the place that it left. */
static struct gm_span enter_param(const struct gm_use *use, int param)
{
    const struct gm_span outer = use->ir->here;
    if (use->law->param_spans[param].source)
        use->ir->here = use->law->param_spans[param];
    return outer;
}

const struct gm_expr *gm_checked_param(const struct gm_use *use, int param)
{
    const struct gm_param *wanted = &use->law->dist->params[param];
    const struct gm_expr *written = use->law->params[param];
    const struct gm_range range = gm_domain_range(wanted->domain);
    const struct gm_span outer = enter_param(use, param);
    const struct gm_expr *checked =
        gm_within(use->ir, wanted->rank ? written->args[0] : written, range.lo, range.hi);
    use->ir->here = outer;
    return checked;
}

static const struct gm_expr *convert(const struct gm_use *use, int param)
{
    struct gm_ir *ir = use->ir;
    const struct gm_param *wanted = &use->law->dist->params[param];
    const struct gm_expr *written = use->law->params[param];
    if (wanted->conversion == GM_AS_CHOLESKY)
        return gm_cholesky(ir, written, use->law->dimension);
    const struct gm_expr *checked = gm_checked_param(use, param);
    switch (wanted->conversion) {
    case GM_AS_SQRT:
        return gm_unary(ir, GM_SQRT, checked);
    case GM_AS_INVERSE_SQRT:
        return gm_div(ir, gm_real(ir, 1), gm_unary(ir, GM_SQRT, checked));
    case GM_AS_RECIPROCAL:
        return gm_div(ir, gm_real(ir, 1), checked);
    default:
        return wanted->rank ? gm_remake(ir, written, &checked) : checked;
    }
}

const struct gm_expr *gm_converted_param(const struct gm_use *use, int param)
{
    const struct gm_span outer = enter_param(use, param);
    const struct gm_expr *converted = convert(use, param);
    use->ir->here = outer;
    return converted;
}
