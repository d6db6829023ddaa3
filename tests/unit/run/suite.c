#include "cases.h"

Suite *unit_suite(void)
{
    Suite *suite = suite_create("run");
    suite_add_tcase(suite, mode_cases());
    return suite;
}
