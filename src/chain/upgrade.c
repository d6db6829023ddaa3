#include "chain/upgrade.h"

#include "chain/manifest.h"

#include <string.h>

struct upgrade {
    const struct gm_sweep_plan *plan;
    struct gm_arena *arena;
    double *state;
    /* For the states of one manifest. */
    const struct gm_manifest *manifest;
    const size_t *offsets;
    double *saved;
};

static bool prepare(struct upgrade *upgrade, const struct gm_manifest *manifest)
{
    if (upgrade->offsets && manifest == upgrade->manifest)
        return true;
    upgrade->manifest = manifest;
    upgrade->offsets = gm_manifest_match(upgrade->arena, manifest, upgrade->plan);
    if (!upgrade->offsets)
        return false;
    upgrade->saved = GM_NEW(upgrade->arena, double, manifest->state_size);
    return true;
}

/* Fills `state` from `saved`, with 0 for a hidden variable that it lacks. False if no chain can be
 * in that state. */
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
    if (convert(upgrade))
        return gm_checkpoint_add_states(checkpoint, chain, 1, mark.sweep, upgrade->state);
    gm_error(diag, GM_NOWHERE, GM_UNSOUND_STATE);
    return false;
}

bool gm_upgrade_states(const struct gm_sweep_plan *plan, const struct gm_sampling *sampling,
                       struct gm_diag *diag)
{
    struct upgrade upgrade = {.plan = plan, .arena = gm_arena_new()};
    upgrade.state = GM_NEW(upgrade.arena, double, plan->state_size);
    bool has_worked = true;
    for (size_t chain = 0; has_worked && chain < sampling->chains; chain++) {
        const struct gm_saved_mark mark = gm_checkpoint_mark(sampling->checkpoint, chain);
        if (mark.other && mark.draws < sampling->draws)
            has_worked = upgrade_chain(&upgrade, sampling->checkpoint, chain, diag);
    }
    gm_arena_free(upgrade.arena);
    return has_worked;
}
