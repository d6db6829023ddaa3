/* A fixture for tests that write files or messages. */
#ifndef GM_TESTS_SCRATCH_H
#define GM_TESTS_SCRATCH_H

#include "base/diag.h"
#include "unit.h"

#include <stdbool.h>

/* Fresh for each test, which also runs in an empty folder of its own. `diag` prints to `out`. */
extern struct gm_arena *arena;
extern FILE *out;
extern struct gm_diag diag;

TCase *cases_in_scratch(const char *name);

/* What has been written to `out` since the last call. */
const char *printed(void);

/* Whether `out` has been told something with these words. */
bool was_told(const char *words);

#define ASSERT_HAS(text, part)                                                                     \
    ck_assert_msg(strstr((text), (part)), "no %s in %.900s", (part), (text))

#endif
