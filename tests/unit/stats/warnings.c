#include "stats/warnings.h"

#include "fixture.h"

#include <stdlib.h>
#include <string.h>

enum { DRAWS = 1000, TOTAL = 4 * DRAWS };

static const char *warnings_in(const struct gm_summary *summary)
{
    char *text;
    size_t length;
    struct gm_diag diag = {.out = open_memstream(&text, &length)};
    gm_summary_warn(summary, &diag);
    fclose(diag.out);
    const char *kept = gm_arena_text(arena, text, length);
    free(text);
    return kept;
}

static const char *warnings_of(const double *values, size_t chains, size_t draws)
{
    return warnings_in(summary_of(values, chains, draws));
}

/* Many independent elements, of which 1 draw in 10 is kept; the first chain of "x" is shifted. */
static const char *warnings_of_thinned(double shift)
{
    enum { WIDTH = 300, CHAINS = 4, LENGTH = 500, KEPT = 55 };
    struct gm_element *elements = GM_NEW(arena, struct gm_element, WIDTH);
    for (size_t i = 0; i < WIDTH; i++)
        elements[i].name = i ? "other" : "x";
    struct gm_draws *store = gm_draws_new(&(struct gm_layout){elements, WIDTH, CHAINS, LENGTH},
                                          WIDTH * CHAINS * KEPT, &(struct gm_diag){0});
    for (size_t chain = 0; chain < CHAINS; chain++) {
        double *values = autoregression(WIDTH * LENGTH, 0);
        for (size_t draw = 0; chain == 0 && draw < LENGTH; draw++)
            values[draw * WIDTH] += shift;
        gm_draws_add(store, (struct gm_block){chain, LENGTH, values});
    }
    const struct gm_summary *summary = gm_summarise(store, (struct gm_percents){0}, 1, arena);
    gm_draws_free(store);
    ck_assert_uint_eq(summary->stride, 10);
    return warnings_in(summary);
}

START_TEST(allows_for_the_noise_of_a_thinned_part)
{
    ck_assert_str_eq(warnings_of_thinned(0), "");
    ck_assert(strstr(warnings_of_thinned(3), ") for x\n"));
}
END_TEST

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
    tcase_add_test(tests, allows_for_the_noise_of_a_thinned_part);
    tcase_add_test(tests, sees_chains_stuck_apart);
    tcase_add_test(tests, sees_one_stuck_chain);
    tcase_add_test(tests, sees_chains_that_disagree);
    tcase_add_test(tests, sees_too_few_draws);
    return tests;
}
