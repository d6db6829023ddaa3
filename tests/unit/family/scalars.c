/* The C functions of the scalar families. */
#include "cases.h"

#include "family/samplers.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double *draw_many(const struct example *example, size_t count)
{
    const struct gm_spelling spelling = spelt(example->spelling);
    struct gm_stream stream = gm_stream_seeded(1);
    double *draws = calloc(count, sizeof *draws);
    for (size_t i = 0; i < count; i++)
        draws[i] = is_truncated(example)
                       ? draw_within(spelling, &stream, example->params, example->within)
                       : gm_family_draw(spelling, &stream, example->params);
    return draws;
}

START_TEST(test_draws)
{
    const size_t count = is_truncated(&examples[_i]) ? 10000 : 50000;
    double *draws = draw_many(&examples[_i], count);
    assert_follows(&examples[_i], draws, count);
    free(draws);
}
END_TEST

/* The reference itself cancels to about 1e-19 of the log factorials in it. */
static double tolerance_of(const struct example *example, double x)
{
    const double largest = fmax(fmax(example->params[0], example->params[1]), fabs(x));
    return 1e-11 + 2e-17 * fmin(largest, 1e11);
}

START_TEST(test_log_densities)
{
    const struct example *example = &examples[_i];
    double *draws = draw_many(example, 20);
    for (size_t i = 0; i < 20; i++)
        assert_near(example->spelling,
                    gm_family_log_density(spelt(example->spelling), example->params, draws[i]),
                    reference_log_density(example, draws[i]), tolerance_of(example, draws[i]));
    free(draws);
}
END_TEST

/* The reference density across a cell, as a share of `log_mass`. */
struct cell {
    const struct example *example;
    long double lo, hi;
    double log_mass;
};

static double integrand(double t, void *data)
{
    const struct cell *cell = data;
    if (cell->lo * cell->hi <= 0) {
        const long double span = asinhl(cell->hi) - asinhl(cell->lo),
                          s = asinhl(cell->lo) + t * span;
        return exp(reference_log_density(cell->example, sinhl(s)) - cell->log_mass +
                   (double)logl(span * coshl(s)));
    }
    const long double span = copysignl(
                          log1pl((cell->hi - cell->lo) / fminl(fabsl(cell->lo), fabsl(cell->hi))),
                          cell->lo),
                      x = cell->lo * expl(t * span);
    return exp(reference_log_density(cell->example, x) - cell->log_mass + (double)logl(x * span));
}

static double reference_share(const struct example *example, double lo, double hi, double log_mass)
{
    const bool is_int = spelt(example->spelling).family->is_int;
    double share = 0, error;
    if (is_int && hi - lo < 3000) {
        for (int step = 0; step <= (int)(hi - lo); step++)
            share += exp(reference_log_density(example, lo + step) - log_mass);
        return share;
    }
    /* So many counts sum to their integral, but for a few that may be steep. */
    if (is_int) {
        share = reference_share(example, lo, lo + 2000, log_mass);
        lo += 2001;
    }
    struct cell cell = {example, lo - is_int / 2.0L, hi + is_int / 2.0L, log_mass};
    gsl_integration_workspace *room = gsl_integration_workspace_alloc(100);
    double integral;
    gsl_integration_qag(&(gsl_function){integrand, &cell}, 0, 1, 1e-7, 0, 100, GSL_INTEG_GAUSS21,
                        room, &integral, &error);
    gsl_integration_workspace_free(room);
    return share + integral;
}

START_TEST(test_masses)
{
    const struct example *example = &examples[_i];
    const struct gm_spelling spelling = spelt(example->spelling);
    double *draws = draw_many(example, 200);
    gsl_sort(draws, 1, 200);
    for (size_t i = 0; i + 33 < 200; i += 33) {
        /* The quadrature cannot follow a beta into its pole at 1. */
        const double top = strcmp(spelling.family->name, "beta") == 0 ? 0.999 : INFINITY;
        const struct gm_range cell = {fmin(draws[i], top), fmin(draws[i + 33], top)};
        const double log_mass = gm_family_log_mass(spelling, example->params, cell);
        if (spelling.family->is_int || cell.lo < cell.hi)
            assert_near(example->spelling, reference_share(example, cell.lo, cell.hi, log_mass), 1,
                        1e-6);
    }
    assert_near(
        "the whole mass",
        gm_family_log_mass(spelling, example->params, (struct gm_range){-INFINITY, INFINITY}), 0,
        1e-15);
    free(draws);
}
END_TEST

static double cdf_of(const char *spelling, double a, double b, double x)
{
    return exp(
        gm_family_log_mass(spelt(spelling), (double[]){a, b, 1}, (struct gm_range){-INFINITY, x}));
}

