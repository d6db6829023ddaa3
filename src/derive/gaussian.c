/* The Gaussian method, for reals whose full conditionals are normal, with means that are affine in
 * the block's elements. A small block's factorisation is written out as scalar expressions, which
 * run over all the blocks at once. A large one calls the sparse routines. */
#include "derive/precise.h"
#include "optimise/evaluate.h"
#include "vm/program.h"

#include <assert.h>
#include <math.h>

/* Small blocks. In this part a NULL expression is 0. */

static const struct gm_expr *plus(struct gm_ir *ir, const struct gm_expr *a,
                                  const struct gm_expr *b)
{
    if (!a || !b)
        return a ? a : b;
    return gm_add(ir, a, b);
}

static const struct gm_expr *times(struct gm_ir *ir, const struct gm_expr *a,
                                   const struct gm_expr *b)
{
    return a && b ? gm_mul(ir, a, b) : NULL;
}

static const struct gm_expr *minus(struct gm_ir *ir, const struct gm_expr *a,
                                   const struct gm_expr *b)
{
    if (!b)
        return a;
    return a ? gm_sub(ir, a, b) : gm_negate(ir, b);
}

/* The sum of the entries in one row, and in one column unless that is SIZE_MAX. */
static const struct gm_expr *sum_of_entries(const struct gm_blocks *blocks, struct gm_arena *arena,
                                            const struct gm_parts *parts, size_t row, size_t column)
{
    struct gm_ir *ir = blocks->graph->ir;
    const struct gm_expr *sum = NULL;
    for (size_t p = 0; p < parts->count; p++) {
        const struct gm_part *part = parts->items[p];
        struct gm_part chosen = {.value = part->value, .loop = part->loop};
        for (size_t i = 0; i < part->entries.count; i++) {
            const struct gm_entry *entry = &part->entries.items[i];
            if (entry->row == row && (column == SIZE_MAX || entry->column == column))
                GM_PUSH(arena, &chosen.entries, *entry);
        }
        if (chosen.entries.count == 0 || gm_equals(part->value, 0))
            continue;
        const struct gm_part_layout layout = gm_lay_out(blocks, arena, &chosen);
        sum = plus(ir, sum, gm_reduce_over(ir, GM_SUM, &layout.inner, layout.value));
    }
    return sum;
}

struct small_block {
    size_t size;
    const struct gm_expr *q[GM_SMALL_BLOCK][GM_SMALL_BLOCK];
    const struct gm_expr *lower[GM_SMALL_BLOCK][GM_SMALL_BLOCK]; /* L of L D L' */
    const struct gm_expr *variance[GM_SMALL_BLOCK];              /* 1 / D */
    const struct gm_expr *u[GM_SMALL_BLOCK];                     /* h, then solve(L, h) */
};

static const struct gm_expr *symmetric_entry(struct gm_ir *ir, const struct small_block *block,
                                             size_t r, size_t s)
{
    const struct gm_expr *gap = minus(ir, block->q[r][s], block->q[s][r]);
    if (!gap)
        return NULL;
    const struct gm_expr *squared =
        gm_mul(ir, gm_div(ir, gap, block->q[r][r]), gm_div(ir, gap, block->q[s][s]));
    return gm_require(ir, gm_binary(ir, GM_LE, squared, gm_real(ir, GM_SQUARED_ASYMMETRY)),
                      block->q[r][s] ? block->q[r][s] : gm_real(ir, 0), gm_not_symmetric);
}

static void factorise_small(struct gm_ir *ir, struct small_block *block)
{
    const struct gm_expr *rest[GM_SMALL_BLOCK][GM_SMALL_BLOCK] = {0};
    for (size_t r = 0; r < block->size; r++)
        for (size_t s = 0; s <= r; s++)
            rest[r][s] = r == s ? block->q[r][r] : symmetric_entry(ir, block, r, s);
    for (size_t j = 0; j < block->size; j++) {
        const struct gm_expr *least =
            gm_mul(ir, gm_unary(ir, GM_ABS, block->q[j][j]), gm_real(ir, GM_LEAST_PIVOT));
        const struct gm_expr *pivot =
            gm_require(ir, gm_binary(ir, GM_LT, least, rest[j][j]), rest[j][j], gm_not_definite);
        block->variance[j] = gm_div(ir, gm_real(ir, 1), pivot);
        for (size_t r = j + 1; r < block->size; r++) {
            block->lower[r][j] = times(ir, rest[r][j], block->variance[j]);
            block->u[r] = minus(ir, block->u[r], times(ir, block->lower[r][j], block->u[j]));
            for (size_t s = j + 1; s <= r; s++)
                rest[r][s] = minus(ir, rest[r][s], times(ir, block->lower[r][j], rest[s][j]));
        }
    }
}

