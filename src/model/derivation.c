/* Adds to a model the conditionals and the starts that its joint implies. */
#include "model/derivation.h"

#include "optimise/evaluate.h"
#include "syntax/parse.h"

#include <math.h>
#include <string.h>

static uint8_t *marks_for(struct gm_derivation *self, const struct gm_array *array)
{
    return GM_NEW(self->b->l.arena, uint8_t, array->size);
}

/* The terms of one line stand together. Gives the number of the first that is another's. */
static size_t end_of_line(const struct gm_derivation *self, size_t first)
{
    size_t end = first;
    while (end < self->whole_joint.count &&
           self->whole_joint.items[end].line == self->whole_joint.items[first].line)
        end++;
    return end;
}

static bool is_of_variable(const struct gm_joint_term *term)
{
    return term->law && term->place.array->kind == GM_VARIABLE;
}

/* Sorts the elements that a line names into those whose role is at most `last`, and the others.
 * `is_taken` may be NULL; an element that it has is out, and one that is in joins it. */
static struct gm_undrawn sort_elements(struct gm_derivation *self, size_t first, enum gm_role last,
                                       uint8_t *is_taken)
{
    const struct gm_joint_term *term = &self->whole_joint.items[first];
    const struct gm_array *array = term->place.array;
    uint8_t *members = marks_for(self, array);
    struct gm_undrawn set = {array->name, term->line, .members = members};
    for (const struct gm_joint_term *end = self->whole_joint.items + end_of_line(self, first);
         term < end; term++) {
        const double *elements = gm_place_numbers(self->b->l.ir, &term->place, &term->loop);
        const size_t width = gm_loop_size(&term->place.slice);
        for (size_t i = 0, count = width * gm_loop_size(&term->loop); i < count; i++) {
            const size_t e = (size_t)elements[i];
            const enum gm_role role = self->roles[array->id][e];
            /* A conditional skips the held elements by itself. */
            if (members[e] == GM_EITHER && (role <= last || role != GM_IS_HELD))
                members[e] = role <= last && !(is_taken && is_taken[e]) ? GM_IN : GM_OUT;
            if (is_taken)
                is_taken[e] = true;
            set.is_partial |= members[e] != members[(size_t)elements[i - i % width]];
        }
    }
    return set;
}

struct gm_undrawn_list gm_list_elements(struct gm_derivation *self, enum gm_role last)
{
    const struct gm_model *model = self->b->model;
    struct gm_undrawn_list list = {0};
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_array *array = model->variables.items[v].array;
        uint8_t *is_taken = marks_for(self, array), *rest = marks_for(self, array);
        for (size_t t = 0; t < self->whole_joint.count; t = end_of_line(self, t)) {
            if (self->whole_joint.items[t].place.array != array)
                continue;
            const struct gm_undrawn set = sort_elements(self, t, last, is_taken);
            if (memchr(set.members, GM_IN, array->size))
                GM_PUSH(model->ir->arena, &list, set);
        }
        for (size_t e = 0; e < array->size; e++)
            rest[e] = self->roles[array->id][e] == GM_IS_HELD             ? GM_EITHER
                      : self->roles[array->id][e] <= last && !is_taken[e] ? GM_IN
                                                                          : GM_OUT;
        if (memchr(rest, GM_IN, array->size))
            GM_PUSH(model->ir->arena, &list, (struct gm_undrawn){array->name, .members = rest});
    }
    return list;
}

