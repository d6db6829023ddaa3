#include "optimise/guards.h"

#include "ir/mover.h"
#include "optimise/evaluate.h"
#include "optimise/passes.h"

#include <glib.h>
#include <math.h>

/* A search of this many points is quick, whatever it finds. */
enum { FREE_SEARCH = 1 << 22 };
/* Windows are laid end to end where that makes a search this many times shorter. */
enum { LEAST_SKEW = 4, SMALLEST_SKEWED = 1 << 10 };

bool gm_is_listable(const struct gm_ir *ir, const struct gm_expr *e)
{
    for (uint32_t i = 0; i < e->indices.count; i++)
        if (ir->indices.items[e->indices.id[i]]->is_real)
            return false;
    return gm_is_fixed(e);
}

const struct gm_expr *gm_guard_if(struct gm_ir *ir, const struct gm_expr *guard,
                                  const struct gm_expr *condition, bool truth)
{
    const struct gm_expr *const *args = condition->args;
    if ((condition->op == GM_EQ || condition->op == GM_NE) && gm_equals(args[1], 0))
        return gm_guard_if(ir, guard, args[0], truth == (condition->op == GM_NE));
    if (condition->op == GM_NE && !truth && gm_is_listable(ir, condition))
        return gm_and(ir, guard, gm_binary(ir, GM_EQ, args[0], args[1]));
    if (gm_is_listable(ir, condition))
        return gm_and(ir, guard, truth ? condition : gm_not(ir, condition));
    if (truth ? gm_is_guarded(condition) : gm_is_or(condition))
        return gm_guard_if(ir, gm_guard_if(ir, guard, args[0], truth), args[truth ? 1 : 2], truth);
    return guard;
}

const struct gm_expr *gm_guard_between(struct gm_ir *ir, const struct gm_expr *guard,
                                       const struct gm_expr *reduction)
{
    const struct gm_expr *index = gm_index_value(ir, reduction->loop->index[0]);
    guard = gm_guard_if(ir, guard, gm_binary(ir, GM_LE, reduction->args[1], index), true);
    return gm_guard_if(ir, guard, gm_binary(ir, GM_LE, index, reduction->args[2]), true);
}

/* Puts `value` for `index` everywhere, and stops searching for it. */
static void solve(struct gm_ir *ir, struct gm_search *search, struct gm_exprs *parts,
                  const struct gm_index *index, const struct gm_expr *value)
{
    for (int d = 0; d < search->indices.count; d++)
        search->values[d] = gm_substitute_index(ir, search->values[d], index, value);
    for (size_t i = 0; i < parts->count; i++)
        parts->items[i] = gm_substitute_index(ir, parts->items[i], index, value);
    search->guard = gm_and(ir, gm_lies_in(ir, value, index),
                           gm_substitute_index(ir, search->guard, index, value));
    struct gm_loop rest = {0};
    for (int d = 0; d < search->loop.count; d++)
        if (search->loop.index[d] != index)
            rest.index[rest.count++] = search->loop.index[d];
    search->loop = rest;
}

static void solve_equation(struct gm_ir *ir, struct gm_search *search, struct gm_exprs *parts,
                           size_t part)
{
    const struct gm_expr *equation = parts->items[part];
    for (int side = 0; equation->op == GM_EQ && side < 2; side++) {
        const struct gm_expr *sought = equation->args[side], *value = equation->args[!side];
        if (sought->op == GM_ADD && sought->args[1]->op == GM_CONSTANT) {
            value = gm_sub(ir, value, sought->args[1]);
            sought = sought->args[0];
        }
        if (sought->op == GM_INDEX && value->is_int && !gm_uses_index(value, sought->index)) {
            parts->items[part] = gm_int(ir, 1);
            solve(ir, search, parts, sought->index, value);
            return;
        }
    }
}

/* An int that `parts` put below `index` (side 0) or above it (side 1), or NULL. */
static const struct gm_expr *find_end(const struct gm_exprs *parts, const struct gm_index *index,
                                      int side)
{
    for (size_t i = 0; i < parts->count; i++) {
        const struct gm_expr *part = parts->items[i];
        if (part->op == GM_LE && part->args[!side]->op == GM_INDEX &&
            part->args[!side]->index == index && part->args[side]->is_int &&
            !gm_uses_index(part->args[side], index))
            return part->args[side];
    }
    return NULL;
}

/* Puts one index for `rows` and `index` together, which runs through each row's window in turn. */
static void join_windows(struct gm_ir *ir, struct gm_search *search, struct gm_exprs *parts,
                         const struct gm_index *index, const struct gm_expr *first,
                         const struct gm_loop *rows, const double *widths, size_t total)
{
    g_autofree uint32_t *row_of = g_new(uint32_t, total), *offsets = g_new(uint32_t, total);
    for (size_t row = 0, count = gm_loop_size(rows), at = 0; row < count; row++)
        for (uint32_t offset = 0; offset <= widths[row]; offset++, at++) {
            row_of[at] = (uint32_t)row;
            offsets[at] = offset;
        }
    const struct gm_loop flat = gm_loop_of(gm_index_new(ir, index->name, 1, (double)total));
    struct gm_mover mover = gm_mover_of(ir, rows, &flat, row_of, 1);
    solve(ir, search, parts, index, gm_add(ir, first, gm_numbered(ir, &flat, offsets, 1, 0)));
    for (int d = 0; d < rows->count; d++)
        solve(ir, search, parts, rows->index[d],
              gm_move_expr(&mover, gm_index_value(ir, rows->index[d])));
    search->loop = gm_loop_join(&search->loop, &flat);
}

