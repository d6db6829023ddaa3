#include "cases.h"

Suite *unit_suite(void)
{
    Suite *suite = suite_create("report");
    suite_add_tcase(suite, print_cases());
    suite_add_tcase(suite, report_cases());
    return suite;
}
