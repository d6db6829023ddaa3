#include "check/finding.h"

#include "check/recursion.h"
#include "check/repair.h"
#include "model/fault.h"

#include <math.h>

enum { SHOWN_VALUES = 4, SHOWN_VARIABLES = 8, SHOWN_LINES = 4, SHOWN_REPAIRS = 3 };

struct report {
    struct gm_bench *bench;
    struct gm_arena *arena;
    const struct gm_subjects *subjects;
    const struct gm_probe *probe;
    struct gm_reading reading;
    struct gm_diag *diag;
    struct gm_subject *recursion; /* of the probe's subjects, one that looks like a recursion */
};

static struct gm_span span_of(const struct gm_move *move)
{
    return move->site.subject->conditional->span;
}

static const char *name_of(const struct report *report, const struct gm_move *move)
{
    return gm_site_name(report->bench, move->site);
}

static const char *joined(const struct report *report, const char *list, const char *item)
{
    return *list ? gm_format(report->arena, "%s, %s", list, item) : item;
}

/* With enough digits to tell it from `other`. */
static const char *number_text(const struct report *report, double value, double other)
{
    int digits = 6;
    if (value == floor(value) && fabs(value) <= GM_MAX_INT)
        digits = 17;
    else if (value != other && value != 0)
        digits = (int)fmin(17, fmax(6, 4 + log10(fabs(value / (value - other)))));
    return gm_format(report->arena, "%.*g", digits, value + 0);
}

static const char *values_text(const struct report *report, const struct gm_move *move,
                               const double *values, const double *others)
{
    const size_t width = move->site.subject->width;
    const char *text = "";
    for (size_t i = 0; i < width && i < SHOWN_VALUES; i++)
        text = joined(report, text, number_text(report, values[i], others[i]));
    return width == 1
               ? text
               : gm_format(report->arena, "[%s%s]", text, width > SHOWN_VALUES ? ", ..." : "");
}

/* "x from 1 to 2" */
static const char *move_text(const struct report *report, const struct gm_move *move)
{
    const char *rest = "";
    for (size_t p = 0; move->rest && p < move->rest->places.count; p++) {
        const struct gm_array *array = move->rest->places.items[p].array;
        rest =
            joined(report, rest,
                   move->rest->elements.count == 1
                       ? gm_element_name(report->arena, array, move->rest->elements.items->number)
                       : array->name);
    }
    return gm_format(report->arena, "%s from %s to %s%s", name_of(report, move),
                     values_text(report, move, move->from, move->to),
                     values_text(report, move, move->to, move->from),
                     *rest ? gm_format(report->arena, " (with %s drawn anew)", rest) : "");
}

struct state {
    struct gm_state_element elements[SHOWN_VARIABLES];
    size_t count;
    bool has_more;
};

static void show_element(struct state *state, struct gm_state_element element)
{
    for (size_t i = 0; i < state->count; i++)
        if (state->elements[i].array == element.array &&
            state->elements[i].number == element.number)
            return;
    if (state->count < SHOWN_VARIABLES)
        state->elements[state->count++] = element;
    else
        state->has_more = true;
}

static void show_reads(const struct report *report, struct gm_draw_site site, struct state *state)
{
    const struct gm_set variables = site.subject->variables;
    for (uint32_t v = 0; v < variables.count; v++) {
        const struct gm_array *array = report->bench->ir->arrays.items[variables.id[v]];
        const struct gm_read_list reads = gm_site_reads(report->bench, site, array);
        state->has_more |= reads.count > SHOWN_VALUES;
        for (size_t i = 0; reads.count <= SHOWN_VALUES && i < reads.count; i++)
            show_element(state,
                         (struct gm_state_element){array, reads.elements ? reads.elements[i] : i});
    }
}

static void tell_state(const struct report *report)
{
    const struct gm_move *moves[] = {report->probe->a, report->probe->b};
    struct state state = {0};
    for (size_t m = 0; m < GM_COUNT(moves) && moves[m]; m++) {
        const struct gm_draw_site site = moves[m]->site;
        state.has_more |= site.subject->width > SHOWN_VALUES;
        for (size_t i = 0; i < site.subject->width && i < SHOWN_VALUES; i++)
            show_element(&state,
                         (struct gm_state_element){site.subject->array, gm_site_element(site, i)});
    }
    for (size_t m = 0; m < GM_COUNT(moves) && moves[m]; m++)
        show_reads(report, moves[m]->site, &state);
    const char *text = "";
    for (size_t i = 0; i < state.count; i++) {
        const struct gm_state_element element = state.elements[i];
        const double value = gm_bench_get(report->bench, element.array, element.number);
        text = joined(report, text,
                      gm_format(report->arena, "%s = %s",
                                gm_element_name(report->arena, element.array, element.number),
                                number_text(report, value, value)));
    }
    gm_help(report->diag, "the state is %s%s", text, state.has_more ? ", ..." : "");
}

