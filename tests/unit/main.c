#include "unit.h"

#include <gsl/gsl_errno.h>
#include <stdlib.h>

int main(void)
{
    gsl_set_error_handler_off();
    /* No test is about time, so the limit only has to end a hang. */
    setenv("CK_DEFAULT_TIMEOUT", "300", 0);
    SRunner *runner = srunner_create(unit_suite());
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
