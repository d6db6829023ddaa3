#include "ask.h"

#define SCALAR .wanted.name = "y"
#define MATRIX .wanted.name = "y", .wanted.rank = 2

static const struct example examples[] = {
    {"{\"y\": [1.5, -2, 1e3, true, false]}", .answer = "y[5] 1.5 -2 1000 1 0"},
    {"\xEF\xBB\xBF {\"Y\": 10.0}", .answer = "y 10", SCALAR},
    {"{\"y\": [3]}", .answer = "y 3", SCALAR},
    {"{\"y\": [[1, 2, 3], [4, 5, 6]]}", .answer = "y[2][3] 1 2 3 4 5 6", MATRIX},
    {"{\"y\": [[1], [2]]}", .answer = "y[2] 1 2"},
    {"{\"y\": [[[[1, 2]]]]}", .answer = "y[1][1][1][2] 1 2"},
    {"{\"y\": []}", .answer = "y[0][0]", MATRIX},
    {"{\"y\": [[], []]}", .answer = "y[2][0]", MATRIX},
    {"{\"y\": [null, \"NA\", NaN, \"NaN\", 1]}", .answer = "y[5] NA NA NA NA 1"},
    {"{\"y\": [Infinity,-Infinity, \"-Inf\", \"+inf\"]}", .answer = "y[4] inf -inf -inf inf"},
    {"{\"a \\\" NaN\": \"I\", \"y\": [\"1.5\", \"NaN\"]}", .answer = "y[2] 1.5 NA"},
    {"{\"y\": [\"b\", null, \"a\"]}", .answer = "y[3] 2 NA 1 | a b", .wanted.takes_levels = true},
    {"{\"x\": {\"y\": [1, [2]]}, \"z\": [{}, 1], \"y\": [7]}", .answer = "y[1] 7"},
    {"{\"x\": 1}", .answer = "absent"},
    {"[[1, 2], [3, 4]]", .answer = "X[2][2] 1 2 3 4", .wanted = {"X", .rank = 2}},

    /* Data frames, as jsonlite and pandas write them. */
    {"[{\"x\": 1}, {\"x\": 2, \"y\": 5}, {\"x\": 3}]", .answer = "y[3] NA 5 NA"},
    {"[{\"y\": [1, 2]}, {\"y\": [3, 4]}]", .answer = "y[2][2] 1 2 3 4", MATRIX},
    {"{\"y\": {\"0\": 1.5, \"1\": null, \"3\": 2}}", .answer = "y[3] 1.5 NA 2"},
    {"{\"y\": {\"1\": 1, \"10\": 2, \"2\": 3}}", .answer = "!it is an object"},
    {"[{\"y\": 1, \"y\": 2}]", .answer = "!twice in one row"},
    {"[{\"y\": 1}, 2]", .answer = "!must be an object"},

    {"{\"y\": [[1, 2], [3]]}", .answer = "!rows differ in length: 2, and then 1"},
    {"{\"y\": [1, [2]]}", .answer = "!mixes numbers and arrays"},
    {"{\"y\": [[], 2]}", .answer = "!mixes numbers and arrays"},
    {"{\"y\": [1, []]}", .answer = "!mixes numbers and arrays"},
    {"{\"y\": [[[[[1]]]]]}", .answer = "!more than four dimensions"},
    {"{\"y\": {\"a\": 1}}", .answer = "!it is an object"},
    {"{\"y\": 1, \"y\": 2}", .answer = "!a second key"},
    {"{\"y\": [1e999]}", .answer = "!too large"},
    {"{\"y\": [NaN,\n 1, \"x\"]}", .answer = "!f:2:5"},
    {"{\"y\": [1, 2,\n]}", .answer = "!remove the comma"},
    {"{\"y\": [1, 2", .answer = "!ends too soon"},
    {"{\"y\": [None]}", .answer = "!f:1:8"},
    {"{\"y\": 1} {}", .answer = "!cannot read this JSON"},
    {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[",
     .answer = "!limit of 64"},
    {"{\"X\": [1]}", .answer = "!names of its own", .wanted.name = "X"},
};

START_TEST(reads_example)
{
    check_example(&examples[_i]);
}
END_TEST

TCase *json_tests(void)
{
    TCase *tests = tcase_create("json");
    tcase_add_checked_fixture(tests, open_data, close_data);
    tcase_add_loop_test(tests, reads_example, 0, GM_COUNT(examples));
    return tests;
}
