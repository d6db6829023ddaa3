/* The data files of R and WinBUGS: dump(), dput() of a list, list(...), and tables under x[]. */
#ifndef GM_DATA_READ_R_H
#define GM_DATA_READ_R_H

#include "data/input.h"

/* Whether the input's text is such a file, as far as its start shows. */
bool gm_r_is_likely(const struct gm_input *input);

/* Sets the input's `r` and `labels` from its text. False, having reported why, if it cannot. */
bool gm_r_file_parse(const struct gm_data *data, struct gm_input *input);

/* The array under the wanted name, or the file's only one if the input has a name. */
enum gm_lookup gm_r_find(const struct gm_request *request, struct gm_datum *datum);

#endif
