#include "draws/escape.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool looks_like_formula(const char *text)
{
    return *text && strchr("=+-@\t\r", *text);
}

void gm_put_csv(FILE *out, const char *text)
{
    const bool is_quoted = strpbrk(text, ",;\"# \t\r\n") || looks_like_formula(text);
    fputs(!is_quoted ? "" : looks_like_formula(text) ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputs(is_quoted ? "\"" : "", out);
}

const char *gm_csv_original(const char *field)
{
    return field + (*field == '\'' && looks_like_formula(field + 1));
}

void gm_put_html(FILE *out, const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    fputs(escaped, out);
    fputs(text[length] ? "…" : "", out);
}

void gm_put_plain(FILE *out, const char *text)
{
    for (; *text; text++)
        fputc(g_ascii_iscntrl(*text) ? ' ' : *text, out);
}
