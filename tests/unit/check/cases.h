#ifndef GM_TESTS_CHECK_CASES_H
#define GM_TESTS_CHECK_CASES_H

#include <check.h>

TCase *blame_case(void);
TCase *checks_case(void);

#endif
