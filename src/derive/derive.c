#include "derive/derive.h"

struct gm_place gm_slot_place(const struct gm_blocks *blocks, size_t slot)
{
    return gm_place_of_elements(blocks->graph->ir, blocks->slots[slot].conditional->target.array,
                                &blocks->loop, blocks->elements + slot, blocks->size);
}

size_t gm_end_of_run(const struct gm_blocks *blocks, size_t slot)
{
    size_t end = slot;
    while (end < blocks->size && blocks->slots[end].conditional == blocks->slots[slot].conditional)
        end++;
    return end;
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
        const struct gm_array *variable = blocks->slots[s].conditional->target.array;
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
