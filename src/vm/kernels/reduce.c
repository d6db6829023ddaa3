/* Kernels that combine elements: folds and recurrences. No arithmetic crosses lanes, and each
 * lane's is in the same order however many lanes there are. */
#include "vm/kernels/combine.h"

#include <float.h>

enum { MOST_VECTORS = GM_PARTIAL_SUMS * GM_MAX_LANES / WIDTH };

INLINE int arity_of(enum gm_fold fold)
{
    return fold == GM_FOLD_DOT_SUB                                     ? 3
           : fold == GM_FOLD_DOT || fold == GM_FOLD_SQUARED_DIFFERENCE ? 2
                                                                       : 1;
}

INLINE vec identity(enum gm_fold fold)
{
    return splat(fold == GM_FOLD_PRODUCT    ? 1
                 : fold == GM_FOLD_LEAST    ? INFINITY
                 : fold == GM_FOLD_GREATEST ? -INFINITY
                                            : 0);
}

INLINE vec combine_partials(enum gm_fold fold, vec *partial, size_t lanes)
{
    const size_t vectors = GM_PARTIAL_SUMS * lanes / WIDTH;
#pragma GCC unroll 4
    for (int level = 1; level <= 4; level++) {
#pragma GCC unroll 8
        for (size_t v = 0; v < MOST_VECTORS / 2; v++)
            if (v < vectors >> level)
                partial[v] = combine(fold, partial[v], partial[v + (vectors >> level)]);
    }
    return across(fold, partial[0], lanes);
}

/* Stands for `narrow` where some operand is a scalar, so that no step is known beforehand. */
enum { ANY_STEPS = 8 };

/* Vector number `v` from the place of operand k. One load of a narrow strip serves several vectors.
 */
INLINE vec read_at(const struct reader in[3], int k, size_t v, unsigned narrow, size_t lanes)
{
    if (narrow & ANY_STEPS) {
        const vec x = load(in[k].at + (ptrdiff_t)v * in[k].step);
        return narrow == ANY_STEPS ? x : permute(x, in[k].spread);
    }
    /* Large data streams in from memory, and the CPU looks too little ahead. */
    enum { DOUBLES_AHEAD = 128 };
    if (lanes == 1)
        __builtin_prefetch(in[k].at + v * WIDTH + DOUBLES_AHEAD);
    if (!(narrow >> k & 1))
        return load(in[k].at + v * WIDTH);
    if (v % lanes == 0)
        __builtin_prefetch(in[k].at + v / lanes * WIDTH + DOUBLES_AHEAD);
    if (lanes == WIDTH)
        return splat_of_pair(in[k].at, v);
    return permute(load(in[k].at + v / lanes * WIDTH),
                   (counting() + (int64_t)(v % lanes * WIDTH)) >> __builtin_ctzl(lanes));
}

/* Bit k of `narrow` is set if operand k is. */
INLINE vec take(enum gm_fold fold, vec partial, const struct reader in[3], size_t v,
                unsigned narrow, size_t lanes)
{
    const vec a = read_at(in, 0, v, narrow, lanes);
    if (arity_of(fold) == 1)
        return combine(fold, partial, a);
    const vec b = read_at(in, 1, v, narrow, lanes);
    if (fold == GM_FOLD_DOT)
        return multiply_add(a, b, partial);
    return multiply_add(a - b, fold == GM_FOLD_DOT_SUB ? read_at(in, 2, v, narrow, lanes) : a - b,
                        partial);
}

/* Gives `count` of the partial results, from number `first` on. */
INLINE void fold_partly(vec *partial, size_t first, size_t count, const struct reader start[3],
                        size_t entries, enum gm_fold fold, unsigned narrow, size_t lanes)
{
    const size_t vectors = GM_PARTIAL_SUMS * lanes / WIDTH;
    struct reader in[3] = {start[0], start[1], start[2]};
#pragma GCC unroll 8
    for (size_t v = first; v < first + count; v++)
        partial[v] = identity(fold);
    size_t at = first * WIDTH;
    for (; at + count * WIDTH <= entries; at += vectors * WIDTH) {
#pragma GCC unroll 8
        for (size_t v = first; v < first + count; v++)
            partial[v] = take(fold, partial[v], in, v, narrow, lanes);
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            in[k].at += (ptrdiff_t)vectors * in[k].step;
    }
#pragma GCC unroll 8
    for (size_t v = first; v < first + count; v++, at += WIDTH)
        if (at < entries)
            partial[v] = blend(first_entries(entries - at),
                               take(fold, partial[v], in, v, narrow, lanes), partial[v]);
}

