/* What --check prints when it finds no fault. */
#ifndef GM_REPORT_PRINT_CHECK_H
#define GM_REPORT_PRINT_CHECK_H

#include "check/check.h"

void gm_print_check(FILE *out, const struct gm_check_summary *summary);

#endif
