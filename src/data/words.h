/* Cells of text to values: numbers where they are numbers, and levels where they are not. */
#ifndef GM_DATA_WORDS_H
#define GM_DATA_WORDS_H

#include "data/input.h"

/* What a file shows of its decimal mark, which settles words such as 1.234 and 1,234. */
enum gm_mark_hint { GM_HINT_NONE, GM_HINT_POINT, GM_HINT_COMMA, GM_HINT_POINT_BY_DEFAULT };

/* Sets `values[i]` for each of the datum's elements whose `words[i]` is not NULL; the others hold
 * numbers already. Sets the datum's levels if they are text. False, having reported why, if the
 * words cannot be read, or can be read in two ways. */
bool gm_read_words(const struct gm_request *request, const char *const *words,
                   enum gm_mark_hint hint, double *values, struct gm_datum *datum);

#endif
