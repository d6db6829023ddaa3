/* What the other folders rely on in a model. Its meaning is tested in tests/models/model. */
#include "../unit.h"
#include "model/build.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

static struct gm_arena *arena;
static struct gm_diag diag;
static char *messages;
static size_t message_bytes;

static void set_up(void)
{
    arena = gm_arena_new();
    diag = (struct gm_diag){.out = open_memstream(&messages, &message_bytes)};
}

static void tear_down(void)
{
    gm_arena_free(arena);
    fclose(diag.out);
    free(messages);
}

static const char *said(void)
{
    fflush(diag.out);
    return messages;
}

/* `setting` is the value of a --set, or NULL. */
static const struct gm_model *build(const char *text, const char *setting)
{
    const struct gm_source source = {"m.gm", gm_format(arena, "%s", text), .length = strlen(text)};
    const struct gm_model_inputs inputs = {.sets = {&setting, setting != NULL, 1}};
    const struct gm_model *model =
        gm_model_build(arena, GM_COPY(arena, struct gm_source, &source, 1), &inputs, &diag);
    ck_assert_msg(model, "%s", said());
    return model;
}

static const char grid[] = "var real a[3] = 0, b[3] = 0, m[2, 4] = 0.25\n"
                           "a ~ normal(0, sd = 1)\n"
                           "b[i] without a[i], m ~ normal(0, sd = 1)\n"
                           "m[d, :] | m[d, :] ~ dirichlet(1 + m[d, :])\n";

START_TEST(a_conditional_has_its_loop_slice_and_lists)
{
    const struct gm_conditional *c = build(grid, NULL)->conditionals.items;
    ck_assert_uint_eq(gm_loop_size(&c[0].loop), 3);
    ck_assert_int_eq(c[0].target.slice.count, 0);
    ck_assert_uint_eq(c[1].without.count, 2);
    ck_assert_uint_eq(gm_loop_size(&c[1].without.items[1].slice), 8);
    ck_assert_uint_eq(c[1].left_out.count, 2);
    ck_assert(!c[1].is_transition && c[2].is_transition);
    ck_assert_uint_eq(gm_loop_size(&c[2].loop), 2);
    ck_assert_uint_eq(c[2].law->dimension, gm_loop_size(&c[2].target.slice));
}
END_TEST

START_TEST(options_are_resolved_like_the_file)
{
    const struct gm_model *model = build(grid, NULL);
    struct gm_monitors monitors = {0};
    ck_assert(gm_model_parse_monitors(model, "--monitor", "a[2:3], m[1, :]", &diag, &monitors));
    ck_assert_uint_eq(gm_loop_size(&monitors.items[0].place.slice), 2);
    ck_assert_uint_eq(gm_loop_size(&monitors.items[1].place.slice), 4);

    struct gm_orders orders = {0};
    ck_assert(gm_model_parse_orders(model, "--schedule", "collapse(m), a", &diag, &orders));
    ck_assert(
        gm_model_parse_members(model, "--block", "a[i], b[i]", GM_ORDER_BLOCK, &diag, &orders));
    ck_assert_int_eq(orders.items[0].kind, GM_ORDER_COLLAPSE);
    ck_assert_int_eq(orders.items[1].kind, GM_ORDER_DRAW);
    ck_assert_uint_eq(gm_loop_size(&orders.items[2].loop), 3);

    ck_assert(!gm_model_parse_monitors(model, "--monitor", "a, b[4]", &diag, &monitors));
    ck_assert_ptr_nonnull(strstr(said(), "--monitor:1:6: error: the index of b is 4"));
    ck_assert(!gm_model_parse_orders(model, "--schedule", "block(m[i, :], a[i])", &diag, &orders));
    ck_assert_ptr_nonnull(strstr(said(), "i runs over 1:2, but this extent of a is 3"));
}
END_TEST

