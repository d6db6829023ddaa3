/* The finite method, for a few bounded ints. Their joint probabilities depend only on the values
 * that their conditionals read outside the block, so those values are the key of a cache. On a
 * miss, the conditionals are evaluated in every joint state, on a machine of the routine's own, and
 * the probabilities are made from them. */
#include "derive/derive.h"
#include "derive/joint_weights.h"
#include "optimise/evaluate.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* The routine, with its cache */

enum { MOST_STATES = 1 << 16, CACHE_BYTES = 1 << 24, MOST_PROBES = 8 };

/* What the conditionals read of one variable besides the slots: `width` elements a block. */
struct reading {
    const struct gm_array *array;
    size_t width;
    const uint32_t *elements;
};

/* Arguments: the block, from 1; a uniform to draw with, or an outcome to weigh; the values read. */
struct finite_routine {
    struct gm_routine routine;
    struct gm_blocks blocks;
    struct gm_joint_states states;
    size_t outcomes; /* states of the drawn slots, which are the low digits */
    const struct gm_expr *log_densities;
    struct GM_LIST(struct reading) readings;
    size_t key_size; /* the block and the values read */
    double keys;     /* roughly how many different ones there can be */
    bool draws;
};

/* Each entry of the cache is a key, whose block is 0 if it is empty, and then a table. For
 * weighing, the table has the outcomes' log probabilities. For drawing, it has their cumulative
 * probabilities and then a guide: for each of as many equal parts of (0, 1), the first outcome that
 * reaches it. */
struct cache {
    struct gm_workspace workspace;
    struct gm_machine *machine;
    struct gm_query *query;
    struct gm_weigher weigher;
    double *key, *entries;
    size_t entry_size, mask;
};

static void release(struct gm_workspace *workspace)
{
    struct cache *cache = (struct cache *)workspace;
    gm_machine_free(cache->machine);
    gm_arena_free(cache->weigher.message);
}

static struct gm_workspace *prepare(const struct gm_routine *routine, struct gm_arena *arena,
                                    size_t lanes)
{
    const struct finite_routine *self = (const struct finite_routine *)routine;
    struct cache *cache = GM_NEW(arena, struct cache, 1);
    cache->workspace.release = release;
    cache->machine = gm_machine_new(self->blocks.graph->ir, 1, 1);
    cache->query = gm_query_new(cache->machine, &self->blocks.loop, self->log_densities);
    for (size_t d = 0; d < self->states.digit_count; d++)
        gm_machine_values(cache->machine, self->states.digits[d].array);
    for (size_t r = 0; r < self->readings.count; r++)
        gm_machine_values(cache->machine, self->readings.items[r].array);
    const size_t states = self->states.count, moves = states * self->states.digit_count;
    cache->weigher = (struct gm_weigher){.states = self->states,
                                         .log_density = GM_NEW(arena, double, moves),
                                         .log_weight = GM_NEW(arena, double, states),
                                         .queue = GM_NEW(arena, uint32_t, states),
                                         .is_possible = GM_NEW(arena, bool, states),
                                         .is_spread = GM_NEW(arena, bool, moves)};
    cache->entry_size = self->key_size + 2 * self->outcomes;
    const double wanted = 2 * self->keys * (double)lanes;
    size_t capacity = 1;
    while ((double)capacity < wanted &&
           capacity * cache->entry_size * sizeof(double) < CACHE_BYTES / 2)
        capacity *= 2;
    cache->mask = capacity - 1;
    cache->key = GM_NEW(arena, double, self->key_size);
    cache->entries = GM_NEW(arena, double, capacity * cache->entry_size);
    return &cache->workspace;
}

static void evaluate_states(const struct finite_routine *self, struct cache *cache, size_t block)
{
    const double *value = cache->key + 1;
    for (size_t r = 0; r < self->readings.count; r++) {
        const struct reading *reading = &self->readings.items[r];
        for (size_t i = 0; i < reading->width; i++)
            gm_machine_set(cache->machine, reading->array, 0,
                           reading->elements[block * reading->width + i], *value++);
    }
    const size_t size = self->blocks.size;
    for (size_t s = 0; s < self->states.count; s++) {
        for (size_t d = 0; d < size; d++) {
            const struct gm_slot_digit *digit = &self->states.digits[d];
            if (s % digit->stride == 0)
                gm_machine_set(cache->machine, digit->array, 0,
                               self->blocks.elements[block * size + d], gm_digit_value(digit, s));
        }
        memcpy(cache->weigher.log_density + s * size, gm_query_run(cache->query, block),
               size * sizeof(double));
    }
}

