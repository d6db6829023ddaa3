#ifndef GM_TESTS_DRAWS_CASES_H
#define GM_TESTS_DRAWS_CASES_H

#include "../scratch.h"

TCase *decimal_cases(void);
TCase *file_cases(void);

#endif
