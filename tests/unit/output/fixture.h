#ifndef GM_TESTS_OUTPUT_FIXTURE_H
#define GM_TESTS_OUTPUT_FIXTURE_H

#include "../unit.h"
#include "draws/provenance.h"

/* Fresh for each test, which also runs in an empty folder of its own. `diag` prints to `out`. */
extern struct gm_arena *arena;
extern FILE *out;
extern struct gm_diag diag;

TCase *case_with_fixture(const char *name);

/* What has been written to `out` since the last call. */
const char *printed(void);

#define ASSERT_HAS(text, part)                                                                     \
    ck_assert_msg(strstr((text), (part)), "no %s in %.900s", (part), (text))

/* A store of draws that look random: between 0 and 1, plus the element's number. */
struct gm_draws *noise(const struct gm_layout *layout);
const struct gm_summary *summary_of(const struct gm_draws *draws);

TCase *decimal_tests(void);
TCase *print_tests(void);
TCase *file_tests(void);
TCase *report_tests(void);

#endif
