#include "stats/frequencies.h"

#include "fixture.h"

static const struct gm_table *table_of(const size_t *chosen, size_t count)
{
    static const struct gm_element elements[] = {{"a", NULL}, {"real", NULL}, {"b", NULL}};
    static const double draws[] = {0, 0.5, 10, -0.0, 0.5, 10, 3, 0.5, -2, 1, 0.5, 10};
    struct gm_counter *counter =
        gm_counter_new(&(struct gm_layout){elements, 3, 2, 2}, chosen, count);
    gm_counter_add(counter, (struct gm_block){1, 2, draws + 6});
    gm_counter_add(counter, (struct gm_block){0, 2, draws});
    const struct gm_table *table = gm_counter_table(counter, arena, &(struct gm_diag){0});
    gm_counter_free(counter);
    return table;
}

START_TEST(counts_and_sorts)
{
    static const double expected[][3] = {{-2, 3, 0.25}, {10, 0, 0.5}, {10, 1, 0.25}};
    const struct gm_table *table = table_of((size_t[]){2, 0}, 2);
    ck_assert_str_eq(table->elements[0].name, "b");
    ck_assert_uint_eq(table->row_count, 3);
    for (size_t row = 0; row < 3; row++) {
        ck_assert_mem_eq(table->rows[row].values, expected[row], 2 * sizeof(double));
        ck_assert_double_eq(table->rows[row].probability, expected[row][2]);
    }
}
END_TEST

START_TEST(refuses_fractions)
{
    ck_assert_ptr_null(table_of((size_t[]){0, 1}, 2));
}
END_TEST

TCase *table_tests(void)
{
    TCase *tests = case_with_fixture("table");
    tcase_add_test(tests, counts_and_sorts);
    tcase_add_test(tests, refuses_fractions);
    return tests;
}
