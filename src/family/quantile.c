#include "family/quantile.h"

#include "family/law_parts.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

/* An int's probability counts as reaching p if it is within this share of the nearer tail. So
 * rounding does not keep quantile(cdf(k, D), D) from being k. */
static const double slack = 1e-12;

/* Scalar code */

/* It goes by the log of the nearer tail, which has all its digits. */
struct search {
    struct gm_spelling spelling;
    const double *params;
    struct gm_window window;
    bool is_upper;
    double target;
};

static double tail_at(const struct search *self, double x)
{
    const struct gm_range part = {self->is_upper ? x : -INFINITY, self->is_upper ? INFINITY : x};
    return gm_window_log_mass(self->spelling, self->params, self->window, part);
}

/* Bisects, in steps that reach a small count as soon as a large one. */
static double find_int(const struct search *self, struct gm_range ends)
{
    double below = fmax(ends.lo, -GM_MAX_INT) - 1, above = fmin(ends.hi, GM_MAX_INT);
    for (;;) {
        const double x = fmax(floor(gm_middle_double(below, above)), below + 1);
        if (x <= below || x >= above)
            return fabs(above) == GM_MAX_INT && above != ends.lo && above != ends.hi ? NAN : above;
        const double tail = tail_at(self, x + self->is_upper);
        if (isnan(tail))
            return NAN;
        *((self->is_upper ? tail <= self->target : tail >= self->target) ? &above : &below) = x;
    }
}

/* Newton's method, with a bisection wherever it does not halve the miss. */
static double find_real(const struct search *self, struct gm_range ends)
{
    double below = ends.lo, above = ends.hi, last_miss = INFINITY;
    for (double x = gm_middle_double(below, above); below < x && x < above;) {
        const double tail = tail_at(self, x);
        const double miss = self->is_upper ? self->target - tail : tail - self->target;
        if (isnan(miss) || fabs(miss) <= DBL_EPSILON)
            return isnan(miss) ? NAN : x;
        *(miss < 0 ? &below : &above) = x;
        const double density = gm_window_log_density(self->spelling, self->params, self->window, x);
        const double next = x - miss * exp(tail - density);
        const bool is_inside = below < next && next < above;
        if (fabs(miss) < 1e-11)
            return is_inside ? next : x;
        x = is_inside && fabs(miss) <= last_miss / 2 ? next : gm_middle_double(below, above);
        last_miss = fabs(miss);
    }
    return above;
}

static struct gm_range moved_range(struct gm_window window, struct gm_range range)
{
    const double a = window.shift + window.scale * range.lo;
    const double b = window.shift + window.scale * range.hi;
    return (struct gm_range){fmin(a, b), fmax(a, b)};
}

/* The first and the last of an int's values. */
static struct gm_range int_ends(struct gm_window window, struct gm_range kept)
{
    const double step = fabs(window.scale);
    return (struct gm_range){window.shift + step * ceil((kept.lo - window.shift) / step),
                             window.shift + step * floor((kept.hi - window.shift) / step)};
}

double gm_window_quantile(struct gm_spelling spelling, const double *params,
                          struct gm_window window, double p)
{
    const struct gm_family *family = spelling.family;
    double converted[GM_MAX_PARAMS];
    if (!gm_family_convert(spelling, params, converted) ||
        !gm_window_has_mass(spelling, params, window) || !(p >= 0 && p <= 1))
        return NAN;
    const struct gm_range all = moved_range(window, gm_family_support(family, converted));
    struct gm_range ends = {fmax(all.lo, window.range.lo), fmin(all.hi, window.range.hi)};
    if (family->quantile && ends.lo == all.lo && ends.hi == all.hi)
        return window.shift + window.scale * family->quantile(converted, p, window.scale < 0);
    if (family->is_int)
        ends = int_ends(window, ends);
    if (p == 0 || p == 1) {
        const double end = p == 0 ? ends.lo : ends.hi;
        return family->is_int && fabs(end) > GM_MAX_INT ? NAN : end;
    }
    struct search search = {spelling, params, window, p > 0.5, log(p > 0.5 ? 1 - p : p)};
    if (!family->is_int)
        return find_real(&search, ends);
    /* Near 1, the rounding of p itself may be a large share of the tail. */
    search.target = search.is_upper ? log(1 - p + DBL_EPSILON / 4) + slack : search.target - slack;
    return find_int(&search, ends);
}

/* Expressions */

