/* Loads and stores. */
#include "vm/kernels/kernel.h"

/* A long loop goes through an array too slowly for the CPU to see that it does. */
KERNEL(load_element)
{
    enum { DOUBLES_AHEAD = 32 };
    __builtin_prefetch(gm_address(&instr->in[0]) + DOUBLES_AHEAD);
    GIVE_SCALAR(FOR_LANES(frame->lanes, load_lanes, gm_address(&instr->in[0])));
}

KERNEL(load_datum)
{
    GIVE_SCALAR(splat(*gm_address(&instr->in[0])));
}

KERNEL(index_value)
{
    GIVE_SCALAR(splat(instr->lo + (double)*instr->in[0].cursor));
}

KERNEL(index_values)
{
    double *out = gm_address(&instr->out);
    const size_t entries = *instr->entries, elements_in_vector = WIDTH / frame->lanes;
    vec x = from_ints(load_ints(frame->element_of)) + (instr->lo + (double)*instr->in[0].cursor);
    for (size_t at = 0; at < entries; at += WIDTH, x += (double)elements_in_vector)
        store(out + at, x);
    NEXT_HOLDING_NOTHING;
}

INLINE void copy_from_offsets(const struct gm_instr *instr, size_t elements, size_t lanes)
{
    const int32_t *offsets = instr->offsets + *instr->in[2].cursor;
    const double *from = gm_address(&instr->in[0]);
    double *out = gm_address(&instr->out);
#pragma GCC unroll 4
    for (size_t i = 0; i < elements; i++)
        memcpy(out + i * lanes, from + offsets[i] * (ptrdiff_t)lanes, lanes * sizeof *out);
}

INLINE size_t elements_of(const struct gm_instr *instr, const struct gm_frame *frame)
{
    return *instr->entries >> __builtin_ctzl(frame->lanes);
}

KERNEL(load_each)
{
    FOR_LANES(frame->lanes, copy_from_offsets, instr, elements_of(instr, frame));
    NEXT_HOLDING_NOTHING;
}

KERNEL(load_each_datum)
{
    copy_from_offsets(instr, elements_of(instr, frame), 1);
    NEXT_HOLDING_NOTHING;
}

INLINE void sum_from_offsets(const struct gm_instr *instr, size_t elements, int count, size_t lanes)
{
    const double *from[GM_MOST_GATHERS];
    const int32_t *offsets[GM_MOST_GATHERS];
#pragma GCC unroll 4
    for (int k = 0; k < count; k++) {
        from[k] = gm_address(&instr->gathers->of[k].from);
        offsets[k] = instr->gathers->of[k].offsets + *instr->gathers->of[k].cursor;
    }
    double *out = gm_address(&instr->out);
    for (size_t i = 0; i < elements; i++) {
        vec sum = load_lanes(from[0] + offsets[0][i] * (ptrdiff_t)lanes, lanes);
#pragma GCC unroll 4
        for (int k = 1; k < count; k++)
            sum += load_lanes(from[k] + offsets[k][i] * (ptrdiff_t)lanes, lanes);
        store_lanes(out + i * lanes, sum, lanes);
    }
}

KERNEL(sum_each)
{
    const size_t elements = elements_of(instr, frame);
    if (instr->gathers->count == 2)
        FOR_LANES(frame->lanes, sum_from_offsets, instr, elements, 2);
    else if (instr->gathers->count == 3)
        FOR_LANES(frame->lanes, sum_from_offsets, instr, elements, 3);
    else
        FOR_LANES(frame->lanes, sum_from_offsets, instr, elements, GM_MOST_GATHERS);
    NEXT_HOLDING_NOTHING;
}

/* Where the positions point, in doubles; 0 for those that are not `valid`. */
INLINE ivec addresses(const struct gm_instr *instr, vec position, mask valid, size_t stride,
                      vec lane)
{
    const vec address = multiply_add(position - instr->lo, splat((double)(int64_t)stride), lane);
    return to_ints(blend(valid, address, splat(0)));
}

INLINE vec gather_strip(const struct gm_instr *instr, struct gm_frame *frame, vec lane,
                        size_t count)
{
    const struct gm_instr here = *instr;
    const double *table = gm_address(&here.in[0]);
    struct reader positions = reader_of(&here.in[1], frame);
    double *out = gm_address(&here.out);
    const size_t entries = *here.entries;
    vec x = {0};
    for (size_t at = 0; at < entries; at += WIDTH) {
        const vec position = read_next(&positions, false);
        const mask valid = between(position, splat(here.lo), splat(here.hi));
        const ivec address = addresses(&here, position, valid, here.stride, lane);
        x = count ? look_up(table, address, count) : gather(table, address);
        store(out + at, x = blend(valid, x, splat(NAN)));
    }
    return x;
}

