/* Adds up, at load time, the entries of a Gaussian block's Q that fall in one place. */
#include "derive/system.h"

#include "optimise/evaluate.h"

/* The entries stand row by row. `last` has, by column, 1 + the latest merged entry there. */
static struct gm_part *merged(struct gm_ir *ir, struct gm_arena *arena, const struct gm_part *part,
                              size_t columns)
{
    const double *values = gm_evaluate_over(ir, &part->loop, part->product.base);
    uint32_t *last = GM_NEW(arena, uint32_t, columns);
    struct gm_part *own = GM_NEW(arena, struct gm_part, 1);
    struct GM_LIST(long double) sums = {0};
    for (const struct gm_entry *entry = part->entries.items;
         entry < part->entries.items + part->entries.count; entry++) {
        uint32_t *at = &last[entry->column];
        if (!*at || own->entries.items[*at - 1].row != entry->row) {
            GM_PUSH(arena, &own->entries,
                    (struct gm_entry){0, entry->row, entry->column, (uint32_t)sums.count});
            GM_PUSH(arena, &sums, 0);
            *at = (uint32_t)sums.count;
        }
        sums.items[*at - 1] += values[entry->point];
    }
    double *table = gm_arena_doubles(ir->arena, sums.count);
    for (size_t i = 0; i < sums.count; i++)
        table[i] = (double)sums.items[i];
    own->loop = gm_loop_of(gm_index_new(ir, "k", 1, (double)sums.count));
    own->value =
        gm_mul(ir, gm_load_at(ir, gm_array_of_values(ir, table, sums.count, false), &own->loop),
               part->product.scale);
    return own;
}

struct gm_parts gm_merged_parts(const struct gm_blocks *blocks, struct gm_arena *arena,
                                const struct gm_parts *parts)
{
    struct gm_parts all = {0};
    for (size_t p = 0; p < parts->count; p++) {
        struct gm_part *part = parts->items[p];
        const bool is_data = part->product.base && gm_is_fixed(part->product.base);
        const bool is_dense = gm_loop_size(&part->loop) <= 16 * part->entries.count;
        GM_PUSH(arena, &all,
                blocks->count == 1 && is_data && is_dense
                    ? merged(blocks->graph->ir, arena, part, blocks->size)
                    : part);
    }
    return all;
}
