#ifndef GM_TESTS_REPORT_CASES_H
#define GM_TESTS_REPORT_CASES_H

#include "../scratch.h"

TCase *print_cases(void);
TCase *report_cases(void);

#endif
