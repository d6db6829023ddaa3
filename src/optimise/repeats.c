/* Each part of the expression gets a 64-bit *print* at each point, from its operation and its
 * arguments' prints. A part that is fixed has its value for a print, and a branch that data rules
 * out has no say. Among a million classes, two share a print once in 10^7 models. */
#include "optimise/repeats.h"

#include "base/stream.h"
#include "ir/mover.h"
#include "optimise/evaluate.h"
#include "vm/cost.h"

#include <glib.h>
#include <math.h>

enum {
    MOST_PRINTS = 1 << 24,
    FEWEST_TERMS = 48,
    WORTH_A_SEARCH = 12,         /* the cost of a term, in additions */
    SAMPLE = 2048,               /* the terms that are tried first */
    SHORTEST_SAMPLED = 4,        /* in samples */
    MOST_PERCENT_IN_SAMPLE = 90, /* classes for each 100 terms */
    MOST_PERCENT = 60,
};

/* Over the part's own free indices. */
struct prints {
    struct gm_loop loop;
    const double *values; /* if it is fixed */
    uint64_t *of_point;
};

struct printing {
    struct gm_ir *ir;
    struct gm_arena *scratch;
    GHashTable *done;
    size_t left; /* prints that may yet be made */
};

/* For each point of `whole`, the point of `part` that it has. */
static uint32_t *points_within(const struct gm_loop *whole, const struct gm_loop *part)
{
    uint32_t *points = g_new0(uint32_t, gm_loop_size(whole));
    size_t known = 1;
    for (int d = whole->count; d-- > 0;) {
        size_t stride = gm_loop_has(part, whole->index[d]);
        for (int p = part->count; stride && part->index[--p] != whole->index[d];)
            stride *= gm_index_count(part->index[p]);
        const size_t end = known * gm_index_count(whole->index[d]);
        for (size_t at = known; at < end; at++)
            points[at] = points[at - known] + (uint32_t)stride;
        known = end;
    }
    return points;
}

static const struct prints *prints_of(struct printing *self, const struct gm_expr *e);

/* The prints of `e` at each point of `loop`, or NULL. Free them. */
static uint64_t *spread(struct printing *self, const struct gm_expr *e, const struct gm_loop *loop)
{
    const size_t count = gm_loop_size(loop);
    const struct prints *own = count && count <= self->left ? prints_of(self, e) : NULL;
    if (!own || count > self->left)
        return NULL;
    self->left -= count;
    g_autofree uint32_t *points = points_within(loop, &own->loop);
    uint64_t *prints = g_new(uint64_t, count);
    for (size_t p = 0; p < count; p++)
        prints[p] = own->of_point[points[p]];
    return prints;
}

static bool print_choice(struct printing *self, const struct gm_expr *e, struct prints *prints)
{
    g_autofree uint64_t *then = spread(self, e->args[1], &prints->loop);
    g_autofree uint64_t *otherwise = spread(self, e->args[2], &prints->loop);
    const struct prints *condition = prints_of(self, e->args[0]);
    if (!then || !otherwise || !condition)
        return false;
    g_autofree uint32_t *points = points_within(&prints->loop, &condition->loop);
    for (size_t p = 0; p < gm_loop_size(&prints->loop); p++) {
        const double value = condition->values[points[p]];
        prints->of_point[p] = isnan(value) ? 0 : value != 0 ? then[p] : otherwise[p];
    }
    return true;
}

/* Of a pick, at a fixed position, from a row that has no free index. */
static bool print_element(struct printing *self, const struct gm_expr *e, struct prints *prints)
{
    const struct gm_expr *row = e->args[0];
    g_autofree uint64_t *elements = spread(self, row->args[0], row->loop);
    const struct prints *position = prints_of(self, e->args[1]);
    for (size_t p = 0; elements && position && p < gm_loop_size(&prints->loop); p++) {
        const double at = position->values[p];
        prints->of_point[p] = at >= 1 && at <= (double)row->size ? elements[(size_t)at - 1] : 0;
    }
    return elements && position;
}

static bool print_operation(struct printing *self, const struct gm_expr *e, struct prints *prints)
{
    const size_t count = gm_loop_size(&prints->loop), width = e->loop ? gm_loop_size(e->loop) : 1;
    if (e->loop && prints->loop.count + e->loop->count > GM_MAX_LOOP)
        return false;
    const struct gm_loop all = e->loop ? gm_loop_join(&prints->loop, e->loop) : prints->loop;
    const uint64_t payload = e->op == GM_LOAD    ? e->array->id
                             : e->op == GM_APPLY ? (uintptr_t)e->function
                             : e->op == GM_CALL  ? (uintptr_t)e->routine
                                                 : e->size;
    for (size_t p = 0; p < count; p++)
        prints->of_point[p] = gm_key(e->op, payload);
    for (int i = 0; i < e->arg_count; i++) {
        g_autofree uint64_t *own = spread(self, e->args[i], &all);
        if (!own)
            return false;
        for (size_t k = 0; k < width; k++)
            for (size_t p = 0; p < count; p++)
                prints->of_point[p] = gm_key(prints->of_point[p], own[p * width + k]);
    }
    return true;
}

