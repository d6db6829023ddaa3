#include "derive/elimination.h"

#include "derive/potentials.h"

#include <glib.h>

/* A weight below TINY goes on as a log. One whose log is below NEGLIGIBLE cannot show beside it. */
static const double TINY = 1e-100, NEGLIGIBLE = -600;

/* Of the shares of a node. It is never above 1, so that no product overflows. */
static const double USUAL_TOTAL = 0x1p-24;

/* Its arguments are the block, from 1, the tables, and what is given. */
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
    double *shares; /* those weights as numbers, which may underflow */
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

static double small_exp(double x)
{
    return x > NEGLIGIBLE ? exp(x) : 0;
}

/* These are compiled apart for `known`, the number of values that every node has, or else 0. */
GM_INLINE size_t values_of(const struct gm_tree_node *node, size_t known)
{
    return known ? known : node->values;
}

/* False if the node has no possible value. */
GM_INLINE bool find_shares(const struct room *room, const struct gm_tree_node *node, size_t known)
{
    double *own = room->potentials.own + node->first_value;
    double *factors = room->factors + node->first_value, *shares = room->shares + node->first_value;
    double top = -INFINITY, total = 0;
    for (size_t k = 0; k < values_of(node, known); k++)
        top = MAX(top, own[k]);
    if (top == -INFINITY)
        return false;
    /* Of two logs one is the top, so one exponential serves. */
    const double least = known == 2 ? small_exp(MIN(own[0], own[1]) - top) : 0;
    for (size_t k = 0; k < values_of(node, known); k++) {
        own[k] -= top;
        shares[k] =
            factors[k] * (known == 2 ? MAX((double)(own[k] == 0), least) : small_exp(own[k]));
        total += shares[k];
    }
    /* The next node would wait for the division, so the total is let drift. */
    if (total <= 1 && total >= USUAL_TOTAL * USUAL_TOTAL)
        return true;
    const double scale = USUAL_TOTAL / total;
    for (size_t k = 0; k < values_of(node, known); k++) {
        shares[k] *= scale;
        factors[k] *= scale;
    }
    return true;
}

GM_INLINE void sum_out(const struct room *room, size_t n, size_t known)
{
    const struct gm_potentials *potentials = &room->potentials;
    const struct gm_tree_node *node = &potentials->nodes[n];
    const struct gm_tree_node *parent = &potentials->nodes[node->parent];
    const double *weights = potentials->weights + gm_first_pair(potentials, n);
    const double *shares = room->shares + node->first_value;
    double *own = potentials->own + parent->first_value;
    double *factors = room->factors + parent->first_value;
    for (size_t p = 0; p < values_of(parent, known); p++, weights += values_of(node, known)) {
        if (own[p] == -INFINITY)
            continue;
        double sum = 0;
        for (size_t k = 0; k < values_of(node, known); k++)
            sum += weights[k] * shares[k];
        if (sum < TINY) {
            own[p] += log_weights(room, n, p);
        } else if ((factors[p] *= sum) < TINY) {
            own[p] += log(factors[p]);
            factors[p] = 1;
        }
    }
}

GM_INLINE enum gm_discord eliminate(struct room *room, size_t known)
{
    struct gm_potentials *potentials = &room->potentials;
    const struct gm_forest *forest = potentials->forest;
    for (size_t i = 0; i < forest->values; i++)
        room->factors[i] = 1;
    for (size_t n = forest->blocks.size; n-- > 0;) {
        if (!find_shares(room, &potentials->nodes[n], known)) {
            potentials->culprit = (uint32_t)n;
            return GM_NO_STATE;
        }
        if (potentials->nodes[n].parent != GM_NO_PARENT)
            sum_out(room, n, known);
    }
    return GM_NO_DISCORD;
}

GM_INLINE uint32_t draw_node(const struct room *room, size_t n, double uniform, size_t known)
{
    const struct gm_potentials *potentials = &room->potentials;
    const struct gm_tree_node *node = &potentials->nodes[n];
    const bool is_root = node->parent == GM_NO_PARENT;
    const size_t p = is_root ? 0 : room->drawn[node->parent];
    const double *weights =
        is_root ? NULL
                : potentials->weights + gm_first_pair(potentials, n) + p * values_of(node, known);
    double total = 0, *sums = room->row;
    for (size_t k = 0; k < values_of(node, known); k++)
        sums[k] = total += room->shares[node->first_value + k] * (is_root ? 1 : weights[k]);
    if (total < TINY) {
        const double log_total = log_weights(room, n, p);
        total = 0;
        for (size_t k = 0; k < values_of(node, known); k++)
            sums[k] = total += exp(room->row[k] - log_total);
    }
    /* The point is above 0 and not above the total, so a value of weight 0 is never taken. */
    const double point = uniform * total;
    uint32_t value = 0;
    for (size_t k = 0; k + 1 < values_of(node, known); k++)
        value += sums[k] < point;
    return value;
}

GM_INLINE void draw(const struct room *room, const double *uniforms, double *result, size_t lanes,
                    size_t known)
{
    const struct gm_blocks *blocks = &room->potentials.forest->blocks;
    for (size_t n = 0; n < blocks->size; n++) {
        const size_t slot = room->potentials.nodes[n].slot;
        room->drawn[n] = draw_node(room, n, uniforms[n * lanes], known);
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

GM_INLINE enum gm_discord run_lane(const struct forest_routine *self, const struct gm_call *call,
                                   size_t lane, size_t known)
{
    struct room *room = (struct room *)call->workspace;
    struct gm_potentials *potentials = &room->potentials;
    potentials->block = (size_t)call->args[0][lane] - 1;
    potentials->nodes = self->forest->nodes + potentials->block * self->forest->blocks.size;
    potentials->tables = call->args[1] + lane;
    potentials->lanes = call->lanes;
    enum gm_discord discord = gm_find_potentials(potentials);
    discord = discord ? discord : eliminate(room, known);
    if (!discord && self->draws)
        draw(room, call->args[2] + lane, call->result + lane, call->lanes, known);
    else if (!discord)
        call->result[lane] = weigh(room, call->args[2] + lane, call->lanes);
    return discord;
}

static const char *run(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct forest_routine *self = (const struct forest_routine *)routine;
    const struct gm_forest *forest = self->forest;
    const size_t known = forest->least_values == forest->most_values ? forest->most_values : 0;
    enum gm_discord discord = GM_NO_DISCORD;
    for (size_t l = 0; l < call->lanes; l++) {
        const double block = call->args[0][l];
        const bool is_block = block >= 1 && block <= (double)forest->blocks.count;
        if (is_block)
            discord = known == 2   ? run_lane(self, call, l, 2)
                      : known == 3 ? run_lane(self, call, l, 3)
                                   : run_lane(self, call, l, 0);
        for (size_t i = 0; (!is_block || discord) && i < routine->result_size; i++)
            call->result[i * call->lanes + l] = NAN;
    }
    return call->lanes == 1 && discord ? explain((struct room *)call->workspace, discord) : NULL;
}

const struct gm_expr *gm_eliminate(const struct gm_forest *forest, bool draws,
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