static void fill_table(const struct finite_routine *self, const double *log_weight, double *table)
{
    const size_t outcomes = self->outcomes;
    double highest = -INFINITY, total = 0;
    for (size_t s = 0; s < self->states.count; s++)
        highest = MAX(highest, log_weight[s]);
    for (size_t o = 0; o < outcomes; o++) {
        double weight = 0;
        for (size_t s = o; s < self->states.count; s += outcomes)
            weight += exp(log_weight[s] - highest);
        total += weight;
        table[o] = self->draws ? total : weight;
    }
    for (size_t o = 0; o < outcomes; o++)
        table[o] = self->draws ? table[o] / total : log(table[o] / total);
    for (size_t part = 0, o = 0; self->draws && part < outcomes; part++) {
        while (table[o] * (double)outcomes < (double)part)
            o++;
        table[outcomes + part] = (double)o;
    }
}

static bool has_key(const double *entry, const double *key, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (entry[i] != key[i])
            return false;
    return true;
}

/* The entry that has the key, or else the one to give it. */
static double *find_entry(const struct finite_routine *self, const struct cache *cache)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < self->key_size; i++) {
        hash = (hash ^ (union gm_bits){.value = cache->key[i]}.bits) * GM_GOLDEN;
        hash = hash >> 32 | hash << 32;
    }
    hash = hash * GM_GOLDEN >> 32;
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        double *entry = cache->entries + ((hash + probe) & cache->mask) * cache->entry_size;
        if (entry[0] == 0 || has_key(entry, cache->key, self->key_size))
            return entry;
    }
    return cache->entries + (hash & cache->mask) * cache->entry_size;
}

/* NULL, with the reason in `*fault`, if the conditionals give none. */
static const double *table_for_key(const struct finite_routine *self, struct cache *cache,
                                   const char **fault)
{
    double *entry = find_entry(self, cache);
    if (has_key(entry, cache->key, self->key_size))
        return entry + self->key_size;
    const size_t block = (size_t)cache->key[0] - 1;
    evaluate_states(self, cache, block);
    cache->weigher.elements = self->blocks.elements + block * self->blocks.size;
    *fault = gm_weigh_states(&cache->weigher);
    if (*fault)
        return NULL;
    memcpy(entry, cache->key, self->key_size * sizeof(double));
    fill_table(self, cache->weigher.log_weight, entry + self->key_size);
    return entry + self->key_size;
}

static size_t outcome_at(const double *table, size_t outcomes, double uniform)
{
    size_t outcome =
        (size_t)table[outcomes + MIN((size_t)(uniform * (double)outcomes), outcomes - 1)];
    while (table[outcome] < uniform)
        outcome++;
    return outcome;
}

static const char *run(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct finite_routine *self = (const struct finite_routine *)routine;
    struct cache *cache = (struct cache *)call->workspace;
    const size_t lanes = call->lanes;
    const char *fault = NULL;
    for (size_t l = 0; l < lanes; l++) {
        cache->key[0] = call->args[0][l];
        for (size_t i = 1; i < self->key_size; i++)
            cache->key[i] = call->args[2][(i - 1) * lanes + l];
        const double given = call->args[1][l];
        const bool is_valid = given >= 0 && given < (double)self->outcomes && cache->key[0] >= 1 &&
                              cache->key[0] <= (double)self->blocks.count;
        const double *table = is_valid ? table_for_key(self, cache, &fault) : NULL;
        if (!table) {
            for (size_t i = 0; i < routine->result_size; i++)
                call->result[i * lanes + l] = NAN;
        } else if (self->draws) {
            const size_t outcome = outcome_at(table, self->outcomes, given);
            const struct gm_slot_digit *digits = self->states.digits + self->blocks.hidden;
            for (size_t i = 0; i < routine->result_size; i++)
                call->result[i * lanes + l] = gm_digit_value(&digits[i], outcome);
        } else {
            call->result[l] = table[(size_t)given];
        }
    }
    return lanes == 1 ? fault : NULL;
}

/* Deriving */

