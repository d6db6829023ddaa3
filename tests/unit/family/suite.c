#include "../unit.h"
#include "cases.h"

Suite *unit_suite(void)
{
    Suite *suite = suite_create("family");
    suite_add_tcase(suite, scalar_tests());
    suite_add_tcase(suite, polya_gamma_tests());
    suite_add_tcase(suite, far_tail_tests());
    suite_add_tcase(suite, special_tests());
    suite_add_tcase(suite, law_tests());
    suite_add_tcase(suite, array_tests());
    suite_add_tcase(suite, quantile_tests());
    return suite;
}