START_TEST(each_datum_knows_its_origin)
{
    const struct gm_model *model = build("data int N = 9, K\n"
                                         "data real y[N], w[K] = [1, 2]\n"
                                         "monitor y",
                                         "y=[1, 2, 3]");
    static const char *const origins[] = {"the size of y", "the size of the default of w", "--set",
                                          "its default"};
    for (size_t i = 0; i < GM_COUNT(origins); i++)
        ck_assert_str_eq(model->data.items[i].origin, origins[i]);
    ck_assert_double_eq(model->data.items[0].array->values[0], 3);
}
END_TEST

START_TEST(levels_label_the_dimensions_of_their_size)
{
    const struct gm_model *model = build("data int J, g[3] in 1:J\n"
                                         "var real mu[2, J] = 0\n"
                                         "let twice = 2 * mu[1, :]\n"
                                         "mu ~ normal(0, sd = 1)\n"
                                         "monitor mu, twice",
                                         "g=[\"west\", \"east\", \"west\"]");
    const struct gm_array *mu = model->monitors.items[0].place.array;
    ck_assert_ptr_null(gm_model_levels(model, mu, 0));
    ck_assert_str_eq(gm_model_levels(model, mu, 1)->names[1], "west");
    ck_assert_ptr_eq(gm_model_levels(model, model->monitors.items[1].place.array, 0),
                     gm_model_levels(model, mu, 1));
}
END_TEST

START_TEST(only_missing_cells_are_drawn)
{
    const struct gm_model *model = build("data int y[2, 3] or NA = [[1, NA, 4], [NA, 9, 2]]\n"
                                         "y[i, j] ~ poisson(i + j)",
                                         NULL);
    const bool *is_observed = model->variables.items[0].is_observed;
    ck_assert(is_observed[0] && !is_observed[1] && !is_observed[3]);
    ck_assert_uint_eq(gm_loop_size(&model->conditionals.items[0].loop), 2);
    const struct gm_array *start = model->starts.items[0].updates.items[0].value->array;
    ck_assert_double_eq(start->values[1], 3);
}
END_TEST

static int depth_of(const struct gm_expr *e)
{
    int deepest = 0;
    for (int i = 0; i < e->arg_count; i++) {
        const int depth = depth_of(e->args[i]);
        deepest = MAX(deepest, depth);
    }
    return deepest + 1;
}

START_TEST(a_long_chain_is_shallow_and_keeps_its_signs)
{
    g_autoptr(GString) text = g_string_new("var real x = 0\nx ~ normal(x");
    for (int i = 0; i < 20000; i++)
        g_string_append(text, " - x");
    g_string_append(text, ", sd = 1");
    for (int i = 1; i <= 1000; i++)
        g_string_append_printf(text, " - %d + %d - 1", i, i + 2);
    g_string_append(text, ")");
    const struct gm_law *law = build(text->str, NULL)->conditionals.items[0].law;
    ck_assert_int_lt(depth_of(law->params[0]), 64);
    ck_assert(gm_equals(law->params[1], 1001));
}
END_TEST

START_TEST(lets_are_not_expanded)
{
    g_autoptr(GString) text = g_string_new("var real x = 0\nlet a0 = x\n");
    for (int i = 1; i <= 60; i++)
        g_string_append_printf(text, "let a%d = sin(a%d) + cos(a%d)\n", i, i - 1, i - 1);
    g_string_append(text, "x | x ~ normal(a60, sd = 1)");
    const struct gm_expr *mean = build(text->str, NULL)->conditionals.items[0].law->params[0];
    ck_assert_int_eq(mean->op, GM_LOAD);
    ck_assert_int_eq(depth_of(mean->array->body), 3);
}
END_TEST

Suite *unit_suite(void)
{
    TCase *tests = tcase_create("build");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, a_conditional_has_its_loop_slice_and_lists);
    tcase_add_test(tests, options_are_resolved_like_the_file);
    tcase_add_test(tests, each_datum_knows_its_origin);
    tcase_add_test(tests, levels_label_the_dimensions_of_their_size);
    tcase_add_test(tests, only_missing_cells_are_drawn);
    tcase_add_test(tests, a_long_chain_is_shallow_and_keeps_its_signs);
    tcase_add_test(tests, lets_are_not_expanded);
    Suite *suite = suite_create("model");
    suite_add_tcase(suite, tests);
    return suite;
}
