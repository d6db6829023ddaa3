/* From words, the texts of cells and of JSON strings, to values: numbers where they are numbers,
 * and levels where they are not. */
#ifndef GM_DATA_WORDS_H
#define GM_DATA_WORDS_H

#include "data/input.h"

/* What a file shows of its decimal mark, which settles words such as 1.234 and 1,234. */
struct gm_notation {
    enum gm_decimal_mark mark; /* with none, each array must show its own */
    bool is_point_usual;       /* if it shows none, 1.234 still has a decimal point */
};

/* Sets `values[i]` for each of the datum's elements whose `words[i]` is not NULL; the others hold
 * numbers already. Sets the datum's levels if they are text. False, having reported why, if the
 * words cannot be read, or can be read in two ways. Only a table has a `notation`; with NULL, a
 * number has a decimal point and no thousands separator. */
bool gm_read_words(const struct gm_request *request, const char *const *words,
                   const struct gm_notation *notation, double *values, struct gm_datum *datum);

#endif
