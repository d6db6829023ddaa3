#include "family/edges.h"

#include "family/law_parts.h"
#include "family/samplers.h"
#include "family/special.h"

#include <float.h>
#include <math.h>

/* The values that count as near each end. */
static const struct gm_range near[] = {[GM_AT_ZERO] = {0, GM_NEAR_ZERO},
                                       [GM_AT_ONE] = {1 - GM_NEAR_ONE, 1},
                                       [GM_AT_INFINITY] = {1 / GM_NEAR_ZERO, INFINITY}};

/* From these powers up, a draw comes that near with a chance under 1e-12 or so. */
static const double safe_power[] = {[GM_AT_ZERO] = 0.1, [GM_AT_ONE] = 1, [GM_AT_INFINITY] = 0.1};

/* A gm_power as expressions. `power` is NaN in a branch of the law that has none. */
struct power {
    const struct gm_expr *power, *other; /* both NULL if no branch has one */
};

/* The power where `x` is from `lo` to `hi`, and else none. */
static struct power if_between(struct gm_ir *ir, double lo, const struct gm_expr *x, double hi,
                               struct power power)
{
    if (power.power)
        power.power = gm_select(ir, gm_is_between(ir, lo, x, hi), power.power, gm_real(ir, NAN));
    return power.power && power.power->op == GM_CONSTANT && power.power->may_fail
               ? (struct power){0}
               : power;
}

static struct power family_power(struct gm_ir *ir, const struct gm_law *law, enum gm_end end,
                                 const struct gm_expr *position)
{
    const struct gm_power *power = &law->spelling.family->powers[end];
    const struct gm_expr *param = law->params[power->param];
    if (power->factor == 0 || param->lo * power->factor >= safe_power[end])
        return (struct power){0};
    if (law->rank)
        return (struct power){gm_substitute(ir, param->args[0], param->loop, &position),
                              gm_real(ir, 1)};
    return (struct power){gm_mul(ir, param, gm_real(ir, power->factor)), law->params[power->other]};
}

static struct power either_power(struct gm_ir *ir, const struct gm_expr *condition, struct power a,
                                 struct power b)
{
    const struct gm_expr *none = gm_real(ir, NAN);
    if (!a.power && !b.power)
        return a;
    return (struct power){
        gm_select(ir, condition, a.power ? a.power : none, b.power ? b.power : none),
        a.power && b.power ? gm_select(ir, condition, a.other, b.other)
        : a.power          ? a.other
                           : b.other};
}

/* `position` is that of the element, if the law is of a vector. */
static struct power power_of(struct gm_ir *ir, const struct gm_law *law, enum gm_end end,
                             const struct gm_expr *position)
{
    if (law->kind == GM_LAW_FAMILY)
        return family_power(ir, law, end, position);
    if (law->kind == GM_LAW_DENSITY)
        return (struct power){0};
    const struct power power = power_of(ir, law->inner, end, position);
    if (law->kind == GM_LAW_CHOICE)
        return either_power(ir, law->condition, power, power_of(ir, law->other, end, position));
    if (law->kind == GM_LAW_TRUNCATED) {
        /* The range must hold all that is near the end. */
        return if_between(ir, -INFINITY, law->lo, near[end].lo,
                          if_between(ir, near[end].hi, law->hi, INFINITY, power));
    }
    /* 1 - x changes the ends over, and a scale leaves 0 and infinity where they are. */
    if (gm_equals(law->shift, 1) && gm_equals(law->scale, -1) && end == GM_AT_ONE)
        return power_of(ir, law->inner, GM_AT_ZERO, position);
    return end != GM_AT_ONE && gm_equals(law->shift, 0)
               ? if_between(ir, 0x1p-100, law->scale, 0x1p100, power)
               : (struct power){0};
}

/* An element of a vector is near 1 where all the others are near 0. */
static bool has_share_near_one(const struct gm_law *law)
{
    if (law->kind == GM_LAW_CHOICE)
        return has_share_near_one(law->inner) || has_share_near_one(law->other);
    const struct gm_power *power = &law->spelling.family->powers[GM_AT_ZERO];
    return power->factor != 0 && law->dimension > 1 &&
           law->params[power->param]->lo * power->factor * (double)(law->dimension - 1) <
               safe_power[GM_AT_ONE];
}