static bool find_states(struct finite_routine *self, struct gm_refusal *refusal)
{
    const struct gm_blocks *blocks = &self->blocks;
    struct gm_arena *arena = blocks->graph->ir->arena;
    struct gm_slot_digit *digits = GM_NEW(arena, struct gm_slot_digit, blocks->size);
    self->states = (struct gm_joint_states){1, blocks->size, digits};
    for (size_t s = blocks->size; s-- > 0;) {
        const struct gm_conditional *conditional = blocks->conditionals[s];
        const struct gm_array *array = conditional->target.array;
        const double base = array->hi - array->lo + 1;
        refusal->span = array->span;
        if (conditional->law->rank > 0) {
            refusal->span = conditional->target_span;
            refusal->why = "this conditional moves several ints at once";
        } else if (base >= GM_MAX_INT) {
            refusal->why =
                gm_format(arena, "%s is not declared with bounds, `in lo:hi`", array->name);
        } else if (base * (double)self->states.count > MOST_STATES) {
            refusal->why = gm_format(arena, "the %zu elements involved have over %d joint states",
                                     blocks->size, MOST_STATES);
        }
        if (refusal->why)
            return false;
        digits[s] = (struct gm_slot_digit){array, self->states.count, (size_t)base,
                                           gm_law_is_normalised(conditional->law)};
        self->states.count *= digits[s].base;
        if (s == blocks->hidden)
            self->outcomes = self->states.count;
    }
    return true;
}

/* A row: the log density that each slot's conditional gives to the value that the slot holds. */
static const struct gm_expr *own_log_densities(const struct gm_blocks *blocks)
{
    struct gm_ir *ir = blocks->graph->ir;
    const struct gm_expr **each = GM_NEW(ir->arena, const struct gm_expr *, blocks->size);
    for (size_t s = 0; s < blocks->size; s++) {
        const struct gm_conditional *conditional = blocks->conditionals[s];
        const struct gm_expr *own =
            gm_law_log_density(ir, conditional->law, gm_place_load(ir, &conditional->target));
        struct gm_mover mover =
            gm_mover_of(ir, &conditional->loop, &blocks->loop, blocks->targets + s, blocks->size);
        each[s] = gm_move_expr(&mover, gm_leave_out(ir, own, &conditional->left_out));
    }
    return gm_join(ir, (int)blocks->size, each);
}

/* Counts the elements of `array` that a block reads outside its slots, and lists them in `elements`
 * unless that is NULL. */
static size_t list_read(struct gm_slot_finder *finder, const struct gm_array *array,
                        const struct gm_lists *reads, size_t block, uint32_t *elements)
{
    const bool is_variable = gm_is_variable(finder->blocks->graph, array->id);
    gm_enter_block(finder, block);
    const struct gm_read_list read = gm_reads_at(reads, array, block);
    size_t count = 0;
    for (size_t i = 0; i < read.count; i++) {
        const uint32_t element = (uint32_t)gm_read_at(read, i).number;
        if (is_variable && gm_find_slot(finder, array, element) < finder->blocks->size)
            continue;
        if (elements)
            elements[count] = element;
        count++;
    }
    return count;
}

/* A block that reads fewer elements than another repeats its first, or else reads element 0. */
static bool add_reading(struct finite_routine *self, struct gm_slot_finder *finder,
                        const struct gm_array *array, struct gm_exprs *loads)
{
    const struct gm_blocks *blocks = &self->blocks;
    struct gm_ir *ir = blocks->graph->ir;
    const struct gm_lists reads = gm_reads_of(ir, &(struct gm_exprs){&self->log_densities, 1, 1},
                                              &blocks->loop, array, GM_MOST_LISTED);
    size_t width = 0;
    for (size_t b = 0; b < blocks->count && width * blocks->count <= GM_MOST_LISTED; b++) {
        const size_t count = list_read(finder, array, &reads, b, NULL);
        width = MAX(width, count);
    }
    if (width == 0 || width * blocks->count > GM_MOST_LISTED)
        return width == 0;
    uint32_t *elements = GM_NEW(ir->arena, uint32_t, width * blocks->count);
    for (size_t b = 0; b < blocks->count; b++)
        for (size_t i = list_read(finder, array, &reads, b, elements + b * width); i < width; i++)
            elements[b * width + i] = elements[b * width];
    GM_PUSH(ir->arena, &self->readings, (struct reading){array, width, elements});
    self->key_size += width;
    /* A real rarely comes back to a value, so it calls for no more room. */
    self->keys *= array->is_int ? pow(array->hi - array->lo + 1, (double)width) : 1;
    const struct gm_loop inner = gm_loop_counting(ir, width),
                         all = gm_loop_join(&blocks->loop, &inner);
    const struct gm_place place = gm_place_of_elements(ir, array, &all, elements, 1);
    const struct gm_expr *load = gm_place_load(ir, &place);
    GM_PUSH(ir->arena, loads, gm_row_over(ir, &inner, load));
    return true;
}

