#include "chain/manifest.h"

#include <glib.h>
#include <gnu/libc-version.h>
#include <string.h>

/* A variable in a saved state. */
struct part {
    const char *label; /* NULL once it is matched */
    size_t offset, size;
};

struct parts GM_LIST(struct part);

/* The variables that gmrun adds have a space in their names, so that no model can name them. */
static bool is_declared(const struct gm_array *variable)
{
    return !strchr(variable->name, ' ');
}

const char *gm_name_with_shape(struct gm_arena *arena, const struct gm_array *array,
                               const char *comma)
{
    const char *text = array->name;
    for (int d = 0; d < array->rank; d++)
        text = gm_format(arena, "%s%s%zu%s", text, d ? comma : "[", array->extent[d],
                         d + 1 == array->rank ? "]" : "");
    return text;
}

const char *gm_this_build(struct gm_arena *arena)
{
    return gm_format(arena, "gmrun %s with %s kernels and glibc %s", PACKAGE_VERSION,
                     gm_machine_kernels_name(), gnu_get_libc_version());
}

const char *gm_manifest_build(struct gm_arena *arena, const struct gm_manifest *manifest)
{
    return manifest->text ? gm_arena_text(arena, manifest->text, strcspn(manifest->text, "\n"))
                          : "an earlier version of gmrun";
}

struct gm_manifest gm_manifest_of(const struct gm_sweep_plan *plan)
{
    struct gm_arena *arena = plan->model->ir->arena;
    g_autoptr(GString) text = g_string_new(gm_this_build(arena));
    for (uint32_t i = 0; i < plan->state.count; i++) {
        const struct gm_array *variable = plan->variables[i];
        g_string_append_printf(text, "\n%zu %s", variable->size,
                               gm_name_with_shape(arena, variable, ","));
    }
    return (struct gm_manifest){gm_arena_text(arena, text->str, text->len), plan->state_size};
}

/* False if the sizes do not add up. */
static bool read_parts(struct gm_arena *arena, const struct gm_manifest *saved, struct parts *parts)
{
    size_t offset = 0;
    for (const char *line = saved->text; (line = strchr(line, '\n'));) {
        char *label;
        const size_t size = g_ascii_strtoull(++line, &label, 10);
        if (*label++ != ' ' || size > saved->state_size - offset)
            return false;
        GM_PUSH(arena, parts,
                (struct part){gm_arena_text(arena, label, strcspn(label, "\n")), offset, size});
        offset += size;
    }
    return offset == saved->state_size;
}

static size_t add_parts(struct gm_arena *arena, const struct gm_sweep_plan *plan,
                        bool (*is_wanted)(const struct gm_array *), size_t offset,
                        struct parts *parts)
{
    for (uint32_t i = 0; i < plan->state.count; i++) {
        const struct gm_array *variable = plan->variables[i];
        if (!is_wanted(variable))
            continue;
        GM_PUSH(arena, parts,
                (struct part){gm_name_with_shape(arena, variable, ","), offset, variable->size});
        offset += variable->size;
    }
    return offset;
}

static bool is_slice_width(const struct gm_array *variable)
{
    return !strcmp(variable->name, "slice width");
}

/* Format 1 names nothing. It has the declared variables in their order, and then the widths of the
 * slice steps, which are dropped unless they are as many as the plan's. */
static bool infer_parts(struct gm_arena *arena, const struct gm_manifest *saved,
                        const struct gm_sweep_plan *plan, struct parts *parts)
{
    const size_t declared_size = add_parts(arena, plan, is_declared, 0, parts);
    const size_t declared_count = parts->count;
    if (add_parts(arena, plan, is_slice_width, declared_size, parts) != saved->state_size)
        parts->count = declared_count;
    return declared_size <= saved->state_size;
}

/* Equal labels are matched in order. The search starts at the first part that is left. */
static size_t take_part(struct parts *left, const char *label, size_t size)
{
    for (; left->count && !left->items->label; left->count--)
        left->items++;
    for (size_t i = 0; i < left->count; i++)
        if (left->items[i].size == size && !g_strcmp0(left->items[i].label, label)) {
            left->items[i].label = NULL;
            return left->items[i].offset;
        }
    return GM_NOT_SAVED;
}

const size_t *gm_manifest_match(struct gm_arena *arena, const struct gm_manifest *saved,
                                const struct gm_sweep_plan *plan)
{
    struct parts parts = {0};
    if (!(saved->text ? read_parts(arena, saved, &parts) : infer_parts(arena, saved, plan, &parts)))
        return NULL;
    size_t *offsets = GM_NEW(arena, size_t, plan->state.count);
    for (uint32_t i = 0; i < plan->state.count; i++) {
        const struct gm_array *variable = plan->variables[i];
        offsets[i] = take_part(&parts, gm_name_with_shape(arena, variable, ","), variable->size);
        if (offsets[i] == GM_NOT_SAVED && is_declared(variable))
            return NULL;
    }
    return offsets;
}

struct upgrade {
    const struct gm_sweep_plan *plan;
    struct gm_arena *arena;
    double *state;
    /* For the last manifest that was met: gm_manifest_match(), and room for one of its states. */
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

/* Fills `state` from `saved`, with 0 for an added variable that it lacks. False if no chain can be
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
    if (!prepare(upgrade, mark.other))
        return gm_reject(diag, GM_NOWHERE, NULL,
                         "the checkpoint does not hold the variables of this model");
    if (!gm_checkpoint_read_states(checkpoint, chain, 1, upgrade->saved))
        return false;
    if (convert(upgrade))
        return gm_checkpoint_add_states(checkpoint, chain, 1, mark.sweep, upgrade->state);
    return gm_reject(diag, GM_NOWHERE, NULL, GM_UNSOUND_STATE);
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