START_TEST(test_distribution_functions_agree_with_gsl)
{
    const double x = 0.15 + 0.4 * _i;
    assert_near("normal", cdf_of("real normal sd", 1, 2, x), gsl_cdf_gaussian_P(x - 1, 2), 1e-13);
    assert_near("gamma", cdf_of("real gamma scale", 2.5, 0.7, x), gsl_cdf_gamma_P(x, 2.5, 0.7),
                1e-13);
    assert_near("beta", cdf_of("real beta b", 3, 0.7, x / 4), gsl_cdf_beta_P(x / 4, 3, 0.7), 1e-13);
    assert_near("t", cdf_of("real student_t scale", 4, 2, x), gsl_cdf_tdist_P(x - 2, 4), 1e-13);
    assert_near("poisson", cdf_of("int poisson mean", 4, 0, _i), gsl_cdf_poisson_P(_i, 4), 1e-13);
    assert_near("binomial", cdf_of("int binomial p", 9, 0.4, _i), gsl_cdf_binomial_P(_i, 0.4, 9),
                1e-13);
}
END_TEST

/* Where no draw goes, and where the series of a noncentral chi-square gives way to an integral. */
START_TEST(test_masses_in_tails)
{
    static const struct example tails[] = {
        {"real gig b", {1.5, 2, 3}, {300, 400}},
        {"real gig b", {1.5, 2, 3}, {1e-4, 1e-3}},
        {"real f df2", {5, 8}, {1e-300, 1e-295}},
        {"real gen_gamma power", {2, 1, 3}, {1e-120, 1e-110}},
        {"real noncentral_chi_square ncp", {3, 5}, {1990, 2010}},
        {"real noncentral_chi_square ncp", {3, 5}, {5000, 5100}},
        {"real noncentral_chi_square ncp", {3, 2500}, {2400, 2550}},
        {"real noncentral_chi_square ncp", {0.5, 2500}, {1e-9, 1e-3}},
        {"real noncentral_t ncp", {5, 1.5}, {1e30, 1e31}},
        {"real noncentral_t ncp", {5, 1.5}, {-1e90, -1e89}},
        {"real noncentral_t ncp", {4, 60}, {0.5, 1}},
        {"real noncentral_t ncp", {500, 3}, {400, 450}},
        {"int hypergeometric psi", {300, 500, 200, 0.7}, {150, 190}},
        {"int beta_binomial b", {2500, 0.3, 0.2}, {0, 2400}},
        {"int beta_binomial b", {2500, 40, 30}, {0, 1500}},
    };
    for (const struct example *at = tails; at < tails + GM_COUNT(tails); at++) {
        const double log_mass = gm_family_log_mass(spelt(at->spelling), at->params, at->within);
        assert_near(at->spelling, reference_share(at, at->within.lo, at->within.hi, log_mass), 1,
                    1e-10);
    }
}
END_TEST

START_TEST(test_edges_of_supports)
{
    static const struct {
        struct example example;
        double x, log_density;
    } edges[] = {
        {{.spelling = "real gamma rate", .params = {1, 2}}, 0, M_LN2},
        {{.spelling = "real gamma rate", .params = {2, 2}}, 0, -INFINITY},
        {{.spelling = "real gamma rate", .params = {0.5, 2}}, 0, INFINITY},
        {{.spelling = "real gamma rate", .params = {1, 2}}, -1, -INFINITY},
        {{.spelling = "real beta b", .params = {2, 1}}, 1, M_LN2},
        {{.spelling = "real beta b", .params = {2, 1}}, 0, -INFINITY},
        {{.spelling = "real weibull scale", .params = {1, 2}}, 0, -M_LN2},
        {{.spelling = "real normal sd", .params = {0, 1}}, INFINITY, -INFINITY},
        {{.spelling = "int poisson mean", .params = {0}}, 1, -INFINITY},
        {{.spelling = "int poisson mean", .params = {3}}, 1.5, -INFINITY},
        {{.spelling = "int binomial p", .params = {3, 1}}, 2, -INFINITY},
        {{.spelling = "int dice_sum sides", .params = {1000, 2}}, 2000, -1000 * M_LN2},
    };
    for (size_t i = 0; i < GM_COUNT(edges); i++)
        assert_near(edges[i].example.spelling,
                    gm_family_log_density(spelt(edges[i].example.spelling), edges[i].example.params,
                                          edges[i].x),
                    edges[i].log_density, 1e-13);
}
END_TEST

/* So far out, the excess over the bound is an exponential whose rate is the distance. */
START_TEST(test_normal_resolves_a_bound_far_from_its_mean)
{
    double *draws =
        draw_many(&(struct example){"real normal sd", {-1e12, 1}, {0, INFINITY}}, 10000);
    assert_follows(&(struct example){.spelling = "real exponential rate", .params = {1e12}}, draws,
                   10000);
    free(draws);
}
END_TEST