INLINE vec fold_strip(const struct gm_instr *instr, const struct reader in[3], enum gm_fold fold,
                      unsigned narrow, size_t lanes)
{
    enum { MOST_IN_REGISTERS = 8 };
    const size_t vectors = GM_PARTIAL_SUMS * lanes / WIDTH, entries = *instr->entries;
    vec partial[MOST_VECTORS];
    fold_partly(partial, 0, vectors < MOST_IN_REGISTERS ? vectors : MOST_IN_REGISTERS, in, entries,
                fold, narrow, lanes);
    if (vectors > MOST_IN_REGISTERS)
        fold_partly(partial, MOST_IN_REGISTERS, vectors - MOST_IN_REGISTERS, in, entries, fold,
                    narrow, lanes);
    const vec result = combine(fold, load(instr->out.base), combine_partials(fold, partial, lanes));
    /* Which of 0 and -0 is the least or greatest would hang on the order, and so on the lanes. */
    return fold == GM_FOLD_LEAST || fold == GM_FOLD_GREATEST ? result + 0 : result;
}

INLINE vec fold_any(const struct gm_instr *instr, const struct gm_frame *frame, enum gm_fold fold,
                    bool has_narrow, size_t lanes)
{
    const int arity = arity_of(fold);
    struct reader in[3];
    unsigned narrow = 0;
    bool has_scalar = false;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        in[k] = reader_of(&instr->in[k < arity ? k : 0], frame);
        narrow |= (unsigned)(k < arity && in[k].step < WIDTH) << k;
        has_scalar |= in[k].step == 0;
    }
    if (fold == GM_FOLD_SUM && has_scalar)
        return load(instr->out.base) + load(in[0].at) * (double)(int64_t)(*instr->entries / lanes);
    if (!has_narrow || lanes == 1)
        return has_scalar ? fold_strip(instr, in, fold, ANY_STEPS, lanes)
                          : fold_strip(instr, in, fold, 0, lanes);
#define WITH_NARROW(bits)                                                                          \
    if (narrow == (bits) && (bits) + 1 < 1 << arity && !has_scalar)                                \
    return fold_strip(instr, in, fold, bits, lanes)
    WITH_NARROW(1);
    WITH_NARROW(2);
    WITH_NARROW(4);
    WITH_NARROW(5);
    return fold_strip(instr, in, fold, ANY_STEPS | 1, lanes);
}

