/* The method for chains and trees of bounded ints. Each node is summed out in turn, from the leaves
 * to the root; then each is drawn given its parent (Chib 1996). */
#include "derive/potentials.h"

#include <glib.h>

/* Up to this many joint states, the finite method's cached table is quicker. */
enum { FEW_STATES = 256 };

/* A weight below TINY goes on as a log. One whose log is below NEGLIGIBLE cannot show beside it. */
static const double TINY = 1e-100, NEGLIGIBLE = -600;

/* Arguments: the block, from 1; the factors' row; and by slot, a uniform to draw with, or the value
 * to weigh. */
struct forest_routine {
    struct gm_routine routine;
    const struct gm_forest *forest;
    bool draws;
};

/* The weight of a node's value, with its descendants summed out, is exp(own) * factor. Most steps
 * thus need no log, and yet no weight underflows. */
struct room {
    struct gm_workspace workspace;
    struct gm_potentials potentials;
    double *factors;
    double *shares; /* those weights over their sum, which may underflow */
    double *row;
    uint32_t *drawn; /* by node */
    struct gm_arena *message;
};

static void release(struct gm_workspace *workspace)
{
    struct room *room = (struct room *)workspace;
    gm_potentials_release(&room->potentials);
    gm_arena_free(room->message);
}

static struct gm_workspace *prepare(const struct gm_routine *routine, struct gm_arena *arena,
                                    size_t lanes)
{
    (void)lanes;
    const struct gm_forest *forest = ((const struct forest_routine *)routine)->forest;
    struct room *room = GM_NEW(arena, struct room, 1);
    *room = (struct room){.workspace.release = release,
                          .potentials = gm_potentials_new(forest, arena),
                          .factors = GM_NEW(arena, double, forest->values),
                          .shares = GM_NEW(arena, double, forest->values),
                          .row = GM_NEW(arena, double, forest->most_values),
                          .drawn = GM_NEW(arena, uint32_t, forest->blocks.size)};
    return &room->workspace;
}

/* Fills `row` with the log weights of a node's values, given value p of its parent. */
static double log_weights(const struct room *room, size_t n, size_t p)
{
    const struct gm_potentials *potentials = &room->potentials;
    const struct gm_tree_node *node = &potentials->nodes[n];
    for (size_t k = 0; k < node->values; k++) {
        double weight = potentials->own[node->first_value + k];
        if (node->parent != GM_NO_PARENT)
            weight += potentials->pairs[gm_first_pair(potentials, n) + p * node->values + k];
        room->row[k] =
            weight > -INFINITY ? weight + log(room->factors[node->first_value + k]) : weight;
    }
    return gm_log_total(room->row, node->values);
}

/* False if the node has no possible value. */
static bool find_shares(const struct room *room, const struct gm_tree_node *node)
{
    double *own = room->potentials.own + node->first_value;
    double *factors = room->factors + node->first_value, *shares = room->shares + node->first_value;
    double top = -INFINITY, total = 0;
    for (size_t k = 0; k < node->values; k++)
        top = MAX(top, own[k]);
    if (top == -INFINITY)
        return false;
    for (size_t k = 0; k < node->values; k++) {
        own[k] -= top;
        shares[k] = own[k] > NEGLIGIBLE ? exp(own[k]) * factors[k] : 0;
        total += shares[k];
    }
    const double scale = 1 / total;
    for (size_t k = 0; k < node->values; k++) {
        shares[k] *= scale;
        factors[k] *= scale;
    }
    return true;
}

static void sum_out(const struct room *room, size_t n)
{
    const struct gm_potentials *potentials = &room->potentials;
    const struct gm_tree_node *node = &potentials->nodes[n];
    const struct gm_tree_node *parent = &potentials->nodes[node->parent];
    const double *weights = potentials->weights + gm_first_pair(potentials, n);
    const double *shares = room->shares + node->first_value;
    double *own = potentials->own + parent->first_value;
    double *factors = room->factors + parent->first_value;
    for (size_t p = 0; p < parent->values; p++, weights += node->values) {
        if (own[p] == -INFINITY)
            continue;
        double sum = 0;
        for (size_t k = 0; k < node->values; k++)
            sum += weights[k] * shares[k];
        if (sum < TINY) {
            own[p] += log_weights(room, n, p);
        } else if ((factors[p] *= sum) < TINY) {
            own[p] += log(factors[p]);
            factors[p] = 1;
        }
    }
}

