/* Scalar laws on the evaluator: the expression forms and the vector samplers under them. */
#include "rig.h"

#include <math.h>

enum { DRAWS = 16000, WIDE = 1000 };

static struct rig rig;

static void set_up(void)
{
    rig = rig_new();
}

static void tear_down(void)
{
    rig_free(&rig);
}

static const struct gm_expr *real(double value)
{
    return gm_real(rig.ir, value);
}

static const struct gm_law *law_of(const char *spelling, double first, double second)
{
    return example_law(&rig, &(struct example){.spelling = spelling, .params = {first, second}},
                       false);
}

static double *draws_of(const struct gm_law *law, size_t width)
{
    double *draws = draw_on_machine(&rig, law, DRAWS, width);
    ck_assert_ptr_nonnull(draws);
    return draws;
}

static double log_density_at(const struct gm_law *law, double x)
{
    return *evaluate(&rig, gm_law_log_density(rig.ir, law, hidden(&rig, x, false)));
}

static double log_mass_of(const struct gm_law *law, double lo, double hi)
{
    return *evaluate(&rig, gm_law_log_mass(rig.ir, law, real(lo), real(hi)));
}

/* The form that a family takes depends on what is proved of its parameters, and its code on the
 * width of the step. */
START_TEST(test_examples)
{
    const struct example *example = &examples[_i];
    const struct gm_spelling spelling = spelt(example->spelling);
    const double log_kept = gm_family_log_mass(spelling, example->params, range_of(example));
    const size_t count = is_truncated(example) ? DRAWS / 4 : DRAWS;
    for (int way = 0; way < 3; way++) {
        const struct gm_law *law = example_law(&rig, example, way == 0);
        double *draws = draw_on_machine(&rig, law, count, way == 2 ? 1 : WIDE);
        ck_assert_msg(draws, "%s: a draw failed", example->spelling);
        const double x = draws[0];
        assert_follows(example, draws, count);
        assert_near(example->spelling, log_density_at(law, x),
                    gm_family_log_density(spelling, example->params, x) - log_kept, 1e-10);
    }
}
END_TEST

/* Each form must agree with the general route on and beyond the edges of the support. */
START_TEST(test_log_densities_at_edges)
{
    const struct example *example = &examples[_i];
    if (is_truncated(example))
        return;
    const struct gm_law *law = example_law(&rig, example, true);
    static const double edges[] = {-1, 0, 0.5, 1, 21, INFINITY};
    for (size_t i = 0; i < GM_COUNT(edges); i++)
        assert_near(example->spelling, log_density_at(law, edges[i]),
                    gm_family_log_density(law->spelling, example->params, edges[i]), 1e-10);
}
END_TEST

/* These forms are sums, which hand over to the scalar code somewhere along the way. */
START_TEST(test_sums_agree_with_scalar_code)
{
    static const struct {
        const char *spelling;
        double params[2], first, step;
    } cases[] = {{"int dice_sum sides", {20, 4}, 19, 1},
                 {"int dice_sum sides", {3, 8}, -2, 1},
                 {"real noncentral_chi_square ncp", {3, 30}, 0, 1.5},
                 {"real noncentral_chi_square ncp", {2000, 40}, 1700, 10},
                 {"real noncentral_t ncp", {5, 1.5}, -3, 0.2},
                 {"real noncentral_t ncp", {0.05, 3.2}, -0.5, 0.05},
                 {"real noncentral_t ncp", {900, -2}, -4, 0.1}};
    for (size_t c = 0; c < GM_COUNT(cases); c++) {
        const struct gm_law *law =
            law_of(cases[c].spelling, cases[c].params[0], cases[c].params[1]);
        const struct gm_loop loop = gm_loop_of(gm_index_new(rig.ir, "i", 0, 63));
        const struct gm_expr *x =
            gm_add(rig.ir, hidden(&rig, cases[c].first, law->is_int),
                   gm_mul(rig.ir, gm_index_value(rig.ir, loop.index[0]), real(cases[c].step)));
        const double *values =
            evaluate(&rig, gm_row(rig.ir, &loop, gm_law_log_density(rig.ir, law, x)));
        for (int i = 0; i < 64; i++)
            assert_near(cases[c].spelling, values[i],
                        gm_family_log_density(law->spelling, cases[c].params,
                                              cases[c].first + i * cases[c].step),
                        1e-11);
    }
}
END_TEST

