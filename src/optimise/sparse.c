/* Sums in which data, such as an adjacency matrix, makes most terms 0. */
#include "optimise/sums.h"
#include "vm/tables.h"

/* A term that is picked out costs several times one of a run. */
enum { LEAST_SAVING = 8, LARGEST_PATTERN = 1 << 25 };

/* Something that depends on data alone, and is 0 only where `term` is. */
static const struct gm_expr *pattern_of(struct gm_ir *ir, const struct gm_expr *term, int depth)
{
    const struct gm_expr *always = gm_int(ir, 1);
    if (gm_is_fixed(term))
        return gm_binary(ir, GM_NE, term, gm_int(ir, 0));
    if (depth == 0)
        return always;
    const struct gm_expr *const *args = term->args;
    if (gm_is_guarded(term) && (gm_is_fixed(args[0]) || !args[0]->may_fail))
        return gm_and(ir, pattern_of(ir, args[0], depth - 1), pattern_of(ir, args[1], depth - 1));
    if (gm_is_add_or_sub(term->op))
        return gm_or(ir, pattern_of(ir, args[0], depth - 1), pattern_of(ir, args[1], depth - 1));
    if (term->op != GM_MUL)
        return always;
    /* A factor that fails must spoil the sum even where the other is 0. */
    return gm_and(ir, args[1]->may_fail ? always : pattern_of(ir, args[0], depth - 1),
                  args[0]->may_fail ? always : pattern_of(ir, args[1], depth - 1));
}

static size_t longest_row(const struct gm_array *pattern, size_t width)
{
    size_t longest = 0;
    for (size_t first = 0; first < pattern->size; first += width) {
        size_t count = 0;
        for (size_t j = 0; j < width; j++)
            count += pattern->values[first + j] != 0;
        longest = count > longest ? count : longest;
    }
    return longest;
}

const struct gm_expr *gm_sparse_sum(struct gm_ir *ir, const struct gm_loop_context *context,
                                    const struct gm_sum *sum)
{
    enum { DEEPEST_FACTOR = 5 };
    if (!context->is_repeated || sum->loop.count != 1 || gm_is_fixed(sum->term))
        return NULL;
    const struct gm_index *index = sum->loop.index[0];
    const struct gm_expr *is_kept = pattern_of(ir, sum->term, DEEPEST_FACTOR);
    struct gm_loop rows;
    if (!gm_uses_index(is_kept, index) || !gm_free_loop(ir, is_kept, &sum->loop, &rows) ||
        rows.count > GM_MAX_RANK)
        return NULL;
    const struct gm_loop points = gm_loop_join(&rows, &sum->loop);
    const size_t width = gm_index_count(index), row_count = gm_loop_size(&rows);
    if (width < LEAST_SAVING || gm_loop_size(&points) > LARGEST_PATTERN)
        return NULL;
    const struct gm_array *pattern = gm_tabulate_over(ir, &points, is_kept);
    const size_t longest = longest_row(pattern, width);
    if (longest * LEAST_SAVING > width)
        return NULL;

    /* Every row gets as many places as the longest, and those to spare are masked. */
    double *values = gm_arena_doubles(ir->arena, row_count * longest);
    double *counts = gm_arena_doubles(ir->arena, row_count);
    for (size_t row = 0; row < row_count; row++) {
        size_t count = 0;
        for (size_t j = 0; j < width; j++)
            if (pattern->values[row * width + j] != 0)
                values[row * longest + count++] = index->first + (double)j;
        counts[row] = (double)count;
        for (; count < longest; count++)
            values[row * longest + count] = count ? values[row * longest] : index->first;
    }
    const struct gm_loop places = gm_loop_of(gm_index_new(ir, "place", 1, (double)longest));
    const struct gm_loop both = gm_loop_join(&rows, &places);
    const struct gm_expr *row = gm_loop_position(ir, &rows), *place = gm_loop_position(ir, &both);
    const struct gm_expr *value =
        gm_load(ir, gm_array_of_values(ir, values, row_count * longest, true), &place);
    const struct gm_expr *count =
        gm_load(ir, gm_array_of_values(ir, counts, row_count, true), &row);
    const struct gm_expr *is_used =
        gm_binary(ir, GM_LE, gm_index_value(ir, places.index[0]), count);
    return gm_reduce(
        ir, GM_SUM, places.index[0],
        gm_select(ir, is_used, gm_substitute_index(ir, sum->term, index, value), gm_int(ir, 0)));
}
