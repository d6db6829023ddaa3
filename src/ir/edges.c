#include "ir/edges.h"

#include "dist/special.h"
#include "ir/law_parts.h"

#include <float.h>
#include <math.h>

enum end { AT_ZERO, AT_ONE, AT_INFINITY };

/* Near that end, the density is distance^(power - 1), with the distance from infinity taken as
 * 1 / x. That holds while the parameter `other` is between `least` and `most`. */
static const struct {
    const struct gm_family *family;
    enum end end;
    int param, other;
    double factor, least, most;
} powers[] = {
    {&gm_gamma_family, AT_ZERO, 0, 1, 1, 0x1p-700, 0x1p700},
    {&gm_chi_square_family, AT_ZERO, 0, 0, 0.5, 0, INFINITY},
    {&gm_inv_gamma_family, AT_INFINITY, 0, 1, 1, 0, 0x1p700},
    {&gm_beta_family, AT_ZERO, 0, 1, 1, 0, 0x1p700},
    {&gm_beta_family, AT_ONE, 1, 0, 1, 0, 0x1p30},
    {&gm_dirichlet_family, AT_ZERO, 0, 0, 1, 0, INFINITY},
};

/* From these powers up, a draw comes that near with a chance under 1e-12 or so. */
static const double safe_power[] = {[AT_ZERO] = 0.1, [AT_ONE] = 1, [AT_INFINITY] = 0.1};

/* `power` where `x` lies between the two numbers, else 0. */
static const struct gm_expr *if_between(struct gm_ir *ir, double lo, const struct gm_expr *x,
                                        double hi, const struct gm_expr *power)
{
    const struct gm_ends ends = {gm_real(ir, lo), gm_real(ir, hi)};
    return gm_equals(power, 0) ? power
                               : gm_select(ir, gm_ends_have(ir, ends, x), power, gm_real(ir, 0));
}

static const struct gm_expr *family_power(struct gm_ir *ir, const struct gm_law *law, enum end end,
                                          const struct gm_expr *position)
{
    for (size_t i = 0; i < GM_COUNT(powers); i++) {
        const struct gm_expr *param = law->params[powers[i].param];
        if (powers[i].family != law->dist->family || powers[i].end != end ||
            param->lo * powers[i].factor >= safe_power[end])
            continue;
        if (law->rank)
            return gm_substitute(ir, param->args[0], param->loop, &position);
        return if_between(ir, powers[i].least, law->params[powers[i].other], powers[i].most,
                          gm_mul(ir, param, gm_real(ir, powers[i].factor)));
    }
    return gm_real(ir, 0);
}

/* 0 where the law has none. `position` is that of the element, if the law is of a vector. */
static const struct gm_expr *power_of(struct gm_ir *ir, const struct gm_law *law, enum end end,
                                      const struct gm_expr *position)
{
    if (law->kind == GM_LAW_FAMILY)
        return family_power(ir, law, end, position);
    const struct gm_expr *power =
        law->inner ? power_of(ir, law->inner, end, position) : gm_real(ir, 0);
    if (law->kind == GM_LAW_CHOICE) {
        const struct gm_expr *other = power_of(ir, law->other, end, position);
        return gm_equals(power, 0) && gm_equals(other, 0)
                   ? power
                   : gm_select(ir, law->condition, power, other);
    }
    if (law->kind == GM_LAW_TRUNCATED && end == AT_ZERO)
        return if_between(ir, -INFINITY, law->lo, 0,
                          if_between(ir, GM_NEAR_ZERO, law->hi, INFINITY, power));
    if (law->kind == GM_LAW_TRUNCATED && end == AT_ONE)
        return if_between(ir, 1, law->hi, INFINITY,
                          if_between(ir, -INFINITY, law->lo, 1 - GM_NEAR_ONE, power));
    if (law->kind == GM_LAW_TRUNCATED)
        return if_between(ir, INFINITY, law->hi, INFINITY,
                          if_between(ir, -INFINITY, law->lo, 1 / GM_NEAR_ZERO, power));
    if (law->kind != GM_LAW_AFFINE)
        return power;
    /* 1 - x changes the ends over, and a scale leaves 0 and infinity where they are. */
    if (gm_equals(law->shift, 1) && gm_equals(law->scale, -1) && end != AT_INFINITY)
        return end == AT_ONE ? power_of(ir, law->inner, AT_ZERO, position) : gm_real(ir, 0);
    return end != AT_ONE && gm_equals(law->shift, 0)
               ? if_between(ir, 0x1p-100, law->scale, 0x1p100, power)
               : gm_real(ir, 0);
}

