#include "move/potential.h"

#include "family/true_logs.h"
#include "gradient/gradient.h"
#include "ir/mover.h"
#include "ir/rewrite.h"
#include "move/marginal.h"
#include "move/scales.h"
#include "move/steady.h"
#include "optimise/branches.h"

#include <glib.h>
#include <math.h>

/* What is known of one member while the plans are made. */
struct member {
    struct gm_placed *placed;
    struct gm_loop loop; /* over its variable */
    struct gm_own_lines own;
    const struct gm_array *coordinates; /* a let of its part of the position */
    const struct gm_array *values;      /* a let that stands for the variable; NULL until made */
};

/* As a rewriter, it puts each member's `values` for its variable. */
struct maker {
    struct gm_rewriter rewriter;
    const struct gm_model *model;
    struct gm_potential *potential;
    struct member *members;
    size_t count;
    struct gm_set variables, summed;
    GHashTable *stand_ins; /* for members, and for the lets that read them */
    const struct gm_expr *log_density;
    struct gm_step entry, landing;
    struct gm_span span;
    struct gm_obstacle *obstacle;
};

const struct gm_array *gm_hidden_vector(struct gm_ir *ir, const char *name, size_t size)
{
    struct gm_array *array = gm_array_new(ir, GM_VARIABLE, name, false, 1, &size);
    array->lo = -INFINITY;
    array->hi = INFINITY;
    array->has_nan = true;
    return array;
}

static const struct gm_expr *stand_in(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct maker *self = (struct maker *)rewriter;
    if (!gm_sets_meet(e->variables, self->variables))
        return e;
    if (e->op != GM_LOAD)
        return gm_rewrite_args(rewriter, e);
    const struct gm_array *array = e->array, *other = g_hash_table_lookup(self->stand_ins, array);
    if (!other && array->body && gm_sets_meet(array->body->variables, self->variables)) {
        other = gm_let_like(rewriter->ir, array, gm_rewrite(rewriter, array->body));
        g_hash_table_insert(self->stand_ins, (gpointer)array, (gpointer)other);
    }
    const struct gm_expr *index[GM_MAX_RANK];
    for (int d = 0; d < array->rank; d++)
        index[d] = gm_rewrite(rewriter, e->args[d]);
    return gm_load(rewriter->ir, other ? other : array, index);
}

static const struct gm_expr *element_of(struct gm_ir *ir, const struct gm_array *vector,
                                        size_t before, const struct gm_expr *position)
{
    position = gm_add(ir, position, gm_int(ir, (double)before));
    return gm_load(ir, vector, &position);
}

/* Stores `value`, at each point of `loop`, in a part of a vector. */
static void store(const struct maker *self, struct gm_step *step, const struct gm_array *vector,
                  size_t before, const struct gm_loop *loop, const struct gm_expr *value)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_place place = {
        vector, {gm_add(ir, gm_loop_position(ir, loop), gm_int(ir, (double)before))}, *loop};
    GM_PUSH(ir->arena, &step->updates, (struct gm_update){place, value, .span = self->span});
}

static bool has_coordinate(const struct member *member, size_t element)
{
    const struct gm_moved *moved = &member->placed->moved;
    return moved->is_moved[element] && gm_has_coordinate(member->own.tie, moved->variable, element);
}

/* How a member's elements go with its coordinates. All but the last are of an element. */
struct selection {
    const struct gm_expr *is_moved, *slot; /* the slot counts from 1 */
    const struct gm_expr *coordinate;
    struct gm_mover to_coordinates; /* zeroed if each element has its own */
};

static struct selection selection_of(struct gm_ir *ir, const struct member *member)
{
    const struct gm_moved *moved = &member->placed->moved;
    const struct gm_array *coordinates = member->coordinates;
    const struct gm_loop *loop = &member->loop;
    const size_t size = moved->variable->size;
    if (coordinates->size == size)
        return (struct selection){gm_int(ir, 1), gm_loop_position(ir, loop),
                                  .coordinate = gm_load_at(ir, coordinates, loop)};
    uint32_t *tables = GM_NEW(ir->arena, uint32_t, 4 * size), count = 0;
    uint32_t *is_moved = tables, *has = is_moved + size, *slots = has + size,
             *elements = slots + size;
    for (uint32_t e = 0; e < size; e++) {
        is_moved[e] = moved->is_moved[e];
        has[e] = has_coordinate(member, e);
        slots[e] = MIN(count, (uint32_t)coordinates->size - 1);
        if (has[e])
            elements[count++] = e;
    }
    const struct gm_expr *slot = gm_numbered(ir, loop, slots, 1, 1);
    const struct gm_expr *coordinate = gm_load(ir, coordinates, &slot);
    if (member->own.tie)
        coordinate = gm_select(ir, gm_numbered(ir, loop, has, 1, 0), coordinate, gm_real(ir, 0));
    return (struct selection){gm_numbered(ir, loop, is_moved, 1, 0), slot, coordinate,
                              gm_mover_of(ir, loop, &coordinates->loop, elements, 1)};
}