INLINE vec gather_any(const struct gm_instr *instr, struct gm_frame *frame, vec lane, size_t lanes)
{
    const size_t reach = (size_t)(int64_t)(instr->hi - instr->lo) * instr->stride + lanes;

    if (reach <= 16)
        return gather_strip(instr, frame, lane, 16);
    return reach <= 32 ? gather_strip(instr, frame, lane, 32) : gather_strip(instr, frame, lane, 0);
}

KERNEL(gather_elements)
{
    NEXT(gather_any(instr, frame, from_ints(load_ints(frame->lane_of)), frame->lanes));
}

KERNEL(gather_data)
{
    NEXT(gather_any(instr, frame, splat(0), 1));
}

/* The entries, among the first `count`, that a store refuses. */
INLINE unsigned refused(const struct gm_instr *instr, vec x, size_t count)
{
    return ~bits_of(between(x, splat(instr->lo), splat(instr->hi))) & first_bits(count);
}

#define STORE_FORMS(name, write)                                                                   \
    KERNEL(name##_held)                                                                            \
    {                                                                                              \
        const unsigned faults = refused(instr, held, WIDTH);                                       \
        if (__builtin_expect(faults != 0, 0) && instr->site)                                       \
            return gm_fail(instr, frame, (size_t)__builtin_ctz(faults));                           \
        write;                                                                                     \
        NEXT(held);                                                                                \
    }                                                                                              \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        return name##_held(instr, frame, load(instr->in[0].base));                                 \
    }

STORE_FORMS(store_scalar, store(instr->out.base, held))
STORE_FORMS(store_element, FOR_LANES(frame->lanes, store_lanes, gm_address(&instr->out), held))

/* The first entry of the strip that the store refuses, or SIZE_MAX. */
INLINE size_t first_refused(const struct gm_instr *instr, const struct gm_frame *frame)
{
    struct reader values = reader_of(&instr->in[0], frame);
    const size_t entries = instr->site ? *instr->entries : 0;
    for (size_t at = 0; at < entries; at += WIDTH) {
        const unsigned faults = refused(instr, read_next(&values, false), entries - at);
        if (faults)
            return at + (size_t)__builtin_ctz(faults);
    }
    return SIZE_MAX;
}

KERNEL(store_strip)
{
    const struct gm_instr here = *instr;
    struct reader values = reader_of(&here.in[0], frame);
    double *out = gm_address(&here.out);
    const size_t entries = *here.entries;
    size_t at = 0;
    for (; at + WIDTH <= entries; at += WIDTH) {
        const vec x = read_next(&values, false);
        if (__builtin_expect(refused(&here, x, WIDTH) != 0, 0) && here.site)
            return gm_fail(instr, frame, at + (size_t)__builtin_ctz(refused(&here, x, WIDTH)));
        store(out + at, x);
    }
    if (at < entries) {
        const vec x = read_next(&values, false);
        const unsigned faults = refused(&here, x, entries - at);
        if (faults && here.site)
            return gm_fail(instr, frame, at + (size_t)__builtin_ctz(faults));
        store_first(out + at, x, entries - at);
    }
    NEXT_HOLDING_NOTHING;
}

INLINE void copy_to_offsets(const struct gm_instr *instr, size_t elements, size_t lanes)
{
    const int32_t *offsets = instr->offsets + *instr->in[2].cursor;
    const double *from = gm_address(&instr->in[0]);
    const size_t step = instr->in[0].step ? lanes : 0;
    double *out = gm_address(&instr->out);
#pragma GCC unroll 4
    for (size_t i = 0; i < elements; i++)
        memcpy(out + offsets[i] * (ptrdiff_t)lanes, from + i * step, lanes * sizeof *out);
}

KERNEL(store_each)
{
    const size_t fault = first_refused(instr, frame);
    if (fault != SIZE_MAX)
        return gm_fail(instr, frame, fault);
    FOR_LANES(frame->lanes, copy_to_offsets, instr, elements_of(instr, frame));
    NEXT_HOLDING_NOTHING;
}

/* How many positions past the first; NaN, and any position before it, is far out of reach. */
INLINE uint64_t steps_from(double position, uint64_t first)
{
    return (union gm_bits){position + 0x1p52}.bits - first;
}

