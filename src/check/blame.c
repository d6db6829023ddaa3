#include "check/blame.h"

#include <math.h>

enum { TRIES = 4, MOST_ELEMENTS = 256 };

static bool is_fault(struct gm_reading reading)
{
    return reading.outcome == GM_DIFFERS || reading.outcome == GM_FORBIDDEN;
}

/* If it fails, the probe becomes the examiner's. */
static bool fails(struct gm_examiner *examiner, struct gm_probe probe)
{
    const struct gm_reading reading = gm_probe_run(&examiner->state, &probe);
    if (!is_fault(reading))
        return false;
    examiner->probe = probe;
    examiner->reading = reading;
    return true;
}

/* Whether the joint disagrees with the move. If that is because the conditional reads its own
 * value, the examiner gets the probe that shows this, whose message is more exact. */
static bool move_is_wrong(struct gm_examiner *examiner, const struct gm_move *move)
{
    if (!fails(examiner, gm_joint_probe(examiner, move)))
        return false;
    fails(examiner, (struct gm_probe){GM_OWN_VALUE, .a = move});
    return true;
}

static bool site_is_wrong(struct gm_examiner *examiner, struct gm_move *spare, struct gm_site site)
{
    for (int i = 0; i < TRIES; i++)
        if (gm_move_propose(&examiner->state, spare, site) && move_is_wrong(examiner, spare))
            return true;
    return false;
}

/* Two faults that no move shows: the variable's own line of the joint forbids its value, or its
 * conditional is a point mass where the joint is not. */
static bool support_is_wrong(struct gm_examiner *examiner, struct gm_move *spare,
                             struct gm_site site)
{
    struct gm_check_state *state = &examiner->state;
    gm_move_stay(state, spare, site);
    const bool is_point_mass = gm_move_weigh(state, spare).is_point_mass;
    if (is_point_mass)
        *spare->to += 1e-3 * (1 + fabs(*spare->to));
    struct gm_joint_view *view = gm_joint_probe(examiner, spare).joint;
    const struct gm_change joint = gm_joint_weigh(state, view, spare);
    for (size_t i = 0; joint.from == -INFINITY && i < view->lines.count; i++) {
        const struct gm_expr *value = view->lines.items[i]->value;
        if (view->line_deltas[i] == -INFINITY && value &&
            gm_set_has(value->variables, site.conditional->array->id))
            return true;
    }
    return is_point_mass && isfinite(joint.delta);
}

/* The density of what a block leaves out comes from the full conditionals of those elements. They
 * are tried before the block's move and after it. */
static void blame_rest(struct gm_examiner *examiner, const struct gm_move *block)
{
    struct gm_check_state *state = &examiner->state;
    struct gm_move *spare = GM_NEW(state->arena, struct gm_move, 1);
    *spare = gm_move_make(state);
    const struct gm_state_elements elements = block->rest->elements;
    for (int is_done = 0; is_done <= 1; is_done++) {
        for (size_t i = 0; i < elements.count; i += 1 + elements.count / MOST_ELEMENTS) {
            const struct gm_site site =
                gm_full_site(&examiner->state, elements.items[elements.count - 1 - i]);
            if (site.conditional && site_is_wrong(examiner, spare, site))
                return;
            if (site.conditional && support_is_wrong(examiner, spare, site))
                examiner->reading.culprit = site;
        }
        (is_done ? gm_move_undo : gm_move_do)(state, block);
    }
}

/* Whether the joint disagrees with the move. A reduced site is tried together with what it leaves
 * out, and the blame may then fall on the conditionals of those elements. */
static bool is_wrong(struct gm_examiner *examiner, const struct gm_move *move)
{
    if (gm_is_full(move->site.conditional))
        return move_is_wrong(examiner, move);
    struct gm_move *block = GM_COPY(examiner->state.arena, struct gm_move, move, 1);
    if ((!block->rest && gm_make_block(examiner, block)) ||
        !fails(examiner, gm_joint_probe(examiner, block)))
        return false;
    blame_rest(examiner, block);
    return true;
}