/* The mean of slot j, given these values of the later ones. */
static const struct gm_expr *mean_given(struct gm_ir *ir, const struct small_block *block, size_t j,
                                        const struct gm_expr *const *x)
{
    const struct gm_expr *mean = times(ir, block->u[j], block->variance[j]);
    for (size_t r = j + 1; r < block->size; r++)
        mean = minus(ir, mean, times(ir, block->lower[r][j], x[r]));
    return mean;
}

/* Where a pivot has failed, the block is drawn again in more digits; see precise.h. */
static void fall_back(const struct gm_blocks *blocks, const struct gm_system *system,
                      const struct small_block *block, const struct gm_expr *seed,
                      const struct gm_expr **values)
{
    struct gm_ir *ir = blocks->graph->ir;
    /* The block is connected, so a pivot that fails makes the last one NaN too. */
    const struct gm_expr *fails = gm_unary(ir, GM_FAILS, block->variance[block->size - 1]);
    if (block->size == 1 ||
        (gm_is_fixed(fails) &&
         gm_evaluate(ir, gm_reduce_over(ir, GM_SUM, &blocks->loop, fails)) == 0))
        return;
    const struct gm_precise_blocks *precise =
        gm_precise_blocks_new(ir->arena, system, gm_system_pattern(blocks, system));
    const struct gm_expr *number =
        gm_select(ir, fails, gm_loop_position(ir, &blocks->loop), gm_real(ir, NAN));
    for (size_t j = blocks->hidden; j < block->size; j++) {
        const struct gm_expr *value = gm_precise_slot(ir, precise, number, j, seed);
        values[j] = gm_else(ir, value, values[j]);
    }
}

/* Back substitution runs from the last slot to the first, so it can stop at the hidden ones. */
static void derive_small(const struct gm_blocks *blocks, struct gm_arena *arena,
                         const struct gm_system *system, struct gm_derived *derived)
{
    struct gm_ir *ir = blocks->graph->ir;
    struct small_block block = {.size = blocks->size};
    for (size_t r = 0; r < block.size; r++) {
        for (size_t s = 0; s < block.size; s++)
            block.q[r][s] = sum_of_entries(blocks, arena, &system->precision, r, s);
        /* A mean that is the target itself cancels its precision. */
        if (!block.q[r][r])
            block.q[r][r] = gm_real(ir, 0);
        block.u[r] = plus(ir, sum_of_entries(blocks, arena, &system->constants, r, SIZE_MAX),
                          sum_of_entries(blocks, arena, &system->stored, r, SIZE_MAX));
    }
    factorise_small(ir, &block);
    const struct gm_expr *held[GM_SMALL_BLOCK] = {0}, *normal = NULL;
    derived->values = GM_NEW(ir->arena, const struct gm_expr *, block.size);
    derived->log_density = gm_real(ir, 0);
    for (size_t j = block.size; j-- > blocks->hidden;) {
        const struct gm_expr *sd = gm_unary(ir, GM_SQRT, block.variance[j]);
        normal = gm_noise(ir, GM_NORMAL, &blocks->loop, NULL);
        derived->values[j] =
            plus(ir, mean_given(ir, &block, j, derived->values), gm_mul(ir, sd, normal));
        const struct gm_place place = gm_slot_place(blocks, j);
        held[j] = gm_place_load(ir, &place);
        const struct gm_expr *noise =
            gm_div(ir, minus(ir, held[j], mean_given(ir, &block, j, held)), sd);
        const struct gm_expr *twice =
            gm_add(ir, gm_mul(ir, noise, noise), gm_real(ir, log(2 * M_PI)));
        derived->log_density =
            gm_sub(ir, derived->log_density,
                   gm_add(ir, gm_mul(ir, twice, gm_real(ir, 0.5)), gm_unary(ir, GM_LOG, sd)));
    }
    fall_back(blocks, system, &block, normal, derived->values);
    derived->method = blocks->count > 1 ? "Gaussian, block-diagonal" : "Gaussian, small";
}

/* The routines of linalg/sparse_cholesky.h, for large blocks. Rows are in the pattern's order. */

struct sparse_routine {
    struct gm_routine routine;
    const struct gm_pattern *pattern;
    const struct gm_sparse *matrix;          /* to factorise */
    const struct gm_precise_blocks *precise; /* to draw */
};

struct room {
    struct gm_workspace workspace;
    double *work;
};

