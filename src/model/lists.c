/* Monitors and the steps of schedules, from a file or from an option. */
#include "model/lengths.h"
#include "model/statement.h"

#include <string.h>

bool gm_can_be_drawn(struct gm_lowering *l, const struct gm_node *reference,
                     const struct gm_symbol *symbol)
{
    const struct gm_statement *statement = symbol->statement;
    if (statement->kind == GM_STATEMENT_VAR ||
        (statement->missing && (symbol->is_target || symbol->is_imputed)))
        return true;
    if (statement->kind == GM_STATEMENT_DATA)
        return gm_refuse(l, reference->span,
                         "the distribution of data goes in joint { ... }; to draw its missing "
                         "cells, declare it `or NA` and give it a conditional",
                         "%s is data, so it is never drawn", symbol->name);
    return gm_refuse(l, reference->span, "only a var is drawn in the chain",
                     "%s is a %s, not a var", symbol->name,
                     statement->is_drawn ? "prediction" : "named expression");
}

/* Makes a monitor of the place at `points`, without the elements that no statement defines. */
static bool monitor_at(struct gm_ir *ir, struct gm_span span, struct gm_place place,
                       struct gm_points points, struct gm_diag *diag, struct gm_monitor *monitor)
{
    const struct gm_array *array = place.array;
    if (array->is_defined)
        points.keep = gm_and(ir, points.keep,
                             gm_substitute(ir, array->is_defined, &array->loop, place.index));
    struct gm_mover flat;
    const bool is_right = gm_flatten(ir, &points, span, diag, &flat);
    *monitor = (struct gm_monitor){span, gm_move_place(&flat, place)};
    monitor->place.slice = flat.over;
    return is_right;
}

struct gm_monitor gm_monitor_whole(struct gm_ir *ir, const struct gm_array *array)
{
    const struct gm_place whole = gm_place_whole(ir, array);
    struct gm_points points = gm_one_point(ir);
    points.loop = whole.slice;
    struct gm_monitor monitor;
    monitor_at(ir, array->span, whole, points, ir->diag, &monitor);
    return monitor;
}

/* A new name is an index, and so takes the whole extent. That is not what a level's text means, nor
 * of any use in a monitor that has it only once. */
static bool has_right_indices(struct gm_lowering *l, const struct gm_node *reference,
                              const struct gm_target *target, bool is_monitor)
{
    const struct gm_expr *const *index = target->index;
    for (size_t d = 0, rank = gm_subscript_count(reference); d < rank; d++) {
        const struct gm_node *subscript = gm_subscript(reference, d);
        if (subscript->kind != GM_NODE_NAME || gm_symbol_named(l, subscript->name) ||
            index[d]->op != GM_INDEX)
            continue;
        const struct gm_symbol *size = target->symbol->sizes[d];
        const struct gm_levels *levels = size ? size->levels : NULL;
        size_t uses = 0, level = 0;
        for (size_t other = 0; other < rank; other++)
            uses += gm_uses_index(index[other], index[d]->index);
        for (size_t k = 0; levels && k < levels->count; k++)
            level = strcmp(levels->names[k], subscript->name) ? level : k + 1;
        /* A level of one letter may well be meant as an index. */
        if (level && (subscript->name[1] || (is_monitor && uses == 1)))
            return gm_refuse(
                l, subscript->span,
                gm_format(l->arena, "write \"%s\", or its number, %zu", subscript->name, level),
                "%s is a level of %s, which stands in quotes", subscript->name, levels->column);
        if (is_monitor && uses == 1)
            return gm_refuse(l, subscript->span, "write a number, a range, or : for every element",
                             "%s is not declared", subscript->name);
    }
    return true;
}