static const struct gm_expr *by_coordinate(struct selection *selection, const struct gm_expr *e)
{
    return selection->to_coordinates.points ? gm_move_expr(&selection->to_coordinates, e) : e;
}

static struct gm_scale scale_of(const struct maker *self, const struct member *member,
                                const struct selection *selection)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_potential *potential = self->potential;
    const struct gm_placed *placed = member->placed;
    const struct gm_expr *value = gm_load_at(ir, placed->moved.variable, &member->loop);
    if (member->own.tie) {
        struct gm_scale scale =
            gm_tied_scale(ir, member->own.tie, &member->loop, selection->coordinate, value);
        const struct gm_array *variable = placed->moved.variable;
        scale.log_jacobian = gm_only_if(
            ir, gm_is_between(ir, variable->lo, scale.value, variable->hi), scale.log_jacobian);
        return scale;
    }
    if (!placed->is_effect)
        return gm_bounded_scale(ir, member->own.ends, selection->coordinate, value);
    const struct gm_evidence evidence = {
        element_of(ir, potential->evidence, placed->first, selection->slot),
        element_of(ir, potential->evidence, potential->dimension + placed->first, selection->slot)};
    if (member->own.lags)
        return gm_series_scale(ir, &member->own, evidence, &member->loop, selection->coordinate,
                               placed->moved.variable);
    return gm_effect_scale(ir, &member->own, evidence, selection->coordinate, value);
}

static void add_member(struct maker *self, struct member *member)
{
    struct gm_ir *ir = self->rewriter.ir;
    const struct gm_potential *potential = self->potential;
    const struct gm_placed *placed = member->placed;
    const struct gm_array *variable = placed->moved.variable;
    const struct gm_loop *loop = &member->loop;
    const struct gm_loop own = placed->count == variable->size
                                   ? *loop
                                   : gm_loop_of(gm_index_new(ir, "i", 1, (double)placed->count));
    member->coordinates =
        gm_let_over(ir, "coordinate", &own,
                    element_of(ir, potential->position, placed->first, gm_loop_position(ir, &own)));
    struct selection selection = selection_of(ir, member);
    const struct gm_scale scale = scale_of(self, member, &selection);
    const struct gm_expr *value = gm_rewrite(&self->rewriter, scale.value),
                         *log_jacobian = gm_rewrite(&self->rewriter, scale.log_jacobian);
    member->values =
        gm_let_over(ir, variable->name, loop,
                    gm_select(ir, selection.is_moved, value, gm_load_at(ir, variable, loop)));
    g_hash_table_insert(self->stand_ins, (gpointer)variable, (gpointer)member->values);
    self->log_density =
        gm_add(ir, self->log_density,
               gm_reduce_over(ir, GM_SUM, loop,
                              gm_select(ir, selection.is_moved, log_jacobian, gm_real(ir, 0))));
    store(self, &self->landing, potential->values, placed->first_value, loop,
          gm_load_at(ir, member->values, loop));
    store(self, &self->entry, potential->position, placed->first, &own,
          by_coordinate(&selection, scale.coordinate));
    if (!placed->is_effect || member->own.lags)
        return;
    store(self, &self->entry, potential->priors, placed->first, &own,
          by_coordinate(&selection, member->own.precision));
    store(self, &self->entry, potential->priors, potential->dimension + placed->first, &own,
          by_coordinate(&selection, member->own.mean));
}

static bool scale_reads(const struct member *member, struct gm_set variables)
{
    const struct gm_expr *const read[] = {member->own.ends.lo, member->own.ends.hi,
                                          member->own.mean, member->own.precision};
    for (size_t i = 0; i < GM_COUNT(read); i++)
        if (read[i] && gm_sets_meet(read[i]->variables, variables))
            return true;
    return false;
}