START_TEST(test_masses_of_small_counts)
{
    static const struct example counts[] = {
        {.spelling = "int poisson mean", .params = {3}},
        {.spelling = "int poisson mean", .params = {1e-12}},
        {.spelling = "int poisson mean", .params = {0}},
        {.spelling = "int poisson mean", .params = {900}},
        {.spelling = "int negative_binomial p", .params = {2.5, 0.3}},
        {.spelling = "int binomial p", .params = {9, 0.4}},
        {.spelling = "int beta_binomial b", .params = {40, 2, 3}}};
    static const struct gm_range ranges[] = {
        {1, INFINITY}, {-INFINITY, 0}, {-INFINITY, 32}, {1.5, 4.5}, {4, 3}};
    for (size_t c = 0; c < GM_COUNT(counts); c++)
        for (size_t r = 0; r < GM_COUNT(ranges); r++) {
            const struct gm_law *law = example_law(&rig, &counts[c], true);
            assert_near(counts[c].spelling, log_mass_of(law, ranges[r].lo, ranges[r].hi),
                        gm_family_log_mass(law->spelling, counts[c].params, ranges[r]), 1e-11);
        }
}
END_TEST

START_TEST(test_invalid_parameters_fail)
{
    const struct example *example = &examples[_i];
    const struct gm_spelling spelling = spelt(example->spelling);
    if (_i > 0 && !is_truncated(example) &&
        spelling.params == spelt(examples[_i - 1].spelling).params)
        return;
    static const double faults[] = {-1, 0, 2, INFINITY, -INFINITY, NAN};
    for (int i = 0; i < gm_param_count(spelling); i++)
        for (size_t f = 0; f < GM_COUNT(faults); f++) {
            struct example wrong = *example;
            wrong.params[i] = faults[f];
            if (!gm_family_explain(spelling, rig.ir->arena, wrong.params))
                continue;
            rig.starts.count = 0;
            const struct gm_law *law = example_law(&rig, &wrong, true);
            ck_assert_msg(!draw_on_machine(&rig, law, 1, 1), "%s takes %g for %s", wrong.spelling,
                          faults[f], spelling.params[i].name);
            if (!is_truncated(example))
                ck_assert_double_nan(log_density_at(law, 1));
        }
}
END_TEST

START_TEST(test_normal_resolves_a_bound_far_from_its_mean)
{
    const struct gm_law *law = truncated_law(&rig, law_of("real normal sd", -1e12, 1), 0, INFINITY);
    assert_follows(&(struct example){.spelling = "real exponential rate", .params = {1e12}},
                   draws_of(law, WIDE), DRAWS);
}
END_TEST

/* 1 - 2 X within(-9, -3) is X within(2, 5). */
START_TEST(test_shift_scale_and_truncation)
{
    static const struct example inner[] = {{"real gamma rate", {3, 2}, {2, 5}},
                                           {"real normal sd", {1, 2}, {2, 5}},
                                           {"int poisson mean", {3}, {2, 5}}};
    const struct example *example = &inner[_i];
    const struct gm_law *plain = law_of(example->spelling, example->params[0], example->params[1]);
    const struct gm_law *law = truncated_law(
        &rig, affine_law(&rig, gm_int(rig.ir, 1), hidden(&rig, -2, true), plain), -9, -3);
    double *draws = draws_of(law, WIDE);
    for (size_t i = 0; i < DRAWS; i++)
        draws[i] = (1 - draws[i]) / 2;
    assert_follows(example, draws, DRAWS);

    const double log_kept = gm_family_log_mass(plain->spelling, example->params, example->within);
    const double kernel = reference_log_density(example, 3) - (plain->is_int ? 0 : M_LN2);
    assert_near("the density", log_density_at(law, -5), kernel - log_kept, 1e-12);
    assert_near("the kernel", *evaluate(&rig, gm_law_log_weight(rig.ir, law, real(-5))), kernel,
                1e-12);
    assert_near("outside", log_density_at(law, -1), -INFINITY, 0);
    ck_assert((log_density_at(law, -4) == -INFINITY) == plain->is_int);
    assert_near("the mass", log_mass_of(law, -5, INFINITY),
                gm_family_log_mass(plain->spelling, example->params, (struct gm_range){2, 3}) -
                    log_kept,
                1e-12);
}
END_TEST

