/* Which elements the chain must draw. One with a single normalised line, which nothing reads, is
 * drawn forwards; its line then reads nothing either, which may free its parents. */
#include "model/derivation.h"

#include "ir/mover.h"
#include "optimise/evaluate.h"
#include "optimise/reads.h"

#include <math.h>
#include <string.h>

/* The most pairs of a point and an element that are listed for one term and variable. */
enum { MOST_LISTED = 1 << 24 };

/* `readers` counts the terms that still read it, and `lines` those that have it on the left. */
struct element {
    uint32_t readers, lines, term, point; /* the last two are of its line */
    bool was_read;
};

struct term {
    const struct gm_joint_term *own;
    struct gm_exprs exprs; /* what it reads, but for its left side */
    struct gm_set variables;
    struct gm_lists *reads; /* for each of those: of all its points together, until it `is_open` */
    bool is_open, *is_forward;
    const double *elements;
    size_t points, width, forward;
    struct gm_numbers ready;
};

struct analysis {
    struct gm_derivation *self;
    struct gm_ir *ir;
    struct gm_arena *scratch;
    struct element **elements; /* by array id */
    struct term *terms;
};

bool gm_find_written(struct gm_derivation *self)
{
    const struct gm_model *model = self->b->model;
    bool has_others = false;
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_variable *variable = &model->variables.items[v];
        uint8_t *roles = self->roles[variable->array->id] =
            GM_NEW(model->ir->arena, uint8_t, variable->array->size);
        for (size_t e = 0; variable->is_observed && e < variable->array->size; e++)
            roles[e] = variable->is_observed[e] ? GM_IS_HELD : GM_TO_DERIVE;
    }
    for (const struct gm_conditional *c = model->conditionals.items;
         c && c < model->conditionals.items + model->conditionals.count; c++) {
        const size_t count = c->points * c->width;
        const double *elements = count < c->target.array->size
                                     ? gm_place_numbers(model->ir, &c->target, &c->loop)
                                     : NULL;
        for (size_t i = 0; i < MIN(count, c->target.array->size); i++)
            self->roles[c->target.array->id][elements ? (size_t)elements[i] : i] = GM_IS_WRITTEN;
    }
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_array *array = model->variables.items[v].array;
        has_others |= memchr(self->roles[array->id], GM_TO_DERIVE, array->size) != NULL;
    }
    return has_others;
}

static void make_ready(struct analysis *a, uint32_t id, size_t number)
{
    const struct element *element = &a->elements[id][number];
    if (!element->readers && element->lines == 1 && a->self->roles[id][number] == GM_TO_DERIVE)
        GM_PUSH(a->scratch, &a->terms[element->term].ready, element->point);
}

/* Counts one list's elements as read once more, or once less. */
static void count_reads(struct analysis *a, uint32_t id, const struct gm_lists *reads, size_t point,
                        int change)
{
    const size_t from = reads->is_dense ? 0 : reads->start[point];
    const size_t to = reads->is_dense ? a->ir->arrays.items[id]->size : reads->start[point + 1];
    for (size_t i = from; i < to; i++) {
        const size_t number = reads->is_dense ? i : reads->item[i];
        a->elements[id][number].readers += (uint32_t)change;
        a->elements[id][number].was_read = true;
        if (change < 0)
            make_ready(a, id, number);
    }
}

static void count_all_reads(struct analysis *a, struct term *term)
{
    for (size_t i = 0; i < term->exprs.count; i++)
        term->variables =
            gm_set_union(a->scratch, term->variables, term->exprs.items[i]->variables);
    term->reads = GM_NEW(a->scratch, struct gm_lists, term->variables.count);
    for (uint32_t v = 0; v < term->variables.count; v++) {
        const struct gm_array *variable = a->ir->arrays.items[term->variables.id[v]];
        term->reads[v] =
            variable->size == 1
                ? (struct gm_lists){.is_dense = true}
                : gm_reads_of(a->ir, &term->exprs, &(struct gm_loop){0}, variable, MOST_LISTED);
        count_reads(a, variable->id, &term->reads[v], 0, 1);
    }
}

static void add_term(struct analysis *a, const struct gm_joint_term *own, uint32_t number)
{
    struct term *term = &a->terms[number];
    *term = (struct term){own, .points = gm_loop_size(&own->loop),
                          .width = gm_loop_size(&own->place.slice)};
    if (own->law)
        gm_law_exprs(a->ir, own->law, &term->exprs);
    else
        GM_PUSH(a->scratch, &term->exprs, own->log_density);
    count_all_reads(a, term);
    if (!own->law || own->place.array->kind != GM_VARIABLE)
        return;
    term->elements = gm_place_numbers(a->ir, &own->place, &own->loop);
    term->is_forward = GM_NEW(a->scratch, bool, term->points);
    const struct gm_range support = a->self->keeps_finite && own->law->is_int
                                        ? gm_line_support(&a->self->deriver, own->line)
                                        : (struct gm_range){-INFINITY, INFINITY};
    const bool stays = !gm_law_is_normalised(own->law) || isfinite(support.hi - support.lo);
    for (size_t i = 0; i < term->points * term->width; i++) {
        struct element *element = &a->elements[own->place.array->id][(size_t)term->elements[i]];
        *element = (struct element){element->readers + stays, element->lines + 1, number,
                                    (uint32_t)(i / term->width), element->was_read};
    }
}

