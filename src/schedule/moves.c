#include "schedule/moves.h"

#include "move/hamiltonian.h"
#include "schedule/batch.h"

#include <glib.h>

struct members GM_LIST(struct gm_moved);

/* The unobserved elements that the order names, by variable. */
static struct members members_of(const struct gm_sweep *sweep, const struct gm_order *order)
{
    struct gm_arena *arena = sweep->graph->ir->arena;
    struct members members = {0};
    for (size_t m = 0; m < order->members.count; m++) {
        struct gm_state_elements elements = {0};
        gm_member_elements(sweep, order, &order->members.items[m], &elements);
        const struct gm_array *variable = order->members.items[m].variable;
        size_t at = 0;
        while (at < members.count && members.items[at].variable != variable)
            at++;
        if (at == members.count)
            GM_PUSH(arena, &members,
                    (struct gm_moved){variable, GM_NEW(arena, bool, variable->size), 0});
        bool *is_moved = (bool *)members.items[at].is_moved;
        for (size_t e = 0; e < elements.count; e++) {
            if (gm_is_observed(sweep->graph, elements.items[e]))
                continue;
            members.items[at].count += !is_moved[elements.items[e].number];
            is_moved[elements.items[e].number] = true;
        }
        members.count -= members.items[at].count == 0;
    }
    return members;
}

static const struct gm_array *first_collapsed(const struct gm_sweep *sweep, struct gm_set variables)
{
    for (uint32_t i = 0; i < variables.count; i++) {
        const struct gm_array *variable = sweep->graph->ir->arrays.items[variables.id[i]];
        if (gm_is_variable(sweep->graph, variable->id) && gm_collapsed_count(sweep->set, variable))
            return variable;
    }
    return NULL;
}

/* A guessed start may lie between two modes, where a trajectory of all the members could take
 * either. Single draws of the large arrays first move those towards what the priors suggest. */
static void settle(struct gm_sweep *sweep, const struct members *members)
{
    struct gm_graph *graph = sweep->graph;
    size_t most = 0;
    for (size_t m = 0; m < members->count; m++)
        most = MAX(most, members->items[m].count);
    for (size_t m = 0; graph->model->has_guesses && most > 1 && m < members->count; m++) {
        const struct gm_vertex *vertex = gm_vertex_of(graph, members->items[m].variable);
        for (size_t c = 0; members->items[m].count == most && c < vertex->conditionals.count; c++)
            if (gm_is_full_conditional(vertex->conditionals.items[c]))
                GM_PUSH(graph->ir->arena, &sweep->schedule->settling,
                        gm_written_step(graph, vertex->conditionals.items[c],
                                        &(struct gm_step_origin){0}));
    }
}

/* The ints that are wholly collapsed, and that the joint's terms tie to the members. */
static struct gm_set summed_for(const struct gm_sweep *sweep, const struct members *members)
{
    const struct gm_model *model = sweep->graph->model;
    struct gm_arena *arena = model->ir->arena;
    struct gm_set summed = {0}, moved = {0};
    for (size_t m = 0; m < members->count; m++)
        moved = gm_set_with(arena, moved, members->items[m].variable->id);
    for (uint32_t known = UINT32_MAX; known != summed.count;) {
        known = summed.count;
        for (size_t t = 0; t < model->joint.count; t++) {
            const struct gm_set read = model->joint.items[t].log_density->variables;
            const bool is_tied = gm_sets_meet(read, moved) || gm_sets_meet(read, summed);
            for (uint32_t i = 0; is_tied && i < read.count; i++) {
                const struct gm_array *array = model->ir->arrays.items[read.id[i]];
                if (array->is_int && gm_is_variable(sweep->graph, array->id) &&
                    gm_collapsed_count(sweep->set, array) && gm_is_all_collapsed(sweep->set, array))
                    summed = gm_set_with(arena, summed, array->id);
            }
        }
    }
    return summed;
}