#define FOLD(name)                                                                                 \
    KERNEL(fold_##name)                                                                            \
    {                                                                                              \
        GIVE_SCALAR(FOR_LANES(frame->lanes, fold_any, instr, frame, GM_FOLD_##name, false));       \
    }                                                                                              \
    KERNEL(fold_narrow_##name)                                                                     \
    {                                                                                              \
        GIVE_SCALAR(FOR_LANES(frame->lanes, fold_any, instr, frame, GM_FOLD_##name, true));        \
    }
#define LIST_FOLD(name)                                                                            \
    [GM_FOLD_##name] = {{[GM_ON_STRIPS] = HANDLER(fold_##name),                                    \
                         [GM_ON_NARROW_STRIPS] = HANDLER(fold_narrow_##name)}},
#define FOLDS(X) X(SUM) X(PRODUCT) X(LEAST) X(GREATEST) X(DOT) X(DOT_SUB) X(SQUARED_DIFFERENCE)

FOLDS(FOLD)

INLINE vec fold_in_order(const struct gm_instr *instr, enum gm_fold fold, size_t lanes)
{
    const double *term = gm_address(&instr->in[0]);
    const size_t step = instr->in[0].step ? lanes : 0;
    vec total = load(instr->out.base);
    for (size_t left = *instr->entries; left; left -= lanes, term += step)
        total = combine(fold, total, load_lanes(term, lanes));
    return total;
}

KERNEL(sum_in_order)
{
    GIVE_SCALAR(FOR_LANES(frame->lanes, fold_in_order, instr, GM_FOLD_SUM));
}

KERNEL(product_in_order)
{
    GIVE_SCALAR(FOR_LANES(frame->lanes, fold_in_order, instr, GM_FOLD_PRODUCT));
}

/* Past the strip's end, this gives an argument whose term is 0. */
INLINE vec argument_at(const double *terms, size_t at, size_t entries, enum gm_fold fold)
{
    const vec x = load(terms + at);
    const double none = fold == GM_FOLD_LOG ? 1 : fold == GM_FOLD_LOG1P ? 0 : -INFINITY;
    return at + WIDTH <= entries ? x : blend(first_entries(entries - at), x, splat(none));
}

/* The sum of the logs of every vector that lies a multiple of `stride` after `first`, as the log
 * of their product. Where that would lose digits, the logs are taken one by one after all. */
INLINE vec sum_of_logs(const double *terms, size_t first, size_t stride, size_t entries,
                       enum gm_fold fold)
{
    /* For log1p(), this is the product less 1. */
    vec product = splat(fold == GM_FOLD_LOG), least = splat(1), rest = {0};
    for (size_t at = first; at < entries; at += stride) {
        vec x = argument_at(terms, at, entries, fold);
        if (fold == GM_FOLD_LOG1P_EXP) {
            rest += larger(splat(0), x);
            x = decay(x);
        }
        product = fold == GM_FOLD_LOG ? product * x : (vec)multiply_add(product, 1 + x, x);
        least = smaller(fold == GM_FOLD_LOG ? product : x, least);
    }
    const mask is_sound = at_most(product, splat(DBL_MAX)) &
                          (fold == GM_FOLD_LOG ? at_most(splat(DBL_MIN), least) &
                                                     less(splat(0x1p-10), magnitude(product - 1))
                                               : at_most(splat(0), least));
    const vec safe = blend(is_sound, product, splat(1));
    const vec quick = rest + (fold == GM_FOLD_LOG ? usual_log(safe) : quick_log1p(safe));
    if (fold == GM_FOLD_LOG1P_EXP || all_of(is_sound))
        return blend(is_sound, quick, product);
    vec sum = {0};
    for (size_t at = first; at < entries; at += stride) {
        const vec x = argument_at(terms, at, entries, fold);
        sum += fold == GM_FOLD_LOG ? quick_log(x) : quick_log1p(x);
    }
    return blend(is_sound, quick, sum);
}

INLINE vec fold_logs(const struct gm_instr *instr, enum gm_fold fold, size_t lanes)
{
    const size_t stride = GM_PARTIAL_SUMS * lanes, entries = *instr->entries;
    const double *terms = gm_address(&instr->in[0]);
    vec partial[MOST_VECTORS];
    for (size_t at = 0; at < stride; at += WIDTH)
        partial[at / WIDTH] =
            at < entries ? sum_of_logs(terms, at, stride, entries, fold) : splat(0);
    const vec sum = FOR_LANES(lanes, combine_partials, GM_FOLD_SUM, partial);
    return load(instr->out.base) + load(instr->in[1].base) * sum;
}

#define FOLD_LOGS(name)                                                                            \
    KERNEL(fold_##name)                                                                            \
    {                                                                                              \
        GIVE_SCALAR(fold_logs(instr, GM_FOLD_##name, frame->lanes));                               \
    }
FOLD_LOGS(LOG)
FOLD_LOGS(LOG1P)
FOLD_LOGS(LOG1P_EXP)

INLINE void recur_along(const struct gm_instr *instr, size_t lanes)
{
    const double *slope = gm_address(&instr->in[0]), *shift = gm_address(&instr->in[1]);
    const size_t slope_step = instr->in[0].step ? lanes : 0;
    const size_t shift_step = instr->in[1].step ? lanes : 0;
    double *out = gm_address(&instr->out);
    const double *const end = out + *instr->entries;
    for (vec x = load_lanes(out - lanes, lanes); out < end; out += lanes) {
        x = load_lanes(slope, lanes) * x + load_lanes(shift, lanes);
        store_lanes(out, x, lanes);
        slope += slope_step;
        shift += shift_step;
    }
}

KERNEL(recur)
{
    FOR_LANES(frame->lanes, recur_along, instr);
    NEXT_HOLDING_NOTHING;
}

const struct gm_reduce_kernels ISA(gm_reduce_kernels) = {
    .fold = {[GM_FOLD_SUM_IN_ORDER] = {{[GM_ON_STRIPS] = HANDLER(sum_in_order)}},
             [GM_FOLD_PRODUCT_IN_ORDER] = {{[GM_ON_STRIPS] = HANDLER(product_in_order)}},
             [GM_FOLD_LOG] = {{[GM_ON_STRIPS] = HANDLER(fold_LOG)}},
             [GM_FOLD_LOG1P] = {{[GM_ON_STRIPS] = HANDLER(fold_LOG1P)}},
             [GM_FOLD_LOG1P_EXP] = {{[GM_ON_STRIPS] = HANDLER(fold_LOG1P_EXP)}},
             FOLDS(LIST_FOLD)},
    .recur = HANDLER(recur),
};
