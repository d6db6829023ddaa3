#ifndef GM_TESTS_CHAIN_CASES_H
#define GM_TESTS_CHAIN_CASES_H

#include "base/diag.h"

#include <check.h>
#include <stdbool.h>

TCase *audit_cases(void);
TCase *checkpoint_cases(void);
TCase *cores_cases(void);
TCase *allotment_cases(void);
TCase *file_cases(void);
TCase *upgrade_cases(void);

/* Its tests each run in an empty folder, with a new `arena` and `diag`. */
TCase *cases_in_scratch(const char *name);
extern struct gm_arena *arena;
extern struct gm_diag diag;

/* Whether `diag` has been told something with these words. */
bool was_told(const char *words);

#endif
