#ifndef GM_TESTS_BASE_CASES_H
#define GM_TESTS_BASE_CASES_H

#include "../scratch.h"

TCase *file_cases(void);
TCase *cores_cases(void);

#endif