static struct gm_workspace *prepare(const struct gm_routine *routine, struct gm_arena *arena,
                                    size_t lanes)
{
    const struct sparse_routine *self = (const struct sparse_routine *)routine;
    struct room *room = GM_NEW(arena, struct room, 1);
    room->work = gm_arena_doubles(arena, 2 * self->pattern->size * lanes);
    return &room->workspace;
}

static const char *run_factorise(const struct gm_routine *routine, const struct gm_call *call)
{
    static const char *const reasons[] = {
        [GM_NOT_SYMMETRIC] = gm_not_symmetric, [GM_NOT_DEFINITE] = gm_not_definite};
    const struct room *room = (const struct room *)call->workspace;
    enum gm_sparse_fault faults[GM_MAX_LANES] = {GM_FACTORISED};
    gm_sparse_factorise(((const struct sparse_routine *)routine)->matrix, call->args[0],
                        call->result, room ? room->work : NULL, faults, call->lanes);
    for (size_t l = 0; l < call->lanes; l++)
        for (size_t i = 0; faults[l] && i < routine->result_size; i++)
            call->result[i * call->lanes + l] = NAN;
    return call->lanes == 1 ? reasons[faults[0]] : NULL;
}

/* From the factor, h, standard normals and the block, from 1. Where the factor has failed, the
 * block is drawn in more digits. */
static const char *run_draw(const struct gm_routine *routine, const struct gm_call *call)
{
    const struct sparse_routine *self = (const struct sparse_routine *)routine;
    gm_sparse_draw(self->pattern, call->args[0], call->args[1], call->args[2], call->result,
                   call->lanes);
    for (size_t l = 0; l < call->lanes; l++)
        if (isnan(call->args[0][l]))
            gm_draw_precisely(self->precise, (size_t)call->args[3][l] - 1,
                              &(struct gm_lane){NULL, call->variables, l, call->lanes},
                              call->args[2][l], call->result + l, call->lanes);
    return NULL;
}

/* From the factor, h and the values. */
static const char *run_log_density(const struct gm_routine *routine, const struct gm_call *call)
{
    gm_sparse_log_density(((const struct sparse_routine *)routine)->pattern, call->args[0],
                          call->args[1], call->args[2],
                          ((const struct room *)call->workspace)->work, call->result, call->lanes);
    return NULL;
}

/* `self` needs only what is special to it. */
static const struct gm_expr *call_of(struct gm_ir *ir, struct sparse_routine self, int count,
                                     const struct gm_expr *const *args)
{
    self.routine.takes_lanes = true;
    self.routine.cost += 4 * (double)(self.pattern->size + self.pattern->count);
    return gm_call(ir, &GM_COPY(ir->arena, struct sparse_routine, &self, 1)->routine, count, args);
}

/* Large blocks */

struct large_block {
    const struct gm_blocks *blocks;
    struct gm_ir *ir;
    struct gm_arena *arena;
    const struct gm_pattern *pattern;
};

static const struct gm_expr *join_all(struct gm_ir *ir, const struct gm_exprs *parts)
{
    return gm_join(ir, (int)parts->count, parts->items);
}

/* A row of `size` sums: each entry of `part` is added at its `row`. */
static const struct gm_expr *scattered(const struct large_block *self, const struct gm_part *part,
                                       size_t size)
{
    const struct gm_part_layout layout = gm_lay_out(self->blocks, self->arena, part);
    const size_t places = gm_loop_size(&layout.all);
    uint32_t *rows = GM_NEW(self->arena, uint32_t, places);
    for (size_t p = 0; p < places; p++)
        rows[p] = layout.entries[p] ? layout.entries[p]->row : 0;
    const struct gm_loop inner =
        layout.width > 1 ? layout.inner : gm_loop_of(gm_index_new(self->ir, "k", 1, 1));
    return gm_scatter(self->ir, &inner, size, gm_numbered(self->ir, &layout.all, rows, 1, 1),
                      layout.value);
}

/* Q's elements are numbered: its diagonal, then the pattern's places, then their mirror images. */
static uint32_t element_of(const struct gm_pattern *pattern, const struct gm_entry *entry)
{
    const uint32_t row = pattern->position[entry->row], column = pattern->position[entry->column];
    if (row == column)
        return row;
    const size_t place = gm_pattern_place(pattern, MAX(row, column), MIN(row, column));
    return (uint32_t)(pattern->size + place + (row < column ? pattern->count : 0));
}

/* Appends the values of each part to `values`, one for a part that is the same at every point. Each
 * entry's `row` becomes its element, and its `point` the position of its value, from 0. */
