/* polya_gamma has no distribution function to test against, but it has a Laplace transform. */
#include "family/polya_gamma.h"
#include "cases.h"

#include <math.h>

static const double settings[][2] = {
    {1, 0},  {1, 1.5}, {1, -12}, {1, 1000}, {0.001, 0.5}, {0.4, 0},  {2, 0.1}, {3, 2},   {7.5, 0},
    {40, 3}, {100, 0}, {500, 2}, {1e6, 14}, {1e9, 9},     {1e9, 50}, {3e4, 1}, {1e15, 3}};

static double log_cosh(double x)
{
    return x + log1p(exp(-2 * x)) - M_LN2;
}

/* log E exp(-t X). */
static double log_transform(double b, double z, double t)
{
    const long double from = fabs(z) / 2, to = sqrtl(from * from + t / 2);
    return (double)(b * (from - to + log1pl(expl(-2 * from)) - log1pl(expl(-2 * to))));
}

/* At three arguments on the scale of the spread, within 5 standard errors. */
START_TEST(test_laplace_transform)
{
    const int count = settings[_i][0] < 10 ? 100000 : 10000;
    const double b = settings[_i][0], z = settings[_i][1];
    const double scale = sqrt((24 + 2 * pow(fabs(z), 3)) / fmax(b, 1));
    const double t[] = {0.2 * scale, 0.5 * scale, (b < 10 ? 5 : 1) * scale};
    double sums[GM_COUNT(t)] = {0}, logs[GM_COUNT(t)];
    for (size_t j = 0; j < GM_COUNT(t); j++)
        logs[j] = log_transform(b, z, t[j]);
    const struct gm_spelling spelling = spelt("real polya_gamma z");
    struct gm_stream stream = gm_stream_seeded(4);
    for (int i = 0; i < count; i++) {
        const double x = gm_family_draw(spelling, &stream, settings[_i]);
        for (size_t j = 0; j < GM_COUNT(t); j++)
            sums[j] += exp(-t[j] * x - logs[j]);
    }
    for (size_t j = 0; j < GM_COUNT(t); j++) {
        const double variance = expm1(log_transform(b, z, 2 * t[j]) - 2 * logs[j]);
        ck_assert_double_eq_tol(sums[j] / count, 1, 5 * sqrt(variance / count));
    }
}
END_TEST

START_TEST(test_fits_lie_under_the_rate_of_jumps_and_hats_over_it)
{
    for (int step = -12000; step < 8000; step++) {
        const double chance = gm_polya_gamma_jump_chance(_i, exp(step / 1000.0));
        ck_assert_msg(chance >= 0 && chance <= 1, "%g at step %d", chance, step);
    }
}
END_TEST

START_TEST(test_log_density_is_the_tilt)
{
    const struct gm_spelling spelling = spelt("real polya_gamma z");
    ck_assert(!gm_family_is_normalised(spelling.family));
    assert_near("the tilt", gm_family_log_density(spelling, (double[]){3, -2}, 0.7),
                3 * log(cosh(1)) - 4 * 0.7 / 2, 1e-14);
    assert_near("a far tilt", gm_family_log_density(spelling, (double[]){1, 4000}, 1e-4),
                log_cosh(2000) - 800, 1e-14);
}
END_TEST

/* The density of four times a draw, up to a constant, by its alternating series (Polson, Scott and
 * Windle 2013). In long doubles it holds up to x = 25 or so. */
static long double series_density(double b, double z, long double x)
{
    long double sum = 0, weight = 1;
    for (int n = 0; n < 80; n++) {
        sum += weight * (2 * n + b) * expl(-(2 * n + b) * (2 * n + b) / (2 * x) - z * z * x / 8);
        weight *= -(n + b) / (n + 1);
    }
    return sum / (x * sqrtl(x));
}

/* Each has next to no mass below `from`. */
static const struct {
    struct example example;
    double from;
} truncations[] = {
    {{"real polya_gamma z", {1, 0}, {3, 5}}, 3},
    {{"real polya_gamma z", {1, 2}, {0, 0.004}}, 0.002},
    {{"real polya_gamma z", {0.001, 0}, {0.01, 2}}, 0.01},
    {{"real polya_gamma z", {0.3, 1}, {2, 2.001}}, 2},
    {{"real polya_gamma z", {7.5, -3}, {2.5, 4}}, 2.5},
    {{"real polya_gamma z", {30, 0}, {0, 3}}, 2},
    {{"real polya_gamma z", {2, 60}, {0.05, 0.06}}, 0.05},
};

/* The share below each point of a grid, by the midpoint rule, within the DKW bound. */
START_TEST(test_truncated_draws_follow_the_series)
{
    enum { COUNT = 3000, CELLS = 1000 };
    const struct example *example = &truncations[_i].example;
    const double from = truncations[_i].from, step = log(example->within.hi / from) / CELLS;
    long double below[CELLS], total = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        const long double x = 4 * from * exp((cell + 0.5) * step);
        total += x * series_density(example->params[0], example->params[1], x);
        below[cell] = total;
    }
    int counts[CELLS] = {0}, sum = 0;
    struct gm_stream stream = gm_stream_seeded(5);
    for (int i = 0; i < COUNT; i++) {
        const double x =
            draw_within(spelt(example->spelling), &stream, example->params, example->within);
        ck_assert(gm_range_has(example->within, x));
        counts[(int)gm_range_clamp((struct gm_range){0, CELLS - 1}, log(x / from) / step)]++;
    }
    for (int cell = 0; cell < CELLS; cell++) {
        sum += counts[cell];
        ck_assert_double_eq_tol((double)sum / COUNT, (double)(below[cell] / total),
                                dkw_bound(COUNT));
    }
}
END_TEST

TCase *polya_gamma_tests(void)
{
    TCase *tests = tcase_create("polya_gamma");
    tcase_add_loop_test(tests, test_fits_lie_under_the_rate_of_jumps_and_hats_over_it, 0, 2);
    tcase_add_loop_test(tests, test_laplace_transform, 0, GM_COUNT(settings));
    tcase_add_test(tests, test_log_density_is_the_tilt);
    tcase_add_loop_test(tests, test_truncated_draws_follow_the_series, 0, GM_COUNT(truncations));
    return tests;
}
