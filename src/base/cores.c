#include "base/cores.h"

#include "base/number.h"

#include <glib.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The fields of a line of /proc/self/cgroup, and the first ones of a line of mountinfo. */
enum { GROUP_CONTROLLERS = 1, GROUP_PATH, GROUP_FIELDS };
enum { MOUNT_ROOT = 3, MOUNT_POINT, MOUNT_FIELDS };

enum version { CGROUP_1, CGROUP_2 };

/* Empty if the file cannot be read. */
static char *text_of(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, name, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Version 2 writes no quota as "max", and version 1 as -1. */
static size_t own_quota(const char *folder, enum version version)
{
    g_autofree char *text = text_of(folder, version == CGROUP_2 ? "/cpu.max" : "/cpu.cfs_quota_us");
    char *rest;
    const gint64 quota = g_ascii_strtoll(text, &rest, 10);
    if (quota <= 0)
        return SIZE_MAX;
    g_autofree char *apart = version == CGROUP_2 ? NULL : text_of(folder, "/cpu.cfs_period_us");
    const gint64 period = g_ascii_strtoll(apart ? apart : rest, NULL, 10);
    return period > 0 ? gm_divide_up((size_t)quota, (size_t)period) : SIZE_MAX;
}

static bool lists_cpu(const char *list)
{
    g_auto(GStrv) words = g_strsplit(list, ",", 0);
    return g_strv_contains((const char *const *)words, "cpu");
}

/* The process's group in the hierarchy of that version which limits the CPU, or NULL. */
static char *group_in(const char *groups, enum version version)
{
    g_auto(GStrv) lines = g_strsplit(groups, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", GROUP_FIELDS);
        if (g_strv_length(fields) == GROUP_FIELDS &&
            (version == CGROUP_2 ? !*fields[GROUP_CONTROLLERS]
                                 : lists_cpu(fields[GROUP_CONTROLLERS])))
            return g_strdup(fields[GROUP_PATH]);
    }
    return NULL;
}

/* A mount may show only the groups below its own root, as in a container. */
static size_t quota_in_mount(const char *root, const char *mount, const char *group,
                             enum version version)
{
    g_auto(GStrv) fields = g_strsplit(mount, " ", MOUNT_FIELDS + 1);
    if (!group || g_strv_length(fields) < MOUNT_FIELDS)
        return SIZE_MAX;
    g_autofree char *top = g_strcompress(fields[MOUNT_ROOT]);
    g_autofree char *point = g_strcompress(fields[MOUNT_POINT]);
    const size_t hidden = strcmp(top, "/") ? strlen(top) : 0;
    if (strncmp(group, top, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return SIZE_MAX;

    g_autofree char *folder =
        g_strconcat(root, point, strcmp(group, "/") ? group + hidden : "", NULL);
    const char *below = folder + strlen(root) + strlen(point);
    size_t least = own_quota(folder, version);
    for (char *last; (last = strrchr(below, '/'));) {
        *last = '\0';
        const size_t quota = own_quota(folder, version);
        least = MIN(least, quota);
    }
    return least;
}

size_t gm_cpu_quota(const char *root)
{
    g_autofree char *groups = text_of(root, "/proc/self/cgroup");
    g_autofree char *mounts = text_of(root, "/proc/self/mountinfo");
    /* The controller belongs to version 2 unless a hierarchy of version 1 has it. */
    g_autofree char *group = group_in(groups, CGROUP_1);
    const enum version version = group ? CGROUP_1 : CGROUP_2;
    if (!group)
        group = group_in(groups, CGROUP_2);

    size_t least = SIZE_MAX;
    char *rest;
    for (char *line = strtok_r(mounts, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (!strstr(line, version == CGROUP_2 ? " - cgroup2 " : " - cgroup ") ||
            (version == CGROUP_1 && !lists_cpu(strrchr(line, ' ') + 1)))
            continue;
        const size_t quota = quota_in_mount(root, line, group, version);
        least = MIN(least, quota);
    }
    return least;
}

size_t gm_available_cores(void)
{
    cpu_set_t set;
    const size_t cores =
        sched_getaffinity(0, sizeof set, &set) ? g_get_num_processors() : (size_t)CPU_COUNT(&set);
    const size_t quota = cores > 1 ? gm_cpu_quota("") : 1;
    return MIN(cores, quota);
}
