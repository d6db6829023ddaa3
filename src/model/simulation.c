/* A model whose variables and data are drawn forwards from its joint, once. */
#include "ir/mover.h"
#include "model/build.h"
#include "model/derivation.h"
#include "optimise/evaluate.h"

#include <math.h>
#include <string.h>

static struct gm_symbol *subject_of_line(struct gm_builder *b, const struct gm_statement *line)
{
    return line->kind == GM_STATEMENT_TERM
               ? NULL
               : gm_symbol_named(&b->l, gm_reference_name(line->subject)->name);
}

void gm_find_simulated(struct gm_builder *b, const struct gm_statements *statements)
{
    for (size_t s = 0; s < statements->count; s++) {
        const struct gm_statement *statement = statements->items[s];
        for (size_t i = 0; statement->kind == GM_STATEMENT_JOINT && i < statement->lines.count;
             i++) {
            struct gm_symbol *symbol = subject_of_line(b, statement->lines.items[i]);
            if (symbol && symbol->statement->kind == GM_STATEMENT_DATA)
                symbol->is_imputed = true;
        }
    }
}

/* Whether no line of another name reads it. */
static bool is_outcome(struct gm_builder *b, const struct gm_symbol *symbol)
{
    for (size_t i = 0; i < b->joint->lines.count; i++) {
        const struct gm_statement *line = b->joint->lines.items[i];
        if (line->kind != GM_STATEMENT_TERM && subject_of_line(b, line) != symbol &&
            gm_tree_reads(b, line->value, symbol))
            return false;
    }
    return true;
}

/* A datum that is drawn though it has values. A file often holds outcomes beside covariates. */
static bool is_redrawn(struct gm_builder *b, const struct gm_symbol *symbol)
{
    return symbol->given && symbol->giver != GM_GIVEN_BY_SET &&
           (symbol->giver == GM_GIVEN_BY_DEFAULT || is_outcome(b, symbol));
}

static bool is_defined_by_let(const struct gm_symbol *symbol, size_t element)
{
    return symbol->is_in_piece && !isnan(symbol->is_in_piece->values[element]);
}

/* Gives the roles, and appends a step that stores the values of what is held. */
static void hold_given(struct gm_derivation *self, const struct gm_array *array,
                       struct gm_steps *steps)
{
    struct gm_builder *b = self->b;
    struct gm_ir *ir = b->l.ir;
    const struct gm_symbol *symbol = gm_symbol_of(b->scope, array->id);
    const struct gm_array *given = symbol->given ? symbol->given : symbol->starts;
    uint8_t *roles = self->roles[array->id];
    for (size_t e = 0; given && given->values && e < array->size; e++)
        roles[e] = isnan(given->values[e]) ? roles[e] : GM_IS_HELD;
    const size_t terms = is_redrawn(b, symbol) ? b->model->joint.count : 0;
    for (size_t t = 0; t < terms; t++) {
        const struct gm_joint_term *term = &b->model->joint.items[t];
        const double *elements =
            term->place.array == array ? gm_place_numbers(ir, &term->place, &term->loop) : NULL;
        for (size_t i = 0, count = gm_loop_size(&term->loop) * gm_loop_size(&term->place.slice);
             elements && i < count; i++)
            roles[(size_t)elements[i]] = GM_TO_DERIVE;
    }
    struct gm_numbers held = {0};
    double *values = gm_arena_doubles(ir->arena, array->size);
    for (uint32_t e = 0; given && given->values && e < array->size; e++)
        if (roles[e] == GM_IS_HELD && !isnan(given->values[e])) {
            values[held.count] = given->values[e];
            GM_PUSH(ir->arena, &held, e);
        }
    if (!held.count)
        return;
    const struct gm_array *table = gm_array_of_values(ir, values, held.count, array->is_int);
    const struct gm_loop loop = gm_loop_over(ir, table);
    ir->here = array->span;
    gm_add_store(ir, steps, &loop, gm_place_of_elements(ir, array, &loop, held.items, 1),
                 gm_load_at(ir, table, &loop));
}

static bool reads_drawn(const struct gm_derivation *self, const struct gm_joint_term *term)
{
    const struct gm_set read = term->log_density->variables;
    for (uint32_t i = 0; i < read.count; i++) {
        const struct gm_array *array = self->b->l.ir->arrays.items[read.id[i]];
        if (array != term->place.array && self->roles[array->id] &&
            memchr(self->roles[array->id], GM_TO_DERIVE, array->size))
            return true;
    }
    return false;
}

/* What is held is set, and not conditioned on, so its lines go. False, having reported it, if a
 * term that is left cannot be drawn from. */
