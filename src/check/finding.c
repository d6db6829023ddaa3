#include "check/finding.h"

#include "check/probe.h"
#include "check/recursion.h"
#include "check/slips.h"

#include <math.h>
#include <string.h>

enum { SHOWN_VALUES = 4, SHOWN_VARIABLES = 8, SHOWN_LINES = 4, SHOWN_REPAIRS = 3 };

struct explanation {
    struct gm_check_state *state;
    struct gm_arena *arena;
    const struct gm_probe *probe;
    struct gm_reading reading;
    struct gm_diag *diag;
    const char *side_a, *side_b;               /* the reading's two numbers */
    struct gm_compiled_conditional *recursion; /* one of the probe's, if it looks like one */
};

static struct gm_span span_of(const struct gm_move *move)
{
    return move->site.conditional->written->span;
}

static const char *name_of(const struct explanation *self, const struct gm_move *move)
{
    return gm_site_name(self->state, move->site);
}

static const char *joined(const struct explanation *self, const char *list, const char *item)
{
    return *list ? gm_format(self->arena, "%s, %s", list, item) : item;
}

/* With enough digits to tell it from `other`. */
static const char *number_text(const struct explanation *self, double value, double other)
{
    int digits = 6;
    if (value == floor(value) && fabs(value) <= GM_MAX_INT)
        digits = 17;
    else if (value != other && value != 0)
        digits = (int)fmin(17, fmax(6, 4 + log10(fabs(value / (value - other)))));
    return gm_format(self->arena, "%.*g", digits, value + 0);
}

static const char *values_text(const struct explanation *self, const struct gm_move *move,
                               const double *values, const double *others)
{
    const size_t width = move->site.conditional->width;
    const char *text = "";
    for (size_t i = 0; i < width && i < SHOWN_VALUES; i++)
        text = joined(self, text, number_text(self, values[i], others[i]));
    return width == 1 ? text
                      : gm_format(self->arena, "[%s%s]", text, width > SHOWN_VALUES ? ", ..." : "");
}

/* "x from 1 to 2" */
static const char *move_text(const struct explanation *self, const struct gm_move *move)
{
    const char *rest = "";
    for (size_t p = 0; move->rest && p < move->rest->places.count; p++) {
        const struct gm_array *array = move->rest->places.items[p].array;
        rest = joined(self, rest,
                      move->rest->elements.count == 1
                          ? gm_element_name(self->arena, array, move->rest->elements.items->number)
                          : array->name);
    }
    return gm_format(self->arena, "%s from %s to %s%s", name_of(self, move),
                     values_text(self, move, move->from, move->to),
                     values_text(self, move, move->to, move->from),
                     *rest ? gm_format(self->arena, " (with %s drawn anew)", rest) : "");
}

/* The elements that a message lists as the state. */
struct shown {
    struct gm_state_element elements[SHOWN_VARIABLES];
    size_t count;
    bool has_more;
};

static void show_element(struct shown *shown, struct gm_state_element element)
{
    for (size_t i = 0; i < shown->count; i++)
        if (shown->elements[i].array == element.array &&
            shown->elements[i].number == element.number)
            return;
    if (shown->count < SHOWN_VARIABLES)
        shown->elements[shown->count++] = element;
    else
        shown->has_more = true;
}

static void show_reads(const struct explanation *self, struct gm_site site, struct shown *shown)
{
    const struct gm_set variables = site.conditional->variables;
    for (uint32_t v = 0; v < variables.count; v++) {
        const struct gm_array *array = self->state->ir->arrays.items[variables.id[v]];
        const struct gm_read_list reads = gm_site_reads(self->state, site, array);
        shown->has_more |= reads.count > SHOWN_VALUES;
        for (size_t i = 0; reads.count <= SHOWN_VALUES && i < reads.count; i++)
            show_element(shown, gm_read_at(reads, i));
    }
}

static void tell_state(const struct explanation *self)
{
    const struct gm_move *moves[] = {self->probe->a, self->probe->b};
    struct shown shown = {0};
    for (size_t m = 0; m < GM_COUNT(moves) && moves[m]; m++) {
        const struct gm_site site = moves[m]->site;
        shown.has_more |= site.conditional->width > SHOWN_VALUES;
        for (size_t i = 0; i < site.conditional->width && i < SHOWN_VALUES; i++)
            show_element(&shown, gm_site_element(site, i));
    }
    for (size_t m = 0; m < GM_COUNT(moves) && moves[m]; m++)
        show_reads(self, moves[m]->site, &shown);
    const char *text = "";
    for (size_t i = 0; i < shown.count; i++) {
        const struct gm_state_element element = shown.elements[i];
        const double value = gm_element_get(self->state, element);
        text = joined(self, text,
                      gm_format(self->arena, "%s = %s",
                                gm_element_name(self->arena, element.array, element.number),
                                number_text(self, value, value)));
    }
    gm_help(self->diag, "the state is %s%s", text, shown.has_more ? ", ..." : "");
}

