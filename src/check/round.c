#include "check/round.h"

#include <math.h>

const char gm_no_move[] = "there was no other value to move to";
static const char transition[] = "the other side is a transition";
static const char crossed[] = "one reads what the other leaves out";
static const char intractable[] = "the joint density of what is left out is not known";
static const char failed_draw[] = "what is left out could not be drawn";

struct gm_examiner *gm_examiner_new(const struct gm_model *model, uint64_t key)
{
    struct gm_examiner *examiner = GM_NEW(model->ir->arena, struct gm_examiner, 1);
    struct gm_check_state *state = &examiner->state;
    *state = gm_check_state_make(model, key);
    gm_compile_conditionals(state);
    examiner->joint_views = GM_NEW(state->arena, struct gm_joint_view *, state->ir->arrays.count);
    examiner->search = gm_partner_search_new(state);
    examiner->a = gm_move_make(state);
    examiner->b = gm_move_make(state);
    return examiner;
}

bool gm_skip_probe(struct gm_examiner *examiner, enum gm_identity identity, struct gm_site a,
                   struct gm_compiled_conditional *b, const char *reason)
{
    gm_count_probe(examiner->coverage, identity, a.conditional, b, reason);
    return true;
}

static enum gm_outcome run(struct gm_examiner *examiner, struct gm_probe probe)
{
    examiner->probe = probe;
    examiner->reading = gm_probe_run(&examiner->state, &probe);
    return examiner->reading.outcome;
}

bool gm_passes_probe(struct gm_examiner *examiner, struct gm_probe probe)
{
    if (run(examiner, probe) > GM_SKIPPED)
        return false;
    gm_count_probe(examiner->coverage, probe.identity == GM_FLOW ? GM_JOINT : probe.identity,
                   probe.a->site.conditional, probe.b ? probe.b->site.conditional : NULL,
                   examiner->reading.reason);
    return true;
}

struct gm_probe gm_joint_probe(struct gm_examiner *examiner, const struct gm_move *move)
{
    return (struct gm_probe){
        GM_JOINT, move, .joint = gm_joint_view_of(&examiner->state, examiner->joint_views, move)};
}

static bool reads(const struct gm_move *reader, const struct gm_move *move)
{
    return gm_set_has(reader->site.conditional->variables, move->site.conditional->array->id);
}

/* Whether `other` allows its value after `move`, wherever in its support that goes. */
static bool passes_alternatives(struct gm_examiner *examiner, struct gm_move *move,
                                const struct gm_move *other)
{
    double values[GM_FEW_VALUES];
    const size_t count = gm_move_alternatives(&examiner->state, move, values);
    const double drawn = *move->to;
    for (size_t i = 0; i < count; i++) {
        *move->to = values[i];
        if (values[i] != *move->from && values[i] != drawn &&
            !gm_passes_probe(examiner,
                             (struct gm_probe){.identity = GM_SUPPORT, .a = move, .b = other}))
            return false;
    }
    *move->to = drawn;
    return true;
}

/* Both moves have been proposed, and a's conditional reads b. */
static bool passes_pair(struct gm_examiner *examiner, bool a_moves, bool b_moves)
{
    struct gm_move *a = &examiner->a, *b = &examiner->b;
    if (a_moves && b_moves) {
        if (!gm_passes_probe(examiner, (struct gm_probe){.identity = GM_PAIR, .a = a, .b = b}))
            return false;
    } else {
        /* A constant has no odds to compare, so what reads it has missed no probe. */
        const struct gm_record before = a->site.conditional->record;
        gm_skip_probe(examiner, GM_PAIR, a->site, b->site.conditional, gm_no_move);
        if (a_moves && gm_is_held(b->site.conditional))
            a->site.conditional->record = before;
        const struct gm_probe probe = {
            .identity = GM_SUPPORT, .a = a_moves ? a : b, .b = a_moves ? b : a};
        if ((a_moves || b_moves) && !gm_passes_probe(examiner, probe))
            return false;
    }
    if (a->rest || b->rest)
        return true;
    /* If each reads the other, b's other values are tried in b's own turn. */
    return reads(b, a) ? !a_moves || passes_alternatives(examiner, a, b)
                       : !b_moves || passes_alternatives(examiner, b, a);
}

