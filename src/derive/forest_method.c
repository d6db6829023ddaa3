/* The method for chains and trees of bounded ints. */
#include "derive/elimination.h"

#include <glib.h>

static const struct gm_expr *held_values(const struct gm_blocks *blocks)
{
    struct gm_ir *ir = blocks->graph->ir;
    struct gm_exprs rows = {0};
    for (size_t first = blocks->hidden, end = first; first < blocks->size; first = end) {
        const struct gm_array *array = gm_slot_array(blocks, first);
        while (end < blocks->size && gm_slot_array(blocks, end) == array)
            end++;
        const size_t width = end - first;
        g_autofree uint32_t *elements = g_new(uint32_t, blocks->count * width);
        for (size_t i = 0; i < blocks->count * width; i++)
            elements[i] = blocks->elements[i / width * blocks->size + first + i % width];
        const struct gm_loop inner = gm_loop_counting(ir, width);
        const struct gm_loop all = gm_loop_join(&blocks->loop, &inner);
        const struct gm_place place = gm_place_of_elements(ir, array, &all, elements, 1);
        GM_PUSH(ir->arena, &rows, gm_row_over(ir, &inner, gm_place_load(ir, &place)));
    }
    return gm_join(ir, (int)rows.count, rows.items);
}

static bool reads_a_real(struct gm_graph *graph, const struct gm_conditional *conditional)
{
    const struct gm_set read = gm_variables_read(graph, conditional);
    for (uint32_t i = 0; i < read.count; i++)
        if (!graph->ir->arrays.items[read.id[i]]->is_int)
            return true;
    return false;
}

bool gm_prefers_elimination(struct gm_graph *graph,
                            const struct gm_conditional *const *conditionals, size_t count,
                            bool has_others)
{
    double states = 1;
    bool is_one_array = true;
    for (size_t s = 0; s < count; s++) {
        const struct gm_array *array = conditionals[s]->target.array;
        if (!gm_is_bounded_int(array) || array->hi - array->lo >= GM_MOST_FACTOR_CELLS ||
            conditionals[s]->law->rank > 0)
            return false;
        states *= gm_value_count(array);
        is_one_array &= array == conditionals[0]->target.array;
    }
    /* A real changes at each sweep, and the finite method would then weigh every state again. */
    return states > GM_FEW_STATES ||
           (is_one_array && (has_others || reads_a_real(graph, conditionals[0])));
}

static bool serves(const struct gm_blocks *blocks)
{
    return gm_prefers_elimination(blocks->graph, blocks->conditionals, blocks->size, false);
}

static const char *name_of(const struct gm_forest *forest)
{
    size_t trees = 0;
    bool branches = false;
    for (size_t n = 0; n < forest->blocks.size; n++) {
        const bool is_root = forest->nodes[n].parent == GM_NO_PARENT;
        trees += is_root;
        branches |= forest->nodes[n].child_count > 1U + is_root;
    }
    struct gm_arena *arena = forest->blocks.graph->ir->arena;
    const char *shape = branches ? "tree" : "chain";
    return gm_format(arena, "finite, %s%s",
                     trees > 1 ? gm_format(arena, "%zu %ss", trees, shape) : shape,
                     forest->is_pairwise ? "" : ", by blankets");
}

static bool derive(const struct gm_blocks *blocks, struct gm_derived *derived,
                   struct gm_refusal *refusal)
{
    struct gm_ir *ir = blocks->graph->ir;
    const struct gm_forest *forest = gm_forest_of(blocks, refusal);
    if (!forest)
        return false;
    const struct gm_expr *tables = forest->factors.row;
    const struct gm_loop slots = gm_loop_counting(ir, blocks->size);
    const struct gm_loop draws = gm_loop_join(&blocks->loop, &slots);
    derived->row =
        gm_eliminate(forest, true, gm_read_true_logs(blocks->graph->model->true_logs, tables),
                     gm_row_over(ir, &slots, gm_noise(ir, GM_UNIFORM, &draws, NULL)));
    derived->log_density =
        gm_pick(ir, gm_eliminate(forest, false, tables, held_values(blocks)), gm_int(ir, 1));
    uint32_t *position = GM_NEW(ir->arena, uint32_t, blocks->size);
    for (uint32_t s = 0; s < blocks->size; s++)
        position[s] = s;
    derived->position = position;
    derived->is_stored_at_once = true;
    derived->method = name_of(forest);
    return true;
}

const struct gm_method gm_elimination_method = {serves, derive};