static bool is_close(double a, double b)
{
    return fabs(a - b) <= 1e-6 * (fabs(a) + fabs(b));
}

/* Whether there were any. */
static bool tell_repairs(const struct explanation *self)
{
    const struct gm_probe *probe = self->probe;
    struct gm_slip_repairs repairs = {0};
    gm_find_slip_repairs(self->state, probe, probe->a->site.conditional, &repairs);
    if (probe->b && probe->b->site.conditional != probe->a->site.conditional)
        gm_find_slip_repairs(self->state, probe, probe->b->site.conditional, &repairs);
    for (size_t i = 0; i < repairs.count && i < SHOWN_REPAIRS; i++)
        gm_note(self->diag, repairs.items[i].span, "%s they agree %s",
                i ? "or:" : "likely cause:", repairs.items[i].text);
    return repairs.count > 0;
}

static void tell_what_numbers_show(const struct explanation *self)
{
    const double a = self->reading.a, b = self->reading.b;
    if (is_close(a, 2 * b) || is_close(b, 2 * a))
        gm_help(self->diag, "one number is twice the other: look for a lost factor of 2");
    else if (is_close(a, -b))
        gm_help(self->diag, "the numbers differ only in sign: look for a wrong sign");
    if (!tell_repairs(self) && fabs(a - b) < 1e-3)
        gm_help(self->diag, "the difference is small: if a constant was rounded, write it as an "
                            "expression, such as 1 / 3");
}

static void explain_own_value(const struct explanation *self)
{
    const struct gm_move *a = self->probe->a;
    const char *name = name_of(self, a);
    gm_error(self->diag, span_of(a), "the conditional of %s depends on the value of %s itself",
             name, name);
    tell_state(self);
    if (self->reading.outcome == GM_FORBIDDEN)
        gm_help(self->diag, "it allows a move of %s, but afterwards forbids one of the two values",
                move_text(self, a));
    else
        gm_help(self->diag, "it gives a move of %s the log odds %s before the move, and %s after",
                move_text(self, a), self->side_a, self->side_b);
    if (a->site.conditional->array->rank > 0)
        gm_help(self->diag,
                "likely cause: a sum or a count includes %s; leave it out with a condition, or "
                "declare the sum as a tally, which does so itself",
                name);
    gm_help(self->diag, "if a Markov transition is meant, list the target itself after '|'");
}

static void tell_one_sided_read(const struct explanation *self, const struct gm_move *a,
                                const struct gm_move *b)
{
    if (a->rest || b->rest || !gm_site_reads_site(self->state, a->site, b->site) ||
        gm_site_reads_site(self->state, b->site, a->site))
        return;
    const char *reader = name_of(self, a), *read = name_of(self, b);
    gm_help(self->diag,
            "likely cause: the conditional of %s reads %s, but that of %s does not read %s", reader,
            read, read, reader);
    if (self->recursion)
        return;
    if (a->site.conditional->is_point_mass)
        gm_help(self->diag,
                "a function of other variables is a let, and not a point; for a "
                "recursion, list the target itself after '|', and it goes in index order");
    else if (a->site.conditional->array != b->site.conditional->array)
        gm_help(self->diag, "if %s is drawn with %s integrated out, write '%s without %s'", read,
                reader, b->site.conditional->array->name, a->site.conditional->array->name);
}