static bool add_move(struct gm_sweep *sweep, const struct gm_order *order,
                     const struct members *members, struct gm_obstacle *obstacle)
{
    struct gm_arena *arena = sweep->graph->ir->arena;
    const struct gm_hamiltonian *move = gm_hamiltonian_new(
        sweep->graph->model, members->items, members->count, summed_for(sweep, members), obstacle);
    if (!move)
        return false;
    const struct gm_array *collapsed = first_collapsed(sweep, move->reads);
    if (collapsed) {
        *obstacle = (struct gm_obstacle){
            collapsed, GM_NOWHERE,
            gm_format(arena, "it starts from the value of %s, which is collapsed there",
                      collapsed->name)};
        return false;
    }
    /* Single draws would hang on the guesses of the ints that the step does without. */
    if (!move->summed.count)
        settle(sweep, members);
    GM_PUSH(arena, &sweep->schedule->steps, move->step);
    GM_PUSH(arena, &sweep->schedule->origins,
            (struct gm_step_origin){order->span, gm_order_text(arena, order), move->description,
                                    .hamiltonian = move});
    return true;
}

static bool move(struct gm_sweep *sweep, const struct gm_order *order)
{
    const struct members members = members_of(sweep, order);
    struct gm_obstacle obstacle;
    if (!members.count || add_move(sweep, order, &members, &obstacle))
        return true;
    gm_error(sweep->diag, order->span, "the step %s cannot be made: %s",
             gm_order_text(sweep->scratch, order), obstacle.why);
    if (obstacle.span.source)
        gm_note(sweep->diag, obstacle.span, "that is here");
    if (!sweep->graph->model->has_joint)
        gm_help(sweep->diag, "add one, since the step follows its gradient");
    else if (obstacle.variable && gm_collapsed_count(sweep->set, obstacle.variable))
        gm_help(sweep->diag, "draw %s before this step", obstacle.variable->name);
    else if (obstacle.variable)
        gm_help(sweep->diag, "give %s a step of its own", obstacle.variable->name);
    return false;
}

static bool may_fall_back(const struct gm_sweep *sweep, const struct gm_order *order)
{
    bool may = order->kind == GM_ORDER_BLOCK && sweep->graph->model->has_joint;
    for (size_t m = 0; may && m < order->members.count; m++)
        may = !order->members.items[m].variable->is_int &&
              !gm_collapsed_count(sweep->set, order->members.items[m].variable);
    return may;
}

/* If there is no exact draw, this leaves the sweep as it was. */
static bool try_exact_draw(struct gm_sweep *sweep, const struct gm_order *order)
{
    struct gm_sweep silent = *sweep;
    silent.diag = &(struct gm_diag){0};
    const size_t steps = sweep->schedule->steps.count;
    if (gm_sweep_draw(&silent, order))
        return true;
    sweep->schedule->steps.count = sweep->schedule->origins.count = steps;
    for (size_t m = 0; m < order->members.count; m++) {
        const struct gm_array *variable = order->members.items[m].variable;
        for (size_t e = 0; e < variable->size; e++)
            gm_set_marks(sweep->set, (struct gm_state_element){variable, e}, 0);
    }
    return false;
}

bool gm_sweep_draw_or_move(struct gm_sweep *sweep, const struct gm_order *order)
{
    if (order->kind == GM_ORDER_HAMILTONIAN)
        return move(sweep, order);
    if (!may_fall_back(sweep, order))
        return gm_sweep_draw(sweep, order);
    if (try_exact_draw(sweep, order))
        return true;
    const struct members members = members_of(sweep, order);
    struct gm_obstacle obstacle;
    if (add_move(sweep, order, &members, &obstacle))
        return true;
    gm_sweep_draw(sweep, order);
    gm_note(sweep->diag, obstacle.span, "nor can a Hamiltonian step serve, since %s", obstacle.why);
    return false;
}