/* From now on its reads are counted point by point. A dense list counts once for them all. */
static void open_term(struct analysis *a, struct term *term)
{
    term->is_open = true;
    for (uint32_t v = 0; v < term->variables.count; v++) {
        const struct gm_array *variable = a->ir->arrays.items[term->variables.id[v]];
        const struct gm_lists together = term->reads[v];
        if (variable->size > 1)
            term->reads[v] =
                gm_reads_of(a->ir, &term->exprs, &term->own->loop, variable, MOST_LISTED);
        for (size_t p = 0; p < (term->reads[v].is_dense ? 1 : term->points); p++)
            count_reads(a, variable->id, &term->reads[v], p, 1);
        count_reads(a, variable->id, &together, 0, -1);
    }
}

static bool take_forward(struct analysis *a, struct term *term, size_t point)
{
    const uint32_t id = term->own->place.array->id;
    const double *own = term->elements + point * term->width;
    for (size_t i = 0; i < term->width; i++) {
        const struct element *element = &a->elements[id][(size_t)own[i]];
        if (element->readers || element->lines != 1 ||
            a->self->roles[id][(size_t)own[i]] != GM_TO_DERIVE)
            return false;
    }
    for (size_t i = 0; i < term->width; i++)
        a->self->roles[id][(size_t)own[i]] = GM_IS_FORWARD;
    if (!term->is_open)
        open_term(a, term);
    term->is_forward[point] = true;
    term->forward++;
    for (uint32_t v = 0; v < term->variables.count; v++)
        if (!term->reads[v].is_dense || term->forward == term->points)
            count_reads(a, term->variables.id[v], &term->reads[v], point, -1);
    return true;
}

struct gm_joint_term gm_term_at_points(struct gm_ir *ir, struct gm_joint_term term,
                                       struct gm_numbers points)
{
    const struct gm_loop over = gm_loop_of(gm_index_new(ir, "i", 1, (double)points.count));
    struct gm_mover mover = gm_mover_of(ir, &term.loop, &over, points.items, 1);
    term.law = gm_law_rewrite(&mover.rewriter, term.law);
    term.place = gm_move_place(&mover, term.place);
    term.value = gm_move_expr(&mover, term.value);
    term.log_density = gm_move_expr(&mover, term.log_density);
    term.loop = over;
    return term;
}

/* Takes all that it can from one term, and appends the step that draws those, parents first. */
static bool drain(struct analysis *a, struct term *term, struct gm_steps *steps)
{
    struct gm_numbers taken = {0};
    while (term->ready.count) {
        const uint32_t point = term->ready.items[--term->ready.count];
        if (take_forward(a, term, point))
            GM_PUSH(a->ir->arena, &taken, point);
    }
    for (size_t i = 0; i < taken.count / 2; i++) {
        const uint32_t early = taken.items[i];
        taken.items[i] = taken.items[taken.count - 1 - i];
        taken.items[taken.count - 1 - i] = early;
    }
    if (!taken.count)
        return false;
    const struct gm_joint_term own = gm_term_at_points(a->ir, *term->own, taken);
    struct gm_step step = {own.loop, .in_order = gm_set_has(term->variables, own.place.array->id)};
    a->ir->here = own.span;
    GM_PUSH(a->ir->arena, &step.updates, gm_law_update(a->ir, own.law, &own.loop, &own.place));
    GM_PUSH(a->ir->arena, steps, step);
    return true;
}

static void add_forward_steps(struct analysis *a)
{
    struct gm_model *model = a->self->b->model;
    struct gm_steps backwards = {0}, all = {0};
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t t = 0; t < model->joint.count; t++)
            has_changed |= drain(a, &a->terms[t], &backwards);
    }
    for (size_t i = 0; i < backwards.count + model->predictions.count; i++)
        GM_PUSH(a->ir->arena, &all,
                i < backwards.count ? backwards.items[backwards.count - 1 - i]
                                    : model->predictions.items[i - backwards.count]);
    model->predictions = all;
}

static void narrow_joint(struct analysis *a)
{
    struct gm_model *model = a->self->b->model;
    const size_t count = model->joint.count;
    model->joint.count = model->joint.capacity = 0;
    for (const struct term *term = a->terms; term < a->terms + count; term++) {
        struct gm_numbers kept = {0};
        for (uint32_t p = 0; term->forward && p < term->points; p++)
            if (!term->is_forward[p])
                GM_PUSH(a->ir->arena, &kept, p);
        if (term->forward < term->points)
            GM_PUSH(a->ir->arena, &model->joint,
                    term->forward ? gm_term_at_points(a->ir, *term->own, kept) : *term->own);
    }
}

