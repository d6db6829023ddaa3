#include "../unit.h"
#include "cases.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct gm_arena *arena;
struct gm_diag diag;

static gchar *folder;
static char *messages;
static size_t messages_length;

static void enter_scratch(void)
{
    folder = g_dir_make_tmp("gmrun-XXXXXX", NULL);
    ck_assert(folder && !chdir(folder));
    arena = gm_arena_new();
    diag = (struct gm_diag){.out = open_memstream(&messages, &messages_length)};
}

static void leave_scratch(void)
{
    GDir *listing = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));)
        unlink(name);
    g_dir_close(listing);
    ck_assert(!chdir("..") && !rmdir(folder));
    g_free(folder);
    fclose(diag.out);
    free(messages);
    gm_arena_free(arena);
}

TCase *cases_in_scratch(const char *name)
{
    TCase *cases = tcase_create(name);
    tcase_add_checked_fixture(cases, enter_scratch, leave_scratch);
    return cases;
}

bool was_told(const char *words)
{
    fflush(diag.out);
    return strstr(messages, words);
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("chain");
    suite_add_tcase(suite, audit_cases());
    suite_add_tcase(suite, file_cases());
    suite_add_tcase(suite, cores_cases());
    suite_add_tcase(suite, allotment_cases());
    suite_add_tcase(suite, checkpoint_cases());
    suite_add_tcase(suite, upgrade_cases());
    return suite;
}
