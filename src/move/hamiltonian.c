#include "move/hamiltonian.h"

#include "move/lines.h"
#include "move/trajectory.h"

#include <glib.h>

enum {
    MOST_HUBS_AMONG_MANY = 24,
    FREE_PRODUCTS = 1000, /* of a metric, in each leapfrog step */
    MOST_VISITS = 168,
    FEWEST_VISITS = 28,
    MOST_NUMBERS_OF_VISITS = 1 << 20,
};

/* Whole members become hubs, the smallest first, as long as the metric costs less than the
 * gradient. */
static size_t count_hubs(const struct gm_potential *potential, size_t visits)
{
    const size_t dimension = potential->dimension;
    if (dimension <= GM_MOST_HUBS)
        return dimension;
    const double affordable = (FREE_PRODUCTS + potential->slope->cost / 2) / (double)dimension;
    size_t hubs = 0;
    for (size_t m = 0; m < potential->member_count; m++) {
        const size_t more = hubs + potential->members[m].count;
        if (more > MOST_HUBS_AMONG_MANY || (double)more > affordable || 3 * more > visits)
            break;
        hubs = more;
    }
    return hubs;
}

static const char *describe(struct gm_arena *arena, const struct gm_dynamics *dynamics, bool sums)
{
    const size_t dimension = dynamics->potential->dimension, hubs = dynamics->hubs;
    const char *metric = hubs == dimension ? "dense metric"
                         : hubs            ? gm_format(arena, "metric dense in %zu", hubs)
                                           : "diagonal metric";
    return gm_format(arena, "Hamiltonian: %zu real%s, %s%s", dimension, dimension == 1 ? "" : "s",
                     metric, sums ? ", ints summed out" : "");
}

static struct gm_step step_of(struct gm_ir *ir, const struct gm_dynamics *dynamics,
                              const struct gm_array *fate)
{
    const struct gm_potential *potential = dynamics->potential;
    const size_t count = potential->member_count;
    const struct gm_expr **old = GM_NEW(ir->arena, const struct gm_expr *, count);
    struct gm_step step = {0};
    for (size_t m = 0; m < count; m++) {
        const struct gm_array *variable = potential->members[m].moved.variable;
        const struct gm_place place = gm_place_whole(ir, variable);
        old[m] = gm_row_over(ir, &place.slice, gm_place_load(ir, &place));
        GM_PUSH(ir->arena, &step.updates,
                (struct gm_update){gm_place_whole(ir, variable), .span = variable->span,
                                   .may_stay = true});
    }
    const struct gm_loop each = gm_loop_of(gm_index_new(ir, "i", 1, (double)potential->dimension));
    const struct gm_expr *args[] = {gm_ticket(ir, &step.loop), gm_join(ir, (int)count, old),
                                    gm_row(ir, &each, gm_noise(ir, GM_NORMAL, &each, NULL))};
    const struct gm_expr *result = gm_call(ir, &dynamics->routine, GM_COUNT(args), args);
    for (size_t m = 0; m < count; m++) {
        struct gm_update *update = &step.updates.items[m];
        update->value = gm_pick(ir, result,
                                gm_add(ir, gm_loop_position(ir, &update->target.slice),
                                       gm_int(ir, (double)potential->members[m].first_value)));
    }
    GM_PUSH(ir->arena, &step.updates,
            (struct gm_update){gm_place_whole(ir, fate),
                               gm_pick(ir, result, gm_int(ir, (double)result->size)),
                               .span = step.updates.items->span});
    return step;
}

static const struct gm_expr *dial_of(struct gm_ir *ir, const struct gm_array *tuning,
                                     enum gm_dial dial)
{
    const struct gm_expr *position = gm_int(ir, dial + 1);
    return gm_load(ir, tuning, &position);
}

static const struct gm_array *leaps_of(struct gm_ir *ir, const struct gm_array *tuning)
{
    const struct gm_expr *leaps =
        gm_div(ir, dial_of(ir, tuning, GM_DURATION), dial_of(ir, tuning, GM_STEP));
    const struct gm_expr *is_rare = gm_binary(ir, GM_LT, gm_real(ir, GM_GOOD_INDEPENDENCE_RATE),
                                              dial_of(ir, tuning, GM_INDEPENDENCE_RATE));
    leaps = gm_select(ir, is_rare, gm_div(ir, leaps, gm_real(ir, GM_INDEPENDENCE_ROUND)), leaps);
    return gm_let_over(ir, "leaps", &(struct gm_loop){0}, gm_else(ir, leaps, gm_real(ir, 0)));
}

const struct gm_hamiltonian *gm_hamiltonian_new(const struct gm_model *model,
                                                const struct gm_moved *members, size_t count,
                                                struct gm_set summed, struct gm_obstacle *obstacle)
{
    struct gm_ir *ir = model->ir;
    const struct gm_potential *potential =
        gm_potential_new(model, members, count, summed, true, obstacle);
    if (!potential)
        return NULL;
    const struct gm_span outer = gm_build_at(ir, GM_NOWHERE);
    struct gm_dynamics *dynamics = GM_NEW(ir->arena, struct gm_dynamics, 1);
    dynamics->potential = potential;
    dynamics->most_visits =
        CLAMP(MOST_NUMBERS_OF_VISITS / potential->dimension, FEWEST_VISITS, MOST_VISITS);
    dynamics->hubs = count_hubs(potential, dynamics->most_visits);
    dynamics->remembers = potential->reads.count == count;
    gm_dynamics_finish(ir, dynamics);
    const struct gm_array *fate =
        gm_array_new(ir, GM_VARIABLE, "fate of the trajectory", false, 0, NULL);
    const struct gm_hamiltonian result = {step_of(ir, dynamics, fate),
                                          describe(ir->arena, dynamics, summed.count),
                                          potential->reads,
                                          summed,
                                          fate,
                                          potential->slope->cost,
                                          {potential->entry, potential->landing},
                                          potential->dimension,
                                          leaps_of(ir, dynamics->routine.state)};
    ir->here = outer;
    return GM_COPY(ir->arena, struct gm_hamiltonian, &result, 1);
}

bool gm_hamiltonian_takes(const struct gm_model *model, struct gm_set variables,
                          struct gm_obstacle *obstacle)
{
    struct gm_arena *arena = model->ir->arena;
    struct GM_LIST(struct gm_moved) members = {0};
    for (size_t v = 0; v < model->variables.count; v++) {
        const struct gm_variable *variable = &model->variables.items[v];
        if (!gm_set_has(variables, variable->array->id))
            continue;
        bool *is_moved = GM_NEW(arena, bool, variable->array->size);
        size_t count = 0;
        for (size_t e = 0; e < variable->array->size; e++)
            count += is_moved[e] = !variable->is_observed || !variable->is_observed[e];
        if (count)
            GM_PUSH(arena, &members, (struct gm_moved){variable->array, is_moved, count});
    }
    if (!members.count)
        return gm_obstruct(obstacle, NULL, GM_NOWHERE, "it has nothing to move");
    return gm_potential_new(model, members.items, members.count, (struct gm_set){0}, false,
                            obstacle);
}