INLINE void add_at_positions(const struct gm_instr *instr, size_t lanes)
{
    const double *terms = gm_address(&instr->in[0]), *positions = gm_address(&instr->in[1]);
    const size_t term_step = instr->in[0].step ? lanes : 0;
    const size_t position_step = instr->in[1].step ? lanes : 0;
    const size_t elements = *instr->entries / lanes, stride = instr->stride;
    const uint64_t first = steps_from(instr->lo, 0), reach = steps_from(instr->hi, first);
    double *out = gm_address(&instr->out);
    for (size_t i = 0; i < elements; i++, terms += term_step, positions += position_step) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < lanes; lane++) {
            const uint64_t steps = steps_from(positions[lane], first);
            if (__builtin_expect(steps <= reach, 1))
                out[steps * stride + lane] += terms[lane];
        }
    }
}

KERNEL(scatter_add)
{
    FOR_LANES(frame->lanes, add_at_positions, instr);
    NEXT_HOLDING_NOTHING;
}

/* A run of one position is summed in a register, since each sum would wait for the last's store. */
INLINE void add_at_common_positions(const struct gm_instr *instr, size_t lanes)
{
    const double *terms = gm_address(&instr->in[0]), *position = gm_address(&instr->in[1]);
    const size_t term_step = instr->in[0].step ? lanes : 0, stride = instr->stride;
    const size_t position_step = (size_t)instr->in[1].step * lanes / WIDTH;
    const uint64_t first = steps_from(instr->lo, 0), reach = steps_from(instr->hi, first);
    double *out = gm_address(&instr->out);
    uint64_t last = UINT64_MAX;
    vec sum = {0};
    for (size_t left = *instr->entries / lanes; left;
         left--, terms += term_step, position += position_step) {
        const uint64_t steps = steps_from(*position, first);
        if (__builtin_expect(steps > reach, 0))
            continue;
        if (steps != last)
            sum = load_lanes(out + steps * stride, lanes);
        store_lanes(out + steps * stride, sum += load_lanes(terms, lanes), lanes);
        last = steps;
    }
}

KERNEL(scatter_add_common)
{
    FOR_LANES(frame->lanes, add_at_common_positions, instr);
    NEXT_HOLDING_NOTHING;
}

/* The places are found once for all the rows. A position outside adds nothing to the first. */
INLINE void add_at_position(const struct gm_instr *instr, size_t lanes)
{
    const struct gm_additions *rows = instr->additions;
    const uint64_t first = steps_from(instr->lo, 0), reach = steps_from(instr->hi, first);
    size_t at[GM_MAX_LANES];
    double term[GM_MAX_LANES];
#pragma GCC unroll 4
    for (size_t lane = 0; lane < lanes; lane++) {
        const uint64_t steps = steps_from(instr->in[1].base[lane], first);
        at[lane] = steps * rows->stride + lane;
        term[lane] = instr->in[0].base[lane];
        if (__builtin_expect(steps > reach, 0)) {
            __asm__(""); /* or the compiler would drop the branch */
            at[lane] = lane;
            term[lane] = -0.0;
        }
    }
    for (const struct gm_operand *to = rows->to, *end = to + rows->count; to < end; to++) {
        double *out = gm_address(to);
        __asm__("" : "+r"(out)); /* or it would add the cursor again for each lane */
#pragma GCC unroll 4
        for (size_t lane = 0; lane < lanes; lane++)
            out[at[lane]] += term[lane];
    }
}

KERNEL(add_at)
{
    FOR_LANES(frame->lanes, add_at_position, instr);
    NEXT(held);
}

const struct gm_memory_kernels ISA(gm_memory_kernels) = {
    .load = HANDLER(load_element),
    .load_datum = HANDLER(load_datum),
    .index = HANDLER(index_value),
    .indices = HANDLER(index_values),
    .load_each = HANDLER(load_each),
    .load_each_datum = HANDLER(load_each_datum),
    .sum_each = HANDLER(sum_each),
    .gather = HANDLER(gather_elements),
    .gather_data = HANDLER(gather_data),
    .store_scalar = {{HANDLER(store_scalar), HANDLER(store_scalar_held)}},
    .store = {{HANDLER(store_element),
               HANDLER(store_element_held), [GM_ON_STRIPS] = HANDLER(store_strip)}},
    .store_each = HANDLER(store_each),
    .scatter_add = HANDLER(scatter_add),
    .scatter_add_common = HANDLER(scatter_add_common),
    .add_at = HANDLER(add_at),
};
