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
    struct gm_bench *bench = &examiner->bench;
    *bench = gm_bench_make(model, key);
    examiner->subjects = gm_subjects_make(bench);
    examiner->joint = gm_joint_make(bench);
    examiner->search = gm_partner_search_new(bench, &examiner->subjects);
    examiner->a = gm_move_make(bench, &examiner->subjects);
    examiner->b = gm_move_make(bench, &examiner->subjects);
    return examiner;
}

static void record(struct gm_subject *subject, enum gm_identity identity, const char *reason)
{
    /* These two say nothing of the odds that a conditional gives. */
    if (!subject || identity == GM_OWN_VALUE || identity == GM_SUPPORT)
        return;
    struct gm_record *record = &subject->record;
    record->has_passed |= !reason;
    record->has_passed_joint |= !reason && identity == GM_JOINT;
    if (reason)
        *(identity == GM_JOINT ? &record->joint_skip : &record->skip) = reason;
}

static void count_probe(struct gm_examiner *examiner, enum gm_identity identity,
                        struct gm_subject *a, struct gm_subject *b, const char *reason)
{
    gm_coverage_add(examiner->coverage, identity, a, b, reason);
    record(a, identity, reason);
    record(b, identity, reason);
}

bool gm_skip_probe(struct gm_examiner *examiner, enum gm_identity identity, struct gm_draw_site a,
                   struct gm_subject *b, const char *reason)
{
    count_probe(examiner, identity, a.subject, b, reason);
    return true;
}

bool gm_passes_probe(struct gm_examiner *examiner, struct gm_probe probe)
{
    examiner->probe = probe;
    examiner->reading = gm_probe_run(&examiner->bench, &probe);
    if (examiner->reading.outcome > GM_SKIPPED)
        return false;
    count_probe(examiner, probe.identity == GM_FLOW ? GM_JOINT : probe.identity,
                probe.a->site.subject, probe.b ? probe.b->site.subject : NULL,
                examiner->reading.reason);
    return true;
}

struct gm_probe gm_joint_probe(struct gm_examiner *examiner, const struct gm_move *move)
{
    return (struct gm_probe){GM_JOINT, move,
                             .joint = gm_joint_view_of(&examiner->bench, &examiner->joint, move)};
}

static bool reads(const struct gm_move *reader, const struct gm_move *move)
{
    return gm_set_has(reader->site.subject->variables, move->site.subject->array->id);
}

