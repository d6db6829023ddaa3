#include "cases.h"
#include "draws/saved.h"
#include "draws/writer.h"

#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

enum { WIDTH = 3, CHAINS = 5, DRAWS = 3000, BLOCK = 70, FORMATS = 3 };

static const struct gm_element elements[WIDTH] = {
    {"m[1,2]", NULL}, {"=a \"b\"", NULL}, {"k", NULL}};
static const struct gm_layout layout = {elements, WIDTH, CHAINS, DRAWS};
static const struct gm_provenance run = {.first_chain = 9, .burnin = 10, .thin = 2};

/* By format. */
static const char *const written[] = {"d.csv", "d.npy", "d"};
static const char *const named[] = {"d.csv", "d.npy", "dindex.txt"};

static double value_at(size_t chain, size_t draw, size_t element)
{
    const double seed = (double)(chain * DRAWS + draw);
    return element == 0 ? sin(seed) : element == 1 ? exp(99 * cos(seed)) : seed;
}

struct feed {
    struct gm_writer *writer;
    size_t chain, draws;
};

static void *feed_chain(void *argument)
{
    const struct feed *feed = argument;
    double rows[BLOCK * WIDTH];
    for (size_t done = 0; done < feed->draws; done += BLOCK) {
        for (size_t i = 0; i < GM_COUNT(rows); i++)
            rows[i] = value_at(feed->chain, done + i / WIDTH, i % WIDTH);
        gm_writer_add(feed->writer,
                      (struct gm_block){feed->chain, MIN(BLOCK, feed->draws - done), rows});
    }
    return NULL;
}

/* A thread for each chain, the last first. */
static bool write_chains(int format, const size_t lengths[CHAINS], enum gm_outcome outcome)
{
    struct gm_writer *writer = gm_writer_open(format, written[format], NULL, &layout, &run, &diag);
    struct feed feeds[CHAINS];
    pthread_t threads[CHAINS];
    for (size_t chain = CHAINS; chain-- > 0;) {
        feeds[chain] = (struct feed){writer, chain, lengths ? lengths[chain] : DRAWS};
        pthread_create(&threads[chain], NULL, feed_chain, &feeds[chain]);
    }
    for (size_t chain = 0; chain < CHAINS; chain++)
        pthread_join(threads[chain], NULL);
    return gm_writer_close(writer, outcome, &diag);
}

struct checker {
    struct gm_listener listener;
    size_t lengths[CHAINS];
};

static bool check_block(struct gm_listener *self, struct gm_block block)
{
    size_t *length = ((struct checker *)self)->lengths + block.chain;
    for (size_t i = 0; i < block.count * WIDTH; i++)
        if (block.values[i] != value_at(block.chain, *length + i / WIDTH, i % WIDTH))
            return false;
    *length += block.count;
    return true;
}

static void assert_holds(const char *const *paths, size_t count, struct gm_extent extent)
{
    const struct gm_saved *saved = gm_saved_open(paths, count, arena, &diag);
    ck_assert_msg(saved, "%s", printed());
    const struct gm_layout *found = &saved->layout;
    ck_assert_uint_eq(found->chains, extent.chains);
    for (size_t element = 0; element < WIDTH; element++)
        ck_assert_str_eq(found->elements[element].name, elements[element].name);
    struct checker checker = {.listener.take = check_block};
    ck_assert(gm_saved_read(saved, &checker.listener, &diag));
    for (size_t chain = 0; chain < extent.chains; chain++)
        ck_assert_uint_eq(checker.lengths[chain], extent.draws);
}

static size_t files_here(void)
{
    g_autoptr(GDir) listing = g_dir_open(".", 0, NULL);
    size_t count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static const char *text_of(const char *path)
{
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    return gm_format(arena, "%s", text);
}

START_TEST(reads_what_it_wrote_in_every_format)
{
    for (int format = 0; format < FORMATS; format++) {
        ck_assert(write_chains(format, NULL, GM_WHOLE));
        assert_holds(&named[format], 1, (struct gm_extent){CHAINS, DRAWS});
    }
    ck_assert_uint_eq(files_here(), 1 + 2 + 1 + CHAINS);
    ck_assert(g_str_has_prefix(text_of("d.csv"), ".chain,.iteration,.draw,\"m[1,2]\","
                                                 "\"'=a \"\"b\"\"\",k\n9,1,24001,0,"));
    ck_assert(g_str_has_prefix(text_of("dindex.txt"), "m[1,2] 1 3000\n"));
    ck_assert(g_str_has_prefix(text_of("dchain9.txt"), "12  0\n14  0.84147"));
}
END_TEST

START_TEST(keeps_a_prefix_of_each_chain)
{
    ck_assert(write_chains(_i, (size_t[]){2000, DRAWS, 777, 3, 0}, GM_PARTIAL));
    ck_assert(!g_file_test(named[_i], G_FILE_TEST_EXISTS));
    const char *partial = gm_format(arena, "%s.partial", named[_i]);
    assert_holds(&partial, 1, (struct gm_extent){3, 777});
}
END_TEST

START_TEST(leaves_nothing_when_discarded)
{
    ck_assert(write_chains(_i, NULL, GM_FAILED));
    ck_assert_ptr_null(gm_writer_open(_i, "nowhere/d", NULL, &layout, &run, &diag));
    ck_assert_int_eq(diag.errors, 1);
    ck_assert_uint_eq(files_here(), 0);
}
END_TEST

START_TEST(harms_no_earlier_file_when_the_disk_fills)
{
    ck_assert(write_chains(_i, NULL, GM_WHOLE));
    const size_t files = files_here();
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, limit.rlim_max});
    const bool has_worked = write_chains(_i, NULL, GM_WHOLE);
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert(!has_worked);
    const char *message = printed();
    ASSERT_HAS(message, "File too large");
    ck_assert_uint_eq(files_here(), files);
    assert_holds(&named[_i], 1, (struct gm_extent){CHAINS, DRAWS});
}
END_TEST

