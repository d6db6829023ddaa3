#include "check/coverage.h"

#include "schedule/schedule.h"

#include <glib.h>

enum { MOST_NOTES = 5 };

struct entry {
    enum gm_identity identity;
    const struct gm_subject *a, *b;
    size_t made;
    const char *reason;
};

struct narrowing {
    struct gm_span span;
    const char *move;
};

struct gm_coverage {
    struct gm_arena *arena;
    GHashTable *known;
    struct GM_LIST(struct entry *) entries;
    struct GM_LIST(struct narrowing) narrow;
    size_t made[GM_IDENTITIES], skipped[GM_IDENTITIES];
};

static const char *const identity_names[GM_IDENTITIES] = {
    [GM_OWN_VALUE] = "own value", [GM_SUPPORT] = "support", [GM_PAIR] = "pairs",
    [GM_JOINT] = "joint",         [GM_REDUCED] = "reduced",
};

static guint hash_entry(gconstpointer key)
{
    const struct entry *entry = key;
    return (g_direct_hash(entry->a) * 31 + g_direct_hash(entry->b)) * 31 + entry->identity;
}

static gboolean same_entry(gconstpointer left, gconstpointer right)
{
    const struct entry *a = left, *b = right;
    return a->identity == b->identity && a->a == b->a && a->b == b->b;
}

struct gm_coverage *gm_coverage_new(struct gm_arena *arena)
{
    struct gm_coverage *coverage = GM_NEW(arena, struct gm_coverage, 1);
    coverage->arena = arena;
    coverage->known = g_hash_table_new(hash_entry, same_entry);
    return coverage;
}

void gm_coverage_free(struct gm_coverage *coverage)
{
    if (coverage)
        g_hash_table_unref(coverage->known);
}

static struct entry *entry_for(struct gm_coverage *coverage, struct entry key)
{
    struct entry *entry = g_hash_table_lookup(coverage->known, &key);
    if (!entry) {
        entry = GM_COPY(coverage->arena, struct entry, &key, 1);
        g_hash_table_add(coverage->known, entry);
        GM_PUSH(coverage->arena, &coverage->entries, entry);
    }
    return entry;
}

void gm_coverage_add(struct gm_coverage *coverage, enum gm_identity identity,
                     const struct gm_subject *a, const struct gm_subject *b, const char *reason)
{
    if (!coverage)
        return;
    (reason ? coverage->skipped : coverage->made)[identity]++;
    /* A pair counts as tested by either of its identities, from either side. */
    const bool swaps = b && b < a;
    const struct entry key = {.identity = identity == GM_SUPPORT ? GM_PAIR : identity,
                              .a = swaps ? b : a,
                              .b = swaps ? a : b};
    struct entry *entry = entry_for(coverage, key);
    if (identity == GM_SUPPORT)
        return;
    entry->made += !reason;
    entry->reason = reason ? reason : entry->reason;
}

static const char *described(struct gm_arena *arena, const struct gm_subject *subject)
{
    return gm_format(arena, "%s (line %zu)", gm_target_text(arena, subject),
                     gm_span_position(subject->conditional->span).line);
}

