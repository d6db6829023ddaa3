#include "fixture.h"

#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

struct gm_arena *arena;
FILE *out;
struct gm_diag diag;

static char *folder, *text;
static size_t length;

static void set_up(void)
{
    arena = gm_arena_new();
    out = open_memstream(&text, &length);
    diag = (struct gm_diag){.out = out};
    folder = g_dir_make_tmp("gmrun-test-XXXXXX", NULL);
    ck_assert_int_eq(chdir(folder), 0);
}

static void tear_down(void)
{
    g_autoptr(GDir) listing = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));)
        unlink(name);
    rmdir(folder);
    g_free(folder);
    fclose(out);
    free(text);
    gm_arena_free(arena);
}

TCase *case_with_fixture(const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

const char *printed(void)
{
    fflush(out);
    const char *copy = gm_arena_text(arena, text, length);
    rewind(out);
    return copy;
}

struct gm_draws *noise(const struct gm_layout *layout)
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

const struct gm_summary *summary_of(const struct gm_draws *draws)
{
    static const double percents[] = {2.5, 50, 97.5};
    return gm_summarise(draws, (struct gm_percents){percents, GM_COUNT(percents)}, 1, arena);
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("output");
    suite_add_tcase(suite, decimal_tests());
    suite_add_tcase(suite, print_tests());
    suite_add_tcase(suite, file_tests());
    suite_add_tcase(suite, report_tests());
    return suite;
}
