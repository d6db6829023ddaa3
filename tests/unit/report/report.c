#include "report/report.h"

#include "cases.h"

#include <glib.h>
#include <string.h>

/* A store of draws that look random: between 0 and 1, plus the element's number. */
static struct gm_draws *noise(const struct gm_layout *layout)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct gm_draws *draws = gm_draws_new(layout, GM_STORE_NUMBERS, &diag);
    double *row = GM_NEW(arena, double, layout->element_count);
    for (size_t draw = 0; draw < layout->chains * layout->draws; draw++) {
        for (size_t element = 0; element < layout->element_count; element++)
            row[element] = g_rand_double(random) + (double)element;
        gm_draws_add(draws, (struct gm_block){draw % layout->chains, 1, row});
    }
    return draws;
}

static const struct gm_summary *summary_of(const struct gm_draws *draws)
{
    static const double percents[] = {2.5, 50, 97.5};
    return gm_summarise(draws, (struct gm_percents){percents, GM_COUNT(percents)}, 1, arena);
}

static const char *page_of(const struct gm_layout *layout, const char *text, size_t parts)
{
    const struct gm_set_value setting = {text, text};
    const struct gm_provenance run = {text, text, .burnin = 100, .settings = &setting,
                                      .setting_count = 1};
    const struct gm_source model = {text, text, .length = strlen(text)};
    struct gm_draws *draws = noise(layout);
    const struct gm_report_part part = {
        {text, NULL, 1, summary_of(draws)},
        draws,
        draws,
        .pair = {0, gm_draws_kept(draws).layout->element_count > 1}};
    struct gm_report *report = gm_report_new(&run, &model, parts);
    for (size_t i = 0; i < parts; i++)
        gm_report_add(report, &part);
    gm_draws_free(draws);
    gm_report_write(report, out);
    gm_report_free(report);
    return printed();
}

START_TEST(keeps_text_as_text)
{
    static const char text[] = "<b>\"&\xFF";
    const struct gm_element elements[] = {{"<b>[1]", text}, {"<b>[2]", text}, {"<b>[3]", text}};
    const char *page = page_of(&(struct gm_layout){elements, 3, 2, 50}, text, 2);
    ck_assert(!strstr(page, "<b>") && g_utf8_validate(page, -1, NULL));
    ASSERT_HAS(page, "&lt;b&gt;&quot;&amp;");
}
END_TEST

START_TEST(draws_runs_of_any_length)
{
    static const struct gm_extent extents[] = {{1, 1}, {100, 1}, {1, 2}, {20, 5}};
    const struct gm_element elements[] = {{"x", NULL}, {"y", NULL}};
    const char *page =
        page_of(&(struct gm_layout){elements, 2, extents[_i].chains, extents[_i].draws}, "m", 1);
    ASSERT_HAS(page, "<figure class=\"distribution\">");
    ck_assert(!strstr(page, "nan"));
}
END_TEST

/* Everything that has a budget is over it: the text, the table, the arrays and the elements. */
START_TEST(stays_under_five_megabytes)
{
    enum { SIDE = 80, MATRICES = 6, SCALARS = 300, COUNT = MATRICES * SIDE * SIDE + SCALARS };
    g_autofree char *text = g_strnfill(1000000, '"');
    struct gm_element *elements = GM_NEW(arena, struct gm_element, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        elements[i].name = i < SCALARS ? gm_format(arena, "%.300s%zu", text, i)
                                       : gm_format(arena, "m%zu[%zu,%zu]", i / SIDE / SIDE,
                                                   i / SIDE % SIDE + 1, i % SIDE + 1);
    const char *page = page_of(&(struct gm_layout){elements, COUNT, 4, 8}, text, _i ? 9 : 1);
    ck_assert_uint_lt(strlen(page), 5000000);
    ASSERT_HAS(page, "<figure class=\"heat\">");
    ASSERT_HAS(page, "are not shown");
}
END_TEST

TCase *report_cases(void)
{
    TCase *tests = cases_in_scratch("report");
    tcase_add_test(tests, keeps_text_as_text);
    tcase_add_loop_test(tests, draws_runs_of_any_length, 0, 4);
    tcase_add_loop_test(tests, stays_under_five_megabytes, 0, 2);
    return tests;
}
