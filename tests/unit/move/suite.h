#ifndef GM_TESTS_MOVE_SUITE_H
#define GM_TESTS_MOVE_SUITE_H

#include "../trial.h"
#include "../unit.h"

TCase *gradient_tests(void);

#endif
