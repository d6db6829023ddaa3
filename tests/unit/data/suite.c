#include "ask.h"
#include "data/numerals.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

START_TEST(later_inputs_win)
{
    ck_assert(gm_data_add_setting(&data, "a", ".5"));
    ck_assert(add_text(GM_FROM_OPTION, "{\"a\": 2, \"b\": 2, \"c\": 2}", NULL));
    ck_assert(add_text(GM_FROM_OPTION, "{\"c\": 3}", NULL));
    ck_assert(add_text(GM_FROM_LOAD, "{\"a\": \"bad\", \"b\": 1, \"d\": 1}", NULL));
    ck_assert_str_eq(ask((struct gm_wanted){.name = "a"}), "a 0.5");
    ck_assert_str_eq(ask((struct gm_wanted){.name = "b"}), "b 2");
    ck_assert_str_eq(ask((struct gm_wanted){.name = "c"}), "c 3");
    ck_assert_str_eq(ask((struct gm_wanted){.name = "d"}), "d 1");
    ck_assert_str_eq(ask((struct gm_wanted){.name = "d", .is_start = true}), "absent");
    ck_assert(gm_data_check_used(&data));
    ck_assert_str_eq(messages(), "");
}
END_TEST

START_TEST(settings_are_numbers_or_arrays)
{
    ck_assert(gm_data_add_setting(&data, "w", " [[1, NA], [3, 4]]"));
    ck_assert_str_eq(ask((struct gm_wanted){.name = "w", .rank = 2}), "w[2][2] 1 NA 3 4");
    ck_assert(!gm_data_add_setting(&data, "rho", "0,5"));
    ck_assert(!gm_data_add_setting(&data, "rho", ""));
    ck_assert(!gm_data_add_setting(&data, "rho", "[1 2]"));
    ck_assert_ptr_nonnull(strstr(messages(), "--set:1:5: error: the value of 'rho'"));
}
END_TEST

START_TEST(unused_inputs_are_errors)
{
    ck_assert(add_text(GM_FROM_LOAD, "dry.weight,site\n1,2\n", NULL));
    ck_assert_str_eq(ask((struct gm_wanted){.name = "rho"}), "absent");
    ck_assert(!gm_data_check_used(&data));
    ck_assert_ptr_nonnull(strstr(messages(), "it has dry_weight, site"));
}
END_TEST

START_TEST(a_declared_name_keeps_its_column)
{
    const char *const declared[] = {"t", "T"};
    ck_assert(add_text(GM_FROM_LOAD, "t\n1\n2\n", NULL));
    ck_assert_str_eq(
        ask((struct gm_wanted){.name = "T", .rank = 1, .declared = declared, .declared_count = 2}),
        "absent");
}
END_TEST

START_TEST(lookalike_levels_stay_apart)
{
    ck_assert(add_text(GM_FROM_LOAD, "g\nwest\nWest.\n", NULL));
    ck_assert_str_eq(ask((struct gm_wanted){.name = "g", .rank = 1, .takes_levels = true}),
                     "g[2] 2 1 | West. west");
    const char *pair[2];
    ck_assert(gm_find_lookalikes((const char *[]){"East", "West.", "west"}, 3, pair));
    ck_assert_str_eq(pair[0], "West.");
}
END_TEST

START_TEST(utf16_is_text_and_other_bytes_are_not)
{
    static const char utf16[] = "\xFF\xFEy\0\n\0007\0", zip[] = "PK\3\4\0\0";
    ck_assert(gm_data_add_text(&data, GM_FROM_LOAD,
                               (struct gm_source){"f", utf16, .length = sizeof utf16 - 1}, NULL));
    ck_assert_str_eq(ask((struct gm_wanted){.name = "y"}), "y 7");
    ck_assert(!gm_data_add_text(&data, GM_FROM_LOAD,
                                (struct gm_source){"f", zip, .length = sizeof zip - 1}, NULL));
    ck_assert_ptr_nonnull(strstr(messages(), "not a text file"));
}
END_TEST

