/* Doubles as decimal text that reads back to the same doubles. */
#ifndef GM_DRAWS_DECIMAL_H
#define GM_DRAWS_DECIMAL_H

#include <stdint.h>

/* The room that these need, though they may use less of it for the text. */
enum { GM_DECIMAL_ROOM = 48 };

/* Each returns the end of its text, which has no closing 0. */
char *gm_put_count(char *text, uint64_t count);

/* NaN is "NA", and an infinity is "Inf" or "-Inf", which R and pandas both read. */
char *gm_put_double(char *text, double value);

#endif
