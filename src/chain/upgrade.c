#include "chain/upgrade.h"

#include "chain/manifest.h"
#include "model/build.h"

#include <string.h>

struct upgrade {
    const struct gm_sweep_plan *plan;
    struct gm_arena *arena;
    struct gm_machine *machine;
    double *state;
    /* For the states of one manifest. */
    const struct gm_manifest *manifest;
    const size_t *offsets;
    double *saved;
    struct gm_code *starts; /* of what they lack; NULL if there is none */
};

static struct gm_code *compile_starts(const struct upgrade *upgrade)
{
    const struct gm_sweep_plan *plan = upgrade->plan;
    struct gm_ir *ir = plan->model->ir;
    bool *is_lacking = GM_NEW(upgrade->arena, bool, ir->arrays.count);
    for (uint32_t i = 0; i < plan->state.count; i++)
        is_lacking[plan->state.id[i]] = upgrade->offsets[i] == GM_NOT_SAVED;

    const struct gm_steps *all = &plan->model->starts;
    struct gm_steps *steps = GM_NEW(ir->arena, struct gm_steps, 1);
    for (const struct gm_step *step = all->items; step < all->items + all->count; step++) {
        struct gm_step needed = {.loop = step->loop, .in_order = step->in_order};
        for (size_t i = 0; i < step->updates.count; i++)
            if (is_lacking[step->updates.items[i].target.array->id])
                GM_PUSH(ir->arena, &needed.updates, step->updates.items[i]);
        if (needed.updates.count)
            GM_PUSH(ir->arena, steps, needed);
    }
    return steps->count ? gm_plan_compile(gm_plan_new(ir, steps, GM_PLAN_ONCE), upgrade->machine,
                                          GM_CHAIN_NOISE)
                        : NULL;
}

static bool prepare(struct upgrade *upgrade, const struct gm_manifest *manifest)
{
    if (upgrade->offsets && manifest == upgrade->manifest)
        return true;
    upgrade->manifest = manifest;
    upgrade->offsets = gm_manifest_match(upgrade->arena, manifest, upgrade->plan);
    if (!upgrade->offsets)
        return false;
    upgrade->saved = GM_NEW(upgrade->arena, double, manifest->state_size);
    upgrade->starts = compile_starts(upgrade);
    return true;
}

/* Fills `state` from `saved`. False if no chain can be in that state. */
static bool convert(const struct upgrade *upgrade)
{
    const struct gm_sweep_plan *plan = upgrade->plan;
    double *values = memset(upgrade->state, 0, plan->state_size * sizeof *values);
    for (uint32_t i = 0; i < plan->state.count; i++) {
        const struct gm_array *variable = plan->variables[i];
        if (upgrade->offsets[i] != GM_NOT_SAVED) {
            memcpy(values, upgrade->saved + upgrade->offsets[i], variable->size * sizeof *values);
            if (!gm_can_hold(variable, values))
                return false;
        }
        values += variable->size;
    }
    if (!upgrade->starts)
        return true;
    gm_state_write(plan, upgrade->machine, 0, upgrade->state);
    if (gm_run(upgrade->starts, 1))
        return false;
    gm_state_read(plan, upgrade->machine, 0, upgrade->state);
    return true;
}

static bool upgrade_chain(struct upgrade *upgrade, struct gm_checkpoint *checkpoint, size_t chain,
                          struct gm_diag *diag)
{
    const struct gm_saved_mark mark = gm_checkpoint_mark(checkpoint, chain);
    if (!prepare(upgrade, mark.other)) {
        gm_error(diag, GM_NOWHERE, "the checkpoint does not hold the variables of this model");
        return false;
    }
    if (!gm_checkpoint_read_states(checkpoint, chain, 1, upgrade->saved))
        return false;
    gm_model_prepare_start(upgrade->plan->model, upgrade->machine, 0, chain);
    if (convert(upgrade))
        return gm_checkpoint_add_states(checkpoint, chain, 1, mark.sweep, upgrade->state);
    gm_error(diag, GM_NOWHERE, GM_UNSOUND_STATE);
    return false;
}

bool gm_upgrade_states(const struct gm_sweep_plan *plan, const struct gm_sampling *sampling,
                       struct gm_diag *diag)
{
    struct upgrade upgrade = {
        .plan = plan, .arena = gm_arena_new(), .machine = gm_machine_new(plan->model->ir, 1, 1)};
    upgrade.state = GM_NEW(upgrade.arena, double, plan->state_size);
    bool has_worked = true;
    for (size_t chain = 0; has_worked && chain < sampling->chains; chain++) {
        const struct gm_saved_mark mark = gm_checkpoint_mark(sampling->checkpoint, chain);
        if (mark.other && mark.draws < sampling->draws)
            has_worked = upgrade_chain(&upgrade, sampling->checkpoint, chain, diag);
    }
    gm_machine_free(upgrade.machine);
    gm_arena_free(upgrade.arena);
    return has_worked;
}
