#include "cases.h"

Suite *unit_suite(void)
{
    Suite *suite = suite_create("chain");
    suite_add_tcase(suite, audit_cases());
    suite_add_tcase(suite, allotment_cases());
    suite_add_tcase(suite, checkpoint_cases());
    suite_add_tcase(suite, upgrade_cases());
    return suite;
}
