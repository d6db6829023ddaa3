#include "data/input.h"

#include <glib.h>
#include <string.h>

enum { EXCERPT_BYTES = 48 };

bool gm_unreadable(const struct gm_request *request, struct gm_span place, const char *help,
                   const char *why, ...)
{
    va_list arguments;
    va_start(arguments, why);
    const char *reason = gm_vformat(request->arena, why, arguments);
    va_end(arguments);
    gm_error(request->diag, request->wanted->span, "cannot read '%s' from %s: %s",
             request->wanted->name, request->input->source.name, reason);
    gm_note(request->diag, place, "it is here");
    if (help)
        gm_help(request->diag, "%s", help);
    return false;
}

const char *gm_excerpt(struct gm_arena *arena, const char *text)
{
    const size_t length = strnlen(text, EXCERPT_BYTES);
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return gm_format(arena, "%s%s", valid, text[length] ? "..." : "");
}

struct gm_span gm_bytes(const struct gm_source *source, size_t begin, size_t end)
{
    return (struct gm_span){source, (uint32_t)MIN(begin, source->length),
                            (uint32_t)MIN(end, source->length)};
}