/* A monitor skips the elements that have no value. */
static void hide_unused(struct gm_ir *ir, struct gm_array *shown, const bool *is_unused)
{
    double *values = gm_arena_doubles(ir->arena, shown->size);
    for (size_t e = 0; e < shown->size; e++)
        values[e] = !is_unused[e];
    struct gm_array *table =
        gm_array_new(ir, GM_DATA, shown->name, true, shown->rank, shown->extent);
    gm_array_set_values(table, values);
    shown->loop = shown->body ? shown->loop : gm_loop_over(ir, shown);
    shown->is_defined = gm_load_at(ir, table, &shown->loop);
}

static bool settle(struct analysis *a, struct gm_variable *variable)
{
    struct gm_builder *b = a->self->b;
    const struct gm_array *array = variable->array;
    struct gm_symbol *symbol = gm_symbol_of(b->scope, array->id);
    uint8_t *roles = a->self->roles[array->id];
    bool *is_outside = GM_NEW(a->ir->arena, bool, array->size),
         *is_unused = GM_NEW(a->ir->arena, bool, array->size);
    size_t counts[GM_IS_UNUSED + 1] = {0};
    for (size_t e = 0; e < array->size; e++) {
        const struct element *element = &a->elements[array->id][e];
        const bool lacks_line = roles[e] == GM_TO_DERIVE && !element->lines;
        if (lacks_line && element->was_read && (symbol->statement->missing || !element->readers))
            return gm_refuse(&b->l, array->span, "give it a line in the joint, or a value",
                             "the joint reads %s, which %s, but does not say how it is distributed",
                             gm_element_name(b->l.arena, array, e),
                             b->simulates                 ? "--simulate must draw"
                             : symbol->statement->missing ? "is missing"
                                                          : "has no data below it");
        roles[e] = lacks_line && !element->readers ? GM_IS_UNUSED : roles[e];
        is_outside[e] = roles[e] >= GM_IS_HELD;
        is_unused[e] = roles[e] == GM_IS_UNUSED;
        counts[roles[e]]++;
    }
    if (counts[GM_IS_FORWARD])
        GM_PUSH(b->l.arena, &b->model->forward, array->name);
    if (counts[GM_IS_FORWARD] + counts[GM_IS_UNUSED])
        variable->is_observed = is_outside;
    if (counts[GM_IS_UNUSED]) {
        variable->is_unused = is_unused;
        hide_unused(a->ir, (struct gm_array *)symbol->array, is_unused);
    }
    symbol->is_read_as_given = symbol->is_imputed && !counts[GM_TO_DERIVE];
    return true;
}

/* Puts the target in the place of a density's candidate, the value at which it is evaluated. The
 * two read the same elements, and an int's candidate may have too many values to list. */
static void settle_candidates(struct gm_ir *ir, const struct gm_law *law,
                              const struct gm_place *target, struct gm_exprs exprs)
{
    for (; law; law = law->inner) {
        for (size_t i = 0;
             law->kind == GM_LAW_DENSITY && law->is_int && !law->rank && i < exprs.count; i++)
            exprs.items[i] =
                gm_substitute_index(ir, exprs.items[i], law->candidate, gm_place_load(ir, target));
        settle_candidates(ir, law->other, target, exprs);
    }
}

bool gm_find_forward(struct gm_derivation *self)
{
    struct gm_model *model = self->b->model;
    struct analysis a = {self, model->ir, .scratch = gm_arena_new()};
    a.elements = GM_NEW(a.scratch, struct element *, a.ir->arrays.count);
    a.terms = GM_NEW(a.scratch, struct term, model->joint.count);
    for (size_t v = 0; v < model->variables.count; v++)
        a.elements[model->variables.items[v].array->id] =
            GM_NEW(a.scratch, struct element, model->variables.items[v].array->size);
    for (size_t t = 0; t < model->joint.count; t++)
        add_term(&a, &model->joint.items[t], (uint32_t)t);
    for (size_t c = 0; c < model->conditionals.count; c++) {
        struct term written = {0};
        gm_law_exprs(a.ir, model->conditionals.items[c].law, &written.exprs);
        settle_candidates(a.ir, model->conditionals.items[c].law,
                          &model->conditionals.items[c].target, written.exprs);
        count_all_reads(&a, &written);
    }
    for (size_t v = 0; v < model->variables.count; v++)
        for (size_t e = 0; e < model->variables.items[v].array->size; e++)
            make_ready(&a, model->variables.items[v].array->id, e);
    add_forward_steps(&a);
    narrow_joint(&a);
    bool is_right = true;
    for (size_t v = 0; v < model->variables.count; v++)
        is_right &= settle(&a, &model->variables.items[v]);
    gm_arena_free(a.scratch);
    return is_right;
}
