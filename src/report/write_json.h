/* A result as one JSON object. */
#ifndef GM_REPORT_WRITE_JSON_H
#define GM_REPORT_WRITE_JSON_H

#include "report/listing.h"
#include "report/print.h"

#include <yajl/yajl_gen.h>

/* Writes to `out` as it goes. Free it with yajl_gen_free(). */
yajl_gen gm_json_writer(FILE *out);
/* A key or a string. Bytes that are not UTF-8 are replaced. */
void gm_json_text(yajl_gen json, const char *text);

/* Each of the results' `rows` becomes an object, keyed by the headings. */
void gm_print_json(FILE *out, const struct gm_results *results, const struct gm_listing *rows);

/* An object that has only the rows, under `key`. */
void gm_print_json_rows(FILE *out, const char *key, const struct gm_listing *rows);

#endif