static size_t list_values(const struct large_block *self, const struct gm_parts *parts,
                          struct gm_exprs *values)
{
    size_t count = values->count;
    for (size_t p = 0; p < parts->count; p++) {
        struct gm_part *part = parts->items[p];
        const bool varies = part->value->indices.count > 0;
        const struct gm_part_layout layout =
            varies ? gm_lay_out(self->blocks, self->arena, part)
                   : (struct gm_part_layout){.width = 1, .value = part->value};
        GM_PUSH(self->arena, values, gm_row_over(self->ir, &layout.inner, layout.value));
        struct gm_entry *entries = part->entries.items;
        for (size_t i = 0, first = 0; i < part->entries.count; i++) {
            first = entries[i].block == entries[first].block ? first : i;
            entries[i].row = element_of(self->pattern, &entries[i]);
            entries[i].point = (uint32_t)(count + (varies ? i - first : 0));
        }
        count += layout.width;
    }
    return count;
}

static int compare_blocks(const void *left, const void *right)
{
    const struct gm_entry *a = left, *b = right;
    if (a->block != b->block)
        return a->block < b->block ? -1 : 1;
    return a->column < b->column ? -1 : a->column > b->column;
}

/* An element of Q is *direct* if it needs no sum: every block has just one entry for it, with its
 * value at the same position. That position becomes its source. */
static bool *find_direct_elements(const struct large_block *self, const struct gm_parts *parts,
                                  uint32_t *source, size_t elements)
{
    bool *is_direct = GM_NEW(self->arena, bool, elements);
    uint32_t *met = GM_NEW(self->arena, uint32_t, elements);
    for (size_t p = 0; p < parts->count; p++) {
        for (size_t i = 0; i < parts->items[p]->entries.count; i++) {
            const struct gm_entry *entry = &parts->items[p]->entries.items[i];
            const uint32_t element = entry->row;
            is_direct[element] =
                entry->block == met[element] &&
                (met[element] == 0 || (is_direct[element] && source[element] == entry->point));
            source[element] = entry->point;
            met[element]++;
        }
    }
    for (size_t element = 0; element < elements; element++)
        is_direct[element] &= met[element] == self->blocks->count;
    return is_direct;
}

static const struct gm_expr *factor_of(const struct large_block *self, const struct gm_parts *parts)
{
    struct gm_ir *ir = self->ir;
    const struct gm_pattern *pattern = self->pattern;
    struct gm_exprs values = {0};
    GM_PUSH(self->arena, &values, gm_real(ir, 0)); /* for the elements that nothing fills */
    const size_t count = list_values(self, parts, &values);
    const size_t elements = pattern->size + 2 * pattern->count;
    uint32_t *source = GM_NEW(self->arena, uint32_t, elements);
    const bool *is_direct = find_direct_elements(self, parts, source, elements);

    /* The other elements get sums, which follow the values. */
    struct gm_part summands = {.loop = gm_loop_of(gm_index_new(ir, "k", 1, (double)count))};
    summands.value = gm_pick(ir, join_all(ir, &values), gm_index_value(ir, summands.loop.index[0]));
    size_t sums = 0;
    for (size_t p = 0; p < parts->count; p++) {
        for (size_t i = 0; i < parts->items[p]->entries.count; i++) {
            struct gm_entry entry = parts->items[p]->entries.items[i];
            if (is_direct[entry.row])
                continue;
            if (source[entry.row] < count)
                source[entry.row] = (uint32_t)(count + sums++);
            entry.row = source[entry.row] - (uint32_t)count;
            entry.column = (uint32_t)summands.entries.count;
            GM_PUSH(self->arena, &summands.entries, entry);
        }
    }
    if (sums) {
        qsort(summands.entries.items, summands.entries.count, sizeof(struct gm_entry),
              compare_blocks);
        GM_PUSH(self->arena, &values, scattered(self, &summands, sums));
    }
    const size_t kept = pattern->size + pattern->count;
    const uint32_t *lasting = GM_COPY(ir->arena, uint32_t, source, kept);
    const struct gm_sources sources = {lasting, lasting + pattern->size, source + kept};
    const struct sparse_routine factorise = {{.name = "Gaussian factor",
                                              .result_size = kept,
                                              .cost = pattern->cost,
                                              .prepare = pattern->is_tridiagonal ? NULL : prepare,
                                              .run = run_factorise},
                                             pattern,
                                             .matrix = gm_sparse_new(ir->arena, pattern, sources)};
    const struct gm_expr *row = join_all(ir, &values);
    return call_of(ir, factorise, 1, &row);
}

