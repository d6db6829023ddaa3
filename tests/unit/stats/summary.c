#include "fixture.h"
#include "reference.h"
#include "stats/lags.h"
#include "stats/plot_data.h"

#include <gsl/gsl_sort.h>
#include <math.h>

static void assert_same_diagnostics(const struct gm_element_summary *found,
                                    const struct gm_element_summary *expected, double tolerance)
{
    assert_close("ess_bulk", found->ess_bulk, expected->ess_bulk, tolerance);
    assert_close("ess_tail", found->ess_tail, expected->ess_tail, tolerance);
    assert_close("rhat", found->rhat, expected->rhat, tolerance);
}

/* The expected values are from R's posterior 1.4.0. */
START_TEST(agrees_with_posterior)
{
    double values[404];
    for (size_t i = 1; i <= GM_COUNT(values); i++)
        values[i - 1] = (double)(i * i % 101) + floor((double)i / 8);
    const struct gm_element_summary *x = summary_of(values, 4, 101)->estimates;
    assert_same_diagnostics(x,
                            &(struct gm_element_summary){.rhat = 1.129746271,
                                                         .ess_bulk = 33.10752629,
                                                         .ess_tail = 58.41586578},
                            1e-9);
    assert_close("mcse", x->mcse, 5.136298687, 1e-9);
    ck_assert(x->quantiles[0] == 22 && x->quantiles[1] == 74 && x->quantiles[2] == 127);
}
END_TEST

/* Between them these reach every way of ranking: counting, both kinds of key, and long ties. */
static double reshape(int shape, double normal)
{
    switch (shape) {
    case 0:
        return normal;
    case 1:
        return round(2 * normal);
    case 2:
        return round(3 * normal) / 7;
    case 3:
        return exp(40 * normal);
    case 4:
        return normal > 0.5;
    case 5:
        return normal < 0 ? 0 : normal;
    default:
        return round(1e6 * normal);
    }
}

enum { SHAPES = 7 };

START_TEST(agrees_with_the_definitions)
{
    static const struct gm_extent extents[] = {{1, 9}, {3, 23}, {50, 14}, {4, 301}, {2, 2500}};
    static const double correlations[] = {-0.8, 0, 0.9, 0.998};
    for (size_t i = 0; i < GM_COUNT(extents) * GM_COUNT(correlations); i++) {
        const struct gm_extent extent = extents[i % GM_COUNT(extents)];
        const size_t total = extent.chains * extent.draws;
        double *values = autoregression(total, correlations[i / GM_COUNT(extents)]);
        for (size_t draw = 0; draw < total; draw++)
            values[draw] = reshape(_i, values[draw]);
        const struct gm_element_summary *x =
            summary_of(values, extent.chains, extent.draws)->estimates;
        const struct gm_element_summary expected =
            reference_estimate(values, extent.chains, extent.draws);
        assert_same_diagnostics(x, &expected, 1e-9);
        ck_assert_double_le(fabs(x->mean - expected.mean), 1e-12 * expected.sd);
        assert_close("sd", x->sd, expected.sd, 1e-12);
        assert_close("mcse", x->mcse, expected.mcse, 1e-9);
        for (size_t q = 0; q < 3; q++)
            assert_close("a quantile", x->quantiles[q], expected.quantiles[q], 0);
    }
}
END_TEST