bool gm_lower_monitors(struct gm_lowering *l, const struct gm_statement *statement,
                       struct gm_monitors *monitors)
{
    const struct gm_nodes *references = &statement->list;
    const bool has_loops = statement->loops.count > 0;
    for (size_t i = 0; i < references->count; i++) {
        const struct gm_node *reference = references->items[i];
        struct gm_points points;
        struct gm_target target;
        struct gm_monitor monitor;
        gm_enter_statement(l, l->context.position);
        if (!gm_lower_loops(l, statement, &points) ||
            !gm_lower_target(l, reference, &points, &target) ||
            !has_right_indices(l, reference, &target, !has_loops))
            return false;
        gm_unslice(&points, &target);
        target.place.array = target.symbol->array;
        if (!monitor_at(l->ir, reference->span, target.place, points, l->diag, &monitor))
            return false;
        if (!has_loops && target.place.array->size && !gm_loop_size(&monitor.place.slice))
            gm_warning(l->diag, reference->span, "this monitor has no element");
        GM_PUSH(l->arena, monitors, monitor);
    }
    return true;
}

/* An index that is given no range runs over a whole extent, so the members must agree on it. */
static bool agrees_on_extents(struct gm_lowering *l, const struct gm_nodes *references,
                              size_t number)
{
    const struct gm_node *reference = references->items[number];
    const struct gm_array *array = gm_symbol_named(l, gm_reference_name(reference)->name)->stored;
    for (size_t d = 0; d < gm_subscript_count(reference) && !array->ragged; d++) {
        const struct gm_node *subscript = gm_subscript(reference, d);
        const struct gm_local *named =
            subscript->kind == GM_NODE_NAME ? gm_local_named(l, subscript->name) : NULL;
        const struct gm_expr *local = named ? named->value : NULL;
        bool has_range = false;
        for (size_t i = 0; local && !has_range && i <= number; i++)
            for (size_t k = 0; k < gm_subscript_count(references->items[i]); k++) {
                const struct gm_node *clause = gm_subscript(references->items[i], k);
                has_range |= clause->kind == GM_NODE_IN && !strcmp(clause->name, subscript->name);
            }
        if (local && !has_range && gm_index_count(local->index) != array->extent[d])
            return gm_refuse(l, subscript->span, "give the index a range: i in 1:N",
                             "%s runs over 1:%zu, but this extent of %s is %zu", subscript->name,
                             gm_index_count(local->index), array->name, array->extent[d]);
    }
    return true;
}

struct order_attempt {
    struct gm_attempt attempt;
    enum gm_order_kind kind;
    struct gm_span span;
    const struct gm_nodes *references;
    struct gm_orders *orders;
};

static bool try_order(struct gm_attempt *attempt, struct gm_lowering *l)
{
    const struct order_attempt *self = (const struct order_attempt *)attempt;
    struct gm_order order = {.kind = self->kind, .span = self->span};
    struct gm_points points = gm_one_point(l->ir);
    for (size_t i = 0; i < self->references->count; i++) {
        const struct gm_node *reference = self->references->items[i];
        struct gm_target target;
        if (!gm_lower_target(l, reference, &points, &target) ||
            !has_right_indices(l, reference, &target, false) ||
            !gm_can_be_drawn(l, reference, target.symbol) ||
            !gm_has_plain_slice(l, reference, &target) ||
            !agrees_on_extents(l, self->references, i))
            return false;
        /* With these data, a member may have no element to draw: it is empty, or wholly
         * observed. */
        const struct gm_array *array = target.place.array;
        const bool is_option = self->span.source != target.symbol->statement->span.source;
        const struct gm_loop named = gm_loop_join(&points.loop, &target.place.slice);
        if (is_option &&
            (array->kind != GM_VARIABLE || (!gm_loop_size(&named) && !l->context.lengths.count)))
            gm_warning(l->diag, reference->span, "this has nothing to draw, so it is left out");
        if (array->kind == GM_VARIABLE && array->size)
            GM_PUSH(l->arena, &order.members,
                    (struct gm_member){reference->span, array, target.place,
                                       reference->kind == GM_NODE_INDEX});
    }
    struct gm_mover flat;
    gm_keep_lengths(l, &points);
    if (!gm_flatten(l->ir, &points, self->span, l->diag, &flat))
        return false;
    order.loop = flat.over;
    for (size_t m = 0; m < order.members.count; m++)
        order.members.items[m].place = gm_move_place(&flat, order.members.items[m].place);
    if (order.members.count && gm_loop_size(&order.loop))
        GM_PUSH(l->arena, self->orders, order);
    return true;
}

