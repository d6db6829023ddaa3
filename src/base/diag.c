#include "base/diag.h"

#include <stdbool.h>
#include <string.h>

/* How much of a long line is shown on each side of the place. */
enum { CONTEXT_BYTES = 100 };

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xC0) != 0x80;
}

size_t gm_mark_length(const char *text)
{
    static const char mark[] = "\xEF\xBB\xBF";
    return strncmp(text, mark, strlen(mark)) ? 0 : strlen(mark);
}

static size_t line_start(struct gm_span span)
{
    const char *text = span.source->text;
    const size_t mark = gm_mark_length(text);
    size_t start = span.begin;
    while (start > 0 && text[start - 1] != '\n')
        start--;
    return start == 0 && span.begin >= mark ? mark : start;
}

struct gm_position gm_span_position(struct gm_span span)
{
    const size_t start = line_start(span);
    struct gm_position position = {1, 1};
    for (size_t at = 0; at < start; at++)
        position.line += span.source->text[at] == '\n';
    for (size_t at = start; at < span.begin; at++)
        position.column += starts_character(span.source->text[at]);
    return position;
}

struct gm_span gm_outermost(struct gm_span span)
{
    while (span.source && span.source->called_at)
        span = *span.source->called_at;
    return span;
}

static void print_excerpt(FILE *out, struct gm_span span, size_t line)
{
    const char *text = span.source->text;
    size_t from = line_start(span), to = span.begin + strcspn(text + span.begin, "\r\n");
    if (span.begin - from > CONTEXT_BYTES)
        for (from = span.begin - CONTEXT_BYTES; from < span.begin && !starts_character(text[from]);)
            from++;
    if (to - span.begin > CONTEXT_BYTES)
        for (to = span.begin + CONTEXT_BYTES; to > span.begin && !starts_character(text[to]);)
            to--;

    fprintf(out, "%5zu | ", line);
    for (size_t at = from; at < to; at++)
        fputc((unsigned char)text[at] < ' ' ? ' ' : text[at], out);
    fputs("\n      | ", out);
    for (size_t at = from; at < span.begin; at++)
        if (starts_character(text[at]))
            fputc(' ', out);
    fputc('^', out);
    for (size_t at = span.begin + 1; at < span.end && at < to; at++)
        if (starts_character(text[at]))
            fputc('~', out);
    fputc('\n', out);
}

GM_PRINTF(4, 0)
static void report(FILE *out, struct gm_span span, const char *kind, const char *format,
                   va_list arguments)
{
    if (!out)
        return;
    const struct gm_position at = span.source ? gm_span_position(span) : (struct gm_position){0};
    if (span.source)
        fprintf(out, "%s:%zu:%zu: %s: ", span.source->name, at.line, at.column, kind);
    else
        fprintf(out, "gmrun: %s: ", kind);
    vfprintf(out, format, arguments);
    fputc('\n', out);
    if (span.source)
        print_excerpt(out, span, at.line);
    if (span.source && span.source->called_at)
        gm_note(&(struct gm_diag){.out = out}, *span.source->called_at, "in this call");
}

void gm_error(struct gm_diag *diag, struct gm_span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag->errors++;
    report(diag->out, span, "error", format, arguments);
    va_end(arguments);
}

bool gm_reject(struct gm_diag *diag, struct gm_span span, const char *help, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag->errors++;
    report(diag->out, span, "error", format, arguments);
    va_end(arguments);
    if (help)
        gm_help(diag, "%s", help);
    return false;
}

void gm_warning(struct gm_diag *diag, struct gm_span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag->warnings++;
    report(diag->out, span, "warning", format, arguments);
    va_end(arguments);
}

void gm_note(struct gm_diag *diag, struct gm_span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(diag->out, span, "note", format, arguments);
    va_end(arguments);
}

void gm_help(struct gm_diag *diag, const char *format, ...)
{
    if (!diag->out)
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("  help: ", diag->out);
    vfprintf(diag->out, format, arguments);
    fputc('\n', diag->out);
    va_end(arguments);
}
