/* A sweep can be right although one of its transitions, taken alone, changes the joint: a later
 * draw may mend what it left. So a probe that fails is a fault only where none could. */
#include "check/transition.h"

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

static void add_doubt(struct gm_record *record, const char *reason)
{
    record->doubt = reason;
    record->doubt_count++;
}

static bool doubt(struct gm_examiner *examiner, struct gm_site site, const char *reason)
{
    add_doubt(&site.conditional->record, reason);
    return gm_skip_probe(examiner, GM_JOINT, site, NULL, reason);
}

bool gm_examine_transition(struct gm_examiner *examiner, struct gm_site site)
{
    struct gm_check_state *state = &examiner->state;
    struct gm_record *record = &site.conditional->record;
    if (record->doubt_count >= MOST_DOUBTS)
        return gm_skip_probe(examiner, GM_JOINT, site, NULL, record->doubt);
    if (gm_is_reduced(site.conditional))
        return doubt(examiner, site, leaves_out);
    if (!gm_move_propose(state, &examiner->a, site))
        return gm_skip_probe(examiner, GM_JOINT, site, NULL, gm_no_move);

    /* One that forgets its old value keeps the joint only by being the full conditional. */
    const bool remembers = gm_site_reads_site(state, site, site);
    const bool has_flow = remembers && gm_law_is_normalised(site.conditional->law);
    struct gm_probe probe = gm_joint_probe(examiner, &examiner->a);
    probe.identity = has_flow ? GM_FLOW : GM_JOINT;
    if (gm_passes_probe(examiner, probe)) {
        if (examiner->reading.is_doubtful)
            add_doubt(record, examiner->reading.reason);
        return true;
    }
    if (examiner->reading.outcome == GM_IMPOSSIBLE)
        return examiner->reading.forbidder && doubt(examiner, site, partial);
    if (remembers && !has_flow)
        return doubt(examiner, site, no_density);
    return !stands_alone(examiner, site) && doubt(examiner, site, partial);
}