static enum gm_discord eliminate(struct room *room)
{
    struct gm_potentials *potentials = &room->potentials;
    const struct gm_forest *forest = potentials->forest;
    for (size_t i = 0; i < forest->values; i++)
        room->factors[i] = 1;
    for (size_t n = forest->blocks.size; n-- > 0;) {
        if (!find_shares(room, &potentials->nodes[n])) {
            potentials->culprit = (uint32_t)n;
            return GM_NO_STATE;
        }
        if (potentials->nodes[n].parent != GM_NO_PARENT)
            sum_out(room, n);
    }
    return GM_NO_DISCORD;
}

static uint32_t draw_node(const struct room *room, size_t n, double uniform)
{
    const struct gm_potentials *potentials = &room->potentials;
    const struct gm_tree_node *node = &potentials->nodes[n];
    const bool is_root = node->parent == GM_NO_PARENT;
    const size_t p = is_root ? 0 : room->drawn[node->parent];
    const double *weights =
        is_root ? NULL : potentials->weights + gm_first_pair(potentials, n) + p * node->values;
    double total = 0, *sums = room->row;
    for (size_t k = 0; k < node->values; k++)
        sums[k] = total += room->shares[node->first_value + k] * (is_root ? 1 : weights[k]);
    if (total < TINY) {
        const double log_total = log_weights(room, n, p);
        total = 0;
        for (size_t k = 0; k < node->values; k++)
            sums[k] = total += exp(room->row[k] - log_total);
    }
    /* The point is above 0 and not above the total, so a value of weight 0 is never taken. */
    const double point = uniform * total;
    uint32_t value = 0;
    for (size_t k = 0; k + 1 < node->values; k++)
        value += sums[k] < point;
    return value;
}

static void draw(const struct room *room, const double *uniforms, double *result, size_t lanes)
{
    const struct gm_blocks *blocks = &room->potentials.forest->blocks;
    for (size_t n = 0; n < blocks->size; n++) {
        const size_t slot = room->potentials.nodes[n].slot;
        room->drawn[n] = draw_node(room, n, uniforms[n * lanes]);
        result[slot * lanes] = gm_slot_array(blocks, slot)->lo + room->drawn[n];
    }
}

/* The log probability of the values that the drawn slots hold, with the hidden ones summed out. */
static double weigh(const struct room *room, const double *held, size_t lanes)
{
    const struct gm_potentials *potentials = &room->potentials;
    const struct gm_blocks *blocks = &potentials->forest->blocks;
    double *below = room->shares, result = 0; /* the same for a value's node and descendants */
    for (size_t n = 0; n < blocks->size; n++) {
        const struct gm_tree_node *node = &potentials->nodes[n];
        const double lo = gm_slot_array(blocks, node->slot)->lo;
        for (uint32_t k = 0; k < node->values; k++)
            below[node->first_value + k] =
                node->slot < blocks->hidden || held[(node->slot - blocks->hidden) * lanes] == lo + k
                    ? 0
                    : -INFINITY;
    }
    for (size_t n = blocks->size; n-- > 0;) {
        const struct gm_tree_node *node = &potentials->nodes[n];
        double *above = node->parent == GM_NO_PARENT
                            ? &result
                            : below + potentials->nodes[node->parent].first_value;
        for (size_t p = 0; p < gm_parent_values(potentials, n); p++) {
            if (above[p] == -INFINITY)
                continue;
            const double total = log_weights(room, n, p);
            for (size_t k = 0; k < node->values; k++)
                room->row[k] += below[node->first_value + k];
            above[p] += total > -INFINITY ? gm_log_total(room->row, node->values) - total : total;
        }
    }
    return result;
}

