/* Laws of vectors and matrices, by their marginals, and the linear algebra under them. */
#include "rig.h"

#include "ir/matrix_calls.h"

#include <gsl/gsl_randist.h>
#include <math.h>

enum { DRAWS = 16000, WIDE = 500, N = 3, CELLS = N * N };

/* S has the determinant 36, and is asymmetric by rounding. */
static const double S[] = {4, 2, -2, 2 + 3e-14, 10, 2, -2, 2, 3};
static const double S_factor[] = {2, 0, 0, 1, 3, 0, -1, 1, 1};
static const double S_inverse[] = {26 / 36.0,  -10 / 36.0, 24 / 36.0,  -10 / 36.0, 8 / 36.0,
                                   -12 / 36.0, 24 / 36.0,  -12 / 36.0, 1};

static struct rig rig;

static void set_up(void)
{
    rig = rig_new();
}

static void tear_down(void)
{
    rig_free(&rig);
}

static const struct gm_expr *vector(const double *values)
{
    return table_of(&rig, 1, N, values);
}

static const struct gm_expr *matrix(const double *values)
{
    return table_of(&rig, 2, N, values);
}

static const double *draws_of(const struct gm_law *law)
{
    const double *draws = draw_on_machine(&rig, law, DRAWS, WIDE);
    ck_assert_ptr_nonnull(draws);
    return draws;
}

static double log_density_at(const struct gm_law *law, const double *value)
{
    return *evaluate(&rig, gm_law_log_density(rig.ir, law, table_of(&rig, law->rank, N, value)));
}

/* Holds a weighted sum of the `size` elements of each draw to a scalar distribution. */
static void assert_marginal(const double *draws, size_t size, const double *weights,
                            const char *spelling, double first, double second)
{
    double *sums = gm_arena_doubles(rig.ir->arena, DRAWS);
    for (size_t i = 0; i < DRAWS * size; i++)
        sums[i / size] += weights[i % size] * draws[i];
    assert_follows(&(struct example){.spelling = spelling, .params = {first, second}}, sums, DRAWS);
}

/* Each spelling is the normal of mean (1, -2, 3) and covariance S. */
START_TEST(test_mvnormal)
{
    static const double mean[] = {1, -2, 3}, info[] = {118 / 36.0, -62 / 36.0, 156 / 36.0};
    struct gm_law *law = family_law(&rig, _i ? "real mvnormal prec" : "real mvnormal cov", N,
                                    vector(_i == 2 ? info : mean), matrix(_i ? S_inverse : S));
    if (_i == 2)
        law->spelling = gm_plain_spelling(&gm_mvnormal_info_family);
    const double *draws = draws_of(law);
    assert_marginal(draws, N, (double[]){1, 0, 0}, "real normal var", 1, 4);
    assert_marginal(draws, N, (double[]){0, 0, 1}, "real normal var", 3, 3);
    assert_marginal(draws, N, (double[]){1, -1, 2}, "real normal var", 9, 6);
    /* Three from the mean along the last axis, where the precision is 1. */
    assert_near("the density", log_density_at(law, (double[]){1, -2, 6}),
                -4.5 - log(6) - 1.5 * log(2 * M_PI), 1e-12);
}
END_TEST

/* A weighted sum of the elements is a t, whose scale is the sd of the normal's sum. */
START_TEST(test_mv_student_t)
{
    struct gm_law *law = family_law(&rig, _i ? "real mv_student_t prec" : "real mv_student_t scale",
                                    N, gm_real(rig.ir, 1), vector((double[]){1, -2, 3}));
    law->params[2] = matrix(_i ? S_inverse : S);
    const double *draws = draws_of(law);
    assert_marginal(draws, N, (double[]){1, 0, 0}, "real cauchy scale", 1, 2);
    assert_marginal(draws, N, (double[]){1, -1, 2}, "real cauchy scale", 9, sqrt(6));
    law->params[0] = gm_real(rig.ir, 5);
    assert_near("the density", log_density_at(law, (double[]){1, -2, 6}),
                lgamma(4) - lgamma(2.5) - 1.5 * log(5 * M_PI) - log(6) - 4 * log1p(9 / 5.0), 1e-12);
}
END_TEST