static bool ignore_block(struct gm_listener *self, struct gm_block block)
{
    (void)self;
    return block.count > 0;
}

static bool is_readable(const char *const *paths, size_t count)
{
    const struct gm_saved *saved = gm_saved_open(paths, count, arena, &diag);
    return saved && gm_saved_read(saved, &(struct gm_listener){.take = ignore_block}, &diag);
}

START_TEST(names_the_fault_in_a_bad_file)
{
    static const struct {
        const char *path, *text, *message;
    } cases[] = {{"a.csv", "", "a.csv holds no draws"},
                 {"a.csv", ".chain,x\n", "a.csv holds no draws"},
                 {"a.csv", ".chain,x\n1,2\n1\n", "a.csv:3: this row has 1 cells"},
                 {"a.csv", ".chain,x\n1,2\n1,two\n", "a.csv:3: expected a number, found \"two\""},
                 {"a.csv", ".chain,x\n,2\n", "a.csv:2: this row has no chain number"},
                 {"a.csv", "x\n\"1\n", "not a CSV"},
                 {"a.npy", "x\n1\n", "not a .npy file"},
                 {"aindex.txt", "x 1\n", "aindex.txt:1: expected a name"},
                 {"aindex.txt", "x 1 2\ny 4 5\n", "aindex.txt:2: the elements must follow"},
                 {"aindex.txt", "x 1 3\n", "has 2 lines, but its index lists 3"},
                 {"aindex.txt", "x 1 2\n", "achain1.txt:2: expected an iteration and a value"},
                 {"bindex.txt", "x 1 2\n", "no chain files"}};
    g_file_set_contents("achain1.txt", "1 5\n2\n", -1, NULL);
    for (size_t i = 0; i < GM_COUNT(cases); i++) {
        g_file_set_contents(cases[i].path, cases[i].text, -1, NULL);
        ck_assert(!is_readable(&cases[i].path, 1));
        const char *message = printed();
        ASSERT_HAS(message, cases[i].message);
    }
    g_file_set_contents("a.csv", "x,y\n1,2\n", -1, NULL);
    g_file_set_contents("b.csv", "x,z\n1,2\n", -1, NULL);
    ck_assert(!is_readable((const char *[]){"a.csv", "b.csv"}, 2));
    const char *message = printed();
    ASSERT_HAS(message, "b.csv has z where a.csv has y");
}
END_TEST

START_TEST(reads_or_refuses_a_damaged_file)
{
    ck_assert(write_chains(_i, (size_t[]){4, 4, 0, 0, 0}, GM_PARTIAL));
    const char *path = gm_format(arena, "%s.partial", named[_i]);
    g_autofree char *bytes = NULL;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t length;
    ck_assert(g_file_get_contents(path, &bytes, &length, NULL));
    for (int round = 0; round < 300; round++) {
        char *damaged = GM_COPY(arena, char, bytes, length);
        damaged[g_rand_int(random) % length] = "\0\n\",9 -"[round % 7];
        FILE *file = fopen(path, "w");
        fwrite(damaged, 1, round % 2 ? length : g_rand_int(random) % length, file);
        fclose(file);
        diag.errors = 0;
        const bool is_read = is_readable(&path, 1);
        ck_assert_int_eq(diag.errors, !is_read);
    }
}
END_TEST

TCase *file_cases(void)
{
    TCase *tests = cases_in_scratch("files");
    tcase_add_test(tests, reads_what_it_wrote_in_every_format);
    tcase_add_loop_test(tests, keeps_a_prefix_of_each_chain, 0, FORMATS);
    tcase_add_loop_test(tests, leaves_nothing_when_discarded, 0, FORMATS);
    tcase_add_loop_test(tests, harms_no_earlier_file_when_the_disk_fills, 0, FORMATS);
    tcase_add_test(tests, names_the_fault_in_a_bad_file);
    tcase_add_loop_test(tests, reads_or_refuses_a_damaged_file, 0, FORMATS);
    return tests;
}
