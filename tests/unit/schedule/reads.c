#include "optimise/reads.h"
#include "fixture.h"
#include "graph/finite_forest.h"

#include <glib.h>

/* What the first conditional reads of the first variable. */
static struct gm_lists reads_in(const struct gm_model *model, size_t limit)
{
    const struct gm_conditional *conditional = model->conditionals.items;
    struct gm_exprs exprs = {0};
    gm_law_exprs(model->ir, conditional->law, &exprs);
    for (size_t i = 0; i < exprs.count; i++)
        exprs.items[i] = gm_leave_out(model->ir, exprs.items[i], &conditional->left_out);
    return gm_reads_of(model->ir, &exprs, &conditional->loop, model->variables.items->array, limit);
}

/* The mean of x[i], and the elements that it reads for each i. */
static const struct {
    const char *mean, *read;
} listed[] = {
    {"0", "|||"},
    {"if i > 1 then x[i - 1] else 0", "|1|2|3"},
    {"if i == 4 then 0 else x[i + 1] + x[4]", "24|34|4|"},
    {"sum(x[j] for j in 1:4 if g[j] == i)", "3|14||2"},
    {"sum(x[j] for j in 1:4 if g[j] == i and z == 1)", "3|14||2"},
    {"sum(x[j] for j in 1:4 if j + 1 == i)", "|1|2|3"},
    {"sum(x[j] for j in 1:4 if adj[i, j])", "2|13|2|"},
    {"sum(x[1:i - 1])", "|1|12|123"},
    {"if z == 1 then x[1] else x[2]", "12|12|12|12"},
    {"if i == 2 then x[z] else 0", "|1234||"},
    {"next[i]", "2|3|4|1"},
    {"next[g[i]]", "3|1|2|3"},
    {"total", "234|134|124|123"},
};

START_TEST(each_point_reads_what_its_guards_allow)
{
    g_autofree char *text = g_strdup_printf(
        "data int g[4] = [2, 4, 1, 2]\n"
        "data int adj[4, 4] = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]\n"
        "var real x[4] = 0\nvar int z in 1:4 = 1\n"
        "let next[k in 1:4] = x[k %% 4 + 1]\n"
        "tally total = sum(x[k] for k in 1:4)\n"
        "x[i] ~ normal(%s, sd = 1)\nz ~ uniform(1, 4)\n",
        listed[_i].mean);
    const struct gm_lists reads = reads_in(model_of(text), 100);
    ck_assert(!reads.is_dense);
    g_autoptr(GString) found = g_string_new("");
    for (size_t p = 0; p < 4; p++) {
        g_string_append(found, p ? "|" : "");
        for (size_t i = reads.start[p]; i < reads.start[p + 1]; i++)
            g_string_append_printf(found, "%u", reads.item[i] + 1);
    }
    ck_assert_str_eq(found->str, listed[_i].read);
}
END_TEST

/* The same for each element of a 2 by 3 matrix, where subscripts repeat their values. */
static const struct {
    const char *mean, *read;
} repeating[] = {
    {"sum(sum(m[g[j], :]) for j in 1:8)", "456"},
    {"sum(m[z, h[j]] for j in 1:8)", "1346"},
    {"sum(m[row[j], h[j]] for j in 1:8)", "16"},
    {"sum(m[z, h[j]] for j in 1:8 if row[j] == 2)", "36"},
    {"sum(m[1, h[j] + z - 1] for j in 1:8 if h[j] == 1)", "12"},
};

START_TEST(a_repeating_subscript_reads_only_its_values)
{
    g_autofree char *text = g_strdup_printf("data int g[8] = 2, row[8] = [1, 1, 2, 1, 2, 2, 1, 1]\n"
                                            "data int h[8] = [1, 1, 3, 1, 3, 3, 1, 1]\n"
                                            "var real m[2, 3] = 0\nvar int z in 1:2 = 1\n"
                                            "m[a, b] ~ normal(%s, sd = 1)\nz ~ uniform(1, 2)\n",
                                            repeating[_i].mean);
    const struct gm_lists reads = reads_in(model_of(text), 100);
    ck_assert(!reads.is_dense);
    g_autoptr(GString) found = g_string_new("");
    for (size_t i = reads.start[5]; i < reads.start[6]; i++)
        g_string_append_printf(found, "%u", reads.item[i] + 1);
    ck_assert_str_eq(found->str, repeating[_i].read);
}
END_TEST

