/* Running a block, calling C, and the table of one instruction set's kernels. */
#include "vm/kernels/kernel.h"

KERNEL(end)
{
    (void)instr;
    (void)frame;
    return NULL;
}

/* Some runs in a row keep the held value in its register, but then the stack must be unwound. */
KERNEL(again)
{
    enum { RUNS_IN_A_ROW = 16 };
    if (--frame->runs_left % RUNS_IN_A_ROW == 0 || !instr->restart)
        return NULL;
    return ((kernel *)instr->restart->handler)(instr->restart, frame, held);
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

__attribute__((noinline)) static vec apply_at(const struct gm_application *application,
                                              struct gm_frame *frame, size_t at, unsigned entries)
{
    vec args[GM_MAX_FUNCTION_ARGS], result = splat(NAN);
    for (int i = 0; i < application->arg_count; i++) {
        struct reader reader = reader_of(&application->args[i], frame);
        reader.at += (ptrdiff_t)(at / WIDTH) * reader.step;
        args[i] = read_next(&reader, true);
        entries &= ~bits_of(unordered(args[i], args[i]));
    }
    for (; entries; entries &= entries - 1) {
        const int entry = __builtin_ctz(entries);
        double values[GM_MAX_FUNCTION_ARGS];
        for (int i = 0; i < application->arg_count; i++)
            values[i] = args[i][entry];
        const size_t number = (size_t)frame->lane_of[entry];
        const struct gm_lane lane = {&frame->noise->streams[number], *frame->variables, number,
                                     frame->lanes};
        result[entry] = application->function->apply(application->function, &lane, values);
    }
    return result;
}

KERNEL(apply)
{
    const struct gm_application *application = instr->application;
    struct reader gate = reader_of(&application->args[application->likeliest_nan], frame);
    double *out = gm_address(&instr->out);
    const size_t entries = *instr->entries;
    vec result = {0};
    for (size_t at = 0; at < entries; at += WIDTH) {
        const vec x = read_next(&gate, true);
        const unsigned wanted = ~bits_of(unordered(x, x)) & first_bits(entries - at);
        result = wanted ? apply_at(application, frame, at, wanted) : splat(NAN);
        result = instr->out.step ? result : repeat_lanes(result, frame);
        store(out + at, result);
    }
    NEXT(result);
}

static void run(const struct gm_instr *block, struct gm_frame *frame)
{
    do
        block = ((kernel *)block->handler)(block, frame, (vec){0});
    while (block);
}

const struct gm_kernels ISA(gm_kernels) = {
    .name = ISA_NAME,
    .width = WIDTH,
    .run = run,
    .again = HANDLER(again),
    .end = HANDLER(end),
    .plain = HANDLER(plain),
    .apply = HANDLER(apply),
    .rest = HANDLER(rest),
    .elements = ISA(gm_element_kernels),
    .memory = &ISA(gm_memory_kernels),
    .reduce = &ISA(gm_reduce_kernels),
    .random = &ISA(gm_random_kernels),
};