/* Whether its scale reads a member that has none yet. */
static bool must_wait(const struct maker *self, const struct member *member)
{
    for (const struct member *other = self->members; other < self->members + self->count; other++)
        if (other != member && !other->values &&
            scale_reads(member,
                        (struct gm_set){.count = 1, .id = &other->placed->moved.variable->id}))
            return true;
    return false;
}

/* Each scale reads only those before it, so that the Jacobian is triangular. */
static bool add_members(struct maker *self)
{
    for (size_t left = self->count; left;) {
        struct member *ready = NULL, *effect = NULL, *stuck = NULL;
        for (struct member *m = self->members; m < self->members + self->count && !ready; m++)
            if (!m->values)
                *(!must_wait(self, m) ? &ready : m->own.mean ? &effect : &stuck) = m;
        if (ready) {
            ready->placed->is_effect = ready->own.mean != NULL;
            self->potential->has_effects |= ready->placed->is_effect;
            add_member(self, ready);
            left--;
        } else if (effect) {
            effect->own = (struct gm_own_lines){.ends = effect->own.ends};
        } else if (stuck) {
            const struct gm_array *variable = stuck->placed->moved.variable;
            return gm_obstruct(self->obstacle, variable, variable->span,
                               gm_format(self->rewriter.ir->arena,
                                         "the bounds of %s lead back to it through other members",
                                         variable->name));
        }
    }
    return true;
}

static const struct gm_plan *plan_of(const struct maker *self, struct gm_step step,
                                     bool reads_true_logs)
{
    struct gm_ir *ir = self->rewriter.ir;
    for (size_t u = 0; reads_true_logs && u < step.updates.count; u++)
        step.updates.items[u].value =
            gm_read_true_logs(self->model->true_logs, step.updates.items[u].value);
    struct gm_steps *steps = GM_NEW(ir->arena, struct gm_steps, 1);
    GM_PUSH(ir->arena, steps, step);
    return gm_plan_new(ir, steps, GM_PLAN_ONCE);
}

static const char *differentiate(const struct maker *self, const struct gm_expr *e,
                                 struct gm_derivative *derivatives)
{
    for (size_t m = 0; m < self->count; m++)
        derivatives[m].by = self->members[m].coordinates;
    return gm_gradient(self->rewriter.ir, e, derivatives, self->count);
}

static const struct gm_expr *sum_of(struct maker *self, const struct gm_joint_term *term)
{
    return gm_sum_by_branches(self->rewriter.ir, &term->loop,
                              gm_rewrite(&self->rewriter, term->log_density));
}

/* Finds a line that has no gradient, and its last member. */
static void blame_line(struct maker *self, const char *failure, struct gm_derivative *derivatives)
{
    const struct gm_model *model = self->model;
    *self->obstacle = (struct gm_obstacle){.span = self->span};
    for (const struct gm_joint_term *term = model->joint.items;
         term && term < model->joint.items + model->joint.count && !self->obstacle->variable;
         term++) {
        const char *own = differentiate(self, sum_of(self, term), derivatives);
        for (size_t m = 0; own && m < self->count; m++) {
            const struct gm_array *variable = self->members[m].placed->moved.variable;
            if (gm_set_has(term->log_density->variables, variable->id))
                *self->obstacle = (struct gm_obstacle){variable, .span = term->span};
        }
        failure = own ? own : failure;
    }
    self->obstacle->why = gm_format(model->ir->arena, "gmrun has no gradient of %s", failure);
}

/* See struct gm_placed. Its plan is empty if those lines have no gradient. */
static const struct gm_plan *bare_slope(const struct maker *outer, const struct member *member)
{
    struct gm_ir *ir = outer->rewriter.ir;
    const struct gm_array *variable = member->placed->moved.variable;
    g_autoptr(GHashTable) stand_ins = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(stand_ins, (gpointer)variable, (gpointer)member->coordinates);
    struct maker self = {{.ir = ir, .rule = stand_in},
                         .variables = gm_set_of(ir->arena, variable->id),
                         .stand_ins = stand_ins};
    const struct gm_expr *sum = gm_real(ir, 0);
    for (size_t t = 0; t < outer->model->joint.count; t++) {
        const struct gm_joint_term *term = &outer->model->joint.items[t];
        if (gm_set_has(term->log_density->variables, variable->id) &&
            !gm_is_normal_line(term, variable) &&
            !gm_sets_meet(term->log_density->variables, outer->summed))
            sum = gm_add(ir, sum, sum_of(&self, term));
    }
    struct gm_derivative derivative = {.by = member->coordinates};
    struct gm_step step = {0};
    if (!gm_gradient(ir, sum, &derivative, 1))
        store(outer, &step, outer->potential->gradient, member->placed->first, &derivative.loop,
              derivative.value);
    return plan_of(outer, step, false);
}