/* Whether `other` allows its value after `move`, wherever in its support that goes. */
static bool passes_alternatives(struct gm_examiner *examiner, struct gm_move *move,
                                const struct gm_move *other)
{
    double values[GM_FEW_VALUES];
    const size_t count = gm_move_alternatives(&examiner->bench, move, values);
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

/* Both moves are made up, and a's conditional reads b. */
static bool passes_pair(struct gm_examiner *examiner, bool a_moves, bool b_moves)
{
    struct gm_move *a = &examiner->a, *b = &examiner->b;
    if (a_moves && b_moves) {
        if (!gm_passes_probe(examiner, (struct gm_probe){.identity = GM_PAIR, .a = a, .b = b}))
            return false;
    } else {
        gm_coverage_add(examiner->coverage, GM_PAIR, a->site.subject, b->site.subject, gm_no_move);
        /* A constant is nothing to be held against, so what reads it has missed no probe. */
        record(gm_is_held(b->site.subject) && a_moves ? NULL : a->site.subject, GM_PAIR,
               gm_no_move);
        record(b->site.subject, GM_PAIR, gm_no_move);
        const struct gm_probe probe = {
            .identity = GM_SUPPORT, .a = a_moves ? a : b, .b = a_moves ? b : a};
        if ((a_moves || b_moves) && !gm_passes_probe(examiner, probe))
            return false;
    }
    if (a->rest || b->rest)
        return true;
    /* Where each reads the other, b's values are gone through in its own turn. */
    return reads(b, a) ? !a_moves || passes_alternatives(examiner, a, b)
                       : !b_moves || passes_alternatives(examiner, b, a);
}

static bool leaves_out_part_of(struct gm_examiner *examiner, struct gm_draw_site site,
                               struct gm_draw_site other, bool or_reads)
{
    struct gm_bench *bench = &examiner->bench;
    return gm_is_reduced(site.subject) &&
           gm_integral_meets(bench, gm_integral_of(bench, &examiner->subjects, site), other,
                             or_reads);
}

const char *gm_make_block(struct gm_examiner *examiner, struct gm_move *move)
{
    struct gm_bench *bench = &examiner->bench;
    struct gm_integral *rest = gm_integral_of(bench, &examiner->subjects, move->site);
    if (!gm_integral_solve(bench, &examiner->subjects, rest))
        return intractable;
    return gm_move_extend(bench, move, rest) ? NULL : failed_draw;
}

static bool examine_pair(struct gm_examiner *examiner, bool a_moves, struct gm_draw_site partner)
{
    const struct gm_draw_site site = examiner->a.site;
    if (partner.subject->conditional->is_transition)
        return gm_skip_probe(examiner, GM_PAIR, site, partner.subject, transition);
    /* A site and what it leaves out are one block, and no pair. */
    if (leaves_out_part_of(examiner, site, partner, false) ||
        leaves_out_part_of(examiner, partner, site, false))
        return true;
    const bool is_crossed = leaves_out_part_of(examiner, site, partner, true) ||
                            leaves_out_part_of(examiner, partner, site, true);
    /* A full conditional can still be held against the block of a reduced one. */
    const bool needs_block = is_crossed && gm_is_full(site.subject);
    if (is_crossed && !needs_block)
        return gm_skip_probe(examiner, GM_PAIR, site, partner.subject, crossed);
    const bool b_moves = gm_move_propose(&examiner->bench, &examiner->b, partner);
    const char *reason = needs_block ? gm_make_block(examiner, &examiner->b) : NULL;
    if (reason)
        return gm_skip_probe(examiner, GM_PAIR, site, partner.subject, reason);
    return passes_pair(examiner, a_moves, b_moves);
}

static bool examine_against_full(struct gm_examiner *examiner, struct gm_draw_site site,
                                 struct gm_integral *left_out)
{
    struct gm_bench *bench = &examiner->bench;
    const struct gm_draw_site full =
        gm_full_site(&examiner->subjects,
                     (struct gm_state_element){site.subject->array, gm_site_element(site, 0)});
    if (!full.subject || full.subject->width != site.subject->width)
        return true;
    for (size_t i = 0; i < site.subject->width; i++)
        if (gm_site_element(full, i) != gm_site_element(site, i))
            return true;
    if (!gm_move_propose(bench, &examiner->a, full))
        return gm_skip_probe(examiner, GM_REDUCED, full, site.subject, gm_no_move);
    struct gm_move *same = &examiner->b;
    gm_move_stay(bench, same, site);
    for (size_t i = 0; i < site.subject->width; i++)
        same->to[i] = examiner->a.to[i];
    return gm_passes_probe(examiner,
                           (struct gm_probe){GM_REDUCED, &examiner->a, same, .left_out = left_out});
}

/* The block meets what its site reads, and what one of its other elements reads. */
static bool examine_block_pairs(struct gm_examiner *examiner)
{
    struct gm_bench *bench = &examiner->bench;
    const struct gm_draw_site site = examiner->a.site;
    const struct gm_integral *rest = examiner->a.rest;
    if (rest->elements.count) {
        const struct gm_state_element element =
            rest->elements.items[gm_bench_pick(bench, rest->elements.count)];
        gm_find_partners(examiner->search, gm_full_site(&examiner->subjects, element), NULL,
                         &examiner->partners);
    }
    for (size_t i = 0; i < examiner->partners.count; i++) {
        const struct gm_draw_site partner = examiner->partners.items[i];
        if (!gm_is_full(partner.subject) || gm_sites_overlap(site, partner) ||
            gm_integral_meets(bench, rest, partner, false))
            continue;
        if (!passes_pair(examiner, true, gm_move_propose(bench, &examiner->b, partner)))
            return false;
    }
    return true;
}

static bool examine_block(struct gm_examiner *examiner)
{
    const struct gm_draw_site site = examiner->a.site;
    const char *reason = gm_make_block(examiner, &examiner->a);
    if (reason)
        return gm_skip_probe(examiner, GM_REDUCED, site, NULL, reason);
    if (examiner->bench.model->has_joint &&
        !gm_passes_probe(examiner, gm_joint_probe(examiner, &examiner->a)))
        return false;
    return examine_block_pairs(examiner) && examine_against_full(examiner, site, examiner->a.rest);
}

bool gm_examine(struct gm_examiner *examiner, struct gm_draw_site site)
{
    struct gm_move *a = &examiner->a;
    const bool moves = gm_move_propose(&examiner->bench, a, site);
    if (reads(a, a) && !(moves ? gm_passes_probe(examiner, (struct gm_probe){GM_OWN_VALUE, .a = a})
                               : gm_skip_probe(examiner, GM_OWN_VALUE, site, NULL, gm_no_move)))
        return false;
    /* The joint comes before the pairs, as it can tell which of two conditionals is wrong. */
    if (examiner->bench.model->has_joint && gm_is_full(site.subject) &&
        !(moves ? gm_passes_probe(examiner, gm_joint_probe(examiner, a))
                : gm_skip_probe(examiner, GM_JOINT, site, NULL, gm_no_move)))
        return false;
    examiner->partners.count = 0;
    gm_find_partners(examiner->search, site, moves ? a : NULL, &examiner->partners);
    for (size_t i = 0; i < examiner->partners.count; i++)
        if (!examine_pair(examiner, moves, examiner->partners.items[i]))
            return false;
    return gm_is_full(site.subject) || examine_block(examiner);
}

bool gm_has_valid_parameters(struct gm_examiner *examiner, struct gm_draw_site site)
{
    gm_move_stay(&examiner->bench, &examiner->a, site);
    examiner->probe = (struct gm_probe){GM_VALIDITY, .a = &examiner->a};
    examiner->reading = gm_probe_run(&examiner->bench, &examiner->probe);
    return examiner->reading.outcome != GM_FORBIDDEN;
}

void gm_examine_breadth(struct gm_examiner *examiner, struct gm_draw_site site)
{
    struct gm_bench *bench = &examiner->bench;
    struct gm_move *move = &examiner->a;
    if (!bench->model->has_joint || !gm_is_full(site.subject) || site.subject->width > 1)
        return;
    gm_move_propose(bench, move, site);
    const double reach = (4 * gm_stream_uniform(&bench->stream) - 2) * (*move->to - *move->from);
    *move->to = *move->from + reach;
    if (site.subject->array->is_int)
        *move->to = round(*move->to) + (gm_bench_pick(bench, 2) ? 1 : -1);
    struct gm_probe probe = gm_joint_probe(examiner, move);
    probe.identity = GM_BREADTH;
    if (gm_may_hold(site.subject->array, *move->to) &&
        gm_probe_run(bench, &probe).outcome == GM_FORBIDDEN)
        gm_coverage_add_narrow(examiner->coverage, bench, move);
}

bool gm_allows_own_value(struct gm_examiner *examiner, struct gm_draw_site site, bool with_joint)
{
    gm_move_stay(&examiner->bench, &examiner->a, site);
    /* A transition need not allow the value that it starts from, so only the joint is asked. */
    if (site.subject->conditional->is_transition) {
        examiner->probe = gm_joint_probe(examiner, &examiner->a);
        const struct gm_change joint =
            gm_joint_weigh(&examiner->bench, examiner->probe.joint, &examiner->a);
        gm_can_start(joint, NULL, &examiner->reading);
        return examiner->reading.outcome != GM_IMPOSSIBLE;
    }
    examiner->probe = with_joint ? gm_joint_probe(examiner, &examiner->a)
                                 : (struct gm_probe){GM_OWN_VALUE, .a = &examiner->a};
    examiner->reading = gm_probe_run(&examiner->bench, &examiner->probe);
    return examiner->reading.outcome != GM_IMPOSSIBLE;
}