static bool leaves_out_part_of(struct gm_examiner *examiner, struct gm_site site,
                               struct gm_site other, bool or_reads)
{
    struct gm_check_state *state = &examiner->state;
    return gm_is_reduced(site.conditional) &&
           gm_integral_meets(state, gm_integral_of(state, site), other, or_reads);
}

const char *gm_make_block(struct gm_examiner *examiner, struct gm_move *move)
{
    struct gm_check_state *state = &examiner->state;
    struct gm_integral *rest = gm_integral_of(state, move->site);
    if (!gm_integral_solve(state, rest))
        return intractable;
    return gm_move_extend(state, move, rest) ? NULL : failed_draw;
}

static bool examine_pair(struct gm_examiner *examiner, bool a_moves, struct gm_site partner)
{
    const struct gm_site site = examiner->a.site;
    if (partner.conditional->written->is_transition)
        return gm_skip_probe(examiner, GM_PAIR, site, partner.conditional, transition);
    /* A site and what it leaves out are probed as one block, not as a pair. */
    if (leaves_out_part_of(examiner, site, partner, false) ||
        leaves_out_part_of(examiner, partner, site, false))
        return true;
    const bool is_crossed = leaves_out_part_of(examiner, site, partner, true) ||
                            leaves_out_part_of(examiner, partner, site, true);
    /* A full conditional can still be held against the block of a reduced one. */
    const bool needs_block = is_crossed && gm_is_full(site.conditional);
    if (is_crossed && !needs_block)
        return gm_skip_probe(examiner, GM_PAIR, site, partner.conditional, crossed);
    const bool b_moves = gm_move_propose(&examiner->state, &examiner->b, partner);
    const char *reason = needs_block ? gm_make_block(examiner, &examiner->b) : NULL;
    if (reason)
        return gm_skip_probe(examiner, GM_PAIR, site, partner.conditional, reason);
    return passes_pair(examiner, a_moves, b_moves);
}

static bool examine_against_full(struct gm_examiner *examiner, struct gm_site site,
                                 struct gm_integral *left_out)
{
    struct gm_check_state *state = &examiner->state;
    const struct gm_site full = gm_full_site(&examiner->state, gm_site_element(site, 0));
    if (!full.conditional || full.conditional->width != site.conditional->width)
        return true;
    for (size_t i = 0; i < site.conditional->width; i++)
        if (gm_site_element(full, i).number != gm_site_element(site, i).number)
            return true;
    if (!gm_move_propose(state, &examiner->a, full))
        return gm_skip_probe(examiner, GM_REDUCED, full, site.conditional, gm_no_move);
    struct gm_move *same = &examiner->b;
    gm_move_stay(state, same, site);
    for (size_t i = 0; i < site.conditional->width; i++)
        same->to[i] = examiner->a.to[i];
    return gm_passes_probe(examiner,
                           (struct gm_probe){GM_REDUCED, &examiner->a, same, .left_out = left_out});
}

/* Pairs the block with what its site reads, and with what one of its other elements reads. */
static bool examine_block_pairs(struct gm_examiner *examiner)
{
    struct gm_check_state *state = &examiner->state;
    const struct gm_site site = examiner->a.site;
    const struct gm_integral *rest = examiner->a.rest;
    if (rest->elements.count) {
        const struct gm_state_element element =
            rest->elements.items[gm_random_below(state, rest->elements.count)];
        gm_find_partners(examiner->search, gm_full_site(&examiner->state, element), NULL,
                         &examiner->partners);
    }
    for (size_t i = 0; i < examiner->partners.count; i++) {
        const struct gm_site partner = examiner->partners.items[i];
        if (!gm_is_full(partner.conditional) || gm_sites_overlap(site, partner) ||
            gm_integral_meets(state, rest, partner, false))
            continue;
        if (!passes_pair(examiner, true, gm_move_propose(state, &examiner->b, partner)))
            return false;
    }
    return true;
}

