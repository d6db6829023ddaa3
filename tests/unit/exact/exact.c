#include "../trial.h"
#include "cases.h"

#include <math.h>
#include <string.h>

#define DICE                                                                                       \
    "var int x in 1:6 = 1, y in 2:12 = 2\n"                                                        \
    "x ~ uniform(max(1, y - 6), min(6, y - 1))\n"                                                  \
    "y ~ x + dice_sum(1, 6)\n"
#define NORMALS                                                                                    \
    "var real x = 0, y = 0\n"                                                                      \
    "x ~ normal(0.6 * y, sd = 0.8)\n"                                                              \
    "y ~ normal(0.6 * x, sd = 0.8)\n"

/* For two variables a sweep's rate is their squared maximal correlation r^2, and a random pick has
 * the eigenvalue (1 + r) / 2. */
static const struct {
    const char *text;
    struct gm_schedule_request request;
    double rate;
} rates[] = {
    {DICE, {0}, 0.5},
    {DICE, {.schedule = "block(x, y)"}, 0},
    {DICE, {.is_random_scan = true}, (1 + M_SQRT1_2) * (1 + M_SQRT1_2) / 4},
    {NORMALS, {0}, 0.36},
    {NORMALS, {.schedule = "block(x, y)"}, 0},
    {NORMALS, {.is_random_scan = true}, 0.8 * 0.8},
    {"var real x = 0\nx | x ~ normal(1 - 0.7 * x, sd = 1)\n", {0}, 0.7},
    {"var int x in 0:1 = 0\nx | x ~ bernoulli(if x then 0.1 else 0.7)\n", {0}, 0.6},
};

START_TEST(the_rate_is_that_of_the_schedule)
{
    struct trial *trial = trial_new("m.gm", rates[_i].text, &rates[_i].request);
    const struct gm_exact *exact = trial_solve(trial, "x", false);
    ck_assert_msg(exact && !trial->diag.warnings, "%s", trial->said);
    ck_assert_double_eq_tol(exact->rate, rates[_i].rate, 1e-8);
    trial_free(trial);
}

START_TEST(a_table_has_the_rows_that_occur_in_order)
{
    struct trial *trial = trial_new("m.gm", DICE, NULL);
    const struct gm_exact *exact = trial_solve(trial, "x, y", true);
    ck_assert_uint_eq(exact->table.count, 36);
    const struct gm_exact_row *row = exact->table.items;
    for (int x = 1; x <= 6; x++) {
        for (int y = x + 1; y <= x + 6; y++, row++) {
            ck_assert(row->values[0] == x && row->values[1] == y);
            ck_assert_double_eq_tol(row->probability, 1.0 / 36, 1e-13);
        }
    }
    trial_free(trial);
}

static const struct {
    const char *text, *says;
} refused[] = {
    {"var int x = 1\nx ~ poisson(2)\n", "needs bounds on x"},
    {"var int x[21] in 0:1 = 1\nx ~ bernoulli(0.5)\n", "more than the 2^20 joint states"},
    {"var int x in 0:3 = 1\nx ~ poisson(2)\n", "outside the bounds of x"},
    {"var int x in 0:1 = 1\nvar real y = 0\nx ~ bernoulli(0.5)\ny ~ normal(0, sd = 1)\n",
     "y is real and x an int"},
    {"var real x = 1\nx ~ gamma(2, rate = 1)\n", "that of x is not"},
    {"var real x = 1\nx ~ normal(0, sd = 1) within(0, inf)\n", "that of x is not"},
    {"var real x = 1\nx | x ~ normal(if x > 1e6 then 0 else x / 2, sd = 1)\n", "that of x is not"},
    {"var real x = 1\nx | x ~ normal(0, var = 1 + x^2)\n", "that of x is not"},
    {"var real y = 1\nlet x = y^2\ny ~ normal(0, sd = 1)\n", "x, which is not linear"},
    {"var real x = 1\nx | x ~ normal(x, sd = 1)\n", "no stationary distribution"},
    {"var real x = 1, y = 0\nx ~ normal(y, sd = 1)\ny ~ normal(x, sd = 1)\n",
     "no stationary distribution"},
    {"var real x[1025] = 0\nx ~ normal(0, sd = 1)\n", "at most 1024"},
};

START_TEST(what_cannot_be_solved_is_refused)
{
    struct trial *trial = trial_new("m.gm", refused[_i].text, NULL);
    ck_assert_msg(trial->plan, "%s", trial->said);
    ck_assert_ptr_null(trial_solve(trial, "x", false));
    ck_assert_msg(strstr(trial->said, refused[_i].says), "%s", trial->said);
    trial_free(trial);
}

TCase *exact_case(void)
{
    TCase *tests = tcase_create("exact");
    tcase_add_loop_test(tests, the_rate_is_that_of_the_schedule, 0, GM_COUNT(rates));
    tcase_add_test(tests, a_table_has_the_rows_that_occur_in_order);
    tcase_add_loop_test(tests, what_cannot_be_solved_is_refused, 0, GM_COUNT(refused));
    return tests;
}
