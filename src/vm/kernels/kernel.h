/* How kernels are written: each ends by calling the next, and the forms of an operation come from
 * one function on vectors. */
#ifndef GM_VM_KERNELS_KERNEL_H
#define GM_VM_KERNELS_KERNEL_H

#include "vm/kernels/simd.h"
#include "vm/program.h"

/* Returns the instruction to go on from, or NULL at the end of the block or after a fault. */
typedef const struct gm_instr *kernel(const struct gm_instr *instr, struct gm_frame *frame,
                                      vec held);

#define KERNEL(name)                                                                               \
    static const struct gm_instr *name(const struct gm_instr *instr, struct gm_frame *frame,       \
                                       __attribute__((unused)) vec held)

#define HANDLER(name) ((gm_handler)(name))
#define NEXT(value) return ((kernel *)instr[1].handler)(instr + 1, frame, (value))
#define NEXT_HOLDING_NOTHING NEXT((vec){0})

INLINE void run_holding(const struct gm_instr *block, struct gm_frame *frame, vec held)
{
    do
        block = ((kernel *)block->handler)(block, frame, held);
    while (block);
}

#define GIVE_SCALAR(value)                                                                         \
    const vec result = (value);                                                                    \
    store(instr->out.base, result);                                                                \
    NEXT(result)

/* Calls `function(..., lanes)` with a constant, so that it is compiled for each number of lanes. */
#define FOR_LANES(lanes, function, ...)                                                            \
    ((lanes) == 4 && WIDTH >= 4 ? function(__VA_ARGS__, WIDTH >= 4 ? 4 : 2)                        \
     : (lanes) == 2             ? function(__VA_ARGS__, 2)                                         \
                                : function(__VA_ARGS__, 1))

/* Reads an operand a vector at a time. */
struct reader {
    const double *at;
    ptrdiff_t step;
    ivec spread;
    bool is_narrow;
};

INLINE struct reader reader_of(const struct gm_operand *operand, const struct gm_frame *frame)
{
    const bool is_narrow = operand->step > 0 && operand->step < WIDTH;
    return (struct reader){gm_address(operand), operand->step,
                           is_narrow ? load_ints(frame->element_of) : counting(), is_narrow};
}

INLINE vec read_next(struct reader *reader, bool may_be_narrow)
{
    const double *at = reader->at;
    reader->at += reader->step;
    /* These branches never change, and cost less than a permutation of every operand. */
    if (may_be_narrow && WIDTH <= GM_MAX_LANES && reader->step == 1)
        return splat(*at);
    return may_be_narrow && reader->is_narrow ? permute(load_half(at), reader->spread) : load(at);
}

/* The scalar whose lanes are the first entries of `x`. */
INLINE vec repeat_lanes(vec x, const struct gm_frame *frame)
{
    return permute(x, load_ints(frame->lane_of));
}

/* An operation is `vec apply(vec a, vec b, vec c, struct extra extra)`. */
struct extra {
    struct gm_frame *frame;
    size_t entries; /* how many of the vector count; it may be more than the vector has */
    bool is_scalar;
    const double *table;
};

#define OPERAND(k, arity, held_one)                                                                \
    ((k) == (held_one) ? held : (k) < (arity) ? load(instr->in[k].base) : (vec){0})

#define SCALAR_FORM(name, apply, arity, held_one)                                                  \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        const vec result = apply(OPERAND(0, arity, held_one), OPERAND(1, arity, held_one),         \
                                 OPERAND(2, arity, held_one),                                      \
                                 (struct extra){frame, frame->lanes, true, instr->table});         \
        store(instr->out.base, result);                                                            \
        if ((held_one) >= 0 && __builtin_expect(instr->keeps_held, 0))                             \
            NEXT(held);                                                                            \
        NEXT(result);                                                                              \
    }

typedef vec operation(vec a, vec b, vec c, struct extra extra);

/* Which operands are narrow: a bit for each, or this if only the readers know. */
enum { ANY_NARROW = 8 };

