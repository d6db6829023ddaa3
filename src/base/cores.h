/* How many threads this process can keep busy. */
#ifndef GM_BASE_CORES_H
#define GM_BASE_CORES_H

#include <stddef.h>

/* The cores that it may run on, or its quota if that is less. At least 1. */
size_t gm_available_cores(void);

/* The least CPU quota of its cgroups and those above them, of version 1 or 2, rounded up to whole
 * cores; SIZE_MAX if there is none. `root` is put before every path, and is "" but in tests. */
size_t gm_cpu_quota(const char *root);

#endif