static void explain_pair(const struct explanation *self)
{
    const bool swaps = self->reading.joint_allows && self->reading.forbidder == self->probe->b;
    const struct gm_move *a = swaps ? self->probe->b : self->probe->a,
                         *b = swaps ? self->probe->a : self->probe->b;
    const char *of_a = name_of(self, a), *of_b = name_of(self, b);
    struct gm_diag *diag = self->diag;
    gm_error(diag, span_of(a),
             "the conditionals of %s and %s cannot come from one joint distribution", of_a, of_b);
    if (a->site.conditional != b->site.conditional)
        gm_note(diag, span_of(b), "this is the conditional of %s", of_b);
    tell_state(self);
    if (self->reading.outcome == GM_DIFFERS) {
        gm_help(diag, "take a move of %s, and one of %s", move_text(self, a), move_text(self, b));
        gm_help(diag,
                "each must change the log odds of the other alike, but the conditional of %s says "
                "by %s, and that of %s by %s",
                of_a, self->side_a, of_b, self->side_b);
    } else {
        const struct gm_move *forbidder = self->reading.forbidder, *other = forbidder == a ? b : a;
        if (self->reading.needs_both)
            gm_help(diag, "a move of %s and then of %s is allowed, but not in the other order",
                    move_text(self, forbidder), move_text(self, other));
        else
            gm_help(diag, "a move of %s is allowed, but then the conditional of %s forbids %s = %s",
                    move_text(self, other), name_of(self, forbidder), name_of(self, forbidder),
                    values_text(self, forbidder, forbidder->from, forbidder->from));
    }
    tell_one_sided_read(self, a, b);
    tell_one_sided_read(self, b, a);
    if (self->reading.outcome == GM_DIFFERS)
        tell_what_numbers_show(self);
    else if (self->reading.joint_allows)
        gm_help(diag,
                "the joint allows what the conditional of %s forbids: mend its bounds; or if "
                "they are meant, give the same to %s and to the joint",
                of_a, of_b);
    else
        gm_help(diag, "the supports differ: compare the bounds and conditions of the two lines");
}

static void note_joint_lines(const struct explanation *self)
{
    const struct gm_joint_view *view = self->probe->joint;
    const bool differs = self->reading.outcome == GM_DIFFERS;
    size_t shown = 0;
    for (size_t i = 0; i < view->lines.count && shown < SHOWN_LINES; i++) {
        const double delta = view->line_deltas[i];
        if (differs ? delta == 0 : delta != -INFINITY)
            continue;
        shown++;
        if (differs)
            gm_note(self->diag, view->lines.items[i]->span, "this line of the joint changes by %s",
                    number_text(self, delta, delta));
        else
            gm_note(self->diag, view->lines.items[i]->span, "this line of the joint forbids it");
    }
    if (shown == 0)
        gm_note(self->diag, self->state->model->joint_span, "no line of the joint changes");
}

static void tell_unshared_reads(const struct explanation *self)
{
    const struct gm_joint_view *view = self->probe->joint;
    const struct gm_compiled_conditional *conditional = self->probe->a->site.conditional;
    struct gm_array *const *arrays = self->state->ir->arrays.items;
    struct gm_set changed = {0}, all = {0};
    for (size_t i = 0; i < view->lines.count; i++) {
        const struct gm_joint_term *line = view->lines.items[i];
        all = gm_set_union(self->arena, all, line->log_density->variables);
        if (view->line_deltas[i] == 0)
            continue;
        changed = gm_set_union(self->arena, changed, line->log_density->variables);
        if (is_close(view->line_deltas[i], self->reading.b - self->reading.a))
            gm_help(self->diag, "likely cause: the conditional lacks the factor on line %zu",
                    gm_span_position(line->span).line);
    }
    for (uint32_t v = 0; gm_is_full(conditional) && v < changed.count; v++)
        if (changed.id[v] != conditional->array->id &&
            !gm_set_has(conditional->variables, changed.id[v]))
            gm_help(self->diag, "the lines that change read %s, but the conditional does not",
                    arrays[changed.id[v]]->name);
    for (uint32_t v = 0; v < conditional->variables.count; v++)
        if (!gm_set_has(all, conditional->variables.id[v]))
            gm_help(self->diag, "the conditional reads %s, but no line of the joint with %s does",
                    arrays[conditional->variables.id[v]]->name, conditional->array->name);
}