static bool examine_block(struct gm_examiner *examiner)
{
    const struct gm_site site = examiner->a.site;
    const char *reason = gm_make_block(examiner, &examiner->a);
    if (reason)
        return gm_skip_probe(examiner, GM_REDUCED, site, NULL, reason);
    if (examiner->state.model->has_joint &&
        !gm_passes_probe(examiner, gm_joint_probe(examiner, &examiner->a)))
        return false;
    return examine_block_pairs(examiner) && examine_against_full(examiner, site, examiner->a.rest);
}

bool gm_examine(struct gm_examiner *examiner, struct gm_site site)
{
    struct gm_move *a = &examiner->a;
    const bool moves = gm_move_propose(&examiner->state, a, site);
    if (reads(a, a) && !(moves ? gm_passes_probe(examiner, (struct gm_probe){GM_OWN_VALUE, .a = a})
                               : gm_skip_probe(examiner, GM_OWN_VALUE, site, NULL, gm_no_move)))
        return false;
    /* The joint comes before the pairs, as it can tell which of two conditionals is wrong. */
    if (examiner->state.model->has_joint && gm_is_full(site.conditional) &&
        !(moves ? gm_passes_probe(examiner, gm_joint_probe(examiner, a))
                : gm_skip_probe(examiner, GM_JOINT, site, NULL, gm_no_move)))
        return false;
    examiner->partners.count = 0;
    gm_find_partners(examiner->search, site, moves ? a : NULL, &examiner->partners);
    for (size_t i = 0; i < examiner->partners.count; i++)
        if (!examine_pair(examiner, moves, examiner->partners.items[i]))
            return false;
    return gm_is_full(site.conditional) || examine_block(examiner);
}

bool gm_has_valid_parameters(struct gm_examiner *examiner, struct gm_site site)
{
    gm_move_stay(&examiner->state, &examiner->a, site);
    return run(examiner, (struct gm_probe){GM_VALIDITY, .a = &examiner->a}) != GM_FORBIDDEN;
}

void gm_examine_breadth(struct gm_examiner *examiner, struct gm_site site)
{
    struct gm_check_state *state = &examiner->state;
    struct gm_move *move = &examiner->a;
    if (!state->model->has_joint || !gm_is_full(site.conditional) || site.conditional->width > 1)
        return;
    gm_move_propose(state, move, site);
    const double reach = (4 * gm_stream_uniform(&state->stream) - 2) * (*move->to - *move->from);
    *move->to = *move->from + reach;
    if (site.conditional->array->is_int)
        *move->to = round(*move->to) + (gm_random_below(state, 2) ? 1 : -1);
    struct gm_probe probe = gm_joint_probe(examiner, move);
    probe.identity = GM_BREADTH;
    if (gm_may_hold(site.conditional->array, *move->to) &&
        gm_probe_run(state, &probe).outcome == GM_FORBIDDEN)
        gm_coverage_add_narrow(examiner->coverage, move);
}

bool gm_allows_own_value(struct gm_examiner *examiner, struct gm_site site, bool with_joint)
{
    gm_move_stay(&examiner->state, &examiner->a, site);
    /* A transition need not allow the value that it starts from, so only the joint is asked. */
    if (site.conditional->written->is_transition) {
        examiner->probe = gm_joint_probe(examiner, &examiner->a);
        const struct gm_change joint =
            gm_joint_weigh(&examiner->state, examiner->probe.joint, &examiner->a);
        gm_can_start(joint, NULL, &examiner->reading);
        return examiner->reading.outcome != GM_IMPOSSIBLE;
    }
    const struct gm_probe probe = with_joint ? gm_joint_probe(examiner, &examiner->a)
                                             : (struct gm_probe){GM_OWN_VALUE, .a = &examiner->a};
    return run(examiner, probe) != GM_IMPOSSIBLE;
}
