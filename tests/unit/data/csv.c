#include "ask.h"

#define SAME .answer = "y[2] 1.5 2"
#define LEVELS .wanted.takes_levels = true
#define OR_NA .wanted.takes_missing = true
#define MATRIX .wanted.name = "X", .wanted.rank = 2
#define SAME_MATRIX .answer = "X[2][2] 1 2 3 4", MATRIX

static const struct example examples[] = {
    /* As spreadsheets and programs save one table. */
    {"id,y\n1,1.5\n2,2\n", SAME},
    {"\xEF\xBB\xBF\"y\",\"id\"\r\n1.5,1\r\n2,2", SAME},
    {"id,y\r1,1.5\r2,2\r", SAME},
    {"id\ty\n1\t1.5\n2\t2\n", SAME},
    {"id|y\n1|1.5\n2|2\n", SAME},
    {"id   y\n 1  1.5\n 2    2 \n", SAME},
    {"id;y\n1;1,5\n2;2\n", SAME},
    {"sep=;\nid;y\n1;1,5\n2;2\n", SAME},
    {"id,y\n1,\"1,5\"\n2,2\n", SAME},
    {"y\n1,5\n2\n", SAME},
    {"id, Y \n1, 1.5\n  \n2, 2e0\n,\n,\n", SAME},
    {"id,y,\n1,1.5,\n2,2,\n", SAME},
    {"id,y\n1,1.5,\n2,2,\n", SAME},
    {"Weights in 2024,\n,\nid,y\n1,1.5\n2,2\n", SAME},
    {"Weights\ny\n1.5\n2\n", SAME},
    {"Year,2024\nSite,west\n\nid,y\n1,1.5\n2,2\n", SAME},
    {"Key,,Size,\nid,k,y,z\n1,a,1.5,0\n2,b,2,0\n", SAME},
    {"id,y\n1,1.5\n2,2\n\nSource: a survey\n", SAME},
    {"# id,y\n1,1.5\n# checked\n2,2\n", SAME},
    {"# id y\n1 1.5\n2 2\n", SAME},
    {"\"\",\"y\"\n\"1\",1.5\n\"2\",2\n", SAME},
    {"\"y\"\n\"1\",1.5\n\"2\",2\n", SAME},
    {"\"id\" \"y\"\n\"1\" 7 1.5\n\"2\" 8 2\n", SAME},
    {"note,y\n5\" nail,1.5\n\"two\nlines, \"\"quoted\"\"\",2\n", SAME},
    {"note,y\na;b,1.5\nc;d,2\n", SAME},
    {"caf\xE9,y\n\xE9,1.5\n\xE8,2\n", SAME},

    /* Comments and titles, whatever they hold. */
    {"# trial 3, north field, dry weights\nid,y\n1,1.5\n2,2\n", SAME},
    {"#trial 3, north field, dry weights\nid,y\n1,1.5\n2,2\n", SAME},
    {"Trial 3, north field, dry weights, in kg, by plot\nid,y\n1,1.5\n2,2\n", SAME},
    {"Trial 3, north field\ny\n1.5\n2\n", SAME},
    {"# a; b; c\n# d; e; f\n# g; h; i\n# j; k; l\nid,y\n1,1.5\n2,2\n", SAME},
    {"# x, y\nid,y\n1,1.5\n2,2\n", SAME},
    {"# a, \"b\nid,y\n1,1.5\n# c, \"d\n2,2\n", SAME},
    {"# a, b\ny\n1,5\n2\n", SAME},
    {"id,y\n1,1.5\n# 9,100\n  # 8,100\n#\n2,2\n# 7,100", SAME},
    {"id y\n1 1.5\n# 9 100\n2 2\n", SAME},
    {"id;y\n1;1,5\n# 9;100.5\n2;2\n", SAME},
    {"id,y\n1,1.5\n#checked\n\"# by A, and B\",\n2,2\n", SAME},
    {"id,y\n1,1.5\n2,2\n\nSource: a survey, by post, of farms\n", SAME},
    {"id,y\n#1,1.5\n#2,2\n", SAME},
    {"id,y\n#N/A,1.5\n\"#2\",2\n", SAME},
    {"#,y\n1,1.5\n2,2\n", SAME},
    {"note,y\n\"a\n# b\",1.5\nc,2\n", SAME},
    {"id,y\n1,1.5\n#9,100\n2,2\n", .answer = "!could be data, or a comment"},
    {"id,y\n1,1.5\n#9,\n", .answer = "!could be data, or a comment"},
    {"y,x\n1,2\n#REF!,\n", .answer = "!\"#REF!\" is not a number"},
    {"y\nwest\n#east\n", .answer = "!could be data, or a comment", LEVELS},
    {"# 9,9\n1,2\n# 9,9\n3,4\n", SAME_MATRIX},
    {"#9,9\n1,2\n3,4\n", .answer = "!could be data, or a comment", MATRIX},

    /* Numbers. */
    {"y\n-.5\n+3\n1e+05\n\u22122\nTRUE\nfalse\n-Inf\n", .answer = "y[7] -0.5 3 100000 -2 1 0 -inf"},
    {"i,y\n1,\"1,234.5\"\n2,\"2,000\"\n", .answer = "y[2] 1234.5 2000"},
    {"i;y\n1;1.234,5\n2;2.000\n", .answer = "y[2] 1234.5 2000"},
    {"i;y\n1;1 234,5\n2;2\u00A0000\n", .answer = "y[2] 1234.5 2000"},
    {"x;y\n0,5;1.234\n", .answer = "y[1] 1234"},
    {"x;y\n0.5;1.234\n", .answer = "y[1] 1.234"},
    {"x,y\n\"1,5\",1.234\n", .answer = "!could have a decimal mark"},
    {"x,y\n\"a, b\",1.234\n", .answer = "y[1] 1.234"},
    {"x;y\n1;1.234\n", .answer = "!could have a decimal mark"},
    {"x,y\n1,\"1,234\"\n", .answer = "!could have a decimal mark"},
    {"x;y\n1;1.5\n2;2,5\n", .answer = "!another decimal mark"},
    {"x,y\n1,2\n2,12 kg\n", .answer = "!f:3:3"},
    {"x,y\n1,0x10\n", .answer = "!not a number"},
    {"x,y\n1,1e999\n", .answer = "!not a number"},
    {"x,y\ncm,kg\n1,2\n", .answer = "!\"kg\" is not a number"},

    /* Missing values. */
    {"x,y\n1,\n2,NA\n3,#N/A\n4,nan\n5,5\n", .answer = "y[5] NA NA NA NA 5"},
    {"y\n1\n\"\"\n3\n", .answer = "y[3] 1 NA 3"},
    {"y\n1\n\n3\n", .answer = "y[2] 1 3"},
    {"y\n1\n\n3\n", .answer = "!a blank row could be", OR_NA},
    {"y\n1\n\n3\n", .answer = "!a blank row could be", OR_NA, .wanted.extents = {3}},
    {"y\n1\n\n3\n", .answer = "y[2] 1 3", OR_NA, .wanted.extents = {2}},
    {"x,y\n1,1\n\n3,3\n", .answer = "y[2] 1 3", OR_NA},

    /* Levels. */
    {"y\nwest\nEast\nNA\neast side\nwest\n", .answer = "y[5] 3 1 NA 2 3 | East east side west",
     LEVELS},
    {"y\n\u00E9\ne\u0301\nz\n", .answer = "y[3] 2 2 1 | z \u00E9", LEVELS},
    {"y\n1\n?\n2\n", .answer = "y[3] 1 3 2 | 1 2 ?", LEVELS},
    {"y\ncaf\xE9\n", .answer = "!not UTF-8", LEVELS},
    {"y\nwest\n", .answer = "!by its levels"},

    /* Names. */
    {"Solar.R\n1\n", .answer = "Solar_R[1] 1", .wanted = {"Solar_R", .rank = 1}},
    {"Y,y\n1,2\n", .answer = "y[1] 2"},
    {"y,y\n1,2\n", .answer = "!a second column"},
    {"n\n1\n2\n", .answer = "absent", .wanted.name = "N"},
    {"N\n7\n", .answer = "N 7", .wanted.name = "N"},
    {"a,b\ny,n\nn,y\n", .answer = "absent"},

    /* Broken tables. */
    {"x,y\n1,1,5\n2,2,5\n", .answer = "!a row has 3 cells"},
    {"x,y\n1,1\n2\n", .answer = "!a row has 1 cell,"},
    {"x,y\n\"a,1\n\"b\",2\n", .answer = "!f:2:1: error: a quote"},
    {"x,y\na,1\nb,2\nTotal,3\n", .answer = "!row of totals"},
    {"x,y\n", .answer = "!no rows"},
    {" \n", .answer = "!is empty"},

    /* Whole tables. */
    {"1,2\n3,4\n", SAME_MATRIX},
    {".chain,.iteration,.draw,mu,X[1],X[2],z[1]\n1,1,1,9,1,2,9\n1,2,2,9,3,4,9\n", SAME_MATRIX},
    {"\"\",X[1],X[2],.chain\n1,1,2,1\n2,3,4,1\n", SAME_MATRIX},
    {".chain,.iteration,.draw,z[1]\n1,1,1,9\n", .answer = "!it holds draws", MATRIX},
    {"1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", SAME_MATRIX},
    {"a,b\n1,2\n3,4\n", SAME_MATRIX},
    {"Title\n\n1,2,\n3,4,\n", SAME_MATRIX},
    {"Title,\na,b\n1,2\n3,4\n", SAME_MATRIX},
    {",0,1\n0,1,2\n1,3,4\n", SAME_MATRIX},
    {"\"\",\"V1\",\"V2\"\n\"a\",1,2\n\"b\",3,4\n", SAME_MATRIX},
    {"\"V1\" \"V2\"\n\"1\" 1 2\n\"2\" 3 4\n", SAME_MATRIX},
    {"0,1\n1,2\n3,4\n", SAME_MATRIX, .wanted.extents = {2}},
    {"0,1\n1,0\n", .answer = "X[2][2] 0 1 1 0", MATRIX, .wanted.extents = {2}},
    {"0,1\n1,0\n", .answer = "!could be data, or a header", MATRIX},
    {"1,,\n4,5,6\n", .answer = "X[2][3] 1 NA NA 4 5 6", MATRIX},
    {"1,2\n3,4,5\n", .answer = "!a row has 3 cells", MATRIX},
    {"a,b\n1,2\n3,x\n", .answer = "!f:3:3", MATRIX},
    {"a,b\nc,d\n", .answer = "!no rows of numbers", MATRIX},
    {"1\n2\n3\n", .answer = "X[3] 1 2 3", .wanted = {"X", .rank = 1}},
};

START_TEST(reads_example)
{
    check_example(&examples[_i]);
}
END_TEST

TCase *csv_tests(void)
{
    TCase *tests = tcase_create("csv");
    tcase_add_checked_fixture(tests, open_data, close_data);
    tcase_add_loop_test(tests, reads_example, 0, GM_COUNT(examples));
    return tests;
}
