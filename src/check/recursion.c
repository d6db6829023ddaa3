#include "check/recursion.h"

#include <glib.h>

enum gm_recursion gm_recursion_of(struct gm_check_state *state,
                                  struct gm_compiled_conditional *conditional)
{
    if (!gm_is_full(conditional) || conditional->points == 1 ||
        !gm_set_has(conditional->variables, conditional->array->id) ||
        gm_listed_reads(state, conditional, conditional->array, GM_MANY_READS)->is_dense)
        return GM_NO_RECURSION;
    enum gm_recursion found = GM_NO_RECURSION;
    for (size_t point = 0; point < conditional->points; point++) {
        const struct gm_site site = {conditional, point};
        const struct gm_read_list reads = gm_site_reads(state, site, conditional->array);
        for (size_t i = 0; i < reads.count; i++) {
            const struct gm_site read = gm_full_site(state, gm_read_at(reads, i));
            if (read.conditional != conditional)
                continue;
            if (gm_site_reads_site(state, read, site))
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
static const char *as_transition(struct gm_check_state *state,
                                 const struct gm_compiled_conditional *conditional)
{
    const char *target = gm_target_text(state->arena, conditional);
    g_autoptr(GString) text = g_string_new(target);
    g_string_append(text, " | ");
    append_listed(text, target);
    for (uint32_t v = 0; v < conditional->variables.count; v++)
        if (conditional->variables.id[v] != conditional->array->id)
            g_string_append_printf(text, ", %s",
                                   state->ir->arrays.items[conditional->variables.id[v]]->name);
    return gm_format(state->arena, "%s", text->str);
}

void gm_tell_recursion(struct gm_check_state *state, struct gm_compiled_conditional *conditional,
                       struct gm_diag *diag)
{
    const char *name = conditional->array->name;
    if (!conditional->is_point_mass)
        gm_help(diag,
                "a full conditional of %s also has a factor for each element that reads it; if "
                "that is what is meant, add those",
                name);
    const char *opening = conditional->is_point_mass
                              ? "for a recursion"
                              : "only if each is meant to be drawn with those integrated out, as "
                                "in forward sampling";
    if (gm_recursion_of(state, conditional) == GM_BACKWARD)
        gm_help(diag,
                "%s, first number %s so that each element reads only earlier ones (store it "
                "reversed, and turn it round with a let); then list the target itself after '|'",
                opening, name);
    else
        gm_help(diag, "%s, write '%s ~ ...', which goes in index order", opening,
                as_transition(state, conditional));
    for (size_t i = 0; i < state->conditionals.count; i++) {
        const struct gm_compiled_conditional *other = &state->conditionals.items[i];
        if (other != conditional && other->array == conditional->array && gm_is_full(other) &&
            other->variables.count)
            gm_help(diag, "on line %zu write '%s ~ ...' likewise",
                    gm_span_position(other->written->span).line, as_transition(state, other));
    }
    gm_help(diag,
            "%s then changes only in its own turn, so order the lines: first what it reads, then "
            "%s, and then what reads it",
            name, name);
}

void gm_explain_recursion(struct gm_check_state *state, struct gm_compiled_conditional *conditional,
                          struct gm_diag *diag)
{
    gm_error(diag, conditional->written->span,
             "this is a recursion and no conditional: elements of %s read others that do not read "
             "them",
             conditional->array->name);
    gm_tell_recursion(state, conditional, diag);
    for (size_t i = 0; i < state->conditionals.count; i++) {
        struct gm_compiled_conditional *other = &state->conditionals.items[i];
        if (other->array == conditional->array || gm_recursion_of(state, other) == GM_NO_RECURSION)
            continue;
        gm_note(diag, other->written->span, "so do those of %s", other->array->name);
        gm_tell_recursion(state, other, diag);
    }
}