/* Each would have 10^10 points to search. */
static const struct {
    const char *mean;
    size_t pairs; /* 0 if it is dense */
} large[] = {
    {"sum(x[j] for j in 1:N if j % N + 1 == i)", 100000},
    {"sum(x[j] for j in max(1, i - 2):i - 1)", 2 * 100000 - 3},
    {"mean(x)", 0},
    {"sum(x[j] for j in 1:N if j != i)", 0},
};

START_TEST(a_large_array_is_listed_without_a_search_or_not_at_all)
{
    g_autofree char *text = g_strdup_printf(
        "data int N = 100000\nvar real x[N] = 0\nx[i] ~ normal(%s, sd = 1)\n", large[_i].mean);
    const struct gm_lists reads = reads_in(model_of(text), 1000000);
    ck_assert_uint_eq(reads.is_dense ? 0 : reads.start[100000], large[_i].pairs);
}
END_TEST

START_TEST(a_let_is_listed_once_however_many_paths_lead_to_it)
{
    enum { DEPTH = 60 };
    g_autoptr(GString) text = g_string_new("var real x[100] = 0\nlet a0 = x\n");
    for (int k = 0; k < DEPTH; k++)
        g_string_append_printf(text, "let a%d[i in 1:100] = a%d[i] + a%d[i %% 100 + 1]\n", k + 1, k,
                               k);
    g_string_append_printf(text, "x[i] ~ normal(a%d[i], sd = 1)\n", DEPTH);
    const struct gm_lists reads = reads_in(model_of(text->str), 10000);
    ck_assert(!reads.is_dense);
    ck_assert_uint_eq(reads.start[100], (size_t)100 * (DEPTH + 1));
}
END_TEST

static const struct {
    const char *declared, *is_linked;
    bool is_forest;
} linked[] = {
    {"var int x[6] in 0:1 = 0", "abs(i - j) == 1", true},
    {"var int x[6] in 0:1 = 0", "i != j and min(i, j) == 3", true},
    {"var int x[6] in 0:1 = 0", "i + j == 7", true},
    {"var int x[6] in 0:1 = 0", "i + j == 99", false},
    {"var int x[6] = 0", "abs(i - j) == 1", false},
    {"var int x[6] in 0:1 = 0", "abs(i - j) % 4 == 1", false},
    {"data int x[6] in 0:1 or NA = [NA, NA, 1, NA, NA, NA]", "abs(i - j) % 4 == 1", true},
    {"data int x[6] in 0:1 or NA = [NA, 1, NA, 1, NA, 1]", "abs(i - j) == 1", false},
};

START_TEST(a_forest_has_links_and_no_loop)
{
    g_autofree char *text =
        g_strdup_printf("%s\nx[i] ~ bernoulli(logit = sum(x[j] for j in 1:6 if %s))\n",
                        linked[_i].declared, linked[_i].is_linked);
    const struct gm_model *model = model_of(text);
    ck_assert_int_eq(gm_is_finite_forest(gm_graph_new(model), model->variables.items[0].array),
                     linked[_i].is_forest);
}
END_TEST

TCase *reads_tests(void)
{
    TCase *tests = tcase_create("reads");
    tcase_add_loop_test(tests, each_point_reads_what_its_guards_allow, 0, GM_COUNT(listed));
    tcase_add_loop_test(tests, a_repeating_subscript_reads_only_its_values, 0, GM_COUNT(repeating));
    tcase_add_loop_test(tests, a_large_array_is_listed_without_a_search_or_not_at_all, 0,
                        GM_COUNT(large));
    tcase_add_test(tests, a_let_is_listed_once_however_many_paths_lead_to_it);
    tcase_add_loop_test(tests, a_forest_has_links_and_no_loop, 0, GM_COUNT(linked));
    return tests;
}
