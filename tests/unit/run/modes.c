/* A front end of its own: no command line, no files and no supervisor. */
#include "cases.h"
#include "run/run.h"

#include <string.h>

static const char model[] = "var int k in 0:1 = 0\nk ~ bernoulli(0.25)\n";

static struct gm_run loaded(void)
{
    static const struct gm_source source = {"coin.gm", model, .length = sizeof model - 1};
    struct gm_run run = {gm_default_settings(), {.results = out}, .arena = arena, .diag = &diag};
    run.settings.draws = 500;
    ck_assert_msg(gm_run_load(&run, &source), "%s", printed());
    return run;
}

static const struct {
    bool (*mode)(struct gm_run *run);
    const char *words;
} modes[] = {{gm_mode_sample, "coin.gm, schedule plain: 4 chains of 500 draws"},
             {gm_mode_explain, "Monitored elements: 1"},
             {gm_mode_exact, "0.250000"},
             {gm_mode_compare, "ess/second"}};

START_TEST(gives_its_results_to_the_stream)
{
    struct gm_run run = loaded();
    ck_assert(modes[_i].mode(&run));
    const char *text = printed();
    ASSERT_HAS(text, modes[_i].words);
}
END_TEST

START_TEST(sends_the_draws_to_the_given_standard_output)
{
    struct gm_run run = loaded();
    run.settings.output = "-";
    run.settings.has_summary = false;
    run.streams.standard_output = out;
    ck_assert(gm_mode_sample(&run));
    ck_assert(was_told(".chain,.iteration,.draw,k\n1,1,1,") && was_told("\n4,500,2000,"));
}
END_TEST

START_TEST(returns_after_an_error)
{
    struct gm_run run = loaded();
    run.settings.monitor = "nothing";
    ck_assert(!gm_mode_sample(&run));
    ck_assert_int_eq(diag.errors, 1);
}
END_TEST

TCase *mode_cases(void)
{
    TCase *tests = cases_in_scratch("modes");
    tcase_add_loop_test(tests, gives_its_results_to_the_stream, 0, GM_COUNT(modes));
    tcase_add_test(tests, sends_the_draws_to_the_given_standard_output);
    tcase_add_test(tests, returns_after_an_error);
    return tests;
}
