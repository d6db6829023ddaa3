#include "../unit.h"
#include "cases.h"

Suite *unit_suite(void)
{
    Suite *suite = suite_create("check");
    suite_add_tcase(suite, checks_case());
    suite_add_tcase(suite, blame_case());
    return suite;
}
