#include "../unit.h"
#include "seeds.h"

enum { BATCHES = 4, SEEDS_IN_A_BATCH = 32 };

START_TEST(whole_models_agree_with_the_plain_interpreter)
{
    size_t compared = 0;
    for (int k = 1; k <= SEEDS_IN_A_BATCH; k++) {
        const int seed = _i * SEEDS_IN_A_BATCH + k;
        const enum outcome outcome = try_seed((uint64_t)seed, stderr);
        ck_assert_msg(!is_finding(outcome), "the model of seed %d %s", seed, outcome_text(outcome));
        compared += outcome == AGREES;
    }
    ck_assert_uint_ge(compared, SEEDS_IN_A_BATCH - 1);
}
END_TEST

/* Shrinking takes any pruned model to be valid. */
START_TEST(pruned_models_are_valid)
{
    struct gm_arena *arena = gm_arena_new();
    const struct whole_model whole = whole_model(arena, (uint64_t)_i, &(struct keys){0});
    struct keys pruned = {0};
    for (size_t k = 0; k < whole.branches.count; k += 3)
        GM_PUSH(arena, &pruned, whole.branches.items[k]);
    const struct whole_model smaller = whole_model(arena, (uint64_t)_i, &pruned);
    ck_assert_str_ne(smaller.text, whole.text);
    ck_assert(!is_finding(examine(&smaller, "baseline", stderr)));
    gm_arena_free(arena);
}
END_TEST

START_TEST(a_bad_model_is_a_finding)
{
    const struct whole_model unknown = {.text = "var real x = 0\nx ~ point(y)"};
    const struct whole_model negative = {.text = "var real x = 1\nx ~ point(sqrt(x) - 2)"};
    const struct whole_model untrue = {.text = "var real gap = 1\ngap ~ point(0.001)"};
    ck_assert_int_eq(examine(&untrue, "baseline", NULL), UNTRUE);
    ck_assert_int_eq(examine(&unknown, "baseline", NULL), REFUSED);
    ck_assert_int_eq(examine(&negative, "baseline", NULL), FAILS);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("whole");
    TCase *cases = tcase_create("random models");
    tcase_add_loop_test(cases, whole_models_agree_with_the_plain_interpreter, 0, BATCHES);
    tcase_add_loop_test(cases, pruned_models_are_valid, 1, 11);
    tcase_add_test(cases, a_bad_model_is_a_finding);
    suite_add_tcase(suite, cases);
    return suite;
}
