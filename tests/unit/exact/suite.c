#include "../unit.h"
#include "cases.h"

Suite *unit_suite(void)
{
    Suite *suite = suite_create("exact");
    suite_add_tcase(suite, krylov_case());
    suite_add_tcase(suite, exact_case());
    return suite;
}