static bool lower_order(struct gm_lowering *l, enum gm_order_kind kind, struct gm_span span,
                        const struct gm_nodes *references, struct gm_orders *orders)
{
    struct order_attempt self = {{try_order}, kind, span, references, orders};
    gm_enter_statement(l, l->context.position);
    return gm_for_each_length(l, &self.attempt);
}

static bool lower_orders(struct gm_lowering *l, const struct gm_nodes *steps,
                         struct gm_orders *orders)
{
    for (size_t i = 0; i < steps->count; i++) {
        const struct gm_node *step = steps->items[i];
        struct gm_nodes members = {&steps->items[i], 1, 1};
        enum gm_order_kind kind = GM_ORDER_DRAW;
        if (step->kind == GM_NODE_CALL) {
            members = step->parts;
            kind = !strcmp(step->name, "block")         ? GM_ORDER_BLOCK
                   : !strcmp(step->name, "hamiltonian") ? GM_ORDER_HAMILTONIAN
                                                        : GM_ORDER_COLLAPSE;
        }
        if (kind == GM_ORDER_COLLAPSE && strcmp(step->name, "collapse") != 0)
            return gm_refuse(l, step->span,
                             "a step is a variable, block(a, b), hamiltonian(a, b) or collapse(b)",
                             "there is no step called %s", step->name);
        if (!lower_order(l, kind, step->span, &members, orders))
            return false;
    }
    return true;
}

bool gm_add_schedule(struct gm_builder *b, const struct gm_statement *statement)
{
    struct gm_lowering *l = &b->l;
    const struct gm_node *name = statement->subject;
    if (!strcmp(name->name, "plain"))
        return gm_refuse(l, name->span, "plain is the schedule that draws each variable in turn",
                         "no schedule may be called plain");
    for (size_t i = 0; i < b->model->schedules.count; i++)
        if (!strcmp(b->model->schedules.items[i].name, name->name))
            return gm_refuse(l, name->span, NULL, "there is a schedule called %s already",
                             name->name);
    struct gm_written_schedule schedule = {.name = name->name, .span = statement->span};
    if (!lower_orders(l, &statement->list, &schedule.orders))
        return false;
    GM_PUSH(l->arena, &b->model->schedules, schedule);
    return true;
}

static const struct gm_source *option_source(struct gm_arena *arena, const char *option,
                                             const char *text)
{
    const struct gm_source source = {option, gm_format(arena, "%s", text), .length = strlen(text)};
    return GM_COPY(arena, struct gm_source, &source, 1);
}

bool gm_model_parse_monitors(const struct gm_model *model, const char *option, const char *text,
                             struct gm_diag *diag, struct gm_monitors *monitors)
{
    g_auto(gm_lowering) l = gm_lowering_begin(model, diag);
    struct gm_nodes references;
    return gm_parse_references(l.arena, option_source(l.arena, option, text), diag, &references) &&
           gm_lower_monitors(&l, &(struct gm_statement){.list = references}, monitors);
}

bool gm_model_parse_orders(const struct gm_model *model, const char *option, const char *text,
                           struct gm_diag *diag, struct gm_orders *orders)
{
    g_auto(gm_lowering) l = gm_lowering_begin(model, diag);
    struct gm_nodes steps;
    return gm_parse_steps(l.arena, option_source(l.arena, option, text), diag, &steps) &&
           lower_orders(&l, &steps, orders);
}

bool gm_model_parse_members(const struct gm_model *model, const char *option, const char *text,
                            enum gm_order_kind kind, struct gm_diag *diag, struct gm_orders *orders)
{
    g_auto(gm_lowering) l = gm_lowering_begin(model, diag);
    const struct gm_source *source = option_source(l.arena, option, text);
    struct gm_nodes references;
    return gm_parse_references(l.arena, source, diag, &references) &&
           lower_order(&l, kind, (struct gm_span){source, 0, (uint32_t)source->length}, &references,
                       orders);
}
