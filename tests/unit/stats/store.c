#include "fixture.h"

#include <glib.h>
#include <gsl/gsl_statistics.h>

enum { WIDTH = 6, CHAINS = 3, DRAWS = 7001, TOTAL = CHAINS * DRAWS };

static const struct gm_element elements[WIDTH];
static const struct gm_layout layout = {elements, WIDTH, CHAINS, DRAWS};

/* Adds the chains by turns, the last first. */
static struct gm_draws *filled(const double *values, size_t budget, size_t block)
{
    struct gm_draws *store = gm_draws_new(&layout, budget, &(struct gm_diag){0});
    for (size_t done = 0; done < DRAWS; done += block)
        for (size_t chain = CHAINS; chain-- > 0;)
            gm_draws_add(store, (struct gm_block){chain, MIN(block, DRAWS - done),
                                                  values + (chain * DRAWS + done) * WIDTH});
    return store;
}

static const struct gm_element_summary *estimates_of(struct gm_draws *store, size_t threads)
{
    const struct gm_summary *summary = gm_summarise(store, (struct gm_percents){0}, threads, arena);
    gm_draws_free(store);
    return summary->estimates;
}

START_TEST(thins_evenly_within_its_budget)
{
    double *values = GM_NEW(arena, double, TOTAL *WIDTH);
    for (size_t i = 0; i < TOTAL * WIDTH; i++)
        values[i] = (double)i;
    struct gm_draws *store = filled(values, 5000, 37);
    const struct gm_kept kept = gm_draws_kept(store);
    ck_assert_uint_le(kept.length * CHAINS * WIDTH, 5000);
    ck_assert_uint_gt(kept.length * CHAINS * WIDTH, 4000);
    for (size_t i = 0; i < kept.length; i++)
        ck_assert_double_eq(gm_draws_of(store, 4)[2 * kept.pitch + i],
                            values[(2 * DRAWS + i * kept.stride) * WIDTH + 4]);
    gm_draws_free(store);
}
END_TEST

START_TEST(takes_the_moments_from_every_draw)
{
    double *values = autoregression(TOTAL * WIDTH, 0);
    for (size_t draw = 0; draw < TOTAL; draw++) {
        values[draw * WIDTH + 1] = 1e9 + 1e-4 * values[draw * WIDTH];
        values[draw * WIDTH] = values[draw * WIDTH + 1] - 1e9;
        values[draw * WIDTH + 2] = draw == 1; /* thinning misses it */
        values[draw * WIDTH + 3] = 0.1;
    }
    const struct gm_element_summary *found = estimates_of(filled(values, 5000, 100), 1);
    assert_close("mean", found[0].mean, gsl_stats_mean(values, WIDTH, TOTAL), 1e-10);
    assert_close("sd", found[1].sd, gsl_stats_sd(values, WIDTH, TOTAL), 1e-12);
    assert_close("a rare event's mean", found[2].mean, 1.0 / TOTAL, 1e-10);
    ck_assert(!found[2].is_constant && found[3].is_constant && found[3].mean == 0.1);
}
END_TEST

START_TEST(depends_on_neither_blocks_nor_threads)
{
    const size_t budget = _i ? 5000 : GM_STORE_NUMBERS;
    const double *values = autoregression(TOTAL * WIDTH, 0.99);
    const struct gm_element_summary *one = estimates_of(filled(values, budget, DRAWS), 1);
    const struct gm_element_summary *other = estimates_of(filled(values, budget, 13), 4);
    for (size_t i = 0; i < WIDTH; i++)
        ck_assert_mem_eq(&one[i], &other[i], offsetof(struct gm_element_summary, quantiles));
}
END_TEST

START_TEST(cuts_unequal_chains_to_a_common_length)
{
    const double *values = autoregression(2 * 201, 0.5);
    struct gm_draws *store =
        gm_draws_new(&(struct gm_layout){elements, 1, 3, 1000}, 3000, &(struct gm_diag){0});
    ck_assert_double_nan(gm_summarise(store, (struct gm_percents){0}, 1, arena)->estimates->mean);
    gm_draws_add(store, (struct gm_block){0, 350, values});
    gm_draws_add(store, (struct gm_block){1, 201, values + 201});
    gm_draws_add(store, (struct gm_block){2, 5, values});
    ck_assert_mem_eq(estimates_of(store, 1), summary_of(values, 2, 201)->estimates,
                     offsetof(struct gm_element_summary, quantiles));
}
END_TEST

START_TEST(refuses_what_no_thinning_fits)
{
    struct gm_diag diag = {0};
    ck_assert_ptr_null(gm_draws_new(&layout, CHAINS * WIDTH, &diag));
    ck_assert_int_eq(diag.errors, 1);
}
END_TEST

TCase *store_tests(void)
{
    TCase *tests = case_with_fixture("store");
    tcase_add_test(tests, thins_evenly_within_its_budget);
    tcase_add_test(tests, takes_the_moments_from_every_draw);
    tcase_add_loop_test(tests, depends_on_neither_blocks_nor_threads, 0, 2);
    tcase_add_test(tests, cuts_unequal_chains_to_a_common_length);
    tcase_add_test(tests, refuses_what_no_thinning_fits);
    return tests;
}
