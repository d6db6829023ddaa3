#include "derive/precise.h"

#include "family/samplers.h"
#include "vm/interpreter.h"

/* A pivot is measured as a share of its diagonal entry. Over `sure_pivot` it is trusted, and under
 * `least_pivot` it has no digits left. In between it is trusted if rounding the model's numbers
 * differently changes it by less than the fraction `steadiness`. */
static const double sure_pivot = 1e-12, least_pivot = 1e-27, steadiness = 1e-3;

struct gm_precise_blocks {
    struct gm_function function; /* for one slot */
    struct gm_system system;
    const struct gm_pattern *pattern;
};

static struct gm_parts copy_of(struct gm_arena *arena, const struct gm_parts *parts)
{
    struct gm_parts copy = {0};
    for (size_t p = 0; p < parts->count; p++) {
        struct gm_part *part = GM_COPY(arena, struct gm_part, parts->items[p], 1);
        part->entries.items =
            GM_COPY(arena, struct gm_entry, part->entries.items, part->entries.count);
        GM_PUSH(arena, &copy, part);
    }
    return copy;
}

static const struct gm_entry *first_entry(const struct gm_part *part, size_t block)
{
    size_t from = 0, to = part->entries.count;
    while (from < to) {
        const size_t middle = from + (to - from) / 2;
        if (part->entries.items[middle].block < block)
            from = middle + 1;
        else
            to = middle;
    }
    return part->entries.items + from;
}

/* Adds the entries to a vector, if `to.lower` is NULL, and else to one triangle of Q. */
static void add_entries(const struct gm_pattern *pattern, struct gm_interpreter *interpreter,
                        const struct gm_parts *parts, size_t block, bool is_upper,
                        struct gm_quad_matrix to)
{
    for (size_t p = 0; p < parts->count; p++) {
        const struct gm_part *part = parts->items[p];
        const struct gm_entry *end = part->entries.items + part->entries.count;
        gm_quad value = 0;
        bool is_known = false;
        for (const struct gm_entry *entry = first_entry(part, block);
             entry < end && entry->block == block; entry++) {
            const uint32_t row = pattern->position[entry->row];
            const uint32_t column = to.lower ? pattern->position[entry->column] : row;
            if (row != column && (row < column) != is_upper)
                continue;
            if (!is_known) {
                gm_interpreter_bind_point(interpreter, &part->loop, entry->point);
                const struct gm_estimate found = gm_interpret(interpreter, part->value);
                value = (gm_quad)found.value + found.rest;
                is_known = !part->value->indices.count;
            }
            *(row == column
                  ? &to.diagonal[row]
                  : &to.lower[gm_pattern_place(pattern, MAX(row, column), MIN(row, column))]) +=
                value;
        }
    }
}

static struct gm_quad_matrix precision_of(const struct gm_precise_blocks *self, size_t block,
                                          struct gm_interpreter *interpreter, bool is_upper,
                                          struct gm_arena *arena)
{
    const struct gm_pattern *pattern = self->pattern;
    const struct gm_quad_matrix q = {GM_NEW(arena, gm_quad, pattern->size),
                                     GM_NEW(arena, gm_quad, pattern->count + 1)};
    add_entries(pattern, interpreter, &self->system.precision, block, is_upper, q);
    return q;
}

static bool is_symmetric(const struct gm_pattern *pattern, struct gm_quad_matrix lower,
                         struct gm_quad_matrix upper)
{
    for (size_t j = 0; j < pattern->size; j++)
        for (size_t p = pattern->start[j]; p < pattern->start[j + 1]; p++) {
            const gm_quad gap = lower.lower[p] - upper.lower[p];
            if (!(gap * gap <=
                  GM_SQUARED_ASYMMETRY * lower.diagonal[j] * lower.diagonal[pattern->row[p]]))
                return false;
        }
    return true;
}

