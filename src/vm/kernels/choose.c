/* Kernels that choose by weight. Each lane's sums are in the same order however many lanes there
 * are. */
#include "vm/kernels/combine.h"
#include "vm/kernels/shifted.h"

#include <float.h>

enum { MOST_VECTORS = GM_CHOICE_COLUMNS * GM_MAX_LANES / WIDTH };

INLINE vec if_weights_are_valid(vec choice, vec least, vec total)
{
    const mask valid =
        at_most(splat(0), least) & between(total, splat(DBL_TRUE_MIN), splat(DBL_MAX));
    return blend(valid, choice, splat(NAN));
}

/* A point below the total, also where the product rounds up to it. */
INLINE vec threshold(vec uniform, vec total)
{
    return smaller(uniform * total, (vec)((ivec)total - 1));
}

INLINE vec count_if(mask holds, vec count)
{
    return blend(holds, count + 1, count);
}

INLINE void exponentiate_row(double *weights, size_t entries, size_t lanes)
{
    vec top = splat(-INFINITY);
    for (size_t at = 0; at < entries; at += WIDTH)
        top = blend(first_entries(entries - at), larger(load(weights + at), top), top);
    top = across(GM_FOLD_GREATEST, top, lanes);
    for (size_t at = 0; at < entries; at += WIDTH)
        store(weights + at, exp_or_zero(load(weights + at) - top));
}

/* The choices of a row are dealt into columns, which are summed side by side. `rows` gets the
 * running sums, and `sum` their last row. A negative weight makes that NaN. */
INLINE void sum_columns(struct shifted weights, size_t entries, double *rows, vec *sum,
                        size_t lanes)
{
    const size_t vectors = GM_CHOICE_COLUMNS * lanes / WIDTH;
    vec least[2] = {{0}};
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++)
        sum[v] = splat(0);
    size_t at = 0;
    for (; at + vectors * WIDTH < entries; at += vectors * WIDTH) {
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++) {
            const vec weight = shifted_at(&weights, at + v * WIDTH);
            least[v % 2] = smaller(weight, least[v % 2]);
            store(rows + at + v * WIDTH, sum[v] += weight);
        }
    }
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++)
        if (at + v * WIDTH < entries) {
            const vec weight = blend(first_entries(entries - at - v * WIDTH),
                                     shifted_at(&weights, at + v * WIDTH), splat(0));
            least[v % 2] = smaller(weight, least[v % 2]);
            sum[v] += weight;
        }
    const mask is_negative = less(smaller(least[0], least[1]), splat(0));
    if (__builtin_expect(bits_of(is_negative) != 0, 0)) {
        __asm__(""); /* or the compiler would drop the branch */
        sum[0] = nan_where(is_negative, sum[0]);
    }
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++)
        store(rows + at + v * WIDTH, sum[v]);
}

INLINE size_t choices_of(const struct gm_instr *instr)
{
    return (size_t)(int64_t)(instr->hi - instr->lo) + 1;
}

/* The running sums are ranked column by column, and the draw is the number of them that a uniform
 * point has passed. `last_row` may be NULL, and is then read from memory. */
INLINE vec choose_by_columns(const struct gm_instr *instr, const vec *last_row, size_t lanes)
{
    const size_t rows = (choices_of(instr) + GM_CHOICE_COLUMNS - 1) / GM_CHOICE_COLUMNS;
    const size_t vectors = GM_CHOICE_COLUMNS * lanes / WIDTH, per_vector = WIDTH / lanes;
    const double *running = instr->in[0].base, *const last = running + (rows - 1) * vectors * WIDTH;

    vec sum[MOST_VECTORS], before[MOST_VECTORS], total = {0};
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++) {
        sum[v] = last_row ? last_row[v] : load(last + v * WIDTH);
        before[v] = total;
#pragma GCC unroll 8
        for (size_t column = 0; column < per_vector; column++) {
            before[v] = blend(first_entries(column * lanes), before[v], total);
            total +=
                permute(sum[v], (counting() & (int64_t)(lanes - 1)) + (int64_t)(column * lanes));
        }
    }

    /* A column that the point has passed counts whole, and the one that it is in never does. */
    const vec point = threshold(load(instr->in[1].base), total);
    ivec passed[4] = {{0}};
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++)
        before[v] = blend(at_most(before[v] + sum[v], point), sum[v],
                          smaller(point - before[v], (vec)((ivec)sum[v] - 1)));
    for (; running <= last; running += vectors * WIDTH) {
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++)
            passed[v % 4] =
                count_ints_if(at_most(load(running + v * WIDTH), before[v]), passed[v % 4]);
    }

    const double height = (double)(int64_t)rows;
    const vec rank =
        across(GM_FOLD_SUM, from_ints((passed[0] + passed[1]) + (passed[2] + passed[3])), lanes);
    const vec column = rounded_down((rank + 0.5) * (1 / height));
    const vec choice =
        (rank * GM_CHOICE_COLUMNS + instr->lo) + column * (1 - height * GM_CHOICE_COLUMNS);
    return if_weights_are_valid(choice, splat(0), total);
}

