/* Writes a user's text so that it stays text. */
#ifndef GM_DRAWS_ESCAPE_H
#define GM_DRAWS_ESCAPE_H

#include <stdio.h>

/* One field. An apostrophe goes before a text that a spreadsheet would take for a formula. */
void gm_put_csv(FILE *out, const char *text);

/* The text that gm_put_csv() was given, from a field whose quotes are gone. */
const char *gm_csv_original(const char *field);

/* For an element's content or an attribute. A text of over `most` bytes is cut, and says so. */
void gm_put_html(FILE *out, const char *text, size_t most);

/* The bytes of a name, a level or a path that a page shows. */
enum { GM_LONGEST_LABEL = 200 };

/* For a terminal: control characters become spaces. */
void gm_put_plain(FILE *out, const char *text);

#endif