static bool drop_held_lines(struct gm_derivation *self)
{
    struct gm_lowering *l = &self->b->l;
    struct gm_model *model = self->b->model;
    const size_t count = model->joint.count;
    model->joint.count = 0;
    for (size_t t = 0; t < count; t++) {
        const struct gm_joint_term term = model->joint.items[t];
        if (!term.law && reads_drawn(self, &term))
            return gm_refuse(l, term.span, "write it as a ~ line, or hold what it reads with --set",
                             "--simulate cannot draw from a term of the log density");
        if (!term.law || term.place.array->kind != GM_VARIABLE)
            continue;
        const struct gm_array *array = term.place.array;
        const double *elements = gm_place_numbers(l->ir, &term.place, &term.loop);
        const size_t width = gm_loop_size(&term.place.slice);
        struct gm_numbers drawn = {0};
        for (uint32_t p = 0; p < gm_loop_size(&term.loop); p++) {
            bool is_held = true;
            for (size_t i = 0; i < width; i++)
                is_held &= self->roles[array->id][(size_t)elements[p * width + i]] == GM_IS_HELD;
            if (!is_held)
                GM_PUSH(l->arena, &drawn, p);
        }
        if (drawn.count && !gm_law_is_normalised(term.law))
            return gm_refuse(
                l, term.span,
                gm_format(l->arena, "give it a proper distribution, or hold it with --set %s=...",
                          array->name),
                "--simulate cannot draw %s, since this distribution is not normalised",
                array->name);
        if (drawn.count) {
            model->joint.items[model->joint.count++] = gm_term_at_points(l->ir, term, drawn);
        } else if (gm_symbol_of(l->scope, array->id)->given && reads_drawn(self, &term)) {
            gm_warning(l->diag, term.span,
                       "%s is kept as given, so it tells nothing of what is drawn for this line",
                       array->name);
            gm_help(l->diag, "to draw it too, give it no value");
        }
    }
    return true;
}

static bool list_drawn(struct gm_derivation *self, const struct gm_array *array, bool has_outcome)
{
    struct gm_builder *b = self->b;
    const struct gm_symbol *symbol = gm_symbol_of(b->scope, array->id);
    bool *is_blank = GM_NEW(b->l.arena, bool, array->size);
    for (size_t e = 0; e < array->size; e++) {
        if (self->roles[array->id][e] == GM_TO_DERIVE)
            return gm_refuse(&b->l, array->span,
                             "give each element one line, with no cycle among them and none partly "
                             "held; or hold it with --set",
                             "--simulate cannot draw %s after what its line reads",
                             gm_element_name(b->l.arena, array, e));
        is_blank[e] = self->roles[array->id][e] == GM_IS_UNUSED || is_defined_by_let(symbol, e);
    }
    /* BUGS does not declare its data, so those that are not given are known only by their place. */
    const bool is_data =
        symbol->given || (b->data.is_exact && !has_outcome && is_outcome(b, symbol));
    GM_PUSH(b->l.arena, &b->model->simulated, (struct gm_simulated){array, is_blank, is_data});
    return true;
}

void gm_simulate_monitored_lets(struct gm_model *model)
{
    for (size_t m = 0; m < model->monitors.count; m++) {
        const struct gm_array *array = model->monitors.items[m].place.array;
        bool is_wanted = array->body && !array->is_defined;
        for (size_t i = 0; i < model->simulated.count; i++)
            is_wanted &= strcmp(model->simulated.items[i].array->name, array->name) != 0;
        if (is_wanted)
            GM_PUSH(model->ir->arena, &model->simulated, (struct gm_simulated){.array = array});
    }
}

static void arrange(struct gm_derivation *self)
{
    struct gm_builder *b = self->b;
    struct gm_model *model = b->model;
    struct gm_steps starts = {0};
    bool has_outcome = false;
    /* A written start may read data that are yet to be drawn. Only what lets define needs one. */
    for (size_t s = 0; s < model->starts.count; s++) {
        const struct gm_symbol *symbol =
            gm_symbol_of(b->scope, model->starts.items[s].updates.items->target.array->id);
        if (symbol && symbol->is_in_piece)
            GM_PUSH(b->l.arena, &starts, model->starts.items[s]);
    }
    gm_find_written(self);
    for (size_t v = 0; v < model->variables.count; v++) {
        hold_given(self, model->variables.items[v].array, &starts);
        has_outcome |= is_redrawn(b, gm_symbol_of(b->scope, model->variables.items[v].array->id));
    }
    model->starts = starts;
    if (!drop_held_lines(self) || !gm_find_forward(self))
        return;
    for (size_t v = 0; v < model->variables.count; v++)
        if (!list_drawn(self, model->variables.items[v].array, has_outcome))
            return;
    for (size_t i = 0; i < b->scope->symbols.count; i++) {
        const struct gm_symbol *symbol = b->scope->symbols.items[i];
        if (symbol->statement->kind == GM_STATEMENT_DATA && !symbol->given &&
            symbol->giver != GM_GIVEN_BY_DEFAULT && symbol->giver != GM_GIVEN_BY_LEVELS)
            GM_PUSH(b->l.arena, &model->simulated,
                    (struct gm_simulated){symbol->stored, .is_data = true});
    }
}

void gm_arrange_simulation(struct gm_builder *b)
{
    if (!b->joint) {
        gm_refuse(&b->l, (struct gm_span){.source = b->model->source},
                  "write the model's distributions in joint { ... }",
                  "--simulate needs a joint block");
        return;
    }
    struct gm_derivation self;
    gm_derivation_begin(&self, b);
    arrange(&self);
    gm_algebra_end(&self.deriver.a);
}