INLINE vec read_operand(struct reader *reader, unsigned narrow, int k)
{
    if (!(narrow >> k & 1))
        return read_next(reader, narrow == ANY_NARROW);
    const double *at = reader->at;
    reader->at += WIDTH <= GM_MAX_LANES ? 1 : reader->step;
    return WIDTH <= GM_MAX_LANES ? splat(*at) : permute(load_half(at), reader->spread);
}

INLINE void apply_to_strips(const struct gm_instr *instr, struct gm_frame *frame, operation *apply,
                            int arity, unsigned narrow)
{
    struct reader a = reader_of(&instr->in[0], frame), b = reader_of(&instr->in[arity > 1], frame);
    struct reader c = reader_of(&instr->in[arity > 2 ? 2 : 0], frame);
    const double *table = instr->table;
    double *out = gm_address(&instr->out);
    const size_t entries = *instr->entries;
#pragma GCC unroll 2
    for (size_t at = 0; at < entries; at += WIDTH)
        store(out + at,
              apply(read_operand(&a, narrow, 0), read_operand(&b, narrow, 1),
                    read_operand(&c, narrow, 2), (struct extra){frame, entries - at, 0, table}));
}

/* A cheap operation would spend most of its time on asking which operands are narrow. So it has a
 * loop for each case where just one is. */
INLINE void apply_to_narrow_strips(const struct gm_instr *instr, struct gm_frame *frame,
                                   operation *apply, int arity, bool is_cheap)
{
    unsigned narrow = 0;
#pragma GCC unroll 3
    for (int k = 0; k < arity; k++)
        narrow |= (unsigned)(instr->in[k].step > 0 && instr->in[k].step < WIDTH) << k;
    is_cheap &= WIDTH > GM_MAX_LANES || frame->lanes == WIDTH;
    if (is_cheap && narrow == 1)
        apply_to_strips(instr, frame, apply, arity, 1);
    else if (is_cheap && arity > 1 && narrow == 2)
        apply_to_strips(instr, frame, apply, arity, 2);
    else if (is_cheap && arity > 2 && narrow == 4)
        apply_to_strips(instr, frame, apply, arity, 4);
    else
        apply_to_strips(instr, frame, apply, arity, ANY_NARROW);
}

#define DEFINE_SCALAR_FORMS(apply, arity)                                                          \
    SCALAR_FORM(apply##_scalars, apply, arity, -1)                                                 \
    SCALAR_FORM(apply##_held_0, apply, arity, 0)                                                   \
    SCALAR_FORM(apply##_held_1, apply, arity, 1)                                                   \
    SCALAR_FORM(apply##_held_2, apply, arity, 2)

#define DEFINE_FORMS(apply, arity, is_cheap)                                                       \
    DEFINE_SCALAR_FORMS(apply, arity)                                                              \
    KERNEL(apply##_strips)                                                                         \
    {                                                                                              \
        apply_to_strips(instr, frame, apply, arity, 0);                                            \
        NEXT_HOLDING_NOTHING;                                                                      \
    }                                                                                              \
    KERNEL(apply##_narrow)                                                                         \
    {                                                                                              \
        apply_to_narrow_strips(instr, frame, apply, arity, is_cheap);                              \
        NEXT_HOLDING_NOTHING;                                                                      \
    }

#define SCALAR_FORMS(apply, arity)                                                                 \
    HANDLER(apply##_scalars), HANDLER(apply##_held_0),                                             \
        (arity) > 1 ? HANDLER(apply##_held_1) : NULL, (arity) > 2 ? HANDLER(apply##_held_2) : NULL

#define FORMS(apply, arity)                                                                        \
    {                                                                                              \
        {                                                                                          \
            SCALAR_FORMS(apply, arity), HANDLER(apply##_strips), HANDLER(apply##_narrow)           \
        }                                                                                          \
    }

extern const struct gm_forms ISA(gm_element_kernels)[GM_KERNEL_OP_COUNT];
extern const gm_handler ISA(gm_shifted_kernels)[GM_KERNEL_OP_COUNT];
extern const struct gm_memory_kernels ISA(gm_memory_kernels);
extern const struct gm_reduce_kernels ISA(gm_reduce_kernels);
extern const struct gm_choice_kernels ISA(gm_choice_kernels);
extern const struct gm_random_kernels ISA(gm_random_kernels);
kernel ISA(gm_slice_kernel);

#endif