/* Two of three leave out an item in either of two orders. */
START_TEST(test_sample)
{
    const double w[] = {1, _i ? 1e-30 : 2, 5}, total = w[0] + w[1] + w[2];
    const struct gm_law *law = family_law(&rig, "int sample n", N, vector(w), gm_int(rig.ir, 2));
    const double *draws = draws_of(law);
    for (size_t out = 0; out < N; out++) {
        const double a = w[(out + 1) % N], b = w[(out + 2) % N];
        const double chance = a * b / total * (1 / (b + w[out]) + 1 / (a + w[out]));
        double value[] = {1, 1, 1}, only[N] = {0};
        value[out] = 0;
        only[out] = 1;
        assert_near("the density", log_density_at(law, value), log(chance), 1e-12);
        assert_marginal(draws, N, only, "int bernoulli p", fmax(1 - chance, 0), 0);
    }
    assert_marginal(draws, N, (double[]){1, 1, 1}, "int uniform hi", 2, 2);
    assert_near("too few", log_density_at(law, (double[]){1, 0, 0}), -INFINITY, 0);
}
END_TEST

/* The other two are a beta, by the form and by the scalar code. */
START_TEST(test_dirichlet_with_a_zero)
{
    const struct example beta = {.spelling = "real beta b", .params = {2, _i ? 3e4 : 3}};
    const struct gm_law *law =
        family_law(&rig, "real dirichlet alpha", N, vector((double[]){2, 0, beta.params[1]}), NULL);
    const double *draws = draws_of(law);
    assert_marginal(draws, N, (double[]){1, 0, 0}, beta.spelling, 2, beta.params[1]);
    assert_marginal(draws, N, (double[]){0, 1, 0}, "int uniform hi", 0, 0);
    assert_near("the density", log_density_at(law, (double[]){0.25, 0, 0.75}),
                reference_log_density(&beta, 0.25), 1e-12);
    assert_near("off the face", log_density_at(law, (double[]){0.25, 0.25, 0.5}), -INFINITY, 0);
}
END_TEST

START_TEST(test_dirichlet)
{
    static const double alphas[][N] = {{2, 0.5, 4}, {0.001, 0.002, 0.0005}, {1e9, 2e9, 1e9}};
    const double *alpha = alphas[_i], total = alpha[0] + alpha[1] + alpha[2];
    const struct gm_law *law = family_law(&rig, "real dirichlet alpha", N, vector(alpha), NULL);
    const double *draws = draws_of(law);
    assert_marginal(draws, N, (double[]){1, 0, 0}, "real beta b", alpha[0], total - alpha[0]);
    assert_marginal(draws, N, (double[]){0, 0, 1}, "real beta b", alpha[2], total - alpha[2]);
    ck_assert(isfinite(log_density_at(law, draws)));
    const double value[] = {0.25, 0.5, 0.25};
    long double expected = lgammal(total);
    for (size_t i = 0; i < N; i++)
        expected += (alpha[i] - 1) * logl(value[i]) - lgammal(alpha[i]);
    assert_near("the density", log_density_at(law, value), (double)expected, 1e-8);
    assert_near("off the simplex", log_density_at(law, (double[]){0.3, 0.3, 0.3}), -INFINITY, 0);
}
END_TEST

START_TEST(test_multinomial)
{
    const double n = _i ? 1e10 : 10, weights[] = {3, 1, 4};
    const struct gm_law *law =
        family_law(&rig, "int multinomial w", N, gm_int(rig.ir, n), vector(weights));
    const double *draws = draws_of(law);
    assert_marginal(draws, N, (double[]){0, 1, 0}, "int binomial p", n, 0.125);
    assert_marginal(draws, N, (double[]){1, 0, 1}, "int binomial p", n, 0.875);
    assert_near("the density", log_density_at(law, (double[]){4, 0, 6}),
                _i ? -INFINITY : gsl_ran_multinomial_lnpdf(N, weights, (unsigned[]){4, 0, 6}),
                1e-13);
}
END_TEST

