/* Leaves are summed out in rounds. Each leaves a *message* for its neighbour: a log weight for each
 * of that one's values. Leaves with equal factors and messages share theirs, and all of a round's
 * are one row, so the work is that of the different histories and not of the subjects. */
#include "move/messages.h"

#include "family/form.h"
#include "ir/mover.h"

#include <glib.h>
#include <string.h>

/* A chain loses both its ends in each round. */
enum { MOST_ROUNDS = 48, MOST_ENTRIES = 1 << 23 };

/* What a node takes in. Equal tables of cells are one pointer. */
enum input_kind { OWN_CELLS, LINK_CELLS, MESSAGE, INPUT_KINDS };

struct input {
    uint64_t kind;
    uint64_t number; /* of a table or a message */
};

struct inputs GM_LIST(struct input);

/* A node without its place in the graph. `inputs` is sorted. */
struct message {
    struct inputs inputs;
    size_t round, place; /* the row that holds it, and where */
    double uses;         /* as a root */
};

/* Numbers things by their bytes. */
struct catalogue {
    GHashTable *numbers;
    struct GM_LIST(const void *) items;
};

struct round {
    struct GM_LIST(uint32_t) messages;
    const struct gm_expr *row; /* by the neighbour's value, then by message */
};

struct elimination {
    struct gm_ir *ir;
    struct gm_arena *scratch;
    const struct gm_factor_graph *graph;
    struct inputs *inputs;            /* by node */
    struct GM_LIST(uint32_t) * links; /* by node: its factors that have two nodes */
    bool *is_gone;                    /* by node */
    struct catalogue tables, signatures;
    struct GM_LIST(struct message) messages;
    struct round rounds[MOST_ROUNDS + 1]; /* the last has the roots */
};

static uint32_t number_of(struct elimination *self, struct catalogue *catalogue, const void *bytes,
                          size_t size)
{
    g_autoptr(GBytes) key = g_bytes_new_static(bytes, size);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(catalogue->numbers, key));
    if (!number) {
        const void *kept = GM_COPY(self->scratch, char, bytes, size);
        GM_PUSH(self->scratch, &catalogue->items, kept);
        number = catalogue->items.count;
        g_hash_table_insert(catalogue->numbers, g_bytes_new_static(kept, size),
                            GSIZE_TO_POINTER(number));
    }
    return (uint32_t)number - 1;
}

/* Gives a node the factor's cells: by its own value, and then by its neighbour's if it has one. */
static void take_factor(struct elimination *self, uint32_t node,
                        const struct gm_node_factor *factor)
{
    const size_t values = self->graph->values;
    const size_t others = factor->nodes[1] == GM_NO_NODE ? 1 : values;
    g_autofree uint32_t *cells = g_new(uint32_t, values * others);
    for (size_t k = 0; k < values; k++)
        for (size_t p = 0; p < others; p++)
            cells[k * others + p] =
                k >= self->graph->own_values[node]
                    ? GM_CELL_OF_MINUS_INF
                    : factor->cells[factor->nodes[0] == node ? k * others + p : p * values + k];
    const uint32_t table = number_of(self, &self->tables, cells, values * others * sizeof *cells);
    GM_PUSH(self->scratch, &self->inputs[node],
            (struct input){others > 1 ? LINK_CELLS : OWN_CELLS, table});
}

