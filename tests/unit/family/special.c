/* Special functions at the edges of the doubles, against identities and limits. */
#include "cases.h"

#include "vm/scalar_functions.h"

#include <gsl/gsl_math.h>
#include <math.h>

static const double sizes[] = {1e-310, 1e-200, 1e-20, 1e-6, 0.3, 7, 15.5, 40, 1e15, 1e200, 1.7e308};

START_TEST(test_digamma)
{
    static const double poles[] = {0, -0.0, -1, -2, -3, -17, -1e15, -1e300, -INFINITY, NAN};
    for (size_t i = 0; i < GM_COUNT(poles); i++)
        ck_assert_double_nan(gm_digamma(poles[i], 0));
    assert_near("at 1", gm_digamma(1, 0), -M_EULER, 1e-15);
    assert_near("at -1/2", gm_digamma(-0.5, 0), 2 - M_EULER - 2 * M_LN2, 1e-15);
    assert_near("near 0", gm_digamma(-1e-300, 0), 1e300, 1e-15);
    assert_near("near -3", gm_digamma(-3 + 0x1p-40, 0), 11.0 / 6 - M_EULER - 0x1p40, 1e-15);
    assert_near("far up", gm_digamma(1e300, 0), log(1e300), 1e-15);
    assert_near("far down", gm_digamma(-1e15 - 0.25, 0), log(1e15) + M_PI, 1e-15);
}
END_TEST

/* B(a, 1) = 1 / a, B(a, 2) = 1 / (a (a + 1)), and n choose 1 is n. */
START_TEST(test_beta_and_choose_identities)
{
    const double a = sizes[_i];
    assert_near("lbeta(a, 1)", gm_log_beta(a, 1), -log(a), 1e-14);
    assert_near("lbeta(2, a)", gm_log_beta(2, a), -log(a) - log1p(a), 1e-14);
    assert_near("lchoose(a, 1)", gm_log_choose(a, 1), a < 1 ? -INFINITY : log(a), 1e-14);
}
END_TEST

START_TEST(test_beta_and_choose_limits)
{
    assert_near("unequal", gm_log_beta(1e-200, 1e200), log(1e200), 1e-15);
    assert_near("tiny", gm_log_beta(1e-300, 1e-300), log(2e300), 1e-15);
    assert_near("huge", gm_log_beta(1e308, 1e308), -2 * M_LN2 * 1e308, 1e-15);
    assert_near("few of many", gm_log_choose(1e300, 20), 20 * log(1e300) - lgamma(21), 1e-15);
    /* The slope in k at 0 is a harmonic number. */
    assert_near("a tiny k", gm_log_choose(3, 1e-20) * 1e20, 11.0 / 6, 1e-15);
}
END_TEST

static double log_mass_of(const char *spelling, double a, double b, double lo, double hi)
{
    return gm_family_log_mass(spelt(spelling), (double[]){a, b, 1}, (struct gm_range){lo, hi});
}

START_TEST(test_extreme_masses)
{
    assert_near("a tiny a", log_mass_of("real beta b", 1e-20, 1, 1e-6, 1), log(1e-20 * log(1e6)),
                1e-14);
    assert_near("a tiny size", log_mass_of("int negative_binomial p", 1e-20, 0.5, 1, INFINITY),
                log(1e-20 * M_LN2), 1e-14);
    /* The median of a gamma is 1/3 under its mean. */
    assert_near("a huge shape", log_mass_of("real gamma rate", 1e14, 1, 0, 1e14),
                log(0.5 + 1 / (3e7 * sqrt(2 * M_PI))), 1e-14);
    assert_near("huge shapes", log_mass_of("real beta b", 1e40, 1e40, 0, 0.5), -M_LN2, 1e-14);
    assert_near("a sliver", log_mass_of("real uniform hi", 0, 1e300, 0, 1e-300), -2 * log(1e300),
                1e-14);
    assert_near("a power", log_mass_of("real weibull scale", 5, 1, 0, 1e-100), 5 * log(1e-100),
                1e-14);
    assert_near("a huge df", log_mass_of("real student_t scale", 1e308, 0, 2, INFINITY),
                log(erfc(M_SQRT2) / 2), 1e-14);
}
END_TEST

TCase *special_tests(void)
{
    TCase *tests = tcase_create("special");
    tcase_add_test(tests, test_digamma);
    tcase_add_loop_test(tests, test_beta_and_choose_identities, 0, GM_COUNT(sizes));
    tcase_add_test(tests, test_beta_and_choose_limits);
    tcase_add_test(tests, test_extreme_masses);
    return tests;
}
