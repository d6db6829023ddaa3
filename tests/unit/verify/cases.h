#ifndef GM_TESTS_VERIFY_CASES_H
#define GM_TESTS_VERIFY_CASES_H

#include <check.h>

TCase *blame_case(void);
TCase *checks_case(void);
TCase *krylov_case(void);
TCase *exact_case(void);

#endif