START_TEST(test_invalid_parameters_are_named)
{
    static const struct {
        struct example example;
        const char *message;
    } faults[] = {
        {{.spelling = "real normal var", .params = {0, -0.5}},
         "var of normal must be positive and finite, but is -0.5"},
        {{.spelling = "int binomial p", .params = {3, NAN}},
         "p of binomial must be between 0 and 1, but is nan"},
        {{.spelling = "int uniform hi", .params = {3, 2}},
         "lo of uniform must not be above hi, but lo is 3 and hi is 2"},
    };
    struct gm_arena *arena = gm_arena_new();
    for (size_t i = 0; i < GM_COUNT(faults); i++) {
        const struct example *example = &faults[i].example;
        const struct gm_spelling spelling = spelt(example->spelling);
        struct gm_stream stream = gm_stream_seeded(1);
        ck_assert_str_eq(gm_family_explain(spelling, arena, example->params), faults[i].message);
        ck_assert_double_nan(gm_family_draw(spelling, &stream, example->params));
        ck_assert_double_nan(gm_family_log_density(spelling, example->params, 1));
    }
    gm_arena_free(arena);
}
END_TEST

START_TEST(test_impossible_draws_fail)
{
    static const struct example impossible[] = {
        {"real gamma rate", {2, 1}, {-3, 0}},       {"real normal sd", {0, 1}, {2, 1}},
        {"real laplace scale", {0, 1}, {800, 800}}, {"int poisson mean", {3}, {1.2, 1.8}},
        {"int poisson mean", {1e300}, {0, 0}},      {"int geometric p", {1e-300}, {0, 0}},
    };
    for (size_t i = 0; i < GM_COUNT(impossible); i++) {
        double *draw = draw_many(&impossible[i], 1);
        ck_assert_double_nan(*draw);
        free(draw);
    }
}
END_TEST

/* So that no family goes untested. One without tails needs tests of its own. */
START_TEST(test_family_has_an_example)
{
    bool is_needed = gm_families[_i]->tails != NULL;
    for (int e = 0; e < example_count; e++)
        is_needed &= spelt(examples[e].spelling).family != gm_families[_i];
    ck_assert_msg(!is_needed, "add rows for %s to cases.c, and its density to reference.c",
                  gm_families[_i]->name);
}
END_TEST

static double wild_number(struct gm_stream *stream, bool is_int)
{
    static const double special[] = {0, 1, 0.5, 2, 5e-324, 1e-308, 1.7e308, 0x1p53, 1 - 0x1p-53};
    const double u = gm_stream_uniform(stream), sign = gm_stream_bits(stream) % 5 ? 1 : -1;
    const uint64_t kind = gm_stream_bits(stream) % 4;
    const double size = kind == 0 ? special[gm_stream_bits(stream) % GM_COUNT(special)]
                                  : pow(10, (kind == 1 ? 600 : 24) * (u - 0.5));
    return sign * (is_int ? floor(fmin(size, 0x1p53)) : size);
}

/* Whatever the numbers, each call ends, and a draw is in range or a failure. */
START_TEST(test_wild_parameters)
{
    const struct gm_family *family = gm_families[_i / GM_MAX_SPELLINGS];
    const struct gm_spelling spelling = {family, family->spellings[_i % GM_MAX_SPELLINGS]};
    if (!family->draw || !spelling.params[0].name)
        return;
    struct gm_stream stream = gm_stream_seeded((uint64_t)_i);
    for (int round = 0; round < 300; round++) {
        double params[GM_MAX_PARAMS] = {0};
        for (int i = 0; i < gm_param_count(spelling); i++)
            params[i] = wild_number(&stream, spelling.params[i].is_int);
        const double end = wild_number(&stream, false), other = wild_number(&stream, false);
        const struct gm_range range = {fmin(end, other), round % 3 ? fmax(end, other) : INFINITY};
        const double x = draw_within(spelling, &stream, params, range);
        ck_assert(isnan(x) || (isfinite(x) && gm_range_has(range, x)));
        ck_assert(!isinf(gm_family_draw(spelling, &stream, params)));
    }
}
END_TEST

/* Within 5 standard errors. */
static void assert_count(double count, double trials, double p)
{
    ck_assert_double_eq_tol(count, trials * p, 5 * sqrt(trials * p * (1 - p)));
}

