#include "derive/forest.h"

#include <glib.h>
#include <string.h>

enum { LARGEST_BLANKET = 1 << 16 };

struct growing {
    struct gm_forest *forest;
    struct gm_arena *arena, *scratch;
    size_t block;
    struct gm_tree_node *nodes; /* of that block */
    uint32_t *node_of;          /* by slot: 1 + its node, or 0 */
    struct gm_lists linked;     /* by slot: what it reads, and what reads it */
    struct GM_LIST(struct gm_tree_link) links;
};

static void pass_over_factors(struct growing *self, uint32_t *linked)
{
    const struct gm_factors *factors = &self->forest->factors;
    const size_t size = self->forest->blocks.size, *own = factors->start + self->block * size;
    size_t *start = self->linked.start;
    for (uint32_t s = 0; s < size; s++) {
        for (size_t f = own[s]; f < own[s + 1]; f++) {
            self->forest->is_pairwise &= factors->items[f].degree <= 1;
            for (uint32_t n = 0; n < factors->items[f].degree; n++) {
                const uint32_t other = factors->neighbours[factors->items[f].neighbours + n];
                if (linked) {
                    linked[start[s + 1]++] = other;
                    linked[start[other + 1]++] = s;
                } else {
                    start[s + 2]++;
                    start[other + 2]++;
                }
            }
        }
    }
}

static const char *slot_name(const struct growing *self, size_t slot)
{
    const struct gm_blocks *blocks = &self->forest->blocks;
    return gm_element_name(self->arena, gm_slot_array(blocks, slot),
                           blocks->elements[self->block * blocks->size + slot]);
}

static void add_node(struct growing *self, uint32_t *count, uint32_t slot, uint32_t parent)
{
    self->nodes[*count] = (struct gm_tree_node){
        slot, parent, .values = gm_value_count(gm_slot_array(&self->forest->blocks, slot))};
    self->node_of[slot] = ++*count;
}

/* Breadth first. NULL, or where there is a loop. */
static const char *grow_trees(struct growing *self)
{
    const size_t size = self->forest->blocks.size;
    memset(self->node_of, 0, size * sizeof *self->node_of);
    memset(self->linked.start, 0, (size + 2) * sizeof *self->linked.start);
    pass_over_factors(self, NULL);
    g_autofree uint32_t *linked = g_new(uint32_t, gm_lists_make_room(self->linked.start, size) + 1);
    pass_over_factors(self, linked);
    for (uint32_t next = 0, count = 0, root = 0; next < size; next++) {
        while (next == count && self->node_of[root])
            root++;
        if (next == count)
            add_node(self, &count, root, GM_NO_PARENT);
        struct gm_tree_node *node = &self->nodes[next];
        node->first_child = count;
        for (size_t i = self->linked.start[node->slot]; i < self->linked.start[node->slot + 1];
             i++) {
            const uint32_t met = self->node_of[linked[i]];
            if (!met)
                add_node(self, &count, linked[i], next);
            else if (met - 1 != node->parent && met - 1 < node->first_child)
                return gm_format(self->arena,
                                 "they are not a chain or a tree: the link of %s and %s closes a "
                                 "loop",
                                 slot_name(self, node->slot), slot_name(self, linked[i]));
        }
        node->child_count = count - node->first_child;
    }
    return NULL;
}

/* A node's own factors that read its parent are listed under 2 n, and the parent's under 2 n + 1.
 */
static void pass_over_pairs(const struct growing *self, size_t *start, struct gm_factor *sorted)
{
    const struct gm_factors *factors = &self->forest->factors;
    const size_t size = self->forest->blocks.size, *own = factors->start + self->block * size;
    for (uint32_t s = 0; s < size; s++) {
        for (size_t f = own[s]; f < own[s + 1]; f++) {
            const struct gm_factor *factor = &factors->items[f];
            if (factor->degree == 0)
                continue;
            const size_t node = self->node_of[s] - 1;
            const size_t other = self->node_of[factors->neighbours[factor->neighbours]] - 1;
            const size_t list = other < node ? 2 * node : 2 * other + 1;
            if (sorted)
                sorted[start[list + 1]++] =
                    (struct gm_factor){.offset = factor->offset, .stride = factor->stride};
            else
                start[list + 2]++;
        }
    }
}

static guint hash_link(gconstpointer key)
{
    const struct gm_tree_link *link = key;
    guint hash = link->count;
    for (uint32_t f = 0; f < link->count; f++)
        hash = hash * 31 + link->factors[f].offset;
    return hash;
}

static gboolean same_link(gconstpointer left, gconstpointer right)
{
    const struct gm_tree_link *a = left, *b = right;
    return a->values == b->values && a->parent_values == b->parent_values &&
           a->own_count == b->own_count && a->count == b->count &&
           !memcmp(a->factors, b->factors, a->count * sizeof *a->factors);
}