START_TEST(ranks_more_draws_than_the_cache_holds)
{
    enum { TOTAL = 70001 };
    double *values = autoregression(TOTAL, 0);
    for (size_t draw = 0; draw < TOTAL; draw++)
        values[draw] = reshape(_i, values[draw]);
    struct gm_ranking *ranking =
        gm_ranking_new((struct gm_kept){NULL, {1, TOTAL}, 1, TOTAL, TOTAL}, arena);
    ck_assert(gm_rank(ranking, values));
    size_t wrong = 0;
    for (size_t draw = 0; draw < TOTAL; draw++)
        wrong += ranking->values[ranking->places[draw]] != values[draw];
    gsl_sort(values, 1, TOTAL);
    for (size_t place = 0; place < ranking->count; place++)
        for (size_t rank = ranking->below[place]; rank < ranking->below[place + 1]; rank++)
            wrong += values[rank] != ranking->values[place];
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(transforms_any_window_of_lags)
{
    static const size_t windows[] = {8, 64, 301}, firsts[] = {0, 64, 290};
    const struct gm_pieces pieces = {autoregression(2 * 301, 0.9), 2, 301};
    struct gm_transform *transform = gm_transform_for(NULL, windows[_i]);
    for (size_t i = 0; i < GM_COUNT(firsts); i++) {
        const double *sums = gm_many_lags(transform, pieces, firsts[i]);
        for (size_t lag = 0; lag < windows[_i]; lag++) {
            double direct[GM_LAGS_AT_ONCE];
            gm_some_lags(pieces, firsts[i] + lag, direct);
            ck_assert_double_eq_tol(sums[lag], direct[0], 1e-10);
        }
    }
    gm_transform_free(transform);
}
END_TEST

START_TEST(is_free_of_scale)
{
    static const double scales[] = {0x1p-66, 0x1p-900, 0x1p1020};
    double *values = autoregression(2000, 0.7);
    const struct gm_element_summary *plain = summary_of(values, 4, 500)->estimates;
    for (size_t i = 0; i < 2000; i++)
        values[i] *= scales[_i];
    const struct gm_element_summary *scaled = summary_of(values, 4, 500)->estimates;
    assert_same_diagnostics(scaled, plain, 0);
    assert_close("mean", scaled->mean / scales[_i], plain->mean, 1e-14);
    assert_close("sd", scaled->sd / scales[_i], plain->sd, 1e-14);
    assert_close("mcse", scaled->mcse / scales[_i], plain->mcse, 1e-14);
}
END_TEST

START_TEST(keeps_a_small_sd_beside_a_large_mean)
{
    double *near = autoregression(4000, 0.5), *far = GM_NEW(arena, double, 4000);
    for (size_t i = 0; i < 4000; i++) {
        far[i] = 1e9 + 1e-4 * near[i];
        near[i] = far[i] - 1e9;
    }
    const struct gm_element_summary *shifted = summary_of(far, 4, 1000)->estimates;
    const struct gm_element_summary *plain = summary_of(near, 4, 1000)->estimates;
    assert_close("mean", shifted->mean, 1e9 + plain->mean, 3e-16);
    assert_close("sd", shifted->sd, plain->sd, 1e-12);
    assert_close("mcse", shifted->mcse, plain->mcse, 1e-10);
}
END_TEST

START_TEST(pools_chains_of_one_draw)
{
    const struct gm_element_summary *x = summary_of((double[]){1, 2, 3, 6}, 4, 1)->estimates;
    assert_close("mean", x->mean, 3, 0);
    assert_close("mcse", x->mcse, sqrt(14.0 / 3 / 4), 1e-15);
    ck_assert(isnan(x->rhat) && isnan(x->ess_bulk) && !x->is_stuck);
    x = summary_of((double[]){0.25}, 1, 1)->estimates;
    ck_assert(x->mean == 0.25 && isnan(x->sd) && !x->is_constant);
}
END_TEST

START_TEST(leaves_undefined_what_is_not_finite)
{
    double *values = autoregression(400, 0);
    values[7] = 1e300;
    const struct gm_element_summary *large = summary_of(values, 4, 100)->estimates;
    values[7] = INFINITY;
    const struct gm_element_summary *x = summary_of(values, 4, 100)->estimates;
    ck_assert(x->mean == INFINITY && isnan(x->sd) && isnan(x->ess_tail));
    ck_assert(x->rhat == large->rhat && x->ess_bulk == large->ess_bulk);
    values[7] = NAN;
    x = summary_of(values, 4, 100)->estimates;
    ck_assert(isnan(x->mean) && isnan(x->quantiles[1]) && isnan(x->rhat));
}
END_TEST

START_TEST(gives_each_whole_number_a_bin)
{
    const struct gm_element_summary *x = summary_of((double[]){4, 1, 1, 2, 4, 4}, 1, 6)->estimates;
    ck_assert_uint_eq(x->bins, 4);
    ck_assert_mem_eq(x->histogram, ((uint32_t[]){2, 1, 0, 3}), 4 * sizeof(uint32_t));
}
END_TEST

START_TEST(portrays_ranks_and_lags)
{
    /* One chain alternates between 0 and 1, and the other stays above them. */
    double values[200];
    for (size_t i = 0; i < 200; i++)
        values[i] = i < 100 ? (double)(i % 2) : 2;
    const struct gm_kept kept = {NULL, {2, 100}, 1, 100, 100};
    struct gm_plot_data data;
    ck_assert(gm_plot_data_of(gm_ranking_new(kept, arena), values, &data));
    for (size_t bin = 0; bin < GM_PLOT_RANK_BINS; bin++) {
        const size_t owner = bin >= GM_PLOT_RANK_BINS / 2;
        ck_assert_double_eq_tol(data.rank_shares[owner][bin], 2, 1e-9);
        ck_assert_double_eq_tol(data.rank_shares[1 - owner][bin], 0, 1e-9);
    }
    assert_close("lag 1", data.autocorrelations[1], -49.0 / 50, 1e-12);
    assert_close("lag 10", data.autocorrelations[10], 40.0 / 50, 1e-12);
}
END_TEST

TCase *summary_tests(void)
{
    TCase *tests = case_with_fixture("summary");
    tcase_add_test(tests, agrees_with_posterior);
    tcase_add_loop_test(tests, agrees_with_the_definitions, 0, SHAPES);
    tcase_add_loop_test(tests, ranks_more_draws_than_the_cache_holds, 0, SHAPES);
    tcase_add_loop_test(tests, transforms_any_window_of_lags, 0, 3);
    tcase_add_loop_test(tests, is_free_of_scale, 0, 3);
    tcase_add_test(tests, keeps_a_small_sd_beside_a_large_mean);
    tcase_add_test(tests, pools_chains_of_one_draw);
    tcase_add_test(tests, leaves_undefined_what_is_not_finite);
    tcase_add_test(tests, gives_each_whole_number_a_bin);
    tcase_add_test(tests, portrays_ranks_and_lags);
    return tests;
}