INLINE vec choose_from_row(const struct gm_instr *instr, bool is_log, size_t lanes)
{
    const size_t entries = choices_of(instr) * lanes;
    double *weights = instr->in[0].base;
    if (is_log)
        exponentiate_row(weights, entries, lanes);
    vec sum[MOST_VECTORS];
    sum_columns((struct shifted){GM_COPY, .in = {weights}}, entries, weights, sum, lanes);
    return choose_by_columns(instr, sum, lanes);
}

KERNEL(choose)
{
    GIVE_SCALAR(FOR_LANES(frame->lanes, choose_from_row, instr, false));
}

KERNEL(choose_log)
{
    GIVE_SCALAR(FOR_LANES(frame->lanes, choose_from_row, instr, true));
}

KERNEL(choose_summed)
{
    GIVE_SCALAR(FOR_LANES(frame->lanes, choose_by_columns, instr, NULL));
}

#define DEFINE_SUMMING(op, arity)                                                                  \
    KERNEL(summing_##op)                                                                           \
    {                                                                                              \
        vec sum[MOST_VECTORS];                                                                     \
        FOR_LANES(frame->lanes, sum_columns, shifted_of(instr, GM_##op, arity), *instr->entries,   \
                  gm_address(&instr->out), sum);                                                   \
        NEXT_HOLDING_NOTHING;                                                                      \
    }
#define LIST_SUMMING(op, arity) [GM_##op] = HANDLER(summing_##op),
SHIFTED_OPS(DEFINE_SUMMING)

INLINE void exponentiate_strips(double *weights, size_t entries, size_t stride, size_t end)
{
    for (size_t at = 0; at < entries; at += WIDTH) {
        vec top = splat(-INFINITY);
        for (size_t k = at; k < end; k += stride)
            top = larger(load(weights + k), top);
        for (size_t k = at; k < end; k += stride)
            store(weights + k, exp_or_zero(load(weights + k) - top));
    }
}

INLINE void choose_from_strips(const struct gm_instr *instr, struct gm_frame *frame, bool is_log)
{
    const size_t entries = *instr->entries, stride = instr->stride;
    const size_t end = choices_of(instr) * stride;
    const vec first = splat(instr->lo);
    double *weights = instr->in[0].base, *out = gm_address(&instr->out);
    struct reader uniforms = reader_of(&instr->in[1], frame);
    if (is_log)
        exponentiate_strips(weights, entries, stride, end);
    for (size_t at = 0; at < entries; at += WIDTH) {
        vec total = {0}, least = {0}, running = {0}, choice = first;
        for (size_t k = at; k < end; k += stride) {
            least = smaller(load(weights + k), least);
            total += load(weights + k);
        }
        const vec point = threshold(read_next(&uniforms, false), total);
        for (size_t k = at; k + stride < end; k += stride)
            choice = count_if(at_most(running += load(weights + k), point), choice);
        store(out + at, if_weights_are_valid(choice, least, total));
    }
}

KERNEL(choose_each)
{
    choose_from_strips(instr, frame, false);
    NEXT_HOLDING_NOTHING;
}

KERNEL(choose_each_log)
{
    choose_from_strips(instr, frame, true);
    NEXT_HOLDING_NOTHING;
}

const struct gm_choice_kernels ISA(gm_choice_kernels) = {
    .choose = HANDLER(choose),
    .choose_log = HANDLER(choose_log),
    .choose_each = HANDLER(choose_each),
    .choose_each_log = HANDLER(choose_each_log),
    .choose_summed = HANDLER(choose_summed),
    .summing = {SHIFTED_OPS(LIST_SUMMING)},
};