bool gm_reaches_edge(struct gm_ir *ir, const struct gm_law *law, enum gm_edge edge)
{
    if (law->is_int || law->kind == GM_LAW_DENSITY)
        return false;
    if (law->rank && edge == GM_LOG_OF_COMPLEMENT)
        return has_share_near_one(law);
    const struct gm_expr *any =
        gm_index_value(ir, gm_index_new(ir, "k", 1, (double)law->dimension));
    law = gm_law_merged(ir, law);
    if (edge == GM_LOG_OF_COMPLEMENT)
        return power_of(ir, law, GM_AT_ONE, any).power;
    return power_of(ir, law, GM_AT_ZERO, any).power || power_of(ir, law, GM_AT_INFINITY, any).power;
}

/* These two are called functions, since a call is skipped where an argument is NaN. */

/* Its arguments are the value, the power and the other parameter. */
static double draw_true_log(const struct gm_function *self, const struct gm_lane *lane,
                            const double *args)
{
    (void)self;
    const bool is_near_one = args[0] > 0.5 && args[0] < 2;
    /* A power of 0 is a structural zero, whose log is that of the value itself. */
    if (args[1] == 0)
        return NAN;
    if (is_near_one ? args[2] > 0x1p30 : fabs(log2(args[2])) > 700)
        return NAN;
    const double beyond = fmin(gm_draw_unit_exponential(lane->stream) / args[1], 1e300);
    return (args[0] < 2 ? 1 : -1) * (log(is_near_one ? GM_NEAR_ONE : GM_NEAR_ZERO) - beyond);
}

/* The nearest double that a true log allows. Its arguments are the log and the edge. */
static double nearest_value(const struct gm_function *self, const struct gm_lane *lane,
                            const double *args)
{
    (void)self;
    (void)lane;
    return args[1] == GM_LOG_OF_COMPLEMENT
               ? fmin(-expm1(args[0]), GM_BELOW_ONE)
               : gm_range_clamp((struct gm_range){DBL_MIN, DBL_MAX}, exp(args[0]));
}

static const struct gm_function draw_function = {
    .name = "true log", .is_random = true, .apply = draw_true_log};
static const struct gm_function value_function = {.name = "value of a true log",
                                                  .apply = nearest_value};

const struct gm_expr *gm_draw_true_log(struct gm_ir *ir, const struct gm_update *update,
                                       const struct gm_loop *loop, enum gm_edge edge)
{
    const struct gm_law *law = gm_law_merged(ir, update->law);
    const struct gm_loop each = gm_loop_join(loop, &update->target.slice);
    const struct gm_expr *result = NULL;
    for (enum gm_end end = GM_AT_ZERO; end <= GM_AT_INFINITY; end++) {
        const struct power power =
            power_of(ir, law, end, gm_loop_position(ir, &update->target.slice));
        if ((end == GM_AT_ONE) != (edge == GM_LOG_OF_COMPLEMENT) || !power.power)
            continue;
        const struct gm_expr *args[] = {gm_ticket(ir, &each),
                                        gm_within(ir, update->value, near[end].lo, near[end].hi),
                                        power.power, power.other};
        const struct gm_expr *drawn = gm_apply(ir, &draw_function, GM_COUNT(args), args);
        result = result ? gm_else(ir, result, drawn) : drawn;
    }
    /* As a row, it is drawn once for all the updates that go through the slice. */
    const struct gm_loop *slice = &update->target.slice, fresh = gm_loop_copy(ir, slice);
    return slice->count ? gm_pick(ir, gm_rename_bound(ir, gm_row(ir, slice, result), &fresh),
                                  gm_loop_position(ir, slice))
                        : result;
}

const struct gm_expr *gm_value_of_true_log(struct gm_ir *ir, const struct gm_expr *true_log,
                                           enum gm_edge edge)
{
    const struct gm_expr *args[] = {true_log, gm_int(ir, edge)};
    return gm_apply(ir, &value_function, GM_COUNT(args), args);
}
