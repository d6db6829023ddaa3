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

static const char *label_of(struct gm_arena *arena, const struct gm_array *variable)
{
    const char *label = variable->name;
    for (int d = 0; d < variable->rank; d++)
        label = gm_format(arena, "%s%c%zu%s", label, d ? ',' : '[', variable->extent[d],
                          d + 1 == variable->rank ? "]" : "");
    return label;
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
        g_string_append_printf(text, "\n%zu %s", variable->size, label_of(arena, variable));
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
        GM_PUSH(arena, parts, (struct part){label_of(arena, variable), offset, variable->size});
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
        offsets[i] = take_part(&parts, label_of(arena, variable), variable->size);
        if (offsets[i] == GM_NOT_SAVED && is_declared(variable))
            return NULL;
    }
    return offsets;
}
