/* Slice steps, each along a line through the present value on which doubles serve well. */
#include "family/law_parts.h"

#include "ir/rewrite.h"

#include <glib.h>
#include <math.h>

/* How far the log of a distance from a bound may go; and beyond what it has run away. */
static const double farthest_log = 700, runaway_log = 600;

/* The most lines along which a vector or a matrix moves in one draw. */
enum { MOST_LINES = 6 };

static const struct gm_expr *slice(const struct gm_use *use, const struct gm_index *along,
                                   const struct gm_expr *log_density, const struct gm_expr *start,
                                   struct gm_ends ends)
{
    return gm_slice(use->ir, use->loop, along, log_density, gm_if_taken(use, start), ends.lo,
                    ends.hi);
}

/* An int is the floor of a real, whose density is a staircase. */
static const struct gm_expr *whole_part(struct gm_ir *ir, const struct gm_expr *x,
                                        const struct gm_index *range)
{
    return gm_unary(ir, GM_FLOOR, gm_clamp(ir, x, range->first, range->last));
}

static const struct gm_expr *slice_int(const struct gm_use *use, const struct gm_expr *log_density,
                                       const struct gm_expr *current)
{
    struct gm_ir *ir = use->ir;
    const struct gm_index *candidate = use->law->candidate,
                          *along = gm_candidate_new(ir, candidate->name);
    const struct gm_ends own = gm_ends_meet(
        ir, use->ends, gm_ends_of(ir, gm_real(ir, candidate->first), gm_real(ir, candidate->last)));
    const struct gm_ends ends = {
        gm_unary(ir, GM_CEIL, own.lo),
        gm_plus(ir, gm_unary(ir, GM_FLOOR, gm_clamp(ir, own.hi, -INFINITY, 0x1p52)), 1 - 0x1p-30)};
    const struct gm_expr *at = whole_part(ir, gm_index_value(ir, along), candidate);
    const struct gm_expr *start =
        gm_ends_clamp(ir, ends, gm_add(ir, current, gm_uniform_noise(use)));
    const struct gm_expr *x = whole_part(
        ir, slice(use, along, gm_substitute_index(ir, log_density, candidate, at), start, ends),
        candidate);
    return gm_require(ir, gm_is_between(ir, -1e15, x, 1e15), x,
                      "it has run to the end of the ints, so its density looks improper");
}

/* lo + exp(u), or with two ends lo + width * inv_logit(u). */
static const struct gm_expr *from_line(struct gm_ir *ir, struct gm_ends ends,
                                       const struct gm_expr *u)
{
    const double lo = ends.lo->value, hi = ends.hi->value;
    const struct gm_expr *x = isinf(hi)
                                  ? gm_unary(ir, GM_EXP, u)
                                  : gm_mul(ir, gm_real(ir, hi - lo), gm_unary(ir, GM_INV_LOGIT, u));
    return gm_clamp(ir, gm_plus(ir, x, lo), nextafter(lo, hi), isinf(hi) ? hi : nextafter(hi, lo));
}

static const struct gm_expr *slice_on_log_scale(const struct gm_use *use,
                                                const struct gm_expr *log_density,
                                                const struct gm_expr *current)
{
    struct gm_ir *ir = use->ir;
    const struct gm_ends ends = use->ends;
    const bool has_top = !isinf(ends.hi->value);
    const struct gm_index *along = gm_candidate_within(
        ir, gm_format(ir->arena, "%s(%s)", has_top ? "logit" : "log", use->law->candidate->name),
        farthest_log);
    const struct gm_expr *u = gm_index_value(ir, along), *inside = gm_ends_clamp(ir, ends, current);
    const struct gm_expr *start = gm_log_of(ir, gm_sub(ir, inside, ends.lo)), *stretch = u;
    if (has_top) {
        start = gm_sub(ir, start, gm_log_of(ir, gm_sub(ir, ends.hi, inside)));
        stretch = gm_sub(ir, u, gm_mul(ir, gm_real(ir, 2), gm_unary(ir, GM_LOG1P_EXP, u)));
    }
    log_density = gm_add(
        ir, gm_substitute_index(ir, log_density, use->law->candidate, from_line(ir, ends, u)),
        stretch);
    u = slice(use, along, log_density, gm_clamp(ir, start, -runaway_log, runaway_log),
              gm_ends_of(ir, gm_real(ir, -farthest_log), gm_real(ir, farthest_log)));
    const struct gm_expr *size = gm_unary(ir, GM_ABS, u); /* one comparison is quicker than two */
    return gm_require(ir, gm_is_between(ir, 0, size, runaway_log), from_line(ir, ends, u),
                      "it has run to the end of the doubles, so its density looks improper");
}

/* A vector or a matrix moves under a group of maps, one for each t (Liu and Sabatti 2000). The
 * group is drawn at random, from those of two positions. */
struct line {
    const struct gm_use *use;
    const struct gm_expr *from, *first, *second;
};

static const struct gm_expr *entry(const struct line *line, const struct gm_expr *i,
                                   const struct gm_expr *j)
{
    struct gm_ir *ir = line->use->ir;
    return gm_pick(
        ir, line->from,
        j ? gm_append_digit(ir, gm_sub(ir, i, gm_int(ir, 1)), j, 0, line->use->law->dimension) : i);
}

