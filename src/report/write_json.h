/* A result as one JSON object. */
#ifndef GM_REPORT_WRITE_JSON_H
#define GM_REPORT_WRITE_JSON_H

#include "report/listing.h"
#include "report/print.h"

struct gm_json_result {
    const struct gm_run *run;
    const struct gm_summary *summary;   /* may be NULL */
    const struct gm_solution *solution; /* may be NULL */
    bool is_comparison;                 /* so it has no one schedule or time */
    const char *key;                    /* of the rows, each an object keyed by the headings */
    const struct gm_listing *listing;
};

void gm_print_json(FILE *out, const struct gm_json_result *result);

#endif
