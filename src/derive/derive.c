#include "derive/derive.h"

extern const struct gm_method gm_elimination_method, gm_finite_method, gm_gaussian_method;
/* In the order in which they are tried. */
static const struct gm_method *const methods[] = {&gm_elimination_method, &gm_finite_method,
                                                  &gm_gaussian_method};

/* Slots */

struct gm_place gm_slot_place(const struct gm_blocks *blocks, size_t slot)
{
    return gm_place_of_elements(blocks->graph->ir, gm_slot_array(blocks, slot), &blocks->loop,
                                blocks->elements + slot, blocks->size);
}

struct gm_set gm_block_variables(const struct gm_blocks *blocks)
{
    struct gm_arena *arena = blocks->graph->ir->arena;
    g_autofree bool *is_involved = g_new0(bool, blocks->graph->id_count);
    for (size_t s = 0; s < blocks->size; s++)
        is_involved[gm_slot_array(blocks, s)->id] = true;
    struct gm_numbers ids = {0};
    for (uint32_t id = 0; id < blocks->graph->id_count; id++)
        if (is_involved[id])
            GM_PUSH(arena, &ids, id);
    return (struct gm_set){.count = (uint32_t)ids.count, .id = ids.items};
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

/* Whether the slots from `first` to `end` of some block differ along the dimension. */
static bool spreads_along(const struct gm_blocks *blocks, size_t first, size_t end, int dimension)
{
    const struct gm_array *array = gm_slot_array(blocks, first);
    for (size_t b = 0; b < blocks->count; b++) {
        const uint32_t *elements = blocks->elements + b * blocks->size;
        for (size_t s = first + 1; s < end; s++)
            if (gm_index_along(array, elements[s], dimension) !=
                gm_index_along(array, elements[first], dimension))
                return true;
    }
    return false;
}

/* One update for the slots from `first` to `end`, of all of each dimension along which they differ.
 * Other elements stay. False if that would store too many. */
static bool store_around(const struct gm_blocks *blocks, const struct gm_derived *derived,
                         size_t first, size_t end, struct gm_updates *updates)
{
    struct gm_ir *ir = blocks->graph->ir;
    const struct gm_array *array = gm_slot_array(blocks, first);
    const struct gm_place whole = gm_place_whole(ir, array);
    struct gm_update update = {.target = gm_slot_place(blocks, first), .span = blocks->span};
    struct gm_loop *slice = &update.target.slice;
    bool spreads[GM_MAX_RANK];
    for (int d = 0; d < array->rank; d++) {
        spreads[d] = blocks->count == 1 || spreads_along(blocks, first, end, d);
        if (spreads[d]) {
            update.target.index[d] = whole.index[d];
            slice->index[slice->count++] = whole.slice.index[d];
        }
    }
    const size_t width = gm_loop_size(slice);
    if (blocks->count > 1 && gm_size_times(width, blocks->count) > GM_MOST_LISTED)
        return false;
    g_autofree uint32_t *from = g_new0(uint32_t, width * blocks->count);
    for (size_t b = 0; b < blocks->count; b++) {
        for (size_t s = first; s < end; s++) {
            size_t at = b;
            for (int d = 0; d < array->rank; d++)
                if (spreads[d])
                    at = at * array->extent[d] +
                         gm_index_along(array, blocks->elements[b * blocks->size + s], d);
            from[at] = derived->position[s] + 1;
        }
    }
    const struct gm_loop all = gm_loop_join(&blocks->loop, slice);
    const struct gm_expr *position = gm_numbered(ir, &all, from, 1, 0);
    update.value = gm_select(ir, position, gm_pick(ir, derived->row, position),
                             gm_place_load(ir, &update.target));
    GM_PUSH(ir->arena, updates, update);
    return true;
}

/* Whether the slots from `first` to `end` hold more ints than an exact analysis could take. */
static bool are_beyond_exact(const struct gm_blocks *blocks, size_t first, size_t end)
{
    const struct gm_array *array = gm_slot_array(blocks, first);
    g_autofree bool *is_met = g_new0(bool, array->size);
    size_t count = 0;
    for (size_t b = 0; b < blocks->count; b++) {
        for (size_t s = first; s < end; s++) {
            count += !is_met[blocks->elements[b * blocks->size + s]];
            is_met[blocks->elements[b * blocks->size + s]] = true;
        }
    }
    return array->hi > array->lo && count > GM_MOST_EXACT_INTS;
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
        /* For an exact analysis, a finite step's density must be of just what it stores. */
        const bool may_keep_others =
            derived->row->is_int
                ? derived->is_stored_at_once && are_beyond_exact(blocks, first, end)
                : blocks->count == 1 && end - first > GM_SMALL_BLOCK;
        return may_keep_others && store_around(blocks, derived, first, end, updates);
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
        const char *earlier = refusal->why;
        *derived = (struct gm_derived){0};
        *refusal = (struct gm_refusal){0};
        if (methods[m]->derive(blocks, derived, refusal)) {
            store_derived(blocks, derived, updates);
            return true;
        }
        if (earlier)
            refusal->why = gm_format(ir->arena, "%s, and %s", refusal->why, earlier);
    }
    if (!refusal->why)
        refusal->why = why_none_serves(blocks);
    for (size_t s = 0; s < blocks->size; s++)
        GM_PUSH(ir->arena, &refusal->involved,
                (struct gm_state_element){gm_slot_array(blocks, s), blocks->elements[s]});
    return false;
}