static bool has_dirichlet_near_one(const struct gm_law *law)
{
    if (law->kind == GM_LAW_CHOICE)
        return has_dirichlet_near_one(law->inner) || has_dirichlet_near_one(law->other);
    return law->dist->family == &gm_dirichlet_family && law->dimension > 1 &&
           law->params[0]->lo * (double)(law->dimension - 1) < safe_power[AT_ONE];
}

bool gm_law_reaches_edge(struct gm_ir *ir, const struct gm_law *law, enum gm_edge edge)
{
    if (law->is_int || law->kind == GM_LAW_DENSITY)
        return false;
    if (law->rank && edge == GM_LOG_OF_COMPLEMENT)
        return has_dirichlet_near_one(law);
    const struct gm_expr *any =
        gm_index_value(ir, gm_index_new(ir, "k", 1, (double)law->dimension));
    law = gm_law_merged(ir, law);
    if (edge == GM_LOG_OF_COMPLEMENT)
        return !gm_equals(power_of(ir, law, AT_ONE, any), 0);
    return !gm_equals(power_of(ir, law, AT_ZERO, any), 0) ||
           !gm_equals(power_of(ir, law, AT_INFINITY, any), 0);
}

/* These two are functions, and not arithmetic, since then they cost nothing where not needed. */

/* From the log of the nearness, and the power. */
static double draw_beyond(const struct gm_function *self, const struct gm_lane *lane,
                          const double *args)
{
    (void)self;
    const double beyond = fmin(gm_draw_unit_exponential(lane->stream) / args[1], 1e300);
    return args[0] + copysign(beyond, args[0]);
}

/* From the true log, and the edge. */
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
    .name = "true log", .is_random = true, .apply = draw_beyond};
static const struct gm_function value_function = {.name = "value of a true log",
                                                  .apply = nearest_value};

const struct gm_expr *gm_draw_true_log(struct gm_ir *ir, const struct gm_update *update,
                                       const struct gm_loop *loop, enum gm_edge edge)
{
    const struct gm_law *law = gm_law_merged(ir, update->law);
    const struct gm_loop each = gm_loop_join(loop, &update->target.slice);
    const struct gm_expr *x = update->value, *result = gm_real(ir, 0);
    for (enum end end = AT_ZERO; end <= AT_INFINITY; end++) {
        const struct gm_expr *power =
            power_of(ir, law, end, gm_loop_position(ir, &update->target.slice));
        if ((end == AT_ONE) != (edge == GM_LOG_OF_COMPLEMENT) || gm_equals(power, 0))
            continue;
        const double near = end == AT_ZERO  ? GM_NEAR_ZERO
                            : end == AT_ONE ? GM_NEAR_ONE
                                            : 1 / GM_NEAR_ZERO;
        const struct gm_expr *limit = gm_real(ir, end == AT_ONE ? 1 - near : near);
        const struct gm_expr *is_near =
            end == AT_ZERO ? gm_binary(ir, GM_LT, x, limit) : gm_binary(ir, GM_LT, limit, x);
        is_near = gm_and(ir, is_near, gm_binary(ir, GM_LT, gm_real(ir, 0), power));
        const struct gm_expr *args[] = {
            gm_ticket(ir, &each), gm_select(ir, is_near, gm_real(ir, log(near)), gm_real(ir, NAN)),
            power};
        result = gm_select(ir, is_near, gm_apply(ir, &draw_function, GM_COUNT(args), args), result);
    }
    return result;
}

const struct gm_expr *gm_value_of_true_log(struct gm_ir *ir, const struct gm_expr *true_log,
                                           enum gm_edge edge, const struct gm_expr *value)
{
    const struct gm_expr *args[] = {gm_select(ir, true_log, true_log, gm_real(ir, NAN)),
                                    gm_int(ir, edge)};
    return gm_select(ir, true_log, gm_apply(ir, &value_function, GM_COUNT(args), args), value);
}