static bool is_wrong_after(struct gm_examiner *examiner, const struct gm_move *first,
                           const struct gm_move *move)
{
    gm_move_do(&examiner->state, first);
    if (is_wrong(examiner, move))
        return true;
    gm_move_undo(&examiner->state, first);
    return false;
}

/* Whether the site's value lies where the joint's density is infinite, or after `other`, which may
 * be NULL, where its own conditional has none. */
static bool has_narrow_support(struct gm_examiner *examiner, struct gm_move *spare,
                               struct gm_site site, const struct gm_move *other)
{
    struct gm_check_state *state = &examiner->state;
    gm_move_stay(state, spare, site);
    if (gm_joint_weigh(state, gm_joint_probe(examiner, spare).joint, spare).from == INFINITY)
        return true;
    if (!other)
        return false;
    gm_move_do(state, other);
    const bool is_forbidden = gm_move_weigh(state, spare).from == -INFINITY;
    gm_move_undo(state, other);
    return is_forbidden;
}

/* No move of a block can be weighed against the joint while something that it leaves out lies on an
 * edge, as a dirichlet with a weight of 0 does. So those elements are asked one by one. */
static void blame_edge(struct gm_examiner *examiner, const struct gm_move *block,
                       const struct gm_move *other)
{
    struct gm_check_state *state = &examiner->state;
    struct gm_move *spare = GM_NEW(state->arena, struct gm_move, 1);
    *spare = gm_move_make(state);
    const struct gm_state_elements elements = block->rest->elements;
    for (size_t i = 0; i < elements.count; i += 1 + elements.count / MOST_ELEMENTS) {
        const struct gm_site site = gm_full_site(state, elements.items[i]);
        if (site.conditional && site_is_wrong(examiner, spare, site))
            return;
        if (site.conditional && has_narrow_support(examiner, spare, site, other))
            examiner->reading.culprit = site;
    }
}

void gm_narrow_blame(struct gm_examiner *examiner)
{
    const struct gm_probe probe = examiner->probe;
    const struct gm_move *a = probe.a, *b = probe.b;
    if (!examiner->state.model->has_joint || !is_fault(examiner->reading))
        return;
    if (probe.identity == GM_JOINT && a->rest)
        blame_rest(examiner, a);
    if (!b || is_wrong(examiner, a) || is_wrong(examiner, b))
        return;
    if (probe.identity == GM_REDUCED) {
        if (a->rest || b->rest)
            blame_edge(examiner, a->rest ? a : b, NULL);
        return;
    }
    /* The two moves, in either order, form a rectangle. The joint's changes around it add up to 0,
     * so a conditional differs from it on one of the four sides, or else allows less than it does.
     */
    if (is_wrong_after(examiner, a, b) || is_wrong_after(examiner, b, a))
        return;
    const struct gm_move *forbidder = examiner->reading.forbidder;
    if (examiner->reading.outcome == GM_FORBIDDEN) {
        const struct gm_probe other = gm_joint_probe(examiner, forbidder == a ? b : a);
        examiner->reading.joint_allows = gm_probe_run(&examiner->state, &other).outcome == GM_HOLDS;
    }
    if (a->rest || b->rest)
        blame_edge(examiner, a->rest ? a : b,
                   !examiner->reading.joint_allows ? NULL
                   : a->rest                       ? b
                                                   : a);
}

bool gm_leaves_the_joint(struct gm_examiner *examiner, struct gm_site site)
{
    for (int i = 0; i < TRIES; i++) {
        const bool has_failed = site.conditional->written->is_transition
                                    ? !gm_examine_transition(examiner, site)
                                    : gm_is_full(site.conditional) &&
                                          gm_move_propose(&examiner->state, &examiner->a, site) &&
                                          fails(examiner, gm_joint_probe(examiner, &examiner->a));
        if (has_failed && examiner->reading.outcome == GM_FORBIDDEN)
            return true;
    }
    return false;
}