static void share_links(struct growing *self)
{
    struct gm_forest *forest = self->forest;
    const size_t size = forest->blocks.size;
    g_autofree size_t *start = g_new0(size_t, 2 * size + 2);
    pass_over_pairs(self, start, NULL);
    g_autofree struct gm_factor *sorted =
        g_new(struct gm_factor, gm_lists_make_room(start, 2 * size) + 1);
    pass_over_pairs(self, start, sorted);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_link, same_link);
    size_t cells = 0;
    for (size_t n = 0; n < size; n++) {
        struct gm_tree_node *node = &self->nodes[n];
        if (node->parent == GM_NO_PARENT)
            continue;
        struct gm_tree_link link = {node->values,
                                    self->nodes[node->parent].values,
                                    (uint32_t)(start[2 * n + 1] - start[2 * n]),
                                    (uint32_t)(start[2 * n + 2] - start[2 * n]),
                                    cells,
                                    sorted + start[2 * n]};
        size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(known, &link));
        if (!number) {
            link.factors = GM_COPY(self->arena, struct gm_factor, link.factors, link.count);
            GM_PUSH(self->scratch, &self->links, link);
            number = self->links.count;
            g_hash_table_insert(known, GM_COPY(self->scratch, struct gm_tree_link, &link, 1),
                                GSIZE_TO_POINTER(number));
            cells += (size_t)link.values * link.parent_values;
        }
        node->link = (uint32_t)number - 1;
    }
    forest->link_cells = MAX(forest->link_cells, cells);
}

static void measure(const struct growing *self)
{
    struct gm_forest *forest = self->forest;
    size_t values = 0, pairs = 0, blankets = 0;
    for (size_t n = 0; n < forest->blocks.size; n++) {
        struct gm_tree_node *node = &self->nodes[n];
        node->first_value = (uint32_t)values;
        values += node->values;
        size_t cells = node->values;
        cells *= node->parent == GM_NO_PARENT ? 1 : self->nodes[node->parent].values;
        pairs += cells;
        for (uint32_t c = 0; c < node->child_count && cells <= LARGEST_BLANKET; c++)
            cells *= self->nodes[node->first_child + c].values;
        blankets += cells;
        forest->largest_blanket = MAX(forest->largest_blanket, cells);
        forest->least_values = MIN(forest->least_values, node->values);
        forest->most_values = MAX(forest->most_values, node->values);
    }
    forest->values = MAX(forest->values, values);
    forest->pair_cells = MAX(forest->pair_cells, pairs);
    forest->blanket_cells = MAX(forest->blanket_cells, blankets);
}

static const char *check_size(struct gm_arena *arena, struct gm_forest *forest)
{
    if (forest->values > GM_MOST_FACTOR_CELLS)
        return gm_format(arena, "as a chain or a tree they have over %d values in all",
                         GM_MOST_FACTOR_CELLS);
    if (forest->largest_blanket > LARGEST_BLANKET || forest->blanket_cells > GM_MOST_FACTOR_CELLS)
        forest->blanket_cells = 0;
    if (forest->is_pairwise || forest->blanket_cells)
        return NULL;
    return "as a chain or a tree they would need too large tables, unless each conditional is "
           "written as a product with a factor for each neighbour";
}

const struct gm_forest *gm_forest_of(const struct gm_blocks *blocks, struct gm_refusal *refusal)
{
    struct gm_arena *arena = blocks->graph->ir->arena;
    struct gm_forest *forest = GM_NEW(arena, struct gm_forest, 1);
    *forest = (struct gm_forest){.blocks = *blocks, .least_values = SIZE_MAX, .is_pairwise = true};
    if (!gm_factors_of(blocks, &forest->factors, refusal))
        return NULL;
    struct gm_arena *scratch = gm_arena_new();
    struct gm_tree_node *nodes = GM_NEW(arena, struct gm_tree_node, blocks->count * blocks->size);
    size_t *first_link = GM_NEW(arena, size_t, blocks->count + 1);
    struct growing self = {forest, arena, scratch,
                           .node_of = GM_NEW(scratch, uint32_t, blocks->size),
                           .linked.start = GM_NEW(scratch, size_t, blocks->size + 2)};
    for (; self.block < blocks->count; self.block++) {
        self.nodes = nodes + self.block * blocks->size;
        if ((refusal->why = grow_trees(&self)))
            break;
        measure(&self);
        if (forest->is_pairwise)
            share_links(&self);
        first_link[self.block + 1] = self.links.count;
    }
    forest->nodes = nodes;
    forest->links = GM_COPY(arena, struct gm_tree_link, self.links.items, self.links.count);
    forest->first_link = first_link;
    gm_arena_free(scratch);
    refusal->why = refusal->why ? refusal->why : check_size(arena, forest);
    return refusal->why ? NULL : forest;
}
