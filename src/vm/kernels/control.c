/* Running a block, tests and their detours, calling C, and the table of one instruction set's
 * kernels. */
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
#if defined(__OPTIMIZE__) && !defined(GM_SANITIZED)
    enum { RUNS_IN_A_ROW = 128 };
#else
    enum { RUNS_IN_A_ROW = 16 };
#endif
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
    run_holding(block, frame, (vec){0});
    leave_vectors();
}

__attribute__((noinline)) KERNEL(run_block)
{
    run(*instr->block, frame);
    if (frame->has_failed)
        return NULL;
    NEXT_HOLDING_NOTHING;
}

KERNEL(unless_zero)
{
    if (!all_of(equal(load(instr->in[0].base), splat(0))))
        return run_block(instr, frame, held);
    NEXT_HOLDING_NOTHING;
}

__attribute__((noinline)) KERNEL(take_detour)
{
    const struct gm_test *test = instr->test;
    unsigned lanes = 0;
    for (size_t entry = 0; entry < WIDTH; entry++)
        lanes |= (*test->doubts >> entry & 1) << frame->lane_of[entry];
    for (size_t entry = 0; entry < WIDTH; entry++)
        test->doubted[entry] = lanes >> frame->lane_of[entry] & 1;
    *test->doubts = 0;
    run(test->detour, frame);
    NEXT(load(instr->in[2].base));
}

INLINE mask compare(const struct gm_instr *instr, enum gm_comparison comparison, vec a, vec b)
{
    return comparison == GM_IN_RANGE ? between(a, splat(instr->lo), splat(instr->hi))
           : comparison == GM_BELOW  ? less(a, b)
                                     : at_most(a, b);
}

INLINE unsigned doubts_in_strip(const struct gm_instr *instr, const struct gm_frame *frame,
                                enum gm_comparison comparison, bool narrow)
{
    const struct gm_instr here = *instr;
    struct reader a = reader_of(&here.in[0], frame),
                  b = reader_of(&here.in[comparison != GM_IN_RANGE], frame);
    mask holds = first_entries(WIDTH);
    size_t left = *here.entries;
#pragma GCC unroll 2
    for (; left > WIDTH; left -= WIDTH)
        holds &= compare(&here, comparison, read_next(&a, narrow), read_next(&b, narrow));
    const mask last = compare(&here, comparison, read_next(&a, narrow), read_next(&b, narrow));
    return (~bits_of(holds) & first_bits(WIDTH)) | (~bits_of(last) & first_bits(left));
}

INLINE unsigned doubts_in_scalar(const struct gm_instr *instr, enum gm_comparison comparison)
{
    const vec a = load(instr->in[0].base), b = load(instr->in[comparison != GM_IN_RANGE].base);
    return ~bits_of(compare(instr, comparison, a, b)) & first_bits(WIDTH);
}

#define TEST_FORM(name, found, result)                                                             \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        const unsigned doubts = *instr->test->doubts | (found);                                    \
        if (__builtin_expect(doubts != 0, 0)) {                                                    \
            *instr->test->doubts = doubts;                                                         \
            if (instr->test->detour)                                                               \
                return take_detour(instr, frame, held);                                            \
        }                                                                                          \
        NEXT(result);                                                                              \
    }
#define TEST(how)                                                                                  \
    TEST_FORM(test_##how, doubts_in_scalar(instr, GM_##how), load(instr->in[2].base))              \
    TEST_FORM(test_##how##_held, doubts_in_scalar(instr, GM_##how), held)                          \
    TEST_FORM(test_##how##_strips, doubts_in_strip(instr, frame, GM_##how, false), held)           \
    TEST_FORM(test_##how##_narrow, doubts_in_strip(instr, frame, GM_##how, true), held)
#define LIST_TEST(how)                                                                             \
    [GM_##how] = {{HANDLER(test_##how), HANDLER(test_##how), HANDLER(test_##how),                  \
                   HANDLER(test_##how##_held), HANDLER(test_##how##_strips),                       \
                   HANDLER(test_##how##_narrow)}},
#define TESTS(X) X(IN_RANGE) X(BELOW) X(NOT_ABOVE)

TESTS(TEST)
static const struct gm_forms tests[GM_COMPARISONS] = {TESTS(LIST_TEST)};

const struct gm_kernels ISA(gm_kernels) = {
    .name = ISA_NAME,
    .width = WIDTH,
    .run = run,
    .again = HANDLER(again),
    .end = HANDLER(end),
    .plain = HANDLER(plain),
    .apply = HANDLER(apply),
    .slice = HANDLER(ISA(gm_slice_kernel)),
    .rest = HANDLER(rest),
    .unless_zero = HANDLER(unless_zero),
    .elements = ISA(gm_element_kernels),
    .tests = tests,
    .shifted = ISA(gm_shifted_kernels),
    .memory = &ISA(gm_memory_kernels),
    .reduce = &ISA(gm_reduce_kernels),
    .choice = &ISA(gm_choice_kernels),
    .random = &ISA(gm_random_kernels),
};