/* The work must not double with each one. */
START_TEST(test_many_truncations)
{
    const struct gm_law *law = law_of("real uniform hi", 0, 100);
    for (int i = 1; i <= 60; i++)
        law = truncated_law(&rig, affine_law(&rig, real(-1), NULL, law), 0, INFINITY);
    assert_near("the density", log_density_at(law, 3), -log(40), 1e-13);
    assert_near("the mass", log_mass_of(law, -INFINITY, 10), log(0.25), 1e-13);
}
END_TEST

START_TEST(test_a_scale_of_0_fails)
{
    const struct gm_law *law =
        affine_law(&rig, NULL, hidden(&rig, 0, false), law_of("real normal sd", 0, 1));
    ck_assert_ptr_null(draw_on_machine(&rig, law, 1, 1));
    ck_assert_double_nan(log_density_at(law, 0));
}
END_TEST

static int count_of(const struct gm_expr *e, enum gm_op op)
{
    int count = e->op == op;
    for (int i = 0; i < e->arg_count; i++)
        count += count_of(e->args[i], op);
    return count;
}

START_TEST(test_a_choice_takes_its_branch)
{
    static const struct example pairs[][2] = {
        {{"real normal sd", {1, 2}, {0, INFINITY}}, {"real normal prec", {1, 2}, {-INFINITY, 0}}},
        {{"real gamma rate", {3, 2}, {0, 0}}, {"real gamma scale", {2, 5}, {0, 0}}},
        {{"real normal sd", {1, 2}, {0, 0}}, {"real normal sd", {1, 2}, {3, 4}}},
        {{"real cauchy scale", {1, 2}, {0, 0}}, {"real beta b", {1, 2}, {0.5, 0.7}}},
        {{"int poisson mean", {3}, {0, 0}}, {"int uniform hi", {1, 5}, {0, 0}}},
    };
    const struct example *pair = pairs[_i / 2], *taken = &pair[_i % 2];
    const struct gm_law *law =
        choice_law(&rig, hidden(&rig, _i % 2 ? 0 : 7, true), example_law(&rig, &pair[0], false),
                   example_law(&rig, &pair[1], false));
    double *draws = draws_of(law, WIDE);
    assert_follows(taken, draws, DRAWS);
    assert_near("the density", log_density_at(law, draws[9]),
                log_density_at(example_law(&rig, taken, false), draws[9]), 1e-12);
}
END_TEST

START_TEST(test_like_branches_take_one_draw)
{
    const struct gm_law *law =
        choice_law(&rig, hidden(&rig, 1, true), law_of("real normal sd", 0, 1),
                   affine_law(&rig, real(3), NULL, law_of("real normal var", 2, 3)));
    ck_assert_int_eq(count_of(gm_law_draw(rig.ir, law, &(struct gm_loop){0}, NULL), GM_NORMAL), 1);
}
END_TEST

START_TEST(test_the_branch_not_taken_may_be_invalid)
{
    const struct gm_law *law =
        choice_law(&rig, hidden(&rig, 0, true), law_of("real weibull scale", -1, 1),
                   affine_law(&rig, real(1), real(3), law_of("real point v", 2, 0)));
    ck_assert_double_eq(draws_of(law, WIDE)[0], 7);
    ck_assert_double_eq(*evaluate(&rig, gm_law_is_point(rig.ir, law)), 1);
    assert_near("at the point", log_density_at(law, 7 + 6e-9), 0, 0);
    assert_near("off the point", log_density_at(law, 7 + 8e-9), -INFINITY, 0);
}
END_TEST

