#include "fixture.h"

#include <gsl/gsl_randist.h>
#include <math.h>

struct gm_arena *arena;
gsl_rng *rng;

static void set_up(void)
{
    arena = gm_arena_new();
    rng = gsl_rng_alloc(gsl_rng_mt19937);
}

static void tear_down(void)
{
    gsl_rng_free(rng);
    gm_arena_free(arena);
}

TCase *case_with_fixture(const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

const struct gm_summary *summary_of(const double *values, size_t chains, size_t draws)
{
    static const struct gm_element x = {"x", NULL};
    static const double percents[] = {5, 50, 95};
    struct gm_draws *store = gm_draws_new(&(struct gm_layout){&x, 1, chains, draws},
                                          GM_STORE_NUMBERS, &(struct gm_diag){0});
    for (size_t chain = 0; chain < chains; chain++)
        gm_draws_add(store, (struct gm_block){chain, draws, values + chain * draws});
    const struct gm_summary *summary =
        gm_summarise(store, (struct gm_percents){percents, GM_COUNT(percents)}, 1, arena);
    gm_draws_free(store);
    return summary;
}

double *autoregression(size_t count, double correlation)
{
    double *values = GM_NEW(arena, double, count);
    values[0] = gsl_ran_ugaussian(rng);
    for (size_t i = 1; i < count; i++)
        values[i] = correlation * values[i - 1] +
                    gsl_ran_gaussian(rng, sqrt(1 - correlation * correlation));
    return values;
}

void assert_close(const char *what, double found, double expected, double tolerance)
{
    ck_assert_msg(found == expected || fabs(found - expected) <= tolerance * fabs(expected) ||
                      (isnan(found) && isnan(expected)),
                  "%s is %.17g, expected %.17g", what, found, expected);
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("stats");
    suite_add_tcase(suite, summary_tests());
    suite_add_tcase(suite, store_tests());
    suite_add_tcase(suite, warning_tests());
    suite_add_tcase(suite, table_tests());
    return suite;
}