/* Has both plans store the cells, and adds their sum to the density. The gradient is that of the
 * cells, each weighted by its probability, so `*guide` gains that weighted sum. */
static bool add_marginal(struct maker *self, struct gm_step *slope, const struct gm_expr **guide)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct gm_marginal marginal;
    if (!gm_marginal_of(self->model, self->summed, &marginal, self->obstacle))
        return false;
    const struct gm_array *weights = gm_hidden_vector(ir, "weight", marginal.vector->size);
    for (size_t c = 0; c < marginal.cells.count; c++) {
        const struct gm_term_cells *cells = &marginal.cells.items[c];
        const struct gm_expr *value = gm_rewrite(&self->rewriter, cells->value);
        /* Values of the ints that make a parameter invalid are not possible. */
        const struct gm_expr *stored = gm_else(ir, value, gm_real(ir, -INFINITY));
        store(self, slope, marginal.vector, cells->first, &cells->loop, stored);
        store(self, &self->landing, marginal.vector, cells->first, &cells->loop, stored);
        const struct gm_expr *weight =
            element_of(ir, weights, cells->first, gm_loop_position(ir, &cells->loop));
        if (gm_sets_meet(cells->value->variables, self->variables))
            *guide = gm_add(ir, *guide,
                            gm_reduce_over(ir, GM_SUM, &cells->loop, gm_mul(ir, value, weight)));
    }
    struct gm_derivative by_cell = {.by = marginal.vector};
    if (gm_gradient(ir, marginal.log_density, &by_cell, 1))
        return gm_obstruct(self->obstacle, NULL, GM_NOWHERE, "the collapsed ints are too many");
    store(self, slope, weights, 0, &by_cell.loop, by_cell.value);
    self->log_density = gm_add(ir, self->log_density, marginal.log_density);
    return true;
}

static bool make_plans(struct maker *self, bool needs_plans)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct gm_potential *potential = self->potential;
    const struct gm_model *model = self->model;
    potential->reads = self->variables;
    for (size_t t = 0; t < model->joint.count; t++) {
        const struct gm_joint_term *term = &model->joint.items[t];
        const struct gm_set read = term->log_density->variables;
        const bool is_summed = gm_sets_meet(read, self->summed);
        if (!is_summed && !gm_sets_meet(read, self->variables))
            continue;
        for (uint32_t i = 0; i < read.count; i++)
            if (!gm_set_has(self->summed, read.id[i]))
                potential->reads = gm_set_with(ir->arena, potential->reads, read.id[i]);
        if (!is_summed)
            self->log_density = gm_add(ir, self->log_density, sum_of(self, term));
    }
    struct gm_step slope = {0};
    const struct gm_expr *guide = self->log_density;
    if (self->summed.count && !add_marginal(self, &slope, &guide))
        return false;
    struct gm_derivative *derivatives = GM_NEW(ir->arena, struct gm_derivative, self->count);
    const char *failure = differentiate(self, guide, derivatives);
    if (failure) {
        blame_line(self, failure, derivatives);
        return false;
    }
    if (!needs_plans)
        return true;
    for (const struct member *m = self->members; m < self->members + self->count; m++)
        m->placed->bare_slope = m->own.lags ? bare_slope(self, m) : NULL;
    for (size_t m = 0; m < self->count; m++)
        store(self, &slope, potential->gradient, self->members[m].placed->first,
              &derivatives[m].loop, derivatives[m].value);
    store(self, &self->landing, potential->values, potential->values->size - 1,
          &(struct gm_loop){0}, self->log_density);
    potential->entry = plan_of(self, self->entry, false);
    potential->slope = plan_of(self, slope, false);
    potential->landing = plan_of(self, self->landing, true);
    if (potential->reads.count > self->count)
        potential->slope =
            gm_without_steady_parts(ir, potential->slope, potential->position, &potential->steady);
    return true;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct gm_moved *a = &((const struct gm_placed *)left)->moved;
    const struct gm_moved *b = &((const struct gm_placed *)right)->moved;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return a->variable->id < b->variable->id ? -1 : 1;
}

