#include "cases.h"

Suite *unit_suite(void)
{
    Suite *suite = suite_create("draws");
    suite_add_tcase(suite, decimal_cases());
    suite_add_tcase(suite, file_cases());
    return suite;
}
