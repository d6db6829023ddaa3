/* Keeps the fuzz targets working, and gives them every input in inputs/. */
#include "../unit/unit.h"
#include "harness.h"

#include <glib.h>

static const struct target {
    const char *name;
    bool (*run)(struct trial *);
} targets[] = {
    {"model", fuzz_model},   {"bugs", fuzz_bugs},   {"data", fuzz_data},
    {"r_data", fuzz_r_data}, {"draws", fuzz_draws}, {"checkpoint", fuzz_checkpoint},
};

/* An input is to be refused if its name starts with "bad-", and otherwise accepted. */
START_TEST(inputs_are_accepted_or_refused)
{
    const struct target *target = &targets[_i];
    g_autofree gchar *folder = g_strconcat(SOURCE_TOP "/tests/fuzz/inputs/", target->name, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    ck_assert_ptr_nonnull(listing);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree gchar *path = g_build_filename(folder, name, NULL);
        g_autofree gchar *bytes = NULL;
        gsize size;
        ck_assert(g_file_get_contents(path, &bytes, &size, NULL));
        ck_assert_msg(try_input(target->run, bytes, size) != g_str_has_prefix(name, "bad-"), "%s",
                      path);
    }
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("fuzz");
    TCase *cases = tcase_create("inputs");
    tcase_add_loop_test(cases, inputs_are_accepted_or_refused, 0, GM_COUNT(targets));
    suite_add_tcase(suite, cases);
    return suite;
}