static void list_lines(struct gm_derivation *self)
{
    struct gm_lowering *l = &self->b->l;
    for (size_t t = 0; t < self->whole_joint.count; t = end_of_line(self, t)) {
        const struct gm_joint_term *term = &self->whole_joint.items[t];
        const struct gm_array *array = term->place.array;
        const struct gm_symbol *symbol = term->law ? gm_symbol_of(l->scope, array->id) : NULL;
        uint8_t *members = is_of_variable(term)
                               ? (uint8_t *)sort_elements(self, t, GM_IS_HELD, NULL).members
                               : NULL;
        /* The line skips the missing cells of data, and the elements that lets define. */
        const struct gm_array *pieces = symbol ? symbol->is_in_piece : NULL;
        const bool has_gaps = symbol && array->kind == GM_DATA && array->has_nan;
        members = !members && (pieces || has_gaps)
                      ? memset(marks_for(self, array), GM_IN, array->size)
                      : members;
        for (size_t e = 0; members && e < array->size; e++)
            if ((has_gaps && isnan(array->values[e])) || (pieces && !isnan(pieces->values[e])))
                members[e] = GM_OUT;
        if (!members || memchr(members, GM_IN, array->size))
            GM_PUSH(l->arena, &self->deriver.lines, (struct gm_kept_line){term->line, members});
    }
}

/* An int with neither bounds nor a start takes the bounds of its lines. */
static void infer_bounds(struct gm_derivation *self, const struct gm_array *array)
{
    const struct gm_symbol *symbol = gm_symbol_of(self->b->scope, array->id);
    if (!array->is_int || symbol->statement->bounds || !symbol->lacks_start)
        return;
    struct gm_range hull = {INFINITY, -INFINITY};
    uint8_t *has_line = marks_for(self, array);
    for (size_t t = 0; t < self->whole_joint.count; t = end_of_line(self, t)) {
        if (self->whole_joint.items[t].place.array != array)
            continue;
        const struct gm_range own =
            gm_line_support(&self->deriver, sort_elements(self, t, GM_IS_HELD, has_line).line);
        hull = (struct gm_range){fmin(hull.lo, own.lo), fmax(hull.hi, own.hi)};
    }
    for (size_t e = 0; e < array->size; e++) {
        const enum gm_role role = self->roles[array->id][e];
        if (role < GM_IS_HELD && !has_line[e])
            return;
        if (role == GM_IS_HELD)
            hull = (struct gm_range){fmin(hull.lo, symbol->given->values[e]),
                                     fmax(hull.hi, symbol->given->values[e])};
    }
    /* Missing cells start at 0 if none is observed. */
    if (symbol->statement->missing && !memchr(self->roles[array->id], GM_IS_HELD, array->size))
        hull = (struct gm_range){fmin(hull.lo, 0), fmax(hull.hi, 0)};
    struct gm_array *own = self->b->l.ir->arrays.items[array->id];
    if (hull.lo <= hull.hi) {
        own->lo = fmax(own->lo, ceil(hull.lo));
        own->hi = fmin(own->hi, floor(hull.hi));
    }
}

/* Collapses */

struct collapsing {
    struct gm_derivation *self;
    struct gm_texts collapsed;
    GHashTable *asked;
};

/* A step draws `name`, which is then no longer collapsed. Its conditional without those that still
 * are is derived, once for each list of them. */
static void draw(struct collapsing *c, const char *name)
{
    struct gm_deriver *d = &c->self->deriver;
    const char *key = name;
    size_t kept = 0;
    for (size_t i = 0; i < c->collapsed.count; i++)
        if (strcmp(c->collapsed.items[i], name) != 0) {
            key = gm_format(d->a.arena, "%s %s", key, c->collapsed.items[i]);
            c->collapsed.items[kept++] = c->collapsed.items[i];
        }
    c->collapsed.count = kept;
    if (!kept || !g_hash_table_add(c->asked, (gpointer)key))
        return;
    for (size_t i = 0; i < d->undrawn.count; i++)
        if (!strcmp(d->undrawn.items[i].variable, name))
            gm_derive_reduced_conditional(d, &d->undrawn.items[i], &c->collapsed);
}

/* Follows a schedule by whole variables. After it come those that it does not name, as in `plain`.
 */