static bool is_close(double a, double b)
{
    return fabs(a - b) <= 1e-6 * (fabs(a) + fabs(b));
}

static const char *side_a(const struct report *report)
{
    return number_text(report, report->reading.a, report->reading.b);
}

static const char *side_b(const struct report *report)
{
    return number_text(report, report->reading.b, report->reading.a);
}

/* Says whether it found any. */
static bool tell_repairs(const struct report *report)
{
    const struct gm_probe *probe = report->probe;
    struct gm_repairs repairs = {0};
    gm_find_repairs(report->bench, report->subjects, probe, probe->a, &repairs);
    if (probe->b && probe->b->site.subject != probe->a->site.subject)
        gm_find_repairs(report->bench, report->subjects, probe, probe->b, &repairs);
    for (size_t i = 0; i < repairs.count && i < SHOWN_REPAIRS; i++)
        gm_note(report->diag, repairs.items[i].span, "%s they agree %s",
                i ? "or:" : "likely cause:", repairs.items[i].text);
    return repairs.count > 0;
}

static void tell_what_numbers_show(const struct report *report)
{
    const double a = report->reading.a, b = report->reading.b;
    if (is_close(a, 2 * b) || is_close(b, 2 * a))
        gm_help(report->diag, "one number is twice the other: look for a lost factor of 2");
    else if (is_close(a, -b))
        gm_help(report->diag, "the numbers differ only in sign: look for a wrong sign");
    if (!tell_repairs(report) && fabs(a - b) < 1e-3)
        gm_help(report->diag, "the difference is small: if a constant was rounded, write it as an "
                              "expression, such as 1 / 3");
}

static void explain_own_value(const struct report *report)
{
    const struct gm_move *a = report->probe->a;
    const char *name = name_of(report, a);
    gm_error(report->diag, span_of(a), "the conditional of %s depends on the value of %s itself",
             name, name);
    tell_state(report);
    if (report->reading.outcome == GM_FORBIDDEN)
        gm_help(report->diag,
                "it allows a move of %s, but afterwards forbids one of the two values",
                move_text(report, a));
    else
        gm_help(report->diag, "it gives a move of %s the log odds %s before the move, and %s after",
                move_text(report, a), side_a(report), side_b(report));
    if (a->site.subject->array->rank > 0)
        gm_help(report->diag,
                "likely cause: a sum or a count includes %s; leave it out with a condition, or "
                "declare the sum as a tally, which does so itself",
                name);
    gm_help(report->diag, "if a Markov transition is meant, list the target itself after '|'");
}

static void tell_one_sided_read(const struct report *report, const struct gm_move *a,
                                const struct gm_move *b)
{
    if (a->rest || b->rest || !gm_site_reads_site(report->bench, a->site, b->site) ||
        gm_site_reads_site(report->bench, b->site, a->site))
        return;
    const char *reader = name_of(report, a), *read = name_of(report, b);
    gm_help(report->diag,
            "likely cause: the conditional of %s reads %s, but that of %s does not read %s", reader,
            read, read, reader);
    if (report->recursion)
        return;
    if (a->site.subject->is_point)
        gm_help(report->diag,
                "a function of other variables is a let, and not a point; for a "
                "recursion, list the target itself after '|', and it goes in index order");
    else if (a->site.subject->array != b->site.subject->array)
        gm_help(report->diag, "if %s is drawn with %s integrated out, write '%s without %s'", read,
                reader, b->site.subject->array->name, a->site.subject->array->name);
}

