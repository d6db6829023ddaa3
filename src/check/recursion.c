#include "check/recursion.h"

#include <glib.h>

enum gm_recursion gm_recursion_of(struct gm_bench *bench, const struct gm_subjects *subjects,
                                  struct gm_subject *subject)
{
    if (!gm_is_full(subject) || subject->points == 1 ||
        !gm_set_has(subject->variables, subject->array->id) ||
        gm_subject_reads(bench, subject, subject->array, GM_MANY_READS)->is_dense)
        return GM_NO_RECURSION;
    enum gm_recursion found = GM_NO_RECURSION;
    for (size_t point = 0; point < subject->points; point++) {
        const struct gm_draw_site site = {subject, point};
        const struct gm_read_list reads = gm_site_reads(bench, site, subject->array);
        for (size_t i = 0; i < reads.count; i++) {
            const struct gm_draw_site read = gm_full_site(
                subjects, (struct gm_state_element){subject->array, reads.elements[i]});
            if (read.subject != subject)
                continue;
            if (gm_site_reads_site(bench, read, site))
                return GM_NO_RECURSION;
            if (found != GM_BACKWARD)
                found = read.point < point ? GM_FORWARD : GM_BACKWARD;
        }
    }
    return found;
}

/* The target as a list names it: "x[t]" for "x[t in 2:T]". */
static void append_listed(GString *text, const char *target)
{
    int depth = 0;
    bool is_range = false;
    for (const char *c = target; *c; c++) {
        depth += (*c == '[' || *c == '(') - (*c == ']' || *c == ')');
        if (depth == 1 && g_str_has_prefix(c, " in "))
            is_range = true;
        else if (depth == 0 || (depth == 1 && *c == ','))
            is_range = false;
        if (!is_range)
            g_string_append_c(text, *c);
    }
}

/* "x[t in 2:T] | x[t], e" */
static const char *as_transition(struct gm_bench *bench, const struct gm_subject *subject)
{
    const char *target = gm_target_text(bench->arena, subject);
    g_autoptr(GString) text = g_string_new(target);
    g_string_append(text, " | ");
    append_listed(text, target);
    for (uint32_t v = 0; v < subject->variables.count; v++)
        if (subject->variables.id[v] != subject->array->id)
            g_string_append_printf(text, ", %s",
                                   bench->ir->arrays.items[subject->variables.id[v]]->name);
    return gm_format(bench->arena, "%s", text->str);
}

void gm_tell_recursion(struct gm_bench *bench, const struct gm_subjects *subjects,
                       struct gm_subject *subject, struct gm_diag *diag)
{
    const char *name = subject->array->name;
    if (!subject->is_point)
        gm_help(diag,
                "a full conditional of %s also has a factor for each element that reads it; if "
                "that is what is meant, add those",
                name);
    const char *opening = subject->is_point
                              ? "for a recursion"
                              : "only if each is meant to be drawn with those integrated out, as "
                                "in forward sampling";
    if (gm_recursion_of(bench, subjects, subject) == GM_BACKWARD)
        gm_help(diag,
                "%s, first number %s so that each element reads only earlier ones (store it "
                "reversed, and turn it round with a let); then list the target itself after '|'",
                opening, name);
    else
        gm_help(diag, "%s, write '%s ~ ...', which goes in index order", opening,
                as_transition(bench, subject));
    for (size_t i = 0; i < subjects->count; i++) {
        const struct gm_subject *other = &subjects->items[i];
        if (other != subject && other->array == subject->array && gm_is_full(other) &&
            other->variables.count)
            gm_help(diag, "on line %zu write '%s ~ ...' likewise",
                    gm_span_position(other->conditional->span).line, as_transition(bench, other));
    }
    gm_help(diag,
            "%s then changes only in its own turn, so order the lines: first what it reads, then "
            "%s, and then what reads it",
            name, name);
}

void gm_explain_recursion(struct gm_bench *bench, const struct gm_subjects *subjects,
                          struct gm_subject *subject, struct gm_diag *diag)
{
    gm_error(diag, subject->conditional->span,
             "this is a recursion and no conditional: elements of %s read others that do not read "
             "them",
             subject->array->name);
    gm_tell_recursion(bench, subjects, subject, diag);
    for (size_t i = 0; i < subjects->count; i++) {
        struct gm_subject *other = &subjects->items[i];
        if (other->array == subject->array ||
            gm_recursion_of(bench, subjects, other) == GM_NO_RECURSION)
            continue;
        gm_note(diag, other->conditional->span, "so do those of %s", other->array->name);
        gm_tell_recursion(bench, subjects, other, diag);
    }
}