/* The rows of parts that have one entry for each slot, plus `stored`, in the pattern's order. */
static const struct gm_expr *vector_of(const struct large_block *self, const struct gm_parts *parts,
                                       const struct gm_parts *stored)
{
    struct gm_ir *ir = self->ir;
    const size_t size = self->pattern->size;
    struct gm_exprs rows = {0};
    for (size_t p = 0; p < parts->count; p++) {
        const struct gm_part_layout layout = gm_lay_out(self->blocks, self->arena, parts->items[p]);
        GM_PUSH(self->arena, &rows, gm_row_over(ir, &layout.inner, layout.value));
    }
    if (!self->pattern->is_reordered && stored->count == 0)
        return join_all(ir, &rows);
    uint32_t *slots = GM_NEW(self->arena, uint32_t, size);
    for (uint32_t s = 0; s < size; s++)
        slots[self->pattern->position[s]] = s;
    const struct gm_loop loop = gm_loop_counting(ir, size);
    const struct gm_expr *slot = gm_numbered(ir, &loop, slots, 1, 1);
    const struct gm_expr *value = gm_pick(ir, join_all(ir, &rows), slot);
    for (size_t p = 0; p < stored->count; p++)
        value = gm_add(ir, value, gm_pick(ir, scattered(self, stored->items[p], size), slot));
    return gm_row(ir, &loop, value);
}

/* The values that the slots hold. It changes `constants`, whose points are the slots' targets. */
static const struct gm_expr *held_values(const struct large_block *self,
                                         const struct gm_parts *constants)
{
    for (size_t p = 0; p < constants->count; p++) {
        struct gm_part *part = constants->items[p];
        const struct gm_conditional *conditional =
            self->blocks->conditionals[part->entries.items->row];
        part->value = gm_place_load(self->ir, &conditional->target);
    }
    return vector_of(self, constants, &(struct gm_parts){0});
}

static bool derive_large(const struct gm_blocks *blocks, struct gm_arena *arena,
                         const struct gm_system *system, struct gm_derived *derived)
{
    struct gm_ir *ir = blocks->graph->ir;
    const struct gm_pattern *pattern = gm_system_pattern(blocks, system);
    if (!pattern)
        return false;
    const struct gm_precise_blocks *precise = gm_precise_blocks_new(ir->arena, system, pattern);
    const struct large_block self = {blocks, ir, arena, pattern};
    const struct gm_parts precision = gm_merged_parts(blocks, arena, &system->precision);
    const struct gm_expr *factor = factor_of(&self, &precision);
    const struct gm_expr *h = vector_of(&self, &system->constants, &system->stored);
    const struct gm_loop slots = gm_loop_counting(ir, blocks->size);
    const struct gm_loop draws = gm_loop_join(&blocks->loop, &slots);
    const struct gm_expr *noise = gm_row(ir, &slots, gm_noise(ir, GM_NORMAL, &draws, NULL));
    const struct sparse_routine draw = {
        {.name = "Gaussian draw", .result_size = pattern->size, .run = run_draw},
        pattern,
        .precise = precise};
    const struct gm_expr *args[] = {factor, h, noise, gm_loop_position(ir, &blocks->loop)};
    derived->row = call_of(ir, draw, 4, args);
    derived->position = pattern->position;
    if (blocks->hidden == 0) {
        const struct sparse_routine density = {{.name = "Gaussian density",
                                                .result_size = 1,
                                                .prepare = prepare,
                                                .run = run_log_density},
                                               .pattern = pattern};
        args[2] = held_values(&self, &system->constants);
        derived->log_density = gm_pick(ir, call_of(ir, density, 3, args), gm_int(ir, 1));
    }
    derived->method = gm_format(ir->arena, "Gaussian, %s", pattern->shape);
    return true;
}

static bool serves(const struct gm_blocks *blocks)
{
    return blocks->ints == 0;
}

static bool derive(const struct gm_blocks *blocks, struct gm_derived *derived,
                   struct gm_refusal *refusal)
{
    struct gm_arena *scratch = gm_arena_new();
    struct gm_system system = {0};
    bool is_derived = gm_system_of(blocks, scratch, &system, refusal);
    if (is_derived && blocks->size <= GM_SMALL_BLOCK) {
        derive_small(blocks, scratch, &system, derived);
    } else if (is_derived && !derive_large(blocks, scratch, &system, derived)) {
        refusal->span = GM_NOWHERE;
        refusal->why = "the factor of their precision matrix would be too large";
        is_derived = false;
    }
    gm_arena_free(scratch);
    return is_derived;
}

const struct gm_method gm_gaussian_method = {serves, derive};
