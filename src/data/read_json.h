/* JSON: an object of arrays, one bare array, or a data frame as an array of rows. */
#ifndef GM_DATA_READ_JSON_H
#define GM_DATA_READ_JSON_H

#include "data/column_names.h"

/* Sets the input's `json` and `labels` from its text, from byte `start` on. False, having reported
 * why, if that is not JSON. */
bool gm_json_parse(const struct gm_data *data, struct gm_input *input, size_t start);

/* The array under the wanted name, or the whole text if the input has a name. */
enum gm_lookup gm_json_find(const struct gm_request *request, struct gm_datum *datum);

/* The value or key that starts at `offset`. */
struct gm_span gm_json_token(const struct gm_source *source, size_t offset);

#endif
