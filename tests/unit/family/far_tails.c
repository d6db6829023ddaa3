/* Truncations so far out, or so narrow, that the excess over the bound is an exponential whose rate
 * is the slope of the log density there. They are run as laws, on the evaluator. */
#include "rig.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

struct ledge {
    struct example example; /* its range is of the moved values */
    double shift, scale;
    double slope; /* of the log density at the bound: negative at `lo`, positive at `hi` */
};

#define POLE (M_PI * M_PI / 2) /* the rate of the first gamma in a Pólya-gamma's series */

static const struct ledge ledges[] = {
    {{"real normal sd", {0, 1}, {4e7, INFINITY}}, 0, 1, -4e7},
    {{"real normal sd", {-1e200, 1}, {0, INFINITY}}, 0, 1, -1e200},
    {{"real normal var", {0, 4}, {0, INFINITY}}, -1e12, -1, -1e12 / 4},
    {{"real normal sd", {0, 1e300}, {1e-30, 2e-30}}, 0, 1, -1e-9},
    {{"real lognormal sd", {-1e14, 1}, {1, INFINITY}}, 0, 1, -1e14},
    {{"real lognormal sd", {1e15, 1}, {0, 1}}, 0, 1, 1e15},
    {{"real gamma rate", {3, 2}, {5e14, INFINITY}}, 0, 1, -2},
    {{"real gamma rate", {1e14, 1}, {0, 10}}, 0, 1, 1e13},
    {{"real gamma rate", {3, 1}, {0, 2}}, -1e18, 1, -1},
    {{"real inv_gamma scale", {3, 2}, {0, 1e-14}}, 0, 1, 2e28},
    {{"real inv_gamma scale", {1e14, 2}, {5, INFINITY}}, 0, 1, -2e13},
    {{"real root_inv_gamma scale", {3, 2}, {0, 1e-7}}, 0, 1, 4e21},
    {{"real root_inv_gamma scale", {1e14, 2}, {5, INFINITY}}, 0, 1, -4e13},
    {{"real chi_square df", {5}, {1e15, 1e15 + 3}}, 0, 1, -0.5},
    {{"real exponential rate", {3}, {-INFINITY, 0}}, 1e20, -2, 1.5},
    {{"real beta b", {2, 1e15}, {0.5, 1}}, 0, 1, -2e15},
    {{"real beta b", {1e14, 0.5}, {0, 0.1}}, 0, 1, 1e15},
    {{"real student_t scale", {1e14, 0, 1}, {-INFINITY, -1e15}}, 0, 1, 0.1},
    {{"real student_t scale", {1e40, 0, 1}, {1e7, INFINITY}}, 0, 1, -1e7},
    {{"real student_t scale", {4, 0, 1}, {0, 1e-20}}, -1, 3, -5.0 / 37},
    {{"real cauchy scale", {0, 1}, {0, 1e-9}}, -1e10, 1, -2e-10},
    {{"real laplace scale", {0, 1}, {1e15, INFINITY}}, 0, 1, -1},
    {{"real laplace scale", {1e300, 1e-100}, {-INFINITY, 0}}, 0, 1, 1e100},
    {{"real logistic scale", {0, 2}, {1e15, INFINITY}}, 0, 1, -0.5},
    {{"real logistic scale", {1e300, 1e-100}, {-INFINITY, 0}}, 0, 1, 1e100},
    {{"real weibull scale", {2, 1}, {3e7, INFINITY}}, 0, 1, -6e7},
    {{"real weibull scale", {2, 1}, {0, INFINITY}}, -1e200, 1, -2e200},
    {{"real weibull scale", {1e14, 3}, {0, 2}}, 0, 1, 5e13},
    {{"real pareto min", {1e15, 1}, {5, INFINITY}}, 0, 1, -2e14},
    {{"real inv_gaussian shape", {2, 8}, {1e15, INFINITY}}, 0, 1, -1},
    {{"real inv_gaussian shape", {2, 8}, {0, 1e-14}}, 0, 1, 4e28},
    {{"real gig b", {2, 3, 5}, {1e15, INFINITY}}, 0, 1, -1.5},
    {{"real gig b", {2, 3, 5}, {0, 1e-14}}, 0, 1, 2.5e28},
    {{"real f df2", {4, 2e14}, {1e15, INFINITY}}, 0, 1, -2.0 / 21},
    {{"real f df2", {2e14, 4}, {0, 2e-14}}, 0, 1, 2.5e27},
    {{"real gen_gamma power", {3, 1, 2}, {3e7, INFINITY}}, 0, 1, -6e7},
    {{"real gen_gamma power", {5e13, 0.1, 2}, {0, 2}}, 0, 1, 5e13},
    {{"real noncentral_chi_square ncp", {3, 4}, {1e16, INFINITY}}, 0, 1, -0.5 + 1e-8},
    {{"real noncentral_chi_square ncp", {3, 1e28}, {0, 1}}, 0, 1, 5e13},
    {{"real noncentral_t ncp", {1e40, 2}, {1e7, INFINITY}}, 0, 1, -1e7 + 2},
    {{"real noncentral_t ncp", {1e40, 1e14}, {-INFINITY, 1}}, 0, 1, 1e14},
    {{"real polya_gamma z", {1, 0}, {1e14, INFINITY}}, 0, 1, -POLE},
    {{"real polya_gamma z", {2.5, 2}, {0, INFINITY}}, -1e30, 1, -POLE - 2},
    {{"real polya_gamma z", {4, 1}, {0, 1e-14}}, 0, 1, 2e28},
};