START_TEST(cells_have_places)
{
    static const char *const texts[] = {"{\"x\": NaN, \"y\": [1,\n -2.5 ]}",
                                        "x,y\n\"a\nb\",1\r\n\nc, -2.5\n"};
    struct gm_datum datum;
    ck_assert(add_text(GM_FROM_LOAD, texts[_i], NULL));
    ck_assert(gm_data_find(&data, &(struct gm_wanted){.name = "y", .rank = 1}, &datum) ==
              GM_DATUM_FOUND);
    const struct gm_span cell = gm_datum_cell(&datum, 1);
    ck_assert_str_eq(gm_arena_text(data.arena, texts[_i] + cell.begin, cell.end - cell.begin),
                     "-2.5");
}
END_TEST

START_TEST(decimals_round_as_strtod_does)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int wrong = 0;
    for (int i = 0; i < 100000; i++) {
        char text[64];
        const double scale = (double)(UINT64_C(1) << g_rand_int_range(random, 0, 60));
        snprintf(text, sizeof text, i % 4 ? "%.*f" : "%.*e", g_rand_int_range(random, 0, 18),
                 g_rand_double_range(random, -scale, scale) / 1000);
        double value;
        wrong += !gm_parse_decimal(text, strlen(text), &value) || value != strtod(text, NULL);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

/* Whatever the text, there is an answer or a message, and every cell lies inside the text. */
START_TEST(scrambled_text_is_read_or_refused)
{
    static const char *const pieces[] = {"y",  "\"y\"", "1",  "0",   "2,5", ",", ";",
                                         "\n", "\n",    "\r", " ",   "\"",  "[", "]",
                                         "{",  "}",     ":",  "NaN", "# ",  "\t"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int wrong = 0;
    for (int i = 0; i < 20000; i++) {
        struct gm_diag diag = {0};
        struct gm_data scratch = {.arena = gm_arena_new(), .diag = &diag};
        const char *text = (const char *[]){"", "y\n", "x,y\n", "{\"y\":[", "[{\"y\":"}[i % 5];
        for (int left = g_rand_int_range(random, 0, 12); left > 0; left--)
            text = gm_format(scratch.arena, "%s%s", text,
                             pieces[g_rand_int_range(random, 0, GM_COUNT(pieces))]);
        const struct gm_wanted wanted = {
            .name = "y", .rank = 1, .takes_levels = true, .takes_missing = i % 3};
        const struct gm_source source = {"f", text, .length = strlen(text)};
        struct gm_datum datum;
        const enum gm_lookup found =
            gm_data_add_text(&scratch, GM_FROM_LOAD, source, i % 2 ? "y" : NULL)
                ? gm_data_find(&scratch, &wanted, &datum)
                : GM_DATUM_BAD;
        wrong += diag.errors != (found == GM_DATUM_BAD);
        for (size_t at = 0; found == GM_DATUM_FOUND && at < datum.count; at++)
            wrong += gm_datum_cell(&datum, at).end > source.length;
        gm_arena_free(scratch.arena);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

Suite *unit_suite(void)
{
    TCase *tests = tcase_create("inputs");
    tcase_add_checked_fixture(tests, open_data, close_data);
    tcase_add_test(tests, later_inputs_win);
    tcase_add_test(tests, settings_are_numbers_or_arrays);
    tcase_add_test(tests, unused_inputs_are_errors);
    tcase_add_test(tests, a_declared_name_keeps_its_column);
    tcase_add_test(tests, lookalike_levels_stay_apart);
    tcase_add_test(tests, utf16_is_text_and_other_bytes_are_not);
    tcase_add_loop_test(tests, cells_have_places, 0, 2);
    tcase_add_test(tests, decimals_round_as_strtod_does);
    tcase_add_test(tests, scrambled_text_is_read_or_refused);
    Suite *suite = suite_create("data");
    suite_add_tcase(suite, tests);
    suite_add_tcase(suite, csv_tests());
    suite_add_tcase(suite, json_tests());
    suite_add_tcase(suite, r_tests());
    return suite;
}
