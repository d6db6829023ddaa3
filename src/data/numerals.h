/* The ways in which data files spell a number. */
#ifndef GM_DATA_NUMERALS_H
#define GM_DATA_NUMERALS_H

#include <stdbool.h>
#include <stddef.h>

/* Reads digits with an optional sign, point and exponent, correctly rounded. False if the `length`
 * bytes are anything else, or overflow. The byte after them must not continue the number. */
bool gm_parse_decimal(const char *text, size_t length, double *value);

/* Whether the word is empty, NA, or another program's spelling of a missing value. */
bool gm_spells_missing(const char *word);

/* Reads a decimal, a missing value, an infinity, true or false. */
bool gm_parse_word(const char *word, double *value);

enum gm_decimal_mark { GM_NO_MARK, GM_POINT, GM_COMMA, GM_MARK_COUNT };

/* Reads a decimal as a locale with that mark writes it, perhaps with its thousands grouped. */
bool gm_parse_local(const char *word, enum gm_decimal_mark mark, double *value);

/* The only mark with which the word is a decimal: 1,5 has one, and 1,234 has none. */
enum gm_decimal_mark gm_mark_shown(const char *word);

/* Whether the word is a decimal in some locale. */
bool gm_is_numeral(const char *word);

#endif