static int compare_inputs(const void *left, const void *right)
{
    const struct input *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* The same inputs always give the same round, since a root has no link among them. */
static uint32_t message_of(struct elimination *self, uint32_t node, size_t round)
{
    const struct inputs inputs = self->inputs[node];
    qsort(inputs.items, inputs.count, sizeof *inputs.items, compare_inputs);
    const uint32_t number =
        number_of(self, &self->signatures, inputs.items, inputs.count * sizeof *inputs.items);
    if (number == self->messages.count) {
        GM_PUSH(self->scratch, &self->messages,
                (struct message){inputs, round, self->rounds[round].messages.count, 0});
        GM_PUSH(self->scratch, &self->rounds[round].messages, number);
    }
    self->is_gone[node] = true;
    return number;
}

static uint32_t other_end(const struct elimination *self, uint32_t factor, uint32_t node)
{
    const uint32_t *nodes = self->graph->factors.items[factor].nodes;
    return nodes[nodes[0] == node];
}

/* How many neighbours the node has left, up to 2. `*neighbour` is one of them. */
static int count_neighbours(const struct elimination *self, uint32_t node, uint32_t *neighbour)
{
    *neighbour = GM_NO_NODE;
    for (size_t i = 0; i < self->links[node].count; i++) {
        const uint32_t other = other_end(self, self->links[node].items[i], node);
        if (self->is_gone[other] || other == *neighbour)
            continue;
        if (*neighbour != GM_NO_NODE)
            return 2;
        *neighbour = other;
    }
    return *neighbour != GM_NO_NODE;
}

/* A node's factors rule out the values that it lacks, but messages do not. So a root that has only
 * messages takes a factor of 1. */
static void rule_out_spare_values(struct elimination *self, uint32_t root)
{
    const size_t values = self->graph->values;
    if (self->graph->own_values[root] == values || self->inputs[root].items->kind == OWN_CELLS)
        return;
    uint32_t *cells = GM_NEW(self->scratch, uint32_t, values);
    for (size_t k = 0; k < values; k++)
        cells[k] = GM_CELL_OF_ZERO;
    take_factor(self, root, &(struct gm_node_factor){{root, GM_NO_NODE}, cells});
}

static void sum_out(struct elimination *self, uint32_t node, size_t round)
{
    uint32_t neighbour;
    if (!count_neighbours(self, node, &neighbour)) {
        if (self->inputs[node].count) {
            rule_out_spare_values(self, node);
            const uint32_t root = message_of(self, node, MOST_ROUNDS);
            g_assert(self->messages.items);
            self->messages.items[root].uses++;
        }
        self->is_gone[node] = true;
        return;
    }
    for (size_t i = 0; i < self->links[node].count; i++)
        if (other_end(self, self->links[node].items[i], node) == neighbour)
            take_factor(self, node, &self->graph->factors.items[self->links[node].items[i]]);
    const uint32_t message = message_of(self, node, round);
    GM_PUSH(self->scratch, &self->inputs[neighbour], (struct input){MESSAGE, message});
}

/* NULL, or why some nodes are left. */
static const char *sum_out_all(struct elimination *self)
{
    const size_t nodes = self->graph->nodes;
    g_autofree uint32_t *leaves = g_new(uint32_t, nodes + 1);
    for (size_t round = 0, left = nodes; left; round++) {
        size_t count = 0;
        for (uint32_t node = 0, neighbour; node < nodes; node++)
            if (!self->is_gone[node] && count_neighbours(self, node, &neighbour) < 2)
                leaves[count++] = node;
        if (!count || round == MOST_ROUNDS)
            return count ? "the collapsed ints form a chain of over 90 elements"
                         : "the links of the collapsed ints make a loop";
        for (size_t i = 0; i < count; i++)
            sum_out(self, leaves[i], round);
        left -= count;
    }
    return NULL;
}

/* The rows */

/* One kind of input for all the messages of a round. */
struct gathering {
    const struct round *round;
    enum input_kind kind;
    struct gm_loop loop;            /* the neighbour's value for a link; the node's; the message */
    size_t starts[MOST_ROUNDS];     /* of the earlier rounds' rows, among those that are read */
    const struct gm_expr *messages; /* those rows, after a 0 */
};

/* How many inputs from number `i` on are equal. */
static size_t run_at(const struct inputs *inputs, size_t i)
{
    size_t end = i + 1;
    while (end < inputs->count && !compare_inputs(&inputs->items[i], &inputs->items[end]))
        end++;
    return end - i;
}

/* Gives the most different inputs that a message has of the kind, and joins the rows they name. */
static size_t survey(struct elimination *self, struct gathering *gathering)
{
    struct gm_exprs rows = {0};
    GM_PUSH(self->scratch, &rows, gm_real(self->ir, 0));
    size_t most = 0, size = 1;
    for (size_t m = 0; m < gathering->round->messages.count; m++) {
        const struct inputs *inputs =
            &self->messages.items[gathering->round->messages.items[m]].inputs;
        size_t count = 0;
        for (size_t i = 0; i < inputs->count; i += run_at(inputs, i)) {
            count += inputs->items[i].kind == gathering->kind;
            if (inputs->items[i].kind != MESSAGE)
                continue;
            const size_t round = self->messages.items[inputs->items[i].number].round;
            if (gathering->starts[round])
                continue;
            gathering->starts[round] = size;
            size += self->rounds[round].row->size;
            GM_PUSH(self->scratch, &rows, self->rounds[round].row);
        }
        most = MAX(most, count);
    }
    gathering->messages = gm_join(self->ir, (int)rows.count, rows.items);
    return most;
}

/* Where an input has its number for a point of the loop's other indices, from 0. */
static uint32_t position_of(const struct elimination *self, const struct gathering *gathering,
                            struct input input, size_t point)
{
    const size_t values = self->graph->values;
    if (input.kind == MESSAGE) {
        const struct message *message = &self->messages.items[input.number];
        return (uint32_t)(gathering->starts[message->round] + message->place +
                          point * self->rounds[message->round].messages.count);
    }
    const uint32_t *cells = self->tables.items.items[input.number];
    return cells[input.kind == LINK_CELLS ? point % values * values + point / values : point];
}

/* The sum of those inputs, at each point of the gathering's loop. NULL if that is too large. */
static const struct gm_expr *gathered(struct elimination *self, struct gathering gathering)
{
    struct gm_ir *ir = self->ir;
    const size_t width = survey(self, &gathering), count = gathering.round->messages.count;
    const size_t size = gm_loop_size(&gathering.loop);
    if (!width || width * size > MOST_ENTRIES)
        return width ? NULL : gm_real(ir, 0);
    g_autofree uint32_t *positions = g_new0(uint32_t, width * size);
    g_autofree uint32_t *repeats = g_new0(uint32_t, width * count);
    for (size_t m = 0; m < count; m++) {
        const struct inputs *inputs =
            &self->messages.items[gathering.round->messages.items[m]].inputs;
        for (size_t i = 0, slot = 0; i < inputs->count; i += run_at(inputs, i)) {
            if (inputs->items[i].kind != gathering.kind)
                continue;
            for (size_t point = 0; point < size / count; point++)
                positions[slot * size + point * count + m] =
                    position_of(self, &gathering, inputs->items[i], point);
            repeats[slot++ * count + m] = (uint32_t)run_at(inputs, i) - 1;
        }
    }
    const struct gm_loop slots =
        width > 1 ? gm_loop_of(gm_index_new(ir, "input", 1, (double)width)) : (struct gm_loop){0};
    const struct gm_loop all = gm_loop_join(&slots, &gathering.loop);
    const struct gm_loop last = gm_loop_of(all.index[all.count - 1]);
    const struct gm_loop by_message = gm_loop_join(&slots, &last);
    const struct gm_expr *position = gm_numbered(ir, &all, positions, 1, 1);
    const struct gm_expr *input = gathering.kind == MESSAGE
                                      ? gm_pick(ir, gathering.messages, position)
                                      : gm_load(ir, self->graph->cells, &position);
    return gm_reduce_over(ir, GM_SUM, &slots,
                          gm_mul(ir, input, gm_numbered(ir, &by_message, repeats, 1, 1)));
}

/* The round's messages, at each point of `loop`. NULL if they are too large. */
static const struct gm_expr *messages_of(struct elimination *self, const struct round *round,
                                         const struct gm_loop *loop)
{
    struct gm_ir *ir = self->ir;
    const struct gm_index *k = gm_index_new(ir, "value", 1, (double)self->graph->values);
    const struct gm_index *message = loop->index[loop->count - 1];
    const struct gm_loop own = {2, {k, message}}, linked = {3, {loop->index[0], k, message}};
    const struct gm_expr *weight = gm_real(ir, 0);
    for (enum input_kind kind = 0; kind < INPUT_KINDS; kind++) {
        const struct gm_expr *part = gathered(
            self, (struct gathering){round, kind, .loop = kind == LINK_CELLS ? linked : own});
        if (!part)
            return NULL;
        weight = gm_add(ir, weight, part);
    }
    /* The sum and its greatest term would each gather the inputs. */
    const struct gm_loop *all = loop->count > 1 ? &linked : &own;
    const struct gm_loop fresh = gm_loop_copy(ir, all);
    weight = gm_pick(ir, gm_rename_bound(ir, gm_row(ir, all, weight), &fresh),
                     gm_loop_position(ir, all));
    return gm_log_sum_exp(ir, k, gm_int(ir, k->first), gm_int(ir, k->last), weight);
}

static const struct gm_expr *sum_of_roots(struct elimination *self)
{
    struct gm_ir *ir = self->ir;
    for (size_t r = 0;; r++) {
        struct round *round = &self->rounds[r];
        const size_t count = round->messages.count;
        const struct gm_index *message = gm_index_new(ir, "message", 1, (double)count);
        const struct gm_loop loop =
            r == MOST_ROUNDS
                ? gm_loop_of(message)
                : (struct gm_loop){
                      2, {gm_index_new(ir, "neighbour", 1, (double)self->graph->values), message}};
        const struct gm_expr *value = count ? messages_of(self, round, &loop) : gm_real(ir, 0);
        if (!value)
            return NULL;
        if (r < MOST_ROUNDS) {
            round->row = gm_row(ir, &loop, value);
            continue;
        }
        double *uses = gm_arena_doubles(ir->arena, count);
        for (size_t m = 0; m < count; m++)
            uses[m] = self->messages.items[round->messages.items[m]].uses;
        return gm_reduce(
            ir, GM_SUM, message,
            gm_mul(ir, value, gm_load_at(ir, gm_array_of_values(ir, uses, count, false), &loop)));
    }
}

static struct catalogue catalogue_new(void)
{
    return (struct catalogue){.numbers =
                                  g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                        (GDestroyNotify)g_bytes_unref, NULL)};
}