void gm_coverage_add_narrow(struct gm_coverage *coverage, struct gm_bench *bench,
                            const struct gm_move *move)
{
    struct gm_arena *arena = coverage->arena;
    const struct gm_subject *subject = move->site.subject;
    if (entry_for(coverage, (struct entry){GM_BREADTH, .a = subject})->made++ == 0)
        GM_PUSH(
            arena, &coverage->narrow,
            (struct narrowing){subject->conditional->span,
                               gm_format(arena, "%s from %.9g to %.9g",
                                         gm_site_name(bench, move->site), *move->from, *move->to)});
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

const char *gm_why_untested(const struct gm_subject *subject)
{
    const struct gm_record *record = &subject->record;
    if (record->doubt)
        return record->doubt;
    if (record->joint_skip && !record->has_passed_joint)
        return record->joint_skip;
    return record->has_passed ? NULL : record->skip;
}

/* Whether a line of the joint gives the variable a distribution that is no point. */
static bool is_random_in_joint(const struct gm_bench *bench, const struct gm_array *variable)
{
    for (size_t i = 0; i < bench->model->joint.count; i++) {
        const struct gm_joint_term *line = &bench->model->joint.items[i];
        if (line->value && gm_set_has(line->value->variables, variable->id) &&
            !gm_equals(gm_law_is_point(bench->ir, line->law), 1))
            return true;
    }
    return false;
}

bool gm_deserves_note(const struct gm_bench *bench, const struct gm_subject *subject)
{
    if (!gm_why_untested(subject))
        return false;
    if (gm_is_held(subject))
        return subject->points * subject->width == subject->array->size &&
               is_random_in_joint(bench, subject->array);
    /* With no joint, a transition is the user's own definition. */
    return bench->model->has_joint || !subject->conditional->is_transition;
}

static const char *untested_text(const struct gm_subject *subject)
{
    return subject->record.has_passed && !subject->record.doubt ? "untested against the joint"
                                                                : "untested";
}

void gm_note_untested(const struct gm_bench *bench, const struct gm_subjects *subjects,
                      struct gm_diag *diag)
{
    size_t count = 0;
    for (size_t i = 0; i < subjects->count; i++) {
        const struct gm_subject *subject = &subjects->items[i];
        if (gm_deserves_note(bench, subject) && ++count <= MOST_NOTES)
            gm_note(diag, subject->conditional->span, "the %s of %s is %s: %s",
                    subject->conditional->is_transition ? "transition" : "conditional",
                    gm_target_text(bench->arena, subject), untested_text(subject),
                    gm_why_untested(subject));
    }
    if (count > MOST_NOTES)
        gm_help(diag, "%zu more are untested, which --check lists", count - MOST_NOTES);
}

static struct gm_texts find_untested(struct gm_arena *arena, const struct gm_model *model,
                                     const struct gm_subjects *subjects)
{
    struct gm_texts lines = {0};
    for (size_t i = 0; i < subjects->count; i++) {
        const struct gm_subject *subject = &subjects->items[i];
        if (gm_why_untested(subject) && (model->has_joint || !subject->conditional->is_transition))
            GM_PUSH(arena, &lines,
                    gm_format(arena, "%s is %s: %s", described(arena, subject),
                              untested_text(subject), gm_why_untested(subject)));
    }
    return lines;
}

static struct gm_texts find_gaps(const struct gm_coverage *coverage, const struct gm_model *model,
                                 const struct gm_subjects *subjects)
{
    struct gm_arena *arena = coverage->arena;
    struct gm_texts gaps = {0};
    bool *is_met = GM_NEW(arena, bool, subjects->count);
    for (size_t i = 0; i < coverage->entries.count; i++) {
        const struct entry *entry = coverage->entries.items[i];
        is_met[entry->a - subjects->items] = true;
        is_met[(entry->b ? entry->b : entry->a) - subjects->items] = true;
        const bool is_told = entry->identity == GM_JOINT && gm_why_untested(entry->a);
        if (entry->made == 0 && entry->reason && !is_told)
            GM_PUSH(arena, &gaps,
                    gm_format(arena, "%s: %s", entry_text(arena, entry), entry->reason));
    }
    for (size_t i = 0; i < subjects->count; i++) {
        const struct gm_subject *subject = &subjects->items[i];
        const bool is_free = subject->conditional->is_transition && !model->has_joint;
        if (!is_free && (is_met[i] || gm_why_untested(subject)))
            continue;
        const char *reason = is_free ? "it is a transition" : "there is nothing to hold it against";
        GM_PUSH(arena, &gaps, gm_format(arena, "%s: %s", described(arena, subject), reason));
    }
    if (!model->has_joint)
        GM_PUSH(arena, &gaps,
                "factors in one variable alone, such as priors: there is no joint block");
    return gaps;
}

static void print_list(FILE *out, const char *heading, struct gm_texts lines)
{
    if (lines.count)
        fprintf(out, "\n%s:\n", heading);
    for (size_t i = 0; i < lines.count; i++)
        fprintf(out, "  %s\n", lines.items[i]);
}

void gm_coverage_print(const struct gm_coverage *coverage, const struct gm_model *model,
                       const struct gm_subjects *subjects, size_t rounds, FILE *out,
                       struct gm_diag *diag)
{
    for (size_t i = 0; i < coverage->narrow.count; i++) {
        gm_warning(diag, coverage->narrow.items[i].span,
                   "this conditional forbids what the joint allows, such as a move of %s",
                   coverage->narrow.items[i].move);
        gm_help(diag, "mend its bounds; or if they are meant, give the joint the same ones");
    }
    const struct gm_texts untested = find_untested(coverage->arena, model, subjects);
    fprintf(out, "%s: ", model->source->name);
    if (untested.count)
        fprintf(out, "%zu of %zu conditionals untested, ", untested.count, subjects->count);
    fprintf(out, "%s in %zu rounds\n\n",
            coverage->narrow.count ? "bounds in doubt, and no other fault found,"
            : untested.count       ? "and nothing found against the rest"
                                   : "no fault found",
            rounds);
    fprintf(out, "%-10s %10s %10s\n", "check", "passed", "skipped");
    for (int i = 0; i < GM_IDENTITIES; i++)
        fprintf(out, "%-10s %10zu %10zu\n", identity_names[i], coverage->made[i],
                coverage->skipped[i]);
    print_list(out, "Not passed", untested);
    print_list(out, "Not tested", find_gaps(coverage, model, subjects));
}
