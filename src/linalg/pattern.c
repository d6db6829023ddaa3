#include "linalg/pattern.h"

#include <glib.h>
#include <suitesparse/cs.h>

/* A band this narrow is factorised in the order that it has. */
enum { NARROW_BAND = 8 };
/* CXSparse's names for the orders. */
enum { NATURAL_ORDER, MINIMUM_DEGREE };

static size_t bandwidth(const struct gm_nonzero *nonzeros, size_t count)
{
    size_t widest = 0;
    for (const struct gm_nonzero *at = nonzeros; at < nonzeros + count; at++)
        widest = MAX(widest, MAX(at->row, at->column) - MIN(at->row, at->column));
    return widest;
}

static void make_tridiagonal(struct gm_arena *arena, struct gm_pattern *pattern)
{
    uint32_t *counting = GM_NEW(arena, uint32_t, pattern->size + 1);
    uint32_t *start = GM_NEW(arena, uint32_t, pattern->size + 1);
    pattern->count = pattern->size - 1;
    for (uint32_t j = 0; j <= pattern->size; j++) {
        counting[j] = j;
        start[j] = MIN(j, (uint32_t)pattern->count);
    }
    pattern->position = counting;
    pattern->row = counting + 1;
    pattern->start = start;
    pattern->is_tridiagonal = true;
    pattern->shape = "tridiagonal";
    pattern->cost = 8 * (double)pattern->size;
}

/* With each entry once. NULL if memory runs out. */
static cs_di *upper_triangle(size_t size, const struct gm_nonzero *nonzeros, size_t count)
{
    cs_di *triplets = cs_di_spalloc((int)size, (int)size, 1, true, true);
    bool is_whole = triplets;
    for (const struct gm_nonzero *at = nonzeros; is_whole && at < nonzeros + count; at++)
        is_whole =
            cs_di_entry(triplets, (int)MIN(at->row, at->column), (int)MAX(at->row, at->column), 1);
    cs_di *upper = is_whole ? cs_di_compress(triplets) : NULL;
    cs_di_spfree(triplets);
    return cs_di_dupl(upper) ? upper : cs_di_spfree(upper);
}

/* `upper` is in the new order. Row i of the factor is what the elimination tree reaches from it. */
static void list_entries(struct gm_arena *arena, struct gm_pattern *pattern, const cs_di *upper,
                         const cs_dis *analysis)
{
    const size_t size = pattern->size;
    pattern->count = (size_t)analysis->lnz - size;
    uint32_t *position = GM_NEW(arena, uint32_t, size), *start = GM_NEW(arena, uint32_t, size + 2);
    uint32_t *row_start = GM_NEW(arena, uint32_t, size + 1);
    uint32_t *row = GM_NEW(arena, uint32_t, pattern->count);
    uint32_t *column = GM_NEW(arena, uint32_t, pattern->count);
    uint32_t *place = GM_NEW(arena, uint32_t, pattern->count);
    for (uint32_t j = 0; j < size; j++) {
        position[j] = analysis->pinv ? (uint32_t)analysis->pinv[j] : j;
        start[j + 1] = (uint32_t)analysis->cp[j] - j;
        const double height = analysis->cp[j + 1] - analysis->cp[j];
        pattern->cost += height * height + 16;
    }
    int *reached = g_new(int, size), *marks = g_new0(int, size);
    for (uint32_t i = 0, listed = 0; i < size; row_start[++i] = listed) {
        for (int k = cs_di_ereach(upper, (int)i, analysis->parent, reached, marks); k < (int)size;
             k++) {
            column[listed] = (uint32_t)reached[k];
            place[listed] = start[reached[k] + 1]++;
            row[place[listed++]] = i;
        }
    }
    g_free(reached);
    g_free(marks);
    pattern->position = position;
    pattern->start = start;
    pattern->row = row;
    pattern->row_start = row_start;
    pattern->column = column;
    pattern->place = place;
}

/* An arrow is a diagonal with a few full rows beneath it. */
static const char *shape_of(const struct gm_pattern *pattern)
{
    const size_t size = pattern->size;
    if (pattern->count == size * (size - 1) / 2)
        return "dense";
    if (!pattern->is_reordered)
        return "banded";
    const size_t head = size - MIN(size / 2, (size_t)NARROW_BAND);
    return pattern->row_start[head] == 0 ? "arrow-shaped" : "sparse";
}

const struct gm_pattern *gm_pattern_of(struct gm_arena *arena, size_t size,
                                       const struct gm_nonzero *nonzeros, size_t count,
                                       size_t limit)
{
    struct gm_pattern *pattern = GM_NEW(arena, struct gm_pattern, 1);
    pattern->size = size;
    const size_t band = bandwidth(nonzeros, count);
    if (band <= 1) {
        make_tridiagonal(arena, pattern);
        return pattern;
    }
    pattern->is_reordered = band > NARROW_BAND || 2 * band > size;
    cs_di *upper = upper_triangle(size, nonzeros, count);
    cs_dis *analysis = cs_di_schol(pattern->is_reordered ? MINIMUM_DEGREE : NATURAL_ORDER, upper);
    cs_di *reordered = analysis && analysis->lnz <= (double)limit
                           ? cs_di_symperm(upper, analysis->pinv, false)
                           : NULL;
    if (reordered) {
        list_entries(arena, pattern, reordered, analysis);
        pattern->shape = shape_of(pattern);
    }
    cs_di_spfree(reordered);
    cs_di_sfree(analysis);
    cs_di_spfree(upper);
    return pattern->shape ? pattern : NULL;
}

size_t gm_pattern_place(const struct gm_pattern *pattern, uint32_t row, uint32_t column)
{
    size_t from = pattern->start[column], to = pattern->start[column + 1] - 1;
    while (from < to) {
        const size_t middle = from + (to - from) / 2;
        if (pattern->row[middle] < row)
            from = middle + 1;
        else
            to = middle;
    }
    return from;
}
