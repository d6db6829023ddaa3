#include "derive/derive.h"

extern const struct gm_method gm_finite_method, gm_gaussian_method;
/* In the order in which they are tried. */
static const struct gm_method *const methods[] = {&gm_finite_method, &gm_gaussian_method};

/* Slots */

struct gm_place gm_slot_place(const struct gm_blocks *blocks, size_t slot)
{
    return gm_place_of_elements(blocks->graph->ir, gm_slot_array(blocks, slot), &blocks->loop,
                                blocks->elements + slot, blocks->size);
}

struct gm_slot_finder gm_slot_finder_of(const struct gm_blocks *blocks, struct gm_arena *arena)
{
    return (struct gm_slot_finder){.blocks = blocks,
                                   .block = SIZE_MAX,
                                   .arena = arena,
                                   .slots = GM_NEW(arena, uint32_t *, blocks->graph->id_count)};
}

void gm_enter_block(struct gm_slot_finder *finder, size_t block)
{
    const struct gm_blocks *blocks = finder->blocks;
    for (uint32_t s = 0; finder->block != block && s < blocks->size; s++) {
        const struct gm_array *variable = gm_slot_array(blocks, s);
        uint32_t **slots = &finder->slots[variable->id];
        if (!*slots)
            *slots = GM_NEW(finder->arena, uint32_t, variable->size);
        (*slots)[blocks->elements[block * blocks->size + s]] = s + 1;
    }
    finder->block = block;
}

size_t gm_find_slot(const struct gm_slot_finder *finder, const struct gm_array *variable,
                    uint32_t element)
{
    const struct gm_blocks *blocks = finder->blocks;
    const uint32_t *slots = finder->slots[variable->id];
    if (!slots || !slots[element])
        return blocks->size;
    const size_t slot = slots[element] - 1;
    return blocks->elements[finder->block * blocks->size + slot] == element ? slot : blocks->size;
}

/* Storing a draw */

/* One update of the whole array for the slots from `first` to `end`. Other elements stay. */
static struct gm_update update_of_array(const struct gm_blocks *blocks,
                                        const struct gm_derived *derived, size_t first, size_t end)
{
    struct gm_ir *ir = blocks->graph->ir;
    const struct gm_array *array = gm_slot_array(blocks, first);
    struct gm_update update = {.target = gm_place_whole(ir, array), .span = blocks->span};
    g_autofree uint32_t *from = g_new0(uint32_t, array->size);
    for (size_t s = first; s < end; s++)
        from[blocks->elements[s]] = derived->position[s] + 1;
    const struct gm_expr *position = gm_numbered(ir, &update.target.slice, from, 1, 0);
    update.value = gm_select(ir, position, gm_pick(ir, derived->row, position),
                             gm_place_load(ir, &update.target));
    return update;
}

/* The dimension along which the slots from `first` to `end` make the same slice in every block, or
 * -1. The slice starts at `*from`, counting from 0. */
static int sliced_dimension(const struct gm_blocks *blocks, size_t first, size_t end, size_t *from)
{
    const struct gm_array *array = gm_slot_array(blocks, first);
    size_t stride = 1;
    for (int d = array->rank - 1; d >= 0; stride *= array->extent[d--]) {
        *from = blocks->elements[first] / stride % array->extent[d];
        bool is_slice = *from + (end - first) <= array->extent[d];
        for (size_t b = 0; is_slice && b < blocks->count; b++) {
            const uint32_t *elements = blocks->elements + b * blocks->size;
            is_slice = elements[first] / stride % array->extent[d] == *from;
            for (size_t s = first + 1; is_slice && s < end; s++)
                is_slice = elements[s] == elements[s - 1] + stride;
        }
        if (is_slice)
            return d;
    }
    return -1;
}

/* One update for the slots from `first` to `end`, so that their row is worked out once even if it
 * reads their array. False if there is none. */
static bool store_at_once(const struct gm_blocks *blocks, const struct gm_derived *derived,
                          size_t first, size_t end, struct gm_updates *updates)
{
    struct gm_ir *ir = blocks->graph->ir;
    size_t from = 0;
    const int d = sliced_dimension(blocks, first, end, &from);
    if (d < 0) {
        /* A finite step's density must be of just the elements that it stores. */
        if (blocks->count > 1 || end - first <= GM_SMALL_BLOCK || derived->row->is_int)
            return false;
        GM_PUSH(ir->arena, updates, update_of_array(blocks, derived, first, end));
        return true;
    }
    struct gm_update update = {.target = gm_slot_place(blocks, first), .span = blocks->span};
    const struct gm_index *index =
        gm_index_new(ir, "k", (double)(from + 1), (double)(from + end - first));
    update.target.slice = gm_loop_of(index);
    update.target.index[d] = gm_index_value(ir, index);
    update.value = gm_pick(ir, derived->row,
                           gm_numbered(ir, &update.target.slice, derived->position + first, 1, 1));
    GM_PUSH(ir->arena, updates, update);
    return true;
}

static void store_derived(const struct gm_blocks *blocks, const struct gm_derived *derived,
                          struct gm_updates *updates)
{
    struct gm_ir *ir = blocks->graph->ir;
    for (size_t first = blocks->hidden, end; first < blocks->size; first = end) {
        const struct gm_array *variable = gm_slot_array(blocks, first);
        for (end = first; end < blocks->size && gm_slot_array(blocks, end) == variable;)
            end++;
        if (derived->row && end - first > 1 && store_at_once(blocks, derived, first, end, updates))
            continue;
        for (size_t s = first; s < end; s++) {
            const struct gm_expr *value =
                derived->row ? gm_pick(ir, derived->row, gm_int(ir, derived->position[s] + 1))
                             : derived->values[s];
            GM_PUSH(ir->arena, updates,
                    (struct gm_update){
                        .target = gm_slot_place(blocks, s), .value = value, .span = blocks->span});
        }
    }
}

/* No method serves a block that mixes ints and reals. This names the first of each. */
static const char *why_none_serves(const struct gm_blocks *blocks)
{
    const char *names[2] = {"", ""};
    for (size_t s = blocks->size; s-- > 0;)
        names[gm_slot_array(blocks, s)->is_int] = gm_slot_array(blocks, s)->name;
    return gm_format(blocks->graph->ir->arena, "%s is an int and %s is real", names[1], names[0]);
}

bool gm_derive(const struct gm_blocks *blocks, struct gm_derived *derived,
               struct gm_updates *updates, struct gm_refusal *refusal)
{
    struct gm_ir *ir = blocks->graph->ir;
    *refusal = (struct gm_refusal){0};
    for (size_t m = 0; m < GM_COUNT(methods); m++) {
        if (!methods[m]->serves(blocks))
            continue;
        ir->here = blocks->span;
        *derived = (struct gm_derived){0};
        *refusal = (struct gm_refusal){0};
        if (methods[m]->derive(blocks, derived, refusal)) {
            store_derived(blocks, derived, updates);
            return true;
        }
    }
    if (!refusal->why)
        refusal->why = why_none_serves(blocks);
    for (size_t s = 0; s < blocks->size; s++)
        GM_PUSH(ir->arena, &refusal->involved,
                (struct gm_state_element){gm_slot_array(blocks, s), blocks->elements[s]});
    return false;
}
