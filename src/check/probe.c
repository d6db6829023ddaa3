#include "check/probe.h"

#include "check/flow.h"

#include <math.h>

enum { REPEATS = 8 };
static const double tolerance = 1e-6;
/* A difference must be this many times what shaking the numbers makes of it. */
static const double margin = 8;
/* A move with lower log odds than this may be forbidden by rounding alone. */
static const double least_log_odds = -20;

static const char no_number[] = "a log density was not a finite number";
static const char point_mass[] = "a conditional is a point at one state and not at another";
static const char no_closed_form[] = "a term with no closed form does not cancel";
static const char rounding[] = "rounding hides the difference";

struct gm_reading gm_skipped(const char *reason)
{
    return (struct gm_reading){.outcome = GM_SKIPPED, .reason = reason};
}

struct gm_reading gm_forbidden(const struct gm_move *forbidder, double delta)
{
    if (!(delta > least_log_odds))
        return gm_skipped(rounding);
    return (struct gm_reading){.outcome = GM_FORBIDDEN, .a = delta, .forbidder = forbidder};
}

struct gm_reading gm_compared(double a, double b, double scale, double stand_in)
{
    if (!isfinite(scale))
        return gm_skipped(no_number);
    if (!(fabs(stand_in) <= tolerance / 100))
        return gm_skipped(no_closed_form);
    const bool holds = fabs(a - b) <= tolerance * (1 + scale);
    return (struct gm_reading){
        .outcome = holds ? GM_HOLDS : GM_DIFFERS, .a = a, .b = b, .scale = scale};
}

bool gm_can_start(struct gm_change change, const struct gm_move *move, struct gm_reading *why)
{
    *why = change.from == -INFINITY
               ? (struct gm_reading){.outcome = GM_IMPOSSIBLE, .forbidder = move}
               : gm_skipped(no_number);
    return isfinite(change.delta);
}

static struct gm_change weigh_after(struct gm_check_state *state, const struct gm_move *first,
                                    const struct gm_move *move)
{
    gm_move_do(state, first);
    const struct gm_change change = gm_move_weigh(state, move);
    gm_move_undo(state, first);
    return change;
}

static struct gm_reading read_own_value(struct gm_check_state *state, const struct gm_move *a)
{
    struct gm_reading why;
    const struct gm_change before = gm_move_weigh(state, a);
    if (!gm_can_start(before, a, &why))
        return why;
    const struct gm_change after = weigh_after(state, a, a);
    if (before.is_point_mass != after.is_point_mass)
        return gm_skipped(point_mass);
    if (after.from == -INFINITY || after.to == -INFINITY)
        return gm_forbidden(a, -fabs(before.delta));
    return gm_compared(before.delta, after.delta, fabs(before.delta) + fabs(after.delta),
                       before.stand_in - after.stand_in);
}

static struct gm_reading read_support(struct gm_check_state *state, const struct gm_move *a,
                                      const struct gm_move *b)
{
    struct gm_reading why;
    const struct gm_change of_a = gm_move_weigh(state, a);
    if (!gm_can_start(of_a, a, &why))
        return why;
    const struct gm_change after = weigh_after(state, a, b);
    if (after.from != -INFINITY)
        return isfinite(after.from) ? (struct gm_reading){.outcome = GM_HOLDS}
                                    : gm_skipped(no_number);
    const struct gm_change before = gm_move_weigh(state, b);
    if (!gm_can_start(before, b, &why))
        return why;
    return before.is_point_mass == after.is_point_mass ? gm_forbidden(b, of_a.delta)
                                                       : gm_skipped(point_mass);
}

static struct gm_reading read_pair(struct gm_check_state *state, const struct gm_move *a,
                                   const struct gm_move *b)
{
    struct gm_reading why;
    const struct gm_change a_first = gm_move_weigh(state, a), b_first = gm_move_weigh(state, b);
    if (!gm_can_start(a_first, a, &why) || !gm_can_start(b_first, b, &why))
        return why;
    const struct gm_change a_second = weigh_after(state, b, a), b_second = weigh_after(state, a, b);
    if (a_first.is_point_mass != a_second.is_point_mass ||
        b_first.is_point_mass != b_second.is_point_mass)
        return gm_skipped(point_mass);
    if (b_second.from == -INFINITY)
        return gm_forbidden(b, a_first.delta);
    if (a_second.from == -INFINITY)
        return gm_forbidden(a, b_first.delta);
    if (a_second.delta == -INFINITY && b_second.delta == -INFINITY)
        return (struct gm_reading){.outcome = GM_HOLDS};
    if (a_second.delta == -INFINITY || b_second.delta == -INFINITY) {
        const bool by_a = a_second.delta == -INFINITY;
        const double allowed = by_a ? b_second.delta : a_second.delta;
        const double implied = allowed + (by_a ? 1 : -1) * (a_first.delta - b_first.delta);
        why = isfinite(allowed) ? gm_forbidden(by_a ? a : b, fmin(allowed, implied))
                                : gm_skipped(no_number);
        why.needs_both = true;
        return why;
    }
    return gm_compared(
        a_second.delta - a_first.delta, b_second.delta - b_first.delta,
        fabs(a_first.delta) + fabs(a_second.delta) + fabs(b_first.delta) + fabs(b_second.delta),
        (a_second.stand_in - a_first.stand_in) - (b_second.stand_in - b_first.stand_in));
}

