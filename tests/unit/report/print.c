#include "report/print.h"

#include "cases.h"
#include "report/display.h"

#include <math.h>
#include <string.h>

static const struct gm_provenance run = {
    .model = "m.gm", .schedule = "plain", .seed = UINT64_MAX, .chains = 4, .draws = 500, .thin = 1};

static struct gm_summary *invented_summary(const struct gm_element *elements, size_t count)
{
    static const double percents[] = {2.5, 50};
    static double quantiles[] = {1, 3.5};
    struct gm_summary *summary = GM_NEW(arena, struct gm_summary, 1);
    *summary = (struct gm_summary){elements, GM_NEW(arena, struct gm_element_summary, count),
                                   count,    {percents, 2},
                                   {4, 500}, .stride = 1};
    for (size_t i = 0; i < count; i++)
        summary->estimates[i] = (struct gm_element_summary){
            3.5042, 1.7071,    0.0153,           1300.4,    NAN,
            1.0002, quantiles, .is_whole = true, .bins = 3, .histogram = {70, 0, 30}};
    return summary;
}

START_TEST(prints_a_summary_in_each_format)
{
    static const struct gm_element elements[] = {{"m[1,2]", "né"}, {"=c", NULL}};
    struct gm_summary *summary = invented_summary(elements, 2);
    summary->estimates[1].is_constant = true;
    gm_print_results(out, GM_FORMAT_TEXT, &(struct gm_results){&run, .summary = summary});
    const char *text = printed();
    ASSERT_HAS(text, "\nvariable     mean    sd   mcse  q2.5   q50  ess_bulk  ess_tail   rhat\n");
    ASSERT_HAS(text,
               "\nm[1,2] né    3.50  1.71  0.015     1  3.50      1300        NA  1.000  ▇ ▃\n");
    ASSERT_HAS(text, "  constant\n");

    gm_print_results(out, GM_FORMAT_CSV, &(struct gm_results){&run, .summary = summary});
    ck_assert_str_eq(printed(), "variable,mean,sd,mcse,q2.5,q50,ess_bulk,ess_tail,rhat\n"
                                "\"m[1,2]\",3.5042,1.7071,0.0153,1,3.5,1300.4,NA,1.0002\n"
                                "\"'=c\",3.5042,1.7071,0.0153,1,3.5,1300.4,NA,1.0002\n");

    gm_print_results(out, GM_FORMAT_JSON, &(struct gm_results){&run, .summary = summary});
    text = printed();
    ASSERT_HAS(text, "\"seed\": 18446744073709551615,");
    ASSERT_HAS(text, "\"ess_tail\": null,");
}
END_TEST

START_TEST(keeps_settings_valid_as_json)
{
    static const struct gm_set_value settings[] = {
        {"a", "1"}, {"a", ".5"}, {"b", "[1, 2]"}, {"c", "NA"}, {"d", "\"\xFF"}};
    struct gm_provenance set = run;
    set.settings = settings;
    set.setting_count = GM_COUNT(settings);
    gm_print_results(out, GM_FORMAT_JSON,
                     &(struct gm_results){&set, .solution = &(struct gm_solution){.rate = 0.25}});
    const char *text = printed();
    ASSERT_HAS(text,
               "{\n  \"a\": 0.5,\n  \"b\": [1, 2],\n  \"c\": \"NA\",\n  \"d\": \"\\\"\uFFFD\"\n }");
    ASSERT_HAS(text, "\"rate\": 0.25,");
}
END_TEST

START_TEST(shortens_a_long_array_to_its_start_and_its_worst)
{
    struct gm_element elements[101] = {[100] = {"s", NULL}};
    for (size_t i = 0; i < 100; i++)
        elements[i].name = gm_format(arena, "v[%zu]", i + 1);
    struct gm_summary *summary = invented_summary(elements, 101);
    summary->estimates[56].rhat = 1.3;
    summary->stride = 7;
    struct gm_provenance stopped = run;
    stopped.is_partial = true;
    gm_print_results(out, GM_FORMAT_TEXT, &(struct gm_results){&stopped, .summary = summary});
    const char *text = printed();
    ASSERT_HAS(text, "\nv[10] ");
    ASSERT_HAS(text, "\n… 89 more, worst:\nv[57] ");
    ASSERT_HAS(text, "\ns ");
    ASSERT_HAS(text, "partial");
    ASSERT_HAS(text, "thinned part: 1 in 7");
    ck_assert(!strstr(text, "v[11]"));
}
END_TEST

START_TEST(prints_two_variables_as_a_grid)
{
    static const struct gm_element elements[] = {{"x", NULL}, {"y", NULL}};
    struct gm_table_row rows[] = {
        {(double[]){1, 3}, 0.25}, {(double[]){2, -1}, 0.5}, {(double[]){2, 3}, 0.25}};
    const struct gm_table table = {elements, 2, rows, 3};
    gm_print_results(out, GM_FORMAT_TEXT, &(struct gm_results){&run, .table = &table});
    const char *text = printed();
    ASSERT_HAS(text, "\nx \\ y      -1       3\n    1       0  0.2500\n    2  0.5000  0.2500\n");
    gm_print_results(out, GM_FORMAT_CSV, &(struct gm_results){&run, .table = &table});
    ck_assert_str_eq(printed(), "x,y,probability\n1,3,0.25\n2,-1,0.5\n2,3,0.25\n");
}
END_TEST

START_TEST(prints_a_row_for_each_schedule)
{
    const struct gm_trial trials[] = {
        {"plain", NULL, 0.5, invented_summary(&(struct gm_element){"x", NULL}, 1)},
        {"odd", "b is left out, and read", 0, NULL}};
    gm_print_results(out, GM_FORMAT_CSV, &(struct gm_results){&run, trials, .trial_count = 2});
    ck_assert_str_eq(printed(), "schedule,seconds,rhat,ess,ess_per_second,refused\n"
                                "plain,0.5,1.0002,1300.4,2600.8,\n"
                                "odd,NA,NA,NA,NA,\"b is left out, and read\"\n");
    gm_print_results(out, GM_FORMAT_TEXT, &(struct gm_results){&run, trials, .trial_count = 2});
    const char *text = printed();
    ASSERT_HAS(text, "refused: b is left out");
}
END_TEST

START_TEST(rounds_to_the_error)
{
    ck_assert_str_eq(gm_rounded(3.50421, 0.015, arena), "3.50");
    ck_assert_str_eq(gm_rounded(-0.002, 0.015, arena), "0.00");
    ck_assert_str_eq(gm_rounded(15123.4, 210, arena), "15100");
    ck_assert_str_eq(gm_rounded(1e9 + 0.000127, 2e-5, arena), "1000000000.00013");
    ck_assert_str_eq(gm_rounded(1.23456e-20, 3e-22, arena), "1.23e-20");
    ck_assert_str_eq(gm_rounded(1.23456e200, 3e199, arena), "1.2e+200");
    ck_assert_str_eq(gm_rounded(1.23456789, NAN, arena), "1.23457");
    ck_assert_str_eq(gm_rounded(NAN, 1, arena), "NA");
}
END_TEST

TCase *print_cases(void)
{
    TCase *tests = cases_in_scratch("print");
    tcase_add_test(tests, prints_a_summary_in_each_format);
    tcase_add_test(tests, keeps_settings_valid_as_json);
    tcase_add_test(tests, shortens_a_long_array_to_its_start_and_its_worst);
    tcase_add_test(tests, prints_two_variables_as_a_grid);
    tcase_add_test(tests, prints_a_row_for_each_schedule);
    tcase_add_test(tests, rounds_to_the_error);
    return tests;
}
