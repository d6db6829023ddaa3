/* The data in a sheet: its header under any titles, and its rows above any notes. */
#ifndef GM_DATA_DATA_FRAME_H
#define GM_DATA_DATA_FRAME_H

#include "data/sheet.h"

/* Sets the input's `frame` and `labels` from its text. False, having reported why, if its quotes
 * are wrong. */
bool gm_data_frame_parse(const struct gm_data *data, struct gm_input *input);

/* The column under the wanted name, or all the columns if the input has a name. */
enum gm_lookup gm_data_frame_find(const struct gm_request *request, struct gm_datum *datum);

#endif
