#include "draws/decimal.h"

#include "cases.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

START_TEST(spells_numbers_briefly)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-7, "-7"},
                 {1e8, "100000000"},
                 {0x1p53, "9007199254740992"},
                 {0.1, "0.1"},
                 {-1234.5, "-1234.5"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {0.00025, "0.00025"},
                 {1e-5, "1e-5"},
                 {1.5e-9, "1.5e-9"},
                 {NAN, "NA"},
                 {-INFINITY, "-Inf"}};
    for (size_t i = 0; i < GM_COUNT(cases); i++) {
        char text[GM_DECIMAL_ROOM];
        *gm_put_double(text, cases[i].value) = '\0';
        ck_assert_str_eq(text, cases[i].text);
    }
}
END_TEST

static void assert_reads_back(double value)
{
    char text[GM_DECIMAL_ROOM];
    *gm_put_double(text, value) = '\0';
    if (strtod(text, NULL) != value)
        ck_abort_msg("%a became %s", value, text);
}

START_TEST(reads_back_the_same_doubles)
{
    for (int exponent = -1074; exponent < 1024; exponent++) {
        assert_reads_back(ldexp(1, exponent));
        assert_reads_back(-nextafter(ldexp(1, exponent), 0));
        assert_reads_back(nextafter(ldexp(1, exponent), INFINITY));
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 300000; i++) {
        assert_reads_back(ldexp(g_rand_double(random) - 0.5, i % 110 - 40));
        assert_reads_back(g_rand_int_range(random, -9999, 9999) / pow(10, i % 16));
    }
}
END_TEST

TCase *decimal_cases(void)
{
    TCase *tests = cases_in_scratch("decimal");
    tcase_add_test(tests, spells_numbers_briefly);
    tcase_add_test(tests, reads_back_the_same_doubles);
    return tests;
}