/* The row at `t`, and the log of the map's Jacobian. */
static const struct gm_expr *moved(const struct line *line, const struct gm_expr *t,
                                   const struct gm_expr **stretch)
{
    struct gm_ir *ir = line->use->ir;
    const struct gm_law *law = line->use->law;
    const struct gm_expr *c = line->first, *d = line->second, *zero = gm_int(ir, 0);
    struct gm_loop loop = {0};
    while (loop.count < law->rank)
        loop.index[loop.count++] = gm_index_new(ir, "k", 1, (double)law->dimension);
    const struct gm_expr *i = gm_index_value(ir, loop.index[0]),
                         *is_first = gm_binary(ir, GM_EQ, i, c);
    const struct gm_expr *growth = gm_unary(ir, GM_EXP, t);
    if (law->space == GM_OVER_COUNTS) {
        const struct gm_expr *count =
            gm_binary(ir, GM_MIN, gm_unary(ir, GM_FLOOR, gm_clamp(ir, t, -0x1p50, 0x1p50)),
                      entry(line, d, NULL));
        *stretch = zero;
        return gm_row(ir, &loop,
                      gm_add(ir, entry(line, i, NULL),
                             gm_mul(ir, count, gm_sub(ir, is_first, gm_binary(ir, GM_EQ, i, d)))));
    }
    if (law->space == GM_OVER_SIMPLEX) {
        const struct gm_expr *weight =
            gm_mul(ir, entry(line, i, NULL), gm_select(ir, is_first, growth, gm_real(ir, 1)));
        const struct gm_expr *total = gm_reduce(ir, GM_SUM, loop.index[0], weight),
                             *count = gm_reduce(ir, GM_SUM, loop.index[0],
                                                gm_binary(ir, GM_LT, zero, entry(line, i, NULL)));
        /* An element that is 0 stays so, and then any proper density of t will do. */
        *stretch = gm_select(
            ir, entry(line, c, NULL), gm_sub(ir, t, gm_mul(ir, count, gm_log_of(ir, total))),
            gm_select(ir, gm_is_between(ir, -1, t, 1), zero, gm_real(ir, -INFINITY)));
        const struct gm_loop own = gm_loop_copy(ir, &loop);
        return gm_row(
            ir, &own,
            gm_div(ir,
                   gm_substitute_index(ir, weight, loop.index[0], gm_index_value(ir, own.index[0])),
                   total));
    }
    /* A X A', where A adds s times row d to row c. */
    const struct gm_expr *j = gm_index_value(ir, loop.index[1]),
                         *is_scaling = gm_binary(ir, GM_EQ, c, d),
                         *is_second = gm_binary(ir, GM_EQ, j, c);
    const struct gm_expr *s = gm_select(ir, is_scaling, gm_plus(ir, growth, -1), t);
    const struct gm_expr *once = gm_add(ir, gm_select(ir, is_first, entry(line, d, j), zero),
                                        gm_select(ir, is_second, entry(line, d, i), zero));
    const struct gm_expr *twice =
        gm_select(ir, gm_both(ir, is_first, is_second), gm_mul(ir, s, entry(line, d, d)), zero);
    *stretch =
        gm_select(ir, is_scaling, gm_mul(ir, t, gm_real(ir, (double)law->dimension + 1)), zero);
    return gm_row(ir, &loop, gm_add(ir, entry(line, i, j), gm_mul(ir, s, gm_add(ir, once, twice))));
}

static const struct gm_expr *slice_row(const struct gm_use *use, const struct gm_expr *log_density,
                                       const struct gm_expr *current)
{
    struct gm_ir *ir = use->ir;
    const struct gm_law *law = use->law;
    const struct gm_expr *sides = gm_int(ir, (double)law->dimension), *stretch;
    for (size_t i = 0; i < MIN(gm_size_of(current), MOST_LINES); i++) {
        const struct line line = {use, current, gm_die_noise(use, sides), gm_die_noise(use, sides)};
        const struct gm_index *along = gm_candidate_new(ir, "the step");
        const struct gm_expr *row = moved(&line, gm_index_value(ir, along), &stretch);
        const struct gm_expr *there = gm_substitute_row(ir, log_density, law->candidate, row);
        if (gm_is_bounded(use->ends))
            there = gm_only_if(ir, gm_all_between(ir, law, use->ends, row), there);
        const bool is_counted = law->space == GM_OVER_COUNTS;
        const struct gm_ends ends =
            is_counted ? (struct gm_ends){gm_negate(ir, entry(&line, line.first, NULL)),
                                          gm_plus(ir, entry(&line, line.second, NULL), 1)}
                       : gm_ends_of(ir, NULL, NULL);
        there = gm_else(ir, gm_add(ir, there, stretch), gm_real(ir, -INFINITY));
        current = moved(
            &line,
            slice(use, along, there, is_counted ? gm_uniform_noise(use) : gm_real(ir, 0), ends),
            &stretch);
    }
    return current;
}

const struct gm_expr *gm_slice_draw(const struct gm_use *use, const struct gm_expr *log_density,
                                    const struct gm_expr *current)
{
    const struct gm_law *law = use->law;
    const struct gm_ends ends = use->ends;
    if (law->rank || law->is_int)
        return (law->rank ? slice_row : slice_int)(use, log_density, current);
    if (law->is_of_terms && ends.lo->op == GM_CONSTANT && ends.hi->op == GM_CONSTANT &&
        isfinite(ends.lo->value) && ends.lo->value < ends.hi->value)
        return slice_on_log_scale(use, log_density, current);
    return slice(use, law->candidate, log_density, current, ends);
}