START_TEST(test_ziggurat_tail_and_layers)
{
    enum { COUNT = 4000000 };
    static const double cuts[] = {-4.3, -4, -3, -1.5, -0.1, 0.05, 0.7, 2, 3.5, 4.1};
    double below[GM_COUNT(cuts)] = {0};
    struct gm_stream stream = gm_stream_seeded(2);
    for (int i = 0; i < COUNT; i++) {
        const double z = gm_stream_normal(&stream);
        for (size_t c = 0; c < GM_COUNT(cuts); c++)
            below[c] += z < cuts[c];
    }
    for (size_t c = 0; c < GM_COUNT(cuts); c++)
        assert_count(below[c], COUNT, gsl_cdf_ugaussian_P(cuts[c]));
    const double *edges = gm_ziggurat_edges(), top = edges[GM_ZIGGURAT_LAYERS - 1];
    assert_near("the top layer's area over the base's",
                top * -expm1(-top * top / 2) / (edges[0] * exp(-edges[1] * edges[1] / 2)), 1, 1e-8);
}
END_TEST

/* The tail strips, and the last plain ones, hold too little for the DKW bound to see. */
START_TEST(test_truncated_normal_strips)
{
    enum { COUNT = 1000000, CUTS = 15 };
    static const struct gm_range ranges[] = {
        {2, INFINITY}, {-3.3, -1.9}, {-INFINITY, 5}, {-0.011, 0.004}};
    const struct gm_range range = ranges[_i];
    const double lo = fmax(range.lo, -3.6), hi = fmin(range.hi, 3.6);
    double below[CUTS] = {0}, cuts[CUTS];
    for (size_t c = 0; c < GM_COUNT(cuts); c++)
        cuts[c] = lo + (hi - lo) * (double)(c + 1) / (CUTS + 1);
    struct gm_stream stream = gm_stream_seeded(2);
    for (int i = 0; i < COUNT; i++) {
        const double z = gm_draw_unit_normal_within(&stream, range.lo, range.hi);
        for (size_t c = 0; c < GM_COUNT(cuts); c++)
            below[c] += z < cuts[c];
    }
    const double start = gsl_cdf_ugaussian_P(range.lo),
                 mass = gsl_cdf_ugaussian_P(range.hi) - start;
    for (size_t c = 0; c < GM_COUNT(cuts); c++)
        assert_count(below[c], COUNT, (gsl_cdf_ugaussian_P(cuts[c]) - start) / mass);
}
END_TEST

START_TEST(test_unit_samplers)
{
    enum { COUNT = 20000 };
    static double draws[COUNT];
    static const struct gm_range ranges[] = {
        {-0.3, INFINITY}, {-INFINITY, -0.3}, {1.5, INFINITY}, {-3, -2}, {-0.1, 0.9}};
    static const double shapes[] = {0.05, 0.7, 1, 3, 1e18};
    struct gm_stream stream = gm_stream_seeded(3);
    for (size_t i = 0; i < COUNT; i++)
        draws[i] = gm_draw_unit_normal_within(&stream, ranges[_i].lo, ranges[_i].hi);
    assert_follows(&(struct example){"real normal sd", {0, 1}, ranges[_i]}, draws, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        draws[i] = gm_draw_unit_gamma(&stream, shapes[_i]);
    const struct example gamma = {.spelling = "real gamma rate", .params = {shapes[_i], 1}};
    const struct example limit = {.spelling = "real normal var",
                                  .params = {shapes[_i], shapes[_i]}};
    assert_follows(shapes[_i] < 1e10 ? &gamma : &limit, draws, COUNT);
    ck_assert_double_nan(gm_draw_unit_gamma(&stream, -_i));
    ck_assert_double_nan(gm_draw_unit_normal_within(&stream, 1, -_i));
}
END_TEST

TCase *scalar_tests(void)
{
    TCase *tests = tcase_create("scalars");
    tcase_add_loop_test(tests, test_draws, 0, example_count);
    tcase_add_loop_test(tests, test_log_densities, 0, example_count);
    tcase_add_loop_test(tests, test_masses, 0, example_count);
    tcase_add_loop_test(tests, test_distribution_functions_agree_with_gsl, 0, 9);
    tcase_add_test(tests, test_masses_in_tails);
    tcase_add_test(tests, test_edges_of_supports);
    tcase_add_test(tests, test_normal_resolves_a_bound_far_from_its_mean);
    tcase_add_test(tests, test_invalid_parameters_are_named);
    tcase_add_test(tests, test_impossible_draws_fail);
    tcase_add_loop_test(tests, test_wild_parameters, 0, (int)gm_family_count * GM_MAX_SPELLINGS);
    tcase_add_loop_test(tests, test_family_has_an_example, 0, (int)gm_family_count);
    tcase_add_test(tests, test_ziggurat_tail_and_layers);
    tcase_add_loop_test(tests, test_truncated_normal_strips, 0, 4);
    tcase_add_loop_test(tests, test_unit_samplers, 0, 5);
    return tests;
}
