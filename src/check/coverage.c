#include "check/coverage.h"

#include <glib.h>

enum { MOST_NOTES = 5 };

/* The probes of one identity, of one conditional or between two. */
struct entry {
    enum gm_identity identity;
    const struct gm_compiled_conditional *a, *b;
    size_t made;
    const char *reason; /* why the last skipped one was skipped */
};

struct narrowing {
    const struct gm_compiled_conditional *conditional;
    const char *move;
};

struct gm_coverage {
    struct gm_check_state *state;
    GHashTable *known; /* the entries, by a number made of their identity, `a` and `b` */
    struct GM_LIST(struct entry *) entries;
    struct GM_LIST(struct narrowing) narrow;
    struct gm_probe_count counts[GM_IDENTITIES];
};

struct gm_coverage *gm_coverage_new(struct gm_check_state *state)
{
    const struct gm_coverage coverage = {state, g_hash_table_new(NULL, NULL),
                                         .counts = {[GM_OWN_VALUE] = {.kind = "own value"},
                                                    [GM_SUPPORT] = {.kind = "support"},
                                                    [GM_PAIR] = {.kind = "pairs"},
                                                    [GM_JOINT] = {.kind = "joint"},
                                                    [GM_REDUCED] = {.kind = "reduced"}}};
    return GM_COPY(state->arena, struct gm_coverage, &coverage, 1);
}

void gm_coverage_free(struct gm_coverage *coverage)
{
    if (coverage)
        g_hash_table_unref(coverage->known);
}

static struct entry *entry_for(struct gm_coverage *coverage, struct entry like)
{
    const struct gm_check_state *state = coverage->state;
    const size_t a = like.a - state->conditionals.items;
    const size_t b = like.b ? 1 + (like.b - state->conditionals.items) : 0;
    void *key =
        GSIZE_TO_POINTER((b * state->conditionals.count + a) * GM_IDENTITIES + like.identity);
    struct entry *entry = g_hash_table_lookup(coverage->known, key);
    if (!entry) {
        entry = GM_COPY(state->arena, struct entry, &like, 1);
        g_hash_table_insert(coverage->known, key, entry);
        GM_PUSH(state->arena, &coverage->entries, entry);
    }
    return entry;
}

static void record(struct gm_compiled_conditional *conditional, enum gm_identity identity,
                   const char *reason)
{
    /* A probe of the own value or of a support does not test the odds, so it is not recorded. */
    if (!conditional || identity == GM_OWN_VALUE || identity == GM_SUPPORT)
        return;
    struct gm_record *record = &conditional->record;
    record->has_passed |= !reason;
    record->has_passed_joint |= !reason && identity == GM_JOINT;
    if (reason)
        *(identity == GM_JOINT ? &record->joint_skip : &record->skip) = reason;
}

void gm_count_probe(struct gm_coverage *coverage, enum gm_identity identity,
                    struct gm_compiled_conditional *a, struct gm_compiled_conditional *b,
                    const char *reason)
{
    record(a, identity, reason);
    record(b, identity, reason);
    if (!coverage)
        return;
    ++*(reason ? &coverage->counts[identity].skipped : &coverage->counts[identity].passed);
    /* A pair has one entry, from either side. A probe of supports shows only that the two met. */
    const bool swaps = b && b < a;
    struct entry *entry =
        entry_for(coverage, (struct entry){identity == GM_SUPPORT ? GM_PAIR : identity,
                                           swaps ? b : a, .b = swaps ? a : b});
    if (identity == GM_SUPPORT)
        return;
    entry->made += !reason;
    entry->reason = reason ? reason : entry->reason;
}

static const char *described(struct gm_arena *arena,
                             const struct gm_compiled_conditional *conditional)
{
    return gm_format(arena, "%s (line %zu)", gm_target_text(arena, conditional),
                     gm_span_position(conditional->written->span).line);
}

void gm_coverage_add_narrow(struct gm_coverage *coverage, const struct gm_move *move)
{
    struct gm_check_state *state = coverage->state;
    for (size_t i = 0; i < coverage->narrow.count; i++)
        if (coverage->narrow.items[i].conditional == move->site.conditional)
            return;
    const char *text = gm_format(state->arena, "%s from %.9g to %.9g",
                                 gm_site_name(state, move->site), *move->from, *move->to);
    GM_PUSH(state->arena, &coverage->narrow, (struct narrowing){move->site.conditional, text});
}

static const char *entry_text(struct gm_arena *arena, const struct entry *entry)
{
    const char *a = described(arena, entry->a);
    if (entry->b)
        return gm_format(arena, "%s against %s", a,
                         entry->a == entry->b ? "its other elements" : described(arena, entry->b));
    return gm_format(arena, "%s against %s", a,
                     entry->identity == GM_OWN_VALUE ? "its own value"
                     : entry->identity == GM_JOINT   ? "the joint"
                                                     : "what it leaves out");
}

