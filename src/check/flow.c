/* Detailed balance is enough for a transition to be right, but is not needed. Without it, the
 * probability that flows into one value from all others is added up, and held against the joint.
 * The sum may miss some values, so only one that is too large is a fault. Every wrong transition
 * has a value with too large a sum, as the total probability is kept. */
#include "check/flow.h"

#include <math.h>

enum { INT_REACH = 128, REAL_REACH = 200 };
static const double spacing = 0.03, int_tolerance = 1e-5, real_tolerance = 1e-3;

static const char has_no_density[] = "a step of it has no density, as with a point";
static const char irreversible[] =
    "it is not reversible under the joint, so the probes cannot show that it is right";

struct flow {
    struct gm_check_state *state;
    const struct gm_probe *probe;
    double end; /* the joint's log odds of the probe's move */
};

struct inflow {
    double sum, error;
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

static struct inflow int_inflow(const struct flow *flow)
{
    struct inflow inflow = {.error = int_tolerance};
    for (int i = -INT_REACH; i <= INT_REACH; i++)
        inflow.sum += flow_from(flow, *flow->probe->a->to + i);
    return inflow;
}

/* The grid widens away from the move. Second differences bound the error, at jumps and spikes too.
 */
static struct inflow real_inflow(const struct flow *flow)
{
    const double end = *flow->probe->a->to, scale = fabs(end - *flow->probe->a->from);
    struct inflow inflow = {.error = real_tolerance};
    double last = 0, last_rise = 0;
    for (int i = -REAL_REACH; i <= REAL_REACH; i++) {
        const double u = (i + 0.5) * spacing;
        const double term = flow_from(flow, end + scale * sinh(u)) * scale * cosh(u) * spacing;
        inflow.sum += term;
        inflow.error += fabs(term - last - last_rise);
        last_rise = term - last;
        last = term;
    }
    return inflow;
}

static struct gm_reading read_inflow(const struct flow *flow)
{
    const bool is_int = flow->probe->a->site.conditional->array->is_int;
    const struct inflow inflow = is_int ? int_inflow(flow) : real_inflow(flow);
    if (inflow.sum - inflow.error > 1)
        return (struct gm_reading){.outcome = GM_DIFFERS, .a = inflow.sum, .b = 1};
    if (is_int && inflow.sum + inflow.error >= 1)
        return (struct gm_reading){.outcome = GM_HOLDS};
    return (struct gm_reading){.outcome = GM_SKIPPED, .reason = irreversible, .is_doubtful = true};
}

struct gm_reading gm_read_flow(struct gm_check_state *state, const struct gm_probe *probe)
{
    const struct gm_move *move = probe->a;
    const struct gm_change joint = gm_joint_weigh(state, probe->joint, move);
    const double forth = gm_site_log_density(state, move->site, move->to);
    if (isfinite(joint.from) && joint.to == -INFINITY)
        return gm_forbidden(NULL, move->site.conditional->array->is_int ? forth : 0);
    struct gm_reading reading;
    if (!gm_can_start(joint, NULL, &reading))
        return reading;
    gm_move_do(state, move);
    const double back = gm_site_log_density(state, move->site, move->from);
    gm_move_undo(state, move);
    if (!isfinite(forth) || isnan(back))
        return gm_skipped(has_no_density);
    reading = gm_compared(forth - back, joint.delta, fabs(forth - back) + fabs(joint.delta),
                          joint.stand_in);
    if (reading.outcome == GM_HOLDS || (reading.outcome == GM_SKIPPED && back != -INFINITY))
        return reading;
    if (move->site.conditional->width > 1)
        return (struct gm_reading){GM_SKIPPED, .reason = irreversible, .is_doubtful = true};
    return read_inflow(&(struct flow){state, probe, joint.delta});
}
