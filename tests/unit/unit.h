#ifndef GM_TESTS_UNIT_H
#define GM_TESTS_UNIT_H

#include <check.h>

/* Each test program defines this. */
Suite *unit_suite(void);

#endif