static const char *explain(struct room *room, enum gm_discord discord)
{
    const struct gm_potentials *potentials = &room->potentials;
    const struct gm_blocks *blocks = &potentials->forest->blocks;
    const size_t slot = potentials->nodes[potentials->culprit].slot;
    gm_arena_free(room->message);
    struct gm_arena *arena = room->message = gm_arena_new();
    const char *name = gm_element_name(arena, gm_slot_array(blocks, slot),
                                       blocks->elements[potentials->block * blocks->size + slot]);
    switch (discord) {
    case GM_INVALID_WEIGHT:
        return gm_format(arena,
                         "the conditional of %s or of a neighbour has an invalid parameter or a "
                         "negative factor, or may draw a value outside its bounds",
                         name);
    case GM_NO_STATE:
        return gm_format(
            arena, "there is no state that the conditionals of %s and the rest all allow", name);
    case GM_UNCONNECTED:
        return gm_format(arena,
                         "the conditionals do not say how some values of %s weigh against others: "
                         "write each as a categorical or a density, with the same factor for a "
                         "link at both its ends",
                         name);
    default:
        return gm_format(arena,
                         "these conditionals have no joint distribution: that of %s does not fit "
                         "those of its neighbours",
                         name);
    }
}

static const char *run(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct forest_routine *self = (const struct forest_routine *)routine;
    const struct gm_blocks *blocks = &self->forest->blocks;
    struct room *room = (struct room *)call->workspace;
    struct gm_potentials *potentials = &room->potentials;
    const size_t lanes = call->lanes;
    enum gm_discord discord = GM_NO_DISCORD;
    for (size_t l = 0; l < lanes; l++) {
        const double block = call->args[0][l];
        const bool is_block = block >= 1 && block <= (double)blocks->count;
        if (is_block) {
            potentials->block = (size_t)block - 1;
            potentials->nodes = self->forest->nodes + potentials->block * blocks->size;
            potentials->tables = call->args[1] + l;
            potentials->lanes = lanes;
            discord = gm_find_potentials(potentials);
            discord = discord ? discord : eliminate(room);
        }
        if (!is_block || discord) {
            for (size_t i = 0; i < routine->result_size; i++)
                call->result[i * lanes + l] = NAN;
        } else if (self->draws) {
            draw(room, call->args[2] + l, call->result + l, lanes);
        } else {
            call->result[l] = weigh(room, call->args[2] + l, lanes);
        }
    }
    return lanes == 1 && discord ? explain(room, discord) : NULL;
}

/* Deriving */

static const struct gm_expr *call_of(const struct gm_forest *forest, bool draws,
                                     const struct gm_expr *tables, const struct gm_expr *given)
{
    const struct gm_blocks *blocks = &forest->blocks;
    struct gm_ir *ir = blocks->graph->ir;
    const size_t cells = forest->is_pairwise ? forest->pair_cells : 50 * forest->blanket_cells;
    const struct forest_routine self = {
        {.name = "elimination",
         .result_size = draws ? blocks->size : 1,
         .cost = 40 * (double)(forest->values + forest->link_cells) + 4 * (double)cells,
         .is_int = draws,
         .takes_lanes = true,
         .prepare = prepare,
         .run = run},
        forest,
        draws};
    const struct gm_expr *args[] = {gm_loop_position(ir, &blocks->loop), tables, given};
    return gm_call(ir, &GM_COPY(ir->arena, struct forest_routine, &self, 1)->routine,
                   GM_COUNT(args), args);
}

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
    return states > FEW_STATES ||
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
    derived->row = call_of(forest, true, gm_read_true_logs(blocks->graph->model->true_logs, tables),
                           gm_row_over(ir, &slots, gm_noise(ir, GM_UNIFORM, &draws, NULL)));
    derived->log_density =
        gm_pick(ir, call_of(forest, false, tables, held_values(blocks)), gm_int(ir, 1));
    uint32_t *position = GM_NEW(ir->arena, uint32_t, blocks->size);
    for (uint32_t s = 0; s < blocks->size; s++)
        position[s] = s;
    derived->position = position;
    derived->is_stored_at_once = true;
    derived->method = name_of(forest);
    return true;
}

const struct gm_method gm_elimination_method = {serves, derive};
