#include "cases.h"

#include "base/file.h"

#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool end(struct gm_file *file, enum gm_outcome outcome)
{
    return gm_files_end(&file, 1, outcome, &diag);
}

static const char *contents(const char *path)
{
    const struct gm_source *source =
        gm_source_read(arena, path, SIZE_MAX, GM_NOWHERE, &(struct gm_diag){0});
    return source ? source->text : "(absent)";
}

static struct gm_file *begun(const char *path, const char *text)
{
    struct gm_file *file = gm_file_create(arena, path, NULL, &diag);
    ck_assert_ptr_nonnull(file);
    fputs(text, file->stream);
    fflush(file->stream);
    return file;
}

START_TEST(a_file_replaces_the_earlier_one_only_when_committed)
{
    ck_assert(end(begun("a", "old"), GM_WHOLE));
    struct gm_file *file = begun("a", "new");
    ck_assert_str_eq(contents("a"), "old");
    ck_assert(end(file, GM_WHOLE));
    ck_assert_str_eq(contents("a"), "new");
    ck_assert_str_eq(contents("a.unfinished"), "(absent)");
}

START_TEST(a_partial_file_lasts_until_there_is_a_whole_one)
{
    ck_assert(end(begun("a", "part"), GM_PARTIAL));
    end(begun("a", "lost"), GM_FAILED);
    ck_assert_str_eq(contents("a"), "(absent)");
    ck_assert_str_eq(contents("a.unfinished"), "(absent)");
    ck_assert_str_eq(contents("a.partial"), "part");
    ck_assert(end(begun("a", "all"), GM_WHOLE));
    ck_assert_str_eq(contents("a.partial"), "(absent)");
}

START_TEST(a_second_writer_is_refused_and_harms_nothing)
{
    struct gm_file *file = begun("a", "first");
    ck_assert_ptr_null(gm_file_create(arena, "./a", NULL, &diag));
    ck_assert(gm_file_close(file, &diag));
    ck_assert_ptr_null(gm_file_create(arena, "a", NULL, &diag));
    ck_assert(was_told("is writing it"));
    ck_assert(end(file, GM_WHOLE));
    ck_assert_str_eq(contents("a"), "first");
}

START_TEST(a_link_and_the_permissions_stay)
{
    ck_assert(end(begun("a", "old"), GM_WHOLE));
    ck_assert(!chmod("a", S_IRUSR | S_IWUSR) && !symlink("a", "link"));
    ck_assert(end(begun("link", "new"), GM_WHOLE));
    ck_assert_str_eq(contents("a"), "new");
    struct stat status;
    ck_assert(!stat("a", &status));
    ck_assert_uint_eq(status.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
}

START_TEST(a_pipe_is_read_whole)
{
    enum { LENGTH = 10000 };
    int ends[2];
    gchar *text = g_strnfill(LENGTH, 'x');
    ck_assert(!pipe(ends) && write(ends[1], text, LENGTH) == LENGTH && !close(ends[1]));
    ck_assert(!g_strcmp0(contents(gm_format(arena, "/dev/fd/%d", ends[0])), text));
    g_free(text);
}

START_TEST(reading_stops_at_the_limit)
{
    ck_assert_ptr_null(gm_source_read(arena, "/dev/zero", 1 << 20, GM_NOWHERE, &diag));
    ck_assert(was_told("over the limit of 1 MiB"));
    ck_assert_ptr_null(gm_source_read(arena, ".", 1 << 20, GM_NOWHERE, &diag));
    ck_assert(was_told("Is a directory"));
}

TCase *file_cases(void)
{
    TCase *cases = cases_in_scratch("file");
    tcase_add_test(cases, a_file_replaces_the_earlier_one_only_when_committed);
    tcase_add_test(cases, a_partial_file_lasts_until_there_is_a_whole_one);
    tcase_add_test(cases, a_second_writer_is_refused_and_harms_nothing);
    tcase_add_test(cases, a_link_and_the_permissions_stay);
    tcase_add_test(cases, a_pipe_is_read_whole);
    tcase_add_test(cases, reading_stops_at_the_limit);
    return cases;
}
