#ifndef GM_TESTS_CHAIN_CASES_H
#define GM_TESTS_CHAIN_CASES_H

#include "../scratch.h"

TCase *audit_cases(void);
TCase *allotment_cases(void);
TCase *checkpoint_cases(void);
TCase *upgrade_cases(void);

#endif