/* The textbook formula, from the determinants and the trace of scale^-1 value. GSL 2.7's is wrong:
 * its multivariate gamma function starts half a step too high. */
static double wishart_log_density(double df, double value_det, double scale_det, double trace)
{
    const double log_gamma =
        1.5 * log(M_PI) + lgamma(df / 2) + lgamma((df - 1) / 2) + lgamma((df - 2) / 2);
    return ((df - N - 1) * log(value_det) - trace - df * (N * M_LN2 + log(scale_det))) / 2 -
           log_gamma;
}

static const double diagonal[] = {4, 0, 0, 0, 9, 0, 0, 0, 16};

/* a' W a is a' S a times a chi-square. Near the least df, many draws round to singular. */
START_TEST(test_wishart)
{
    const double df = _i ? 2.01 : 5.5;
    const struct gm_law *law =
        family_law(&rig, "real wishart scale", N, gm_real(rig.ir, df), matrix(S));
    const double *draws = draws_of(law);
    assert_marginal(draws, CELLS, (double[CELLS]){[8] = 1}, "real gamma scale", df / 2, 2 * 3);
    assert_marginal(draws, CELLS, (double[]){1, -1, 2, -1, 1, -2, 2, -2, 4}, "real gamma scale",
                    df / 2, 2 * 6);
    for (size_t i = 0; i < 10; i++)
        ck_assert(isfinite(log_density_at(law, draws + i * CELLS)));
    assert_near("the density", log_density_at(law, diagonal),
                wishart_log_density(df, 576, 36, (4 * 26 + 9 * 8) / 36.0 + 16), 1e-12);
    assert_near("not definite", log_density_at(law, (double[CELLS]){1}), -INFINITY, 0);
}
END_TEST

START_TEST(test_inv_wishart)
{
    const struct gm_expr *df = gm_real(rig.ir, 7);
    const double *draws = draws_of(family_law(&rig, "real inv_wishart scale", N, df, matrix(S)));
    assert_marginal(draws, CELLS, (double[CELLS]){1}, "real inv_gamma scale", 2.5, 4 / 2.0);
    assert_marginal(draws, CELLS, (double[]){1, -1, 2, -1, 1, -2, 2, -2, 4}, "real inv_gamma scale",
                    2.5, 6 / 2.0);
    /* The Wishart's density at the inverse, and the Jacobian det(value)^-(N + 1). */
    const struct gm_law *law = family_law(&rig, "real inv_wishart scale", N, df, matrix(diagonal));
    assert_near("the density", log_density_at(law, S_inverse),
                wishart_log_density(7, 36, 1 / 576.0, 4 * 4 + 9 * 10 + 16 * 3) + (N + 1) * log(36),
                1e-12);
}
END_TEST

START_TEST(test_choice_of_vectors)
{
    const struct gm_law *law = choice_law(
        &rig, hidden(&rig, 0, true),
        family_law(&rig, "real dirichlet alpha", N, vector((double[]){-1, 1, 1}), NULL),
        family_law(&rig, "real mvnormal cov", N, vector((double[]){1, 2, 3}), matrix(S)));
    assert_marginal(draws_of(law), N, (double[]){0, 1, 0}, "real normal var", 2, 10);
}
END_TEST