static bool place_members(struct maker *self, const struct gm_moved *members)
{
    struct gm_ir *ir = self->rewriter.ir;
    struct gm_potential *potential = self->potential;
    struct gm_placed *placed = GM_NEW(ir->arena, struct gm_placed, self->count);
    for (size_t m = 0; m < self->count; m++)
        placed[m].moved = members[m];
    qsort(placed, self->count, sizeof *placed, compare_sizes);
    size_t values = 0;
    for (size_t m = 0; m < self->count; m++) {
        const struct gm_array *variable = placed[m].moved.variable;
        struct member *member = &self->members[m];
        *member = (struct member){&placed[m], .loop = gm_loop_over(ir, variable)};
        if (!gm_read_own_lines(self->model, &placed[m].moved, &member->loop, &member->own,
                               self->obstacle))
            return false;
        if (scale_reads(member, self->summed))
            return gm_obstruct(
                self->obstacle, variable, variable->span,
                gm_format(ir->arena, "the line of %s reads a collapsed int", variable->name));
        placed[m].first = potential->dimension;
        for (size_t e = 0; e < variable->size; e++)
            placed[m].count += has_coordinate(member, e);
        placed[m].first_value = values;
        potential->dimension += placed[m].count;
        values += variable->size;
    }
    bool *is_bounded = GM_NEW(ir->arena, bool, potential->dimension);
    for (const struct member *m = self->members; m < self->members + self->count; m++)
        for (size_t i = 0; i < m->placed->count; i++)
            is_bounded[m->placed->first + i] = m->own.tie || gm_is_bounded(m->own.ends);
    potential->is_bounded = is_bounded;
    potential->members = placed;
    potential->member_count = self->count;
    potential->position = gm_hidden_vector(ir, "position", potential->dimension);
    potential->gradient = gm_hidden_vector(ir, "gradient", potential->dimension);
    potential->values = gm_hidden_vector(ir, "proposal", values + 1);
    potential->evidence = gm_hidden_vector(ir, "evidence", 2 * potential->dimension);
    potential->priors = gm_hidden_vector(ir, "prior", 2 * potential->dimension);
    return true;
}

static bool is_smooth(struct maker *self, const struct gm_moved *members)
{
    const struct gm_model *model = self->model;
    struct gm_arena *arena = model->ir->arena;
    if (!model->has_joint)
        return gm_obstruct(self->obstacle, NULL, GM_NOWHERE, "the model has no joint block");
    for (size_t m = 0; m < self->count; m++) {
        const struct gm_array *variable = members[m].variable;
        if (variable->is_int)
            return gm_obstruct(self->obstacle, variable, variable->span,
                               gm_format(arena, "%s is an int", variable->name));
        self->variables = gm_set_with(arena, self->variables, variable->id);
    }
    for (size_t t = 0; t < model->joint.count; t++)
        if (gm_sets_meet(model->joint.items[t].log_density->variables, self->variables) &&
            !gm_term_is_smooth(model->ir, &model->joint.items[t], members, self->count,
                               self->obstacle))
            return false;
    return true;
}

const struct gm_potential *gm_potential_new(const struct gm_model *model,
                                            const struct gm_moved *members, size_t count,
                                            struct gm_set summed, bool needs_plans,
                                            struct gm_obstacle *obstacle)
{
    struct gm_ir *ir = model->ir;
    const struct gm_span outer = gm_build_at(ir, GM_NOWHERE);
    g_autoptr(GHashTable) stand_ins = g_hash_table_new(NULL, NULL);
    struct maker self = {{.ir = ir, .rule = stand_in},
                         model,
                         GM_NEW(ir->arena, struct gm_potential, 1),
                         GM_NEW(ir->arena, struct member, count),
                         count,
                         .summed = summed,
                         .stand_ins = stand_ins,
                         .log_density = gm_real(ir, 0),
                         .span = model->joint_span,
                         .obstacle = obstacle};
    const bool is_made = is_smooth(&self, members) && place_members(&self, members) &&
                         add_members(&self) && make_plans(&self, needs_plans);
    ir->here = outer;
    return is_made ? self.potential : NULL;
}