/* Why the conditional counts as untested, or NULL. One with no probe to be made does not. */
static const char *why_untested(const struct gm_compiled_conditional *conditional)
{
    const struct gm_record *record = &conditional->record;
    if (record->doubt)
        return record->doubt;
    if (record->joint_skip && !record->has_passed_joint)
        return record->joint_skip;
    return record->has_passed ? NULL : record->skip;
}

/* Whether a line of the joint gives the variable a distribution that is no point mass. */
static bool is_random_in_joint(const struct gm_check_state *state, const struct gm_array *variable)
{
    for (size_t i = 0; i < state->model->joint.count; i++) {
        const struct gm_joint_term *line = &state->model->joint.items[i];
        if (line->value && gm_set_has(line->value->variables, variable->id) &&
            !gm_equals(gm_law_is_point(state->ir, line->law), 1))
            return true;
    }
    return false;
}

bool gm_deserves_note(const struct gm_check_state *state,
                      const struct gm_compiled_conditional *conditional)
{
    if (!why_untested(conditional))
        return false;
    if (gm_is_held(conditional))
        return conditional->points * conditional->width == conditional->array->size &&
               is_random_in_joint(state, conditional->array);
    return !gm_is_taken_as_written(state, conditional);
}

static const char *untested_text(const struct gm_compiled_conditional *conditional)
{
    return conditional->record.has_passed && !conditional->record.doubt
               ? "untested against the joint"
               : "untested";
}

void gm_note_untested(const struct gm_check_state *state, struct gm_diag *diag)
{
    size_t count = 0;
    for (size_t i = 0; i < state->conditionals.count; i++) {
        const struct gm_compiled_conditional *conditional = &state->conditionals.items[i];
        if (gm_deserves_note(state, conditional) && ++count <= MOST_NOTES)
            gm_note(diag, conditional->written->span, "the %s of %s is %s: %s",
                    conditional->written->is_transition ? "transition" : "conditional",
                    gm_target_text(state->arena, conditional), untested_text(conditional),
                    why_untested(conditional));
    }
    if (count > MOST_NOTES)
        gm_help(diag, "%zu more are untested, which --check lists", count - MOST_NOTES);
}

static struct gm_texts find_gaps(const struct gm_coverage *coverage)
{
    const struct gm_check_state *state = coverage->state;
    struct gm_arena *arena = state->arena;
    struct gm_texts gaps = {0};
    bool *is_met = GM_NEW(arena, bool, state->conditionals.count);
    for (size_t i = 0; i < coverage->entries.count; i++) {
        const struct entry *entry = coverage->entries.items[i];
        is_met[entry->a - state->conditionals.items] = true;
        is_met[(entry->b ? entry->b : entry->a) - state->conditionals.items] = true;
        const bool is_told = entry->identity == GM_JOINT && why_untested(entry->a);
        if (entry->made == 0 && entry->reason && !is_told)
            GM_PUSH(arena, &gaps,
                    gm_format(arena, "%s: %s", entry_text(arena, entry), entry->reason));
    }
    for (size_t i = 0; i < state->conditionals.count; i++) {
        const struct gm_compiled_conditional *conditional = &state->conditionals.items[i];
        const bool is_free = gm_is_taken_as_written(state, conditional);
        if (!is_free && (is_met[i] || why_untested(conditional)))
            continue;
        const char *reason = is_free ? "it is a transition" : "there is nothing to hold it against";
        GM_PUSH(arena, &gaps, gm_format(arena, "%s: %s", described(arena, conditional), reason));
    }
    if (!state->model->has_joint)
        GM_PUSH(arena, &gaps,
                "factors in one variable alone, such as priors: there is no joint block");
    return gaps;
}

struct gm_check_summary gm_summarise_coverage(const struct gm_coverage *coverage, size_t rounds,
                                              struct gm_diag *diag)
{
    const struct gm_check_state *state = coverage->state;
    for (size_t i = 0; i < coverage->narrow.count; i++) {
        gm_warning(diag, coverage->narrow.items[i].conditional->written->span,
                   "this conditional forbids what the joint allows, such as a move of %s",
                   coverage->narrow.items[i].move);
        gm_help(diag, "mend its bounds; or if they are meant, give the joint the same ones");
    }
    struct gm_check_summary summary = {.model = state->model,
                                       .rounds = rounds,
                                       .counts = coverage->counts,
                                       .kinds = GM_IDENTITIES,
                                       .has_narrow = coverage->narrow.count > 0,
                                       .gaps = find_gaps(coverage)};
    for (size_t i = 0; i < state->conditionals.count; i++) {
        const struct gm_compiled_conditional *conditional = &state->conditionals.items[i];
        const char *reason = why_untested(conditional);
        if (reason && !gm_is_taken_as_written(state, conditional))
            GM_PUSH(state->arena, &summary.untested,
                    gm_format(state->arena, "%s is %s: %s", described(state->arena, conditional),
                              untested_text(conditional), reason));
    }
    return summary;
}