static void explain_pair(const struct report *report)
{
    const bool swaps =
        report->reading.joint_allows && report->reading.forbidder == report->probe->b;
    const struct gm_move *a = swaps ? report->probe->b : report->probe->a,
                         *b = swaps ? report->probe->a : report->probe->b;
    const char *of_a = name_of(report, a), *of_b = name_of(report, b);
    struct gm_diag *diag = report->diag;
    gm_error(diag, span_of(a),
             "the conditionals of %s and %s cannot come from one joint distribution", of_a, of_b);
    if (a->site.subject != b->site.subject)
        gm_note(diag, span_of(b), "this is the conditional of %s", of_b);
    tell_state(report);
    if (report->reading.outcome == GM_DIFFERS) {
        gm_help(diag, "take a move of %s, and one of %s", move_text(report, a),
                move_text(report, b));
        gm_help(diag,
                "each must change the log odds of the other alike, but the conditional of %s says "
                "by %s, and that of %s by %s",
                of_a, side_a(report), of_b, side_b(report));
    } else {
        const struct gm_move *forbidder = report->reading.forbidder,
                             *other = forbidder == a ? b : a;
        if (report->reading.needs_both)
            gm_help(diag, "a move of %s and then of %s is allowed, but not in the other order",
                    move_text(report, forbidder), move_text(report, other));
        else
            gm_help(diag, "a move of %s is allowed, but then the conditional of %s forbids %s = %s",
                    move_text(report, other), name_of(report, forbidder),
                    name_of(report, forbidder),
                    values_text(report, forbidder, forbidder->from, forbidder->from));
    }
    tell_one_sided_read(report, a, b);
    tell_one_sided_read(report, b, a);
    if (report->reading.outcome == GM_DIFFERS)
        tell_what_numbers_show(report);
    else if (report->reading.joint_allows)
        gm_help(diag,
                "the joint allows what the conditional of %s forbids: mend its bounds; or if "
                "they are meant, give the same to %s and to the joint",
                of_a, of_b);
    else
        gm_help(diag, "the supports differ: compare the bounds and conditions of the two lines");
}

static void note_joint_lines(const struct report *report)
{
    const struct gm_joint_view *view = report->probe->joint;
    const bool differs = report->reading.outcome == GM_DIFFERS;
    size_t shown = 0;
    for (size_t i = 0; i < view->lines.count && shown < SHOWN_LINES; i++) {
        const double delta = view->line_deltas[i];
        if (differs ? delta == 0 : delta != -INFINITY)
            continue;
        shown++;
        if (differs)
            gm_note(report->diag, view->lines.items[i]->span,
                    "this line of the joint changes by %s", number_text(report, delta, delta));
        else
            gm_note(report->diag, view->lines.items[i]->span, "this line of the joint forbids it");
    }
    if (shown == 0)
        gm_note(report->diag, report->bench->model->joint_span, "no line of the joint changes");
}

static void tell_unshared_reads(const struct report *report)
{
    const struct gm_joint_view *view = report->probe->joint;
    const struct gm_subject *subject = report->probe->a->site.subject;
    struct gm_array *const *arrays = report->bench->ir->arrays.items;
    struct gm_set changed = {0}, all = {0};
    for (size_t i = 0; i < view->lines.count; i++) {
        const struct gm_joint_term *line = view->lines.items[i];
        all = gm_set_union(report->arena, all, line->log_density->variables);
        if (view->line_deltas[i] == 0)
            continue;
        changed = gm_set_union(report->arena, changed, line->log_density->variables);
        if (is_close(view->line_deltas[i], report->reading.b - report->reading.a))
            gm_help(report->diag, "likely cause: the conditional lacks the factor on line %zu",
                    gm_span_position(line->span).line);
    }
    for (uint32_t v = 0; gm_is_full(subject) && v < changed.count; v++)
        if (changed.id[v] != subject->array->id && !gm_set_has(subject->variables, changed.id[v]))
            gm_help(report->diag, "the lines that change read %s, but the conditional does not",
                    arrays[changed.id[v]]->name);
    for (uint32_t v = 0; v < subject->variables.count; v++)
        if (!gm_set_has(all, subject->variables.id[v]))
            gm_help(report->diag, "the conditional reads %s, but no line of the joint with %s does",
                    arrays[subject->variables.id[v]]->name, subject->array->name);
}

static void explain_joint(const struct report *report)
{
    const struct gm_move *a = report->probe->a;
    const bool is_transition = a->site.subject->conditional->is_transition;
    const struct gm_draw_site culprit = report->reading.culprit;
    const struct gm_draw_site site = culprit.subject ? culprit : a->site;
    gm_error(report->diag, site.subject->conditional->span,
             "the %s of %s disagrees with the joint block",
             is_transition ? "transition" : "conditional", gm_site_name(report->bench, site));
    if (culprit.subject)
        gm_note(report->diag, span_of(a),
                "the values that it allows differ from the joint's, as a move of this shows, which "
                "leaves it out");
    if (is_transition && report->probe->identity == GM_JOINT)
        gm_help(report->diag, "it does not read its old value, so to leave the joint invariant it "
                              "must be the full conditional");
    gm_joint_weigh(report->bench, report->probe->joint, a);
    note_joint_lines(report);
    tell_state(report);
    if (report->reading.outcome == GM_FORBIDDEN) {
        gm_help(report->diag, "the conditional allows a move of %s, but the joint does not",
                move_text(report, a));
        return;
    }
    if (report->probe->identity == GM_FLOW) {
        gm_help(report->diag,
                "it does not leave the joint invariant: one step from the joint makes %s = %s at "
                "least %.4g times as likely as it was",
                name_of(report, a), values_text(report, a, a->to, a->to), report->reading.a);
        return;
    }
    gm_help(report->diag,
            "a move of %s has the log odds %s by the conditional, but %s by the joint",
            move_text(report, a), side_a(report), side_b(report));
    tell_unshared_reads(report);
    tell_what_numbers_show(report);
}