static bool fill_prints(struct printing *self, const struct gm_expr *e, struct prints *prints)
{
    if (gm_is_fixed(e) && !gm_is_row(e)) {
        prints->values =
            e->op == GM_CONSTANT ? &e->value : gm_evaluate_over(self->ir, &prints->loop, e);
        for (size_t p = 0; p < gm_loop_size(&prints->loop); p++)
            prints->of_point[p] = gm_key(GM_CONSTANT, (union gm_bits){prints->values[p]}.bits);
        return true;
    }
    if (!prints->loop.count && (e->loop || e->op != GM_LOAD)) {
        prints->of_point[0] = gm_key(GM_TICKET, e->id);
        return true;
    }
    if (e->op == GM_SELECT && gm_is_fixed(e->args[0]))
        return print_choice(self, e, prints);
    if (e->op == GM_PICK && e->args[0]->op == GM_ROW && !e->args[0]->indices.count &&
        gm_is_fixed(e->args[1]))
        return print_element(self, e, prints);
    return print_operation(self, e, prints);
}

/* NULL if they would be too many. */
static const struct prints *prints_of(struct printing *self, const struct gm_expr *e)
{
    const struct prints *known = g_hash_table_lookup(self->done, e);
    if (known)
        return known;
    if (e->op == GM_LOAD && e->array->kind == GM_LET && !gm_is_fixed(e))
        return prints_of(self, gm_expand(self->ir, e));
    struct prints *prints = GM_NEW(self->scratch, struct prints, 1);
    struct gm_loop all;
    if (!gm_free_loop(self->ir, e, NULL, &all))
        return NULL;
    for (int d = 0; d < all.count; d++)
        if (!all.index[d]->is_real)
            prints->loop.index[prints->loop.count++] = all.index[d];
    const size_t count = gm_loop_size(&prints->loop);
    if (!count || count > self->left)
        return NULL;
    self->left -= count;
    prints->of_point = GM_NEW(self->scratch, uint64_t, count);
    if (!fill_prints(self, e, prints))
        return NULL;
    g_hash_table_insert(self->done, (gpointer)e, prints);
    return prints;
}

static bool uses_only(struct gm_ir *ir, const struct gm_expr *e, const struct gm_loop *loop)
{
    struct gm_loop others;
    bool does = !e->has_draw && !e->has_element && gm_free_loop(ir, e, loop, &others);
    for (int d = 0; does && d < others.count; d++)
        does = others.index[d]->is_real;
    return does;
}

struct gm_classes gm_classes_of(struct gm_ir *ir, const struct gm_expr *e,
                                const struct gm_loop *loop)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    struct printing self = {ir, gm_arena_new(), done, MOST_PRINTS};
    g_autofree uint64_t *prints = uses_only(ir, e, loop) ? spread(&self, e, loop) : NULL;
    gm_arena_free(self.scratch);
    if (!prints)
        return (struct gm_classes){0};
    const size_t points = gm_loop_size(loop);
    uint32_t *of_point = GM_NEW(ir->arena, uint32_t, 2 * points), *first = of_point + points;
    uint32_t count = 0;
    g_autoptr(GHashTable) met = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t p = 0; p < points; p++) {
        const uint64_t *like = g_hash_table_lookup(met, &prints[p]);
        of_point[p] = like ? of_point[like - prints] : count;
        if (like)
            continue;
        g_hash_table_add(met, &prints[p]);
        first[count++] = p;
    }
    return (struct gm_classes){count, of_point, first};
}

/* Whether the first terms of a long sum repeat enough to look at the rest. */
static bool starts_with_repeats(struct gm_ir *ir, const struct gm_loop *loop,
                                const struct gm_expr *term)
{
    const struct gm_index *outer = loop->index[0];
    const size_t rows = SAMPLE * gm_index_count(outer) / gm_loop_size(loop) + 1;
    if (SHORTEST_SAMPLED * rows > gm_index_count(outer))
        return true;
    struct gm_loop sample = *loop;
    sample.index[0] = gm_index_new(ir, outer->name, outer->first, outer->first + (double)rows - 1);
    term = gm_substitute_index(ir, term, outer, gm_index_value(ir, sample.index[0]));
    const size_t classes = gm_classes_of(ir, term, &sample).count;
    return classes && 100 * classes < MOST_PERCENT_IN_SAMPLE * gm_loop_size(&sample);
}

const struct gm_expr *gm_sum_by_classes(struct gm_ir *ir, const struct gm_loop *loop,
                                        const struct gm_expr *term)
{
    const size_t points = gm_loop_size(loop);
    if (points < FEWEST_TERMS || points > MOST_PRINTS || term->is_int || gm_is_fixed(term) ||
        !uses_only(ir, term, loop) ||
        (!term->has_let &&
         gm_cost_along(ir, term, loop->index[0], true) < WORTH_A_SEARCH * (double)points) ||
        !starts_with_repeats(ir, loop, term))
        return NULL;
    const struct gm_classes classes = gm_classes_of(ir, term, loop);
    if (!classes.count || 100 * classes.count > MOST_PERCENT * points)
        return NULL;
    double *sizes = gm_arena_doubles(ir->arena, classes.count);
    for (size_t p = 0; p < points; p++)
        sizes[classes.of_point[p]]++;
    const struct gm_loop each = gm_loop_of(gm_index_new(ir, "class", 1, (double)classes.count));
    struct gm_mover mover = gm_mover_of(ir, loop, &each, classes.first, 1);
    const struct gm_expr *size =
        gm_load_at(ir, gm_array_of_values(ir, sizes, classes.count, false), &each);
    return gm_reduce(ir, GM_SUM, each.index[0], gm_mul(ir, gm_move_expr(&mover, term), size));
}