static void follow_steps(struct collapsing *c, const struct gm_nodes *steps)
{
    const struct gm_deriver *d = &c->self->deriver;
    c->collapsed.count = 0;
    for (size_t s = 0; s < steps->count; s++) {
        const struct gm_node *step = steps->items[s];
        const bool is_call = step->kind == GM_NODE_CALL, collapses = gm_is_call(step, "collapse");
        const struct gm_terms members = is_call ? gm_parts_from(step, 0) : GM_TERMS(step);
        for (size_t m = !collapses; (collapses || gm_is_call(step, "block")) && m < members.count;
             m++)
            if (members.items[m]->kind == GM_NODE_NAME)
                GM_PUSH(d->a.arena, &c->collapsed, members.items[m]->name);
        for (size_t m = 0; !collapses && m < members.count; m++)
            draw(c, gm_reference_name(members.items[m])->name);
    }
    for (size_t i = 0; i < d->undrawn.count; i++) {
        bool is_collapsed = false;
        for (size_t k = 0; k < c->collapsed.count; k++)
            is_collapsed |= !strcmp(c->collapsed.items[k], d->undrawn.items[i].variable);
        if (!is_collapsed)
            draw(c, d->undrawn.items[i].variable);
    }
}

static void derive_collapses(struct gm_derivation *self, const struct gm_texts *schedules)
{
    const struct gm_statements *statements = &self->b->model->statements;
    g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
    struct collapsing c = {self, .asked = asked};
    for (size_t i = 0; i < statements->count; i++)
        if (statements->items[i]->kind == GM_STATEMENT_SCHEDULE)
            follow_steps(&c, &statements->items[i]->list);
    for (size_t i = 0; i < schedules->count; i++) {
        const struct gm_source source = {"", schedules->items[i],
                                         .length = strlen(schedules->items[i])};
        struct gm_nodes steps;
        if (gm_parse_steps(self->b->l.arena, &source, &(struct gm_diag){0}, &steps))
            follow_steps(&c, &steps);
    }
}

/* The optimiser can do more with data than with a variable that never changes. */
static void read_data_as_given(struct gm_derivation *self)
{
    struct gm_model *model = self->b->model;
    struct gm_rewriter *rewriter = &self->observing.rewriter;
    for (size_t i = 0; i < model->conditionals.count; i++)
        model->conditionals.items[i].law =
            gm_law_rewrite(rewriter, model->conditionals.items[i].law);
    for (struct gm_joint_term *term = model->joint.items;
         term && term < model->joint.items + model->joint.count; term++) {
        term->log_density = gm_rewrite(rewriter, term->log_density);
        term->law = term->law ? gm_law_rewrite(rewriter, term->law) : NULL;
        term->value = term->value ? gm_rewrite(rewriter, term->value) : NULL;
    }
}

static void derive(struct gm_derivation *self, const struct gm_model_inputs *inputs)
{
    struct gm_builder *b = self->b;
    struct gm_model *model = b->model;
    struct gm_deriver *d = &self->deriver;
    const bool has_others = gm_find_written(self);
    bool lacks_start = false;
    for (size_t v = 0; v < model->variables.count; v++)
        lacks_start |= gm_symbol_of(b->scope, model->variables.items[v].array->id)->lacks_start;
    for (size_t t = 0; t < model->joint.count; t++)
        GM_PUSH(b->l.arena, &self->whole_joint, model->joint.items[t]);
    if (!(has_others || lacks_start) || (has_others && !gm_find_forward(self)))
        return;
    for (size_t v = 0; v < model->variables.count; v++)
        infer_bounds(self, model->variables.items[v].array);
    list_lines(self);
    d->undrawn = gm_list_elements(self, GM_TO_DERIVE);
    for (size_t i = 0; i < d->undrawn.count && !gm_has_had_enough(b); i++)
        gm_derive_full_conditional(d, &d->undrawn.items[i]);
    if (b->l.diag->errors == b->errors_before)
        derive_collapses(self, &inputs->schedules);
    read_data_as_given(self);
    if (b->l.diag->errors == b->errors_before)
        gm_search_for_start(self);
}

void gm_derive_missing(struct gm_builder *b, const struct gm_model_inputs *inputs)
{
    struct gm_derivation self;
    gm_derivation_begin(&self, b);
    self.keeps_finite = inputs->keeps_finite;
    b->is_deriving = true;
    derive(&self, inputs);
    b->is_deriving = false;
    gm_algebra_end(&self.deriver.a);
}