static struct gm_reading read_joint(struct gm_check_state *state, const struct gm_probe *probe)
{
    struct gm_reading why;
    const struct gm_change own = gm_move_weigh(state, probe->a);
    const struct gm_change joint = gm_joint_weigh(state, probe->joint, probe->a);
    if (isfinite(joint.from) && joint.to == -INFINITY && own.delta > -INFINITY)
        return gm_forbidden(NULL, own.delta);
    if (!gm_can_start(own, probe->a, &why) || !gm_can_start(joint, NULL, &why))
        return why;
    return gm_compared(own.delta, joint.delta, fabs(own.delta) + fabs(joint.delta),
                       own.stand_in - joint.stand_in);
}

static struct gm_reading read_reduced(struct gm_check_state *state, const struct gm_probe *probe)
{
    struct gm_reading why;
    const struct gm_change full = gm_move_weigh(state, probe->a);
    if (!gm_can_start(full, probe->a, &why))
        return why;
    const struct gm_change reduced = gm_move_weigh(state, probe->b);
    if (full.is_point_mass != reduced.is_point_mass)
        return gm_skipped(point_mass);
    if (isfinite(reduced.from) && reduced.to == -INFINITY)
        return gm_forbidden(probe->b, full.delta);
    if (!gm_can_start(reduced, probe->b, &why))
        return why;
    const struct gm_density before = gm_integral_density(state, probe->left_out);
    gm_move_do(state, probe->a);
    const struct gm_density after = gm_integral_density(state, probe->left_out);
    gm_move_undo(state, probe->a);
    if (before.point_masses != after.point_masses)
        return gm_skipped(point_mass);
    const double rest = after.log - before.log;
    return gm_compared(full.delta, reduced.delta + rest,
                       fabs(full.delta) + fabs(reduced.delta) + fabs(rest),
                       full.stand_in - reduced.stand_in);
}

static struct gm_reading read_validity(struct gm_check_state *state, const struct gm_move *a)
{
    return isnan(gm_move_weigh(state, a).from) ? gm_forbidden(a, 0)
                                               : (struct gm_reading){.outcome = GM_HOLDS};
}

static struct gm_reading read_breadth(struct gm_check_state *state, const struct gm_probe *probe)
{
    const struct gm_change own = gm_move_weigh(state, probe->a);
    if (own.delta != -INFINITY || own.is_point_mass)
        return (struct gm_reading){.outcome = GM_HOLDS};
    const double delta = gm_joint_weigh(state, probe->joint, probe->a).delta;
    return isfinite(delta) ? gm_forbidden(probe->a, delta)
                           : (struct gm_reading){.outcome = GM_HOLDS};
}

static struct gm_reading read_once(struct gm_check_state *state, const struct gm_probe *probe)
{
    switch (probe->identity) {
    case GM_OWN_VALUE:
        return read_own_value(state, probe->a);
    case GM_SUPPORT:
        return read_support(state, probe->a, probe->b);
    case GM_PAIR:
        return read_pair(state, probe->a, probe->b);
    case GM_JOINT:
        return read_joint(state, probe);
    case GM_VALIDITY:
        return read_validity(state, probe->a);
    case GM_BREADTH:
        return read_breadth(state, probe);
    case GM_FLOW:
        return gm_read_flow(state, probe);
    default:
        return read_reduced(state, probe);
    }
}

static bool outlasts_shaking(struct gm_check_state *state, const struct gm_probe *probe,
                             struct gm_reading first)
{
    const bool differs = first.outcome == GM_DIFFERS;
    const double difference = first.a - first.b;
    const double excess = fabs(difference) - tolerance * (1 + first.scale);
    bool outlasts = true;
    state->shake = differs ? GM_SHAKE_INWARDS : GM_SHAKE_BOTH_WAYS;
    for (int i = 0; outlasts && i < REPEATS; i++) {
        const struct gm_reading again = read_once(state, probe);
        outlasts = again.outcome == first.outcome &&
                   (!differs || margin * fabs(again.a - again.b - difference) < excess);
    }
    state->shake = GM_STILL;
    return outlasts;
}

struct gm_reading gm_probe_run(struct gm_check_state *state, const struct gm_probe *probe)
{
    const struct gm_reading reading = read_once(state, probe);
    if (reading.outcome == GM_HOLDS || reading.outcome == GM_SKIPPED)
        return reading;
    return outlasts_shaking(state, probe, reading) ? reading : gm_skipped(rounding);
}