/* NULL if there are too many. */
static const struct gm_expr *values_read(struct finite_routine *self)
{
    struct gm_graph *graph = self->blocks.graph;
    struct gm_arena *scratch = gm_arena_new();
    struct gm_slot_finder finder = gm_slot_finder_of(&self->blocks, scratch);
    const struct gm_set read = self->log_densities->variables;
    struct gm_exprs loads = {0};
    bool fits = true;
    for (uint32_t i = 0; fits && i < read.count; i++)
        fits = add_reading(self, &finder, graph->ir->arrays.items[read.id[i]], &loads);
    gm_arena_free(scratch);
    if (!fits)
        return NULL;
    return loads.count ? gm_join(graph->ir, (int)loads.count, loads.items) : gm_int(graph->ir, 0);
}

static const struct gm_expr *outcome_held(const struct finite_routine *self)
{
    struct gm_ir *ir = self->blocks.graph->ir;
    const struct gm_expr *outcome = gm_int(ir, 0);
    for (size_t s = self->blocks.hidden; s < self->blocks.size; s++) {
        const struct gm_slot_digit *digit = &self->states.digits[s];
        const struct gm_place place = gm_slot_place(&self->blocks, s);
        const struct gm_expr *value =
            gm_sub(ir, gm_place_load(ir, &place), gm_int(ir, digit->array->lo));
        outcome = gm_add(ir, outcome, gm_mul(ir, value, gm_int(ir, (double)digit->stride)));
    }
    return outcome;
}

/* A call that draws or weighs the outcome by these log densities. NULL if they read too much. */
static const struct gm_expr *call_table(const struct finite_routine *like, bool draws,
                                        const struct gm_expr *log_densities)
{
    const struct gm_blocks *blocks = &like->blocks;
    struct gm_ir *ir = blocks->graph->ir;
    struct finite_routine *self = GM_COPY(ir->arena, struct finite_routine, like, 1);
    self->log_densities = log_densities;
    self->draws = draws;
    const struct gm_expr *read = values_read(self);
    if (!read)
        return NULL;
    self->routine = (struct gm_routine){.name = "finite table",
                                        .result_size = draws ? blocks->size - blocks->hidden : 1,
                                        .cost = 30 + 4 * (double)(self->key_size + blocks->size),
                                        .is_int = draws,
                                        .takes_lanes = true,
                                        .prepare = prepare,
                                        .run = run};
    const struct gm_expr *args[] = {
        gm_loop_position(ir, &blocks->loop),
        draws ? gm_noise(ir, GM_UNIFORM, &blocks->loop, NULL) : outcome_held(self), read};
    return gm_call(ir, &self->routine, GM_COUNT(args), args);
}

static bool serves(const struct gm_blocks *blocks)
{
    return blocks->ints == blocks->size;
}

static bool derive(const struct gm_blocks *blocks, struct gm_derived *derived,
                   struct gm_refusal *refusal)
{
    struct gm_ir *ir = blocks->graph->ir;
    struct finite_routine table = {.blocks = *blocks, .key_size = 1, .keys = (double)blocks->count};
    if (!find_states(&table, refusal))
        return false;
    const struct gm_expr *own = own_log_densities(blocks),
                         *weighing = call_table(&table, false, own);
    derived->row =
        call_table(&table, true, gm_read_true_logs(blocks->graph->model->true_logs, own));
    if (!weighing || !derived->row) {
        refusal->span = GM_NOWHERE;
        refusal->why = "their conditionals read too many other elements";
        return false;
    }
    derived->log_density = gm_pick(ir, weighing, gm_int(ir, 1));
    uint32_t *position = GM_NEW(ir->arena, uint32_t, blocks->size);
    for (size_t s = blocks->hidden; s < blocks->size; s++)
        position[s] = (uint32_t)(s - blocks->hidden);
    derived->position = position;
    derived->method = gm_format(ir->arena, "finite, %zu states", table.states.count);
    return true;
}

const struct gm_method gm_finite_method = {serves, derive};
