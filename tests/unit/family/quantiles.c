/* Quantiles, and the forms of masses. Both are held to the scalar code's masses, which scalars.c
 * holds to the reference densities. */
#include "rig.h"

#include "family/quantile.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

static double quantile_of(const struct example *example, double p)
{
    return gm_window_quantile(spelt(example->spelling), example->params,
                              (struct gm_window){0, 1, range_of(example)}, p);
}

static double log_share(const struct example *example, double lo, double hi)
{
    return gm_window_log_mass(spelt(example->spelling), example->params,
                              (struct gm_window){0, 1, range_of(example)},
                              (struct gm_range){lo, hi});
}

/* The nearer tail passes its target within 1e-12 of the quantile, or for an int within 1. The
 * masses are themselves good to 1e-9. */
START_TEST(test_quantiles_invert_masses)
{
    static const double chances[] = {1e-200, 1e-9, 0.03, 0.5, 0.81, 1 - 0x1p-30};
    const struct example *example = &examples[_i];
    const bool is_int = spelt(example->spelling).family->is_int;
    for (const double *p = chances; p < chances + GM_COUNT(chances); p++) {
        const double x = fmax(fmin(quantile_of(example, *p), DBL_MAX), -DBL_MAX);
        ck_assert_msg(!isnan(quantile_of(example, *p)), "%s at %g", example->spelling, *p);
        const double gap = is_int ? 0.5 : fabs(x) * 1e-12 + DBL_MIN;
        const bool is_upper = *p > 0.5;
        const double inner = is_upper ? log_share(example, x + gap, INFINITY)
                                      : log_share(example, -INFINITY, x - gap);
        const double outer = is_upper ? log_share(example, x - gap, INFINITY)
                                      : log_share(example, -INFINITY, x + gap);
        const double target = log(is_upper ? 1 - *p : *p), slack = is_int ? 1e-7 : 1e-9;
        ck_assert_msg(inner <= target + slack && target <= outer + slack,
                      "%s at %g is %.17g, with log tails of %.12g to %.12g for %.12g",
                      example->spelling, *p, x, inner, outer, target);
    }
}
END_TEST

START_TEST(test_quantiles_agree_with_closed_forms)
{
    const double p = (double[]){1e-100, 1e-7, 0.2, 0.6, 1 - 0x1p-40}[_i];
    const struct {
        struct example example;
        double quantile;
    } known[] = {
        {{"real exponential rate", {3}, {0, 0}}, -log1p(-p) / 3},
        {{"real logistic scale", {0, 2}, {0, 0}}, 2 * (log(p) - log1p(-p))},
        {{"real weibull scale", {2, 3}, {0, 0}}, 3 * sqrt(-log1p(-p))},
        {{"real f df2", {2, 2}, {0, 0}}, p / (1 - p)},
        {{"real noncentral_t ncp", {2, 0}, {0, 0}}, (2 * p - 1) / sqrt(2 * p * (1 - p))},
        {{"real noncentral_chi_square ncp", {2, 0}, {0, 0}}, -2 * log1p(-p)},
        {{"real normal sd", {0, 1}, {-1e6, 1e6}}, gsl_cdf_ugaussian_Pinv(p)},
        {{"real exponential rate", {1}, {5000, INFINITY}}, 5000 - log1p(-p)},
    };
    for (size_t i = 0; i < GM_COUNT(known); i++)
        assert_near(known[i].example.spelling,
                    quantile_of(&known[i].example, p) / known[i].quantile, 1, 1e-12);
}
END_TEST

/* Each way that the ends can be known, in both tails, across the middle and in a thin range. A log
 * near 0 must keep its own digits, so the tolerance is a share of the log. */
START_TEST(test_mass_forms)
{
    const struct example *example = &examples[_i];
    const struct gm_spelling spelling = spelt(example->spelling);
    if (!spelling.family->mass_form || is_truncated(example))
        return;
    const double low = quantile_of(example, 1e-30), middle = quantile_of(example, 0.4);
    const double high = quantile_of(example, 1 - 1e-12), most = quantile_of(example, 0.9);
    const struct gm_range ranges[] = {{-INFINITY, low},  {low, INFINITY},
                                      {-INFINITY, high}, {high, INFINITY},
                                      {low, middle},     {middle, most},
                                      {most, high},      {middle, middle + fabs(middle) * 1e-9},
                                      {most, middle},    {-1e9, 0.5},
                                      {-INFINITY, -1},   {-INFINITY, INFINITY}};
    for (size_t i = 0; i < 2 * GM_COUNT(ranges); i++) {
        struct rig rig = rig_new();
        const struct gm_range range = ranges[i / 2];
        const struct gm_expr *lo =
            i % 2 ? hidden(&rig, range.lo, false) : gm_real(rig.ir, range.lo);
        const struct gm_expr *hi =
            i % 2 ? hidden(&rig, range.hi, false) : gm_real(rig.ir, range.hi);
        const double actual =
            *evaluate(&rig, gm_law_log_mass(rig.ir, example_law(&rig, example, true), lo, hi));
        const double expected = gm_family_log_mass(spelling, example->params, range);
        ck_assert_msg(actual == expected || fabs(actual / expected - 1) < 1e-10,
                      "%s from %g to %g is %.17g, but should be %.17g", example->spelling, range.lo,
                      range.hi, actual, expected);
        rig_free(&rig);
    }
}
END_TEST

TCase *quantile_tests(void)
{
    TCase *tests = tcase_create("quantiles");
    tcase_add_loop_test(tests, test_quantiles_invert_masses, 0, example_count);
    tcase_add_loop_test(tests, test_quantiles_agree_with_closed_forms, 0, 5);
    tcase_add_loop_test(tests, test_mass_forms, 0, example_count);
    return tests;
}
