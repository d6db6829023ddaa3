#include "scratch.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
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
    ck_assert(!chdir("..") && !rmdir(folder));
    g_free(folder);
    fclose(out);
    free(text);
    gm_arena_free(arena);
}

TCase *cases_in_scratch(const char *name)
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

bool was_told(const char *words)
{
    fflush(out);
    return strstr(text, words);
}
