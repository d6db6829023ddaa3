/* Places in a text, and messages that point at them. */
#ifndef GM_BASE_DIAG_H
#define GM_BASE_DIAG_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A model, a data file or an option's value. `text` ends in a 0 that `length` does not count. */
struct gm_source {
    const char *name, *text;
    size_t length;
    /* Each call of a function has a copy of the source, for the places in its body. */
    const struct gm_span *called_at;
};

/* The length of the byte-order mark that starts the text, or 0. */
size_t gm_mark_length(const char *text);

/* The bytes from `begin` up to `end`. A zeroed span is no place. */
struct gm_span {
    const struct gm_source *source;
    uint32_t begin, end;
};

#define GM_NOWHERE ((struct gm_span){0})

/* The outermost call that the span lies in, or the span itself. */
struct gm_span gm_outermost(struct gm_span span);

/* Both count from 1, and the column counts characters. */
struct gm_position {
    size_t line, column;
};

struct gm_position gm_span_position(struct gm_span span);

/* Messages go to `out` at once; with no `out` they are only counted. */
struct gm_diag {
    FILE *out;
    int errors, warnings;
};

/* Each prints "file:line:column: kind: message", then the line with a caret under the place. With
 * no place, the message starts with "gmrun:". */
void gm_error(struct gm_diag *diag, struct gm_span span, const char *format, ...) GM_PRINTF(3, 4);
void gm_warning(struct gm_diag *diag, struct gm_span span, const char *format, ...) GM_PRINTF(3, 4);
void gm_note(struct gm_diag *diag, struct gm_span span, const char *format, ...) GM_PRINTF(3, 4);

/* Says what to do about the last message. */
void gm_help(struct gm_diag *diag, const char *format, ...) GM_PRINTF(2, 3);

/* An error, and then `help` unless it is NULL. Always false, for the caller to return. */
bool gm_reject(struct gm_diag *diag, struct gm_span span, const char *help, const char *format, ...)
    GM_PRINTF(4, 5);

#endif
