#include "check/probe.h"

#include <math.h>

enum { REPEATS = 8 };
static const double tolerance = 1e-6;
/* A difference must be this many times what shaking the numbers makes of it. */
static const double margin = 8;
/* A move with lower log odds than this may be forbidden by rounding alone. */
static const double least_log_odds = -20;

static const struct gm_reading holds = {.outcome = GM_HOLDS};
static const char no_number[] = "a log density was not a finite number";
static const char point_mass[] = "a conditional is a point at one state and not at another";
static const char no_closed_form[] = "a term with no closed form does not cancel";
static const char rounding[] = "rounding hides the difference";

static struct gm_reading skipped(const char *reason)
{
    return (struct gm_reading){.outcome = GM_SKIPPED, .reason = reason};
}

/* `forbidder` gives no chance to what the other side gives the log odds `delta`. */
static struct gm_reading forbidden(const struct gm_move *forbidder, double delta)
{
    if (!(delta > least_log_odds))
        return skipped(rounding);
    return (struct gm_reading){.outcome = GM_FORBIDDEN, .a = delta, .forbidder = forbidder};
}

/* Whether `a` equals `b`, where `scale` is the size of what they were made from. Skipped unless
 * `stand_in`, the same difference for gm_stand_in_term(), is 0. */
static struct gm_reading compared(double a, double b, double scale, double stand_in)
{
    if (!isfinite(scale))
        return skipped(no_number);
    if (!(fabs(stand_in) <= tolerance / 100))
        return skipped(no_closed_form);
    const bool is_equal = fabs(a - b) <= tolerance * (1 + scale);
    return (struct gm_reading){
        .outcome = is_equal ? GM_HOLDS : GM_DIFFERS, .a = a, .b = b, .scale = scale};
}