/* Each has the probabilities of 1 + binomial(3, 0.5), and 0 for a fifth category. */
START_TEST(test_categorical)
{
    const bool is_log = _i % 2, is_cut = _i / 2;
    double weights[] = {1, 3, 3, 1, 0};
    for (size_t k = 0; is_log && k < 5; k++)
        weights[k] = log(weights[k]) - 1e4;
    const struct gm_law *law =
        family_law(&rig, is_log ? "int categorical log" : "int categorical w", 5,
                   table_of(&rig, 1, 5, weights), NULL);
    law = is_cut ? truncated_law(&rig, law, 2, INFINITY) : law;
    double *draws = draws_of(law, WIDE);
    for (size_t i = 0; i < DRAWS; i++)
        draws[i]--;
    assert_follows(&(struct example){"int binomial p", {3, 0.5}, {is_cut, 3}}, draws, DRAWS);
    assert_near("the density", log_density_at(law, 2), log(3.0 / (8 - is_cut)), 1e-11);
    assert_near("the mass", log_mass_of(law, 2.5, 9), log(4.0 / (8 - is_cut)), 1e-11);
    assert_near("no weight", log_density_at(law, 5), -INFINITY, 0);
    assert_near("no category", log_density_at(law, 6), -INFINITY, 0);
    assert_near("no mass", log_mass_of(law, 5, 9), -INFINITY, 0);
}
END_TEST

START_TEST(test_invalid_weights_fail)
{
    static const double weights[][2] = {{0, 0}, {2, -1}, {1, INFINITY}, {1, NAN}};
    const struct gm_law *law =
        family_law(&rig, "int categorical w", 2, table_of(&rig, 1, 2, weights[_i]), NULL);
    ck_assert_ptr_null(draw_on_machine(&rig, law, 1, 1));
    ck_assert_double_nan(log_density_at(law, 1));
}
END_TEST

/* exp(-x / 2) between 0 and 4 is a truncated geometric, or exponential. */
START_TEST(test_density)
{
    struct gm_ir *ir = rig.ir;
    const struct gm_index *x = _i ? gm_index_new(ir, "x", 0, 9) : gm_candidate_new(ir, "x");
    const struct gm_law density = {.kind = GM_LAW_DENSITY,
                                   .is_int = _i,
                                   .candidate = x,
                                   .log_density = gm_mul(ir, gm_index_value(ir, x), real(-0.5))};
    const struct gm_law *law = truncated_law(&rig, &density, 0, 4);
    ck_assert(!gm_law_is_normalised(law) && gm_law_is_move(law) == !_i);
    /* The last states of many short chains are independent. */
    enum { CHAINS = 4000, STEPS = 16 };
    double *last = draw_on_machine(&rig, law, (size_t)CHAINS * 4 * STEPS, CHAINS);
    ck_assert_ptr_nonnull(last);
    const struct example same[] = {{"real exponential rate", {0.5}, {0, 4}},
                                   {"int geometric p", {-expm1(-0.5)}, {0, 4}}};
    assert_follows(&same[_i], last + CHAINS * (4 * STEPS - 1), CHAINS);
    assert_near("inside", log_density_at(law, 3), -1.5, 0);
    assert_near("outside", log_density_at(law, 5), -INFINITY, 0);
}
END_TEST

TCase *law_tests(void)
{
    TCase *tests = tcase_create("laws");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, test_examples, 0, example_count);
    tcase_add_loop_test(tests, test_log_densities_at_edges, 0, example_count);
    tcase_add_loop_test(tests, test_invalid_parameters_fail, 0, example_count);
    tcase_add_test(tests, test_sums_agree_with_scalar_code);
    tcase_add_test(tests, test_masses_of_small_counts);
    tcase_add_test(tests, test_normal_resolves_a_bound_far_from_its_mean);
    tcase_add_loop_test(tests, test_shift_scale_and_truncation, 0, 3);
    tcase_add_test(tests, test_many_truncations);
    tcase_add_test(tests, test_a_scale_of_0_fails);
    tcase_add_loop_test(tests, test_a_choice_takes_its_branch, 0, 10);
    tcase_add_test(tests, test_like_branches_take_one_draw);
    tcase_add_test(tests, test_the_branch_not_taken_may_be_invalid);
    tcase_add_loop_test(tests, test_categorical, 0, 4);
    tcase_add_loop_test(tests, test_invalid_weights_fail, 0, 4);
    tcase_add_loop_test(tests, test_density, 0, 2);
    return tests;
}
