/* JSON: an object of arrays, one bare array, or a data frame as an array of rows. */
#ifndef GM_DATA_READ_JSON_H
#define GM_DATA_READ_JSON_H

#include "data/column_names.h"

/* NULL, having reported why, if the text from byte `start` on is not JSON. */
struct gm_json *gm_json_parse(struct gm_arena *arena, struct gm_diag *diag,
                              const struct gm_source *source, size_t start);

/* The array under the wanted name, or the whole text if the input has a name. */
enum gm_lookup gm_json_find(const struct gm_json *json, const struct gm_request *request,
                            struct gm_datum *datum);

const struct gm_labels *gm_json_labels(const struct gm_json *json);

/* The value or key that starts at `offset`. */
struct gm_span gm_json_token(const struct gm_source *source, size_t offset);

#endif