bool gm_can_start(struct gm_change change, const struct gm_move *move, struct gm_reading *why)
{
    *why = change.from == -INFINITY
               ? (struct gm_reading){.outcome = GM_IMPOSSIBLE, .forbidder = move}
               : skipped(no_number);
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
        return skipped(point_mass);
    if (after.from == -INFINITY || after.to == -INFINITY)
        return forbidden(a, -fabs(before.delta));
    return compared(before.delta, after.delta, fabs(before.delta) + fabs(after.delta),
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
        return isfinite(after.from) ? holds : skipped(no_number);
    const struct gm_change before = gm_move_weigh(state, b);
    if (!gm_can_start(before, b, &why))
        return why;
    return before.is_point_mass == after.is_point_mass ? forbidden(b, of_a.delta)
                                                       : skipped(point_mass);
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
        return skipped(point_mass);
    if (b_second.from == -INFINITY)
        return forbidden(b, a_first.delta);
    if (a_second.from == -INFINITY)
        return forbidden(a, b_first.delta);
    if (a_second.delta == -INFINITY && b_second.delta == -INFINITY)
        return holds;
    if (a_second.delta == -INFINITY || b_second.delta == -INFINITY) {
        const bool by_a = a_second.delta == -INFINITY;
        const double allowed = by_a ? b_second.delta : a_second.delta;
        const double implied = allowed + (by_a ? 1 : -1) * (a_first.delta - b_first.delta);
        why = isfinite(allowed) ? forbidden(by_a ? a : b, fmin(allowed, implied))
                                : skipped(no_number);
        why.needs_both = true;
        return why;
    }
    return compared(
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
        return forbidden(NULL, own.delta);
    if (!gm_can_start(own, probe->a, &why) || !gm_can_start(joint, NULL, &why))
        return why;
    return compared(own.delta, joint.delta, fabs(own.delta) + fabs(joint.delta),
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
        return skipped(point_mass);
    if (isfinite(reduced.from) && reduced.to == -INFINITY)
        return forbidden(probe->b, full.delta);
    if (!gm_can_start(reduced, probe->b, &why))
        return why;
    const struct gm_integrated_density before = gm_integral_density(state, probe->left_out);
    gm_move_do(state, probe->a);
    const struct gm_integrated_density after = gm_integral_density(state, probe->left_out);
    gm_move_undo(state, probe->a);
    if (before.point_masses != after.point_masses)
        return skipped(point_mass);
    const double rest = after.log - before.log;
    return compared(full.delta, reduced.delta + rest,
                    fabs(full.delta) + fabs(reduced.delta) + fabs(rest),
                    full.stand_in - reduced.stand_in);
}

static struct gm_reading read_breadth(struct gm_check_state *state, const struct gm_probe *probe)
{
    const struct gm_change own = gm_move_weigh(state, probe->a);
    if (own.delta != -INFINITY || own.is_point_mass)
        return holds;
    const double delta = gm_joint_weigh(state, probe->joint, probe->a).delta;
    return isfinite(delta) ? forbidden(probe->a, delta) : holds;
}

/* Whether a transition that starts from its target's old value keeps the joint as it is.
 *
 * Detailed balance is enough for a transition to be right, but is not needed. Without it, the
 * probability that flows into one value from all others is added up, and held against the joint.
 * The sum may miss some values, so only one that is too large is a fault. Every wrong transition
 * has a value with too large a sum, as the total probability is kept. */

enum { INT_REACH = 128, REAL_REACH = 200 };
static const double spacing = 0.03, int_tolerance = 1e-5, real_tolerance = 1e-3;

static const char has_no_density[] = "a step of it has no density, as with a point";
static const struct gm_reading irreversible = {
    GM_SKIPPED, .is_doubtful = true,
    .reason = "it is not reversible under the joint, so the probes cannot show that it is right"};

struct flow {
    struct gm_check_state *state;
    const struct gm_probe *probe;
    double end; /* the joint's log odds of the probe's move */
};

/* From `value` to the end of the move, as a share of the joint's density there. */
static double flow_from(const struct flow *flow, double value)
{
    const struct gm_move *whole = flow->probe->a;
    const struct gm_move detour = {whole->site, whole->from, &value, NULL};
    if (!gm_may_hold(whole->site.conditional->array, value))
        return 0;
    gm_move_do(flow->state, &detour);
    const double step = gm_site_log_density(flow->state, whole->site, whole->to);
    gm_move_undo(flow->state, &detour);
    if (!isfinite(step))
        return 0;
    const double odds = gm_joint_weigh(flow->state, flow->probe->joint, &detour).delta;
    return isfinite(odds) ? exp(step + odds - flow->end) : 0;
}

/* For a real, the grid widens away from the move, and second differences bound the error, at jumps
 * and spikes too. */
static struct gm_reading read_inflow(const struct flow *flow)
{
    const struct gm_move *move = flow->probe->a;
    const bool is_int = move->site.conditional->array->is_int;
    const double end = *move->to, scale = fabs(end - *move->from);
    double sum = 0, error = is_int ? int_tolerance : real_tolerance, last = 0, last_rise = 0;
    for (int i = -INT_REACH; is_int && i <= INT_REACH; i++)
        sum += flow_from(flow, end + i);
    for (int i = -REAL_REACH; !is_int && i <= REAL_REACH; i++) {
        const double u = (i + 0.5) * spacing;
        const double term = flow_from(flow, end + scale * sinh(u)) * scale * cosh(u) * spacing;
        sum += term;
        error += fabs(term - last - last_rise);
        last_rise = term - last;
        last = term;
    }
    if (sum - error > 1)
        return (struct gm_reading){.outcome = GM_DIFFERS, .a = sum, .b = 1};
    return is_int && sum + error >= 1 ? holds : irreversible;
}

/* One reading of a GM_FLOW probe, whose law is normalised. If it differs, `a` is the density that
 * one step from the joint gives to the end of the move, as a multiple of the joint's own. */
static struct gm_reading read_flow(struct gm_check_state *state, const struct gm_probe *probe)
{
    const struct gm_move *move = probe->a;
    const struct gm_change joint = gm_joint_weigh(state, probe->joint, move);
    const double forth = gm_site_log_density(state, move->site, move->to);
    if (isfinite(joint.from) && joint.to == -INFINITY)
        return forbidden(NULL, move->site.conditional->array->is_int ? forth : 0);
    struct gm_reading reading;
    if (!gm_can_start(joint, NULL, &reading))
        return reading;
    gm_move_do(state, move);
    const double back = gm_site_log_density(state, move->site, move->from);
    gm_move_undo(state, move);
    if (!isfinite(forth) || isnan(back))
        return skipped(has_no_density);
    reading =
        compared(forth - back, joint.delta, fabs(forth - back) + fabs(joint.delta), joint.stand_in);
    if (reading.outcome == GM_HOLDS || (reading.outcome == GM_SKIPPED && back != -INFINITY))
        return reading;
    if (move->site.conditional->width > 1)
        return irreversible;
    return read_inflow(&(struct flow){state, probe, joint.delta});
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
        return isnan(gm_move_weigh(state, probe->a).from) ? forbidden(probe->a, 0) : holds;
    case GM_BREADTH:
        return read_breadth(state, probe);
    case GM_FLOW:
        return read_flow(state, probe);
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
    return outlasts_shaking(state, probe, reading) ? reading : skipped(rounding);
}
