#include "../unit.h"
#include "syntax/parse.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

static struct gm_arena *arena;
static struct gm_statements statements;
static char *messages;

static void set_up(void)
{
    arena = gm_arena_new();
}

static void tear_down(void)
{
    gm_arena_free(arena);
    free(messages);
    messages = NULL;
}

static bool parse_bytes(const char *text, size_t length)
{
    struct gm_source *source = GM_NEW(arena, struct gm_source, 1);
    *source = (struct gm_source){"m.gm", gm_arena_text(arena, text, length), .length = length};
    size_t size = 0;
    free(messages);
    struct gm_diag diag = {.out = open_memstream(&messages, &size)};
    const bool is_right = gm_parse_model(arena, source, &diag, &statements);
    fclose(diag.out);
    ck_assert(is_right == (diag.errors == 0));
    return is_right;
}

static bool parse(const char *text)
{
    return parse_bytes(text, strlen(text));
}

/* The tree with each inner node in braces. */
static const char *grouping(const struct gm_node *node)
{
    if (node->kind == GM_NODE_NAME)
        return node->name;
    const char *text = node->kind == GM_NODE_NEGATE ? "{-" : "{";
    for (size_t i = 0; i < node->parts.count; i++) {
        const struct gm_node *part = node->parts.items[i];
        const char *joiner = node->kind == GM_NODE_INFIX ? gm_joiner_spelling(part->joiner) : ",";
        text = gm_format(arena, "%s%s%s", text, i ? joiner : "", grouping(part));
    }
    return gm_format(arena, "%s}", text);
}

static const char *const groupings[][2] = {
    {"a - b + c * d / e", "{a-b+{c*d/e}}"},
    {"(a - b) + c", "{{a-b}+c}"},
    {"a * b + c", "{{a*b}+c}"},
    {"-a^b^c", "{-{a^{b^c}}}"},
    {"a^-b * c", "{{a^{-b}}*c}"},
    {"a<-b", "{a<{-b}}"},
    {"a or not b < c and d", "{aor{{{b<c}}andd}}"},
    {"if a then b else c + d", "{a,b,{c+d}}"},
    {"x[a:b - c, :]", "{x,{a,{b-c}},{}}"},
    {"a + f(b) within(c, d)", "{a+{{b},c,d}}"},
    {"f(a for i in b:c if d)", "{{a,{{b,c}},d}}"},
};

START_TEST(operators_group_as_documented)
{
    ck_assert(parse(gm_format(arena, "let v = %s", groupings[_i][0])));
    ck_assert_str_eq(grouping(statements.items[0]->value), groupings[_i][1]);
}
END_TEST

START_TEST(line_breaks_are_white_space)
{
    ck_assert(parse("\xEF\xBB\xBFvar real x = 0, y[2]\r\n~ f(x) x ~ y\n[1]\n- x y | x ~ x # note"));
    ck_assert_uint_eq(statements.count, 4);
    ck_assert(statements.items[1]->is_drawn);
    ck_assert_uint_eq(statements.items[2]->value->parts.count, 2);
    ck_assert_uint_eq(statements.items[3]->list.count, 1);
}
END_TEST

START_TEST(columns_count_characters)
{
    ck_assert(!parse("let σ2 = 1\nlet μσ = σ2 + )"));
    ck_assert_ptr_nonnull(strstr(messages, "m.gm:2:15: error: expected an expression"));
}
END_TEST

START_TEST(other_encodings_are_named)
{
    ck_assert(!parse_bytes("\xFF\xFEl\0e\0", 6));
    ck_assert_ptr_nonnull(strstr(messages, "UTF-16"));
    ck_assert(!parse_bytes("\177ELF\2\0\0", 7));
    ck_assert_ptr_nonnull(strstr(messages, "binary file"));
    ck_assert(!parse("let a = 1\n# Gr\xF6\xDF"));
    ck_assert_ptr_nonnull(strstr(messages, "m.gm:2:5: error: the byte 0xF6"));
}
END_TEST

static const char *repeated(const char *head, const char *unit, size_t count, const char *tail)
{
    g_autoptr(GString) text = g_string_new(head);
    for (size_t i = 0; i < count; i++)
        g_string_append(text, unit);
    return gm_format(arena, "%s%s", text->str, tail);
}

START_TEST(a_long_sum_is_one_level)
{
    ck_assert(parse(repeated("let a = 1", " + 2 * x", 100000, "")));
    ck_assert_uint_eq(statements.items[0]->value->parts.count, 100001);
    ck_assert_int_eq(statements.items[0]->value->depth, 2);
}
END_TEST

START_TEST(limits_are_enforced)
{
    ck_assert(parse(repeated("let a = ", "-", GM_MAX_NESTING, "x")));
    ck_assert(!parse(repeated("let a = ", "-", GM_MAX_NESTING + 1, "x")));
    ck_assert(!parse(repeated("let a = ", "(", 100000, "")));
    ck_assert_ptr_nonnull(strstr(messages, "nested more than"));
    ck_assert(!parse(repeated("", "# comment\n", GM_MAX_MODEL_BYTES / 10 + 1, "")));
    ck_assert_ptr_nonnull(strstr(messages, "8 MiB"));
    ck_assert(!parse(repeated("", "x <- 1\n", 1000, "")));
    g_auto(GStrv) errors = g_strsplit(messages, "error:", 0);
    ck_assert_uint_eq(g_strv_length(errors), GM_MAX_ERRORS + 1);
}
END_TEST

START_TEST(any_run_of_tokens_is_read_or_refused_with_a_place)
{
    g_auto(GStrv) words =
        g_strsplit("x y 1 2.5 ( ) [ ] { } , : ~ | = + - * ^ < += if then else for in or not var "
                   "data real let joint schedule within without load \"f\" \n ; ² T",
                   " ", 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 3000; trial++) {
        const char *text = trial % 2 ? "let a = f(" : "";
        for (int count = g_rand_int_range(random, 1, 12); count > 0; count--)
            text = gm_format(arena, "%s %s", text,
                             words[g_rand_int_range(random, 0, (gint32)g_strv_length(words))]);
        ck_assert_msg(parse(text) || g_str_has_prefix(messages, "m.gm:"), "%s", text);
    }
}
END_TEST

Suite *unit_suite(void)
{
    TCase *tests = tcase_create("parse");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, operators_group_as_documented, 0, GM_COUNT(groupings));
    tcase_add_test(tests, line_breaks_are_white_space);
    tcase_add_test(tests, columns_count_characters);
    tcase_add_test(tests, other_encodings_are_named);
    tcase_add_test(tests, a_long_sum_is_one_level);
    tcase_add_test(tests, limits_are_enforced);
    tcase_add_test(tests, any_run_of_tokens_is_read_or_refused_with_a_place);
    Suite *suite = suite_create("syntax");
    suite_add_tcase(suite, tests);
    return suite;
}