START_TEST(test_invalid_parameters_fail)
{
    const double zeros[N] = {0};
    const struct gm_law *laws[] = {
        family_law(&rig, "real dirichlet alpha", N, vector(zeros), NULL),
        family_law(&rig, "int multinomial w", N, gm_int(rig.ir, 3), vector(zeros)),
        family_law(&rig, "int multinomial w", N, gm_int(rig.ir, -3), vector(S)),
        family_law(&rig, "int sample n", N, vector((double[]){1, 0, 1}), gm_int(rig.ir, 3)),
        family_law(&rig, "real wishart scale", N, gm_real(rig.ir, 2), matrix(S)),
        family_law(&rig, "real mvnormal cov", N, vector((double[]){0, INFINITY, 0}), matrix(S)),
        family_law(&rig, "real mvnormal cov", N, vector(zeros), matrix(S_factor)),
    };
    ck_assert_ptr_null(draw_on_machine(&rig, laws[_i], 1, 1));
    ck_assert_double_nan(log_density_at(laws[_i], diagonal));
}
END_TEST

static void assert_row(const struct gm_expr *row, size_t size, const double *expected)
{
    ck_assert_uint_eq(row->size, size);
    const double *values = evaluate(&rig, row);
    for (size_t i = 0; i < size; i++)
        assert_near("an element", values[i], expected[i], 1e-12);
}

START_TEST(test_linear_algebra)
{
    struct gm_ir *ir = rig.ir;
    assert_row(gm_cholesky(ir, matrix(S), N), CELLS, S_factor);
    assert_row(gm_inverse(ir, matrix(S), N), CELLS, S_inverse);
    assert_row(gm_solve(ir, matrix(S), N, matrix(S)), CELLS, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1});
    /* It needs pivoting, its rows differ widely in size, and its determinant is 6. */
    const double shuffle[] = {0, 2e-30, 0, 0, 0, 3e30, 1, 0, 0};
    assert_row(gm_solve(ir, matrix(shuffle), N, vector((double[]){4e-30, 9e30, 1})), N,
               (double[]){1, 2, 3});
    assert_near("log_det", *evaluate(&rig, gm_log_det(ir, matrix(shuffle), N)), log(6), 1e-13);
}
END_TEST

START_TEST(test_linear_algebra_fails)
{
    struct gm_ir *ir = rig.ir;
    static const double singular[] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
    static const double indefinite[] = {1, 2, 0, 2, 1, 0, 0, 0, 1};
    static const double flat[] = {0.1, 0.1, 0, 0.1, 0.1, 0, 0, 0, 1};
    static const double with_nan[] = {NAN, 0, 0, 0, 1, 0, 0, 0, 1};
    const struct gm_expr *failures[] = {
        gm_inverse(ir, matrix(singular), N), gm_solve(ir, matrix(flat), N, vector(S)),
        gm_inverse(ir, matrix(with_nan), N), gm_log_det(ir, matrix(indefinite), N),
        gm_log_det(ir, matrix(with_nan), N), gm_cholesky(ir, matrix(indefinite), N),
        gm_cholesky(ir, matrix(flat), N),    gm_cholesky(ir, matrix(with_nan), N),
        gm_cholesky(ir, matrix(S_factor), N)};
    for (size_t i = 0; i < GM_COUNT(failures); i++)
        ck_assert_msg(isnan(*evaluate(&rig, failures[i])), "number %zu gave a number", i);
    assert_near("log_det", *evaluate(&rig, gm_log_det(ir, matrix(flat), N)), -INFINITY, 0);
}
END_TEST

TCase *array_tests(void)
{
    TCase *tests = tcase_create("arrays");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, test_mvnormal, 0, 3);
    tcase_add_loop_test(tests, test_mv_student_t, 0, 2);
    tcase_add_loop_test(tests, test_sample, 0, 2);
    tcase_add_loop_test(tests, test_dirichlet_with_a_zero, 0, 2);
    tcase_add_loop_test(tests, test_dirichlet, 0, 3);
    tcase_add_loop_test(tests, test_multinomial, 0, 2);
    tcase_add_loop_test(tests, test_wishart, 0, 2);
    tcase_add_test(tests, test_inv_wishart);
    tcase_add_test(tests, test_choice_of_vectors);
    tcase_add_loop_test(tests, test_invalid_parameters_fail, 0, 7);
    tcase_add_test(tests, test_linear_algebra);
    tcase_add_test(tests, test_linear_algebra_fails);
    return tests;
}