static bool lies_within(const struct gm_loop *part, const struct gm_loop *whole)
{
    for (int d = 0; d < part->count; d++)
        if (!gm_loop_has(whole, part->index[d]))
            return false;
    return true;
}

static void narrow_window(struct gm_ir *ir, struct gm_search *search, struct gm_exprs *parts,
                          const struct gm_index *index)
{
    const struct gm_expr *first = find_end(parts, index, 0), *last = find_end(parts, index, 1);
    if (!last)
        return;
    first = first ? first : gm_int(ir, index->first);
    const struct gm_expr *width = gm_sub(ir, last, first);
    struct gm_loop loop = {0};
    if (!gm_loop_cover(ir, &loop, width) || gm_loop_size(&loop) > GM_MAX_ELEMENTS / 8)
        return;
    const double *widths = gm_evaluate_over(ir, &loop, width);
    double widest = -1, total = 0;
    for (size_t i = gm_loop_size(&loop); i-- > 0;) {
        widest = fmax(widest, widths[i]);
        total += fmax(widths[i] + 1, 0);
    }
    const double padded =
        (double)gm_loop_size(&loop) * fmin(widest + 1, (double)gm_index_count(index));
    if (padded >= SMALLEST_SKEWED && total > 1 && LEAST_SKEW * total < padded &&
        total <= (double)GM_MAX_ELEMENTS && lies_within(&loop, &search->loop)) {
        join_windows(ir, search, parts, index, first, &loop, widths, (size_t)total);
        return;
    }
    if (2 * widest >= (double)gm_index_count(index))
        return;
    const struct gm_index *offset = gm_index_new(ir, index->name, 0, widest);
    solve(ir, search, parts, index, gm_add(ir, first, gm_index_value(ir, offset)));
    search->loop.index[search->loop.count++] = offset;
}

struct gm_search gm_search_of(struct gm_ir *ir, const struct gm_loop *indices,
                              const struct gm_expr *guard)
{
    struct gm_search search = {.loop = *indices, .indices = *indices, .guard = gm_int(ir, 1)};
    gm_loop_indices(ir, indices, search.values);
    struct gm_exprs parts = gm_conditions_of(ir, guard);
    for (size_t i = 0; i < parts.count; i++)
        solve_equation(ir, &search, &parts, i);
    for (int d = 0; d < indices->count; d++)
        narrow_window(ir, &search, &parts, indices->index[d]);
    for (size_t i = 0; i < parts.count; i++)
        search.guard = gm_and(ir, search.guard, parts.items[i]);
    return search;
}

bool gm_search_is_affordable(const struct gm_ir *ir, const struct gm_search *search, size_t limit)
{
    const size_t size = gm_loop_size(&search->loop);
    if (size <= FREE_SEARCH || size / 2 <= limit)
        return size <= GM_MAX_ELEMENTS;
    /* A guard such as adj[i, j] is no more to search than it was to read. */
    for (size_t i = 0; i < ir->arrays.count; i++)
        if (ir->arrays.items[i]->kind == GM_DATA && size <= ir->arrays.items[i]->size)
            return true;
    return false;
}

static const double *values_under_guard(struct gm_ir *ir, const struct gm_search *search,
                                        const struct gm_expr *e)
{
    e = gm_select(ir, search->guard, gm_substitute(ir, e, &search->indices, search->values),
                  gm_real(ir, NAN));
    if (e->op == GM_CONSTANT && gm_loop_size(&search->loop) == 1)
        return &e->value;
    return gm_evaluate_over(ir, &search->loop, e);
}

/* Sorts `numbers` by their `points` (from 1), leaving NaNs out. With no `points`, each point has an
 * equal share of them, in order. */
static void fill_lists(struct gm_arena *arena, struct gm_lists *lists, const double *numbers,
                       const double *points, size_t count)
{
    const size_t point_count = gm_loop_size(&lists->loop);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += !isnan(numbers[i]);
    lists->item = GM_NEW(arena, uint32_t, total);
    lists->start = GM_NEW(arena, size_t, point_count + 2);
    if (!points) {
        const size_t share = point_count ? count / point_count : 0;
        for (size_t p = 0, i = 0, listed = 0; p < point_count; lists->start[++p] = listed)
            for (const size_t end = i + share; i < end; i++)
                if (!isnan(numbers[i]))
                    lists->item[listed++] = (uint32_t)numbers[i];
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (!isnan(numbers[i]))
            lists->start[(size_t)points[i] + 1]++;
    gm_lists_make_room(lists->start, point_count);
    for (size_t i = 0; i < count; i++)
        if (!isnan(numbers[i]))
            lists->item[lists->start[(size_t)points[i]]++] = (uint32_t)numbers[i];
}

struct gm_lists gm_search_lists(struct gm_ir *ir, struct gm_arena *arena,
                                const struct gm_search *search, const struct gm_loop *outer,
                                const struct gm_expr *number)
{
    bool is_in_order = true;
    for (int d = 0; d < outer->count; d++)
        is_in_order &= gm_loop_has(&search->loop, outer->index[d]);
    struct gm_lists lists = {.loop = *outer};
    fill_lists(arena, &lists, values_under_guard(ir, search, number),
               is_in_order ? NULL : values_under_guard(ir, search, gm_loop_position(ir, outer)),
               gm_loop_size(&search->loop));
    return lists;
}
