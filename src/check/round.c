#include "check/round.h"

#include "check/move.h"
#include "check/partners.h"

#include <math.h>
#include <string.h>

static const char no_move[] = "there was no other value to move to";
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
    examiner->a = gm_move_make(state);
    examiner->b = gm_move_make(state);
    return examiner;
}

/* Counts the probe as skipped. Gives true, as that is no failure. */
static bool skip_probe(struct gm_examiner *examiner, enum gm_identity identity, struct gm_site a,
                       struct gm_compiled_conditional *b, const char *reason)
{
    gm_count_probe(examiner->coverage, identity, a.conditional, b, reason);
    return true;
}

static enum gm_probe_result run(struct gm_examiner *examiner, struct gm_probe probe)
{
    examiner->probe = probe;
    examiner->reading = gm_probe_run(&examiner->state, &probe);
    return examiner->reading.outcome;
}

/* Runs the probe, and counts it unless it fails. */
static bool passes_probe(struct gm_examiner *examiner, struct gm_probe probe)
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
    double values[GM_MOST_ALTERNATIVES];
    const size_t count = gm_move_alternatives(&examiner->state, move, values);
    const double drawn = *move->to;
    for (size_t i = 0; i < count; i++) {
        *move->to = values[i];
        if (values[i] != *move->from && values[i] != drawn &&
            !passes_probe(examiner,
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
        if (!passes_probe(examiner, (struct gm_probe){.identity = GM_PAIR, .a = a, .b = b}))
            return false;
    } else {
        /* A constant has no odds to compare, so what reads it has missed no probe. */
        const struct gm_record before = a->site.conditional->record;
        skip_probe(examiner, GM_PAIR, a->site, b->site.conditional, no_move);
        if (a_moves && gm_is_held(b->site.conditional))
            a->site.conditional->record = before;
        const struct gm_probe probe = {
            .identity = GM_SUPPORT, .a = a_moves ? a : b, .b = a_moves ? b : a};
        if ((a_moves || b_moves) && !passes_probe(examiner, probe))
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
    for (size_t i = 0; i < rest->elements.count; i++)
        rest->from[i] = gm_element_get(state, rest->elements.items[i]);
    gm_move_do(state, move);
    const bool is_drawn = gm_integral_draw(state, rest);
    for (size_t i = 0; i < rest->elements.count; i++)
        rest->to[i] = gm_element_get(state, rest->elements.items[i]);
    move->rest = rest;
    gm_move_undo(state, move);
    move->rest = is_drawn ? rest : NULL;
    return is_drawn ? NULL : failed_draw;
}

static bool examine_pair(struct gm_examiner *examiner, bool a_moves, struct gm_site partner)
{
    const struct gm_site site = examiner->a.site;
    if (partner.conditional->written->is_transition)
        return skip_probe(examiner, GM_PAIR, site, partner.conditional, transition);
    /* A site and what it leaves out are probed as one block, not as a pair. */
    if (leaves_out_part_of(examiner, site, partner, false) ||
        leaves_out_part_of(examiner, partner, site, false))
        return true;
    const bool is_crossed = leaves_out_part_of(examiner, site, partner, true) ||
                            leaves_out_part_of(examiner, partner, site, true);
    /* A full conditional can still be held against the block of a reduced one. */
    const bool needs_block = is_crossed && gm_is_full(site.conditional);
    if (is_crossed && !needs_block)
        return skip_probe(examiner, GM_PAIR, site, partner.conditional, crossed);
    const bool b_moves = gm_move_propose(&examiner->state, &examiner->b, partner);
    const char *reason = needs_block ? gm_make_block(examiner, &examiner->b) : NULL;
    if (reason)
        return skip_probe(examiner, GM_PAIR, site, partner.conditional, reason);
    return passes_pair(examiner, a_moves, b_moves);
}

static bool examine_against_full(struct gm_examiner *examiner, struct gm_site site,
                                 struct gm_integral *left_out)
{
    struct gm_check_state *state = &examiner->state;
    const struct gm_site full = gm_full_site(state, gm_site_element(site, 0));
    if (!full.conditional || full.conditional->width != site.conditional->width)
        return true;
    for (size_t i = 0; i < site.conditional->width; i++)
        if (gm_site_element(full, i).number != gm_site_element(site, i).number)
            return true;
    if (!gm_move_propose(state, &examiner->a, full))
        return skip_probe(examiner, GM_REDUCED, full, site.conditional, no_move);
    struct gm_move *same = &examiner->b;
    gm_move_stay(state, same, site);
    memcpy(same->to, examiner->a.to, site.conditional->width * sizeof(double));
    return passes_probe(examiner,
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
        gm_find_partners(examiner, gm_full_site(state, element), NULL);
    }
    for (size_t i = 0; i < examiner->partners.count && !gm_has_hit_ceiling(state); i++) {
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
        return skip_probe(examiner, GM_REDUCED, site, NULL, reason);
    if (examiner->state.model->has_joint &&
        !passes_probe(examiner, gm_joint_probe(examiner, &examiner->a)))
        return false;
    return examine_block_pairs(examiner) && examine_against_full(examiner, site, examiner->a.rest);
}

bool gm_examine(struct gm_examiner *examiner, struct gm_site site)
{
    struct gm_move *a = &examiner->a;
    const bool moves = gm_move_propose(&examiner->state, a, site);
    if (reads(a, a) && !(moves ? passes_probe(examiner, (struct gm_probe){GM_OWN_VALUE, .a = a})
                               : skip_probe(examiner, GM_OWN_VALUE, site, NULL, no_move)))
        return false;
    /* The joint comes before the pairs, as it can tell which of two conditionals is wrong. */
    if (examiner->state.model->has_joint && gm_is_full(site.conditional) &&
        !(moves ? passes_probe(examiner, gm_joint_probe(examiner, a))
                : skip_probe(examiner, GM_JOINT, site, NULL, no_move)))
        return false;
    examiner->partners.count = 0;
    gm_find_partners(examiner, site, moves ? a : NULL);
    for (size_t i = 0; i < examiner->partners.count && !gm_has_hit_ceiling(&examiner->state); i++)
        if (!examine_pair(examiner, moves, examiner->partners.items[i]))
            return false;
    return gm_is_full(site.conditional) || gm_has_hit_ceiling(&examiner->state) ||
           examine_block(examiner);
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

/* Transitions
 *
 * A sweep can be right although one of its transitions, taken alone, changes the joint: a later
 * draw may mend what it left. So a probe that fails is a fault only where none could. */

/* A doubt is a sign of a fault, with no proof. Each is costly, so probing stops after this many. */
enum { MOST_DOUBTS = 24 };

static const char leaves_out[] = "it leaves variables out";
static const char no_density[] = "the density of a step is known only up to a factor";
static const char partial[] = "taken alone it does not keep the joint, so it is right only if the "
                              "other draws of the sweep make up for that";

/* The conditional that draws the element, unless `own` does, or it is held at a constant. */
static const struct gm_compiled_conditional *
other_mover(struct gm_examiner *examiner, struct gm_site own, struct gm_state_element element)
{
    const struct gm_compiled_conditional *first =
        gm_first_site(&examiner->state, element).conditional;
    return first && !gm_site_draws(own, element) && !gm_is_held(first) ? first : NULL;
}

static struct gm_lists reads_of_line(struct gm_check_state *state, const struct gm_joint_term *line,
                                     const struct gm_array *variable)
{
    const struct gm_expr *e = line->log_density;
    gm_count_compiling(state);
    return gm_reads_of(state->ir, &(struct gm_exprs){&e, 1, 1}, &line->loop, variable,
                       GM_MANY_READS);
}

static bool draws_one_of(struct gm_site site, struct gm_read_list list)
{
    for (size_t i = 0; i < list.count; i++)
        if (gm_site_draws(site, gm_read_at(list, i)))
            return true;
    return false;
}

/* Whether the site shares a term of the line with an element that it does not read. It may then be
 * drawn with that one integrated out, as in forward sampling. */
static bool ignores_neighbour(struct gm_examiner *examiner, struct gm_site site,
                              const struct gm_joint_term *line)
{
    struct gm_check_state *state = &examiner->state;
    const struct gm_lists own = reads_of_line(state, line, site.conditional->array);
    const struct gm_set variables = line->log_density->variables;
    for (uint32_t v = 0; v < variables.count; v++) {
        const struct gm_array *array = state->ir->arrays.items[variables.id[v]];
        const struct gm_lists reads = reads_of_line(state, line, array);
        for (size_t term = 0; term < gm_loop_size(&line->loop); term++) {
            if (!own.is_dense &&
                !draws_one_of(site, gm_reads_at(&own, site.conditional->array, term)))
                continue;
            const struct gm_read_list list = gm_reads_at(&reads, array, term);
            for (size_t i = 0; i < list.count; i++) {
                const struct gm_state_element element = gm_read_at(list, i);
                if (other_mover(examiner, site, element) && !gm_site_may_read(state, site, element))
                    return true;
            }
            if (reads.is_dense)
                break;
        }
    }
    return false;
}

/* Whether nothing else in the joint depends on the variable, as with the proposal of a Metropolis
 * step. */
static bool is_auxiliary(const struct gm_model *model, const struct gm_array *variable)
{
    size_t lines = 0;
    for (size_t i = 0; i < model->joint.count; i++) {
        const struct gm_joint_term *line = &model->joint.items[i];
        if (!gm_set_has(line->log_density->variables, variable->id))
            continue;
        if (line->value && !gm_set_has(line->value->variables, variable->id))
            return false;
        lines += !line->value;
    }
    return lines <= 1;
}

/* Whether the site may be one part of a move that several draws make together. */
static bool may_be_partial(struct gm_examiner *examiner, struct gm_site site)
{
    struct gm_check_state *state = &examiner->state;
    const struct gm_set variables = site.conditional->variables;
    for (uint32_t v = 0; v < variables.count; v++) {
        const struct gm_array *array = state->ir->arrays.items[variables.id[v]];
        const bool is_spare = is_auxiliary(state->model, array);
        const struct gm_read_list reads = gm_site_reads(state, site, array);
        for (size_t i = 0; i < reads.count; i++) {
            const struct gm_state_element element = gm_read_at(reads, i);
            const struct gm_compiled_conditional *mover = other_mover(examiner, site, element);
            if (mover && (is_spare || mover->written->is_transition))
                return true;
        }
    }
    return false;
}

/* Whether no other draw could make up for what this one does to the joint. */
static bool stands_alone(struct gm_examiner *examiner, struct gm_site site)
{
    const struct gm_joint_view *view = examiner->probe.joint;
    for (size_t i = 0; i < view->lines.count; i++)
        if (ignores_neighbour(examiner, site, view->lines.items[i]))
            return false;
    return !gm_site_reads_site(&examiner->state, site, site) || !may_be_partial(examiner, site);
}

static bool doubt(struct gm_examiner *examiner, struct gm_site site, const char *reason)
{
    site.conditional->record.doubt = reason;
    site.conditional->record.doubt_count++;
    return skip_probe(examiner, GM_JOINT, site, NULL, reason);
}

bool gm_examine_transition(struct gm_examiner *examiner, struct gm_site site)
{
    struct gm_check_state *state = &examiner->state;
    struct gm_record *record = &site.conditional->record;
    if (record->doubt_count >= MOST_DOUBTS)
        return skip_probe(examiner, GM_JOINT, site, NULL, record->doubt);
    if (gm_is_reduced(site.conditional))
        return doubt(examiner, site, leaves_out);
    if (!gm_move_propose(state, &examiner->a, site))
        return skip_probe(examiner, GM_JOINT, site, NULL, no_move);

    /* A transition that does not read its old value keeps the joint only if it is the full
     * conditional. */
    const bool remembers = gm_site_reads_site(state, site, site);
    const bool has_flow = remembers && gm_law_is_normalised(site.conditional->law);
    struct gm_probe probe = gm_joint_probe(examiner, &examiner->a);
    probe.identity = has_flow ? GM_FLOW : GM_JOINT;
    if (passes_probe(examiner, probe)) {
        if (examiner->reading.is_doubtful) {
            record->doubt = examiner->reading.reason;
            record->doubt_count++;
        }
        return true;
    }
    if (examiner->reading.outcome == GM_IMPOSSIBLE)
        return examiner->reading.forbidder && doubt(examiner, site, partial);
    if (remembers && !has_flow)
        return doubt(examiner, site, no_density);
    return !stands_alone(examiner, site) && doubt(examiner, site, partial);
}