static double bound_of(const struct ledge *ledge)
{
    return ledge->slope < 0 ? ledge->example.within.lo : ledge->example.within.hi;
}

/* The probability of an excess up to `excess`. */
static double share_within(const struct ledge *ledge, double excess)
{
    const double width = ledge->example.within.hi - ledge->example.within.lo;
    const double rate = fabs(ledge->slope);
    return expm1(-rate * fmin(fmax(excess, 0), width)) / expm1(-rate * width);
}

static const struct gm_law *law_of(struct rig *rig, const struct ledge *ledge)
{
    struct example whole = ledge->example;
    whole.within = (struct gm_range){0, 0};
    const struct gm_law *law = example_law(rig, &whole, true);
    if (ledge->shift != 0)
        law = affine_law(rig, hidden(rig, ledge->shift, false), hidden(rig, ledge->scale, false),
                         law);
    return truncated_law(rig, law, ledge->example.within.lo, ledge->example.within.hi);
}

/* A draw stands for the reals that round to it. The tolerance is the DKW bound. */
START_TEST(test_draws_round_the_excess)
{
    enum { COUNT = 4000 };
    const struct ledge *ledge = &ledges[_i];
    struct rig rig = rig_new();
    double *draws = draw_on_machine(&rig, law_of(&rig, ledge), COUNT, 10);
    ck_assert_ptr_nonnull(draws);
    const double sign = ledge->slope < 0 ? 1 : -1, bound = sign * bound_of(ledge);
    for (size_t i = 0; i < COUNT; i++)
        draws[i] *= sign;
    gsl_sort(draws, 1, COUNT);
    for (size_t i = 0; i < COUNT; i += 10) {
        const double excess = draws[i] - bound, share = ((double)i + 0.5) / COUNT;
        const double half = (nextafter(draws[i], INFINITY) - draws[i]) / 2;
        ck_assert_double_lt(share_within(ledge, excess - half) - share, dkw_bound(COUNT));
        ck_assert_double_lt(share - share_within(ledge, excess + half), dkw_bound(COUNT));
    }
    rig_free(&rig);
}
END_TEST

START_TEST(test_density_and_mass)
{
    const struct ledge *ledge = &ledges[_i];
    if (!gm_family_is_normalised(spelt(ledge->example.spelling).family))
        return;
    struct rig rig = rig_new();
    const struct gm_law *law = law_of(&rig, ledge);
    const double width = ledge->example.within.hi - ledge->example.within.lo;
    const double rate = fabs(ledge->slope), bound = bound_of(ledge);
    const double x = bound - copysign(fmin(1 / rate, width / 3), ledge->slope);
    const double excess = fabs(x - bound);
    const struct gm_expr *density = gm_law_log_density(rig.ir, law, hidden(&rig, x, false));
    const struct gm_expr *mass = gm_law_log_mass(rig.ir, law, hidden(&rig, fmin(x, bound), false),
                                                 hidden(&rig, fmax(x, bound), false));
    assert_near("the log density", *evaluate(&rig, density),
                log(rate / -expm1(-rate * width)) - rate * excess, 1e-10);
    assert_near("the log mass", *evaluate(&rig, mass), log(share_within(ledge, excess)), 1e-10);
    rig_free(&rig);
}
END_TEST

TCase *far_tail_tests(void)
{
    TCase *tests = tcase_create("far tails");
    tcase_add_loop_test(tests, test_draws_round_the_excess, 0, GM_COUNT(ledges));
    tcase_add_loop_test(tests, test_density_and_mass, 0, GM_COUNT(ledges));
    return tests;
}
