#include "../trial.h"
#include "cases.h"
#include "survey.h"

#include <glib.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* GM_CHECK_SEEDS=200 tries more. */
static uint64_t seed_count(void)
{
    const char *count = getenv("GM_CHECK_SEEDS");
    return count ? strtoull(count, NULL, 10) : 5;
}

static void assert_passes(const char *path, const char *text, const char *schedule)
{
    const bool is_gallery = g_str_has_prefix(path, SOURCE_TOP "/models/");
    for (uint64_t seed = 0; seed <= seed_count(); seed++) {
        struct trial *trial =
            trial_new(path, text, &(struct gm_schedule_request){.schedule = schedule});
        ck_assert_msg(trial->plan && trial_check(trial, seed, seed == 0) == GM_CHECK_PASSED,
                      "seed %d: %s", (int)seed, trial->said);
        ck_assert_msg(!is_gallery || !strstr(trial->said, "untested"), "%s", trial->said);
        trial_free(trial);
    }
}

static const char *const right_models[] = {SOURCE_TOP "/models/*.gm",
                                           SOURCE_TOP "/tests/models/verify/right_*.gm"};

START_TEST(a_right_model_passes_under_each_of_its_schedules)
{
    glob_t paths;
    ck_assert_int_eq(glob(right_models[_i], 0, NULL, &paths), 0);
    for (size_t p = 0; p < paths.gl_pathc; p++) {
        g_autofree char *text = NULL;
        ck_assert(g_file_get_contents(paths.gl_pathv[p], &text, NULL, NULL));
        struct trial *trial = trial_new(paths.gl_pathv[p], text, NULL);
        ck_assert_msg(trial->plan, "%s", trial->said);
        assert_passes(paths.gl_pathv[p], text, NULL);
        for (size_t s = 1; s < trial->model->schedules.count; s++)
            assert_passes(paths.gl_pathv[p], text, trial->model->schedules.items[s].name);
        trial_free(trial);
    }
    globfree(&paths);
}

/* The sum of squares is expanded, as textbooks print it, so a shift costs many digits. */
static const char hierarchy[] =
    "data real shift = %g, unit = %g\n"
    "data real raw[2, 3] = [[0.3, -1.2, 0.8], [2.1, 1.4, 2.9]]\n"
    "let y[j in 1:2, i in 1:3] = shift + unit * raw[j, i]\n"
    "var real theta[2] = shift, mu = shift, s2 = unit^2\n"
    "let p = 3 / s2 + 1 / unit^2\n"
    "theta[j] ~ normal((sum(y[j, :]) / s2 + mu / unit^2) / p, prec = p)\n"
    "mu ~ normal(mean(theta), var = unit^2 / 2)\n"
    "mu without theta ~ normal(mean(y), var = (unit^2 + s2 / 3) / 2)\n"
    "s2 ~ inv_gamma(%g, scale = 4 * unit^2 + (sum(y^2) + 3 * sum(theta^2)) / 2\n"
    "                           - sum(theta[j] * sum(y[j, :]) for j in 1:2))\n"
    "joint {\n"
    "  y[j, i] ~ normal(theta[j], var = s2)\n"
    "  theta[j] ~ normal(mu, sd = unit)\n"
    "  s2 ~ inv_gamma(2, scale = 4 * unit^2)\n"
    "}\n";

static const struct {
    double shift, unit;
    bool shows_slips;
} scales[] = {{0, 1, true}, {1e3, 1, true}, {1e6, 1, false}, {0, 1e-6, true}, {0, 1e6, true}};

START_TEST(shifting_and_scaling_raise_no_alarm_and_hide_little)
{
    g_autofree char *right = g_strdup_printf(hierarchy, scales[_i].shift, scales[_i].unit, 5.0);
    assert_passes("m.gm", right, NULL);
    g_autofree char *wrong = g_strdup_printf(hierarchy, scales[_i].shift, scales[_i].unit, 5.5);
    struct trial *trial = trial_new("m.gm", wrong, NULL);
    ck_assert(!scales[_i].shows_slips || trial_check(trial, 1, false) == GM_CHECK_FAILED);
    trial_free(trial);
}

static const struct {
    const char *text, *says;
} gaps[] = {
    {"var real x = 0\nx | x ~ normal(x / 2, sd = 1)\n", "x (line 2): it is a transition"},
    {"var real x = 0\nx ~ normal(0, sd = 1)\n", "x (line 2): there is nothing to hold it against"},
    {"var real x = 0\nx ~ normal(0, sd = 1)\n", "there is no joint block"},
    {"var real x = 0, y = 1\nx without y ~ normal(0, sd = 1)\n"
     "y ~ density(log = -(y - x)^4)\nschedule only_x { collapse(y), x }\n",
     "x (line 2) against what it leaves out: the joint density"},
    {"var real x = 1\nx ~ normal(0, sd = 1) within(0, inf)\njoint { x ~ normal(0, sd = 1) }\n",
     "m.gm:2:1: warning: this conditional forbids what the joint allows, such as a move of x"},
    {"var int n in 1:2 = 1\nvar real w = 1\nn ~ categorical([w, 1])\nw ~ polya_gamma(n, 1)\n",
     "n (line 3) against w (line 4): a term with no closed form does not cancel"},
};

START_TEST(the_thorough_check_lists_what_it_could_not_test)
{
    struct trial *trial = trial_new("m.gm", gaps[_i].text, NULL);
    ck_assert_msg(trial->plan && trial_check(trial, 1, true) == GM_CHECK_PASSED, "%s", trial->said);
    ck_assert_msg(strstr(trial->said, gaps[_i].says), "%s", trial->said);
    trial_free(trial);
}

START_TEST(a_fault_in_its_chain_is_left_to_the_run)
{
    struct trial *trial = trial_new(
        "m.gm", "var real x = -1, y = -1\nx ~ normal(0, var = y)\ny ~ normal(x, sd = 1)\n", NULL);
    ck_assert_int_eq(trial_check(trial, 1, false), GM_CHECK_STOPPED);
    ck_assert_int_eq(trial->diag.errors, 0);
    ck_assert_int_eq(trial_check(trial, 1, true), GM_CHECK_STOPPED);
    ck_assert_int_eq(trial->diag.errors, 1);
    trial_free(trial);
}

/* At the rates that `make mutants` demands, a sample of 40 or more loses over 15% to the quick
 * check, or over 7.5% to the thorough one, less than once in a hundred times. */
START_TEST(a_sample_of_slips_is_caught)
{
    const struct catch_count count = survey_folder(SOURCE_TOP "/models", 15, 1, NULL).all;
    const double harmful = (double)(count.ran - count.harmless);
    ck_assert_double_ge(harmful, 40);
    ck_assert_uint_eq(count.misplaced, 0);
    ck_assert_double_ge((double)count.quick, 0.85 * harmful);
    ck_assert_double_ge((double)count.thorough, 0.925 * harmful);
}

TCase *checks_case(void)
{
    TCase *tests = tcase_create("checks");
    tcase_add_loop_test(tests, a_right_model_passes_under_each_of_its_schedules, 0,
                        GM_COUNT(right_models));
    tcase_add_loop_test(tests, shifting_and_scaling_raise_no_alarm_and_hide_little, 0,
                        GM_COUNT(scales));
    tcase_add_loop_test(tests, the_thorough_check_lists_what_it_could_not_test, 0, GM_COUNT(gaps));
    tcase_add_test(tests, a_fault_in_its_chain_is_left_to_the_run);
    tcase_add_test(tests, a_sample_of_slips_is_caught);
    return tests;
}