static void explain_joint(const struct explanation *self)
{
    const struct gm_move *a = self->probe->a;
    const bool is_transition = a->site.conditional->written->is_transition;
    const struct gm_site culprit = self->reading.culprit;
    const struct gm_site site = culprit.conditional ? culprit : a->site;
    gm_error(self->diag, site.conditional->written->span,
             "the %s of %s disagrees with the joint block",
             is_transition ? "transition" : "conditional", gm_site_name(self->state, site));
    if (culprit.conditional)
        gm_note(self->diag, span_of(a),
                "the values that it allows differ from the joint's, as a move of this shows, which "
                "leaves it out");
    if (is_transition && self->probe->identity == GM_JOINT)
        gm_help(self->diag, "it does not read its old value, so to leave the joint invariant it "
                            "must be the full conditional");
    gm_joint_weigh(self->state, self->probe->joint, a);
    note_joint_lines(self);
    tell_state(self);
    if (self->reading.outcome == GM_FORBIDDEN) {
        gm_help(self->diag, "the conditional allows a move of %s, but the joint does not",
                move_text(self, a));
        return;
    }
    if (self->probe->identity == GM_FLOW) {
        gm_help(self->diag,
                "it does not leave the joint invariant: one step from the joint makes %s = %s at "
                "least %.4g times as likely as it was",
                name_of(self, a), values_text(self, a, a->to, a->to), self->reading.a);
        return;
    }
    gm_help(self->diag, "a move of %s has the log odds %s by the conditional, but %s by the joint",
            move_text(self, a), self->side_a, self->side_b);
    tell_unshared_reads(self);
    tell_what_numbers_show(self);
}

static void explain_reduced(const struct explanation *self)
{
    const struct gm_move *full = self->probe->a, *reduced = self->probe->b;
    const struct gm_integral *left_out = self->probe->left_out;
    gm_error(self->diag, span_of(reduced),
             "this reduced conditional of %s disagrees with the full conditionals",
             name_of(self, reduced));
    gm_note(self->diag, span_of(full), "this is the full conditional of %s", name_of(self, full));
    for (size_t i = 0; i < left_out->parts.count && i < SHOWN_LINES; i++)
        gm_note(self->diag, left_out->parts.items[i].site.conditional->written->span,
                "this gives the density of what is left out");
    tell_state(self);
    if (self->reading.outcome == GM_FORBIDDEN) {
        gm_help(self->diag, "the full one allows a move of %s, but the reduced one does not",
                move_text(self, full));
        return;
    }
    gm_help(self->diag,
            "a move of %s has the log odds %s by the full one, but %s by the reduced one and the "
            "density of what it leaves out",
            move_text(self, full), self->side_a, self->side_b);
    tell_what_numbers_show(self);
}

static void explain_impossible(const struct explanation *self)
{
    const struct gm_move *forbidder = self->reading.forbidder;
    if (forbidder) {
        gm_error(self->diag, span_of(forbidder),
                 "the chain reaches no state that every conditional allows: this one forbids the "
                 "value of %s",
                 name_of(self, forbidder));
    } else {
        gm_error(self->diag, span_of(self->probe->a),
                 "the chain reaches no state that the joint block allows");
        gm_joint_weigh(self->state, self->probe->joint, self->probe->a);
        note_joint_lines(self);
    }
    tell_state(self);
    gm_help(self->diag, "either the supports disagree, or the starts are far from any possible "
                        "state: compare the bounds and conditions, or give other starts");
}

/* A probe of a block failed because of the full conditional of something that it leaves out. */
static void explain_narrow_rest(const struct explanation *self)
{
    gm_error(self->diag, self->reading.culprit.conditional->written->span,
             "the conditional of %s allows less than the joint block",
             self->reading.culprit.conditional->array->name);
    tell_state(self);
    gm_help(self->diag,
            "look for a weight of 0, as where a prior is left out, and compare the bounds");
}

void gm_explain_probe(struct gm_check_state *state, const struct gm_probe *probe,
                      struct gm_reading reading, struct gm_diag *diag)
{
    struct explanation self = {state, state->arena, probe, reading, .diag = diag};
    self.side_a = number_text(&self, reading.a, reading.b);
    self.side_b = number_text(&self, reading.b, reading.a);
    if (gm_recursion_of(state, probe->a->site.conditional) != GM_NO_RECURSION)
        self.recursion = probe->a->site.conditional;
    else if ((probe->identity == GM_PAIR || probe->identity == GM_SUPPORT) &&
             gm_recursion_of(state, probe->b->site.conditional) != GM_NO_RECURSION)
        self.recursion = probe->b->site.conditional;
    if (reading.outcome == GM_IMPOSSIBLE)
        explain_impossible(&self);
    else if (probe->identity == GM_OWN_VALUE)
        explain_own_value(&self);
    else if (probe->identity == GM_JOINT || probe->identity == GM_FLOW)
        explain_joint(&self);
    else if (reading.culprit.conditional)
        explain_narrow_rest(&self);
    else if (probe->identity == GM_REDUCED)
        explain_reduced(&self);
    else
        explain_pair(&self);
    if (self.recursion)
        gm_tell_recursion(state, self.recursion, diag);
}
