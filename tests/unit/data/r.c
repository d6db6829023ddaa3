#include "ask.h"

#include <glib.h>

#define SCALAR .wanted.name = "y"
#define MATRIX .wanted.name = "y", .wanted.rank = 2
#define CUBE .wanted.name = "y", .wanted.rank = 3
#define WHOLE .wanted = {"X", .rank = 2}
#define FACTOR "y <- structure(c(2L, NA, 1L), levels = c(\"low\", \"high\"), class = \"factor\")"
#define FRAME                                                                                      \
    "structure(list(x = 1:2, y = c(5, 6)), class = \"data.frame\", row.names = c(NA, -2L))"

static const struct example examples[] = {
    {"y <-\nc(1.5, -2, 1e3, .5, 1., 3L, 1.0E+01, +4, - 7)",
     .answer = "y[9] 1.5 -2 1000 0.5 1 3 10 4 -7"},
    {"y <- c(NA, NA_real_, NA_integer_, NaN, TRUE, FALSE)", .answer = "y[6] NA NA NA NA 1 0"},
    {"y <- c(Inf, -Inf, 0x1.8p+1, 0x10L)", .answer = "y[4] inf -inf 3 16"},
    {"y<--1:2", .answer = "y[4] -1 0 1 2"},
    {"y <- c(9, 3:1, c(7, 8), 6)", .answer = "y[7] 9 3 2 1 7 8 6"},
    {"y <- c(a = 1, `b c` = 2, 3)", .answer = "y[3] 1 2 3"},
    {"y <- as.integer(c(1.9, -1.9, 1e10))", .answer = "y[3] 1 -1 NA"},
    {"y <- numeric(0)", .answer = "y[0]"},
    {"\xEF\xBB\xBF# y <- 1\r\n\"y\" <- c(2, # )\r\n3); `x` <- 4", .answer = "y[2] 2 3"},
    {"T <- 2\ny = c(1, 2)", .answer = "y[2] 1 2"},
    {"list (y = 1:2)", .answer = "y[2] 1 2"},
    {"y <- c(\"1,5\", \"2\")", .answer = "!\"1,5\" is not a number"},
    {"'y.z' <- 2", .answer = "y_z 2", .wanted.name = "y_z"},
    {"x <- rep(f(a = b), 2)\ny <- 1:2", .answer = "y[2] 1 2"},
    {"Y <- c(1, 2)", .answer = "absent", SCALAR},
    {"Y <- 2", .answer = "y 2", SCALAR},
    {"N = 2 plants\n\nx,y\n1,2\n", .answer = "y[1] 2"},

    /* A vector of one. */
    {"y <- 3", .answer = "y 3", SCALAR},
    {"y <- c(3)", .answer = "y 3", SCALAR},
    {"y <- 3", .answer = "y[1] 3"},
    {"y <- 3", .answer = "y 3", .wanted = {"y", .rank = 1, .extents = {4}}},

    /* R goes column by column, and WinBUGS row by row. */
    {"y <- structure(1:6, .Dim = 2:3)", .answer = "y[2][3] 1 3 5 2 4 6", MATRIX},
    {"y <- structure(1:6, dim = c(3L, 2L), dimnames = list(NULL, c(\"a\", \"b\")))",
     .answer = "y[3][2] 1 4 2 5 3 6", MATRIX},
    {"y <- structure(.Data = 1:6, .Dim = c(2, 3))", .answer = "y[2][3] 1 3 5 2 4 6", MATRIX},
    {"y <- structure(1:12, dim = c(2, 3, 2))", .answer = "y[2][3][2] 1 7 3 9 5 11 2 8 4 10 6 12",
     CUBE},
    {"list(N = 2, y = structure(1:6, .Dim = c(2, 3)))", .answer = "y[2][3] 1 3 5 2 4 6", MATRIX},
    {"d <- list(y = structure(1:6, dim = 2:3))", .answer = "y[2][3] 1 3 5 2 4 6", MATRIX},
    {"list(y = structure(.Data = 1:6, .Dim = c(2, 3)))", .answer = "y[2][3] 1 2 3 4 5 6", MATRIX},
    {"d <- list(y = structure(.Data = 1:6, .Dim = 2:3))", .answer = "!could be in WinBUGS's order",
     MATRIX},

    /* Text, factors and data frames. */
    {"y <- c(\"b\\\"\", NA, 'a')", .answer = "y[3] 2 NA 1 | a b\"", .wanted.takes_levels = true},
    {FACTOR, .answer = "y[3] 2 NA 1 | low high", .wanted.takes_levels = true},
    {FACTOR, .answer = "y[3] 2 NA 1"},
    {FRAME, .answer = "y[2] 5 6"},
    {"d <- " FRAME, .answer = "y[2] 5 6"},
    {FRAME, .answer = "X[2][2] 1 5 2 6", WHOLE},
    {"structure(1:4, dim = c(2, 2))", .answer = "X[2][2] 1 3 2 4", WHOLE},
    {"y <- list(1:2, 7)", .answer = "y[2][2] 1 2 7", MATRIX, .wanted.is_ragged = true},

    /* Tables. */
    {"x[] y[]\n1 -2\n3 NA\nEND\n", .answer = "y[2] -2 NA"},
    {"y[,3]\tx[]\ty[ , 1]\r1 2 3\r4 5\r6", .answer = "y[2][3] 3 NA 1 6 NA 4", MATRIX},
    {"list(N = 1)\ny[,1,2]\n5\nEND\ny[,1,1]\n4\nEND", .answer = "y[1][1][2] 4 5", CUBE},
    {"m[,1] m[,2]\n1 2\nEND", .answer = "X[1][2] 1 2", WHOLE},
    {"x[] y[]\n1\n2 3 4\n5\n6\nEND", .answer = "!f:2:1: error: a row does not have the 2 cells"},
    {"x[] y[]\n1 2\n3\nEND", .answer = "!f:3:1"},
    {"x[] y[]\n1-2\nEND", .answer = "!'1-2' is not expected"},
    {"x[] y[]\n1,5 2\nEND", .answer = "!spaces between its cells"},
    {"y[]\n1\nEND\n2", .answer = "!f:4:1"},
    {"y[]\nEND", .answer = "!no rows"},
    {"y[] y[]\n1 2", .answer = "!a second column"},
    {"y[] y[,1]\n1 2", .answer = "!number of indices"},
    {"y[,1]\n1\nEND y[,2]\n1\n2", .answer = "!number of rows"},
    {"y[,0]\n1", .answer = "!an index must be"},
    {"y[,99999,99999]\n1", .answer = "!than the limit"},

    {"y <- rep(0, 3)", .answer = "!it calls rep()"},
    {"y <- numeric(3)", .answer = "!it calls numeric()"},
    {"T <- 5\ny <- c(T, 1)", .answer = "!'T' is not a value"},
    {"y <- NULL", .answer = "!'NULL' is not a value"},
    {"y <- 2 * 3", .answer = "!f:1:8"},
    {"y <- 2 -3", .answer = "!not a name with its value"},
    {"y <- 1:3\ny[2] <- 5", .answer = "!f:2:2"},
    {"y <- 1:4\ndim(y) <- c(2, 2)", .answer = "!f:2:8"},
    {"y <- 1\ny <- 2", .answer = "!a second value"},
    {"y <- c(1 2)", .answer = "!part the values with commas"},
    {"y <- c(1, 2,)", .answer = "!remove a last comma"},
    {"y <- c(1, 2", .answer = "!ends too soon"},
    {"y <- 2i", .answer = "!'2i' is not expected"},
    {"y <- 1e999", .answer = "!too large"},
    {"y <- 0.5:3", .answer = "!whole numbers"},
    {"y <- 1:1e18", .answer = "!than the limit"},
    {"y <- c(1,\n \"x\")", .answer = "!f:2:2"},
    {"y <- \"\\u00e9\"", .answer = "!an escape"},
    {"y <- list(1, 2)", .answer = "!it is a list"},
    {"y <- structure(1:5, .Dim = 2:3)", .answer = "!5 values, and its dimensions ask for 6"},
    {"y <- structure(1:4, .dim = c(2, 2))", .answer = "!each attribute once"},
    {"y <- structure(1, dim = c(1, 1, 1, 1, 1))", .answer = "!more than four dimensions"},
    {"y <- structure(1, dim = c(-1, -1))", .answer = "!not counts"},
    {"y <- structure(5e-324, class = \"integer64\")", .answer = "!a class"},
    {"y <- structure(3L, .Label = \"a\")", .answer = "!a code", .wanted.takes_levels = true},
    {"list(list(y = 1), list(y = 2))", .answer = "!one --init file for each"},
    {"a <- 1\nb <- 2", .answer = "!2 arrays, not one", WHOLE},
};

