/* Running a block, and the table of one instruction set's kernels. */
#include "vm/kernels/kernel.h"

KERNEL(end)
{
    (void)instr;
    (void)frame;
    return NULL;
}

KERNEL(rest)
{
    (void)frame;
    return instr + 1;
}

KERNEL(plain)
{
    instr->plain->run(instr, frame);
    if (frame->has_failed)
        return NULL;
    NEXT_HOLDING_NOTHING;
}

static void run(const struct gm_instr *block, struct gm_frame *frame)
{
    do
        block = ((kernel *)block->handler)(block, frame, (vec){0});
    while (block);
}

static size_t repeat(const struct gm_instr *block, struct gm_frame *frame, size_t times)
{
    for (size_t done = 0; done < times; done++) {
        run(block, frame);
        if (frame->has_failed)
            return done;
    }
    return times;
}

const struct gm_kernels ISA(gm_kernels) = {
    .name = ISA_NAME,
    .width = WIDTH,
    .run = run,
    .repeat = repeat,
    .end = HANDLER(end),
    .plain = HANDLER(plain),
    .rest = HANDLER(rest),
    .elements = ISA(gm_element_kernels),
    .memory = &ISA(gm_memory_kernels),
    .reduce = &ISA(gm_reduce_kernels),
    .random = &ISA(gm_random_kernels),
};