static void explain_reduced(const struct report *report)
{
    const struct gm_move *full = report->probe->a, *reduced = report->probe->b;
    const struct gm_integral *left_out = report->probe->left_out;
    gm_error(report->diag, span_of(reduced),
             "this reduced conditional of %s disagrees with the full conditionals",
             name_of(report, reduced));
    gm_note(report->diag, span_of(full), "this is the full conditional of %s",
            name_of(report, full));
    for (size_t i = 0; i < left_out->parts.count && i < SHOWN_LINES; i++)
        gm_note(report->diag, left_out->parts.items[i].site.subject->conditional->span,
                "this gives the density of what is left out");
    tell_state(report);
    if (report->reading.outcome == GM_FORBIDDEN) {
        gm_help(report->diag, "the full one allows a move of %s, but the reduced one does not",
                move_text(report, full));
        return;
    }
    gm_help(report->diag,
            "a move of %s has the log odds %s by the full one, but %s by the reduced one and the "
            "density of what it leaves out",
            move_text(report, full), side_a(report), side_b(report));
    tell_what_numbers_show(report);
}

static void explain_impossible(const struct report *report)
{
    const struct gm_move *forbidder = report->reading.forbidder;
    if (forbidder) {
        gm_error(report->diag, span_of(forbidder),
                 "the chain reaches no state that every conditional allows: this one forbids the "
                 "value of %s",
                 name_of(report, forbidder));
    } else {
        gm_error(report->diag, span_of(report->probe->a),
                 "the chain reaches no state that the joint block allows");
        gm_joint_weigh(report->bench, report->probe->joint, report->probe->a);
        note_joint_lines(report);
    }
    tell_state(report);
    gm_help(report->diag, "either the supports disagree, or the starts are far from any possible "
                          "state: compare the bounds and conditions, or give other starts");
}

void gm_explain_probe(struct gm_bench *bench, const struct gm_subjects *subjects,
                      const struct gm_probe *probe, struct gm_reading reading, struct gm_diag *diag)
{
    struct report report = {bench, bench->arena, subjects, probe, reading, diag, NULL};
    if (gm_recursion_of(bench, subjects, probe->a->site.subject) != GM_NO_RECURSION)
        report.recursion = probe->a->site.subject;
    else if ((probe->identity == GM_PAIR || probe->identity == GM_SUPPORT) &&
             gm_recursion_of(bench, subjects, probe->b->site.subject) != GM_NO_RECURSION)
        report.recursion = probe->b->site.subject;
    if (reading.outcome == GM_IMPOSSIBLE)
        explain_impossible(&report);
    else if (probe->identity == GM_OWN_VALUE)
        explain_own_value(&report);
    else if (probe->identity == GM_JOINT || probe->identity == GM_FLOW)
        explain_joint(&report);
    else if (probe->identity == GM_REDUCED)
        explain_reduced(&report);
    else
        explain_pair(&report);
    if (report.recursion)
        gm_tell_recursion(bench, subjects, report.recursion, diag);
}

void gm_explain_invalid(struct gm_bench *bench, struct gm_draw_site site, uint64_t sweep,
                        struct gm_diag *diag)
{
    const struct gm_conditional *conditional = site.subject->conditional;
    const struct gm_step step = {.loop = conditional->loop};
    struct gm_update update =
        gm_law_update(bench->ir, conditional->law, &conditional->loop, &conditional->target);
    update.left_out = conditional->left_out;
    update.span = conditional->span;
    const struct gm_fault fault = {&step, &update, site.point, .value = NAN};
    gm_explain_fault(bench->machine, &fault, 0, sweep, diag);
    gm_help(diag, "this conditional is invalid at many of the states that the chain visits, "
                  "whether or not the schedule uses it");
}
