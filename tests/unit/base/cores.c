#include "cases.h"

#include "base/cores.h"

#include <ftw.h>
#include <glib.h>

#define MOUNT_2 "30 20 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"
#define MOUNTS_1(root)                                                                             \
    "31 20 0:27 / /set rw - cgroup cgroup rw,cpuset\n"                                             \
    "32 20 0:28 " root " /c\\040g rw - cgroup cgroup rw,cpu,cpuacct\n" MOUNT_2

enum { MOST_FILES = 4 };

static const struct {
    const char *groups, *mounts;
    struct {
        const char *path, *text;
    } files[MOST_FILES];
    size_t quota;
} examples[] = {
    {"", "", {{0}}, SIZE_MAX},
    {"0::/\n", MOUNT_2, {{"cg/cpu.max", "max 100000\n"}}, SIZE_MAX},
    {"0::/\n", MOUNT_2, {{"cg/cpu.max", "150000 100000\n"}}, 2},
    {"0::/a:b\n", MOUNT_2, {{"cg/a:b/cpu.max", "1000 100000\n"}}, 1},
    {"0::/a/b/c\n",
     MOUNT_2,
     {{"cg/a/b/c/cpu.max", "800000 100000\n"},
      {"cg/a/cpu.max", "150000 50000\n"},
      {"cg/other/cpu.max", "1000 100000\n"}},
     3},
    {"3:cpuset:/x\n2:cpu,cpuacct:/a/b\n0::/\n",
     MOUNTS_1("/"),
     {{"c g/a/b/cpu.cfs_quota_us", "-1\n"},
      {"c g/a/cpu.cfs_quota_us", "400000\n"},
      {"c g/a/cpu.cfs_period_us", "100000\n"}},
     4},
    /* A container sees its own group at the top of the mount. */
    {"2:cpu,cpuacct:/box/1/job\n",
     MOUNTS_1("/box/1"),
     {{"c g/cpu.cfs_quota_us", "600000\n"},
      {"c g/cpu.cfs_period_us", "100000\n"},
      {"c g/job/cpu.cfs_quota_us", "500000\n"},
      {"c g/job/cpu.cfs_period_us", "100000\n"}},
     5},
    {"2:cpu,cpuacct:/box/12\n",
     MOUNTS_1("/box/1"),
     {{"c g/cpu.cfs_quota_us", "100000\n"}, {"c g/cpu.cfs_period_us", "100000\n"}},
     SIZE_MAX},
};

static void put(const char *name, const char *text)
{
    const char *path = gm_format(arena, "root/%s", name);
    g_autofree char *folder = g_path_get_dirname(path);
    ck_assert(!g_mkdir_with_parents(folder, 0700) &&
              g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

START_TEST(the_least_quota_on_the_way_up_counts)
{
    put("proc/self/cgroup", examples[_i].groups);
    put("proc/self/mountinfo", examples[_i].mounts);
    for (size_t i = 0; i < MOST_FILES && examples[_i].files[i].path; i++)
        put(examples[_i].files[i].path, examples[_i].files[i].text);
    ck_assert_uint_eq(gm_cpu_quota("root"), examples[_i].quota);
    ck_assert(!nftw("root", remove_entry, MOST_FILES, FTW_DEPTH));
}

TCase *cores_cases(void)
{
    TCase *cases = cases_in_scratch("cores");
    tcase_add_loop_test(cases, the_least_quota_on_the_way_up_counts, 0, GM_COUNT(examples));
    return cases;
}
