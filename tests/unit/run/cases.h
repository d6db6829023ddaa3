#ifndef GM_TESTS_RUN_CASES_H
#define GM_TESTS_RUN_CASES_H

#include "../scratch.h"

TCase *mode_cases(void);

#endif