const struct gm_expr *gm_log_normaliser(struct gm_ir *ir, const struct gm_factor_graph *graph,
                                        const char **why)
{
    struct gm_arena *scratch = gm_arena_new();
    struct elimination self = {ir,
                               scratch,
                               graph,
                               GM_NEW(scratch, struct inputs, graph->nodes),
                               .is_gone = GM_NEW(scratch, bool, graph->nodes),
                               .tables = catalogue_new(),
                               .signatures = catalogue_new()};
    self.links = GM_NEW(scratch, __typeof__(*self.links), graph->nodes);
    for (uint32_t f = 0; f < graph->factors.count; f++) {
        const struct gm_node_factor *factor = &graph->factors.items[f];
        if (factor->nodes[1] == GM_NO_NODE)
            take_factor(&self, factor->nodes[0], factor);
        for (int end = 0; factor->nodes[1] != GM_NO_NODE && end < 2; end++)
            GM_PUSH(scratch, &self.links[factor->nodes[end]], f);
    }
    *why = sum_out_all(&self);
    const struct gm_expr *sum = *why ? NULL : sum_of_roots(&self);
    if (!sum && !*why)
        *why = "the collapsed ints have too many values";
    g_hash_table_unref(self.tables.numbers);
    g_hash_table_unref(self.signatures.numbers);
    gm_arena_free(scratch);
    return sum;
}