/* A small pivot may be real, as when a scale is tiny. Or it may be only the rounding of numbers
 * such as 0.1 and 0.9 that were meant to sum to 1, and then Q is singular. To tell which, Q is made
 * twice: from its lower triangle, and from its upper with each of the model's numbers moved by a
 * rounding. */
static bool find_factor(const struct gm_precise_blocks *self, size_t block,
                        struct gm_interpreter *interpreter, struct gm_arena *arena,
                        struct gm_quad_matrix *q)
{
    const struct gm_pattern *pattern = self->pattern;
    interpreter->jitter = 1;
    const struct gm_quad_matrix moved = precision_of(self, block, interpreter, true, arena);
    interpreter->jitter = 0;
    gm_interpreter_forget(interpreter);
    *q = precision_of(self, block, interpreter, false, arena);
    const double share = is_symmetric(pattern, *q, moved) ? gm_quad_factorise(pattern, *q) : NAN;
    if (share > sure_pivot)
        return true;
    bool is_steady = share > least_pivot && gm_quad_factorise(pattern, moved) > 0;
    for (size_t j = 0; is_steady && j < pattern->size; j++)
        is_steady = fabs((double)(moved.diagonal[j] / q->diagonal[j]) - 1) < steadiness;
    return is_steady;
}

void gm_draw_precisely(const struct gm_precise_blocks *blocks, size_t block,
                       const struct gm_lane *lane, double seed, double *x, size_t stride)
{
    const struct gm_pattern *pattern = blocks->pattern;
    struct gm_arena *arena = gm_arena_new();
    struct gm_interpreter interpreter = {*lane, .fuel = INFINITY, .in_quads = true};
    gm_interpreter_begin(&interpreter);
    struct gm_quad_matrix factor;
    if (find_factor(blocks, block, &interpreter, arena, &factor)) {
        const struct gm_quad_matrix h = {GM_NEW(arena, gm_quad, pattern->size), NULL};
        add_entries(pattern, &interpreter, &blocks->system.constants, block, false, h);
        add_entries(pattern, &interpreter, &blocks->system.stored, block, false, h);
        struct gm_stream stream = gm_stream_seeded((union gm_bits){.value = seed}.bits);
        double *noise = GM_NEW(arena, double, pattern->size);
        for (size_t j = pattern->size; j-- > 0;)
            noise[j] = gm_stream_normal(&stream);
        gm_quad_draw(pattern, factor, noise, h.diagonal);
        for (size_t j = 0; j < pattern->size; j++)
            x[j * stride] = (double)h.diagonal[j];
    }
    gm_interpreter_end(&interpreter);
    gm_arena_free(arena);
}

/* From the block, the slot and the seed. */
static double draw_slot(const struct gm_function *function, const struct gm_lane *lane,
                        const double *args)
{
    const struct gm_precise_blocks *self = (const struct gm_precise_blocks *)function;
    double x[GM_SMALL_BLOCK] = {NAN, NAN, NAN, NAN};
    gm_draw_precisely(self, (size_t)args[0] - 1, lane, args[2], x, 1);
    return x[self->pattern->position[(size_t)args[1]]];
}

const struct gm_precise_blocks *gm_precise_blocks_new(struct gm_arena *arena,
                                                      const struct gm_system *system,
                                                      const struct gm_pattern *pattern)
{
    const struct gm_precise_blocks self = {{.name = "precise Gaussian draw", .apply = draw_slot},
                                           {copy_of(arena, &system->precision),
                                            copy_of(arena, &system->constants),
                                            copy_of(arena, &system->stored)},
                                           pattern};
    return GM_COPY(arena, struct gm_precise_blocks, &self, 1);
}

const struct gm_expr *gm_precise_slot(struct gm_ir *ir, const struct gm_precise_blocks *blocks,
                                      const struct gm_expr *block, size_t slot,
                                      const struct gm_expr *seed)
{
    const struct gm_expr *args[] = {block, gm_int(ir, (double)slot), seed};
    return gm_apply(ir, &blocks->function, GM_COUNT(args), args);
}