/* Whether P(X <= x) reaches p, for an int. */
static const struct gm_expr *reaches(struct gm_ir *ir, const struct gm_law *law,
                                     const struct gm_expr *x, const struct gm_expr *p)
{
    const struct gm_expr *lower = gm_law_log_mass(ir, law, NULL, x);
    const struct gm_expr *upper = gm_law_log_mass(ir, law, gm_plus(ir, x, 1), NULL);
    const struct gm_expr *rounding =
        gm_mul(ir, gm_binary(ir, GM_LT, p, gm_real(ir, 1)), gm_real(ir, DBL_EPSILON / 4));
    const struct gm_expr *rest = gm_add(ir, gm_sub(ir, gm_real(ir, 1), p), rounding);
    const struct gm_expr *least =
        gm_clamp(ir, gm_plus(ir, gm_log_of(ir, p), -slack), -DBL_MAX, INFINITY);
    return gm_select(ir, gm_binary(ir, GM_LT, gm_real(ir, 0.5), p),
                     gm_binary(ir, GM_LE, upper, gm_plus(ir, gm_log_of(ir, rest), slack)),
                     gm_binary(ir, GM_LE, least, lower));
}

/* A categorical has no scalar code, so each of its values is tried. */
static const struct gm_expr *least_category(const struct gm_use *use, struct gm_affine_map move,
                                            const struct gm_expr *p)
{
    struct gm_ir *ir = use->ir;
    const struct gm_law moved = {.kind = GM_LAW_AFFINE,
                                 .is_int = true,
                                 .inner = use->law,
                                 .shift = move.shift,
                                 .scale = move.scale};
    const struct gm_law kept = {.kind = GM_LAW_TRUNCATED,
                                .is_int = true,
                                .inner = &moved,
                                .lo = use->ends.lo,
                                .hi = use->ends.hi};
    const struct gm_index *k = gm_index_new(ir, "k", 1, (double)use->law->dimension);
    const struct gm_expr *x = gm_moved(ir, move, gm_index_value(ir, k));
    const struct gm_expr *term =
        gm_select(ir, reaches(ir, &kept, x, p), x, gm_reduction_identity(ir, GM_LEAST));
    return gm_within(ir, gm_reduce(ir, GM_LEAST, k, term), -GM_MAX_INT, GM_MAX_INT);
}

static const struct gm_expr *of_family(const struct gm_use *use, struct gm_affine_map move,
                                       const struct gm_expr *p)
{
    struct gm_ir *ir = use->ir;
    const struct gm_family *family = use->law->spelling.family;
    if (family->tails)
        return gm_call_quantile(use, move, p);
    if (!family->is_point)
        return least_category(use, move, p);
    const struct gm_expr *x = gm_moved(ir, move, use->law->params[0]);
    return gm_require(ir, gm_both(ir, gm_is_between(ir, 0, p, 1), gm_ends_have(ir, use->ends, x)),
                      x, GM_POINT_OUTSIDE);
}

/* Of `law` after `move`, truncated to the use's ends. */
static const struct gm_expr *of_law(struct gm_use use, const struct gm_law *law,
                                    struct gm_affine_map move, const struct gm_expr *p)
{
    struct gm_ir *ir = use.ir;
    const struct gm_span outer = gm_enter_span(ir, law->span);
    const struct gm_expr *result;
    use.law = law;
    if (law->kind == GM_LAW_AFFINE) {
        const struct gm_expr *scale = gm_require(ir, law->scale, law->scale, GM_SCALED_BY_ZERO);
        const struct gm_affine_map inner = {gm_moved(ir, move, law->shift),
                                            gm_mul(ir, move.scale, scale)};
        result = of_law(use, law->inner, inner, p);
    } else if (law->kind == GM_LAW_TRUNCATED) {
        use.ends = gm_moved_ends(&use, move);
        result = of_law(use, law->inner, move, p);
    } else if (law->kind == GM_LAW_CHOICE) {
        const struct gm_expr *a = of_law(gm_use_if(&use, law->condition), law->inner, move, p);
        const struct gm_expr *b =
            of_law(gm_use_if(&use, gm_not(ir, law->condition)), law->other, move, p);
        result = gm_select(ir, law->condition, a, b);
    } else {
        result = of_family(&use, move, p);
    }
    ir->here = outer;
    return result;
}

const struct gm_expr *gm_law_quantile(struct gm_ir *ir, const struct gm_law *law,
                                      const struct gm_expr *p)
{
    const struct gm_use use = gm_whole_use(ir, NULL);
    p = gm_require(ir, gm_is_between(ir, 0, p, 1), p, "p of quantile must be between 0 and 1");
    return of_law(use, gm_law_merged(ir, law), (struct gm_affine_map){gm_int(ir, 0), gm_int(ir, 1)},
                  p);
}
