#include "stats/warnings.h"

#include "fixture.h"

#include <stdlib.h>
#include <string.h>

enum { DRAWS = 1000, TOTAL = 4 * DRAWS };

static const char *warnings_of(const double *values, size_t chains, size_t draws)
{
    char *text;
    size_t length;
    struct gm_diag diag = {.out = open_memstream(&text, &length)};
    gm_summary_warn(summary_of(values, chains, draws), &diag);
    fclose(diag.out);
    const char *kept = gm_arena_text(arena, text, length);
    free(text);
    return kept;
}

START_TEST(is_silent_when_all_is_well)
{
    double *values = autoregression(TOTAL, 0.3);
    ck_assert_str_eq(warnings_of(values, 4, DRAWS), "");
    ck_assert_str_eq(warnings_of(values, TOTAL, 1), "");
    for (size_t i = 0; i < TOTAL; i++)
        values[i] = 0.1;
    ck_assert_str_eq(warnings_of(values, 4, DRAWS), "");
    values[10] = values[2500] = 1; /* a rare event, which two chains never see */
    ck_assert_str_eq(warnings_of(values, 4, DRAWS), "");
}
END_TEST

START_TEST(sees_chains_stuck_apart)
{
    double values[TOTAL];
    for (size_t i = 0; i < TOTAL; i++)
        values[i] = i >= TOTAL / 2;
    ck_assert(strstr(warnings_of(values, 4, DRAWS), "stuck at one value of x"));
}
END_TEST

START_TEST(sees_one_stuck_chain)
{
    double *values = autoregression(TOTAL, 0);
    memset(values, 0, DRAWS * sizeof *values);
    ck_assert(strstr(warnings_of(values, 4, DRAWS), "stuck at one value of x"));
}
END_TEST

START_TEST(sees_chains_that_disagree)
{
    double *values = autoregression(TOTAL, 0);
    for (size_t i = 0; i < DRAWS; i++)
        values[i] += 1;
    ck_assert(strstr(warnings_of(values, 4, DRAWS), "R-hat is above 1.01"));
}
END_TEST

START_TEST(sees_too_few_draws)
{
    /* The ESS is about TOTAL * (1 - 0.97) / (1 + 0.97), or 61. */
    const double *values = autoregression(TOTAL, 0.97);
    ck_assert(strstr(warnings_of(values, 4, DRAWS), "ESS is below"));
    ck_assert(strstr(warnings_of(values, 4, 3), "ESS is below"));
}
END_TEST

TCase *warning_tests(void)
{
    TCase *tests = case_with_fixture("warnings");
    tcase_add_test(tests, is_silent_when_all_is_well);
    tcase_add_test(tests, sees_chains_stuck_apart);
    tcase_add_test(tests, sees_one_stuck_chain);
    tcase_add_test(tests, sees_chains_that_disagree);
    tcase_add_test(tests, sees_too_few_draws);
    return tests;
}