START_TEST(reads_example)
{
    check_example(&examples[_i]);
}
END_TEST

START_TEST(nesting_is_limited)
{
    g_autoptr(GString) text = g_string_new("1");
    for (int depth = 0; depth < 64 + _i; depth++)
        g_string_append(g_string_prepend(text, "c("), ")");
    g_string_prepend(text, "y <- ");
    check_example(&(struct example){text->str, .answer = _i ? "!limit of 64" : "y[1] 1"});
}
END_TEST

START_TEST(a_cell_keeps_its_place_when_rows_come_first)
{
    static const char text[] = "y <- structure(c(11, 21, 12, 22), dim = c(2, 2))";
    struct gm_datum datum;
    ck_assert(add_text(GM_FROM_LOAD, text, NULL));
    ck_assert(gm_data_find(&data, &(struct gm_wanted){.name = "y", .rank = 2}, &datum) ==
              GM_DATUM_FOUND);
    const struct gm_span cell = gm_datum_cell(&datum, 1);
    ck_assert_str_eq(gm_arena_text(data.arena, text + cell.begin, cell.end - cell.begin), "12");
}
END_TEST

TCase *r_tests(void)
{
    TCase *tests = tcase_create("r");
    tcase_add_checked_fixture(tests, open_data, close_data);
    tcase_add_loop_test(tests, reads_example, 0, GM_COUNT(examples));
    tcase_add_loop_test(tests, nesting_is_limited, 0, 2);
    tcase_add_test(tests, a_cell_keeps_its_place_when_rows_come_first);
    return tests;
}
