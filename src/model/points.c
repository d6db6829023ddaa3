#include "model/points.h"

#include "model/fault.h"
#include "model/ragged.h"
#include "optimise/evaluate.h"

#include <math.h>

struct gm_points gm_one_point(struct gm_ir *ir)
{
    return (struct gm_points){.keep = gm_int(ir, 1)};
}

void gm_points_add(struct gm_points *points, const struct gm_index *index,
                   const struct gm_expr *first, const struct gm_expr *last)
{
    points->first[points->loop.count] = first;
    points->last[points->loop.count] = last;
    points->loop.index[points->loop.count++] = index;
}

bool gm_points_fill_loop(const struct gm_points *points)
{
    for (int d = 0; d < points->loop.count; d++)
        if (points->first[d])
            return false;
    return gm_equals(points->keep, 1);
}

const struct gm_expr *gm_points_condition(struct gm_ir *ir, const struct gm_points *points)
{
    const struct gm_expr *condition = points->keep;
    for (int d = points->loop.count - 1; d >= 0; d--) {
        const struct gm_expr *at = gm_index_value(ir, points->loop.index[d]);
        if (points->first[d])
            condition = gm_and(ir, gm_binary(ir, GM_LE, points->first[d], at),
                               gm_and(ir, gm_binary(ir, GM_LE, at, points->last[d]), condition));
    }
    return condition;
}

/* The points of the first `depth` indices. Each index is given as its steps from its first value.
 */
struct listing {
    struct gm_ir *ir;
    const struct gm_points *points;
    struct gm_span span;
    struct gm_diag *diag;
    int depth;
    size_t count;
    uint32_t *steps; /* `depth` for each point */
};

const struct gm_expr *gm_numbered_position(struct gm_ir *ir, const struct gm_loop *over,
                                           const struct gm_expr *position)
{
    const size_t count = gm_loop_size(over);
    const double *values = gm_evaluate_over(ir, over, position);
    g_autofree uint32_t *numbers = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            return position;
        numbers[i] = (uint32_t)values[i];
    }
    return gm_numbered(ir, over, numbers, 1, 0);
}

/* A position in a ragged array becomes a table, and so most often the flat index itself. */
static const struct gm_expr *number_positions(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    struct gm_ir *ir = rewriter->ir;
    const struct gm_loop *over = &((struct gm_mover *)rewriter)->over;
    if (!e->may_fail || !gm_uses_loop(e, over))
        return e;
    if (!gm_is_ragged_position(e) || !gm_is_fixed(e) || e->indices.count > 1)
        return gm_rewrite_args(rewriter, e);
    return gm_numbered_position(ir, over, e);
}

static const struct gm_expr *move_to_list(struct gm_rewriter *rewriter, const struct gm_expr *e)
{
    const struct gm_mover *flat = (const struct gm_mover *)rewriter;
    struct gm_mover numbering = {{.ir = rewriter->ir, .rule = number_positions},
                                 .over = flat->over};
    return gm_rewrite(&numbering.rewriter,
                      gm_substitute(rewriter->ir, e, &flat->from, flat->values));
}

static struct gm_mover mover_of(const struct listing *list)
{
    struct gm_ir *ir = list->ir;
    struct gm_mover flat = {{.ir = ir, .rule = move_to_list},
                            list->points->loop,
                            .over = gm_loop_of(gm_index_new(ir, "i", 1, (double)list->count))};
    flat.from.count = list->depth;
    for (int d = 0; d < list->depth; d++)
        flat.values[d] = list->count ? gm_numbered(ir, &flat.over, list->steps + d,
                                                   (size_t)list->depth, flat.from.index[d]->first)
                                     : gm_int(ir, flat.from.index[d]->first);
    return flat;
}

/* NULL, having reported why, if one is NaN. */
static const double *values_at(const struct listing *list, struct gm_mover *flat,
                               const struct gm_expr *e)
{
    e = gm_move_expr(flat, e);
    const double *values = gm_evaluate_over(list->ir, &flat->over, e);
    for (size_t p = 0; p < list->count; p++)
        if (isnan(values[p])) {
            gm_explain_nan(list->ir, e, &flat->over, p, list->span, list->diag);
            return NULL;
        }
    return values;
}

static bool refuse_size(struct gm_diag *diag, struct gm_span span)
{
    return gm_reject(diag, span, NULL, "this names more than %zu elements", GM_MAX_ELEMENTS);
}

static bool add_index(struct listing *list)
{
    const int d = list->depth;
    const struct gm_index *index = list->points->loop.index[d];
    const double *first = NULL, *last = NULL;
    if (list->points->first[d] && list->count) {
        struct gm_mover flat = mover_of(list);
        first = values_at(list, &flat, list->points->first[d]);
        last = first ? values_at(list, &flat, list->points->last[d]) : NULL;
        if (!last)
            return false;
    }
    double total = last ? 0 : (double)list->count * (double)gm_index_count(index);
    for (size_t p = 0; last && p < list->count; p++)
        total += fmax(fmin(last[p], index->last) - fmax(first[p], index->first) + 1, 0);
    if (total > (double)GM_MAX_ELEMENTS || (total > 0 && gm_index_count(index) > UINT32_MAX))
        return refuse_size(list->diag, list->span);
    uint32_t *steps = g_new0(uint32_t, (size_t)total * (size_t)(d + 1)), *to = steps;
    for (size_t p = 0; p < list->count; p++) {
        const double from = last ? fmax(first[p], index->first) : index->first;
        const double count = (last ? fmin(last[p], index->last) : index->last) - from + 1;
        for (uint32_t k = 0; k < count; k++) {
            for (int outer = 0; outer < d; outer++)
                *to++ = list->steps[p * (size_t)d + (size_t)outer];
            *to++ = (uint32_t)(from - index->first) + k;
        }
    }
    g_free(list->steps);
    list->steps = steps;
    list->count = (size_t)total;
    list->depth++;
    return true;
}

static bool drop_unkept(struct listing *list)
{
    if (gm_equals(list->points->keep, 1) || !list->count)
        return true;
    struct gm_mover flat = mover_of(list);
    const double *keep = values_at(list, &flat, list->points->keep);
    const size_t depth = (size_t)list->depth;
    size_t kept = 0;
    for (size_t p = 0; keep && p < list->count; p++) {
        for (size_t d = 0; d < depth; d++)
            list->steps[kept * depth + d] = list->steps[p * depth + d];
        kept += keep[p] != 0;
    }
    list->count = kept;
    return keep != NULL;
}

bool gm_flatten(struct gm_ir *ir, const struct gm_points *points, struct gm_span span,
                struct gm_diag *diag, struct gm_mover *flat)
{
    *flat = gm_mover_of(ir, &(struct gm_loop){0}, &points->loop, NULL, 1);
    if (gm_points_fill_loop(points))
        return gm_loop_size(&points->loop) <= GM_MAX_ELEMENTS || refuse_size(diag, span);
    struct listing list = {ir, points, span, diag, .count = 1};
    bool is_right = true;
    while (is_right && list.depth < points->loop.count)
        is_right = add_index(&list);
    is_right = is_right && drop_unkept(&list);
    if (is_right && list.count != gm_loop_size(&points->loop))
        *flat = mover_of(&list);
    g_free(list.steps);
    return is_right;
}
