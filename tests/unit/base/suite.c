#include "cases.h"

Suite *unit_suite(void)
{
    Suite *suite = suite_create("base");
    suite_add_tcase(suite, file_cases());
    suite_add_tcase(suite, cores_cases());
    return suite;
}
