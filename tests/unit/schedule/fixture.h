#ifndef GM_TESTS_SCHEDULE_FIXTURE_H
#define GM_TESTS_SCHEDULE_FIXTURE_H

#include "../unit.h"
#include "model/model.h"

/* It lasts until the test ends. */
const struct gm_model *model_of(const char *text);

TCase *reads_tests(void);
TCase *steps_tests(void);

#endif
