#ifndef GM_TESTS_EXACT_CASES_H
#define GM_TESTS_EXACT_CASES_H

#include <check.h>

TCase *krylov_case(void);
TCase *exact_case(void);

#endif
